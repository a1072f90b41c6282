//! The IR editor.

use std::rc::Rc;

use leptos::html::Div;
use leptos::prelude::*;
use serde_json::json;
use wavebolt_report::{Diagnostic, Severity};

use super::problems::{CursorRequest, Problems};
use crate::focus::Focus;
use crate::monaco::{Decoration, Editor, Position, Span};
use crate::results::{Results, Status};
use crate::workspace::Workspace;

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
        <section class="source" aria-label="LLVM IR">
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
        "ariaLabel": "LLVM IR source",
        "placeholder": "Paste LLVM IR here",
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
        workspace.source.set(stored.read_value().text());
    });
    Effect::new(move || {
        let source = workspace.source.read();
        if !std::mem::take(&mut *is_own_edit.write_value()) {
            stored.read_value().set_text(&source);
        }
    });

    editor.on_pointer(move |line| focus.light(line.unwrap_or(0)));
    editor.on_cursor(move |line, is_click| {
        focus.light(line);
        if let Some(row) =
            results.table.get_untracked().filter(|_| is_click).and_then(|table| table.first_row_from(line))
        {
            focus.reveal(row);
        }
    });
    let lit = editor.decoration_set();
    Effect::new(move || {
        let origin = focus.origin.get();
        let has_code = origin != 0 && results.table.get().is_some_and(|table| table.first_row_from(origin).is_some());
        lit.set((has_code && results.is_current()).then(|| Decoration::whole_line(origin, "lit")).as_slice());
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
        // The engine counts characters, and Monaco counts UTF-16 units.
        let width = |text: &str| text.encode_utf16().count() as u32;
        let start = width(before) + 1;
        let message = if panes.is_empty() { error.message } else { format!("{}: {}", panes.join(", "), error.message) };
        Some((Span::new(at.line, start, start + width(word).max(1)), error.severity, message))
    };
    errors.into_iter().filter_map(underline).collect()
}
