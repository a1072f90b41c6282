//! `expand-variadics`: the extra arguments of a call go in a buffer, whose address is one more argument.

use std::sync::Arc;

use wavebolt_ir::{Attributes, Param, TailKind};

use crate::prelude::*;

const SLOT_ALIGN: u64 = 4;

fn fixed_count(f: &Function, inst: InstId) -> Option<usize> {
    let is_function = matches!(f[inst].op, Op::Call(Callee::Function(_) | Callee::Indirect));
    f[inst].call.as_ref().filter(|_| is_function)?.fixed_args.map(|count| count as usize)
}

pub fn run(f: &mut Function, _: Environment<'_>) {
    let list = f.variadic.then(|| {
        let (ty, name) = (f.cx.ptr_type(FLAT), f.cx.symbol("varargs"));
        f.params.push(Param::new(ty, Some(name), Attributes::default()));
        Value::Arg(f.params.len() as u32 - 1)
    });
    f.variadic = false;
    let calls: Vec<_> = f.all_insts().filter(|&inst| matches!(f[inst].op, Op::Call(_))).collect();
    for inst in calls {
        match (f[inst].intrinsic_name(), fixed_count(f, inst), list) {
            (Some("va_start"), _, Some(list)) => {
                let place = f[inst].operand(0);
                Build::before(f, inst).store(list, place, MemoryAccess::plain(8));
            }
            (Some("va_copy"), ..) => {
                let (to, from) = (f[inst].operand(0), f[inst].operand(1));
                copy(&mut Build::before(f, inst), to, from, 8);
            }
            (Some("va_end"), ..) => {}
            (None, Some(count), _) => pass_in_buffer(f, inst, count),
            _ => continue,
        }
        f.erase(inst);
    }
}

fn copy(b: &mut Build<'_>, to: Value, from: Value, bytes: u64) {
    let args = [to, from, b.i32(bytes.into()), b.f.bool(false)];
    b.call("memcpy", TypeId::VOID, &args);
}

fn pass_in_buffer(f: &mut Function, call: InstId, fixed: usize) {
    let (old, mut bytes, mut slots) = (f[call].clone(), 0u64, Vec::new());
    for (index, &argument) in old.args().iter().enumerate().skip(fixed) {
        let pointee = old.arg_attrs(index).ty("byval").or(old.arg_attrs(index).ty("byref"));
        let (offset, size) =
            (bytes.next_multiple_of(SLOT_ALIGN), f.cx.alloc_size(pointee.unwrap_or(f.type_of(argument))));
        slots.push((argument, offset, pointee.map(|_| size)));
        bytes = offset + size;
    }
    let (allocated, private, flat) =
        (f.cx.array_type(TypeId::I8, bytes.max(1)), f.cx.ptr_type(PRIVATE), f.cx.ptr_type(FLAT));
    let first = f.insts(f.entry()).find(|&inst| !matches!(f[inst].op, Op::Alloca { .. })).unwrap_or(call);
    let mut b = Build::before(f, first);
    let one = b.i32(1);
    let buffer = b.op(Op::Alloca { allocated, align: SLOT_ALIGN }, private, &[one]);

    let mut b = Build::before(f, call);
    for (argument, offset, copied) in slots {
        let slot = b.ptr_add(buffer, i128::from(offset), IN_BOUNDS | Flags::NUW);
        match copied {
            Some(size) => copy(&mut b, slot, argument, size),
            None => _ = b.store(argument, slot, MemoryAccess::plain(SLOT_ALIGN)),
        }
    }
    let (address, callee) = (b.cast(AddrSpaceCast, buffer, flat), &old.operands()[old.args().len()..]);
    let mut new = Inst::new(old.op, old.ty, &[&old.args()[..fixed], &[address], callee].concat());
    new.call = old.call.clone();
    if let Some(site) = new.call.as_mut().map(Arc::make_mut) {
        (site.fixed_args, site.tail) = (None, TailKind::None);
        site.arg_attrs.truncate(fixed);
    }
    let new = b.insert(new);
    f.replace_all_uses(call, new.into());
}
