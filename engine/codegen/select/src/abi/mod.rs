//! Calling conventions: where arguments and results go, and the inputs that the hardware provides.

mod arguments;
mod call;
mod inputs;
mod kernel;
mod results;

pub use self::inputs::wants;
use wavebolt_ir::Attributes;
use wavebolt_mir::{CallingConvention, PhysReg, RegSet};

use crate::graph::*;

/// Where one 32-bit part of an argument or result is.
#[derive(Clone, Copy)]
enum Place {
    Register(PhysReg),
    /// At an offset from the stack pointer.
    Stack(u32),
}

/// Hands out places in the order that a convention uses them.
struct Places {
    taken: RegSet,
    sgprs: std::ops::Range<u32>,
    vgprs: std::ops::Range<u32>,
    /// In `amdgpu_gfx` an `i1` goes on the stack, and so does a scalar argument that finds no SGPR.
    is_gfx: bool,
    stack_bytes: u32,
}

impl Places {
    fn new(sgprs: std::ops::Range<u32>, vgprs: std::ops::Range<u32>) -> Places {
        Places { taken: RegSet::default(), sgprs, vgprs, is_gfx: false, stack_bytes: 0 }
    }

    fn for_arguments(convention: CallingConvention) -> Places {
        match convention {
            CallingConvention::C => Places::new(0..30, 0..32),
            CallingConvention::Gfx => Places { is_gfx: true, ..Places::new(4..30, 0..32) },
            CallingConvention::Chain | CallingConvention::ChainPreserve => Places::new(0..105, 8..255),
            _ => Places::new(0..44, 0..136),
        }
    }

    fn for_results(convention: CallingConvention) -> Places {
        Places::new(0..44, 0..if convention == CallingConvention::C { 32 } else { 136 })
    }

    fn register(&mut self, is_scalar: bool) -> Option<PhysReg> {
        let (range, make): (_, fn(u32) -> PhysReg) =
            if is_scalar { (&mut self.sgprs, PhysReg::sgpr) } else { (&mut self.vgprs, PhysReg::vgpr) };
        range.map(make).find(|&reg| !self.taken.overlaps(reg)).inspect(|&reg| self.taken.insert(reg))
    }

    fn stack(&mut self, bytes: u32, align: u32) -> u32 {
        let offset = self.stack_bytes.next_multiple_of(align);
        self.stack_bytes = offset.saturating_add(bytes);
        offset
    }

    /// The offset of an argument of a type that never takes a register.
    fn forced_to_stack(&mut self, vt: Vt) -> Option<u32> {
        (self.is_gfx && vt == I1).then(|| self.stack(4, 4))
    }

    /// What finds no register goes on the stack.
    fn next(&mut self, is_scalar: bool) -> Place {
        let register = is_scalar.then(|| self.register(true)).flatten();
        let register = register.or_else(|| (!(is_scalar && self.is_gfx)).then(|| self.register(false))?);
        register.map_or_else(|| Place::Stack(self.stack(4, 4)), Place::Register)
    }
}

/// How a narrow integer fills its register.
fn extension_of(attrs: &Attributes) -> Op {
    [("zeroext", Op::ZeroExtend), ("signext", Op::SignExtend)]
        .iter()
        .find(|it| attrs.has(it.0))
        .map_or(Op::AnyExtend, |it| it.1)
}

/// The registers of a leaf; one that is to be extended takes a whole dword.
fn parts_of(target: &wavebolt_mir::Target, vt: Vt, extension: Op) -> crate::function::Parts {
    let parts = crate::function::Parts::for_call(target, vt);
    if parts.vt == I16 && extension != Op::AnyExtend { crate::function::Parts { vt: I32, ..parts } } else { parts }
}

/// A part, with the promise that whoever sent it has extended it from `vt`.
fn assume_extended(part: Value<'_>, vt: Vt, extension: Op) -> Value<'_> {
    match extension {
        _ if vt.element_bits() >= part.bits() || !part.vt().is_scalar_int() => part,
        Op::ZeroExtend => part.inner(Op::AssertZext, vt.element_bits()),
        Op::SignExtend => part.inner(Op::AssertSext, vt.element_bits()),
        _ => part,
    }
}
