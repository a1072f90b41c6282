//! Address spaces, and what each holds before a function runs. Any address can be read.

use rustc_hash::FxHashMap;

use super::ones;
use super::seed::{Seed, mix};

/// The high halves of the flat addresses of LDS and of private memory.
pub const SHARED_APERTURE: u64 = 0x1_0000;
pub const PRIVATE_APERTURE: u64 = 0x2_0000;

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
                    Space::Texture => 64,
                    _ => 32,
                }),
        }
    }

    pub fn flat(address: u64, lane: u16) -> Place {
        Place::new(
            match address >> 32 {
                SHARED_APERTURE => Space::Lds,
                PRIVATE_APERTURE => Space::Private(lane),
                _ => Space::Global,
            },
            address,
        )
    }

    pub fn plus(self, offset: u64) -> Place {
        Place::new(self.space, self.address.wrapping_add(offset))
    }
}

#[derive(Clone)]
pub struct Contents {
    pub seed: Seed,
    /// The global memory that has been set: arguments, variables and what the runtime provides.
    fixed: FxHashMap<u64, u8>,
}

impl Contents {
    pub fn new(seed: Seed) -> Contents {
        Contents { seed, fixed: FxHashMap::default() }
    }

    pub fn set(&mut self, address: u64, bytes: impl IntoIterator<Item = u8>) {
        self.fixed.extend((address..).zip(bytes));
    }

    pub fn byte(&self, Place { space, address }: Place) -> u8 {
        let salt = match space {
            Space::Global => 0,
            Space::Private(lane) => 2 + u64::from(lane),
            _ => 1,
        };
        let fixed = (space == Space::Global).then(|| self.fixed.get(&address).copied()).flatten();
        fixed.unwrap_or_else(|| self.seed.dword(mix([salt, address / 4])).to_le_bytes()[address as usize % 4])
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
            Space::Export(lane) => {
                write!(f, "channel {} of export {} of lane {lane}", self.address / 4 % 4, self.address / 16)
            }
        }
    }
}
