//! Float operations with the freedom that the IR leaves to the compiler, as a bound on each result's error.

use smallvec::SmallVec;
use wavebolt_ir::Flags;

use super::value::{Scalar, Trust};
use crate::model::float::{Format, Mode, outcome};

/// How many units in the last place an operation's inputs, and its result, may be off by.
#[derive(Clone, Copy, PartialEq)]
pub struct Slack(pub f64, pub f64);

impl Slack {
    pub const NONE: Slack = Slack(0.0, 0.0);
    pub const ROUNDING: Slack = Slack(0.0, 1.0);
    pub const APPROXIMATE: Slack = Slack(4.0, 4.0);
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub mode: Mode,
    /// Targets without 16-bit instructions keep such values in single precision between operations.
    pub widens_halves: bool,

    pub flags: Flags,
}

/// A value, and the ends and the turning point of the range that it may lie in.
type Samples = SmallVec<[f64; 4]>;

impl Rules {
    fn flushes(self, format: Format) -> bool {
        self.mode.flushes(format) != [false; 2]
    }

    fn excludes(self, value: f64) -> bool {
        self.flags.contains(Flags::NNAN) && value.is_nan() || self.flags.contains(Flags::NINF) && value.is_infinite()
    }

    fn samples(self, format: Format, scalar: Scalar, ulps: f64) -> Option<Samples> {
        let value = format.decode(scalar.bits as u64);
        // Whether a signaling NaN is quieted on the way is not settled.
        if format.is_signaling(scalar.bits as u64) || self.excludes(value) {
            return None;
        }
        let error = match scalar.trust {
            Trust::Exact => (value == 0.0 && self.flags.contains(Flags::NSZ)).then_some(0.0),
            Trust::Near { format: own, error } if own == format => Some(error),
            _ => return None,
        };
        let flushed = (format.is_denormal(value) && self.flushes(format)).then_some(value.abs());
        let widened = (ulps > 0.0 && value != 0.0).then(|| ulps * format.ulp(value));
        let mut samples = Samples::from_slice(&[value]);
        if let Some(error) =
            [error, flushed, widened].into_iter().flatten().reduce(|a, b| a + b).filter(|_| value.is_finite())
        {
            if error > 0.0 {
                samples.extend([value - error, value + error]);
            }
            if value.abs() <= error {
                samples.extend([0.0, -0.0]);
            }
        }
        Some(samples)
    }

    /// What `compute` gives on every combination of samples, the nominal one first.
    fn outcomes<T>(
        self,
        format: Format,
        inputs: &[Scalar],
        ulps: f64,
        compute: impl Fn([f64; 3]) -> T,
    ) -> Option<SmallVec<[T; 4]>> {
        let sample = |index| {
            inputs
                .get(index)
                .map_or_else(|| Some(Samples::from_slice(&[0.0])), |&input| self.samples(format, input, ulps))
        };
        let (all_a, all_b, all_c, mut outcomes) = (sample(0)?, sample(1)?, sample(2)?, SmallVec::new());
        for &a in &all_a {
            for &b in &all_b {
                outcomes.extend(all_c.iter().map(|&c| compute([a, b, c])));
            }
        }
        Some(outcomes)
    }

