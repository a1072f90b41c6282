//! `load-store-vectorizer`: merges adjacent loads, and adjacent stores, into vector accesses.
//!
//! Within a stretch of a block that always runs to its end, accesses at constant distances from each other form a
//! chain. A chain is cut where another access may alias, where it has gaps, and to sizes and alignments that the
//! hardware likes. Each remaining piece becomes one access: at its first load, or at its last store.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use crate::analysis::address::{Address, underlying_object};
use crate::analysis::alias::{Aliases, Location};
use crate::analysis::subtarget::{allows_unaligned, is_buffer, misaligned_speed, private_element_size};
use crate::prelude::*;
use crate::tools::dead::{erase_if_dead, falls_through};
use crate::tools::pattern::{copy_access_metadata, intersect_metadata};

/// How many other accesses one may be moved past.
const MAX_CROSSED: usize = 1024;

#[derive(Clone, Copy)]
struct Link {
    inst: InstId,
    offset: i64,
    size: i64,
}

pub fn run(f: &mut Function, env: Environment<'_>) {
    if f.attrs.has("noimplicitfloat") {
        return;
    }
    let mut pass = Vectorizer {
        positions: f.positions(),
        accesses: BTreeMap::new(),
        aliases: Aliases::new(env.module),
        env,
        merged: Vec::new(),
    };
    for block in reverse_postorder(f).into_iter().rev() {
        let insts: Vec<_> = f.insts(block).collect();
        let stretches: Vec<_> = insts.chunk_by(|_, &next| falls_through(&f[next])).collect();
        stretches.into_iter().for_each(|stretch| pass.stretch(f, stretch));
        for inst in std::mem::take(&mut pass.merged) {
            let pointer = f[inst].pointer();
            f.erase(inst);
            pointer.into_iter().for_each(|pointer| erase_if_dead(f, pointer));
        }
    }
}

struct Vectorizer<'a> {
    env: Environment<'a>,
    aliases: Aliases<'a>,
    /// A new instruction has the position of the one that it was put before.
    positions: SecondaryMap<InstId, u32>,
    /// What touches memory in the current stretch, by position.
    accesses: BTreeMap<u32, InstId>,
    merged: Vec<InstId>,
}

