//! Whether two accesses can touch the same memory.
//!
//! They cannot if their address spaces are apart, if they lie in different objects or at different offsets of one, or
//! if scoped `noalias` or type-based metadata says so.

use std::rc::Rc;

use wavebolt_ir::{Access, Md, MdId};

use super::address::{Address, underlying_object};
use crate::prelude::*;

/// The memory that one instruction reaches through one pointer.
#[derive(Clone)]
pub struct Location {
    inst: InstId,
    space: u32,
    object: Value,
    address: Address,
    /// `None` for anything before or after the pointer.
    size: Option<u64>,
}

impl Location {
    /// That of a load, store or atomic operation.
    pub fn of(f: &Function, inst: InstId) -> Option<Location> {
        Some(Location::new(f, inst, f[inst].pointer()?, Some(f.cx.store_size(f.accessed_type(inst)))))
    }

    fn new(f: &Function, inst: InstId, pointer: Value, size: Option<u64>) -> Location {
        let space = f.space(pointer).unwrap_or(FLAT);
        Location { inst, space, object: underlying_object(f, pointer), address: Address::of(f, pointer), size }
    }

    /// Whether nothing in the function can change it.
    pub fn is_constant(&self, f: &Function, module: &Module) -> bool {
        [Some(self.space), f.space(self.object)].iter().any(|space| matches!(space, Some(CONSTANT | CONSTANT_32BIT)))
            || (matches!(f[self.inst].op, Op::Load(_)) && f.has_metadata(self.inst, "invariant.load"))
            || match (self.object, f.constant(self.object)) {
                (_, Some(&Constant::Global(id))) => module.globals[id].is_constant,
                (Value::Arg(index), _) => {
                    let attrs = &f.params[index as usize].attrs;
                    attrs.has("noalias") && (attrs.has("readonly") || attrs.has("readnone"))
                }
                _ => false,
            }
    }
}

/// Answers questions about one function, which must not gain uses of its allocas and `noalias` arguments meanwhile.
pub struct Aliases<'a> {
    module: &'a Module,
    escapes: FxHashMap<Value, bool>,
    locations: FxHashMap<InstId, Option<Rc<Location>>>,
}

