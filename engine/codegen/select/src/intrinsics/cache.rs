//! Prefetches, copies between global memory and LDS, and atomic accesses that a group of lanes makes together.

use wavebolt_ir::SyncScope;
use wavebolt_isa::predicate;
use wavebolt_mir::{AtomicOrdering, Feature, MemFlags, Opcode, PhysReg, Scope, space};

use super::{Built, Call, nothing, one};
use crate::build::Builder;
use crate::graph::*;

/// An address as a vector part and a scalar base. None of it goes in the offset field.
fn without_offset(address: Value) -> (Value, Option<Value>) {
    let indexed = address.binary(Op::PtrAdd).filter(|[base, _]| !base.is_divergent());
    match indexed.and_then(|[base, index]| Some((index.unary(Op::ZeroExtend)?, base))).filter(|it| it.0.vt() == I32) {
        Some((index, base)) => (index, Some(base)),
        None if address.is_divergent() => (address, None),
        None => (address.graph().vector_constant(0), Some(address)),
    }
}

/// A uniform address as a base and the constant that a scalar instruction can add.
fn scalar_parts(address: Value) -> (Value, i64) {
    address.base_and_offset().filter(|part| (0..1 << 23).contains(&part.1)).unwrap_or((address, 0))
}

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn cache(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let args = &call.args[..];
        match call.name.strip_prefix("amdgcn.").unwrap_or(call.name) {
            "global.load.lds" | "load.to.lds" if args[0].vt() == I64 => self.global_to_lds(call),
            "prefetch" => self.prefetch(call),
            "s.prefetch.data" if args[0].vt() == I64 => {
                self.scalar_prefetch(call, Opcode::S_PREFETCH_DATA, scalar_parts(args[0]), args[1])
            }
            "s.prefetch.data" => nothing(),
            "s.buffer.prefetch.data" => {
                let place = (args[0].bitcast(V4I32), call.number(1).into());
                self.scalar_prefetch(call, Opcode::S_BUFFER_PREFETCH_DATA, place, args[2])
            }
            name if name.starts_with("cooperative.atomic.") => self.cooperative_atomic(call),
            name if name.contains(".async.") && name.contains(".lds.") => {
                let Some(opcode) = Opcode::by_name(&name.replace('.', "_").to_ascii_uppercase()) else {
                    return Ok(None);
                };
                self.copy_in_background(call, opcode)
            }
            _ => Ok(None),
        }
    }

    fn scalar_prefetch(
        &mut self,
        call: &Call,
        opcode: Opcode,
        (base, offset): (Value<'g>, i64),
        length: Value<'g>,
    ) -> Built<'g> {
        let instr = self.graph.instr(opcode).arg(base).imm(offset);
        let instr = match length.constant().filter(|&lines| lines < 32) {
            Some(lines) => instr.imm(PhysReg::NULL).imm(lines as i32),
            None => instr.arg(length).imm(0),
        };
        self.issue(call, instr, &[]);
        nothing()
    }

    fn prefetch(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (address, is_data) = (call.args[0], call.number(3) != 0);
        let space = self.ir.cx.address_space(self.ir.type_of(call.inst.operand(0))).unwrap_or(space::FLAT);
        if !matches!(space, space::FLAT | space::GLOBAL | space::CONSTANT) {
            return nothing();
        }
        let has_scalar = self.has(Feature::SafeSmemPrefetch) && !address.is_divergent();
        if is_data && self.has(Feature::VmemPrefInsts) && !(has_scalar && space == space::CONSTANT) {
            // The more local the data, the narrower the scope, though not down to a cache that faults on a miss.
            let narrowest = u32::from(!self.has(Feature::SafeCuPrefetch));
            let scope = 3u32.saturating_sub(call.number(2)).max(narrowest) as u16;
            let opcode = if space == space::FLAT { Opcode::FLAT_PREFETCH_B8 } else { Opcode::GLOBAL_PREFETCH_B8 };
            let instr = self.graph.instr(opcode).arg(address).pending(Pending::GlobalAddress);
            self.issue(call, instr.fields(|fields| fields.cpol = scope << 3), &[]);
        } else if has_scalar {
            let opcode = if is_data { Opcode::S_PREFETCH_DATA } else { Opcode::S_PREFETCH_INST };
            return self.scalar_prefetch(call, opcode, scalar_parts(address), self.graph.i32(0));
        }
        nothing()
    }

    /// The offset field moves both addresses.
    fn global_to_lds(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let size = super::buffer::size_name(8 * call.number(2).min(16), false);
        let opcode = size.and_then(|size| opcode_named(&["GLOBAL_LOAD_LDS_", size]));
        let opcode = opcode.ok_or_else(|| self.invalid("this size cannot be loaded into LDS"))?;
        let (vector, scalar) = without_offset(call.args[0]);
        let access =
            self.access_through(call.inst.operand(1), Vt::int(8 * call.number(2)), 4, MemFlags::LOAD | MemFlags::STORE);
        let instr = self.graph.instr(opcode).arg(vector).maybe(scalar).input(PhysReg::M0, call.args[1]).access(access);
        self.issue(
            call,
            instr.fields(|it| (it.offset, it.cpol) = (call.number(3) as i32, call.number(4) as u16 & 0x17)),
            &[],
        );
        nothing()
    }

    fn copy_in_background(&mut self, call: &Call<'_, 'g>, opcode: Opcode) -> Built<'g> {
        let ((vector, scalar), lds) = (without_offset(call.args[0]), call.args[1]);
        let addresses = if call.name.contains(".load.") { [lds, vector] } else { [vector, lds] };
        let access = self.access_through(call.inst.operand(1), I32, 4, MemFlags::LOAD | MemFlags::STORE);
        let mut instr = self.graph.instr(opcode).args(addresses).maybe(scalar).access(access);
        if let Some(&workgroups) = call.args.get(4) {
            instr = instr.input(PhysReg::M0, workgroups);
        }
        self.issue(
            call,
            instr.fields(|it| (it.offset, it.cpol) = (call.number(2) as i32, call.number(3) as u16 & 0x1f)),
            &[],
        );
        nothing()
    }

    fn cooperative_atomic(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        use AtomicOrdering::*;
        self.require(format_args!("llvm.{}", call.name), predicate!(isGFX1250Plus))?;
        let (graph, address, last) = (self.graph, call.args[0], call.args.len() - 1);
        let stored = call.types.is_empty().then(|| call.args[1]);
        let (vt, flags) = stored.map_or((call.vt(), MemFlags::LOAD), |value| (value.vt(), MemFlags::STORE));
        let mut access = self.access_through(call.inst.operand(0), vt, vt.bytes(), flags);
        // The numbers of C's `memory_order`.
        let orderings = [Monotonic, Acquire, Acquire, Release, AcqRel, SeqCst];
        access.details.ordering = orderings.get(call.number(last - 1) as usize).copied().unwrap_or(SeqCst);
        let scope = call.text(self.ir, last).and_then(SyncScope::from_keyword).unwrap_or_default();
        let levels =
            [Scope::SingleThread, Scope::Wavefront, Scope::Workgroup, Scope::Cluster, Scope::Agent, Scope::System];
        (access.details.scope, access.details.one_address_space) =
            (levels[scope.level() as usize], scope.is_one_address_space());
        match stored {
            Some(value) => {
                self.ordered(|chain| graph.store(chain, address, value, access));
                nothing()
            }
            None => one(self.ordered(|chain| graph.load(vt, chain, address, access))),
        }
    }
}
