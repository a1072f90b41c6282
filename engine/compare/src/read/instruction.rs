//! Turns one of LLVM's instructions into ours: suffixes become the encoding and fields, and modifiers and named
//! immediates leave the operand list.

use std::collections::VecDeque;

use wavebolt_mir::*;

use super::operand::{scope, split_list};
use super::{Parsed, Reader};

/// Names whose row is called something else.
#[rustfmt::skip]
const ALIASES: [(&str, &str); 8] = [
    ("V_ADD_NC_U16", "V_ADD_U16"), ("V_SUB_NC_U16", "V_SUB_U16"), ("V_MAX_NUM_F64", "V_MAX_F64"), ("V_MIN_NUM_F64", "V_MIN_F64"),
    ("DS_PARAM_LOAD", "LDS_PARAM_LOAD"), ("DS_DIRECT_LOAD", "LDS_DIRECT_LOAD"), ("GLOBAL_LOAD_TR_B64_w32", "GLOBAL_LOAD_TR_B64"),
    ("INIT_UNDEF", "IMPLICIT_DEF"),
];

#[rustfmt::skip]
const INSTRUCTION_FLAGS: [(&str, InstFlags); 10] = [
    ("nnan", InstFlags::NO_NANS), ("ninf", InstFlags::NO_INFS), ("nsz", InstFlags::NO_SIGNED_ZEROS),
    ("contract", InstFlags::CONTRACT), ("nuw", InstFlags::NO_UNSIGNED_WRAP), ("nsw", InstFlags::NO_SIGNED_WRAP),
    ("disjoint", InstFlags::DISJOINT), ("frame-setup", InstFlags::FRAME_SETUP), ("frame-destroy", InstFlags::FRAME_DESTROY),
    ("noconvergent", InstFlags::NO_CONVERGENT),
];

/// The opcode whose name is the longest prefix of `name`, and the suffixes left over.
fn opcode_of(name: &str) -> Option<(Opcode, Vec<&str>)> {
    if name.starts_with("SI_SPILL_") && (name.ends_with("_SAVE") || name.ends_with("_RESTORE")) {
        let bank = if name.starts_with("SI_SPILL_S") { "S" } else { "V" };
        return Some((Opcode::by_name(&format!("SI_SPILL_{bank}_{}", name.rsplit('_').next()?))?, Vec::new()));
    }
    let ends = name.rmatch_indices('_').map(|(at, _)| at);
    let (opcode, end) = std::iter::once(name.len()).chain(ends).find_map(|end| {
        let prefix = ALIASES.iter().find(|alias| alias.0 == &name[..end]).map_or(&name[..end], |alias| alias.1);
        Some((Opcode::by_name(prefix)?, end))
    })?;
    let suffixes: Vec<&str> = name[end..].split('_').skip(1).collect();
    let words = "OFFSET OFFEN IDXEN BOTHEN ADDR64 VBUFFER RTN NORTN SADDR SVS ST IMM SGPR TFE M0";
    let is_variant = |word: &&str| {
        word.contains(char::is_lowercase) || word.starts_with('V') || words.split(' ').any(|w| w == *word)
    };
    (opcode == Opcode::V_DUAL || suffixes.iter().all(is_variant)).then_some((opcode, suffixes))
}

/// LLVM's operands, consumed as ours are made.
struct Translation<'a> {
    target: Target,
    opcode: Opcode,
    suffixes: Vec<&'a str>,
    results: VecDeque<Operand>,
    sources: VecDeque<Operand>,
    implicit: Vec<Operand>,
    ops: Vec<Operand>,
    fields: Fields,
    tied_input: Option<Operand>,
}

