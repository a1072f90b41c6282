//! `si-memory-legalizer`: gives atomic, volatile and non-temporal accesses and fences the cache policies, waits and
//! cache operations that the memory model asks for. What each generation needs is in `caches`.

use wavebolt_mir::{AtomicOrdering::*, *};

use super::caches::{Caches, GDS, GLOBAL, Kinds, LDS, SCRATCH, Spaces};

const ATOMIC_SPACES: Spaces = GLOBAL | LDS | SCRATCH | GDS;
const OTHER: Spaces = 16;

/// What an instruction's memory operands ask for, taken together.
pub(super) struct Access {
    pub ordering: AtomicOrdering,
    failure_ordering: AtomicOrdering,
    pub scope: Scope,
    /// The spaces that it touches, and those that it orders.
    pub spaces: Spaces,
    pub ordered_spaces: Spaces,
    pub orders_across_spaces: bool,
    pub flags: MemFlags,
}

fn spaces_of(mem: &MemOperand) -> Spaces {
    match mem.space {
        space::FLAT => GLOBAL | LDS | SCRATCH,
        space::GLOBAL | space::BUFFER_FAT_POINTER | space::BUFFER_RESOURCE | space::BUFFER_STRIDED_POINTER => GLOBAL,
        space::LOCAL => LDS,
        space::PRIVATE => SCRATCH,
        space::REGION => GDS,
        _ => OTHER,
    }
}

impl Access {
    /// With no memory operands, the worst is assumed.
    fn of(inst: &Inst, target: &Target) -> Access {
        let unknown = [MemOperand { ordering: SeqCst, failure_ordering: SeqCst, ..MemOperand::default() }];
        let mems = if inst.mem.is_empty() { &unknown } else { &inst.mem[..] };
        let strongest = mems.iter().max_by_key(|mem| (mem.ordering, mem.scope)).unwrap_or(&unknown[0]);
        let is_general = inst.mem.is_empty() || inst.opcode == Opcode::ATOMIC_FENCE;
        let is_limited = inst.opcode == Opcode::ATOMIC_FENCE && strongest.space != space::FLAT;
        let spaces = if is_general { ATOMIC_SPACES } else { mems.iter().fold(0, |all, mem| all | spaces_of(mem)) };
        let widest = match () {
            _ if spaces & !SCRATCH == 0 => Scope::SingleThread,
            _ if spaces & !(SCRATCH | LDS) == 0 => Scope::Workgroup,
            _ if spaces & !(SCRATCH | LDS | GDS) == 0 => Scope::Agent,
            _ => Scope::System,
        };
        let scope = if strongest.scope == Scope::Cluster && !target.has(Feature::Clusters) {
            Scope::Agent
        } else {
            strongest.scope
        };
        let any = mems.iter().fold(MemFlags::empty(), |any, mem| any | mem.flags);
        Access {
            ordering: strongest.ordering,
            failure_ordering: strongest.failure_ordering,
            scope: scope.min(widest),
            spaces,
            ordered_spaces: ATOMIC_SPACES
                & if is_limited {
                    spaces_of(strongest)
                } else if strongest.one_address_space {
                    spaces
                } else {
                    ATOMIC_SPACES
                },
            orders_across_spaces: !strongest.one_address_space,
            flags: if mems.iter().all(|mem| mem.flags.contains(MemFlags::NONTEMPORAL)) {
                any
            } else {
                any - MemFlags::NONTEMPORAL
            },
        }
    }

    pub fn releases(&self) -> bool {
        self.ordering >= Release || self.failure_ordering == SeqCst
    }

    fn acquires(&self) -> bool {
        matches!(self.ordering, Acquire | AcqRel | SeqCst) || self.failure_ordering >= Acquire
    }
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let is_access = |inst: &Inst| {
        inst.may_access_memory()
            && (inst.opcode.is_vmem() || inst.unit() == Unit::Ds)
            && !(inst.mem.is_empty()
                && (inst.unit() == Unit::Image
                    || inst.opcode.name().contains("BVH_STACK")
                    || inst.opcode.name().starts_with("TENSOR")))
    };
    for id in f.find_all(|inst| {
        is_access(inst) || inst.unit() == Unit::Smem || inst.is(Flags::META) || inst.opcode == Opcode::ATOMIC_FENCE
    }) {
        // The bundles that held memory instructions together for the scheduler end here.
        *f.flags_mut(id) -= InstFlags::BUNDLED;
        if is_access(&f[id]) || f[id].opcode == Opcode::ATOMIC_FENCE {
            legalize(f, id);
        }
    }
    Ok(())
}

fn legalize(f: &mut MachineFunction, id: InstId) {
    let (inst, access) = (&f[id], Access::of(&f[id], &f.target));
    let (loads, stores, returns) = (inst.may_load(), inst.may_store(), inst.is_returning_atomic());
    let (before, after) = (Pos::Before(id), f.anchored(Pos::After(id)));
    let mut caches = Caches { origin: inst.origin, f, access: &access };
    match (loads, stores) {
        (false, false) => {
            if access.ordering == Acquire {
                caches.wait(before, access.ordered_spaces, Kinds::BOTH, false);
            }
            if access.releases() {
                caches.release(before);
            }
            if access.acquires() {
                caches.acquire(before);
            }
            f.erase(id);
        }
        _ if access.ordering == NotAtomic && loads != stores => caches.plain_access(id, after),
        _ if access.ordering < Monotonic => {}
        _ => {
            caches.set_scope(id);
            if stores && access.releases() {
                caches.release(before);
            } else if access.ordering == SeqCst {
                caches.wait(before, access.ordered_spaces, Kinds::BOTH, true);
            }
            caches.isolate(id);
            if loads && access.acquires() {
                caches.wait(
                    after,
                    access.spaces,
                    Kinds { loads: !stores || returns, stores: stores && !returns },
                    false,
                );
                caches.acquire(after);
            }
        }
    }
}
