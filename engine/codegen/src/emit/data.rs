//! Global variables and aliases.

use wavebolt_ir::*;

use super::text::{Text, printable};
use super::{binding, spell, visibility};

pub fn print(module: &Module, is_lds_allocated: bool, out: &mut Text, diagnostics: &mut Vec<Diagnostic>) {
    let is_data = |global: &&Global| {
        global.properties.linkage != Linkage::Appending && global.properties.section.as_deref() != Some("llvm.metadata")
    };
    for global in module.globals.values().filter(is_data) {
        let (name, properties) = (spell(&global.name, &global.properties), &global.properties);
        let (size, align) = (module.cx.alloc_size(global.ty), alignment(&module.cx, global));
        match global.initializer {
            Some(value) if properties.address_space == addrspace::LOCAL && !module.cx.is_undef_or_poison(value) => {
                diagnostics.push(Diagnostic::error(
                    global.loc,
                    format!("'{}' is in LDS, which cannot be initialized", global.name),
                ));
            }
            _ if properties.address_space == addrspace::LOCAL
                && (is_lds_allocated || properties.linkage == Linkage::AvailableExternally) => {}
            _ if properties.address_space == addrspace::LOCAL => {
                visibility(&name, properties)
                    .into_iter()
                    .chain(binding(&name, properties))
                    .for_each(|directive| line!(out, "\t{directive}"));
                line!(out, "\t.amdgpu_lds {name}, {size}, {}", properties.align.unwrap_or(4));
            }
            Some(value) if properties.linkage != Linkage::AvailableExternally => {
                let mut contents = Contents { module, lines: Vec::new(), has_addresses: false };
                if contents.add(value).is_none() {
                    diagnostics
                        .push(Diagnostic::not_built(global.loc, "this kind of constant expression in an initializer"));
                    continue;
                }
                visibility(&name, properties).into_iter().for_each(|directive| line!(out, "\t{directive}"));
                line!(out, "\t.type\t{name},@object");
                out.comment(format_args!("@{}", printable(&global.name)));
                out.section(&section(
                    global,
                    module.cx.is_zero(value) || module.cx.is_undef_or_poison(value),
                    contents.has_addresses,
                ));
                binding(&name, properties).into_iter().for_each(|directive| line!(out, "\t{directive}"));
                if align > 1 {
                    line!(out, "\t.p2align\t{}, 0x0", align.ilog2());
                }
                line!(out, "{name}:");
                contents.lines.iter().for_each(|directive| line!(out, "\t{directive}"));
                line!(out, "\t.size\t{name}, {size}");
                line!(out, "");
            }
            _ => visibility(&name, properties).into_iter().for_each(|directive| line!(out, "\t{directive}")),
        }
    }
    for function in
        module.functions.values().filter(|function| !function.has_body() && !function.name.starts_with("llvm."))
    {
        let name = spell(&function.name, &function.properties);
        visibility(&name, &function.properties).into_iter().for_each(|directive| line!(out, "\t{directive}"));
    }
    for alias in module.aliases.values() {
        let name = spell(&alias.name, &alias.properties);
        if let Some(target) = expression(module, alias.target) {
            let kind =
                matches!(module.cx[alias.target], Constant::Function(_)).then(|| format!(".type\t{name},@function"));
            binding(&name, &alias.properties)
                .into_iter()
                .chain(kind)
                .chain(visibility(&name, &alias.properties))
                .for_each(|directive| line!(out, "\t{directive}"));
            line!(out, ".set {name}, {target}");
        }
    }
}

fn alignment(cx: &Context, global: &Global) -> u64 {
    let preferred = cx.preferred_align(global.ty);
    match global.properties.align {
        Some(stated) if stated >= preferred || global.properties.section.is_some() => stated,
        Some(stated) => stated.max(cx.abi_align(global.ty)),
        None if cx.size_in_bits(global.ty) > 128 => preferred.max(16),
        None => preferred,
    }
}

fn section(global: &Global, is_zero: bool, has_addresses: bool) -> String {
    match (&global.properties.section, global.is_constant) {
        (Some(name), is_constant) => {
            format!(".section\t{},\"{}\",@progbits", super::text::symbol(name), if is_constant { "a" } else { "aw" })
        }
        (None, true) if has_addresses => ".section\t.data.rel.ro,\"aw\",@progbits".into(),
        (None, true) => ".section\t.rodata,\"a\",@progbits".into(),
        (None, false) if is_zero => ".section\t.bss,\"aw\",@nobits".into(),
        (None, false) => ".data".into(),
    }
}

/// The directives that lay out an initializer.
struct Contents<'a> {
    module: &'a Module,
    lines: Vec<String>,
    has_addresses: bool,
}

fn directive(bytes: u64) -> Option<&'static str> {
    [(1, ".byte"), (2, ".short"), (4, ".long"), (8, ".quad")]
        .into_iter()
        .find(|entry| entry.0 == bytes)
        .map(|entry| entry.1)
}

