//! Questions that many passes ask of an instruction: may it move, be repeated, or touch the same memory?

use smallvec::SmallVec;

use crate::*;

/// The registers that a memory instruction's address is made of, and the constant added to them.
#[derive(Clone, Debug)]
pub struct Address {
    pub bases: SmallVec<[Operand; 4]>,
    pub offset: i64,
    /// The bytes of data moved.
    pub width: u32,
}

impl Address {
    pub fn has_same_bases(&self, other: &Address) -> bool {
        are_same(&self.bases, &other.bases)
    }
}

/// The bytes that an access touches, counted from its base registers.
pub struct Extent {
    bases: SmallVec<[Operand; 4]>,
    range: (i64, u32),
}

impl Extent {
    pub fn is_apart_from(&self, other: &Extent) -> bool {
        !ranges_overlap(self.range, other.range) && are_same(&self.bases, &other.bases)
    }
}

fn are_same(a: &[Operand], b: &[Operand]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.same_value(b))
}

fn ranges_overlap(a: (i64, u32), b: (i64, u32)) -> bool {
    a.0 < b.0.saturating_add(b.1.into()) && b.0 < a.0.saturating_add(a.1.into())
}

/// Whether pointers in two address spaces can name the same byte, where one of them is written.
pub fn spaces_may_alias(a: u32, b: u32) -> bool {
    use space::*;
    let is_constant = |space| matches!(space, CONSTANT | CONSTANT_32BIT);
    match (a, b) {
        _ if a.max(b) > BUFFER_STRIDED_POINTER => true,
        (REGION, _) | (_, REGION) => a == b,
        (FLAT, _) | (_, FLAT) => true,
        (LOCAL | PRIVATE, _) | (_, LOCAL | PRIVATE) => a == b,
        _ => !(is_constant(a) && is_constant(b)),
    }
}

impl MachineFunction {
    /// Whether `inst` writes or clobbers any part of `reg`.
    pub fn modifies(&self, inst: &Inst, reg: PhysReg) -> bool {
        inst.writes(reg) || (inst.is(Flags::CALL) && self.preserved_by(inst).is_some_and(|kept| !kept.contains(reg)))
    }

    /// The registers that survive the call `inst`.
    pub fn preserved_by(&self, inst: &Inst) -> Option<&RegSet> {
        inst.ops.iter().find_map(Operand::reg_mask).map(|mask| &self.reg_masks[mask])
    }

    /// A load that cannot fault and always reads the same.
    pub fn is_invariant_load(&self, inst: &Inst) -> bool {
        let is_invariant = |mem: &MemOperand| {
            let is_constant = match mem.location {
                Location::Frame(index) => self.frame.objects[index].kind == ObjectUse::Fixed { immutable: true },
                location => location == Location::Constant,
            };
            let is_marked = mem.flags.contains(MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE);
            mem.is_unordered() && !mem.flags.contains(MemFlags::STORE) && (is_marked || is_constant)
        };
        inst.may_load() && !inst.mem.is_empty() && inst.mem.iter().all(is_invariant)
    }

    /// Whether `inst` may be moved, given whether a store lies in its way. Sets `saw_store` if it acts as one.
    pub fn is_safe_to_move(&self, inst: &Inst, saw_store: &mut bool) -> bool {
        if inst.may_store() || inst.is(Flags::CALL) || inst.is_phi() || (inst.may_load() && inst.has_ordered_access()) {
            *saw_store = true;
            return false;
        }
        let is_pinned = inst.is_terminator() || inst.has_side_effects() || inst.flags.contains(InstFlags::STRICT_FP);
        let may_change = *saw_store && inst.may_load() && !self.is_invariant_load(inst);
        !is_pinned && !may_change
    }

    /// Whether `op` is a read of EXEC that does not tie a VALU instruction to its place.
    pub fn is_ignorable_use(&self, inst: &Inst, op: &Operand) -> bool {
        let result_depends_on_exec = inst.opcode == Opcode::V_READFIRSTLANE_B32 || inst.is(Flags::COMPARE);
        op.phys() == Some(PhysReg::EXEC) && op.is_implicit() && inst.opcode.is_valu() && !result_depends_on_exec
    }

