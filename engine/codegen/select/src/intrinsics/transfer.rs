//! `memcpy`, `memmove` and `memset` of a small constant size, as loads and stores.

use wavebolt_mir::{EntityRef, MemFlags};
use wavebolt_prepare::analysis::misaligned_speed;

use super::{Built, Call, nothing};
use crate::build::Builder;
use crate::graph::*;

/// Larger transfers are loops by the time that they get here.
const MOST_BYTES: u32 = 1 << 16;
const GROUPED_LOADS: usize = 16;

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
    /// The offset and type of each access. The last may overlap the one before it, to save several small ones.
    fn transfer_steps(&self, bytes: u32, to: &Access, may_overlap: bool) -> Vec<(u32, Vt)> {
        let speed = |size: u32| misaligned_speed(self.target, (8 * size).into(), to.space, to.align.into());
        let mut vt = match bytes {
            16.. if to.align >= 4 => V4I32,
            8.. if to.align >= 4 => V2I32,
            _ => {
                Vt::int(8 * [8, 4, 2].into_iter().find(|&size| to.align >= size || speed(size).is_some()).unwrap_or(1))
            }
        };
        let (mut steps, mut offset) = (Vec::new(), 0);
        while offset < bytes {
            let (left, narrower) = (bytes - offset, Vt::int((vt.bits() / 2).min(32)));
            if vt.bytes() <= left {
                steps.push((offset, vt));
                offset += vt.bytes();
            } else if may_overlap && offset > 0 && narrower.bytes() < left && speed(vt.bytes()) > Some(0) {
                offset = bytes - vt.bytes();
            } else {
                vt = narrower;
            }
        }
        steps
    }

    /// An object of this function's frame can be given the alignment that makes it cheap to fill.
    fn align_destination(&mut self, call: &Call, bytes: u32) -> Option<u32> {
        let slot = *self.function.frame_slots.get(&call.inst.operand(0).as_inst()?)?;
        let object = &mut self.function.machine.frame.objects[slot];
        object.align = object.align.max(1 << bytes.clamp(1, 16).ilog2());
        self.graph.env.frame_alignments.borrow_mut()[slot.index()] = object.align;
        Some(object.align)
    }

    pub(super) fn transfer(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let name = call.name.strip_suffix(".inline").unwrap_or(call.name);
        if !matches!(name, "memcpy" | "memmove" | "memset") {
            return Ok(None);
        }
        let (graph, chain, source) = (self.graph, self.root(), call.args[1]);
        let bytes = call.args[2].constant().filter(|&bytes| bytes <= MOST_BYTES.into());
        let bytes = bytes.ok_or_else(|| self.not_built("a copy of this size outside a loop"))? as u32;
        if bytes == 0 || source.is(Op::Undef) {
            return nothing();
        }
        let volatile = if call.args[3].is_zero() { MemFlags::empty() } else { MemFlags::VOLATILE };
        let raised = self.align_destination(call, bytes);
        let stated = |index| call.inst.arg_attrs(index).int("align").unwrap_or(1).min(1 << 30) as u32;
        let align = if name == "memset" { stated(0) } else { stated(0).min(stated(1)) };
        let access = |index, flags| self.access_through(call.inst.operand(index), I8, align, flags | volatile);
        let (mut to, from) = (access(0, MemFlags::STORE), (name != "memset").then(|| access(1, MemFlags::LOAD)));
        to.align = raised.unwrap_or(align);
        let steps = self.transfer_steps(bytes, &to, volatile.is_empty() && name != "memmove");
        let inside = Flags::NUW | Flags::IN_BOUNDS;
        let repeated = |vt: Vt| {
            let element = source.zext(vt.element()) * (u128::MAX / 0xff);
            if vt.is_vector() { element.splat_to(vt) } else { element }
        };
        let value = |&(offset, vt): &(u32, Vt)| match from {
            Some(from) => graph.load(vt, chain, source.offset_by(offset, inside), from.part(offset, vt)),
            None if steps[0].1.is_vector() => repeated(vt),
            None => repeated(steps[0].1).trunc(vt),
        };
        let store = |before, &(offset, vt): &(u32, Vt), value| {
            graph.store(before, call.args[0].offset_by(offset, inside), value, to.part(offset, vt))
        };
        let values: Values = steps.iter().map(value).collect();
        // All of a group is read before any of it is written. The two ends of a move may overlap, so it is one group.
        let group = if name == "memmove" { steps.len() } else { GROUPED_LOADS };
        let mut chains = Values::new();
        for (steps, values) in steps.rchunks(group).zip(values.rchunks(group)) {
            let loads: Values = values.iter().filter(|_| from.is_some()).map(|load| load.chain()).collect();
            let read = if loads.is_empty() { chain } else { graph.token_factor(&loads) };
            chains.extend(loads.into_iter().filter(|_| name == "memcpy"));
            chains.extend(steps.iter().zip(values).map(|(step, &value)| store(read, step, value)));
        }
        graph.set_root(graph.token_factor(&chains));
        nothing()
    }
}
