//! A record of how instruction selection decided, kept only when someone asks why.

use crate::{Opcode, Origin, Predicate};

/// What became of one operation.
#[derive(Clone, Debug)]
pub struct Choice {
    pub origin: Origin,
    /// The operation and its type: `FMinimum on f32`.
    pub operation: String,
    /// The rule that won and what it made. `None` if the operation was rewritten into others instead.
    pub winner: Option<(&'static str, Option<Opcode>)>,
    /// The rules of higher priority whose patterns fit, best first.
    pub losers: Vec<Loser>,
}

#[derive(Clone, Copy, Debug)]
pub struct Loser {
    pub rule: &'static str,
    pub opcode: Option<Opcode>,
    /// The predicate that the target fails. Without one, the rule lost to a divergent operand.
    pub unmet: Option<Predicate>,
}
