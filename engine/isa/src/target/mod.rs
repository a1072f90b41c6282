//! A compilation target: a processor, its features after `-mattr`, and the operating system.

mod budget;
mod feature;
mod predicate;
mod processor;

use std::fmt;

pub use feature::{Feature, FeatureSet};
pub use predicate::{Predicate, Term};
pub use processor::{Generation, Processor};

/// The operating-system field of the triple, which picks the ABI.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Os {
    #[default]
    Unknown,
    AmdHsa,
    AmdPal,
    Mesa3d,
}

impl Os {
    /// Reads the OS of a triple. Like llc, it takes the name from any field after the first.
    pub fn from_triple(triple: &str) -> Os {
        const NAMES: [(&str, Os); 3] = [("amdhsa", Os::AmdHsa), ("amdpal", Os::AmdPal), ("mesa3d", Os::Mesa3d)];
        let named = |field: &str| NAMES.iter().find(|(name, _)| field.starts_with(name)).map(|&(_, os)| os);
        triple.split('-').skip(1).find_map(named).unwrap_or_default()
    }
}

/// The state of `xnack` or `sramecc` in a target id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    Unsupported,
    /// The code must run either way.
    Any,
    Off,
    On,
}

impl Setting {
    pub fn may_be_on(self) -> bool {
        matches!(self, Setting::Any | Setting::On)
    }
}

/// Why a target could not be made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TargetError {
    UnknownProcessor(String),
    UnknownFeature(String),
    BothWaveSizes,
}

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownProcessor(name) => write!(f, "'{name}' is not an amdgcn processor"),
            Self::UnknownFeature(name) => write!(f, "'{name}' is not an amdgcn feature"),
            Self::BothWaveSizes => f.write_str("must specify exactly one of wavefrontsize32 and wavefrontsize64"),
        }
    }
}

impl std::error::Error for TargetError {}

/// What code is generated for. Small and `Copy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    processor: &'static Processor,
    features: FeatureSet,
    os: Os,
    xnack: Setting,
    sramecc: Setting,
}

impl Target {
    /// The target for `-mcpu=cpu -mattr=attributes`. Either may be empty; later attributes win.
    pub fn new(os: Os, cpu: &str, attributes: &str) -> Result<Target, TargetError> {
        let processor = match cpu {
            "" => Processor::default_for(os == Os::AmdHsa),
            _ => Processor::by_name(cpu).ok_or_else(|| TargetError::UnknownProcessor(cpu.into()))?,
        };
        let target = Target::with_requests(os, processor, &parse_attributes(attributes)?);
        if target.has(Feature::Wave32) && target.has(Feature::Wave64) {
            return Err(TargetError::BothWaveSizes);
        }
        Ok(target)
    }

    /// `processor` with its default features and no operating system.
    pub fn of(processor: &'static Processor) -> Target {
        Target::with_requests(Os::Unknown, processor, &[])
    }

    fn with_requests(os: Os, processor: &'static Processor, requests: &[(Feature, bool)]) -> Target {
        use Feature::*;
        let requested = |feature| requests.iter().rev().find(|request| request.0 == feature).map(|request| request.1);
        let mut features = processor.features();
        [PromoteAlloca, LoadStoreOpt, EnableDs128, EnablePrtStrictNull].into_iter().for_each(|f| features.enable(f));
        if os == Os::AmdHsa {
            [FlatForGlobal, UnalignedAccessMode, TrapHandler].into_iter().for_each(|f| features.enable(f));
        }
        for &(feature, on) in requests {
            if on { features.enable(feature) } else { features.disable(feature) }
        }
        // Asking for one wave size replaces the processor's own.
        for (asked, other) in [(Wave32, Wave64), (Wave64, Wave32)] {
            if requested(asked) == Some(true) && requested(other).is_none() {
                features.disable(other);
            }
        }
        if !features.contains(Wave32) && !features.contains(Wave64) {
            features.enable(if processor.generation >= Generation::Gfx10 { Wave32 } else { Wave64 });
        }
        if requested(FlatForGlobal).is_none() {
            if processor.generation >= Generation::Gfx8 {
                features.enable(FlatForGlobal);
            } else if !features.contains(FlatAddressSpace) {
                features.disable(FlatForGlobal);
            }
        }
        let setting = |support, feature| match requested(feature) {
            _ if !features.contains(support) => Setting::Unsupported,
            None => Setting::Any,
            Some(true) => Setting::On,
            Some(false) => Setting::Off,
        };
        Target {
            processor,
            features,
            os,
            xnack: setting(XnackSupport, Xnack),
            sramecc: setting(SrameccSupport, Sramecc),
        }
    }

    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    pub fn features(&self) -> &FeatureSet {
        &self.features
    }

