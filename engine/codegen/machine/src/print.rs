//! Prints a function's blocks as llc does, with its comments on blocks, loops and vanished instructions.

use std::fmt::Write;

use wavebolt_mir::{Opcode::*, *};

/// The column at which comments start.
const COMMENT_COLUMN: usize = 40;

/// The lines between a function's label and its `.Lfunc_end`.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub text: String,
    /// One for each line of `text`.
    pub origins: Vec<Origin>,
}

struct Labels<'a> {
    f: &'a MachineFunction,
    number: usize,
}

impl Names for Labels<'_> {
    fn write_block(&self, block: BlockId, out: &mut String) {
        let _ = write!(out, ".LBB{}_{}", self.number, self.f.block_number(block));
    }

    fn symbol(&self, symbol: SymbolId) -> &str {
        &self.f.symbols[symbol]
    }
}

/// Prints `f`, which is function `number` (from 0) of its module.
pub fn print_body(f: &MachineFunction, number: usize) -> Result<Body> {
    let lines = f.all_insts().count() + 3 * f.layout().len();
    let mut printer = Printer {
        f,
        labels: Labels { f, number },
        loops: Loops::of(f),
        body: Body { text: String::with_capacity(32 * lines), origins: Vec::with_capacity(lines) },
        line_start: 0,
        long_branches: 0,
    };
    for &block in f.layout() {
        printer.block_header(block);
        f.insts(block).try_for_each(|id| printer.instruction(&f[id]))?;
    }
    Ok(printer.body)
}

struct Printer<'a> {
    f: &'a MachineFunction,
    labels: Labels<'a>,
    loops: Loops,
    body: Body,
    line_start: usize,
    long_branches: usize,
}

