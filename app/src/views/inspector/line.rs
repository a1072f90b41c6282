//! Everything about the selected line: its causes, the rule that selected it, and where it exists.

use leptos::prelude::*;
use wavebolt_isa::{Opcode, Target};
use wavebolt_report::{Candidate, Choice, Detail};

use super::{availability, note};
use crate::details::Details;
use crate::place::View;
use crate::results::Results;
use crate::table::Table;
use crate::views::sections;
use crate::workspace::Workspace;

#[component]
pub fn Line() -> impl IntoView {
    let (workspace, results): (Workspace, Results) = (expect_context(), expect_context());
    move || {
        let (table, column) = (results.table.get(), workspace.inspected());
        let content = table.filter(|table| table.columns().contains(&column)).and_then(|table| {
            match (workspace.place.line.get(), workspace.place.source_line.get()) {
                (Some(line), _) => of_instruction(&table, column, line),
                (None, origin) => Some(of_origin(&table, column, origin?, None)),
            }
        });
        let content = content.filter(|content| !content.is_empty());
        content.map_or_else(
            || note("Click an instruction, or a line of IR."),
            |it| view! { <div class="explanation">{it}</div> }.into_any(),
        )
    }
}

fn of_instruction(table: &Table, column: usize, line: u32) -> Option<Vec<AnyView>> {
    let Workspace { place, .. } = expect_context();
    let statement = table.statement(column, line)?;
    let (report, opcode) = (table.report(column), statement.first.opcode);
    let facts = report.lines[line as usize];
    let pass = facts.pass.map(|pass| format!(", placed by {}", report.passes[usize::from(pass)])).unwrap_or_default();
    let heading = view! {
        <section>
            <pre class="selected">{table.code(column, line).trim().to_owned()}</pre>
            <p>{opcode.map(Opcode::summary)}</p>
            <p>{format!("In {}{pass}.", table.output.title(column))}</p>
        </section>
    };
    let mut content = vec![heading.into_any()];
    content.extend(sections::causes(table, column, line));
    if !table.output.comparison.is_assembly && table.output.panes[column].listing.is_none() && facts.origin != 0 {
        content.extend(of_origin(table, column, facts.origin, opcode));
    }
    content.extend(opcode.map(|opcode| {
        let targets: Vec<_> =
            table.columns().filter_map(|column| Some((table.output.title(column), table.target(column)?))).collect();
        let mnemonic = statement.first.mnemonic.to_owned();
        let look_up = move |_| {
            place.search.set(mnemonic.clone());
            place.view.set(Some(View::Table));
        };
        view! {
            <section>
                <h3>"Where it exists" <button class="place" on:click=look_up>"In the table"</button></h3>
                {availability::terms(opcode, &targets)}
                {availability::strip(opcode)}
                <p>"Those that lack it are struck out. Click one to open its pane."</p>
            </section>
        }
        .into_any()
    }));
    Some(content)
}

/// The selection of an IR line and its divergence. With `opcode`, the rule that made that comes alone if there is one.
fn of_origin(table: &Table, column: usize, origin: u32, opcode: Option<Opcode>) -> Vec<AnyView> {
    let (workspace, details): (Workspace, Details) = (expect_context(), expect_context());
    let Some(target) = table.target(column).filter(|_| !table.output.comparison.is_assembly) else { return Vec::new() };
    let text =
        workspace.source.read().lines().nth(origin.saturating_sub(1) as usize).unwrap_or_default().trim().to_owned();
    let errors = table.report(column).diagnostics.iter().filter(|it| it.position.is_some_and(|at| at.line == origin));
    let choices = move || {
        let answer = details.get()?.ok()?;
        let Detail::Selection(choices) = &*answer else { return None };
        let all = || choices.iter().filter(|choice| choice.origin == origin);
        let made_it =
            |choice: &Choice| choice.winner.as_ref().is_some_and(|it| it.opcode.as_deref() == opcode.map(Opcode::name));
        let is_known = opcode.is_some() && all().any(made_it);
        let shown: Vec<_> = all()
            .filter(|it| !is_known || it.winner.is_none() || made_it(it))
            .take(24)
            .map(|it| choice(it, &target))
            .collect();
        let caveat = match (shown.is_empty(), opcode) {
            (true, _) => Some(
                "No rule was weighed for this line: memory, constants, branches and most intrinsics have selectors of their own.",
            ),
            (false, Some(_)) if !is_known => {
                Some("No rule made this very instruction. These were applied to its line of IR:")
            }
            _ => None,
        };
        Some(view! { <p>{caveat}</p> <ul class="choices">{shown}</ul> })
    };
    let selection = view! {
        <section>
            <h3>"Selection" <small>{format!("line {origin}")}</small></h3>
            <pre>{text}</pre>
            {errors.map(|error| view! { <p class="fails">{error.message.clone()}</p> }).collect_view()}
            {choices}
        </section>
    };
    [selection.into_any()].into_iter().chain(sections::divergence(table, origin)).collect()
}

fn choice(choice: &Choice, target: &Target) -> AnyView {
    let open = super::pane_opener();
    let named = |candidate: &Candidate| {
        let made = candidate
            .opcode
            .as_deref()
            .and_then(Opcode::by_name)
            .map(|opcode| format!(" ({})", opcode.mnemonic(target)));
        view! { <code>{candidate.rule.clone()}</code> {made} }
    };
    let loser = |loser: &Candidate| {
        let why = match &loser.failing_terms[..] {
            [] => " lost to a divergent operand.".to_owned(),
            terms => format!(" lost to its predicate: {} fails {}.", target.processor().name, terms.join(" and ")),
        };
        let elsewhere = loser.available_on.clone().map(|processor| {
            let label = format!("Open {processor}");
            view! { <button class="place" on:click=move |_| open(&processor)>{label}</button> }
        });
        view! { <li class="lost">"Rule " {named(loser)} {why} " " {elsewhere}</li> }
    };
    let outcome = match &choice.winner {
        Some(winner) => view! { " was selected by rule " {named(winner)} "." }.into_any(),
        None => " has no rule here, and was rewritten into other operations.".into_any(),
    };
    view! { <li><strong>{choice.operation.clone()}</strong> {outcome} <ul>{choice.losers.iter().map(loser).collect_view()}</ul></li> }.into_any()
}
