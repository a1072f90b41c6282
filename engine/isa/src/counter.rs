//! The counters of outstanding operations, and the instructions that wait on them.

use smallvec::SmallVec;

use crate::{Feature, Flags, Generation, Opcode, PhysReg, Target, Unit};

/// A hardware counter, under its gfx12 name. Older targets have fewer, and fold the rest into those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Counter {
    /// `vmcnt` before gfx12.
    Load,
    /// `lgkmcnt` before gfx12.
    Ds,
    Exp,
    /// `vscnt` on gfx10 and gfx11.
    Store,
    Sample,
    Bvh,
    Km,
    /// Address translations that may still be replayed.
    X,
}

impl Counter {
    pub const ALL: [Counter; 8] =
        [Self::Load, Self::Ds, Self::Exp, Self::Store, Self::Sample, Self::Bvh, Self::Km, Self::X];

    /// The greatest count that a wait can name; 0 if the target lacks the counter.
    pub fn limit(self, target: &Target) -> u32 {
        let generation = target.generation();
        let split = generation >= Generation::Gfx12;
        match self {
            Self::Load if generation >= Generation::Gfx9 => 63,
            Self::Ds | Self::Store if generation >= Generation::Gfx10 => 63,
            Self::Load | Self::Ds => 15,
            Self::Exp if !target.has(Feature::Gfx1250Insts) => 7,
            Self::Sample if split && target.has(Feature::ImageInsts) => 63,
            Self::Bvh if split && target.has(Feature::ImageInsts) => 7,
            Self::Km if split => 31,
            Self::X if target.has(Feature::WaitXcnt) => 63,
            _ => 0,
        }
    }

    pub fn exists_on(self, target: &Target) -> bool {
        self.limit(target) != 0
    }

    /// The counter that does this one's counting on `target`.
    pub fn on(self, target: &Target) -> Counter {
        match self {
            _ if self.exists_on(target) => self,
            Self::Store | Self::Sample | Self::Bvh => Self::Load,
            Self::Km => Self::Ds,
            _ => self,
        }
    }

    /// Its name in `target`'s assembly.
    pub fn name(self, target: &Target) -> &'static str {
        match self {
            Self::Load if target.generation() < Generation::Gfx12 => "vmcnt",
            Self::Ds if target.generation() < Generation::Gfx12 => "lgkmcnt",
            Self::Store if target.generation() < Generation::Gfx12 => "vscnt",
            _ => ["loadcnt", "dscnt", "expcnt", "storecnt", "samplecnt", "bvhcnt", "kmcnt", "xcnt"][self as usize],
        }
    }

    /// Reads any generation's name for a counter.
    pub fn from_name(name: &str) -> Option<Counter> {
        Some(match name {
            "vmcnt" | "loadcnt" => Self::Load,
            "lgkmcnt" | "dscnt" => Self::Ds,
            "expcnt" => Self::Exp,
            "vscnt" | "storecnt" => Self::Store,
            "samplecnt" => Self::Sample,
            "bvhcnt" => Self::Bvh,
            "kmcnt" => Self::Km,
            "xcnt" => Self::X,
            _ => return None,
        })
    }

    /// The gfx12 instruction that waits on it alone.
    pub fn wait_opcode(self) -> Opcode {
        use Opcode::*;
        let opcodes = [
            S_WAIT_LOADCNT,
            S_WAIT_DSCNT,
            S_WAIT_EXPCNT,
            S_WAIT_STORECNT,
            S_WAIT_SAMPLECNT,
            S_WAIT_BVHCNT,
            S_WAIT_KMCNT,
            S_WAIT_XCNT,
        ];
        opcodes[self as usize]
    }
}

impl Opcode {
    /// The counters that track the completion of this instruction. `returns` says whether an atomic has a result.
    /// Scalar loads, and flat accesses before gfx10, may complete out of order.
    pub fn counters(self, target: &Target, returns: bool) -> SmallVec<[Counter; 2]> {
        let mut counters = self.completions(returns);
        counters.iter_mut().for_each(|counter| *counter = counter.on(target));
        counters
    }

