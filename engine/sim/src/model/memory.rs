//! Address spaces, and what each holds before a function runs. Any address can be read.

use std::ops::Range;

use super::lines::Overlay;
use super::ones;
use super::seed::{Seed, mix};

/// The high halves of the flat addresses of LDS and of private memory.
pub const SHARED_APERTURE: u64 = 0x1_0000;
pub const PRIVATE_APERTURE: u64 = 0x4400_0000;
/// Where private memory can be reached from any lane, a flat address has the lane in these bits of its high half.
const LANE_IN_APERTURE: u64 = 0x3f0_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    Global,
    Lds,
    Gds,
    /// Of one lane of the workgroup.
    Private(u16),
    /// Texels, formatted elements and interpolants, each at an address that is a hash of what names it.
    Texture,
    /// What one lane has exported: sixteen bytes for each target.
    Export(u16),
    /// The inputs that one lane has given to inline assembly.
    Shown(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub space: Space,
    pub address: u64,
}

impl Place {
    pub fn new(space: Space, address: u64) -> Place {
        Place {
            space,
            address: address
                & ones(match space {
                    Space::Global => 48,
                    Space::Texture | Space::Shown(_) => 64,
                    _ => 32,
                }),
        }
    }

    pub fn flat(address: u64, lane: u16) -> Place {
        let space = match address >> 32 {
            SHARED_APERTURE => Space::Lds,
            high if high & !LANE_IN_APERTURE == PRIVATE_APERTURE => Space::Private(lane),
            _ => Space::Global,
        };
        Place::new(space, address)
    }

    pub fn plus(self, offset: u64) -> Place {
        Place::new(self.space, self.address.wrapping_add(offset))
    }
}

/// The variables that have initializers.
#[derive(Default)]
pub struct Initialized {
    /// In ascending order. What `bytes` leaves out of them is zero.
    pub ranges: Vec<Range<u64>>,
    pub bytes: Overlay,
}

pub struct Contents<'a> {
    pub seed: Seed,
    /// Arguments, and what the runtime provides.
    pub given: Overlay,
    pub variables: Option<&'a Initialized>,
}

impl Contents<'_> {
    /// Up to eight bytes.
    pub fn read(&self, place: Place, size: u32) -> u64 {
        self.given.read(place, size, || {
            let Some(Initialized { ranges, bytes }) = self.variables.filter(|_| place.space == Space::Global) else {
                return self.seeded(place, size);
            };
            match ranges.get(ranges.partition_point(|it| it.end <= place.address)) {
                Some(range) if range.start <= place.address && place.address + u64::from(size) <= range.end => {
                    bytes.read(place, size, || 0)
                }
                Some(range) if range.start < place.address + u64::from(size) => {
                    (0..size.into()).map(|at| self.read(place.plus(at), 1) << (8 * at)).sum()
                }
                _ => self.seeded(place, size),
            }
        })
    }

    /// Whether `size` bytes start in a variable and end after it.
    pub fn overruns_variable(&self, place: Place, size: u64) -> bool {
        let mut ranges = self.variables.iter().filter(|_| place.space == Space::Global).flat_map(|it| &it.ranges);
        ranges.any(|range| range.contains(&place.address) && place.address + size > range.end)
    }

    fn seeded(&self, place: Place, size: u32) -> u64 {
        let salt = match place.space {
            Space::Global => 0,
            Space::Private(lane) => 2 + u64::from(lane),
            _ => 1,
        };
        let skipped = place.address as u32 % 4;
        let dword = |index: u32| self.seed.dword(mix([salt, place.plus(4 * u64::from(index)).address / 4]));
        let dwords: u128 =
            (0..(skipped + size).div_ceil(4)).map(|index| u128::from(dword(index)) << (32 * index)).sum();
        (dwords >> (8 * skipped)) as u64 & ones(8 * size)
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.space {
            Space::Global => write!(f, "global memory at {:#x}", self.address),
            Space::Lds => write!(f, "LDS at {:#x}", self.address),
            Space::Gds => write!(f, "GDS at {:#x}", self.address),
            Space::Private(lane) => write!(f, "private memory of lane {lane} at {:#x}", self.address),
            Space::Texture => write!(f, "a texel"),
            Space::Shown(lane) => {
                write!(f, "byte {} of an input of inline assembly in lane {lane}", self.address % 256)
            }
            Space::Export(lane) => {
                write!(f, "channel {} of export {} of lane {lane}", self.address / 4 % 4, self.address / 16)
            }
        }
    }
}
