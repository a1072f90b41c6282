//! The intrinsics for buffers, images, interpolation and exports.

use wavebolt_ir::TypeId;

use super::float::Slack;
use super::memory::Toucher;
use super::operation::Site;
use super::value::{Data, Scalar, members, one, regroup};
use super::{Interpreter, Lanes, Result};
use crate::Skip;
use crate::model::atomic;
use crate::model::float::Format;
use crate::model::memory::{Place, Space};
use crate::model::resource::{BufferAddress, PARAMETER_IN_QUAD, STATUS, parameter_place};

/// The place of the data at each offset, and that of the status.
type Reach<'a> = (&'a dyn Fn(u64) -> Option<Place>, Place);

pub fn dwords(site: &Site, operands: &[&[Scalar]], operand: usize) -> Option<Vec<u32>> {
    regroup(operands[operand], site.bits(operand), 32).iter().map(|it| it.known().map(|bits| bits as u32)).collect()
}

/// What an access does, by the words of its name, and how many operands of data come first.
pub fn data_operands(action: &str) -> usize {
    if action.contains("cmpswap") {
        2
    } else {
        usize::from(action.starts_with("store") || action.starts_with("atomic"))
    }
}

impl Interpreter<'_> {
    /// `name` follows `amdgcn.`.
    pub(super) fn resource(&mut self, name: &str, site: &Site, lanes: &Lanes, lane: usize) -> Option<Result<Data>> {
        let operands = &lanes.operands(lane);
        Some(match name.split_once("buffer.") {
            Some(("make.", _)) => Ok(self.descriptor(operands)),
            Some((kind, action)) if ["raw", "struct", "s."].iter().any(|it| kind.starts_with(it)) => {
                self.buffer(kind, action, site, lanes, lane)
            }
            _ if name.starts_with("image.") => self.image(&name["image.".len()..], site, lanes, lane),
            _ if matches!(name, "exp" | "exp.compr") => self.export(site, operands, lane),
            _ => return self.interpolate(name, site, lanes, lane).transpose(),
        })
    }

    fn descriptor(&self, operands: &[&[Scalar]]) -> Data {
        let [base, stride, records, flags] = [0, 1, 2, 3].map(|index| operands[index][0].known().unwrap_or(0));
        let is_known = operands.iter().all(|it| it[0].known().is_some())
            && !self.launch.target.has(wavebolt_isa::Feature::Gfx1250Insts);
        one(Scalar::exact(base & ((1 << 48) - 1) | stride << 48 | (records & 0xffff_ffff) << 64 | flags << 96)
            .only_if(is_known))
    }

    /// A load, store or atomic operation whose data comes first among its operands. No `reach` is an undefined address.
    pub(super) fn transfer(
        &mut self,
        action: &str,
        site: &Site,
        lanes: &Lanes,
        lane: usize,
        reach: Option<Reach>,
    ) -> Result<Data> {
        let (operands, by) = (lanes.operands(lane), Toucher::lane(lane));
        let reach = match (reach, data_operands(action)) {
            (Some((reach, status)), 0) => {
                let mut loaded = self.memory.load(by, site.cx, Self::data_type(action, site)?, reach)?;
                loaded
                    .extend(site.cx.is_aggregate(site.ty).then(|| Scalar::exact(self.launch.contents.read(status, 4))));
                return Ok(loaded);
            }
            (Some((reach, _)), _) if self.live[lane] => reach,
            (None, 1..) if self.live[lane] => return Err(Skip::Undefined("a store to an undefined address")),
            _ => return self.undefined(site),
        };
        let ty = site.operand_types[0];
        match action.strip_prefix("atomic.") {
            None => self.memory.store(by, site.cx, ty, &site.observed(ty, operands[0])?, reach).map(|()| Data::new()),
            Some(op) if op.starts_with("cmpswap") => {
                self.exchange(site, operands[1], operands[0], lane, ty, reach).map(|both| one(both[0]))
            }
            Some(op) => self.update(
                site,
                atomic::named(op).ok_or_else(|| site.not_modelled())?,
                operands[0],
                lane,
                lanes.is_used,
                ty,
                reach,
            ),
        }
    }

    pub(super) fn data_type(action: &str, site: &Site) -> Result<TypeId> {
        let ty = if data_operands(action) == 0 { site.ty } else { site.operand_types[0] };
        // A second member is the status.
        members(site.cx, ty)?.first().map(|data| data.0).ok_or_else(|| site.not_modelled())
    }

    fn buffer(&mut self, kind: &str, action: &str, site: &Site, lanes: &Lanes, lane: usize) -> Result<Data> {
        let (operands, first, is_indexed) = (&lanes.operands(lane), data_operands(action), kind.starts_with("struct"));
        let (ty, is_formatted) = (Self::data_type(action, site)?, action.ends_with("format") || kind.ends_with(".t"));
        let element = u64::from(site.cx.scalar_bits(ty) / 8);
        if is_formatted && !matches!(element, 2 | 4) {
            return Err(site.not_modelled());
        }
        let number = |after: usize| operands[first + after][0].known().map(|it| it as u32);
        let address = (|| {
            Some(BufferAddress {
                descriptor: dwords(site, operands, first)?.try_into().ok()?,
                index: if is_indexed { Some(number(1)?) } else { None },
                offset: number(1 + usize::from(is_indexed))?,
                scalar_offset: if kind == "s." { 0 } else { number(2 + usize::from(is_indexed))? },
            })
        })();
        let Some(address) = address else { return self.transfer(action, site, lanes, lane, None) };
        let size = site.cx.store_size(ty) as u32;
        // How a range check treats an access that is cut short or misaligned, or a scalar one, differs by generation.
        let (is_inside, is_aligned) = (
            address.place(0).is_some_and(|first| address.place(size - 1) == Some(first.plus(u64::from(size) - 1))),
            address.offset % size.next_power_of_two().min(4) == 0,
        );
        let is_outside = kind != "s." && address.place(0).is_none() && address.place(size - 1).is_none();
        let reach = |offset: u64| {
            if is_formatted {
                Some(address.channel((offset / element) as u32).plus(offset % element))
            } else {
                address.place(offset as u32)
            }
        };
        let result = self.transfer(
            action,
            site,
            lanes,
            lane,
            (is_formatted || is_aligned && (is_inside || is_outside))
                .then_some((&reach, address.channel(0).plus(STATUS))),
        )?;
        // The graphics APIs leave open what an atomic operation out of range returns, and compilers merge such operations.
        Ok(result.iter().map(|it| it.only_if(first == 0 || is_inside)).collect())
    }

    fn export(&mut self, site: &Site, operands: &[&[Scalar]], lane: usize) -> Result<Data> {
        let (target, enabled, sources) =
            (operands[0][0].bits as u64, operands[1][0].bits, &operands[2..operands.len() - 2]);
        let per_source = 4 / sources.len();
        for (slot, source) in sources
            .iter()
            .enumerate()
            .filter(|(slot, _)| self.live[lane] && enabled >> (slot * per_source) & (2 * per_source as u128 - 1) != 0)
        {
            let place = Place::new(Space::Export(lane as u16), 16 * target + 4 * slot as u64);
            self.memory.store(Toucher::lane(lane), site.cx, site.operand_types[2], source, &|offset| {
                Some(place.plus(offset))
            })?;
        }
        Ok(Data::new())
    }

    fn interpolate(&self, name: &str, site: &Site, lanes: &Lanes, lane: usize) -> Result<Option<Data>> {
        let operands = lanes.operands(lane);
        let parameter = |which: u32| {
            let [.., channel, attribute, primitive] = operands[..] else { return Scalar::UNDEFINED };
            let place =
                parameter_place(primitive[0].bits as u32, attribute[0].bits as u32, channel[0].bits as u32, which);
            Scalar::exact(self.launch.contents.read(place, 4))
                .only_if(lanes.uniform(operands.len() - 1, lane).is_some())
        };
        let in_quad = |operand, corner| {
            if lanes.is_active(lane & !3 | corner) {
                lanes.operand(operand, lane & !3 | corner)[0]
            } else {
                Scalar::UNDEFINED
            }
        };
        let fma = |inputs: [Scalar; 3]| {
            site.rules.evaluate([Format::Single; 2], &inputs, Slack::NONE, |[a, b, c]| Format::Single.fma(a, b, c))
        };
        Ok(Some(one(match name {
            "interp.p1" => fma([parameter(0), operands[0][0], parameter(2)]),
            "interp.p2" => fma([parameter(1), operands[1][0], operands[0][0]]),
            "interp.mov" => parameter(operands[0][0].bits as u32).only_if(operands[0][0].bits < 3),
            "lds.param.load" => parameter(PARAMETER_IN_QUAD[lane % 4]),
            "interp.inreg.p10" => fma([in_quad(0, 1), operands[1][0], in_quad(2, 0)]),
            "interp.inreg.p2" => fma([in_quad(0, 2), operands[1][0], operands[2][0]]),
            _ => return Ok(None),
        })))
    }
}
