//! Nodes, the values they produce, and the questions that one asks of a value.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::{fmt, iter, ptr};

use wavebolt_isa::{Feature, Target};
use wavebolt_mir::{Opcode, OperandKind, Reg};

use super::{Access, CHAIN, Cond, Flags, Graph, Machine, Op, Values, Vt, sign_extend};

/// What a node carries besides its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attr<'g> {
    None,
    /// The low and the high half, which need less alignment than one `u128`.
    Bits(u64, u64),
    Cond(Cond),
    Type(Vt),
    Index(u32),
    Register {
        reg: Reg,
        divergent: bool,
    },
    Immediate(OperandKind),
    Memory(&'g Access),
    Machine(&'g Machine<'g>),
}

/// Where a node came from. `order` counts IR instructions and decides the order of emission; 0 is "anywhere".
#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    pub order: u32,
    pub line: u32,
    pub column: u32,
}

pub struct Node<'g> {
    pub(super) graph: &'g Graph<'g>,
    pub(super) op: Op,
    pub(super) attr: Attr<'g>,
    pub(super) operands: Cell<&'g [Use<'g>]>,
    pub(super) outputs: Cell<&'g [Output<'g>]>,
    pub(super) flags: Cell<Flags>,
    pub(super) site: Cell<Site>,
    pub(super) divergent: Cell<bool>,
    pub(super) dead: Cell<bool>,
    pub(super) id: u32,
    /// For whichever walk over the graph is in progress. Zero in a new node.
    pub mark: Cell<u32>,
    pub(super) hash: Cell<u32>,
    pub(super) next_in_bucket: Cell<Option<&'g Node<'g>>>,
}

/// One result of a node, heading the list of its uses.
pub struct Output<'g> {
    pub(super) node: &'g Node<'g>,
    pub(super) vt: Vt,
    pub(super) index: u16,
    pub(super) first_use: Cell<Option<&'g Use<'g>>>,
}

pub struct Use<'g> {
    pub(super) value: Cell<Value<'g>>,
    pub(super) user: &'g Node<'g>,
    pub(super) previous: Cell<Option<&'g Use<'g>>>,
    pub(super) next: Cell<Option<&'g Use<'g>>>,
}

/// A handle on one result. It also stands for its node, whose methods it has.
#[derive(Clone, Copy)]
pub struct Value<'g>(pub(super) &'g Output<'g>);

impl<'g> Use<'g> {
    pub(super) fn link(&'g self) {
        let old = self.value.get().0.first_use.replace(Some(self));
        self.previous.set(None);
        self.next.set(old);
        if let Some(old) = old {
            old.previous.set(Some(self));
        }
    }

    pub(super) fn unlink(&self) {
        let (previous, next) = (self.previous.get(), self.next.get());
        previous.map_or(&self.value.get().0.first_use, |previous| &previous.next).set(next);
        if let Some(next) = next {
            next.previous.set(previous);
        }
    }
}

impl<'g> Node<'g> {
    pub fn op(&self) -> Op {
        self.op
    }

    pub fn is(&self, op: Op) -> bool {
        self.op == op
    }

