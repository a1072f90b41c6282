//! Compiles one source for several panes, reusing what the last request has in common with this one.

use wavebolt_analysis::Listing;
use wavebolt_report::{Comparison, Diagnostic, MAX_PANES, Pane, Request};

use crate::{Compiled, Flags, Source};

#[derive(Default)]
pub struct Session {
    parsed: Option<(String, Source)>,
    /// The panes of the last request, if its source was that of `parsed`.
    compiled: Vec<(Pane, Compiled)>,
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
        if self.parsed.take_if(|(text, _)| *text != request.source).is_some() {
            self.compiled.clear();
        }
        let (_, source) =
            self.parsed.get_or_insert_with(|| (request.source.clone(), Source::parse(request.source.as_bytes())));
        if source.is_unusable() {
            return Err(source.diagnostics().to_vec());
        }

        self.compiled.retain(|(pane, _)| request.panes.contains(pane));
        let skip =
            |index| skipped.iter().find(|(pane, _)| *pane == index).map(|(_, why)| Compiled::failed(why.clone()));
        let stand_ins: Vec<_> = (0..request.panes.len()).map(skip).collect();
        for (index, pane) in request.panes.iter().enumerate() {
            if stand_ins[index].is_none() && !self.compiled.iter().any(|(known, _)| known == pane) {
                on_step(Some(index));
                let options = Flags::for_pane(pane).map_err(Diagnostic::general);
                self.compiled
                    .push((pane.clone(), options.map_or_else(Compiled::failed, |options| source.compile(&options))));
            }
        }

        on_step(None);
        let cached = |pane| self.compiled.iter().find(|(known, _)| known == pane).map(|(_, compiled)| compiled);
        let panes = request
            .panes
            .iter()
            .zip(&stand_ins)
            .filter_map(|(pane, stand_in)| stand_in.as_ref().or_else(|| cached(pane)));
        Ok(analyse(&panes.collect::<Vec<_>>()))
    }
}

fn analyse(panes: &[&Compiled]) -> Comparison {
    let listings =
        panes.iter().map(|pane| Some(Listing { text: &pane.text, origins: &pane.origins, target: pane.target? }));
    let mut comparison = wavebolt_analysis::compare(&listings.collect::<Vec<_>>());
    for (report, pane) in comparison.panes.iter_mut().zip(panes) {
        report.functions.clone_from(&pane.functions);
        report.diagnostics.clone_from(&pane.diagnostics);
    }
    comparison
}
