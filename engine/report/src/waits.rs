//! What each wait protects, and how it compares with the other panes.

use serde::{Deserialize, Serialize};

/// A wait on one counter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub line: u32,
    /// As the assembly spells it: `vmcnt`, `samplecnt`.
    pub counter: String,
    /// How many operations may still be outstanding afterwards.
    pub count: u32,
    /// The lines of the operations that it retires, on any path.
    pub retires: Vec<u32>,
    /// The line of the one among them that settles the count.
    pub subject: Option<u32>,
    pub purpose: Purpose,
    /// The register that the purpose is about.
    pub register: Option<String>,
    pub basis: Basis,
    /// One for each other pane that has this function.
    pub counterparts: Vec<Counterpart>,
}

/// Why a wait is where it is. Each number is the line of the instruction concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// The instruction reads a register that a retired operation writes.
    Read(u32),
    /// The instruction writes a register that a retired operation still uses.
    Overwrite(u32),
    /// A fence, or an atomic or volatile access, orders memory here.
    Ordering(Option<u32>),
    Barrier(u32),
    /// Control leaves the function, by a call or a return, or by running on into a shader's epilog.
    Exit(Option<u32>),
    /// The function has just been entered, and the caller may have operations outstanding.
    Entry,
    /// The source asks for it.
    Explicit,
    /// The code shows no need for it.
    Unexplained,
}

/// Why a wait has its count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Basis {
    /// That many operations were issued after the subject.
    Later,
    /// Paths meet on which different numbers were, and the fewest count.
    Join,
    /// The operation at this line may complete out of order.
    OutOfOrder(u32),
    /// More were issued than the instruction can say.
    Limit,
    /// Its purpose is not one register, so it waits for everything.
    Everything,
    /// This count would do for every register.
    Stricter(u32),
}

/// The wait that protects the same thing in another pane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterpart {
    pub pane: u32,
    /// An index into that pane's waits; `None` if it has no such wait.
    pub wait: Option<u32>,
    pub verdict: Verdict,
    /// `None` if they are the same.
    pub cause: Option<Cause>,
}

/// How a wait compares with its counterpart, from the least to the most notable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Verdict {
    Same,
    OtherCount,
    OtherCounter,
    OnlyHere,
}

/// Why a wait differs from its counterpart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Renamed,
    /// That side has a counter for each of two kinds of work, where the other has one for both.
    CountedApart(Side, Work, Work),
    OutOfOrder(Side),
    Join(Side),
    /// The two targets issue different operations between the subject and the wait.
    Schedule,
    NoCounter,
    /// Only this target keeps a memory operation's source registers busy.
    SourcesHeld,
    BarrierBacksOff,
    NoOperation,
    NotNeeded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Here,
    There,
}

/// What some target has a counter for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    Loads,
    Lds,
    Exports,
    Stores,
    Samples,
    Rays,
    Scalar,
    Translations,
}

/// A group of paired waits that are not all the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaitDifference {
    pub verdict: Verdict,
    /// The pane and line of each wait in the group, topmost first.
    pub members: Vec<(u32, u32)>,
}

/// A counter of a pane's target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counter {
    pub name: String,
    pub limit: u32,
    /// Its place in [`Line::outstanding`](crate::Line::outstanding).
    pub slot: usize,
}

impl Wait {
    /// The strongest difference from any other pane, or `None` if there is nothing to compare with.
    pub fn verdict(&self) -> Option<Verdict> {
        self.counterparts.iter().map(|counterpart| counterpart.verdict).max()
    }

    /// `vmcnt(1)`
    pub fn title(&self) -> String {
        format!("{}({})", self.counter, self.count)
    }

    /// Why it is here, as a sentence. "This" is the instruction at the purpose's line.
    pub fn reason(&self) -> String {
        let register = self.register.as_deref().unwrap_or("a register");
        match self.purpose {
            Purpose::Read(_) => format!("Needed by this, which reads {register}:"),
            Purpose::Overwrite(_) => format!("Needed by this, which overwrites {register} while it is still in use:"),
            Purpose::Ordering(Some(_)) => "A fence or an atomic's ordering: this must come afterwards:".into(),
            Purpose::Ordering(None) => "A fence, or an atomic or volatile access, orders memory here.".into(),
            Purpose::Barrier(_) => "Memory must be settled before this barrier:".into(),
            Purpose::Exit(Some(_)) => "Needed before control leaves the function:".into(),
            Purpose::Exit(None) => "Needed before the shader's epilog takes the results.".into(),
            Purpose::Entry => "The function's entry: waits for whatever the caller left outstanding.".into(),
            Purpose::Explicit => "The source asks for it, by an intrinsic or inline assembly.".into(),
            Purpose::Unexplained if self.retires.is_empty() => {
                "Nothing that this function issued is outstanding here.".into()
            }
            Purpose::Unexplained => "No register calls for it: it may come from a fence or an intrinsic.".into(),
        }
    }

