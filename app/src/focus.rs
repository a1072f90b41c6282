//! Where the person is looking. The source, the panes and the toolbar all follow it.

use std::sync::Arc;

use leptos::prelude::*;

use crate::monaco::{Editor, LINE_HEIGHT};
use crate::place::Place;
use crate::results::Results;
use crate::table::Table;
use crate::workspace::{PaneId, Workspace};

/// How long the pointer rests on a line before its card opens.
pub const CARD_DELAY_MS: u32 = 250;

#[derive(Clone, Copy)]
pub struct Focus {
    /// The IR line whose instructions are lit, or 0.
    pub origin: RwSignal<u32>,
    /// An IR line for the source editor to scroll to, or 0.
    pub revealed_origin: RwSignal<u32>,
    /// A pane to bring into the window, when there are more than fit.
    pub revealed_pane: RwSignal<Option<PaneId>>,
    /// The scroll position that all panes share, in pixels.
    pub scroll_top: RwSignal<f64>,
    pub scroll_left: RwSignal<f64>,
    /// The height of a pane's listing, in pixels.
    pub viewport_height: RwSignal<f64>,
    /// The row whose function the panes give figures for.
    pub row: RwSignal<u32>,
    pub function: Memo<Option<String>>,
    /// The wait difference that was last jumped to.
    pub difference: RwSignal<Option<usize>>,
    pub card: RwSignal<Option<Card>>,
    results: Results,
    place: Place,
}

/// The line that the hover card explains, and where that is in the window.
#[derive(Clone, Copy, PartialEq)]
pub struct Card {
    /// `None` for the source.
    pub column: Option<usize>,
    pub line: u32,
    pub x: f64,
    pub y: f64,
    /// Of the editor.
    pub width: f64,
}

impl Card {
    /// For `line`, which `editor` shows as its line `number`.
    pub fn at(editor: &Editor, number: u32, column: Option<usize>, line: u32) -> Self {
        let (x, y) = editor.corner_of(number);
        Self { column, line, x, y, width: editor.width() }
    }
}

impl Focus {
    pub fn new(workspace: Workspace, results: Results) -> Self {
        let row = RwSignal::new(0);
        let function = Memo::new(move |_| {
            let table = results.table.get()?;
            let name = table.function_at(row.get()).or_else(|| {
                // Between functions, the one that follows; past the last, that one.
                let functions = table.functions();
                functions.iter().find(|&&(first, _)| first >= row.get()).or(functions.last()).map(|&(_, name)| name)
            });
            name.map(str::to_owned)
        });
        let focus = Self {
            origin: RwSignal::new(0),
            revealed_origin: RwSignal::new(0),
            revealed_pane: RwSignal::new(None),
            scroll_top: RwSignal::new(0.0),
            scroll_left: RwSignal::new(0.0),
            viewport_height: RwSignal::new(0.0),
            row,
            function,
            difference: RwSignal::new(None),
            card: RwSignal::new(None),
            results,
            place: workspace.place,
        };
        Effect::new(move || {
            results.status.track();
            focus.difference.set(None);
            focus.hide_card();
        });
        Effect::new(move |before: Option<Option<Arc<Table>>>| {
            let table = results.table.get();
            match (before.flatten(), &table) {
                (Some(before), Some(after)) if before.output.ids.iter().any(|id| after.output.ids.contains(id)) => {
                    focus.keep_place(&before, after)
                }
                (_, Some(after)) => untrack(|| focus.restore_place(after, workspace.inspected())),
                _ => {}
            }
            table
        });
        Effect::new(move || {
            // Until new work has been compiled, the function in focus is the old work's.
            if results.is_current() {
                let named = function.get().filter(|_| focus.place.view.read().is_some()).unwrap_or_default();
                if *focus.place.function.read_untracked() != named {
                    focus.place.function.set(named);
                    focus.place.trial.set(None);
                    focus.place.step.set(0);
                }
            }
        });
        focus
    }

    /// Holds the top line still when a filter changes.
    fn keep_place(self, before: &Table, after: &Table) {
        if Arc::ptr_eq(&before.output, &after.output) {
            let top = (self.scroll_top.get_untracked() / LINE_HEIGHT).round() as u32;
            let moved = before.columns().find_map(|column| Some(after.row_of(column, before.line_at(column, top)?)));
            self.scroll_to(f64::from(moved.filter(|_| top > 0).unwrap_or(0)) * LINE_HEIGHT);
        }
    }

    /// Wholly new panes are other work, which starts where its link says, or else at the top.
    fn restore_place(self, table: &Table, column: usize) {
        let Place { line, source_line, function, .. } = self.place;
        let of_function = table.functions().into_iter().find(|&(_, name)| name == *function.read()).map(|(row, _)| row);
        self.scroll_to(f64::from(of_function.unwrap_or(0)) * LINE_HEIGHT);
        self.scroll_left.set(0.0);
        if let Some(line) = line.get() {
            self.go_to(column, line);
        }
        if let Some(origin) = source_line.get() {
            self.revealed_origin.set(origin);
            table.first_row_from(origin).into_iter().for_each(|row| self.reveal(row));
        }
    }

    /// Selects a line of a pane, and brings it into view.
    pub fn go_to(self, column: usize, line: u32) {
        let Some(table) = self.results.table.get_untracked() else { return };
        let Some(facts) = table.output.comparison.panes.get(column).and_then(|report| report.lines.get(line as usize))
        else {
            return;
        };
        self.place.select(table.output.ids[column], Some(line));
        self.reveal(table.row_of(column, line));
        self.revealed_pane.set(Some(table.output.ids[column]));
        self.revealed_origin.set(facts.origin);
    }

    pub fn light(self, origin: u32) {
        if self.origin.get_untracked() != origin {
            self.origin.set(origin);
        }
    }

    pub fn hide_card(self) {
        if self.card.read_untracked().is_some() {
            self.card.set(None);
        }
    }

    pub fn scroll_to(self, top: f64) {
        self.scroll_top.set(top);
        self.row.set((top / LINE_HEIGHT).round() as u32);
        self.hide_card();
    }

    /// Brings a row into view, a third of the way down, unless it is there already.
    pub fn reveal(self, row: u32) {
        let (top, height) = (f64::from(row) * LINE_HEIGHT, self.viewport_height.get_untracked());
        if !(0.0..=height - 2.0 * LINE_HEIGHT).contains(&(top - self.scroll_top.get_untracked())) {
            self.scroll_to((top - height / 3.0).max(0.0));
        }
        self.row.set(row);
    }
}
