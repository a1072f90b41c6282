//! Type legalization: rewrites the graph so that every value has a type that registers can hold.
//!
//! A value of an illegal type is represented by parts, as its [`Shape`] says. A rule gives the parts of a node in
//! terms of the parts of its operands, one step at a time; parts that are illegal themselves get parts in turn.
//! The old graph is not edited: each legal value is mapped to its rewritten form, and the root is moved at the end.

mod bitcast;
mod expand;
mod operands;
mod promote;
mod vector;

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use wavebolt_isa::Target;

use crate::graph::*;
use crate::legality::Legality;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Legal,
    /// One wider integer whose extra bits are undefined, or a 16-bit float held as `f32`.
    Promoted(Vt),
    /// The low and the high half.
    Expanded(Vt),
    /// Consecutive pieces of a vector: its elements, or legal vectors of which the last may be padded.
    Pieces(Vt),
}

fn shape_of(target: &Target, vt: Vt) -> Shape {
    let legal = |vt: &Vt| target.is_legal_type(*vt);
    if legal(&vt) {
        Shape::Legal
    } else if vt.is_vector() {
        let lanes = [32, 16, 8, 4, 2].into_iter().filter(|&lanes| lanes <= vt.lanes().next_power_of_two());
        Shape::Pieces(lanes.map(|lanes| vt.vector(lanes)).find(legal).unwrap_or(vt.element()))
    } else if vt.is_float() {
        Shape::Promoted(F32)
    } else if vt.bits() > 64 && vt.bits().is_power_of_two() {
        Shape::Expanded(Vt::int(vt.bits() / 2))
    } else {
        let wider = [I16, I32, I64].into_iter().filter(legal).find(|wider| wider.bits() > vt.bits());
        Shape::Promoted(wider.unwrap_or(Vt::int(vt.bits().next_power_of_two())))
    }
}

struct Legalizer<'g> {
    graph: &'g Graph<'g>,
    /// The parts of each illegal value.
    parts: RefCell<FxHashMap<Value<'g>, &'g [Value<'g>]>>,
    /// The rewritten form of each legal value.
    rewritten: RefCell<FxHashMap<Value<'g>, Value<'g>>>,
}

/// Returns whether anything changed.
pub fn legalize_types<'g>(graph: &'g Graph<'g>) -> bool {
    let is_legal = |value: Value| graph.env.target.is_legal_type(value.vt());
    let changes = graph.any_node(|node| !node.results().all(is_legal));
    if changes {
        let rewritten = RefCell::new(FxHashMap::with_capacity_and_hasher(graph.node_count(), Default::default()));
        let legalizer = Legalizer { graph, parts: RefCell::default(), rewritten };
        // Going operands first keeps the recursion as shallow as one node's expansion.
        for node in graph.topological_order() {
            node.results().for_each(|value| legalizer.force(value));
        }
        graph.set_root(legalizer.legal(graph.root()));
        graph.collect_all();
    }
    changes
}

impl<'g> Legalizer<'g> {
    fn shape(&self, vt: Vt) -> Shape {
        shape_of(self.graph.env.target, vt)
    }

    fn is_legal(&self, value: Value) -> bool {
        self.graph.env.target.is_legal_type(value.vt())
    }

    fn force(&self, value: Value<'g>) {
        if self.is_legal(value) {
            self.legal(value);
        } else {
            self.parts(value).iter().for_each(|&part| self.force(part));
        }
    }

    /// Runs a rule with new nodes placed at `node`.
    fn apply<T>(&self, node: Value<'g>, rule: impl FnOnce() -> T) -> T {
        let flags = self.graph.float_flags();
        self.graph.set_float_flags(node.flags());
        let result = self.graph.at(node, rule);
        self.graph.set_float_flags(flags);
        result
    }

    /// The rewritten form of a value whose type is legal.
    fn legal(&self, value: Value<'g>) -> Value<'g> {
        if let Some(&done) = self.rewritten.borrow().get(&value) {
            return done;
        }
        let node = value.result(0);
        if !self.is_legal(node) {
            // The rule for the first result records the others.
            self.parts(node);
        } else if node.operands().all(|operand| self.is_legal(operand)) {
            let mut operands = Values::new();
            node.operands().for_each(|operand| operands.push(self.legal(operand)));
            let new = if node.operands().eq(operands.iter().copied()) {
                node
            } else {
                self.apply(node, || node.remake(&operands))
            };
            let mut rewritten = self.rewritten.borrow_mut();
            if node.results().len() == 1 {
                rewritten.insert(node, new);
                return new;
            }
            rewritten.extend(node.results().zip(new.results()));
        } else {
            self.record(node, self.apply(node, || self.without_illegal_operands(node)));
        }
        let found = self.rewritten.borrow().get(&value).copied();
        found.unwrap_or_else(|| self.graph.not_built(node, value.vt()))
    }

    /// Says that `new` computes `old`.
    fn record(&self, old: Value<'g>, new: Value<'g>) {
        if self.is_legal(old) {
            let new = self.legal(new);
            self.rewritten.borrow_mut().insert(old, new);
        } else {
            let parts = self.parts(new);
            self.parts.borrow_mut().insert(old, parts);
        }
    }

    fn parts(&self, value: Value<'g>) -> &'g [Value<'g>] {
        if let Some(&done) = self.parts.borrow().get(&value) {
            return done;
        }
        if value.result_index() > 0 {
            self.force(value.result(0));
            let found = self.parts.borrow().get(&value).copied();
            return found.unwrap_or_else(|| self.parts(self.graph.not_built(value.result(0), value.vt())));
        }
        let parts = self.apply(value, || match self.shape(value.vt()) {
            _ if value.is(Op::Late) => self.parts(value.arg(0)).into(),
            Shape::Promoted(vt) if value.vt().is_float() => Values::from_elem(self.promote_float(value, vt), 1),
            Shape::Promoted(vt) => Values::from_elem(self.promote_integer(value, vt), 1),
            Shape::Expanded(half) => Values::from_slice(&self.expand_integer(value, half)),
            Shape::Pieces(piece) => self.split_vector(value, piece),
            Shape::Legal => value.alone(),
        });
        let parts = self.graph.arena.alloc_slice_copy(&parts);
        self.parts.borrow_mut().insert(value, parts);
        parts
    }

    /// The parts of the same value, computed from simpler operations.
    fn parts_of_expansion(&self, node: Value<'g>) -> &'g [Value<'g>] {
        let results = crate::lower::expand(node);
        node.results().zip(&results).skip(1).for_each(|(old, &new)| self.record(old, new));
        self.parts(results[0])
    }
}
