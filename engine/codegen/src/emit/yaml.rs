//! The small part of YAML in which the assembler takes a code object's metadata.

use std::collections::BTreeMap;

use super::text::Text;

/// The width to which LLVM pads a key.
const KEY_WIDTH: usize = 16;

pub enum Yaml {
    Scalar(String),
    List(Vec<Yaml>),
    Map(BTreeMap<String, Yaml>),
}

macro_rules! scalar_from {
    ($($type:ty),*) => {$(
        impl From<$type> for Yaml {
            fn from(value: $type) -> Yaml {
                Yaml::Scalar(value.to_string())
            }
        }
    )*};
}

scalar_from!(bool, u32, u64);

impl Yaml {
    pub fn map<const N: usize>(entries: [(&str, Yaml); N]) -> Yaml {
        Yaml::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn hex(value: u32) -> Yaml {
        Yaml::Scalar(if value == 0 { "0".into() } else { format!("{value:#x}") })
    }

    /// A string, quoted or tagged wherever it could be read as something else.
    pub fn text(text: &str) -> Yaml {
        const BOOLEANS: [&str; 2] = ["true", "false"];
        let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_-^., ".contains(c))
            && !text.starts_with([' ', '-', ','])
            && !text.ends_with(' ');
        let is_ambiguous = BOOLEANS.contains(&&*text.to_ascii_lowercase()) || text.parse::<f64>().is_ok();
        let quoted = if is_plain && !text.is_empty() {
            text.into()
        } else {
            format!("'{}'", super::text::printable(text).replace('\'', "''"))
        };
        Yaml::Scalar(if is_ambiguous { format!("!str {quoted}") } else { quoted })
    }

    pub fn set(&mut self, key: &str, value: Yaml) {
        if let Yaml::Map(entries) = self {
            entries.insert(key.into(), value);
        }
    }

    pub fn print_document(&self, out: &mut Text) {
        line!(out, "---");
        self.print("", 0, out);
        line!(out, "...");
    }

    /// `lead` opens the first line; the rest are indented by `depth`.
    fn print(&self, lead: &str, depth: usize, out: &mut Text) {
        const SPACES: &str = "                                ";
        let spaces = |count: usize| &SPACES[..count.min(SPACES.len())];
        let start = |index: usize| if index == 0 { lead } else { spaces(depth) };
        match self {
            Yaml::Scalar(text) => out.joined(&[lead, text]),
            Yaml::List(items) => items
                .iter()
                .enumerate()
                .for_each(|(index, item)| item.print(&[start(index), "- "].concat(), depth + 2, out)),
            Yaml::Map(entries) => {
                for (index, (key, value)) in entries.iter().enumerate() {
                    let text = match value {
                        Yaml::Scalar(text) => text,
                        Yaml::List(items) if items.is_empty() => "[]",
                        Yaml::Map(entries) if entries.is_empty() => "{}",
                        _ => {
                            out.joined(&[start(index), key, ":"]);
                            value.print(spaces(depth + 2), depth + 2, out);
                            continue;
                        }
                    };
                    out.joined(&[start(index), key, ": ", spaces(KEY_WIDTH.saturating_sub(key.len() + 1)), text]);
                }
            }
        }
    }
}
