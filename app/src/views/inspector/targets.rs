//! Every processor, grouped by the code that it gets.

use leptos::prelude::*;
use wavebolt_report::TargetGroup;

pub fn list(groups: &[TargetGroup]) -> AnyView {
    let open = super::pane_opener();
    let chip = |processor: &String| {
        let name = processor.clone();
        view! { <button class="chip" title="Open its pane" on:click=move |_| open(&name)>{processor.clone()}</button> }
    };
    let group = |group: &TargetGroup| {
        let outcome = match group.outcome.clone() {
            Ok((code, used)) => {
                let instructions = code.lines().filter(|line| line.starts_with(' ')).count();
                let summary = format!("{instructions} instructions · {} B · {} VGPRs", used.code_bytes, used.vgprs);
                super::fold(summary.into_any(), false, move || {
                    view! { <pre tabindex="0">{code.clone()}</pre> }.into_any()
                })
            }
            Err(error) => view! { <p class="fails">{error.message}</p> }.into_any(),
        };
        view! { <li><div>{group.processors.iter().map(chip).collect_view()}</div> {outcome}</li> }
    };
    let processors: usize = groups.iter().map(|group| group.processors.len()).sum();
    let versions = groups.iter().filter(|group| group.outcome.is_ok()).count();
    view! {
        {super::note(&format!("{processors} processors get {versions} different listings, with this pane's flags."))}
        <ul class="groups">{groups.iter().map(group).collect_view()}</ul>
    }
    .into_any()
}
