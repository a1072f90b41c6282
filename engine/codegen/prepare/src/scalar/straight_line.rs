//! `slsr`: computes a sum, product or address from an earlier one that differs in just one of its three parts.
//!
//! Each is read as `base + index * stride`, or `(base + index) * stride`, with a constant index.

use crate::analysis::address::{Step, steps_of};
use crate::analysis::subtarget::{AddressMode, is_legal_address};
use crate::evolution::{Evolution, Expr, Form};
use crate::prelude::*;
use crate::tools::dead::erase_if_dead;

/// How many earlier candidates are tried for each kind of difference.
const REACH: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    Sum,
    Product,
    Address,
}

/// The part in which two candidates differ, in order of preference.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Index,
    Base,
    Stride,
}

#[derive(Clone, Copy)]
struct Candidate {
    inst: InstId,
    shape: Shape,
    base: Expr,
    index: i64,
    stride: (Value, Expr),
    basis: Option<Basis>,
    /// For each [`Part`], the last candidate before it that differs in nothing else.
    alike: [Option<u32>; 3],
}

#[derive(Clone, Copy)]
struct Basis {
    candidate: usize,
    part: Part,
    difference: Value,
}

/// The part that may differ, and the others.
type Key = (Part, Shape, TypeId, Expr, i64);

struct Finder<'a> {
    evolution: Evolution<'a>,
    target: &'a Target,
    candidates: Vec<Candidate>,
    /// The last candidate with each key.
    latest: FxHashMap<Key, u32>,
}

/// How cheaply a shape is computed, given which of its base and stride are constant: from two instructions on two
/// variables (1) to none at all (5).
fn efficiency(shape: Shape, base: Option<i64>, index: i64, stride: Option<i64>) -> u8 {
    let is_unit = |number: i64| number.unsigned_abs() == 1;
    match (shape, base, stride) {
        (_, Some(_), Some(_)) | (_, _, Some(0)) => 5,
        (Shape::Product, ..) if index == 0 => 3 + u8::from(base.or(stride).is_some()),
        (Shape::Product, Some(base), _) => 4 + u8::from(base == 0 && is_unit(index)),
        (Shape::Product, _, stride) => stride.map_or(1, |stride| if is_unit(stride) { 4 } else { 2 }),
        _ if index == 0 => 5,
        (_, Some(0), _) => 4 + u8::from(is_unit(index)),
        (_, Some(_), _) => 2 + 2 * u8::from(is_unit(index)),
        (_, _, Some(_)) => 4,
        _ => 1 + 2 * u8::from(is_unit(index)),
    }
}

/// Whether an access could take the whole of this address as its addressing mode.
pub fn is_free_address(f: &Function, target: &Target, gep: InstId) -> bool {
    let mut mode = AddressMode {
        has_base: !matches!(f.constant(f[gep].operand(0)), Some(Constant::Global(_))),
        ..Default::default()
    };
    for step in steps_of(f, gep) {
        match (step.constant(&f.cx), step) {
            (Some(bytes), _) => mode.offset = mode.offset.wrapping_add(bytes),
            (_, Step::Element(_, size)) if mode.scale == 0 => mode.scale = size as i64,
            _ => return false,
        }
    }
    mode.has_base && is_legal_address(target, mode, 4, f.space(gep.into()).unwrap_or(FLAT))
}

/// Whether a stride that is computed at all is the true sum or product of its operands.
fn never_wraps(f: &Function, stride: Value) -> bool {
    f.def(stride)
        .is_none_or(|inst| !matches!(inst.op, Op::Binary(Add | Sub | Mul | Shl)) || inst.flags.contains(Flags::NSW))
}

/// The sums, products and addresses, each after those that dominate it.
pub fn arithmetic_in_order(f: &Function) -> Vec<InstId> {
    let is_wanted = |&inst: &InstId| matches!(f[inst].op, Op::Binary(Add | Mul) | Op::GetElementPtr { .. });
    DomTree::of(f).preorder().iter().flat_map(|&block| f.insts(block)).filter(is_wanted).collect()
}

pub fn run(f: &mut Function, env: Environment<'_>) {
    let insts = arithmetic_in_order(f);
    if insts.len() > 1 {
        let replaced = Evolution::with(f, |evolution| reduce(evolution, env.target, &insts));
        replaced.into_iter().for_each(|inst| erase_if_dead(f, inst));
    }
}