    /// Whether `inst` can be repeated wherever its register operands still hold the same values.
    pub fn is_rematerializable(&self, inst: &Inst) -> bool {
        let Some(result) = inst.ops.first().filter(|op| op.is_def() && inst.is(Flags::REMAT)) else { return false };
        let is_pure = !inst.is(Flags::NOT_DUPLICABLE)
            && !inst.may_store()
            && !inst.has_side_effects()
            && !inst.flags.contains(InstFlags::STRICT_FP)
            && !inst.encoding.is_dpp();
        let loads_a_constant =
            || !inst.mem.is_empty() && inst.mem.iter().all(|mem| mem.flags.contains(MemFlags::INVARIANT));
        let implicit = &inst.ops[inst.explicit_count()..];
        is_pure
            && (!inst.may_load() || loads_a_constant())
            && implicit.len() == inst.row().implicit_uses.len()
            && inst.ops[1..].iter().all(|op| !op.is_def())
            && !(result.sub.is_some() && result.reg().is_some_and(|reg| inst.reads(reg)))
    }

    /// Whether a copy or a pseudo instruction of no unit could depend on EXEC.
    pub fn may_read_exec(&self, inst: &Inst) -> bool {
        match inst.unit() {
            _ if inst.is(Flags::META) => false,
            _ if inst.is_copy() => !self.is_sgpr(&inst.ops[0]) || inst.reads(PhysReg::EXEC),
            Unit::Salu if !inst.is(Flags::CALL) => inst.reads(PhysReg::EXEC),
            _ => true,
        }
    }

    /// How a memory instruction forms its address, where that is plain.
    pub fn address(&self, inst: &Inst) -> Option<Address> {
        let bytes = |role| inst.get(role).and_then(|op| self.operand_class(op)).map(|class| class.bits() / 8);
        let operands = |roles: &[Role]| {
            let mut present = SmallVec::<[Operand; 4]>::new();
            roles.iter().filter_map(|&role| inst.get(role)).for_each(|&op| present.push(op));
            present
        };
        let mut width = bytes(Role::Dst).or_else(|| bytes(Role::Vdata)).filter(|_| inst.may_access_memory())?;
        let mut offset = i64::from(inst.fields.offset);
        let bases = match inst.unit() {
            Unit::Ds if inst.is(Flags::TWO_OFFSETS) => {
                if inst.fields.offset + 1 != inst.fields.offset1.into() {
                    return None;
                }
                width += bytes(Role::Vdata1).unwrap_or(0);
                offset *= i64::from(width / 2) * if inst.opcode.name().contains("ST64") { 64 } else { 1 };
                operands(&[Role::Vaddr])
            }
            Unit::Ds => Some(operands(&[Role::Vaddr])).filter(|bases| !bases.is_empty())?,
            Unit::Mubuf | Unit::Mtbuf => {
                offset += inst.get(Role::Soffset).and_then(Operand::imm).unwrap_or(0);
                operands(&[Role::Rsrc, Role::Vaddr, Role::Soffset]).into_iter().filter(Operand::is_reg).collect()
            }
            Unit::Image => {
                operands(&[Role::Rsrc]).into_iter().chain(inst.ops[inst.address_indices()].iter().copied()).collect()
            }
            Unit::Smem if inst.get(Role::Dst).is_some() => operands(&[Role::Saddr, Role::Rsrc]),
            Unit::Flat | Unit::Global | Unit::Scratch => operands(&[Role::Vaddr, Role::Saddr]),
            _ => return None,
        };
        Some(Address { bases, offset, width })
    }

