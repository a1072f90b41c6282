//! Latencies and pipeline resources, as llc's schedulers assume them.

use crate::{Feature, Generation, Target};

/// A group of instructions with the same timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchedClass {
    None,
    /// Timed as the move that it will become.
    Copy,
    Valu32,
    Valu64,
    FloatCvt,
    Trans32,
    QuarterRate,
    DivFma,
    Double,
    DoubleAdd,
    DoubleCvt,
    Trans64,
    Salu,
    ScalarFloat,
    ScalarTrans,
    Smem,
    Lds,
    Vmem,
    Export,
    Branch,
    Barrier,
    Mfma2,
    Mfma4,
    Mfma8,
    Mfma16,
    /// Half as many passes from gfx942.
    Mfma8Halved,
    Mfma16Halved,
    Dgemm4,
    Dgemm8,
}

/// A pipeline that instructions compete for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Branch,
    Export,
    Lgkm,
    /// The register file's port, from gfx10.
    RegisterCache,
    Salu,
    Trans,
    Valu,
    Vmem,
    /// The matrix core, held for a whole instruction.
    Matrix,
}

impl Resource {
    pub const COUNT: usize = 9;
}

/// The timing of one family of processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SchedModel {
    FullSpeed,
    QuarterSpeed,
    Cdna2,
    Cdna3,
    Cdna4,
    Gfx10,
    Gfx11,
    Gfx12,
    Gfx1250,
}

impl SchedModel {
    pub fn of(target: &Target) -> SchedModel {
        match target.generation() {
            _ if target.has(Feature::Gfx1250Insts) => Self::Gfx1250,
            _ if target.has(Feature::Gfx950Insts) => Self::Cdna4,
            _ if target.has(Feature::Gfx940Insts) => Self::Cdna3,
            _ if target.has(Feature::Gfx90aInsts) => Self::Cdna2,
            Generation::Gfx6 | Generation::Gfx7 if target.has(Feature::HalfRate64Ops) => Self::FullSpeed,
            Generation::Gfx10 => Self::Gfx10,
            Generation::Gfx11 => Self::Gfx11,
            Generation::Gfx12 => Self::Gfx12,
            _ => Self::QuarterSpeed,
        }
    }

    /// The cycles until the result of an instruction of `class` can be used.
    pub fn latency(self, class: SchedClass) -> u32 {
        use SchedClass::*;
        let by_model: [u16; 9] = match class {
            None => [0; 9],
            Valu32 | Copy => [1, 1, 1, 1, 1, 5, 5, 5, 5],
            Valu64 => [2, 2, 1, 1, 1, 6, 6, 6, 7],
            FloatCvt => [4, 4, 4, 4, 4, 5, 5, 5, 5],
            Trans32 => [4, 4, 4, 4, 4, 10, 10, 10, 7],
            QuarterRate => [4, 4, 1, 1, 1, 8, 8, 8, 11],
            DivFma => [1, 16, 1, 1, 1, 5, 5, 5, 5],
            Double => [4, 16, 1, 1, 1, 22, 38, 38, 32],
            DoubleAdd => [2, 8, 1, 1, 1, 22, 38, 38, 32],
            DoubleCvt => [4, 4, 1, 1, 1, 22, 38, 38, 32],
            Trans64 => [4, 16, 4, 4, 4, 24, 40, 40, 38],
            Salu => [1, 1, 1, 1, 1, 2, 2, 2, 2],
            ScalarFloat => [4; 9],
            ScalarTrans => [7, 7, 7, 7, 7, 7, 7, 7, 8],
            Smem | Lds => [5, 5, 5, 5, 5, 20, 20, 20, 20],
            Vmem => [80, 80, 80, 80, 80, 320, 320, 320, 320],
            Export => [4, 4, 4, 4, 4, 16, 16, 16, 16],
            Branch => [8, 8, 8, 8, 8, 32, 32, 32, 32],
            Barrier => [500, 500, 500, 500, 500, 2000, 2000, 2000, 2000],
            Mfma2 => [2; 9],
            Mfma4 | Dgemm4 => [4; 9],
            Mfma8 => [8; 9],
            Mfma16 => [16; 9],
            Mfma8Halved => [8, 8, 8, 4, 4, 4, 4, 4, 4],
            Mfma16Halved => [16, 16, 16, 8, 8, 8, 8, 8, 8],
            Dgemm8 => [8, 8, 8, 8, 16, 16, 16, 16, 16],
        };
        by_model[self as usize].into()
    }

    /// The pipelines that an instruction of `class` takes.
    pub fn resources(self, class: SchedClass) -> &'static [Resource] {
        use {Resource as R, SchedClass::*};
        let has_trans_unit = self >= Self::Gfx10 && self != Self::Gfx12;
        let all: &[Resource] = match class {
            None => return &[],
            Branch | Barrier => return &[R::Branch],
            Mfma2 | Mfma4 | Mfma8 | Mfma16 | Mfma8Halved | Mfma16Halved => return &[R::Matrix],
            Trans32 if has_trans_unit => &[R::RegisterCache, R::Trans],
            Trans64 if has_trans_unit => &[R::RegisterCache, R::Trans, R::Valu],
            Salu | ScalarFloat => &[R::RegisterCache, R::Salu],
            Smem | Lds => &[R::RegisterCache, R::Lgkm],
            Vmem => &[R::RegisterCache, R::Vmem],
            Export => &[R::RegisterCache, R::Export],
            _ => &[R::RegisterCache, R::Valu],
        };
        &all[usize::from(self < Self::Gfx10)..]
    }
}
