//! Records which rule won and which better ones lost, if the options ask for it.

use wavebolt_mir::{Choice, Loser, Opcode};

use super::{Output, Rule, Uniformity};
use crate::graph::Value;
use crate::rules;

/// The choice of `winner` for `node`, or with `None` of rewriting it. Ask while the node is still in the graph.
pub fn weigh(node: Value, winner: Option<&Rule>) -> Option<Choice> {
    node.graph().env.choices.as_ref()?;
    let better =
        rules::for_operation(node.op()).iter().take_while(|&&rule| winner.is_none_or(|it| !std::ptr::eq(it, rule)));
    let lost = |rule: &&Rule| {
        let unmet = rule.unmet_predicate(node.target());
        let is_outdone = match rule.uniformity {
            Uniformity::uniform if node.is_divergent() => true,
            _ => unmet.is_some() && rule.applies_to(node),
        };
        let fits = is_outdone && rule.serves_type(node) && rule.matches(node).is_some();
        fits.then(|| Loser { rule: rule.name, opcode: main_opcode(&rule.output), unmet })
    };
    let losers: Vec<_> = better.filter_map(lost).collect();
    (winner.is_some() || !losers.is_empty()).then(|| Choice {
        origin: node.graph().origin(),
        operation: format!("{:?} on {}", node.op(), node.vt()),
        winner: winner.map(|rule| (rule.name, main_opcode(&rule.output))),
        losers,
    })
}

pub fn record(node: Value, choice: Option<Choice>) {
    if let Some((choices, choice)) = node.graph().env.choices.as_ref().zip(choice) {
        choices.borrow_mut().push(choice);
    }
}

fn main_opcode(output: &Output) -> Option<Opcode> {
    match *output {
        Output::Instruction(opcode, _) => Some(opcode),
        Output::Call(_, inner) => inner.iter().find_map(main_opcode),
        _ => None,
    }
}