    /// The same, on a target that has every counter.
    pub fn completions(self, returns: bool) -> SmallVec<[Counter; 2]> {
        use Opcode::*;
        let writes_only = self.is(Flags::STORE) && !self.is(Flags::LDS_DMA) && !(self.is(Flags::ATOMIC) && returns);
        let vector = match self {
            GLOBAL_WB | GLOBAL_WBINV => Counter::Store,
            _ if writes_only => Counter::Store,
            _ if self.is(Flags::BVH) => Counter::Bvh,
            _ if self.is(Flags::SAMPLER | Flags::MSAA) => Counter::Sample,
            _ => Counter::Load,
        };
        let counters: &[Counter] = match self.unit() {
            // Background copies have counters of their own, which only explicit waits use.
            _ if matches!(self.row().implicit_defs, [PhysReg::ASYNCCNT | PhysReg::TENSORCNT]) => &[],
            _ if matches!(self, FLAT_PREFETCH_B8 | GLOBAL_PREFETCH_B8) => &[],
            Unit::Flat => &[vector, Counter::Ds],
            Unit::Mubuf if self.is(Flags::CACHE_CONTROL) && self != BUFFER_WBL2 => &[],
            Unit::Global | Unit::Scratch | Unit::Mubuf | Unit::Mtbuf | Unit::Image => &[vector],
            Unit::Ds if self != DS_NOP => &[Counter::Ds],
            Unit::Smem => &[Counter::Km],
            Unit::Export | Unit::LdsDirect => &[Counter::Exp],
            _ => match self {
                S_SENDMSG | S_SENDMSGHALT | S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64 => &[Counter::Km],
                S_BARRIER_SIGNAL_ISFIRST | S_BARRIER_LEAVE | S_GET_BARRIER_STATE => &[Counter::Km],
                _ => &[],
            },
        };
        SmallVec::from_slice(counters)
    }
}

/// For each counter, the count to wait for, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait([u8; 8]);

/// The (shift, width) of the fields of `s_waitcnt`: vmcnt's low and high bits, expcnt and lgkmcnt.
fn waitcnt_layout(target: &Target) -> [(u32, u32); 4] {
    match target.generation() {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => [(0, 4), (14, 0), (4, 3), (8, 4)],
        Generation::Gfx9 => [(0, 4), (14, 2), (4, 3), (8, 4)],
        Generation::Gfx10 => [(0, 4), (14, 2), (4, 3), (8, 6)],
        _ => [(10, 6), (14, 0), (0, 3), (4, 6)],
    }
}

impl Wait {
    pub const NONE: Wait = Wait([u8::MAX; 8]);

    pub fn get(&self, counter: Counter) -> Option<u32> {
        let count = self.0[counter as usize];
        (count != u8::MAX).then_some(count.into())
    }

    /// Waits at least until `counter` falls to `count`.
    pub fn require(&mut self, counter: Counter, count: u32) {
        self.0[counter as usize] = count.min(self.0[counter as usize].into()) as u8;
    }

    pub fn clear(&mut self, counter: Counter) {
        self.0[counter as usize] = u8::MAX;
    }

    pub fn is_none(&self) -> bool {
        *self == Wait::NONE
    }

    pub fn combined(mut self, other: Wait) -> Wait {
        other.iter().for_each(|(counter, count)| self.require(counter, count));
        self
    }

    pub fn iter(self) -> impl Iterator<Item = (Counter, u32)> {
        Counter::ALL.into_iter().filter_map(move |counter| Some((counter, self.get(counter)?)))
    }

