//! The selection rules, one file per family. [`matcher::rule`](crate::matcher) explains the notation.
//!
//! Within an operation, rules are listed best first: larger patterns before smaller ones, and a scalar rule, which
//! takes only uniform operands, before the vector rule that takes any.

mod bitwise;
mod casts;
mod compare;
mod convert;
mod dot;
mod float;
mod float_sign;
mod integer;
mod min_max;
mod truth_table;
mod vector;

use wavebolt_mir::{Feature, Opcode, RegClass, SubReg};

pub use self::compare::scalar_comparison;
use crate::constants::is_inline;
use crate::graph::*;
use crate::matcher::{Output, Pattern, Rule, Uniformity, Var, instruction, output, pattern, rules};

const ALL: &[&[Rule]] = &[
    vector::RULES,
    dot::RULES,
    truth_table::RULES,
    integer::RULES,
    bitwise::RULES,
    min_max::RULES,
    float::RULES,
    float_sign::RULES,
    compare::RULES,
    casts::RULES,
    convert::RULES,
];

const COUNT: usize = {
    let (mut family, mut count) = (0, 0);
    while family < ALL.len() {
        (family, count) = (family + 1, count + ALL[family].len());
    }
    count
};

/// The rules in order of their operation, and where those of each operation start.
static INDEX: ([&Rule; COUNT], [u16; Op::COUNT + 1]) = {
    let (mut sorted, mut starts) = ([&ALL[0][0]; COUNT], [0; Op::COUNT + 1]);
    let (mut op, mut count) = (0, 0);
    while op < Op::COUNT {
        let (mut family, mut index) = (0, 0);
        while family < ALL.len() {
            if ALL[family][index].root() as usize == op {
                (sorted[count], count) = (&ALL[family][index], count + 1);
            }
            (family, index) = if index + 1 < ALL[family].len() { (family, index + 1) } else { (family + 1, 0) };
        }
        op += 1;
        starts[op] = count as u16;
    }
    (sorted, starts)
};

/// Best first.
pub fn for_operation(op: Op) -> &'static [&'static Rule] {
    let (sorted, starts) = &INDEX;
    &sorted[starts[op as usize].into()..starts[op as usize + 1].into()]
}

// Extractors, guards and constructors that several families share.

fn not(value: Value) -> Option<Value> {
    value.not_operand()
}

/// A constant, as an immediate operand.
fn imm(value: Value) -> Option<Value> {
    value.signed_constant().map(|number| value.graph().immediate(number as i64))
}

/// Whether the scalars and literals among three sources fit one vector instruction.
fn fits_constant_bus(node: Value, sources: &[Value]) -> bool {
    let on_bus = |source: &&Value| !source.is_divergent() && !is_inline(**source);
    sources.iter().filter(on_bus).count() <= 1 + usize::from(node.target_has(Feature::Gfx10Insts))
}

/// Where either operand could be the inner operation of three, the left one has priority.
fn fits_in_order(node: Value, sources: &[Value]) -> bool {
    node.arg(1).id() == sources[2].id() && fits_constant_bus(node, sources)
}

fn low<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    Some(args[0].part(SubReg::SUB0, vt))
}

fn high<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    Some(args[0].part(SubReg::SUB1, vt))
}

fn low16<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    Some(args[0].part(SubReg::LO16, if vt.bits() == 16 { vt } else { I16 }))
}

fn high16<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    Some(args[0].part(SubReg::HI16, if vt.bits() == 16 { vt } else { I16 }))
}

/// Two dwords in what starts as a scalar pair, and moves to VGPRs if either is in one.
fn pair<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    Some(args[0].graph().sequence(RegClass::SREG_64, if vt.bits() == 64 { vt } else { I64 }, args))
}

fn vector_pair<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    Some(args[0].graph().sequence(RegClass::VREG_64, vt, args))
}

/// Two halves in one VGPR.
fn halves<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    Some(args[0].graph().sequence(RegClass::VGPR_32, vt, args))
}

fn undef<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    Some(args[0].graph().undef(if args[0].bits() == 16 { I16 } else { I32 }))
}

fn copy<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    Some(args[0].graph().instr(Opcode::COPY).arg(args[0]).value(vt))
}

/// The instruction with its result clamped.
fn clamped<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    Some(args[0].rebuild()?.fields(|fields| fields.clamp = true).value(vt))
}

/// The instruction in its 32-bit encoding.
fn short<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    Some(args[0].rebuild()?.encoded(wavebolt_mir::Encoding::E32).value(vt))
}

/// What to add to the product that a node's last operand is, or rounds. Only -0 leaves both zeros as they are.
fn zero_addend<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    let last = args[0].operands().next_back()?;
    let product = last.unary(Op::FpRound).unwrap_or(last);
    let has_signed_zeros = !product.has(crate::graph::Flags::NO_SIGNED_ZEROS);
    Some(product.graph().immediate(i64::from(has_signed_zeros) << 31))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_rule_has_its_own_name() {
        let mut seen = std::collections::HashSet::new();
        for rule in super::ALL.iter().copied().flatten() {
            assert!(seen.insert(rule.name), "two rules are named {}", rule.name);
        }
    }
}
