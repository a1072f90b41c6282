//! Recomputes an address next to its access when part of it, from another block, fits the instruction's offset or
//! index. A part with other uses is taken only if that keeps no more registers alive.

use crate::analysis::address::{Step, steps};
use crate::analysis::subtarget::{AddressMode, is_legal_address, is_noop_space_cast};
use crate::prelude::*;
use crate::tools::dead::erase_if_dead;

#[derive(Clone, Default)]
struct Mode {
    base: Option<Value>,
    index: Option<Value>,
    offset: i64,
    leaves_bounds: bool,
    /// The instructions that it takes the place of.
    folded: SmallVec<[InstId; 4]>,
}

struct Matcher<'a> {
    f: &'a Function,
    target: &'a Target,
    access: InstId,
    weighs_cost: bool,
}

/// The address of an access, or of an intrinsic whose instruction has an offset.
pub fn pointer(f: &Function, inst: InstId) -> Option<Value> {
    const FAMILIES: &[&str] = &[
        "ds.append",
        "ds.consume",
        "ds.ordered",
        "ds.read.tr",
        "ds.load.tr",
        "global.load.tr",
        "global.atomic",
        "flat.atomic",
    ];
    let name = f[inst].intrinsic_name().and_then(|name| name.strip_prefix("amdgcn."));
    let has_offset = name.is_some_and(|name| FAMILIES.iter().any(|family| name.starts_with(family)));
    f[inst].pointer().or_else(|| has_offset.then(|| f[inst].operand(0)))
}

/// `sunk` has the addresses already recomputed in this block.
pub fn sink(f: &mut Function, target: &Target, access: InstId, sunk: &mut FxHashMap<Value, Value>) -> Option<()> {
    let (address, block) = (pointer(f, access).filter(|_| f.blocks().len() > 1)?, f.block_of(access));
    let mode = Matcher { f, target, access, weighs_cost: true }.absorb(Mode::default(), address, 0)?;
    if mode.folded.iter().all(|&inst| f.block_of(inst) == block) {
        return None;
    }
    let (pointers, integers): (Vec<_>, Vec<_>) =
        mode.base.into_iter().chain(mode.index).partition(|&part| f.space(part).is_some());
    let (ty, flags) = (f.type_of(address), if mode.leaves_bounds { Flags::empty() } else { IN_BOUNDS });
    if pointers.len() > 1
        || (pointers.is_empty() && integers.is_empty())
        || integers.iter().any(|&part| f.bits(part) != f.bits(address))
    {
        return None;
    }
    let is_reusable = |value: &Value| value.as_inst().is_none_or(|inst| !f.is_erased(inst));
    let value = sunk.get(&address).copied().filter(is_reusable).unwrap_or_else(|| {
        let users: SmallVec<[InstId; 8]> =
            f.users(address).filter(|&user| f.block_of(user) == block && !f[user].is_phi()).collect();
        let first = if users.len() > 1 { f.insts(block).find(|inst| users.contains(inst)) } else { None };
        let mut b = Build::before(f, first.unwrap_or(access));
        let mut integers = integers.into_iter();
        let start = pointers.first().copied().or_else(|| integers.next().map(|part| b.cast(IntToPtr, part, ty)));
        let mut pointer = start.unwrap_or(address);
        if mode.offset != 0 || integers.len() > 0 {
            pointer = b.cast(AddrSpaceCast, pointer, ty);
        }
        pointer = integers.fold(pointer, |pointer, part| b.ptr_add(pointer, part, flags));
        if mode.offset != 0 {
            b.ptr_add(pointer, i128::from(mode.offset), flags)
        } else {
            b.cast(AddrSpaceCast, pointer, ty)
        }
    });
    sunk.insert(address, value);
    f.replace_uses_in(access, address, value);
    erase_if_dead(f, address);
    Some(())
}

