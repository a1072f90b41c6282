//! `memcpy`, `memmove` and `memset` of a small constant size, as loads and stores.

use wavebolt_mir::MemFlags;

use super::{Built, Call, nothing};
use crate::build::Builder;
use crate::graph::*;

/// Larger transfers are loops by the time that they get here.
const MOST_BYTES: u32 = 1 << 16;

/// The offset and type of each access that moves `bytes`, none wider than `widest` bytes.
pub fn copy_steps(bytes: u32, widest: u32) -> Result<Vec<(u32, Vt)>, &'static str> {
    let (mut steps, mut offset) = (Vec::new(), 0);
    while offset < bytes.min(MOST_BYTES) {
        let size = 1 << (bytes - offset).min(widest).ilog2();
        steps.push((offset, if size < 4 { Vt::int(8 * size) } else { Vt::dwords(size / 4) }));
        offset += size;
    }
    if bytes > MOST_BYTES { Err("a copy of this size outside a loop") } else { Ok(steps) }
}

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn transfer(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let name = call.name.trim_end_matches(".inline");
        if !matches!(name, "memcpy" | "memmove" | "memset") {
            return Ok(None);
        }
        let (graph, chain) = (self.graph, self.root());
        let bytes = call.args[2].constant().ok_or_else(|| self.not_built("a copy of variable size outside a loop"))?;
        let volatile = if call.args[3].is_zero() { MemFlags::empty() } else { MemFlags::VOLATILE };
        let access = |index: usize, flags| {
            let align = call.inst.arg_attrs(index).int("align").unwrap_or(1).min(1 << 30) as u32;
            self.access_through(call.inst.operand(index), I8, align, flags | volatile)
        };
        let (to, from) = (access(0, MemFlags::STORE), (name != "memset").then(|| access(1, MemFlags::LOAD)));
        let is_fast = to.align >= 4 || crate::addressing::Offsets::alignment_is_fast(self.target, &to.part(0, I64));
        let steps = copy_steps(
            bytes.min(u32::MAX.into()) as u32,
            if to.align >= 4 {
                16
            } else if is_fast {
                8
            } else {
                to.align
            },
        )
        .map_err(|what| self.not_built(what))?;
        let value = |&(offset, vt): &(u32, Vt)| match from {
            Some(from) => graph.load(
                vt,
                chain,
                call.args[1].offset_by(offset, Flags::NUW | Flags::IN_BOUNDS),
                from.part(offset, vt),
            ),
            None => {
                graph.gather(&Values::from_elem(call.args[1].zext(vt.element()) * 0x0101_0101_u32, vt.lanes() as usize))
            }
        };
        let values: Values = steps.iter().map(value).collect();
        let loads: Values = values.iter().filter(|_| from.is_some()).map(|load| load.chain()).collect();
        // Where the two may overlap, everything is read before anything is written.
        let before = if name == "memmove" { graph.token_factor(&loads) } else { chain };
        let store = |(&(offset, vt), &value): (&(u32, Vt), _)| {
            graph.store(
                before,
                call.args[0].offset_by(offset, Flags::NUW | Flags::IN_BOUNDS),
                value,
                to.part(offset, vt),
            )
        };
        if !steps.is_empty() {
            let stores = steps.iter().zip(&values).map(store).enumerate();
            graph.set_root(graph.token_factor(
                &stores.flat_map(|(n, store)| loads.get(n).copied().into_iter().chain([store])).collect::<Values>(),
            ));
        }
        nothing()
    }
}