/// Returns the instructions that have been replaced.
fn reduce(evolution: Evolution<'_>, target: &Target, insts: &[InstId]) -> Vec<InstId> {
    let latest = FxHashMap::with_capacity_and_hasher(4 * insts.len(), Default::default());
    let mut finder = Finder { evolution, target, candidates: Vec::with_capacity(2 * insts.len()), latest };
    insts.iter().for_each(|&inst| _ = finder.read(inst));
    let mut replaced = Vec::new();
    for group in finder.candidates.clone().chunk_by(|a, b| a.inst == b.inst).rev() {
        let rewrites = group.iter().filter_map(|candidate| Some((candidate, candidate.basis?)));
        if let Some((candidate, basis)) = rewrites.max_by_key(|&(candidate, basis)| finder.gain(candidate, basis)) {
            finder.rewrite(candidate, basis);
            replaced.push(candidate.inst);
        }
    }
    replaced
}

impl Finder<'_> {
    fn read(&mut self, inst: InstId) -> Option<()> {
        self.evolution.of(inst.into())?;
        let (op, operands): (_, SmallVec<[Value; 4]>) =
            (self.evolution.f[inst].op, SmallVec::from_slice(self.evolution.f[inst].operands()));
        if let Op::GetElementPtr { .. } = op {
            let (steps, bits) =
                (steps_of(self.evolution.f, inst), wavebolt_ir::index_bits(self.evolution.f.space(inst.into())?));
            for (position, &step) in steps.iter().enumerate() {
                let Step::Element(index, size) = step else { continue };
                let zero = self.evolution.number(bits, 0);
                let base =
                    self.evolution.address(inst.into(), operands[0], Flags::empty(), &steps, Some((position, zero)))?;
                for stride in [Some(index), self.evolution.f.cast(index, SExt)].into_iter().flatten() {
                    _ = self.evolution.f.bits(stride) <= bits
                        && self.add(inst, Shape::Address, base, size as i64, stride).is_some();
                }
            }
            return Some(());
        }
        let orders = [[operands[0], operands[1]], [operands[1], operands[0]]];
        for [left, right] in orders.into_iter().take(1 + usize::from(operands[0] != operands[1])) {
            let f = &*self.evolution.f;
            let with_number =
                |value, op| f.binary(value, op).and_then(|(other, number)| Some((other, f.as_i64(number)?)));
            let (shape, base, index, stride) = if op == Op::Binary(Add) {
                let shifted = with_number(right, Shl)
                    .filter(|it| (0..63).contains(&it.1))
                    .map(|(value, amount)| (value, 1 << amount));
                let (stride, index) = with_number(right, Mul).or(shifted).unwrap_or((right, 1));
                (Shape::Sum, left, index, stride)
            } else {
                let disjoint = with_number(left, Or).filter(|_| f.flags(left).contains(Flags::DISJOINT));
                let (base, index) = with_number(left, Add).or(disjoint).unwrap_or((left, 0));
                (Shape::Product, base, index, right)
            };
            let base = self.evolution.of(base)?;
            self.add(inst, shape, base, index, stride);
        }
        Some(())
    }

    /// What a candidate has in common with those that differ from it only in `part`.
    fn key(&self, it: &Candidate, part: Part) -> Key {
        let (expr, number) = match part {
            Part::Index => (it.base, it.stride.1.0.into()),
            Part::Base => (it.stride.1, it.index),
            Part::Stride => (it.base, it.index),
        };
        (part, it.shape, self.evolution.f[it.inst].ty, expr, number)
    }

    fn own_efficiency(&self, it: &Candidate) -> u8 {
        efficiency(it.shape, self.evolution.as_number(it.base), it.index, self.evolution.f.as_i64(it.stride.0))
    }

    /// The efficiency of computing a candidate from its basis.
    fn gain(&self, it: &Candidate, basis: Basis) -> u8 {
        let difference = self.evolution.f.as_i64(basis.difference);
        match basis.part {
            Part::Index => efficiency(it.shape, None, difference.unwrap_or(0), self.evolution.f.as_i64(it.stride.0)),
            Part::Base => efficiency(it.shape, None, 1, difference),
            Part::Stride => efficiency(it.shape, None, it.index, difference),
        }
    }

    fn add(&mut self, inst: InstId, shape: Shape, base: Expr, index: i64, stride: Value) -> Option<()> {
        let mut new = Candidate {
            inst,
            shape,
            base,
            index,
            stride: (stride, self.evolution.of(stride)?),
            basis: None,
            alike: [None; 3],
        };
        let is_free = match shape {
            Shape::Sum => index == 0,
            Shape::Product => false,
            Shape::Address => is_free_address(self.evolution.f, self.target, inst),
        };
        let parts = [Part::Index, Part::Base, Part::Stride];
        new.alike = parts.map(|part| self.latest.insert(self.key(&new, part), self.candidates.len() as u32));
        if !is_free && self.own_efficiency(&new) < 4 {
            new.basis = parts.into_iter().find_map(|part| {
                let mut alike = new.alike;
                for _ in 0..REACH {
                    let other = alike[part as usize]? as usize;
                    if let Some(basis) = self.as_basis(&new, other, part) {
                        return Some(basis);
                    }
                    alike = self.candidates[other].alike;
                }
                None
            });
            while let Some(further) = new.basis.and_then(|basis| self.skip_basis(&new, basis)) {
                new.basis = Some(further);
            }
        }

        self.candidates.push(new);
        Some(())
    }

    fn as_basis(&mut self, it: &Candidate, candidate: usize, part: Part) -> Option<Basis> {
        let (other, evolution) = (&self.candidates[candidate], &mut self.evolution);
        let (block, bits) = (evolution.f.block_of(it.inst), evolution.bits(it.base));
        (other.inst != it.inst && evolution.tree.dominates(evolution.f.block_of(other.inst), block)).then_some(())?;
        let is_exact =
            |one: &&Candidate| evolution.f.bits(one.stride.0) == bits || never_wraps(evolution.f, one.stride.0);
        let difference = match part {
            Part::Index => evolution.number(bits, it.index.wrapping_sub(other.index)),
            _ if it.shape == Shape::Product => return None,
            Part::Base => evolution.available_difference(it.base, other.base)?,
            // The difference of two narrow strides may have wrapped.
            Part::Stride if ![it, other].iter().all(is_exact) => return None,
            Part::Stride => evolution.available_difference(it.stride.1, other.stride.1)?,
        };
        let difference = match evolution[difference] {
            Form::Number(number) => {
                let ty = evolution.ty(difference);
                evolution.f.cx.const_int(ty, number.into()).into()
            }
            Form::Opaque(value) => value,
            _ => evolution.values(difference).rev().find(|&inst| evolution.precedes(inst, it.inst))?.into(),
        };
        let is_ready = difference.as_inst().is_none_or(|inst| evolution.precedes(inst, it.inst));
        let basis = Basis { candidate, part, difference };
        (is_ready && (part != Part::Index || self.own_efficiency(it) <= self.gain(it, basis))).then_some(())?;
        let own = self.evolution.of(other.inst.into())?;
        self.evolution.promises_in(other.inst, own).map(|_| basis)
    }

    /// The basis of a basis, if that is as near. Chains of them would have to be computed one after another.
    fn skip_basis(&mut self, it: &Candidate, basis: Basis) -> Option<Basis> {
        let further = self.candidates[basis.candidate].basis.filter(|_| it.shape != Shape::Product)?.candidate;
        [Part::Index, Part::Stride, Part::Base].into_iter().find_map(|part| {
            (self.key(it, part) == self.key(&self.candidates[further], part)).then_some(())?;
            let basis = self.as_basis(it, further, part)?;
            let difference = self.evolution.f.as_i64(basis.difference)?;
            (part != Part::Index || matches!(difference, 0 | 1) || self.evolution.as_number(it.stride.1).is_some())
                .then_some(basis)
        })
    }

    fn rewrite(&mut self, it: &Candidate, basis: Basis) {
        let earlier = self.candidates[basis.candidate].inst;
        if let Some(expr) = self.evolution.of(earlier.into()) {
            self.evolution.reuse(earlier, expr);
        }
        let mut b = Build::before(self.evolution.f, it.inst);
        let (ty, number) = (
            if it.shape == Shape::Address { b.index_type(it.inst.into()) } else { b.ty(it.inst.into()) },
            b.f.signed(basis.difference),
        );
        let (value, factor) = match (basis.part, number) {
            (_, Some(0)) => return b.f.replace_all_uses(it.inst, earlier.into()),
            (Part::Index, Some(factor)) => (b.resize(it.stride.0, ty, true), factor),
            (Part::Stride, _) => (b.resize(basis.difference, ty, true), it.index.into()),
            _ => (basis.difference, 1),
        };
        let is_shift = factor.unsigned_abs().is_power_of_two();
        let bump = match factor.unsigned_abs() {
            1 => value,
            size if is_shift => b.shl(value, i128::from(size.ilog2())),
            _ => b.mul(value, factor),
        };
        let is_negated = is_shift && factor < 0;
        let new = if it.shape == Shape::Address {
            let bump = if is_negated { b.sub_from(0, bump) } else { bump };
            let flags = if b.f[it.inst].flags.contains(Flags::INBOUNDS) { IN_BOUNDS } else { Flags::empty() };
            b.ptr_add(earlier.into(), bump, flags)
        } else {
            b.binary(if is_negated { Sub } else { Add }, earlier.into(), bump)
        };
        b.f.replace_all_uses(it.inst, new);
    }
}
