//! The metadata from which the HSA runtime learns how to launch each kernel.

use wavebolt_ir::{Context, MdId, Module};
use wavebolt_mir::{Feature, Generation};

use super::arguments::Segment;
use super::program::Program;
use super::text::Text;
use super::yaml::Yaml;

pub fn print(module: &Module, programs: &[Program<'_>], target_id: &str, version: u32, out: &mut Text) {
    let formats = module
        .named_metadata("llvm.printf.fmts")
        .iter()
        .filter_map(|&node| module.cx.md_string(wavebolt_ir::Md::Node(node)));
    let formats: Vec<Yaml> = formats.map(Yaml::text).collect();
    let kernels = programs.iter().filter(|program| program.function.ir.conv.is_kernel());
    let mut document = Yaml::map([
        ("amdhsa.kernels", Yaml::List(kernels.map(|program| kernel(module, program, !formats.is_empty())).collect())),
        ("amdhsa.target", Yaml::text(target_id)),
        ("amdhsa.version", Yaml::List(vec![1u32.into(), (version.min(5) - 3).into()])),
    ]);
    if !formats.is_empty() {
        document.set("amdhsa.printf", Yaml::List(formats));
    }
    line!(out, "\t.amdgpu_metadata");
    document.print_document(out);
    line!(out, "");
    line!(out, "\t.end_amdgpu_metadata");
}

fn numbers(cx: &Context, node: MdId) -> Yaml {
    Yaml::List(cx.md_operands(node).iter().filter_map(|&operand| cx.md_int(operand)).map(Yaml::from).collect())
}

fn kernel(module: &Module, program: &Program<'_>, prints: bool) -> Yaml {
    let (function, info, segment) = (&program.function.ir, program.info, Segment::of(program));
    let mut kernel = Yaml::map([
        (".name", Yaml::text(&function.name)),
        (".symbol", Yaml::text(&format!("{}.kd", function.name))),
        (".kernarg_segment_size", segment.bytes.into()),
        (".kernarg_segment_align", segment.align.into()),
        (".group_segment_fixed_size", info.lds_bytes.into()),
        (".private_segment_fixed_size", program.totals.stack_bytes.into()),
        (".max_flat_workgroup_size", info.workgroup_size.1.into()),
        (".wavefront_size", program.target.wave_size().into()),
        (".sgpr_count", program.sgprs.into()),
        (".vgpr_count", program.vgprs.into()),
        (".sgpr_spill_count", info.spilled_sgprs.into()),
        (".vgpr_spill_count", info.spilled_vgprs.into()),
        (".args", Yaml::List(segment.describe(program, prints))),
    ]);
    let is_recent = info.options.code_object_version >= 5;
    let has_wgp_mode = program.since(Generation::Gfx10) && !program.target.has(Feature::Gfx1250Insts);
    let attached = |kind| function.metadata.get(&function.cx, kind).map(|node| numbers(&function.cx, node));
    let opencl = module.named_metadata("opencl.ocl.version").first();
    for (key, value) in [
        (".uses_dynamic_stack", is_recent.then(|| program.has_dynamic_stack().into())),
        (".workgroup_processor_mode", (is_recent && has_wgp_mode).then(|| u32::from(program.is_wgp_mode()).into())),
        (
            ".uniform_work_group_size",
            (is_recent && function.attrs.is_true("uniform-work-group-size")).then(|| 1u32.into()),
        ),
        (".agpr_count", program.target.has(Feature::MaiInsts).then(|| program.totals.agprs.into())),
        (".reqd_workgroup_size", attached("reqd_work_group_size")),
        (".workgroup_size_hint", attached("work_group_size_hint")),
        (".language", opencl.map(|_| Yaml::text("OpenCL C"))),
        (".language_version", opencl.map(|&node| numbers(&module.cx, node))),
    ] {
        value.into_iter().for_each(|value| kernel.set(key, value));
    }
    let limits = function.attrs.numbers("amdgpu-max-num-workgroups").unwrap_or_default();
    for (axis, limit) in "xyz".chars().zip(limits).filter(|entry| !matches!(entry.1, 0 | u32::MAX)) {
        kernel.set(&format!(".max_num_workgroups_{axis}"), limit.into());
    }
    kernel
}