    /// The operand of `s_waitcnt`.
    pub fn encode_waitcnt(&self, target: &Target) -> i64 {
        let layout = waitcnt_layout(target);
        let count = |counter| self.get(counter).unwrap_or(u32::MAX);
        let values =
            [count(Counter::Load), count(Counter::Load) >> layout[0].1, count(Counter::Exp), count(Counter::Ds)];
        layout.iter().zip(values).map(|(&(shift, width), value)| i64::from((value & ((1 << width) - 1)) << shift)).sum()
    }

    /// The operand of `s_wait_loadcnt_dscnt` or `s_wait_storecnt_dscnt`.
    pub fn encode_with_ds(&self, counter: Counter) -> i64 {
        let count = |counter| self.get(counter).unwrap_or(63) & 63;
        (count(counter) << 8 | count(Counter::Ds)).into()
    }

    /// What a wait instruction with operand `value` waits for. A field at its limit is kept as that count.
    pub fn decode(opcode: Opcode, value: i64, target: &Target) -> Option<Wait> {
        use Opcode::*;
        let field = |(shift, width): (u32, u32)| value as u32 >> shift & ((1 << width) - 1);
        let mut wait = Wait::NONE;
        match opcode {
            S_WAITCNT => {
                let [low, high, exp, ds] = waitcnt_layout(target);
                wait.require(Counter::Load, field(low) | field(high) << low.1);
                wait.require(Counter::Exp, field(exp));
                wait.require(Counter::Ds, field(ds));
            }
            S_WAIT_LOADCNT_DSCNT | S_WAIT_STORECNT_DSCNT => {
                wait.require(
                    if opcode == S_WAIT_LOADCNT_DSCNT { Counter::Load } else { Counter::Store },
                    field((8, 6)),
                );
                wait.require(Counter::Ds, field((0, 6)));
            }
            S_WAITCNT_VSCNT => wait.require(Counter::Store, field((0, 16))),
            S_WAITCNT_VMCNT => wait.require(Counter::Load, field((0, 16))),
            S_WAITCNT_EXPCNT => wait.require(Counter::Exp, field((0, 16))),
            S_WAITCNT_LGKMCNT => wait.require(Counter::Ds, field((0, 16))),
            _ => {
                wait.require(Counter::ALL.into_iter().find(|counter| counter.wait_opcode() == opcode)?, field((0, 16)))
            }
        }
        Some(wait)
    }
}

/// A field of `s_waitcnt_depctr` (`s_wait_alu`), whose operand has all bits set to wait for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AluCounter {
    pub name: &'static str,
    shift: u32,
    width: u32,
}

impl AluCounter {
    pub const HOLD_CNT: Self = Self { name: "hold_cnt", shift: 7, width: 1 };
    pub const SA_SDST: Self = Self { name: "sa_sdst", shift: 0, width: 1 };
    pub const VA_VDST: Self = Self { name: "va_vdst", shift: 12, width: 4 };
    pub const VA_SDST: Self = Self { name: "va_sdst", shift: 9, width: 3 };
    pub const VA_SSRC: Self = Self { name: "va_ssrc", shift: 8, width: 1 };
    pub const VA_VCC: Self = Self { name: "va_vcc", shift: 1, width: 1 };
    pub const VM_VSRC: Self = Self { name: "vm_vsrc", shift: 2, width: 3 };
    pub const ALL: [Self; 7] =
        [Self::HOLD_CNT, Self::SA_SDST, Self::VA_VDST, Self::VA_SDST, Self::VA_SSRC, Self::VA_VCC, Self::VM_VSRC];

    /// The operand that waits for nothing.
    pub fn no_wait(target: &Target) -> i64 {
        if target.has(Feature::Gfx10BEncoding) { 0xff9f } else { 0xff1f }
    }

    pub fn limit(self) -> i64 {
        (1 << self.width) - 1
    }

    pub fn get(self, operand: i64) -> i64 {
        operand >> self.shift & self.limit()
    }

    pub fn set(self, operand: i64, count: i64) -> i64 {
        operand & !(self.limit() << self.shift) | count << self.shift
    }
}
