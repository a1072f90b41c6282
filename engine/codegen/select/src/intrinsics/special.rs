//! Intrinsics that read the launch's inputs, steer the wave, or need more than one instruction.

use wavebolt_isa::predicate;
use wavebolt_mir::{Feature, Generation, Input, Opcode, Os, PhysReg, space};

use super::{Built, Call, nothing, one};
use crate::build::Builder;
use crate::graph::*;

const POINTERS: [(&str, Input); 6] = [
    ("amdgcn.dispatch.ptr", Input::DispatchPtr),
    ("amdgcn.queue.ptr", Input::QueuePtr),
    ("amdgcn.kernarg.segment.ptr", Input::KernargSegmentPtr),
    ("amdgcn.dispatch.id", Input::DispatchId),
    ("amdgcn.implicit.buffer.ptr", Input::ImplicitBufferPtr),
    ("amdgcn.implicitarg.ptr", Input::ImplicitArgPtr),
];

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn special(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, args) = (self.graph, &call.args[..]);
        if let Some(&(_, input)) = POINTERS.iter().find(|row| row.0 == call.name) {
            let pointer = if input == Input::ImplicitArgPtr { self.implicit_arguments()? } else { self.input(input)? };
            let align = call.inst.ret_attrs().int("align").unwrap_or(4).min(1 << 30) as u32;
            let is_aligned = input != Input::DispatchId && pointer.is(Op::CopyFromReg);
            return one(if is_aligned {
                graph.intern(Op::AssertAlign, &[I64], &[pointer], Attr::Index(align), Flags::empty())
            } else {
                pointer
            });
        }
        let dimension = || usize::from(call.name.bytes().last().unwrap_or(b'x') - b'x');
        match call.name.strip_prefix("amdgcn.").unwrap_or(call.name) {
            "workitem.id.x" | "workitem.id.y" | "workitem.id.z" => one(self.workitem_id(dimension())?),
            "workgroup.id.x" | "workgroup.id.y" | "workgroup.id.z" => one(self.workgroup_id(dimension())?),
            "lds.kernel.id" => one(self.lds_kernel_id()?),
            "wavefrontsize" => one(graph.i32(self.target.wave_size())),
            "wave.id" => {
                self.require("llvm.amdgcn.wave.id", predicate!(isGFX12Plus))?;
                one(self.read_register(PhysReg::ttmps(8, 1), I32, false).with2(Op::BfeU32, 25, 5))
            }
            "cluster.id.x" | "cluster.id.y" | "cluster.id.z" if self.has(Feature::Clusters) => {
                one(self.cluster_id(dimension())?)
            }
            name if name.starts_with("cluster.") && name.contains(".id") => {
                self.require(format_args!("llvm.{}", call.name), predicate!(isGFX1250Plus))?;
                one(self.place_in_cluster(name.contains(".max."), (!name.contains("flat")).then(dimension)))
            }
            "pops.exiting.wave.id" => {
                self.require("llvm.amdgcn.pops.exiting.wave.id", predicate!(isGFX9GFX10))?;
                one(self.issue(
                    call,
                    graph.instr(Opcode::S_MOV_B32_sideeffects).imm(PhysReg::POPS_EXITING_WAVE_ID),
                    &[I32],
                ))
            }
            "reloc.constant" => {
                let symbol = self.symbol(call.text(self.ir, 0).unwrap_or_default(), wavebolt_mir::Reloc::Abs32Lo);
                one(graph.instr(Opcode::S_MOV_B32).imm(symbol).value(I32))
            }
            "is.shared" => one(args[0].halves()[1].compare(Cond::EQ, self.aperture(space::LOCAL)?).late()),
            "is.private" if self.has(Feature::GloballyAddressableScratch) => {
                let difference = args[0].halves()[1] ^ self.scratch_base(PhysReg::FLAT_SCRATCH_BASE_HI);
                one(difference.compare(Cond::ULT, 1 << 26).late())
            }
            "is.private" => one(args[0].halves()[1].compare(Cond::EQ, self.aperture(space::PRIVATE)?).late()),
            "addrspacecast.nonnull" => one(self.cast_address_space(call.inst.operand(0), call.inst.ty, true)?),
            // The branch that uses these makes their instruction.
            "if" | "else" | "loop" => Ok(Some(call.types.iter().map(|&vt| graph.undef(vt)).collect())),
            "kill" | "wqm.demote" => self.end_lanes(call),
            "exp" | "exp.compr" | "exp.row" => self.export_values(call),
            "interp.p1" => {
                let opcode = if self.has(Feature::LdsBanks16) {
                    Opcode::V_INTERP_P1_F32_16bank
                } else {
                    Opcode::V_INTERP_P1_F32
                };
                let instr = graph.instr(opcode).arg(args[0]).input(PhysReg::M0, args[3]);
                one(self.issue(
                    call,
                    instr.fields(|fields| {
                        (fields.channel, fields.attribute) = (call.number(1) as u8, call.number(2) as u8)
                    }),
                    &[F32],
                ))
            }
            "rsq.clamp" if self.has(Feature::Gfx8Insts) => {
                let largest = args[0].like(call.vt().infinity() - 1);
                one(args[0].apply(Op::Rsq).with(Op::FMinNum, largest).with(Op::FMaxNum, -largest))
            }
            "s.barrier" if self.target.generation() >= Generation::Gfx12 => {
                for opcode in [Opcode::S_BARRIER_SIGNAL, Opcode::S_BARRIER_WAIT] {
                    self.issue(call, graph.instr(opcode).imm(-1), &[]);
                }
                nothing()
            }
            name if name.starts_with("r600.read.") && self.target.os() != Os::AmdHsa => {
                let quantities = ["r600.read.ngroups.", "r600.read.global.size.", "r600.read.local.size."];
                let Some(quantity) = quantities.iter().position(|prefix| name.starts_with(prefix)) else {
                    return Ok(None);
                };
                let size = self.load_argument(4 * (3 * quantity + dimension()) as u32, I32)?;
                one(if quantity == 2 { size.inner(Op::AssertZext, 16) } else { size })
            }
            "endpgm" => {
                self.issue(call, graph.instr(Opcode::ENDPGM_TRAP), &[]);
                nothing()
            }
            "trap" | "ubsantrap" | "debugtrap" => {
                if let Some(trap) = self.trap_instruction(call.name == "debugtrap")? {
                    self.issue(call, trap, &[]);
                }
                nothing()
            }
            "cs.chain" => self.chain_call(call.id).and_then(|()| nothing()),
            "read_register" | "read_volatile_register" | "write_register" => self.named_register(call),
            _ => Ok(None),
        }
    }

    fn end_lanes(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, keep) = (self.graph, call.args[0]);
        let (mask, ending) = keep.not_operand().map_or((keep, 0), |inverted| (inverted, -1));
        let compared = keep
            .binary(Op::SetCc)
            .filter(|[value, bound]| value.vt() == F32 && bound.is(Op::Const) && crate::constants::is_inline(*bound));
        let instr = match compared {
            _ if call.name.ends_with("demote") => graph.instr(Opcode::SI_DEMOTE_I1).arg(mask).imm(ending),
            Some([value, bound]) => graph
                .instr(Opcode::SI_KILL_F32_COND_IMM_PSEUDO)
                .arg(value)
                .imm(bound.signed_constant().unwrap_or(0) as i64)
                .imm(keep.cond().number()),
            None => graph.instr(Opcode::SI_KILL_I1_PSEUDO).arg(mask).imm(ending),
        };
        self.issue(call, instr, &[]);
        nothing()
    }

    fn export_values(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, args) = (self.graph, &call.args[..]);
        let (is_compressed, is_row) = (call.name.ends_with("compr"), call.name.ends_with("row"));
        if is_compressed {
            self.require("llvm.amdgcn.exp.compr", predicate!(isNotGFX11Plus))?;
        }
        let done_at = if is_compressed { 4 } else { 6 };
        let values = args[2..done_at].iter().map(|value| value.bitcast(F32)).chain([graph.undef(F32); 2]).take(4);
        let opcodes = [[Opcode::EXP, Opcode::EXP_DONE], [Opcode::EXP_ROW, Opcode::EXP_ROW_DONE]];
        let mut instr = graph
            .instr(opcodes[usize::from(is_row)][call.number(done_at) as usize & 1])
            .args(values)
            .fields(|fields| {
                (fields.export_target, fields.export_mask, fields.compressed) =
                    (call.number(0) as u8, call.number(1) as u8, is_compressed);
                fields.valid_mask = !is_row && call.number(done_at + 1) != 0;
            });
        if is_row {
            instr = instr.input(PhysReg::M0, args[7]);
        }
        self.issue(call, instr, &[]);
        nothing()
    }

    /// `None` for a breakpoint with no handler to take it.
    pub fn trap_instruction(&mut self, is_breakpoint: bool) -> wavebolt_mir::Result<Option<Instr<'g>>> {
        let (graph, has_handler) = (self.graph, self.target.os() == Os::AmdHsa && self.has(Feature::TrapHandler));
        Ok(Some(match (is_breakpoint, has_handler) {
            (true, false) => return Ok(None),
            (true, true) => graph.instr(Opcode::S_TRAP).imm(3),
            (false, false) => graph.instr(Opcode::ENDPGM_TRAP),
            _ if self.has(Feature::PrivEnabledTrap2NopBug) => graph.instr(Opcode::SIMULATED_TRAP),
            _ if self.target.generation() >= Generation::Gfx9 => graph.instr(Opcode::S_TRAP).imm(2),
            _ => {
                // The handler cannot find the queue by itself.
                let queue = match self.function.machine.info.options.code_object_version {
                    5.. => {
                        let address = self.implicit_arguments()?.offset_by(200, Flags::NUW);
                        graph.load(I64, graph.entry(), address, Access::constant(I64, 8))
                    }
                    _ => self.input_register(Input::QueuePtr).map_or(graph.constant(I64, 0), |input| input.0),
                };
                graph.instr(Opcode::S_TRAP).imm(2).input(PhysReg::sgprs(0, 2), queue)
            }
        }))
    }

    fn named_register(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let name = call.text(self.ir, 0);
        let vt = call.args.get(1).map_or(call.vt(), |value| value.vt());
        let reg = name
            .and_then(PhysReg::special)
            .filter(|reg| reg.bits() == vt.bits())
            .ok_or_else(|| self.invalid("no register of this size has that name"))?;
        let graph = self.graph;
        match call.args.get(1) {
            Some(&value) => {
                self.ordered(|chain| {
                    graph.intern(
                        Op::CopyToReg,
                        &[CHAIN],
                        &[chain, value],
                        Attr::Register { reg: reg.into(), divergent: false },
                        Flags::empty(),
                    )
                });
                nothing()
            }
            None => one(self.ordered(|chain| graph.instr(Opcode::COPY).imm(reg).chain(chain).value(vt))),
        }
    }
}
