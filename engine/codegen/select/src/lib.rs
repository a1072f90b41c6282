//! Instruction selection (`amdgpu-isel`): an IR function in, machine instructions on virtual registers out.
//!
//! Each block becomes a [`graph`] of its values, which is simplified, legalized, matched against the [`rules`],
//! put in order and emitted. [`select_block`] lists those steps. Values that cross blocks travel in virtual
//! registers, which [`function`] keeps track of.

mod abi;
mod addressing;
mod build;
mod classes;
mod combine;
mod constants;
mod emit;
mod env;
mod facts;
mod function;
mod graph;
mod intrinsics;
mod legality;
mod lower;
mod matcher;
mod rules;
mod schedule;
mod types;

use bumpalo::Bump;
use wavebolt_ir::{BlockId, Function, Module};
use wavebolt_mir::{MachineFunction, PassOptions, Result, Target};
use wavebolt_prepare::Uniformity;

pub use crate::abi::wants;
use crate::combine::combine;
use crate::function::Selection;
use crate::graph::{Graph, Stage};

/// Selects instructions for `function`, which the IR passes have prepared.
pub fn select(module: &Module, function: &Function, target: &Target, options: PassOptions) -> Result<MachineFunction> {
    let uniformity = Uniformity::of(function, target);
    let mut selection = Selection::new(module, function, &uniformity, target, options)?;
    let env = selection.environment(target);
    let mut arena = Bump::with_capacity(60_000);
    for block in selection.block_order() {
        arena.reset();
        select_block(&mut selection, Graph::new(&arena, &env, 16 + 6 * function.insts(block).len()), block)?;
    }
    selection.machine.info.choices = env.choices.as_ref().map(|choices| choices.take()).unwrap_or_default();
    selection.machine.pointers = env.pointers;
    Ok(selection.finish())
}

fn select_block<'g>(selection: &mut Selection, graph: &'g Graph<'g>, block: BlockId) -> Result<()> {
    let step = |run: &mut dyn FnMut()| {
        run();
        graph.env.check()
    };
    let simplify = |stage, changed: bool| {
        graph.reach(stage);
        #[cfg(debug_assertions)]
        if std::env::var_os("WAVEBOLT_GRAPHS").is_some() {
            eprintln!("Before combining at {stage:?}:\n{graph}");
        }
        graph.env.check().and_then(|()| {
            step(&mut || {
                if changed {
                    combine(graph)
                }
            })
        })
    };
    selection.place_lds_of(block);
    build::build_block(selection, graph, block)?;
    simplify(Stage::Built, true)?;
    simplify(Stage::TypesLegal, types::legalize_types(graph))?;
    let had_vectors = lower::legalize_vectors(graph);
    step(&mut || _ = had_vectors && types::legalize_types(graph))?;
    simplify(Stage::VectorsLegal, had_vectors)?;
    lower::legalize_operations(graph);
    simplify(Stage::Legal, true)?;
    simplify(Stage::Legal, false)?;
    selection.note_exported_facts(graph);
    step(&mut || matcher::select_all(graph))?;
    let order = schedule::schedule(graph);
    graph.env.check()?;
    let machine_block = selection.machine_block(block);
    emit::emit(&mut selection.machine, machine_block, &order);
    Ok(())
}
