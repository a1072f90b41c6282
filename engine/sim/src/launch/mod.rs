//! One run of a function: its lanes, its arguments and its memory, as both machines get them.

mod dispatch;
mod registers;
mod variables;

use wavebolt_ir::{CallingConv, Function, Module, Param, TypeId, addrspace};
use wavebolt_isa::{Generation, Target};

pub use self::dispatch::number;
pub use self::registers::Convention;
pub use self::variables::{Variables, function_address, function_at, variable_address};
use crate::interpret::Values;
use crate::interpret::memory::COMPILERS_OWN;
use crate::interpret::value::{Data, Scalar, leaves};
use crate::model::float::{Format, Mode};
use crate::model::memory::Contents;
use crate::model::seed::{Seed, Style, mix};
use crate::{Pair, Skip};

/// How many of the lanes run. One lane alone races with nobody.
#[derive(Clone, Copy, PartialEq)]
pub enum Crowd {
    All,
    Some,
    One,
}

pub struct Launch<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub target: &'a Target,
    pub mode: Mode,
    /// The workgroup's size and its place in the grid.
    size: [u32; 3],
    group: [u32; 3],
    /// For each lane of each wave, whether it is switched on at the start.
    pub live: Vec<bool>,
    /// Each argument in each lane.
    pub arguments: Vec<Values>,
    pub contents: Contents<'a>,
    implicit_arguments: u64,
}

fn mode(f: &Function, target: &Target) -> Mode {
    let kept = |text: &str| {
        let (output, input) = text.split_once(',').unwrap_or((text, text));
        let keeps = |word| u32::from(!matches!(word, "preserve-sign" | "positive-zero"));
        keeps(output) << 1 | keeps(input)
    };
    let general = f.attrs.string("denormal-fp-math").unwrap_or("ieee");
    let switch = |name, default| f.attrs.string(name).map_or(default, |it| it == "true");
    let has_switches = target.generation() < Generation::Gfx12;
    Mode {
        denormals: kept(general) << 2 | kept(f.attrs.string("denormal-fp-math-f32").unwrap_or(general)),
        ieee: has_switches && switch("amdgpu-ieee", !f.conv.is_shader()),
        dx10_clamp: !has_switches || switch("amdgpu-dx10-clamp", true),
    }
}

impl<'a> Launch<'a> {
    pub fn new(pair: &Pair<'a, '_>, seed: Seed, crowd: Crowd) -> Result<Launch<'a>, Skip> {
        let &Pair { module, function, target, variables, .. } = pair;
        let size = dispatch::workgroup_size(function, seed, crowd);
        let (count, wave) = (size.iter().product::<u32>() as usize, target.wave_size() as usize);
        let live = if function.conv.is_kernel() {
            (0..count.next_multiple_of(wave)).map(|lane| lane < count).collect()
        } else {
            let chosen = seed.random(0) as usize % count.min(wave);
            (0..wave)
                .map(|lane| {
                    lane == chosen
                        || lane < count
                            && (crowd == Crowd::All
                                || crowd == Crowd::Some && !seed.random(lane as u64).is_multiple_of(3))
                })
                .collect()
        };
        // An id that a kernel does not ask for is left at zero, even where it shares a register with another.
        let is_unwanted = |axis| axis != 'x' && function.attrs.has(&format!("amdgpu-no-workgroup-id-{axis}"));
        let group = ['x', 'y', 'z'].map(|axis| {
            if seed.style != Style::Wild || is_unwanted(axis) { 0 } else { seed.random(axis.into()) as u32 % 5 }
        });
        let mut launch = Launch {
            module,
            function,
            target,
            mode: mode(function, target),
            size,
            group,
            live,
            arguments: Vec::new(),
            contents: Contents { seed, given: Default::default(), variables: None },
            implicit_arguments: 0,
        };
        launch.arguments = function
            .params
            .iter()
            .enumerate()
            .map(|(index, param)| launch.argument(index as u64, param))
            .collect::<Result<_, _>>()?;
        launch.contents.variables = Some(variables.get(&launch)?);
        launch.write_dispatch()?;
        launch.write_driver_table();
        Ok(launch)
    }

    pub fn waves(&self) -> usize {
        self.live.len() / self.target.wave_size() as usize
    }

    /// The lanes that run: in a pixel shader, the whole quads of the live ones.
    pub fn active(&self) -> Vec<usize> {
        (0..self.live.len())
            .filter(|&lane| {
                self.live[lane] || self.function.conv == CallingConv::Ps && self.live[lane & !3..][..4].contains(&true)
            })
            .collect()
    }

    fn argument(&self, index: u64, param: &Param) -> Result<Values, Skip> {
        let (cx, seed) = (&self.function.cx, self.contents.seed);
        let (types, is_uniform) = (leaves(cx, param.ty)?, self.function.conv.is_kernel() || param.attrs.has("inreg"));
        let scalar = |lane: u64, leaf: u64, ty: TypeId| {
            let (key, bits, region) = (mix([index, leaf, lane]), cx.scalar_bits(ty), (index + 7 * leaf) % 48 + 1);
            // A descriptor mostly allows any offset, and is seldom different in every lane.
            let descriptor = || {
                u128::from(seed.random(mix([index, lane % 3]))) << 96
                    | if seed.style == Style::Wild { 4096 } else { u128::from(u32::MAX) } << 64
                    | 16 << 48
                    | u128::from(region << 41)
            };
            match (cx.address_space(ty), Format::of_type(ty)) {
                (Some(addrspace::BUFFER_RESOURCE), _) => descriptor(),
                (Some(_), _) if bits == 32 => (2 * COMPILERS_OWN * region + lane * 0x4000).into(),
                (Some(_), _) => (region << 41 | 0xfff0_0000 | lane << 14).into(),
                (_, Some(format)) => seed.float(key, format).into(),
                _ if types.len() == 4 && bits == 32 && is_uniform && seed.style == Style::Counts => {
                    descriptor() >> (32 * leaf) & 0xffff_ffff
                }
                // The hardware gives a compute shader its place in the workgroup.
                _ if self.function.conv == CallingConv::Cs
                    && !is_uniform
                    && bits == 32
                    && seed.style == Style::Counts =>
                {
                    [lane, lane % 16, lane / 16, 0][if types.len() == 3 { 1 + leaf as usize } else { 0 }].into()
                }
                // Sizes and strides are often multiples of a tile.
                _ if seed.style == Style::Numbers && bits >= 32 => (1 + seed.integer(key, bits) % 4) * 64,
                _ => seed.integer(key, bits),
            }
        };
        let lanes: Vec<usize> = (0..if is_uniform { 1 } else { self.live.len() }).collect();
        Values::of_each(&lanes, |lane| {
            Ok((0..).zip(&types).map(|(leaf, &ty)| Scalar::exact(scalar(lane as u64, leaf, ty))).collect::<Data>())
        })
    }
}
