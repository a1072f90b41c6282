//! Lets flat accesses at large constant distances from one pointer share a single 64-bit addition.
//!
//! The furthest later access that an offset can reach becomes the anchor, and the others are addressed from it.

use rustc_hash::FxHashMap;
use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::{Build, plain};
use crate::query::{constant_value, def_of};

/// An opcode, and the halves of the pointer that its address is a constant away from.
type Base = (Opcode, [Operand; 2]);

pub struct Anchors {
    /// The accesses that have not been dealt with, the last of the block first, each with its constant.
    open: FxHashMap<Base, Vec<(InstId, i64)>>,
}

impl Anchors {
    pub fn new(f: &MachineFunction, block: BlockId) -> Anchors {
        let mut open = FxHashMap::<_, Vec<_>>::default();
        for id in f.insts_rev(block).filter(|_| f.target.has(Feature::FlatInstOffsets)) {
            if let Some((base, constant)) = decompose(f, &f[id]) {
                open.entry(base).or_default().push((id, constant));
            }
        }
        Anchors { open }
    }

    pub fn share_base(&mut self, f: &mut MachineFunction, id: InstId) {
        let Some((base, own)) = decompose(f, &f[id]) else { return };
        let Some(later) = self.open.get_mut(&base).filter(|open| open.last().is_some_and(|next| next.0 == id)) else {
            return;
        };
        later.pop();
        let range = offset_range(&f.target, f[id].unit());
        let reachable = later
            .iter()
            .map(|access| access.1)
            .filter(|&other| other != own && range.contains(&own.wrapping_sub(other)));
        let Some(anchor) = reachable.max_by_key(|&other| own.abs_diff(other)).filter(|_| own != 0) else { return };
        let address = add_constant(f, Pos::Before(id), base.1, anchor);
        let sharing = later.extract_if(.., |access| range.contains(&access.1.wrapping_sub(anchor)));
        for (id, constant) in sharing.chain([(id, own)]).collect::<Vec<_>>().into_iter().rev() {
            f[id].index_of(Role::Vaddr).into_iter().for_each(|index| f.set_operand(id, index, address));
            f.fields_mut(id).offset = constant.wrapping_sub(anchor) as i32;
        }
    }
}

fn offset_range(target: &Target, unit: Unit) -> std::ops::Range<i64> {
    let limit = match target.generation() {
        Generation::Gfx12 => return -(1 << 23)..1 << 23,
        _ if unit == Unit::Flat && target.has(Feature::FlatSegmentOffsetBug) => 1,
        Generation::Gfx10 => 1 << 11,
        _ => 1 << 12,
    };
    if unit == Unit::Flat { 0..limit } else { -limit..limit }
}

fn decompose(f: &MachineFunction, inst: &Inst) -> Option<(Base, i64)> {
    let address = inst
        .get(Role::Vaddr)
        .filter(|_| matches!(inst.unit(), Unit::Flat | Unit::Global) && inst.fields.offset == 0)?;
    let pair = Some(&f[def_of(f, address)?]).filter(|def| def.opcode == REG_SEQUENCE && def.ops.len() == 5)?;
    let half = |index: usize, opcode: Opcode| {
        let add = Some(&f[def_of(f, &pair.ops[index])?])
            .filter(|add| add.opcode == opcode && add.encoding == Encoding::E64)?;
        let constant = |op: &Operand| if opcode == V_ADDC_U32 { op.imm() } else { constant_value(f, op) };
        [(2, 3), (3, 2)].into_iter().find_map(|(this, other)| {
            Some((Some(plain(add.ops[other])).filter(Operand::is_reg)?, constant(&add.ops[this])?))
        })
    };
    let (low, high) = (half(1, V_ADD_CO_U32)?, half(3, V_ADDC_U32)?);
    Some(((inst.opcode, [low.0, high.0]), high.1 << 32 | i64::from(low.1 as u32)))
}

fn add_constant(f: &mut MachineFunction, pos: Pos, base: [Operand; 2], constant: i64) -> VReg {
    let addends =
        [constant as i32, (constant >> 32) as i32].map(|half| match ValueType::I32.is_inline(half.into(), &f.target) {
            true => Operand::from(half),
            false => f.emit(pos, RegClass::SREG_32, S_MOV_B32, ops![half]).into(),
        });
    let [carry, unused] = [f.target.wave_mask_class(); 2].map(|class| f.new_vreg(class));
    let [low, high] = [RegClass::VGPR_32; 2].map(|class| f.new_vreg(class));
    let first = f.build(pos, V_ADD_CO_U32, ops![low, carry, base[0], addends[0]]);
    let second =
        f.build(pos, V_ADDC_U32, ops![high, Operand::from(unused).with(OpFlags::DEAD), base[1], addends[1], carry]);
    [first, second].into_iter().for_each(|id| crate::legalize_vop3(f, id));
    let sum = f.new_vreg(RegClass::VREG_64);
    f.build_sequence(pos, sum, &[low, high]);
    sum
}
