//! Loads, stores, atomic operations and fences, with what is known of the memory that they touch.

use wavebolt_ir::{self as ir, Constant, InstId, MemoryAccess, SyncScope};
use wavebolt_mir::{AtomicOrdering, Location, MemFlags, MemOperand, ObjectKind, Opcode, Result, Scope, space};

use super::Builder;
use crate::function::pointers::{id_of, locate};
use crate::graph::*;

fn ordering_of(ordering: ir::AtomicOrdering) -> AtomicOrdering {
    use AtomicOrdering::*;
    [NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst][ordering as usize]
}

fn synchronized(ordering: ir::AtomicOrdering, scope: SyncScope) -> MemOperand {
    use Scope::*;
    let level = [SingleThread, Wavefront, Workgroup, Cluster, Agent, System][scope.level() as usize];
    MemOperand {
        ordering: ordering_of(ordering),
        scope: level,
        one_address_space: scope.is_one_address_space(),
        ..MemOperand::default()
    }
}

impl<'g> Builder<'_, '_, 'g> {
    /// An access through `pointer`, with what can be told of the object that it points into.
    pub fn access_through(&self, pointer: ir::Value, vt: Vt, align: u32, flags: MemFlags) -> Access {
        let (ir, cx) = (self.ir, &self.ir.cx);
        let (object, base, offset) = locate(ir, pointer);
        let global = object.as_const().and_then(|id| {
            if let Constant::Global(id) = cx[id] { Some(&self.function.module.globals[id]) } else { None }
        });
        let attrs = match object {
            ir::Value::Arg(index) => &ir.params[index as usize].attrs,
            _ => ir.def(object).map_or(ir::Attributes::EMPTY, ir::Inst::ret_attrs),
        };
        let slot = object
            .as_inst()
            .and_then(|id| self.function.frame_slots.get(&id))
            .map(|&slot| &self.function.machine.frame.objects[slot]);
        let kind = match object {
            _ if slot.is_some() || attrs.has("noalias") || attrs.has("byval") => ObjectKind::Local,
            _ if global.is_some() => ObjectKind::Global,
            ir::Value::Arg(_) => ObjectKind::Argument,
            _ => ObjectKind::Unknown,
        };
        let space = cx.address_space(ir.type_of(pointer)).unwrap_or(space::FLAT);
        let mut access = Access::new(vt, space, align, flags);
        access.details = MemOperand {
            location: Location::Value { object: id_of(object), kind, base: id_of(base) },
            offset,
            ..access.details
        };
        let size = slot
            .map(|slot| slot.size.into())
            .or(global.map(|it| cx.alloc_size(it.ty)))
            .or(attrs.int("dereferenceable"));
        if let Some(size) = size.filter(|_| base == object && offset >= 0) {
            access.readable_bytes = size.saturating_sub(offset as u64).min(u32::MAX.into()) as u32;
            let known_align =
                slot.map(|slot| slot.align).or(global.and_then(|it| Some(it.properties.align? as u32))).unwrap_or(1);
            access.align = align.max(1 << (known_align | offset as u32).trailing_zeros());
        }
        let is_unwritten = ir.conv.is_entry() && attrs.has("noalias") && attrs.has("readonly")
            || global.is_some_and(|it| it.is_constant);
        let only_reads = flags & (MemFlags::LOAD | MemFlags::STORE | MemFlags::VOLATILE) == MemFlags::LOAD;
        access.details.flags.set(MemFlags::DEREFERENCEABLE, only_reads && access.readable_bytes >= vt.bytes());
        if only_reads && (is_unwritten || matches!(space, space::CONSTANT | space::CONSTANT_32BIT)) {
            access.details.flags |= MemFlags::INVARIANT;
        }
        access
    }

    pub fn metadata_flags(&self, id: InstId) -> MemFlags {
        const KINDS: [(&str, MemFlags); 4] = [
            ("nontemporal", MemFlags::NONTEMPORAL),
            ("invariant.load", MemFlags::INVARIANT),
            ("amdgpu.noclobber", MemFlags::NO_CLOBBER),
            ("amdgpu.last.use", MemFlags::LAST_USE),
        ];
        KINDS.iter().filter(|kind| self.ir.inst_metadata(id, kind.0).is_some()).map(|kind| kind.1).collect()
    }

    /// The address and the access of a memory instruction, for a `vt` at its start.
    fn place(&mut self, id: InstId, stated: MemoryAccess, vt: Vt, mut flags: MemFlags) -> Result<(Value<'g>, Access)> {
        let pointer = self.ir[id].pointer().ok_or_else(|| self.invalid("this instruction has no address"))?;
        flags.set(MemFlags::VOLATILE, stated.volatile);
        let mut access = self.access_through(pointer, vt, stated.align.min(1 << 30) as u32, flags);
        let MemOperand { flags, location, offset, .. } = access.details;
        access.details = MemOperand {
            flags: flags | self.metadata_flags(id),
            location,
            offset,
            ..synchronized(stated.ordering, stated.scope)
        };
        match access.space {
            space::BUFFER_FAT_POINTER..=space::BUFFER_STRIDED_POINTER => {
                Err(self.not_built("access through a buffer pointer"))
            }
            other if other > space::BUFFER_STRIDED_POINTER => {
                Ok((self.value(pointer)?, Access { space: space::GLOBAL, ..access }))
            }
            _ if stated.is_atomic() && (vt.bits() > 64 || access.align < vt.bytes()) => {
                Err(self.invalid("an atomic access must be aligned and at most 64 bits wide"))
            }
            _ => Ok((self.value(pointer)?, access)),
        }
    }

