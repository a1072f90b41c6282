//! The calling conventions, as AMDGPUUsage gives them: what a function finds in registers, and what it leaves there.

use rustc_hash::FxHashSet;
use wavebolt_ir::{Attributes, CallingConv, InstId, TypeId, Value, sign_extend, truncate};
use wavebolt_isa::{Feature, Os, PhysReg};

use super::Launch;
use super::dispatch::{DISPATCH_ID, KERNEL_ARGUMENTS, PACKET, QUEUE};
use crate::Skip;
use crate::interpret::value::{Scalar, length, members};
use crate::model::float::Format;
use crate::model::memory::{Place, Space};
use crate::model::seed::mix;
use crate::wave::{Machine, Program, RETURN_ADDRESS, SCRATCH_BASE, Wave};

/// Where a callable function's stack starts, in the bytes of one lane.
const STACK: u32 = 0x1000;
/// Where a result goes that is too large for registers.
const RESULT: u64 = 0x8_0000;
const STACK_POINTER: PhysReg = PhysReg::sgpr(32);

/// Where one scalar of a value travels, counted in dwords from the value's first register.
struct Part {
    ty: TypeId,
    dword: u32,
    shift: u32,
}

pub struct Convention<'a, 'text> {
    pub launch: &'a Launch<'a>,
    pub program: &'a Program<'text>,
}

impl Convention<'_, '_> {
    fn has(&self, feature: Feature) -> bool {
        self.launch.target.has(feature)
    }

    /// A value's parts, and how many dwords they take.
    fn parts(&self, ty: TypeId) -> Result<(Vec<Part>, u32), Skip> {
        let (cx, mut parts, mut dwords) = (&self.launch.function.cx, Vec::new(), 0);
        for (member, _) in members(cx, ty)? {
            let (bits, count, ty) = (cx.scalar_bits(member), length(cx, member) as u32, cx.scalar_type(member));
            let step = if bits == 16 && self.has(Feature::Insts16Bit) { 16 } else { bits.next_multiple_of(32) };
            parts.extend((0..count).map(|index| Part {
                ty,
                dword: dwords + index * step / 32,
                shift: index * step % 32,
            }));
            dwords += (count * step).div_ceil(32);
        }
        Ok((parts, dwords))
    }

    /// Without 16-bit instructions, such a float travels in single precision.
    fn widened(&self, ty: TypeId) -> Option<Format> {
        Format::of_type(ty).filter(|it| it.bits() == 16 && !self.has(Feature::Insts16Bit))
    }

    /// A value's dwords. The bits that nothing defines are noise.
    fn encode(&self, ty: TypeId, attrs: &Attributes, data: &[Scalar]) -> Result<Vec<u32>, Skip> {
        let (parts, count) = self.parts(ty)?;
        let mut dwords: Vec<u32> = (0..count).map(|index| mix([index.into()]) as u32).collect();
        for (part, scalar) in parts.iter().zip(data) {
            let bits = self.launch.function.cx.scalar_bits(part.ty);
            let (value, bits) = match self.widened(part.ty) {
                Some(format) => (Format::Single.encode(format.decode(scalar.bits as u64)).into(), 32),
                None if parts.len() == 1 && attrs.has("signext") => {
                    (sign_extend(scalar.bits, bits) as u128, 32 * count)
                }
                None => (scalar.bits, if parts.len() == 1 && attrs.has("zeroext") { 32 * count } else { bits }),
            };
            for index in 0..bits.div_ceil(32) {
                let (mask, dword) = (
                    ((truncate(u128::MAX, bits) >> (32 * index)) as u32) << part.shift,
                    &mut dwords[(part.dword + index) as usize],
                );
                *dword = *dword & !mask | ((value >> (32 * index)) as u32) << part.shift & mask;
            }
        }
        Ok(dwords)
    }

    /// The waves at the function's first instruction.
    pub fn start(&self, machine: &mut Machine) -> Result<Vec<Wave>, Skip> {
        let (launch, size) = (self.launch, self.launch.target.wave_size() as usize);
        let f = launch.function;
        let entry = self.program.entry(&f.name).ok_or(Skip::NoAssembly)?;
        if f.conv.is_chain() || f.conv == CallingConv::GfxWholeWave {
            return Err(Skip::NotModelled(f.conv.keyword().into()));
        }
        let start = |(index, live): (usize, &[bool])| {
            let mut wave = Wave::new(launch.target, (index * size) as u16, launch.mode, entry);
            wave.set_exec(live.iter().rev().fold(0, |mask, &is_live| mask << 1 | u64::from(is_live)));
            let [x, y, z] = launch.group;
            [(9, x), (7, z << 16 | y), (8, (index as u32) << 25), (6, 0)]
                .into_iter()
                .for_each(|(index, value)| wave.set(PhysReg::ttmps(index, 1), 0, value.into()));
            if f.conv.is_kernel() {
                self.start_kernel(&mut wave)
            } else {
                self.pass_arguments(machine, &mut wave)?
            }
            self.describe_private_memory(&mut wave)?;
            Ok(wave)
        };
        launch.live.chunks(size).enumerate().map(start).collect()
    }

