//! The interpreter: runs IR as written, for all the lanes of a workgroup together. It shares nothing with the
//! code generator but the parser.

mod access;
mod arithmetic;
mod call;
mod constant;
mod cross_lane;
mod float;
mod image;
mod lanes;
pub mod memory;
mod operation;
mod order;
mod remark;
mod resource;
pub mod value;
mod whole_wave;

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use wavebolt_ir::{BlockId, CastOp, Flags, Function, GlobalId, Inst, InstId, Op, Value};
use wavebolt_isa::Feature;

use self::constant::{is_in_range, keep_promises};
use self::lanes::Lanes;
pub use self::lanes::Values;
use self::memory::Memory;
use self::operation::Site;
use self::order::Order;
use self::value::{Data, Scalar, leaves, length, one};
use self::whole_wave::whole_wave_instructions;
use crate::Skip;
use crate::launch::Launch;
use crate::model::notes::{Notes, Showings};

/// In instructions times lanes.
const STEP_LIMIT: u64 = 6_000_000;
const CALL_DEPTH_LIMIT: u32 = 48;
/// The function attributes that stand for fast-math flags on every operation.
const ASSUMPTIONS: [(&str, Flags); 4] = [
    ("no-nans-fp-math", Flags::NNAN),
    ("no-infs-fp-math", Flags::NINF),
    ("no-signed-zeros-fp-math", Flags::NSZ),
    ("unsafe-fp-math", Flags::FAST),
];

type Result<T> = std::result::Result<T, Skip>;

pub struct Interpreter<'a> {
    launch: &'a Launch<'a>,
    pub memory: Memory<'a>,
    /// False for a pixel shader's helper lanes, which compute but have no effects.
    pub live: Vec<bool>,
    pub has_ended: Vec<bool>,
    /// How many instructions have run, however many lanes ran each.
    pub instructions: u64,
    /// That of the instruction that ran last.
    pub line: u32,
    steps: u64,
    depth: u32,
    variables: FxHashMap<Option<GlobalId>, Scalar>,
    pub notes: Notes,
    showings: Showings,
    /// For each function, the order of its blocks and its instructions in whole wave mode.
    plans: FxHashMap<&'a str, Rc<(Order, FxHashSet<InstId>)>>,
    assumed: Flags,
    asks_for_whole_quads: bool,
}

/// One call of a function.
struct Frame {
    values: FxHashMap<Value, Values>,
    /// How many lanes made the call, and how many the workgroup has.
    callers: usize,
    lanes: usize,
}

/// Lanes, with the block that they come from.
type Arrivals = Vec<(BlockId, Vec<usize>)>;

impl Frame {
    fn define(&mut self, value: Value, active: &[usize], picked: Values) {
        let values = self.values.entry(value).or_default();
        if active.len() == self.callers && picked.is_shared() {
            *values = picked
        } else {
            values.assign(active, picked, self.lanes)
        }
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Interpreter<'a> {
        let f = launch.function;
        Interpreter {
            launch,
            memory: Memory::new(&launch.contents),
            live: launch.live.clone(),
            has_ended: vec![false; launch.live.len()],
            instructions: 0,
            line: 0,
            steps: 0,
            depth: 0,
            variables: FxHashMap::default(),
            notes: Notes::default(),
            showings: Showings::default(),
            plans: FxHashMap::default(),
            assumed: ASSUMPTIONS.iter().filter(|it| f.attrs.is_true(it.0)).map(|it| it.1).collect(),
            asks_for_whole_quads: f.all_insts().any(|id| f[id].intrinsic_name() == Some("amdgcn.wqm")),
        }
    }

