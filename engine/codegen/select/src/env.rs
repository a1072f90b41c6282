//! What every node of a function's graphs may ask about the function.

use std::cell::{Cell, RefCell};

use wavebolt_mir::{Denormals, Error, Feature, FloatMode, Generation, PhysReg, Target};

use crate::facts::Memo;
use crate::graph::{F32, Flags, Vt};

pub struct Env<'a> {
    pub target: &'a Target,
    pub mode: FloatMode,
    /// The fast-math flags that the function's attributes give every operation.
    pub float_flags: Flags,
    pub flat_may_reach_scratch: bool,
    /// False under `optnone`.
    pub optimizes: bool,
    /// The descriptor for private memory.
    pub scratch_rsrc: PhysReg,
    /// The high half of every address in the 32-bit constant space.
    pub constant_high_bits: u32,
    /// The bytes of GDS allocated so far, which bound every access to it.
    pub gds_bytes: Cell<u32>,
    pub pointers: wavebolt_mir::Pointers,
    pub memo: Memo,
    /// By frame index.
    pub frame_alignments: RefCell<Vec<u32>>,
    /// The first thing that went wrong. Passes carry on with stand-ins, and the block's driver checks this.
    pub error: RefCell<Option<Error>>,
    /// The choices made so far, if they are wanted.
    pub choices: Option<RefCell<Vec<wavebolt_mir::Choice>>>,
}

impl Env<'_> {
    pub fn fail(&self, error: Error) {
        self.error.borrow_mut().get_or_insert(error);
    }

    pub fn has_failed(&self) -> bool {
        self.error.borrow().is_some()
    }

    pub fn check(&self) -> Result<(), Error> {
        self.error.take().map_or(Ok(()), Err)
    }

    fn denormals(&self, vt: Vt) -> Denormals {
        if vt.element() == F32 { self.mode.f32 } else { self.mode.f64_f16 }
    }

    pub fn keeps_denormals(&self, vt: Vt) -> bool {
        self.denormals(vt).input && self.denormals(vt).output
    }

    pub fn flushes_denormals(&self, vt: Vt) -> bool {
        !self.denormals(vt).input && !self.denormals(vt).output
    }

    pub fn frame_alignment(&self, index: u32) -> u32 {
        self.frame_alignments.borrow().get(index as usize).copied().unwrap_or(1)
    }

    /// The bits that an address in one lane's private memory can need.
    pub fn frame_address_bits(&self) -> u32 {
        let wave_bits = if self.target.generation() >= Generation::Gfx12 { 26 } else { 23 };
        wave_bits - self.target.wave_size().ilog2()
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.target.has(feature)
    }
}
