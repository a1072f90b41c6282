//! Selection rules as data, and how one is matched and applied.
//!
//! ```text
//! add3: divergent [I32] (Add {sole (Add a b)} c) if isGFX9Plus when fits_constant_bus => (V_ADD3_U32 a b c);
//! ```
//!
//! A rule has a name, a uniformity condition, the types it serves, a pattern, an optional predicate and guard, and
//! an output. Its instructions' own predicates count as part of its predicate. Of the rules for one operation, an
//! earlier one has priority over a later one.
//!
//! In a pattern, a letter binds a value, a number matches a constant, `(Op x y)` matches a node (either way round
//! if it commutes), `[I64 x]` demands a type, `{sole x}` a single use, and
//! `{f x}` matches `x` against what the function `f` makes of the
//! value. In an output, `(OPCODE x y)` is an instruction, which takes in any source modifiers that it can; a number
//! is an immediate; and `{f x y}` calls `f`.

use wavebolt_mir::{Opcode, Predicate, Target, Width};

use super::modifiers::add_source;
use crate::graph::*;

#[derive(Clone, Copy, PartialEq)]
#[allow(non_camel_case_types)]
pub enum Uniformity {
    /// Every operand is the same in all lanes, as the scalar unit needs.
    uniform,
    divergent,
    any,
}

#[derive(Clone, Copy)]
#[allow(non_camel_case_types)]
pub enum Var {
    a,
    b,
    c,
    d,
    /// The node being selected.
    root,
}

pub type Bindings<'g> = [Option<Value<'g>>; 5];
pub type Extractor = for<'g> fn(Value<'g>) -> Option<Value<'g>>;
pub type Guard = for<'g> fn(Value<'g>, &[Value<'g>]) -> bool;
/// Builds from its arguments a value of the given type, or declines.
pub type Constructor = for<'g> fn(&[Value<'g>], Vt) -> Option<Value<'g>>;