    pub fn attr(&self) -> Attr<'g> {
        self.attr
    }

    /// A dense number, for side tables.
    pub fn id(&self) -> usize {
        self.id as usize
    }

    pub fn graph(&self) -> &'g Graph<'g> {
        self.graph
    }

    pub fn target(&self) -> &'g Target {
        self.graph.env.target
    }

    pub fn target_has(&self, feature: Feature) -> bool {
        self.target().has(feature)
    }

    pub fn site(&self) -> Site {
        self.site.get()
    }

    pub fn flags(&self) -> Flags {
        self.flags.get()
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.flags.get().contains(flags)
    }

    pub fn drop_flags(&self, flags: Flags) {
        if self.flags.replace(self.flags.get() - flags).intersects(flags) {
            self.graph.env.memo.forget();
        }
    }

    pub fn is_divergent(&self) -> bool {
        self.divergent.get()
    }

    pub fn is_dead(&self) -> bool {
        self.dead.get()
    }

    pub fn arg(&self, index: usize) -> Value<'g> {
        self.operands.get()[index].value.get()
    }

    /// The first `N` operands.
    pub fn args<const N: usize>(&self) -> [Value<'g>; N] {
        std::array::from_fn(|index| self.arg(index))
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = Value<'g>> + ExactSizeIterator + Clone + use<'g> {
        self.operands.get().iter().map(|operand| operand.value.get())
    }

    pub fn operand_list(&self) -> Values<'g> {
        let mut list = Values::new();
        self.operands().for_each(|operand| list.push(operand));
        list
    }

    pub fn result(&self, index: usize) -> Value<'g> {
        Value(&self.outputs.get()[index])
    }

    pub fn results(&self) -> impl DoubleEndedIterator<Item = Value<'g>> + ExactSizeIterator + use<'g> {
        self.outputs.get().iter().map(Value)
    }

    /// The last result, which is the chain if the node has one.
    pub fn chain(&self) -> Value<'g> {
        self.result(self.outputs.get().len() - 1)
    }

    pub fn has_chain(&self) -> bool {
        self.chain().vt() == CHAIN
    }

    /// The users of any result, once for each use.
    pub fn all_users(&self) -> impl Iterator<Item = Value<'g>> + use<'g> {
        let (mut results, mut next) = (self.outputs.get().iter(), None::<&Use>);
        iter::from_fn(move || {
            let found = next.or_else(|| results.find_map(|result| result.first_use.get()))?;
            next = found.next.get();
            Some(found.user.result(0))
        })
    }

    pub fn is_unused(&self) -> bool {
        self.results().all(|result| !result.is_used())
    }

    pub fn cond(&self) -> Cond {
        if let Attr::Cond(cond) = self.attr { cond } else { unreachable!("{:?} has no condition", self.op) }
    }

    /// The narrow type of an in-register extension or an assertion.
    pub fn inner_type(&self) -> Vt {
        if let Attr::Type(vt) = self.attr { vt } else { unreachable!("{:?} has no inner type", self.op) }
    }

    pub fn index(&self) -> u32 {
        if let Attr::Index(index) = self.attr { index } else { unreachable!("{:?} has no index", self.op) }
    }

    pub fn access(&self) -> &'g Access {
        self.memory().unwrap_or_else(|| unreachable!("{:?} does not access memory", self.op))
    }

    pub fn memory(&self) -> Option<&'g Access> {
        match self.attr {
            Attr::Memory(access) => Some(access),
            Attr::Machine(machine) => machine.access,
            _ => None,
        }
    }

    pub fn machine(&self) -> Option<&'g Machine<'g>> {
        if let Attr::Machine(machine) = self.attr { Some(machine) } else { None }
    }

    pub fn opcode(&self) -> Option<Opcode> {
        self.machine().map(|machine| machine.opcode)
    }

    /// The operand, if this is an `op`.
    pub fn unary(&self, op: Op) -> Option<Value<'g>> {
        self.is(op).then(|| self.arg(0))
    }

    /// Both operands, if this is an `op`.
    pub fn binary(&self, op: Op) -> Option<[Value<'g>; 2]> {
        self.is(op).then(|| self.args())
    }

    /// The left operand and the constant on the right, if this is such an `op`.
    pub fn with_constant(&self, op: Op) -> Option<(Value<'g>, u128)> {
        let [left, right] = self.binary(op)?;
        Some((left, right.splat()?))
    }

    /// The shifted value and the amount, if this is an `op` by a constant that is in range.
    pub fn shift_by(&self, op: Op) -> Option<(Value<'g>, u32)> {
        let (value, amount) = self.with_constant(op)?;
        (amount < value.vt().element_bits().into()).then_some((value, amount as u32))
    }

    /// Both orders of the first two operands.
    pub fn commuted(&self) -> [[Value<'g>; 2]; 2] {
        let [left, right] = self.args();
        [[left, right], [right, left]]
    }

    /// The bits of a scalar constant.
    pub fn constant(&self) -> Option<u128> {
        if let Attr::Bits(low, high) = self.attr { Some(u128::from(high) << 64 | u128::from(low)) } else { None }
    }

    /// The bits of a constant, or of every defined lane of a constant vector.
    pub fn splat(&self) -> Option<u128> {
        if self.op != Op::BuildVector {
            return self.constant();
        }
        let mut lanes = self.operands().filter(|lane| !lane.is(Op::Undef));
        let first = lanes.next()?;
        lanes.all(|lane| lane == first).then(|| first.constant())?
    }

    /// A constant, or a vector of constants and undefined lanes.
    pub fn is_constant(&self) -> bool {
        self.is(Op::Const)
            || self.is(Op::BuildVector) && self.operands().all(|lane| matches!(lane.op, Op::Const | Op::Undef))
    }

    pub fn is_zero(&self) -> bool {
        self.splat() == Some(0)
    }

    pub fn is_one(&self) -> bool {
        self.splat() == Some(1)
    }
}

