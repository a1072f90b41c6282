//! Decorations. Monaco draws a line again whenever one on it is added or removed, so unchanged ones are left alone.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Model, Span, to_js};

/// `options` is Monaco's `IModelDecorationOptions`.
#[derive(PartialEq, Serialize)]
pub struct Decoration {
    pub range: Span,
    pub options: Value,
}

impl Decoration {
    pub fn whole_line(line: u32, class: &str) -> Self {
        Self { range: Span::line(line), options: json!({ "isWholeLine": true, "className": class }) }
    }
}

pub struct DecorationSet {
    model: Model,
    /// Each with Monaco's id for it.
    shown: RefCell<Vec<(Decoration, String)>>,
}

impl DecorationSet {
    pub(super) fn new(model: Model) -> Self {
        Self { model, shown: RefCell::default() }
    }

    /// Replaces them all, for a text in which they may have moved.
    pub fn set(&self, wanted: impl IntoIterator<Item = Decoration>) {
        self.replace(|_| true, wanted.into_iter().collect());
    }

    /// Changes only what differs, which suits a screenful. Edits must have been reported to [`Self::follow_edit`].
    pub fn update(&self, mut wanted: Vec<Decoration>) {
        let mut kept = Vec::new();
        wanted.retain(|new| {
            let position = self.shown.borrow().iter().position(|(old, _)| old == new);
            kept.extend(position.map(|index| self.shown.borrow_mut().swap_remove(index)));
            position.is_none()
        });
        self.set(wanted);
        self.shown.borrow_mut().append(&mut kept);
    }

    /// Removes those on the `lines` that an edit has changed, and notes that Monaco has moved the later ones.
    pub fn follow_edit(&self, (lines, shift): (RangeInclusive<u32>, i32)) {
        self.replace(|old| lines.contains(&old.range.start_line_number), Vec::new());
        for (Decoration { range, .. }, _) in
            self.shown.borrow_mut().iter_mut().filter(|it| it.0.range.start_line_number > *lines.end())
        {
            *range =
                Span::new(range.start_line_number.saturating_add_signed(shift), range.start_column, range.end_column);
        }
    }

    fn replace(&self, is_removed: impl Fn(&Decoration) -> bool, added: Vec<Decoration>) {
        let removed: Vec<_> =
            self.shown.borrow_mut().extract_if(.., |(old, _)| is_removed(old)).map(|it| it.1).collect();
        if !removed.is_empty() || !added.is_empty() {
            let ids = self.model.replace_decorations(removed, &to_js(&added));
            self.shown.borrow_mut().extend(added.into_iter().zip(ids));
        }
    }
}
