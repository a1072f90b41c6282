//! The source editor, for IR or assembly.

use std::rc::Rc;

use gloo_timers::callback::Timeout;
use leptos::html::Div;
use leptos::prelude::*;
use serde_json::json;
use wavebolt_report::{Diagnostic, Divergent, Severity};

use super::problems::{CursorRequest, Problems};
use crate::focus::{CARD_DELAY_MS, Card, Focus};
use crate::monaco::{Decoration, Editor, Position, Span, utf16_width};
use crate::results::{Results, Status};
use crate::workspace::Workspace;

/// Monaco draws no more.
const MAX_UNDERLINES: usize = 500;

#[component]
pub fn Source() -> impl IntoView {
    let results: Results = expect_context();
    let host = NodeRef::<Div>::new();
    Effect::new(move |_| host.get().map(|host| untrack(|| mount(&host))));
    let errors = Memo::new(move |previous: Option<&Vec<_>>| match &*results.status.read() {
        Status::Invalid(diagnostics) => diagnostics.clone(),
        // Kept between keystrokes, so that the list does not flicker.
        Status::Compiling => previous.cloned().unwrap_or_default(),
        Status::Current | Status::Failed(_) => Vec::new(),
    });
    view! {
        <section class="source" aria-label="Source">
            <div class="editor" node_ref=host></div>
            <Problems diagnostics=errors />
        </section>
    }
}

fn mount(host: &web_sys::HtmlElement) {
    let workspace: Workspace = expect_context();
    let results: Results = expect_context();
    let focus: Focus = expect_context();
    let options = json!({
        "language": "llvm",
        "ariaLabel": "Source",
        "placeholder": "Paste LLVM IR or AMDGCN assembly here",
        "lineNumbersMinChars": 4,
        "lineDecorationsWidth": 14,
        "padding": { "top": 6, "bottom": 6 },
        "renderLineHighlight": "none",
        "scrollBeyondLastLine": false,
        "wordWrap": "on",
        "wrappingIndent": "deepIndent",
    });
    let editor = Rc::new(Editor::new(host, options));
    let stored = StoredValue::new_local(editor.clone());

    // Monaco evens out line endings, so its text may differ from the workspace's without any edit.
    let is_own_edit = StoredValue::new(false);
    editor.on_edit(move || {
        is_own_edit.set_value(true);
        workspace.place.line.set(None);
        workspace.source.set(stored.read_value().text());
    });
    Effect::new(move || {
        let source = workspace.source.read();
        if !std::mem::take(&mut *is_own_edit.write_value()) {
            stored.read_value().set_text(&source);
        }
    });

    editor.on_paste(move || workspace.adopt_stated_pane());
    let is_assembly = Memo::new(move |_| results.output.get().is_some_and(|output| output.comparison.is_assembly));
    Effect::new(move || stored.read_value().set_language(if is_assembly.get() { "amdgcn" } else { "llvm" }));

    let pointed = StoredValue::new_local(None::<(u32, Timeout)>);
    let point_at = move |line: Option<u32>| {
        focus.light(line.unwrap_or(0));
        let line = line.filter(|_| workspace.filters.get_untracked().show_divergence);
        if pointed.read_value().as_ref().map(|pointed| pointed.0) != line {
            focus.hide_card();
            let open_card = move |line| focus.card.set(Some(Card::at(&stored.read_value(), line, None, line)));
            pointed.set_value(line.map(|line| (line, Timeout::new(CARD_DELAY_MS, move || open_card(line)))));
        }
    };
    editor.on_pointer(move |position| point_at(position.map(|position| position.line_number)));
    editor.on_cursor(move |Position { line_number: line, .. }, is_click| {
        focus.light(line);
        if is_click || workspace.place.view.read_untracked().is_some() {
            workspace.place.select_source(line);
        }
        if let Some(row) =
            results.table.get_untracked().filter(|_| is_click).and_then(|table| table.first_row_from(line))
        {
            focus.reveal(row);
        }
    });
    let divergent = editor.decoration_set();
    Effect::new(move || {
        let output = results.output.get().filter(|_| workspace.filters.get().show_divergence);
        divergent.set(
            output
                .map(|it| divergence_marks(&workspace.source.read_untracked(), &it.comparison.divergence))
                .unwrap_or_default(),
        );
    });
    let selected = editor.decoration_set();
    Effect::new(move || {
        selected.set(workspace.place.source_line.get().map(|line| Decoration::whole_line(line, "selected-line")))
    });
    let lit = editor.decoration_set();
    Effect::new(move || {
        let origin = focus.origin.get();
        let has_code = origin != 0 && results.table.get().is_some_and(|table| table.first_row_from(origin).is_some());
        lit.set((has_code && results.is_current()).then(|| Decoration::whole_line(origin, "lit")));
    });
    Effect::new(move |_| {
        Some(focus.revealed_origin.get()).filter(|&line| line != 0).map(|line| stored.read_value().reveal_line(line))
    });
    let CursorRequest(request) = expect_context();
    Effect::new(move |_| {
        request.get().map(|at| stored.read_value().move_cursor(Position { line_number: at.line, column: at.column }))
    });
    Effect::new(move || {
        if let Some(errors) = located_errors(results) {
            editor.set_markers(&underlines(&workspace.source.read_untracked(), errors));
        }
    });
}

