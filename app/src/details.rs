//! The open view's data. A worker of its own makes it, so that typing never waits for a view.

use std::sync::Arc;

use leptos::prelude::*;
use wavebolt_report::{Detail, Query};

use crate::focus::Focus;
use crate::workspace::Workspace;

/// A view's data, or why there is none.
pub type Answer = Result<Arc<Detail>, String>;

#[derive(Clone, Copy)]
pub struct Details {
    /// What the open view asks of the engine, if anything.
    pub query: Memo<Option<Query>>,
    /// The last answer, and what it was the answer to.
    pub answer: RwSignal<Option<(Query, Answer)>>,
    /// The steps that the worker has taken towards a new answer; `None` when it is idle.
    pub progress: RwSignal<Option<u32>>,
}

impl Details {
    pub fn new(workspace: Workspace, focus: Focus) -> Self {
        let query = Memo::new(move |_| {
            let subject = workspace.place.view.get()?.subject(workspace.place)?;
            Some(Query { subject, pane: workspace.inspected(), function: focus.function.get()? })
        });
        Self { query, answer: RwSignal::new(None), progress: RwSignal::new(None) }
    }

    /// The answer to the present query. After an edit it is the earlier source's, until the next one comes.
    pub fn get(self) -> Option<Answer> {
        self.answer.get().filter(|(asked, _)| self.query.read().as_ref() == Some(asked)).map(|(_, answer)| answer)
    }
}