    /// The most bits that the result needs, going by its `range`.
    pub fn range_bits(&self, id: InstId) -> Option<u32> {
        self.ir.stated_range(id).filter(|(low, high)| low < high).map(|(_, high)| active_bits(high - 1).max(1))
    }

    /// The same for a signed number of `width` bits.
    fn signed_range_bits(&self, id: InstId, width: u32) -> Option<u8> {
        let ends =
            self.ir.stated_range(id).map(|(low, high)| [low, high.wrapping_sub(1)].map(|end| sign_extend(end, width)));
        ends.filter(|[low, high]| low <= high)?
            .into_iter()
            .map(|end| 1 + active_bits((end ^ end >> 127) as u128) as u8)
            .max()
    }

    pub(super) fn load(&mut self, id: InstId, stated: MemoryAccess) -> Result<Values<'g>> {
        let (graph, leaves) = (self.graph, self.function.leaves(self.ir[id].ty, id.into())?);
        let Some(first) = leaves.first() else { return Ok(Values::new()) };
        let (address, mut access) = self.place(id, stated, first.vt, MemFlags::LOAD)?;
        access.active_bits = self.range_bits(id).map(|bits| bits as u8).filter(|_| !first.vt.is_vector());
        access.signed_bits = self.signed_range_bits(id, first.vt.bits()).filter(|_| !first.vt.is_vector());
        let is_constant = access.is_simple()
            && access.details.flags.contains(MemFlags::INVARIANT)
            && !self.is_only_said_invariant(id, &access);
        let chain = if is_constant {
            graph.entry()
        } else if access.is_simple() {
            graph.root()
        } else {
            self.root()
        };
        let load = |leaf: &crate::function::Leaf| {
            graph.load(leaf.vt, chain, address.offset_by(leaf.offset, Flags::NUW), access.part(leaf.offset, leaf.vt))
        };
        let loads: Values = leaves.iter().map(load).collect();
        let done = graph.token_factor(&loads.iter().map(|load| load.chain()).collect::<Values>());
        if !access.is_simple() {
            graph.set_root(done);
        } else if !is_constant {
            self.pending_loads.push(done);
        }
        Ok(loads)
    }

    /// Such a load keeps its place at first, and is freed when its chain is relaxed.
    fn is_only_said_invariant(&self, id: InstId, access: &Access) -> bool {
        !matches!(access.space, space::CONSTANT | space::CONSTANT_32BIT)
            && self.ir.inst_metadata(id, "invariant.load").is_some()
    }

    pub(super) fn store(&mut self, id: InstId, stated: MemoryAccess) -> Result<()> {
        let (graph, stored) = (self.graph, self.ir[id].operand(0));
        let (leaves, values) = (self.function.leaves(self.ir.type_of(stored), id.into())?, self.leaves(stored)?);
        let Some(first) = leaves.first() else { return Ok(()) };
        let ((address, access), chain) = (self.place(id, stated, first.vt, MemFlags::STORE)?, self.root());
        let store = |(leaf, &value): (&crate::function::Leaf, _)| {
            graph.store(chain, address.offset_by(leaf.offset, Flags::NUW), value, access.part(leaf.offset, leaf.vt))
        };
        graph.set_root(graph.token_factor(&leaves.iter().zip(values).map(store).collect::<Values>()));
        Ok(())
    }

    pub(super) fn atomic(&mut self, id: InstId) -> Result<Values<'g>> {
        let (graph, inst) = (self.graph, &self.ir[id]);
        let stated = inst.access().ok_or_else(|| self.invalid("this instruction has no address"))?;
        let data = inst.operands()[1..].iter().rev().map(|&operand| self.value(operand)).collect::<Result<Values>>()?;
        let (address, mut access) = self.place(id, stated, data[0].vt(), MemFlags::LOAD | MemFlags::STORE)?;
        match inst.op {
            ir::Op::AtomicRmw(update, _) => access.update = Some(update),
            ir::Op::CmpXchg { failure, .. } => access.details.failure_ordering = ordering_of(failure),
            _ => {}
        }
        if !matches!(access.vt.bits(), 32 | 64) || access.space == space::PRIVATE {
            return Err(self.not_built(format!("this atomic operation on {}", access.vt)));
        }
        let old = self.ordered(|chain| graph.atomic(chain, address, &data, access));
        Ok([old].into_iter().chain(data.get(1).map(|&expected| old.compare(Cond::EQ, expected))).collect())
    }

    pub(super) fn fence(&mut self, id: InstId, ordering: ir::AtomicOrdering, scope: SyncScope) -> Result<()> {
        // The numbers that LLVM gives orderings, and this target's scopes.
        const ORDERINGS: [i32; 7] = [0, 1, 2, 4, 5, 6, 7];
        let mut access = Access::new(I8, self.fenced_space(id), 1, MemFlags::empty());
        access.details = synchronized(ordering, scope);
        let fence =
            self.graph.instr(Opcode::ATOMIC_FENCE).imm(ORDERINGS[ordering as usize]).imm(scope as i32).access(access);
        self.ordered(|chain| fence.chain(chain).effect());
        Ok(())
    }

    /// The one address space that a fence is limited to by its `!mmra`; flat if it is not.
    fn fenced_space(&self, id: InstId) -> u32 {
        let cx = &self.ir.cx;
        match self.ir.inst_metadata(id, "mmra").map(|node| cx.md_operands(node)) {
            Some(&[key, value]) if cx.md_string(key) == Some("amdgpu-synchronize-as") => match cx.md_string(value) {
                Some("local") => space::LOCAL,
                Some("global") => space::GLOBAL,
                _ => space::FLAT,
            },
            _ => space::FLAT,
        }
    }
}
