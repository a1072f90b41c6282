//! Matrix multiply-adds, whose operands are spread over the lanes of a wave.

use super::float::Format;
use super::{Kind, ones};

/// The dwords of one operand in each lane.
pub type Spread = Vec<Vec<u32>>;

/// `A * B + C` on square tiles.
pub struct Product {
    size: usize,
    depth: usize,
    input: Kind,
    output: Kind,
    is_wmma: bool,
}

fn element(kind: Kind, dwords: &[u32], index: usize) -> f64 {
    let at = index * kind.bits() as usize;
    let bits = dwords[at / 32..].iter().take(2).rev().fold(0, |high, &low| high << 32 | u64::from(low)) >> (at % 32);
    match kind {
        Kind::Float(format) => format.decode(bits & ones(format.bits())),
        _ => kind.integer(bits) as f64,
    }
}

impl Product {
    /// From the name of an instruction or an intrinsic, such as `mfma.f32.32x32x8f16`.
    pub fn named(name: &str) -> Option<Product> {
        let name = name.to_ascii_uppercase().replace('.', "_");
        let (family, rest) = name.split_once('_')?;
        let (output, rest) = rest.split_once('_')?;
        let (size, rest) = rest.split_once('X')?;
        let rest = rest.split_once('X')?.1;
        let (depth, input) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let input = input.split('_').find_map(Kind::parse).filter(|kind| kind.bits() >= 8)?;
        let (size, output) = (size.parse().ok()?, Kind::parse(output).filter(|kind| kind.bits() == 32)?);
        matches!(family, "MFMA" | "WMMA").then_some(Product {
            size,
            depth: depth.parse().ok()?,
            input,
            output,
            is_wmma: family == "WMMA",
        })
    }

    pub fn apply(&self, [a, b, c]: [&Spread; 3]) -> Spread {
        let (size, groups, results) = (self.size, a.len() / self.size, c[0].len());
        let held = (32 * a[0].len() / self.input.bits() as usize).min(self.depth);
        // Where each lane holds a whole row, the groups of lanes hold separate tiles, or for WMMA copies of one.
        let tiles = results * a.len() / (size * size);
        let factor = |operand: &Spread, tile: usize, line: usize, k: usize| {
            element(self.input, &operand[(tile + k / held) * size + line], k % held)
        };
        let result = |lane: usize, index: usize| {
            let group = lane / size;
            let (tile, row) = match (self.is_wmma, size) {
                (true, _) if held == self.depth => (0, index * groups + group),
                (true, _) => (0, group * results + index),
                (_, 4) => (group, index),
                _ => (index / (results / tiles), index % (results / tiles) / 4 * 4 * groups + 4 * group + index % 4),
            };
            let products = (0..self.depth).map(|k| factor(a, tile, row, k) * factor(b, tile, lane % size, k));
            let sum = products.sum::<f64>() + element(self.output, &c[lane], index);
            if self.output == Kind::Float(Format::Single) {
                Format::Single.encode(sum) as u32
            } else {
                sum as i64 as u32
            }
        };
        (0..a.len()).map(|lane| (0..results).map(|index| result(lane, index)).collect()).collect()
    }
}
