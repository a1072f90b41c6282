//! Which constants an instruction can name without a literal.

use wavebolt_mir::ValueType;

use crate::graph::*;

/// Whether `value` is a constant, or a splat, that is inline for an operand of its type.
pub fn is_inline(value: Value) -> bool {
    let operand = match value.vt().element() {
        F16 => ValueType::F16,
        BF16 => ValueType::Bf16,
        I16 => ValueType::I16,
        I64 | F64 => ValueType::I64,
        _ => ValueType::I32,
    };
    value.signed_constant().is_some_and(|bits| operand.is_inline(bits as i64, value.target()))
}
