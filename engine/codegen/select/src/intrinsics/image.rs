//! Image sampling, gathering, loads, stores and atomics. The name gives the operation, its variant and the dimension.

use wavebolt_isa::predicate;
use wavebolt_mir::{Feature, Flags as RowFlags, Generation, MemFlags, Opcode, Result, cpol, space};

use super::{Built, Call, from_register, nothing};
use crate::build::Builder;
use crate::graph::*;

struct Dimension {
    name: &'static str,
    coordinates: usize,
    /// In each of the two screen directions.
    gradients: usize,
    is_array: bool,
}

/// In the order of their encoding.
const DIMENSIONS: [Dimension; 8] = {
    const fn row(name: &'static str, coordinates: usize, gradients: usize, is_array: bool) -> Dimension {
        Dimension { name, coordinates, gradients, is_array }
    }
    [
        row("1d", 1, 1, false),
        row("2d", 2, 2, false),
        row("3d", 3, 3, false),
        row("cube", 3, 2, true),
        row("1darray", 2, 1, true),
        row("2darray", 3, 2, true),
        row("2dmsaa", 3, 2, false),
        row("2darraymsaa", 4, 2, true),
    ]
};

/// What the name of an image intrinsic says.
struct Name {
    /// The parts before the dimension: `sample`, `c`, `lz`.
    words: Vec<&'static str>,
    dimension: usize,
}

impl Name {
    fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    fn opcode(&self, has_16_bit_gradients: bool) -> Option<Opcode> {
        let name =
            self.words.join("_").to_ascii_uppercase().replace("GETLOD", "GET_LOD").replace("GETRESINFO", "GET_RESINFO");
        opcode_named(&["IMAGE_", &name, if has_16_bit_gradients { "_G16" } else { "" }])
    }
}

/// Two 16-bit values in a dword.
fn packed<'g>(pair: &[Value<'g>]) -> Value<'g> {
    match *pair {
        [low, high] => low.graph().build_vector(&[low, high.bitcast(low.vt())]).bitcast(F32),
        _ => pair[0].to_bits().anyext(I32).bitcast(F32),
    }
}

