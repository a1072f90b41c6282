//! `amdgpu-promote-alloca`: keeps a small private array in a vector register. Its loads and stores become extractions
//! and insertions, which may have variable indices.
//!
//! The arrays that are used most, and most deeply in loops, go first, until a quarter of the VGPRs is spent.
//! The rest may go [to LDS](super::promote_to_lds).

use super::promote_to_lds::Room;
use crate::analysis::Cycles;
use crate::analysis::address::{Step, steps_of};
use crate::prelude::*;
use crate::tools::dead::erase_if_dead;
use crate::tools::simplify::simplify;
use crate::tools::ssa::Variable;

const MAX_VECTOR_BITS: u64 = 32 * 32;

/// The bytes of an alloca of constant size.
pub fn static_size(f: &Function, inst: InstId) -> Option<u64> {
    let Op::Alloca { allocated, .. } = f[inst].op else { return None };
    f.cx.alloc_size(allocated).checked_mul(f.as_u64(f[inst].operand(0))?)
}

pub fn run(f: &mut Function, env: Environment<'_>) {
    let is_single = |&inst: &InstId| matches!(f[inst].op, Op::Alloca { .. }) && f.as_u64(f[inst].operand(0)) == Some(1);
    let allocas: Vec<_> = f.insts(f.entry()).filter(is_single).collect();
    if allocas.is_empty() || !env.target.has(Feature::PromoteAlloca) {
        return;
    }
    let cycles = Cycles::of(f);
    let mut plans: Vec<_> = allocas.into_iter().map(|alloca| (alloca, Plan::new(f, alloca))).collect();
    plans.sort_by_cached_key(|&(alloca, _)| std::cmp::Reverse(worth(f, &cycles, alloca)));
    let (mut budget, mut room) = (u64::from(available_vgprs(f, env.target)) * 32 / 4, Room::of(f, env));
    for (alloca, plan) in plans {
        match plan.and_then(|plan| Some((budget.checked_sub(f.cx.size_in_bits(plan.ty))?, plan))) {
            Some((left, plan)) => {
                budget = left;
                plan.apply(f);
            }
            None => _ = room.as_mut().and_then(|room| room.promote(f, env.target, alloca)),
        }
    }
}

fn worth(f: &Function, cycles: &Cycles, alloca: InstId) -> usize {
    let (mut work, mut total) = (vec![alloca], 0);
    while let Some(pointer) = work.pop() {
        for user in f.users(pointer) {
            match f[user].op {
                Op::GetElementPtr { .. } => work.push(user),
                _ => total += 1 + 4 * cycles.depth(f.block_of(user)),
            }
        }
    }
    total
}

fn available_vgprs(f: &Function, target: &Target) -> u32 {
    let needed = target.waves_per_eu_for_workgroup(crate::analysis::subtarget::workgroup_sizes(f, target).1);
    let requested =
        f.attrs.number("amdgpu-waves-per-eu").filter(|waves| (needed..=target.max_waves_per_eu()).contains(waves));
    let most = target.max_vgprs(requested.unwrap_or(needed));
    // A callee has only so many before it must save them.
    if f.conv.is_entry() || f.attrs.has("alwaysinline") { most } else { most.min(32) }
}

/// A position in the vector: `scale * variable + constant`.
#[derive(Clone, Copy, Default)]
struct Lane {
    variable: Option<(InstId, usize, i64)>,
    constant: i64,
}

struct Plan {
    alloca: InstId,
    ty: TypeId,
    element: TypeId,
    len: u32,
    /// The alloca and the addresses in it.
    pointers: IndexMap<InstId, Lane>,
    accesses: IndexSet<InstId>,
}

impl Plan {
    fn new(f: &mut Function, alloca: InstId) -> Option<Plan> {
        let Op::Alloca { allocated, .. } = f[alloca].op else { return None };
        let inner = |&ty: &TypeId| f.cx.member_type(ty, 0).filter(|_| !matches!(f.cx[ty], Type::Struct { .. }));
        let element =
            std::iter::successors(Some(allocated), inner).last().filter(|&element| !f.cx.is_aggregate(element))?;
        let (bits, is_vector) = (f.cx.size_in_bits(element), f.cx.vector_len(allocated));
        let len = is_vector.map_or(f.cx.alloc_size(allocated).checked_div(f.cx.alloc_size(element))?, u64::from);
        if bits != 8 * f.cx.alloc_size(element)
            || len < 2
            || len.saturating_mul(bits) > MAX_VECTOR_BITS
            || matches!(f.cx[element], Type::Target { .. })
        {
            return None;
        }
        let (ty, pointers) = (f.cx.vector_type(element, len as u32), IndexMap::from_iter([(alloca, Lane::default())]));
        let (mut plan, mut next) =
            (Plan { alloca, ty, element, len: len as u32, pointers, accesses: IndexSet::default() }, 0);
        while let Some((&pointer, &lane)) = plan.pointers.get_index(next) {
            next += 1;
            for user in f.users(pointer) {
                match f[user].op {
                    Op::GetElementPtr { .. } if f.cx.is_pointer(f[user].ty) => {
                        _ = plan.pointers.insert(user, plan.advance(f, user, lane)?)
                    }
                    _ => _ = plan.accesses.insert(user),
                }
            }
        }
        plan.accesses.iter().all(|&inst| plan.is_supported(f, inst)).then_some(plan)
    }

