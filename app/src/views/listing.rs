//! A pane's assembly, in a read-only editor. Only the rows in view are decorated, so length costs little.

use std::rc::Rc;
use std::sync::Arc;

use gloo_timers::callback::Timeout;
use leptos::html::Div;
use leptos::prelude::*;
use serde_json::json;
use wavebolt_report::{LineKind, Verdict};

use super::pane::Column;
use crate::focus::{Card, Focus};
use crate::marks;
use crate::monaco::{Decoration, Editor, Span};
use crate::results::Results;
use crate::table::Table;

const CARD_DELAY_MS: u32 = 250;

#[component]
pub fn Listing(column: Column, processor: Memo<String>) -> impl IntoView {
    let host = NodeRef::<Div>::new();
    Effect::new(move |_| host.get().map(|host| untrack(|| View::mount(&host, column, processor))));
    view! { <div class="editor listing" node_ref=host></div> }
}

#[derive(Clone, Copy)]
struct View {
    editor: StoredValue<Rc<Editor>, LocalStorage>,
    column: Column,
    results: Results,
    focus: Focus,
    /// The row that the pointer or the cursor is on, and the timer that will open its card.
    pointed: StoredValue<Option<(u32, Timeout)>, LocalStorage>,
}

impl View {
    fn mount(host: &web_sys::HtmlElement, column: Column, processor: Memo<String>) {
        let options = json!({
            "language": "amdgcn",
            "readOnly": true,
            "domReadOnly": true,
            "glyphMargin": true,
            "lineNumbers": "off",
            "lineDecorationsWidth": 15,
            "hover": { "enabled": "off" },
            "matchBrackets": "never",
            "renderLineHighlightOnlyWhenFocus": true,
            "find": { "addExtraSpaceOnTop": false },
        });
        let editor = Rc::new(Editor::new(host, options));
        let view = Self {
            editor: StoredValue::new_local(editor.clone()),
            column,
            results: expect_context(),
            focus: expect_context(),
            pointed: StoredValue::new_local(None),
        };
        let resized = Trigger::new();
        editor.on_resize(move || resized.notify());
        editor.on_scroll(move |top| view.focus.scroll_to(top));
        editor.on_scroll_sideways(move |left| view.focus.scroll_left.set(left));
        editor.on_pointer(move |line| view.point_at(line.map(|line| line - 1)));
        editor.on_blur(move || view.point_at(None));
        editor.on_cursor(move |line, _| {
            view.pointed.set_value(None);
            view.point_at(Some(line - 1));
            view.focus.row.set(line - 1);
            view.focus.revealed_origin.set(view.focus.origin.get_untracked());
        });
        Effect::new(move || view.editor.read_value().set_label(&format!("Assembly for {}", processor.read())));

        Effect::new(move || view.editor.read_value().set_scroll_left(view.focus.scroll_left.get()));

        let text =
            Memo::new(move |_| Arc::new(view.content().map(|(table, column)| table.text(column)).unwrap_or_default()));
        let decorations = editor.decoration_set();
        Effect::new(move |shown: Option<Arc<String>>| {
            resized.track();
            let (shown, text) = (shown.unwrap_or_default(), text.get());
            if !Arc::ptr_eq(&shown, &text) {
                editor.patch_text(&shown, &text);
            }
            editor.set_scroll_top(view.focus.scroll_top.get());
            view.focus.viewport_height.set_value(editor.height());
            decorations.set(&view.decorations());
            text
        });
    }

    fn content(self) -> Option<(Arc<Table>, usize)> {
        self.results.table.get().zip(self.column.index.get()).filter(|(table, column)| table.columns().contains(column))
    }

    /// Lights the row's IR line, and opens its card if the pointer stays.
    fn point_at(self, row: Option<u32>) {
        if self.pointed.read_value().as_ref().map(|&(row, _)| row) == row {
            return;
        }
        let place = untrack(|| {
            let (table, column) = self.content().filter(|_| self.results.is_current())?;
            let line = table.line_at(column, row?)?;
            Some((column, line, table.report(column).lines[line as usize].origin))
        });
        self.focus.light(place.map_or(0, |(.., origin)| origin));
        self.focus.hide_card();
        let open_card = move |row: u32| {
            if let Some((column, line, _)) = place {
                let (x, y) = self.editor.read_value().corner_of(row + 1);
                self.focus.card.set(Some(Card { column, line, x, y }));
            }
        };
        self.pointed.set_value(row.map(|row| (row, Timeout::new(CARD_DELAY_MS, move || open_card(row)))));
    }

    fn decorations(self) -> Vec<Decoration> {
        let Some((table, column)) = self.content() else { return Vec::new() };
        let report = table.report(column);
        let origin = if self.results.is_current() { self.focus.origin.get() } else { 0 };
        let card = self.focus.card.get().filter(|card| card.column == column);
        let explained = card.map_or(&[][..], |card| report.waits_at(card.line));
        let difference =
            self.focus.difference.get().and_then(|index| table.output.comparison.wait_differences.get(index));

        let mut decorations = Vec::new();
        for number in self.editor.read_value().visible_lines().filter(|&number| number <= table.row_count()) {
            let Some(line) = table.line_at(column, number - 1) else {
                decorations.push(Decoration::whole_line(number, "filler"));
                continue;
            };
            let facts = report.lines[line as usize];
            let backgrounds = [
                ("function-start", facts.kind == LineKind::FunctionLabel),
                ("lit", origin != 0 && facts.origin == origin),
                ("awaited", explained.iter().any(|wait| wait.retires.contains(&line))),
                ("needing", explained.iter().any(|wait| wait.purpose.line() == Some(line))),
                ("selected-wait", difference.is_some_and(|group| group.members.contains(&(column as u32, line)))),
            ];
            let classes = backgrounds.into_iter().filter(|&(_, applies)| applies);
            decorations.extend(classes.map(|(class, _)| Decoration::whole_line(number, class)));
            if let Some(gate) = report.gate_at(line) {
                decorations.push(gate_decoration(number, table.code(column, line), marks::of_gate(gate.mark()).name));
            }
            if let Some((verdict, label)) = marks::judge_waits(&table.output, report.waits_at(line)) {
                decorations.push(wait_decoration(number, verdict, &label));
            }
        }
        decorations
    }
}

/// Marks the mnemonic, and puts a symbol just before the text.
fn gate_decoration(number: u32, code: &str, name: &str) -> Decoration {
    let start = (code.len() - code.trim_start().len()) as u32 + 1;
    let length = code.split_whitespace().next().map_or(0, str::len) as u32;
    let options = json!({
        "inlineClassName": format!("mnemonic {name}"),
        "linesDecorationsClassName": format!("symbol {name}"),
    });
    Decoration { range: Span::new(number, start, start + length), options }
}

/// Tints the row, puts a symbol in the margin, and names a difference after the text.
fn wait_decoration(number: u32, verdict: Verdict, label: &str) -> Decoration {
    let name = marks::of_wait(verdict).name;
    let tag = json!({ "content": label, "inlineClassName": format!("tag {name}"), "inlineClassNameAffectsLetterSpacing": true });
    let options = json!({
        "isWholeLine": true,
        "className": format!("wait-row {name}"),
        "glyphMarginClassName": format!("symbol {name}"),
        "after": (verdict != Verdict::Same).then_some(tag),
    });
    Decoration { range: Span::line(number), options }
}
