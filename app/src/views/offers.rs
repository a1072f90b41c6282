//! The bar that offers the panes which the source names.

use leptos::prelude::*;
use wavebolt_report::{MAX_PANES, Pane};

use super::controls::{IconButton, icons};
use crate::results::Results;
use crate::workspace::Workspace;

#[component]
pub fn Offers() -> impl IntoView {
    let workspace: Workspace = expect_context();
    let results: Results = expect_context();
    let offers = Memo::new(move |_| {
        results.output.get().map(|it| (it.comparison.is_assembly, it.comparison.offers.clone())).unwrap_or_default()
    });
    let dismissed = RwSignal::new(Vec::new());
    let unopened = Memo::new(move |_| {
        let (open, (is_assembly, offers)) = (workspace.panes(), offers.get());
        let is_open =
            |offer: &Pane| open.iter().any(|pane| pane == offer || (is_assembly && pane.processor == offer.processor));
        offers.iter().filter(|offer| !is_open(offer) && *dismissed.read() != offers).cloned().collect::<Vec<_>>()
    });
    let chip = move |pane: Pane| {
        let (processor, flags) = (pane.processor.clone(), pane.flags.clone());
        let extra: Vec<_> =
            flags.split(' ').filter(|flag| !flag.starts_with("-mtriple") && !flag.starts_with("-verify")).collect();
        view! {
            <button class="chip" title=flags.clone() on:click=move |_| _ = workspace.add_pane(pane.clone())>
                {processor} <small>{format!("{:.40}", extra.join(" "))}</small>
            </button>
        }
    };
    move || {
        let (is_assembly, all) = offers.get();
        let label = if all.len() > MAX_PANES { format!("Open the first {MAX_PANES}") } else { "Open all".to_owned() };
        (!unopened.read().is_empty()).then(|| view! {
            <div class="offers" role="group" aria-label="Panes that the source names">
                <span>{if is_assembly { "This assembly is for" } else { "RUN lines" }}</span>
                {(!is_assembly).then(|| view! { <button on:click=move |_| workspace.set_panes(all.clone())>{label}</button> })}
                <div>{unopened.get().into_iter().map(chip).collect_view()}</div>
                <IconButton path=icons::CLOSE label="Dismiss" on:click=move |_| dismissed.set(offers.get().1) />
            </div>
        })
    }
}