    pub fn processor(&self) -> &'static Processor {
        self.processor
    }

    #[inline]
    pub fn generation(&self) -> Generation {
        self.processor.generation
    }

    pub fn os(&self) -> Os {
        self.os
    }

    pub fn xnack(&self) -> Setting {
        self.xnack
    }

    pub fn sramecc(&self) -> Setting {
        self.sramecc
    }

    #[inline]
    pub fn is_wave32(&self) -> bool {
        self.has(Feature::Wave32)
    }

    pub fn wave_size(&self) -> u32 {
        if self.is_wave32() { 32 } else { 64 }
    }

    /// Whether 16-bit values live in halves of VGPRs (`v0.l`, `v0.h`).
    pub fn uses_real_true16(&self) -> bool {
        self.has(Feature::True16) && self.has(Feature::RealTrue16)
    }

    /// Whether private memory is reached with `scratch_*` rather than `buffer_*` instructions.
    pub fn uses_flat_scratch(&self) -> bool {
        self.has(Feature::ArchitectedFlatScratch)
            || (self.has(Feature::EnableFlatScratch) && self.has(Feature::FlatScratchInsts))
    }

    /// Whether an access to private memory can hold `offset` in the instruction.
    pub fn holds_private_offset(&self, offset: i64) -> bool {
        let limit = match self.generation() {
            Generation::Gfx12 => 1 << 23,
            Generation::Gfx10 if self.uses_flat_scratch() => 1 << 11,
            _ => 1 << 12,
        };
        let is_misaligned = offset % 4 != 0 && self.has(Feature::NegativeUnalignedScratchOffsetBug);
        let is_signed = self.uses_flat_scratch() && !self.has(Feature::NegativeScratchOffsetBug) && !is_misaligned;
        (if is_signed { -limit } else { 0 }..limit).contains(&offset)
    }

    /// Whether buffer instructions can take a 64-bit address in VGPRs.
    pub fn has_addr64(&self) -> bool {
        self.generation() < Generation::Gfx8
    }

    /// Whether a 16-bit load leaves the other half of its register alone.
    pub fn d16_preserves_unused_bits(&self) -> bool {
        self.generation() >= Generation::Gfx9 && !self.sramecc.may_be_on()
    }

    /// Whether LDS instructions are bounded by M0, which must then be set.
    pub fn lds_requires_m0_init(&self) -> bool {
        self.generation() < Generation::Gfx9
    }

    /// The most separate address operands that an image instruction can take; 0 without NSA.
    pub fn nsa_max_size(&self, has_sampler: bool) -> u32 {
        match self.generation() {
            Generation::Gfx10 if self.has(Feature::Gfx103Insts) => 13,
            Generation::Gfx10 | Generation::Gfx11 => 5,
            Generation::Gfx12 => 5 - u32::from(has_sampler),
            _ => 0,
        }
    }

    /// The widest private access, in bytes, through a buffer resource.
    pub fn max_private_element_size(&self) -> u32 {
        [(Feature::MaxPrivateElementSize16, 16), (Feature::MaxPrivateElementSize8, 8)]
            .into_iter()
            .find_map(|(feature, size)| self.has(feature).then_some(size))
            .unwrap_or(4)
    }
}

fn parse_attributes(attributes: &str) -> Result<Vec<(Feature, bool)>, TargetError> {
    let parse = |item: &str| {
        let name = item.strip_prefix(['+', '-']).unwrap_or(item);
        let feature = Feature::from_name(&name.to_ascii_lowercase());
        Ok((feature.ok_or_else(|| TargetError::UnknownFeature(name.into()))?, !item.starts_with('-')))
    };
    attributes.split(',').map(str::trim).filter(|item| !item.is_empty()).map(parse).collect()
}