/// A symbol beside each line that defines a divergent value, and a tint on the value's name.
fn divergence_marks(source: &str, values: &[Divergent]) -> Vec<Decoration> {
    let lines: Vec<&str> = source.lines().collect();
    let mark = |value: &Divergent| {
        let text = lines.get(value.line.checked_sub(1)? as usize)?;
        let ends_name = |&(at, _): &(usize, &str)| {
            !text[at + value.name.len()..].starts_with(|c: char| c.is_alphanumeric() || "_.$-".contains(c))
        };
        let range = match text.match_indices(&value.name).find(ends_name).filter(|_| !value.name.is_empty()) {
            Some((at, name)) => {
                Span::new(value.line, utf16_width(&text[..at]) + 1, utf16_width(&text[..at + name.len()]) + 1)
            }
            None => Span::new(value.line, 1, 1),
        };
        Some(Decoration {
            range,
            options: json!({ "inlineClassName": "divergent value", "firstLineDecorationClassName": "symbol divergent" }),
        })
    };
    values.iter().filter_map(mark).collect()
}

/// The errors to underline, each with the panes that report it; `None` while they are not known yet.
fn located_errors(results: Results) -> Option<Vec<(Diagnostic, Vec<String>)>> {
    match &*results.status.read() {
        Status::Compiling => None,
        Status::Failed(_) => Some(Vec::new()),
        Status::Invalid(diagnostics) => Some(diagnostics.iter().map(|error| (error.clone(), Vec::new())).collect()),
        Status::Current => {
            let output = results.output.get()?;
            let mut errors: Vec<_> = (output.comparison.panes.iter().enumerate())
                .flat_map(|(column, report)| report.diagnostics.iter().map(move |error| (error, column)))
                .collect();
            errors.sort_by_key(|(error, _)| (error.position, &error.message));
            let merge = |same: &[(&Diagnostic, usize)]| {
                (same[0].0.clone(), same.iter().map(|&(_, column)| output.title(column)).collect())
            };
            Some(errors.chunk_by(|a, b| a.0 == b.0).map(merge).collect())
        }
    }
}

/// Each underline runs from the error's column to the end of that word.
fn underlines(source: &str, errors: Vec<(Diagnostic, Vec<String>)>) -> Vec<(Span, Severity, String)> {
    let lines: Vec<&str> = source.lines().collect();
    let underline = |(error, panes): (Diagnostic, Vec<String>)| {
        let at = error.position?;
        let line = lines.get(at.line.checked_sub(1)? as usize).copied().unwrap_or("");
        let offset = line.char_indices().nth(at.column.saturating_sub(1) as usize).map_or(line.len(), |(at, _)| at);
        let (before, rest) = line.split_at(offset);
        let word = rest.split([' ', '\t', ',', '(', ')']).next().unwrap_or("");
        let start = utf16_width(before) + 1;
        let message = if panes.is_empty() { error.message } else { format!("{}: {}", panes.join(", "), error.message) };
        Some((Span::new(at.line, start, start + utf16_width(word).max(1)), error.severity, message))
    };
    errors.into_iter().take(MAX_UNDERLINES).filter_map(underline).collect()
}
