//! Any logic on three values, as one instruction that holds its truth table.

use smallvec::SmallVec;

use super::*;

pub const RULES: &[Rule] = rules! {
    and_by_table: any [I32 I16] (And a b) if HasBitOp3Insts => {by_table root};
    or_by_table: any [I32 I16] (Or a b) if HasBitOp3Insts => {by_table root};
    xor_by_table: any [I32 I16] (Xor a b) if HasBitOp3Insts => {by_table root};
};

type Sources<'g> = SmallVec<[Value<'g>; 3]>;

/// Takes the logic at `node` into the table, if its operands fit among the sources. Counts the operations taken.
fn absorb<'g>(node: Value<'g>, sources: &mut Sources<'g>) -> u32 {
    if !node.op().is_logic() {
        return 0;
    }
    let mut wider = sources.clone();
    for operand in node.operands().filter(|it| !it.is_zero() && !it.is_all_ones()) {
        let is_covered = |it: Value<'g>| wider.contains(&it) && it != node;
        match wider.iter().position(|&source| source == node) {
            _ if is_covered(operand) => {}
            Some(own) => wider[own] = operand,
            None if wider.len() < 3 => wider.push(operand),
            None if operand.not_operand().is_some_and(is_covered) => {}
            None => return 0,
        }
    }
    *sources = wider;
    1 + absorb(node.arg(0), sources) + absorb(node.arg(1), sources)
}

/// The value for each combination of the sources' bits.
fn table_of<'g>(value: Value<'g>, sources: &[Value<'g>]) -> Option<u8> {
    if let Some(index) = sources.iter().position(|&source| source == value) {
        return Some([0xf0, 0xcc, 0xaa][index]);
    }
    let of = |index| table_of(value.arg(index), sources);
    match value.op() {
        Op::And => Some(of(0)? & of(1)?),
        Op::Or => Some(of(0)? | of(1)?),
        Op::Xor => Some(of(0)? ^ of(1)?),
        _ => (value.is_zero() || value.is_all_ones()).then(|| if value.is_zero() { 0 } else { 0xff }),
    }
}

fn by_table<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let (node, mut sources) = (args[0], Sources::new());
    let operations = absorb(node, &mut sources);
    // Three-operand instructions that say what they do are easier to read.
    let has_own_name = operations == 2
        && vt == I32
        && !node.is(Op::And)
        && node.operands().any(|it| it.is(node.op()) || node.is(Op::Or) && it.is(Op::And));
    let least = if node.is_divergent() { 2 } else { 4 };
    let table = table_of(node, &sources).filter(|_| operations >= least && !has_own_name)?;
    sources.resize(3, *sources.first()?);
    let opcode = if vt == I32 { Opcode::V_BITOP3_B32 } else { Opcode::V_BITOP3_B16 };
    Some(node.graph().instr(opcode).args(sources).fields(|fields| fields.bitop3 = table).value(vt))
}
