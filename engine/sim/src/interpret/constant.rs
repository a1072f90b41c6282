//! The values of constants, and what attributes and metadata promise about other values.

use std::borrow::Cow;

use wavebolt_ir::{Attributes, ConstId, Constant, Context, Flags, TypeId, addrspace};

use super::float::Rules;
use super::operation::Site;
use super::value::{Data, Scalar, leaves, one};
use super::{Interpreter, Result};
use crate::Skip;
use crate::launch::{function_address, variable_address};
use crate::model::float::Format;

/// The size of LDS whose size is given at launch.
const DYNAMIC_LDS: u64 = 0x1_0000;

impl Interpreter<'_> {
    pub fn constant(&mut self, cx: &Context, id: ConstId) -> Result<Data> {
        let (ty, module) = (cx.constant_type(id), self.launch.module);
        let all = |scalar| Ok::<Data, Skip>(leaves(cx, ty)?.iter().map(|_| scalar).collect());
        match cx[id] {
            Constant::Int(bits) | Constant::Float(bits) => all(Scalar::exact(bits)),
            Constant::Null | Constant::Zero => all(Scalar::exact(0u8)),
            Constant::Bytes(ref bytes) => Ok(bytes.iter().map(|&byte| Scalar::exact(byte)).collect()),
            Constant::Aggregate(ref members) => Ok(members
                .iter()
                .map(|&member| self.constant(cx, member))
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect()),
            Constant::Alias(alias) => {
                // Aliases can form a cycle, so they count as calls do.
                self.depth += 1;
                let value = self.spend(1).and_then(|()| self.constant(cx, module.aliases[alias].target));
                self.depth -= 1;
                value
            }
            Constant::Function(function) => Ok(one(Scalar::exact(function_address(function)))),
            Constant::Global(id)
                if matches!(module.globals[id].properties.address_space, addrspace::LOCAL | addrspace::REGION) =>
            {
                // All the variables without a size are the same one.
                let size = cx.alloc_size(module.globals[id].ty);
                let key = (size != 0).then_some(id);
                let address = self
                    .variables
                    .get(&key)
                    .copied()
                    .map_or_else(|| self.memory.allocate(if size == 0 { DYNAMIC_LDS } else { size }), Ok)?;
                self.variables.insert(key, address);
                Ok(one(address))
            }
            Constant::Global(id) => {
                let global = &module.globals[id];
                let is_void = global.is_constant && global.initializer.is_some_and(|it| cx.is_undef_or_poison(it));
                all(Scalar::exact(variable_address(id)).only_if(!is_void))
            }
            Constant::Expr { op, flags, ref operands } => {
                let values = operands.iter().map(|&operand| self.constant(cx, operand)).collect::<Result<Vec<_>>>()?;
                let operand_types = operands.iter().map(|&it| cx.constant_type(it)).collect();
                let site = Site::new(cx, op, ty, operand_types, self.rules(flags));
                site.compute(&values.iter().map(|it| &it[..]).collect::<Vec<_>>())
            }
            Constant::Undef | Constant::Poison | Constant::WideInt(_) | Constant::Metadata(_) => all(Scalar::UNDEFINED),
        }
    }

    pub(super) fn rules(&self, flags: Flags) -> Rules {
        Rules {
            mode: self.launch.mode,
            widens_halves: !self.launch.target.has(wavebolt_isa::Feature::Insts16Bit),

            flags: flags | self.assumed,
        }
    }
}

impl Site<'_> {
    /// A value as it leaves the function, through memory or as its result.
    pub fn observed<'d>(&self, ty: TypeId, data: &'d [Scalar]) -> Result<Cow<'d, [Scalar]>> {
        if !self.rules.widens_halves || !self.cx.is_aggregate(ty) && self.cx.scalar_bits(ty) != 16 {
            return Ok(data.into());
        }
        Ok(leaves(self.cx, ty)?
            .into_iter()
            .zip(data)
            .map(|(ty, &scalar)| {
                Format::of_type(ty)
                    .filter(|it| it.bits() == 16)
                    .map_or(scalar, |format| self.rules.moved(format, scalar))
            })
            .collect())
    }
}

pub fn is_in_range(value: u128, (low, high): (u128, u128)) -> bool {
    low == high || value.wrapping_sub(low) < high.wrapping_sub(low)
}

/// Turns what breaks the promises of its attributes into poison.
pub fn keep_promises(cx: &Context, ty: TypeId, attrs: &Attributes, data: &mut [Scalar]) {
    if attrs.is_empty() {
        return;
    }
    let (format, range) = (Format::of_type(cx.scalar_type(ty)), attrs.range());
    let (excluded, align) = (attrs.int("nofpclass").unwrap_or(0), attrs.int("align").filter(|_| cx.is_pointer(ty)));
    for scalar in data {
        *scalar = scalar.only_if(
            range.is_none_or(|range| is_in_range(scalar.bits, range))
                && format.is_none_or(|format| excluded & format.class(scalar.bits as u64) == 0)
                && align.is_none_or(|align| (scalar.bits as u64).is_multiple_of(align)),
        );
    }
}
