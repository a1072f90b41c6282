//! Each generation's part of the memory model: which policy bits, waits and cache operations reach a scope.

use wavebolt_mir::{Generation::*, Opcode::*, cpol::*, *};

use super::emit;
use super::memory_model::Access;

/// A set of address spaces.
pub(super) type Spaces = u8;
pub(super) const GLOBAL: Spaces = 1;
pub(super) const LDS: Spaces = 2;
pub(super) const SCRATCH: Spaces = 4;
pub(super) const GDS: Spaces = 8;

/// Which earlier accesses are waited for.
#[derive(Clone, Copy)]
pub(super) struct Kinds {
    pub loads: bool,
    pub stores: bool,
}

impl Kinds {
    pub const BOTH: Kinds = Kinds { loads: true, stores: true };
}

pub(super) struct Caches<'a> {
    pub f: &'a mut MachineFunction,
    pub access: &'a Access,
    pub origin: Origin,
}

impl Caches<'_> {
    fn has(&self, feature: Feature) -> bool {
        self.f.target.has(feature)
    }

    fn generation(&self) -> Generation {
        self.f.target.generation()
    }

    /// Whether the scope reaches beyond the nearest cache. A workgroup does if it can span compute units.
    fn leaves_first_cache(&self) -> bool {
        let is_spread = self.f.target.is_wgp_mode() || self.has(Feature::TgSplit);
        self.access.scope > Scope::Workgroup || (self.access.scope == Scope::Workgroup && is_spread)
    }

    fn insert(&mut self, pos: Pos, inst: Inst) {
        self.f.insert(pos, inst.at(self.origin).because(Reason::MemoryOrdering));
    }

    fn cache_operation(&mut self, pos: Pos, opcode: Opcode, cpol: u16) {
        self.insert(pos, self.f.make(opcode, []).with_fields(Fields { cpol, ..Fields::default() }));
    }

    /// Waits for each of `counters` to reach zero, if anything turns out to be outstanding.
    fn soft_waits(&mut self, pos: Pos, counters: &[(Counter, bool)]) {
        let (target, mut waits) = (self.f.target, Vec::new());
        for &(counter, _) in counters
            .iter()
            .filter(|&&(counter, wanted)| wanted && (counter.exists_on(&target) || counter == Counter::Store))
        {
            if waits.is_empty() || target.generation() >= Gfx12 {
                waits.push(Wait::NONE);
            }
            waits.last_mut().into_iter().for_each(|wait| wait.require(counter.on(&target), 0));
        }
        for (opcode, operand) in waits.into_iter().flat_map(|wait| emit::instructions(wait, &target)) {
            self.insert(pos, emit::make(self.f, opcode, operand).with_flags(InstFlags::SOFT));
        }
    }

    fn wait_for_vector(&mut self, pos: Pos, kinds: Kinds, images: bool, lds: bool) {
        let images = images && kinds.loads;
        let counters = [
            (Counter::Bvh, images),
            (Counter::Sample, images),
            (Counter::Load, kinds.loads),
            (Counter::Store, kinds.stores),
            (Counter::Ds, lds),
        ];
        self.soft_waits(pos, &counters);
    }

    /// Waits until earlier accesses to `spaces` are visible within the scope. Images matter only `ahead` of an access.
    pub fn wait(&mut self, pos: Pos, spaces: Spaces, kinds: Kinds, ahead: bool) {
        let Access { scope, orders_across_spaces, .. } = *self.access;
        let is_ordered_in_cu =
            self.generation() < Gfx10 || !(self.access.releases() || self.has(Feature::Gfx1250Insts));
        let is_needed = spaces & (GLOBAL | SCRATCH) != 0
            && (self.leaves_first_cache() || (scope == Scope::Workgroup && !is_ordered_in_cu));
        // LDS and GDS each keep their own order, so only other spaces need them waited for.
        let uses_lds = spaces & LDS != 0 && scope >= Scope::Workgroup && !self.has(Feature::TgSplit);
        let lds = orders_across_spaces && (uses_lds || (spaces & GDS != 0 && scope >= Scope::Agent));
        self.wait_for_vector(
            pos,
            Kinds { loads: kinds.loads && is_needed, stores: kinds.stores && is_needed },
            ahead,
            lds,
        );
        if uses_lds && scope == Scope::Workgroup && self.access.releases() && self.has(Feature::VmemToLdsLoadInsts) {
            self.insert(pos, self.f.make(S_WAITCNT_lds_direct, []));
        }
    }

    /// The bits that name the scope, from gfx940 and from gfx12.
    fn scope_bits(&self) -> u16 {
        match (self.generation() >= Gfx12, self.access.scope) {
            (true, Scope::System) => SCOPE_SYS,
            (true, Scope::Agent) => SCOPE_DEV,
            (true, _) if self.leaves_first_cache() => SCOPE_SE,
            (false, Scope::System) => SC0 | SC1,
            (false, Scope::Agent) => SC1,
            (false, Scope::Workgroup) => SC0,
            _ => 0,
        }
    }

    fn add_policy(&mut self, id: InstId, bits: u16) {
        if self.f[id].unit() != Unit::Ds {
            self.f.fields_mut(id).cpol |= bits;
        }
    }

    /// Makes the atomic access `id` reach its scope.
    pub fn set_scope(&mut self, id: InstId) {
        let (loads, stores) = (self.f[id].may_load(), self.f[id].may_store());
        let bits = match self.generation() {
            _ if self.access.ordered_spaces & GLOBAL == 0 => 0,
            Gfx12 => self.scope_bits(),
            _ if self.has(Feature::Gfx940Insts) && loads != stores => self.scope_bits(),
            _ if self.has(Feature::Gfx940Insts) && self.access.scope == Scope::System => SC1,
            _ if stores || !self.leaves_first_cache() => 0,
            Gfx10 if self.access.scope > Scope::Workgroup => GLC | DLC,
            _ => GLC,
        };
        self.add_policy(id, bits);
    }

    /// An access that must happen once cannot be part of a replay.
    pub fn isolate(&mut self, id: InstId) {
        self.soft_waits(Pos::Before(id), &[(Counter::X, self.f[id].opcode.is_vmem())]);
    }

    /// Handles a volatile, non-temporal or last-use access.
    pub fn plain_access(&mut self, id: InstId, after: Pos) {
        let (flags, is_load) = (self.access.flags, self.f[id].may_load());
        let (is_volatile, is_streamed) = (flags.contains(MemFlags::VOLATILE), flags.contains(MemFlags::NONTEMPORAL));
        let pick = |load: u16, store: u16| if is_load { load } else { store };
        let (volatile, streamed) = match self.generation() {
            Gfx12 => (SCOPE_SYS, TH_NT),
            Gfx11 => (pick(GLC | DLC, DLC), pick(SLC | DLC, GLC | SLC | DLC)),
            Gfx10 => (pick(GLC | DLC, 0), pick(SLC, GLC | SLC)),
            _ if self.has(Feature::Gfx940Insts) => (SC0 | SC1, NT),
            _ => (pick(GLC, 0), GLC | SLC),
        };
        let is_new = self.generation() >= Gfx12;
        match () {
            _ if is_new && flags.contains(MemFlags::LAST_USE) => self.add_policy(id, TH_LU),
            _ if is_streamed && (is_new || !is_volatile) => self.add_policy(id, streamed),
            _ => {}
        }
        if is_volatile {
            self.add_policy(id, volatile);
            self.isolate(id);
            let is_vector = self.access.spaces & (GLOBAL | SCRATCH) != 0;
            self.wait_for_vector(
                after,
                Kinds { loads: is_load && is_vector, stores: !is_load && is_vector },
                true,
                false,
            );
        }
        if !is_load && self.has(Feature::WaitsBeforeSystemScopeStores) && self.f[id].fields.cpol & SCOPE == SCOPE_SYS {
            self.soft_waits(
                Pos::Before(id),
                &[Counter::Load, Counter::Sample, Counter::Bvh, Counter::Km, Counter::Store]
                    .map(|counter| (counter, true)),
            );
        }
    }

    /// Drops cached lines that could be stale within the scope.
    pub fn acquire(&mut self, pos: Pos) {
        if self.access.ordered_spaces & GLOBAL == 0 || !self.leaves_first_cache() {
            return;
        }
        let is_graphics = matches!(self.f.target.os(), Os::AmdPal | Os::Mesa3d);
        let (opcodes, bits): (&[Opcode], u16) = match self.generation() {
            Gfx12 => (&[GLOBAL_INV], self.scope_bits()),
            Gfx10 | Gfx11 if self.access.scope > Scope::Workgroup => (&[BUFFER_GL1_INV, BUFFER_GL0_INV], 0),
            Gfx10 | Gfx11 => (&[BUFFER_GL0_INV], 0),
            _ if self.has(Feature::Gfx940Insts) => (&[BUFFER_INV], self.scope_bits()),
            generation if generation == Gfx6 || is_graphics => (&[BUFFER_WBINVL1], 0),
            _ => (&[BUFFER_WBINVL1_VOL], 0),
        };
        if BUFFER_INVL2.exists_on(&self.f.target) && self.access.scope == Scope::System {
            self.cache_operation(pos, BUFFER_INVL2, 0);
        }
        opcodes.iter().for_each(|&opcode| self.cache_operation(pos, opcode, bits));
        self.soft_waits(pos, &[(Counter::Load, self.has(Feature::Gfx1250Insts))]);
    }

    /// Makes earlier writes visible within the scope.
    pub fn release(&mut self, pos: Pos) {
        let has_split_l2 = self.has(Feature::Gfx940Insts) || self.has(Feature::Gfx1250Insts);
        if self.access.ordered_spaces & GLOBAL != 0
            && self.access.scope >= if has_split_l2 { Scope::Agent } else { Scope::System }
        {
            match self.generation() {
                Gfx12 => self.cache_operation(pos, GLOBAL_WB, self.scope_bits()),
                _ if self.has(Feature::Gfx90aInsts) => {
                    self.cache_operation(pos, BUFFER_WBL2, if has_split_l2 { self.scope_bits() } else { 0 })
                }
                _ => {}
            }
        }
        self.wait(pos, self.access.ordered_spaces, Kinds::BOTH, true);
    }
}
