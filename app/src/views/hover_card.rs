//! The card that explains the line under the pointer or the cursor.

use leptos::ev::keydown;
use leptos::prelude::*;

use super::sections;
use crate::focus::{Card, Focus};
use crate::monaco::LINE_HEIGHT;
use crate::results::Results;
use crate::table::Table;

/// As in the style sheet.
const WIDTH: f64 = 480.0;

#[component]
pub fn HoverCard() -> impl IntoView {
    let results: Results = expect_context();
    let focus: Focus = expect_context();
    window_event_listener(keydown, move |event| {
        if event.key() == "Escape" {
            focus.hide_card();
        }
    });
    move || {
        let (card, table) = focus.card.get().zip(results.table.get())?;
        let (content, has_arrows) = match card.column {
            Some(column) if table.columns().contains(&column) => {
                (of_instruction(&table, column, card.line), !table.links(column, card.line).is_empty())
            }
            Some(_) => return None,
            None => (sections::divergence(&table, card.line).into_iter().collect(), false),
        };
        (!content.is_empty()).then(|| {
            view! {
                <aside class="card explanation" role="tooltip" aria-live="polite" style=placement(card, has_arrows)>
                    {content}
                    {card.column.map(|_| view! { <footer>"Click the margin or press Enter to inspect"</footer> })}
                </aside>
            }
        })
    }
}

fn of_instruction(table: &Table, column: usize, line: u32) -> Vec<AnyView> {
    let mut content = sections::causes(table, column, line);
    if let Some(gate) = table.report(column).gate_at(line) {
        content.push(sections::gate(table, column, line, gate));
    } else if let Some(statement) = table.statement(column, line)
        && let Some(opcode) = statement.first.opcode
    {
        let mnemonic = statement.first.mnemonic.to_owned();
        content
            .push(view! { <section><h3><code>{mnemonic}</code></h3> <p>{opcode.summary()}</p></section> }.into_any());
    }
    content
}

/// Under the line or over it, whichever has more room; beside the pane if it would hide arrows.
/// The style sheet keeps it inside the window.
fn placement(card: Card, has_arrows: bool) -> String {
    let size = |size: Result<wasm_bindgen::JsValue, _>| size.ok().and_then(|size| size.as_f64()).unwrap_or(0.0);
    let (width, height) = (size(window().inner_width()), size(window().inner_height()));
    let x = match () {
        _ if has_arrows && card.x + card.width + WIDTH < width => card.x + card.width - 8.0,
        _ if has_arrows && card.x > WIDTH => card.x - WIDTH - 4.0,
        _ => card.x + 32.0,
    };
    let (side, offset) =
        if card.y < height / 2.0 { ("top", card.y + LINE_HEIGHT + 4.0) } else { ("bottom", height - card.y + 4.0) };
    format!("--x: {x}px; {side}: {offset}px; max-height: {}px", height - offset - 8.0)
}
