//! Whole wave mode: what leads to `llvm.amdgcn.strict.wwm` runs in the lanes that are switched off too.

use rustc_hash::FxHashSet;
use wavebolt_ir::{Callee, Function, InstId, Op, Value};

use super::value::Scalar;
use super::{Frame, Interpreter, Result, Values};

const SET_INACTIVE: Option<&str> = Some("amdgcn.set.inactive");

/// The instructions that run in all lanes. Those that reach memory give nothing defined there, and are left out.
pub fn whole_wave_instructions(f: &Function) -> FxHashSet<InstId> {
    let is_end = |&id: &InstId| matches!(f[id].intrinsic_name(), Some("amdgcn.wwm" | "amdgcn.strict.wwm"));
    let (mut pending, mut found) = (f.all_insts().filter(is_end).collect::<Vec<_>>(), FxHashSet::default());
    while let Some(id) = pending.pop() {
        let sources = f[id].operands().iter().skip(usize::from(f[id].intrinsic_name() == SET_INACTIVE));
        pending.extend(sources.filter_map(|it| it.as_inst()).filter(|&source| found.insert(source)));
    }
    found.retain(|&id| match f[id].op {
        Op::Call(Callee::Intrinsic(it)) => {
            !["buffer.", "image.", "atomic", "load", ".id", "interp"].iter().any(|word| it.name().contains(word))
        }
        Op::Call(_) | Op::Alloca { .. } => false,
        _ => !f[id].is_phi() && f[id].access().is_none(),
    });
    found
}

impl Interpreter<'_> {
    /// Runs an instruction in every lane of the waves that have one in `active`, and defines its value.
    pub(super) fn execute_in_whole_waves(
        &mut self,
        f: &Function,
        frame: &mut Frame,
        id: InstId,
        active: &[usize],
        others: &FxHashSet<InstId>,
    ) -> Result<()> {
        let size = self.launch.target.wave_size() as usize;
        let waves = active.chunk_by(|a, b| a / size == b / size).map(|wave| wave[0] / size);
        let all: Vec<usize> = waves.flat_map(|wave| wave * size..(wave + 1) * size).collect();
        self.evaluate_constants(f, frame, &f[id])?;
        // Whether a helper lane is on is the compiler's choice.
        let (live, helpers): (Vec<usize>, Vec<usize>) = active.iter().partition(|&&lane| self.live[lane]);
        let unknown = |like: &Values| Values::shared(&vec![Scalar::UNDEFINED; like.of(0).len()]);
        let mut own = Frame { values: Default::default(), ..*frame };
        for &operand in f[id].operands() {
            let known = &frame.values[&operand];
            let is_whole = operand.as_const().is_some() || operand.as_inst().is_some_and(|it| others.contains(&it));
            let values = if is_whole { known.clone() } else { unknown(known).replaced(active, known, frame.lanes) };
            own.values.insert(operand, values);
        }
        let results = if f[id].intrinsic_name() == SET_INACTIVE {
            let [on, off] = [0, 1].map(|index| &own.values[&f[id].operand(index)]);
            off.clone().replaced(&live, on, frame.lanes).replaced(&helpers, &unknown(on), frame.lanes).picked(&all)
        } else {
            let mut everyone = vec![true; frame.lanes];
            std::mem::swap(&mut self.live, &mut everyone);
            let results = self.execute(f, &mut own, id, &all);
            self.live = everyone;
            results?
        };
        frame.values.entry(Value::Inst(id)).or_default().assign(&all, results, frame.lanes);
        Ok(())
    }
}
