//! Works out which functions an edit leaves as they were, so that their code can be kept.
//!
//! A change outside every function's definition affects them all. Otherwise functions are of two kinds. One that
//! names no symbol and is named by none depends on its own text alone. The rest may depend on each other, through
//! calls, inlining and the layout of LDS, so they are kept or dropped together.

use std::ops::Range;

use rustc_hash::FxHashSet;
use wavebolt_ir::{Callee, ConstId, Constant, Context, FuncId, Function, Module, Op};

use crate::Source;

/// A source, cut into function definitions and the text around them.
pub struct Outline {
    /// One before each definition, and one after the last.
    gaps: Vec<String>,
    definitions: Vec<Definition>,
}

struct Definition {
    lines: Range<u32>,
    text: String,
    /// `None` if its header has an error.
    name: Option<String>,
    stands_alone: bool,
    /// An error elsewhere may take a body away.
    has_body: bool,
}

/// The difference between two outlines.
#[derive(Default)]
pub struct Edit {
    unaffected: FxHashSet<String>,
    /// Where each definition began, and where it begins now.
    starts: Vec<(u32, u32)>,
}

impl Outline {
    pub fn of(text: &str, source: &Source) -> Self {
        let (module, mut lines, mut next) = (&source.module, text.split_inclusive('\n'), 1);
        let mut take_until =
            |end: u32| lines.by_ref().take((end - std::mem::replace(&mut next, end)) as usize).collect();
        let mut functions: Vec<_> = module.functions.iter().collect();
        functions.sort_by_cached_key(|(_, function)| function.loc.line);
        let (related, mut gaps, mut definitions) = (related_functions(module), Vec::new(), Vec::new());
        for lines in source.definitions.iter().cloned() {
            let first = functions.partition_point(|(_, function)| function.loc.line < lines.start);
            let own =
                functions[first..].iter().take_while(|it| lines.contains(&it.1.loc.line)).min_by_key(|it| it.1.loc);
            // A kernel's indirect call may reach any callable function, which then takes part in finding its LDS.
            let is_reachable = |function: &Function| !function.conv.is_entry() && !module.globals.is_empty();
            gaps.push(take_until(lines.start));
            definitions.push(Definition {
                text: take_until(lines.end),
                lines,
                name: own.map(|(_, function)| function.name.clone()),
                stands_alone: own.is_some_and(|(id, function)| !related.contains(id) && !is_reachable(function)),
                has_body: own.is_some_and(|(_, function)| function.has_body()),
            });
        }
        gaps.push(take_until(u32::MAX));
        Self { gaps, definitions }
    }

    pub fn edit_to(&self, new: &Outline) -> Edit {
        if self.gaps != new.gaps {
            return Edit::default();
        }
        let pairs = || self.definitions.iter().zip(&new.definitions);
        let is_same = |(a, b): &(&Definition, &Definition)| (&a.text, a.has_body) == (&b.text, b.has_body);
        let is_alone = |(a, b): &(&Definition, &Definition)| a.stands_alone && b.stands_alone;
        let keeps_related = pairs().all(|pair| is_same(&pair) || is_alone(&pair));
        let unaffected = pairs().filter(|pair| is_same(pair) && (keeps_related || is_alone(pair)));
        Edit {
            unaffected: unaffected.filter(|(a, b)| a.name == b.name).filter_map(|(old, _)| old.name.clone()).collect(),
            starts: pairs().map(|(old, new)| (old.lines.start, new.lines.start)).collect(),
        }
    }
}

impl Edit {
    pub fn spares(&self, function: &str) -> bool {
        self.unaffected.contains(function)
    }

    /// Where a line of an unaffected function is now.
    pub fn new_line(&self, line: u32) -> u32 {
        let before = &self.starts[..self.starts.partition_point(|&(old, _)| old <= line)];
        before.last().map_or(line, |&(old, new)| line - old + new)
    }
}

/// The functions that make a call, name a symbol or are named.
fn related_functions(module: &Module) -> FxHashSet<FuncId> {
    let mut related = FxHashSet::default();
    let initializers = module.globals.values().filter_map(|global| global.initializer);
    for constant in initializers.chain(module.aliases.values().map(|alias| alias.target)) {
        add_named(&module.cx, constant, &mut related);
    }
    for (id, function) in &module.functions {
        for inst in function.all_insts().map(|inst| &function[inst]) {
            match inst.op {
                Op::Call(Callee::Function(callee)) => related.extend([id, callee]),
                Op::Call(Callee::Indirect) => related.extend([id]),
                _ => {}
            }
            for constant in inst.operands().iter().filter_map(|operand| operand.as_const()) {
                if add_named(&function.cx, constant, &mut related) {
                    related.insert(id);
                }
            }
        }
    }
    related
}

/// Adds the functions that a constant names, and says whether it names any symbol.
fn add_named(cx: &Context, constant: ConstId, functions: &mut FxHashSet<FuncId>) -> bool {
    let mut names_any = false;
    wavebolt_prepare::visit_symbols(cx, constant, &mut |symbol| {
        names_any = true;
        if let Constant::Function(id) = symbol {
            functions.insert(*id);
        }
    });
    names_any
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "define i32 @a() {\n  ret i32 1\n}\ndefine i32 @b() {\n  ret i32 2\n}\n\
                          define i32 @c() {\n  %r = call i32 @b()\n  ret i32 %r\n}\n; The end.\n";

    fn spared(old: &str, new: &str) -> String {
        let outline = |text: &str| Outline::of(text, &Source::parse(text.as_bytes()));
        let edit = outline(MODULE).edit_to(&outline(&MODULE.replace(old, new)));
        ["a", "b", "c"].into_iter().filter(|name| edit.spares(name)).collect()
    }

    #[test]
    fn an_edit_spares_the_functions_that_cannot_depend_on_it() {
        assert_eq!(spared("i32 1", "i32 7"), "bc");
        assert_eq!(spared("ret i32 1", "re"), "bc");
        assert_eq!(spared("i32 2", "i32 7"), "a");
        assert_eq!(spared("; The end.", "@g = global i32 0"), "");
    }
}
