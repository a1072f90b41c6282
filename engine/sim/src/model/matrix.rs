//! Matrix multiply-adds, whose operands are spread over the lanes of a wave.

use super::float::Format;
use super::{Kind, ones};

/// The dwords of one operand in each lane.
pub type Spread = Vec<Vec<u32>>;

/// `A * B + C` on square tiles.
#[derive(Clone, Copy)]
pub struct Product {
    size: usize,
    depth: usize,
    inputs: [Kind; 2],
    output: Kind,
    is_wmma: bool,
    /// Whether each factor says if its integers are signed.
    is_mixed: bool,
    clamp: bool,
    /// Which half of a dword a 16-bit result has, where it has a dword to itself.
    half: usize,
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
        let is_mixed = input.contains("IU");
        let input =
            input.replace("IU", "U").split('_').find_map(Kind::parse).filter(|kind| is_mixed || kind.bits() >= 8)?;
        let (size, output) = (
            size.parse().ok()?,
            Kind::parse(output).filter(|kind| matches!(kind.bits(), 16 | 32) && !name.ends_with("TIED"))?,
        );
        matches!(family, "MFMA" | "WMMA").then_some(Product {
            size,
            depth: depth.parse().ok()?,
            inputs: [input; 2],
            output,
            is_wmma: family == "WMMA",
            is_mixed,
            clamp: false,
            half: 0,
        })
    }

    /// With the flags that an intrinsic has as immediate operands, if they are modelled.
    pub fn with_options(mut self, options: &[bool]) -> Option<Product> {
        match *options {
            [first, second, .., clamp] if self.is_mixed => {
                self.inputs = [first, second].map(|signed| Kind::Int { bits: self.inputs[0].bits(), signed });
                self.clamp = clamp && options.len() == 3;
            }
            [is_high] if self.output.bits() == 16 => self.half = is_high.into(),
            _ if options.contains(&true) => return None,
            _ => {}
        }
        Some(self)
    }

    pub fn is_mixed(&self) -> bool {
        self.is_mixed
    }

    pub fn result_format(&self) -> Option<Format> {
        if let Kind::Float(format) = self.output { Some(format) } else { None }
    }

    /// How many elements of the result's registers there are to each result, given the dwords of a factor.
    fn spacing(&self, dwords: usize) -> usize {
        if self.held(dwords) == self.depth { 32 / self.output.bits() as usize } else { 1 }
    }

    pub fn defines(&self, element: usize, dwords: usize) -> bool {
        element % self.spacing(dwords) == self.half
    }

    /// How many elements of a row one lane has.
    fn held(&self, dwords: usize) -> usize {
        (32 * dwords / self.inputs[0].bits() as usize).min(self.depth)
    }

    pub fn apply(&self, [a, b, c]: [&Spread; 3]) -> Spread {
        let (width, held, spacing) = (self.output.bits() as usize, self.held(a[0].len()), self.spacing(a[0].len()));
        let (size, groups, results) = (self.size, a.len() / self.size, 32 * c[0].len() / width / spacing);
        // Where each lane holds a whole row, the groups of lanes hold separate tiles, or for WMMA copies of one.
        let tiles = results * a.len() / (size * size);
        let elements = |(operand, kind): (&Spread, Kind)| -> Vec<f64> {
            operand.iter().flat_map(|lane| (0..held).map(move |index| element(kind, lane, index))).collect()
        };
        let [a_elements, b_elements] = [(a, self.inputs[0]), (b, self.inputs[1])].map(elements);
        let part = |tile: usize, line: usize, part: usize| ((tile + part) * size + line) % a.len() * held;
        let result = |lane: usize, index: usize| {
            let group = lane / size;
            let (tile, row) = match (self.is_wmma, size) {
                (true, _) if held == self.depth => (0, index * groups + group),
                (true, _) => (0, group * results + index),
                (_, 4) => (group, index),
                _ => (index / (results / tiles), index % (results / tiles) / 4 * 4 * groups + 4 * group + index % 4),
            };
            let products = (0..self.depth / held).flat_map(|k| {
                let (a, b) = (&a_elements[part(tile, row, k)..][..held], &b_elements[part(tile, lane % size, k)..]);
                a.iter().zip(b).map(|(a, b)| a * b)
            });
            let at = index * spacing + self.half % spacing;
            let sum = products.sum::<f64>() + element(self.output, &c[lane], at);
            let bits = match self.output {
                Kind::Float(format) => format.encode(sum) as u32,
                _ if self.clamp => sum as i32 as u32,
                _ => sum as i64 as u32,
            };
            (at * width / 32, bits << (at * width % 32))
        };
        let lane = |lane: usize| {
            let mut dwords = vec![0; c[lane].len()];
            (0..results).map(|index| result(lane, index)).for_each(|(dword, bits)| dwords[dword] |= bits);
            dwords
        };
        (0..a.len()).map(lane).collect()
    }
}
