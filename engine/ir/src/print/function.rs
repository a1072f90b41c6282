//! The text of a function and its instructions.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::operands::{Printer, escape, flags, identifier, join};
use crate::verify::{mangle, overloaded_types};
use crate::{
    AtomicOrdering, Attributes, BlockId, Callee, CallingConv, Function, Inst, InstId, MemoryAccess, Op, Symbol,
    SyncScope, TypeId, Value,
};

pub fn print(printer: Printer<'_>, func: &Function) -> String {
    let writer = Writer::new(printer, func);
    let mut text = writer.header();
    if !func.has_body() {
        return text + "\n";
    }
    text += " {";
    for &block in func.blocks() {
        let _ = writeln!(text, "\n{}:", writer.blocks[block.index()]);
        for inst in func.insts(block) {
            let _ = writeln!(text, "  {}", writer.statement(inst));
        }
    }
    text + "}\n"
}

struct Writer<'a> {
    printer: Printer<'a>,
    func: &'a Function,
    params: Vec<String>,
    insts: Vec<String>,
    blocks: Vec<String>,
}

/// `word` after a space, if `present`.
fn optional(present: bool, word: &str) -> String {
    if present && !word.is_empty() { format!(" {word}") } else { String::new() }
}

fn convention(conv: CallingConv) -> String {
    optional(conv != CallingConv::C, conv.keyword())
}

fn synchronization(ordering: AtomicOrdering, scope: SyncScope) -> String {
    optional(scope != SyncScope::System, &format!("syncscope(\"{}\")", scope.keyword()))
        + &optional(true, ordering.keyword())
}

