//! Loads, stores and atomics: the address space picks the kind of instruction, and the type picks its name.

use wavebolt_ir::RmwOp;
use wavebolt_mir::{Error, Feature, Opcode, PhysReg, RegClass, Role, SubReg, cpol, space};

use super::address::{self, Address};
use super::modifiers::high_half_of;
use crate::addressing::Segment;
use crate::graph::*;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Scalar,
    Lds,
    Flat,
    Global,
    Scratch,
    Buffer,
}

impl Kind {
    fn prefix(self) -> &'static str {
        ["S_", "DS_", "FLAT_", "GLOBAL_", "SCRATCH_", "BUFFER_"][self as usize]
    }
}

fn kind_of(node: Value) -> Kind {
    let (access, has) = (node.access(), |feature| node.target_has(feature));
    let is_half = node.bits() == 16 && node.target().uses_real_true16();
    let is_scalar_size = access.vt.bits() >= 32 || has(Feature::Gfx12Insts) && !is_half;
    let is_scalar = node.is(Op::Load) && node.operands().len() == 2 && !node.is_divergent() && !access.is_atomic();
    match access.space {
        space::LOCAL | space::REGION => Kind::Lds,
        space::PRIVATE if node.target().uses_flat_scratch() => Kind::Scratch,
        space::PRIVATE => Kind::Buffer,
        space::FLAT => Kind::Flat,
        _ if is_scalar && is_scalar_size && access.suits_scalar_unit() && access.align >= access.vt.bytes().min(4) => {
            Kind::Scalar
        }
        _ if !has(Feature::FlatForGlobal) && address::suits_buffer(node.arg(1)) => Kind::Buffer,
        _ if has(Feature::FlatGlobalInsts) => Kind::Global,
        _ => Kind::Flat,
    }
}

fn address_for<'g>(node: Value<'g>, kind: Kind, pair_stride: Option<i64>) -> Address<'g> {
    let (graph, access) = (node.graph(), node.access());
    let mut pointer = node.arg(1);
    if access.space == space::CONSTANT_32BIT && kind != Kind::Scalar {
        pointer = graph.sequence(
            RegClass::SREG_64,
            I64,
            &[pointer, graph.scalar_constant(graph.env.constant_high_bits.into())],
        );
    }
    let scalar_based = |segment| address::scalar_based(pointer, segment, access.vt.bytes());
    match kind {
        Kind::Scalar => address::scalar(pointer, access.space),
        Kind::Lds => address::lds(pointer, |offset| match pair_stride {
            Some(stride) => offset % stride == 0 && (0..255).contains(&(offset / stride)),
            None => (0..=0xffff).contains(&offset),
        }),
        Kind::Flat => (node.target_has(Feature::FlatGvsMode).then(|| scalar_based(Segment::Flat)).flatten())
            .unwrap_or_else(|| address::flat(pointer, Segment::Flat)),
        Kind::Global => scalar_based(Segment::Global).unwrap_or_else(|| address::flat(pointer, Segment::Global)),
        Kind::Scratch => address::scratch(pointer),
        Kind::Buffer if access.space == space::PRIVATE => address::private_buffer(pointer),
        Kind::Buffer => address::global_buffer(pointer),
    }
}

/// The size in an instruction's name, as LDS and scalar instructions spell it and as the others do.
fn size_name(node: Value, kind: Kind) -> &'static str {
    let access = node.access();
    let names = match (access.vt.bits(), node.is(Op::Store), access.extension == Extension::Sign) {
        (8, true, _) => ["B8", "BYTE"],
        (16, true, _) => ["B16", "SHORT"],
        (8, _, true) => ["I8", "SBYTE"],
        (8, _, false) => ["U8", "UBYTE"],
        (16, _, true) => ["I16", "SSHORT"],
        (16, _, false) => ["U16", "USHORT"],
        (32, ..) => ["B32", "DWORD"],
        (64, ..) => ["B64", "DWORDX2"],
        (96, ..) => ["B96", "DWORDX3"],
        (128, ..) => ["B128", "DWORDX4"],
        (256, ..) => ["", "DWORDX8"],
        _ => ["", "DWORDX16"],
    };
    names[usize::from(kind != Kind::Lds && (kind != Kind::Scalar || access.vt.bits() >= 32))]
}