pub enum Pattern {
    Bind(Var),
    Constant(i64),
    Node(Op, &'static [Pattern]),
    Typed(Vt, &'static Pattern),
    /// A value that nothing else uses.
    Sole(&'static Pattern),
    Through(Extractor, &'static Pattern),
}

pub enum Output {
    Bound(Var),
    Immediate(i64),
    Instruction(Opcode, &'static [Output]),
    Call(Constructor, &'static [Output]),
}

pub struct Rule {
    pub name: &'static str,
    pub uniformity: Uniformity,
    /// Of the result; of the operands, for a comparison. Empty for any.
    pub types: &'static [Vt],
    pub pattern: Pattern,
    pub predicate: Predicate,
    pub guard: Option<Guard>,
    pub output: Output,
}

macro_rules! pattern {
    ($var:ident) => { Pattern::Bind(Var::$var) };
    ($constant:literal) => { Pattern::Constant($constant) };
    (($constant:literal)) => { Pattern::Constant($constant) };
    (($op:ident $($operand:tt)*)) => { Pattern::Node(Op::$op, &[$(pattern!($operand)),*]) };
    ([$vt:ident $inner:tt]) => { Pattern::Typed($vt, &pattern!($inner)) };
    ({sole $inner:tt}) => { Pattern::Sole(&pattern!($inner)) };
    ({$extractor:ident $inner:tt}) => { Pattern::Through($extractor, &pattern!($inner)) };
}

macro_rules! output {
    ($var:ident) => { Output::Bound(Var::$var) };
    ($immediate:literal) => { Output::Immediate($immediate) };
    (($immediate:literal)) => { Output::Immediate($immediate) };
    (($opcode:ident $($source:tt)*)) => { Output::Instruction(wavebolt_mir::Opcode::$opcode, &[$(output!($source)),*]) };
    ({$constructor:ident $($argument:tt)*}) => { Output::Call($constructor, &[$(output!($argument)),*]) };
}

macro_rules! rules {
    ($($name:ident: $uniformity:ident [$($vt:ident)*] $pattern:tt $(if $($term:ident)&+)? $(when $guard:ident)? => $output:tt;)*) => {
        &[$(Rule {
            name: stringify!($name),
            uniformity: Uniformity::$uniformity,
            types: &[$($vt),*],
            pattern: pattern!($pattern),
            predicate: wavebolt_isa::predicate!($($($term)&+)?),
            guard: rules!(@guard $($guard)?),
            output: output!($output),
        }),*]
    };
    (@guard) => { None };
    (@guard $guard:ident) => { Some($guard) };
}
pub(crate) use {output, pattern, rules};

impl Pattern {
    /// Calls `then` with each way of matching, until it accepts one.
    fn try_match<'g>(
        &self,
        value: Value<'g>,
        mut bound: Bindings<'g>,
        then: &mut dyn FnMut(Bindings<'g>) -> bool,
    ) -> bool {
        match *self {
            Pattern::Bind(var) => *bound[var as usize].get_or_insert(value) == value && then(bound),
            Pattern::Constant(number) => value.splat() == Some(number as u128 & value.vt().mask()) && then(bound),
            Pattern::Typed(vt, inner) => value.vt() == vt && inner.try_match(value, bound, then),
            Pattern::Sole(inner) => value.has_one_use() && inner.try_match(value, bound, then),
            Pattern::Through(extract, inner) => extract(value).is_some_and(|value| inner.try_match(value, bound, then)),
            Pattern::Node(op, _) if !value.is(op) => false,
            Pattern::Node(op, patterns) => {
                let commutes = op.is_commutative() || matches!(op, Op::MulU24 | Op::MulI24);
                match_from(0, patterns, (value, false), bound, then)
                    || commutes && match_from(0, patterns, (value, true), bound, then)
            }
        }
    }
}

/// Matches the operands of a node from `index` on, with the first two exchanged if it says so.
fn match_from<'g>(
    index: usize,
    patterns: &[Pattern],
    (node, swaps): (Value<'g>, bool),
    mut bound: Bindings<'g>,
    then: &mut dyn FnMut(Bindings<'g>) -> bool,
) -> bool {
    match (patterns.get(index), node.operands().nth(index ^ usize::from(swaps && index < 2))) {
        (Some(&Pattern::Bind(var)), Some(value)) => {
            *bound[var as usize].get_or_insert(value) == value
                && match_from(index + 1, patterns, (node, swaps), bound, then)
        }
        (Some(pattern), Some(value)) => {
            pattern.try_match(value, bound, &mut |bound| match_from(index + 1, patterns, (node, swaps), bound, then))
        }
        _ => then(bound),
    }
}

impl Output {
    fn first_missing(&self, target: &Target) -> Option<Opcode> {
        match *self {
            Output::Instruction(opcode, _) if !opcode.exists_on(target) => Some(opcode),
            Output::Instruction(_, inner) | Output::Call(_, inner) => {
                inner.iter().find_map(|it| it.first_missing(target))
            }
            _ => None,
        }
    }

    /// `root` is the node being selected, if this output stands for it and is not a part of that.
    fn build<'g>(&self, bound: &Bindings<'g>, root: Option<Value<'g>>) -> Option<Value<'g>> {
        let graph = bound[Var::root as usize]?.graph();
        match *self {
            Output::Bound(var) => bound[var as usize],
            Output::Immediate(number) => {
                Some(graph.immediate(if (0..1 << 32).contains(&number) { i64::from(number as i32) } else { number }))
            }
            Output::Call(_, parts) | Output::Instruction(_, parts) => {
                let mut built = Values::new();
                for part in parts {
                    built.push(part.build(bound, None)?);
                }
                match *self {
                    Output::Call(construct, _) => construct(&built, root.map_or(I32, Value::vt)),
                    Output::Instruction(opcode, _) => Some(instruction(graph, opcode, &built, root)),
                    _ => None,
                }
            }
        }
    }
}

/// An instruction on `sources`, with the types of `root` if it stands for that node.
pub fn instruction<'g>(
    graph: &'g Graph<'g>,
    opcode: Opcode,
    sources: &[Value<'g>],
    root: Option<Value<'g>>,
) -> Value<'g> {
    let row = opcode.row();
    let (explicit, implicit) = sources.split_at(sources.len().min(row.operands.len() - row.defs));
    let mut instr = graph.instr(opcode);
    explicit.iter().for_each(|&source| add_source(&mut instr, source));
    // One source too many is the condition, which the instruction reads from SCC or VCC.
    if let [condition] = *implicit {
        instr =
            instr.input(if opcode.is_salu() { wavebolt_mir::PhysReg::SCC } else { graph.env.target.vcc() }, condition);
    }
    if row.defs == 0 {
        return instr.outputs(&[wavebolt_mir::PhysReg::SCC]).value(I1);
    }
    match (root, row.operands[0].ty.width) {
        (Some(root), _) if root.results().len() == 1 => instr.promising(root.flags()).value(root.vt()),
        (Some(root), _) => instr.promising(root.flags()).values(&root.results().map(Value::vt).collect::<Vec<_>>()),
        (None, Width::Bits(bits)) => instr.value(Vt::int(bits.into())),
        (None, _) => instr.value(I1),
    }
}

impl Rule {
    pub const fn root(&self) -> Op {
        if let Pattern::Node(op, _) = self.pattern { op } else { panic!("a pattern must start with an operation") }
    }

    /// Whether the node has the type and the uniformity that the rule serves.
    pub fn applies_to(&self, node: Value) -> bool {
        let excluded = if node.is_divergent() { Uniformity::uniform } else { Uniformity::divergent };
        self.uniformity != excluded && self.serves_type(node)
    }

    /// A quick first look at the operands' operations.
    pub fn may_match(&self, node: Value) -> bool {
        let Pattern::Node(_, operands) = self.pattern else { return true };
        operands.iter().all(|pattern| match *pattern {
            Pattern::Node(op, _) | Pattern::Sole(&Pattern::Node(op, _)) => {
                node.operands().any(|operand| operand.is(op))
            }
            _ => true,
        })
    }

    pub fn serves_type(&self, node: Value) -> bool {
        let vt =
            if matches!(node.op(), Op::SetCc | Op::WaveSetCc | Op::FpClass) { node.arg(0).vt() } else { node.vt() };
        self.types.is_empty() || self.types.contains(&vt)
    }

    /// The first of the rule's predicates, its own or an instruction's, that `target` does not satisfy.
    pub fn unmet_predicate(&self, target: &Target) -> Option<Predicate> {
        let own = Some(self.predicate).filter(|predicate| !predicate.holds(target));
        own.or_else(|| self.output.first_missing(target).map(Opcode::predicate))
    }

    pub fn describe(&self, target: &Target) -> String {
        self.output.first_missing(target).map_or(self.name, |opcode| opcode.mnemonic(target)).to_owned()
    }

    pub fn matches<'g>(&self, node: Value<'g>) -> Option<Bindings<'g>> {
        let mut found = None;
        self.pattern.try_match(node, [None, None, None, None, Some(node)], &mut |bound| {
            let accepted =
                self.guard.is_none_or(|guard| guard(node, &bound[..4].iter().flatten().copied().collect::<Values>()));
            found = accepted.then_some(bound);
            accepted
        });
        found
    }

    pub fn apply<'g>(&self, node: Value<'g>) -> Option<Value<'g>> {
        self.output.build(&self.matches(node)?, Some(node))
    }
}
