//! What AMDGPU says of single values: which differ between lanes by nature, and which never do.

use wavebolt_ir::{BinaryOp, Callee, CallingConv, CastOp, Constant, Function, Inst, InstId, Op, Value, addrspace};
use wavebolt_isa::{Feature, Target};

/// How an instruction's result relates to its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    /// Uniform if they all are.
    Follows,
    Divergent,
    Uniform,
}

/// Families of `llvm.amdgcn.*` whose result differs between lanes, sorted. Each covers the names that extend it.
#[rustfmt::skip]
const DIVERGENT: &[&str] = &[
    "dead", "ds.load", "ds.ordered", "ds.read", "ds.swizzle", "else", "flat.atomic", "global.atomic", "global.load.tr",
    "global.load.tr4", "global.load.tr6", "if", "image.atomic", "init.whole.wave", "interp.mov", "interp.p1",
    "interp.p2", "inverse.ballot", "lds.direct", "lds.param", "live.mask", "loop", "mbcnt", "mfma", "mov.dpp",
    "mov.dpp8", "permlane", "permlane16", "permlane32", "permlanex16", "ps.live", "raw.buffer.atomic",
    "raw.ptr.buffer.atomic", "smfmac", "struct.buffer.atomic", "struct.ptr.buffer.atomic", "swmmac", "update.dpp",
    "wmma", "workitem", "writelane",
];

const UNIFORM: &[&str] = &["ballot", "fcmp", "icmp", "if.break", "readfirstlane", "readlane", "s.getreg"];

pub fn is_passed_in_sgprs(func: &Function, index: usize) -> bool {
    let attrs = &func.params[index].attrs;
    let is_shader = func.conv.is_shader() || func.conv == CallingConv::Gfx;
    func.conv.is_kernel() || attrs.has("inreg") || (is_shader && attrs.has("byval"))
}

/// The workgroup's size in one dimension, if `!reqd_work_group_size` fixes it.
pub fn required_workgroup_size(func: &Function, dimension: usize) -> Option<u64> {
    let sizes = func.cx.md_operands(func.metadata.get(&func.cx, "reqd_work_group_size")?);
    func.cx.md_int(*sizes.get(dimension).filter(|_| sizes.len() == 3)?)
}

pub fn nature(func: &Function, id: InstId, target: &Target) -> Nature {
    let inst = &func[id];
    let space = |value| func.cx.address_space(func.type_of(value));
    let divergent_if = |condition| if condition { Nature::Divergent } else { Nature::Follows };
    let uniform_if = |condition| if condition { Nature::Uniform } else { Nature::Follows };
    match inst.op {
        // Each lane has private memory of its own, which a flat pointer may reach.
        Op::Load(_) => divergent_if(matches!(space(inst.operand(0)), Some(addrspace::PRIVATE | addrspace::FLAT))),
        Op::AtomicRmw(..) | Op::CmpXchg { .. } => Nature::Divergent,
        Op::Cast(CastOp::AddrSpaceCast) => divergent_if(exposes_lane_address(func, inst, target)),
        Op::Call(Callee::Intrinsic(intrinsic)) => intrinsic_nature(func, inst, intrinsic.name(), target),
        Op::Call(Callee::Asm(_)) if asm_outputs(func, inst).all(is_scalar_constraint) => Nature::Uniform,
        Op::Call(_) => divergent_if(!inst.call_attrs().has("nodivergencesource")),
        Op::Binary(op @ (BinaryOp::LShr | BinaryOp::AShr | BinaryOp::And)) => {
            uniform_if(drops_lane_bits(func, op, inst, target))
        }
        Op::ExtractValue => uniform_if(is_uniform_member(func, id)),
        _ => Nature::Follows,
    }
}

