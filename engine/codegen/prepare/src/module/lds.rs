//! `amdgpu-lower-module-lds`: gives every LDS variable a fixed address.
//!
//! Each kernel's variables are packed into one block. The variable that functions use on behalf of most kernels goes
//! in a shared block instead, at address 0, with any others that only those kernels need. Functions find the rest of
//! what several kernels reach in a [table](super::lds_tables). Dynamic LDS follows the blocks.

use cranelift_entity::SecondaryMap;
use wavebolt_ir::{AttrValue, Context, FuncId, Global, GlobalId, Linkage, Md, MdId, MdNode, SymbolProperties};

use super::lds_tables::{self, Row};
use super::{address_taken, constants_in, reachable, visit_symbols};
use crate::analysis::address::Address;
use crate::prelude::*;
use crate::tools::build::replace_constants;

pub fn is_movable(cx: &Context, global: &Global) -> bool {
    global.properties.address_space == LOCAL
        && !global.is_constant
        && global.initializer.is_none_or(|value| cx.is_undef_or_poison(value))
        && cx.alloc_size(global.ty) != 0
        && !matches!(cx[global.ty], Type::Target { .. })
        && global.metadata.get(cx, "absolute_symbol").is_none()
}

/// An external array of no size, which lies after everything else and is sized at launch.
pub fn is_dynamic(cx: &Context, global: &Global) -> bool {
    global.properties.address_space == LOCAL
        && global.initializer.is_none()
        && cx.alloc_size(global.ty) == 0
        && global.metadata.get(cx, "absolute_symbol").is_none()
}

/// Where a variable has gone.
#[derive(Clone, Copy)]
struct Slot {
    address: ConstId,
    /// From the start of LDS.
    offset: u64,
    align: u64,
    /// Its alias scope and those of its neighbours.
    scopes: Option<[MdId; 2]>,
}

type Slots = FxHashMap<GlobalId, Slot>;
type Variables = IndexSet<GlobalId>;

/// Makes instructions of the constant expressions that name LDS variables, as those may be folded in other ways now.
fn unfold_constants(f: &mut Function, variables: &Variables) {
    let mut keep = |b: &mut Build<'_>, part: ConstId| {
        matches!(b.f.cx[part], Constant::Global(id) if variables.contains(&id)).then(|| part.into())
    };
    replace_constants(f, &mut keep);
}

