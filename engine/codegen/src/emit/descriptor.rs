//! The HSA kernel descriptor, as the `.amdhsa_*` directives from which the assembler builds it.

use wavebolt_mir::Generation::*;
use wavebolt_mir::{Feature, Input};

use super::arguments::Segment;
use super::program::Program;
use super::text::Text;

const EXCEPTIONS: [&str; 7] = [
    "fp_ieee_invalid_op",
    "fp_denorm_src",
    "fp_ieee_div_zero",
    "fp_ieee_overflow",
    "fp_ieee_underflow",
    "fp_ieee_inexact",
    "int_div_zero",
];

pub fn print(program: &Program<'_>, name: &str, out: &mut Text) {
    out.section(".section\t.rodata,\"a\",@progbits");
    line!(out, "\t.p2align\t6, 0x0");
    line!(out, "\t.amdhsa_kernel {name}");
    for (_, field, value) in inputs(program).into_iter().chain(settings(program)).filter(|row| row.0) {
        line!(out, "\t\t.amdhsa_{field} {value}");
    }
    for exception in EXCEPTIONS {
        line!(out, "\t\t.amdhsa_exception_{exception} 0");
    }
    line!(out, "\t.end_amdhsa_kernel");
}

/// Whether the target has the field, its name and its value.
type Row = (bool, &'static str, u32);

fn inputs(program: &Program<'_>) -> Vec<Row> {
    let (info, target) = (program.info, program.target);
    let (is_architected, preloads) = (target.has(Feature::ArchitectedFlatScratch), target.has(Feature::KernargPreload));
    let loads = |input| u32::from(program.has(input));
    vec![
        (true, "group_segment_fixed_size", info.lds_bytes),
        (true, "private_segment_fixed_size", program.totals.stack_bytes),
        (true, "kernarg_size", Segment::of(program).bytes as u32),
        (true, "user_sgpr_count", info.user_sgprs),
        (!is_architected, "user_sgpr_private_segment_buffer", loads(Input::PrivateSegmentBuffer)),
        (true, "user_sgpr_dispatch_ptr", loads(Input::DispatchPtr)),
        (true, "user_sgpr_queue_ptr", loads(Input::QueuePtr)),
        (true, "user_sgpr_kernarg_segment_ptr", loads(Input::KernargSegmentPtr)),
        (true, "user_sgpr_dispatch_id", loads(Input::DispatchId)),
        (!is_architected, "user_sgpr_flat_scratch_init", loads(Input::FlatScratchInit)),
        (preloads, "user_sgpr_kernarg_preload_length", info.preloaded_kernarg_sgprs),
        (preloads, "user_sgpr_kernarg_preload_offset", 0),
        (true, "user_sgpr_private_segment_size", loads(Input::PrivateSegmentSize)),
        (program.since(Gfx10), "wavefront_size32", target.is_wave32().into()),
        (info.options.code_object_version >= 5, "uses_dynamic_stack", program.has_dynamic_stack().into()),
        (is_architected, "enable_private_segment", program.uses_scratch().into()),
        (!is_architected, "system_sgpr_private_segment_wavefront_offset", program.uses_scratch().into()),
        (true, "system_sgpr_workgroup_id_x", loads(Input::WorkgroupIdX)),
        (true, "system_sgpr_workgroup_id_y", loads(Input::WorkgroupIdY)),
        (true, "system_sgpr_workgroup_id_z", loads(Input::WorkgroupIdZ)),
        (true, "system_sgpr_workgroup_info", loads(Input::WorkgroupInfo)),
        (true, "system_vgpr_workitem_id", program.last_workitem_id()),
    ]
}

fn settings(program: &Program<'_>) -> Vec<Row> {
    let (info, target, totals) = (program.info, program.target, program.totals);
    let (is_gfx1250, shares_file) = (target.has(Feature::Gfx1250Insts), target.has(Feature::Gfx90aInsts));
    let most_lines = if program.since(Gfx12) { 255 } else { 63 };
    vec![
        (true, "next_free_vgpr", program.granted_vgprs),
        (true, "next_free_sgpr", program.granted_sgprs - program.extra_sgprs),
        (shares_file, "accum_offset", program.accum_offset()),
        (is_gfx1250, "named_barrier_count", totals.named_barriers.div_ceil(4)),
        (true, "reserve_vcc", totals.uses_vcc.into()),
        (
            program.since(Gfx7) && !target.has(Feature::ArchitectedFlatScratch),
            "reserve_flat_scratch",
            totals.uses_flat_scratch.into(),
        ),
        (
            info.options.code_object_version <= 5 && target.has(Feature::XnackSupport),
            "reserve_xnack_mask",
            target.xnack().may_be_on().into(),
        ),
        (true, "float_round_mode_32", 0),
        (true, "float_round_mode_16_64", 0),
        (true, "float_denorm_mode_32", program.denormal_modes()[0]),
        (true, "float_denorm_mode_16_64", program.denormal_modes()[1]),
        (!program.since(Gfx12), "dx10_clamp", info.mode.dx10_clamp.into()),
        (!program.since(Gfx12), "ieee_mode", info.mode.ieee.into()),
        (program.since(Gfx9), "fp16_overflow", 0),
        (shares_file, "tg_split", target.has(Feature::TgSplit).into()),
        (program.since(Gfx10) && !is_gfx1250, "workgroup_processor_mode", program.is_wgp_mode().into()),
        (program.since(Gfx10), "memory_ordered", 1),
        (program.since(Gfx10), "forward_progress", 1),
        (program.since(Gfx10) && !program.since(Gfx12), "shared_vgpr_count", 0),
        (program.since(Gfx11), "inst_pref_size", program.function.usage.code_bytes.div_ceil(128).min(most_lines)),
        (program.since(Gfx12), "round_robin_scheduling", 0),
    ]
}
