//! What each function needs together with everything that it may call, and the `.set` symbols that publish it.

use rustc_hash::FxHashMap;
use wavebolt_ir::Module;
use wavebolt_mir::{Feature, Os};

use super::Compiled;
use super::text::{Text, symbol};

/// The stack that is set aside for an unknown callee, where the runtime cannot grow it.
const ASSUMED_STACK_BYTES: u32 = 16384;

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub vgprs: u32,
    pub agprs: u32,
    /// Numbered SGPRs, so without VCC and the like.
    pub sgprs: u32,
    pub stack_bytes: u32,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    pub has_dynamic_stack: bool,
    pub has_recursion: bool,
    pub has_indirect_call: bool,
}

impl Totals {
    fn own(function: &Compiled) -> Totals {
        let usage = &function.usage;
        Totals {
            vgprs: usage.vgprs,
            agprs: usage.agprs,
            sgprs: usage.numbered_sgprs,
            uses_vcc: usage.uses_vcc,
            uses_flat_scratch: usage.uses_flat_scratch,
            has_dynamic_stack: usage.has_dynamic_stack,
            ..Totals::default()
        }
    }

    fn include(self, other: Totals) -> Totals {
        Totals {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
            stack_bytes: self.stack_bytes.max(other.stack_bytes),
            uses_vcc: self.uses_vcc || other.uses_vcc,
            uses_flat_scratch: self.uses_flat_scratch || other.uses_flat_scratch,
            has_dynamic_stack: self.has_dynamic_stack || other.has_dynamic_stack,
            has_recursion: self.has_recursion || other.has_recursion,
            has_indirect_call: self.has_indirect_call || other.has_indirect_call,
        }
    }

    pub fn print(&self, prefix: &str, out: &mut Text) {
        for (name, value) in [
            ("num_vgpr", self.vgprs),
            ("num_agpr", self.agprs),
            ("numbered_sgpr", self.sgprs),
            ("num_named_barrier", 0),
            ("private_seg_size", self.stack_bytes),
            ("uses_vcc", self.uses_vcc.into()),
            ("uses_flat_scratch", self.uses_flat_scratch.into()),
            ("has_dyn_sized_stack", self.has_dynamic_stack.into()),
            ("has_recursion", self.has_recursion.into()),
            ("has_indirect_call", self.has_indirect_call.into()),
        ] {
            line!(out, "\t.set {}, {value}", symbol(&format!("{prefix}.{name}")));
        }
    }
}

/// The most that any callable function uses, which is what an unknown callee is taken to use.
pub fn maximums(functions: &[Compiled]) -> Totals {
    let callable = functions.iter().filter(|function| !function.info.convention.is_entry());
    let most = callable.map(Totals::own).fold(Totals::default(), Totals::include);
    Totals { vgprs: most.vgprs, agprs: most.agprs, sgprs: most.sgprs, ..Totals::default() }
}

/// The totals of `functions`, in which callees come first except within a cycle of calls.
pub fn of(module: &Module, functions: &[Compiled]) -> Vec<Totals> {
    let positions: FxHashMap<&str, usize> =
        functions.iter().enumerate().map(|(index, function)| (&*function.ir.name, index)).collect();
    let may_recurse: FxHashMap<&str, bool> =
        module.functions.values().map(|f| (&*f.name, !f.attrs.has("norecurse"))).collect();
    let most = maximums(functions);
    let mut all: Vec<Totals> = Vec::new();
    for function in functions {
        let can_grow = function.info.options.code_object_version >= 5 || function.target.os() == Os::AmdPal;
        let stack_bytes = if can_grow { 0 } else { ASSUMED_STACK_BYTES };
        let recursive = Totals { has_recursion: true, stack_bytes, ..Totals::default() };
        let uses_flat_scratch = function.target.has(Feature::FlatAddressSpace);
        let unknown = Totals {
            uses_vcc: true,
            uses_flat_scratch,
            has_dynamic_stack: true,
            has_indirect_call: true,
            stack_bytes,
            ..most
        };
        let of_callee = |name: &String| {
            let known = positions.get(&**name).map_or(unknown, |&position| all.get(position).copied().unwrap_or(most));
            if may_recurse.get(&**name) == Some(&false) { known } else { known.include(recursive) }
        };
        let indirect = function.usage.has_indirect_call.then(|| unknown.include(recursive));
        let totals =
            function.usage.callees.iter().map(of_callee).chain(indirect).fold(Totals::own(function), Totals::include);
        all.push(Totals { stack_bytes: totals.stack_bytes.saturating_add(function.usage.scratch_bytes), ..totals });
    }
    all
}
