//! Reads the files that `llc -stop-before` writes, and the dumps of `llc -print-after`.

mod instruction;
mod module;
mod operand;

use rustc_hash::FxHashMap;
use wavebolt_mir::*;

use module::IrFunction;

type Parsed<T> = std::result::Result<T, String>;

/// One function of a MIR file.
pub struct Source<'a> {
    pub name: &'a str,
    header: &'a str,
    body: &'a str,
    ir: IrFunction<'a>,
    flags: &'a str,
}

/// The functions of a MIR file that llc wrote when given `flags`.
pub fn sources<'a>(mir: &'a str, flags: &'a str) -> Vec<Source<'a>> {
    let mut documents = mir.split("\n...\n");
    let mut ir = IrFunction::all(documents.next().unwrap_or_default());
    let functions = documents.filter_map(|document| {
        let (header, body) = document.split_once("\nbody:")?;
        let name = value(header, "name")?;
        Some(Source { name, header, body, ir: ir.remove(name).unwrap_or_default(), flags })
    });
    functions.collect()
}

/// The value of the first `key:` in YAML text.
fn value<'a>(yaml: &'a str, key: &str) -> Option<&'a str> {
    let starts_word = |&(at, _): &(usize, &str)| at == 0 || yaml.as_bytes()[at - 1].is_ascii_whitespace();
    let (at, _) =
        yaml.match_indices(key).filter(starts_word).find(|(at, _)| yaml[at + key.len()..].starts_with(':'))?;
    let rest = &yaml[at + key.len() + 1..];
    Some(rest[..rest.find(['\n', ',', '}']).unwrap_or(rest.len())].trim().trim_matches('\''))
}

/// The `- { ... }` entries under a top-level key.
fn entries<'a>(yaml: &'a str, key: &str) -> impl Iterator<Item = &'a str> {
    let rest = yaml.split_once(&format!("\n{key}:")).map_or("", |split| split.1);
    let end = rest.match_indices('\n').find(|(at, _)| !rest[at + 1..].starts_with(' ')).map_or(rest.len(), |end| end.0);
    rest[..end].split("- {").skip(1)
}

fn number<T: std::str::FromStr + Default>(yaml: &str, key: &str) -> T {
    value(yaml, key).and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// The state of reading one function's body.
struct Reader<'a> {
    f: MachineFunction,
    ir: &'a IrFunction<'a>,
    blocks: FxHashMap<usize, BlockId>,
    /// By `stack.N` and `fixed-stack.N`.
    objects: FxHashMap<String, FrameIndex>,
}

impl Source<'_> {
    /// Whether calls are sure to reach this definition.
    pub fn is_exact(&self) -> bool {
        !["weak", "linkonce", "available_externally"].iter().any(|linkage| self.ir.signature.starts_with(linkage))
    }

    /// The function as the file has it.
    pub fn read(&self) -> Parsed<MachineFunction> {
        self.read_with_body(self.body)
    }

    /// The function with its blocks taken from a later dump.
    pub fn read_with_body(&self, body: &str) -> Parsed<MachineFunction> {
        let flag = |name: &str| {
            self.flags.split_whitespace().rev().find_map(|flag| flag.trim_start_matches('-').strip_prefix(name))
        };
        let cpu = self.ir.attribute("target-cpu").or(flag("mcpu=")).unwrap_or("");
        let features = self.ir.attribute("target-features").or(flag("mattr=")).unwrap_or("");
        let os = Os::from_triple(flag("mtriple=").unwrap_or(self.ir.triple));
        let target = Target::new(os, cpu, features).map_err(|error| error.to_string())?;
        let f = MachineFunction::new(self.name, target, self.ir.convention());
        let mut reader = Reader { f, ir: &self.ir, blocks: FxHashMap::default(), objects: FxHashMap::default() };
        let options = &mut reader.f.info.options;
        options.delay_alu = flag("amdgpu-enable-delay-alu=") != Some("0");
        options.vopd = flag("amdgpu-enable-vopd=") != Some("0");
        reader.info(self.header)?;
        reader.frame(self.header);
        reader.registers(self.header)?;
        reader.body(body)?;
        Ok(reader.f)
    }
}

