//! Every amdgcn processor that llc names: a generation, plus groups of features, plus its own.

use super::feature::{Feature, Feature::*, FeatureSet};

/// An instruction-set generation. Later ones compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

impl Generation {
    pub const ALL: [Generation; 7] =
        [Self::Gfx6, Self::Gfx7, Self::Gfx8, Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12];

    /// The major version: 6 for gfx6.
    pub fn major(self) -> u32 {
        self as u32 + 6
    }

    /// The feature that brings in everything common to the generation.
    pub fn feature(self) -> Feature {
        [SouthernIslands, SeaIslands, VolcanicIslands, Gfx9, Gfx10, Gfx11, Gfx12][self as usize]
    }
}

/// One value of `-mcpu`.
#[derive(Debug)]
pub struct Processor {
    /// The canonical name, such as `gfx803`.
    pub name: &'static str,
    /// Code names that `-mcpu` also takes, such as `fiji`.
    pub aliases: &'static [&'static str],
    pub generation: Generation,
    /// The architecture's marketing name, for grouping.
    pub family: &'static str,
    /// Well-known products, separated by commas.
    pub products: &'static str,
    /// What it has beyond its generation.
    additions: &'static [&'static [Feature]],
}

impl PartialEq for Processor {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Processor {}

impl Processor {
    /// All real processors and `*-generic` targets, oldest first.
    pub fn all() -> &'static [Processor] {
        PROCESSORS
    }

    /// Finds a processor by canonical or code name, `generic` and `generic-hsa` included.
    pub fn by_name(name: &str) -> Option<&'static Processor> {
        PROCESSORS.iter().chain(DEFAULTS).find(|cpu| cpu.name == name || cpu.aliases.contains(&name))
    }

    /// What llc compiles for without `-mcpu`.
    pub fn default_for(hsa: bool) -> &'static Processor {
        &DEFAULTS[usize::from(hsa)]
    }

    /// Whether this is one of the two stand-ins for a missing `-mcpu`.
    pub fn is_default(&self) -> bool {
        DEFAULTS.contains(self)
    }

    /// Whether this is a `*-generic` target, whose code runs on a whole family.
    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }

    pub fn features(&self) -> FeatureSet {
        let mut set = FeatureSet::default();
        if !self.is_default() {
            set.enable(self.generation.feature());
        }
        self.additions.iter().flat_map(|group| group.iter()).for_each(|&feature| set.enable(feature));
        set
    }
}

