//! `pre-isel-intrinsic-lowering`: turns large and variable `memcpy`, `memmove` and `memset` into loops, there being no
//! library to call, and answers `is.constant` and `objectsize`.

use crate::analysis::address::Address;
use crate::prelude::*;
use crate::tools::cfg::reopen;

/// Selection expands up to this many bytes in line.
const INLINE_BYTES: u64 = 1024;

pub fn run(f: &mut Function, env: Environment<'_>) {
    for inst in f.all_insts().filter(|&inst| f[inst].intrinsic().is_some()).collect::<Vec<_>>() {
        match f[inst].intrinsic_name().unwrap_or("") {
            "is.constant" => {
                let is_literal = |constant: &Constant| {
                    env.module.symbol(constant).is_none() && !matches!(constant, Constant::Expr { .. })
                };
                let answer = f.bool(f.constant(f[inst].operand(0)).is_some_and(is_literal));
                f.replace(inst, answer);
            }
            "objectsize" => {
                let unknown = if f.is_zero(f[inst].operand(1)) { -1 } else { 0 };
                let answer =
                    f.cx.const_int(f[inst].ty, bytes_left(f, env.module, f[inst].operand(0)).unwrap_or(unknown));
                f.replace(inst, answer.into());
            }
            name @ ("memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline") => {
                let limit = if name.ends_with("inline") { u64::MAX } else { INLINE_BYTES };
                let is_buffer =
                    name != "memmove" && (0..2).any(|side| f.space(f[inst].operand(side)) == Some(BUFFER_FAT_POINTER));
                if is_buffer || f.as_u64(f[inst].operand(2)).is_none_or(|bytes| bytes > limit) {
                    Transfer::new(f, inst).expand(f, inst, name);
                }
            }
            _ => {}
        }
    }
}

fn bytes_left(f: &Function, module: &Module, pointer: Value) -> Option<i128> {
    let address = Some(Address::of(f, pointer)).filter(|address| address.terms.is_empty() && address.offset >= 0)?;
    let size = match f.constant(address.base) {
        Some(&Constant::Global(id)) => {
            module.globals[id].initializer.map(|_| f.cx.alloc_size(module.globals[id].ty))?
        }
        _ => crate::memory::promote_alloca::static_size(f, address.base.as_inst()?)?,
    };
    Some(size.saturating_sub(address.offset as u64).into())
}

struct Transfer {
    to: Value,
    /// A pointer, or the byte to fill with.
    from: Value,
    length: Value,
    aligns: [u64; 2],
    volatile: bool,
}

/// A loop's index runs from `start` to `end` in steps of one `ty`.
#[derive(Clone, Copy)]
struct Sweep {
    ty: TypeId,
    start: Value,
    end: Value,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    /// While the index, plus any base, is below the end.
    Below(Option<Value>),
    Up,
    Down,
}

impl Transfer {
    fn new(f: &Function, inst: InstId) -> Transfer {
        let [to, from, length, volatile] = [0, 1, 2, 3].map(|index| f[inst].operand(index));
        let aligns = [0, 1].map(|index| f[inst].arg_attrs(index).int("align").unwrap_or(1));
        Transfer { to, from, length, aligns, volatile: !f.is_zero(volatile) }
    }

