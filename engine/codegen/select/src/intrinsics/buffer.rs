//! Buffer loads, stores and atomics: raw or structured, untyped or with a format, and scalar.

use wavebolt_ir::{self as ir, RmwOp};
use wavebolt_isa::predicate;
use wavebolt_mir::{Feature, Generation, InstFlags, MemFlags, Opcode, PhysReg, Result, cpol};

use super::{Built, Call, from_register, nothing, one, to_register};
use crate::build::Builder;
use crate::graph::*;
use crate::matcher::atomic_name;

const UPDATES: [(&str, RmwOp); 17] = {
    use RmwOp::*;
    [
        ("swap", Xchg),
        ("add", Add),
        ("sub", Sub),
        ("smin", Min),
        ("umin", UMin),
        ("smax", Max),
        ("umax", UMax),
        ("and", And),
        ("or", Or),
        ("xor", Xor),
        ("inc", UIncWrap),
        ("dec", UDecWrap),
        ("fadd", FAdd),
        ("fmin", FMin),
        ("fmax", FMax),
        ("cond.sub.u32", USubCond),
        ("sub.clamp.u32", USubSat),
    ]
};

pub(super) fn size_name(bits: u32, is_store: bool) -> Option<&'static str> {
    Some(match bits {
        ..=8 => ["UBYTE", "BYTE"][usize::from(is_store)],
        16 => ["USHORT", "SHORT"][usize::from(is_store)],
        32 => "DWORD",
        64 => "DWORDX2",
        96 => "DWORDX3",
        128 => "DWORDX4",
        256 => "DWORDX8",
        512 => "DWORDX16",
        _ => return None,
    })
}

