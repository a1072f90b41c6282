//! Reductions of a vector to one lane, and moves of whole subvectors.

use super::{Built, Call, one};
use crate::build::Builder;
use crate::graph::*;
use crate::legality::Legality;

const REDUCTIONS: [(&str, Op); 15] = {
    use Op::*;
    [
        ("add", Add),
        ("mul", Mul),
        ("and", And),
        ("or", Or),
        ("xor", Xor),
        ("smin", SMin),
        ("smax", SMax),
        ("umin", UMin),
        ("umax", UMax),
        ("fadd", FAdd),
        ("fmul", FMul),
        ("fmin", FMinNum),
        ("fmax", FMaxNum),
        ("fminimum", FMinimum),
        ("fmaximum", FMaximum),
    ]
};

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn reduce(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, args) = (self.graph, &call.args[..]);
        match call.name {
            "vector.extract" => return one(args[0].slice(call.number(1), call.vt())),
            "vector.reverse" => {
                return one(graph
                    .build_vector(&(0..call.vt().lanes()).rev().map(|lane| args[0].lane(lane)).collect::<Values>()));
            }
            "vector.insert" => {
                let inserted = call.number(2)..call.number(2) + args[1].vt().lanes();
                let lane = |lane| {
                    if inserted.contains(&lane) { args[1].lane(lane - inserted.start) } else { args[0].lane(lane) }
                };
                return one(graph.build_vector(&(0..call.vt().lanes()).map(lane).collect::<Values>()));
            }
            _ => {}
        }
        let Some(&(_, op)) = REDUCTIONS.iter().find(|row| call.name.strip_prefix("vector.reduce.") == Some(row.0))
        else {
            return Ok(None);
        };
        // A float sum or product starts from a given value, and goes in order.
        let (start, mut vector) = (args.get(1).map(|_| args[0]), args[args.len() - 1]);
        let is_legal = |vt| self.target.is_legal_type(vt);
        if start.is_none() && !is_legal(vector.vt()) {
            let padding = std::iter::repeat(neutral(op, vector.lane(0)));
            vector = graph.build_vector(
                &vector
                    .lanes()
                    .chain(padding)
                    .take(vector.vt().lanes().next_power_of_two() as usize)
                    .collect::<Values>(),
            );
        }
        while start.is_none() && vector.vt().lanes().is_power_of_two() && vector.vt().lanes() > 2 {
            let half = vector.vt().vector(vector.vt().lanes() / 2);
            if is_legal(vector.vt()) && !graph.has_operation(op, half) {
                break;
            }
            vector = vector.slice(0, half).with(op, vector.slice(half.lanes(), half));
        }
        Ok(start.into_iter().chain(vector.lanes()).reduce(|so_far, lane| so_far.with(op, lane)).map(|it| it.alone()))
    }
}

/// The value, of the type of `like`, that leaves the other operand of `op` as it is.
fn neutral(op: Op, like: Value<'_>) -> Value<'_> {
    match op {
        Op::Mul => like.like(1),
        Op::And | Op::UMin => like.like(-1),
        Op::SMin => like.like(like.vt().sign_bit() - 1),
        Op::SMax => like.like(like.vt().sign_bit()),
        Op::FMinNum | Op::FMaxNum => like.like(like.vt().quiet_nan()),
        Op::FMinimum => like.like(f64::INFINITY),
        Op::FMaximum => like.like(f64::NEG_INFINITY),
        _ => like.like(0),
    }
}
