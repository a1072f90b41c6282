//! The exec mask: lane by lane at one moment, and along the whole run.

use leptos::prelude::*;
use wavebolt_report::Recording;

use super::Moment;

/// A longer run is drawn from evenly spaced moments.
const MAX_COLUMNS: usize = 400;

/// A helper runs although it was off at the start, for whole quad or whole wave mode.
pub fn status(recording: &Recording, at: usize, lane: usize) -> &'static str {
    match [recording.exec(at), recording.live].map(|mask| mask >> lane & 1 == 1) {
        [true, true] => "on",
        [true, false] => "helper",
        [false, true] => "waiting",
        [false, false] => "off",
    }
}

pub fn mask(Moment { run, at, lane }: Moment) -> AnyView {
    let recording = &run.read_value().recording;
    let (width, end) = (recording.wave_size as usize, recording.steps.len());
    let cell = |own: usize| {
        let status = move || status(&run.read_value().recording, at.get(), own);
        view! {
            <button class=move || format!("lane {}", status()) aria-label=move || format!("Lane {own}: {}", status()) aria-pressed=move || (lane.get() == own).to_string() on:click=move |_| lane.set(own)>
                {own.to_string()}
            </button>
        }
    };
    let summary = move || {
        let recording = &run.read_value().recording;
        let exec = recording.exec(at.get());
        let helpers = match (exec & !recording.live).count_ones() {
            0 => String::new(),
            count => format!(", {count} as helpers"),
        };
        format!("{exec:#0digits$x} · {} of {width} lanes on{helpers}", exec.count_ones(), digits = 2 + width / 4)
    };
    view! {
        <h3>"Exec mask" <small class="exec">{summary}</small></h3>
        <div class="lanes" role="group" aria-label="Lanes">{(0..width).map(cell).collect_view()}</div>
        <svg class="history" viewBox=format!("0 0 {} {width}", end + 1) preserveAspectRatio="none" role="img" aria-label="The exec mask along the run, with lane 0 at the top">
            <path class="on" d=history(recording, recording.live) />
            <path class="helper" d=history(recording, !recording.live) />
            <path class="cursor" d=move || format!("M{}.5 0v{width}", at.get()) />
        </svg>
        <p class="key">
            <span class="on">"on"</span>
            <span class="helper">"helper"</span>
            <span class="waiting">"masked off for now"</span>
            <span class="off">"never started"</span>
        </p>
    }
    .into_any()
}

/// A path that covers each of `lanes` at the moments when it is on.
fn history(recording: &Recording, lanes: u64) -> String {
    let moments = recording.steps.len() + 1;
    let stride = moments.div_ceil(MAX_COLUMNS);
    let masks: Vec<_> = (0..moments).step_by(stride).map(|at| recording.exec(at) & lanes).collect();
    let (mut path, mut left) = (String::new(), 0);
    for same in masks.chunk_by(|a, b| a == b) {
        let length = same.len() * stride;
        path.extend(
            (0..64).filter(|lane| same[0] >> lane & 1 == 1).map(|lane| format!("M{left} {lane}h{length}v1H{left}z")),
        );
        left += length;
    }
    path
}
