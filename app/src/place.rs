//! The open view and the selected line, which links keep.

use leptos::prelude::*;
use wavebolt_report::Subject;

use crate::workspace::PaneId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Line,
    Waits,
    Graph,
    Registers,
    Run,
    Passes,
    AllTargets,
    Table,
}

/// Each view with its name in links, which must not change, and its tab's title.
const VIEWS: [(View, &str, &str); 8] = [
    (View::Line, "line", "Line"),
    (View::Waits, "waits", "Waits"),
    (View::Graph, "graph", "Graph"),
    (View::Registers, "registers", "Registers"),
    (View::Run, "run", "Run"),
    (View::Passes, "passes", "Passes"),
    (View::AllTargets, "targets", "All targets"),
    (View::Table, "instructions", "Instructions"),
];

impl View {
    pub fn all() -> impl Iterator<Item = View> {
        VIEWS.iter().map(|entry| entry.0)
    }

    pub fn named(name: &str) -> Option<View> {
        View::all().find(|view| view.name() == name)
    }

    pub fn name(self) -> &'static str {
        VIEWS[self as usize].1
    }

    pub fn title(self) -> &'static str {
        VIEWS[self as usize].2
    }

    /// What it needs from the engine beyond the comparison.
    pub fn subject(self, place: Place) -> Option<Subject> {
        match self {
            Self::Line => Some(Subject::Selection),
            Self::Graph => Some(Subject::Graph),
            Self::Registers => Some(Subject::Registers),
            Self::Run => Some(Subject::Run(place.trial.get())),
            Self::Passes => Some(Subject::Passes),
            Self::AllTargets => Some(Subject::AllTargets),
            Self::Waits | Self::Table => None,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub view: RwSignal<Option<View>>,
    /// The pane that the view is about. The first stands in for one that is not there.
    pub pane: RwSignal<Option<PaneId>>,
    /// The selected line of that pane's assembly.
    pub line: RwSignal<Option<u32>>,
    pub source_line: RwSignal<Option<u32>>,
    /// The function that the view is about.
    pub function: RwSignal<String>,
    pub search: RwSignal<String>,
    /// The inputs chosen in the Run view, and how many steps it has run.
    pub trial: RwSignal<Option<usize>>,
    pub step: RwSignal<usize>,
}

impl Place {
    pub fn select(self, pane: PaneId, line: Option<u32>) {
        self.pane.set(Some(pane));
        self.line.set(line);
        self.source_line.set(None);
    }

    pub fn select_source(self, line: u32) {
        self.line.set(None);
        self.source_line.set(Some(line));
    }
}