impl Vectorizer<'_> {
    fn register_bytes(&self, space: u32) -> u64 {
        match space {
            GLOBAL | CONSTANT | CONSTANT_32BIT => 64,
            _ if is_buffer(space) => 64,
            PRIVATE => private_element_size(self.env.target),
            _ => 16,
        }
    }

    fn is_candidate(&self, f: &Function, inst: InstId) -> bool {
        let (Op::Load(access) | Op::Store(access)) = f[inst].op else { return false };
        let (ty, space) =
            (f.accessed_type(inst), f[inst].pointer().and_then(|pointer| f.space(pointer)).unwrap_or(FLAT));
        let bits = f.cx.size_in_bits(ty);
        let is_plain = f.cx.is_pointer(ty) || f.cx.is_int_or_int_vector(ty) || f.cx.is_float_or_float_vector(ty);
        access.is_simple()
            && is_plain
            && f[inst].pointer().is_some_and(|pointer| !f.is_poison(pointer))
            && bits.is_multiple_of(8)
            && f.cx.scalar_bits(ty).is_power_of_two()
            && bits <= 4 * self.register_bytes(space)
    }

    fn stretch(&mut self, f: &mut Function, insts: &[InstId]) {
        let mut classes = IndexMap::<_, Vec<InstId>>::default();
        for &inst in insts {
            let Some(pointer) = f[inst].pointer().filter(|_| self.is_candidate(f, inst)) else { continue };
            let key = (
                underlying_object(f, pointer),
                f.space(pointer),
                f.cx.scalar_bits(f.accessed_type(inst)),
                is_load(f, inst),
            );
            classes.entry(key).or_default().push(inst);
        }
        classes.retain(|_, class| class.len() > 1);
        if classes.is_empty() {
            return;
        }
        let touching = insts.iter().filter(|&&inst| f[inst].may_read_memory() || f[inst].may_write_memory());
        self.accesses = touching.map(|&inst| (self.positions[inst], inst)).collect();
        for class in classes.into_values() {
            for chain in chains(f, &class) {
                for piece in self.split_at_aliases(f, chain) {
                    for run in contiguous_runs(f, piece) {
                        self.split_to_legal(f, &run);
                    }
                }
            }
        }
    }

    fn split_at_aliases(&mut self, f: &Function, mut chain: Vec<Link>) -> Vec<Vec<Link>> {
        if !is_load(f, chain[0].inst) {
            chain.reverse();
        }
        let mut pieces: Vec<Vec<Link>> = Vec::new();
        for link in chain {
            match pieces.last_mut() {
                Some(piece) if self.can_move(f, link.inst, piece[0].inst) => piece.push(link),
                _ => pieces.push(vec![link]),
            }
        }
        pieces.retain(|piece| piece.len() > 1);
        pieces
    }

    /// Whether a load can rise, or a store sink, to `goal`.
    fn can_move(&mut self, f: &Function, inst: InstId, goal: InstId) -> bool {
        let Some(location) = Location::of(f, inst) else { return false };
        let (from, to, is_load) = (self.positions[inst], self.positions[goal], is_load(f, inst));
        if is_load && location.is_constant(f, self.env.module) {
            return true;
        }
        let crossed =
            self.accesses.range(from.min(to)..=from.max(to)).map(|entry| *entry.1).filter(|&other| other != inst);
        crossed.enumerate().all(|(count, other)| match f[other].op {
            _ if count > MAX_CROSSED => false,
            Op::Load(access)
                if access.ordering <= AtomicOrdering::Monotonic
                    && (is_load || f.has_metadata(other, "invariant.load")) =>
            {
                true
            }
            _ if is_load => !self.aliases.may_write(f, other, &location),
            _ => self.aliases.effect(f, other, &location) == wavebolt_ir::Access::None,
        })
    }

    /// Takes the longest legal prefix, again and again.
    fn split_to_legal(&mut self, f: &mut Function, run: &[Link]) {
        let space = f[run[0].inst].pointer().and_then(|pointer| f.space(pointer)).unwrap_or(FLAT);
        let element_bits = u64::from(f.cx.scalar_bits(f.accessed_type(run[0].inst)));
        let is_short = !is_load(f, run[0].inst) || element_bits < 32;
        let limit = self.register_bytes(space).min(if is_short { 16 } else { 64 });
        let mut rest = run;
        while rest.len() > 1 {
            let longest = (2..=rest.len()).take_while(|&len| span(&rest[..len]) <= limit).last().unwrap_or(0);
            let found = (2..=longest)
                .rev()
                .find_map(|len| Some((len, self.legal_align(f, &rest[..len], space, element_bits)?)));
            if let Some((len, align)) = found {
                self.merge(f, &rest[..len], align);
            }
            rest = &rest[found.map_or(1, |found| found.0)..];
        }
    }

    fn legal_align(&self, f: &mut Function, links: &[Link], space: u32, element_bits: u64) -> Option<u64> {
        let (bytes, target) = (span(links), self.env.target);
        let speed = |bits, align| misaligned_speed(target, bits, space, align);
        let is_fast = |align: u64| {
            align.is_multiple_of(bytes) || speed(8 * bytes, align) >= Some(speed(element_bits, align).unwrap_or(0))
        };
        let (mut align, pointer) = (f[links[0].inst].access()?.align, f[links[0].inst].pointer()?);
        let address = Address::of(f, pointer);
        let alloca = address.base.as_inst().filter(|_| address.terms.is_empty());
        let mut known = align;
        if let Some((alloca, Op::Alloca { allocated, align: mut own })) = alloca.map(|alloca| (alloca, f[alloca].op)) {
            if address.offset == 0 && !align.is_multiple_of(bytes) && is_fast(4) {
                own = own.max(4);
                f[alloca].op = Op::Alloca { allocated, align: own };
                align = align.max(own);
            }
            known = align.max(common_align(own, address.offset as u64));
        }
        let fits_scratch = space != PRIVATE || align >= 4 || allows_unaligned(target, Feature::UnalignedScratchAccess);
        (is_fast(align) && fits_scratch).then_some(known)
    }

    fn merge(&mut self, f: &mut Function, links: &[Link], align: u64) {
        let element = element_type(f, links);
        let element_bits = f.cx.size_in_bits(element);
        let len = (8 * span(links) / element_bits) as u32;
        let lane_of = |link: &Link| (8 * (link.offset - links[0].offset) as u64 / element_bits) as u32;
        let (first, is_load) = (links[0].inst, is_load(f, links[0].inst));
        let ty = if len == 1 && is_load { element } else { f.cx.vector_type(element, len) };
        let insts = links.iter().map(|link| link.inst);
        let place = if is_load {
            insts.min_by_key(|&inst| self.positions[inst])
        } else {
            insts.max_by_key(|&inst| self.positions[inst])
        };
        let (Some(place), Some(pointer)) = (place, f[first].pointer()) else { return };
        let newest = f.inst_capacity();
        let mut b = Build::before(f, place);
        let merged = if is_load {
            let load = b.load(ty, pointer, MemoryAccess::plain(align));
            for link in links {
                let (wanted, lane) = (b.f[link.inst].ty, lane_of(link));
                let index = b.i32(lane.into());
                let part = match b.f.cx.vector_len(wanted) {
                    _ if len == 1 => load.into(),
                    Some(count) => b.shuffle(load.into(), lane..lane + count),
                    None => b.extract_at(load.into(), index),
                };
                let part = b.reinterpret(part, wanted);
                b.f.replace_all_uses(link.inst, part);
            }
            load
        } else {
            let mut vector = b.f.poison(ty);
            for link in links {
                let value = b.f[link.inst].operand(0);
                let count = b.f.cx.vector_len(b.ty(value));
                for part in 0..count.unwrap_or(1) {
                    let (from, to) = (b.i32(part.into()), b.i32((lane_of(link) + part).into()));
                    let part = if count.is_some() { b.extract_at(value, from) } else { value };
                    let part = b.reinterpret(part, element);
                    vector = b.insert_at(vector, part, to);
                }
            }
            b.store(vector, pointer, MemoryAccess::plain(align))
        };
        let position = self.positions[place];
        (newest..f.inst_capacity()).for_each(|index| self.positions[InstId::from_u32(index as u32)] = position);
        self.hoist_address(f, merged, position);
        copy_access_metadata(f, merged, first);
        for link in links {
            intersect_metadata(f, merged, link.inst);
            self.accesses.remove(&self.positions[link.inst]);
            self.merged.push(link.inst);
        }
        self.accesses.insert(position, merged);
        self.aliases.forget_addresses();
    }

    /// Moves ahead of `access` whatever it needs that is computed later.
    fn hoist_address(&mut self, f: &mut Function, access: InstId, position: u32) {
        let (mut late, mut work) = (Vec::new(), vec![access]);
        while let Some(user) = work.pop() {
            for inst in f[user].operands().iter().filter_map(|operand| operand.as_inst()) {
                if f.block_of(inst) == f.block_of(access) && self.positions[inst] > position && !late.contains(&inst) {
                    late.push(inst);
                    work.push(inst);
                }
            }
        }
        let in_order: Vec<_> = std::iter::successors(Some(access), |&inst| f.next_inst(inst))
            .filter(|inst| late.contains(inst))
            .take(late.len())
            .collect();
        for inst in in_order {
            f.move_inst(inst, Position::Before(access));
            self.positions[inst] = position;
        }
    }
}

