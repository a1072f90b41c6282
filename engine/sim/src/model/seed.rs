//! Inputs that follow from a seed.

use super::float::Format;
use super::ones;

/// One well-stirred number from several.
pub fn mix(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(0x243f_6a88_85a3_08d3, |state, word| {
        let stirred = (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let stirred = (stirred ^ stirred >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        stirred ^ stirred >> 29
    })
}

pub fn mix_text(text: &str) -> u64 {
    mix(text.bytes().map(u64::from))
}

/// No one kind of input suits every function: wild ones reach the corner cases, and tame ones get through loops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// Any bits, and often the ends of a range.
    Wild,
    /// Memory holds small integers.
    Counts,
    /// Memory holds moderate floats of any format, which are also aligned addresses.
    Numbers,
}

#[derive(Clone, Copy, Debug)]
pub struct Seed {
    pub value: u64,
    pub style: Style,
}

impl Seed {
    pub fn random(self, key: u64) -> u64 {
        mix([self.value, key])
    }

    /// A dword of memory.
    pub fn dword(self, key: u64) -> u32 {
        let random = self.random(key);
        match self.style {
            Style::Wild if random & 3 == 0 => {
                (self.float(key, Format::Half) << 16 | self.float(!key, Format::Half)) as u32
            }
            Style::Wild if random & 3 == 1 => self.float(key, Format::Single) as u32,
            Style::Wild => self.integer(key, 32) as u32,
            Style::Counts => (random % 12) as u32,
            Style::Numbers => 0x3f00_3800 + (random as u32 & 0x81ff_87c0),
        }
    }

    pub fn integer(self, key: u64, bits: u32) -> u128 {
        let [choice, low, high] = [1, 2, 3].map(|salt| self.random(mix([key, salt])));
        let (any, top) = (u128::from(high) << 64 | u128::from(low), 1 << (bits - 1));
        let value = match (self.style, choice % 12) {
            (Style::Wild, 0..3) => [0, 1, u128::MAX, top, top - 1, top + 1][low as usize % 6],
            (Style::Wild, 3) => any >> (high % 128),
            (Style::Wild, 4) => (any % 40).wrapping_neg(),
            (Style::Wild, 5..10) => any,
            _ => any % 40,
        };
        wavebolt_ir::truncate(value, bits)
    }

    pub fn float(self, key: u64, format: Format) -> u64 {
        let [choice, random] = [4, 5].map(|salt| self.random(mix([key, salt])));
        let edges =
            [0.0, 1.0, 0.5, f64::INFINITY, f64::NAN, format.largest(), format.smallest_normal(), format.decode(3)];
        match (self.style, choice % 4) {
            (Style::Wild, 0) => format.encode(edges[random as usize % 8]) | random & format.sign_bit(),
            (Style::Wild, 1) => random & ones(format.bits()),
            _ => format.encode(f64::from(random as i32) / f64::from(1 << 28)),
        }
    }
}