impl Contents<'_> {
    fn add(&mut self, constant: ConstId) -> Option<()> {
        let cx = &self.module.cx;
        let ty = cx.constant_type(constant);
        let written = match &cx[constant] {
            Constant::Zero | Constant::Undef | Constant::Poison | Constant::Null => 0,
            Constant::Int(bits) | Constant::Float(bits) => self.number(&bits.to_le_bytes(), ty),
            Constant::WideInt(words) => {
                self.number(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(), ty)
            }
            Constant::Bytes(bytes) => self.string(bytes),
            Constant::Aggregate(members) => self.members(members, ty)?,
            _ => {
                self.has_addresses = true;
                self.lines.push(format!("{}\t{}", directive(cx.store_size(ty))?, expression(self.module, constant)?));
                cx.store_size(ty)
            }
        };
        self.pad(cx.alloc_size(ty) - written);
        Some(())
    }

    fn pad(&mut self, bytes: u64) {
        self.lines.extend((bytes != 0).then(|| format!(".zero\t{bytes}")));
    }

    fn number(&mut self, bytes: &[u8], ty: TypeId) -> u64 {
        let size = self.module.cx.store_size(ty);
        let width = if directive(size).is_some() {
            size
        } else if size.is_multiple_of(8) {
            8
        } else {
            1
        };
        for chunk in bytes[..size as usize].chunks(width as usize) {
            let value = chunk.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            let text = if self.module.cx.int_bits(ty).is_some() {
                (value as i64).to_string()
            } else {
                format!("{value:#0digits$x}", digits = 2 + 2 * width as usize)
            };
            self.lines.extend(directive(width).map(|directive| format!("{directive}\t{text}")));
        }
        size
    }

    fn string(&mut self, bytes: &[u8]) -> u64 {
        let (directive, text) = bytes.strip_suffix(&[0]).map_or((".ascii", bytes), |text| (".asciz", text));
        self.lines.push(format!("{directive}\t{}", quoted(text)));
        bytes.len() as u64
    }

    fn members(&mut self, members: &[ConstId], ty: TypeId) -> Option<u64> {
        let (cx, mut written) = (&self.module.cx, 0);
        for (index, &member) in members.iter().enumerate() {
            let member_type = cx.constant_type(member);
            // A vector of odd-sized elements is packed bit by bit.
            if cx.vector_len(ty).is_some() && cx.size_in_bits(member_type) != 8 * cx.alloc_size(member_type) {
                return None;
            }
            let offset = cx.field_offsets(ty).get(index).copied().unwrap_or(written);
            self.pad(offset - written);
            self.add(member)?;
            written = offset.checked_add(cx.alloc_size(member_type))?;
        }
        Some(written)
    }
}

/// An address as the assembler writes it.
fn expression(module: &Module, constant: ConstId) -> Option<String> {
    let cx = &module.cx;
    if let Constant::Global(id) = cx[constant]
        && let Some(range) = module.globals[id].metadata.get(cx, "absolute_symbol")
    {
        return cx.md_int(*cx.md_operands(range).first()?).map(|address| address.to_string());
    }
    let Constant::Expr { op, operands, .. } = &cx[constant] else {
        let number =
            cx.as_i64(constant).or((cx[constant] == Constant::Null).then_some(0)).map(|value| value.to_string());
        return number.or_else(|| module.symbol(&cx[constant]).map(|(name, properties)| spell(name, properties)));
    };
    let is_wide = |constant| cx.scalar_bits(cx.constant_type(constant)) == 64;
    let first = expression(module, operands[0])?;
    match *op {
        // The null of LDS and of private memory is all ones.
        Op::Cast(CastOp::AddrSpaceCast) if cx.is_zero(operands[0]) && is_wide(operands[0]) && !is_wide(constant) => {
            Some("-1".into())
        }
        Op::Cast(CastOp::AddrSpaceCast) if !is_wide(operands[0]) || !is_wide(constant) => None,
        Op::Cast(_) => Some(first),
        Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) => Some(format!(
            "({first}){}({})",
            if op == BinaryOp::Add { '+' } else { '-' },
            expression(module, operands[1])?
        )),
        Op::GetElementPtr { source } => {
            let (mut ty, mut offset) =
                (source, cx.as_i64(*operands.get(1)?)?.wrapping_mul(cx.alloc_size(source) as i64));
            for &index in &operands[2..] {
                let (index, outer) = (cx.as_i64(index)?, ty);
                ty = cx.member_type(outer, index as u64)?;
                let field = cx.field_offsets(outer).get(index as usize).map(|&start| start as i64);
                offset = offset.wrapping_add(field.unwrap_or(index.wrapping_mul(cx.alloc_size(ty) as i64)));
            }
            Some(format!("{first}{offset:+}"))
        }
        _ => None,
    }
}

pub fn quoted(text: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' | b'\n' | b'\t' | b'\r' => byte.escape_ascii().to_string(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.iter().map(escape).collect::<String>())
}
