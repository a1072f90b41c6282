//! Random programs with no undefined behaviour. Each statement follows from a seed of its own, so that leaving
//! some out gives a smaller program that is otherwise much the same.

use std::collections::BTreeSet;

const SCALARS: [&str; 7] = ["i32", "i64", "i16", "i8", "float", "half", "double"];
const VECTORS: [&str; 8] =
    ["<2 x i16>", "<2 x half>", "<4 x i8>", "<2 x i32>", "<3 x float>", "<4 x i32>", "<4 x half>", "<2 x i64>"];
const LANES: u32 = 128;
/// The bytes of the output that belong to each lane.
const SLICE: u32 = 8192;

#[derive(Clone)]
struct Value {
    ty: &'static str,
    name: String,
}

pub struct Generator<'a> {
    pub text: String,
    /// The seeds of the statements that were written.
    pub statements: Vec<u64>,
    omitted: &'a BTreeSet<u64>,
    random: fastrand::Rng,
    /// The values that dominate the current block.
    values: Vec<Value>,
    block: String,
    names: u32,
    stored: u32,
    is_kernel: bool,
}

fn element(ty: &'static str) -> &'static str {
    ty.rsplit(' ').next().unwrap().trim_end_matches('>')
}

fn length(ty: &str) -> u32 {
    ty.strip_prefix('<').map_or(1, |rest| rest[..1].parse().unwrap())
}

fn is_float(ty: &'static str) -> bool {
    !element(ty).starts_with('i')
}

fn bits(ty: &'static str) -> u32 {
    match element(ty) {
        "half" => 16,
        "float" => 32,
        "double" => 64,
        integer => integer[1..].parse().unwrap(),
    }
}

fn splat(ty: &'static str, text: impl std::fmt::Display) -> String {
    if length(ty) == 1 { text.to_string() } else { format!("splat ({} {text})", element(ty)) }
}

impl<'a> Generator<'a> {
    pub fn program(seed: u64, omitted: &'a BTreeSet<u64>) -> Generator<'a> {
        let mut it = Generator {
            text: format!("@shared = internal addrspace(3) global [{LANES} x [4 x <4 x i32>]] poison\n"),
            statements: Vec::new(),
            omitted,
            random: fastrand::Rng::with_seed(seed),
            values: Vec::new(),
            block: String::new(),
            names: 0,
            stored: 0,
            is_kernel: false,
        };
        let (helper, kernel, limit) = (it.random.u64(..), it.random.u64(..), it.one_of(&[24, 32, 64, 256]));
        it.start("i32 @helper(ptr addrspace(1) %out, ptr addrspace(1) noalias %in, i32 %id, i32 %n, float %x)");
        it.body(helper, 4, 1);
        let result = it.pick("i32");
        it.text += &format!("  ret i32 {result}\n}}\n");

        it.is_kernel = true;
        it.start(&format!("amdgpu_kernel void @kernel(ptr addrspace(1) %all, ptr addrspace(1) noalias %in, i32 %n, float %x) \"amdgpu-flat-work-group-size\"=\"1,{LANES}\" \"amdgpu-num-vgpr\"=\"{}\"", limit + 40));
        it.body(kernel, 16, 2);
        it.values.clone().iter().rev().take(48).for_each(|value| it.output(value));
        it.text += "  ret void\n}\n";
        it
    }

    fn start(&mut self, signature: &str) {
        self.text += &format!(
            "\ndefine {signature} {{\nentry:\n  %private = alloca [4 x <4 x i32>], align 16, addrspace(5)\n  store [4 x <4 x i32>] zeroinitializer, ptr addrspace(5) %private\n"
        );
        if self.is_kernel {
            self.text += &format!(
                "  %id = call i32 @llvm.amdgcn.workitem.id.x()\n  %out = getelementptr [{SLICE} x i8], ptr addrspace(1) %all, i32 %id\n"
            );
            self.text += "  %own = getelementptr [4 x <4 x i32>], ptr addrspace(3) @shared, i32 %id\n  store [4 x <4 x i32>] zeroinitializer, ptr addrspace(3) %own\n";
        }
        self.block = "entry".into();
        self.values =
            [("i32", "%n"), ("float", "%x"), ("i32", "%id")].map(|(ty, name)| Value { ty, name: name.into() }).into();
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn any_type(&mut self) -> &'static str {
        match self.random.u32(..4) {
            0 => "i32",
            1 => self.one_of(&VECTORS),
            _ => self.one_of(&SCALARS),
        }
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn emit(&mut self, instruction: String) -> String {
        let name = self.fresh("%v");
        self.text += &format!("  {name} = {instruction}\n");
        name
    }

    fn keep(&mut self, ty: &'static str, instruction: String) {
        let name = self.emit(instruction);
        self.values.push(Value { ty, name });
    }

    fn enter(&mut self, jump: String, block: &str) {
        self.text += &format!("  {jump}\n{block}:\n");
        self.block = block.into();
    }

    /// A value of a type, most often a recent one.
    fn pick(&mut self, ty: &'static str) -> String {
        let (found, back) = (
            self.values.iter().rev().filter(|it| it.ty == ty).collect::<Vec<_>>(),
            self.random.usize(..12).min(self.random.usize(..12)),
        );
        if found.is_empty() { self.load(ty) } else { found[back % found.len()].name.clone() }
    }

    fn operand(&mut self, ty: &'static str) -> String {
        match self.random.u32(..3) {
            0 if is_float(ty) => {
                splat(ty, self.one_of(&["0.0", "-0.0", "1.0", "-1.0", "0.5", "2.0", "4.0", "3.0", "-2.5", "100.0"]))
            }
            0 => splat(
                ty,
                self.one_of(&[
                    0i64,
                    1,
                    -1,
                    2,
                    3,
                    7,
                    8,
                    16,
                    24,
                    31,
                    32,
                    64,
                    65,
                    -17,
                    255,
                    0xff00,
                    0xffff,
                    0xff_ffff,
                    -0x1_0000,
                    1 << 31,
                    0xffff_ffff,
                    0x12_3456_789a,
                ]) << (64 - bits(ty))
                    >> (64 - bits(ty)),
            ),
            _ => self.pick(ty),
        }
    }

    /// An index below `count`, which is a power of two.
    fn index(&mut self, count: u32) -> String {
        if self.random.bool() {
            return self.random.u32(..count).to_string();
        }
        let value = self.pick("i32");
        self.emit(format!("and i32 {value}, {}", count - 1))
    }

    fn load(&mut self, ty: &'static str) -> String {
        let (index, align) = (self.index(256), self.one_of(&[1, 2, 4, 4, 16, 16]));
        let address = self.emit(format!("getelementptr [{align} x i8], ptr addrspace(1) %in, i32 {index}"));
        self.keep(ty, format!("load {ty}, ptr addrspace(1) {address}, align {align}"));
        self.values.last().unwrap().name.clone()
    }

    fn output(&mut self, Value { ty, name }: &Value) {
        let size = (length(ty) * bits(ty) / 8).next_power_of_two();
        let offset = self.stored.next_multiple_of(size) % SLICE;
        self.stored = offset + size;
        let address = self.emit(format!("getelementptr i8, ptr addrspace(1) %out, i32 {offset}"));
        self.text += &format!("  store {ty} {name}, ptr addrspace(1) {address}, align {size}\n");
    }

    fn comparison(&mut self, ty: &'static str) -> String {
        let (a, b) = (self.pick(ty), self.operand(ty));
        let test = if is_float(ty) {
            self.one_of(&["fcmp olt", "fcmp oge", "fcmp une", "fcmp ugt", "fcmp oeq", "fcmp ord"])
        } else {
            self.one_of(&["icmp eq", "icmp ne", "icmp ult", "icmp ugt", "icmp slt", "icmp sge"])
        };
        self.emit(format!("{test} {ty} {a}, {b}"))
    }

    fn condition(&mut self) -> String {
        let ty = self.one_of(&SCALARS[..4]);
        let first = self.comparison(ty);
        if self.random.u32(..3) > 0 {
            return first;
        }
        let (second, op) = (self.condition(), self.one_of(&["and", "or", "xor"]));
        self.emit(format!("{op} i1 {first}, {second}"))
    }

    fn body(&mut self, seed: u64, most: u32, depth: u32) {
        let mut seeds = fastrand::Rng::with_seed(seed);
        let outer = self.random.clone();
        for _ in 0..seeds.u32(most / 2..=most) {
            let own = seeds.u64(..);
            if self.omitted.contains(&own) {
                continue;
            }
            self.statements.push(own);
            self.random = fastrand::Rng::with_seed(own);
            self.statement(depth);
        }
        self.random = outer;
    }

    fn statement(&mut self, depth: u32) {
        let ty = self.any_type();
        match self.random.u32(..40) {
            0..3 if depth > 0 => self.branch(ty, depth - 1),
            3..5 if depth > 0 => self.repeat(ty, depth - 1),
            5 if self.is_kernel => {
                let (n, x) = (self.operand("i32"), self.operand("float"));
                self.keep(
                    "i32",
                    format!(
                        "call i32 @helper(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %id, i32 {n}, float {x})"
                    ),
                );
            }
            // Enough values at once to spill.
            6 if self.is_kernel && depth == 2 => (0..self.random.u32(..24)).for_each(|_| _ = self.load("<4 x i32>")),
            7..9 => _ = self.load(ty),
            9..11 => {
                let name = self.pick(ty);
                self.output(&Value { ty, name })
            }
            11..14 => self.scratch_access(ty),
            14..19 => self.convert(ty),
            19..22 => {
                let (condition, a, b) = (self.condition(), self.operand(ty), self.operand(ty));
                self.keep(ty, format!("select i1 {condition}, {ty} {a}, {ty} {b}"));
            }
            22..25 => self.vector(),
            _ => (0..self.random.u32(1..4)).for_each(|_| self.arithmetic(ty)),
        }
    }

    fn arithmetic(&mut self, ty: &'static str) {
        let (a, mut b) = (self.pick(ty), self.operand(ty));
        let op = if is_float(ty) {
            self.one_of(&[
                "fadd",
                "fadd",
                "fsub",
                "fmul",
                "fmul",
                "fdiv",
                "fneg",
                "@fabs 1",
                "@ceil 1",
                "@floor 1",
                "@trunc 1",
                "@sqrt 1",
                "@minnum 2",
                "@maximum 2",
                "@copysign 2",
                "@fma 3",
            ])
        } else {
            self.one_of(&[
                "add",
                "add",
                "sub",
                "mul",
                "and",
                "and",
                "or",
                "or",
                "xor",
                "shl",
                "shl",
                "lshr",
                "lshr",
                "ashr",
                "udiv",
                "srem",
                "@ctpop 1",
                "@bitreverse 1",
                "@ctlz 0",
                "@cttz 0",
                "@abs 0",
                "@smin 2",
                "@umax 2",
                "@uadd.sat 2",
                "@ssub.sat 2",
                "@fshl 3",
                "@fshr 3",
            ])
        };
        match op {
            "shl" | "lshr" | "ashr" => b = self.emit(format!("and {ty} {b}, {}", splat(ty, bits(ty) - 1))),
            "udiv" | "srem" => {
                let even = self.emit(format!("and {ty} {b}, {}", splat(ty, -4)));
                b = self.emit(format!("or {ty} {even}, {}", splat(ty, 1)));
            }
            _ => {}
        }
        let instruction = match op.strip_prefix('@').and_then(|it| it.split_once(' ')) {
            Some((name, "0")) => format!("call {ty} @llvm.{name}({ty} {a}, i1 false)"),
            Some((name, "1")) => format!("call {ty} @llvm.{name}({ty} {a})"),
            Some((name, "2")) => format!("call {ty} @llvm.{name}({ty} {a}, {ty} {b})"),
            Some((name, _)) => format!("call {ty} @llvm.{name}({ty} {a}, {ty} {b}, {ty} {})", self.operand(ty)),
            None if op == "fneg" => format!("fneg {ty} {a}"),
            None => format!("{op} {ty} {a}, {b}"),
        };
        self.keep(ty, instruction);
    }

    fn convert(&mut self, to: &'static str) {
        let is_same_size = |from: &'static str| length(from) * bits(from) == length(to) * bits(to) && !is_float(from);
        let sources: Vec<_> = SCALARS
            .into_iter()
            .chain(VECTORS)
            .filter(|&from| {
                from != to && (length(from) == length(to) && (is_float(to) || !is_float(from)) || is_same_size(from))
            })
            .collect();
        if sources.is_empty() {
            return;
        }
        let from = self.one_of(&sources);
        let op = match (is_float(from), is_float(to), bits(from) < bits(to)) {
            _ if length(from) != length(to) => "bitcast",
            (true, _, true) => "fpext",
            (true, ..) => "fptrunc",
            (_, true, _) => self.one_of(&["sitofp", "uitofp"]),
            (.., true) => self.one_of(&["zext", "sext"]),
            _ => "trunc",
        };
        let value = self.pick(from);
        self.keep(to, format!("{op} {from} {value} to {to}"));
    }

    fn vector(&mut self) {
        let ty = self.one_of(&VECTORS);
        let (vector, index, count) = (self.pick(ty), self.index(1 << length(ty).ilog2()), length(ty));
        match self.random.u32(..3) {
            0 => self.keep(element(ty), format!("extractelement {ty} {vector}, i32 {index}")),
            1 => {
                let value = self.operand(element(ty));
                self.keep(ty, format!("insertelement {ty} {vector}, {} {value}, i32 {index}", element(ty)));
            }
            _ => {
                let (other, mask) = (
                    self.operand(ty),
                    (0..count).map(|_| format!("i32 {}", self.random.u32(..2 * count))).collect::<Vec<_>>(),
                );
                self.keep(
                    ty,
                    format!("shufflevector {ty} {vector}, {ty} {other}, <{count} x i32> <{}>", mask.join(", ")),
                );
            }
        }
    }

    /// A load or a store in the lane's own private memory or LDS. Only integers go there, so all of it stays exact.
    fn scratch_access(&mut self, ty: &'static str) {
        let base =
            if self.is_kernel && self.random.bool() { "ptr addrspace(3) %own" } else { "ptr addrspace(5) %private" };
        let (index, pointer) = (self.index(4), base.rsplit_once(' ').unwrap().0);
        let address = self.emit(format!("getelementptr {ty}, {base}, i32 {index}"));
        if is_float(ty) || self.random.bool() {
            return self.keep(ty, format!("load {ty}, {pointer} {address}"));
        }
        let value = self.operand(ty);
        self.text += &format!("  store {ty} {value}, {pointer} {address}\n");
    }

    fn branch(&mut self, ty: &'static str, depth: u32) {
        let (condition, outer, [yes, no, join]) =
            (self.condition(), self.values.len(), ["yes", "no", "join"].map(|it| self.fresh(it)));
        let (mut jump, mut incoming) =
            (format!("br i1 {condition}, label %{yes}, label %{no}"), [Vec::new(), Vec::new()]);
        for (arm, most) in [(&yes, 4), (&no, self.one_of(&[0, 4]))] {
            self.enter(std::mem::replace(&mut jump, format!("br label %{join}")), arm);
            let seed = self.random.u64(..);
            self.body(seed, most, depth);
            for (list, value) in incoming.iter_mut().zip([self.operand(ty), self.condition()]) {
                list.push(format!("[{value}, %{}]", self.block));
            }
            self.values.truncate(outer);
        }
        self.enter(jump, &join);
        self.keep(ty, format!("phi {ty} {}", incoming[0].join(", ")));
        let (flag, extension) =
            (self.emit(format!("phi i1 {}", incoming[1].join(", "))), self.one_of(&["zext", "sext"]));
        self.keep("i32", format!("{extension} i1 {flag} to i32"));
    }

    /// A loop of at most eight turns, with a second way out.
    fn repeat(&mut self, ty: &'static str, depth: u32) {
        let (turns, initial, before) = (self.index(8), self.operand(ty), self.block.clone());
        let [head, rest, latch, exit, count, carried] =
            ["head", "rest", "latch", "exit", "%count", "%carried"].map(|it| self.fresh(it));
        self.enter(format!("br label %{head}"), &head);
        self.keep("i32", format!("phi i32 [0, %{before}], [{count}, %{latch}]"));
        let turn = self.pick_last();
        self.keep(ty, format!("phi {ty} [{initial}, %{before}], [{carried}, %{latch}]"));
        let seeds = [self.random.u64(..), self.random.u64(..)];
        self.body(seeds[0], 3, depth);
        let (stops, dominating) =
            (if self.random.bool() { self.condition() } else { "false".into() }, self.values.len());
        self.enter(format!("br i1 {stops}, label %{exit}, label %{rest}"), &rest);
        self.body(seeds[1], 3, depth);
        self.arithmetic(ty);
        let next = self.pick_last();
        self.enter(format!("br label %{latch}"), &latch);
        self.text += &format!("  {carried} = freeze {ty} {next}\n  {count} = add i32 {turn}, 1\n");
        let again = self.emit(format!("icmp ult i32 {turn}, {turns}"));
        self.enter(format!("br i1 {again}, label %{head}, label %{exit}"), &exit);
        self.values.truncate(dominating);
    }

    fn pick_last(&self) -> String {
        self.values.last().unwrap().name.clone()
    }
}
