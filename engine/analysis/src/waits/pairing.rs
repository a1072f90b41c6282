//! Pairs waits across panes by what they protect.
//!
//! A wait's subject is the nth memory operation from some IR line. Its counterpart in another pane is the
//! wait that retires that pane's nth operation from the same line, on whichever counter. So one `vmcnt`
//! can be the counterpart of both a `loadcnt` and a `samplecnt`. A wait that no register calls for (at a
//! function's entry, in a fence) is also paired by its own IR line.

use std::cmp::Reverse;
use std::mem::discriminant;

use rustc_hash::FxHashMap;
use wavebolt_isa::{Counter, Generation, Opcode, Unit};
use wavebolt_report::{Counterpart, PaneReport, Purpose, Verdict, Wait, WaitDifference};

use super::{Site, Waits, cause};
use crate::assembly::Assembly;

/// How many waits for one operation are weighed against each other. More are paired in order.
const MAX_WEIGHED: usize = 16;

/// For each pane, its waits with their counterparts.
pub fn pair(panes: &[Option<Assembly<'_>>], found: &[Waits]) -> Vec<Vec<Wait>> {
    let indexed = (0..).zip(panes.iter().zip(found.iter().map(|waits| &waits.sites)));
    let indices: Vec<_> =
        indexed.filter_map(|(pane, (assembly, sites))| Some(Index::new(pane, assembly.as_ref()?, sites))).collect();
    let mut waits = vec![Vec::new(); panes.len()];
    for own in &indices {
        waits[own.pane as usize] = (0..own.sites.len()).map(|wait| own.describe(wait, &indices)).collect();
    }
    waits
}

/// Operations of a function that stand for the same thing. Without an IR line, only their unit tells them apart.
type Source = (usize, u32, Option<Unit>);

/// One pane's waits, by each thing that they can be looked up by. Every list is in line order.
struct Index<'a> {
    pane: u32,
    assembly: &'a Assembly<'a>,
    sites: &'a [Site],
    operations: FxHashMap<Source, Vec<usize>>,
    /// By function and operation.
    retiring: FxHashMap<(usize, usize), Vec<usize>>,
    /// By function, the wait's own IR line (`None` at the entry) and counter.
    placed: FxHashMap<(usize, Option<u32>, Counter), Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(pane: u32, assembly: &'a Assembly<'a>, sites: &'a [Site]) -> Self {
        let (operations, retiring, placed) = Default::default();
        let mut index = Self { pane, assembly, sites, operations, retiring, placed };
        for (function, body) in assembly.functions.iter().enumerate() {
            for (operation, _) in body.instructions.iter().enumerate().filter(|(_, it)| !it.events.is_empty()) {
                index.operations.entry(index.source(function, operation)).or_default().push(operation);
            }
        }
        for (wait, site) in sites.iter().enumerate() {
            site.retired
                .iter()
                .for_each(|&operation| index.retiring.entry((site.function, operation)).or_default().push(wait));
            if !site.purpose.is_register() {
                index.placed.entry((site.function, index.place(site), site.counter)).or_default().push(wait);
            }
        }
        index
    }

    fn source(&self, function: usize, operation: usize) -> Source {
        let instruction = &self.assembly.functions[function].instructions[operation];
        (
            function,
            instruction.origin,
            instruction.opcode.map(Opcode::unit).filter(|&unit| unit == Unit::Smem && instruction.origin == 0),
        )
    }

    fn place(&self, site: &Site) -> Option<u32> {
        (site.purpose != Purpose::Entry).then_some(self.assembly.lines[site.line as usize].origin)
    }

    fn counter_name(&self, site: &Site) -> &'static str {
        site.counter.name(&self.assembly.target)
    }

    fn describe(&self, wait: usize, indices: &[Index<'_>]) -> Wait {
        let site = &self.sites[wait];
        let function = &self.assembly.functions[site.function];
        let counterpart = |other: &Index<'_>| {
            let twin = other.assembly.function_index(function.name)?;
            let found = self.by_subject(wait, other, twin).or_else(|| self.by_place(wait, other, twin));
            let verdict = match found.map(|found| &other.sites[found]) {
                None => Verdict::OnlyHere,
                Some(theirs) if other.counter_name(theirs) != self.counter_name(site) => Verdict::OtherCounter,
                Some(theirs) if theirs.count != site.count => Verdict::OtherCount,
                Some(_) => Verdict::Same,
            };
            let (here, there) = (&self.assembly.target, &other.assembly.target);
            let cause = (verdict != Verdict::Same).then(|| match found {
                Some(found) => cause::of_pair(site, here, &other.sites[found], there),
                None => {
                    let source = site.subject.map(|subject| self.source(site.function, subject));
                    cause::of_absence(
                        site,
                        here,
                        there,
                        source.is_none_or(|it| other.operations.contains_key(&(twin, it.1, it.2))),
                    )
                }
            });
            Some(Counterpart { pane: other.pane, wait: found.map(|found| found as u32), verdict, cause })
        };
        Wait {
            line: site.line,
            counter: self.counter_name(site).to_owned(),
            count: site.count,
            retires: site.retired.iter().map(|&operation| function.instructions[operation].line).collect(),
            subject: site.subject.map(|subject| function.instructions[subject].line),
            purpose: site.purpose,
            register: site.register.map(|register| register.to_string()),
            basis: site.basis,
            counterparts: indices.iter().filter(|other| other.pane != self.pane).filter_map(counterpart).collect(),
        }
    }

    fn by_subject(&self, wait: usize, other: &Index<'_>, twin: usize) -> Option<usize> {
        let site = &self.sites[wait];
        let (subject, source) = (site.subject?, self.source(site.function, site.subject?));
        let nth = self.operations.get(&source)?.binary_search(&subject).ok()?;
        // The other target may have merged several accesses into fewer.
        let theirs = other.operations.get(&(twin, source.1, source.2))?;
        let candidates = other.retiring.get(&(twin, *theirs.get(nth).or(theirs.last())?))?;
        let rivals = self.retiring.get(&(site.function, subject))?;
        if rivals.len().max(candidates.len()) > MAX_WEIGHED {
            return candidates.get(rivals.binary_search(&wait).ok()?).copied();
        }
        let rivals: Vec<_> =
            rivals.iter().copied().filter(|&rival| self.sites[rival].counter == site.counter).collect();
        let is_alike = |&candidate: &usize| job(other.sites[candidate].counter) == job(site.counter);
        let mut candidates: Vec<_> = candidates.iter().copied().filter(is_alike).collect();
        // A flat access is counted twice, and each of its waits goes with its own kind.
        let folded = site.counter.on(&other.assembly.target);
        if candidates.iter().any(|&candidate| other.sites[candidate].counter == folded) {
            candidates.retain(|&candidate| other.sites[candidate].counter == folded);
        }
        self.choose(wait, &rivals, other, &candidates)
    }

    /// Different paths may each wait for one operation. This is the candidate most like `wait`, unless
    /// it is more like one of the `rivals`, which are this pane's waits for that operation.
    fn choose(&self, wait: usize, rivals: &[usize], other: &Index<'_>, candidates: &[usize]) -> Option<usize> {
        let likeness = |rival: usize, candidate: usize| {
            let (ours, theirs) = (self.sites[rivals[rival]].purpose, other.sites[candidates[candidate]].purpose);
            let needer = |index: &Index<'_>, purpose: Purpose| {
                purpose.line().map(|line| index.assembly.lines[line as usize].origin)
            };
            let is_overwrite = |purpose| matches!(purpose, Purpose::Overwrite(_));
            (
                needer(self, ours) == needer(other, theirs),
                is_overwrite(ours) == is_overwrite(theirs),
                discriminant(&ours) == discriminant(&theirs),
                Reverse(rival.abs_diff(candidate)),
            )
        };
        let own = rivals.binary_search(&wait).ok()?;
        let best = (0..candidates.len()).max_by_key(|&candidate| likeness(own, candidate))?;
        let is_outdone = (0..rivals.len()).any(|rival| likeness(rival, best) > likeness(own, best));
        (!is_outdone).then_some(candidates[best])
    }

    fn by_place(&self, wait: usize, other: &Index<'_>, twin: usize) -> Option<usize> {
        let site = &self.sites[wait];
        let (place, target) = (self.place(site), &other.assembly.target);
        let nth = self.placed.get(&(site.function, place, site.counter))?.binary_search(&wait).ok()?;
        // From gfx12, a missing counter means that the target has no such operations.
        let counter = if target.generation() < Generation::Gfx12 { site.counter.on(target) } else { site.counter };
        other.placed.get(&(twin, place, counter))?.get(nth).copied()
    }
}

