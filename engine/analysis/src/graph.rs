//! A function's control-flow graph, laid out for drawing.

use dagre::graph::{Graph as Layout, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};
use wavebolt_isa::{Flags, Opcode, PhysReg};
use wavebolt_report::{Block, Edge, Graph};

use crate::assembly::Function;
use crate::instruction::Instruction;

/// The layout's cost grows faster than the graph, and nobody could read a larger one.
pub const MAX_BLOCKS: usize = 400;
const MARGIN: f64 = 16.0;

pub fn lay_out(function: &Function<'_>) -> Result<Graph, String> {
    let flow = &function.flow;
    if flow.blocks.len() > MAX_BLOCKS {
        return Err(format!("The function has {} blocks, and a graph shows at most {MAX_BLOCKS}.", flow.blocks.len()));
    }
    let mut layout =
        Layout::<NodeLabel, EdgeLabel>::with_options(GraphOptions { directed: true, multigraph: true, compound: true });
    let ids: Vec<_> = (0..flow.blocks.len()).map(|block| block.to_string()).collect();
    for id in &ids {
        layout.set_node(
            id.clone(),
            Some(NodeLabel { width: Block::WIDTH, height: Block::HEIGHT, ..NodeLabel::default() }),
        );
    }
    let pairs = || flow.successors.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (from, to)));
    for (from, to) in pairs().filter(|(from, to)| from != to) {
        layout.set_edge(&ids[from], &ids[to], Some(EdgeLabel::default()), None);
    }
    if !ids.is_empty() {
        let options = LayoutOptions {
            nodesep: 44.0,
            ranksep: 34.0,
            marginx: MARGIN,
            marginy: MARGIN,
            ..LayoutOptions::default()
        };
        dagre::layout(&mut layout, Some(options));
    }

    let centre = |index: usize| layout.node(&ids[index]).and_then(|node| node.x.zip(node.y)).unwrap_or_default();
    let edge = |(from, to): (usize, usize)| {
        let (x, y) = (centre(from).0 + Block::WIDTH / 2.0, centre(from).1);
        let points = match layout.edge(&ids[from], &ids[to], None) {
            Some(edge) => edge.points.iter().map(|point| (point.x, point.y)).collect(),
            None => vec![(x, y + 12.0), (x + 26.0, y + 16.0), (x + 26.0, y - 16.0), (x, y - 12.0)],
        };
        let is_taken = function.instructions[flow.blocks[from].end - 1].destination == Some(flow.blocks[to].start);
        Edge { from: from as u32, to: to as u32, is_taken, points }
    };
    let blocks: Vec<_> = (0..ids.len()).map(|index| block(function, index, centre(index))).collect();
    let edges: Vec<_> = pairs().map(edge).collect();
    let corners = blocks.iter().map(|it| (it.centre.0 + Block::WIDTH / 2.0, it.centre.1 + Block::HEIGHT / 2.0));
    let points = corners.chain(edges.iter().flat_map(|edge| edge.points.iter().copied()));
    let (width, height) = points.fold((0.0, 0.0), |(width, height): (f64, f64), (x, y)| (width.max(x), height.max(y)));
    Ok(Graph { width: width + MARGIN, height: height + MARGIN, blocks, edges })
}

fn block(function: &Function<'_>, index: usize, centre: (f64, f64)) -> Block {
    let range = &function.flow.blocks[index];
    let instructions = &function.instructions[range.clone()];
    let last = &instructions[instructions.len() - 1];
    let name = function.block_names.iter().rev().find(|named| named.0 == range.start).map(|named| named.1);
    Block {
        name: name.map_or_else(|| format!("block {index}"), str::to_owned),
        lines: instructions[0].line..last.line + 1,
        instructions: instructions.len() as u32,
        ending: last.is(Flags::TERMINATOR).then(|| last.mnemonic.to_owned()),
        is_divergent: matches!(last.opcode, Some(Opcode::S_CBRANCH_EXECZ | Opcode::S_CBRANCH_EXECNZ))
            || instructions.iter().rev().find(|it| it.writes(PhysReg::EXEC)).is_some_and(parts_lanes),
        centre,
    }
}

/// Whether an instruction that writes EXEC opens one side of a branch, which may be too short to jump over.
fn parts_lanes(instruction: &Instruction<'_>) -> bool {
    use Opcode::*;
    let saves = |opcode| {
        matches!(opcode, S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64 | S_ANDN2_SAVEEXEC_B32 | S_ANDN2_SAVEEXEC_B64)
    };
    instruction.opcode.is_some_and(|opcode| opcode.is_valu() || saves(opcode))
}
