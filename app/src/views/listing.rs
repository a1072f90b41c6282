//! A pane's assembly, in a read-only editor. Only the rows in view are decorated, so length costs little.

use std::rc::Rc;
use std::sync::Arc;

use gloo_timers::callback::Timeout;
use leptos::html::Div;
use leptos::prelude::*;
use serde_json::json;
use wavebolt_isa::asm::{Register, registers_in};
use wavebolt_report::{Availability, LineKind, Verdict};

use super::margins::{Arrows, Counters};
use super::pane::Column;
use crate::focus::{CARD_DELAY_MS, Card, Focus};
use crate::marks;
use crate::monaco::{Decoration, Editor, Position, Span, utf16_width};
use crate::place::{self, Place};
use crate::results::Results;
use crate::table::{Link, Table};
use crate::workspace::Workspace;

#[component]
pub fn Listing(column: Column, processor: Memo<String>) -> impl IntoView {
    let host = NodeRef::<Div>::new();
    Effect::new(move |_| host.get().map(|host| untrack(|| View::mount(&host, column, processor))));
    view! {
        <div class="listing">
            <Counters column />
            <div class="code"><div class="editor" node_ref=host></div> <Arrows column /></div>
        </div>
    }
}

#[derive(Clone, Copy)]
struct View {
    editor: StoredValue<Rc<Editor>, LocalStorage>,
    column: Column,
    results: Results,
    focus: Focus,
    place: Place,
    /// The row that the pointer or the cursor is on, and the timer that will open its card.
    pointed: StoredValue<Option<(u32, Timeout)>, LocalStorage>,
    /// The register under the pointer or the cursor, whose uses are marked.
    register: RwSignal<Option<Register>>,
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
            "tabSize": 3,
            "hover": { "enabled": "off" },
            "matchBrackets": "never",
            "occurrencesHighlight": "off",
            "renderLineHighlight": "none",
            "find": { "addExtraSpaceOnTop": false },
        });
        let editor = Rc::new(Editor::new(host, options));
        let view = Self {
            editor: StoredValue::new_local(editor.clone()),
            column,
            results: expect_context(),
            focus: expect_context(),
            place: expect_context::<Workspace>().place,
            pointed: StoredValue::new_local(None),
            register: RwSignal::new(None),
        };
        let resized = Trigger::new();
        editor.on_resize(move || resized.notify());
        editor.on_scroll(move |top| view.focus.scroll_to(top));
        editor.on_scroll_sideways(move |left| view.focus.scroll_left.set(left));
        editor.on_pointer(move |position| view.point_at(position));
        editor.on_blur(move || view.point_at(None));
        editor.on_cursor(move |position, _| {
            view.pointed.set_value(None);
            view.select(position.line_number - 1);
            view.point_at(Some(position));
            view.focus.revealed_origin.set(view.focus.origin.get_untracked());
        });
        editor.on_activate(move |line| {
            view.select(line - 1);
            view.place.view.set(Some(place::View::Line));
            view.focus.revealed_pane.set(Some(column.id));
            view.point_at(None);
        });
        Effect::new(move || view.editor.read_value().set_label(&format!("Assembly for {}", processor.read())));

        Effect::new(move || view.editor.read_value().set_scroll_left(view.focus.scroll_left.get()));

        let text = Memo::new(move |_| {
            Arc::new(column.content().map(|(table, column)| table.text(column)).unwrap_or_default())
        });
        let decorations = editor.decoration_set();
        Effect::new(move |shown: Option<Arc<String>>| {
            resized.track();
            let (shown, text) = (shown.unwrap_or_default(), text.get());
            if !Arc::ptr_eq(&shown, &text) {
                decorations.follow_edit(editor.patch_text(&shown, &text));
            }
            editor.set_scroll_top(view.focus.scroll_top.get());
            view.focus.viewport_height.maybe_update(|height| std::mem::replace(height, editor.height()) != *height);
            decorations.update(view.decorations());
            text
        });
    }

    fn select(self, row: u32) {
        let line = untrack(|| self.column.content()).and_then(|(table, column)| table.line_at(column, row));
        self.place.select(self.column.id, line);
        self.focus.row.set(row);
    }

    /// Lights the row's IR line and the register's uses, and opens the row's card if the pointer stays.
    fn point_at(self, position: Option<Position>) {
        let row = position.map(|position| position.line_number - 1);
        let content = untrack(|| self.column.content().filter(|_| self.results.is_current()));
        let place = content.as_ref().and_then(|(table, column)| Some((table, *column, table.line_at(*column, row?)?)));
        let register = place.zip(position).and_then(|((table, column, line), position)| {
            let is_pointed = |span: Span| span.has_column(position.column);
            register_spans(table.code(column, line), 0)
                .find(|&(span, _)| is_pointed(span))
                .map(|(_, register)| register)
        });
        self.register.maybe_update(|shown| std::mem::replace(shown, register) != register);
        if self.pointed.read_value().as_ref().map(|&(row, _)| row) == row {
            return;
        }
        self.focus.light(place.map_or(0, |(table, column, line)| table.report(column).lines[line as usize].origin));
        self.focus.hide_card();
        let place = place.map(|(_, column, line)| (column, line));
        let open_card = move |row: u32| {
            // The inspector already explains the selected line.
            let is_inspected = |line| {
                untrack(|| {
                    self.place.view.get() == Some(place::View::Line) && self.column.selected_line() == Some(line)
                })
            };
            if let Some((column, line)) = place.filter(|&(_, line)| !is_inspected(line)) {
                self.focus.card.set(Some(Card::at(&self.editor.read_value(), row + 1, Some(column), line)));
            }
        };
        self.pointed.set_value(row.map(|row| (row, Timeout::new(CARD_DELAY_MS, move || open_card(row)))));
    }

    fn decorations(self) -> Vec<Decoration> {
        let Some((table, column)) = self.column.content() else { return Vec::new() };
        let report = table.report(column);
        let origin = if self.results.is_current() { self.focus.origin.get() } else { 0 };
        let links = self.column.explained_line().map(|line| table.links(column, line)).unwrap_or_default();
        let difference =
            self.focus.difference.get().and_then(|index| table.output.comparison.wait_differences.get(index));
        let (selected, register) = (self.column.selected_line(), self.register.get());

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
                ("awaited", links.contains(&(Link::Awaited, line))),
                ("needing", links.contains(&(Link::Served, line))),
                ("selected-wait", difference.is_some_and(|group| group.members.contains(&(column as u32, line)))),
                ("selected-line", selected == Some(line)),
                ("running", selected == Some(line) && self.place.view.get() == Some(place::View::Run)),
            ];
            let classes = backgrounds.into_iter().filter(|&(_, applies)| applies);
            decorations.extend(classes.map(|(class, _)| Decoration::whole_line(number, class)));
            if let Some(register) = register.filter(|_| facts.kind == LineKind::Instruction) {
                let uses =
                    register_spans(table.code(column, line), number).filter(|(_, other)| other.overlaps(register));
                decorations.extend(
                    uses.map(|(range, _)| Decoration { range, options: json!({ "className": "register-use" }) }),
                );
            }
            add_marks(&table, column, line, number, &mut decorations);
        }
        decorations
    }
}