    fn advance(&self, f: &Function, gep: InstId, mut lane: Lane) -> Option<Lane> {
        let size = f.cx.alloc_size(self.element) as i64;
        let mut bytes = 0i64;
        for (step, position) in steps_of(f, gep).into_iter().zip(1..) {
            match (step, step.constant(&f.cx)) {
                (_, Some(more)) => bytes = bytes.wrapping_add(more),
                (Step::Element(_, stride), _) if lane.variable.is_none() && stride as i64 % size == 0 => {
                    lane.variable = Some((gep, position, stride as i64 / size))
                }
                _ => return None,
            }
        }
        (bytes % size == 0).then_some(Lane { constant: lane.constant.wrapping_add(bytes / size), ..lane })
    }

    fn lane_of(&self, pointer: Value) -> Option<Lane> {
        self.pointers.get(&pointer.as_inst()?).copied()
    }

    /// The lanes from which, and to which, a `memcpy` within the array copies, and how many.
    fn transfer(&self, f: &Function, inst: InstId) -> Option<(u32, u32, u32)> {
        let (bytes, size) = (f.as_u64(f[inst].operand(2))?, f.cx.alloc_size(self.element));
        let start = |index| {
            self.lane_of(f[inst].operand(index))
                .filter(|lane| lane.variable.is_none())
                .and_then(|lane| u32::try_from(lane.constant).ok())
        };
        let (from, to, count) = (start(1)?, start(0)?, u32::try_from(bytes / size).ok()?);
        (bytes.is_multiple_of(size) && from.max(to).checked_add(count)? <= self.len).then_some((from, to, count))
    }

    fn is_supported(&self, f: &Function, inst: InstId) -> bool {
        let (bits, element_bits) = (f.cx.size_in_bits(f.accessed_type(inst)), f.cx.size_in_bits(self.element));
        let is_quiet = || f.is_zero(f[inst].operand(3));
        match (f[inst].op, f[inst].intrinsic_name()) {
            (Op::Store(_), _) if self.lane_of(f[inst].operand(0)).is_some() => false,
            (Op::Load(access) | Op::Store(access), _) => {
                let is_whole = bits == f.cx.size_in_bits(self.ty) && f[inst].pointer() == Some(self.alloca.into());
                let is_part = f.cx.vector_len(f.accessed_type(inst)).is_some() && bits.is_multiple_of(element_bits);
                access.is_simple()
                    && !f.cx.is_aggregate(f.accessed_type(inst))
                    && (is_whole || is_part || bits == element_bits)
            }
            (_, Some("memset")) => {
                let is_whole = f[inst].operand(0) == self.alloca.into()
                    && f.as_u64(f[inst].operand(2)) == Some(f.cx.store_size(self.ty));
                is_whole && f.int(f[inst].operand(1)).is_some() && element_bits <= 128 && is_quiet()
            }
            (_, Some("memcpy" | "memmove")) => self.transfer(f, inst).is_some() && is_quiet(),
            (_, name) => matches!(name, Some("lifetime.start" | "lifetime.end")),
        }
    }

    /// The index of the element at `pointer`, computed where the address is.
    fn index(&self, f: &mut Function, pointer: InstId, known: &mut FxHashMap<InstId, Value>) -> Value {
        *known.entry(pointer).or_insert_with(|| {
            let (lane, mut b) = (self.pointers[&pointer], Build::before(f, pointer));
            let Some((gep, position, scale)) = lane.variable else { return b.i32(lane.constant.into()) };
            let variable = b.resize(b.f[gep].operand(position), TypeId::I32, true);
            let scaled = if scale == 1 { variable } else { b.mul(variable, i128::from(scale)) };
            if lane.constant == 0 { scaled } else { b.add(scaled, i128::from(lane.constant)) }
        })
    }

