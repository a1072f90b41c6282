//! What the person has typed and chosen: the state that a link holds, as signals.

use leptos::prelude::*;
use wavebolt_isa::asm::{Stated, is_assembly};
use wavebolt_link::{Filters, State};
use wavebolt_report::{MAX_PANES, Pane, Request};

use crate::place::{Place, View};

/// Follows a pane while it is edited and moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PaneId(u32);

#[derive(Clone, Copy)]
pub struct Workspace {
    pub source: RwSignal<String>,
    pub filters: RwSignal<Filters>,
    pub place: Place,
    /// A message for the bar under the header.
    pub notice: RwSignal<Option<String>>,
    panes: RwSignal<Vec<(PaneId, Pane)>>,
    last_id: StoredValue<u32>,
}

impl Workspace {
    pub fn new() -> Self {
        Self {
            source: RwSignal::default(),
            filters: RwSignal::default(),
            place: Place::default(),
            notice: RwSignal::default(),
            panes: RwSignal::default(),
            last_id: StoredValue::new(0),
        }
    }

    pub fn state(self) -> State {
        let Request { source, panes } = self.request();
        let Place { view, line, source_line, function, search, trial, step, .. } = self.place;
        let place = wavebolt_link::Place {
            view: view.get().map_or("", View::name).to_owned(),
            pane: self.inspected(),
            line: line.get(),
            source_line: source_line.get(),
            function: function.get(),
            search: search.get(),
            trial: trial.get(),
            step: step.get(),
        };
        State { source, panes, filters: self.filters.get(), place }
    }

    pub fn request(self) -> Request {
        Request { source: self.source.get(), panes: self.panes() }
    }

    pub fn panes(self) -> Vec<Pane> {
        self.panes.read().iter().map(|(_, pane)| pane.clone()).collect()
    }

    /// The index of the pane that the inspector and the selected line belong to.
    pub fn inspected(self) -> usize {
        self.place.pane.get().and_then(|id| self.position(id)).unwrap_or(0)
    }

    /// Replaces everything. The panes are new ones, so none shows what an earlier one held.
    pub fn load(self, state: State) {
        self.source.set(state.source);
        self.filters.set(state.filters);
        self.set_panes(state.panes);
        let wavebolt_link::Place { view, pane, line, source_line, function, search, trial, step } = state.place;
        self.place.view.set(View::named(&view));
        self.place.pane.set(self.panes.read_untracked().get(pane).map(|&(id, _)| id));
        self.place.line.set(line);
        self.place.source_line.set(source_line);
        self.place.function.set(function);
        self.place.search.set(search);
        self.place.trial.set(trial);
        self.place.step.set(step);
    }

    pub fn set_panes(self, panes: Vec<Pane>) {
        self.panes.set(panes.into_iter().take(MAX_PANES).map(|pane| (self.new_id(), pane)).collect());
        self.place.line.set(None);
    }

    /// A pane for the processor that `source` names, if that is assembly and the pane is both missing and has room.
    pub fn stated_pane(self, source: &str) -> Option<Pane> {
        let processor = is_assembly(source).then(|| Stated::read(source).processor)??.name;
        (!self.is_full() && self.panes.read().iter().all(|(_, pane)| pane.processor != processor))
            .then(|| Pane::new(processor, ""))
    }

    /// Puts that pane first.
    pub fn adopt_stated_pane(self) {
        if let Some(pane) = untrack(|| self.stated_pane(&self.source.read())) {
            self.panes.write().insert(0, (self.new_id(), pane));
        }
    }

    pub fn is_full(self) -> bool {
        self.pane_count() >= MAX_PANES
    }

    pub fn pane_ids(self) -> Vec<PaneId> {
        self.panes.read().iter().map(|&(id, _)| id).collect()
    }

    pub fn pane_count(self) -> usize {
        self.panes.read().len()
    }

    pub fn position(self, id: PaneId) -> Option<usize> {
        self.panes.read().iter().position(|&(other, _)| other == id)
    }

    /// The pane's settings; empty ones for a pane that has just been removed.
    pub fn pane(self, id: PaneId) -> Pane {
        self.position(id).map(|index| self.panes.read()[index].1.clone()).unwrap_or_default()
    }

    pub fn edit_pane(self, id: PaneId, edit: impl FnOnce(&mut Pane)) {
        if let Some((_, pane)) = self.panes.write().iter_mut().find(|(other, _)| *other == id) {
            edit(pane);
            if self.place.pane.get_untracked() == Some(id) {
                self.place.line.set(None);
            }
        }
    }

    pub fn add_pane(self, pane: Pane) -> Option<PaneId> {
        if untrack(|| self.is_full()) {
            self.notice.set(Some(format!("There can be at most {MAX_PANES} panes. Remove one first.")));
            return None;
        }
        let id = self.new_id();
        self.panes.write().push((id, pane));
        Some(id)
    }

    pub fn remove_pane(self, id: PaneId) {
        let mut panes = self.panes.write();
        if panes.len() > 1 {
            panes.retain(|&(other, _)| other != id);
            if self.place.pane.get_untracked() == Some(id) {
                self.place.line.set(None);
            }
        }
    }

    /// Swaps a pane with the one `step` places further on, if there is one.
    pub fn move_pane(self, id: PaneId, step: isize) {
        let Some(from) = self.position(id) else { return };
        if let Some(to) = from.checked_add_signed(step).filter(|&to| to < self.pane_count()) {
            self.panes.write().swap(from, to);
        }
    }

    fn new_id(self) -> PaneId {
        self.last_id.update_value(|id| *id += 1);
        PaneId(self.last_id.get_value())
    }
}
