//! Splits assembly text into labels, directives and instructions.

/// One line. Every part is a slice of `text`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine<'a> {
    pub text: &'a str,
    /// The line without its trailing comment.
    pub code: &'a str,
    /// What follows the comment's `;` or `//`.
    pub comment: &'a str,
    pub label: Option<&'a str>,
    /// Where a disassembler says that the line lies.
    pub address: Option<u64>,
    pub content: Content<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content<'a> {
    Empty,
    Directive {
        name: &'a str,
        arguments: &'a str,
    },
    /// An assignment, a line of metadata or of a macro, or a disassembler's heading.
    Other,
    Instruction(&'a str),
}

/// Directives around lines that are not code, and what ends each.
const SECTIONS: [(&str, &str); 6] = [
    (".amdgpu_metadata", ".end_amdgpu_metadata"),
    (".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata"),
    (".amd_amdgpu_hsa_metadata", ".end_amd_amdgpu_hsa_metadata"),
    (".amd_kernel_code_t", ".end_amd_kernel_code_t"),
    (".macro", ".endm"),
    (".irp", ".endr"),
];

pub fn lines(text: &str) -> impl Iterator<Item = SourceLine<'_>> {
    let mut closer: Option<&str> = None;
    text.lines().map(move |text| {
        if let Some(end) = closer {
            closer = closer.filter(|_| !text.contains(end));
            let content = if end == "*/" { Content::Empty } else { Content::Other };
            return SourceLine { text, code: text.trim_end(), comment: "", label: None, address: None, content };
        }
        let (code, comment, is_open) = split_comment(text);
        let line = read(text, code, comment);
        closer = match line.content {
            _ if is_open => Some("*/"),
            Content::Directive { name, .. } => SECTIONS.iter().find(|(start, _)| *start == name).map(|ends| ends.1),
            _ => None,
        };
        line
    })
}

fn read<'a>(text: &'a str, code: &'a str, comment: &'a str) -> SourceLine<'a> {
    let mut line = SourceLine { text, code, comment, label: None, address: None, content: Content::Other };
    let mut rest = code.trim_start_matches('\u{feff}').trim_start();
    while let Some((_, after)) = rest.strip_prefix("/*").and_then(|inside| inside.split_once("*/")) {
        rest = after.trim_start();
    }
    if rest.is_empty() {
        return SourceLine { content: Content::Empty, ..line };
    }
    // llvm-objdump: `0000000000001600 <name>:`, and `// 000000001600: C0020002` after an instruction.
    if let Some((address, name)) = rest.strip_suffix(">:").and_then(|heading| heading.split_once('<')) {
        return SourceLine { label: Some(name), address: hexadecimal(address), content: Content::Empty, ..line };
    }
    if rest.starts_with("Disassembly of section") || rest.contains("file format elf") || rest == "..." {
        return line;
    }

    line.address =
        comment.split_once(':').filter(|(digits, _)| digits.len() > 8).and_then(|parts| hexadecimal(parts.0));
    if let Some((label, after)) = split_label(rest) {
        (line.label, rest) = (Some(label), after.trim_start());
    }
    let (word, arguments) = rest.split_once([' ', '\t']).map_or((rest, ""), |(word, rest)| (word, rest.trim_start()));
    line.content = match word {
        "" => Content::Empty,
        _ if arguments.starts_with('=') || word.contains('=') => Content::Other,
        _ if word.starts_with('.') => Content::Directive { name: word, arguments },
        _ => Content::Instruction(rest),
    };
    line
}

fn hexadecimal(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits.trim(), 16).ok()
}

fn split_label(code: &str) -> Option<(&str, &str)> {
    let end = match code.strip_prefix('"') {
        Some(quoted) => quoted.find("\":")? + 2,
        None => {
            code.find(|c: char| !(matches!(c, '_' | '.' | '$' | '@') || c.is_alphanumeric())).filter(|&end| end > 0)?
        }
    };
    Some((&code[..end], code[end..].strip_prefix(':')?))
}

/// The code, the comment that ends the line, and whether that is a `/*` which runs on.
fn split_comment(line: &str) -> (&str, &str, bool) {
    if line.trim_start().starts_with('#') {
        return ("", line, false);
    }
    let (bytes, mut at, mut is_quoted) = (line.as_bytes(), 0, false);
    while at < bytes.len() {
        match bytes[at..] {
            [b'<'..=b'[' | b']'.. | b'0'..=b':' | b' ', ..] => {}
            [b'\\', ..] if is_quoted => at += 1,
            [b'"', ..] => is_quoted = !is_quoted,
            _ if is_quoted => {}
            [b';', ..] => return (line[..at].trim_end(), &line[at + 1..], false),
            [b'/', b'/', ..] => return (line[..at].trim_end(), &line[at + 2..], false),
            [b'/', b'*', ..] => match line[at + 2..].find("*/") {
                Some(length) => at += length + 3,
                None => return (line[..at].trim_end(), &line[at + 2..], true),
            },
            _ => {}
        }
        at += 1;
    }
    (line.trim_end(), "", false)
}
