//! `early-cse`: one walk of the dominator tree that erases dead instructions, simplifies, and reuses the results of
//! equal computations, loads and calls.
//!
//! Memory has a generation, which every write and every join of control flow ends. A load or store is reused only
//! within its own.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavebolt_ir::{Access, MemoryEffects};

use crate::analysis::address::constant_offset;
use crate::prelude::*;
use crate::tools::dead::{falls_through, is_dead};
use crate::tools::pattern::intersect_metadata;
use crate::tools::simplify::simplify;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Operation(Op, TypeId, SmallVec<[Value; 3]>),
    /// A pointer and a constant number of bytes.
    Offset(Value, i64),
    /// What is at an address.
    Contents(Value),
}

struct Entry {
    key: Key,
    value: Value,
    generation: u32,
    bucket: u32,
    /// The entry that was first in the bucket before this one.
    older: u32,
}

/// A hash table whose entries form a stack, so that leaving a subtree only has to pop them.
struct Table {
    entries: Vec<Entry>,
    buckets: Vec<u32>,
    generation: u32,
    /// A store that nothing has been able to read yet.
    last_store: Option<InstId>,
}

enum Visit {
    Enter(BlockId, u32),
    Leave(usize),
}

/// Says that the pass has seen the function as it now stands, and found nothing to do.
struct Settled;

pub fn run(f: &mut Function, env: Environment<'_>) {
    let mut is_settled = true;
    f.body_analysis(|| {
        is_settled = false;
        Settled
    });
    if is_settled {
        return;
    }
    let (tree, buckets) = (DomTree::of(f), vec![u32::MAX; f.inst_capacity().next_power_of_two()]);
    let mut table = Table { entries: Vec::with_capacity(f.inst_capacity()), buckets, generation: 0, last_store: None };
    let mut stack = vec![Visit::Enter(f.entry(), 0)];
    while let Some(visit) = stack.pop() {
        match visit {
            Visit::Enter(block, generation) => {
                stack.push(Visit::Leave(table.entries.len()));
                table.generation = generation;
                table.block(f, env, &tree, block);
                stack.extend(tree.children(block).iter().rev().map(|&child| Visit::Enter(child, table.generation)));
            }
            Visit::Leave(_) if stack.is_empty() => {}
            Visit::Leave(mark) => {
                table.entries.drain(mark..).rev().for_each(|entry| table.buckets[entry.bucket as usize] = entry.older);
            }
        }
    }
}

impl Table {
    fn bucket(&self, key: &Key) -> usize {
        FxBuildHasher.hash_one(key) as usize & (self.buckets.len() - 1)
    }

    fn newest_in(&self, bucket: usize, key: &Key) -> Option<&Entry> {
        let entry = |index: u32| self.entries.get(index as usize);
        std::iter::successors(entry(self.buckets[bucket]), |newer| entry(newer.older)).find(|entry| entry.key == *key)
    }

    fn insert_in(&mut self, bucket: usize, key: Key, value: Value) {
        let older = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push(Entry { key, value, generation: self.generation, bucket: bucket as u32, older });
    }

    fn insert(&mut self, key: Key, value: Value) {
        self.insert_in(self.bucket(&key), key, value);
    }

    fn block(&mut self, f: &mut Function, env: Environment<'_>, tree: &DomTree, block: BlockId) {
        match f.single_predecessor(block) {
            Some(predecessor) => self.learn_from_branch(f, tree, f.end(predecessor), block),
            None => self.generation += 1,
        }
        self.last_store = None;
        let mut next = f.first_inst(block);
        while let Some(inst) = next {
            next = f.next_inst(inst);
            if is_dead(f, inst) {
                f.erase(inst);
            } else if f[inst].intrinsic_name() == Some("assume") {
                if let Some(key) = f[inst].operand(0).as_inst().and_then(|condition| pure_key(f, condition)) {
                    self.insert(key, f.bool(true));
                }
            } else if let Some(value) = simplify(f, inst, Some(tree)).or_else(|| constant_load(f, env.module, inst)) {
                f.replace(inst, value);
            } else if let Some(key) = pure_key(f, inst) {
                self.reuse(f, inst, key, false);
            } else if !matches!(f[inst].intrinsic_name(), Some("sideeffect" | "experimental.noalias.scope.decl")) {
                self.access(f, inst);
            }
        }
    }

