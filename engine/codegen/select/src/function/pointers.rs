//! What the IR says about where pointers point, and which accesses never meet.

use wavebolt_ir as ir;
use wavebolt_mir::{EntityRef, Pointer, Pointers};
use wavebolt_prepare::AccessSummary;
use wavebolt_prepare::analysis::constant_bytes;

/// How many steps of address arithmetic are followed back to an object.
const MOST_STEPS: usize = 6;

pub fn id_of(value: ir::Value) -> u32 {
    match value {
        ir::Value::Inst(id) => 3 * id.index() as u32,
        ir::Value::Arg(index) => 3 * index + 1,
        ir::Value::Const(id) => 3 * id.index() as u32 + 2,
    }
}

/// The pointer that `pointer` is computed from, and the constant between them if that is all there is.
fn step_back(ir: &ir::Function, pointer: ir::Value) -> Option<(ir::Value, Option<i64>)> {
    let (op, _, operands) = ir.operation(pointer)?;
    match op {
        ir::Op::GetElementPtr { source } => Some((operands[0], constant_bytes(&ir.cx, source, &operands[1..]))),
        ir::Op::Cast(ir::CastOp::AddrSpaceCast | ir::CastOp::BitCast) => Some((operands[0], None)),
        _ => None,
    }
}

/// The object that `pointer` points into, the furthest pointer that is a constant away from it, and that constant.
pub fn locate(ir: &ir::Function, pointer: ir::Value) -> (ir::Value, ir::Value, i64) {
    let (mut object, mut base, mut offset) = (pointer, pointer, 0i64);
    for (earlier, step) in std::iter::successors(step_back(ir, pointer), |it| step_back(ir, it.0)).take(MOST_STEPS) {
        if let Some(step) = step.filter(|_| base == object) {
            (base, offset) = (earlier, offset.wrapping_add(step));
        }
        object = earlier;
    }
    (object, base, offset)
}

pub fn describe(ir: &ir::Function, module: &ir::Module) -> Pointers {
    let (accesses, apart) = wavebolt_prepare::summarize_accesses(ir, module);
    let place = |(index, access): (usize, &AccessSummary)| {
        let (_, base, offset) = locate(ir, access.pointer);
        (id_of(base), index, offset)
    };
    let mut located: Vec<_> = accesses.iter().enumerate().map(place).collect();
    located.sort_unstable();
    let describe = |group: &[(u32, usize, i64)]| {
        let AccessSummary { root, shape, stride, offset, .. } = accesses[group[0].1];
        let mut pointer =
            Pointer { root, shape, offset: offset.wrapping_sub(group[0].2), stride, ..Pointer::default() };
        for class in group.iter().map(|access| accesses[access.1].class) {
            if !pointer.classes.contains(&class) {
                pointer.classes.push(class);
            }
        }
        (group[0].0, pointer)
    };
    Pointers { bases: located.chunk_by(|a, b| a.0 == b.0).map(describe).collect(), apart }
}
