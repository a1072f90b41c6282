//! Scalar instructions that take several vector ones, or one with other operands.
//!
//! Some become simpler scalar instructions that are queued in their turn.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use super::{Mover, table};
use crate::build::{Build, plain};

const VGPR: RegClass = RegClass::VGPR_32;

impl Mover<'_> {
    /// Computes the result of `id` ahead of it; `None` if it has no vector form.
    pub(super) fn expand(&mut self, id: InstId, sources: &[Operand]) -> Result<Option<VReg>> {
        let opcode = self.f[id].opcode;
        let [a, b] = [0, 1].map(|index| sources.get(index).copied().unwrap_or(Operand::OFF));
        Ok(Some(match opcode {
            S_XNOR_B64 if !V_XNOR_B32.exists_on(&self.f.target) => self.xnor(id, a, b, S_NOT_B64, S_XOR_B64),
            _ if let Some(half) = table::half(opcode) => self.by_halves(id, half, sources),
            S_XNOR_B32 => self.xnor(id, a, b, S_NOT_B32, S_XOR_B32),
            S_NAND_B32 | S_NOR_B32 => {
                let inner = self.scalar(id, if opcode == S_NAND_B32 { S_AND_B32 } else { S_OR_B32 }, &[a, b]);
                self.scalar(id, S_NOT_B32, &ops![inner])
            }
            S_ANDN2_B32 | S_ORN2_B32 => {
                let inverted = self.scalar(id, S_NOT_B32, &[b]);
                self.scalar(id, if opcode == S_ANDN2_B32 { S_AND_B32 } else { S_OR_B32 }, &ops![a, inverted])
            }
            S_ADD_I32 | S_SUB_I32 => self.add_or_subtract(id, opcode == S_ADD_I32, a, b)?,
            S_UADDO_PSEUDO | S_USUBO_PSEUDO | S_ADD_CO_PSEUDO | S_SUB_CO_PSEUDO => self.with_carry(id, sources)?,
            S_ABS_I32 | S_ABSDIFF_I32 => {
                let value = if opcode == S_ABS_I32 { plain(a) } else { self.add_or_subtract(id, false, a, b)?.into() };
                let negated = self.add_or_subtract(id, false, 0.into(), value)?;
                self.vector(id, V_MAX_I32, &ops![value, negated])?
            }
            S_SEXT_I32_I8 => self.vector(id, V_BFE_I32, &ops![a, 0, 8])?,
            S_SEXT_I32_I16 => self.vector(id, V_BFE_I32, &ops![a, 0, 16])?,
            S_BFE_I32 | S_BFE_U32 if let Some(field) = b.imm() => {
                let extract = if opcode == S_BFE_I32 { V_BFE_I32 } else { V_BFE_U32 };
                self.vector(id, extract, &ops![a, field & 0x3f, field >> 16 & 0x7f])?
            }
            S_BFE_I64 if let Some(field) = b.imm().filter(|field| field & 0x3f == 0 && field >> 16 < 64) => {
                self.sign_extend_low_bits(id, plain(a), field >> 16)?
            }
            S_BCNT1_I32_B32 => self.vector(id, V_BCNT_U32_B32, &ops![a, 0])?,
            S_BCNT1_I32_B64 => {
                let [low, high] = self.halves(id, a);
                let count = self.vector(id, V_BCNT_U32_B32, &ops![low, 0])?;
                self.vector(id, V_BCNT_U32_B32, &ops![high, count])?
            }
            S_FLBIT_I32_B64 => self.find_bit(id, V_FFBH_U32, a)?,
            S_FF1_I32_B64 => self.find_bit(id, V_FFBL_B32, a)?,
            S_MUL_U64 | S_MUL_U64_U32_PSEUDO | S_MUL_I64_I32_PSEUDO => self.multiply(id, a, b)?,
            S_PACK_LL_B32_B16 | S_PACK_LH_B32_B16 | S_PACK_HL_B32_B16 | S_PACK_HH_B32_B16 => self.pack(id, a, b)?,
            S_LSHL1_ADD_U32 | S_LSHL2_ADD_U32 | S_LSHL3_ADD_U32 | S_LSHL4_ADD_U32 => {
                self.vector(id, V_LSHL_ADD_U32, &ops![a, 1 + opcode as i32 - S_LSHL1_ADD_U32 as i32, b])?
            }
            S_CVT_HI_F32_F16 => {
                let high = match self.f.target.uses_real_true16() {
                    true => (self.f.emit_copy(Pos::Before(id), VGPR, a), SubReg::HI16).into(),
                    false => self.vector(id, V_LSHRREV_B32, &ops![16, a])?.into(),
                };
                self.vector(id, V_CVT_F32_F16, &[high])?
            }
            _ => return Ok(None),
        }))
    }

    /// Inserts a scalar instruction and queues it.
    fn scalar(&mut self, anchor: InstId, opcode: Opcode, sources: &[Operand]) -> VReg {
        let class = opcode.row().operands[0].ty.class(&self.f.target, false).unwrap_or(RegClass::SREG_32);
        let result = self.f.emit(Pos::Before(anchor), class, opcode, sources.iter().copied());
        self.enqueue_def(result);
        result
    }

    fn half(&mut self, anchor: InstId, source: Operand, index: u32) -> Operand {
        let class = self.f.operand_class(&source).map_or(VGPR, |class| class.sub_class(SubReg::SUB0));
        self.f.emit_half(Pos::Before(anchor), source, index, class)
    }

    fn halves(&mut self, anchor: InstId, source: Operand) -> [Operand; 2] {
        [0, 1].map(|index| self.half(anchor, source, index))
    }

    fn join(&mut self, anchor: InstId, parts: [VReg; 2]) -> VReg {
        let whole = self.f.new_vreg(RegClass::VREG_64);
        self.f.build_sequence(Pos::Before(anchor), whole, &parts);
        whole
    }

    fn by_halves(&mut self, id: InstId, opcode: Opcode, sources: &[Operand]) -> VReg {
        let extract = |mover: &mut Self, index| sources.iter().map(|&op| mover.half(id, op, index)).collect::<Vec<_>>();
        let mut parts = if sources.len() == 2 {
            let inputs = [extract(self, 0), extract(self, 1)];
            inputs.map(|inputs| self.f.emit(Pos::Before(id), VGPR, opcode, inputs))
        } else {
            [0, 1].map(|index| {
                let inputs = extract(self, index);
                self.f.emit(Pos::Before(id), VGPR, opcode, inputs)
            })
        };
        parts.into_iter().for_each(|part| self.enqueue_def(part));
        if opcode == S_BREV_B32 {
            parts.reverse();
        }
        self.join(id, parts)
    }

    /// Inverts a scalar input if there is one, so that the inversion can stay on the scalar ALU.
    fn xnor(&mut self, id: InstId, a: Operand, b: Operand, not: Opcode, xor: Opcode) -> VReg {
        let (pos, class) = (Pos::Before(id), self.f.operand_class(&self.f[id].ops[0]).unwrap_or(VGPR));
        let class = RegClass::sreg(class.bits());
        if self.f.is_sgpr(&a) {
            let inverted = self.f.emit(pos, class, not, [a]);
            self.scalar(id, xor, &ops![inverted, b])
        } else if self.f.is_sgpr(&b) {
            let inverted = self.f.emit(pos, class, not, [b]);
            self.scalar(id, xor, &if not == S_NOT_B64 { ops![inverted, a] } else { ops![a, inverted] })
        } else if not == S_NOT_B64 {
            let inverted = self.scalar(id, not, &[b]);
            self.scalar(id, xor, &ops![inverted, a])
        } else {
            let difference = self.scalar(id, xor, &[a, b]);
            self.scalar(id, not, &ops![difference])
        }
    }

    fn add_or_subtract(&mut self, id: InstId, adds: bool, a: Operand, b: Operand) -> Result<VReg> {
        if self.f.target.has(Feature::AddNoCarryInsts) {
            return self.vector(id, if adds { V_ADD_U32 } else { V_SUB_U32 }, &[a, b]);
        }
        let result = self.f.new_vreg(VGPR);
        let inst = self.f.make(if adds { V_ADD_CO_U32 } else { V_SUB_CO_U32 }, ops![result, self.f.target.vcc(), a, b]);
        self.insert(id, inst.e32().with_flags(self.f[id].flags)).map(|_| result)
    }

    fn with_carry(&mut self, id: InstId, sources: &[Operand]) -> Result<VReg> {
        let (f, mut sources) = (&mut *self.f, sources.to_vec());
        let (class, carry_out) = (f.target.wave_mask_class(), f[id].ops[1]);
        if let Some(carry_in) =
            sources.get_mut(2).filter(|op| op.vreg().is_some_and(|reg| !f.constrain_class(reg, class)))
        {
            *carry_in = f.emit_copy(Pos::Before(id), class, *carry_in).into();
        }
        let opcode = match f[id].opcode {
            S_UADDO_PSEUDO => V_ADD_CO_U32,
            S_USUBO_PSEUDO => V_SUB_CO_U32,
            S_ADD_CO_PSEUDO => V_ADDC_U32,
            _ => V_SUBB_U32,
        };
        let result = f.new_vreg(VGPR);
        let inst = f.make(opcode, [result.into(), carry_out].into_iter().chain(sources));
        self.insert(id, inst)?;
        // The carry now differs between lanes, which a scalar user of it could not follow.
        let users = carry_out.vreg().map_or(&[][..], |carry| self.f.users(carry)).to_vec();
        let is_chained =
            |f: &MachineFunction, user: InstId| matches!(f[user].opcode, S_ADD_CO_PSEUDO | S_SUB_CO_PSEUDO);
        users.into_iter().for_each(|user| {
            if is_chained(self.f, user) {
                self.enqueue(user)
            }
        });
        Ok(result)
    }

    fn sign_extend_low_bits(&mut self, id: InstId, source: Operand, bits: i64) -> Result<VReg> {
        let mut low = source.part(SubReg::SUB0);
        if bits > 32 {
            let high = self.vector(id, V_BFE_I32, &ops![source.part(SubReg::SUB1), 0, bits - 32])?;
            return Ok(self.f.emit(
                Pos::Before(id),
                RegClass::VREG_64,
                REG_SEQUENCE,
                ops![low, SubReg::SUB0, high, SubReg::SUB1],
            ));
        }
        if bits < 32 {
            low = self.vector(id, V_BFE_I32, &ops![low, 0, bits])?.into();
        }
        let high = self.f.new_vreg(VGPR);
        let shift = self.f.make(V_ASHRREV_I32, ops![high, 31, low]);
        self.insert(id, if bits < 32 { shift.e32() } else { shift })?;
        Ok(self.f.emit(Pos::Before(id), RegClass::VREG_64, REG_SEQUENCE, ops![low, SubReg::SUB0, high, SubReg::SUB1]))
    }

    /// Searches each half, adds 32 with saturation to the answer for the further one, and takes the lesser.
    fn find_bit(&mut self, id: InstId, search: Opcode, source: Operand) -> Result<VReg> {
        let mut found = [VReg::new(0); 2];
        for (slot, half) in found.iter_mut().zip(self.halves(id, source)) {
            *slot = self.f.new_vreg(VGPR);
            self.insert(id, self.f.make(search, ops![*slot, half]).e32())?;
        }
        let [further, nearer] = if search == V_FFBH_U32 { found } else { [found[1], found[0]] };
        let sum = self.f.new_vreg(VGPR);
        let add = match self.f.target.has(Feature::AddNoCarryInsts) {
            true => self.f.make(V_ADD_U32, ops![sum, further, 32]),
            false => self.f.make(V_ADD_CO_U32, ops![sum, self.f.target.vcc(), further, 32]),
        };
        self.insert(id, add.with_fields(Fields { clamp: true, ..Fields::default() }))?;
        self.vector(id, V_MIN_U32, &ops![sum, nearer])
    }

    fn multiply(&mut self, id: InstId, a: Operand, b: Operand) -> Result<VReg> {
        let opcode = self.f[id].opcode;
        let mut half = |source, index| self.f.emit_half(Pos::Before(id), source, index, VGPR);
        let [a_low, b_low] = [half(a, 0), half(b, 0)];
        if opcode != S_MUL_U64 {
            let upper = if opcode == S_MUL_U64_U32_PSEUDO { V_MUL_HI_U32 } else { V_MUL_HI_I32 };
            let high = self.vector(id, upper, &[b_low, a_low])?;
            let low = self.vector(id, V_MUL_LO_U32, &[b_low, a_low])?;
            return Ok(self.join(id, [low, high]));
        }
        let [a_high, b_high] = [half(a, 1), half(b, 1)];
        let first = self.vector(id, V_MUL_LO_U32, &[b_low, a_high])?;
        let second = self.vector(id, V_MUL_LO_U32, &[b_high, a_low])?;
        let carry = self.vector(id, V_MUL_HI_U32, &[b_low, a_low])?;
        let low = self.vector(id, V_MUL_LO_U32, &[b_low, a_low])?;
        let [cross, high] = [VGPR; 2].map(|class| self.f.new_vreg(class));
        self.insert(id, self.f.make(V_ADD_U32, ops![cross, first, second]).e32())?;
        self.insert(id, self.f.make(V_ADD_U32, ops![high, cross, carry]).e32())?;
        Ok(self.join(id, [low, high]))
    }

    fn pack(&mut self, id: InstId, a: Operand, b: Operand) -> Result<VReg> {
        let opcode = self.f[id].opcode;
        if self.f.target.uses_real_true16() {
            let highs = [
                matches!(opcode, S_PACK_HL_B32_B16 | S_PACK_HH_B32_B16),
                matches!(opcode, S_PACK_LH_B32_B16 | S_PACK_HH_B32_B16),
            ];
            let [low, high] = [(a, highs[0]), (b, highs[1])].map(|(source, high)| self.vgpr_half(id, source, high));
            return Ok(self.f.emit(Pos::Before(id), VGPR, REG_SEQUENCE, ops![low, SubReg::LO16, high, SubReg::HI16]));
        }
        let killed = |reg: VReg| Operand::from(reg).with(OpFlags::KILL);
        let low = match opcode {
            S_PACK_HL_B32_B16 | S_PACK_HH_B32_B16 => killed(self.vector(id, V_LSHRREV_B32, &ops![16, a])?),
            _ => killed(self.vector(id, V_MOV_B32, &ops![0xffff])?),
        };
        match opcode {
            S_PACK_LL_B32_B16 => {
                let masked = self.vector(id, V_AND_B32, &[low, a])?;
                self.vector(id, V_LSHL_OR_B32, &ops![b, 16, killed(masked)])
            }
            S_PACK_LH_B32_B16 => self.vector(id, V_BFI_B32, &[low, a, b]),
            S_PACK_HL_B32_B16 => self.vector(id, V_LSHL_OR_B32, &ops![b, 16, low]),
            _ => {
                let mask = self.vector(id, V_MOV_B32, &ops![-0x10000])?;
                self.vector(id, V_AND_OR_B32, &[b, killed(mask), low])
            }
        }
    }

    fn vgpr_half(&mut self, anchor: InstId, source: Operand, high: bool) -> Operand {
        let whole = match self.f.operand_class(&source) {
            Some(RegClass::VGPR_16) => return plain(source),
            Some(class) if class.is_vgpr() => plain(source),
            class => {
                self.f.emit(Pos::Before(anchor), VGPR, if class.is_some() { COPY } else { V_MOV_B32 }, [source]).into()
            }
        };
        whole.part(if high { SubReg::HI16 } else { SubReg::LO16 })
    }
}
