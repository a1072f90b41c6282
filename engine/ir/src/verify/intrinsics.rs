//! Checks a call against the intrinsic's signature.

use smallvec::SmallVec;

use super::Check;
use crate::intrinsic::is_overload;
use crate::{Constant, Context, Function, Inst, Intrinsic, Type, TypeId};

type Types = SmallVec<[TypeId; 4]>;

/// The call's results: none, one, or the fields of a structure if the intrinsic has several.
fn result_types(cx: &Context, inst: &Inst, intrinsic: Intrinsic) -> Types {
    match &cx[inst.ty] {
        Type::Void => Types::new(),
        Type::Struct { fields, .. } if intrinsic.result_patterns().count() > 1 => fields[..].into(),
        _ => [inst.ty][..].into(),
    }
}

/// The types that a call gives to the intrinsic's overloaded results and parameters.
pub(crate) fn overloaded_types(func: &Function, inst: &Inst, intrinsic: Intrinsic) -> Types {
    let results = intrinsic.result_patterns().zip(result_types(&func.cx, inst, intrinsic));
    let params = intrinsic.param_patterns().zip(inst.args().iter().map(|&arg| func.type_of(arg)));
    results.chain(params).filter(|&(pattern, _)| is_overload(pattern)).map(|(_, ty)| ty).collect()
}

pub(super) fn check_call(func: &Function, inst: &Inst, intrinsic: Intrinsic) -> Check {
    let cx = &func.cx;
    let fixed = intrinsic.param_patterns().take_while(|&pattern| pattern != "...").count();
    let is_variadic = intrinsic.param_patterns().nth(fixed).is_some();
    if inst.args().len() < fixed || (inst.args().len() > fixed && !is_variadic) {
        return Err(format!("{intrinsic:?} takes {fixed} arguments, not {}", inst.args().len()));
    }
    let overloads = overloaded_types(func, inst, intrinsic);
    let results = result_types(cx, inst, intrinsic);
    let results_fit = intrinsic.result_patterns().zip(&results).all(|(pattern, &ty)| fits(cx, pattern, ty, &overloads));
    if !results_fit || results.len() != intrinsic.result_patterns().count() {
        return Err(format!("{intrinsic:?} cannot return '{}'", cx.type_name(inst.ty)));
    }
    for (number, (pattern, &arg)) in (1..).zip(intrinsic.param_patterns().zip(inst.args())) {
        let ty = func.type_of(arg);
        if !fits(cx, pattern.trim_start_matches('#'), ty, &overloads) {
            return Err(format!("argument {number} of {intrinsic:?} cannot have type '{}'", cx.type_name(ty)));
        }
        let is_number = arg.as_const().is_some_and(|arg| matches!(cx[arg], Constant::Int(_) | Constant::Float(_)));
        if pattern.starts_with('#') && !is_number {
            return Err(format!("argument {number} of {intrinsic:?} must be a constant"));
        }
    }
    Ok(())
}

fn fits(cx: &Context, pattern: &str, ty: TypeId, overloads: &[TypeId]) -> bool {
    match pattern {
        "i32" => ty == TypeId::I32,
        "any" | "?" | "..." => true,
        "int" => cx.is_int_or_int_vector(ty),
        "float" => cx.is_float_or_float_vector(ty),
        "vector" => cx.vector_len(ty).is_some(),
        "ptr" => cx.is_pointer(ty),
        _ => match pattern.strip_prefix('=') {
            Some(number) => number.parse().ok().and_then(|n: usize| overloads.get(n)).is_none_or(|&same| same == ty),
            None => mangle(cx, ty) == pattern,
        },
    }
}

/// A type as it is spelled in an intrinsic's name.
pub(crate) fn mangle(cx: &Context, ty: TypeId) -> String {
    match &cx[ty] {
        Type::BFloat => "bf16".into(),
        Type::Half | Type::Float | Type::Double | Type::Fp128 => format!("f{}", cx.size_in_bits(ty)),
        Type::Ptr(space) => format!("p{space}"),
        Type::Vector { element, len } => format!("v{len}{}", mangle(cx, *element)),
        Type::Array { element, len } => format!("a{len}{}", mangle(cx, *element)),
        Type::Struct { name: Some(name), .. } => format!("s_{}s", cx.text(*name)),
        Type::Struct { fields, .. } => format!("sl_{}s", fields.iter().map(|&ty| mangle(cx, ty)).collect::<String>()),
        _ => cx.type_name(ty),
    }
}
