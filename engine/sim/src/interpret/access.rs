//! The instructions and intrinsics that reach memory through a pointer.

use wavebolt_ir::{BinaryOp, Inst, Op, RmwOp, TypeId, addrspace};

use super::memory::{Byte, Toucher};
use super::operation::{Site, elementwise};
use super::value::{Data, Scalar};
use super::{Interpreter, Lanes, Result, Values};
use crate::Skip;
use crate::launch::number;
use crate::model::atomic;
use crate::model::float::Format;
use crate::model::memory::{Place, Space};

impl Interpreter<'_> {
    /// Where a pointer operand leads.
    fn place(
        &self,
        site: &Site,
        operands: &[&[Scalar]],
        operand: usize,
        lane: usize,
        size: u64,
        align: u64,
    ) -> Result<Place> {
        let (pointer, address) = (operands[operand][0], operands[operand][0].bits as u64);
        let place = match site.cx.address_space(site.operand_types[operand]) {
            Some(addrspace::FLAT) => Place::flat(address, lane as u16),
            Some(addrspace::LOCAL) => Place::new(Space::Lds, address),
            Some(addrspace::REGION) => Place::new(Space::Gds, address),
            Some(addrspace::PRIVATE) => Place::new(Space::Private(lane as u16), address),
            Some(addrspace::CONSTANT_32BIT) => {
                let high = self.launch.function.attrs.string("amdgpu-32bit-address-high-bits").and_then(number);
                Place::new(Space::Global, high.unwrap_or(0) << 32 | address)
            }
            _ => Place::new(Space::Global, address),
        };
        self.memory.admit(pointer, place, size)?;
        if address & align.saturating_sub(1) == 0 { Ok(place) } else { Err(Skip::Undefined("a misaligned access")) }
    }

    pub(super) fn access_in_all(&mut self, site: &Site, lanes: &Lanes) -> Result<Values> {
        let is_common = matches!(site.op, Op::Load(_))
            && !matches!(site.cx.address_space(site.operand_types[0]), Some(addrspace::FLAT | addrspace::PRIVATE))
            && lanes.all_are_same();
        // Two lanes that read one place race with whatever all of them would.
        let readers = if is_common { &lanes.active[..lanes.active.len().min(2)] } else { lanes.active };
        let results = Values::of_each(readers, |lane| self.access(site, lanes, lane))?;
        Ok(if is_common { Values::shared(results.of(0)) } else { results })
    }

    fn access(&mut self, site: &Site, lanes: &Lanes, lane: usize) -> Result<Data> {
        let (inst, operands, is_used) = (lanes.inst, &lanes.operands(lane), lanes.is_used);
        let (cx, is_store) = (site.cx, matches!(site.op, Op::Store(_)));
        let ty = if matches!(site.op, Op::Load(_)) { site.ty } else { site.operand_types[usize::from(!is_store)] };
        let place = self.place(
            site,
            operands,
            is_store.into(),
            lane,
            cx.store_size(ty),
            inst.access().map_or(1, |it| it.align),
        )?;
        let reach = |offset| Some(place.plus(offset));
        match site.op {
            Op::Load(_) => self.memory.load(Toucher::lane(lane), cx, ty, &reach),
            _ if !self.live[lane] && !matches!(place.space, Space::Private(_)) => self.undefined(site),
            Op::Store(_) => self
                .memory
                .store(Toucher::lane(lane), cx, ty, &site.observed(ty, operands[0])?, &reach)
                .map(|()| Data::new()),
            Op::AtomicRmw(op, _) => self.update(site, op, operands[1], lane, is_used, ty, &reach),
            _ => self.exchange(site, operands[1], operands[2], lane, ty, &reach),
        }
    }

    #[expect(clippy::too_many_arguments)]
    pub(super) fn update(
        &mut self,
        site: &Site,
        op: RmwOp,
        operand: &[Scalar],
        lane: usize,
        is_used: bool,
        ty: TypeId,
        reach: &dyn Fn(u64) -> Option<Place>,
    ) -> Result<Data> {
        use RmwOp::*;
        let by = if !is_used && matches!(op, Add | Sub | And | Or | Xor | Min | Max | UMin | UMax) {
            Toucher::atomic(op)
        } else {
            Toucher::lane(lane)
        };
        let (old, bits) = (self.memory.load(by, site.cx, ty, reach)?, site.cx.scalar_bits(ty));
        let new = elementwise(old.len(), &[&old, operand], |inputs| {
            Ok(match Format::of_type(site.cx.scalar_type(ty)) {
                _ if op == Xchg => inputs[1],
                Some(format) => {
                    // Memory has its own way with denormals and with the signs of zeros.
                    let mut site = site.clone();
                    (site.rules.mode.denormals, site.rules.flags) = (0, wavebolt_ir::Flags::NSZ);
                    if op == FAdd {
                        site.on_floats(BinaryOp::FAdd, format, inputs)
                    } else {
                        site.rules.evaluate([format; 2], inputs, super::float::Slack::NONE, |[a, b, _]| {
                            atomic::on_floats(op, a, b)
                        })
                    }
                }
                None => inputs[0]
                    .known()
                    .zip(inputs[1].known())
                    .filter(|_| bits <= 64)
                    .map(|(old, operand)| atomic::on_integers(op, bits, old as u64, operand as u64))
                    .into(),
            })
        })?;
        self.memory.store(by, site.cx, ty, &new, reach).map(|()| old)
    }

    /// Gives the old value, and whether it was the expected one.
    pub(super) fn exchange(
        &mut self,
        site: &Site,
        expected: &[Scalar],
        new: &[Scalar],
        lane: usize,
        ty: TypeId,
        reach: &dyn Fn(u64) -> Option<Place>,
    ) -> Result<Data> {
        let old = self.memory.load(Toucher::lane(lane), site.cx, ty, reach)?[0];
        let is_equal = old.needed()? == expected[0].needed()?;
        if is_equal {
            self.memory.store(Toucher::lane(lane), site.cx, ty, new, reach)?;
        }
        Ok([old, Scalar::exact(is_equal)][..].into())
    }

    /// A call's result, from where its first argument points.
    pub(super) fn load_through(&mut self, site: &Site, lanes: &Lanes, lane: usize) -> Result<Data> {
        let place = self.place(site, &lanes.operands(lane), 0, lane, site.cx.store_size(site.ty), 1)?;
        self.memory.load(Toucher::lane(lane), site.cx, site.ty, &|offset| Some(place.plus(offset)))
    }

    /// A pointer to a callee's own copy of a `byval` argument.
    pub(super) fn copy_argument(&mut self, size: u64, pointers: &Values, active: &[usize]) -> Result<Values> {
        self.spend(size.saturating_mul(active.len() as u64))?;
        let (copy, mut bytes) = (self.memory.allocate(size)?, vec![Byte::default(); size as usize]);
        for (index, &lane) in active.iter().enumerate() {
            let (pointer, by) = (pointers.of(index)[0], Toucher::lane(lane));
            let [from, to] = [pointer, copy].map(|it| Place::new(Space::Private(lane as u16), it.bits as u64));
            self.memory.admit(pointer, from, size)?;
            self.memory.read(by, from, &mut bytes)?;
            self.memory.write(by, to, bytes.iter().copied())?;
        }
        Ok(Values::shared(&[copy]))
    }

    /// `memcpy`, `memmove` and `memset`.
    pub(super) fn fill(&mut self, site: &Site, inst: &Inst, operands: &[&[Scalar]], lane: usize) -> Result<Data> {
        let (size, by) = (operands[2][0].needed()? as u64, Toucher::lane(lane));
        self.spend(size)?;
        // It becomes a loop.
        self.instructions += size;
        if size == 0 {
            return Ok(Data::new());
        }
        let place = |operand| {
            self.place(site, operands, operand, lane, size, inst.arg_attrs(operand).int("align").unwrap_or(1))
        };
        let (to, from) = (place(0)?, site.cx.is_pointer(site.operand_types[1]).then(|| place(1)).transpose()?);
        if from.is_some_and(|from| from.space == to.space && from.address.abs_diff(to.address) < size)
            && inst.intrinsic_name() != Some("memmove")
        {
            return Err(Skip::Undefined("a copy between overlapping ranges"));
        }
        if from.is_some_and(|from| self.launch.contents.overruns_variable(from, size)) {
            return Err(Skip::Undefined("a copy from past the end of a variable"));
        }
        let mut bytes = self.memory.split(operands[1][0], 1).cycle().take(size as usize).collect::<Vec<_>>();
        from.map_or(Ok(()), |from| self.memory.read(by, from, &mut bytes))?;
        self.memory.write(by, to, bytes.into_iter()).map(|()| Data::new())
    }
}