/// An atomic operation's name in vector memory instructions, and its two parts in LDS ones, less their widths.
pub fn atomic_name(update: Option<RmwOp>, vt: Vt) -> Option<[&'static str; 4]> {
    use RmwOp::*;
    let (wide, bits) = if vt.bits() == 64 { ("_X2", "64") } else { ("", "32") };
    let float = |name, lds| match vt {
        F32 => [name, "", lds, "F32"],
        _ => [lds, "_F64", lds, "F64"],
    };
    let integer = |name, lds, sign| {
        [name, wide, lds, [["B32", "U32", "I32"], ["B64", "U64", "I64"]][usize::from(bits == "64")][sign]]
    };
    Some(match update {
        None => integer("CMPSWAP", "CMPST", 0),
        Some(Xchg) => integer("SWAP", "WRXCHG", 0),
        Some(Add) => integer("ADD", "ADD", 1),
        Some(Sub) => integer("SUB", "SUB", 1),
        Some(And) => integer("AND", "AND", 0),
        Some(Or) => integer("OR", "OR", 0),
        Some(Xor) => integer("XOR", "XOR", 0),
        Some(Max) => integer("SMAX", "MAX", 2),
        Some(Min) => integer("SMIN", "MIN", 2),
        Some(UMax) => integer("UMAX", "MAX", 1),
        Some(UMin) => integer("UMIN", "MIN", 1),
        Some(UIncWrap) => integer("INC", "INC", 1),
        Some(UDecWrap) => integer("DEC", "DEC", 1),
        Some(USubCond) => integer("COND_SUB_U32", "COND_SUB", 1),
        Some(USubSat) => integer("CSUB", "SUB_CLAMP", 1),
        Some(FAdd) if vt == V2F16 => ["PK_ADD_F16", "", "PK_ADD", "F16"],
        Some(FAdd) if vt == V2BF16 => ["PK_ADD_BF16", "", "PK_ADD", "BF16"],
        Some(FAdd) => float("ADD_F32", "ADD"),
        Some(FMax) if !vt.is_vector() => float("FMAX", "MAX"),
        Some(FMin) if !vt.is_vector() => float("FMIN", "MIN"),
        _ => return None,
    })
}

/// One access in the making.
struct Plan<'g> {
    opcode: Option<Opcode>,
    data: [Option<Value<'g>>; 2],
    /// The value of which a 16-bit load keeps the other half.
    old: Option<Value<'g>>,
    result: Destination,
    pair_stride: Option<i64>,
}

