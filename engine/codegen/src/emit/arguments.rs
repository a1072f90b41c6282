//! A kernel's argument segment: where its own arguments lie, and the hidden ones that the runtime appends.

use wavebolt_ir::{Function, Param, TypeId, addrspace};
use wavebolt_mir::{Feature, Input, Os};

use super::program::Program;
use super::yaml::Yaml;

pub struct Segment {
    pub bytes: u64,
    pub align: u64,
    /// The offset of each parameter.
    offsets: Vec<u64>,
    hidden_offset: u64,
    hidden_bytes: u64,
}

/// From code object version 5: kind, offset, size, and the attribute that leaves it out.
#[rustfmt::skip]
const HIDDEN: &[(&str, u64, u64, &str)] = &[
    ("block_count_x", 0, 4, ""), ("block_count_y", 4, 4, ""), ("block_count_z", 8, 4, ""),
    ("group_size_x", 12, 2, ""), ("group_size_y", 14, 2, ""), ("group_size_z", 16, 2, ""),
    ("remainder_x", 18, 2, ""), ("remainder_y", 20, 2, ""), ("remainder_z", 22, 2, ""),
    ("global_offset_x", 40, 8, ""), ("global_offset_y", 48, 8, ""), ("global_offset_z", 56, 8, ""),
    ("grid_dims", 64, 2, ""), ("printf_buffer", 72, 8, ""), ("hostcall_buffer", 80, 8, "amdgpu-no-hostcall-ptr"),
    ("multigrid_sync_arg", 88, 8, "amdgpu-no-multigrid-sync-arg"), ("heap_v1", 96, 8, "amdgpu-no-heap-ptr"),
    ("default_queue", 104, 8, "amdgpu-no-default-queue"), ("completion_action", 112, 8, "amdgpu-no-completion-action"),
    ("dynamic_lds_size", 120, 4, ""), ("private_base", 192, 4, ""), ("shared_base", 196, 4, ""), ("queue_ptr", 200, 8, ""),
];

/// In version 4, eight bytes each. One that is left out becomes `hidden_none`.
const HIDDEN_V4: [&str; 7] = [
    "global_offset_x",
    "global_offset_y",
    "global_offset_z",
    "hostcall_buffer",
    "default_queue",
    "completion_action",
    "multigrid_sync_arg",
];

fn stored_type(param: &Param) -> TypeId {
    param.attrs.ty("byref").unwrap_or(param.ty)
}

impl Segment {
    pub fn of(program: &Program<'_>) -> Segment {
        let (function, os) = (&program.function.ir, program.target.os());
        let (mut end, mut align, mut offsets) = (0, 4, Vec::new());
        for param in function.params.iter().filter(|param| !param.attrs.has("amdgpu-hidden-argument")) {
            let stated = param.attrs.int("align").filter(|_| param.attrs.has("byref"));
            let own_align = stated.unwrap_or(function.cx.abi_align(stored_type(param)));
            offsets.push(u64::next_multiple_of(end, own_align));
            end = offsets[offsets.len() - 1]
                .saturating_add(function.cx.alloc_size(stored_type(param)))
                .min(u32::MAX.into());
            align = own_align.max(align);
        }
        let version = program.info.options.code_object_version;
        let hidden_bytes =
            u64::from(wavebolt_prepare::analysis::implicit_argument_bytes(function, program.target, version));
        let hidden_offset = end.next_multiple_of(if os == Os::AmdHsa { 8 } else { 4 });
        let bytes = if hidden_bytes == 0 { end } else { hidden_offset + hidden_bytes }.next_multiple_of(4);
        let align = if hidden_bytes != 0 && os == Os::AmdHsa { align.max(8) } else { align };
        Segment { bytes, align, offsets, hidden_offset, hidden_bytes }
    }

