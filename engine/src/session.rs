//! Compiles one source for several panes, reusing what the last request has in common with this one.

use wavebolt_analysis::Listing;
use wavebolt_codegen::Options;
use wavebolt_isa::Origin;
use wavebolt_isa::asm::Stated;
use wavebolt_report::*;

use crate::check::target_for;
use crate::{Compiled, Flags, Source, details, offers};

#[derive(Default)]
pub struct Session {
    parsed: Option<(String, Input)>,
    /// The panes of the last request, if its source was that of `parsed`.
    compiled: Vec<(Pane, Compiled)>,
}

enum Input {
    Ir(Box<Source>),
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
        mut on_step: impl FnMut(Option<usize>),
    ) -> Result<Comparison, Vec<Diagnostic>> {
        if request.panes.len() > MAX_PANES {
            return Err(vec![Diagnostic::general(format!("at most {MAX_PANES} panes can be compared"))]);
        }
        on_step(None);
        let (input, cache) = self.read(request);
        if let Input::Ir(source) = input
            && source.is_unusable()
        {
            return Err(source.diagnostics().to_vec());
        }
        let skip =
            |index| skipped.iter().find(|(pane, _)| *pane == index).map(|(_, why)| Compiled::failed(why.clone()));
        let stand_ins: Vec<_> = (0..request.panes.len()).map(skip).collect();
        for (index, pane) in request.panes.iter().enumerate() {
            if stand_ins[index].is_none() && cached(cache, pane).is_none() {
                on_step(Some(index));
                cache.push((pane.clone(), input.fill(pane, &request.source)));
            }
        }

        on_step(None);
        let panes = request.panes.iter().zip(&stand_ins);
        let panes: Vec<_> = panes.filter_map(|(pane, stand_in)| stand_in.as_ref().or(cached(cache, pane))).collect();
        let mut comparison = wavebolt_analysis::compare(&panes.iter().map(|pane| listing(pane)).collect::<Vec<_>>());
        for ((report, compiled), pane) in comparison.panes.iter_mut().zip(&panes).zip(&request.panes) {
            complete(report, compiled, pane.listing.is_none() && matches!(input, Input::Assembly(_)));
        }
        match input {
            Input::Ir(source) => {
                let target = panes.iter().find_map(|pane| pane.target.as_ref());
                comparison.divergence = target.map(|(target, _)| source.divergence(target)).unwrap_or_default();
                comparison.offers = offers::of_run_lines(&request.source);
            }
            Input::Assembly(stated) => {
                comparison.is_assembly = true;
                comparison.offers = stated.processor.iter().map(|processor| Pane::new(processor.name, "")).collect();
            }
        }
        Ok(comparison)
    }

    /// Works out one view. `on_step` hears that long work is still going on.
    pub fn detail(&mut self, request: &Request, query: &Query, on_step: impl FnMut()) -> Result<Detail, String> {
        let pane = request.panes.get(query.pane).ok_or("There is no such pane.")?;
        let (input, cache) = self.read(request);
        let function = query.function.as_str();
        if let Subject::Graph | Subject::Registers = query.subject {
            if cached(cache, pane).is_none() {
                cache.push((pane.clone(), input.fill(pane, &request.source)));
            }
            let listing = cached(cache, pane).and_then(listing).ok_or("This pane has no code.")?;
            return match query.subject {
                Subject::Graph => wavebolt_analysis::control_flow(listing, function).map(Detail::Graph),
                _ => wavebolt_analysis::register_pressure(listing, function).map(Detail::Registers),
            };
        }
        let (Input::Ir(source), None) = (input, &pane.listing) else {
            return Err("This view needs a pane that compiles IR, and this one holds assembly.".to_owned());
        };
        let options = Options { only_function: Some(function.to_owned()), ..Flags::for_pane(pane)? };
        Ok(match query.subject {
            Subject::Selection => Detail::Selection(details::selection(source, options)),
            Subject::Passes => Detail::Passes(details::passes(source, options, function)),
            _ => Detail::AllTargets(details::all_targets(source, &options, function, on_step)),
        })
    }

    /// Parses the source unless that has been done, and forgets the panes that are gone.
    fn read(&mut self, request: &Request) -> (&Input, &mut Vec<(Pane, Compiled)>) {
        if self.parsed.take_if(|(text, _)| *text != request.source).is_some() {
            self.compiled.clear();
        }
        self.compiled.retain(|(pane, _)| request.panes.contains(pane));
        let (_, input) = self.parsed.get_or_insert_with(|| (request.source.clone(), Input::read(&request.source)));
        (input, &mut self.compiled)
    }
}

impl Input {
    fn read(text: &str) -> Self {
        if text.len() <= MAX_SOURCE_BYTES && wavebolt_isa::asm::is_assembly(text) {
            Self::Assembly(Stated::read(text))
        } else {
            Self::Ir(Box::new(Source::parse(text.as_bytes())))
        }
    }

    /// What a pane shows. `text` is the source.
    fn fill(&self, pane: &Pane, text: &str) -> Compiled {
        let filled = Flags::for_pane(pane).and_then(|options| match (self, &pane.listing) {
            (_, Some(listing)) if listing.len() > MAX_SOURCE_BYTES => {
                Err(format!("the listing is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20))
            }
            (_, Some(listing)) => as_written(listing, &Stated::read(listing), &options),
            (Self::Ir(source), None) => Ok(source.compile(&options)),
            (Self::Assembly(stated), None) => {
                let origins = (1..).zip(text.lines()).map(|(line, _)| Origin::at(line, 1)).collect();
                Ok(Compiled { origins, ..as_written(text, stated, &options)? })
            }
        });
        filled.unwrap_or_else(|message| Compiled::failed(Diagnostic::general(message)))
    }
}

fn as_written(text: &str, stated: &Stated, options: &Options) -> Result<Compiled, String> {
    Ok(Compiled { text: text.to_owned(), target: Some(target_for(stated, options)?), ..Compiled::default() })
}

fn cached<'a>(cache: &'a [(Pane, Compiled)], pane: &Pane) -> Option<&'a Compiled> {
    cache.iter().find(|(known, _)| known == pane).map(|(_, compiled)| compiled)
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
