//! Replacing a value, and telling the pass in progress which nodes deserve another look.

use wavebolt_mir::{Error, Origin};

use super::{Graph, Op, Value, Vt};

/// The newest users come first, and those are the ones that have just changed.
const MOST_USERS_REVISITED: usize = 512;

impl<'g> Value<'g> {
    pub fn revisit(self) -> Value<'g> {
        self.graph().revisits.borrow_mut().push(self);
        self
    }

    pub fn revisit_with_users(self) {
        let mut revisits = self.graph().revisits.borrow_mut();
        self.all_users().take(MOST_USERS_REVISITED).for_each(|user| revisits.push(user));
        revisits.push(self);
    }

    /// Moves this value's users to `new`, and removes whatever that leaves unused.
    pub fn replace_with(self, new: Value<'g>) {
        self.graph().replace(self, new);
        new.revisit_with_users();
        self.graph().collect(self, |operand| _ = operand.revisit());
    }

    /// [`Value::replace_with`] for every result of the node.
    pub fn replace_results(self, new: &[Value<'g>]) {
        for (old, &new) in self.results().zip(new) {
            self.graph().replace(old, new);
            new.revisit_with_users();
        }
        self.graph().collect(self, |operand| _ = operand.revisit());
    }
}

impl<'g> Graph<'g> {
    pub fn drain_revisits(&self, visit: impl FnMut(Value<'g>)) {
        let mut revisits = self.revisits.borrow_mut();
        revisits.iter().copied().filter(|node| !node.is_dead()).for_each(visit);
        revisits.clear();
    }

    /// Makes the block wait for `chain` too, ahead of the instructions that end it.
    pub fn also_before_end(&'g self, chain: Value<'g>) {
        let ends_block = |node: Value| {
            node.is(Op::BranchIf)
                || node.machine().is_some_and(|machine| machine.opcode.is(wavebolt_mir::Flags::TERMINATOR))
        };
        let terminators = std::iter::successors(Some(self.root()), |node| node.operands().next());
        match terminators.take_while(|&node| ends_block(node)).last() {
            Some(first) => _ = self.set_operand(first, 0, self.token_factor(&[chain, first.arg(0)])),
            None => self.set_root(self.token_factor(&[chain, self.root()])),
        }
    }

    pub fn origin(&self) -> Origin {
        Origin::at(self.site().line, self.site().column)
    }

    /// Records that `node` cannot be compiled yet, and gives a stand-in of type `vt` to carry on with.
    pub fn not_built(&'g self, node: Value<'g>, vt: Vt) -> Value<'g> {
        let what = match (node.opcode(), node.operands().find(|operand| operand.vt() != super::CHAIN)) {
            (Some(opcode), _) => format!("{} on these types", opcode.name()),
            (_, Some(operand)) if operand.vt() != node.vt() => {
                format!("{:?} from {} to {}", node.op(), operand.vt(), node.vt())
            }
            _ => format!("{:?} on {}", node.op(), node.vt()),
        };
        self.env.fail(Error::not_built(Origin::at(node.site().line, node.site().column), what));
        if vt == super::CHAIN { self.entry() } else { self.undef(vt) }
    }
}
