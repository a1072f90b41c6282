//! The register class in which a value of each type starts life.

use wavebolt_mir::{Bank, Feature, RegClass, Target};

use crate::graph::{I1, Vt};

/// Vector registers, of either file where most instructions take both.
pub fn vector_class(target: &Target, bits: u32) -> RegClass {
    RegClass::new(if target.has(Feature::Gfx90aInsts) { Bank::Av } else { Bank::Vgpr }, bits)
}

pub fn class_for(target: &Target, vt: Vt, divergent: bool) -> RegClass {
    let is_half = vt.bits() == 16 && target.uses_real_true16();
    // LLVM gives floats to the vector file by default, and their scalar twin has no special registers.
    let starts_as_vector = vt.is_float() && vt.element_bits() > 16;
    match (vt == I1, divergent) {
        (true, true) => RegClass::VREG_1,
        (true, false) => target.bool_class(),
        (_, true) if is_half => RegClass::VGPR_16,
        (_, true) => vector_class(target, vt.bits().max(32)),
        (_, false) if starts_as_vector && vt.bits() == 32 => RegClass::sgpr(vt.bits()),
        (_, false) => RegClass::sreg(vt.bits()),
    }
}