    /// Sets the registers through which a graphics driver says where private memory is.
    fn describe_private_memory(&self, wave: &mut Wave) -> Result<(), Skip> {
        let (launch, f) = (self.launch, self.launch.function);
        if launch.target.os() == Os::Mesa3d && f.conv.is_shader() {
            wave.set(PhysReg::sgprs(0, 2), 0, if f.conv.is_compute() { SCRATCH_BASE } else { launch.driver_table() });
        }
        let Some((low, offset)) = launch.driver_registers().filter(|_| !self.has(Feature::ArchitectedFlatScratch))
        else {
            return Ok(());
        };
        let given = f.params.iter().filter(|it| it.attrs.has("inreg")).map(|it| f.cx.size_in_bits(it.ty).div_ceil(32));
        let given = if f.conv.is_kernel() { u64::MAX } else { given.sum() };
        for (index, value) in [(low, launch.driver_table() as u32)].into_iter().chain(offset.map(|index| (index, 0))) {
            // The wave's offset may follow the arguments into the same register.
            if u64::from(index) > given {
                wave.set(PhysReg::sgpr(index), 0, value.into());
            } else if wave.get(PhysReg::sgpr(index), 0) != value.into()
                && self.program.setting(&f.name, "ScratchSize") != Some(0)
            {
                return Err(Skip::NotModelled("an argument in the register of the driver's table".into()));
            }
        }
        Ok(())
    }

    fn set_workitem_ids(&self, wave: &mut Wave, first: u32, is_packed: bool) {
        for lane in 0..wave.size as usize {
            let [x, y, z] = self.launch.workitem_id(usize::from(wave.first_lane) + lane);
            let ids = if is_packed { &[z << 20 | y << 10 | x][..] } else { &[x, y, z] };
            (first..).zip(ids).for_each(|(index, &id)| wave.set(PhysReg::vgpr(index), lane, id.into()));
        }
    }

    fn start_kernel(&self, wave: &mut Wave) {
        let (f, target) = (self.launch.function, self.launch.target);
        let setting = |name: &str| self.program.setting(&f.name, name);
        let wants = |name: &str| !f.attrs.has(&format!("amdgpu-no-{name}"));
        let has_implicit_arguments =
            wants("implicitarg-ptr") && f.attrs.number("amdgpu-implicitarg-num-bytes") != Some(0);
        // A descriptor says which are set. Without one, the attributes do.
        let inputs = [
            ("private_segment_buffer", target.os() == Os::Mesa3d && !target.uses_flat_scratch(), 4, SCRATCH_BASE),
            ("dispatch_ptr", wants("dispatch-ptr"), 2, PACKET),
            ("queue_ptr", wants("queue-ptr"), 2, QUEUE),
            ("kernarg_segment_ptr", !f.params.is_empty() || has_implicit_arguments, 2, KERNEL_ARGUMENTS),
            ("dispatch_id", wants("dispatch-id"), 2, DISPATCH_ID),
        ];
        let mut next = 0;
        for (name, is_wanted, count, value) in inputs {
            if setting(&format!(".amdhsa_user_sgpr_{name}")).map_or(is_wanted, |it| it != 0) {
                wave.set(PhysReg::sgprs(next, 2), 0, value);
                next += count;
            }
        }
        let first = setting(".amdhsa_user_sgpr_count").or(setting("COMPUTE_PGM_RSRC2:USER_SGPR")).unwrap_or(next);
        let is_set = |axis: &char| {
            !self.has(Feature::ArchitectedSgprs) && setting(&format!("COMPUTE_PGM_RSRC2:TGID_{axis}_EN")) != Some(0)
        };
        let ids = "XYZ".chars().zip(self.launch.group).filter(|it| is_set(&it.0)).map(|it| it.1);
        // The wave's offset into private memory follows them.
        (first..).zip(ids.chain([0])).for_each(|(index, value)| wave.set(PhysReg::sgpr(index), 0, value.into()));
        self.set_workitem_ids(wave, 0, self.has(Feature::PackedTid));
    }