/// The registers in `code`, which is line `number` of the editor.
fn register_spans(code: &str, number: u32) -> impl Iterator<Item = (Span, Register)> {
    let column = |offset| utf16_width(&code[..offset]) + 1;
    registers_in(code)
        .map(move |(bytes, register)| (Span::new(number, column(bytes.start), column(bytes.end)), register))
}

fn add_marks(table: &Table, column: usize, line: u32, number: u32, decorations: &mut Vec<Decoration>) {
    let report = table.report(column);
    let gate = report.gate_at(line);
    decorations
        .extend(gate.map(|gate| gate_decoration(number, table.code(column, line), marks::of_gate(gate.mark()).name)));
    if let Some(finding) = report.findings_at(line).iter().find(|finding| finding.is_error()) {
        let mark = marks::of_finding(finding.kind);
        decorations.push(row_decoration(number, mark.name, Some(mark.label)));
    } else if let Some((verdict, label)) = marks::judge_waits(&table.output, report.waits_at(line)) {
        decorations.push(row_decoration(
            number,
            marks::of_wait(verdict).name,
            (verdict != Verdict::Same).then_some(&label),
        ));
    } else if let Some(Availability::Renamed(spelling)) = gate.map(|gate| &gate.availability[column]) {
        let options = json!({ "after": tag("gate-renamed", &format!("now {spelling}")) });
        decorations.push(Decoration { range: Span::line(number), options });
    } else if !report.remarks_at(line).is_empty() {
        let options = json!({ "glyphMarginClassName": format!("symbol {}", marks::CAUSED.name) });
        decorations.push(Decoration { range: Span::line(number), options });
    }
}

/// Marks the mnemonic, and puts a symbol just before the text.
fn gate_decoration(number: u32, code: &str, name: &str) -> Decoration {
    let start = utf16_width(&code[..code.len() - code.trim_start().len()]) + 1;
    let length = code.split_whitespace().next().map_or(0, utf16_width);
    let options = json!({
        "inlineClassName": format!("mnemonic {name}"),
        "linesDecorationsClassName": format!("symbol {name}"),
    });
    Decoration { range: Span::new(number, start, start + length), options }
}

/// Tints the row, puts a symbol in the margin, and any label after the text.
fn row_decoration(number: u32, name: &str, label: Option<&str>) -> Decoration {
    let options = json!({
        "isWholeLine": true,
        "className": format!("wait-row {name}"),
        "glyphMarginClassName": format!("symbol {name}"),
        "after": label.map(|label| tag(name, label)),
    });
    Decoration { range: Span::line(number), options }
}

fn tag(name: &str, label: &str) -> serde_json::Value {
    json!({ "content": label, "inlineClassName": format!("tag {name}"), "inlineClassNameAffectsLetterSpacing": true })
}