    fn apply(self, f: &mut Function) {
        let (poison, loc) = (f.poison(self.ty), f[self.alloca].loc);
        let first_other = std::iter::successors(Some(self.alloca), |&inst| f.next_inst(inst))
            .find(|&inst| !matches!(f[inst].op, Op::Alloca { .. }));
        let initial =
            Build::at(f, first_other.map_or(Position::After(self.alloca), Position::Before), loc).freeze(poison);
        let (mut contents, mut indices, mut placeholders) = (Variable::new(self.ty), FxHashMap::default(), Vec::new());
        contents.define(f.entry(), initial);
        let (positions, first_new) = (f.positions(), f.inst_capacity());
        let mut accesses: Vec<_> = self.accesses.iter().copied().collect();
        accesses.sort_by_cached_key(|&inst| positions[inst]);
        let mut current = (f.entry(), initial);
        for &inst in &accesses {
            if f.block_of(inst) != current.0 {
                // What reaches this block is known only once every block has been rewritten.
                current = (f.block_of(inst), Build::before(f, inst).freeze(poison));
                placeholders.push(current);
            }
            let index = f[inst].pointer().and_then(Value::as_inst).map(|pointer| self.index(f, pointer, &mut indices));
            let after = self.rewrite(&mut Build::before(f, inst), inst, current.1, index);
            if std::mem::replace(&mut current.1, after) != after {
                contents.define(current.0, after);
            }
        }
        // One placeholder may stand for another, so each is first made to name its value.
        let placeholders: Vec<_> =
            placeholders.into_iter().filter_map(|(block, value)| Some((block, value.as_inst()?))).collect();
        for &(block, placeholder) in &placeholders {
            let value = contents.at_start(f, block);
            f.set_operand(placeholder, 0, value);
        }
        placeholders.into_iter().for_each(|(_, placeholder)| f.replace(placeholder, f[placeholder].operand(0)));
        accesses.into_iter().chain(self.pointers.keys().rev().copied()).for_each(|inst| f.erase(inst));
        for inst in (first_new..f.inst_capacity()).map(|index| InstId::from_u32(index as u32)) {
            if !f.is_erased(inst) && !f[inst].is_phi() {
                simplify(f, inst, None).into_iter().for_each(|value| f.replace(inst, value));
            }
        }
        erase_if_dead(f, initial);
    }

    /// Does what `inst` does to `vector`, and returns the vector that is left.
    fn rewrite(&self, b: &mut Build<'_>, inst: InstId, vector: Value, index: Option<Value>) -> Value {
        let Some(index) = index else { return self.rewrite_call(b, inst, vector) };
        let (ty, is_store) = (b.f.accessed_type(inst), matches!(b.f[inst].op, Op::Store(_)));
        let count = (b.f.cx.size_in_bits(ty) / b.f.cx.size_in_bits(self.element)) as u32;
        let is_whole = count == self.len && b.f.is_zero(index);
        let part_type = if b.f.cx.vector_len(ty).is_some() || is_whole {
            b.f.cx.vector_type(self.element, count)
        } else {
            self.element
        };
        let lanes = (0..count.min(self.len)).map(|lane| (lane, i128::from(lane)));
        if is_store {
            let part = b.reinterpret(b.f[inst].operand(0), part_type);
            return match () {
                _ if is_whole => part,
                _ if part_type == self.element => b.insert_at(vector, part, index),
                _ => lanes.fold(vector, |vector, (lane, step)| {
                    let (at, element) = (b.add(index, step), b.extract(part, lane));
                    b.insert_at(vector, element, at)
                }),
            };
        }
        let part = match () {
            _ if is_whole => vector,
            _ if part_type == self.element => b.extract_at(vector, index),
            _ => lanes.fold(b.f.poison(part_type), |part, (lane, step)| {
                let at = b.add(index, step);
                let element = b.extract_at(vector, at);
                b.insert_lane(part, element, lane)
            }),
        };
        let value = b.reinterpret(part, ty);
        b.f.replace_all_uses(inst, value);
        vector
    }

    fn rewrite_call(&self, b: &mut Build<'_>, inst: InstId, vector: Value) -> Value {
        match b.f[inst].intrinsic_name() {
            Some("memset") => {
                let bytes = b.f.cx.vector_type(TypeId::I8, b.f.cx.store_size(self.ty) as u32);
                let filled = b.number(bytes, b.f.signed(b.f[inst].operand(1)).unwrap_or(0));
                b.reinterpret(filled, self.ty)
            }
            Some("memcpy" | "memmove") => self.transfer(b.f, inst).map_or(vector, |(from, to, count)| {
                b.shuffle(
                    vector,
                    (0..self.len).map(|lane| if (to..to + count).contains(&lane) { lane - to + from } else { lane }),
                )
            }),
            _ => vector,
        }
    }
}
