//! Calls: to functions, and to the intrinsics that concern the launch or the course of the wave.

use wavebolt_ir::{Callee, Op};
use wavebolt_isa::Feature;

use super::operation::Site;
use super::value::{Data, Scalar, one};
use super::{Interpreter, Lanes, Result, Values};
use crate::Skip;
use crate::launch::function_at;
use crate::model::matrix::Product;
use crate::model::memory::{Place, Space};

/// The beginnings of the names of intrinsics that change no value.
const HINTS: [&str; 26] = [
    "amdgcn.s.prefetch",
    "amdgcn.global.prefetch",
    "amdgcn.flat.prefetch",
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
    pub(super) fn call(&mut self, site: &Site, lanes: &Lanes) -> Result<Values> {
        match site.op {
            Op::Call(Callee::Intrinsic(intrinsic)) => self.intrinsic(intrinsic.name(), site, lanes),
            Op::Call(Callee::Asm(asm)) => self.inline_assembly(asm, site, lanes),
            _ => self.call_functions(site, lanes),
        }
    }

    fn call_functions(&mut self, site: &Site, lanes: &Lanes) -> Result<Values> {
        let (inst, module) = (lanes.inst, self.launch.module);
        let count = inst.args().len();
        let callee_of = |lane| {
            if let Op::Call(Callee::Function(callee)) = site.op {
                Some(callee)
            } else {
                function_at(module, lanes.operand(count, lane)[0].known()? as u64)
            }
        };
        let mut calls = lanes
            .active
            .iter()
            .map(|&lane| Some((callee_of(lane)?, lane)))
            .collect::<Option<Vec<_>>>()
            .ok_or(Skip::ExternalCall)?;
        calls.sort_unstable();
        let mut results = Values::default();
        for group in calls.chunk_by(|a, b| a.0 == b.0) {
            let (callee, active) = (&module.functions[group[0].0], group.iter().map(|it| it.1).collect::<Vec<_>>());
            if !callee.has_body() {
                return Err(Skip::ExternalCall);
            }
            if callee.ret != site.ty
                || !callee.params.iter().map(|it| it.ty).eq(site.operand_types[..count].iter().copied())
                || inst.call.as_ref().is_some_and(|it| it.conv != callee.conv)
            {
                return Err(Skip::Undefined("a call that does not match its callee"));
            }
            let wanted = callee.attrs.string("target-features").unwrap_or_default().split(',');
            let mut instructions =
                wanted.filter_map(|it| it.strip_prefix('+')).filter(|it| it.ends_with("insts") || *it == "dpp");
            if instructions.any(|name| Feature::from_name(name).is_some_and(|it| !self.launch.target.has(it))) {
                return Err(Skip::Undefined("a callee needs instructions that the processor lacks"));
            }
            let mut arguments = Vec::new();
            for (values, param) in lanes.operands.iter().zip(&callee.params) {
                let mut argument = values.picked(&active);
                let is_split = |&lane: &usize| !values.is_same_in(lanes.beside(lane));
                if param.attrs.has("inreg") && active.iter().any(is_split) {
                    argument.scalars.fill(Scalar::UNDEFINED);
                }
                arguments.push(argument);
            }
            let returned = self.run(callee, arguments, &active)?;
            results.assign(&active, returned.picked(&active), self.live.len());
        }
        Ok(results.picked(lanes.active))
    }

    fn intrinsic(&mut self, name: &str, site: &Site, lanes: &Lanes) -> Result<Values> {
        if HINTS.iter().any(|hint| name.starts_with(hint)) {
            return Ok(Values::shared(&self.undefined(site)?));
        }
        let Some(own) = name.strip_prefix("amdgcn.") else {
            return match name.trim_end_matches(".inline") {
                "memcpy" | "memmove" | "memset" => {
                    Values::of_each(lanes.active, |lane| self.fill(site, lanes.inst, &lanes.operands(lane), lane))
                }
                "trap" | "debugtrap" | "ubsantrap" => Err(Skip::Undefined("a trap is reached")),
                "stacksave" => Ok(Values::shared(&[self.memory.allocate(0)?])),
                "stackrestore" => lanes.map(|it| {
                    self.memory
                        .is_start_of_object(it[0][0])
                        .then(Data::new)
                        .ok_or(Skip::Undefined("the stack is restored to a place that was not saved"))
                }),
                "returnaddress" | "frameaddress" => Ok(Values::shared(&self.undefined(site)?)),
                "assume" => lanes
                    .map(|it| (it[0][0].needed()? != 0).then(Data::new).ok_or(Skip::Undefined("a false assumption"))),
                _ => site.intrinsic(name, lanes),
            };
        };
        if matches!(own, "s.barrier" | "s.barrier.wait" | "wave.barrier") {
            if own != "wave.barrier" || self.launch.waves() == 1 {
                self.memory.barrier();
            }
            return Ok(Values::default());
        }
        if let Some(product) = Product::named(own) {
            let waves = lanes.active.chunk_by(|&a, &b| lanes.wave_of(a) == lanes.wave_of(b));
            let products = waves.map(|wave| self.multiply(&product, site, lanes, lanes.wave_of(wave[0])));
            let mut products = products.collect::<Result<Vec<_>>>()?.into_iter().flatten();
            return Values::of_each(lanes.active, |_| Ok(products.next().unwrap_or_default()));
        }
        let mut is_arithmetic = false;
        let results = Values::of_each(lanes.active, |lane| {
            self.in_lane(own, site, lanes, lane).unwrap_or_else(|| {
                is_arithmetic = true;
                Err(site.not_modelled())
            })
        });
        if is_arithmetic { site.intrinsic(name, lanes) } else { results }
    }

    /// The result of an intrinsic that depends on more than its operands, by its name after `amdgcn.`.
    fn in_lane(&mut self, name: &str, site: &Site, lanes: &Lanes, lane: usize) -> Option<Result<Data>> {
        let first = || lanes.operand(0, lane)[0];
        Some(match name {
            "kill" | "wqm.demote" => first().needed().map(|goes_on| {
                self.live[lane] &= goes_on != 0;
                self.has_ended[lane] |= goes_on == 0 && name == "kill";
                Data::new()
            }),
            "endpgm" => {
                self.has_ended[lane] = true;
                Ok(Data::new())
            }
            "ps.live" => Ok(one(Scalar::exact(self.live[lane]).only_if(self.live[lane] == self.launch.live[lane]))),
            // What a transposing load does to the lanes is not modelled.
            _ if ["ds.read.tr", "ds.load.tr", "global.load.tr"].iter().any(|it| name.starts_with(it)) => {
                self.load_through(site, lanes, lane)
            }
            "live.mask" => Ok(one(Scalar::exact(self.live[lane]))),
            "is.shared" | "is.private" => {
                let space = Place::flat(first().bits as u64, 0).space;
                let wanted = if name == "is.shared" { Space::Lds } else { Space::Private(0) };
                Ok(one(Scalar::exact(space == wanted).only_if(first().is_address() || first().known().is_some())))
            }
            _ => match self.launch.input(name, lane).map(one).or_else(|| self.across_lanes(name, site, lanes, lane)) {
                Some(result) => Ok(result),
                None => self.resource(name, site, lanes, lane)?,
            },
        })
    }
}
