//! Lists the divergent values of the IR as written, each linked to the one that made it so.

use rustc_hash::FxHashMap;
use wavebolt_ir::{Callee, Function, InstId, Module, Op, Symbol, TypeId, Value, addrspace};
use wavebolt_isa::Target;
use wavebolt_prepare::{Cause, Uniformity};
use wavebolt_report::{Divergent, Spread};

pub fn of_module(module: &Module, target: &Target) -> Vec<Divergent> {
    let mut list = Vec::new();
    for function in module.functions.values().filter(|function| function.has_body() && !function.is_broken) {
        add_function(function, &Uniformity::new(function, target), &mut list);
    }
    list
}

fn add_function(function: &Function, uniformity: &Uniformity, list: &mut Vec<Divergent>) {
    let values: Vec<_> =
        named_values(function).into_iter().filter(|&(value, _)| uniformity.is_divergent(value)).collect();
    let indices: FxHashMap<Value, u32> = values.iter().map(|entry| entry.0).zip(list.len() as u32..).collect();
    let index_of = |value: Value| indices.get(&value).copied();
    let branch_of = |block| function.insts(block).next_back().and_then(|branch| index_of(branch.into()));
    for (value, name) in values {
        let inst = value.as_inst();
        let (cause, from) = match (uniformity.cause(value), inst) {
            (Some(Cause::Operand(operand)), Some(inst)) if function[inst].is_terminator() => {
                (Spread::Branch, index_of(operand))
            }
            (Some(Cause::Operand(operand)), _) => (Spread::Operand, index_of(operand)),
            (Some(Cause::Join(block) | Cause::Irreducible(block)), _) => (Spread::Join, branch_of(block)),
            (Some(Cause::Temporal(block)), _) => (Spread::LoopExit, branch_of(block)),
            (_, Some(inst)) => (source_kind(&function[inst].op), None),
            (_, None) => (Spread::Argument, None),
        };
        let scalar = inst.into_iter().flat_map(|inst| scalar_operands(function, inst));
        let line = inst.map_or(function.loc.line, |inst| function[inst].loc.line);
        let scalar_operands = scalar.filter_map(index_of).collect();
        list.push(Divergent { line, name, is_argument: inst.is_none(), cause, from, scalar_operands });
    }
}

/// Every argument and instruction, under the name that the text gives it. Those without one are numbered in order.
fn named_values(function: &Function) -> Vec<(Value, String)> {
    let mut numbers = 0u32..;
    let mut name = |written: Option<&str>| match written {
        Some(written) => format!("%{written}"),
        None => format!("%{}", numbers.next().unwrap_or(0)),
    };
    let text = |symbol: Option<Symbol>| symbol.map(|symbol| function.cx.text(symbol));
    let mut values: Vec<_> =
        (0..).zip(&function.params).map(|(index, param)| (Value::Arg(index), name(text(param.name)))).collect();
    for &block in function.blocks() {
        name(function.block_name(block));
        for inst in function.insts(block) {
            let has_result = function[inst].ty != TypeId::VOID;
            values.push((inst.into(), if has_result { name(text(function[inst].name)) } else { String::new() }));
        }
    }
    values
}

fn source_kind(op: &Op) -> Spread {
    match op {
        Op::Load(_) => Spread::PrivateLoad,
        Op::AtomicRmw(..) | Op::CmpXchg { .. } => Spread::Atomic,
        Op::Call(Callee::Intrinsic(_)) | Op::Cast(_) => Spread::Intrinsic,
        _ => Spread::Call,
    }
}

fn scalar_operands(function: &Function, id: InstId) -> Vec<Value> {
    let inst = &function[id];
    let is_descriptor = |&value: &Value| {
        let ty = function.type_of(value);
        function.cx.address_space(ty) == Some(addrspace::BUFFER_RESOURCE)
            || matches!(function.cx.type_name(ty).as_str(), "<4 x i32>" | "<8 x i32>")
    };
    match inst.intrinsic_name() {
        Some(name) if name.contains("image") || name.contains("buffer") => {
            // What is stored comes first, and may have a descriptor's type.
            let data = usize::from(name.contains("store") || name.contains("atomic"));
            inst.operands().iter().skip(data).copied().filter(is_descriptor).collect()
        }
        _ if inst.op == Op::Call(Callee::Indirect) => inst.operands().last().copied().into_iter().collect(),
        _ => Vec::new(),
    }
}
