//! Calls: to functions, and to the intrinsics that concern the launch or the course of the wave.

use wavebolt_ir::{Callee, Inst, Op};

use super::operation::Site;
use super::value::{Data, Scalar, one};
use super::{Interpreter, Lanes, Result};
use crate::Skip;
use crate::model::matrix::Product;
use crate::model::memory::{PRIVATE_APERTURE, SHARED_APERTURE};

/// The beginnings of the names of intrinsics that change no value.
const HINTS: [&str; 23] = [
    "lifetime.",
    "experimental.noalias",
    "dbg.",
    "donothing",
    "sideeffect",
    "fake.use",
    "prefetch",
    "invariant.",
    "experimental.convergence",
    "amdgcn.sched.",
    "amdgcn.iglp",
    "amdgcn.s.wait",
    "amdgcn.s.setprio",
    "amdgcn.s.sleep",
    "amdgcn.s.nop",
    "amdgcn.s.sendmsg",
    "amdgcn.s.ttrace",
    "amdgcn.s.incperf",
    "amdgcn.s.decperf",
    "amdgcn.s.dcache",
    "amdgcn.buffer.wb",
    "amdgcn.s.barrier.signal",
    "amdgcn.unreachable",
];

impl Interpreter<'_> {
    /// The results of a call, for each active lane in order.
    pub(super) fn call(&mut self, site: &Site, inst: &Inst, lanes: &Lanes) -> Result<Vec<Data>> {
        let nothing = || vec![Data::new(); lanes.active.len()];
        match site.op {
            Op::Call(Callee::Intrinsic(intrinsic)) => {
                let name = intrinsic.name();
                if matches!(name, "amdgcn.s.barrier" | "amdgcn.s.barrier.wait" | "amdgcn.wave.barrier") {
                    if name != "amdgcn.wave.barrier" || self.launch.waves() == 1 {
                        self.memory.barrier();
                    }
                    return Ok(nothing());
                }
                if HINTS.iter().any(|hint| name.starts_with(hint)) {
                    return Ok(vec![self.undefined(site)?; lanes.active.len()]);
                }
                if let Some(product) = name.strip_prefix("amdgcn.").and_then(Product::named) {
                    let firsts =
                        lanes.active.chunk_by(|&a, &b| lanes.wave_of(a) == lanes.wave_of(b)).map(|wave| wave[0]);
                    return Ok(firsts
                        .map(|first| self.multiply(&product, site, lanes, lanes.wave_of(first)))
                        .collect::<Result<Vec<_>>>()?
                        .concat());
                }
                lanes.active.iter().map(|&lane| self.intrinsic(name, site, inst, lanes, lane)).collect()
            }
            // With no instructions it only holds code in place, and its outputs are whatever the registers held.
            Op::Call(Callee::Asm(asm))
                if site
                    .cx
                    .text(asm.text)
                    .lines()
                    .all(|line| line.trim().is_empty() || line.trim().starts_with(';')) =>
            {
                Ok(vec![self.undefined(site)?; lanes.active.len()])
            }
            Op::Call(Callee::Asm(_)) => Err(Skip::NotModelled("inline assembly".into())),
            _ => self.call_functions(site, inst, lanes),
        }
    }

    fn call_functions(&mut self, site: &Site, inst: &Inst, lanes: &Lanes) -> Result<Vec<Data>> {
        let count = inst.args().len();
        let callee_of = |lane| {
            if let Op::Call(Callee::Function(callee)) = site.op {
                Some(callee)
            } else {
                self.function_at(lanes.operand(count, lane)[0])
            }
        };
        let mut calls = lanes
            .active
            .iter()
            .map(|&lane| Some((callee_of(lane)?, lane)))
            .collect::<Option<Vec<_>>>()
            .ok_or(Skip::ExternalCall)?;
        calls.sort_unstable();
        let mut results = vec![Data::new(); self.live.len()];
        for group in calls.chunk_by(|a, b| a.0 == b.0) {
            let (callee, active) =
                (&self.launch.module.functions[group[0].0], group.iter().map(|it| it.1).collect::<Vec<_>>());
            if !callee.has_body() {
                return Err(Skip::ExternalCall);
            }
            if callee.ret != site.ty
                || !callee.params.iter().map(|it| it.ty).eq(site.operand_types[..count].iter().copied())
                || inst.call.as_ref().is_some_and(|it| it.conv != callee.conv)
            {
                return Err(Skip::Undefined("a call that does not match its callee"));
            }
            let mut arguments = vec![vec![Data::new(); self.live.len()]; count];
            for (index, param) in callee.params.iter().enumerate() {
                if param.attrs.has("byval") {
                    return Err(Skip::NotModelled("byval".into()));
                }
                for &lane in &active {
                    let is_defined = !param.attrs.has("inreg")
                        || active.iter().all(|&other| lanes.operand(index, other) == lanes.operand(index, lane));
                    arguments[index][lane] =
                        lanes.operand(index, lane).iter().map(|it| it.only_if(is_defined)).collect();
                }
            }
            let mut returned = self.run(callee, arguments, &active)?;
            active.iter().for_each(|&lane| results[lane] = std::mem::take(&mut returned[lane]));
        }
        Ok(lanes.active.iter().map(|&lane| std::mem::take(&mut results[lane])).collect())
    }

    fn intrinsic(&mut self, name: &str, site: &Site, inst: &Inst, lanes: &Lanes, lane: usize) -> Result<Data> {
        let operands = &lanes.operands(lane);
        let Some(own) = name.strip_prefix("amdgcn.") else {
            return match name.trim_end_matches(".inline") {
                "memcpy" | "memmove" | "memset" => self.fill(site, inst, operands, lane),
                "assume" if operands[0][0].needed()? == 0 => Err(Skip::Undefined("a false assumption")),
                "assume" => Ok(Data::new()),
                _ => site.intrinsic(name, operands),
            };
        };
        match own {
            "kill" | "wqm.demote" => {
                let ends = operands[0][0].needed()? == 0;
                self.live[lane] &= !ends;
                self.has_ended[lane] |= ends && own == "kill";
                Ok(Data::new())
            }
            "live.mask" => Ok(one(Scalar::exact(self.live[lane]))),
            "is.shared" => Ok(Self::is_in(operands[0][0], SHARED_APERTURE)),
            "is.private" => Ok(Self::is_in(operands[0][0], PRIVATE_APERTURE)),
            _ => match self.launch.input(own, lane).map(one).or_else(|| self.across_lanes(own, site, lanes, lane)) {
                Some(result) => Ok(result),
                None => self.resource(own, site, lanes, lane).unwrap_or_else(|| site.intrinsic(name, operands)),
            },
        }
    }
}
