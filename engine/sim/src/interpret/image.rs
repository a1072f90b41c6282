//! The intrinsics for images and ray intersection.

use super::operation::Site;
use super::resource::{data_operands, dwords};
use super::value::{Data, Scalar, length, regroup};
use super::{Interpreter, Lanes, Result};
use crate::model::resource::{Image, STATUS, texture_place};

/// Address dwords, and which of them hold only one 16-bit value.
type Address = (Vec<Scalar>, u32);

/// An operation's address as registers hold it. A bias, each direction's gradients and the coordinates start a dword.
fn address(
    image: &Image,
    dimensions: usize,
    site: &Site,
    operands: &[&[Scalar]],
    indices: std::ops::Range<usize>,
) -> Address {
    let has = |words: &[&str]| image.0.split('_').any(|word| words.contains(&word));
    let singles = ["o", "b", "c"].into_iter().filter(|word| has(&[word])).map(|_| 1);
    let gradients = [dimensions; 2].into_iter().filter(|_| has(&["d", "cd"]));
    let (mut words, mut half_empty, mut next) = (Vec::new(), 0, indices.start);
    for count in singles.chain(gradients).chain([indices.len()]) {
        let (group, bits) = (next..(next + count).min(indices.end), site.bits(next));
        next = group.end;
        words.extend(regroup(&group.clone().map(|index| operands[index][0]).collect::<Data>(), bits, 32));
        if bits == 16 && group.len() % 2 == 1 {
            half_empty |= 1 << (words.len() - 1);
        }
    }
    (words, half_empty)
}

impl Interpreter<'_> {
    /// `name` follows `image.`.
    pub(super) fn image(&mut self, name: &str, site: &Site, lanes: &Lanes, lane: usize) -> Result<Data> {
        if name.starts_with("bvh") {
            return self.intersect(name, site, lanes, lane);
        }
        let (action, shape) = name.trim_end_matches(".nortn").rsplit_once('.').unwrap_or((name, ""));
        let (operands, data, ty) = (&lanes.operands(lane), data_operands(action), Self::data_type(action, site)?);
        let first = data + usize::from(!action.starts_with("atomic"));
        let resource =
            (first..operands.len()).find(|&index| operands[index].len() > 1).ok_or_else(|| site.not_modelled())?;
        let instruction = action.replace("getres", "get.res").replace("getlod", "get.lod").replace('.', "_");
        let (image, dmask) = (Image(&instruction), if first == data { 3 } else { operands[data][0].bits as u32 });
        let dimensions = shape.get(..1).and_then(|digit| digit.parse().ok()).unwrap_or(2);
        let address_in = |lane| address(&image, dimensions, site, &lanes.operands(lane), first..resource);
        let (own, half_empty) = address_in(lane);
        let size = if first == data { 4 } else { u64::from(site.cx.scalar_bits(ty) / 8) };
        let has_16_bits = (first..resource).any(|index| site.bits(index) == 16);
        let is_settled = !has_16_bits
            || *self.notes.half_empty.entry((instruction.clone(), own.len())).or_insert(half_empty) == half_empty;
        if !is_settled || !matches!(size, 2 | 4) {
            return Err(site.not_modelled());
        }

        let corner = |corner: usize| {
            Some(lane & !3 | corner).filter(|&it| lanes.is_active(it)).and_then(|it| address_in(it).0.last()?.known())
        };
        let corners: Option<Vec<u128>> = (0..4).filter(|_| image.has_implicit_derivatives()).map(corner).collect();
        let descriptors = (resource..operands.len()).filter(|&index| operands[index].len() > 1);
        let words = descriptors.flat_map(|index| regroup(operands[index], site.bits(index), 32)).chain(own);
        let words: Option<Vec<u32>> = words.map(|it| Some(it.known()? as u32)).collect();
        let channels: Vec<u64> = image.channels(dmask).collect();
        let is_whole = dmask != 0 && (first == data || data == 0 || channels.len() <= operands[0].len());
        let Some((words, corners)) = words.zip(corners).filter(|_| is_whole) else {
            return self.transfer(action, site, lanes, lane, None);
        };
        let place = image.place(dmask, words, |corner| corners[corner as usize] as u32);
        let reach = |offset: u64| Some(place.plus(4 * channels.get((offset / size) as usize)? + offset % size));
        let loaded = self.transfer(action, site, lanes, lane, Some((&reach, place.plus(STATUS))))?;
        let is_loaded = |index: usize| index < channels.len() || index >= length(site.cx, ty);
        Ok(loaded.iter().enumerate().map(|(index, it)| it.only_if(is_loaded(index))).collect())
    }

    fn intersect(&mut self, name: &str, site: &Site, lanes: &Lanes, lane: usize) -> Result<Data> {
        let (operands, "bvh.intersect.ray") = (&lanes.operands(lane), name) else { return Err(site.not_modelled()) };
        let [direction, inverse] = [operands[3], operands[4]];
        // With separate address registers, the halves of the two directions go in pairs.
        let is_paired = site.bits(3) == 16
            && self.launch.target.generation() >= wavebolt_isa::Generation::Gfx11
            && self.launch.target.has(wavebolt_isa::Feature::NsaEncoding);
        let both: Data = if is_paired {
            direction.iter().zip(inverse).flat_map(|(&a, &b)| [a, b]).collect()
        } else {
            [direction, inverse].concat().into()
        };
        let directions = regroup(&both, site.bits(3), 32).iter().map(|it| Some(it.known()? as u32)).collect();
        let words = [5, 0, 1, 2].map(|index| dwords(site, operands, index)).into_iter().chain([directions]);
        let place = words.collect::<Option<Vec<_>>>().map(|words| texture_place("bvh", words.concat()));
        let Some(place) = place else { return self.undefined(site) };
        self.transfer("load", site, lanes, lane, Some((&|offset| Some(place.plus(offset)), place)))
    }
}