pub fn run(module: &mut Module) {
    let mut direct = SecondaryMap::<FuncId, Variables>::new();
    for (id, f) in &module.functions {
        for constant in constants_in(f) {
            visit_symbols(&f.cx, constant, &mut |symbol| match *symbol {
                Constant::Global(global)
                    if [is_movable, is_dynamic].iter().any(|is| is(&f.cx, &module.globals[global])) =>
                {
                    _ = direct[id].insert(global)
                }
                _ => {}
            });
        }
    }
    for id in module.functions.keys().filter(|&id| !direct[id].is_empty()) {
        module.edit_function(id, |f| unfold_constants(f, &direct[id]));
    }
    let taken = address_taken(module);
    let kernels = module.functions.iter().filter(|(_, f)| f.has_body() && f.conv.is_kernel());
    let kernels: Vec<_> = kernels.map(|(id, _)| (id, used_by_callees(module, id, &direct, &taken))).collect();
    let is_static = |module: &Module, id: GlobalId| is_movable(&module.cx, &module.globals[id]);
    let mut reach = IndexMap::<GlobalId, Vec<FuncId>>::default();
    for (kernel, variables) in &kernels {
        variables.iter().for_each(|&variable| reach.entry(variable).or_default().push(*kernel));
    }
    let contested = || reach.iter().filter(|(id, users)| users.len() > 1 && is_static(module, **id));
    let rank = |&(&id, users): &(&GlobalId, &Vec<FuncId>)| {
        (users.len(), std::cmp::Reverse(module.cx.alloc_size(module.globals[id].ty)), &module.globals[id].name)
    };
    let sharers = contested().max_by_key(rank).map_or(&[][..], |entry| entry.1);
    let (shared, mut looked_up): (Variables, Variables) = contested()
        .map(|entry| *entry.0)
        .partition(|variable| reach[variable].iter().all(|kernel| sharers.contains(kernel)));
    looked_up.sort_by(|a, b| module.globals[*a].name.cmp(&module.globals[*b].name));
    let (mut for_functions, shared_size) = pack(module, "llvm.amdgcn.module.lds".into(), &shared, 0);
    let (shared_slots, mut moved, mut rows) = (for_functions.clone(), shared.clone(), Vec::new());
    for (kernel, indirect) in kernels {
        let needs_shared = !indirect.is_disjoint(&shared);
        let (mut own, dynamic): (Variables, Variables) =
            direct[kernel].union(&indirect).partition(|&&id| is_static(module, id));
        own.retain(|variable| !(needs_shared && shared.contains(variable)));
        let name = format!("llvm.amdgcn.kernel.{}.lds", module.functions[kernel].name);
        let (mut slots, mut size) = pack(module, name, &own, if needs_shared { shared_size } else { 0 });
        let fixed = indirect.iter().filter(|variable| !looked_up.contains(*variable));
        for_functions.extend(fixed.filter_map(|variable| Some((*variable, *slots.get(variable)?))));
        let dynamic_start = (!indirect.is_disjoint(&dynamic)).then(|| {
            let align = |&id: &GlobalId| {
                module.globals[id].properties.align.unwrap_or(module.cx.abi_align(module.globals[id].ty))
            };
            size = size.next_multiple_of(dynamic.iter().map(align).max().unwrap_or(1));
            size
        });
        if dynamic_start.is_some() || !indirect.is_disjoint(&looked_up) {
            let offsets = looked_up.iter().map(|variable| slots.get(variable).map(|slot| slot.offset)).collect();
            rows.push(Row { kernel, offsets, dynamic_start });
        }
        moved.extend(own);
        slots.extend(shared_slots.iter().filter(|_| needs_shared));
        if size > 0 {
            module.functions[kernel].attrs.set("amdgpu-lds-size", AttrValue::String(size.to_string().into()));
            module.edit_function(kernel, |f| relocate(f, &slots));
        }
    }
    let dynamic: Variables = reach.keys().copied().filter(|&id| !is_static(module, id)).collect();
    lds_tables::look_up(module, rows, &looked_up, &dynamic);
    for id in module.functions.keys().filter(|&id| !direct[id].is_empty()) {
        if !module.functions[id].conv.is_kernel() {
            module.edit_function(id, |f| relocate(f, &for_functions));
        }
    }
    // What has moved needs no symbol of its own.
    for &id in direct.values().flatten().filter(|id| moved.contains(*id)) {
        module.globals[id].properties.linkage = Linkage::AvailableExternally;
    }
    module.share_context();
}

/// The variables of the functions that `kernel` may call.
fn used_by_callees(
    module: &Module,
    kernel: FuncId,
    direct: &SecondaryMap<FuncId, Variables>,
    taken: &IndexSet<FuncId>,
) -> Variables {
    let callable = reachable(module, kernel, taken).into_iter().filter(|&id| !module.functions[id].conv.is_kernel());
    callable.flat_map(|id| direct[id].iter().copied()).collect()
}

/// Raised so far that the widest instruction which fits in the variable can be used.
fn alignment(cx: &Context, global: &Global) -> u64 {
    global.properties.align.unwrap_or(cx.abi_align(global.ty)).max(cx.alloc_size(global.ty).min(16).next_power_of_two())
}

/// Makes a block of `variables` at or after `start`, and returns where they are and where it ends.
fn pack(module: &mut Module, name: String, variables: &Variables, start: u64) -> (Slots, u64) {
    let Module { cx, globals, .. } = module;
    let mut waiting: Vec<_> =
        variables.iter().map(|&id| (alignment(cx, &globals[id]), cx.alloc_size(globals[id].ty), id)).collect();
    waiting.sort_by_key(|&(align, size, id)| (std::cmp::Reverse((align, size)), &globals[id].name));
    let Some(&(align, ..)) = waiting.first() else { return (Slots::default(), start) };
    let (mut fields, mut placed, mut size) = (Vec::new(), Vec::new(), 0u64);
    while let Some(best) = (0..waiting.len()).min_by_key(|&index| size.next_multiple_of(waiting[index].0)) {
        let (own_align, own_size, id) = waiting.remove(best);
        let offset = size.next_multiple_of(own_align);
        fields.extend((offset > size).then(|| cx.array_type(TypeId::I8, offset - size)));
        placed.push((id, fields.len(), offset));
        fields.push(globals[id].ty);
        size = offset + own_size.min(u32::MAX.into());
    }
    let symbol = cx.symbol(&format!("{name}.t"));
    let ty = cx.intern_type(Type::Struct { fields: fields.into(), packed: false, name: Some(symbol) });
    let properties = SymbolProperties {
        linkage: Linkage::Internal,
        dso_local: true,
        address_space: LOCAL,
        align: Some(align),
        ..Default::default()
    };
    let (start, loc, initializer) = (start.next_multiple_of(align), globals[placed[0].0].loc, Some(cx.poison(ty)));
    let mut block = Global {
        name,
        loc,
        properties,
        ty,
        initializer,
        is_constant: false,
        externally_initialized: false,
        attrs: Default::default(),
        metadata: Default::default(),
    };
    fix_address(cx, &mut block.metadata, start);
    let pointer = cx.ptr_type(LOCAL);
    let (base, scopes) =
        (cx.intern_constant(pointer, Constant::Global(globals.push(block))), alias_scopes(cx, placed.len()));
    let slot = |(position, (id, field, offset))| {
        let operands = [base, cx.const_int(TypeId::I32, 0), cx.const_int(TypeId::I32, field as i128)];
        let member =
            Constant::Expr { op: Op::GetElementPtr { source: ty }, flags: IN_BOUNDS, operands: operands.into() };
        let address = if offset == 0 { base } else { cx.intern_constant(pointer, member) };
        (
            id,
            Slot {
                address,
                offset: start + offset,
                align: common_align(align, offset),
                scopes: scopes.get(position).copied(),
            },
        )
    };
    let slots = placed.into_iter().enumerate().map(slot).collect();
    (slots, start + cx.alloc_size(ty))
}