pub(super) fn select<'g>(node: Value<'g>) {
    let (graph, access, kind) = (node.graph(), node.access(), kind_of(node));
    let mut plan = Plan { opcode: None, data: [None; 2], old: None, result: Destination::Usual, pair_stride: None };
    match node.op() {
        Op::Atomic => plan_atomic(node, kind, &mut plan),
        _ => plan_transfer(node, kind, &mut plan),
    }
    let Some(opcode) = plan.opcode else {
        return graph.env.fail(Error::not_built(
            graph.origin(),
            format!("this {} access in address space {}", access.vt, access.space),
        ));
    };
    let address = graph.at(node.arg(1), || address_for(node, kind, plan.pair_stride));
    let row = opcode.row();
    let mut instr = graph.instr(opcode).chain(node.arg(0)).access(*access).result(plan.result);
    for info in &row.operands[row.defs..] {
        instr = instr.maybe(match info.role {
            Role::Vaddr => address.vector,
            Role::Saddr | Role::Rsrc => address.scalar,
            Role::Soffset => address.scalar_offset,
            Role::Vdata => plan.data[0],
            Role::Vdata1 => plan.data[1],
            _ => plan.old,
        });
    }
    let returns = node.is(Op::Atomic) && plan.result != Destination::Off && kind != Kind::Lds;
    instr = instr.fields(|fields| {
        fields.offset = (address.offset / plan.pair_stride.unwrap_or(1)) as i32;
        fields.offset1 = plan.pair_stride.map_or(0, |_| fields.offset as u8 + 1);
        fields.cpol = address.cpol | if returns { cpol::GLC } else { 0 };
        fields.gds = access.space == space::REGION;
        fields.zero_offset = kind == Kind::Scalar
            && address.scalar_offset.is_some()
            && address.offset == 0
            && node.target_has(Feature::Gfx9Insts);
        fields.offen = kind == Kind::Buffer && address.vector.is_some() && access.space == space::PRIVATE;
        fields.addr64 = kind == Kind::Buffer && address.vector.is_some() && access.space != space::PRIVATE;
    });
    if access.space == space::REGION {
        instr = instr.input(PhysReg::M0, graph.immediate(graph.env.gds_bytes.get()));
    } else if kind == Kind::Lds && node.target().lds_requires_m0_init() {
        instr = instr.input(PhysReg::M0, graph.immediate(-1));
    }
    // A buffer's compare-and-swap returns into the pair that held both values.
    let is_paired = kind == Kind::Buffer && node.is(Op::Atomic) && access.update.is_none();
    let has_value = row.defs > 0 && plan.result != Destination::Off;
    let vt = if is_paired { Vt::dwords(node.bits() / 16) } else { node.vt() };
    let new = if has_value {
        instr.divergent(kind != Kind::Scalar && (node.is_divergent() || !node.is(Op::Load))).value(vt)
    } else {
        instr.effect()
    };
    graph.replace(node.chain(), new.chain());
    if has_value {
        graph.replace(node, if is_paired { new.part(SubReg::dwords(0, node.bits() / 32), node.vt()) } else { new });
    }
    graph.collect(node, |_| {});
}

fn plan_transfer<'g>(node: Value<'g>, kind: Kind, plan: &mut Plan<'g>) {
    let (access, target) = (node.access(), node.target());
    let verb =
        [["LOAD_", "STORE_"], ["READ_", "WRITE_"]][usize::from(kind == Kind::Lds)][usize::from(node.is(Op::Store))];
    let (mut size, mut suffix) = (size_name(node, kind), "");
    if node.is(Op::Store) {
        let value = node.arg(2);
        let high = high_half_of(value)
            .or_else(|| value.shift_by(Op::Srl).filter(|it| it.1 == 16 && value.vt() == I32).map(|it| it.0));
        let high = high.filter(|_| access.vt.bits() < 32 && target.has(Feature::Gfx9Insts));
        (plan.data[0], suffix) = high.map_or((Some(value), ""), |dword| (Some(dword), "_D16_HI"));
    } else if node.operands().len() > 2 || node.bits() == 16 && target.uses_real_true16() && kind != Kind::Buffer {
        plan.old = node.operands().nth(2);
        suffix = if node.operands().nth(3).is_some_and(|half| half.is_one()) { "_D16_HI" } else { "_D16" };
        size = if size == "USHORT" { "SHORT" } else { size };
    }
    // With a replay after a page fault, a load that is split must not have overwritten its own address.
    if kind == Kind::Scalar && target.xnack().may_be_on() && access.vt.bits() > 32 && access.align < access.vt.bytes() {
        plan.result = Destination::EarlyClobber;
    }
    plan.opcode = opcode_named(&[kind.prefix(), verb, size, suffix]);
    let is_aligned = access.align >= access.vt.bytes() || access.align < 4;
    if kind == Kind::Lds && matches!(access.vt.bits(), 64 | 128) && !is_aligned {
        let half = access.vt.bits() / 64;
        plan.opcode = opcode_named(&["DS_", verb.trim_end_matches('_'), if half == 1 { "2_B32" } else { "2_B64" }]);
        plan.pair_stride = Some(4 * i64::from(half));
        plan.data =
            [0, half].map(|first| plan.data[0].map(|value| value.part(SubReg::dwords(first, half), Vt::dwords(half))));
    }
}