    fn expand(&self, f: &mut Function, inst: InstId, name: &str) {
        let head = f.block_of(inst);
        let done = f.split_block(inst, "transfer.done");
        let spaces = [self.to, self.from].map(|pointer| f.space(pointer).unwrap_or(FLAT));
        let are_apart = spaces[0] != spaces[1]
            && !spaces.contains(&FLAT)
            && spaces.iter().any(|space| matches!(*space, LOCAL | PRIVATE | REGION));
        let mut b = reopen(f, head);
        match (name, b.f.as_u64(self.length)) {
            ("memset" | "memset.inline", _) => {
                let zero = b.number(b.ty(self.length), 0);
                let is_empty = b.icmp(Eq, zero, self.length);
                self.guarded(
                    &mut b,
                    (is_empty, true),
                    Sweep { ty: TypeId::I8, start: zero, end: self.length },
                    Direction::Below(None),
                    done,
                );
            }
            ("memmove", Some(bytes)) if !are_apart => self.move_fixed(&mut b, bytes, done),
            ("memmove", None) if !are_apart => self.move_variable(&mut b, done),
            (_, Some(bytes)) => {
                let (main, tail) = self.fixed_parts(&mut b, bytes);
                if main.start == main.end {
                    b.br(done);
                } else {
                    self.unguarded(&mut b, main, Direction::Below(None), done);
                }
                b.position = Position::Before(inst);
                tail.into_iter().for_each(|(ty, offset)| self.piece_at(&mut b, ty, offset));
            }
            (_, None) => self.copy_variable(&mut b, done),
        }
        f.erase(inst);
    }

    /// Moves one `ty` at `index`, which is a multiple of `stride`.
    fn piece(&self, b: &mut Build<'_>, ty: TypeId, index: Value, stride: u64) {
        let access = |side: usize| MemoryAccess {
            volatile: self.volatile,
            ..MemoryAccess::plain(common_align(self.aligns[side], stride))
        };
        let value = b.f.space(self.from).map_or(self.from, |_| {
            let source = b.ptr_add(self.from, index, IN_BOUNDS);
            b.load(ty, source, access(1)).into()
        });
        let destination = b.ptr_add(self.to, index, IN_BOUNDS);
        b.store(value, destination, access(0));
    }

    fn piece_at(&self, b: &mut Build<'_>, ty: TypeId, offset: u64) {
        let index = b.number(b.ty(self.length), i128::from(offset));
        self.piece(b, ty, index, offset);
    }

    /// Fills `body` with a loop that is entered from `head` and leaves to `exit`.
    fn sweep(
        &self,
        b: &mut Build<'_>,
        [head, body, exit]: [BlockId; 3],
        Sweep { ty, start, end }: Sweep,
        direction: Direction,
    ) {
        let stride = b.f.cx.store_size(ty);
        b.enter(body);
        let index = b.phi(b.ty(start), &[(if direction == Direction::Down { end } else { start }, head)]);
        let place = match direction {
            Direction::Down => b.sub(index.into(), i128::from(stride)),
            Direction::Below(Some(base)) => b.add(base, Value::from(index)),
            _ => index.into(),
        };
        self.piece(b, ty, place, stride);
        let next = if direction == Direction::Down { place } else { b.add(index.into(), i128::from(stride)) };
        let (test, yes, no) = match direction {
            Direction::Below(_) => (b.icmp(Ult, next, end), body, exit),
            Direction::Up => (b.icmp(Eq, next, end), exit, body),
            Direction::Down => (b.icmp(Eq, next, start), exit, body),
        };
        b.cond_br(test, yes, no);
        b.f.add_incoming(index, next, body);
    }

    fn unguarded(&self, b: &mut Build<'_>, sweep: Sweep, direction: Direction, exit: BlockId) {
        let body = b.f.add_block("transfer.loop", Some(exit));
        let branch = b.br(body);
        self.sweep(b, [b.f.block_of(branch), body, exit], sweep, direction);
    }

    /// The loop is skipped if `test` is `skips`.
    fn guarded(
        &self,
        b: &mut Build<'_>,
        (test, skips): (Value, bool),
        sweep: Sweep,
        direction: Direction,
        exit: BlockId,
    ) {
        let Position::End(head) = b.position else { return };
        let body = b.f.add_block("transfer.loop", b.f.next_block(head));
        _ = if skips { b.cond_br(test, exit, body) } else { b.cond_br(test, body, exit) };
        self.sweep(b, [head, body, exit], sweep, direction);
        b.enter(exit);
    }

