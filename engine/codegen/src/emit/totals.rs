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
    pub named_barriers: u32,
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
            named_barriers: function.info.named_barriers,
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
            named_barriers: self.named_barriers.max(other.named_barriers),
            stack_bytes: self.stack_bytes.max(other.stack_bytes),
            uses_vcc: self.uses_vcc || other.uses_vcc,
            uses_flat_scratch: self.uses_flat_scratch || other.uses_flat_scratch,
            has_dynamic_stack: self.has_dynamic_stack || other.has_dynamic_stack,
            has_recursion: self.has_recursion || other.has_recursion,
            has_indirect_call: self.has_indirect_call || other.has_indirect_call,
        }
    }
}

/// A function's totals, and the terms that the assembler adds up to the same.
pub struct Sums {
    pub all: Totals,
    /// Without what `callees` need.
    own: Totals,
    frame_bytes: u32,
    /// What its symbols start with, and those of the callees that are printed before it.
    prefix: String,
    callees: Vec<String>,
}

impl Sums {
    pub fn print(&self, out: &mut Text) {
        let own = self.own;
        for (name, value, join, most) in [
            ("num_vgpr", own.vgprs, "max", "vgpr"),
            ("num_agpr", own.agprs, "max", "agpr"),
            ("numbered_sgpr", own.sgprs, "max", "sgpr"),
            ("num_named_barrier", own.named_barriers, "max", "named_barrier"),
            ("private_seg_size", own.stack_bytes, "", ""),
            ("uses_vcc", own.uses_vcc.into(), "or", ""),
            ("uses_flat_scratch", own.uses_flat_scratch.into(), "or", ""),
            ("has_dyn_sized_stack", own.has_dynamic_stack.into(), "or", ""),
            ("has_recursion", own.has_recursion.into(), "or", ""),
            ("has_indirect_call", own.has_indirect_call.into(), "or", ""),
        ] {
            let of = |prefix: &String| symbol(&format!("{prefix}.{name}"));
            let mut terms: Vec<String> = self.callees.iter().map(of).collect();
            terms.extend((own.has_indirect_call && !most.is_empty()).then(|| format!("amdgpu.max_num_{most}")));
            let sum = match (join, terms.join(", ")) {
                ("", callees) if callees.is_empty() => self.all.stack_bytes.to_string(),
                ("", callees) if value == 0 => format!("{}+max({callees})", self.frame_bytes),
                ("", callees) => format!("{}+max({value}, {callees})", self.frame_bytes),
                (_, callees) if callees.is_empty() => value.to_string(),
                (_, callees) => format!("{join}({value}, {callees})"),
            };
            line!(out, "\t.set {}, {sum}", of(&self.prefix));
        }
    }
}

/// The most that any callable function uses, which is what an unknown callee is taken to use.
pub fn maximums(functions: &[Compiled]) -> Totals {
    let callable = functions.iter().filter(|function| !function.info.convention.is_entry());
    let most = callable.map(Totals::own).fold(Totals::default(), Totals::include);
    Totals {
        vgprs: most.vgprs,
        agprs: most.agprs,
        sgprs: most.sgprs,
        named_barriers: most.named_barriers,
        ..Totals::default()
    }
}

/// The totals of `functions`, in which callees come first except within a cycle of calls.
pub fn of(module: &Module, functions: &[Compiled]) -> Vec<Sums> {
    let positions: FxHashMap<&str, usize> =
        functions.iter().enumerate().map(|(index, function)| (&*function.ir.name, index)).collect();
    let may_recurse: FxHashMap<&str, bool> =
        module.functions.values().map(|f| (&*f.name, !f.attrs.has("norecurse"))).collect();
    let most = maximums(functions);
    let mut all: Vec<Sums> = Vec::new();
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
            ..Totals::default()
        };
        let (mut own, mut callees) = (Totals::own(function), Vec::new());
        for name in &function.usage.callees {
            match positions.get(&**name) {
                Some(&position) if position < all.len() => callees.push(&all[position]),
                Some(&position) if position == all.len() => {}
                Some(_) => own = own.include(most),
                None => own = own.include(unknown),
            }
            if may_recurse.get(&**name) != Some(&false) {
                own = own.include(recursive);
            }
        }
        if function.usage.has_indirect_call {
            own = own.include(unknown).include(recursive);
        }
        let least = if own.has_indirect_call { own.include(most) } else { own };
        let totals = callees.iter().map(|callee| callee.all).fold(least, Totals::include);
        let (frame_bytes, is_local) = (function.usage.scratch_bytes, function.ir.properties.linkage.is_local());
        all.push(Sums {
            all: Totals { stack_bytes: totals.stack_bytes.saturating_add(frame_bytes), ..totals },
            own,
            frame_bytes,
            prefix: format!("{}{}", if is_local { ".L" } else { "" }, function.ir.name),
            callees: callees.iter().map(|callee| callee.prefix.clone()).collect(),
        });
    }
    all
}
