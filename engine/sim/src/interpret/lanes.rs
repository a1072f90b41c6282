//! Values across the lanes of a workgroup.

use std::ops::Range;

use smallvec::SmallVec;
use wavebolt_ir::Inst;

use super::Result;
use super::value::{Data, Scalar};

/// A value for each of several lanes, or one for all.
#[derive(Clone, Default)]
pub struct Values {
    /// How many scalars each has.
    width: usize,
    /// 0 if all have the same.
    stride: usize,
    pub scalars: Vec<Scalar>,
}

impl Values {
    pub fn shared(value: &[Scalar]) -> Values {
        Values { width: value.len(), stride: 0, scalars: value.into() }
    }

    /// What `compute` gives in each of some lanes, in their order.
    #[inline]
    pub fn of_each<T: AsRef<[Scalar]>>(lanes: &[usize], mut compute: impl FnMut(usize) -> Result<T>) -> Result<Values> {
        let (mut scalars, mut width) = (Vec::new(), 0);
        for &lane in lanes {
            let value = compute(lane)?;
            if scalars.is_empty() {
                width = value.as_ref().len();
                scalars.reserve(width * lanes.len());
            }
            value.as_ref().iter().for_each(|&scalar| scalars.push(scalar));
        }
        Ok(Values { width, stride: if lanes.len() > 1 { width } else { 0 }, scalars })
    }

    #[inline]
    pub fn of(&self, lane: usize) -> &[Scalar] {
        &self.scalars[lane * self.stride..][..self.width]
    }

    pub fn is_shared(&self) -> bool {
        self.stride == 0
    }

    pub fn is_same_in(&self, lanes: &[usize]) -> bool {
        self.stride == 0 || lanes.iter().all(|&lane| self.of(lane) == self.of(lanes[0]))
    }

    /// Those of some lanes, in their order.
    pub fn picked(&self, lanes: &[usize]) -> Values {
        if self.stride == 0 {
            return self.clone();
        }
        let mut scalars = Vec::with_capacity(lanes.len() * self.width);
        lanes.iter().for_each(|&lane| self.of(lane).iter().for_each(|&scalar| scalars.push(scalar)));
        Values { scalars, ..*self }
    }

    /// These with what `others` has in some lanes of `count`.
    pub fn replaced(mut self, lanes: &[usize], others: &Values, count: usize) -> Values {
        if !lanes.is_empty() {
            self.assign(lanes, others.picked(lanes), count);
        }
        self
    }

    /// The opposite of `picked`: gives `lanes`, which are some of `count`, the values of `picked`.
    pub fn assign(&mut self, lanes: &[usize], picked: Values, count: usize) {
        let width = picked.width;
        if lanes.len() == count || picked.stride == 0 && (self.scalars.is_empty() || self.scalars == picked.scalars) {
            *self = picked;
            return;
        }
        if self.stride == 0 {
            self.scalars.resize(width, Scalar::UNDEFINED);
            *self = Values { width, stride: width, scalars: self.scalars.repeat(count) };
        }
        for (index, &lane) in lanes.iter().enumerate() {
            self.scalars[lane * width..][..width].iter_mut().zip(picked.of(index)).for_each(|(to, &from)| *to = from);
        }
    }
}

/// An instruction's operands in the lanes that run it.
pub struct Lanes<'a> {
    pub inst: &'a Inst,
    pub operands: SmallVec<[&'a Values; 4]>,
    /// In ascending order.
    pub active: &'a [usize],
    pub wave_size: usize,
    pub is_used: bool,
}

impl Lanes<'_> {
    pub fn operand(&self, index: usize, lane: usize) -> &[Scalar] {
        self.operands[index].of(lane)
    }

    #[inline]
    pub fn operands(&self, lane: usize) -> SmallVec<[&[Scalar]; 4]> {
        let mut all = SmallVec::new();
        self.operands.iter().for_each(|values| all.push(values.of(lane)));
        all
    }

    pub fn is_active(&self, lane: usize) -> bool {
        self.active.binary_search(&lane).is_ok()
    }

    pub fn is_immediate(&self, index: usize) -> bool {
        self.inst.intrinsic().is_some_and(|it| it.is_immediate_arg(index))
    }

    pub fn wave_of(&self, lane: usize) -> Range<usize> {
        lane - lane % self.wave_size..lane - lane % self.wave_size + self.wave_size
    }

    /// The active lanes of this one's wave.
    pub fn beside(&self, lane: usize) -> &[usize] {
        let Range { start, end } = self.wave_of(lane);
        &self.active[self.active.partition_point(|&it| it < start)..self.active.partition_point(|&it| it < end)]
    }

    /// An operand that is the same in all the active lanes of this one's wave.
    pub fn uniform(&self, index: usize, lane: usize) -> Option<u128> {
        self.operand(index, lane)[0].known().filter(|_| self.operands[index].is_same_in(self.beside(lane)))
    }

    pub fn all_are_same(&self) -> bool {
        self.operands.iter().all(|values| values.is_same_in(self.active))
    }

    /// The results of an operation that depends on its operands alone.
    pub fn map(&self, compute: impl Fn(&[&[Scalar]]) -> Result<Data>) -> Result<Values> {
        Values::of_each(self.distinct(), |lane| compute(&self.operands(lane)))
    }

    /// The same for one that treats each of `width` elements alone. A scalar operand serves them all.
    #[inline]
    pub fn map_elements(&self, width: usize, compute: impl Fn(&[Scalar]) -> Result<Scalar>) -> Result<Values> {
        let (lanes, operands) = (self.distinct(), &self.operands[..]);
        let (mut scalars, mut inputs) =
            (Vec::with_capacity(width * lanes.len()), vec![Scalar::UNDEFINED; operands.len()]);
        for &lane in lanes {
            for element in 0..width {
                for (input, it) in inputs.iter_mut().zip(operands) {
                    *input = it.scalars[lane * it.stride + element.min(it.width - 1)];
                }
                scalars.push(compute(&inputs)?);
            }
        }
        Ok(Values { width, stride: if lanes.len() > 1 { width } else { 0 }, scalars })
    }

    /// One lane can stand for all that have the same operands.
    fn distinct(&self) -> &[usize] {
        if self.all_are_same() { &self.active[..1] } else { self.active }
    }
}