    /// A loop over 256 bytes at a time, and the ever smaller pieces that are left.
    fn fixed_parts(&self, b: &mut Build<'_>, bytes: u64) -> (Sweep, Vec<(TypeId, u64)>) {
        let (mut offset, mut tail) = (bytes & !255, Vec::new());
        let [start, end] = [0, offset].map(|bound| b.number(b.ty(self.length), i128::from(bound)));
        for ty in [b.f.cx.vector_type(TypeId::I32, 4), TypeId::I64, TypeId::I32, TypeId::I16, TypeId::I8] {
            while bytes - offset >= b.f.cx.store_size(ty) {
                tail.push((ty, offset));
                offset += b.f.cx.store_size(ty);
            }
        }
        (Sweep { ty: b.f.cx.vector_type(TypeId::I32, 64), start, end }, tail)
    }

    /// A loop over 16 bytes at a time, one over the bytes that are left, and how many those are.
    fn variable_parts(&self, b: &mut Build<'_>) -> (Sweep, Sweep, Value) {
        let (start, left) = (b.number(b.ty(self.length), 0), b.and(self.length, 15));
        let end = b.sub(self.length, left);
        (
            Sweep { ty: b.f.cx.vector_type(TypeId::I32, 4), start, end },
            Sweep { ty: TypeId::I8, start: end, end: self.length },
            left,
        )
    }

    fn copy_variable(&self, b: &mut Build<'_>, done: BlockId) {
        let (main, rest, left) = self.variable_parts(b);
        let (middle, has_main) = (b.f.add_block("transfer.rest", Some(done)), b.icmp(Ne, main.end, 0));
        self.guarded(b, (has_main, false), main, Direction::Below(None), middle);
        let has_rest = b.icmp(Ne, left, 0);
        self.guarded(
            b,
            (has_rest, false),
            Sweep { start: main.start, end: left, ..rest },
            Direction::Below(Some(main.end)),
            done,
        );
    }

    fn must_go_down(&self, b: &mut Build<'_>) -> Value {
        let ty = if b.f.space(self.from) == Some(FLAT) { b.ty(self.from) } else { b.ty(self.to) };
        let [from, to] = [self.from, self.to].map(|pointer| b.cast(AddrSpaceCast, pointer, ty));
        b.icmp(Ult, from, to)
    }

    fn move_variable(&self, b: &mut Build<'_>, done: BlockId) {
        let (main, rest, left) = self.variable_parts(b);
        let (no_rest, no_main, goes_down) = (b.icmp(Eq, left, 0), b.icmp(Eq, main.end, 0), self.must_go_down(b));
        let [down, down_middle, up, up_middle] =
            ["down", "down.middle", "up", "up.middle"].map(|name| b.f.add_block(name, Some(done)));
        b.cond_br(goes_down, down, up);
        b.enter(down);
        self.guarded(b, (no_rest, true), rest, Direction::Down, down_middle);
        self.guarded(b, (no_main, true), main, Direction::Down, done);
        b.enter(up);
        self.guarded(b, (no_main, true), main, Direction::Up, up_middle);
        self.guarded(b, (no_rest, true), rest, Direction::Up, done);
    }

    fn move_fixed(&self, b: &mut Build<'_>, bytes: u64, done: BlockId) {
        let (Position::End(head), (main, tail)) = (b.position, self.fixed_parts(b, bytes)) else { return };
        let has_tail = !tail.is_empty();
        let [down_tail, down, up, up_tail] = [has_tail, true, true, has_tail]
            .map(|exists| if exists { b.f.add_block("move", Some(done)) } else { done });
        let goes_down = self.must_go_down(b);
        b.cond_br(goes_down, if has_tail { down_tail } else { down }, up);
        if has_tail {
            b.enter(down_tail);
            tail.iter().rev().for_each(|&(ty, offset)| self.piece_at(b, ty, offset));
            b.br(down);
            b.enter(up_tail);
            tail.iter().for_each(|&(ty, offset)| self.piece_at(b, ty, offset));
            b.br(done);
        }
        self.sweep(b, [if has_tail { down_tail } else { head }, down, done], main, Direction::Down);
        self.sweep(b, [head, up, up_tail], main, Direction::Up);
    }
}
