//! What a function's attributes and calling convention tell the machine passes.

use wavebolt_ir::{Attributes, CallingConv, Function, Loc, TypeId};
use wavebolt_mir::{CallingConvention, Denormals, Error, Generation, MachineFunction, Result};

use super::origin_of;
use crate::graph::Flags;

pub fn convention_of(conv: CallingConv, loc: Loc) -> Result<CallingConvention> {
    use CallingConvention as To;
    Ok(match conv {
        CallingConv::Kernel | CallingConv::SpirKernel => To::Kernel,
        CallingConv::Vs => To::Vertex,
        CallingConv::Ls => To::Local,
        CallingConv::Hs => To::Hull,
        CallingConv::Es => To::Export,
        CallingConv::Gs => To::Geometry,
        CallingConv::Ps => To::Pixel,
        CallingConv::Cs => To::Compute,
        CallingConv::Gfx => To::Gfx,
        CallingConv::CsChain => To::Chain,
        CallingConv::CsChainPreserve => To::ChainPreserve,
        CallingConv::GfxWholeWave => {
            return Err(Error::not_built(origin_of(loc), format!("the {} calling convention", conv.keyword())));
        }
        _ => To::C,
    })
}

pub(super) fn float_flags(attrs: &Attributes) -> Flags {
    const NAMES: [(&str, Flags); 3] = [
        ("no-nans-fp-math", Flags::NO_NANS),
        ("no-infs-fp-math", Flags::NO_INFS),
        ("no-signed-zeros-fp-math", Flags::NO_SIGNED_ZEROS),
    ];
    NAMES.iter().filter(|(name, _)| attrs.is_true(name)).map(|entry| entry.1).collect()
}

/// A mode written as `output[,input]`.
fn denormals(text: &str) -> Denormals {
    let (output, input) = text.split_once(',').unwrap_or((text, text));
    let keeps = |mode| !matches!(mode, "preserve-sign" | "positive-zero");
    Denormals { input: keeps(input), output: keeps(output) }
}

pub(super) fn read(ir: &Function, machine: &mut MachineFunction) {
    let (attrs, target, info) = (&ir.attrs, machine.target, &mut machine.info);
    let switch = |name| attrs.string(name).map(|value| value == "true");
    info.origin = origin_of(ir.loc);
    info.returns_void = ir.ret == TypeId::VOID;

    let has_mode_bits = target.generation() < Generation::Gfx12;
    info.mode.ieee = switch("amdgpu-ieee").filter(|_| has_mode_bits).unwrap_or(info.mode.ieee);
    info.mode.dx10_clamp = switch("amdgpu-dx10-clamp").filter(|_| has_mode_bits).unwrap_or(info.mode.dx10_clamp);
    info.mode.f64_f16 = denormals(attrs.string("denormal-fp-math").unwrap_or_default());
    info.mode.f32 = attrs.string("denormal-fp-math-f32").map_or(info.mode.f64_f16, denormals);
    info.no_signed_zeros = attrs.is_true("no-signed-zeros-fp-math");

    if let Some(&[least @ 1..=1024, most @ 1..=1024]) =
        attrs.numbers("amdgpu-flat-work-group-size").as_deref().filter(|it| it.is_sorted())
    {
        info.workgroup_size = (least, most);
    }
    let waves =
        attrs.numbers("amdgpu-waves-per-eu").and_then(|numbers| Some((*numbers.first()?, numbers.get(1).copied())));
    let reserved_lds = attrs.number("amdgpu-lds-size").unwrap_or(0);
    info.settle_waves_per_eu(&target, waves, reserved_lds);
    (info.lds_bytes, info.gds_bytes) = (reserved_lds, attrs.number("amdgpu-gds-size").unwrap_or(0));
    info.lds_bytes = attrs.number(wavebolt_prepare::PROMOTED_LDS_END).unwrap_or(reserved_lds);
    info.requested_sgprs = attrs.number("amdgpu-num-sgpr").filter(|&count| count > 0);
    info.requested_vgprs = attrs.number("amdgpu-num-vgpr").filter(|&count| count > 0);
    info.requested_agprs = attrs.number("amdgpu-agpr-alloc");
    info.memory_bound = attrs.is_true("amdgpu-memory-bound");
    info.wave_limiter = attrs.is_true("amdgpu-wave-limiter");

    info.ps_input_addr = attrs.number("InitialPSInputAddr").unwrap_or(0);
    info.wqm_outputs = attrs.has("amdgpu-ps-wqm-outputs");
    info.color_export = attrs.number("amdgpu-color-export").map_or(info.color_export, |value| value != 0);
    info.depth_export = attrs.number("amdgpu-depth-export").is_some_and(|value| value != 0);
    info.git_ptr_high = attrs.number("amdgpu-git-ptr-high").unwrap_or(u32::MAX);
    info.wants_realignment = attrs.has("stackrealign") || attrs.has("alignstack");
    info.uses_dynamic_lds = attrs.has(wavebolt_prepare::CALLEES_USE_DYNAMIC_LDS);
    info.no_return = attrs.has("noreturn");
    info.optimize_for_size = attrs.has("optsize") || attrs.has("minsize");
    info.skip_optimizations = attrs.has("optnone");
    info.is_strict_fp = attrs.has("strictfp");
    info.dynamic_vgpr_block = attrs
        .string("amdgpu-dynamic-vgpr-block-size")
        .and_then(|size| size.parse().ok())
        .filter(|size| matches!(size, 16 | 32))
        .unwrap_or(0);
    info.wants_frame_pointer = attrs.string("frame-pointer") == Some("all");
}
