//! Where a module's variables and functions lie, and what the variables start with.

use std::cell::OnceCell;

use wavebolt_ir::{ConstId, Constant, Context, FuncId, GlobalId, Module, Type};

use super::Launch;
use crate::Skip;
use crate::interpret::Interpreter;
use crate::interpret::memory::for_each_stored;
use crate::model::lines::Overlay;
use crate::model::memory::{Initialized, Place, Space};

const FUNCTIONS: u64 = 0x7000_0000_0000;
const FUNCTION_SPACING: u64 = 256;

pub fn variable_address(id: GlobalId) -> u64 {
    0x7a00_0000_0000 + (u64::from(id.as_u32()) << 28)
}

/// Both machines give a function this address, wherever its code is.
pub fn function_address(id: FuncId) -> u64 {
    FUNCTIONS + FUNCTION_SPACING * u64::from(id.as_u32())
}

pub fn function_at(module: &Module, address: u64) -> Option<FuncId> {
    let offset = address.checked_sub(FUNCTIONS).filter(|it| it.is_multiple_of(FUNCTION_SPACING))?;
    u32::try_from(offset / FUNCTION_SPACING).ok().map(FuncId::from_u32).filter(|&id| module.functions.is_valid(id))
}

/// A module's initializers as bytes, worked out once for all its functions.
#[derive(Default)]
pub struct Variables(OnceCell<Result<Initialized, Skip>>);

impl Variables {
    pub(super) fn get(&self, launch: &Launch) -> Result<&Initialized, Skip> {
        self.0.get_or_init(|| initialize(launch)).as_ref().map_err(Skip::clone)
    }
}

fn initialize(launch: &Launch) -> Result<Initialized, Skip> {
    let (cx, mut interpreter, mut all) = (&launch.module.cx, Interpreter::new(launch), Initialized::default());
    for (id, global) in launch.module.globals.iter().filter(|it| !it.1.name.starts_with("llvm.")) {
        if let Some(initializer) = global.initializer.filter(|&it| !cx.is_undef_or_poison(it)) {
            let start = variable_address(id);
            all.ranges.push(start..start.saturating_add(cx.alloc_size(global.ty)));
            write(&mut interpreter, cx, initializer, Place::new(Space::Global, start), &mut all.bytes)?;
        }
    }
    Ok(all)
}

fn write(interpreter: &mut Interpreter, cx: &Context, id: ConstId, at: Place, to: &mut Overlay) -> Result<(), Skip> {
    let ty = cx.constant_type(id);
    match (&cx[id], &cx[ty]) {
        (Constant::Zero | Constant::Undef | Constant::Poison, _) => Ok(()),
        (Constant::Bytes(bytes), _) => {
            (0..).zip(bytes.iter()).for_each(|(offset, &byte)| to.write(at.plus(offset), 1, byte.into()));
            Ok(())
        }
        (Constant::Aggregate(members), &Type::Array { element, .. }) => (0..)
            .zip(members.iter())
            .try_for_each(|(index, &it)| write(interpreter, cx, it, at.plus(index * cx.alloc_size(element)), to)),
        _ => for_each_stored(cx, ty, &interpreter.constant(cx, id)?, |offset, size, scalar| {
            if scalar.is_address() {
                return Err(Skip::NotModelled("an initializer that holds the address of LDS".into()));
            }
            scalar.write_to(to, at.plus(offset), size);
            Ok(())
        }),
    }
}
