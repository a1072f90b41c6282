//! `amd_kernel_code_t`, the header that stands before a Mesa kernel's first instruction.

use wavebolt_mir::Input::*;

use super::arguments::Segment;
use super::program::Program;
use super::text::Text;

/// The fields of the two resource registers: name, first bit and width.
#[rustfmt::skip]
const RESOURCES: [(&str, u32, u32); 22] = [
    ("granulated_workitem_vgpr_count", 0, 6), ("granulated_wavefront_sgpr_count", 6, 4), ("priority", 10, 2),
    ("float_mode", 12, 8), ("priv", 20, 1), ("enable_dx10_clamp", 21, 1), ("debug_mode", 22, 1),
    ("enable_ieee_mode", 23, 1), ("enable_wgp_mode", 29, 1), ("enable_mem_ordered", 30, 1),
    ("enable_fwd_progress", 31, 1), ("enable_sgpr_private_segment_wave_byte_offset", 32, 1), ("user_sgpr_count", 33, 5),
    ("enable_trap_handler", 38, 1), ("enable_sgpr_workgroup_id_x", 39, 1), ("enable_sgpr_workgroup_id_y", 40, 1),
    ("enable_sgpr_workgroup_id_z", 41, 1), ("enable_sgpr_workgroup_info", 42, 1), ("enable_vgpr_workitem_id", 43, 2),
    ("enable_exception_msb", 45, 2), ("granulated_lds_size", 47, 9), ("enable_exception", 56, 7),
];

pub fn print(program: &Program<'_>, out: &mut Text) {
    let (target, segment) = (program.target, Segment::of(program));
    let [major, minor, stepping] = version(target.processor().name);
    let versions = [
        ("amd_code_version_major", 1),
        ("amd_code_version_minor", 2),
        ("amd_machine_kind", 1),
        ("amd_machine_version_major", major),
        ("amd_machine_version_minor", minor),
        ("amd_machine_version_stepping", stepping),
        ("kernel_code_entry_byte_offset", 256),
        ("kernel_code_prefetch_byte_size", 0),
    ];
    let registers = u64::from(program.compute_rsrc2()) << 32 | u64::from(program.rsrc1());
    let resources = RESOURCES.map(|(name, first, width)| (name, (registers >> first) as u32 & ((1 << width) - 1)));
    let loads = |input| u32::from(program.has(input));
    let properties = [
        ("enable_sgpr_private_segment_buffer", loads(PrivateSegmentBuffer)),
        ("enable_sgpr_dispatch_ptr", loads(DispatchPtr)),
        ("enable_sgpr_queue_ptr", loads(QueuePtr)),
        ("enable_sgpr_kernarg_segment_ptr", loads(KernargSegmentPtr)),
        ("enable_sgpr_dispatch_id", loads(DispatchId)),
        ("enable_sgpr_flat_scratch_init", loads(FlatScratchInit)),
        ("enable_sgpr_private_segment_size", 0),
        ("enable_sgpr_grid_workgroup_count_x", 0),
        ("enable_sgpr_grid_workgroup_count_y", 0),
        ("enable_sgpr_grid_workgroup_count_z", 0),
        ("enable_wavefront_size32", target.is_wave32().into()),
        ("enable_ordered_append_gds", 0),
        ("private_element_size", target.max_private_element_size().ilog2() - 1),
        ("is_ptr64", 1),
        ("is_dynamic_callstack", program.has_dynamic_stack().into()),
        ("is_debug_enabled", 0),
        ("is_xnack_enabled", target.xnack().may_be_on().into()),
        ("workitem_private_segment_byte_size", program.totals.stack_bytes),
        ("workgroup_group_segment_byte_size", program.info.lds_bytes),
        ("gds_segment_byte_size", 0),
        ("kernarg_segment_byte_size", segment.bytes as u32),
        ("workgroup_fbarrier_count", 0),
        ("wavefront_sgpr_count", program.sgprs),
        ("workitem_vgpr_count", program.vgprs),
        ("reserved_vgpr_first", 0),
        ("reserved_vgpr_count", 0),
        ("reserved_sgpr_first", 0),
        ("reserved_sgpr_count", 0),
        ("debug_wavefront_private_segment_offset_sgpr", 0),
        ("debug_private_segment_buffer_sgpr", 0),
        ("kernarg_segment_alignment", segment.align.max(16).ilog2()),
        ("group_segment_alignment", 4),
        ("private_segment_alignment", 4),
        ("wavefront_size", target.wave_size().ilog2()),
    ];
    line!(out, "\t.amd_kernel_code_t");
    for (field, value) in versions.iter().chain(&resources).chain(&properties) {
        line!(out, "\t\t{field} = {value}");
    }
    line!(out, "\t\tcall_convention = -1");
    line!(out, "\t\truntime_loader_kernel_symbol = 0");
    line!(out, "\t.end_amd_kernel_code_t");
}

/// The three numbers in a name such as `gfx90a`.
fn version(name: &str) -> [u32; 3] {
    let number = name.strip_prefix("gfx").and_then(|digits| u32::from_str_radix(digits, 16).ok()).unwrap_or(0);
    [(number >> 12) * 10 + (number >> 8 & 15), number >> 4 & 15, number & 15]
}
