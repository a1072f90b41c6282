//! Aligns several sequences, keeping each in order, so that as many like items as possible share a row.
//!
//! Each sequence in turn is aligned with the rows so far. Short stretches are solved exactly, by dynamic
//! programming. A long one is first cut at anchors: the longest rising run among pairs of the nth
//! occurrences of each key. That keeps the whole near O(n log n).

use std::ops::Range;

use rustc_hash::FxHashMap;

/// The most cells that one exact alignment may fill.
const MAX_CELLS: usize = 1 << 14;

/// Items share a row only if their loose keys are equal, and prefer equal exact keys. At either end of a sequence,
/// those of weight 1 take the first row that they can.
#[derive(Clone, Copy, Default)]
pub struct Item {
    pub exact: u32,
    pub loose: u32,
    pub weight: u32,
}

/// The row of each item of each sequence, and the number of rows.
pub fn merge(sequences: &[Vec<Item>]) -> (Vec<Vec<u32>>, u32) {
    let mut rows: Vec<Item> = Vec::new();
    let mut placed: Vec<Vec<u32>> = Vec::new();
    for sequence in sequences {
        let mut aligner = Aligner { left: &rows, right: sequence, pairs: Vec::new() };
        aligner.align();
        let mut merged = Vec::with_capacity(rows.len() + sequence.len());
        let (mut moved, mut own) = (Vec::with_capacity(rows.len()), Vec::with_capacity(sequence.len()));
        for (left, right) in aligner.pairs.into_iter().chain([(rows.len(), sequence.len())]) {
            for (items, places, end) in [(&rows, &mut moved, left), (sequence, &mut own, right)] {
                for &item in &items[places.len()..end] {
                    places.push(merged.len() as u32);
                    merged.push(item);
                }
            }
            if let Some(&shared) = sequence.get(right) {
                moved.push(merged.len() as u32);
                own.push(merged.len() as u32);
                merged.push(shared);
            }
        }
        placed.iter_mut().flatten().for_each(|row| *row = moved[*row as usize]);
        placed.push(own);
        rows = merged;
    }
    (placed, rows.len() as u32)
}

struct Aligner<'a> {
    left: &'a [Item],
    right: &'a [Item],
    /// Indices that share a row, rising on both sides.
    pairs: Vec<(usize, usize)>,
}

impl Aligner<'_> {
    fn align(&mut self) {
        // Most lines are the directives and comments around a function, which need no search.
        let is_alike = |(a, b): &(&Item, &Item)| a.loose == b.loose && a.weight == 1 && b.weight == 1;
        let (all_left, all_right) = (self.left, self.right);
        let head = all_left.iter().zip(all_right).take_while(is_alike).count();
        let tail = all_left[head..].iter().rev().zip(all_right[head..].iter().rev()).take_while(is_alike).count();
        (self.left, self.right) = (&all_left[head..all_left.len() - tail], &all_right[head..all_right.len() - tail]);
        self.align_middle();
        let middle = self.pairs.iter().map(|&(left, right)| (head + left, head + right));
        let last = (1..=tail).rev().map(|back| (all_left.len() - back, all_right.len() - back));
        self.pairs = (0..head).map(|index| (index, index)).chain(middle).chain(last).collect();
    }

    fn align_middle(&mut self) {
        let (mut left, mut right) = (0, 0);
        if self.left.len().saturating_mul(self.right.len()) > MAX_CELLS {
            for anchor in self.anchors() {
                self.align_stretch(left..anchor.0, right..anchor.1);
                self.pairs.push(anchor);
                (left, right) = (anchor.0 + 1, anchor.1 + 1);
            }
        }
        self.align_stretch(left..self.left.len(), right..self.right.len());
    }

    fn anchors(&self) -> Vec<(usize, usize)> {
        let mut occurrences: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
        for (index, item) in self.left.iter().enumerate().rev() {
            occurrences.entry(item.exact).or_default().push(index);
        }
        let partner = |(right, item): (usize, &Item)| Some((occurrences.get_mut(&item.exact)?.pop()?, right));
        let candidates: Vec<_> = self.right.iter().enumerate().filter_map(partner).collect();
        // `ends[n]` is the candidate that ends the best run of n + 1 so far.
        let (mut ends, mut before) = (Vec::<usize>::new(), Vec::new());
        for (index, &(left, _)) in candidates.iter().enumerate() {
            let length = ends.partition_point(|&end| candidates[end].0 < left);
            before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
            match ends.get_mut(length) {
                Some(end) => *end = index,
                None => ends.push(index),
            }
        }
        let run = std::iter::successors(ends.last().copied(), |&index| before[index]);
        let mut anchors: Vec<_> = run.map(|index| candidates[index]).collect();
        anchors.reverse();
        anchors
    }

    /// A stretch that is too long even between anchors is halved on both sides.
    fn align_stretch(&mut self, left: Range<usize>, right: Range<usize>) {
        if left.is_empty() || right.is_empty() {
            return;
        }
        if left.len().saturating_mul(right.len()) <= MAX_CELLS {
            return self.align_exactly(left, right);
        }
        let (left_middle, right_middle) = (left.start.midpoint(left.end), right.start.midpoint(right.end));
        self.align_stretch(left.start..left_middle, right.start..right_middle);
        self.align_stretch(left_middle..left.end, right_middle..right.end);
    }

    fn align_exactly(&mut self, left: Range<usize>, right: Range<usize>) {
        let (a, b) = (&self.left[left.clone()], &self.right[right.clone()]);
        let gain_of = |a: Item, b: Item| match (a, b) {
            (a, b) if a.exact == b.exact => 3 * a.weight,
            (a, b) if a.loose == b.loose => 2 * a.weight,
            _ => 0,
        };
        let gain = |i: usize, j: usize| gain_of(a[i], b[j]);
        let at = |i: usize, j: usize| i * (b.len() + 1) + j;
        // The best score for `a[i..]` against `b[j..]`.
        let mut best = vec![0; at(a.len(), b.len()) + 1];
        for i in (0..a.len()).rev() {
            let (row, below) = best[at(i, 0)..].split_at_mut(b.len() + 1);
            let (item, row, below) = (a[i], &mut row[..b.len()], &below[..b.len()]);
            let (mut beside, mut diagonal) = (0, 0);
            for j in (0..b.len()).rev() {
                beside = (diagonal + gain_of(item, b[j])).max(below[j]).max(beside);
                (row[j], diagonal) = (beside, below[j]);
            }
        }
        let (mut i, mut j) = (0, 0);
        while i < a.len() && j < b.len() {
            let (may_skip_a, may_skip_b) = (best[at(i, j)] == best[at(i + 1, j)], best[at(i, j)] == best[at(i, j + 1)]);
            if gain(i, j) > 0 && best[at(i, j)] == best[at(i + 1, j + 1)] + gain(i, j) {
                self.pairs.push((left.start + i, right.start + j));
                (i, j) = (i + 1, j + 1);
            } else if may_skip_a && !(may_skip_b && b[j].weight < a[i].weight) {
                // Given the choice, the lighter item is passed over, so that the heavier pairs early.
                i += 1;
            } else {
                j += 1;
            }
        }
    }
}