impl<'a> Writer<'a> {
    /// Numbers the unnamed values, and tells apart those that passes gave the same name.
    fn new(printer: Printer<'a>, func: &'a Function) -> Writer<'a> {
        let (mut taken, mut numbers, mut suffixes) = (FxHashSet::default(), 0u32.., 1u32..);
        let mut name = |symbol: Option<Symbol>| {
            let Some(base) = symbol.map(|symbol| func.cx.text(symbol)) else {
                return numbers.next().unwrap_or(0).to_string();
            };
            let mut name = base.to_string();
            while !taken.insert(name.clone()) {
                name = format!("{base}{}", suffixes.next().unwrap_or(0));
            }
            identifier(&name)
        };
        let params = func.params.iter().map(|param| name(param.name)).collect();
        let mut insts = vec![String::new(); func.inst_capacity()];
        let mut blocks = vec![String::new(); func.block_capacity()];
        for &block in func.blocks() {
            blocks[block.index()] = name(func.block_data[block].name);
            for inst in func.insts(block).filter(|&inst| func[inst].ty != TypeId::VOID) {
                insts[inst.index()] = name(func[inst].name);
            }
        }
        Writer { printer, func, params, insts, blocks }
    }

    fn header(&self) -> String {
        let (func, printer) = (self.func, self.printer);
        let params = (0..).zip(&func.params).map(|(index, param)| self.argument(Value::Arg(index), &param.attrs));
        format!(
            "{}{}{}{} {} @{}({}){}{}{}",
            if func.has_body() { "define" } else { "declare" },
            optional(!func.is_broken, super::linkage(&func.properties).trim_end()),
            convention(func.conv),
            printer.attributes(&func.ret_attrs),
            self.ty(func.ret),
            identifier(&func.name),
            join(params.chain(func.variadic.then(|| "...".into()))),
            printer.attributes(&func.attrs),
            super::placement(&func.properties, " "),
            if func.has_body() { printer.attachments(&func.metadata, "") } else { String::new() },
        )
    }

    fn ty(&self, ty: TypeId) -> String {
        self.func.cx.type_name(ty)
    }

    fn value(&self, value: Value) -> String {
        match value {
            Value::Inst(inst) => format!("%{}", self.insts[inst.index()]),
            Value::Arg(index) => format!("%{}", self.params[index as usize]),
            Value::Const(constant) => self.printer.constant(constant),
        }
    }

    fn argument(&self, value: Value, attributes: &Attributes) -> String {
        format!("{}{} {}", self.ty(self.func.type_of(value)), self.printer.attributes(attributes), self.value(value))
    }

    fn typed(&self, values: &[Value]) -> String {
        join(values.iter().map(|&value| self.argument(value, Attributes::EMPTY)))
    }

    fn label(&self, block: BlockId) -> String {
        format!("label %{}", self.blocks[block.index()])
    }

    fn statement(&self, id: InstId) -> String {
        let inst = &self.func[id];
        let result = if inst.ty == TypeId::VOID { String::new() } else { format!("{} = ", self.value(id.into())) };
        let tail = inst.call.as_ref().map_or("", |call| call.tail.keyword());
        let opcode = format!("{tail} {}{}", inst.op.keyword(), flags(inst.flags));
        let line = format!("{result}{} {}", opcode.trim_start(), self.operands(id).trim_start());
        line.trim_end().to_string() + &self.printer.attachments(&inst.metadata, ",")
    }

    fn operands(&self, id: InstId) -> String {
        let inst = &self.func[id];
        let (operands, ty) = (inst.operands(), self.ty(inst.ty));
        let all = self.typed(operands);
        let pair = || format!("{}, {}", self.typed(&operands[..1]), self.value(operands[1]));
        match inst.op {
            Op::Ret if operands.is_empty() => "void".into(),
            Op::Br => self.label(inst.blocks()[0]),
            Op::CondBr => format!("{all}, {}", join(inst.blocks().iter().map(|&block| self.label(block)))),
            Op::Switch => {
                let mut edges =
                    inst.incoming().map(|(value, to)| format!("{}, {}", self.typed(&[value]), self.label(to)));
                let default = edges.next().unwrap_or_default();
                format!("{default} [{}\n  ]", edges.flat_map(|case| ["\n    ".into(), case]).collect::<String>())
            }
            Op::Binary(_) => pair(),
            Op::ICmp(predicate) => format!("{} {}", predicate.keyword(), pair()),
            Op::FCmp(predicate) => format!("{} {}", predicate.keyword(), pair()),
            Op::Cast(_) => format!("{all} to {ty}"),
            Op::VaArg => format!("{all}, {ty}"),
            Op::Phi => {
                let entry =
                    |(value, from): (_, BlockId)| format!("[ {}, %{} ]", self.value(value), self.blocks[from.index()]);
                format!("{ty} {}", join(inst.incoming().map(entry)))
            }
            Op::ExtractValue | Op::InsertValue => {
                let values = self.typed(&operands[..1 + usize::from(inst.op == Op::InsertValue)]);
                format!("{values}, {}", join(self.func.aggregate_indices(id).map(|index| index.to_string())))
            }
            Op::Alloca { allocated, align } => {
                let count = if self.func.as_u64(operands[0]) == Some(1) { String::new() } else { format!(", {all}") };
                format!("{}{count}, align {align}, {}", self.ty(allocated), ty.trim_start_matches("ptr "))
            }
            Op::Load(access) => optional(access.is_atomic(), "atomic") + &memory(access, &format!("{ty}, {all}"), ""),
            Op::Store(access) => optional(access.is_atomic(), "atomic") + &memory(access, &all, ""),
            Op::AtomicRmw(op, access) => memory(access, &format!("{} {all}", op.keyword()), ""),
            Op::CmpXchg { access, failure, weak } => optional(weak, "weak") + &memory(access, &all, failure.keyword()),
            Op::Fence(ordering, scope) => synchronization(ordering, scope),
            Op::GetElementPtr { source } => format!("{}, {all}", self.ty(source)),
            Op::Call(callee) => self.call(inst, callee),
            _ => all,
        }
    }

    fn call(&self, inst: &Inst, callee: Callee) -> String {
        let (cx, printer) = (&self.func.cx, self.printer);
        let mut inherited = Attributes::EMPTY;
        let called = match callee {
            Callee::Intrinsic(intrinsic) => {
                let suffixes = overloaded_types(self.func, inst, intrinsic).into_iter().map(|ty| mangle(cx, ty));
                format!("@{}", identifier(&suffixes.fold(format!("{intrinsic:?}"), |name, ty| name + "." + &ty)))
            }
            Callee::Function(id) => {
                inherited = &printer.module.functions[id].attrs;
                format!("@{}", identifier(&printer.module.functions[id].name))
            }
            Callee::Indirect => self.value(inst.operand(inst.args().len())),
            Callee::Asm(asm) => {
                let words = optional(asm.has_side_effects, "sideeffect") + &optional(asm.aligns_stack, "alignstack");
                format!("asm{words} \"{}\", \"{}\"", escape(cx.text(asm.text)), escape(cx.text(asm.constraints)))
            }
        };
        let mut ty = self.ty(inst.ty);
        if let Some(fixed) = inst.call.as_ref().and_then(|call| call.fixed_args) {
            let params = inst.args().iter().take(fixed as usize).map(|&arg| self.ty(self.func.type_of(arg)));
            ty = format!("{ty} ({})", join(params.chain(["...".into()])));
        }
        let own = inst.call_attrs().iter().filter(|attribute| inherited.get(&attribute.name) != Some(&attribute.value));
        format!(
            "{}{} {ty} {called}({}){}",
            convention(inst.call.as_ref().map_or(CallingConv::C, |call| call.conv)),
            printer.attributes(inst.ret_attrs()),
            join(inst.args().iter().enumerate().map(|(index, &arg)| self.argument(arg, inst.arg_attrs(index)))),
            own.map(|attribute| printer.attribute(attribute)).collect::<String>(),
        )
    }
}

fn memory(access: MemoryAccess, operands: &str, failure: &str) -> String {
    let (volatile, order) = (optional(access.volatile, "volatile"), synchronization(access.ordering, access.scope));
    format!("{volatile} {operands}{order}{}, align {}", optional(true, failure), access.align)
}