    /// Sets a callable function's fixed inputs, and gives the SGPRs that are left for arguments.
    fn start_callable(&self, wave: &mut Wave) -> Vec<u32> {
        let (launch, f) = (self.launch, self.launch.function);
        let mut free: Vec<u32> =
            (if launch.target.uses_flat_scratch() && f.conv != CallingConv::Gfx { 0 } else { 4 }..30).collect();
        wave.set(PhysReg::sgprs(0, 2), 0, SCRATCH_BASE);
        wave.set(PhysReg::sgprs(30, 2), 0, RETURN_ADDRESS);
        wave.set(STACK_POINTER, 0, (STACK * if launch.target.uses_flat_scratch() { 1 } else { wave.size }).into());
        if f.conv == CallingConv::Gfx {
            return free;
        }
        let [x, y, z] = launch.group.map(u64::from);
        let inputs = [
            (4, 2, "dispatch-ptr", PACKET),
            (6, 2, "queue-ptr", QUEUE),
            (8, 2, "implicitarg-ptr", launch.implicit_arguments),
            (10, 2, "dispatch-id", DISPATCH_ID),
            (12, 1, "workgroup-id-x", x),
            (13, 1, "workgroup-id-y", y),
            (14, 1, "workgroup-id-z", z),
            (15, 1, "lds-kernel-id", 0),
        ];
        let is_refused = |name: &str| f.attrs.has(&format!("amdgpu-no-{name}"));
        for (first, count, _, value) in
            inputs.into_iter().filter(|it| !is_refused(it.2) || !is_refused(&it.2.replace("workgroup", "cluster")))
        {
            wave.set(PhysReg::sgprs(first, count), 0, value);
            free.retain(|index| !(first..first + count).contains(index));
        }
        self.set_workitem_ids(wave, 31, true);
        free
    }

    /// Which arguments a pixel shader is not given, as a mask of the first sixteen in VGPRs, and its first VGPR.
    fn unused_pixel_inputs(&self) -> (u32, u32) {
        let f = self.launch.function;
        if f.conv != CallingConv::Ps {
            return (0, 0);
        }
        let inputs = (0..).zip(&f.params).filter(|it| !it.1.attrs.has("inreg")).take(16).enumerate();
        let mut pending: Vec<InstId> =
            f.all_insts().filter(|&id| f[id].is_terminator() || f[id].has_side_effects()).collect();
        let mut needed = FxHashSet::default();
        while let Some(id) = pending.pop() {
            pending.extend(f[id].operands().iter().filter(|&&it| needed.insert(it)).filter_map(|it| it.as_inst()));
        }
        let given = inputs.map(|(bit, (index, _))| u32::from(needed.contains(&Value::Arg(index))) << bit).sum::<u32>()
            | f.attrs.number("InitialPSInputAddr").unwrap_or(0);
        // The hardware needs one kind of interpolation switched on.
        (!given & 0xffff, if given & 0x7f == 0 || given & 0xf == 0 && given >> 11 & 1 != 0 { 2 } else { 0 })
    }

