//! Reads MIR's registers, classes, operands and memory operands.

use wavebolt_mir::*;

use super::{Parsed, Reader};

/// A physical register, by LLVM's name without the `$`.
pub(super) fn physical(name: &str) -> Option<PhysReg> {
    for (suffix, half) in [("_lo16", SubReg::LO16), ("_hi16", SubReg::HI16)] {
        if let Some(whole) = name.strip_suffix(suffix) {
            return Some(physical(whole)?.sub(half));
        }
    }
    let count = name.split('_').count() as u32;
    type Tuple = fn(u32, u32) -> PhysReg;
    let files: [(&str, Tuple); 4] =
        [("sgpr", PhysReg::sgprs), ("vgpr", PhysReg::vgprs), ("agpr", PhysReg::agprs), ("ttmp", PhysReg::ttmps)];
    let numbered = files.iter().find_map(|(file, make)| {
        let first = name.strip_prefix(file)?.split('_').next()?.parse().ok().filter(|&first| first < 256)?;
        Some(make(first, count))
    });
    numbered.or_else(|| match name {
        "sgpr_null" => Some(PhysReg::NULL),
        "sgpr_null64" => Some(PhysReg::NULL64),
        "src_shared_base_lo" => Some(PhysReg::SHARED_BASE_LO),
        "src_private_base_lo" => Some(PhysReg::PRIVATE_BASE_LO),
        "src_flat_scratch_base" => Some(PhysReg::FLAT_SCRATCH_BASE),
        "src_flat_scratch_base_lo" => Some(PhysReg::FLAT_SCRATCH_BASE_LO),
        _ if name.starts_with("flat_scr") => PhysReg::special(&name.replace("flat_scr", "flat_scratch")),
        _ => PhysReg::special(name.trim_end_matches("_reg")),
    })
}

pub(super) fn class(name: &str) -> Option<RegClass> {
    let bits = name.split('_').find_map(|part| part.parse().ok())?;
    #[rustfmt::skip]
    let limits = [
        ("xm0", Limits::NO_M0), ("xexec_hi", Limits::NO_EXEC_HI), ("xexec", Limits::NO_EXEC), ("sgpr", Limits::NUMBERED),
        ("gfx_ccr", Limits::GFX_TAIL_CALL), ("ccr", Limits::TAIL_CALL),
    ];
    let mut rest = name.to_owned();
    let mut class = match name.split('_').next()? {
        _ if name == "vreg_1" => RegClass::VREG_1,
        "vgpr" | "vreg" => RegClass::vgpr(bits),
        "agpr" | "areg" => RegClass::agpr(bits),
        "av" => RegClass::new(Bank::Av, bits),
        _ => RegClass::sreg(bits),
    };
    for (word, limit) in limits {
        if rest.contains(word) {
            rest = rest.replace(word, "");
            class = class.limited(limit);
        }
    }
    Some(class)
}

fn sub_index(name: &str) -> Option<SubReg> {
    let first = name.strip_prefix("sub").map_or(Some(0), |rest| rest.split('_').next()?.parse().ok())?;
    Some(match name.rsplit('_').next()? {
        "lo16" => SubReg::halves_at(first * 2, 1),
        "hi16" => SubReg::halves_at(first * 2 + 1, 1),
        _ => SubReg::dwords(first, name.split('_').count() as u32),
    })
}

