//! The control-flow graph.

use leptos::prelude::*;
use wavebolt_report::{Block, Edge, Graph};
use web_sys::KeyboardEvent;

use crate::workspace::Workspace;

/// The most characters that fit across a block.
const MAX_NAME: usize = 18;

pub fn draw(graph: &Graph) -> AnyView {
    let Workspace { place, .. } = expect_context();
    let choose = super::line_chooser();
    let edge = |edge: &Edge| {
        let is_divergent = graph.blocks[edge.from as usize].is_divergent;
        view! { <path class="edge" class:taken=edge.is_taken class:divergent=is_divergent d=curve(&edge.points) /> }
    };
    let block = |block: &Block| {
        let (lines, first) = (block.lines.clone(), block.lines.start);
        let corner =
            format!("translate({} {})", block.centre.0 - Block::WIDTH / 2.0, block.centre.1 - Block::HEIGHT / 2.0);
        let size = format!("{} instruction{}", block.instructions, if block.instructions == 1 { "" } else { "s" });
        view! {
            <g class="block" class:divergent=block.is_divergent class:chosen=move || place.line.get().is_some_and(|line| lines.contains(&line))
                transform=corner role="button" tabindex="0" on:click=move |_| choose(first)
                on:keydown=move |event: KeyboardEvent| if event.key() == "Enter" { choose(first) }>
                <rect width=Block::WIDTH height=Block::HEIGHT rx="6" />
                <text class="name" x="9" y="16">{format!("{:.MAX_NAME$}", block.name)}</text>
                <text x="9" y="31">{size}</text>
                <text x="9" y="46">{block.ending.clone()}</text>
                {block.is_divergent.then(|| view! { <text class="badge" x=Block::WIDTH - 7.0 y="16">"divergent"</text> })}
            </g>
        }
    };
    view! {
        <svg class="graph" width=graph.width height=graph.height role="group" aria-label="Control-flow graph">
            <marker id="arrowhead" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z" /></marker>
            {graph.edges.iter().map(edge).collect_view()}
            {graph.blocks.iter().map(block).collect_view()}
        </svg>
        <p class="hint">"A solid edge is a branch, and a dashed one falls through. At a divergent block, lanes may go different ways."</p>
    }
    .into_any()
}

/// A smooth path from the first point to the last, drawn towards those between.
fn curve(points: &[(f64, f64)]) -> String {
    let (Some((x, y)), Some((last_x, last_y))) = (points.first(), points.last()) else { return String::new() };
    let bend = |pair: &[(f64, f64)]| {
        format!("Q{} {} {} {}", pair[0].0, pair[0].1, pair[0].0.midpoint(pair[1].0), pair[0].1.midpoint(pair[1].1))
    };
    format!("M{x} {y}{}L{last_x} {last_y}", points[1..].windows(2).map(bend).collect::<String>())
}
