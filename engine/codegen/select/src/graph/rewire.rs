//! Changing operands in place, merging the nodes that this makes equal, and removing those that it leaves unused.

use std::ptr;

use super::node::{Node, Use};
use super::unique::operand_hash;
use super::{CHAIN, Graph, Op, Stage, Value, Values};

impl<'g> Graph<'g> {
    /// Makes every user of `old` use `new` instead, except `new` itself.
    pub fn replace(&self, old: Value<'g>, new: Value<'g>) {
        debug_assert!(old.vt() == new.vt() || self.stage() == Stage::Selecting, "{:?} by {:?}", old.op(), new.op());
        if old == new {
            return;
        }
        if self.root() == old {
            self.set_root(new);
        }
        let mut duplicates = Vec::new();
        self.move_uses(old, new, &mut duplicates);
        duplicates.into_iter().for_each(|[user, twin]| self.merge(user, twin));
    }

    /// Adds each user that comes to equal another node to `duplicates`, with that node.
    fn move_uses(&self, old: Value<'g>, new: Value<'g>, duplicates: &mut Vec<[&'g Node<'g>; 2]>) {
        while let Some(first) = old.uses().find(|it| !ptr::eq(it.user, new.0.node)) {
            let (user, operands) = (first.user, first.user.operands.get());
            self.leave(user);
            // The last use needs no search for others, which matters to a node with thousands of operands.
            if first.next.get().is_none() {
                first.change_to(new);
            } else {
                operands.iter().filter(|it| it.value.get() == old).for_each(|it| it.change_to(new));
            }
            if old.is_divergent() != new.is_divergent() && old.vt() != CHAIN {
                user.update_divergence();
            }
            if let Some(twin) = self.reenter(user) {
                duplicates.push([user, twin]);
            }
        }
    }

    /// Changes one operand in place. Returns the node, or the one that it has merged into.
    pub fn set_operand(&self, node: Value<'g>, index: usize, value: Value<'g>) -> Value<'g> {
        let node = node.0.node;
        self.leave(node);
        if node.arg(index) != value {
            node.operands.get()[index].change_to(value);
        }
        node.update_divergence();
        self.reenter(node).inspect(|twin| self.merge(node, twin)).unwrap_or(node).result(0)
    }

    /// Moves the users of a duplicate to its twin. That can make more duplicates, to any depth.
    fn merge(&self, duplicate: &'g Node<'g>, twin: &'g Node<'g>) {
        let mut pending = vec![[duplicate, twin]];
        while let Some([duplicate, twin]) = pending.pop() {
            if duplicate.is_dead() || twin.is_dead() {
                continue;
            }
            twin.absorb(duplicate.flags(), duplicate.site());
            for (old, new) in duplicate.results().zip(twin.results()) {
                if self.root() == old {
                    self.set_root(new);
                }
                self.move_uses(old, new, &mut pending);
            }
            self.delete(duplicate.result(0));
        }
    }

    /// Makes the node the newest user of its operands, as if it had just been made.
    pub fn renew(&self, node: Value<'g>) {
        node.operands.get().iter().for_each(|operand| {
            operand.unlink();
            operand.link();
        });
    }

    /// Whether nothing needs the node.
    pub fn is_garbage(&self, node: Value<'g>) -> bool {
        node.is_unused() && !node.is(Op::Entry) && !node.same_node(self.root())
    }

    /// Removes one unused node. Its operands stay readable.
    pub fn delete(&self, node: Value<'g>) {
        if !node.dead.replace(true) {
            self.leave(node.0.node);
            node.operands.get().iter().for_each(Use::unlink);
        }
    }

    /// Removes the node if it is garbage, and then whatever only it used. `survivor` sees the operands that stay.
    #[inline]
    pub fn collect(&self, node: Value<'g>, mut survivor: impl FnMut(Value<'g>)) {
        if !node.is_dead() && self.is_garbage(node) {
            self.collect_garbage(node, &mut survivor);
        }
    }

    fn collect_garbage(&self, node: Value<'g>, survivor: &mut dyn FnMut(Value<'g>)) {
        let (mut pending, mut next) = (Values::new(), Some(node));
        while let Some(node) = next {
            match node.is_dead() {
                false if self.is_garbage(node) => {
                    self.delete(node);
                    node.operands().for_each(|operand| pending.push(operand));
                }
                false => survivor(node),
                true => {}
            }
            next = pending.pop();
        }
    }

    pub fn collect_all(&self) {
        self.listed.borrow().iter().for_each(|&node| self.collect(node, |_| {}));
    }
}

impl<'g> Use<'g> {
    /// Its user must be out of the hash table meanwhile.
    fn change_to(&'g self, new: Value<'g>) {
        let index = self.user.operands.get().element_offset(self).unwrap_or(0);
        self.unlink();
        let old = self.value.replace(new);
        self.link();
        self.user
            .hash
            .update(|hash| hash.wrapping_sub(operand_hash(index, old)).wrapping_add(operand_hash(index, new)));
    }
}
