//! Where buffer, image and interpolation operations reach.
//!
//! Formats and filtering are not modelled. Such an operation reads a place that is a fixed function of everything
//! that it was given, so that a wrong or misplaced operand gives another value.

use super::memory::{Place, Space};
use super::seed::{mix, mix_text};

/// A load that also gives a status finds it this far from its first channel.
pub const STATUS: u64 = 16;

/// The element and the bytes within it that a buffer operation names.
#[derive(Clone, Copy)]
pub struct BufferAddress {
    pub descriptor: [u32; 4],
    pub index: Option<u32>,
    pub offset: u32,
    pub scalar_offset: u32,
}

impl BufferAddress {
    pub fn base(&self) -> u64 {
        u64::from(self.descriptor[1] & 0xffff) << 32 | u64::from(self.descriptor[0])
    }

    /// The place `more` bytes further on, if the buffer reaches that far.
    pub fn place(&self, more: u32) -> Option<Place> {
        let (stride, records) = (self.descriptor[1] >> 16 & 0x3fff, self.descriptor[2]);
        let offset = self.offset.wrapping_add(more);
        let bytes =
            u64::from(self.index.unwrap_or(0)) * u64::from(stride) + u64::from(offset.wrapping_add(self.scalar_offset));
        (self.index.unwrap_or(offset & !3) < records).then(|| Place::new(Space::Global, self.base() + bytes))
    }

    /// Where a channel of a formatted element is kept.
    pub fn channel(&self, channel: u32) -> Place {
        let words =
            self.descriptor.into_iter().chain([self.index.unwrap_or(0), self.offset.wrapping_add(self.scalar_offset)]);
        texture_place("format", words).plus(4 * u64::from(channel))
    }
}

/// The first of four channels.
pub fn texture_place(operation: &str, words: impl IntoIterator<Item = u32>) -> Place {
    Place::new(Space::Texture, mix([mix_text(operation)].into_iter().chain(words.into_iter().map(u64::from))) << 5)
}

/// An image operation, by its name in lower case with underscores: `sample_c_lz`.
pub struct Image<'a>(pub &'a str);

impl Image<'_> {
    pub fn is_gather(&self) -> bool {
        self.0.starts_with("gather") || self.0 == "msaa_load"
    }

    /// Whether it takes differences between the coordinates of a quad's lanes.
    pub fn has_implicit_derivatives(&self) -> bool {
        let samples = ["sample", "gather4", "get_lod"].iter().any(|it| self.0.starts_with(it));
        samples && !self.0.split('_').any(|word| matches!(word, "l" | "lz" | "d" | "cd"))
    }

    /// The channels that it moves, in the order of its registers.
    pub fn channels(&self, dmask: u32) -> impl Iterator<Item = u64> + use<> {
        let all = if self.is_gather() { 15 } else { dmask.max(1) };
        (0..4).filter(move |channel| all >> channel & 1 != 0)
    }

    /// `last_address` gives the last address register of a lane of this quad, which is always a coordinate or a bound.
    pub fn place(&self, dmask: u32, words: impl IntoIterator<Item = u32>, last_address: impl Fn(u32) -> u32) -> Place {
        let neighbours = (0..4).filter(|_| self.has_implicit_derivatives()).map(last_address);
        let words = words.into_iter().chain(neighbours).chain(self.is_gather().then_some(dmask));
        // Loads, stores and atomics reach the same texels.
        texture_place(
            match self.0.split(['_', '6']).next() {
                Some("load" | "store" | "atomic") => "texel",
                Some("bvh") => "bvh",
                _ => self.0,
            },
            words,
        )
    }
}

/// One of the three numbers that interpolate a channel of an attribute: its two slopes and its base.
pub fn parameter_place(primitive: u32, attribute: u32, channel: u32, which: u32) -> Place {
    texture_place("parameter", [primitive, attribute, channel]).plus(4 * u64::from(which))
}

/// Which of them each lane of a quad gets from a parameter load.
pub const PARAMETER_IN_QUAD: [u32; 4] = [2, 0, 1, 2];