/// Dwords in one tuple, of a size that has a register class.
fn tuple<'g>(dwords: &[Value<'g>]) -> Value<'g> {
    let (graph, count) = (dwords[0].graph(), if dwords.len() > 12 { 16 } else { dwords.len() });
    graph.gather(
        &dwords
            .iter()
            .map(|dword| dword.bitcast(F32))
            .chain(std::iter::repeat(graph.undef(F32)))
            .take(count)
            .collect::<Values>(),
    )
}

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn image(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let Some(rest) = call.name.strip_prefix("amdgcn.image.") else { return Ok(None) };
        self.require(format_args!("llvm.{}", call.name), predicate!(HasImageInsts))?;
        if rest == "bvh.intersect.ray" {
            return self.intersect_ray(call);
        }
        if rest.starts_with("bvh") {
            return self.intersect_wide_node(call);
        }
        let mut words: Vec<&str> = rest.split('.').collect();
        let Some(dimension) = words.pop().and_then(|last| DIMENSIONS.iter().position(|it| it.name == last)) else {
            return Ok(None);
        };
        let name = Name { words, dimension };
        let Some(opcode) = name.opcode(false) else { return Ok(None) };
        let (is_atomic, has_sampler) = (opcode.is(RowFlags::ATOMIC), opcode.is(RowFlags::SAMPLER));
        let data_count = usize::from(opcode.is(RowFlags::STORE)) + usize::from(name.has("cmpswap"));
        let descriptor_at = call.args.len() - if has_sampler { 5 } else { 3 };
        let (data, operands) = call.args[..descriptor_at].split_at(data_count);
        let (control, policy) = (call.number(call.args.len() - 2), call.number(call.args.len() - 1));

        let (opcode, addresses, is_16_bit) = self.image_addresses(call, &name, &operands[usize::from(!is_atomic)..])?;
        let is_d16 = !is_atomic && data.first().map_or(call.vt(), |data| data.vt()).element_bits() == 16;
        if is_d16 {
            self.require("16-bit image data", predicate!(HasD16Images))?;
        }
        let mut instr = self.graph.instr(opcode);
        let dmask = if is_atomic {
            (1 << (call.vt().bits() / 32 * data_count as u32)) - 1
        } else {
            call.number(data_count) as u8 & 15
        };
        instr = match data {
            [] => instr,
            [value] if is_d16 => instr.arg(self.half_data(*value)),
            [value] => instr.arg(*value),
            _ => instr.arg(self.graph.build_vector(data).bitcast(Vt::dwords(call.vt().bits() / 16))),
        };
        let descriptors = &call.args[descriptor_at..descriptor_at + 1 + usize::from(has_sampler)];
        let generation = self.target.generation();
        instr = instr
            .args(self.address_operands(&addresses, has_sampler || opcode.is(RowFlags::MSAA)))
            .args(descriptors.iter().copied())
            .fields(|fields| {
                (fields.dmask, fields.d16, fields.tfe, fields.lwe) =
                    (dmask, is_d16, control & 1 != 0, control & 2 != 0);
                fields.dim = if generation >= Generation::Gfx10 { dimension as u8 } else { 0 };
                fields.da = generation < Generation::Gfx10 && DIMENSIONS[dimension].is_array;
                fields.unorm =
                    if has_sampler { call.number(descriptor_at + 2) != 0 } else { generation < Generation::Gfx12 };
                fields.cpol =
                    policy as u16 & 0x1f | if is_atomic && !self.ir.is_unused(call.id) { cpol::GLC } else { 0 };
                // On gfx9 one bit serves for both.
                fields.a16 = is_16_bit && generation >= Generation::Gfx10;
                fields.r128 = if generation == Generation::Gfx9 { is_16_bit } else { descriptors[0].bits() == 128 };
            });
        if self.has(Feature::Gfx90aInsts) && control & 1 != 0 {
            return Err(self.invalid("this processor has no TFE for images"));
        }
        if opcode.is(RowFlags::LOAD | RowFlags::STORE) {
            instr = instr.access(self.resource_access(call, opcode, call.vt(), policy >> 31 != 0));
        }
        match (data, is_atomic) {
            ([], _) => self.image_results(call, instr),
            (_, true) => {
                let returns = !call.types.is_empty() && !self.ir.is_unused(call.id);
                self.atomic_result(call, instr, data_count as u32, returns)
            }
            _ => {
                self.issue(call, instr, &[]);
                nothing()
            }
        }
    }

    /// An access through a descriptor, which may be anywhere.
    pub(super) fn resource_access(&self, call: &Call, opcode: Opcode, vt: Vt, is_volatile: bool) -> Access {
        let mut flags = self.metadata_flags(call.id) | MemFlags::DEREFERENCEABLE;
        flags.set(MemFlags::LOAD, opcode.is(RowFlags::LOAD));
        flags.set(MemFlags::STORE, opcode.is(RowFlags::STORE));
        flags.set(MemFlags::VOLATILE, is_volatile);
        let mut access = Access::new(vt, space::BUFFER_RESOURCE, 1, flags);
        if opcode.is(RowFlags::ATOMIC) {
            access.details.ordering = wavebolt_mir::AtomicOrdering::Monotonic;
            access.details.scope = wavebolt_mir::Scope::SingleThread;
        }
        access
    }

    /// The old value, which comes back in the first of the `count` values that were sent.
    pub(super) fn atomic_result(
        &mut self,
        call: &Call<'_, 'g>,
        instr: Instr<'g>,
        count: u32,
        returns: bool,
    ) -> Built<'g> {
        let vt = call.vt();
        if !returns {
            self.issue(call, instr.result(Destination::Off), &[]);
            return Ok(Some(call.types.iter().map(|&vt| self.graph.undef(vt)).collect()));
        }
        let sent = if count == 1 { super::register_type(self.target, vt) } else { Vt::dwords(vt.bits() / 16) };
        let old = self.issue(call, instr, &[sent]);
        super::one(
            if count == 1 { old } else { old.part(wavebolt_mir::SubReg::dwords(0, vt.bits() / 32), vt) }.bitcast(vt),
        )
    }

    /// Halves to store, one to a dword or two as the hardware takes them.
    pub(super) fn half_data(&self, value: Value<'g>) -> Value<'g> {
        match self.has(Feature::UnpackedD16Vmem) {
            _ if !value.vt().is_vector() => value.to_bits().anyext(I32),
            true => self.graph.gather(&value.to_bits().lanes().map(|lane| lane.zext(I32)).collect::<Values>()),
            false if value.vt().lanes() == 3 => value.bitcast(Vt::int(48)).zext(I64).bitcast(value.vt().vector(4)),
            false => super::to_register(value),
        }
    }

    /// The halves in loaded `dwords`, as a `vt`.
    pub(super) fn loaded_halves(&self, dwords: &[Value<'g>], vt: Vt) -> Value<'g> {
        let (graph, is_unpacked) = (self.graph, self.has(Feature::UnpackedD16Vmem));
        let each = |convert: fn(Value<'g>) -> Value<'g>, count| {
            graph.gather(
                &(0..count)
                    .map(|n| convert(dwords.get(n as usize).copied().unwrap_or_else(|| graph.undef(I32))))
                    .collect::<Values>(),
            )
        };
        if is_unpacked {
            each(|dword| dword.trunc(I16), vt.lanes()).bitcast(vt)
        } else {
            from_register(each(|dword| dword, vt.lanes().div_ceil(2)), vt)
        }
    }

    /// The opcode, the address as dwords, and whether the coordinates are 16 bits wide.
    fn image_addresses(&self, call: &Call, name: &Name, operands: &[Value<'g>]) -> Result<(Opcode, Values<'g>, bool)> {
        let dimension = &DIMENSIONS[name.dimension];
        let extras = ["o", "b", "c"].iter().filter(|word| name.has(word)).count();
        let (extras, rest) = operands.split_at(extras);
        let (gradients, coordinates) =
            rest.split_at(if name.has("d") || name.has("cd") { 2 * dimension.gradients } else { 0 });
        let is_16_bit = |values: &[Value]| values.first().is_some_and(|value| value.bits() == 16);
        let (a16, g16) = (is_16_bit(coordinates), is_16_bit(gradients));
        if a16 {
            self.require("a 16-bit image address", predicate!(isGFX9Plus))?;
        }
        if !gradients.is_empty() && a16 != g16 {
            self.require("gradients of another width than the coordinates", predicate!(HasG16))?;
        }
        debug_assert!(coordinates.len() >= dimension.coordinates || name.has("getresinfo"));
        let mut dwords: Values =
            extras.iter().map(|&extra| if extra.bits() == 16 { packed(&[extra]) } else { extra }).collect();
        for (values, is_packed) in
            gradients.chunks(dimension.gradients).map(|direction| (direction, g16)).chain([(coordinates, a16)])
        {
            if is_packed { dwords.extend(values.chunks(2).map(packed)) } else { dwords.extend_from_slice(values) }
        }
        let opcode = name
            .opcode(g16 && self.has(Feature::G16))
            .ok_or_else(|| self.not_built(format!("the intrinsic llvm.{}", call.name)))?;
        Ok((opcode, dwords, a16))
    }

    /// With NSA each dword is an operand of its own, as far as there are operands; the rest form a tuple.
    fn address_operands(&self, dwords: &[Value<'g>], has_sampler: bool) -> Values<'g> {
        let most = self.target.nsa_max_size(has_sampler) as usize;
        let threshold = self.ir.attrs.number("amdgpu-nsa-threshold").map_or(2, |stated| stated.max(2)) as usize;
        let has_only_nsa = self.target.generation() >= Generation::Gfx12;
        let separate = match dwords.len() {
            count if !self.has(Feature::NsaEncoding) || count < threshold && !has_only_nsa => 0,
            count if count <= most => return dwords.into(),
            _ if self.has(Feature::PartialNsaEncoding) => most - 1,
            _ => 0,
        };
        dwords[..separate].iter().copied().chain([tuple(&dwords[separate..])]).collect()
    }

    fn image_results(&mut self, call: &Call<'_, 'g>, mut instr: Instr<'g>) -> Built<'g> {
        let (graph, vt, machine) = (self.graph, call.vt(), instr.machine);
        let has_status = machine.fields.tfe || machine.fields.lwe;
        if machine.fields.dmask == 0 && !has_status {
            return Ok(Some(call.types.iter().map(|&vt| graph.undef(vt)).collect()));
        }
        // The hardware needs at least one channel, even if only the status is wanted.
        instr = instr.fields(|fields| fields.dmask = fields.dmask.max(1));
        let is_gather = machine.opcode.is(RowFlags::GATHER);
        let channels = if is_gather { 4 } else { instr.machine.fields.dmask.count_ones() };
        let is_packed = machine.fields.d16 && !self.has(Feature::UnpackedD16Vmem);
        let data = if is_packed { channels.div_ceil(2) } else { channels };
        let written = if is_gather && is_packed && self.has(Feature::ImageGather4D16Bug) { channels } else { data };
        let loaded = self.issue(call, instr, &[Vt::dwords(written + u32::from(has_status))]);
        let dwords: Values = (0..data).map(|lane| loaded.lane(lane)).collect();
        let value = match machine.fields.d16 {
            true => self.loaded_halves(&dwords, vt),
            false if loaded.bits() == vt.bits() && !has_status => loaded.bitcast(vt),
            false => graph
                .gather(
                    &(0..vt.bits() / 32)
                        .map(|n| dwords.get(n as usize).copied().unwrap_or_else(|| graph.undef(I32)))
                        .collect::<Values>(),
                )
                .bitcast(vt),
        };
        let status = call.types.get(1).map(|_| if has_status { loaded.lane(data) } else { graph.undef(I32) });
        Ok(Some([value].into_iter().chain(status).collect()))
    }

    /// These also transform the ray, where the node is an instance.
    fn intersect_wide_node(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, args) = (self.graph, &call.args);
        let opcode = if call.name.contains("dual") {
            Opcode::IMAGE_BVH_DUAL_INTERSECT_RAY
        } else {
            Opcode::IMAGE_BVH8_INTERSECT_RAY
        };
        let extent_and_mask = graph.build_vector(&[args[1].bitcast(I32), args[2].anyext(I32)]);
        let instr = graph.instr(opcode).args([args[0], extent_and_mask]).args(args[3..].iter().copied());
        let instr = instr.access(self.resource_access(call, opcode, call.vt(), false));
        Ok(Some(self.issue(call, instr, &call.types).results().take(3).collect()))
    }

    fn intersect_ray(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, [node, extent, origin, direction, inverse, descriptor]) =
            (self.graph, std::array::from_fn(|index| call.args[index]));
        let (opcode, a16) = (
            if node.bits() == 64 { Opcode::IMAGE_BVH64_INTERSECT_RAY } else { Opcode::IMAGE_BVH_INTERSECT_RAY },
            direction.vt().element() == F16,
        );
        let addresses: Values = if self.target.generation() >= Generation::Gfx11 {
            let interleaved = || {
                graph.build_vector(
                    &direction.lanes().zip(inverse.lanes()).map(|(a, b)| packed(&[a, b])).collect::<Values>(),
                )
            };
            if a16 { [node, extent, origin, interleaved()].into_iter().collect() } else { call.args[..5].into() }
        } else {
            let directions: Values = direction.lanes().chain(inverse.lanes()).collect();
            let mut dwords: Values =
                node.bitcast(Vt::dwords(node.bits() / 32)).lanes().chain([extent]).chain(origin.lanes()).collect();
            if a16 {
                dwords.extend(directions.chunks(2).map(packed))
            } else {
                dwords.extend(directions)
            }
            self.address_operands(&dwords, false)
        };
        let instr = graph.instr(opcode).args(addresses).arg(descriptor).access(self.resource_access(
            call,
            opcode,
            call.vt(),
            false,
        ));
        super::one(self.issue(call, instr.fields(|fields| fields.a16 = a16), &[call.vt()]))
    }
}