    /// Whether two accesses, each with the first of its bases, go through one register or into one object.
    pub fn share_base(&self, a: (&Inst, Option<Operand>), b: (&Inst, Option<Operand>)) -> bool {
        let object = |inst: &Inst| match inst.mem[..] {
            [MemOperand { location: Location::Value { object, .. }, space, .. }] => Some((object, space)),
            _ => None,
        };
        match (a.1, b.1) {
            (Some(x), Some(y)) => x.same_value(&y) || (object(a.0).is_some() && object(a.0) == object(b.0)),
            (x, y) => x == y,
        }
    }

    pub fn extent(&self, inst: &Inst) -> Option<Extent> {
        let [MemOperand { size: Some(size), .. }] = inst.mem[..] else { return None };
        self.address(inst).map(|address| Extent { bases: address.bases, range: (address.offset, size) })
    }

    /// Whether the units or the addresses of two accesses alone show that they do not overlap.
    fn are_trivially_disjoint(a: &Inst, b: &Inst, offsets_differ: impl Fn() -> bool) -> bool {
        use Unit::*;
        if [a, b].iter().any(|inst| inst.has_side_effects() || inst.has_ordered_access() || inst.is(Flags::LDS_DMA)) {
            return false;
        }
        match (a.unit(), b.unit()) {
            (Ds, Ds) | (Mubuf | Mtbuf, Mubuf | Mtbuf) | (Smem, Smem) => offsets_differ(),
            (Ds, other) => other != Flat,
            (Mubuf | Mtbuf, other) => !matches!(other, Flat | Global | Smem),
            (Smem, other) => !matches!(other, Flat | Global | Mubuf | Mtbuf),
            (Global, Scratch) | (Scratch, Global) => true,
            (Flat | Global | Scratch, Flat | Global | Scratch) => offsets_differ(),
            _ => false,
        }
    }

    /// Whether one of two instructions may write memory that the other touches.
    pub fn may_alias(&self, a: &Inst, b: &Inst) -> bool {
        self.may_alias_given(a, b, || self.extent(a).zip(self.extent(b)).is_some_and(|(a, b)| a.is_apart_from(&b)))
    }

    /// The same, for a caller that has their extents and can say whether those are apart.
    pub fn may_alias_given(&self, a: &Inst, b: &Inst, offsets_differ: impl Fn() -> bool) -> bool {
        if a.is(Flags::CALL) || b.is(Flags::CALL) {
            return true;
        }
        let conflict = (a.may_store() || b.may_store()) && a.may_access_memory() && b.may_access_memory();
        if !conflict || MachineFunction::are_trivially_disjoint(a, b, offsets_differ) {
            return false;
        }
        let aliases_b = |x: &MemOperand| {
            b.mem.iter().any(|y| (x.flags | y.flags).contains(MemFlags::STORE) && self.locations_may_alias(x, y))
        };
        a.mem.is_empty() || b.mem.is_empty() || a.mem.iter().any(aliases_b)
    }

    /// Whether two accesses may touch the same byte.
    pub fn locations_may_alias(&self, a: &MemOperand, b: &MemOperand) -> bool {
        use {Location::*, ObjectKind as Kind};
        let overlap = || a.size.zip(b.size).is_none_or(|(x, y)| ranges_overlap((a.offset, x), (b.offset, y)));
        match (a.location, b.location) {
            (Value { base: x, .. }, Value { base: y, .. }) if x == y => overlap(),
            (Value { object: x, kind: x_kind, .. }, Value { object: y, kind: y_kind, .. }) => {
                let distinct = match (x_kind, y_kind) {
                    (Kind::Local | Kind::Global, Kind::Local | Kind::Global) => x != y,
                    (Kind::Local, Kind::Argument) | (Kind::Argument, Kind::Local) => true,
                    _ => false,
                };
                !distinct && spaces_may_alias(a.space, b.space) && !self.pointers.are_apart(a, b)
            }
            (Value { .. }, Constant) | (Constant, Value { .. }) => false,
            (Value { .. }, Frame(index)) | (Frame(index), Value { .. }) => {
                !matches!(self.frame.objects[index].kind, ObjectUse::VectorSpill | ObjectUse::ScalarSpill)
            }
            (x, y) if x == y && x != Unknown => overlap(),
            _ => true,
        }
    }
}
