//! Predicates as data: what a target needs for an instruction or a selection rule, under LLVM's names.

use std::fmt;

use super::{Feature, FeatureSet, Processor, Target};

/// A feature that must be present (`true`) or absent.
type Literal = (Feature, bool);

macro_rules! terms {
    (@literal +$feature:ident) => { (Feature::$feature, true) };
    (@literal -$feature:ident) => { (Feature::$feature, false) };
    ($($name:ident = $([$($sign:tt $feature:ident)*])|*;)*) => {
        /// One named condition on a target's features.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Term { $($name,)* }

        impl Term {
            pub const ALL: &[Term] = &[$(Term::$name,)*];

            pub fn name(self) -> &'static str {
                static NAMES: &[&str] = &[$(stringify!($name),)*];
                NAMES[self as usize]
            }

            /// The term holds if all the literals of any one alternative do.
            fn alternatives(self) -> &'static [&'static [Literal]] {
                match self { $(Term::$name => &[$(&[$(terms!(@literal $sign $feature)),*]),*],)* }
            }
        }
    };
}

terms! {
    Has16BitInsts = [+Insts16Bit];
    HasA16 = [+A16];
    HasAddMinMaxInsts = [+AddMinMaxInsts];
    HasAddNoCarryInsts = [+AddNoCarryInsts];
    HasAddSubU64Insts = [+AddSubU64Insts];
    HasAshrPkInsts = [+AshrPkInsts];
    HasAtomicBufferGlobalPkAddF16Insts = [+AtomicBufferGlobalPkAddF16Insts];
    HasAtomicBufferGlobalPkAddF16NoRtnInsts = [+AtomicBufferGlobalPkAddF16NoRtnInsts] | [+AtomicBufferGlobalPkAddF16Insts];
    HasAtomicBufferPkAddBF16Inst = [+AtomicBufferPkAddBf16Inst];
    HasAtomicDsPkAdd16Insts = [+AtomicDsPkAdd16Insts];
    HasAtomicFMinFMaxF32FlatInsts = [+AtomicFminFmaxFlatF32];
    HasAtomicFMinFMaxF32GlobalInsts = [+AtomicFminFmaxGlobalF32];
    HasAtomicFMinFMaxF64FlatInsts = [+AtomicFminFmaxFlatF64];
    HasAtomicFMinFMaxF64GlobalInsts = [+AtomicFminFmaxGlobalF64];
    HasAtomicFaddNoRtnInsts = [+AtomicFaddNoRtnInsts];
    HasAtomicFaddRtnInsts = [+AtomicFaddRtnInsts];
    HasAtomicFlatPkAdd16Insts = [+AtomicFlatPkAdd16Insts];
    HasAtomicGlobalPkAddBF16Inst = [+AtomicGlobalPkAddBf16Inst];
    HasBF16ConversionInsts = [+Bf16CvtInsts];
    HasBF16PackedInsts = [+Bf16PkInsts];
    HasBF16TransInsts = [+Bf16TransInsts];
    HasBF8ConversionScaleInsts = [+Bf8CvtScaleInsts];
    HasBVHDualAndBVH8Insts = [+BvhDualBvh8Insts];
    HasBitOp3Insts = [+Bitop3Insts];
    HasCubeInsts = [+CubeInsts];
    HasCvtNormInsts = [+CvtNormInsts];
    HasCvtPkF16F32Inst = [+CvtPkF16F32Inst];
    HasCvtPkNormVOP2Insts = [+CvtPknormVop2Insts];
    HasCvtPkNormVOP3Insts = [+CvtPknormVop3Insts];
    HasD16Images = [+Gfx8Insts];
    HasD16LoadStore = [+Gfx9Insts];
    HasDLInsts = [+DlInsts];
    HasDPP = [+Dpp];
    HasDPP8 = [+Dpp8];
    HasDSAddTid = [+Gfx9Insts];
    HasDot10Insts = [+Dot10Insts];
    HasDot11Insts = [+Dot11Insts];
    HasDot12Insts = [+Dot12Insts];
    HasDot13Insts = [+Dot13Insts];
    HasDot1Insts = [+Dot1Insts];
    HasDot2Insts = [+Dot2Insts];
    HasDot3Insts = [+Dot3Insts];
    HasDot4Insts = [+Dot4Insts];
    HasDot5Insts = [+Dot5Insts];
    HasDot6Insts = [+Dot6Insts];
    HasDot7Insts = [+Dot7Insts];
    HasDot8Insts = [+Dot8Insts];
    HasDot9Insts = [+Dot9Insts];
    HasDsSrc2Insts = [+DsSrc2Insts];
    HasExportInsts = [-Gfx90aInsts -Gfx1250Insts];
    HasExtendedImageInsts = [+ExtendedImageInsts];
    HasF16BF16ToFP6BF6ConversionScaleInsts = [+F16bf16ToFp6bf6CvtScaleInsts];
    HasF32ToF16BF16ConversionSRInsts = [+F32ToF16bf16CvtSrInsts];
    HasFP4ConversionScaleInsts = [+Fp4CvtScaleInsts];
    HasFP6BF6ConversionScaleInsts = [+Fp6bf6CvtScaleInsts];
    HasFP8ConversionInsts = [+Fp8ConversionInsts];
    HasFP8ConversionScaleInsts = [+Fp8CvtScaleInsts];
    HasFP8Insts = [+Fp8Insts];
    HasFlatAddressSpace = [+FlatAddressSpace];
    HasFlatAtomicFaddF32Inst = [+FlatAtomicFaddF32Inst];
    HasFlatBufferGlobalAtomicFaddF64Inst = [+FlatBufferGlobalFaddF64Inst];
    HasFlatGlobalInsts = [+FlatGlobalInsts];
    HasFlatScratchInsts = [+FlatScratchInsts];
    HasFlatScratchSTMode = [+Gfx103Insts] | [+Gfx940Insts];
    HasFlatScratchSVSMode = [+Gfx940Insts] | [+Gfx11Insts];
    HasFmaLegacy32 = [+Gfx103Insts];
    HasFmaMixInsts = [+FmaMixInsts];
    HasFmaakFmamkF32Insts = [+Gfx10Insts] | [+Gfx940Insts];
    HasFmaakFmamkF64Insts = [+Gfx1250Insts];
    HasFmacF64Inst = [+Fmacf64Inst];
    HasFormattedMUBUFInsts = [-Gfx1250Insts];
    HasG16 = [+G16];
    HasGDS = [+Gds];
    HasGFX10_AEncoding = [+Gfx10AEncoding];
    HasGFX10_BEncoding = [+Gfx10BEncoding];
    HasGFX950Insts = [+Gfx950Insts];
    HasGWS = [+Gws];
    HasGetWaveIdInst = [+GetWaveIdInst];
    HasIEEEMinimumMaximumInsts = [+IeeeMinimumMaximumInsts];
    HasImageInsts = [+ImageInsts];
    HasIntClamp = [+IntClampInsts];
    HasLDSFPAtomicAddF32 = [+Gfx8Insts];
    HasLdsAtomicAddF64 = [+Gfx90aInsts] | [+Gfx1250Insts];
    HasLdsBarrierArriveAtomic = [+LdsBarrierArriveAtomic];
    HasLerpInst = [+LerpInst];
    HasLshlAddU64Inst = [+LshlAddU64Inst];
    HasMADIntraFwdBug = [+MadIntraFwdBug];
    HasMAIInsts = [+MaiInsts];
    HasMTBUFInsts = [-Gfx1250Insts];
    HasMadMacF32Insts = [+MadMacF32Insts];
    HasMadMixInsts = [+MadMixInsts];
    HasMadU32Inst = [+MadU32Inst];
    HasMinimum3Maximum3F16 = [+Minimum3Maximum3F16];
    HasMinimum3Maximum3F32 = [+Minimum3Maximum3F32];
    HasMinimum3Maximum3PKF16 = [+Minimum3Maximum3Pkf16];
    HasMovB64 = [+Gfx940Insts] | [+Gfx1250Insts];
    HasMovrel = [+Movrel];
    HasNoSdstCMPX = [+NoSdstCmpx];
    HasNotMADIntraFwdBug = [-MadIntraFwdBug];
    HasPackedD16VMem = [-UnpackedD16Vmem];
    HasPackedFP32Ops = [+PackedFp32Ops];
    HasPermlane16Swap = [+Permlane16Swap];
    HasPermlane32Swap = [+Permlane32Swap];
    HasPkFmacF16Inst = [+PkFmacF16Inst];
    HasPkMovB32 = [+Gfx90aInsts];
    HasPrngInst = [+PrngInst];
    HasPseudoScalarTrans = [+PseudoScalarTrans];
    HasQsadInsts = [+QsadInsts];
    HasSALUFloatInsts = [+SaluFloat];
    HasSDWA = [+Sdwa];
    HasSMemRealTime = [+SMemrealtime];
    HasSMemTimeInst = [+SMemtimeInst];
    HasSadInsts = [+SadInsts];
    HasScalarAtomics = [+ScalarAtomics];
    HasScalarDwordx3Loads = [+ScalarDwordx3Loads];
    HasScalarFlatScratchInsts = [+ScalarFlatScratchInsts];
    HasScalarStores = [+ScalarStores];
    HasSdstCMPX = [-NoSdstCmpx];
    HasSetPrioIncWgInst = [+SetprioIncWgInst];
    HasTanhInsts = [+TanhInsts];
    HasTransposeLoadF4F6Insts = [+TransposeLoadF4f6Insts];
    HasTrue16BitInsts = [+True16];
    HasUnpackedD16VMem = [+UnpackedD16Vmem];
    HasVGPRIndexMode = [+VgprIndexMode];
    HasVINTERPEncoding = [+Gfx11Insts -Gfx1250Insts];
    HasVMemToLDSLoad = [+VmemToLdsLoadInsts];
    HasVOP3PInsts = [+Vop3p];
    HasVOPD = [+Vopd];
    HasVscnt = [+Vscnt];
    HasWaitXcnt = [+WaitXcnt];
    HasXF32Insts = [+Xf32Insts];
    NotHasAddNoCarryInsts = [-AddNoCarryInsts];
    NotHasTrue16BitInsts = [-True16];
    UseFakeTrue16Insts = [+True16 -RealTrue16];
    UseRealTrue16Insts = [+True16 +RealTrue16];
    has16BankLDS = [+LdsBanks16];
    has32BankLDS = [-LdsBanks16];
    isGFX10GFX11 = [+Gfx10Insts -Gfx12Insts];
    isGFX10Only = [+Gfx10Insts -Gfx11Insts];
    isGFX10Plus = [+Gfx10Insts];
    isGFX10_3Plus = [+Gfx103Insts];
    isGFX11Only = [+Gfx11Insts -Gfx12Insts];
    isGFX11Plus = [+Gfx11Insts];
    isGFX1250Plus = [+Gfx1250Insts];
    isGFX125xOnly = [+Gfx1250Insts];
    isGFX12Only = [+Gfx12Insts];
    isGFX12Plus = [+Gfx12Insts];
    isGFX12PlusNot12_50 = [+Gfx12Insts -Gfx1250Insts];
    isGFX6 = [-CiInsts];
    isGFX6GFX7 = [-Gcn3Encoding -Gfx10Insts];
    isGFX6GFX7GFX10 = [-Gcn3Encoding -Gfx11Insts];
    isGFX6GFX7GFX10Plus = [-Gcn3Encoding];
    isGFX6GFX7GFX8 = [-Gfx9Insts];
    isGFX6GFX7GFX8GFX9 = [-Gfx10Insts];
    isGFX6GFX7GFX8GFX9NotGFX90A = [-Gfx10Insts -Gfx90aInsts];
    isGFX7GFX10 = [-Gcn3Encoding +CiInsts -Gfx11Insts];
    isGFX7GFX10GFX11 = [-Gcn3Encoding +CiInsts -Gfx12Insts];
    isGFX7GFX8GFX9 = [+Gfx7Gfx8Gfx9Insts];
    isGFX7Only = [+CiInsts -Gfx8Insts];
    isGFX7Plus = [+CiInsts];
    isGFX8GFX9 = [+Gfx8Insts +Gcn3Encoding];
    isGFX8GFX9GFX10 = [+Gfx8Insts -Gfx11Insts];
    isGFX8GFX9GFX10GFX11 = [+Gfx8Insts -Gfx12Insts];
    isGFX8GFX9NotGFX90A = [+Gfx8Insts +Gcn3Encoding -Gfx90aInsts];
    isGFX8GFX9NotGFX940 = [+Gfx8Insts +Gcn3Encoding -Gfx940Insts];
    isGFX8Only = [+VolcanicIslands];
    isGFX8Plus = [+Gfx8Insts];
    isGFX908orGFX90A = [+MaiInsts -Gfx940Insts];
    isGFX90AOnly = [+Gfx90aInsts -Gfx940Insts];
    isGFX90APlus = [+Gfx90aInsts];
    isGFX940Plus = [+Gfx940Insts];
    isGFX940orGFX1250 = [+Gfx940Insts] | [+Gfx1250Insts];
    isGFX9GFX10 = [+Gfx9Insts -Gfx11Insts];
    isGFX9GFX10GFX11 = [+Gfx9Insts -Gfx12Insts];
    isGFX9Only = [+Gcn3Encoding +Gfx9Insts];
    isGFX9Plus = [+Gfx9Insts];
    isNotGFX10_3Plus = [-Gfx103Insts];
    isNotGFX11Plus = [-Gfx11Insts];
    isNotGFX1250Plus = [-Gfx1250Insts];
    isNotGFX12Plus = [-Gfx12Insts];
    isNotGFX90APlus = [-Gfx90aInsts];
    isNotGFX940Plus = [-Gfx940Insts];
    isWave32 = [+Wave32];
    isWave64 = [+Wave64];
}

