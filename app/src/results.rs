//! The engine's latest answer, and whether it still matches the workspace.

use std::sync::Arc;

use gloo_timers::callback::Timeout;
use leptos::prelude::*;
use wavebolt_report::{Comparison, Counterpart, Diagnostic, Pane, Wait};

use crate::table::Table;
use crate::workspace::{PaneId, Workspace};

/// Compiling that takes less than this is not shown, which spares the browser from painting every pane twice.
const QUIET_MS: u32 = 150;

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Compiling,
    /// The output is that of the workspace as it stands.
    Current,
    /// The source is not valid IR.
    Invalid(Vec<Diagnostic>),
    /// The worker stopped, for this reason, in a step that no single pane owns.
    Failed(String),
}

/// A comparison, and the panes that it was made for.
pub struct Output {
    pub ids: Vec<PaneId>,
    pub panes: Vec<Pane>,
    pub comparison: Comparison,
}

impl Output {
    /// A pane's processor, with its flags if it takes them to tell it from another.
    pub fn title(&self, column: usize) -> String {
        let pane = &self.panes[column];
        let is_shared = self.panes.iter().filter(|other| other.title() == pane.title()).count() > 1;
        if is_shared && !pane.flags.is_empty() { format!("{} {}", pane.title(), pane.flags) } else { pane.title() }
    }

    /// Why a wait of pane `column` differs from its counterpart, if it does.
    pub fn difference(&self, column: usize, wait: &Wait, counterpart: &Counterpart) -> Option<String> {
        let other = counterpart.pane as usize;
        let theirs = counterpart.wait.map(|index| &self.comparison.panes[other].waits[index as usize]);
        Some(wait.difference(counterpart.cause?, theirs, &self.title(column), &self.title(other)))
    }
}

#[derive(Clone, Copy)]
pub struct Results {
    pub status: RwSignal<Status>,
    /// The status as the panes show it.
    pub shown: RwSignal<Status>,
    /// How many panes the engine has compiled, while it is compiling.
    pub progress: RwSignal<usize>,
    /// Ends the engine's work.
    pub stop: Trigger,
    /// The last output that the engine gave. It stays, marked as out of date, while the source is invalid.
    pub output: RwSignal<Option<Arc<Output>>>,
    /// That output laid out under the current filters.
    pub table: Memo<Option<Arc<Table>>>,
    /// Asks the engine to run again although nothing has changed.
    pub retry: Trigger,
}

impl Results {
    pub fn new(workspace: Workspace) -> Self {
        let output: RwSignal<Option<Arc<Output>>> = RwSignal::new(None);
        let lay_out =
            move |_: Option<&_>| output.get().map(|output| Arc::new(Table::new(output, workspace.filters.get())));
        let (status, shown) = (RwSignal::new(Status::Compiling), RwSignal::new(Status::Compiling));
        let distinct = Memo::new(move |_| status.get());
        Effect::new(move |_: Option<Option<Timeout>>| {
            let latest = distinct.get();
            let show = move || shown.maybe_update(|it| std::mem::replace(it, distinct.get_untracked()) != *it);
            if latest == Status::Compiling {
                return Some(Timeout::new(QUIET_MS, show));
            }
            show();
            None
        });
        Self {
            status,
            shown,
            progress: RwSignal::new(0),
            stop: Trigger::new(),
            output,
            table: Memo::new_with_compare(lay_out, |_, _| true),
            retry: Trigger::new(),
        }
    }

    pub fn is_current(self) -> bool {
        *self.status.read() == Status::Current
    }
}
