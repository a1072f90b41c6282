//! Where an instruction exists: its predicate term by term, and a strip of every processor.

use std::sync::LazyLock;

use leptos::prelude::*;
use wavebolt_isa::{Opcode, Processor, Target, Term};

/// Every processor with its default features.
pub static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| Processor::all().iter().map(Target::of).collect());

pub fn families() -> impl Iterator<Item = &'static [Target]> {
    TARGETS.chunk_by(|a, b| a.processor().family == b.processor().family)
}

/// A processor's name, and how it spells `opcode` or why it cannot.
pub fn verdict(opcode: Opcode, target: &Target) -> String {
    let failing: Vec<_> = opcode.predicate().failing_terms(target).map(Term::name).collect();
    let name = target.processor().name;
    if failing.is_empty() {
        format!("{name}: {}", opcode.mnemonic(target))
    } else {
        format!("{name}: fails {}", failing.join(" and "))
    }
}

/// Each term of the predicate on each of `targets`, which come with their titles.
pub fn terms(opcode: Opcode, targets: &[(String, Target)]) -> AnyView {
    if opcode.predicate().is_always() {
        return view! { <p>"It has no predicate: every processor has it."</p> }.into_any();
    }
    let row = |term: &Term| {
        let cell = |(_, target): &(String, Target)| {
            let holds = term.holds(target);
            view! { <td class:fails=!holds>{if holds { "✓ holds" } else { "✕ fails" }}</td> }
        };
        view! { <tr><th scope="row"><code>{term.name()}</code> <small>{term.formula()}</small></th> {targets.iter().map(cell).collect_view()}</tr> }
    };
    view! {
        <table class="terms">
            <thead><tr><th>"Predicate"</th> {targets.iter().map(|(title, _)| view! { <th>{title.clone()}</th> }).collect_view()}</tr></thead>
            <tbody>{opcode.predicate().terms().iter().map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

/// A click opens a processor's pane.
pub fn strip(opcode: Opcode) -> AnyView {
    let open = super::pane_opener();
    let chip = |target: &Target| {
        let name = target.processor().name;
        view! {
            <button class="chip" class:lacks=!opcode.exists_on(target) title=verdict(opcode, target)  on:click=move |_| open(name)>
                {name.trim_start_matches("gfx")}
            </button>
        }
    };
    let family = |targets: &[Target]| view! { <dt>{targets[0].processor().family}</dt> <dd>{targets.iter().map(chip).collect_view()}</dd> };
    view! { <dl class="strip">{families().map(family).collect_view()}</dl> }.into_any()
}
