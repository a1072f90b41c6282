//! The register settings that graphics drivers take: Mesa's `.AMDGPU.config` pairs and PAL's pipeline metadata.

use std::collections::BTreeMap;

use wavebolt_mir::CallingConvention::*;
use wavebolt_mir::{CallingConvention, Generation};

use super::program::Program;
use super::text::Text;
use super::yaml::Yaml;

// Register numbers, in dwords.
const COMPUTE_TMPRING_SIZE: u32 = 0x2e18;
const SPI_PS_INPUT_ENA: u32 = 0xa1b3;
const SPI_PS_INPUT_ADDR: u32 = 0xa1b4;
const SPI_PS_IN_CONTROL: u32 = 0xa1b6;
const SPI_TMPRING_SIZE: u32 = 0xa1ba;
const VGT_SHADER_STAGES_EN: u32 = 0xa2d5;
const COMPUTE_DISPATCH_INITIATOR: u32 = 0x2e00;
/// Not registers: Mesa reads the spill counts from these.
const SPILLED_SGPRS: u32 = 1;
const SPILLED_VGPRS: u32 = 2;

/// A hardware stage's name, and its first resource register; the second follows that.
fn stage(convention: CallingConvention) -> (&'static str, u32) {
    match convention {
        Pixel => ("ps", 0x2c0a),
        Vertex => ("vs", 0x2c4a),
        Geometry => ("gs", 0x2c8a),
        Export => ("es", 0x2cca),
        Hull => ("hs", 0x2d0a),
        Local => ("ls", 0x2d4a),
        _ => ("cs", 0x2e12),
    }
}

fn pixel_settings(program: &Program<'_>) -> [(u32, u32); 3] {
    let extra_lds = program.lds_blocks().div_ceil(if program.since(Generation::Gfx11) { 2 } else { 1 });
    [
        (stage(Pixel).1 + 1, extra_lds << 8),
        (SPI_PS_INPUT_ENA, program.info.ps_input_enable),
        (SPI_PS_INPUT_ADDR, program.info.ps_input_addr),
    ]
}

pub fn print_config(program: &Program<'_>, out: &mut Text) {
    let (info, rsrc1, ring_size) = (program.info, stage(program.info.convention).1, program.scratch_blocks() << 12);
    let mut settings = match program.is_compute() {
        true => vec![(rsrc1, program.rsrc1()), (rsrc1 + 1, program.compute_rsrc2()), (COMPUTE_TMPRING_SIZE, ring_size)],
        false => vec![(rsrc1, program.vgpr_blocks() | program.sgpr_blocks() << 6), (SPI_TMPRING_SIZE, ring_size)],
    };
    if info.convention == Pixel {
        settings.extend(pixel_settings(program));
    }
    if !program.function.ir.conv.is_module_entry() {
        settings.iter_mut().for_each(|setting| setting.1 = 0);
    }
    out.section(".section\t.AMDGPU.config,\"\",@progbits");
    for (register, value) in
        settings.into_iter().chain([(SPILLED_SGPRS, info.spilled_sgprs), (SPILLED_VGPRS, info.spilled_vgprs)])
    {
        line!(out, "\t.long\t{}", 4 * register);
        line!(out, "\t.long\t{value}");
    }
}

fn pal_settings(program: &Program<'_>) -> Vec<(u32, String, u32)> {
    let (convention, (name, rsrc1)) = (program.info.convention, stage(program.info.convention));
    let is_compute = name == "cs";
    let title = |index| {
        if is_compute {
            format!("COMPUTE_PGM_RSRC{index}")
        } else {
            format!("SPI_SHADER_PGM_RSRC{index}_{}", name.to_uppercase())
        }
    };
    let rsrc2 = if is_compute { program.compute_rsrc2() } else { u32::from(program.scratch_blocks() != 0) };
    let mut settings = vec![(rsrc1, title(1), program.rsrc1()), (rsrc1 + 1, title(2), rsrc2)];
    if convention == Pixel {
        let titles = [title(2), "SPI_PS_INPUT_ENA".into(), "SPI_PS_INPUT_ADDR".into()];
        settings.extend(
            pixel_settings(program).into_iter().zip(titles).map(|((register, value), title)| (register, title, value)),
        );
    }
    let wave32 = match convention {
        Pixel => Some((SPI_PS_IN_CONTROL, "SPI_PS_IN_CONTROL", 15)),
        Hull => Some((VGT_SHADER_STAGES_EN, "VGT_SHADER_STAGES_EN", 21)),
        Geometry => Some((VGT_SHADER_STAGES_EN, "VGT_SHADER_STAGES_EN", 22)),
        Vertex => Some((VGT_SHADER_STAGES_EN, "VGT_SHADER_STAGES_EN", 23)),
        Compute => Some((COMPUTE_DISPATCH_INITIATOR, "COMPUTE_DISPATCH_INITIATOR", 15)),
        _ => None,
    };
    settings.extend(
        wave32.filter(|_| program.target.is_wave32()).map(|(register, title, bit)| (register, title.into(), 1 << bit)),
    );
    settings
}

pub fn print_pal(programs: &[Program<'_>], out: &mut Text) {
    let (mut stages, mut functions, mut registers) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::<String, u32>::new());
    for program in programs {
        let (name, convention) = (&program.function.ir.name, program.info.convention);
        let mut entry = Yaml::map([
            (".sgpr_count", Yaml::hex(program.granted_sgprs)),
            (".vgpr_count", Yaml::hex(program.granted_vgprs)),
        ]);
        if program.function.ir.conv.is_module_entry() {
            for (register, title, value) in pal_settings(program) {
                *registers.entry(format!("'{register:#x} ({title})'")).or_default() |= value;
            }
        }
        if convention.is_entry() {
            entry.set(".entry_point", Yaml::text(&format!("_amdgpu_{}_main", stage(convention).0)));
            entry.set(".entry_point_symbol", Yaml::text(name));
            entry.set(".scratch_memory_size", Yaml::hex(program.totals.stack_bytes.next_multiple_of(16)));
            stages.insert(format!(".{}", stage(convention).0), entry);
        } else if let (true, Yaml::Scalar(key)) = (convention.is_graphics(), Yaml::text(name)) {
            entry.set(".backend_stack_size", Yaml::hex(program.function.usage.scratch_bytes));
            entry.set(".stack_frame_size_in_bytes", Yaml::hex(program.function.usage.scratch_bytes));
            entry.set(".lds_size", Yaml::hex(program.info.lds_bytes));
            functions.insert(key, entry);
        }
    }
    let mut pipeline = Yaml::map([(
        ".registers",
        Yaml::Map(registers.into_iter().map(|(key, value)| (key, Yaml::hex(value))).collect()),
    )]);
    for (key, entries) in
        [(".hardware_stages", stages), (".shader_functions", functions)].into_iter().filter(|entry| !entry.1.is_empty())
    {
        pipeline.set(key, Yaml::Map(entries));
    }
    line!(out, "\t.amdgpu_pal_metadata");
    Yaml::map([("amdpal.pipelines", Yaml::List(vec![pipeline]))]).print_document(out);
    line!(out, "\t.end_amdgpu_pal_metadata");
}
