//! Lays the panes' lines out in the rows that the filters leave.

use std::sync::Arc;

use wavebolt_isa::asm::{self, Content, Statement};
use wavebolt_isa::{Os, Target};
use wavebolt_link::Filters;
use wavebolt_report::{LineKind, PaneReport};

use crate::results::Output;

/// Every pane has the same rows, so that they can scroll together. A row counts from 0.
pub struct Table {
    pub output: Arc<Output>,
    filters: Filters,
    /// For each column and row, the assembly line shown there.
    cells: Vec<Vec<Option<u32>>>,
    /// For each of the engine's rows, how many before it are shown.
    shown_before: Vec<u32>,
    /// For each column, where each line starts in the text.
    starts: Vec<Vec<usize>>,
}

/// How one line relates to the line that is being explained.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Awaited,
    Served,
}

impl Table {
    pub fn new(output: Arc<Output>, filters: Filters) -> Self {
        let reports = &output.comparison.panes;
        let is_shown = |kind| match kind {
            LineKind::Directive => filters.show_directives,
            LineKind::Comment => filters.show_comments,
            LineKind::Instruction | LineKind::FunctionLabel | LineKind::BlockLabel => true,
        };
        let all_lines = || reports.iter().flat_map(|report| &report.lines);
        let mut shown_before = vec![0; all_lines().map(|line| line.row as usize + 1).max().unwrap_or(0)];
        all_lines().filter(|line| is_shown(line.kind)).for_each(|line| shown_before[line.row as usize] = 1);
        let mut row_count = 0;
        for slot in &mut shown_before {
            row_count += std::mem::replace(slot, row_count);
        }
        let column = |report: &PaneReport| {
            let mut cells = vec![None; row_count as usize];
            for (index, line) in (0..).zip(&report.lines).filter(|(_, line)| is_shown(line.kind)) {
                cells[shown_before[line.row as usize] as usize] = Some(index);
            }
            cells
        };
        let cells = reports.iter().map(column).collect();
        let starts = reports.iter().map(|report| line_starts(&report.text)).collect();
        Self { output, filters, cells, shown_before, starts }
    }

    pub fn report(&self, column: usize) -> &PaneReport {
        &self.output.comparison.panes[column]
    }

    pub fn columns(&self) -> std::ops::Range<usize> {
        0..self.cells.len()
    }

    pub fn row_count(&self) -> u32 {
        self.cells.first().map_or(0, |cells| cells.len() as u32)
    }

    pub fn line_at(&self, column: usize, row: u32) -> Option<u32> {
        *self.cells[column].get(row as usize)?
    }

    /// The row of a line, or the next one if the line is hidden.
    pub fn row_of(&self, column: usize, line: u32) -> u32 {
        self.shown_before[self.report(column).lines[line as usize].row as usize]
    }

    /// A line without its comment.
    pub fn code(&self, column: usize, line: u32) -> &str {
        let report = self.report(column);
        &report.text[self.starts[column][line as usize]..][..report.lines[line as usize].code_len as usize]
    }

    pub fn target(&self, column: usize) -> Option<Target> {
        let (processor, features) = self.report(column).target.as_ref()?;
        Target::new(Os::Unknown, processor, features).ok()
    }

    /// The instruction at a line, if there is such a line and it holds one.
    pub fn statement(&self, column: usize, line: u32) -> Option<Statement<'_>> {
        self.report(column).lines.get(line as usize).filter(|facts| facts.kind == LineKind::Instruction)?;
        let Content::Instruction(code) = asm::lines(self.code(column, line)).next()?.content else { return None };
        Some(Statement::parse(code, &self.target(column)?))
    }

    /// The operations that a line waits for or should, and the instructions that it is there for.
    pub fn links(&self, column: usize, line: u32) -> Vec<(Link, u32)> {
        let (report, waits) = (self.report(column), self.report(column).waits_at(line));
        let missed = report.findings_at(line).iter().filter_map(|finding| finding.related);
        let awaited = waits.iter().flat_map(|wait| wait.retires.iter().copied()).chain(missed);
        let served = waits
            .iter()
            .map(|wait| wait.purpose.line())
            .chain(report.remarks_at(line).iter().map(|remark| remark.serves));
        let served = served.flatten().filter(|&other| other != line).map(|other| (Link::Served, other));
        served.chain(awaited.map(|other| (Link::Awaited, other))).collect()
    }

    /// The divergent values that an IR line defines, as indices into the comparison's list.
    pub fn divergent_at(&self, origin: u32) -> impl Iterator<Item = u32> {
        (0..)
            .zip(&self.output.comparison.divergence)
            .filter(move |(_, value)| value.line == origin)
            .map(|(index, _)| index)
    }

    /// A line as the filters leave it.
    pub fn line_text(&self, column: usize, line: u32) -> &str {
        if self.filters.show_comments {
            self.report(column).text[self.starts[column][line as usize]..].lines().next().unwrap_or("")
        } else {
            self.code(column, line)
        }
    }

    /// A column's text, with an empty line wherever only other panes have one.
    pub fn text(&self, column: usize) -> String {
        let rows = self.cells[column].iter().map(|cell| cell.map_or("", |line| self.line_text(column, line)));
        rows.collect::<Vec<_>>().join("\n")
    }

    /// The name of the function that a row belongs to.
    pub fn function_at(&self, row: u32) -> Option<&str> {
        let function_in = |column| self.report(column).function_at(self.line_at(column, row)?);
        self.columns().find_map(function_in).map(|function| function.name.as_str())
    }

    /// Each function that some pane compiled, with its first row, from top to bottom.
    pub fn functions(&self) -> Vec<(u32, &str)> {
        let starts = |column| {
            let functions = self.report(column).functions.iter();
            functions.map(move |function| (self.row_of(column, function.lines.start), function.name.as_str()))
        };
        let mut functions: Vec<_> = self.columns().flat_map(starts).collect();
        functions.sort_unstable();
        functions.dedup_by_key(|&mut (_, name)| name);
        functions
    }

    /// The first row that came from an IR line.
    pub fn first_row_from(&self, origin: u32) -> Option<u32> {
        let first_in = |column| {
            let line = self.report(column).lines.iter().position(|line| line.origin == origin)?;
            Some(self.row_of(column, line as u32))
        };
        self.columns().filter_map(first_in).min()
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect()
}
