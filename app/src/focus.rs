//! Where the person is looking. The source, the panes and the toolbar all follow it.

use std::sync::Arc;

use leptos::prelude::*;

use crate::monaco::LINE_HEIGHT;
use crate::results::Results;
use crate::table::Table;
use crate::workspace::PaneId;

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
    pub viewport_height: StoredValue<f64>,
    /// The row whose function the panes give figures for.
    pub row: RwSignal<u32>,
    pub function: Memo<Option<String>>,
    /// The wait difference that was last jumped to.
    pub difference: RwSignal<Option<usize>>,
    pub card: RwSignal<Option<Card>>,
}

/// The line that the hover card explains, and where that is in the window.
#[derive(Clone, Copy, PartialEq)]
pub struct Card {
    pub column: usize,
    pub line: u32,
    pub x: f64,
    pub y: f64,
}

impl Focus {
    pub fn new(results: Results) -> Self {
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
            viewport_height: StoredValue::new(0.0),
            row,
            function,
            difference: RwSignal::new(None),
            card: RwSignal::new(None),
        };
        Effect::new(move || {
            results.status.track();
            focus.difference.set(None);
            focus.hide_card();
        });
        Effect::new(move |before: Option<Option<Arc<Table>>>| {
            let table = results.table.get();
            if let Some((before, after)) = before.flatten().zip(table.as_ref()) {
                focus.keep_place(&before, after);
            }
            table
        });
        focus
    }

    /// Holds the top line still when a filter changes. Wholly new panes are other work, and start at the top.
    fn keep_place(self, before: &Table, after: &Table) {
        if Arc::ptr_eq(&before.output, &after.output) {
            let top = (self.scroll_top.get_untracked() / LINE_HEIGHT).round() as u32;
            let moved = before.columns().find_map(|column| Some(after.row_of(column, before.line_at(column, top)?)));
            self.scroll_to(f64::from(moved.filter(|_| top > 0).unwrap_or(0)) * LINE_HEIGHT);
        } else if !before.output.ids.iter().any(|id| after.output.ids.contains(id)) {
            self.scroll_to(0.0);
            self.scroll_left.set(0.0);
        }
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
        let (top, height) = (f64::from(row) * LINE_HEIGHT, self.viewport_height.get_value());
        if !(0.0..=height - 2.0 * LINE_HEIGHT).contains(&(top - self.scroll_top.get_untracked())) {
            self.scroll_to((top - height / 3.0).max(0.0));
        }
        self.row.set(row);
    }
}
