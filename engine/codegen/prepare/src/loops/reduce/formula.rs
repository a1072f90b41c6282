//! A use of the loop's counters, the formulas that could compute it, and which of them an instruction can take whole.

use crate::analysis::CycleId;
use crate::analysis::subtarget::{AddressMode, is_legal_address};
use crate::evolution::{Evolution, Expr, Exprs, Form};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UseKind {
    Value,
    /// A value that is needed only after the loop, where negating it costs little.
    Negatable,
    Address {
        space: u32,
        bytes: u64,
    },
    /// A comparison with zero.
    Test,
}

/// One operand to be replaced by the use's value plus `offset`.
pub struct Fixup {
    pub user: InstId,
    pub operand: Value,
    pub stepped: SmallVec<[CycleId; 1]>,
    pub offset: i64,
}

pub struct Use {
    pub kind: UseKind,
    pub fixups: Vec<Fixup>,
    /// The least and greatest of their offsets.
    pub offsets: [i64; 2],
    pub bits: u32,
    pub is_outside: bool,
    /// Its value cannot be computed afresh.
    pub is_rigid: bool,
    pub formulas: Vec<Formula>,
    pub tried: FxHashSet<Exprs>,
}

/// `bases + scale * scaled + offset + unfolded`. The instruction that uses it can add `offset` by itself.
#[derive(Clone, Default)]
pub struct Formula {
    pub bases: Exprs,
    pub has_base: bool,
    pub scaled: Option<Expr>,
    pub scale: i64,
    pub offset: i64,
    pub unfolded: i64,
}

impl UseKind {
    pub fn folds(self, target: &Target, mode: AddressMode) -> bool {
        match self {
            UseKind::Address { space, bytes } => is_legal_address(target, mode, bytes, space),
            UseKind::Test => mode.scale == 0 || mode.scale == -1 && !(mode.has_base && mode.offset != 0),
            UseKind::Value => mode.scale == 0 && mode.offset == 0,
            UseKind::Negatable => matches!(mode.scale, 0 | -1) && mode.offset == 0,
        }
    }

    /// Whether `offset` folds beside a register, and beside a second one if `has_base`.
    pub fn always_folds(self, target: &Target, offset: i64, has_base: bool) -> bool {
        let (scale, has_base) = if self == UseKind::Test { (-1, has_base) } else { (has_base.into(), true) };
        offset == 0 || self.folds(target, AddressMode { has_base, scale, offset })
    }
}

impl Fixup {
    pub fn is_outside(&self, evolution: &Evolution<'_>, id: CycleId) -> bool {
        let user = &evolution.f[self.user];
        match user.is_phi() {
            true => user.incoming().all(|(value, from)| value != self.operand || !evolution.cycles.contains(id, from)),
            false => !evolution.cycles.contains(id, evolution.f.block_of(self.user)),
        }
    }
}

impl Use {
    pub fn new(kind: UseKind, offset: i64) -> Use {
        let (fixups, formulas, tried) = Default::default();
        Use { kind, fixups, offsets: [offset; 2], bits: 0, is_outside: true, is_rigid: false, formulas, tried }
    }

    /// Takes in another offset, if the span of them all still folds.
    pub fn stretch(&mut self, target: &Target, kind: UseKind, offset: i64, has_base: bool) -> bool {
        let kind = match (self.kind, kind) {
            (UseKind::Address { bytes: ours, .. }, UseKind::Address { space, bytes }) if ours != bytes => {
                UseKind::Address { space, bytes: 0 }
            }
            _ => kind,
        };
        let offsets = [self.offsets[0].min(offset), self.offsets[1].max(offset)];
        let fits = offsets == self.offsets || kind.always_folds(target, offsets[1].wrapping_sub(offsets[0]), has_base);
        if fits {
            (self.kind, self.offsets) = (kind, offsets);
        }
        fits
    }

    fn folds_mode(&self, target: &Target, mode: AddressMode) -> bool {
        let folds = |offset| self.kind.folds(target, AddressMode { offset, ..mode });
        self.offsets.iter().all(|own| own.checked_add(mode.offset).is_some_and(folds))
    }

    /// Whether the using instruction does all of the formula's arithmetic but adding up its bases.
    pub fn folds(&self, target: &Target, formula: &Formula) -> bool {
        self.folds_mode(target, formula.mode())
    }

