//! Attributes, calling conventions and instruction flags.

use super::lexer::Kind;
use super::{Parser, Result, fail};
use crate::{Access, AttrValue, Attribute, Attributes, CallingConv, Constant, Flags, MemoryEffects};

/// Every attribute keyword, sorted.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "align", "alignstack", "allocalign", "allockind", "allocptr", "allocsize", "alwaysinline", "argmemonly", "builtin",
    "byref", "byval", "captures", "cold", "convergent", "coro_elide_safe", "coro_only_destroy_when_complete",
    "dead_on_return", "dead_on_unwind", "denormal_fpenv", "dereferenceable", "dereferenceable_or_null",
    "disable_sanitizer_instrumentation", "elementtype", "flatten", "fn_ret_thunk_extern", "hot", "hybrid_patchable",
    "immarg", "inaccessiblemem_or_argmemonly", "inaccessiblememonly", "inalloca", "initializes", "inlinehint", "inreg",
    "jumptable", "memory", "minsize", "mustprogress", "naked", "nest", "noalias", "nobuiltin", "nocallback",
    "nocapture", "nocf_check", "nocreateundeforpoison", "nodivergencesource", "noduplicate", "noext", "nofpclass",
    "nofree", "noimplicitfloat", "noinline", "noipa", "nomerge", "nonlazybind", "nonnull", "nooutline", "noprofile",
    "norecurse", "noredzone", "noreturn", "nosanitize_bounds", "nosanitize_coverage", "nosync", "noundef", "nounwind",
    "null_pointer_is_valid", "optdebug", "optforfuzzing", "optnone", "optsize", "preallocated", "presplitcoroutine",
    "range", "readnone", "readonly", "returned", "returns_twice", "safestack", "sanitize_address",
    "sanitize_alloc_token", "sanitize_hwaddress", "sanitize_memory", "sanitize_memtag", "sanitize_numerical_stability",
    "sanitize_realtime", "sanitize_realtime_blocking", "sanitize_thread", "sanitize_type", "shadowcallstack", "signext",
    "skipprofile", "speculatable", "speculative_load_hardening", "sret", "ssp", "sspreq", "sspstrong", "strictfp",
    "swiftasync", "swifterror", "swiftself", "uwtable", "vscale_range", "willreturn", "writable", "writeonly",
    "zeroext",
];

/// The names in `nofpclass(...)`, with their bits in the mask of `llvm.is.fpclass`.
#[rustfmt::skip]
const FLOAT_CLASSES: [(&str, u64); 16] = [
    ("snan", 0x1), ("qnan", 0x2), ("ninf", 0x4), ("nnorm", 0x8), ("nsub", 0x10), ("nzero", 0x20), ("pzero", 0x40),
    ("psub", 0x80), ("pnorm", 0x100), ("pinf", 0x200), ("nan", 0x3), ("inf", 0x204), ("norm", 0x108), ("sub", 0x90),
    ("zero", 0x60), ("all", 0x3ff),
];

/// The numbers of the conventions, for `cc N`.
#[rustfmt::skip]
const NUMBERED_CONVENTIONS: [(u32, CallingConv); 17] = {
    use CallingConv::*;
    [
        (0, C), (8, Fast), (9, Cold), (75, SpirFunc), (76, SpirKernel), (87, Vs), (88, Gs), (89, Ps), (90, Cs),
        (91, Kernel), (93, Hs), (95, Ls), (96, Es), (100, Gfx), (104, CsChain), (105, CsChainPreserve),
        (124, GfxWholeWave),
    ]
};

fn keyword(word: &str) -> Option<&'static str> {
    let first = KEYWORDS.partition_point(|keyword| keyword.bytes().next() < word.bytes().next());
    let alike = KEYWORDS[first..].iter().take_while(|keyword| keyword.bytes().next() == word.bytes().next());
    alike.copied().find(|&keyword| keyword == word)
}