impl Term {
    pub fn holds(self, target: &Target) -> bool {
        self.holds_for(target.features())
    }

    fn holds_for(self, features: &FeatureSet) -> bool {
        let met = |&(feature, wanted): &Literal| features.contains(feature) == wanted;
        self.alternatives().iter().any(|literals| literals.iter().all(met))
    }

    /// The term spelled out in `-mattr` features: `gfx10-insts & !gfx11-insts`.
    pub fn formula(self) -> String {
        let literal = |&(feature, wanted): &Literal| format!("{}{}", if wanted { "" } else { "!" }, feature.name());
        let all = |literals: &&[Literal]| literals.iter().map(literal).collect::<Vec<_>>().join(" & ");
        self.alternatives().iter().map(all).collect::<Vec<_>>().join(" | ")
    }
}

/// A conjunction of terms. Build one with [`predicate!`](crate::predicate).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Predicate(pub &'static [Term]);

/// Writes a [`Predicate`] as LLVM does: `predicate!(isGFX12Plus & HasImageInsts)`.
#[macro_export]
macro_rules! predicate {
    ($($term:ident)&*) => { $crate::Predicate(&[$($crate::Term::$term),*]) };
}

impl Predicate {
    pub const ALWAYS: Predicate = Predicate(&[]);

    pub fn terms(self) -> &'static [Term] {
        self.0
    }

    pub fn is_always(self) -> bool {
        self.0.is_empty()
    }

    pub fn holds(self, target: &Target) -> bool {
        self.0.iter().all(|term| term.holds(target))
    }

    /// The terms that `target` does not meet.
    pub fn failing_terms(self, target: &Target) -> impl Iterator<Item = Term> {
        self.0.iter().copied().filter(move |term| !term.holds(target))
    }

    /// The processors that satisfy this with their default features.
    pub fn processors(self) -> impl Iterator<Item = &'static Processor> {
        Processor::all().iter().filter(move |&cpu| self.holds(&Target::of(cpu)))
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|term| term.name()).collect::<Vec<_>>().join(" & "))
    }
}
