//! What is drawn beside a listing: arrows from the line being explained, and the counters.

use leptos::prelude::*;
use wavebolt_report::{Counter, LineKind};

use super::pane::Column;
use crate::focus::Focus;
use crate::monaco::LINE_HEIGHT;
use crate::table::Link;
use crate::workspace::Workspace;

/// Where a listing's text begins, in pixels from its left edge.
const TEXT_LEFT: f64 = 55.0;
const MAX_ARROWS: usize = 64;

#[component]
pub fn Arrows(column: Column) -> impl IntoView {
    let focus: Focus = expect_context();
    let arrows = move || {
        let (table, index) = column.content()?;
        let from = column.explained_line()?;
        let y = |line| (f64::from(table.row_of(index, line)) + 0.5) * LINE_HEIGHT;
        let arrow = |&(link, line): &(Link, u32)| {
            let (class, lane, nudge) =
                if link == Link::Awaited { ("awaits", 37.0, -2.0) } else { ("serves", 43.0, 2.0) };
            let (start, end, tip) = (y(from) + nudge, y(line), TEXT_LEFT - 1.0);
            view! { <path class=class d=format!("M{tip} {start}H{lane}V{end}H{tip}m-4 -3l4 3l-4 3") /> }
        };
        Some(table.links(index, from).iter().take(MAX_ARROWS).map(arrow).collect_view())
    };
    view! {
        <svg class="arrows" aria-hidden="true">
            <g transform=move || format!("translate(0 {})", -focus.scroll_top.get())>{arrows}</g>
        </svg>
    }
}

/// The operations outstanding on each counter that the pane's code uses, after each line in view.
#[component]
pub fn Counters(column: Column) -> impl IntoView {
    let Workspace { filters, .. } = expect_context();
    let focus: Focus = expect_context();
    let used = Memo::new(move |_| {
        let (table, index) = column.content().filter(|_| filters.get().show_counters)?;
        let report = table.report(index);
        let is_used = |counter: &&Counter| report.lines.iter().any(|line| line.outstanding[counter.slot] > 0);
        Some(report.counters.iter().filter(is_used).cloned().collect::<Vec<_>>())
    });
    let counter = move |Counter { name, limit, slot }: Counter| {
        let title = name.clone();
        let cells = move || {
            let (table, index) = column.content()?;
            let first = (focus.scroll_top.get() / LINE_HEIGHT) as u32;
            let cell = |row: u32| {
                let line = table.report(index).lines[table.line_at(index, row)? as usize];
                let count = u32::from(line.outstanding[slot]);
                let top = f64::from(row) * LINE_HEIGHT - focus.scroll_top.get();
                (line.kind == LineKind::Instruction && count > 0).then(|| view! {
                    <span class:full=count == limit style=format!("top: {top}px; --share: {}%", 100 * count / limit) title=format!("{title}: {count} of {limit}")>
                        {count}
                    </span>
                })
            };
            Some(
                (first..=first + (focus.viewport_height.get() / LINE_HEIGHT) as u32 + 1)
                    .filter_map(cell)
                    .collect_view(),
            )
        };
        view! {
            <div class="counter" role="group" aria-label=name.clone()>
                <header title=format!("{name} holds at most {limit}")>{name.trim_end_matches("cnt").to_owned()} <small>{format!("/{limit}")}</small></header>
                <div>{cells}</div>
            </div>
        }
    };
    move || {
        used.get()
            .map(|counters| view! { <div class="counters">{counters.into_iter().map(counter).collect_view()}</div> })
    }
}