impl Reader<'_> {
    /// `None` for what we do not model, such as debug values.
    pub(super) fn instruction(&mut self, line: &str) -> Parsed<Option<Inst>> {
        let (line, memory) = line.split_once(" :: (").map_or((line, ""), |split| (split.0, &line[split.0.len() + 4..]));
        let is_opcode = |word: &&str| word.starts_with(|c: char| c.is_ascii_uppercase());
        let name = line.split(' ').find(is_opcode).ok_or("a line with no opcode")?;
        if name.starts_with("DBG_") || name == "CFI_INSTRUCTION" {
            return Ok(None);
        }
        let (before, after) = line.split_once(name).unwrap_or_default();
        let (results, flags) = before.split_once(" = ").unwrap_or(("", before));
        let (opcode, suffixes) = opcode_of(name).ok_or_else(|| format!("opcode {name}"))?;
        let results = split_list(results).into_iter().map(|text| Ok(self.operand(text)?.with(OpFlags::DEF)));
        let results = results.collect::<Parsed<_>>()?;
        let is_note = |text: &str| ["debug-", "pcsections", "mmra", "!"].iter().any(|note| text.starts_with(note));
        let texts = split_list(after.split("; ").next().filter(|_| opcode != Opcode::INLINEASM).unwrap_or(after));
        let mut sources = Vec::new();
        for text in texts.iter().filter(|text| !is_note(text)) {
            sources.push(if text.starts_with('$') && text.contains(":[") { 8.into() } else { self.operand(text)? });
        }
        let mut inst = if opcode == Opcode::INLINEASM {
            inline_assembly(self.f.make(opcode, sources), texts[0].ends_with(']'))
        } else {
            let (implicit, sources): (Vec<_>, Vec<_>) = sources.into_iter().partition(Operand::is_implicit);
            let (target, sources, ops, fields) = (self.f.target, sources.into(), Vec::new(), Fields::default());
            Translation { target, opcode, suffixes, results, sources, implicit, ops, fields, tied_input: None }.run()?
        };
        inst.flags.extend(
            INSTRUCTION_FLAGS.iter().filter(|flag| flags.split(' ').any(|word| word == flag.0)).map(|flag| flag.1),
        );
        inst.mem = split_list(memory)
            .into_iter()
            .filter(|text| text.ends_with(')'))
            .map(|text| self.memory_operand(text))
            .collect();
        if opcode == Opcode::ATOMIC_FENCE {
            inst.mem.push(fence(&inst, self.ir.module));
        }
        Ok(Some(inst))
    }
}

/// Reads the word of flags that follows the text, and keeps only the kind and count of each operand's word.
fn inline_assembly(mut inst: Inst, is_dump: bool) -> Inst {
    if is_dump {
        inst.ops.insert(1, 0.into());
    }
    let word = inst.ops[1].imm().unwrap_or(0);
    let bits = [
        (1, InstFlags::SIDE_EFFECTS),
        (8, InstFlags::MAY_LOAD),
        (16, InstFlags::MAY_STORE),
        (32, InstFlags::CONVERGENT),
    ];
    inst.flags.extend(bits.iter().filter(|bit| word & bit.0 != 0).map(|bit| bit.1));
    inst.ops[1] = 0.into();
    let (mut at, mut groups) = (2, Vec::new());
    while let Some(word) = inst.ops.get(at).and_then(Operand::imm) {
        let count = word as usize >> 3 & 0x1fff;
        if let Some(&first) = groups.get(word as usize >> 16 & 0x7fff).filter(|_| word & 1 << 31 != 0) {
            (first..first + count).for_each(|index: usize| inst.ops[index].flags |= OpFlags::TIED);
        }
        inst.ops[at] = (word & 0xfff8).into();
        groups.push(at + 1);
        at += 1 + count;
    }
    inst
}

/// A fence's operands are LLVM's ordering and the scope's id, which follows the order in which llc names them.
fn fence(inst: &Inst, module: &str) -> MemOperand {
    use AtomicOrdering::*;
    const SCOPES: &str = "singlethread system agent workgroup wavefront cluster one-as agent-one-as workgroup-one-as \
        wavefront-one-as singlethread-one-as cluster-one-as";
    let number = |index: usize| inst.ops[index].imm().unwrap_or(0) as usize;
    let mut names = vec!["singlethread", "system"];
    for name in
        module.split("syncscope(\"").skip(1).filter_map(|rest| rest.split('"').next()).chain(SCOPES.split_whitespace())
    {
        names.extend((!names.contains(&name)).then_some(name));
    }
    let (scope, one_address_space) = scope(names.get(number(1)).unwrap_or(&""));
    let ordering = [Acquire, Release, AcqRel, SeqCst][number(0) & 3];
    MemOperand { ordering, scope, one_address_space, ..MemOperand::default() }
}

