//! Moves a kernel's private array to LDS, with a copy for each workitem, if that costs no occupancy.

use wavebolt_ir::{AttrValue, CallSite};
use wavebolt_isa::Os;

use crate::analysis::address::underlying_object;
use crate::analysis::subtarget::workgroup_sizes;
use crate::prelude::*;

/// The attribute that says where the LDS ends once the arrays are in it.
pub const PROMOTED_LDS_END: &str = "amdgpu-promoted-lds-end";

/// The bytes of LDS that are taken, and the most that may be.
pub struct Room {
    used: u64,
    limit: u64,
}

impl Room {
    /// `None` if the kernel may be given any amount of LDS at launch, or is none.
    pub fn of(f: &Function, env: Environment<'_>) -> Option<Room> {
        let is_unplaced = |value: &Value| {
            let object = f.constant(underlying_object(f, *value));
            matches!(object, Some(&Constant::Global(id)) if env.module.globals[id].properties.address_space == LOCAL
                && env.module.globals[id].metadata.get(&f.cx, "absolute_symbol").is_none())
        };
        let has_more = f.params.iter().any(|param| f.cx[param.ty] == Type::Ptr(LOCAL))
            || f.attrs.has(crate::CALLEES_USE_DYNAMIC_LDS)
            || f.all_insts()
                .any(|inst| f[inst].operands().iter().filter(|operand| operand.as_const().is_some()).any(is_unplaced));
        let (target, used, sizes) =
            (env.target, f.attrs.number("amdgpu-lds-size").unwrap_or(0), workgroup_sizes(f, env.target));
        let stated = f.attrs.numbers("amdgpu-waves-per-eu").and_then(|numbers| numbers.get(1).copied());
        let waves = target.occupancy_with_workgroup_sizes(used, sizes).1.min(stated.unwrap_or(u32::MAX));
        let limit = target.lds_bytes() / (waves * target.eus_per_cu() / target.waves_per_workgroup(sizes.1)).max(1);
        let limit = limit.min(target.addressable_lds_bytes());
        (f.conv.is_kernel() && !has_more).then_some(Room { used: used.into(), limit: limit.into() })
    }

    pub fn promote(&mut self, f: &mut Function, target: &Target, alloca: InstId) -> Option<()> {
        let Op::Alloca { allocated, align } = f[alloca].op else { return None };
        let (workitems, start) = (u64::from(workgroup_sizes(f, target).1), self.used.next_multiple_of(align));
        let end =
            f.cx.alloc_size(allocated).checked_mul(workitems)?.checked_add(start).filter(|&end| end <= self.limit)?;
        let (pointers, ty) = (derived_pointers(f, alloca)?, f.cx.ptr_type(LOCAL));
        let (source, mut b) = (f.cx.array_type(allocated, workitems), Build::before(f, alloca));
        let (id, start) = (flat_workitem_id(&mut b, target), b.i32(start.into()));
        let operands = [b.cast(IntToPtr, start, ty), b.i32(0), id];
        let own = b.op_with(Op::GetElementPtr { source }, Flags::empty(), ty, &operands);
        for &pointer in &pointers {
            f[pointer].ty = ty;
            let markers: Vec<_> = f
                .users(pointer)
                .filter(|&user| f[user].intrinsic_name().is_some_and(|name| name.starts_with("lifetime.")))
                .collect();
            markers.into_iter().for_each(|marker| f.erase(marker));
        }
        f.replace(alloca, own);
        self.used = end;
        f.attrs.set(PROMOTED_LDS_END, AttrValue::String(end.to_string().into()));
        Some(())
    }
}

/// The alloca and the addresses in it, if none of them escapes or is mixed with another object's.
fn derived_pointers(f: &Function, alloca: InstId) -> Option<IndexSet<InstId>> {
    let (mut pointers, mut next) = (IndexSet::from_iter([alloca]), 0);
    while let Some(&pointer) = pointers.get_index(next) {
        next += 1;
        for user in f.users(pointer) {
            let inst = &f[user];
            let is_unmixed =
                || inst.operands().iter().all(|&it| f.space(it).is_none() || underlying_object(f, it) == alloca.into());
            let is_fine = match (inst.op, inst.access()) {
                (_, Some(access)) => {
                    !access.volatile
                        && inst.operands().iter().filter(|&&it| it == pointer.into()).count() == 1
                        && inst.pointer() == Some(pointer.into())
                }
                (Op::GetElementPtr { .. }, _) => inst.flags.contains(Flags::INBOUNDS),
                (Op::Select | Op::Phi | Op::ICmp(_), _) => is_unmixed(),
                _ => matches!(
                    inst.intrinsic_name(),
                    Some("memcpy" | "memmove" | "memset" | "lifetime.start" | "lifetime.end")
                ),
            };
            is_fine.then_some(())?;
            if matches!(inst.op, Op::GetElementPtr { .. } | Op::Select | Op::Phi) {
                pointers.insert(f.cx.is_pointer(inst.ty).then_some(user)?);
            }
        }
    }
    Some(pointers)
}

fn flat_workitem_id(b: &mut Build<'_>, target: &Target) -> Value {
    let most = u128::from(workgroup_sizes(b.f, target).1);
    let bounded = |b: &mut Build<'_>, name, end| {
        let (call, mut site) = (b.call_inst(name, TypeId::I32, &[]), CallSite::default());
        site.ret_attrs.set("range", AttrValue::Range(TypeId::I32, 0, end));
        b.f[call].call = Some(site.into());
        Value::from(call)
    };
    let [height, depth] = if target.os() == Os::AmdHsa {
        let ty = b.f.cx.ptr_type(CONSTANT);
        let packet = b.call("amdgcn.dispatch.ptr", ty, &[]);
        let [both, depth] = [1, 2].map(|dword| {
            let operands = [packet, b.number(TypeId::I64, dword)];
            let address = b.op_with(Op::GetElementPtr { source: TypeId::I32 }, IN_BOUNDS, ty, &operands);
            let load = b.load(TypeId::I32, address, MemoryAccess::plain(4));
            b.f.mark(load, "invariant.load");
            load
        });
        b.f.mark_with(depth, "range", TypeId::I32, &[0, most + 1]);
        b.f.attrs.remove("amdgpu-no-dispatch-ptr");
        [b.lshr(both.into(), 16), depth.into()]
    } else {
        ["r600.read.local.size.y", "r600.read.local.size.z"].map(|name| bounded(b, name, most + 1))
    };
    ["x", "y", "z"].into_iter().for_each(|axis| b.f.attrs.remove(&format!("amdgpu-no-workitem-id-{axis}")));
    let [x, y, z] =
        ["amdgcn.workitem.id.x", "amdgcn.workitem.id.y", "amdgcn.workitem.id.z"].map(|name| bounded(b, name, most));
    let plane = b.binary_with(Mul, Flags::NUW | Flags::NSW, height, depth);
    let (planes, rows) = (b.mul(plane, x), b.binary_with(Mul, Flags::NUW | Flags::NSW, y, depth));
    let before = b.add(planes, rows);
    b.add(before, z)
}