fn intrinsic_nature(func: &Function, inst: &Inst, name: &str, target: &Target) -> Nature {
    let fills_waves = |dimensions: &[usize]| {
        let size = |&dimension: &usize| required_workgroup_size(func, dimension);
        let lanes = dimensions.iter().map(size).try_fold(1u64, |product, size| product.checked_mul(size?));
        lanes.is_some_and(|lanes| lanes.is_power_of_two() && lanes >= target.wave_size().into())
    };
    let is_flat = |dimension| required_workgroup_size(func, dimension) == Some(1);
    let is_divergent = match name.strip_prefix("amdgcn.") {
        Some(name) if UNIFORM.contains(&name) => return Nature::Uniform,
        Some("workitem.id.y") => !fills_waves(&[0]) && !is_flat(1),
        Some("workitem.id.z") => !fills_waves(&[0]) && !is_flat(2),
        Some("addrspacecast.nonnull") => exposes_lane_address(func, inst, target),
        Some(name) => {
            let extends =
                |family: &&str| name.strip_prefix(family).is_some_and(|rest| matches!(rest.get(..1), None | Some(".")));
            DIVERGENT[..DIVERGENT.partition_point(|&family| family <= name)].last().is_some_and(extends)
        }
        None => name == "read_register" && reads_vector_register(func, inst),
    };
    if is_divergent { Nature::Divergent } else { Nature::Follows }
}

fn exposes_lane_address(func: &Function, cast: &Inst, target: &Target) -> bool {
    let spaces = (func.cx.address_space(func.type_of(cast.operand(0))), func.cx.address_space(cast.ty));
    spaces == (Some(addrspace::PRIVATE), Some(addrspace::FLAT)) && target.has(Feature::GloballyAddressableScratch)
}

fn reads_vector_register(func: &Function, inst: &Inst) -> bool {
    let name = match inst.operand(0).as_const().map(|constant| &func.cx[constant]) {
        Some(&Constant::Metadata(operand)) => func.cx.md_string(operand).unwrap_or_default(),
        _ => "",
    };
    inst.ty == wavebolt_ir::TypeId::I1 || (name.starts_with(['v', 'a']) && !name.starts_with("vcc"))
}

/// Whether `inst` keeps only those bits of the workitem's X id that a whole wave shares.
fn drops_lane_bits(func: &Function, op: BinaryOp, inst: &Inst, target: &Target) -> bool {
    let is_id = |value: Value| func.def(value).and_then(Inst::intrinsic_name) == Some("amdgcn.workitem.id.x");
    let lane_bits = target.wave_size().ilog2();
    let [left, right] = [inst.operand(0), inst.operand(1)];
    let drops = match op {
        BinaryOp::LShr | BinaryOp::AShr => is_id(left) && func.as_u64(right) >= Some(lane_bits.into()),
        BinaryOp::And => [(left, right), (right, left)]
            .into_iter()
            .any(|(id, mask)| is_id(id) && func.as_u64(mask).is_some_and(|mask| mask.trailing_zeros() >= lane_bits)),
        _ => false,
    };
    let size = |dimension| required_workgroup_size(func, dimension);
    let whole_waves = |x: u64| x.is_power_of_two() && x >= target.wave_size().into();
    drops && (size(0).is_some_and(whole_waves) || (size(1), size(2)) == (Some(1), Some(1)))
}

fn is_uniform_member(func: &Function, id: InstId) -> bool {
    let Some(call) = func.def(func[id].operand(0)).filter(|_| func[id].operands().len() == 2) else { return false };
    let index = func.aggregate_indices(id).next().unwrap_or(0) as usize;
    match call.intrinsic_name() {
        // The saved EXEC mask.
        Some(name) => matches!(name, "amdgcn.if" | "amdgcn.else") && index == 1,
        None => asm_outputs(func, call).nth(index).is_some_and(is_scalar_constraint),
    }
}

fn asm_outputs<'a>(func: &'a Function, inst: &Inst) -> impl Iterator<Item = &'a str> {
    let constraints = if let Op::Call(Callee::Asm(asm)) = inst.op { func.cx.text(asm.constraints) } else { "" };
    constraints.split(',').filter_map(|constraint| constraint.strip_prefix('='))
}

fn is_scalar_constraint(constraint: &str) -> bool {
    let name = constraint.trim_start_matches(['&', '{']);
    name.starts_with(['s', 'r'])
        || ["vcc", "exec", "m0", "ttmp", "flat_scratch"].iter().any(|reg| name.starts_with(reg))
}