impl Reader<'_> {
    fn info(&mut self, yaml: &str) -> Parsed<()> {
        use Input::*;
        let (target, info) = (self.f.target, &mut self.f.info);
        self.ir.apply_attributes(&target, info);
        let register = |text: Option<&str>| text.and_then(|name| operand::physical(name.strip_prefix('$')?));
        info.scratch_rsrc = register(value(yaml, "scratchRSrcReg")).ok_or("scratchRSrcReg")?;
        info.frame_pointer = register(value(yaml, "frameOffsetReg")).ok_or("frameOffsetReg")?;
        info.stack_pointer = register(value(yaml, "stackPtrOffsetReg")).ok_or("stackPtrOffsetReg")?;
        info.exec_copy = register(value(yaml, "sgprForEXECCopy"));
        info.occupancy = number(yaml, "occupancy");
        info.lds_bytes = number(yaml, "ldsSize");
        info.returns_void = number(yaml, "returnsVoid");
        info.memory_bound = number(yaml, "memoryBound");
        info.wave_limiter = number(yaml, "waveLimiter");
        info.no_signed_zeros = number(yaml, "noSignedZerosFPMath");
        info.preloaded_kernarg_sgprs = number(yaml, "numKernargPreloadSGPRs");
        let denormals = |kind: &str| Denormals {
            input: number(yaml, &format!("{kind}-input-denormals")),
            output: number(yaml, &format!("{kind}-output-denormals")),
        };
        let (ieee, dx10_clamp) = (number(yaml, "ieee"), number(yaml, "dx10-clamp"));
        info.mode = FloatMode { ieee, dx10_clamp, f32: denormals("fp32"), f64_f16: denormals("fp64-fp16") };
        #[rustfmt::skip]
        let inputs = [
            (PrivateSegmentBuffer, "privateSegmentBuffer"), (DispatchPtr, "dispatchPtr"), (QueuePtr, "queuePtr"),
            (KernargSegmentPtr, "kernargSegmentPtr"), (DispatchId, "dispatchID"), (FlatScratchInit, "flatScratchInit"),
            (LdsKernelId, "LDSKernelId"), (ImplicitBufferPtr, "implicitBufferPtr"), (WorkgroupIdX, "workGroupIDX"),
            (WorkgroupIdY, "workGroupIDY"), (WorkgroupIdZ, "workGroupIDZ"),
            (PrivateSegmentWaveByteOffset, "privateSegmentWaveByteOffset"),
        ];
        for (input, key) in inputs {
            let entry = yaml.split_once(&format!(" {key}:")).map(|split| split.1);
            info.inputs.extend(register(entry.and_then(|entry| value(entry, "reg"))).map(|reg| InputRegister {
                input,
                reg,
                mask: u32::MAX,
            }));
        }
        let last = info.inputs.iter().map(|input| input.reg).filter(|reg| reg.is_numbered_sgpr());
        info.user_sgprs =
            last.map(|reg| reg.index() + reg.dwords()).fold(number(yaml, "numWaveDispatchSGPRs"), u32::max);
        Ok(())
    }

    fn frame(&mut self, yaml: &str) {
        let frame = &mut self.f.frame;
        frame.has_calls = number(yaml, "hasCalls");
        frame.has_tail_call = number(yaml, "hasTailCall");
        frame.address_taken = number(yaml, "isFrameAddressTaken");
        for (list, prefix) in [("fixedStack", "fixed-stack"), ("stack", "stack")] {
            for entry in entries(yaml, list) {
                let kind = match value(entry, "type") {
                    _ if list == "fixedStack" => ObjectUse::Fixed { immutable: number(entry, "isImmutable") },
                    Some("variable-sized") => ObjectUse::VariableSized,
                    Some("spill-slot") => ObjectUse::VectorSpill,
                    _ => ObjectUse::Local,
                };
                let index = frame.add(kind, number(entry, "size"), number(entry, "alignment"));
                frame.objects[index].offset = number(entry, "offset");
                frame.objects[index].local_offset = value(entry, "local-offset").and_then(|text| text.parse().ok());
                self.objects.insert(format!("{prefix}.{}", number::<u32>(entry, "id")), index);
            }
        }
    }

    fn registers(&mut self, yaml: &str) -> Parsed<()> {
        for entry in entries(yaml, "registers") {
            let reg = self.vreg(number(entry, "id"));
            self.f.set_class(reg, value(entry, "class").and_then(operand::class).unwrap_or(RegClass::VGPR_32));
            if let Some(hint) = value(entry, "preferred-register").filter(|hint| !hint.is_empty()) {
                let hint = self.operand(hint)?.reg().ok_or("a hint")?;
                self.f.set_hint(reg, hint);
            }
        }
        for entry in entries(yaml, "liveins") {
            let reg = self.operand(value(entry, "reg").unwrap_or(""))?.phys().ok_or("a live-in")?;
            let copy = value(entry, "virtual-reg").and_then(|name| self.operand(name).ok()?.vreg());
            self.f.live_ins.push((reg, copy));
        }
        Ok(())
    }

    fn vreg(&mut self, number: usize) -> VReg {
        while self.f.vreg_count() <= number {
            self.f.new_vreg(RegClass::VGPR_32);
        }
        VReg::new(number)
    }

    fn block(&self, text: &str) -> Parsed<BlockId> {
        let digits = text.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
        digits.and_then(|number| self.blocks.get(&number).copied()).ok_or_else(|| format!("block {text}"))
    }

    fn body(&mut self, body: &str) -> Parsed<()> {
        // Dumps put a slot index before each line.
        fn content(line: &str) -> &str {
            line.split_once("B\t")
                .filter(|split| split.0.bytes().all(|byte| byte.is_ascii_digit()))
                .map_or(line, |split| split.1)
                .trim()
        }
        let lines = || body.lines().map(content).skip_while(|line| !line.starts_with("bb."));
        for label in lines().filter_map(|line| line.strip_prefix("bb.")) {
            let label = label.split([' ', ':']).next().unwrap_or("");
            let (number, name) = label.split_once('.').unwrap_or((label, ""));
            let block = self.f.new_block();
            self.f[block].name = name.to_owned();
            self.blocks.insert(number.parse().map_err(|_| format!("label {label}"))?, block);
        }
        let (mut block, mut bundled) = (self.f.entry(), None);
        for line in lines().filter(|line| !line.is_empty() && !line.starts_with(';')) {
            if let Some(label) = line.strip_prefix("bb.") {
                block = self.block(label)?;
            } else if let Some(list) = line.strip_prefix("successors:") {
                for edge in list.split(';').next().unwrap_or("").split("%bb.").skip(1) {
                    let probability =
                        edge.split_once("(0x").and_then(|split| u32::from_str_radix(&split.1[..8], 16).ok());
                    self.f.add_edge(block, self.block(edge)?, Probability(probability.unwrap_or(0)));
                }
                if !list.contains("(0x") {
                    self.f.normalize_probabilities(block);
                }
            } else if let Some(list) = line.strip_prefix("liveins:") {
                let names = list.split(',').filter_map(|name| name.trim().strip_prefix('$')?.split(':').next());
                self.f[block].live_ins.extend(names.filter_map(operand::physical));
            } else if line == "}" {
                bundled = None;
            } else if line.ends_with('{') && line.starts_with("BUNDLE") {
                bundled = Some(InstFlags::empty());
            } else if let Some(inst) = self.instruction(line.trim_end_matches(" {"))? {
                self.f.insert(Pos::End(block), inst.with_flags(bundled.unwrap_or_default()));
                bundled = (bundled.is_some() || line.ends_with('{')).then_some(InstFlags::BUNDLED);
            }
        }
        Ok(())
    }
}
