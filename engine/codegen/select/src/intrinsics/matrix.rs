//! Matrix multiply-accumulate: MFMA, WMMA and their sparse forms, whose instructions are named after the intrinsics.

use wavebolt_mir::{Bank, Feature, Mods, Opcode, RegClass};

use super::{Built, Call, from_register, one, register_type, to_register};
use crate::build::Builder;
use crate::constants::is_inline;
use crate::graph::*;

/// An accumulator that is one inline constant throughout needs no registers.
fn accumulator(value: Value) -> Value {
    let fits = is_inline(value) && (value.vt().element_bits() >= 32 || value.is_zero());
    let constant = value.signed_constant().filter(|_| fits);
    constant.map_or_else(|| to_register(value), |number| value.graph().immediate(number as i64))
}

/// The operand of `op`, if all of `value` is its result.
fn throughout(value: Value, op: Op) -> Option<Value> {
    let lanes = || value.operands().map(|lane| lane.unary(op)).collect::<Option<Values>>();
    value.unary(op).or_else(|| value.is(Op::BuildVector).then(lanes)?.map(|lanes| value.graph().build_vector(&lanes)))
}

/// The register that holds a sparse product's index, and which part of it that is.
fn index_key(index: Value<'_>, bits: u32) -> (Value<'_>, u8) {
    let whole = index.unary(Op::Truncate).unwrap_or(index);
    let part = match (whole.shift_by(Op::Srl), whole.extracted_lane()) {
        (Some((source, amount)), _) => Some((source, amount)),
        (_, Some((vector, lane))) => Some((vector, lane * whole.bits())),
        _ => None,
    };
    let register = bits.max(16) * 2;
    match part.filter(|&(source, amount)| source.bits() == register && amount % bits == 0 && index.bits() >= bits) {
        Some((source, amount)) => (source.bitcast(Vt::int(register)), (amount / bits) as u8),
        None => (index.resize(Op::AnyExtend, Vt::int(register)), 0),
    }
}

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn matrix(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let name = call.name.strip_prefix("amdgcn.").unwrap_or_default();
        let is_family = |family: &&str| name.strip_prefix(family).is_some_and(|rest| rest.starts_with('.'));
        let Some(family) = ["mfma", "smfmac", "wmma", "swmmac"].into_iter().find(is_family) else { return Ok(None) };
        let name = name.trim_end_matches(".tied").replace('.', "_").to_ascii_uppercase();
        // The first types to get each shape have no separator before them.
        let joined = name.rsplit_once('_').map(|(shape, ty)| format!("{shape}{ty}")).unwrap_or_default();
        let Some(opcode) = opcode_named(&["V_", &name]).or_else(|| opcode_named(&["V_", &joined])) else {
            return Ok(None);
        };
        let instr = match family {
            "mfma" => self.mfma(call, opcode),
            "smfmac" => {
                let sources = [0, 1, 3, 2].map(|index| to_register(call.args[index]));
                let instr = self.graph.instr(opcode).args(sources);
                instr.fields(|fields| (fields.cbsz, fields.abid) = (call.number(4) as u8, call.number(5) as u8))
            }
            _ => self.wmma(call, opcode),
        };
        one(from_register(self.issue(call, instr, &[register_type(self.target, call.vt())]), call.vt()))
    }

    fn mfma(&self, call: &Call<'_, 'g>, opcode: Opcode) -> Instr<'g> {
        let (args, bits, byte) = (&call.args, call.vt().bits(), |index| call.number(index) as u8);
        let has_too_few = self.function.machine.info.requested_agprs.is_some_and(|count| count < bits / 32);
        let bank = if self.has(Feature::Gfx90aInsts) && has_too_few { Bank::Vgpr } else { Bank::Agpr };
        let product = |opcode| {
            let sum =
                if bits > 128 || self.has(Feature::MfmaInlineLiteralBug) { to_register } else { accumulator }(args[2]);
            let sources = [to_register(args[0]), to_register(args[1]), sum];
            self.graph.instr(opcode).args(sources).result(Destination::Class(RegClass::new(bank, bits)))
        };
        let Some(&[scale_a, _, scale_b]) = args.get(6..) else {
            return product(opcode).fields(|it| (it.cbsz, it.abid, it.blgp) = (byte(3), byte(4), byte(5)));
        };
        let unscaled = Opcode::by_name(&opcode.name().replace("_SCALE", ""));
        let instr = match unscaled.filter(|_| scale_a.is_zero() && scale_b.is_zero()) {
            Some(unscaled) => product(unscaled),
            None => product(opcode).args([scale_a, scale_b]).fields(|it| it.scales = [byte(5) & 3, byte(7) & 3]),
        };
        instr.fields(|fields| (fields.cbsz, fields.blgp) = (byte(3), byte(4)))
    }

    /// Each matrix may be preceded by a constant that says how to read it. Scales and switches come last.
    fn wmma(&self, call: &Call<'_, 'g>, opcode: Opcode) -> Instr<'g> {
        let is_constant = |index| call.inst.intrinsic().is_some_and(|it| it.is_immediate_arg(index));
        let registers: Vec<usize> = (0..call.args.len()).filter(|&index| !is_constant(index)).collect();
        let stated = |at: usize| if at > 0 && is_constant(at - 1) { call.number(at - 1) } else { 0 };
        let (name, is_sparse) = (opcode.name(), call.name.contains("swmmac"));
        let (is_integer, has_formats) = (name.contains("_IU"), name.ends_with("F8F6F4"));
        let takes_signs = self.has(Feature::Gfx12Insts) && !self.has(Feature::Gfx1250Insts) && !is_integer;
        let negation = if is_integer || name.ends_with("X4_F32") { Mods::NEG } else { Mods::NEG | Mods::NEG_HI };
        let mut instr = self.graph.instr(opcode);
        for &at in &registers[..2] {
            let negated = throughout(call.args[at], Op::FNeg).filter(|it| takes_signs && it.vt().element() == F16);
            let mods = if negated.is_some() || stated(at) != 0 && !has_formats { negation } else { Mods::empty() };
            instr = instr.modified(to_register(negated.unwrap_or(call.args[at])), mods | Mods::OP_SEL_HI);
        }
        let last = registers[registers.len() - 1];
        let mut switches: Vec<bool> = (last + 1..call.args.len()).map(|index| call.number(index) != 0).collect();
        let flag = switches.len() % 2 == 1 && switches.pop() == Some(true);
        let fields = &mut instr.machine.fields;
        fields.reuse = switches.iter().rev().fold(0, |bits, &set| bits << 1 | u8::from(set));
        fields.clamp = flag && is_integer;
        if has_formats {
            (fields.cbsz, fields.blgp) = (stated(registers[0]) as u8, stated(registers[1]) as u8);
        }
        let sum = call.args[registers[2]];
        if is_sparse {
            // The index has a bit for each element of the dense factor that a lane holds.
            let depth = [("X32_", 32), ("X64_", 64)].iter().find(|it| name.contains(it.0)).map_or(128, |it| it.1);
            let bits =
                depth * 16 / self.target.wave_size() / if depth == 32 || is_integer && depth == 64 { 1 } else { 2 };
            let bits = if name.ends_with("32_IU4") { 16 } else { bits };
            let (index, key) = if bits == 32 && depth == 64 {
                (call.args[last].resize(Op::AnyExtend, I32), 0)
            } else {
                index_key(call.args[last], bits)
            };
            return instr.modified(index, Mods::OP_SEL_HI).arg(to_register(sum)).fields(|fields| fields.part = key);
        }
        // For the accumulator, `neg_hi` means the absolute value.
        let signs = [(Op::FNeg, Mods::NEG), (Op::FAbs, Mods::NEG_HI)];
        let written = signs.iter().find_map(|&(op, mods)| Some((throughout(sum, op).filter(|_| takes_signs)?, mods)));
        let (sum, mut mods) = written.unwrap_or((sum, Mods::empty()));
        (0..2).filter(|bit| stated(registers[2]) >> bit & 1 != 0).for_each(|bit| mods |= signs[bit].1);
        mods.set(Mods::OP_SEL, flag && !is_integer);
        let takes_constant = self.has(Feature::Gfx12Insts) && mods.is_empty();
        instr =
            instr.modified(if takes_constant { accumulator(sum) } else { to_register(sum) }, mods | Mods::OP_SEL_HI);
        for (factor, &at) in registers[3..].iter().enumerate() {
            instr.machine.fields.scales[factor] = (call.number(at - 2) & 1 | call.number(at - 1) << 2) as u8;
            instr = instr.arg(call.args[at]);
        }
        instr
    }
}
