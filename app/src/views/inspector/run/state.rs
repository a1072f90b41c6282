//! What a wave holds at one moment: its place in the code, its counters and its registers.

use leptos::prelude::*;
use wavebolt_report::{RecordedRegister, Step};

use super::{Moment, lanes};
use crate::results::Results;
use crate::workspace::Workspace;

type Format = (&'static str, fn(u32) -> String);

const FORMATS: [Format; 3] = [
    ("Hexadecimal", |bits| format!("{bits:08x}")),
    ("Integer", |bits| bits.cast_signed().to_string()),
    ("Float", |bits| match f32::from_bits(bits) {
        number if number == 0.0 || (0.01..1e6).contains(&number.abs()) => format!("{number:.3}"),
        number => format!("{number:.2e}"),
    }),
];

/// Gives a step's line of assembly.
fn code_reader() -> impl Fn(&Step) -> String {
    let (workspace, results): (Workspace, Results) = (expect_context(), expect_context());
    let (table, column) = (results.table.get(), workspace.inspected());
    move |step| {
        // After an edit, the pane and the run are for a moment those of different sources.
        let table = table
            .as_ref()
            .filter(|it| it.columns().contains(&column) && (step.line as usize) < it.report(column).lines.len());
        table.map_or("", |table| table.code(column, step.line).trim()).to_owned()
    }
}

pub fn instructions(Moment { run, at, .. }: Moment) -> AnyView {
    let (recording, at, code) = (&run.read_value().recording, at.get(), code_reader());
    let row = |label: &'static str, step: Option<&Step>| {
        view! { <dt>{label}</dt> <dd><code>{step.map_or("–".to_owned(), &code)}</code></dd> }
    };
    view! { <dl class="steps">{row("Ran", recording.last_before(at))} {row("Next", recording.steps.get(at))}</dl> }
        .into_any()
}

pub fn counters(Moment { run, at, .. }: Moment) -> AnyView {
    let (recording, at, code) = (&run.read_value().recording, at.get(), code_reader());
    let row = |(index, name): (usize, &String)| {
        let lines: Vec<_> = recording.outstanding(index, at).map(&code).collect();
        let mnemonics: Vec<_> = lines.iter().filter_map(|line| line.split_whitespace().next()).collect();
        let run =
            |same: &[&str]| if same.len() == 1 { same[0].to_owned() } else { format!("{} ×{}", same[0], same.len()) };
        let listed = mnemonics.chunk_by(|a, b| a == b).map(run).collect::<Vec<_>>().join(", ");
        view! { <li class:busy=!lines.is_empty() title=lines.join("\n")><code>{format!("{name} {}", lines.len())}</code> <small>{listed}</small></li> }
    };
    view! {
        <h3>"Outstanding" <small>"oldest first"</small></h3>
        <ul class="outstanding">{recording.counters.iter().enumerate().map(row).collect_view()}</ul>
    }
    .into_any()
}

pub fn registers(Moment { run, at, lane }: Moment) -> AnyView {
    let (format, chosen) = (RwSignal::new(0), RwSignal::new(None));
    let show = move |bits| FORMATS[format.get()].1(bits);
    let is_vector = |register: &RecordedRegister| register.value(0).len() > 1;
    let entry = |(index, register): (u16, &RecordedRegister)| {
        let class = move || {
            let recording = &run.read_value().recording;
            let is_written = recording.last_before(at.get()).is_some_and(|step| step.written.contains(&index));
            let is_read = recording.steps.get(at.get()).is_some_and(|step| step.read.contains(&index));
            format!("register{}{}", if is_written { " written" } else { "" }, if is_read { " read" } else { "" })
        };
        let value = move || {
            let run = run.read_value();
            let values = run.recording.registers[usize::from(index)].value(at.get());
            show(*values.get(lane.get()).unwrap_or(&values[0]))
        };
        view! {
            <button class=class disabled=!is_vector(register) aria-pressed=move || (chosen.get() == Some(index)).to_string() on:click=move |_| chosen.update(|it| *it = (*it != Some(index)).then_some(index))>
                <b>{register.name.clone()}</b> <code>{value}</code>
            </button>
        }
    };
    // Unless one is chosen, the vector register that was last written.
    let every_lane = move || {
        let (recording, at) = (&run.read_value().recording, at.get());
        let register = |index: &u16| &recording.registers[usize::from(*index)];
        let written = recording.steps[..at].iter().rev().flat_map(|step| &step.written).map(register);
        let shown =
            chosen.get().iter().map(register).chain(written).chain(&recording.registers).find(|it| is_vector(it))?;
        let cell = |(lane, &bits): (usize, &u32)| view! { <code class=lanes::status(recording, at, lane) title=format!("Lane {lane}")>{show(bits)}</code> };
        Some(view! {
            <h3>{format!("{} in every lane", shown.name)}</h3>
            <div class="values">{shown.value(at).iter().enumerate().map(cell).collect_view()}</div>
        })
    };
    let option = |(index, format): (usize, &Format)| view! { <option value=index>{format.0}</option> };
    view! {
        <h3>
            "Registers" <small>{move || format!("in lane {}; filled if just written, outlined if read next", lane.get())}</small>
            <select aria-label="Show values as" on:change=move |event| format.set(event_target_value(&event).parse().unwrap_or(0))>
                {FORMATS.iter().enumerate().map(option).collect_view()}
            </select>
        </h3>
        <div class="registers">{(0..).zip(&run.read_value().recording.registers).map(entry).collect_view()}</div>
        {every_lane}
    }
    .into_any()
}