impl<'a> Aliases<'a> {
    pub fn new(module: &'a Module) -> Aliases<'a> {
        Aliases { module, escapes: FxHashMap::default(), locations: FxHashMap::default() }
    }

    pub fn may_write(&mut self, f: &Function, inst: InstId, location: &Location) -> bool {
        f[inst].may_write_memory() && !location.is_constant(f, self.module) && self.effect(f, inst, location).writes()
    }

    /// What `inst` may do to `location`. An ordered access or a fence counts as changing everything.
    pub fn effect(&mut self, f: &Function, id: InstId, location: &Location) -> Access {
        let inst = &f[id];
        let (access, relaxed) = match inst.op {
            Op::Load(_) => (Access::Read, AtomicOrdering::Unordered),
            Op::Store(_) => (Access::Write, AtomicOrdering::Unordered),
            Op::Call(_) => return self.call_effect(f, id, location),
            _ if !inst.may_write_memory() => return Access::None,
            _ => (Access::ReadWrite, AtomicOrdering::Monotonic),
        };
        match inst.access() {
            Some(own) if own.ordering <= relaxed => {
                if self.overlaps(f, id, location) {
                    access
                } else {
                    Access::None
                }
            }
            _ => Access::ReadWrite,
        }
    }

    /// Whether a load, store or atomic operation may reach `location`, whatever its ordering.
    pub fn overlaps(&mut self, f: &Function, id: InstId, location: &Location) -> bool {
        let own = self.locations.entry(id).or_insert_with(|| Location::of(f, id).map(Rc::new)).clone();
        own.is_none_or(|own| self.may_alias(f, &own, location, false))
    }

    /// Drops what was worked out about addresses, after a change to how they are computed.
    pub fn forget_addresses(&mut self) {
        self.locations.clear();
    }

    fn call_effect(&mut self, f: &Function, id: InstId, location: &Location) -> Access {
        let (inst, effects) = (&f[id], f[id].memory_effects());
        if are_scoped_apart(f, id, location.inst) {
            return Access::None;
        }
        let is_unseen = is_local_object(f, location.object) && !self.escapes(f, location.object);
        let mut result = if is_unseen { Access::None } else { effects.other };
        let name = inst.intrinsic_name().unwrap_or("");
        for (index, &arg) in inst.args().iter().enumerate().filter(|(_, arg)| f.space(**arg).is_some()) {
            let is_source = index == 1 && (name.starts_with("memcpy") || name == "memmove");
            let access = if is_source { Access::Read } else { effects.argument };
            if access != Access::None && self.may_alias(f, &Location::new(f, id, arg, None), location, false) {
                result = if result == Access::None || result == access { access } else { Access::ReadWrite };
            }
        }
        result
    }

    /// `across_iterations` says that an instruction need not have the same value in both addresses.
    pub fn may_alias(&mut self, f: &Function, a: &Location, b: &Location, across_iterations: bool) -> bool {
        if f.is_undef(a.address.base)
            || f.is_undef(b.address.base)
            || are_spaces_apart(f, a, b)
            || are_spaces_apart(f, b, a)
        {
            return false;
        }
        let is_comparable = !across_iterations || (a.address.terms.is_empty() && a.address.base.as_inst().is_none());
        if let (Some(distance), Some(first), Some(second), true) =
            (a.address.distance_to(&b.address), a.size, b.size, is_comparable)
        {
            return distance.unsigned_abs() < if distance >= 0 { first } else { second };
        }
        let (ours, theirs) = (objects(f, a.object), objects(f, b.object));
        let are_distinct =
            ours.iter().all(|&x| theirs.iter().all(|&y| x != y && (self.excludes(f, x, y) || self.excludes(f, y, x))));
        !(are_distinct
            || are_strided_apart(a, b)
            || are_scoped_apart(f, a.inst, b.inst)
            || are_types_apart(f, a.inst, b.inst))
    }

    fn excludes(&mut self, f: &Function, object: Value, other: Value) -> bool {
        let is_identified = |value| is_local_object(f, value) || matches!(f.constant(value), Some(Constant::Global(_)));
        let is_loaded =
            f.def(other).is_some_and(|inst| matches!(inst.op, Op::Load(_) | Op::Call(_) | Op::Cast(IntToPtr)));
        (is_identified(object) && is_identified(other))
            || (is_local_object(f, object) && (other.as_inst().is_none() || (is_loaded && !self.escapes(f, object))))
    }

    fn escapes(&mut self, f: &Function, object: Value) -> bool {
        *self.escapes.entry(object).or_insert_with(|| {
            let (mut work, mut seen) = (vec![object], FxHashSet::default());
            while let Some(pointer) = work.pop() {
                for user in f.users(pointer) {
                    let inst = &f[user];
                    match inst.op {
                        Op::GetElementPtr { .. } | Op::Cast(BitCast | AddrSpaceCast) | Op::Phi | Op::Select => {}
                        Op::Call(_) if underlying_object(f, user.into()) != user.into() => {}
                        Op::Call(Callee::Intrinsic(intrinsic))
                            if intrinsic.memory().other == Access::None && f.space(user.into()).is_none() =>
                        {
                            continue;
                        }
                        _ if inst.access().is_some_and(|access| !access.volatile)
                            && inst.pointer() == Some(pointer)
                            && inst.operands().iter().filter(|&&operand| operand == pointer).count() == 1 =>
                        {
                            continue;
                        }
                        _ => return true,
                    }
                    if seen.insert(user) {
                        work.push(user.into());
                    }
                }
            }
            false
        })
    }
}

/// One access, for passes that no longer have the IR to ask.
pub struct AccessSummary {
    pub pointer: Value,
    pub class: usize,
    pub root: usize,
    /// Equal for addresses that differ by a constant.
    pub shape: usize,
    pub offset: i64,
    /// A power of two that divides every variable part of the address.
    pub stride: u64,
}

/// With more classes of access than this, none are told apart.
const MOST_CLASSES: usize = 256;

/// Every access of `f`, and for each two classes of them whether they are apart at any offsets.
pub fn summarize_accesses(f: &Function, module: &Module) -> (Vec<AccessSummary>, Vec<Vec<bool>>) {
    let (mut classes, mut roots, mut shapes) = (IndexMap::default(), IndexSet::default(), IndexSet::default());
    let mut accesses = Vec::new();
    for id in f.blocks().iter().flat_map(|&block| f.insts(block)) {
        let arguments = if matches!(f[id].op, Op::Call(_)) { f[id].args() } else { &[] };
        for pointer in
            f[id].pointer().into_iter().chain(arguments.iter().copied().filter(|&argument| f.space(argument).is_some()))
        {
            let location = Location::new(f, id, pointer, None);
            let Address { base, terms, offset } = &location.address;
            let (base, offset) = (*base, *offset);
            let shape = shapes.insert_full((base, SmallVec::<[_; 2]>::from_slice(terms))).0;
            let stride = 1 << terms.iter().fold(0, |bits, term| bits | term.2).trailing_zeros().min(30);
            let key = (
                location.object,
                location.space,
                ["alias.scope", "noalias", "tbaa"].map(|kind| f.inst_metadata(id, kind)),
            );
            let entry = classes.entry(key);
            let (class, _) = (entry.index(), entry.or_insert(location));
            accesses.push(AccessSummary { pointer, class, root: roots.insert_full(base).0, shape, offset, stride });
        }
    }
    let mut aliases = Aliases::new(module);
    let row =
        |a| classes.values().map(|b| classes.len() <= MOST_CLASSES && !aliases.may_alias(f, a, b, false)).collect();
    (accesses, classes.values().map(row).collect())
}

/// An alloca, or an argument that alone reaches its memory.
fn is_local_object(f: &Function, value: Value) -> bool {
    match value {
        Value::Arg(index) => ["noalias", "byval"].iter().any(|name| f.params[index as usize].attrs.has(name)),
        _ => f.def(value).is_some_and(|inst| matches!(inst.op, Op::Alloca { .. }) || inst.ret_attrs().has("noalias")),
    }
}

/// What `object` may be, seen through a few phis and selects.
pub fn objects(f: &Function, object: Value) -> SmallVec<[Value; 8]> {
    let (mut seen, mut found, mut next): (SmallVec<[Value; 8]>, SmallVec<[Value; 8]>, _) =
        (smallvec![object], smallvec![], 0);
    while let Some(&value) = seen.get(next) {
        next += 1;
        match f
            .def(value)
            .filter(|inst| matches!(inst.op, Op::Phi | Op::Select) && seen.len() + inst.operands().len() < 16)
        {
            Some(inst) => {
                for &choice in &inst.operands()[usize::from(inst.op == Op::Select)..] {
                    let choice = underlying_object(f, choice);
                    if !seen.contains(&choice) {
                        seen.push(choice);
                    }
                }
            }
            None => found.push(value),
        }
    }
    found
}

fn are_spaces_apart(f: &Function, a: &Location, b: &Location) -> bool {
    match (a.space, b.space) {
        (REGION, other) => other != REGION,
        (LOCAL | PRIVATE, other) => other != a.space && other != FLAT && other <= BUFFER_STRIDED_POINTER,
        // The host, which fills kernel arguments and constant memory, cannot name LDS or scratch.
        (FLAT, LOCAL | PRIVATE) => match a.object {
            Value::Arg(_) => f.conv.is_kernel() && f.space(a.object) == Some(FLAT),
            object => f.def(object).is_some_and(|inst| {
                matches!(inst.op, Op::Load(_))
                    && f.space(inst.operand(0)) == Some(CONSTANT)
                    && f.space(object) == Some(FLAT)
            }),
        },
        _ => false,
    }
}

/// Different fields of the elements of one array, whatever the indices.
fn are_strided_apart(a: &Location, b: &Location) -> bool {
    let scales = a.address.terms.iter().chain(&b.address.terms).fold(0, |bits, term| bits | term.2);
    let (Some(first), Some(second)) = (a.size, b.size) else { return false };
    let stride = 1u64 << scales.trailing_zeros().min(30);
    let distance = b.address.offset.wrapping_sub(a.address.offset) as u64 % stride;
    a.address.base == b.address.base
        && a.address.base.as_inst().is_none()
        && distance >= first
        && stride - distance >= second
}

fn are_scoped_apart(f: &Function, a: InstId, b: InstId) -> bool {
    let list = |inst, kind| f.inst_metadata(inst, kind).map_or(&[][..], |node| f.cx.md_operands(node));
    let domain = |scope: &Md| if let Md::Node(node) = *scope { f.cx.md_operands(node).get(1).copied() } else { None };
    [(a, b), (b, a)].into_iter().any(|(a, b)| {
        let (scopes, excluded) = (list(a, "alias.scope"), list(b, "noalias"));
        scopes.iter().any(|first| {
            scopes.iter().filter(|scope| domain(scope) == domain(first)).all(|scope| excluded.contains(scope))
        })
    })
}

/// Type-based aliasing: one access must lie on the path from the other's base type down to the root.
fn are_types_apart(f: &Function, a: InstId, b: InstId) -> bool {
    let path = |inst| {
        let &[Md::Node(base), _, offset, ..] = f.cx.md_operands(f.inst_metadata(inst, "tbaa")?) else { return None };
        let inner = |&(ty, offset): &(MdId, u64)| {
            let fields =
                f.cx.md_operands(ty)
                    .get(1..)?
                    .chunks(2)
                    .map(|field| (field[0], field.get(1).and_then(|&at| f.cx.md_int(at)).unwrap_or(0)));
            let (Md::Node(ty), start) = fields.take_while(|field| field.1 <= offset).last()? else { return None };
            Some((ty, offset - start))
        };
        Some(std::iter::successors(Some((base, f.cx.md_int(offset)?)), inner).take(32).collect::<SmallVec<[_; 8]>>())
    };
    let (Some(a), Some(b)) = (path(a), path(b)) else { return false };
    let is_same = |x: MdId, y: MdId| f.cx[x] == f.cx[y];
    let meets = |outer: &[(MdId, u64)], (ty, offset)| outer.iter().any(|step| is_same(step.0, ty) && step.1 == offset);
    is_same(a[a.len() - 1].0, b[b.len() - 1].0) && !meets(&a, b[0]) && !meets(&b, a[0])
}