#[rustfmt::skip]
const GFX9_GRAPHICS: &[Feature] = &[
    Lds64K, DsSrc2Insts, ExtendedImageInsts, Gds, ImageGather4D16Bug, ImageInsts, LdsBanks32, MadMacF32Insts,
];
#[rustfmt::skip]
const VEGA20: &[Feature] = &[
    DlInsts, Dot1Insts, Dot10Insts, Dot2Insts, Dot7Insts, FmaMixInsts, HalfRate64Ops, SrameccSupport,
];
#[rustfmt::skip]
const CDNA2: &[Feature] = &[
    AtomicBufferGlobalPkAddF16Insts, AtomicFaddNoRtnInsts, AtomicFaddRtnInsts, AtomicFminFmaxFlatF64,
    AtomicFminFmaxGlobalF64, BackOffBarrier, DlInsts, Dot1Insts, Dot10Insts, Dot2Insts, Dot3Insts, Dot4Insts,
    Dot5Insts, Dot6Insts, Dot7Insts, Dpp64bit, FlatBufferGlobalFaddF64Inst, FmaMixInsts, Fmacf64Inst, FullRate64Ops,
    Gfx90aInsts, KernargPreload, LdsBanks32, MaiInsts, PackedFp32Ops, PackedTid, PkFmacF16Inst, SrameccSupport,
    VgprAlign2,
];
#[rustfmt::skip]
const CDNA3: &[Feature] = &[
    AgentScopeFineGrainedRemoteMemoryAtomics, ArchitectedFlatScratch, AtomicDsPkAdd16Insts, AtomicFlatPkAdd16Insts,
    AtomicGlobalPkAddBf16Inst, FlatAtomicFaddF32Inst, Gfx940Insts, LshlAddU64Inst, MemoryAtomicFaddF32DenormalSupport,
];
#[rustfmt::skip]
const RDNA1: &[Feature] = &[
    BackOffBarrier, DlInsts, DsSrc2Insts, FlatSegmentOffsetBug, GetWaveIdInst, InstFwdPrefetchBug,
    LdsBranchVmemWarHazard, LdsMisalignedBug, LdsBanks32, MadMacF32Insts, NegativeUnalignedScratchOffsetBug,
    NsaClauseBug, NsaEncoding, NsaToVmemBug, Offset3fBug, ScalarAtomics, ScalarFlatScratchInsts, ScalarStores,
    SmemToVectorWriteHazard, VcmpxExecWarHazard, VcmpxPermlaneHazard, VmemToScalarWriteHazard, XnackSupport,
];
#[rustfmt::skip]
const RDNA2: &[Feature] = &[
    BackOffBarrier, DlInsts, Dot1Insts, Dot10Insts, Dot2Insts, Dot5Insts, Dot6Insts, Dot7Insts, Gfx103Insts,
    Gfx10AEncoding, Gfx10BEncoding, LdsBanks32, NsaEncoding, ShaderCyclesRegister,
];
#[rustfmt::skip]
const RDNA3: &[Feature] = &[
    ArchitectedFlatScratch, AtomicFaddNoRtnInsts, AtomicFaddRtnInsts, BackOffBarrier, D16WriteVgpr32, DlInsts,
    Dot10Insts, Dot12Insts, Dot5Insts, Dot7Insts, Dot8Insts, Dot9Insts, FlatAtomicFaddF32Inst, ImageInsts, LdsBanks32,
    MemoryAtomicFaddF32DenormalSupport, NsaEncoding, PackedTid, PartialNsaEncoding, RealTrue16, ShaderCyclesRegister,
    VcmpxPermlaneHazard,
];
#[rustfmt::skip]
const RDNA3_BUGS: &[Feature] = &[
    MadIntraFwdBug, MsaaLoadDstSelBug, PrivEnabledTrap2NopBug, ValuTransUseHazard,
];
#[rustfmt::skip]
const RDNA3_5: &[Feature] = &[
    DppSrc1Sgpr, RequiredExportPriority, SaluFloat,
];
#[rustfmt::skip]
const GFX12_COMMON: &[Feature] = &[
    ArchitectedFlatScratch, ArchitectedSgprs, AtomicBufferGlobalPkAddF16Insts, AtomicBufferPkAddBf16Inst,
    AtomicDsPkAdd16Insts, AtomicFaddNoRtnInsts, AtomicFaddRtnInsts, AtomicFlatPkAdd16Insts, AtomicGlobalPkAddBf16Inst,
    CubeInsts, CvtNormInsts, CvtPknormVop2Insts, CvtPknormVop3Insts, D16WriteVgpr32, DlInsts, Dot7Insts, Dot8Insts,
    DppSrc1Sgpr, FlatAtomicFaddF32Inst, Fp8ConversionInsts, LdsBanks32, LerpInst, MemoryAtomicFaddF32DenormalSupport,
    PackedTid, PseudoScalarTrans, QsadInsts, RestrictedSoffset, SadInsts, SaluFloat, ScalarDwordx3Loads,
    ShaderCyclesHiLoRegisters, VcmpxPermlaneHazard,
];
#[rustfmt::skip]
const RDNA4: &[Feature] = &[
    Lds64K, ExtraVgprs, BackOffBarrier, BvhDualBvh8Insts, Dot10Insts, Dot11Insts, Dot12Insts, Dot9Insts,
    ExtendedImageInsts, ImageInsts, NsaEncoding, PartialNsaEncoding, WaitsBeforeSystemScopeStores,
];
#[rustfmt::skip]
const GFX12_5: &[Feature] = &[
    Addressable1024Vgprs, NumRecords45Bit, Literals64Bit, AddMinMaxInsts, AddSubU64Insts, Lds320K, AshrPkInsts,
    AtomicFminFmaxFlatF64, AtomicFminFmaxGlobalF64, Bf16CvtInsts, Bf16PkInsts, Bf16TransInsts, Bitop3Insts, Clusters,
    CuMode, CvtPkF16F32Inst, EmulatedSystemScopeAtomics, FlatBufferGlobalFaddF64Inst, FlatGvsMode, FmaMixBf16Insts,
    Fmacf64Inst, Fp8e5m3Insts, Gfx1250Insts, GloballyAddressableScratch, KernargPreload, LdsBarrierArriveAtomic,
    LshlAddU64Inst, MadU32Inst, MaxHardClauseLength63, McastLoadInsts, Min3Max3Pkf16, Minimum3Maximum3Pkf16,
    PackedFp32Ops, Permlane16Swap, PkAddMinMaxInsts, PrngInst, SWakeupBarrierInst, SetprioIncWgInst, SrameccSupport,
    TanhInsts, TensorCvtLutInsts, TransposeLoadF4f6Insts, VgprAlign2, VmemPrefInsts, WaitXcnt, Xnack, XnackSupport,
];

