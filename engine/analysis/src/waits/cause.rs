//! Derives from the counter model why two targets wait differently for the same thing.

use wavebolt_isa::{Counter, Feature, Generation, Target};
use wavebolt_report::{Basis, Cause, Purpose, Side, Work};

use super::Site;

/// Why `ours` is not the same as `theirs`.
pub fn of_pair(ours: &Site, here: &Target, theirs: &Site, there: &Target) -> Cause {
    let sides = [(ours, here, there, Side::There), (theirs, there, here, Side::Here)];
    let apart = sides.iter().find_map(|&(site, own, other, side)| counted_apart(site, own, other, side));
    let by_basis = |(site, side): (&Site, Side)| match site.basis {
        Basis::OutOfOrder(_) => Some(Cause::OutOfOrder(side)),
        Basis::Join => Some(Cause::Join(side)),
        _ => None,
    };
    let stricter = if ours.count < theirs.count { (ours, Side::Here) } else { (theirs, Side::There) };
    apart.unwrap_or_else(|| match () {
        _ if ours.count != theirs.count => by_basis(stricter).unwrap_or(Cause::Schedule),
        _ if ours.counter == theirs.counter => Cause::Renamed,
        _ if ours.work != theirs.work => Cause::NoOperation,
        _ if ours.counter == ours.work => Cause::CountedApart(Side::Here, work(ours.work), work(theirs.counter)),
        _ => Cause::CountedApart(Side::There, work(ours.work), work(ours.counter)),
    })
}

/// Why the other target has no wait like `site`. `has_operation` says whether it has the subject.
pub fn of_absence(site: &Site, here: &Target, there: &Target, has_operation: bool) -> Cause {
    let is_shared = site.work != site.counter && site.work.on(there) != site.counter.on(there);
    match site.counter {
        Counter::Exp
            if has_operation && here.generation() == Generation::Gfx6 && there.generation() > Generation::Gfx6 =>
        {
            Cause::SourcesHeld
        }
        counter if !counter.exists_on(there) && (site.subject.is_none() || counter == Counter::X) => Cause::NoCounter,
        _ if matches!(site.purpose, Purpose::Barrier(_))
            && there.has(Feature::BackOffBarrier)
            && !here.has(Feature::BackOffBarrier) =>
        {
            Cause::BarrierBacksOff
        }
        _ if !has_operation => Cause::NoOperation,
        _ if is_shared => Cause::CountedApart(Side::There, work(site.work), work(site.counter)),
        _ => Cause::NotNeeded,
    }
}

/// Finds work that shares the subject's counter on `own`, and has another on `other`, which is `side`.
fn counted_apart(site: &Site, own: &Target, other: &Target, side: Side) -> Option<Cause> {
    let is_apart = |kind: &Counter| kind.on(own) == site.work.on(own) && kind.on(other) != site.work.on(other);
    let kind = Counter::ALL.into_iter().filter(|&kind| site.company >> kind as u8 & 1 != 0).find(is_apart)?;
    Some(Cause::CountedApart(side, work(site.work), work(kind)))
}

fn work(counter: Counter) -> Work {
    Work::ALL[counter as usize]
}