fn is_load(f: &Function, inst: InstId) -> bool {
    matches!(f[inst].op, Op::Load(_))
}

/// Groups accesses by all of their address but its constant part.
fn chains(f: &Function, class: &[InstId]) -> Vec<Vec<Link>> {
    let mut chains = IndexMap::<Address, Vec<Link>>::default();
    for (inst, pointer) in class.iter().filter_map(|&inst| Some((inst, f[inst].pointer()?))) {
        let mut address = Address::of(f, pointer);
        let (offset, size) = (std::mem::take(&mut address.offset), f.cx.store_size(f.accessed_type(inst)) as i64);
        if offset.unsigned_abs() < 1 << 60 {
            chains.entry(address).or_default().push(Link { inst, offset, size });
        }
    }
    chains.into_values().filter(|chain| chain.len() > 1).collect()
}

/// Sorts by offset and cuts at gaps. Loads may overlap by whole elements.
fn contiguous_runs(f: &mut Function, mut chain: Vec<Link>) -> Vec<Vec<Link>> {
    chain.sort_by_key(|link| link.offset);
    let element = element_type(f, &chain);
    let (element_bits, mut end) = (f.cx.size_in_bits(element) as i64, 0);
    let mut runs: Vec<Vec<Link>> = Vec::new();
    for link in chain {
        match runs.last_mut() {
            Some(run) if link.offset <= end && 8 * (end - link.offset) % element_bits == 0 => {
                run.push(link);
                end = end.max(link.offset + link.size);
            }
            _ => {
                runs.push(vec![link]);
                end = link.offset + link.size;
            }
        }
    }
    runs.retain(|run| run.len() > 1);
    runs
}

fn span(links: &[Link]) -> u64 {
    links.iter().map(|link| link.offset + link.size - links[0].offset).max().unwrap_or(0) as u64
}

/// An integer if any of the accesses moves one, or a pointer.
fn element_type(f: &mut Function, links: &[Link]) -> TypeId {
    let scalar = |link: &Link| f.cx.scalar_type(f.accessed_type(link.inst));
    let (first, are_floats) = (scalar(&links[0]), links.iter().all(|link| f.cx.is_float_or_float_vector(scalar(link))));
    if are_floats { first } else { f.cx.int_type(f.cx.scalar_bits(first)) }
}