/// Splits at the commas that lie outside brackets and quotes.
pub(super) fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth, mut quoted) = (Vec::new(), 0, 0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            b'(' | b'[' | b'<' if !quoted => depth += 1,
            b')' | b']' | b'>' if !quoted => depth -= 1,
            b',' if !quoted && depth == 0 => {
                items.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.extend(Some(text[start..].trim()).filter(|last| !last.is_empty()));
    items
}

/// The operand of `S_DELAY_ALU`, written as `VALU_DEP_1_skip_NEXT_id1_SALU_CYCLE_1`.
fn delay(text: &str) -> Option<i64> {
    let (first, rest) = text.split_once("_skip_").unwrap_or((text, "SAME_id1_NONE"));
    let (skip, second) = rest.split_once("_id1_")?;
    let code = |name: &str| {
        let bases = [("VALU_DEP_", 0), ("TRANS32_DEP_", 4), ("SALU_CYCLE_", 8), ("SKIP_", 1)];
        let counted =
            bases.iter().find_map(|(prefix, base)| Some(base + name.strip_prefix(prefix)?.parse::<i64>().ok()?));
        counted.unwrap_or((name == "NEXT").into())
    };
    Some(code(first) | code(skip) << 4 | code(second) << 7)
}

fn unescape(text: &str) -> String {
    let mut parts = text.split('\\');
    let first = parts.next().unwrap_or("").to_owned();
    parts.fold(first, |text, part| match part.get(..2).and_then(|code| u8::from_str_radix(code, 16).ok()) {
        Some(byte) => format!("{text}{}{}", char::from(byte), &part[2..]),
        None => format!("{text}\\{part}"),
    })
}

/// `name + 4` or `name - 4`, split.
fn with_offset(text: &str) -> (&str, i64) {
    let signed = |sign: &str, factor: i64| {
        text.rsplit_once(sign).and_then(|(name, n)| Some((name, factor * n.parse::<i64>().ok()?)))
    };
    signed(" + ", 1).or(signed(" - ", -1)).unwrap_or((text, 0))
}

#[rustfmt::skip]
const OPERAND_FLAGS: [(&str, OpFlags); 9] = [
    ("implicit-def", OpFlags::IMPLICIT.union(OpFlags::DEF)), ("implicit", OpFlags::IMPLICIT), ("def", OpFlags::DEF),
    ("dead", OpFlags::DEAD), ("killed", OpFlags::KILL), ("undef", OpFlags::UNDEF), ("early-clobber", OpFlags::EARLY_CLOBBER),
    ("renamable", OpFlags::RENAMABLE), ("internal", OpFlags::empty()),
];

#[rustfmt::skip]
const RELOCS: [(&str, Reloc); 9] = [
    ("gotprel32-lo", Reloc::GotPcRel32Lo), ("gotprel32-hi", Reloc::GotPcRel32Hi), ("gotprel64", Reloc::GotPcRel),
    ("rel32-lo", Reloc::Rel32Lo), ("rel32-hi", Reloc::Rel32Hi), ("rel64", Reloc::Rel64), ("abs32-lo", Reloc::Abs32Lo),
    ("abs32-hi", Reloc::Abs32Hi), ("abs64", Reloc::Abs64),
];

impl Reader<'_> {
    pub(super) fn operand(&mut self, mut text: &str) -> Parsed<Operand> {
        let mut flags = OpFlags::empty();
        while let Some((flag, rest)) = text
            .split_once(' ')
            .and_then(|(word, rest)| Some((OPERAND_FLAGS.iter().find(|flag| flag.0 == word)?.1, rest)))
        {
            (flags, text) = (flags | flag, rest);
        }
        let operand = self
            .plain_operand(text)
            .ok_or_else(|| format!("operand {}", text.split(['(', ' ']).next().unwrap_or("")))?;
        Ok(operand.with(flags).with_if(OpFlags::TIED, text.contains("(tied-def")))
    }

    fn plain_operand(&mut self, text: &str) -> Option<Operand> {
        let word = text.split(['(', ' ']).next()?;
        Some(if let Ok(value) = word.parse::<i64>() {
            value.into()
        } else if let Some(fields) = word.strip_prefix(".id0_") {
            delay(fields)?.into()
        } else if word == "$noreg" {
            Operand::OFF
        } else if let Some(name) = word.strip_prefix('$') {
            physical(name)?.into()
        } else if let Some(label) = word.strip_prefix("%bb.") {
            self.block(label).ok()?.into()
        } else if let Some(name) = word.strip_prefix("%subreg.") {
            sub_index(name)?.into()
        } else if let Some(index) = self.frame_object(word) {
            index.into()
        } else if let Some(name) = word.strip_prefix('%') {
            let (name, class_name) = name.split_once(':').unwrap_or((name, ""));
            let (number, sub) = name.split_once('.').map_or((name, Some(SubReg::NONE)), |(n, sub)| (n, sub_index(sub)));
            let reg = self.vreg(number.parse().ok()?);
            class(class_name).into_iter().for_each(|class| self.f.set_class(reg, class));
            (reg, sub?).into()
        } else if word.starts_with("csr_") || word.starts_with("<regmask") || word.starts_with("CustomRegMask") {
            let convention = if word.contains("si_gfx") { CallingConvention::Gfx } else { CallingConvention::C };
            let preserved = match text.strip_prefix("CustomRegMask(") {
                Some(list) => list
                    .split([',', ')'])
                    .filter_map(|name| physical(name.strip_prefix('$')?))
                    .filter(|reg| reg.bits() == 32)
                    .collect(),
                None => convention.callee_saved(&self.f.target),
            };
            self.f.reg_masks.push(preserved).into()
        } else {
            let reloc = RELOCS.iter().find(|reloc| text.contains(&format!("(amdgpu-{})", reloc.0)));
            let (name, offset) = with_offset(text.split_once(['@', '&'])?.1);
            let name = name.strip_prefix('"').and_then(|name| name.split('"').next()).or(name.split(' ').next())?;
            let symbol = self.f.symbol(&unescape(name));
            OperandKind::Symbol { symbol, offset: offset as i32, reloc: reloc.map_or(Reloc::None, |reloc| reloc.1) }
                .into()
        })
    }

    fn frame_object(&mut self, word: &str) -> Option<FrameIndex> {
        let mut parts = word.strip_prefix('%')?.split('.');
        let key = format!("{}.{}", parts.next().filter(|kind| kind.ends_with("stack"))?, parts.next()?);
        Some(*self.objects.entry(key).or_insert_with(|| self.f.frame.add(ObjectUse::VectorSpill, 4, 4)))
    }

    pub(super) fn memory_operand(&mut self, text: &str) -> MemOperand {
        use AtomicOrdering::*;
        let items = split_list(&text[1..text.len() - 1]);
        let split = [" from ", " into ", " on "].iter().find_map(|word| items[0].split_once(word));
        let (access, place) = split.unwrap_or((items[0], ""));
        let number = |key: &str| items.iter().find_map(|item| item.strip_prefix(key)?.parse::<u32>().ok());
        let has = |word: &str| access.split(' ').any(|other| other.trim_matches('"') == word);
        #[rustfmt::skip]
        let flags = [
            ("load", MemFlags::LOAD), ("store", MemFlags::STORE), ("volatile", MemFlags::VOLATILE),
            ("non-temporal", MemFlags::NONTEMPORAL), ("dereferenceable", MemFlags::DEREFERENCEABLE),
            ("invariant", MemFlags::INVARIANT), ("amdgpu-noclobber", MemFlags::NO_CLOBBER), ("amdgpu-last-use", MemFlags::LAST_USE),
        ];
        #[rustfmt::skip]
        let names = [
            ("unordered", Unordered), ("monotonic", Monotonic), ("acquire", Acquire), ("release", Release),
            ("acq_rel", AcqRel), ("seq_cst", SeqCst),
        ];
        let mut orderings =
            access.split(' ').filter_map(|word| names.iter().find(|name| name.0 == word)).map(|name| name.1);
        let size = access.rsplit_once('(').and_then(|split| size_in_bytes(split.1.trim_end_matches(')')));
        let (place, offset) = with_offset(place);
        let (location, base_offset) = match place {
            "got" | "constant-pool" => (Location::Constant, 0),
            "stack" => (Location::Stack, 0),
            _ if place.starts_with(['@', '`']) => self.ir.locate(place),
            _ if place.starts_with("%ir.") => self.ir.locate(&place.replace("%ir.", "%")),
            _ => (self.frame_object(place).map_or(Location::Unknown, Location::Frame), 0),
        };
        let (scope, one_address_space) =
            scope(access.split_once("syncscope(\"").and_then(|split| split.1.split('"').next()).unwrap_or(""));
        MemOperand {
            flags: flags.iter().filter(|flag| has(flag.0)).map(|flag| flag.1).collect(),
            space: number("addrspace ").unwrap_or(0),
            size,
            align: number("align ").or(size).unwrap_or(1),
            location,
            offset: offset + base_offset,
            ordering: orderings.next().unwrap_or_default(),
            failure_ordering: orderings.next().unwrap_or_default(),
            scope,
            one_address_space,
        }
    }
}

/// A synchronization scope, and whether it is a `one-as` one.
pub(super) fn scope(name: &str) -> (Scope, bool) {
    let scope = match name.split('-').next() {
        Some("singlethread") => Scope::SingleThread,
        Some("wavefront") => Scope::Wavefront,
        Some("workgroup") => Scope::Workgroup,
        Some("cluster") => Scope::Cluster,
        Some("agent") => Scope::Agent,
        _ => Scope::System,
    };
    (scope, name.ends_with("one-as"))
}

/// The size of `s32`, `p1` or `<2 x s16>`.
fn size_in_bytes(ty: &str) -> Option<u32> {
    if let Some((count, element)) = ty.strip_prefix('<').and_then(|inner| inner.trim_end_matches('>').split_once(" x "))
    {
        return Some(count.parse::<u32>().ok()? * size_in_bytes(element)?);
    }
    match ty {
        "p2" | "p3" | "p5" | "p6" => Some(4),
        _ if ty.starts_with('p') => Some(8),
        _ => Some(ty.strip_prefix('s')?.parse::<u32>().ok()?.div_ceil(8)),
    }
}