    /// Below a branch, its condition is known, and so are both halves of a true `and` or a false `or`.
    fn learn_from_branch(&mut self, f: &mut Function, tree: &DomTree, branch: InstId, block: BlockId) {
        if f[branch].op != Op::CondBr {
            return;
        }
        let is_true = f[branch].blocks()[0] == block;
        let (known, mut work, mut seen) = (f.bool(is_true), vec![f[branch].operand(0)], FxHashSet::default());
        while let Some(condition) = work.pop() {
            let Some(id) = condition.as_inst().filter(|&id| seen.insert(id)) else { continue };
            let Some(key) = pure_key(f, id) else { continue };
            if let Key::Operation(op, ty, operands) = &key {
                let opposite = match *op {
                    Op::ICmp(predicate) => Some(Op::ICmp(predicate.inverse())),
                    Op::FCmp(predicate) => Some(Op::FCmp(predicate.inverse())),
                    _ => None,
                };
                opposite
                    .into_iter()
                    .for_each(|op| self.insert(Key::Operation(op, *ty, operands.clone()), f.bool(!is_true)));
            }
            self.insert(key, known);
            for user in f.users(id).collect::<Vec<_>>() {
                for index in 0..f[user].operands().len() {
                    let place = if f[user].is_phi() { f[user].blocks()[index] } else { f.block_of(user) };
                    let is_on_edge = f[user].is_phi() && f.block_of(user) == block;
                    if f[user].operand(index) == condition && (is_on_edge || tree.dominates(block, place)) {
                        f.set_operand(user, index, known);
                    }
                }
            }
            match (f[id].op, f[id].operands()) {
                (Op::Binary(op), halves) if op == if is_true { And } else { Or } => work.extend(halves),
                (Op::Select, &[a, b, no]) if is_true && f.is_zero(no) => work.extend([a, b]),
                (Op::Select, &[a, yes, b]) if !is_true && f.is_ones(yes) => work.extend([a, b]),
                _ => {}
            }
        }
    }

    fn reuse(&mut self, f: &mut Function, inst: InstId, key: Key, reads_memory: bool) {
        let is_current = |entry: &&Entry| !reads_memory || entry.generation == self.generation;
        let is_in_step = |entry: &&Entry| {
            !f[inst].is_convergent() || entry.value.as_inst().is_some_and(|other| f.block_of(other) == f.block_of(inst))
        };
        let bucket = self.bucket(&key);
        let Some(&Entry { value, .. }) = self.newest_in(bucket, &key).filter(is_current).filter(is_in_step) else {
            return self.insert_in(bucket, key, inst.into());
        };
        if let Some(kept) = value.as_inst() {
            let flags = f[inst].flags;
            f[kept].flags &= flags;
            if f[kept].ret_attrs() != f[inst].ret_attrs() {
                f[kept].call = f[kept]
                    .call
                    .take()
                    .map(|site| wavebolt_ir::CallSite { ret_attrs: Default::default(), ..(*site).clone() }.into());
            }
        }
        f.replace(inst, value);
    }

    /// The value known to be at the address that a load or store reaches.
    fn contents(&self, f: &Function, inst: InstId) -> Option<Value> {
        let access = f[inst].access().filter(|access| access.is_unordered())?;
        let key = Key::Contents(f[inst].pointer()?);
        let entry = self.newest_in(self.bucket(&key), &key)?;
        let source = entry.value.as_inst().filter(|&source| !f.is_erased(source))?;
        let is_invariant = f.has_metadata(source, "invariant.load");
        let is_usable = (entry.generation == self.generation || is_invariant)
            && f.accessed_type(source) == f.accessed_type(inst)
            && (!access.is_atomic() || f[source].access()?.is_atomic());
        is_usable.then(|| if let Op::Store(_) = f[source].op { f[source].operand(0) } else { source.into() })
    }

