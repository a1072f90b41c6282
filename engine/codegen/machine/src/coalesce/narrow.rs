//! `rewrite-partial-reg-uses`: a tuple of which only parts are ever named becomes the smallest tuple that holds
//! those parts, each still aligned.

use wavebolt_mir::*;

use super::join::tuple_of_at_least;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for reg in f.vregs() {
        let names_part = |&id: &InstId| f[id].ops.iter().any(|op| op.vreg() == Some(reg) && op.sub.is_some());
        if !f.is_unreferenced(reg) && f.defs(reg).iter().chain(f.users(reg)).all(names_part) {
            narrow(f, reg);
        }
    }
    Ok(())
}

fn narrow(f: &mut MachineFunction, reg: VReg) -> Option<()> {
    let (class, operands) = (f.class(reg), f.operands_of(reg));
    let parts = || operands.iter().map(|&(id, index)| f[id].ops[index].sub);
    if parts().any(SubReg::is_none) {
        return None;
    }
    let (start, end) = (parts().map(SubReg::offset).min()?, parts().map(|sub| sub.offset() + sub.halves()).max()?);
    let is_covered = parts().any(|sub| sub.halves() == end - start);
    let alignment = |sub: SubReg| 2 * class.sub_class(sub).alignment(&f.target);
    let shift = if is_covered { start } else { start - start % parts().map(alignment).max()? };
    let halves = if is_covered { end - shift } else { 2 * tuple_of_at_least((end - shift).div_ceil(2))? };
    // llc keeps the alignment of a vector tuple, which no single register has.
    let loses_alignment = class.is_vector() && halves <= 2 && class.alignment(&f.target) > 1;
    if shift == 0 && halves >= class.halves() || (class.is_sgpr() && halves == 1) || loses_alignment {
        return None;
    }
    let narrowed = f.new_vreg(class.sub_class(SubReg::halves_at(shift, halves)));
    f.rewrite_operands(reg, |_, _, mut op| {
        op.set_reg(narrowed);
        op.sub = if op.sub.halves() == halves {
            SubReg::NONE
        } else {
            SubReg::halves_at(op.sub.offset() - shift, op.sub.halves())
        };
        if op.is_def() && op.sub.is_none() {
            op.flags -= OpFlags::UNDEF;
        }
        op
    });
    Some(())
}