fn plan_atomic<'g>(node: Value<'g>, kind: Kind, plan: &mut Plan<'g>) {
    let (graph, access) = (node.graph(), node.access());
    let Some([name, width, lds_name, lds_type]) =
        atomic_name(access.update, access.vt).filter(|_| matches!(node.bits(), 32 | 64))
    else {
        return;
    };
    let (value, expected) = (node.arg(2), node.operands().nth(3));
    if kind == Kind::Lds {
        let is_newer = expected.is_some() && node.target_has(Feature::Gfx11Insts);
        let returns = if node.is_used() || access.update == Some(RmwOp::Xchg) { "_RTN_" } else { "_" };
        plan.opcode = opcode_named(&["DS_", if is_newer { "CMPSTORE" } else { lds_name }, returns, lds_type]);
        plan.data = if is_newer || expected.is_none() { [Some(value), expected] } else { [expected, Some(value)] };
    } else {
        let name = if kind == Kind::Flat && name == "CSUB" { "CSUB_U32" } else { name };
        let pair = |expected| {
            let class =
                if node.operands().skip(2).any(|it| it.is_divergent()) { RegClass::vgpr } else { RegClass::sreg };
            graph.sequence(class(2 * node.bits()), Vt::dwords(node.bits() / 16), &[value, expected])
        };
        plan.opcode = opcode_named(&[kind.prefix(), "ATOMIC_", name, width]);
        plan.data[0] = Some(expected.map_or(value, pair));
        plan.result = if node.is_used() { Destination::Usual } else { Destination::Off };
    }
}

/// Makes a 16-bit load that only fills one lane of a pair write that half directly. Such a load has two more
/// operands: the pair that it updates, and the lane.
pub(super) fn fold_half_loads<'g>(graph: &'g Graph<'g>) {
    if !graph.env.target.d16_preserves_unused_bits() || graph.env.target.uses_real_true16() {
        return;
    }
    for pair in graph.nodes_where(|node| node.is(Op::BuildVector) && node.bits() == 32).into_iter().rev() {
        graph.work_on(pair);
        let folded = [1, 0].into_iter().filter(|_| !pair.is_dead()).find_map(|lane| {
            let load = pair
                .arg(lane)
                .sole()?
                .without_bitcasts()
                .sole()
                .filter(|it| it.is(Op::Load) && kind_of(*it) != Kind::Scalar)?;
            let other = pair.arg(1 - lane);
            let old = match (lane, other.constant()) {
                (1, _) => graph.build_vector(&[other, graph.undef(other.vt())]),
                (_, Some(bits)) => graph.constant(I32, bits << 16),
                _ if other.is(Op::Undef) => graph.undef(I32),
                _ => high_half_of(other)?,
            };
            let operands = [load.arg(0), load.arg(1), old, graph.i32(lane as u32)];
            (!depends_on(other, load)).then(|| {
                (
                    load,
                    graph.at(load, || {
                        graph.intern(Op::Load, &[pair.vt(), CHAIN], &operands, load.attr(), Flags::empty())
                    }),
                )
            })
        });
        if let Some((load, new)) = folded {
            graph.replace(pair, new);
            graph.replace(load.chain(), new.chain());
        }
    }
    graph.collect_all();
}

/// Whether `value` needs `node` first. A search that runs long says yes, which is the safe answer.
fn depends_on<'g>(value: Value<'g>, node: Value<'g>) -> bool {
    let (mut pending, mut seen) = (vec![value], rustc_hash::FxHashSet::default());
    while let Some(next) = pending.pop() {
        if next.same_node(node) || seen.len() > 1024 {
            return true;
        }
        pending.extend(next.operands().filter(|operand| seen.insert(operand.id())));
    }
    false
}
