//! A function's blocks and instructions, with llc's labels and comments.

use std::fmt::Write;

use wavebolt_mir::*;

use super::text::{Text, printable};

pub struct Body<'a> {
    f: &'a MachineFunction,
    /// The function's number in the listing, which its labels carry.
    number: usize,
    /// The assembler's spelling of each of `f.symbols`.
    symbols: Vec<String>,
    loops: Loops,
}

impl Names for Body<'_> {
    fn write_block(&self, block: BlockId, out: &mut String) {
        let _ = write!(out, ".LBB{}_{}", self.number, self.f.position(block));
    }

    fn symbol(&self, symbol: SymbolId) -> &str {
        &self.symbols[symbol.index()]
    }
}

impl<'a> Body<'a> {
    pub fn new(f: &'a MachineFunction, number: usize, spell: impl Fn(&str) -> String) -> Body<'a> {
        Body { f, number, symbols: f.symbols.values().map(|name| spell(name)).collect(), loops: Loops::of(f) }
    }

    /// Refuses code that still holds something with no encoding, so that printing cannot fail half-way.
    pub fn check(&self) -> Result<()> {
        let f = self.f;
        for inst in f.all_insts().map(|id| &f[id]) {
            let is_unfinished = |op: &Operand| op.vreg().is_some() || op.frame_index().is_some();
            let is_printable =
                !inst.is(Flags::PSEUDO) || inst.opcode == Opcode::INLINEASM || self.remark(inst).is_some();
            if !is_printable || inst.ops.iter().any(is_unfinished) {
                return Err(Error::not_built(inst.origin, format!("the lowering of `{}`", f.show(inst))));
            }
            if !inst.opcode.exists_on(&f.target) {
                return Err(Error::lacks(
                    inst.origin,
                    inst.opcode.mnemonic(&f.target),
                    inst.opcode.predicate(),
                    &f.target,
                ));
            }
        }
        Ok(())
    }

    pub fn print(&self, out: &mut Text) {
        for &block in self.f.layout() {
            self.label(block, out);
            self.f.insts(block).for_each(|id| self.instruction(&self.f[id], out));
        }
    }

    fn label(&self, block: BlockId, out: &mut Text) {
        let f = self.f;
        if f[block].log2_align != 0 {
            line!(out, "\t.p2align\t{}", f[block].log2_align);
        }
        if self.needs_label(block) {
            self.write_block(block, &mut out.text);
            line!(out, ":");
        } else {
            line!(out, "; %bb.{}:", f.position(block));
        }
        let name = (!f[block].name.is_empty()).then(|| format!("%{}", printable(&f[block].name)));
        for (index, comment) in name.into_iter().chain(self.loop_comments(block)).enumerate() {
            if index == 0 {
                out.comment(format_args!("{comment}"))
            } else {
                out.comment_line(format_args!("{comment}"))
            }
        }
    }

    /// A block that is only ever fallen into gets a comment instead.
    fn needs_label(&self, block: BlockId) -> bool {
        let f = self.f;
        let &[pred] = f.preds(block) else { return !f.preds(block).is_empty() };
        let mut terminators = f.insts_rev(pred).map(|id| &f[id]).take_while(|inst| inst.is_terminator());
        f.prev_block(block) != Some(pred)
            || terminators.any(|inst| !inst.is(Flags::BRANCH) || inst.branch_target().is_none_or(|to| to == block))
    }

    fn loop_comments(&self, block: BlockId) -> Vec<String> {
        let Some(id) = self.loops.innermost(block) else { return Vec::new() };
        let describe = |id: LoopId| {
            let depth = self.loops[id].depth as usize;
            (" ".repeat(2 * depth), format!("BB{}_{}", self.number, self.f.position(self.loops[id].header)), depth)
        };
        let (indent, header, depth) = describe(id);
        if self.loops[id].header != block {
            return vec![format!("  in Loop: Header={header} Depth={depth}")];
        }
        let parents = self.loops.enclosing(block).skip(1).map(describe);
        let mut lines: Vec<_> =
            parents.map(|(pad, header, depth)| format!("{pad}Parent Loop {header} Depth={depth}")).collect();
        lines.reverse();
        let inner = if self.loops[id].children.is_empty() { "Inner " } else { "" };
        lines.push(format!("=>{}This {inner}Loop Header: Depth={depth}", &indent[2..]));
        let mut stack: Vec<_> = self.loops[id].children.iter().rev().copied().collect();
        while let Some(child) = stack.pop() {
            let (pad, header, depth) = describe(child);
            lines.push(format!("{pad}Child Loop {header} Depth {depth}"));
            stack.extend(self.loops[child].children.iter().rev());
        }
        lines
    }

    fn instruction(&self, inst: &Inst, out: &mut Text) {
        if inst.opcode == Opcode::INLINEASM {
            return super::inline_asm::print(self.f, inst, self, out);
        }
        match self.remark(inst) {
            Some(remark) if remark.is_empty() => {}
            Some(remark) if inst.unit() == Unit::Generic && inst.is(Flags::META) => {
                out.comment_line(format_args!("{remark}"))
            }
            Some(remark) => line!(out, "\t; {remark}"),
            None => {
                out.text.push('\t');
                print_inst(inst, &self.f.target, self, &mut out.text);
                out.end_line(inst.origin.line);
            }
        }
    }

    /// The comment that stands for an instruction that has no encoding; empty if it leaves no trace.
    fn remark(&self, inst: &Inst) -> Option<String> {
        let name = |op: &Operand| op.phys().map(PhysReg::long_name).unwrap_or_default();
        let number = |index: usize| inst.ops[index].imm().unwrap_or(0);
        Some(match inst.opcode {
            _ if !inst.is(Flags::PSEUDO) => return None,
            Opcode::IMPLICIT_DEF => format!("implicit-def: ${}", name(&inst.ops[0]).trim_start_matches('$')),
            Opcode::KILL => {
                let operand = |op| {
                    format!(
                        " {} ${}",
                        if Operand::is_def(op) { "def" } else { "killed" },
                        name(op).trim_start_matches('$')
                    )
                };
                format!("kill:{}", inst.ops.iter().map(operand).collect::<String>())
            }
            Opcode::SI_RETURN_TO_EPILOG => "return to shader part epilog".into(),
            Opcode::WAVE_BARRIER => "wave barrier".into(),
            Opcode::SI_MASKED_UNREACHABLE => "divergent unreachable".into(),
            Opcode::SCHED_BARRIER => format!("sched_barrier mask(0x{:08X})", number(0)),
            Opcode::IGLP_OPT => format!("iglp_opt mask(0x{:08X})", number(0)),
            Opcode::SCHED_GROUP_BARRIER => {
                format!("sched_group_barrier mask(0x{:08X}) size({}) SyncID({})", number(0), number(1), number(2))
            }
            Opcode::BUNDLE => String::new(),
            _ if inst.is(Flags::META) => String::new(),
            _ => return None,
        })
    }
}
