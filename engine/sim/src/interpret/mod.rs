//! The interpreter: runs IR as written, for all the lanes of a workgroup together. It shares nothing with the
//! code generator but the parser.

mod access;
mod arithmetic;
mod call;
mod constant;
mod cross_lane;
mod float;
pub mod memory;
mod operation;
mod order;
mod resource;
pub mod value;

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavebolt_ir::{BlockId, Flags, Function, GlobalId, Inst, InstId, Op, Value};

use self::constant::{is_in_range, keep_promises};
use self::memory::Memory;
use self::operation::Site;
use self::order::Order;
use self::value::{Data, Scalar, leaves};
use crate::Skip;
use crate::launch::Launch;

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
    has_ended: Vec<bool>,
    /// How many instructions have run, however many lanes ran each.
    pub instructions: u64,
    /// That of the instruction that ran last.
    pub line: u32,
    steps: u64,
    depth: u32,
    variables: FxHashMap<Option<GlobalId>, Scalar>,
    assumed: Flags,
    asks_for_whole_quads: bool,
}

/// The values of one call of a function: for each lane, or one for all.
type Frame = FxHashMap<Value, Vec<Data>>;

/// An instruction's operands in the lanes that run it.
struct Lanes<'a> {
    inst: &'a Inst,
    operands: SmallVec<[&'a [Data]; 4]>,
    /// In ascending order.
    active: &'a [usize],
    wave_size: usize,
    is_used: bool,
}