    fn spend(&mut self, steps: u64) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > STEP_LIMIT || self.depth > CALL_DEPTH_LIMIT { Err(Skip::StepLimit) } else { Ok(()) }
    }

    fn undefined(&self, site: &Site) -> Result<Data> {
        Ok(leaves(site.cx, site.ty)?.iter().map(|_| Scalar::UNDEFINED).collect())
    }

    /// Runs the launch, and gives each lane's result.
    pub fn run_launch(&mut self) -> Result<Values> {
        let (launch, active) = (self.launch, self.launch.active());
        self.run(launch.function, launch.arguments.iter().map(|values| values.picked(&active)).collect(), &active)
    }

    /// Whether the IR has used a variable in LDS.
    pub fn has_used_lds(&self) -> bool {
        !self.variables.is_empty()
    }

    /// Runs a function in some lanes. The arguments are those of these lanes, and the results those of all.
    fn run(&mut self, f: &'a Function, arguments: Vec<Values>, active: &[usize]) -> Result<Values> {
        let mut frame = Frame { values: FxHashMap::default(), callers: active.len(), lanes: self.live.len() };
        for ((index, param), mut values) in (0..).zip(&f.params).zip(arguments) {
            keep_promises(&f.cx, param.ty, &param.attrs, &mut values.scalars);
            if let Some(ty) = param.attrs.ty("byval") {
                values = self.copy_argument(f.cx.alloc_size(ty), &values, active)?;
            }
            frame.define(Value::Arg(index), active, values);
        }
        let plan =
            self.plans.entry(&f.name).or_insert_with(|| Rc::new((Order::new(f), whole_wave_instructions(f)))).clone();
        let (order, whole_wave) = &*plan;
        let mut results = Values::shared(&leaves(&f.cx, f.ret)?.iter().map(|_| Scalar::UNDEFINED).collect::<Data>());
        // The lanes that have not returned, by their turn.
        let mut waiting = BTreeMap::from([(0, (f.entry(), vec![(f.entry(), active.to_vec())]))]);
        self.depth += 1;
        while let Some((_, (block, arrivals))) = waiting.pop_first() {
            self.enter(f, &mut frame, block, &arrivals)?;
            let mut active: Vec<usize> = arrivals.into_iter().flat_map(|it| it.1).collect();
            active.sort_unstable();
            for id in f.insts(block).filter(|&id| !f[id].is_phi()) {
                if active.is_empty() {
                    break;
                }
                if whole_wave.contains(&id) {
                    self.execute_in_whole_waves(f, &mut frame, id, &active, whole_wave)?;
                    continue;
                }
                let (inst, outcomes) = (&f[id], self.execute(f, &mut frame, id, &active)?);
                if inst.op == Op::Ret {
                    results.assign(&active, outcomes, frame.lanes);
                } else if inst.is_terminator() {
                    let way = |index| outcomes.of(index)[0].bits as usize;
                    let mut ways: Vec<_> = active.iter().enumerate().map(|(index, &lane)| (way(index), lane)).collect();
                    ways.sort_by_cached_key(|it| it.0);
                    for group in ways.chunk_by(|a, b| a.0 == b.0) {
                        let next = inst.blocks()[group[0].0];
                        let (_, arrivals) = waiting.entry(order.turn(block, next)).or_insert((next, Arrivals::new()));
                        arrivals.push((block, group.iter().map(|it| it.1).collect()));
                    }
                } else {
                    frame.define(id.into(), &active, outcomes);
                }
                if matches!(inst.op, Op::Call(_)) {
                    active.retain(|&lane| !self.has_ended[lane]);
                }
            }
        }
        self.depth -= 1;
        keep_promises(&f.cx, f.ret, &f.ret_attrs, &mut results.scalars);
        Ok(results)
    }

    fn evaluate_constants(&mut self, f: &Function, frame: &mut Frame, inst: &Inst) -> Result<()> {
        for constant in inst.operands().iter().filter_map(|it| it.as_const()) {
            if let Entry::Vacant(entry) = frame.values.entry(constant.into()) {
                entry.insert(Values::shared(&self.constant(&f.cx, constant)?));
            }
        }
        Ok(())
    }

    /// Gives a block's phis their values, all at once.
    fn enter(&mut self, f: &Function, frame: &mut Frame, block: BlockId, arrivals: &Arrivals) -> Result<()> {
        f.phis(block).try_for_each(|phi| self.evaluate_constants(f, frame, &f[phi]))?;
        for (from, lanes) in arrivals {
            let incoming = |phi: InstId| Some((phi, frame.values.get(&f[phi].incoming_from(*from)?)?.picked(lanes)));
            let values: Vec<_> = f.phis(block).filter_map(incoming).collect();
            values.into_iter().for_each(|(phi, values)| frame.define(phi.into(), lanes, values));
        }
        Ok(())
    }

    /// An instruction's result in each active lane. That of a branch is the number of the successor.
    fn execute(&mut self, f: &Function, frame: &mut Frame, id: InstId, active: &[usize]) -> Result<Values> {
        let (inst, cx) = (&f[id], &f.cx);
        self.instructions += 1;
        self.line = inst.loc.line;
        self.spend((active.len() * leaves(cx, inst.ty)?.len().max(1)) as u64 + 16)?;
        self.evaluate_constants(f, frame, inst)?;
        let operand_types = inst.operands().iter().map(|&it| f.type_of(it)).collect();
        let mut site = Site::new(cx, inst.op, inst.ty, operand_types, self.rules(inst.flags));
        site.may_approximate =
            site.rules.flags.intersects(Flags::AFN | Flags::ARCP) || f.inst_metadata(id, "fpmath").is_some();
        let lanes = Lanes {
            inst,
            operands: inst.operands().iter().map(|it| &frame.values[it]).collect(),
            active,
            wave_size: self.launch.target.wave_size() as usize,
            is_used: !f.is_unused(id),
        };
        let way = |index: usize| Ok(one(Scalar::exact(index as u64)));
        let mut results = match inst.op {
            Op::Call(_) => self.call(&site, &lanes)?,
            Op::Alloca { allocated, .. } => {
                let count = |lane| lanes.operand(0, lane)[0].needed();
                let largest = active.iter().try_fold(0, |most, &lane| count(lane).map(|it| it.max(most)))?;
                Values::shared(&[self.memory.allocate(cx.alloc_size(allocated).saturating_mul(largest as u64))?])
            }
            Op::Ret => lanes.map(|it| {
                it.first().map_or(Ok(Data::new()), |result| Ok(Data::from_slice(&site.observed(f.ret, result)?)))
            })?,
            Op::Br => lanes.map(|_| way(0))?,
            Op::CondBr => lanes.map(|it| way(1 - it[0][0].needed()? as usize))?,
            Op::Switch => {
                lanes.map(|it| it[0][0].needed().and(way(it.iter().rposition(|case| *case == it[0]).unwrap_or(0))))?
            }
            Op::Unreachable => return Err(Skip::Undefined("unreachable is reached")),
            Op::Fence(..) => Values::default(),
            _ if inst.access().is_some() => self.access_in_all(&site, &lanes)?,
            Op::Cast(CastOp::AddrSpaceCast) if site.needs_aperture() && !self.launch.has_apertures() => {
                return Err(Skip::Undefined("a cast needs an input that the attributes refuse"));
            }
            Op::Cast(CastOp::AddrSpaceCast) if self.launch.target.has(Feature::GloballyAddressableScratch) => {
                Values::of_each(active, |lane| {
                    Ok(site.with_lane(site.compute(&lanes.operands(lane))?, lane % lanes.wave_size))
                })?
            }
            Op::Cast(CastOp::BitCast) => lanes.map(|operands| site.compute(operands))?,
            Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::GetElementPtr { .. } => {
                lanes.map_elements(length(cx, inst.ty), |inputs| site.on_scalars(inputs))?
            }
            _ => lanes.map(|operands| site.compute(operands))?,
        };
        let bounds: Vec<u128> = f
            .inst_metadata(id, "range")
            .iter()
            .flat_map(|&node| cx.md_operands(node))
            .filter_map(|&it| cx.md_int(it))
            .map(u128::from)
            .collect();
        keep_promises(cx, inst.ty, inst.ret_attrs(), &mut results.scalars);
        for it in results.scalars.iter_mut().filter(|_| !bounds.is_empty()) {
            *it = it.only_if(bounds.chunks_exact(2).any(|pair| is_in_range(it.bits, (pair[0], pair[1]))));
        }
        Ok(results)
    }
}
