//! The intrinsics that look at other lanes of the wave.

use wavebolt_ir::IntPredicate;

use super::operation::{Site, compare_integers};
use super::value::{Data, Scalar, Trust, one, regroup};
use super::{Interpreter, Lanes, Result};
use crate::model::lanes::{
    count_below, dpp_enables, dpp_source, dpp8_source, row_permutation_source, swap_sources, swizzle_source,
};
use crate::model::matrix::{Product, Spread};
use crate::model::{atomic, ones};

const PREDICATES: [IntPredicate; 10] = {
    use IntPredicate::*;
    [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
};

impl Interpreter<'_> {
    /// `name` follows `amdgcn.`.
    pub(super) fn across_lanes(&self, name: &str, site: &Site, lanes: &Lanes, lane: usize) -> Option<Data> {
        let (wave, operands) = (lanes.wave_of(lane), lanes.operands(lane));
        let (own, base) = ((lane - wave.start) as u32, wave.start);
        let unknown = || operands.first().map_or_else(Data::new, |it| it.iter().map(|_| Scalar::UNDEFINED).collect());
        // Helper lanes run only where the shader asks for whole quads.
        let is_readable = |other: usize| lanes.is_active(other) && (self.live[other] || self.asks_for_whole_quads);
        let from = |operand, source: Option<u32>| {
            source
                .map(|it| base + it as usize)
                .filter(|&it| wave.contains(&it) && is_readable(it))
                .map_or_else(unknown, |it| Data::from_slice(lanes.operand(operand, it)))
        };
        let (number, uniform) = (
            |index: usize| operands[index][0].known().map(|it| it as u32),
            |index| lanes.uniform(index, lane).map(|it| it as u32),
        );
        let active = || wave.clone().filter(|&it| lanes.is_active(it));
        let has_no_helpers = || active().all(|it| self.live[it]);
        let ballot = |holds: &dyn Fn(usize) -> Option<u128>| {
            let mask = active().try_fold(0, |mask, other| Some(mask | holds(other)? << (other - base)));
            one(mask.filter(|_| has_no_helpers() && site.cx.scalar_bits(site.ty) >= wave.len() as u32))
        };
        let pair = |other| [0, 1].map(|operand| lanes.operand(operand, other)[0]);
        let zeros = || operands[0].iter().map(|_| Scalar::exact(0u8)).collect();
        let dpp = |source: usize, old: &dyn Fn() -> Data| {
            let [control, rows, banks, zeroes_missing] = [1, 2, 3, 4].map(|after| number(source + after).unwrap_or(0));
            match dpp_source(control, own)
                .filter(|&it| lanes.is_active(base + it as usize) && (it as usize) < wave.len())
            {
                _ if !dpp_enables(rows, banks, own) => old(),
                None if zeroes_missing != 0 => zeros(),
                None => old(),
                found => from(source, found),
            }
        };
        Some(match name {
            "readfirstlane" => from(
                0,
                active().next().map(|it| (it - base) as u32).filter(|_| has_no_helpers() || uniform(0).is_some()),
            ),
            "readlane" => from(0, uniform(1)),
            "writelane" if uniform(0).is_none() || uniform(1).is_none_or(|it| it as usize >= wave.len()) => unknown(),
            "writelane" => Data::from_slice(operands[if uniform(1) == Some(own) { 0 } else { 2 }]),
            "ballot" => ballot(&|other| lanes.operand(0, other)[0].known()),
            "inverse.ballot" => one(lanes.uniform(0, lane).map(|mask| mask >> own & 1)),
            "icmp" => ballot(&|other| {
                Some(
                    compare_integers(
                        *PREDICATES.get(number(2)?.checked_sub(32)? as usize)?,
                        site.bits(0),
                        pair(other)[0].known()?,
                        pair(other)[1].known()?,
                    )
                    .into(),
                )
            }),
            "fcmp" => ballot(&|other| {
                site.rules
                    .compare(site.format(0)?, &pair(other), number(2).filter(|it| (1..15).contains(it))? as u8)
                    .known()
            }),
            "mbcnt.lo" | "mbcnt.hi" => one(number(0)
                .zip(number(1))
                .map(|(mask, sum)| sum.wrapping_add(count_below(mask, name == "mbcnt.hi", own)))),
            "update.dpp" => dpp(1, &|| Data::from_slice(operands[0])),
            "mov.dpp" => dpp(0, &unknown),
            "mov.dpp8" => from(0, number(1).map(|it| dpp8_source(it, own))),
            "ds.swizzle" => from(0, number(1).and_then(|it| swizzle_source(it, own))),
            "ds.bpermute" => from(
                1,
                number(0).map(|it| it / 4 % wave.len() as u32).filter(|it| {
                    it / 32 == own / 32 || self.launch.target.generation() < wavebolt_isa::Generation::Gfx10
                }),
            ),
            "permlane16" | "permlanex16" => from(
                1,
                uniform(2).zip(uniform(3)).map(|(low, high)| {
                    row_permutation_source(u64::from(high) << 32 | u64::from(low), name == "permlanex16", own)
                }),
            ),
            "permlane16.var" | "permlanex16.var" => {
                from(1, number(2).map(|it| (own & !15 ^ if name.contains('x') { 16 } else { 0 }) | it & 15))
            }
            "wqm.vote" => {
                let mut quad = (lane & !3..=lane | 3)
                    .map(|other| lanes.is_active(other).then(|| lanes.operand(0, other)[0].known()).flatten());
                one(quad
                    .any(|vote| vote == Some(1))
                    .then_some(1u8)
                    .filter(|_| has_no_helpers() || operands[0][0].known() == Some(1)))
            }
            "permlane64" => from(0, Some(own ^ 32)),
            "permlane16.swap" | "permlane32.swap" => swap_sources(if name == "permlane16.swap" { 16 } else { 32 }, own)
                .into_iter()
                .flat_map(|(operand, source)| from(operand, Some(source)))
                .collect(),
            _ => {
                let (op, bits) =
                    (atomic::named(name.strip_prefix("wave.reduce.")?).filter(|it| !it.is_float())?, site.bits(0));
                let mut values = active().map(|other| lanes.operand(0, other)[0].known().map(|it| it as u64));
                let first = if op == wavebolt_ir::RmwOp::Sub { Some(0) } else { values.next()? };
                one(values
                    .fold(first, |sum, value| Some(atomic::on_integers(op, bits, sum?, value?) & ones(bits)))
                    .filter(|_| has_no_helpers()))
            }
        })
    }

    /// A matrix product's results for the lanes of one wave.
    pub(super) fn multiply(
        &self,
        product: &Product,
        site: &Site,
        lanes: &Lanes,
        wave: std::ops::Range<usize>,
    ) -> Result<Vec<Data>> {
        let matrices: Vec<usize> = (0..site.operand_types.len()).filter(|&index| !lanes.is_immediate(index)).collect();
        let options: Vec<bool> = (0..site.operand_types.len())
            .filter(|&index| lanes.is_immediate(index))
            .map(|index| lanes.operand(index, 0)[0].bits != 0)
            .collect();
        let (&[a, b, c], Some(product)) = (&matrices[..], product.with_options(&options)) else {
            return Err(site.not_modelled());
        };
        if !wave.clone().all(|lane| lanes.is_active(lane)) {
            return Err(crate::Skip::Undefined("a matrix product with lanes switched off"));
        }
        let spread = |operand: usize| -> Option<Spread> {
            wave.clone()
                .map(|lane| {
                    regroup(lanes.operand(operand, lane), site.bits(operand), 32)
                        .iter()
                        .map(|it| it.known().map(|bits| bits as u32))
                        .collect()
                })
                .collect()
        };
        let Some(((a, b), c)) = spread(a).zip(spread(b)).zip(spread(c)) else {
            return Ok(vec![self.undefined(site)?; wave.len()]);
        };
        let scalar = |(index, scalar): (usize, Scalar)| match site.result_format().or(product.result_format()) {
            _ if !product.defines(index, a[0].len()) => Scalar::UNDEFINED,
            Some(format) if format.decode(scalar.bits as u64).is_nan() => {
                Scalar { trust: Trust::Near { format, error: 0.0 }, ..scalar }
            }
            _ => scalar,
        };
        let lane = |dwords: Vec<u32>| {
            let whole: Data = dwords.into_iter().map(Scalar::exact).collect();
            regroup(&whole, 32, site.result_bits()).into_iter().enumerate().map(scalar).collect()
        };
        Ok(product.apply([&a, &b, &c]).into_iter().map(lane).collect())
    }
}