/// Counters that track completion can stand in for each other; these two track something else.
fn job(counter: Counter) -> Option<Counter> {
    matches!(counter, Counter::Exp | Counter::X).then_some(counter)
}

/// Groups the wait instructions that are paired with each other, and keeps the groups that differ.
pub fn differences(reports: &[PaneReport]) -> Vec<WaitDifference> {
    type Member = (u32, u32);
    let mut neighbours: FxHashMap<Member, Vec<Member>> = FxHashMap::default();
    let mut members = Vec::new();
    for (pane, report) in (0..).zip(reports) {
        for wait in &report.waits {
            members.push((pane, wait.line));
            neighbours.entry((pane, wait.line)).or_default();
            for (other, twin) in wait.counterparts.iter().filter_map(|it| Some((it.pane, it.wait?))) {
                let twin = (other, reports[other as usize].waits[twin as usize].line);
                neighbours.entry((pane, wait.line)).or_default().push(twin);
                neighbours.entry(twin).or_default().push((pane, wait.line));
            }
        }
    }
    let position = |&(pane, line): &Member| (reports[pane as usize].lines[line as usize].row, pane);
    members.sort_by_cached_key(position);
    let mut differences = Vec::new();
    for first in members {
        let (mut group, mut unvisited) = (Vec::new(), vec![first]);
        while let Some(member) = unvisited.pop() {
            if let Some(more) = neighbours.remove(&member) {
                group.push(member);
                unvisited.extend(more);
            }
        }
        group.sort_by_cached_key(position);
        let waits = group.iter().flat_map(|&(pane, line)| reports[pane as usize].waits_at(line));
        if let Some(verdict) = waits.filter_map(Wait::verdict).max().filter(|&verdict| verdict != Verdict::Same) {
            differences.push(WaitDifference { verdict, members: group });
        }
    }
    differences
}
