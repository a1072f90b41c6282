//! The verifier: what later stages may take for granted about a function's structure.

mod intrinsics;
mod types;

use std::sync::Arc;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

pub(crate) use intrinsics::{mangle, overloaded_types};
pub(crate) use types::check_types;

use crate::{BlockId, Diagnostic, DomTree, Function, InstId, Module, TypeId, Value};

/// Reports each function that is ill-formed, and drops its body.
pub(crate) fn drop_invalid_bodies(module: &mut Module, diagnostics: &mut Vec<Diagnostic>) {
    for function in module.functions.values_mut() {
        if let Err(error) = verify_function(function) {
            diagnostics.push(error);
            function.drop_body();
            function.is_broken = true;
        }
    }
}

/// Finds the first fault of a function.
pub fn verify_function(func: &Function) -> Result<(), Diagnostic> {
    if !func.has_body() {
        return Ok(());
    }
    let error = |loc, message: String| Diagnostic::error(loc, message).in_function(&func.name);
    check_signature(func).map_err(|message| error(func.loc, message))?;
    let mut position = vec![0; func.inst_capacity()];
    func.all_insts().enumerate().for_each(|(index, inst)| position[inst.index()] = index as u32);
    let verifier = Verifier { func, dominators: DomTree::of(func), position };
    for &block in func.blocks() {
        if func.terminator(block).is_none() {
            return Err(error(func.loc, "a block has no terminator".into()));
        }
        for inst in func.insts(block) {
            verifier.check(block, inst).map_err(|message| error(func[inst].loc, message))?;
        }
    }
    Ok(())
}

type Check = Result<(), String>;

fn require(condition: bool, message: &str) -> Check {
    if condition { Ok(()) } else { Err(message.into()) }
}

fn check_signature(func: &Function) -> Check {
    require(!func.conv.is_kernel() || func.ret == TypeId::VOID, "a kernel must return void")?;
    require(!func.variadic || !(func.conv.is_entry() || func.conv.is_chain()), "an entry point cannot be variadic")?;
    func.params.iter().map(|param| param.ty).chain([func.ret]).try_for_each(|ty| types::check_value_type(&func.cx, ty))
}

struct Verifier<'a> {
    func: &'a Function,
    dominators: Arc<DomTree>,
    position: Vec<u32>,
}

impl Verifier<'_> {
    fn check(&self, block: BlockId, id: InstId) -> Check {
        let (func, inst) = (self.func, &self.func[id]);
        check_types(func, inst)?;
        require(!inst.is_terminator() || func.next_inst(id).is_none(), "a terminator must end its block")?;
        if inst.is_phi() {
            return self.check_phi(block, id);
        }
        require(!inst.blocks().contains(&func.entry()), "nothing may branch to the entry block")?;
        inst.operands().iter().try_for_each(|&operand| self.check_available(operand, block, self.position[id.index()]))
    }

    fn check_phi(&self, block: BlockId, phi: InstId) -> Check {
        let func = self.func;
        require(func.prev_inst(phi).is_none_or(|prev| func[prev].is_phi()), "phis must come first in their block")?;
        let mut incoming: SmallVec<[_; 4]> = func[phi].incoming().map(|(value, from)| (from, value)).collect();
        let mut predecessors: SmallVec<[_; 4]> = func.predecessors(block).collect();
        incoming.sort_unstable();
        predecessors.sort_unstable();
        let matches_edges = incoming.iter().map(|entry| entry.0).eq(predecessors);
        require(matches_edges, "a phi must have one entry for each edge into its block, and no others")?;
        let agrees = incoming.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1);
        require(agrees, "a phi has different values for the same predecessor")?;
        incoming.into_iter().try_for_each(|(from, value)| self.check_available(value, from, u32::MAX))
    }

    /// Checks that `value` has been computed on every path to `position` in `block`.
    fn check_available(&self, value: Value, block: BlockId, position: u32) -> Check {
        let Value::Inst(def) = value else { return Ok(()) };
        require(!self.func.is_erased(def), "an operand has been erased")?;
        let home = self.func.block_of(def);
        let is_earlier = home != block || self.position[def.index()] < position;
        if !self.dominators.is_reachable(block) || (is_earlier && self.dominators.dominates(home, block)) {
            return Ok(());
        }
        Err(format!("the value defined on line {} does not dominate this use", self.func[def].loc.line))
    }
}
