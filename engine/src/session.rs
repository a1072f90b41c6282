//! Compiles one source for several panes, reusing what the last request has in common with this one.

use wavebolt_analysis::Listing;
use wavebolt_codegen::{Cache, Options};
use wavebolt_isa::Origin;
use wavebolt_isa::asm::Stated;
use wavebolt_report::*;

use crate::check::target_for;
use crate::edit::Outline;
use crate::{Compiled, Flags, Source, details, offers};

#[derive(Default)]
pub struct Session {
    parsed: Option<(String, Input)>,
    slots: Vec<Slot>,
}

/// What is kept for one of the last request's panes.
struct Slot {
    pane: Pane,
    /// `None` until it has been filled from the present source.
    compiled: Option<Compiled>,
    functions: Cache,
}

enum Input {
    Ir(Box<Source>, Outline),
    Assembly(Stated),
}

impl Session {
    /// Compiles and compares the panes, or says why the source has nothing to compile.
    ///
    /// The panes in `skipped` are not compiled, and get the diagnostic given. `on_step` hears of each step
    /// before it starts: a pane's index, or `None` for parsing and for comparing.
    pub fn compare(
        &mut self,
        request: &Request,
        skipped: &[(usize, Diagnostic)],
        on_step: impl FnMut(Option<usize>),
    ) -> Result<Comparison, Vec<Diagnostic>> {
        self.compare_until(request, skipped, on_step, || false).expect("it never pauses")
    }

    /// The same, but gives `None` if `should_pause` between two panes. The panes compiled so far are kept.
    pub fn compare_until(
        &mut self,
        request: &Request,
        skipped: &[(usize, Diagnostic)],
        mut on_step: impl FnMut(Option<usize>),
        should_pause: impl Fn() -> bool,
    ) -> Option<Result<Comparison, Vec<Diagnostic>>> {
        if request.panes.len() > MAX_PANES {
            return Some(Err(vec![Diagnostic::general(format!("at most {MAX_PANES} panes can be compared"))]));
        }
        on_step(None);
        let (input, slots) = self.read(request);
        if let Input::Ir(source, _) = input
            && source.is_unusable()
        {
            return Some(Err(source.diagnostics().to_vec()));
        }
        let skip =
            |index| skipped.iter().find(|(pane, _)| *pane == index).map(|(_, why)| Compiled::failed(why.clone()));
        let stand_ins: Vec<_> = (0..request.panes.len()).map(skip).collect();
        let mut has_worked = false;
        for (index, pane) in request.panes.iter().enumerate() {
            if stand_ins[index].is_none() && cached(slots, pane).is_none() {
                if std::mem::replace(&mut has_worked, true) && should_pause() {
                    return None;
                }
                on_step(Some(index));
                input.fill(slots, pane, &request.source);
            }
        }

        on_step(None);
        let panes = request.panes.iter().zip(&stand_ins);
        let panes: Vec<_> = panes.filter_map(|(pane, stand_in)| stand_in.as_ref().or(cached(slots, pane))).collect();
        let mut comparison = wavebolt_analysis::compare(&panes.iter().map(|pane| listing(pane)).collect::<Vec<_>>());
        for ((report, compiled), pane) in comparison.panes.iter_mut().zip(&panes).zip(&request.panes) {
            complete(report, compiled, pane.listing.is_none() && matches!(input, Input::Assembly(_)));
        }
        match input {
            Input::Ir(source, _) => {
                let target = panes.iter().find_map(|pane| pane.target.as_ref());
                comparison.divergence = target.map(|(target, _)| source.divergence(target)).unwrap_or_default();
                comparison.offers = offers::of_run_lines(&request.source);
            }
            Input::Assembly(stated) => {
                comparison.is_assembly = true;
                comparison.offers = stated.processor.iter().map(|processor| Pane::new(processor.name, "")).collect();
            }
        }
        Some(Ok(comparison))
    }

