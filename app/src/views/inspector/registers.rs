//! Plots of the live registers along a function.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wavebolt_report::{FilePressure, Pressure};
use web_sys::{Element, MouseEvent};

use crate::workspace::Workspace;

/// The plot's size in its own units, and the room for labels on its right.
const WIDTH: f64 = 400.0;
const HEIGHT: f64 = 150.0;
const LABELS: f64 = 92.0;
/// Longer code is drawn by the peak of each run of instructions.
const MAX_COLUMNS: usize = 800;

pub fn plot(pressure: &Pressure) -> AnyView {
    let plots: Vec<_> =
        pressure.files.iter().filter(|file| !file.live.is_empty()).map(|file| of_file(file, &pressure.lines)).collect();
    let hint = "These are the registers that the code itself goes on to read. The allocation can be larger, for tuples, gaps and values that a call or a return passes on.";
    view! { {plots} {super::note(hint)} }.into_any()
}

fn of_file(file: &FilePressure, lines: &[u32]) -> AnyView {
    let Workspace { place, .. } = expect_context();
    let choose = super::line_chooser();
    let (at_peak, peak) = file.live.iter().copied().enumerate().rev().max_by_key(|&(_, live)| live).unwrap_or_default();
    let step = file.steps.iter().find(|step| step.0 >= peak);
    // The step above the peak is shown unless that would flatten the plot.
    let top = f64::from(step.map(|step| step.0).filter(|&most| most <= 6 * peak.max(4)).unwrap_or(peak).max(4)) * 1.12;
    let count = lines.len() as f64;
    let (x, y) =
        (move |index: usize| index as f64 / count * WIDTH, |live: u32| HEIGHT - f64::from(live) / top * HEIGHT);
    let run = lines.len().div_ceil(MAX_COLUMNS);
    let column = |(index, live): (usize, &[u32])| {
        format!("V{:.1}H{:.1}", y(live.iter().copied().max().unwrap_or(0)), x(index * run + live.len()))
    };
    let area = format!("M0 {HEIGHT}{}V{HEIGHT}z", file.live.chunks(run).enumerate().map(column).collect::<String>());
    let threshold = |&(most, waves): &(u32, u32)| {
        view! {
            <path class="step" d=format!("M0 {:.1}H{WIDTH}", y(most)) />
            <text x=WIDTH + 6.0 y=y(most) + 3.5>{format!("≤{most}: {waves} waves")}</text>
        }
    };
    let (peak_line, lines) = (lines[at_peak], StoredValue::new(lines.to_vec()));
    let on_click = move |event: MouseEvent| {
        let Some(bounds) = event.target().map(|it| it.unchecked_into::<Element>().get_bounding_client_rect()) else {
            return;
        };
        let index = ((f64::from(event.client_x()) - bounds.left()) / bounds.width() * count) as usize;
        let line = lines.read_value().get(index).copied();
        line.into_iter().for_each(choose);
    };
    let cursor = move || {
        Some(format!("M{:.1} 0V{HEIGHT}", x(lines.read_value().binary_search(&place.line.get()?).ok()?) + x(1) / 2.0))
    };
    view! {
        <figure class="plot">
            <figcaption>
                <strong>{file.name.clone()}</strong>
                <button class="place" on:click=move |_| choose(peak_line)>{format!("Peak of {peak}")}</button>
                <small>{step.map(|(most, waves)| format!("up to {most} allow {waves} waves"))}</small>
            </figcaption>
            <svg viewBox=format!("0 0 {} {}", WIDTH + LABELS, HEIGHT + 1.0) role="img" aria-label=format!("Live {}", file.name)>
                <rect class="field" width=WIDTH height=HEIGHT on:click=on_click />
                <path class="area" d=area />
                {file.steps.iter().filter(|step| f64::from(step.0) < top).map(threshold).collect_view()}
                <circle cx=x(at_peak) + x(1) / 2.0 cy=y(peak) r="3" />
                <path class="cursor" d=cursor />
            </svg>
        </figure>
    }
    .into_any()
}