    /// An operation from floats of one format to a float of another.
    pub fn evaluate(
        mut self,
        [from, to]: [Format; 2],
        inputs: &[Scalar],
        mut slack: Slack,
        compute: impl Fn([f64; 3]) -> f64,
    ) -> Scalar {
        let value_of = |index: usize| {
            inputs
                .get(index)
                .map_or(Some(1.0), |it| Some(from.decode(it.known()? as u64)).filter(|&it| from.is_normal(it)))
        };
        // Most often nothing is left to the compiler.
        if slack == Slack::NONE
            && self.flags.is_empty()
            && !(self.widens_halves && to.bits() == 16)
            && let (Some(a), Some(b), Some(c)) = (value_of(0), value_of(1), value_of(2))
        {
            let bits = to.encode(compute([a, b, c]));
            if to.is_normal(to.decode(bits)) {
                return Scalar::exact(bits);
            }
        }
        if self.flags.intersects(Flags::CONTRACT | Flags::REASSOC) || self.widens_halves && to.bits() == 16 {
            slack.1 += 1.0;
        }
        if self.flags.contains(Flags::REASSOC) {
            slack.0 += 2.0;
        }
        // The approximating instructions have no denormals.
        if slack.0 > 0.0 {
            self.mode.denormals = 0;
        }
        let Some(outcomes) = self.outcomes(from, inputs, slack.0, compute) else { return Scalar::UNDEFINED };
        let (bits, is_loose) = (to.encode(outcomes[0]), outcomes.len() > 1 || slack != Slack::NONE);
        let (value, near) =
            (to.decode(bits), |error| Scalar { bits: bits.into(), trust: Trust::Near { format: to, error } });
        if self.excludes(value) {
            return Scalar::UNDEFINED;
        }
        if !value.is_finite() {
            let overflows =
                inputs.iter().all(|input| from.decode(input.bits as u64).is_finite()) && slack != Slack::NONE;
            return near(0.0).only_if(!overflows && outcomes.iter().all(|&other| to.encode(other) == bits));
        }
        if outcomes.iter().any(|other| other.is_nan()) {
            return Scalar::UNDEFINED;
        }
        let spread = outcomes.iter().map(|other| (other - outcomes[0]).abs()).fold(0.0, f64::max);
        let mut error = spread + (slack.1 + f64::from(spread > 0.0)) * to.ulp(value.abs() + spread);
        let may_flush = self.flushes(to) && value.abs() - error < to.smallest_normal() && (value != 0.0 || error > 0.0);
        if may_flush {
            error = error.max(value.abs());
        }
        if may_flush || is_loose || value == 0.0 && self.flags.contains(Flags::NSZ) {
            near(error).only_if(
                (value.abs() + error) * if self.flags.contains(Flags::REASSOC) { 16.0 } else { 1.0 } <= to.largest(),
            )
        } else {
            Scalar::exact(bits)
        }
    }

    /// An operation from floats to an integer, which is defined if all the values that they may have agree on it.
    pub fn decide(self, format: Format, inputs: &[Scalar], compute: impl Fn([f64; 3]) -> Option<u128>) -> Scalar {
        self.outcomes(format, inputs, 0.0, compute)
            .and_then(|all| all[0].filter(|_| all.iter().all(|it| *it == all[0])))
            .into()
    }

    /// `holds` has a bit for each outcome that makes the comparison true.
    pub fn compare(self, format: Format, inputs: &[Scalar], holds: u8) -> Scalar {
        let Some(seen) = self.outcomes(format, inputs, 0.0, |[a, b, _]| outcome(a, b)) else {
            return Scalar::UNDEFINED;
        };
        let seen = seen.into_iter().fold(0, |all, one| all | one);
        // Between less and greater lies equal.
        let seen = seen | u8::from(seen & 6 == 6);
        Scalar::exact(seen & holds != 0).only_if(seen & holds == 0 || seen & !holds == 0)
    }

    /// Changes the sign bit and nothing else.
    pub fn with_sign(self, format: Format, input: Scalar, sign: impl Fn(bool) -> bool) -> Scalar {
        let top = u128::from(format.sign_bit());
        self.moved(
            format,
            Scalar { bits: input.bits & !top | if sign(input.bits & top != 0) { top } else { 0 }, ..input },
        )
    }

    /// A value that is passed on without arithmetic.
    pub fn moved(self, format: Format, input: Scalar) -> Scalar {
        let value = format.decode(input.bits as u64);
        let is_converted = self.widens_halves
            && format.bits() == 16
            && (value.is_nan() || format.is_denormal(value) && self.flushes(format));
        match input.trust {
            _ if self.excludes(value) => Scalar::UNDEFINED,
            Trust::Exact if is_converted || value == 0.0 && self.flags.contains(Flags::NSZ) => {
                Scalar { trust: Trust::Near { format, error: value.abs().max(0.0) }, ..input }
            }
            Trust::Near { format: own, .. } if own != format => Scalar::UNDEFINED,
            _ => input,
        }
    }
}
