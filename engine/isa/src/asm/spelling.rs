//! The mnemonics that each target's assembler takes.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Flags, Opcode, Predicate, Target, Term};

/// The generations whose assemblers still take the name that they replaced.
const KEEP_OLD_NAMES: [Term; 4] = [Term::isGFX940Plus, Term::isGFX11Plus, Term::isGFX12Plus, Term::isGFX1250Plus];

static SPELLINGS: LazyLock<FxHashMap<&str, SmallVec<[Opcode; 2]>>> = LazyLock::new(|| {
    let mut spellings = FxHashMap::<&str, SmallVec<[Opcode; 2]>>::default();
    for opcode in Opcode::encodable() {
        opcode.spellings().for_each(|spelling| spellings.entry(spelling).or_default().push(opcode));
    }
    spellings
});

impl Opcode {
    /// The rows that assembly can name.
    pub fn encodable() -> impl Iterator<Item = Opcode> {
        Opcode::all().filter(|&opcode| !opcode.is(Flags::PSEUDO) && opcode != Opcode::V_DUAL)
    }

    /// Every name that it has on any target, oldest first.
    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        let row = self.row();
        let renamings = row.renamings.iter().map(|renaming| renaming.1);
        std::iter::once(row.mnemonic).chain(renamings).chain(row.aliases.iter().map(|alias| alias.1))
    }

    /// Where the assembler takes it, which may be more or fewer targets than the compiler selects it for.
    pub fn assembler_predicate(self) -> Predicate {
        self.row().assembles.unwrap_or(self.predicate())
    }

    pub fn assembles_on(self, target: &Target) -> bool {
        self.assembler_predicate().holds(target)
    }

    /// Whether `target`'s assembler reads `mnemonic` as this instruction.
    pub fn is_spelled(self, mnemonic: &str, target: &Target) -> bool {
        let row = self.row();
        if !self.assembles_on(target) {
            return false;
        }
        if row.aliases.iter().any(|(predicate, alias)| *alias == mnemonic && predicate.holds(target)) {
            return true;
        }
        for (term, spelling) in row.renamings.iter().rev().filter(|(term, _)| term.holds(target)) {
            if *spelling == mnemonic || !KEEP_OLD_NAMES.contains(term) || self.is(Flags::NO_OLD_NAMES) {
                return *spelling == mnemonic;
            }
        }
        row.mnemonic == mnemonic
    }

    /// The row that `mnemonic` (without an encoding suffix) means on `target`. Where the target has no such
    /// instruction, the row that it means elsewhere: ask [`Opcode::is_spelled`].
    pub fn by_mnemonic(mnemonic: &str, target: &Target) -> Option<Opcode> {
        let mismatch = |opcode: &Opcode| {
            (!opcode.is_spelled(mnemonic, target), opcode.mnemonic(target) != mnemonic, !opcode.exists_on(target))
        };
        match SPELLINGS.get(mnemonic)?[..] {
            [only] => Some(only),
            ref several => several.iter().copied().min_by_key(mismatch),
        }
    }
}

/// Parts of names that stand for much the same work, in either direction.
#[rustfmt::skip]
const KIN: [(&str, &str); 25] = [
    ("s_waitcnt_vscnt", "s_wait_storecnt"), ("s_waitcnt_vscnt", "s_waitcnt"), ("s_barrier_signal", "s_barrier"),
    ("s_barrier_wait", "s_barrier"), ("buffer_gl0_inv", "global_inv"), ("buffer_gl1_inv", "global_inv"),
    ("buffer_gl0_inv", "buffer_wbinvl1"), ("buffer_wbinvl1_vol", "buffer_gl0_inv"), ("buffer_wbinvl1_vol", "buffer_inv"),
    ("buffer_inv", "global_inv"), ("buffer_wbl2", "global_wb"), ("global_", "flat_"), ("global_", "buffer_"),
    ("flat_", "buffer_"), ("scratch_", "buffer_"), ("v_dual_", "v_"), ("_mad", "_fma"), ("_mac", "_fmac"),
    ("_fmac", "_fma"), ("imum", ""), ("rev_", "_"), ("ds_cmpst_", "ds_cmpstore_"), ("s_cmpk_", "s_cmp_"),
    ("_nc_", "_co_"), ("v_pk_", "v_"),
];

/// The instruction of `target` that is nearest to `mnemonic`, in its work or else in its name.
pub fn nearest_mnemonic(mnemonic: &str, target: &Target) -> Option<&'static str> {
    let spelled =
        |name: &str| Some(Opcode::by_mnemonic(name, target).filter(|it| it.assembles_on(target))?.mnemonic(target));
    let meant = Opcode::by_mnemonic(mnemonic, target);
    let by_unit = match meant {
        Some(Opcode::S_WAITCNT) => spelled("s_wait_loadcnt_dscnt"),
        Some(opcode) if opcode.is(Flags::WAIT) && !Term::isGFX12Plus.holds(target) => spelled("s_waitcnt"),
        Some(opcode) if opcode.is_salu() && mnemonic.contains("_f") => spelled(&format!("v{}", &mnemonic[1..])),
        _ => None,
    };
    let swaps = KIN.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).filter(|(from, _)| !from.is_empty());
    let names: Vec<&str> = meant.map_or_else(|| vec![mnemonic], |opcode| opcode.spellings().collect());
    let mut kin = swaps.flat_map(|(from, to)| {
        names.iter().filter(move |it| it.contains(from)).map(move |it| it.replacen(from, to, 1))
    });
    by_unit.or_else(|| kin.find_map(|name| spelled(&name))).or_else(|| most_alike(mnemonic, target))
}

fn most_alike(mnemonic: &str, target: &Target) -> Option<&'static str> {
    let most = (mnemonic.len() / 3).min(8);
    let unit = mnemonic.split_inclusive('_').next()?;
    let names = Opcode::encodable().filter(|opcode| opcode.assembles_on(target)).map(|opcode| opcode.mnemonic(target));
    let alike = names.filter(|name| name.starts_with(unit) && name.len().abs_diff(mnemonic.len()) <= most);
    let (distance, name) = alike.map(|name| (strsim::levenshtein(name, mnemonic), name)).min()?;
    (distance <= most).then_some(name)
}
