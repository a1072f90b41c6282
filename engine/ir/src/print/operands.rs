//! The text of names, types, constants, attributes and flags.

use num_bigint::BigUint;

use crate::parse::is_name_byte;
use crate::{
    Attachments, AttrValue, Attribute, Attributes, ConstId, Constant, Context, Flags, Md, Module, Op, Type, TypeId,
    convert_float, sign_extend,
};

pub fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

pub fn escape(bytes: impl AsRef<[u8]>) -> String {
    let spell = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    bytes.as_ref().iter().map(spell).collect()
}

/// A name, in quotes if it needs them.
pub fn identifier(name: &str) -> String {
    let is_plain = name.is_ascii() && name.bytes().all(is_name_byte) && name.starts_with(|c: char| !c.is_ascii_digit());
    if is_plain { name.into() } else { format!("\"{}\"", escape(name)) }
}

/// Each flag after a space.
pub fn flags(mut flags: Flags) -> String {
    if flags.contains(Flags::FAST) {
        return " fast".into();
    }
    if flags.contains(Flags::INBOUNDS) {
        flags -= Flags::NUSW;
    }
    flags.iter_names().flat_map(|(name, _)| [" ".into(), name.to_ascii_lowercase()]).collect()
}

impl Context {
    /// A type as the IR spells it.
    pub fn type_name(&self, ty: TypeId) -> String {
        let names = |types: &[TypeId]| types.iter().map(|&ty| self.type_name(ty)).collect::<Vec<_>>().into_iter();
        match &self[ty] {
            Type::Void => "void".into(),
            Type::Int(bits) => format!("i{bits}"),
            Type::Half => "half".into(),
            Type::BFloat => "bfloat".into(),
            Type::Float => "float".into(),
            Type::Double => "double".into(),
            Type::Fp128 => "fp128".into(),
            Type::Ptr(0) => "ptr".into(),
            Type::Ptr(space) => format!("ptr addrspace({space})"),
            Type::Vector { element, len } => format!("<{len} x {}>", self.type_name(*element)),
            Type::Array { element, len } => format!("[{len} x {}]", self.type_name(*element)),
            Type::Struct { name: Some(name), .. } | Type::Opaque(name) => format!("%{}", identifier(self.text(*name))),
            Type::Struct { fields, packed, .. } => self.struct_body(fields, *packed),
            Type::Function { ret, params, variadic } => {
                format!("{} ({})", self.type_name(*ret), join(names(params).chain(variadic.then(|| "...".into()))))
            }
            Type::Target { name, types, ints } => {
                let name = std::iter::once(format!("\"{}\"", escape(self.text(*name))));
                format!("target({})", join(name.chain(names(types)).chain(ints.iter().map(u32::to_string))))
            }
            Type::Label => "label".into(),
            Type::Metadata => "metadata".into(),
            Type::Token => "token".into(),
        }
    }

    pub(super) fn struct_body(&self, fields: &[TypeId], packed: bool) -> String {
        braces(&join(fields.iter().map(|&field| self.type_name(field))), packed)
    }
}

fn braces(inside: &str, packed: bool) -> String {
    if packed { format!("<{{ {inside} }}>") } else { format!("{{ {inside} }}") }
}