pub fn fix_address(cx: &mut Context, metadata: &mut wavebolt_ir::Attachments, address: u64) {
    let range = [address, address + 1].map(|bound| Md::Const(cx.const_int(TypeId::I32, bound.into())));
    metadata.set(cx.symbol("absolute_symbol"), cx.add_node(MdNode::Tuple(range.into())));
}

/// Metadata that keeps the members of a block known to be distinct.
fn alias_scopes(cx: &mut Context, count: usize) -> Vec<[MdId; 2]> {
    let mut tuple = |operands: Vec<Md>| cx.add_node(MdNode::Tuple(operands.into()));
    let domain = tuple(Vec::new());
    let scopes: Vec<_> = (0..count)
        .filter(|_| (2..=256).contains(&count))
        .map(|_| Md::Node(tuple(vec![Md::Null, Md::Node(domain)])))
        .collect();
    scopes
        .iter()
        .map(|&own| [tuple(vec![own]), tuple(scopes.iter().copied().filter(|&other| other != own).collect())])
        .collect()
}

fn relocate(f: &mut Function, slots: &Slots) {
    let insts = f.snapshot();
    for &inst in &insts {
        refine_access(f, inst, slots);
    }
    for inst in insts {
        for index in 0..f[inst].operands().len() {
            if let Some(moved) =
                f[inst].operand(index).as_const().and_then(|constant| substitute(&mut f.cx, constant, slots))
            {
                f.set_operand(inst, index, moved.into());
            }
        }
    }
}

fn refine_access(f: &mut Function, inst: InstId, slots: &Slots) -> Option<()> {
    let pointer = f[inst].pointer()?;
    let address = Address::of(f, pointer);
    let &Constant::Global(id) = f.constant(crate::analysis::address::underlying_object(f, pointer))? else {
        return None;
    };
    let slot = slots.get(&id)?;
    if address.terms.is_empty() && address.base.as_const().is_some() {
        let (Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. }) =
            &mut f[inst].op
        else {
            return None;
        };
        access.align = access.align.max(common_align(slot.align, address.offset as u64));
    }
    let [own, others] =
        slot.scopes.filter(|_| !f.has_metadata(inst, "alias.scope") && !f.has_metadata(inst, "noalias"))?;
    f.set_inst_metadata(inst, "alias.scope", own);
    f.set_inst_metadata(inst, "noalias", others);
    Some(())
}

/// `None` if the constant names no variable that has moved. The parser bounds how deeply constants nest.
fn substitute(cx: &mut Context, constant: ConstId, slots: &Slots) -> Option<ConstId> {
    let mut changed = match &cx[constant] {
        Constant::Global(id) => return slots.get(id).map(|slot| slot.address),
        whole @ (Constant::Aggregate(_) | Constant::Expr { .. }) => whole.clone(),
        _ => return None,
    };
    if let Constant::Aggregate(parts) | Constant::Expr { operands: parts, .. } = &mut changed {
        parts.iter_mut().for_each(|part| *part = substitute(cx, *part, slots).unwrap_or(*part));
    }
    Some(cx.intern_constant(cx.constant_type(constant), changed)).filter(|&result| result != constant)
}