impl Matcher<'_> {
    fn legal(&self, mode: Mode) -> Option<Mode> {
        let (f, form) = (
            self.f,
            AddressMode { has_base: mode.base.is_some(), scale: mode.index.is_some().into(), offset: mode.offset },
        );
        is_legal_address(
            self.target,
            form,
            f.cx.store_size(f.accessed_type(self.access)),
            f.space(pointer(f, self.access)?)?,
        )
        .then_some(mode)
    }

    /// `mode` with `value` added to it, if that is still an addressing mode.
    fn absorb(&self, mode: Mode, value: Value, depth: u32) -> Option<Mode> {
        let f = self.f;
        let whole = match f.as_i64(value) {
            Some(number) => self.legal(Mode { offset: mode.offset.wrapping_add(number), ..mode.clone() }),
            None if f.is_zero(value) => Some(mode.clone()),
            None => self.absorb_operation(mode.clone(), value, depth).and_then(|mut after| {
                after.folded.extend(value.as_inst());
                (value.as_const().is_some() || f.has_one_use(value) || self.is_worthwhile(value, &mode, &after))
                    .then_some(after)
            }),
        };
        let as_base = || mode.base.is_none().then(|| self.legal(Mode { base: Some(value), ..mode.clone() })).flatten();
        whole
            .or_else(as_base)
            .or_else(|| mode.index.is_none().then(|| self.legal(Mode { index: Some(value), ..mode.clone() })).flatten())
    }

    fn absorb_operation(&self, mut mode: Mode, value: Value, depth: u32) -> Option<Mode> {
        let f = self.f;
        let (op, flags, operands) = f.operation(value).filter(|_| depth < 5)?;
        match op {
            Op::Cast(PtrToInt | IntToPtr) if f.bits(operands[0]) == f.bits(value) => {
                self.absorb(mode, operands[0], depth + 1)
            }
            Op::Cast(AddrSpaceCast) if is_noop_space_cast(f.space(operands[0])?, f.space(value)?) => {
                self.absorb(mode, operands[0], depth + 1)
            }
            Op::Binary(Add) => {
                mode.leaves_bounds = true;
                let in_order = |first: usize| {
                    self.absorb(self.absorb(mode.clone(), operands[first], depth + 1)?, operands[1 - first], depth + 1)
                };
                let first = usize::from(operands[0].as_const().is_some());
                in_order(first).or_else(|| in_order(1 - first))
            }
            Op::GetElementPtr { source } => {
                let mut variable = None;
                for step in steps(&f.cx, source, &operands[1..]) {
                    match (step, step.constant(&f.cx)) {
                        (_, Some(bytes)) => mode.offset = mode.offset.wrapping_add(bytes),
                        (Step::Element(index, 1), _) if variable.is_none() && f.bits(index) == f.bits(value) => {
                            variable = Some(index)
                        }
                        _ => return None,
                    }
                }
                mode.leaves_bounds |= !flags.contains(Flags::INBOUNDS);
                let with_base = self.absorb(mode.clone(), operands[0], depth + 1);
                let Some(index) = variable else { return with_base };
                let plain = || {
                    self.absorb(Mode { base: Some(operands[0]), ..mode.clone() }, index, depth)
                        .filter(|_| mode.base.is_none())
                };
                with_base.and_then(|mode| self.absorb(mode, index, depth)).or_else(plain)
            }
            _ => None,
        }
    }

    /// It is if the registers that it needs are alive anyway, or if every user of `value` will fold it too.
    fn is_worthwhile(&self, value: Value, before: &Mode, after: &Mode) -> bool {
        let f = self.f;
        let is_alive = |part: Value| {
            [before.base, before.index].contains(&Some(part))
                || f.def(part).map_or(part.as_const().is_some(), |inst| matches!(inst.op, Op::Alloca { .. }))
                || f.users(part).any(|user| f.block_of(user) == f.block_of(self.access))
        };
        if !self.weighs_cost || after.base.into_iter().chain(after.index).all(is_alive) {
            return true;
        }
        let (mut work, mut budget) = (vec![value], 100);
        while let Some(address) = work.pop() {
            for user in f.users(address) {
                budget -= 1;
                let folds =
                    || Matcher { access: user, weighs_cost: false, ..*self }.absorb(Mode::default(), address, 0);
                match f[user].op {
                    _ if budget < 0 => return false,
                    _ if pointer(f, user) == Some(address)
                        && folds().is_some_and(|mode| mode.folded.iter().any(|&inst| value == inst.into())) => {}
                    Op::GetElementPtr { .. } | Op::Binary(Add) | Op::Cast(PtrToInt | IntToPtr | AddrSpaceCast) => {
                        work.push(user.into())
                    }
                    _ => return false,
                }
            }
        }
        true
    }
}
