//! Intrinsics, one file per family. Each family says whether it knows a name, and builds its nodes.

mod buffer;
mod cache;
mod composite;
mod direct;
mod generic;
mod image;
mod lanes;
mod matrix;
mod mode;
mod reduce;
mod special;
mod stack;
mod strict;
mod sync;
mod table;
mod transfer;

use smallvec::SmallVec;
use wavebolt_ir::{self as ir, InstId};
use wavebolt_mir::{Result, Target};

pub use self::lanes::first_lane;
pub use self::transfer::copy_steps;
use crate::build::Builder;
use crate::graph::*;
use crate::legality::Legality;

/// One call, with its arguments built.
pub struct Call<'a, 'g> {
    pub id: InstId,
    pub inst: &'a ir::Inst,
    /// Without `llvm.` and the type suffixes.
    pub name: &'static str,
    /// Metadata arguments are undefined values here.
    pub args: Values<'g>,
    pub types: SmallVec<[Vt; 4]>,
}

impl Call<'_, '_> {
    /// An argument that must be a constant, as the verifier has checked.
    pub fn number(&self, index: usize) -> u32 {
        self.args.get(index).and_then(|arg| arg.constant()).unwrap_or(0) as u32
    }

    /// The text of a metadata argument.
    pub fn text<'a>(&self, function: &'a ir::Function, index: usize) -> Option<&'a str> {
        let cx = &function.cx;
        if let ir::Constant::Metadata(text) = cx[self.inst.args().get(index)?.as_const()?] {
            cx.md_string(text)
        } else {
            None
        }
    }

    /// The type of the first result, or failing that of the first argument.
    pub fn vt(&self) -> Vt {
        self.types.first().copied().or(self.args.first().map(|arg| arg.vt())).unwrap_or(I32)
    }
}

/// What a family makes of a call: its results, or `None` if the name is not one of its own.
type Built<'g> = Result<Option<Values<'g>>>;

fn one(value: Value) -> Built {
    Ok(Some(value.alone()))
}

fn nothing<'g>() -> Built<'g> {
    Ok(Some(Values::new()))
}

impl<'a, 'g> Builder<'_, 'a, 'g> {
    pub fn intrinsic(&mut self, id: InstId, name: &'static str) -> Result<Values<'g>> {
        let inst = &self.ir[id];
        let mut args = Values::new();
        for &arg in inst.args() {
            args.push(self.leaves(arg)?.first().copied().unwrap_or_else(|| self.graph.undef(I32)));
        }
        let types = self.function.leaves(inst.ty, id.into())?.iter().map(|leaf| leaf.vt).collect();
        let call = Call { id, inst, name, args, types };
        let families = [
            Self::generic,
            Self::transfer,
            Self::image,
            Self::buffer,
            Self::cross_lane,
            Self::matrix,
            Self::special,
            Self::synchronize,
            Self::reduce,
            Self::strict,
            Self::float_mode,
            Self::stack,
            Self::cache,
            Self::composite,
            Self::direct,
        ];
        for family in families {
            if let Some(mut results) = family(self, &call)? {
                if let ([result], Some(bits)) =
                    (&mut *results, self.range_bits(id).filter(|_| call.vt().is_scalar_int()))
                {
                    *result = result.inner(Op::AssertZext, bits);
                }
                return Ok(results);
            }
        }
        Err(self.not_built(format!("the intrinsic llvm.{name}")))
    }

    /// Makes an instruction's node, on the chain that the call's effects need.
    fn issue(&mut self, call: &Call, instr: Instr<'g>, types: &[Vt]) -> Value<'g> {
        let instr =
            if call.types.is_empty() { instr } else { instr.divergent(self.function.uniformity.is_divergent(call.id)) };
        let opcode = instr.machine.opcode;
        if !opcode.exists_on(self.target) {
            self.graph.env.fail(wavebolt_mir::Error::lacks(
                self.graph.origin(),
                format!("llvm.{}", call.name),
                opcode.predicate(),
                self.target,
            ));
        }
        let has_effects =
            call.inst.has_side_effects() || types.is_empty() || opcode.is(wavebolt_mir::Flags::SIDE_EFFECTS);
        match (has_effects, call.inst.may_read_memory()) {
            (true, _) => self.ordered(|chain| instr.chain(chain).values(types)),
            (_, true) => self.reading(|chain| instr.chain(chain).values(types)),
            _ => instr.values(types),
        }
    }
}

/// The legal type in which a `vt` sits in registers.
pub fn register_type(target: &Target, vt: Vt) -> Vt {
    match vt.bits() {
        _ if target.is_legal_type(vt) => vt,
        ..=16 if target.is_legal_type(I16) => I16,
        bits => Vt::dwords(bits.div_ceil(32)),
    }
}

/// The bits of `value` in the low part of a `vt`.
fn padded(value: Value<'_>, vt: Vt) -> Value<'_> {
    let (graph, own) = (value.graph(), value.vt());
    if own.is_vector() && own.bits() > 32 && vt.bits().is_multiple_of(own.element_bits()) {
        let spare = std::iter::repeat(graph.undef(own.element()));
        return graph
            .build_vector(
                &value.lanes().chain(spare).take((vt.bits() / own.element_bits()) as usize).collect::<Values>(),
            )
            .bitcast(vt);
    }
    value.bitcast(own.as_wide_int()).anyext(vt.as_wide_int()).bitcast(vt)
}

pub fn to_register(value: Value) -> Value {
    match register_type(value.target(), value.vt()) {
        vt if vt.bits() == value.bits() => value.bitcast(vt),
        vt => padded(value, vt),
    }
}

/// The `vt` in the low bits of `register`.
pub fn from_register(register: Value<'_>, vt: Vt) -> Value<'_> {
    match register.bits() {
        bits if bits == vt.bits() => register.bitcast(vt),
        bits if vt.is_vector() && bits.is_multiple_of(vt.element_bits()) => {
            register.bitcast(vt.vector(bits / vt.element_bits())).slice(0, vt)
        }
        bits => register.bitcast(Vt::int(bits)).trunc(vt.as_wide_int()).bitcast(vt),
    }
}