macro_rules! processors {
    ($($name:literal $($alias:literal)*, $generation:ident, $family:literal, $products:literal,
        $($group:ident +)* [$($feature:ident),*];)*) => {
        &[$(Processor {
            name: $name,
            aliases: &[$($alias),*],
            generation: Generation::$generation,
            family: $family,
            products: $products,
            additions: &[$($group,)* &[$($feature),*]],
        }),*]
    };
}

static DEFAULTS: &[Processor] = processors! {
    "generic", Gfx6, "GCN 1", "", [Wave64];
    "generic-hsa", Gfx7, "GCN 2", "", [Wave64, FlatAddressSpace];
};

static PROCESSORS: &[Processor] = processors! {
    "gfx600" "tahiti", Gfx6, "GCN 1", "HD 7970, R9 280X", [FastFmaf, HalfRate64Ops];
    "gfx601" "pitcairn" "verde", Gfx6, "GCN 1", "HD 7870, HD 7770", [];
    "gfx602" "hainan" "oland", Gfx6, "GCN 1", "R7 240", [];
    "gfx700" "kaveri", Gfx7, "GCN 2", "A10-7850K", [LdsBanks32];
    "gfx701" "hawaii", Gfx7, "GCN 2", "FirePro W9100", [FastFmaf, HalfRate64Ops, LdsBanks32];
    "gfx702", Gfx7, "GCN 2", "R9 290, R9 390", [FastFmaf, LdsBanks16];
    "gfx703" "kabini" "mullins", Gfx7, "GCN 2", "E1-2100, A4-5000", [LdsBanks16];
    "gfx704" "bonaire", Gfx7, "GCN 2", "HD 7790, R7 260", [LdsBanks32];
    "gfx705", Gfx7, "GCN 2", "", [LdsBanks16];
    "gfx801" "carrizo", Gfx8, "GCN 3 and 4", "FX-8800P", [FastFmaf, HalfRate64Ops, LdsBanks32, UnpackedD16Vmem,
        XnackSupport];
    "gfx802" "iceland" "tonga", Gfx8, "GCN 3 and 4", "R9 285, R9 380", [LdsBanks32, SgprInitBug, UnpackedD16Vmem];
    "gfx803" "fiji" "polaris10" "polaris11", Gfx8, "GCN 3 and 4", "R9 Fury, RX 480, RX 580, MI8", [LdsBanks32,
        UnpackedD16Vmem];
    "gfx805" "tongapro", Gfx8, "GCN 3 and 4", "FirePro S7150", [LdsBanks32, SgprInitBug, UnpackedD16Vmem];
    "gfx810" "stoney", Gfx8, "GCN 3 and 4", "A6-9200", [ImageGather4D16Bug, ImageStoreD16Bug, LdsBanks16,
        XnackSupport];
    "gfx900", Gfx9, "Vega", "RX Vega 64, MI25", GFX9_GRAPHICS + [MadMixInsts];
    "gfx902", Gfx9, "Vega", "Ryzen 2400G", GFX9_GRAPHICS + [MadMixInsts];
    "gfx904", Gfx9, "Vega", "Pro Vega 20", GFX9_GRAPHICS + [FmaMixInsts];
    "gfx906", Gfx9, "Vega", "Radeon VII, MI50, MI60", GFX9_GRAPHICS + VEGA20 + [];
    "gfx909", Gfx9, "Vega", "Athlon 3000G", GFX9_GRAPHICS + [MadMixInsts];
    "gfx90c", Gfx9, "Vega", "Ryzen 4700G, Ryzen 5700G", GFX9_GRAPHICS + [MadMixInsts];
    "gfx9-generic", Gfx9, "Vega", "", GFX9_GRAPHICS + [RequiresCov6];
    "gfx908", Gfx9, "CDNA", "MI100", GFX9_GRAPHICS + VEGA20 + [AtomicBufferGlobalPkAddF16NoRtnInsts,
        AtomicFaddNoRtnInsts, Dot3Insts, Dot4Insts, Dot5Insts, Dot6Insts, MaiInsts, MfmaInlineLiteralBug,
        PkFmacF16Inst];
    "gfx90a", Gfx9, "CDNA", "MI210, MI250", CDNA2 + [Lds64K, ImageInsts, MadMacF32Insts];
    "gfx942", Gfx9, "CDNA", "MI300, MI325", CDNA2 + CDNA3 + [Lds64K, CvtFp8Vop1Bug, Fp8Insts, Xf32Insts];
    "gfx950", Gfx9, "CDNA", "MI350, MI355", CDNA2 + CDNA3 + [Lds160K, AtomicBufferPkAddBf16Inst, Bf16CvtInsts,
        Bitop3Insts, Dot12Insts, Dot13Insts, Fp8ConversionInsts, Fp8Insts, Gfx950Insts, PrngInst];
    "gfx9-4-generic", Gfx9, "CDNA", "", CDNA2 + CDNA3 + [Lds64K, RequiresCov6];
    "gfx1010", Gfx10, "RDNA 1", "RX 5700, RX 5600", RDNA1 + [];
    "gfx1011", Gfx10, "RDNA 1", "Pro V520", RDNA1 + [Dot1Insts, Dot10Insts, Dot2Insts, Dot5Insts, Dot6Insts,
        Dot7Insts];
    "gfx1012", Gfx10, "RDNA 1", "RX 5500", RDNA1 + [Dot1Insts, Dot10Insts, Dot2Insts, Dot5Insts, Dot6Insts,
        Dot7Insts];
    "gfx1013", Gfx10, "RDNA 1", "BC-250", RDNA1 + [Gfx10AEncoding];
    "gfx10-1-generic", Gfx10, "RDNA 1", "", RDNA1 + [RequiresCov6];
    "gfx1030", Gfx10, "RDNA 2", "RX 6800, RX 6900", RDNA2 + [];
    "gfx1031", Gfx10, "RDNA 2", "RX 6700", RDNA2 + [];
    "gfx1032", Gfx10, "RDNA 2", "RX 6600", RDNA2 + [];
    "gfx1033", Gfx10, "RDNA 2", "Steam Deck", RDNA2 + [];
    "gfx1034", Gfx10, "RDNA 2", "RX 6500, RX 6400", RDNA2 + [];
    "gfx1035", Gfx10, "RDNA 2", "680M", RDNA2 + [];
    "gfx1036", Gfx10, "RDNA 2", "Ryzen 7000 graphics", RDNA2 + [];
    "gfx10-3-generic", Gfx10, "RDNA 2", "", RDNA2 + [RequiresCov6];
    "gfx1100", Gfx11, "RDNA 3", "RX 7900, W7900", RDNA3 + RDNA3_BUGS + [ExtraVgprs, UserSgprInit16Bug];
    "gfx1101", Gfx11, "RDNA 3", "RX 7800, RX 7700", RDNA3 + RDNA3_BUGS + [ExtraVgprs];
    "gfx1102", Gfx11, "RDNA 3", "RX 7600", RDNA3 + RDNA3_BUGS + [UserSgprInit16Bug];
    "gfx1103", Gfx11, "RDNA 3", "780M", RDNA3 + RDNA3_BUGS + [];
    "gfx11-generic", Gfx11, "RDNA 3", "", RDNA3 + RDNA3_BUGS + [RequiredExportPriority, RequiresCov6,
        UserSgprInit16Bug];
    "gfx1150", Gfx11, "RDNA 3.5", "890M, Strix Point", RDNA3 + RDNA3_5 + [PointSampleAccel];
    "gfx1151", Gfx11, "RDNA 3.5", "8060S, Strix Halo", RDNA3 + RDNA3_5 + [ExtraVgprs, PointSampleAccel];
    "gfx1152", Gfx11, "RDNA 3.5", "860M", RDNA3 + RDNA3_5 + [PointSampleAccel];
    "gfx1153", Gfx11, "RDNA 3.5", "", RDNA3 + RDNA3_5 + [];
    "gfx1200", Gfx12, "RDNA 4", "RX 9060", GFX12_COMMON + RDNA4 + [];
    "gfx1201", Gfx12, "RDNA 4", "RX 9070, R9700", GFX12_COMMON + RDNA4 + [];
    "gfx12-generic", Gfx12, "RDNA 4", "", GFX12_COMMON + RDNA4 + [RequiresCov6];
    "gfx1250", Gfx12, "GFX12.5", "", GFX12_COMMON + GFX12_5 + [SetregVgprMsbFixup];
    "gfx1251", Gfx12, "GFX12.5", "", GFX12_COMMON + GFX12_5 + [Dpp64bit];
};