    fn access(&mut self, f: &mut Function, inst: InstId) {
        let effects = f[inst].memory_effects();
        match f[inst].op {
            Op::Load(access) => {
                if let Some(value) = self.contents(f, inst) {
                    if let Some(kept) = value.as_inst().filter(|&kept| f[kept].pointer() == f[inst].pointer()) {
                        intersect_metadata(f, kept, inst);
                    }
                    return f.replace(inst, value);
                }
                self.generation += u32::from(!access.is_unordered());
                self.last_store = None;
                self.insert(Key::Contents(f[inst].operand(0)), inst.into());
            }
            Op::Store(_) if self.contents(f, inst) == Some(f[inst].operand(0)) => f.erase(inst),
            Op::Store(access) => {
                self.generation += 1;
                let is_overwritten = |&last: &InstId| {
                    access.is_unordered()
                        && f[last].pointer() == f[inst].pointer()
                        && f.accessed_type(last) == f.accessed_type(inst)
                };
                self.last_store.filter(is_overwritten).into_iter().for_each(|last| f.erase(last));
                self.last_store = access.is_unordered().then_some(inst);
                self.insert(Key::Contents(f[inst].operand(1)), inst.into());
            }
            Op::Fence(AtomicOrdering::Release, _) => self.last_store = None,
            _ => {
                if effects.reads() || !falls_through(&f[inst]) {
                    self.last_store = None;
                }
                if effects.writes() {
                    self.generation += 1;
                } else if effects.argument != Access::None || effects.reads() {
                    let key = Key::Operation(f[inst].op, f[inst].ty, SmallVec::from_slice(f[inst].operands()));
                    self.reuse(f, inst, key, true);
                }
            }
        }
    }
}

/// What identifies an instruction that depends on its operands alone, in one form for its equal spellings.
fn pure_key(f: &Function, id: InstId) -> Option<Key> {
    let inst = &f[id];
    let (mut op, mut operands): (_, SmallVec<[Value; 3]>) = (inst.op, SmallVec::from_slice(inst.operands()));
    let is_reversed = operands.len() > 1 && operands[0] > operands[1];
    let swapped = match op {
        Op::Phi | Op::Alloca { .. } => return None,
        _ if inst.ty == TypeId::VOID || inst.memory_effects() != MemoryEffects::NONE => return None,
        Op::GetElementPtr { .. } if f.cx.is_pointer(inst.ty) => match constant_offset(f, id) {
            Some(offset) => return Some(Key::Offset(operands[0], offset)),
            None => None,
        },
        Op::Binary(binary) => binary.is_commutative().then_some(op),
        Op::ICmp(predicate) => Some(Op::ICmp(predicate.swapped())),
        Op::FCmp(predicate) => Some(Op::FCmp(predicate.swapped())),
        Op::Call(_) => inst.intrinsic().is_some_and(Intrinsic::is_commutative).then_some(op),
        Op::Select => {
            if let Some(condition) = f.negated(operands[0]) {
                operands = smallvec![condition, operands[2], operands[1]];
            }
            None
        }
        _ => None,
    };
    if let Some(swapped) = swapped.filter(|_| is_reversed) {
        op = swapped;
        operands.swap(0, 1);
    }
    Some(Key::Operation(op, inst.ty, operands))
}

/// What a load finds in a constant global, if it reads exactly one member.
fn constant_load(f: &mut Function, module: &Module, inst: InstId) -> Option<Value> {
    let Op::Load(MemoryAccess { volatile: false, .. }) = f[inst].op else { return None };
    let address = crate::analysis::address::Address::of(f, f[inst].operand(0).as_const()?.into());
    let &Constant::Global(id) = f.constant(address.base)? else { return None };
    let global = &module.globals[id];
    let is_final = global.is_constant && !global.externally_initialized && !global.properties.linkage.is_interposable();
    let (mut value, mut offset) = (global.initializer.filter(|_| is_final)?, u64::try_from(address.offset).ok()?);
    loop {
        let ty = f.cx.constant_type(value);
        if offset == 0 && ty == f[inst].ty {
            return Some(value.into());
        }
        let (index, start) = match f.cx.field_offsets(ty) {
            [] => {
                let size = f.cx.alloc_size(f.cx.member_type(ty, 0).filter(|&element| f.cx.size_in_bits(element) >= 8)?);
                (offset / size, offset / size * size)
            }
            starts => (0..).zip(starts.iter().copied()).take_while(|field| field.1 <= offset).last()?,
        };
        (value, offset) = (f.cx.const_member(value, index)?, offset - start);
    }
}
