//! Subtarget features, under the spellings that `-mattr` takes.

macro_rules! features {
    ($($variant:ident $name:literal,)*) => {
        /// One capability, bug or mode of a processor.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Feature { $($variant,)* }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$variant,)*];

            /// The spelling in `-mattr` and `"target-features"`.
            pub fn name(self) -> &'static str {
                static NAMES: &[&str] = &[$($name,)*];
                NAMES[self as usize]
            }

            pub fn from_name(name: &str) -> Option<Feature> {
                match name {
                    $($name => Some(Feature::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

features! {
    Addressable1024Vgprs "1024-addressable-vgprs", Insts16Bit "16-bit-insts",
    NumRecords45Bit "45-bit-num-records-buffer-resource", Literals64Bit "64-bit-literals", A16 "a16",
    AddMinMaxInsts "add-min-max-insts", AddNoCarryInsts "add-no-carry-insts", AddSubU64Insts "add-sub-u64-insts",
    Lds160K "addressablelocalmemorysize163840", Lds32K "addressablelocalmemorysize32768",
    Lds320K "addressablelocalmemorysize327680", Lds64K "addressablelocalmemorysize65536",
    AgentScopeFineGrainedRemoteMemoryAtomics "agent-scope-fine-grained-remote-memory-atomics",
    ExtraVgprs "allocate1_5xvgprs", ApertureRegs "aperture-regs", ArchitectedFlatScratch "architected-flat-scratch",
    ArchitectedSgprs "architected-sgprs", AshrPkInsts "ashr-pk-insts",
    AssemblerPermissiveWavesize "assembler-permissive-wavesize",
    AtomicBufferGlobalPkAddF16Insts "atomic-buffer-global-pk-add-f16-insts",
    AtomicBufferGlobalPkAddF16NoRtnInsts "atomic-buffer-global-pk-add-f16-no-rtn-insts",
    AtomicBufferPkAddBf16Inst "atomic-buffer-pk-add-bf16-inst", AtomicCsubNoRtnInsts "atomic-csub-no-rtn-insts",
    AtomicDsPkAdd16Insts "atomic-ds-pk-add-16-insts", AtomicFaddNoRtnInsts "atomic-fadd-no-rtn-insts",
    AtomicFaddRtnInsts "atomic-fadd-rtn-insts", AtomicFlatPkAdd16Insts "atomic-flat-pk-add-16-insts",
    AtomicFminFmaxFlatF32 "atomic-fmin-fmax-flat-f32", AtomicFminFmaxFlatF64 "atomic-fmin-fmax-flat-f64",
    AtomicFminFmaxGlobalF32 "atomic-fmin-fmax-global-f32", AtomicFminFmaxGlobalF64 "atomic-fmin-fmax-global-f64",
    AtomicGlobalPkAddBf16Inst "atomic-global-pk-add-bf16-inst",
    AutoWaitcntBeforeBarrier "auto-waitcnt-before-barrier", BackOffBarrier "back-off-barrier",
    Bf16CvtInsts "bf16-cvt-insts", Bf16PkInsts "bf16-pk-insts", Bf16TransInsts "bf16-trans-insts",
    Bf8CvtScaleInsts "bf8-cvt-scale-insts", Bitop3Insts "bitop3-insts", BlockVgprCsr "block-vgpr-csr",
    BvhDualBvh8Insts "bvh-dual-bvh-8-insts", CiInsts "ci-insts", Clusters "clusters", CubeInsts "cube-insts",
    CuMode "cumode", CvtFp8Vop1Bug "cvt-fp8-vop1-bug", CvtNormInsts "cvt-norm-insts",
    CvtPkF16F32Inst "cvt-pk-f16-f32-inst", CvtPknormVop2Insts "cvt-pknorm-vop2-insts",
    CvtPknormVop3Insts "cvt-pknorm-vop3-insts", D16WriteVgpr32 "d16-write-vgpr32",
    DefaultComponentBroadcast "default-component-broadcast", DefaultComponentZero "default-component-zero",
    DlInsts "dl-insts", Dot1Insts "dot1-insts", Dot10Insts "dot10-insts", Dot11Insts "dot11-insts",
    Dot12Insts "dot12-insts", Dot13Insts "dot13-insts", Dot2Insts "dot2-insts", Dot3Insts "dot3-insts",
    Dot4Insts "dot4-insts", Dot5Insts "dot5-insts", Dot6Insts "dot6-insts", Dot7Insts "dot7-insts",
    Dot8Insts "dot8-insts", Dot9Insts "dot9-insts", Dpp "dpp", Dpp64bit "dpp-64bit", DppSrc1Sgpr "dpp-src1-sgpr",
    Dpp8 "dpp8", DsSrc2Insts "ds-src2-insts", Dumpcode "dumpcode",
    EmulatedSystemScopeAtomics "emulated-system-scope-atomics", EnableDs128 "enable-ds128",
    EnableFlatScratch "enable-flat-scratch", EnablePrtStrictNull "enable-prt-strict-null",
    ExtendedImageInsts "extended-image-insts", F16bf16ToFp6bf6CvtScaleInsts "f16bf16-to-fp6bf6-cvt-scale-insts",
    F32ToF16bf16CvtSrInsts "f32-to-f16bf16-cvt-sr-insts", FastDenormalF32 "fast-denormal-f32", FastFmaf "fast-fmaf",
    FlatAddressSpace "flat-address-space", FlatAtomicFaddF32Inst "flat-atomic-fadd-f32-inst",
    FlatBufferGlobalFaddF64Inst "flat-buffer-global-fadd-f64-inst", FlatForGlobal "flat-for-global",
    FlatGlobalInsts "flat-global-insts", FlatGvsMode "flat-gvs-mode", FlatInstOffsets "flat-inst-offsets",
    FlatScratchInsts "flat-scratch-insts", FlatSegmentOffsetBug "flat-segment-offset-bug",
    FmaMixBf16Insts "fma-mix-bf16-insts", FmaMixInsts "fma-mix-insts", Fmacf64Inst "fmacf64-inst", Fmaf "fmaf",
    Fp4CvtScaleInsts "fp4-cvt-scale-insts", Fp64 "fp64", Fp6bf6CvtScaleInsts "fp6bf6-cvt-scale-insts",
    Fp8ConversionInsts "fp8-conversion-insts", Fp8CvtScaleInsts "fp8-cvt-scale-insts", Fp8Insts "fp8-insts",
    Fp8e5m3Insts "fp8e5m3-insts", FullRate64Ops "full-rate-64-ops", G16 "g16", Gcn3Encoding "gcn3-encoding",
    Gds "gds", GetWaveIdInst "get-wave-id-inst", Gfx10 "gfx10", Gfx103Insts "gfx10-3-insts", Gfx10Insts "gfx10-insts",
    Gfx10AEncoding "gfx10_a-encoding", Gfx10BEncoding "gfx10_b-encoding", Gfx11 "gfx11", Gfx11Insts "gfx11-insts",
    Gfx12 "gfx12", Gfx12Insts "gfx12-insts", Gfx1250Insts "gfx1250-insts", Gfx7Gfx8Gfx9Insts "gfx7-gfx8-gfx9-insts",
    Gfx8Insts "gfx8-insts", Gfx9 "gfx9", Gfx9Insts "gfx9-insts", Gfx90aInsts "gfx90a-insts",
    Gfx940Insts "gfx940-insts", Gfx950Insts "gfx950-insts", GloballyAddressableScratch "globally-addressable-scratch",
    Gws "gws", HalfRate64Ops "half-rate-64-ops", IeeeMinimumMaximumInsts "ieee-minimum-maximum-insts",
    ImageGather4D16Bug "image-gather4-d16-bug", ImageInsts "image-insts", ImageStoreD16Bug "image-store-d16-bug",
    InstFwdPrefetchBug "inst-fwd-prefetch-bug", IntClampInsts "int-clamp-insts", Inv2piInlineImm "inv-2pi-inline-imm",
    KernargPreload "kernarg-preload", LdsBarrierArriveAtomic "lds-barrier-arrive-atomic",
    LdsBranchVmemWarHazard "lds-branch-vmem-war-hazard", LdsMisalignedBug "lds-misaligned-bug",
    LdsBanks16 "ldsbankcount16", LdsBanks32 "ldsbankcount32", LerpInst "lerp-inst", LoadStoreOpt "load-store-opt",
    LshlAddU64Inst "lshl-add-u64-inst", MadIntraFwdBug "mad-intra-fwd-bug", MadMacF32Insts "mad-mac-f32-insts",
    MadMixInsts "mad-mix-insts", MadU32Inst "mad-u32-inst", MaiInsts "mai-insts",
    MaxHardClauseLength32 "max-hard-clause-length-32", MaxHardClauseLength63 "max-hard-clause-length-63",
    MaxPrivateElementSize16 "max-private-element-size-16", MaxPrivateElementSize4 "max-private-element-size-4",
    MaxPrivateElementSize8 "max-private-element-size-8", McastLoadInsts "mcast-load-insts",
    MemoryAtomicFaddF32DenormalSupport "memory-atomic-fadd-f32-denormal-support",
    MfmaInlineLiteralBug "mfma-inline-literal-bug", MimgR128 "mimg-r128", Min3Max3Pkf16 "min3-max3-pkf16",
    Minimum3Maximum3F16 "minimum3-maximum3-f16", Minimum3Maximum3F32 "minimum3-maximum3-f32",
    Minimum3Maximum3Pkf16 "minimum3-maximum3-pkf16", Movrel "movrel", MsaaLoadDstSelBug "msaa-load-dst-sel-bug",
    NegativeScratchOffsetBug "negative-scratch-offset-bug",
    NegativeUnalignedScratchOffsetBug "negative-unaligned-scratch-offset-bug", NoDataDepHazard "no-data-dep-hazard",
    NoSdstCmpx "no-sdst-cmpx", NsaClauseBug "nsa-clause-bug", NsaEncoding "nsa-encoding",
    NsaToVmemBug "nsa-to-vmem-bug", Offset3fBug "offset-3f-bug", PackedFp32Ops "packed-fp32-ops",
    PackedTid "packed-tid", PartialNsaEncoding "partial-nsa-encoding", Permlane16Swap "permlane16-swap",
    Permlane32Swap "permlane32-swap", PkAddMinMaxInsts "pk-add-min-max-insts", PkFmacF16Inst "pk-fmac-f16-inst",
    PointSampleAccel "point-sample-accel", PreciseMemory "precise-memory",
    PrivEnabledTrap2NopBug "priv-enabled-trap2-nop-bug", PrngInst "prng-inst", PromoteAlloca "promote-alloca",
    PseudoScalarTrans "pseudo-scalar-trans", QsadInsts "qsad-insts", R128A16 "r128-a16", RealTrue16 "real-true16",
    RelaxedBufferOobMode "relaxed-buffer-oob-mode", RequiredExportPriority "required-export-priority",
    RequiresCov6 "requires-cov6", RestrictedSoffset "restricted-soffset", SMemrealtime "s-memrealtime",
    SMemtimeInst "s-memtime-inst", SWakeupBarrierInst "s-wakeup-barrier-inst", SadInsts "sad-insts",
    SafeCuPrefetch "safe-cu-prefetch", SafeSmemPrefetch "safe-smem-prefetch", SaluFloat "salu-float",
    ScalarAtomics "scalar-atomics", ScalarDwordx3Loads "scalar-dwordx3-loads",
    ScalarFlatScratchInsts "scalar-flat-scratch-insts", ScalarStores "scalar-stores", Sdwa "sdwa", SdwaMav "sdwa-mav",
    SdwaOmod "sdwa-omod", SdwaOutModsVopc "sdwa-out-mods-vopc", SdwaScalar "sdwa-scalar", SdwaSdst "sdwa-sdst",
    SeaIslands "sea-islands", SetprioIncWgInst "setprio-inc-wg-inst", SetregVgprMsbFixup "setreg-vgpr-msb-fixup",
    SgprInitBug "sgpr-init-bug", ShaderCyclesHiLoRegisters "shader-cycles-hi-lo-registers",
    ShaderCyclesRegister "shader-cycles-register", SiScheduler "si-scheduler",
    SmemToVectorWriteHazard "smem-to-vector-write-hazard", SouthernIslands "southern-islands", Sramecc "sramecc",
    SrameccSupport "sramecc-support", TanhInsts "tanh-insts", TensorCvtLutInsts "tensor-cvt-lut-insts",
    TgSplit "tgsplit", TransposeLoadF4f6Insts "transpose-load-f4f6-insts", TrapHandler "trap-handler",
    TrigReducedRange "trig-reduced-range", True16 "true16", UnalignedAccessMode "unaligned-access-mode",
    UnalignedBufferAccess "unaligned-buffer-access", UnalignedDsAccess "unaligned-ds-access",
    UnalignedScratchAccess "unaligned-scratch-access", UnpackedD16Vmem "unpacked-d16-vmem",
    UnsafeDsOffsetFolding "unsafe-ds-offset-folding", UserSgprInit16Bug "user-sgpr-init16-bug",
    ValuTransUseHazard "valu-trans-use-hazard", VcmpxExecWarHazard "vcmpx-exec-war-hazard",
    VcmpxPermlaneHazard "vcmpx-permlane-hazard", VgprAlign2 "vgpr-align2", VgprIndexMode "vgpr-index-mode",
    VmemPrefInsts "vmem-pref-insts", VmemToLdsLoadInsts "vmem-to-lds-load-insts",
    VmemToScalarWriteHazard "vmem-to-scalar-write-hazard", VmemWriteVgprInOrder "vmem-write-vgpr-in-order",
    VolcanicIslands "volcanic-islands", Vop3Literal "vop3-literal", Vop3p "vop3p", Vopd "vopd", Vscnt "vscnt",
    WaitXcnt "wait-xcnt", WaitsBeforeSystemScopeStores "waits-before-system-scope-stores", Wave16 "wavefrontsize16",
    Wave32 "wavefrontsize32", Wave64 "wavefrontsize64", Xf32Insts "xf32-insts", Xnack "xnack",
    XnackSupport "xnack-support",
}

impl Feature {
    /// The features that enabling this one also enables.
    #[rustfmt::skip]
    pub fn implies(self) -> &'static [Feature] {
        use Feature::*;
        match self {
            AtomicBufferGlobalPkAddF16Insts | AtomicBufferGlobalPkAddF16NoRtnInsts | AtomicFaddNoRtnInsts |
            AtomicFaddRtnInsts | AtomicGlobalPkAddBf16Inst => &[FlatGlobalInsts],
            AtomicFminFmaxFlatF32 | AtomicFminFmaxFlatF64 | FlatAtomicFaddF32Inst | FlatGlobalInsts | FlatGvsMode |
            FlatScratchInsts => &[FlatAddressSpace],
            CvtFp8Vop1Bug => &[Fp8ConversionInsts],
            Gfx10 => &[
                Insts16Bit, A16, AddNoCarryInsts, Lds64K, ApertureRegs, AtomicFminFmaxFlatF32, AtomicFminFmaxFlatF64,
                AtomicFminFmaxGlobalF32, AtomicFminFmaxGlobalF64, CiInsts, CubeInsts, CvtNormInsts,
                CvtPknormVop2Insts, CvtPknormVop3Insts, DefaultComponentZero, Dpp, Dpp8, ExtendedImageInsts,
                FastDenormalF32, FastFmaf, FlatAddressSpace, FlatGlobalInsts, FlatInstOffsets, FlatScratchInsts,
                FmaMixInsts, Fp64, G16, Gds, Gfx10Insts, Gfx8Insts, Gfx9Insts, Gws, ImageInsts, IntClampInsts,
                Inv2piInlineImm, LerpInst, MaxHardClauseLength63, MimgR128, Movrel, NoDataDepHazard, NoSdstCmpx,
                PkFmacF16Inst, QsadInsts, SMemrealtime, SMemtimeInst, SadInsts, Sdwa, SdwaOmod, SdwaScalar, SdwaSdst,
                UnalignedBufferAccess, UnalignedDsAccess, UnalignedScratchAccess, VmemToLdsLoadInsts,
                VmemWriteVgprInOrder, Vop3Literal, Vop3p, Vscnt,
            ],
            Gfx11 => &[
                Insts16Bit, A16, AddNoCarryInsts, Lds64K, ApertureRegs, AtomicFminFmaxFlatF32,
                AtomicFminFmaxGlobalF32, CiInsts, CubeInsts, CvtNormInsts, CvtPknormVop2Insts, CvtPknormVop3Insts,
                DefaultComponentZero, Dpp, Dpp8, ExtendedImageInsts, FastDenormalF32, FastFmaf, FlatAddressSpace,
                FlatGlobalInsts, FlatInstOffsets, FlatScratchInsts, FmaMixInsts, Fp64, G16, Gds, Gfx103Insts,
                Gfx10Insts, Gfx10AEncoding, Gfx10BEncoding, Gfx11Insts, Gfx8Insts, Gfx9Insts, Gws, IntClampInsts,
                Inv2piInlineImm, LerpInst, MaxHardClauseLength32, MimgR128, Movrel, NoDataDepHazard, NoSdstCmpx,
                PkFmacF16Inst, QsadInsts, SadInsts, True16, UnalignedBufferAccess, UnalignedDsAccess,
                UnalignedScratchAccess, VmemWriteVgprInOrder, Vop3Literal, Vop3p, Vopd, Vscnt,
            ],
            Gfx12 => &[
                Insts16Bit, A16, AddNoCarryInsts, AgentScopeFineGrainedRemoteMemoryAtomics, ApertureRegs,
                AtomicFminFmaxFlatF32, AtomicFminFmaxGlobalF32, CiInsts, DefaultComponentBroadcast, Dpp, Dpp8,
                FastDenormalF32, FastFmaf, FlatAddressSpace, FlatGlobalInsts, FlatInstOffsets, FlatScratchInsts,
                FmaMixInsts, Fp64, G16, Gfx103Insts, Gfx10Insts, Gfx10AEncoding, Gfx10BEncoding, Gfx11Insts,
                Gfx12Insts, Gfx8Insts, Gfx9Insts, IeeeMinimumMaximumInsts, IntClampInsts, Inv2piInlineImm,
                MaxHardClauseLength32, MimgR128, Minimum3Maximum3F16, Minimum3Maximum3F32, Movrel, NoDataDepHazard,
                NoSdstCmpx, PkFmacF16Inst, True16, UnalignedBufferAccess, UnalignedDsAccess, UnalignedScratchAccess,
                Vop3Literal, Vop3p, Vopd, Vscnt,
            ],
            Gfx9 => &[
                Insts16Bit, A16, AddNoCarryInsts, ApertureRegs, CiInsts, CubeInsts, CvtNormInsts, CvtPknormVop2Insts,
                CvtPknormVop3Insts, DefaultComponentZero, Dpp, FastDenormalF32, FastFmaf, FlatAddressSpace,
                FlatGlobalInsts, FlatInstOffsets, FlatScratchInsts, Fp64, Gcn3Encoding, Gfx7Gfx8Gfx9Insts, Gfx8Insts,
                Gfx9Insts, Gws, IntClampInsts, Inv2piInlineImm, LerpInst, NegativeScratchOffsetBug, QsadInsts,
                R128A16, SMemrealtime, SMemtimeInst, SadInsts, ScalarAtomics, ScalarFlatScratchInsts, ScalarStores,
                Sdwa, SdwaOmod, SdwaScalar, SdwaSdst, UnalignedBufferAccess, UnalignedDsAccess,
                UnalignedScratchAccess, VgprIndexMode, VmemToLdsLoadInsts, VmemWriteVgprInOrder, Vop3p, Wave64,
                XnackSupport,
            ],
            Gfx950Insts => &[
                AshrPkInsts, Bf8CvtScaleInsts, CvtPkF16F32Inst, F16bf16ToFp6bf6CvtScaleInsts, F32ToF16bf16CvtSrInsts,
                Fp4CvtScaleInsts, Fp6bf6CvtScaleInsts, Fp8CvtScaleInsts, Minimum3Maximum3F32, Minimum3Maximum3Pkf16,
                Permlane16Swap, Permlane32Swap,
            ],
            SeaIslands => &[
                Lds64K, AtomicFminFmaxFlatF32, AtomicFminFmaxFlatF64, AtomicFminFmaxGlobalF32,
                AtomicFminFmaxGlobalF64, CiInsts, CubeInsts, CvtPknormVop2Insts, DefaultComponentZero, DsSrc2Insts,
                ExtendedImageInsts, FlatAddressSpace, Fp64, Gds, Gfx7Gfx8Gfx9Insts, Gws, ImageInsts, LerpInst,
                MadMacF32Insts, MimgR128, Movrel, QsadInsts, SMemtimeInst, SadInsts, TrigReducedRange,
                UnalignedBufferAccess, VmemWriteVgprInOrder, Wave64,
            ],
            SouthernIslands => &[
                Lds32K, AtomicFminFmaxGlobalF32, AtomicFminFmaxGlobalF64, CubeInsts, CvtPknormVop2Insts,
                DefaultComponentZero, DsSrc2Insts, ExtendedImageInsts, Fp64, Gds, Gws, ImageInsts, LdsBanks32,
                LerpInst, MadMacF32Insts, MimgR128, Movrel, SMemtimeInst, SadInsts, TrigReducedRange,
                VmemWriteVgprInOrder, Wave64,
            ],
            VolcanicIslands => &[
                Insts16Bit, Lds64K, CiInsts, CubeInsts, CvtPknormVop2Insts, DefaultComponentZero, Dpp, DsSrc2Insts,
                ExtendedImageInsts, FastDenormalF32, FlatAddressSpace, Fp64, Gcn3Encoding, Gds, Gfx7Gfx8Gfx9Insts,
                Gfx8Insts, Gws, ImageInsts, IntClampInsts, Inv2piInlineImm, LerpInst, MadMacF32Insts, MimgR128,
                Movrel, QsadInsts, SMemrealtime, SMemtimeInst, SadInsts, ScalarStores, Sdwa, SdwaMav, SdwaOutModsVopc,
                TrigReducedRange, UnalignedBufferAccess, VgprIndexMode, VmemWriteVgprInOrder, Wave64,
            ],
            _ => &[],
        }
    }
}

/// A set of features, closed under implication.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FeatureSet([u64; Feature::ALL.len().div_ceil(64)]);

impl FeatureSet {
    #[inline]
    pub fn contains(&self, feature: Feature) -> bool {
        self.0[feature as usize / 64] >> (feature as usize % 64) & 1 != 0
    }

    /// Enables `feature` and all that it implies.
    pub fn enable(&mut self, feature: Feature) {
        if self.contains(feature) {
            return;
        }
        self.0[feature as usize / 64] |= 1 << (feature as usize % 64);
        feature.implies().iter().for_each(|&implied| self.enable(implied));
    }

    /// Disables `feature` and all that imply it.
    pub fn disable(&mut self, feature: Feature) {
        if !self.contains(feature) {
            return;
        }
        self.0[feature as usize / 64] &= !(1 << (feature as usize % 64));
        for &other in Feature::ALL.iter().filter(|other| other.implies().contains(&feature)) {
            self.disable(other);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Feature> + '_ {
        Feature::ALL.iter().copied().filter(|&feature| self.contains(feature))
    }
}