impl Lanes<'_> {
    fn operand(&self, index: usize, lane: usize) -> &Data {
        self.operands[index].get(lane).unwrap_or(&self.operands[index][0])
    }

    fn operands(&self, lane: usize) -> SmallVec<[&Data; 4]> {
        (0..self.operands.len()).map(|index| self.operand(index, lane)).collect()
    }

    fn is_active(&self, lane: usize) -> bool {
        self.active.binary_search(&lane).is_ok()
    }

    fn is_immediate(&self, index: usize) -> bool {
        self.inst.intrinsic().is_some_and(|it| it.is_immediate_arg(index))
    }

    fn wave_of(&self, lane: usize) -> Range<usize> {
        lane - lane % self.wave_size..lane - lane % self.wave_size + self.wave_size
    }

    /// An operand that is the same in all the active lanes of this one's wave.
    fn uniform(&self, index: usize, lane: usize) -> Option<u128> {
        let own = self.operand(index, lane);
        own[0]
            .known()
            .filter(|_| self.wave_of(lane).all(|other| self.operand(index, other) == own || !self.is_active(other)))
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

    /// Runs a function in some lanes, given each argument in every lane, and gives every lane's result.
    pub fn run(&mut self, f: &Function, arguments: Vec<Vec<Data>>, active: &[usize]) -> Result<Vec<Data>> {
        let mut frame = Frame::default();
        for ((index, param), mut values) in (0..).zip(&f.params).zip(arguments) {
            values.iter_mut().for_each(|value| keep_promises(&f.cx, param.ty, &param.attrs, value));
            frame.insert(Value::Arg(index), values);
        }
        let (order, mut results) = (Order::new(f), vec![Data::new(); self.live.len()]);
        // Each lane that has not returned: its turn, its next block, its number and the block that it comes from.
        let mut waiting: Vec<(usize, BlockId, usize, BlockId)> =
            active.iter().map(|&lane| (0, f.entry(), lane, f.entry())).collect();
        self.depth += 1;
        while let Some(&(turn, block, ..)) = waiting.iter().min() {
            let mut arrivals: Vec<(usize, BlockId)> =
                waiting.extract_if(.., |it| it.0 == turn).map(|it| (it.2, it.3)).collect();
            arrivals.sort_unstable();
            self.enter(f, &mut frame, block, &arrivals)?;
            let mut active: Vec<usize> = arrivals.iter().map(|it| it.0).collect();
            for id in f.insts(block).filter(|&id| !f[id].is_phi()) {
                if active.is_empty() {
                    break;
                }
                let (inst, outcomes) = (&f[id], self.execute(f, &mut frame, id, &active)?);
                match inst.op {
                    Op::Ret => active.iter().zip(outcomes).for_each(|(&lane, result)| results[lane] = result),
                    _ if inst.is_terminator() => waiting.extend(active.iter().zip(outcomes).map(|(&lane, way)| {
                        let next = inst.blocks()[way[0].bits as usize];
                        (order.turn(block, next), next, lane, block)
                    })),
                    _ => self.define(&mut frame, id, active.iter().copied().zip(outcomes)),
                }
                active.retain(|&lane| !self.has_ended[lane]);
            }
        }
        self.depth -= 1;
        results.iter_mut().for_each(|result| keep_promises(&f.cx, f.ret, &f.ret_attrs, result));
        Ok(results)
    }

    fn define(&self, frame: &mut Frame, id: InstId, values: impl Iterator<Item = (usize, Data)>) {
        let all = frame.entry(id.into()).or_insert_with(|| vec![Data::new(); self.live.len()]);
        values.for_each(|(lane, value)| all[lane] = value);
    }

    fn evaluate_constants(&mut self, f: &Function, frame: &mut Frame, inst: &Inst) -> Result<()> {
        for constant in inst.operands().iter().filter_map(|it| it.as_const()) {
            if let std::collections::hash_map::Entry::Vacant(entry) = frame.entry(constant.into()) {
                entry.insert(vec![self.constant(&f.cx, constant)?]);
            }
        }
        Ok(())
    }

    /// Gives a block's phis their values, all at once.
    fn enter(&mut self, f: &Function, frame: &mut Frame, block: BlockId, arrivals: &[(usize, BlockId)]) -> Result<()> {
        f.phis(block).try_for_each(|phi| self.evaluate_constants(f, frame, &f[phi]))?;
        let incoming = |phi: InstId, &(lane, from): &(usize, BlockId)| {
            let values = &frame[&f[phi].incoming_from(from)?];
            Some((lane, values.get(lane).unwrap_or(&values[0]).clone()))
        };
        let values: Vec<Vec<_>> =
            f.phis(block).map(|phi| arrivals.iter().filter_map(|it| incoming(phi, it)).collect()).collect();
        f.phis(block).zip(values).for_each(|(phi, values)| self.define(frame, phi, values.into_iter()));
        Ok(())
    }

    /// An instruction's result in each active lane. That of a branch is the number of the successor.
    fn execute(&mut self, f: &Function, frame: &mut Frame, id: InstId, active: &[usize]) -> Result<Vec<Data>> {
        let (inst, cx) = (&f[id], &f.cx);
        self.instructions += 1;
        self.line = inst.loc.line;
        self.spend((active.len() * leaves(cx, inst.ty)?.len().max(1)) as u64 + 16)?;
        self.evaluate_constants(f, frame, inst)?;
        let may_approximate =
            (inst.flags | self.assumed).intersects(Flags::AFN | Flags::ARCP) || f.inst_metadata(id, "fpmath").is_some();
        let site = Site {
            cx,
            op: inst.op,
            ty: inst.ty,
            operand_types: inst.operands().iter().map(|&it| f.type_of(it)).collect(),
            rules: self.rules(inst.flags),
            may_approximate,
        };
        let lanes = Lanes {
            inst,
            operands: inst.operands().iter().map(|it| &frame[it][..]).collect(),
            active,
            wave_size: self.launch.target.wave_size() as usize,
            is_used: !f.is_unused(id),
        };
        let way = |index: usize| Ok(value::one(Scalar::exact(index as u64)));
        let mut results = match inst.op {
            Op::Call(_) => self.call(&site, inst, &lanes)?,
            Op::Alloca { allocated, .. } => {
                let largest = active
                    .iter()
                    .try_fold(0, |most, &lane| Ok::<_, Skip>(lanes.operand(0, lane)[0].needed()?.max(most)))?;
                vec![
                    value::one(self.memory.allocate(cx.alloc_size(allocated).saturating_mul(largest as u64))?);
                    active.len()
                ]
            }
            _ => active
                .iter()
                .map(|&lane| {
                    let operands = &lanes.operands(lane);
                    match inst.op {
                        Op::Ret => operands.first().map_or(Ok(Data::new()), |result| site.observed(f.ret, result)),
                        Op::Br => way(0),
                        Op::CondBr => way(1 - operands[0][0].needed()? as usize),
                        Op::Switch => operands[0][0]
                            .needed()
                            .and_then(|_| way(operands.iter().rposition(|it| *it == operands[0]).unwrap_or(0))),
                        Op::Unreachable => Err(Skip::Undefined("unreachable is reached")),
                        Op::Fence(..) => Ok(Data::new()),
                        _ if inst.access().is_some() => self.access(&site, inst, operands, lane, lanes.is_used),
                        _ => site.compute(operands),
                    }
                })
                .collect::<Result<_>>()?,
        };
        let bounds: Vec<u128> = f
            .inst_metadata(id, "range")
            .iter()
            .flat_map(|&node| cx.md_operands(node))
            .filter_map(|&it| cx.md_int(it))
            .map(u128::from)
            .collect();
        for result in &mut results {
            keep_promises(cx, inst.ty, inst.ret_attrs(), result);
            if !bounds.is_empty() {
                result.iter_mut().for_each(|it| {
                    *it = it.only_if(bounds.chunks_exact(2).any(|pair| is_in_range(it.bits, (pair[0], pair[1]))))
                });
            }
        }
        Ok(results)
    }
}