    /// A register with a scale of one can also be added to the bases.
    pub fn accepts(&self, target: &Target, formula: &Formula) -> bool {
        self.folds(target, formula)
            || formula.scale == 1
                && self.folds_mode(target, AddressMode { has_base: true, scale: 0, offset: formula.offset })
    }
}

impl Formula {
    /// One register for all that is known at the top of the loop, and one for the rest.
    pub fn initial(evolution: &mut Evolution<'_>, id: CycleId, expr: Expr) -> Formula {
        let mut formula = Formula { has_base: true, ..Formula::default() };
        let mut parts = [Exprs::new(), Exprs::new()];
        divide(evolution, evolution.cycles[id].header(), expr, 1, &mut parts);
        for part in parts.iter().filter(|part| !part.is_empty()) {
            formula.bases.extend(Some(evolution.sum(part)).filter(|&sum| !evolution.is_zero(sum)));
        }
        formula.canonical(evolution, id)
    }

    pub fn mode(&self) -> AddressMode {
        AddressMode { has_base: self.has_base, scale: self.scale, offset: self.offset }
    }

    pub fn registers(&self) -> impl Iterator<Item = Expr> + '_ {
        self.scaled.into_iter().chain(self.bases.iter().copied())
    }

    pub fn register_count(&self) -> usize {
        self.bases.len() + usize::from(self.scaled.is_some())
    }

    pub fn key(&self) -> Exprs {
        let mut key = Exprs::from_slice(&self.bases);
        self.scaled.into_iter().for_each(|scaled| key.push(scaled));
        key.sort_unstable();
        key
    }

    /// The registers that are simply added: the bases, then a scaled one whose scale is one.
    pub fn addends(&self) -> Exprs {
        self.bases.iter().copied().chain(self.scaled.filter(|_| self.scale == 1)).collect()
    }

    /// With another register, or none, in the place of one of the [`Formula::addends`].
    pub fn replacing(&self, index: usize, register: Option<Expr>) -> Formula {
        let mut new = self.clone();
        match register {
            _ if index == self.bases.len() => (new.scaled, new.scale) = (register, register.is_some().into()),
            Some(register) => new.bases[index] = register,
            None => _ = new.bases.remove(index),
        }
        new
    }

    pub fn unscaled(&self) -> Formula {
        if self.scale == 1 { Formula { bases: self.addends(), scaled: None, scale: 0, ..*self } } else { self.clone() }
    }

    /// Of several registers, one that the loop steps is the scaled one.
    pub fn canonical(mut self, evolution: &Evolution<'_>, id: CycleId) -> Formula {
        if self.bases.is_empty() {
            return self.unscaled();
        } else if self.scaled.is_none() && self.bases.len() > 1 {
            (self.scaled, self.scale) = (self.bases.pop(), 1);
        }
        let is_stepped =
            |register: Expr| evolution.any(register, |form| matches!(*form, Form::Recurrence(.., own) if own == id));
        if let Some(scaled) = self.scaled.as_mut().filter(|scaled| self.scale == 1 && !is_stepped(**scaled)) {
            self.bases
                .iter_mut()
                .filter(|base| is_stepped(**base))
                .take(1)
                .for_each(|base| std::mem::swap(base, scaled));
        }
        self
    }
}

/// Sorts the terms of `sign * expr` into those that are known at `header` and the others.
fn divide(evolution: &mut Evolution<'_>, header: BlockId, expr: Expr, sign: i64, parts: &mut [Exprs; 2]) {
    match evolution[expr] {
        _ if evolution.is_available_at(expr, header) => parts[0].push(evolution.scaled(expr, sign)),
        Form::Sum(terms) => terms.iter().for_each(|&term| divide(evolution, header, term, sign, parts)),
        Form::Recurrence(start, step, id) if !evolution.is_zero(start) => {
            let zero = evolution.number(evolution.bits(step), 0);
            let from_zero = evolution.recurrence(zero, step, id, Flags::empty());
            [start, from_zero].into_iter().for_each(|term| divide(evolution, header, term, sign, parts));
        }
        Form::Product(factors) if evolution.as_number(factors[0]) == Some(-1) => {
            let rest = evolution.product(&factors[1..]);
            divide(evolution, header, rest, -sign, parts);
        }
        _ => parts[1].push(evolution.scaled(expr, sign)),
    }
}
