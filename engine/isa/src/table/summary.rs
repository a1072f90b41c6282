//! A row in words, for a person who points at the instruction.

use super::{Opcode, Unit};

#[rustfmt::skip]
const TYPES: [(&str, &str); 13] = [
    ("F16", "16-bit floats"), ("BF16", "bfloats"), ("F32", "32-bit floats"), ("F64", "64-bit floats"),
    ("I16", "signed 16-bit integers"), ("I32", "signed 32-bit integers"), ("I64", "signed 64-bit integers"),
    ("U16", "unsigned 16-bit integers"), ("U32", "unsigned 32-bit integers"), ("U64", "unsigned 64-bit integers"),
    ("B16", "16 bits"), ("B32", "32 bits"), ("B64", "64 bits"),
];

impl Opcode {
    /// Its description, then the unit that runs it and, if its name has just one type, that type.
    pub fn summary(self) -> String {
        let unit = match self.unit() {
            Unit::Generic => "Compiler",
            Unit::Salu => "Scalar unit",
            Unit::Valu | Unit::Interp | Unit::Vinterp => "Vector ALU",
            Unit::Smem => "Scalar memory",
            Unit::Ds | Unit::LdsDirect => "Local data share",
            Unit::Export => "Export unit",
            _ => "Vector memory",
        };
        let is_type = |part: &&str| part.trim_start_matches(['B', 'F', 'P', 'I', 'U']).parse::<u32>().is_ok();
        let types: Vec<_> = self.name().split('_').filter(is_type).collect();
        let on = TYPES.iter().find(|(name, _)| types == [*name]).map(|(_, words)| format!(", on {words}"));
        format!("{}. {unit}{}.", self.row().description, on.unwrap_or_default())
    }
}