fn float(bits: u128, ty: TypeId) -> String {
    match ty {
        TypeId::HALF => format!("0xH{bits:04X}"),
        TypeId::BFLOAT => format!("0xR{bits:04X}"),
        TypeId::FP128 => format!("0xL{:032X}", bits.rotate_left(64)),
        _ => {
            let double = convert_float(bits, ty, TypeId::DOUBLE) as u64;
            let decimal = format!("{:.6e}", f64::from_bits(double));
            match decimal.split_once('e').filter(|_| decimal.parse().map(f64::to_bits) == Ok(double)) {
                Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse().unwrap_or(0)),
                None => format!("0x{double:016X}"),
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub module: &'a Module,
    pub cx: &'a Context,
}

impl Printer<'_> {
    pub fn typed_constant(self, constant: ConstId) -> String {
        format!("{} {}", self.cx.type_name(self.cx.constant_type(constant)), self.constant(constant))
    }

    pub fn constant(self, id: ConstId) -> String {
        let (cx, ty) = (self.cx, self.cx.constant_type(id));
        let list = |members: &[ConstId]| join(members.iter().map(|&member| self.typed_constant(member)));
        match &cx[id] {
            Constant::Int(value) if ty == TypeId::I1 => (*value == 1).to_string(),
            Constant::Int(value) => sign_extend(*value, cx.scalar_bits(ty)).to_string(),
            Constant::WideInt(words) => {
                BigUint::from_bytes_le(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
                    .to_string()
            }
            Constant::Float(bits) => float(*bits, ty),
            Constant::Null => if ty == TypeId::TOKEN { "none" } else { "null" }.into(),
            Constant::Undef => "undef".into(),
            Constant::Poison => "poison".into(),
            Constant::Aggregate(members) if !cx.is_zero(id) => match cx[ty] {
                Type::Array { .. } => format!("[{}]", list(members)),
                Type::Struct { packed, .. } => braces(&list(members), packed),
                _ if cx.splat_value(id).is_some() => format!("splat ({})", list(&members[..1])),
                _ => format!("<{}>", list(members)),
            },
            Constant::Zero | Constant::Aggregate(_) => "zeroinitializer".into(),
            Constant::Bytes(bytes) => format!("c\"{}\"", escape(bytes)),
            Constant::Expr { op, flags: set, operands } => {
                let inside = match *op {
                    Op::Cast(_) => format!("{} to {}", list(operands), cx.type_name(ty)),
                    Op::GetElementPtr { source } => format!("{}, {}", cx.type_name(source), list(operands)),
                    _ => list(operands),
                };
                format!("{}{} ({inside})", op.keyword(), flags(*set))
            }
            Constant::Metadata(operand) => self.metadata(*operand),
            symbol => format!("@{}", identifier(self.module.symbol(symbol).map_or("", |symbol| symbol.0))),
        }
    }

    pub fn metadata(self, operand: Md) -> String {
        match operand {
            Md::Null => "null".into(),
            Md::String(text) => format!("!\"{}\"", escape(self.cx.text(text))),
            Md::Const(constant) => self.typed_constant(constant),
            Md::Node(node) => node.to_string(),
        }
    }

    pub fn attachments(self, attachments: &Attachments, separator: &str) -> String {
        attachments.iter().map(|(kind, node)| format!("{separator} !{} {node}", self.cx.text(kind))).collect()
    }

    /// Each attribute after a space.
    pub fn attributes(self, attributes: &Attributes) -> String {
        attributes.iter().map(|attribute| self.attribute(attribute)).collect()
    }

    pub fn attribute(self, attribute: &Attribute) -> String {
        let name = &attribute.name;
        match &attribute.value {
            AttrValue::Flag => format!(" {name}"),
            AttrValue::Int(value) if **name == *"align" => format!(" align {value}"),
            AttrValue::Int(value) => format!(" {name}({value})"),
            AttrValue::Type(ty) => format!(" {name}({})", self.cx.type_name(*ty)),
            AttrValue::Range(ty, low, high) => format!(" range({} {low}, {high})", self.cx.type_name(*ty)),
            AttrValue::Memory(effects) => {
                let [other, argument, hidden] = [effects.other, effects.argument, effects.inaccessible];
                format!(
                    " memory({}, argmem: {}, inaccessiblemem: {})",
                    other.keyword(),
                    argument.keyword(),
                    hidden.keyword()
                )
            }
            AttrValue::Arguments(text) => format!(" {name}({text})"),
            AttrValue::String(value) if value.is_empty() => format!(" \"{}\"", escape(&**name)),
            AttrValue::String(value) => format!(" \"{}\"=\"{}\"", escape(&**name), escape(&**value)),
        }
    }
}