    /// Works out one view. `on_step` hears that long work is still going on.
    pub fn detail(&mut self, request: &Request, query: &Query, on_step: impl FnMut()) -> Result<Detail, String> {
        let pane = request.panes.get(query.pane).ok_or("There is no such pane.")?;
        let (input, slots) = self.read(request);
        let function = query.function.as_str();
        if let Subject::Graph | Subject::Registers | Subject::Run(_) = query.subject {
            input.fill(slots, pane, &request.source);
            let listing = cached(slots, pane).and_then(listing).ok_or("This pane has no code.")?;
            return match (query.subject, input) {
(Subject::Run(trial), Input::Ir(source, _)) => {
let run = source.record(&Flags::for_pane(pane)?, listing.text, function, 0, trial)?;
Ok(Detail::Run(run.into()))
}
(Subject::Run(_), _) => Err("A run takes its inputs from the IR. Put that in the editor, and add this assembly as a pasted listing.".to_owned()),
(Subject::Graph, _) => wavebolt_analysis::control_flow(listing, function).map(Detail::Graph),
_ => wavebolt_analysis::register_pressure(listing, function).map(Detail::Registers),
};
        }
        let (Input::Ir(source, _), None) = (input, &pane.listing) else {
            return Err("This view needs a pane that compiles IR, and this one holds assembly.".to_owned());
        };
        let options = Options { only_function: Some(function.to_owned()), ..Flags::for_pane(pane)? };
        Ok(match query.subject {
            Subject::Selection => Detail::Selection(details::selection(source, options)),
            Subject::Passes => Detail::Passes(details::passes(source, options, function)),
            _ => Detail::AllTargets(details::all_targets(source, &options, function, on_step)),
        })
    }

    /// Parses the source unless that has been done, and leaves one slot for each distinct pane.
    fn read(&mut self, request: &Request) -> (&Input, &mut [Slot]) {
        self.slots.retain(|slot| request.panes.contains(&slot.pane));
        for pane in &request.panes {
            if self.slots.iter().all(|slot| slot.pane != *pane) {
                self.slots.push(Slot { pane: pane.clone(), compiled: None, functions: Cache::default() });
            }
        }
        let earlier = self.parsed.take_if(|(text, _)| *text != request.source);
        let (_, input) = self.parsed.get_or_insert_with(|| (request.source.clone(), Input::read(&request.source)));
        if let Some((_, earlier)) = earlier {
            let edit = match (&earlier, &*input) {
                (Input::Ir(_, old), Input::Ir(_, new)) => old.edit_to(new),
                _ => Default::default(),
            };
            for slot in &mut self.slots {
                slot.compiled = None;
                slot.functions.follow(|name| edit.spares(name), |line| edit.new_line(line));
            }
        }
        (input, &mut self.slots)
    }
}

impl Input {
    fn read(text: &str) -> Self {
        if text.len() <= MAX_SOURCE_BYTES && wavebolt_isa::asm::is_assembly(text) {
            Self::Assembly(Stated::read(text))
        } else {
            let source = Source::parse(text.as_bytes());
            let outline = Outline::of(text, &source);
            Self::Ir(Box::new(source), outline)
        }
    }

    /// Works out what a pane shows, unless that has been done. `text` is the source.
    fn fill(&self, slots: &mut [Slot], pane: &Pane, text: &str) {
        let Some(slot) = slots.iter_mut().find(|slot| slot.pane == *pane && slot.compiled.is_none()) else { return };
        let filled = Flags::for_pane(pane).and_then(|options| match (self, &pane.listing) {
            (_, Some(listing)) if listing.len() > MAX_SOURCE_BYTES => {
                Err(format!("the listing is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20))
            }
            (_, Some(listing)) => as_written(listing, &Stated::read(listing), &options),
            (Self::Ir(source, _), None) => Ok(source.compile_with(&options, Some(&mut slot.functions))),
            (Self::Assembly(stated), None) => {
                let origins = (1..).zip(text.lines()).map(|(line, _)| Origin::at(line, 1)).collect();
                Ok(Compiled { origins, ..as_written(text, stated, &options)? })
            }
        });
        slot.compiled = Some(filled.unwrap_or_else(|message| Compiled::failed(Diagnostic::general(message))));
    }
}

fn as_written(text: &str, stated: &Stated, options: &Options) -> Result<Compiled, String> {
    Ok(Compiled { text: text.to_owned(), target: Some(target_for(stated, options)?), ..Compiled::default() })
}

fn cached<'a>(slots: &'a [Slot], pane: &Pane) -> Option<&'a Compiled> {
    slots.iter().find(|slot| slot.pane == *pane)?.compiled.as_ref()
}

fn listing(compiled: &Compiled) -> Option<Listing<'_>> {
    Some(Listing { text: &compiled.text, origins: &compiled.origins, target: compiled.target.as_ref()?.0 })
}

/// Adds what only the compiler knows. `is_source` says that the pane's text is the source itself.
fn complete(report: &mut PaneReport, compiled: &Compiled, is_source: bool) {
    report.target = compiled.target.as_ref().map(|(_, name)| name.clone());
    report.diagnostics.clone_from(&compiled.diagnostics);
    if !compiled.functions.is_empty() {
        report.functions.clone_from(&compiled.functions);
    }
    if is_source {
        report.diagnostics.extend(report.findings.iter().filter(|it| it.is_error()).map(Finding::diagnostic));
    }
}