impl<'g> Value<'g> {
    pub fn vt(self) -> Vt {
        self.0.vt
    }

    pub fn bits(self) -> u32 {
        self.0.vt.bits()
    }

    pub fn result_index(self) -> usize {
        self.0.index.into()
    }

    pub fn same_node(self, other: Value<'g>) -> bool {
        ptr::eq(self.0.node, other.0.node)
    }

    pub(super) fn uses(self) -> impl Iterator<Item = &'g Use<'g>> + use<'g> {
        iter::successors(self.0.first_use.get(), |it| it.next.get())
    }

    /// The nodes that use this result, newest first and once for each use.
    pub fn users(self) -> impl Iterator<Item = Value<'g>> + use<'g> {
        self.uses().map(|it| it.user.result(0))
    }

    pub fn is_used(self) -> bool {
        self.0.first_use.get().is_some()
    }

    pub fn has_one_use(self) -> bool {
        self.0.first_use.get().is_some_and(|it| it.next.get().is_none())
    }

    /// A list of just this value.
    pub fn alone(self) -> Values<'g> {
        let mut list = Values::new();
        list.push(self);
        list
    }

    /// Itself, if nothing else uses it.
    pub fn sole(self) -> Option<Value<'g>> {
        self.has_one_use().then_some(self)
    }

    pub fn signed_constant(self) -> Option<i128> {
        self.splat().map(|bits| sign_extend(bits, self.vt().element_bits()))
    }

    pub fn is_all_ones(self) -> bool {
        self.splat() == Some(self.vt().mask())
    }

    /// The `x` of `xor x, -1`.
    pub fn not_operand(self) -> Option<Value<'g>> {
        self.binary(Op::Xor).and_then(|[value, mask]| mask.without_bitcasts().is_all_ones().then_some(value))
    }

    /// The `x` of `sub 0, x`.
    pub fn negation_operand(self) -> Option<Value<'g>> {
        self.binary(Op::Sub).and_then(|[zero, value]| zero.is_zero().then_some(value))
    }

    pub fn without_bitcasts(mut self) -> Value<'g> {
        while let Some(source) = self.unary(Op::Bitcast) {
            self = source;
        }
        self
    }

    /// The vector and the lane of an extraction at a constant index.
    pub fn extracted_lane(self) -> Option<(Value<'g>, u32)> {
        self.with_constant(Op::ExtractElement).map(|(vector, lane)| (vector, lane as u32))
    }
}

impl<'g> Deref for Value<'g> {
    type Target = Node<'g>;

    fn deref(&self) -> &Node<'g> {
        self.0.node
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0)
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self.0, state);
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "t{}", self.id)?;
        if self.0.index > 0 { write!(f, ":{}", self.0.index) } else { Ok(()) }
    }
}
