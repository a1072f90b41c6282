//! Checks a call against the intrinsic's signature.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::Check;
use crate::intrinsic::is_overload;
use crate::{Constant, Context, Function, Inst, Intrinsic, Type, TypeId};

/// The patterns of an intrinsic's results and then of its parameters, each with the type that a call gives it.
struct Typing {
    places: SmallVec<[(&'static str, TypeId); 16]>,
    results: usize,
    has_all_results: bool,
}

impl Typing {
    fn new(func: &Function, inst: &Inst, intrinsic: Intrinsic) -> Typing {
        let (stated, mut places) = (intrinsic.result_patterns().count(), SmallVec::new());
        // Several results are the fields of a structure.
        let results = match &func.cx[inst.ty] {
            Type::Void => &[],
            Type::Struct { fields, .. } if stated > 1 => &fields[..],
            _ => std::slice::from_ref(&inst.ty),
        };
        intrinsic.result_patterns().zip(results).for_each(|(pattern, &ty)| places.push((pattern, ty)));
        intrinsic
            .param_patterns()
            .zip(inst.args())
            .for_each(|(pattern, &arg)| places.push((pattern, func.type_of(arg))));
        Typing { places, results: stated.min(results.len()), has_all_results: stated == results.len() }
    }

    fn overloads(&self) -> impl Iterator<Item = TypeId> {
        self.places.iter().filter(|place| is_overload(place.0)).map(|place| place.1)
    }

    fn fits(&self, cx: &Context, pattern: &str, ty: TypeId) -> bool {
        match pattern {
            "i32" => ty == TypeId::I32,
            "any" | "?" | "..." => true,
            "int" => cx.is_int_or_int_vector(ty),
            "float" => cx.is_float_or_float_vector(ty),
            "vector" => cx.vector_len(ty).is_some(),
            "ptr" => cx.is_pointer(ty),
            _ => match pattern.strip_prefix('=') {
                Some(number) => number.parse().ok().and_then(|n| self.overloads().nth(n)).is_none_or(|same| same == ty),
                None => mangle(cx, ty) == pattern,
            },
        }
    }
}

/// The types that a call gives to the intrinsic's overloaded results and parameters.
pub(crate) fn overloaded_types(func: &Function, inst: &Inst, intrinsic: Intrinsic) -> Vec<TypeId> {
    Typing::new(func, inst, intrinsic).overloads().collect()
}

pub(super) fn check_call(func: &Function, inst: &Inst, intrinsic: Intrinsic) -> Check {
    let (cx, (fixed, is_variadic)) = (&func.cx, intrinsic.arity());
    if inst.args().len() < fixed || (inst.args().len() > fixed && !is_variadic) {
        return Err(format!("{intrinsic:?} takes {fixed} arguments, not {}", inst.args().len()));
    }
    let typing = Typing::new(func, inst, intrinsic);
    let (results, params) = typing.places.split_at(typing.results);
    if !typing.has_all_results || !results.iter().all(|&(pattern, ty)| typing.fits(cx, pattern, ty)) {
        return Err(format!("{intrinsic:?} cannot return '{}'", cx.type_name(inst.ty)));
    }
    for (number, (&(pattern, ty), &arg)) in (1..).zip(params.iter().zip(inst.args())) {
        if !typing.fits(cx, pattern.strip_prefix('#').unwrap_or(pattern), ty) {
            return Err(format!("argument {number} of {intrinsic:?} cannot have type '{}'", cx.type_name(ty)));
        }
        let is_number = |arg| matches!(cx[arg], Constant::Int(_) | Constant::Float(_));
        if pattern.starts_with('#') && !arg.as_const().is_some_and(is_number) {
            return Err(format!("argument {number} of {intrinsic:?} must be a constant"));
        }
    }
    Ok(())
}

/// A type as it is spelled in an intrinsic's name.
pub(crate) fn mangle(cx: &Context, ty: TypeId) -> Cow<'static, str> {
    /// By [`TypeId`], from `I1` on.
    const BUILT_IN: [&str; 12] = ["i1", "i8", "i16", "i32", "i64", "i128", "f16", "bf16", "f32", "f64", "f128", "p0"];
    let text = match &cx[ty] {
        _ if (TypeId::I1..=TypeId::PTR).contains(&ty) => return BUILT_IN[ty.as_u32() as usize - 1].into(),
        Type::Ptr(space) => format!("p{space}"),
        Type::Vector { element, len } => format!("v{len}{}", mangle(cx, *element)),
        Type::Array { element, len } => format!("a{len}{}", mangle(cx, *element)),
        Type::Struct { name: Some(name), .. } => format!("s_{}s", cx.text(*name)),
        Type::Struct { fields, .. } => format!("sl_{}s", fields.iter().map(|&ty| mangle(cx, ty)).collect::<String>()),
        _ => cx.type_name(ty),
    };
    text.into()
}
