//! `amdgpu-remove-incompatible-functions`: a function that asks for instructions which its processor does not have is
//! left out, as device libraries hold versions for every processor. Calls to it are undefined.

use std::borrow::Cow;

use wavebolt_ir::{Callee, Diagnostic, Function, Module, Op, TypeId};
use wavebolt_mir::{Feature, Generation, Target};

use crate::Settings;

#[rustfmt::skip]
const CHECKED: [Feature; 18] = {
    use Feature::*;
    [
        Gfx11Insts, Gfx10Insts, Gfx9Insts, Gfx8Insts, Dpp, Insts16Bit, Dot1Insts, Dot2Insts, Dot3Insts, Dot4Insts,
        Dot5Insts, Dot6Insts, Dot7Insts, Dot8Insts, ExtendedImageInsts, SMemrealtime, SMemtimeInst, Gws,
    ]
};

fn missing_feature(function: &Function, settings: &Settings<'_>) -> Option<Feature> {
    let stated = function.attrs.string("target-features").filter(|_| !settings.options.override_function_targets)?;
    let cpu = function.attrs.string("target-cpu").unwrap_or(settings.target.processor().name);
    let plain =
        Target::new(settings.target.os(), cpu, "").ok().filter(|_| !cpu.is_empty() && !cpu.starts_with("generic"))?;
    let mut asked = stated.split(',').filter_map(|item| Feature::from_name(item.trim().strip_prefix('+')?));
    asked.find(|&feature| match feature {
        Feature::Wave32 => plain.generation() < Generation::Gfx10,
        _ => CHECKED.contains(&feature) && !plain.has(feature),
    })
}

pub fn remove<'a>(module: &'a Module, settings: &Settings<'_>, warnings: &mut Vec<Diagnostic>) -> Cow<'a, Module> {
    let mut kept = Cow::Borrowed(module);
    for (id, function) in module.functions.iter().filter(|(_, function)| function.has_body()) {
        let Some(feature) = missing_feature(function, settings) else { continue };
        let message = format!("left out: it asks for +{}, which its processor does not have", feature.name());
        warnings.push(Diagnostic::warning(function.loc, message).in_function(&function.name));
        kept.to_mut().functions[id].drop_body();
        for caller in module.functions.keys() {
            kept.to_mut().edit_function(caller, |f| {
                for call in
                    f.all_insts().filter(|&inst| f[inst].op == Op::Call(Callee::Function(id))).collect::<Vec<_>>()
                {
                    let operands: Vec<_> =
                        f[call].operands().to_vec().into_iter().chain([f.cx.const_zero(TypeId::PTR).into()]).collect();
                    let mut undefined = f[call].clone().with_operands(&operands);
                    undefined.op = Op::Call(Callee::Indirect);
                    let undefined = f.insert(wavebolt_ir::Position::Before(call), undefined);
                    f.replace(call, undefined.into());
                }
            });
        }
        kept.to_mut().share_context();
    }
    kept
}
