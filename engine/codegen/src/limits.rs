//! Refuses code that would expand beyond all reason, before any time goes into expanding it.

use std::borrow::Cow;

use wavebolt_ir::{BinaryOp, Callee, Diagnostic, FuncId, Function, Inst, Module, Op};
use wavebolt_mir::SecondaryMap;

use crate::order;

/// In machine instructions, as estimated from the IR with its forced inlining done.
const FUNCTION_SIZE: u64 = 250_000;
const MODULE_SIZE: u64 = 1_000_000;

/// The module without the bodies of the functions that are too large, each of which gets an error.
pub fn remove_oversized<'a>(module: &'a Module, errors: &mut Vec<Diagnostic>) -> Result<Cow<'a, Module>, Diagnostic> {
    let (mut kept, mut sizes, mut total) = (Cow::Borrowed(module), SecondaryMap::<FuncId, u64>::new(), 0);
    for id in order::callees_first(module, None) {
        let function = &module.functions[id];
        let size = |inst: &Inst| match inst.op {
            Op::Call(Callee::Function(callee)) if module.functions[callee].attrs.has("alwaysinline") => sizes[callee],
            _ => expansion(function, inst),
        };
        sizes[id] = function.all_insts().map(|inst| size(&function[inst])).fold(0, u64::saturating_add);
        let refusal = |what: &str, limit: u64| {
            let message = format!("the {what} would expand to more than the limit of {limit} instructions");
            Diagnostic::error(function.loc, message).in_function(&function.name)
        };
        if sizes[id] > FUNCTION_SIZE {
            errors.push(refusal("function", FUNCTION_SIZE));
            kept.to_mut().functions[id].drop_body();
        }
        total = sizes[id].saturating_add(total);
        if total > MODULE_SIZE {
            return Err(refusal("module", MODULE_SIZE));
        }
    }
    Ok(kept)
}

/// Roughly how many machine instructions one of the IR becomes.
fn expansion(function: &Function, inst: &Inst) -> u64 {
    use BinaryOp::*;
    let cx = &function.cx;
    let (lanes, words) = match inst.op {
        Op::Load(_) => return cx.store_size(inst.ty).div_ceil(16),
        Op::Binary(_) | Op::Cast(_) | Op::Select => {
            (cx.vector_len(inst.ty).unwrap_or(1), cx.scalar_bits(inst.ty).div_ceil(32))
        }
        _ => return 1,
    };
    let each = match inst.op {
        Op::Binary(Mul) => words * words,
        Op::Binary(UDiv | SDiv | URem | SRem | FRem) => 25 * words,
        Op::Binary(FDiv) => 10,
        Op::Cast(wavebolt_ir::CastOp::BitCast) => 0,
        _ => words,
    };
    u64::from(lanes) * u64::from(each)
}