fn flag(word: &str) -> Option<Flags> {
    Some(match word {
        "inbounds" => Flags::INBOUNDS | Flags::NUSW,
        "nusw" => Flags::NUSW,
        "nuw" => Flags::NUW,
        "nsw" => Flags::NSW,
        "exact" => Flags::EXACT,
        "disjoint" => Flags::DISJOINT,
        "nneg" => Flags::NNEG,
        "samesign" => Flags::SAMESIGN,
        "reassoc" => Flags::REASSOC,
        "nnan" => Flags::NNAN,
        "ninf" => Flags::NINF,
        "nsz" => Flags::NSZ,
        "arcp" => Flags::ARCP,
        "contract" => Flags::CONTRACT,
        "afn" => Flags::AFN,
        "fast" => Flags::FAST,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn flags(&mut self) -> Flags {
        std::iter::from_fn(|| self.eat_keyword(flag)).collect()
    }

    pub(super) fn calling_convention(&mut self) -> Result<CallingConv> {
        let loc = self.loc();
        let number = match self.eat_keyword(|word| word.strip_prefix("cc")?.parse().ok()) {
            Some(number) => number,
            None if self.eat("cc") => self.number()?,
            None => return Ok(self.eat_keyword(CallingConv::from_keyword).unwrap_or_default()),
        };
        let known = NUMBERED_CONVENTIONS.iter().find(|entry| entry.0 == number);
        known.map_or_else(|| fail(loc, format!("AMDGPU has no calling convention {number}")), |entry| Ok(entry.1))
    }

    pub(super) fn alignment(&mut self) -> Result<u64> {
        let loc = self.loc();
        let align: u64 = if self.at("(") { self.parenthesized(Self::number)? } else { self.number()? };
        if align.is_power_of_two() && align <= 1 << 32 {
            Ok(align)
        } else {
            fail(loc, "an alignment must be a power of two, at most 2^32")
        }
    }

    /// Any number of attributes and references to groups.
    pub(super) fn attributes(&mut self) -> Result<Attributes> {
        let mut all = Attributes::default();
        let mut written = Vec::new();
        loop {
            let token = self.peek();
            match token.kind {
                Kind::AttrGroup => match self.attribute_groups.get(token.text) {
                    Some(None) => return fail(token.loc, format!("attribute group {} has an error", token.text)),
                    // LLVM takes a group that is never defined to be empty.
                    group => {
                        all = all.union(group.and_then(Option::as_ref).unwrap_or(Attributes::EMPTY));
                        self.next();
                    }
                },
                Kind::String => {
                    let name = self.string()?.into_owned().into();
                    let value = if self.eat("=") { self.string()?.into() } else { Box::default() };
                    written.push(Attribute { name, value: AttrValue::String(value) });
                }
                Kind::Word if token.text == "denormal_fpenv" => self.denormal_environment(&mut written)?,
                Kind::Word if let Some(name) = keyword(token.text) => {
                    self.next();
                    written.push(Attribute { name: name.into(), value: self.attribute_value(name)? });
                }
                _ if written.is_empty() => return Ok(all),
                _ => return Ok(all.union(&written.into())),
            }
        }
    }

    fn attribute_value(&mut self, name: &str) -> Result<AttrValue> {
        if name == "align" || name == "alignstack" {
            self.eat("=");
            return self.alignment().map(AttrValue::Int);
        }
        if !self.at("(") {
            return Ok(AttrValue::Flag);
        }
        match name {
            "dereferenceable" | "dereferenceable_or_null" => self.parenthesized(Self::number).map(AttrValue::Int),
            "byref" | "byval" | "sret" | "elementtype" | "inalloca" | "preallocated" => {
                self.parenthesized(Self::ty).map(AttrValue::Type)
            }
            "range" => self.parenthesized(Self::range),
            "nofpclass" => self.parenthesized(Self::float_classes).map(AttrValue::Int),
            "memory" => self.memory_effects().map(AttrValue::Memory),
            _ => {
                let inside = self.skip_parentheses()?;
                let words = self.tokens[inside].iter().flat_map(|token| match token.kind {
                    Kind::Label => [token.text, ": "],
                    _ => [token.text, if token.text == "," { " " } else { "" }],
                });
                Ok(AttrValue::Arguments(words.collect()))
            }
        }
    }

    fn range(&mut self) -> Result<AttrValue> {
        let ty = self.ty()?;
        let low = self.constant(ty)?;
        self.expect(",")?;
        let high = self.constant(ty)?;
        Ok(match (&self.func.cx[low], &self.func.cx[high]) {
            (&Constant::Int(low), &Constant::Int(high)) => AttrValue::Range(ty, low, high),
            // An empty range of bounds is the full range, which says nothing.
            _ => AttrValue::Range(ty, 0, 0),
        })
    }

    fn float_classes(&mut self) -> Result<u64> {
        if self.peek().kind == Kind::Int {
            return self.number();
        }
        let class = |word: &str| FLOAT_CLASSES.iter().find(|class| class.0 == word).map(|class| class.1);
        Ok(std::iter::from_fn(|| self.eat_keyword(class)).fold(0, |mask, bits| mask | bits))
    }

    fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let mut effects = MemoryEffects::NONE;
        self.expect("(")?;
        self.list(")", |p| {
            let location = p.eat_kind(Kind::Label).map(|token| token.text);
            let access = p.expect_keyword(Access::from_keyword, "'none', 'read', 'write' or 'readwrite'")?;
            match location {
                None => effects = MemoryEffects::all(access),
                Some("argmem") => effects.argument = access,
                Some("inaccessiblemem") => effects.inaccessible = access,
                Some(_) => {}
            }
            Ok(())
        })?;
        Ok(effects)
    }

    /// Rewrites the newer `denormal_fpenv(OUT|IN, float: OUT|IN)` as the string attributes of LLVM 22.
    fn denormal_environment(&mut self, written: &mut Vec<Attribute>) -> Result<()> {
        fn mode(word: &str) -> Option<&'static str> {
            ["ieee", "preserve-sign", "positive-zero", "dynamic"].into_iter().find(|mode| mode.replace('-', "") == word)
        }
        self.next();
        self.expect("(")?;
        written.extend(self.list(")", |p| {
            let name = if p.eat_kind(Kind::Label).is_some() { "denormal-fp-math-f32" } else { "denormal-fp-math" };
            let output = p.expect_keyword(mode, "a denormal mode")?;
            let input = if p.eat("|") { p.expect_keyword(mode, "a denormal mode")? } else { output };
            Ok(Attribute { name: name.into(), value: AttrValue::String(format!("{output},{input}").into()) })
        })?);
        Ok(())
    }
}
