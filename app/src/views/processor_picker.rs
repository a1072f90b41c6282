//! A searchable list of processors, grouped by family.

use leptos::html::Input;
use leptos::prelude::*;
use wavebolt_isa::Processor;
use web_sys::KeyboardEvent;

use super::controls::{Modal, bring_into_view};

#[component]
pub fn ProcessorPicker(is_open: RwSignal<bool>, #[prop(into)] on_pick: Callback<&'static str>) -> impl IntoView {
    let pick = Callback::new(move |name| {
        is_open.set(false);
        on_pick.run(name);
    });
    view! {
        <Modal title="Choose a processor" is_open>
            <Search pick />
        </Modal>
    }
}

#[component]
fn Search(pick: Callback<&'static str>) -> impl IntoView {
    let query = RwSignal::new(String::new());
    let found = Memo::new(move |_| search(&query.read()));
    // Until the arrow keys say otherwise, Enter takes the processor that was typed in full, or the first.
    let chosen = RwSignal::new(None::<usize>);
    let active = Memo::new(move |_| {
        let named = || found.read().iter().position(|&found| Some(found) == Processor::by_name(query.read().trim()));
        chosen.get().or_else(named).unwrap_or(0)
    });
    let active_id = move || found.read().get(active.get()).map(|processor| option_id(processor));
    let input = NodeRef::<Input>::new();
    Effect::new(move |_| input.get().map(|input| request_animation_frame(move || _ = input.focus())));
    Effect::new(move |_| document().get_element_by_id(&active_id()?).as_ref().map(bring_into_view));
    let on_key = move |event: KeyboardEvent| {
        let (count, index) = (found.read().len(), active.get());
        match event.key().as_str() {
            "ArrowDown" if count > 0 => chosen.set(Some((index + 1) % count)),
            "ArrowUp" if count > 0 => chosen.set(Some((index + count - 1) % count)),
            "Enter" if count > 0 => pick.run(found.get()[index].name),
            _ => return,
        }
        event.prevent_default();
    };
    let option = move |processor: &'static Processor| {
        let is_active = move || found.read().get(active.get()) == Some(&processor);
        view! {
            <div
                class="choice processor"
                role="option"
                id=option_id(processor)
                aria-selected=move || is_active().to_string()
                on:click=move |_| pick.run(processor.name)
            >
                <code>{processor.name}</code>
                <span>{processor.products}</span>
                <small>{processor.aliases.join(", ")}</small>
            </div>
        }
    };
    let group = move |members: &[&'static Processor]| {
        view! {
            <div role="group" aria-label=members[0].family>
                <h3 aria-hidden="true">{members[0].family}</h3>
                {members.iter().copied().map(option).collect_view()}
            </div>
        }
    };
    view! {
        <input
            node_ref=input
            class="search"
            role="combobox"
            placeholder="gfx1100, MI300, RX 7900, RDNA 3, fiji…"
            aria-label="Search processors"
            aria-controls="processors"
            aria-expanded="true"
            aria-activedescendant=active_id
            autocomplete="off"
            spellcheck="false"
            on:input=move |event| {
                chosen.set(None);
                query.set(event_target_value(&event));
            }
            on:keydown=on_key
        />
        <div class="dialog-body" id="processors" role="listbox" aria-label="Processors">
            {move || found.get().chunk_by(|a, b| a.family == b.family).map(group).collect_view()}
            {move || found.read().is_empty().then(|| view! { <p class="hint">"No processor matches."</p> })}
        </div>
    }
}

fn option_id(processor: &Processor) -> String {
    format!("processor-{}", processor.name)
}

/// The processors that match, with each family together and the newest family first.
fn search(query: &str) -> Vec<&'static Processor> {
    // People write "RX7900" and "rdna 3" as often as "RX 7900" and "RDNA3".
    let simplify = |text: &str| text.to_lowercase().replace(' ', "");
    let query = simplify(query);
    let matches = |processor: &&Processor| {
        let fields = [processor.name, processor.family, processor.products];
        fields.iter().chain(processor.aliases).any(|field| simplify(field).contains(&query))
    };
    let all = Processor::all();
    let mut found: Vec<_> = all.iter().filter(matches).collect();
    found.sort_by_cached_key(|processor| {
        std::cmp::Reverse(all.iter().position(|first| first.family == processor.family))
    });
    found
}