impl Translation<'_> {
    fn has(&self, suffix: &str) -> bool {
        self.suffixes.contains(&suffix)
    }

    fn next(&mut self) -> Operand {
        self.sources.pop_front().unwrap_or(Operand::OFF)
    }

    fn next_if(&mut self, present: bool) -> Operand {
        if present { self.next() } else { Operand::OFF }
    }

    fn imm(&mut self) -> i64 {
        self.next().imm().unwrap_or(0)
    }

    fn last_imm(&mut self) -> i64 {
        self.sources.pop_back().and_then(|op| op.imm()).unwrap_or(0)
    }

    fn has_role(&self, role: Role) -> bool {
        self.opcode.row().operands.iter().any(|info| info.role == role)
    }

    /// Takes the implicit VCC that a short encoding reads or writes.
    fn take_vcc(&mut self, is_def: bool) -> Operand {
        let found = self
            .implicit
            .iter()
            .position(|op| op.is_def() == is_def && op.phys().is_some_and(|reg| PhysReg::VCC.contains(reg)));
        let flags = found.map_or(OpFlags::empty(), |index| self.implicit.remove(index).flags - OpFlags::IMPLICIT);
        Operand::from(self.target.vcc()).with(flags)
    }

    fn run(mut self) -> Parsed<Inst> {
        let row = self.opcode.row();
        let encoding = self.encoding();
        for info in &row.operands[..row.defs] {
            let is_implied = info.ty.width == Width::Wave && row.unit == Unit::Valu && !self.has("nosdst");
            let absent = if is_implied && self.results.is_empty() { self.take_vcc(true) } else { Operand::OFF };
            self.ops.push(self.results.pop_front().unwrap_or(absent));
        }
        match row.unit {
            Unit::Valu if self.opcode == Opcode::V_DUAL => self.dual()?,
            Unit::Valu if encoding != Encoding::Plain || self.opcode == Opcode::V_SET_INACTIVE_B32 => {
                self.vector_alu(encoding)
            }
            Unit::Interp | Unit::Vinterp | Unit::LdsDirect => self.interpolation(),
            Unit::Smem => self.scalar_memory(),
            Unit::Ds => self.lds(),
            Unit::Flat | Unit::Global | Unit::Scratch => self.flat(),
            Unit::Mubuf | Unit::Mtbuf => self.buffer(),
            Unit::Image => self.image(),
            Unit::Export => self.export(),
            _ => self.plain(),
        }
        let mut inst = Inst::new(&self.target, self.opcode, self.ops.drain(..)).with_fields(self.fields);
        inst.ops.truncate(inst.explicit_count());
        if row.unit == Unit::Valu {
            inst.encoding = encoding;
        }
        if self.has("mac") || self.has("twoaddr") {
            inst.ops[0].flags |= OpFlags::TIED;
            inst.ops[3].flags |= OpFlags::TIED;
        }
        inst.flags.set(InstFlags::SOFT, self.has("soft"));
        inst.flags.set(InstFlags::EXACT, self.has("exact"));
        for op in self.tied_input.map(|op| op.with(OpFlags::TIED)).into_iter().chain(self.implicit) {
            inst = if op.is_tied() { inst.with_tied_input(op) } else { inst.with_op(op) };
        }
        Ok(inst)
    }

    fn encoding(&self) -> Encoding {
        match () {
            _ if self.has("sdwa") => Encoding::Sdwa,
            _ if self.has("dpp") && (self.has("e64") || self.opcode.is(Flags::PACKED)) => Encoding::E64Dpp,
            _ if self.has("dpp") || self.opcode == Opcode::V_MOV_B64_DPP_PSEUDO => Encoding::Dpp,
            _ if self.has("e32") && self.opcode != Opcode::V_DUAL => Encoding::E32,
            _ => Inst::new(&self.target, self.opcode, []).encoding,
        }
    }

    fn plain(&mut self) {
        if self.has("M0") {
            self.ops.push(PhysReg::M0.into());
        }
        if self.opcode.name().starts_with("S_SETREG") {
            self.sources.swap(0, 1);
        }
        let count = self.opcode.row().operands.len() - self.ops.len();
        let count = if self.opcode.is(Flags::SPILL) { count } else { self.sources.len() };
        self.ops.extend(self.sources.drain(..count.min(self.sources.len())));
    }

    fn dual(&mut self) -> Parsed<()> {
        if self.has("e96") {
            return Err("the long form of V_DUAL".into());
        }
        let name = self.suffixes.join("_");
        let halves = name
            .split_once("_X_")
            .and_then(|(x, y)| Some([opcode_of(&format!("V_{x}"))?.0, opcode_of(&format!("V_{y}"))?.0]));
        let halves = halves.ok_or_else(|| format!("opcode V_DUAL_{name}"))?;
        self.fields.dual = Some(halves.into());
        for info in halves.iter().flat_map(|half| &half.row().operands[1..]) {
            let op = if info.ty.width == Width::Wave { self.target.vcc().into() } else { self.next() };
            self.ops.push(op);
        }
        Ok(())
    }

    fn vector_alu(&mut self, encoding: Encoding) {
        let (opcode, row) = (self.opcode, self.opcode.row());
        let infos = &row.operands[row.defs..];
        if encoding.is_dpp() {
            let has_old = !opcode.is(Flags::MAC)
                && row.operands[0].ty.width != Width::Wave
                && !infos.iter().any(|info| info.tied);
            self.tied_input = has_old.then(|| self.next());
            self.fields.bound_ctrl = self.last_imm() != 0;
            self.fields.bank_mask = self.last_imm() as u8;
            self.fields.row_mask = self.last_imm() as u8;
            self.fields.dpp_ctrl = self.last_imm() as u32;
        }
        let values = infos.iter().filter(|info| info.ty.width != Width::Wave && !info.tied).count();
        if encoding == Encoding::Sdwa {
            for index in (0..values).rev() {
                self.fields.src_sel[index] = SdwaSel::ALL[self.last_imm() as usize];
            }
            if row.operands[0].ty.width != Width::Wave {
                self.fields.dst_unused =
                    [SdwaUnused::Pad, SdwaUnused::Sext, SdwaUnused::Preserve][self.last_imm() as usize];
                self.fields.dst_sel = SdwaSel::ALL[self.last_imm() as usize];
            }
        }
        let has_float = infos.iter().any(|info| info.ty.float_modifiers);
        let has_modifiers = match encoding {
            _ if opcode.is(Flags::MFMA) => false,
            Encoding::E32 => false,
            Encoding::Sdwa => true,
            _ => {
                has_float
                    || (self.has("t16") && encoding.is_vop3())
                    || (values > 1
                        && self.sources.len() >= 2 * values
                        && !(values == 2 && infos.len() == 3 && infos[2].ty.width == Width::Wave))
            }
        };
        let is_sparse = opcode.is(Flags::WMMA | Flags::MFMA) && self.has_role(Role::Old);
        if is_sparse {
            // LLVM has the accumulator before the index, or after the fields.
            let regs: Vec<usize> = (0..self.sources.len()).filter(|&index| self.sources[index].is_reg()).collect();
            if opcode.is(Flags::WMMA) {
                self.sources.swap(regs[2], regs[3])
            } else if let Some(old) = self.sources.remove(regs[3]) {
                self.sources.insert(3, old)
            }
        }
        let is_class_without = opcode.name().contains("_CLASS_") && self.sources.len() == 3;
        for info in infos {
            let is_mask = info.ty.width == Width::Wave;
            let is_bare = is_mask
                || (info.tied && !opcode.is(Flags::MAC | Flags::DOT))
                || (is_class_without && info.role == Role::Src1);
            if info.tied && opcode.is(Flags::MIX) {
                self.fields.clamp = self.imm() != 0;
            }
            let has_own = if info.role == Role::Src2 {
                self.sources.iter().take(2).any(Operand::is_reg) && self.sources[0].imm().is_some() && !is_sparse
                    || !opcode.name().contains("_IU") && !is_sparse
            } else {
                self.sources.front().is_some_and(|op| op.imm().is_some())
            };
            let mods =
                if if opcode.is(Flags::WMMA) { has_own } else { has_modifiers && !is_bare } { self.imm() } else { 0 };
            let op = if is_mask && !encoding.is_vop3() && encoding != Encoding::Plain {
                self.take_vcc(false)
            } else {
                self.next()
            };
            self.ops.push(op.with_mods(Mods::from_bits_retain(mods as u8)));
        }
        if let Some(first) =
            self.ops.get_mut(row.defs).filter(|op| op.mods.contains(Mods::OP_SEL_HI) && !opcode.is(Flags::PACKED))
        {
            first.mods -= Mods::OP_SEL_HI;
            self.ops[0].mods |= Mods::OP_SEL;
        }
        if opcode.is(Flags::MFMA) {
            (self.fields.cbsz, self.fields.abid, self.fields.blgp) =
                (self.imm() as u8, self.imm() as u8, self.imm() as u8);
        } else if is_sparse {
            self.fields.part = self.imm() as u8;
        } else if opcode.name().contains("BITOP3") {
            self.fields.bitop3 = self.imm() as u8;
        }
        self.fields.clamp |= (opcode.is(Flags::CLAMP) || encoding == Encoding::Sdwa) && self.imm() != 0;
        self.fields.omod = if opcode.is(Flags::OMOD) { self.imm() as u8 } else { 0 };
    }

    fn modified_source(&mut self) -> Operand {
        let mods = Mods::from_bits_retain(self.imm() as u8);
        self.next().with_mods(mods)
    }

    fn interpolation(&mut self) {
        let (opcode, row) = (self.opcode, self.opcode.row());
        let is_long = opcode.is(Flags::VOP3) || row.unit == Unit::Vinterp;
        for _ in row.defs..if opcode.is(Flags::VOP3) { 2 } else { row.operands.len() } {
            let op = if is_long { self.modified_source() } else { self.next() };
            self.ops.push(op);
        }
        if row.unit == Unit::Vinterp {
            (self.fields.clamp, self.fields.wait) = (self.imm() != 0, self.last_imm() as u8);
            return;
        }
        if opcode != Opcode::LDS_DIRECT_LOAD {
            (self.fields.attribute, self.fields.channel) = (self.imm() as u8, self.imm() as u8);
        }
        if self.has_role(Role::Src2) {
            let op = self.modified_source();
            self.ops.push(op);
        }
        if row.unit == Unit::LdsDirect {
            (self.fields.wait, self.fields.wait_vsrc) = (self.imm() as u8, self.imm() as u8);
        }
        (self.fields.high, self.fields.clamp, self.fields.omod) = (self.imm() != 0, self.imm() != 0, self.imm() as u8);
    }

    fn scalar_memory(&mut self) {
        let row = self.opcode.row();
        for info in &row.operands[row.defs..] {
            let op = self.next_if(info.role != Role::Soffset || self.has("SGPR"));
            self.ops.push(op);
        }
        self.fields.offset = if self.has("IMM") { self.imm() as i32 } else { 0 };
        self.fields.zero_offset = self.has("IMM") && self.has("SGPR") && self.fields.offset == 0;
        self.fields.cpol = self.imm() as u16;
    }

    /// The tied source of a 16-bit load, which LLVM puts last.
    fn old_value(&mut self) {
        if self.has_role(Role::Old) {
            let op = self.next();
            self.ops.push(op);
        }
    }

    fn lds(&mut self) {
        let row = self.opcode.row();
        let count = row.operands[row.defs..].iter().filter(|info| info.role != Role::Old).count();
        self.ops.extend(self.sources.drain(..count));
        self.fields.offset = self.imm() as i32;
        self.fields.offset1 = if self.opcode.is(Flags::TWO_OFFSETS) { self.imm() as u8 } else { 0 };
        self.fields.gds = self.imm() != 0;
        self.old_value();
    }

    fn flat(&mut self) {
        if self.has_role(Role::Vaddr) {
            let is_scratch = self.opcode.unit() == Unit::Scratch;
            let has_saddr = self.has("SADDR") || self.has("SVS");
            let has_vaddr = !is_scratch || !(self.has("SADDR") || self.has("ST"));
            let has_data = self.has_role(Role::Vdata);
            let (vaddr, vdata, saddr) = match (is_scratch, has_data) {
                (true, _) => {
                    let vdata = self.next_if(has_data);
                    (self.next_if(has_vaddr), vdata, self.next_if(has_saddr))
                }
                (false, true) => (self.next(), self.next(), self.next_if(has_saddr)),
                (false, false) => {
                    let saddr = self.next_if(has_saddr);
                    (self.next(), Operand::OFF, saddr)
                }
            };
            self.ops.extend([vaddr].into_iter().chain(has_data.then_some(vdata)).chain([saddr]));
            self.fields.offset = self.imm() as i32;
        }
        self.fields.cpol = self.imm() as u16;
        self.old_value();
    }

    fn buffer(&mut self) {
        let row = self.opcode.row();
        for info in row.operands[row.defs..].iter().filter(|info| info.role != Role::Old) {
            let op = self.next_if(info.role != Role::Vaddr || !self.has("OFFSET"));
            self.ops.push(op);
        }
        self.fields.offen = self.has("OFFEN") || self.has("BOTHEN");
        self.fields.idxen = self.has("IDXEN") || self.has("BOTHEN");
        (self.fields.addr64, self.fields.tfe) = (self.has("ADDR64"), self.has("TFE"));
        self.fields.offset = if self.has_role(Role::Rsrc) { self.imm() as i32 } else { 0 };
        self.fields.format = if row.unit == Unit::Mtbuf { self.imm() as u8 } else { 0 };
        (self.fields.cpol, self.fields.swizzled) = (self.imm() as u16, self.imm() != 0);
        self.old_value();
    }

    fn image(&mut self) {
        let count = self.sources.iter().take_while(|op| op.is_reg()).count();
        self.ops.extend(self.sources.drain(..count));
        let is_sampled = self.opcode.is(Flags::SAMPLER | Flags::MSAA);
        let names = match self.target.generation() {
            _ if self.opcode.is(Flags::BVH) => "a16",
            Generation::Gfx12 if is_sampled => "dmask dim unorm cpol r128 a16 tfe lwe d16",
            Generation::Gfx12 => "dmask dim cpol r128 a16 tfe d16",
            Generation::Gfx10 | Generation::Gfx11 => "dmask dim unorm cpol r128 a16 tfe lwe d16",
            _ if self.target.has(Feature::Gfx90aInsts) => "dmask unorm cpol r128 lwe da d16",
            _ => "dmask unorm cpol r128 tfe lwe da d16",
        };
        for name in names.split(' ') {
            let (value, fields) = (self.sources.pop_front().and_then(|op| op.imm()).unwrap_or(0), &mut self.fields);
            match name {
                "dmask" => fields.dmask = value as u8,
                "dim" => fields.dim = value as u8,
                "cpol" => fields.cpol = value as u16,
                "unorm" => fields.unorm = value != 0,
                "r128" => fields.r128 = value != 0,
                "a16" => fields.a16 = value != 0,
                "tfe" => fields.tfe = value != 0,
                "lwe" => fields.lwe = value != 0,
                "da" => fields.da = value != 0,
                _ => fields.d16 = value != 0,
            }
        }
    }

    fn export(&mut self) {
        self.fields.export_target = self.imm() as u8;
        self.ops.extend(self.sources.drain(..4));
        let fields = (self.imm() != 0, self.imm() != 0, self.imm() as u8);
        (self.fields.valid_mask, self.fields.compressed, self.fields.export_mask) = fields;
    }
}