    fn pass_arguments(&self, machine: &mut Machine, wave: &mut Wave) -> Result<(), Skip> {
        let (f, (mut unused, first_vgpr)) = (self.launch.function, self.unused_pixel_inputs());
        let (target, os) = (self.launch.target, self.launch.target.os());
        let starts_flat_scratch =
            target.uses_flat_scratch() && !self.has(Feature::ArchitectedFlatScratch) && os != Os::AmdPal;
        let first_sgpr = 2 * (u32::from(os == Os::Mesa3d) + u32::from(starts_flat_scratch));
        let mut sgprs = if f.conv.is_entry() { (first_sgpr..44).collect() } else { self.start_callable(wave) }
            .into_iter()
            .map(PhysReg::sgpr);
        let mut vgprs = (first_vgpr..match f.conv {
            CallingConv::Gfx => 32,
            _ if f.conv.is_entry() => 136,
            _ => 31,
        })
            .map(PhysReg::vgpr);
        let mut stack = u64::from(STACK);
        let mut reserve = |size: u64, align: u64| {
            let slot = stack.next_multiple_of(align.max(4));
            stack = slot + size;
            slot
        };
        if let Some((address, register)) = self.result_address()?.and_then(|it| Some((it, vgprs.next()?))) {
            (0..wave.size as usize).for_each(|lane| wave.set(register, lane, address));
        }
        for (param, values) in f.params.iter().zip(&self.launch.arguments) {
            if let Some(ty) = param.attrs.ty("byval") {
                let size = f.cx.alloc_size(ty).min(RESULT / 2);
                let slot = reserve(size, param.attrs.int("align").unwrap_or(f.cx.abi_align(ty)));
                for (lane, at) in (0..wave.size as usize).flat_map(|lane| (0..size).map(move |at| (lane, at))) {
                    let [from, to] = [values.of(lane)[0].bits as u64, slot]
                        .map(|it| Place::new(Space::Private(lane as u16), it + at));
                    machine.write(to, 1, machine.read(from, 1));
                }
                continue;
            }
            let is_scalar = param.attrs.has("inreg");
            let is_skipped = !is_scalar && unused & 1 != 0;
            unused >>= u32::from(!is_scalar);
            let lanes = (0..wave.size as usize)
                .map(|lane| self.encode(param.ty, &param.attrs, values.of(lane)))
                .collect::<Result<Vec<_>, _>>()?;
            // The dwords of each `i1` that is not in a vector.
            let (mut flags, mut next) = (Vec::new(), 0);
            for (member, _) in members(&f.cx, param.ty)? {
                flags.extend((member == TypeId::I1).then_some(next));
                next += self.parts(member)?.1;
            }
            for dword in (0..lanes[0].len()).filter(|_| !is_skipped) {
                let is_flag = f.conv == CallingConv::Gfx && flags.contains(&(dword as u32));
                let is_in_memory = f.conv == CallingConv::Gfx && is_scalar || is_flag;
                let register = (is_scalar && !is_flag)
                    .then(|| sgprs.next())
                    .flatten()
                    .or_else(|| (!is_in_memory).then(|| vgprs.next()).flatten());
                let slot = if register.is_some() { 0 } else { reserve(4, 4) };
                for (lane, dwords) in lanes.iter().enumerate() {
                    match register {
                        Some(register) => wave.set(register, lane, dwords[dword].into()),
                        None => {
                            let value = dwords[dword] & if is_flag { 1 } else { !0 };
                            machine.write(Place::new(Space::Private(lane as u16), slot), 4, value.into())
                        }
                    }
                }
            }
        }
        // The wave's offset into private memory.
        sgprs.next().filter(|_| f.conv.is_entry()).into_iter().for_each(|register| wave.set(register, 0, 0));
        Ok(())
    }

    /// The address in private memory of a result that registers cannot hold.
    pub fn result_address(&self) -> Result<Option<u64>, Skip> {
        let f = self.launch.function;
        let registers = if f.conv == CallingConv::Gfx { 136 } else { 32 };
        Ok((!f.conv.is_entry() && self.parts(f.ret)?.1 > registers).then_some(RESULT))
    }

    /// The scalars of a lane's result, each with the register that it starts in.
    pub fn result(&self, wave: &Wave, lane: usize) -> Result<Vec<(PhysReg, u128)>, Skip> {
        let (f, mut found, mut next) = (self.launch.function, Vec::new(), [0, 0]);
        for (member, _) in members(&f.cx, f.ret)? {
            let (parts, dwords) = self.parts(member)?;
            // A shader returns its integers and doubles in SGPRs.
            let is_scalar =
                f.conv.is_entry() && (!f.cx.is_float_or_float_vector(member) || f.cx.scalar_bits(member) == 64);
            let first = next[usize::from(is_scalar)];
            next[usize::from(is_scalar)] += dwords;
            for Part { ty, dword, shift } in parts {
                let (register, bits) = (
                    if is_scalar { PhysReg::sgpr(first + dword) } else { PhysReg::vgpr(first + dword) },
                    f.cx.scalar_bits(ty),
                );
                let whole = (0..bits.div_ceil(32))
                    .rev()
                    .fold(0, |high, index| high << 32 | u128::from(wave.dword(register, index, lane)))
                    >> shift;
                found.push((
                    register,
                    self.widened(ty).map_or(truncate(whole, bits), |format| {
                        format.encode(Format::Single.decode(whole as u64)).into()
                    }),
                ));
            }
        }
        Ok(found)
    }

    /// The registers that the function has to leave as it found them.
    pub fn preserved(&self) -> Vec<PhysReg> {
        let f = self.launch.function;
        if f.conv.is_entry() {
            return Vec::new();
        }
        let result = if self.result_address() == Ok(None) { self.parts(f.ret).map_or(256, |it| it.1) } else { 0 };
        let sgprs = (32..104).filter(|index| {
            if f.conv == CallingConv::Gfx {
                *index < 34 || *index >= 64
            } else {
                *index < 40 || index / 8 % 2 == 0 || *index >= 96
            }
        });
        let vgprs = (result.max(40)..256).filter(|index| index / 8 % 2 == 1);
        sgprs.map(PhysReg::sgpr).chain(vgprs.map(PhysReg::vgpr)).chain([self.launch.target.exec()]).collect()
    }
}
