//! Finds the registers in an instruction's operands.

use smallvec::SmallVec;
use wavebolt_isa::PhysReg;

pub type Registers = SmallVec<[PhysReg; 8]>;

/// A register file: its prefix, its size, and how to name a run of it.
type File = (&'static str, u32, fn(u32, u32) -> PhysReg);

const FILES: [File; 4] =
    [("s", 106, PhysReg::sgprs), ("v", 256, PhysReg::vgprs), ("a", 256, PhysReg::agprs), ("ttmp", 16, PhysReg::ttmps)];
const MAX_TUPLE: u32 = 32;

pub fn overlap(these: &[PhysReg], those: &[PhysReg]) -> bool {
    these.iter().any(|a| those.iter().any(|&b| a.overlaps(b)))
}

/// Every register in `text` that can hold a value, under any modifiers. Half of a register counts as all of it.
pub fn find(text: &str) -> Registers {
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || "_[:.$@".contains(c)));
    let named = |word| PhysReg::special(word).filter(|register| !register.is_constant());
    words.filter(|word| !word.is_empty()).filter_map(|word| numbered(word).or_else(|| named(word))).collect()
}

fn numbered(word: &str) -> Option<PhysReg> {
    let word = word.trim_start_matches('[');
    let (numbers, size, make) =
        FILES.iter().find_map(|&(prefix, size, make)| Some((word.strip_prefix(prefix)?, size, make)))?;
    let numbers = numbers.trim_start_matches('[').trim_end_matches(".l").trim_end_matches(".h");
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last) = (first.parse::<u32>().ok()?, last.parse::<u32>().ok()?);
    (first <= last && last < size && last - first < MAX_TUPLE).then(|| make(first, last - first + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_registers_under_modifiers_and_in_lists() {
        let text = "v[0:3], [v4, v[5:6]], -|v7.h|, sext(s8), vcc_lo, null, v1@rel32@lo+4, off offset:16 dmask:0xf";
        let vectors = [PhysReg::vgprs(0, 4), PhysReg::vgpr(4), PhysReg::vgprs(5, 2), PhysReg::vgpr(7)];
        assert!(find(text).into_iter().eq(vectors.into_iter().chain([PhysReg::sgpr(8), PhysReg::VCC_LO])));
    }

    #[test]
    fn impossible_registers_are_passed_over() {
        assert!(find("v[3:1], s999, v[0:255], v99999999999").is_empty());
    }
}