impl Printer<'_> {
    fn end_line(&mut self, origin: Origin) {
        self.body.text.push('\n');
        self.body.origins.push(origin);
        self.line_start = self.body.text.len();
    }

    fn line(&mut self, text: &str, origin: Origin) {
        self.body.text.push_str(text);
        self.end_line(origin);
    }

    /// Ends the line with a comment in the comment column.
    fn comment(&mut self, text: &str, origin: Origin) {
        let advance = |column: usize, byte| if byte == b'\t' { column.next_multiple_of(8) } else { column + 1 };
        let column = self.body.text[self.line_start..].bytes().fold(0, advance);
        self.body.text.extend(std::iter::repeat_n(' ', COMMENT_COLUMN.saturating_sub(column).max(1)));
        self.body.text.push_str("; ");
        self.line(text, origin);
    }

    /// Whether some branch leads to `block`, so that it needs a label.
    fn needs_label(&self, block: BlockId) -> bool {
        let f = self.f;
        let jumps = |pred: BlockId| {
            let mut terminators = f.insts_rev(pred).map(|id| &f[id]).take_while(|inst| inst.is_terminator());
            terminators
                .any(|inst| !inst.is(Flags::BRANCH) || inst.is(Flags::INDIRECT) || inst.branch_target() == Some(block))
        };
        match *f.preds(block) {
            [] => false,
            [pred] => f.prev_block(block) != Some(pred) || jumps(pred),
            _ => true,
        }
    }

    fn block_header(&mut self, block: BlockId) {
        let (f, origin) = (self.f, Origin::default());
        if f[block].log2_align != 0 {
            self.line(&format!("\t.p2align\t{}", f[block].log2_align), origin);
        }
        if self.needs_label(block) {
            self.labels.write_block(block, &mut self.body.text);
            self.body.text.push(':');
        } else {
            let _ = write!(self.body.text, "; %bb.{}:", f.block_number(block));
        }
        let mut comments = self.loop_comments(block);
        if !f[block].name.is_empty() {
            comments.insert(0, format!("%{}", f[block].name));
        }
        if comments.is_empty() {
            self.end_line(origin);
        }
        comments.iter().for_each(|comment| self.comment(comment, origin));
    }

    fn loop_comments(&self, block: BlockId) -> Vec<String> {
        let loops = &self.loops;
        let Some(id) = loops.innermost(block) else { return Vec::new() };
        let name = |id: LoopId| format!("BB{}_{}", self.labels.number, self.f.block_number(loops[id].header));
        let indent = |depth: u32| "  ".repeat(depth as usize);
        let depth = loops[id].depth;
        if loops[id].header != block {
            return vec![format!("  in Loop: Header={} Depth={depth}", name(id))];
        }
        let parent =
            |id: LoopId| format!("{}Parent Loop {} Depth={}", indent(loops[id].depth), name(id), loops[id].depth);
        let mut comments: Vec<String> = loops.enclosing(block).skip(1).map(parent).collect();
        comments.reverse();
        let inner = if loops[id].children.is_empty() { "Inner " } else { "" };
        comments.push(format!("=>{}This {inner}Loop Header: Depth={depth}", indent(depth - 1)));
        let mut pending: Vec<LoopId> = loops[id].children.iter().rev().copied().collect();
        while let Some(child) = pending.pop() {
            comments.push(format!(
                "{}Child Loop {} Depth {}",
                indent(loops[child].depth),
                name(child),
                loops[child].depth
            ));
            pending.extend(loops[child].children.iter().rev());
        }
        comments
    }

    fn instruction(&mut self, inst: &Inst) -> Result<()> {
        let (f, origin) = (self.f, inst.origin);
        let imm = |index: usize| inst.ops[index].imm().unwrap_or(0);
        match inst.opcode {
            BUNDLE => {}
            IMPLICIT_DEF => self.comment(&self.implicit_def_comment(inst), origin),
            KILL => {
                let role = |op: &Operand| if op.is_def() { "def" } else { "killed" };
                let regs = inst.ops.iter().filter_map(|op| Some(format!(" {} {:?}", role(op), op.phys()?)));
                self.comment(&format!("kill:{}", regs.collect::<String>()), origin);
            }
            MEMBARRIER => self.line("\t;MEMBARRIER", origin),
            SI_RETURN_TO_EPILOG => self.line("\t; return to shader part epilog", origin),
            WAVE_BARRIER => self.line("\t; wave barrier", origin),
            SI_MASKED_UNREACHABLE => self.line("\t; divergent unreachable", origin),
            SCHED_BARRIER => self.line(&format!("\t; sched_barrier mask({:#010X})", imm(0)), origin),
            IGLP_OPT => self.line(&format!("\t; iglp_opt mask({:#010X})", imm(0)), origin),
            SCHED_GROUP_BARRIER => self.line(
                &format!("\t; sched_group_barrier mask({:#010X}) size({}) SyncID({})", imm(0), imm(1), imm(2)),
                origin,
            ),
            INLINEASM => self.inline_assembly(inst)?,
            SI_LONG_BRANCH => self.long_branch(inst)?,
            SI_CALL => self.machine_instruction(&f.make(S_SWAPPC_B64, [inst.ops[0], inst.ops[1]]).at(origin))?,
            SI_TCRETURN | SI_TCRETURN_GFX => {
                self.machine_instruction(&f.make(S_SETPC_B64, [inst.ops[0]]).at(origin))?
            }
            _ => self.machine_instruction(inst)?,
        }
        Ok(())
    }

    /// The distance is left to the assembler, from a label just after the program counter is read.
    fn long_branch(&mut self, inst: &Inst) -> Result<()> {
        let (f, origin) = (self.f, inst.origin);
        let (Some(pair), Some(target)) = (inst.ops[0].phys(), inst.branch_target()) else { return Ok(()) };
        let label = match self.labels.number {
            0 => format!(".Lpost_getpc{}", self.long_branches),
            number => format!(".Lpost_getpc{number}_{}", self.long_branches),
        };
        self.long_branches += 1;
        let mut distance = String::new();
        self.labels.write_block(target, &mut distance);
        let settle =
            f.make(S_WAITCNT_DEPCTR, ops![AluCounter::SA_SDST.set(AluCounter::no_wait(&f.target), 0)]).at(origin);
        let settle = (f.target.generation() == Generation::Gfx12
            || f.target.generation() == Generation::Gfx11 && !f.target.is_wave32())
        .then_some(&settle);
        self.machine_instruction(&f.make(S_GETPC_B64, ops![pair]).at(origin))?;
        self.line(&format!("{label}:"), origin);
        settle.map_or(Ok(()), |wait| self.machine_instruction(wait))?;
        for (opcode, half, part) in [(S_ADD_U32, pair.dword(0), "&4294967295"), (S_ADDC_U32, pair.dword(1), ">>32")] {
            self.line(&format!("\t{} {half}, {half}, ({distance}-{label}){part}", opcode.mnemonic(&f.target)), origin);
        }
        settle.map_or(Ok(()), |wait| self.machine_instruction(wait))?;
        self.machine_instruction(&f.make(S_SETPC_B64, ops![pair]).at(origin))
    }

    fn implicit_def_comment(&self, inst: &Inst) -> String {
        let suffix = if inst.origin.reason == Some(Reason::Spill) { " : SGPR spill to VGPR lane" } else { "" };
        format!("implicit-def: ${}{suffix}", inst.ops[0].phys().map(PhysReg::long_name).unwrap_or_default())
    }

    fn machine_instruction(&mut self, inst: &Inst) -> Result<()> {
        let f = self.f;
        if inst.is(Flags::PSEUDO) {
            return Err(Error::not_built(inst.origin, format!("the expansion of {}", inst.opcode.name())));
        }
        if !inst.opcode.exists_on(&f.target) {
            return Err(Error::lacks(inst.origin, inst.opcode.mnemonic(&f.target), inst.opcode.predicate(), &f.target));
        }
        let is_unresolved = |op: &Operand| op.vreg().is_some() || op.frame_index().is_some();
        if inst.ops.iter().any(is_unresolved) {
            return Err(Error::internal(inst.origin, format!("an operand was never resolved in {}", f.show(inst))));
        }
        self.body.text.push('\t');
        print_inst(inst, &f.target, &self.labels, &mut self.body.text);
        let is_spill_slot = |mem: &&MemOperand| matches!(mem.location, Location::Frame(index) if f.frame.objects[index].kind == ObjectUse::VectorSpill);
        match inst.mem.iter().find(is_spill_slot) {
            Some(mem) => {
                let kind = if inst.may_store() { "Spill" } else { "Reload" };
                self.comment(&format!("{}-byte Folded {kind}", mem.size.unwrap_or(0)), inst.origin);
            }
            None if inst.flags.contains(InstFlags::REUSED_SPILL) => self.comment(" Reload Reuse", inst.origin),
            None => self.end_line(inst.origin),
        }
        Ok(())
    }

    /// Operand 0 is the text and operand 1 unused; each `$N` is then a word (bits 3 to 15 count its
    /// operands) followed by those operands.
    fn inline_assembly(&mut self, inst: &Inst) -> Result<()> {
        let OperandKind::Symbol { symbol, .. } = inst.ops[0].kind else {
            return Err(Error::internal(inst.origin, "inline assembly without text"));
        };
        let next_group = |&word: &usize| Some(word + 1 + (inst.ops.get(word)?.imm()? as usize >> 3 & 0x1fff));
        let operand = |n: usize| inst.ops.get(std::iter::successors(Some(2), next_group).nth(n)? + 1);
        let (mut rest, mut text) = (self.f.symbols[symbol].as_str(), String::from("\t"));
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            if let Some(after) = after.strip_prefix('$') {
                text.push('$');
                rest = after;
                continue;
            }
            let braced = after.strip_prefix('{').and_then(|inner| inner.split_once('}'));
            let (reference, after) =
                braced.unwrap_or_else(|| after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()));
            let (index, modifier) = reference.split_once(':').unwrap_or((reference, ""));
            let invalid = || Error::invalid(inst.origin, format!("invalid operand ${reference} in inline assembly"));
            let op = index.parse().ok().and_then(operand).ok_or_else(invalid)?;
            match (op.imm(), modifier) {
                (Some(value), "n") => text += &value.wrapping_neg().to_string(),
                (Some(value), "c") | (Some(value @ -16..=64), _) => text += &value.to_string(),
                (Some(value), _) => text += &format!("{value:#x}"),
                (None, "" | "r") => print_operand(inst, op, &self.f.target, &self.labels, &mut text),
                (None, _) => return Err(invalid()),
            }
            rest = after;
        }
        text.push_str(rest);
        self.line("\t;;#ASMSTART", inst.origin);
        text.lines().filter(|_| text.len() > 1).for_each(|line| self.line(line, inst.origin));
        self.line("\t;;#ASMEND", inst.origin);
        Ok(())
    }
}
