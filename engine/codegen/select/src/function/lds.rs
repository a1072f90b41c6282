//! Gives LDS and GDS variables their addresses, block by block.

use wavebolt_ir::{BlockId, Constant, GlobalId, Md};
use wavebolt_mir::space;

use super::Selection;

impl Selection<'_> {
    /// An external array of no size, which lies after everything else and is sized at launch.
    pub fn is_dynamic_lds(&self, id: GlobalId) -> bool {
        let global = &self.module.globals[id];
        global.initializer.is_none() && self.ir.cx.alloc_size(global.ty) == 0
    }

    /// The address that an earlier pass has settled for the whole module.
    pub fn fixed_lds_address(&self, id: GlobalId) -> Option<u32> {
        let cx = &self.module.cx;
        let range = cx.md_operands(self.module.globals[id].metadata.get(cx, "absolute_symbol")?);
        range.first().and_then(|&start: &Md| cx.md_int(start)).map(|start| start as u32)
    }

    /// Places the variables that `block` is the first to use, starting with the last of them, as llc does.
    pub fn place_lds_of(&mut self, block: BlockId) {
        let (ir, mut found) = (self.ir, Vec::new());
        for mut id in ir.insts(block).flat_map(|id| ir[id].operands()).filter_map(|operand| operand.as_const()) {
            while let Constant::Expr { operands, .. } = &ir.cx[id] {
                id = operands[0];
            }
            if let Constant::Global(global) = ir.cx[id]
                && self.is_placed_here(global)
                && !found.contains(&global)
            {
                found.push(global);
            }
        }
        found.into_iter().rev().for_each(|global| _ = self.lds_address(global));
    }

    fn is_placed_here(&self, id: GlobalId) -> bool {
        let global = &self.module.globals[id];
        matches!(global.properties.address_space, space::LOCAL | space::REGION)
            && global.initializer.is_some()
            && self.ir.conv.is_module_entry()
            && self.fixed_lds_address(id).is_none()
    }

    pub fn lds_address(&mut self, id: GlobalId) -> u32 {
        let (global, cx, info) = (&self.module.globals[id], &self.ir.cx, &mut self.machine.info);
        let align = global.properties.align.unwrap_or(cx.abi_align(global.ty)) as u32;
        let used =
            if global.properties.address_space == space::REGION { &mut info.gds_bytes } else { &mut info.lds_bytes };
        *self.lds_offsets.entry(id).or_insert_with(|| {
            let size = u32::try_from(cx.alloc_size(global.ty)).unwrap_or(u32::MAX);
            let address = if size == 0 { *used } else { used.checked_next_multiple_of(align).unwrap_or(u32::MAX) };
            *used = address.saturating_add(size);
            address
        })
    }

    /// Now that every variable has been seen, says how much static LDS there is.
    pub(super) fn place_dynamic_lds(&mut self) {
        let dynamic =
            self.lds_offsets.keys().filter(|&&id| self.is_dynamic_lds(id)).map(|&id| &self.module.globals[id]);
        let align =
            dynamic.map(|global| global.properties.align.unwrap_or(self.ir.cx.abi_align(global.ty)) as u32).max();
        let f = &mut self.machine;
        let is_passed = self.ir.params.iter().any(|param| self.ir.cx.address_space(param.ty) == Some(space::LOCAL));
        f.info.uses_dynamic_lds |= align.is_some() || is_passed && self.ir.conv.is_kernel();
        f.info.lds_bytes = f.info.lds_bytes.checked_next_multiple_of(align.unwrap_or(1)).unwrap_or(u32::MAX);
    }
}