/// The operands that every vector buffer access has, in the intrinsics' order.
struct Place<'g> {
    descriptor: Value<'g>,
    index: Option<Value<'g>>,
    offset: Value<'g>,
    scalar_offset: Value<'g>,
    format: u32,
    policy: u32,
}

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn buffer(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        match call.name {
            "amdgcn.s.buffer.load" => return self.scalar_buffer_load(call),
            "amdgcn.make.buffer.rsrc" if call.vt().bits() == 128 => return one(self.make_descriptor(call)),
            _ => {}
        }
        let (is_structured, rest) =
            match call.name.strip_prefix("amdgcn.struct.").or(call.name.strip_prefix("amdgcn.raw.")) {
                Some(rest) => (
                    call.name.starts_with("amdgcn.struct"),
                    ["ptr.", "atomic."].iter().fold(rest, |rest, prefix| rest.strip_prefix(prefix).unwrap_or(rest)),
                ),
                None => return Ok(None),
            };
        let Some((family, operation)) = rest.split_once('.') else { return Ok(None) };
        if operation == "load.lds" {
            return self.buffer_to_lds(call, is_structured);
        }
        let (is_typed, is_store, update) =
            (family == "tbuffer", operation.starts_with("store"), operation.strip_prefix("atomic."));
        let (data, rest) =
            call.args.split_at(usize::from(is_store || update.is_some()) + usize::from(update == Some("cmpswap")));
        let at = 1 + usize::from(is_structured);
        let (format, policy) =
            (if is_typed { call.number(call.args.len() - 2) } else { 0 }, call.number(call.args.len() - 1));
        let place = Place {
            descriptor: rest[0],
            index: is_structured.then(|| rest[1]),
            offset: rest[at],
            scalar_offset: rest[at + 1],
            format,
            policy,
        };
        let vt = data.first().map_or(call.vt(), |data| data.vt());
        let unknown = || wavebolt_mir::Error::not_built(self.graph.origin(), format!("llvm.{} on {vt}", call.name));

        if let Some(update) = update {
            let update = UPDATES.iter().find(|row| row.0 == update).map(|row| row.1);
            let [name, width, ..] =
                atomic_name(update, vt).filter(|_| update.is_some() || data.len() == 2).ok_or_else(unknown)?;
            let opcode = opcode_named(&["BUFFER_ATOMIC_", name, width]).ok_or_else(unknown)?;
            let value = if let [value] = data {
                to_register(*value)
            } else {
                self.graph.build_vector(data).bitcast(Vt::dwords(vt.bits() / 16))
            };
            let returns = !call.types.is_empty() && (!self.ir.is_unused(call.id) || update == Some(RmwOp::USubCond));
            if returns && name == "ADD_F32" {
                self.require("a float buffer atomic with a result", predicate!(HasAtomicFaddRtnInsts))?;
            }
            let instr = self.buffer_instruction(call, opcode, Some(value), &place, vt);
            return self.atomic_result(
                call,
                instr.fields(|fields| fields.cpol |= if returns { cpol::GLC } else { 0 }),
                data.len() as u32,
                returns,
            );
        }

        let has_format = is_typed || operation.ends_with("format");
        let (verb, is_d16) =
            (if is_store { "BUFFER_STORE_" } else { "BUFFER_LOAD_" }, has_format && vt.element_bits() == 16);
        // gfx6 cannot move three dwords, so it loads four.
        let has_status = call.types.len() > 1;
        let is_three = vt.bits() == 96;
        let bits = vt.bits() + if is_three && !is_store && !self.has(Feature::CiInsts) { 32 } else { 0 };
        let opcode = match has_format {
            true => "XYZW".get(..if is_d16 { vt.lanes() } else { bits / 32 } as usize).and_then(|channels| {
                opcode_named(&[
                    if is_typed { "T" } else { "" },
                    verb,
                    if is_d16 { "FORMAT_D16_" } else { "FORMAT_" },
                    channels,
                ])
            }),
            false if self.is_loaded_signed(call) => opcode_named(&[verb, if bits == 8 { "SBYTE" } else { "SSHORT" }]),
            false => size_name(bits, is_store).and_then(|size| opcode_named(&[verb, size])),
        };
        let opcode = opcode.ok_or_else(unknown)?;
        if let [value] = *data {
            let value = match () {
                () if is_d16 => self.half_data(value),
                () if value.bits() < 32 => value.bitcast(vt.as_wide_int()).anyext(I32),
                () => to_register(value),
            };
            let instr = self.buffer_instruction(call, opcode, Some(value), &place, vt).marked(InstFlags::EXACT);
            self.issue(call, instr, &[]);
            return nothing();
        }
        let dwords = if is_d16 && self.has(Feature::UnpackedD16Vmem) { vt.lanes() } else { bits.div_ceil(32) };
        let instr = self.buffer_instruction(call, opcode, None, &place, vt).fields(|fields| fields.tfe = has_status);
        let loaded = self.issue(call, instr, &[Vt::dwords(dwords + u32::from(has_status))]);
        let value = match () {
            () if is_d16 => self.loaded_halves(&loaded.lanes().collect::<Values>(), vt),
            () if !has_format && self.is_loaded_signed(call) => loaded.lane(0).inner(Op::AssertSext, bits).trunc(vt),
            () if vt.bits() < 32 => from_register(loaded.lane(0).inner(Op::AssertZext, vt.bits().max(8)), vt),
            () => from_register(loaded.slice(0, Vt::dwords(dwords)), vt),
        };
        Ok(Some([value].into_iter().chain(has_status.then(|| loaded.lane(dwords))).collect()))
    }

    /// Whether `call` gives a byte or a short that is only sign-extended.
    fn is_loaded_signed(&self, call: &Call) -> bool {
        let extends = |user| self.ir[user].op == ir::Op::Cast(ir::CastOp::SExt);
        matches!(call.types[..], [I8 | I16]) && self.ir.has_one_use(call.id) && self.ir.users(call.id).all(extends)
    }

    fn buffer_instruction(
        &self,
        call: &Call,
        opcode: Opcode,
        data: Option<Value<'g>>,
        place: &Place<'g>,
        vt: Vt,
    ) -> Instr<'g> {
        let is_gfx12 = self.target.generation() >= Generation::Gfx12;
        let mut access = self.resource_access(call, opcode, vt, place.policy >> 31 != 0);
        if call.name.contains("atomic.buffer") {
            (access.details.ordering, access.details.scope) =
                (wavebolt_mir::AtomicOrdering::Unordered, wavebolt_mir::Scope::SingleThread);
        }
        // A descriptor that is a pointer says which object is reached.
        let pointer = call.inst.args().iter().find(|&&arg| self.ir.cx.address_space(self.ir.type_of(arg)) == Some(8));
        if let Some(&pointer) = pointer {
            access.details.location = self.access_through(pointer, vt, 1, MemFlags::empty()).details.location;
        }
        let operands = data
            .into_iter()
            .chain([
                place.offset,
                self.graph.at(place.descriptor, || place.descriptor.bitcast(V4I32)),
                place.scalar_offset,
            ])
            .chain(place.index);
        self.graph.instr(opcode).args(operands).access(access).pending(Pending::BufferOffset).fields(|fields| {
            (fields.idxen, fields.format) = (place.index.is_some(), place.format as u8);
            fields.cpol = place.policy as u16 & if is_gfx12 { 0x1f } else { 0x17 };
            fields.swizzled = place.policy & if is_gfx12 { 1 << 6 } else { 1 << 3 } != 0;
        })
    }

    fn buffer_to_lds(&mut self, call: &Call<'_, 'g>, is_structured: bool) -> Built<'g> {
        let (args, at) = (&call.args, 3 + usize::from(is_structured));
        let size = size_name(8 * call.number(2).min(16), false);
        let opcode = size
            .and_then(|size| opcode_named(&["BUFFER_LOAD_", size, "_LDS"]))
            .ok_or_else(|| self.invalid("this size cannot be loaded into LDS"))?;
        let (index, offset) = (is_structured.then(|| args[3]), Some(args[at]).filter(|offset| !offset.is_zero()));
        let address: Values = index.into_iter().chain(offset).collect();
        let access = self.resource_access(call, opcode, Vt::int(8 * call.number(2)), false);
        let instr = self.graph.instr(opcode).maybe((!address.is_empty()).then(|| self.graph.gather(&address)));
        let instr =
            instr.args([args[0].bitcast(V4I32), args[at + 1]]).input(PhysReg::M0, args[1]).access(access).fields(
                |fields| {
                    (fields.idxen, fields.offen, fields.offset) =
                        (index.is_some(), offset.is_some(), call.number(at + 2) as i32);
                    (fields.cpol, fields.swizzled) = (call.number(at + 3) as u16 & 0x17, call.number(at + 3) & 8 != 0);
                },
            );
        self.issue(call, instr, &[]);
        nothing()
    }

    /// A load that needs no ordering. With a divergent offset it is made by the vector unit.
    fn scalar_buffer_load(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, vt, [descriptor, offset]) = (self.graph, call.vt(), [call.args[0], call.args[1]]);
        let is_scalar = !offset.is_divergent() && (vt.bits() >= 32 || self.has(Feature::Gfx12Insts));
        let has_three = self.has(if is_scalar { Feature::ScalarDwordx3Loads } else { Feature::CiInsts });
        let bits = if vt.bits() == 96 && !has_three { 128 } else { vt.bits() };
        let load = |bits: u32, at: u32| -> Result<Value<'g>> {
            let size = if is_scalar && bits < 32 {
                Some([["U8", "U16"], ["I8", "I16"]][usize::from(self.is_loaded_signed(call))][usize::from(bits == 16)])
            } else {
                size_name(bits, false)
            };
            let opcode = size.and_then(|size| opcode_named(&[if is_scalar { "S_" } else { "" }, "BUFFER_LOAD_", size]));
            let instr = graph.instr(opcode.ok_or_else(|| self.not_built(format!("llvm.{} of {vt}", call.name)))?);
            let access = Access { space: 0, ..Access::constant(Vt::int(bits), 4) };
            let instr = match is_scalar {
                true => instr.args([descriptor, offset]).pending(Pending::ScalarBufferOffset),
                false => instr
                    .args([offset + at, descriptor, graph.i32(0)])
                    .pending(Pending::BufferOffset)
                    .chain(graph.entry()),
            };
            Ok(instr
                .access(access)
                .fields(|fields| fields.cpol = call.number(2) as u16 & 0x1f)
                .value(Vt::dwords(bits.div_ceil(32))))
        };
        let loaded = if is_scalar || bits <= 128 {
            load(bits, 0)?
        } else {
            graph.concat(&(0..bits / 128).map(|n| load(128, 16 * n)).collect::<Result<Values>>()?)
        };
        let extension = if is_scalar && self.is_loaded_signed(call) { Op::AssertSext } else { Op::AssertZext };
        one(from_register(if bits < 32 { loaded.inner(extension, bits.max(8)) } else { loaded }, vt))
    }

    fn make_descriptor(&self, call: &Call<'_, 'g>) -> Value<'g> {
        let [pointer, stride, records, flags] = std::array::from_fn(|index| call.args[index]);
        if self.has(Feature::NumRecords45Bit) {
            let records = records.zext(I64);
            let high =
                records.srl(7) | flags.like(0).join(stride.zext(I32).shl(12)) | flags.like(0).join(flags.shl(28));
            return self.graph.build_vector(&[pointer | records.shl(57), high]).bitcast(call.vt());
        }
        let [low, high] = [0, 1].map(|half| pointer.half(half));
        self.graph
            .build_vector(&[low, high & 0xffff | stride.anyext(I32).shl(16), records.trunc(I32), flags])
            .bitcast(call.vt())
    }
}
