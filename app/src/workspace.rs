//! What the person has typed and chosen: the state that a link holds, as signals.

use leptos::prelude::*;
use wavebolt_link::{Filters, State};
use wavebolt_report::{MAX_PANES, Pane, Request};

/// Follows a pane while it is edited and moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PaneId(u32);

#[derive(Clone, Copy)]
pub struct Workspace {
    pub source: RwSignal<String>,
    pub filters: RwSignal<Filters>,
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
            notice: RwSignal::default(),
            panes: RwSignal::default(),
            last_id: StoredValue::new(0),
        }
    }

    pub fn state(self) -> State {
        let Request { source, panes } = self.request();
        State { source, panes, filters: self.filters.get() }
    }

    pub fn request(self) -> Request {
        Request { source: self.source.get(), panes: self.panes.read().iter().map(|(_, pane)| pane.clone()).collect() }
    }

    /// Replaces everything. The panes are new ones, so none shows what an earlier one held.
    pub fn load(self, state: State) {
        self.source.set(state.source);
        self.filters.set(state.filters);
        self.panes.set(state.panes.into_iter().map(|pane| (self.new_id(), pane)).collect());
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
        }
    }

    pub fn add_pane(self, processor: &str) {
        let mut panes = self.panes.write();
        if panes.len() < MAX_PANES {
            panes.push((self.new_id(), Pane::new(processor, "")));
        }
    }

    pub fn remove_pane(self, id: PaneId) {
        let mut panes = self.panes.write();
        if panes.len() > 1 {
            panes.retain(|&(other, _)| other != id);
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
