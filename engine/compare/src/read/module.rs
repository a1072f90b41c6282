//! The few facts that machine passes need from the IR at the top of a MIR file, read as text.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use wavebolt_mir::*;

#[derive(Default)]
pub(super) struct IrFunction<'a> {
    pub triple: &'a str,
    pub module: &'a str,
    pub signature: &'a str,
    attributes: &'a str,
    /// What follows the `=` of each named value.
    values: FxHashMap<&'a str, &'a str>,
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}

/// The size of a scalar, vector or array type.
fn size_of(ty: &str) -> Option<i64> {
    if let Some((count, element)) =
        ty.strip_prefix(['<', '[']).and_then(|inner| inner[..inner.len() - 1].split_once(" x "))
    {
        let size = count.parse::<i64>().ok()? * size_of(element)?;
        return Some(if ty.starts_with('<') { (size as u64).next_power_of_two() as i64 } else { size });
    }
    match ty {
        "half" | "bfloat" => Some(2),
        "float" | "ptr addrspace(3)" | "ptr addrspace(5)" => Some(4),
        _ if ty == "double" || ty.starts_with("ptr") => Some(8),
        _ => Some(ty.strip_prefix('i')?.parse::<u64>().ok()?.div_ceil(8).next_power_of_two() as i64),
    }
}

impl<'a> IrFunction<'a> {
    /// The functions that `module` defines, by name.
    pub fn all(module: &'a str) -> FxHashMap<&'a str, IrFunction<'a>> {
        let triple = between(module, "target triple = \"", "\"").unwrap_or("");
        let groups = &module[module.find("\n  attributes #").unwrap_or(module.len())..];
        let named = |text| {
            Some((
                between(text, "@", "(")?.trim_matches('"'),
                IrFunction { module, ..IrFunction::read(text, triple, groups) },
            ))
        };
        module.split("\n  define ").skip(1).filter_map(named).collect()
    }

    fn read(text: &'a str, triple: &'a str, groups: &'a str) -> IrFunction<'a> {
        let (signature, body) =
            text.split_once("\n  }").map_or(text, |split| split.0).split_once('\n').unwrap_or_default();
        let group = signature.rsplit_once(" #").and_then(|split| split.1.split(' ').next()).unwrap_or("");
        IrFunction {
            triple,
            module: "",
            signature,
            attributes: between(groups, &format!("attributes #{group} = "), "\n").unwrap_or(""),
            values: body.lines().filter_map(|line| line.trim().split_once(" = ")).collect(),
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        between(self.attributes, &format!("\"{name}\"=\""), "\"")
    }

    pub fn convention(&self) -> CallingConvention {
        use CallingConvention::*;
        #[rustfmt::skip]
        let names = [
            ("amdgpu_kernel", Kernel), ("spir_kernel", Kernel), ("amdgpu_ps", Pixel), ("amdgpu_vs", Vertex),
            ("amdgpu_gs", Geometry), ("amdgpu_cs", Compute), ("amdgpu_hs", Hull), ("amdgpu_es", Export),
            ("amdgpu_ls", Local), ("amdgpu_gfx", Gfx), ("amdgpu_cs_chain", Chain), ("amdgpu_cs_chain_preserve", ChainPreserve),
        ];
        let named = |word: &str| names.iter().find(|name| name.0 == word).map(|name| name.1);
        self.signature.split(' ').find_map(named).unwrap_or(C)
    }

    pub fn apply_attributes(&self, target: &Target, info: &mut FunctionInfo) {
        let pair = |name: &str| {
            let mut numbers = self.attribute(name)?.split(',').map(|number| {
                number.strip_prefix("0x").map_or(number.trim().parse::<u32>(), |hex| u32::from_str_radix(hex, 16)).ok()
            });
            Some((numbers.next()??, numbers.next().flatten()))
        };
        let first = |name: &str| pair(name).map(|pair| pair.0);
        if let Some((least @ 1.., Some(most @ ..=1024))) = pair("amdgpu-flat-work-group-size") {
            info.workgroup_size = (least, most);
        }
        info.settle_waves_per_eu(target, pair("amdgpu-waves-per-eu"), first("amdgpu-lds-size").unwrap_or(0));
        info.requested_sgprs = first("amdgpu-num-sgpr");
        info.requested_vgprs = first("amdgpu-num-vgpr");
        info.requested_agprs = first("amdgpu-agpr-alloc");
        info.git_ptr_high = first("amdgpu-git-ptr-high").unwrap_or(u32::MAX);
        info.color_export = first("amdgpu-color-export").map_or(info.color_export, |value| value != 0);
        info.depth_export = first("amdgpu-depth-export").is_some_and(|value| value != 0);
        info.wqm_outputs = self.attributes.contains("amdgpu-ps-wqm-outputs");
        info.no_flat_scratch = self.attributes.contains("amdgpu-no-flat-scratch-init");
        info.no_return = self.attributes.contains(" noreturn");
        info.optimize_for_size = self.attributes.contains(" optsize") || self.attributes.contains(" minsize");
        info.skip_optimizations = self.attributes.contains(" optnone");
        info.wants_realignment = self.attributes.contains("stackrealign") || self.attributes.contains("alignstack");
        info.is_strict_fp = self.attributes.contains(" strictfp");
        info.dynamic_vgpr_block = first("amdgpu-dynamic-vgpr-block-size").unwrap_or(0);
        info.wants_frame_pointer = self.attribute("frame-pointer") == Some("all");
    }

    /// Where the pointer `name` (`%p` or `@g`) points, and its constant offset from the location's base.
    pub fn locate(&self, name: &str) -> (Location, i64) {
        let (mut name, mut offset, mut variable_part) = (name, 0, 0u64);
        while let Some(rest) = self.values.get(name).and_then(|text| text.strip_prefix("getelementptr ")) {
            let rest = ["inbounds ", "nusw ", "nuw "].iter().fold(rest, |rest, flag| rest.trim_start_matches(flag));
            let Some((mut ty, rest)) = rest.split_once(", ptr ") else { break };
            let mut operands =
                rest.split(", ").take_while(|part| !part.starts_with('!')).filter_map(|part| part.rsplit(' ').next());
            name = operands.next().unwrap_or("");
            for index in operands {
                match (index.parse::<i64>(), size_of(ty)) {
                    (Ok(0), _) => {}
                    (Ok(index), Some(size)) => offset += index.wrapping_mul(size),
                    _ => variable_part = variable_part.wrapping_add(FxBuildHasher.hash_one((index, ty))),
                }
                ty = ty.strip_suffix([']', '>']).and_then(|ty| ty.split_once(" x ")).map_or("", |split| split.1);
            }
        }
        let declares = |parameter: &&str| parameter.split([' ', ')']).any(|word| word == name);
        let kind = match (self.values.get(name), self.signature.split(", ").find(declares)) {
            _ if name.starts_with('@') => ObjectKind::Global,
            (Some(text), _) if text.starts_with("alloca") => ObjectKind::Local,
            (None, Some(parameter)) if parameter.contains("noalias") => ObjectKind::Local,
            (None, Some(_)) => ObjectKind::Argument,
            _ => ObjectKind::Unknown,
        };
        let id = |part: u64| FxBuildHasher.hash_one((name, part)) as u32;
        (Location::Value { object: id(0), kind, base: id(variable_part) }, offset)
    }
}