    /// Why it has its count, as a sentence. "This" is the instruction at the basis's line.
    pub fn count_reason(&self) -> Option<String> {
        let Self { count, counter, .. } = self;
        Some(match self.basis {
            Basis::Everything => return None,
            Basis::Later if *count == 0 => format!("The count is 0 because {counter} counts nothing issued later."),
            Basis::Later if *count == 1 => "The count is 1 because one later operation may stay outstanding.".into(),
            Basis::Later => format!("The count is {count} because {count} later operations may stay outstanding."),
            Basis::Join => format!("Paths join before it, and on one only {count} later operations are issued."),
            Basis::Limit => format!("More operations follow than {counter} can name, so it waits for the most it can."),
            Basis::OutOfOrder(_) => "The count must be 0 because this may complete out of order:".into(),
            Basis::Stricter(enough) => format!("It is stricter than any register needs: {counter}({enough}) would do."),
        })
    }

    /// Why it differs from `theirs`, as a sentence. `here` and `there` name the two panes.
    pub fn difference(&self, cause: Cause, theirs: Option<&Wait>, here: &str, there: &str) -> String {
        let named = |side| if side == Side::Here { here } else { there };
        let (counter, other) = (&self.counter, theirs.unwrap_or(self));
        match cause {
            Cause::Renamed => format!("{there} calls this counter {}.", other.counter),
            Cause::CountedApart(side, one, another) => {
                let (apart, one, another) = (named(side), one.name(), another.name());
                format!("{apart} counts {one} apart from {another}, so it can wait for either alone.")
            }
            Cause::OutOfOrder(side) => {
                format!("On {} an operation on this counter may complete out of order, which forces 0.", named(side))
            }
            Cause::Join(side) => {
                format!("On {} paths join here, and the one with fewest operations counts.", named(side))
            }
            Cause::Schedule => format!(
                "The schedules differ: {here} leaves {} later operations outstanding, and {there} leaves {}.",
                self.count, other.count
            ),
            Cause::NoCounter => format!("{there} has no {counter}."),
            Cause::SourcesHeld => {
                format!("{here} reads a memory operation's registers after it issues; {there} does not.")
            }
            Cause::BarrierBacksOff => {
                format!("On {there} a barrier can be interrupted, so memory need not settle first.")
            }
            Cause::NoOperation => format!("{there} has no such memory operation for this IR."),
            Cause::NotNeeded => format!("On {there} another wait covers the operation, or nothing here depends on it."),
        }
    }
}

impl Purpose {
    /// The line of the instruction that needs the wait.
    pub fn line(self) -> Option<u32> {
        match self {
            Self::Read(line) | Self::Overwrite(line) | Self::Barrier(line) => Some(line),
            Self::Exit(line) | Self::Ordering(line) => line,
            Self::Entry | Self::Explicit | Self::Unexplained => None,
        }
    }

    pub fn is_register(self) -> bool {
        matches!(self, Self::Read(_) | Self::Overwrite(_))
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Read(_) => "read",
            Self::Overwrite(_) => "overwrite",
            Self::Ordering(_) => "ordering",
            Self::Barrier(_) => "barrier",
            Self::Exit(_) => "exit",
            Self::Entry => "entry",
            Self::Explicit => "explicit",
            Self::Unexplained => "no visible need",
        }
    }
}

impl Work {
    pub const ALL: [Work; 8] = [
        Self::Loads,
        Self::Lds,
        Self::Exports,
        Self::Stores,
        Self::Samples,
        Self::Rays,
        Self::Scalar,
        Self::Translations,
    ];

    fn name(self) -> &'static str {
        ["loads", "LDS accesses", "exports", "stores", "samples", "ray tests", "scalar loads", "translations"]
            [self as usize]
    }
}
