//! What the simulator cannot tell from the text of assembly, as the interpreter has found it in the IR.

use rustc_hash::FxHashMap;

use super::memory::{Place, Space};
use super::seed::{mix, mix_text};

#[derive(Default)]
pub struct Notes {
    /// By an image operation's name and its number of address dwords: which of those hold only one 16-bit value.
    pub half_empty: FxHashMap<(String, usize), u32>,
    /// The inline assembly that is only a comment.
    pub remarks: Vec<Remark>,
}

/// Inline assembly such as `; def $0` or `; use $0`.
///
/// In both machines an output that it prints gets a fixed function of its text, and an input is kept for comparison.
#[derive(PartialEq)]
pub struct Remark {
    /// The text before, between and after its operands.
    pub pieces: Vec<String>,
    pub operands: Vec<Use>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Defined,
    Observed,
    Ignored,
}

impl Remark {
    /// The text of each operand, if `printed` is this remark.
    pub fn operands_in<'a>(&self, printed: &'a str) -> Option<Vec<&'a str>> {
        let (mut rest, mut found) = (printed.strip_prefix(&self.pieces[0])?, Vec::new());
        for piece in &self.pieces[1..] {
            let operand;
            (operand, rest) = if piece.is_empty() { (rest, "") } else { rest.split_once(piece)? };
            found.push(operand);
        }
        (rest.is_empty() && found.iter().all(|it| !it.contains(' '))).then_some(found)
    }

    pub fn key(&self) -> u64 {
        mix(self.pieces.iter().map(|piece| mix_text(piece)))
    }

    /// Where an output's value comes from. A scalar register has no lane.
    pub fn source(&self, operand: usize, lane: Option<usize>) -> Place {
        Place::new(Space::Texture, mix([self.key(), operand as u64, lane.map_or(u64::MAX, |it| it as u64)]) << 8)
    }
}

/// How often each lane has shown an input to each remark.
#[derive(Default)]
pub struct Showings(FxHashMap<(u64, usize), u64>);

impl Showings {
    /// Where the next is kept.
    pub fn next(&mut self, remark: &Remark, lane: usize) -> Place {
        let count = self.0.entry((remark.key(), lane)).or_default();
        *count += 1;
        Place::new(Space::Shown(lane as u16), mix([remark.key(), *count]) << 8)
    }
}
