//! `amdgpu-printf-runtime-binding`: OpenCL's `printf` writes its arguments to a buffer, and the host formats them.

use std::fmt::Write;
use std::sync::Arc;

use wavebolt_ir::{Attributes, FuncId, Md, MdNode, Param};

use crate::analysis::address::underlying_object;
use crate::prelude::*;
use crate::tools::cfg::guard;

const CONVERSIONS: &[u8] = b"cdieEfFgGaAosuxXp";

/// The `printf` to bind. HIP has its own, through host calls.
pub fn declared(module: &Module) -> Option<FuncId> {
    let is_opencl = module.function_named("__ockl_hostcall_internal").is_none() && module.flag("openmp").is_none();
    module.function_named("printf").filter(|&id| is_opencl && !module.functions[id].has_body())
}

pub fn run(module: &mut Module, printf: FuncId) {
    let mut allocate = Function::new(module.cx.clone(), "__printf_alloc".into());
    allocate.ret = module.cx.ptr_type(GLOBAL);
    allocate.params.push(Param::new(TypeId::I32, None, Attributes::default()));
    let (allocate, mut formats) = (module.functions.push(allocate), Vec::new());
    for id in module.functions.keys() {
        let f = &module.functions[id];
        let is_printf =
            |&inst: &InstId| f[inst].op == Op::Call(Callee::Function(printf)) && !f[inst].call_attrs().has("nobuiltin");
        let texts = |call| f[call].args().iter().map(|&argument| text_at(module, f, argument)).collect::<Vec<_>>();
        for (call, texts) in f.all_insts().filter(is_printf).map(|call| (call, texts(call))).collect::<Vec<_>>() {
            let Some(Some(format)) = texts.first() else { continue };
            let number = formats.len() + 1;
            let description = module.edit_function(id, |f| bind(f, call, allocate, number, format, &texts));
            let description = Md::String(module.cx.symbol(&description));
            formats.push(module.cx.add_node(MdNode::Tuple([description].into())));
        }
    }
    module.named_metadata.push(("llvm.printf.fmts".into(), formats));
    module.share_context();
}

/// The constant string that `pointer` names, without its terminator.
fn text_at(module: &Module, f: &Function, pointer: Value) -> Option<Vec<u8>> {
    let Constant::Global(id) = f.cx[underlying_object(f, pointer).as_const()?] else { return None };
    let start = usize::try_from(crate::analysis::address::Address::of(f, pointer).offset).ok()?;
    match &module.cx[module.globals[id].initializer?] {
        Constant::Bytes(bytes) => Some(bytes.get(start..)?.iter().copied().take_while(|&byte| byte != 0).collect()),
        Constant::Zero => Some(Vec::new()),
        _ => None,
    }
}

/// The letter that ends each conversion.
fn conversions(format: &[u8]) -> Vec<u8> {
    let mut is_open = false;
    let closes = |&byte: &u8| {
        let closes = is_open && CONVERSIONS.contains(&byte);
        is_open = !closes && is_open != (byte == b'%');
        closes
    };
    format.iter().copied().filter(closes).collect()
}

/// What is stored for one argument.
fn stored(b: &mut Build<'_>, argument: Value, conversion: u8, text: Option<&[u8]>) -> Vec<Value> {
    let ty = b.ty(argument);
    let narrower = b.f.def(argument).filter(|inst| inst.op == Op::Cast(FpExt)).map(|inst| inst.operand(0));
    if conversion == b's' && b.f.space(argument) == Some(CONSTANT) {
        let bytes = [text.unwrap_or(b"???"), &[0]].concat();
        let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | i128::from(byte));
        return bytes.chunks(4).map(|chunk| b.i32(word(chunk))).collect();
    }
    vec![match narrower.filter(|&source| conversion == b'f' && b.ty(source) == TypeId::FLOAT) {
        Some(source) => source,
        None if conversion == b'f' && ty == TypeId::DOUBLE && argument.as_const().is_some() => {
            b.cast(FpTrunc, argument, TypeId::FLOAT)
        }
        None if !b.f.cx.alloc_size(ty).is_multiple_of(4) => {
            let own = b.f.cx.int_type(b.f.cx.scalar_bits(ty));
            let [own, wide] = [own, TypeId::I32].map(|scalar| b.f.cx.with_scalar(ty, scalar));
            let bits = b.cast(BitCast, argument, own);
            b.resize(bits, wide, !b"xXuo".contains(&conversion))
        }
        None => argument,
    }]
}

/// Replaces `call`, and returns the line that tells the host how to read the buffer.
fn bind(
    f: &mut Function,
    call: InstId,
    allocate: FuncId,
    number: usize,
    format: &[u8],
    texts: &[Option<Vec<u8>>],
) -> String {
    let (arguments, mut b) = (f[call].args()[1..].to_vec(), Build::before(f, call));
    let (mut values, mut sizes) = (vec![b.i32(number as i128)], Vec::new());
    for ((argument, conversion), text) in arguments.into_iter().zip(conversions(format)).zip(&texts[1..]) {
        let parts = stored(&mut b, argument, conversion, text.as_deref());
        sizes.push(parts.iter().map(|&part| b.f.cx.alloc_size(b.ty(part))).sum::<u64>());
        values.extend(parts);
    }
    let (pointer, bytes) = (b.f.cx.ptr_type(GLOBAL), b.i32((4 + sizes.iter().sum::<u64>()).into()));
    let mut request = Inst::new(Op::Call(Callee::Function(allocate)), pointer, &[bytes]);
    request.call = Some(Arc::default());
    let (mut place, null): (Value, Value) = (b.insert(request).into(), b.f.cx.const_zero(pointer).into());
    let has_room = b.icmp(Ne, place, null);

    let end = guard(f, call, has_room, ["", ""]);
    let mut b = Build::before(f, end);
    for value in values {
        let ty = b.ty(value);
        b.store(value, place, MemoryAccess::plain(b.f.cx.abi_align(ty)));
        place = b.ptr_add(place, i128::from(b.f.cx.alloc_size(ty)), Flags::empty());
    }
    let mut b = Build::before(f, call);
    let (failed, ty) = (b.xor(has_room, -1), b.ty(call.into()));
    let result = if b.f.is_unused(call) { failed } else { b.resize(failed, ty, true) };
    f.replace(call, result);

    let mut description = format!("{number}:{}:", sizes.len());
    sizes.iter().for_each(|size| _ = write!(description, "{size}:"));
    for letter in String::from_utf8_lossy(format).chars() {
        match "\x07\x08\x0c\n\r\x0b:".find(letter) {
            Some(index) => description.extend(["\\", ["a", "b", "f", "n", "r", "v", "72"][index]]),
            None => description.push(letter),
        }
    }
    description
}
