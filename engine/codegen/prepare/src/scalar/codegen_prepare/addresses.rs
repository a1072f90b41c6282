//! Recomputes an address next to its access when part of it, from another block, fits the instruction's offset or
//! index. A part with other uses is taken only if that keeps no more registers alive.

use crate::analysis::address::{Step, steps};
use crate::analysis::subtarget::{AddressMode, is_legal_address, is_noop_space_cast};
use crate::prelude::*;
use crate::tools::dead::erase_if_dead;

#[derive(Clone, Copy, Default)]
struct Mode {
    base: Option<Value>,
    index: Option<Value>,
    offset: i64,
    leaves_bounds: bool,
    /// Whether it takes the place of any instruction that the matcher is watching for.
    folds_watched: bool,
}

struct Matcher<'a> {
    f: &'a Function,
    target: &'a Target,
    access: InstId,
    /// One instruction, whatever folding it costs; or else those in other blocks than the access.
    watched: Option<InstId>,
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
    may_fold_from_elsewhere(f, address, block, &mut 32).then_some(())?;
    let mode = Matcher { f, target, access, watched: None }.absorb(Mode::default(), address, 0)?;
    if !mode.folds_watched {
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

/// A quick first look for arithmetic on the address that lies outside `block`.
fn may_fold_from_elsewhere(f: &Function, value: Value, block: BlockId, budget: &mut u32) -> bool {
    let Some(inst) = value.as_inst().filter(|&inst| is_address_arithmetic(f[inst].op)) else { return false };
    *budget = budget.saturating_sub(1);
    *budget == 0
        || f.block_of(inst) != block
        || f[inst].operands().iter().any(|&operand| may_fold_from_elsewhere(f, operand, block, budget))
}

fn is_address_arithmetic(op: Op) -> bool {
    matches!(op, Op::GetElementPtr { .. } | Op::Binary(Add) | Op::Cast(PtrToInt | IntToPtr | AddrSpaceCast))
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
            Some(number) => self.legal(Mode { offset: mode.offset.wrapping_add(number), ..mode }),
            None if f.is_zero(value) => Some(mode),
            None => self.absorb_operation(mode, value, depth).and_then(|mut after| {
                after.folds_watched |= value.as_inst().is_some_and(|inst| {
                    self.watched.map_or(f.block_of(inst) != f.block_of(self.access), |watched| watched == inst)
                });
                (value.as_const().is_some() || f.has_one_use(value) || self.is_worthwhile(value, &mode, &after))
                    .then_some(after)
            }),
        };
        let as_base = || mode.base.is_none().then(|| self.legal(Mode { base: Some(value), ..mode })).flatten();
        whole
            .or_else(as_base)
            .or_else(|| mode.index.is_none().then(|| self.legal(Mode { index: Some(value), ..mode })).flatten())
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
                    self.absorb(self.absorb(mode, operands[first], depth + 1)?, operands[1 - first], depth + 1)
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
                let with_base = self.absorb(mode, operands[0], depth + 1);
                let Some(index) = variable else { return with_base };
                let plain = || {
                    self.absorb(Mode { base: Some(operands[0]), ..mode }, index, depth).filter(|_| mode.base.is_none())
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
        if self.watched.is_some() || after.base.into_iter().chain(after.index).all(is_alive) {
            return true;
        }
        let (mut work, mut budget) = (vec![value], 100);
        while let Some(address) = work.pop() {
            for user in f.users(address) {
                budget -= 1;
                let folds =
                    || Matcher { access: user, watched: value.as_inst(), ..*self }.absorb(Mode::default(), address, 0);
                match f[user].op {
                    _ if budget < 0 => return false,
                    _ if pointer(f, user) == Some(address) && folds().is_some_and(|mode| mode.folds_watched) => {}
                    op if is_address_arithmetic(op) => work.push(user.into()),
                    _ => return false,
                }
            }
        }
        true
    }
}
