//! Tables in constant memory from which a function reads where its kernel has put an LDS variable.

use wavebolt_ir::{AttrValue, CallSite, FuncId, Global, GlobalId, Linkage, Md, MdNode, SymbolProperties};

use super::{address_taken, reachable};
use crate::prelude::*;
use crate::tools::build::replace_constants;

/// The attribute of a kernel that has dynamic LDS for the sake of the functions that it calls.
pub const CALLEES_USE_DYNAMIC_LDS: &str = "amdgpu-callees-use-dynamic-lds";
const NO_KERNEL_ID: &str = "amdgpu-no-lds-kernel-id";

/// Where one kernel has the variables that are looked up.
pub struct Row {
    pub kernel: FuncId,
    pub offsets: Vec<Option<u64>>,
    pub dynamic_start: Option<u64>,
}

/// A table's address and type.
type Table = (Value, TypeId);

fn add_table(module: &mut Module, name: &str, rows: &[ConstId]) -> Table {
    let cx = &mut module.cx;
    let ty = cx.array_type(cx.constant_type(rows[0]), rows.len() as u64);
    let properties =
        SymbolProperties { linkage: Linkage::Internal, dso_local: true, address_space: CONSTANT, ..Default::default() };
    let table = module.globals.push(Global {
        name: name.into(),
        loc: Default::default(),
        properties,
        ty,
        initializer: Some(cx.const_aggregate(ty, rows)),
        is_constant: true,
        externally_initialized: false,
        attrs: Default::default(),
        metadata: Default::default(),
    });
    let pointer = cx.ptr_type(CONSTANT);
    (cx.intern_constant(pointer, Constant::Global(table)).into(), ty)
}

/// Gives a kernel its number, and has it passed to all that the kernel calls.
fn number_kernel(module: &mut Module, row: &Row, number: i128, taken: &IndexSet<FuncId>) {
    let number = Md::Const(module.cx.const_int(TypeId::I32, number));
    let (kind, node) =
        (module.cx.symbol("llvm.amdgcn.lds.kernel.id"), module.cx.add_node(MdNode::Tuple([number].into())));
    module.functions[row.kernel].metadata.set(kind, node);
    if row.dynamic_start.is_some() {
        module.functions[row.kernel].attrs.set(CALLEES_USE_DYNAMIC_LDS, AttrValue::String("".into()));
    }
    for id in reachable(module, row.kernel, taken) {
        let f = &mut module.functions[id];
        f.attrs.remove(NO_KERNEL_ID);
        for inst in f.snapshot() {
            if let Some(mut site) = f[inst].call.as_deref().filter(|site| site.attrs.has(NO_KERNEL_ID)).cloned() {
                site.attrs.remove(NO_KERNEL_ID);
                f[inst].call = Some(CallSite::into(site));
            }
        }
    }
}

/// Replaces the uses that functions make of `variables`, and of the `dynamic` ones, by loads from tables.
pub fn look_up(module: &mut Module, mut rows: Vec<Row>, variables: &IndexSet<GlobalId>, dynamic: &IndexSet<GlobalId>) {
    if rows.is_empty() {
        return;
    }
    rows.sort_by(|a, b| module.functions[a.kernel].name.cmp(&module.functions[b.kernel].name));
    let taken = address_taken(module);
    rows.iter().zip(0..).for_each(|(row, number)| number_kernel(module, row, number, &taken));
    let (cx, mut entries, mut starts) = (&mut module.cx, Vec::new(), Vec::new());
    for row in &rows {
        let mut entry = |offset: Option<u64>| match offset {
            Some(offset) => cx.const_int(TypeId::I32, offset.into()),
            None => cx.poison(TypeId::I32),
        };
        starts.push(entry(row.dynamic_start));
        let offsets: Vec<_> = row.offsets.iter().copied().map(entry).collect();
        let ty = cx.array_type(TypeId::I32, offsets.len() as u64);
        entries.push(cx.const_aggregate(ty, &offsets));
    }
    let statics = (!variables.is_empty()).then(|| add_table(module, "llvm.amdgcn.lds.offset.table", &entries));
    let dynamics = (!dynamic.is_empty()).then(|| add_table(module, "llvm.amdgcn.dynlds.offset.table", &starts));
    let place = |id: GlobalId| match variables.get_index_of(&id) {
        Some(column) => Some((statics?, Some(column))),
        None => Some((dynamics.filter(|_| dynamic.contains(&id))?, None)),
    };
    for id in module.functions.keys() {
        if !module.functions[id].conv.is_kernel() {
            module.edit_function(id, |f| load_addresses(f, &place));
        }
    }
}

fn load_addresses(f: &mut Function, place: &dyn Fn(GlobalId) -> Option<(Table, Option<usize>)>) {
    let mut kernel_id = None;
    let mut load = |b: &mut Build<'_>, constant: ConstId| {
        let Constant::Global(id) = b.f.cx[constant] else { return None };
        let ((table, source), column) = place(id)?;
        let row = *kernel_id.get_or_insert_with(|| {
            let first = b.f.insts(b.f.entry()).find(|&inst| !matches!(b.f[inst].op, Op::Alloca { .. }));
            let position = first.map_or(b.position, Position::Before);
            Build::at(b.f, position, b.loc).call("amdgcn.lds.kernel.id", TypeId::I32, &[])
        });
        let indices: Vec<_> =
            [table, b.i32(0), row].into_iter().chain(column.map(|column| b.i32(column as i128))).collect();
        let entry = b.op_with(Op::GetElementPtr { source }, IN_BOUNDS, b.ty(table), &indices);
        let offset = b.load(TypeId::I32, entry, MemoryAccess::plain(4));
        Some(b.cast(IntToPtr, offset.into(), b.ty(constant.into())))
    };
    replace_constants(f, &mut load);
}
