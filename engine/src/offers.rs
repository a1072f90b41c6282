//! The panes that an LLVM test's `RUN:` lines ask for.

use wavebolt_isa::{Os, Processor};
use wavebolt_report::Pane;

const MAX_OFFERS: usize = 32;

pub fn of_run_lines(source: &str) -> Vec<Pane> {
    let (mut panes, mut command) = (Vec::new(), String::new());
    let comments = source.lines().filter_map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix(';'));
    for text in comments.filter_map(|comment| comment.trim_start_matches([';', ' ', '\t']).strip_prefix("RUN:")) {
        command.push(' ');
        command.push_str(text.trim_end().trim_end_matches('\\'));
        if !text.trim_end().ends_with('\\') {
            let pane = std::mem::take(&mut command).split('|').find_map(of_command);
            panes.extend(pane.filter(|pane| panes.len() < MAX_OFFERS && !panes.contains(pane)));
        }
    }
    panes
}

/// `None` unless it runs llc for amdgcn. A flag that we do not know stays, so that the pane says so.
fn of_command(command: &str) -> Option<Pane> {
    let mut words = command.split_whitespace().skip_while(|&word| word != "llc");
    words.next()?;
    let (mut processor, mut flags, mut os) = (None, Vec::new(), Os::Unknown);
    while let Some(word) = words.next() {
        let flag = word.trim_start_matches('-');
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("o" | ">" | "2>", "") => _ = words.next(),
            _ if word.contains(['%', '<', '>']) || word == "-" => {}
            ("mcpu", "") => processor = words.next(),
            ("mcpu", name) => processor = Some(name),
            ("mtriple" | "march", name) if name.starts_with("r600") => return None,
            (name, value) => {
                os = if name == "mtriple" { Os::from_triple(value) } else { os };
                flags.push(word);
            }
        }
    }
    Some(Pane::new(processor.unwrap_or(Processor::default_for(os == Os::AmdHsa).name), &flags.join(" ")))
}