    /// The `.args` of the HSA metadata.
    pub fn describe(&self, program: &Program<'_>, prints: bool) -> Vec<Yaml> {
        let function = &program.function.ir;
        let own = self.offsets.iter().enumerate().map(|(index, &offset)| describe_param(function, index, offset));
        let is_present = |kind: &str| match kind {
            "printf_buffer" => prints,
            "dynamic_lds_size" => program.info.uses_dynamic_lds,
            "private_base" | "shared_base" => !program.target.has(Feature::ApertureRegs),
            "queue_ptr" => program.has(Input::QueuePtr),
            _ => !HIDDEN.iter().any(|entry| entry.0 == kind && function.attrs.has(entry.3)),
        };
        let hidden: Vec<(&str, u64, u64)> = if program.info.options.code_object_version >= 5 {
            HIDDEN
                .iter()
                .filter(|entry| self.hidden_bytes != 0 && is_present(entry.0))
                .map(|entry| (entry.0, entry.1, entry.2))
                .collect()
        } else {
            let named = |kind| {
                if kind == "hostcall_buffer" && prints {
                    "printf_buffer"
                } else if is_present(kind) {
                    kind
                } else {
                    "none"
                }
            };
            HIDDEN_V4
                .into_iter()
                .zip(0..self.hidden_bytes / 8)
                .map(|(kind, index)| (named(kind), 8 * index, 8))
                .collect()
        };
        let describe = |(kind, offset, size): (&str, u64, u64)| {
            Yaml::map([
                (".offset", (self.hidden_offset + offset).into()),
                (".size", size.into()),
                (".value_kind", Yaml::text(&format!("hidden_{kind}"))),
            ])
        };
        own.chain(hidden.into_iter().map(describe)).collect()
    }
}

fn describe_param(function: &Function, index: usize, offset: u64) -> Yaml {
    let (cx, param) = (&function.cx, &function.params[index]);
    let opencl = |kind: &str| {
        cx.md_string(*cx.md_operands(function.metadata.get(cx, kind)?).get(index)?).filter(|text| !text.is_empty())
    };
    let (ty, qualifiers, base_type) = (
        stored_type(param),
        opencl("kernel_arg_type_qual").unwrap_or(""),
        opencl("kernel_arg_base_type").unwrap_or(""),
    );
    let space = cx.address_space(ty).filter(|_| cx.is_pointer(ty));
    let kind = match (base_type, space) {
        _ if qualifiers.contains("pipe") => "pipe",
        _ if base_type.starts_with("image") && base_type.ends_with("_t") => "image",
        ("sampler_t", _) => "sampler",
        ("queue_t", _) => "queue",
        (_, Some(addrspace::LOCAL)) => "dynamic_shared_pointer",
        (_, Some(_)) => "global_buffer",
        (_, None) => "by_value",
    };
    let mut entry =
        Yaml::map([(".offset", offset.into()), (".size", cx.alloc_size(ty).into()), (".value_kind", Yaml::text(kind))]);
    let space_name =
        space.and_then(|space| ["generic", "global", "region", "local", "constant", "private"].get(space as usize));
    let only = [("readonly", "read_only"), ("readnone", "read_only"), ("writeonly", "write_only")]
        .into_iter()
        .find(|entry| param.attrs.has(entry.0));
    for (key, text) in [
        (".name", opencl("kernel_arg_name").or(param.name.map(|name| cx.text(name)))),
        (".type_name", opencl("kernel_arg_type")),
        (".address_space", space_name.copied().filter(|_| matches!(kind, "global_buffer" | "dynamic_shared_pointer"))),
        (".access", opencl("kernel_arg_access_qual").filter(|&access| access != "none")),
        (".actual_access", only.filter(|_| param.attrs.has("noalias")).map(|entry| entry.1)),
    ] {
        text.into_iter().for_each(|text| entry.set(key, Yaml::text(text)));
    }
    if space == Some(addrspace::LOCAL) {
        entry.set(".pointee_align", param.attrs.int("align").unwrap_or(1).into());
    }
    for qualifier in qualifiers.split(' ').filter(|word| ["const", "restrict", "volatile", "pipe"].contains(word)) {
        entry.set(&format!(".is_{qualifier}"), true.into());
    }
    entry
}
