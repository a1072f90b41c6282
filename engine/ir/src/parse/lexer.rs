//! Cuts IR text into tokens, each with its line and column.

use std::borrow::Cow;
use std::ops::Range;

use logos::{Lexer, Logos};

use crate::Loc;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\x0c]+")]
#[logos(skip r";[^\r\n]*")]
pub enum Kind {
    /// Space that is not one column for each byte. `tokenize` drops it.
    #[regex(r"[\r\n\u{feff}\u{a0}][ \n]*")]
    #[token("/*", finish_comment)]
    Gap,
    /// A keyword, a type such as `i32`, or a literal such as `-inf`.
    #[regex(r"[-+]?[a-zA-Z_.][a-zA-Z0-9_.]*")]
    Word,
    #[regex(r"[-+]?[0-9]+")]
    Int,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    #[regex(r"[-+]?0x[HRKLM]?[0-9a-fA-F]+(\.[0-9a-fA-F]*)?([pP][-+]?[0-9]+)?")]
    Float,
    #[regex(r#""[^"]*""#)]
    String,
    /// Made by `tokenize` from a name and the colon after it.
    Label,
    #[regex(r#"%([-a-zA-Z$._0-9\u{c0}-\u{10ffff}]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9\u{c0}-\u{10ffff}]+|"[^"]*")"#)]
    Global,
    #[regex(r#"\$([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Comdat,
    #[regex(r"![-a-zA-Z$._0-9\\]+")]
    Metadata,
    #[regex(r"#[0-9]+")]
    AttrGroup,
    #[regex(r"#dbg_[a-z_]+")]
    DebugRecord,
    #[regex(r"\^[0-9]+")]
    Summary,
    #[regex(r"[=,*()\[\]{}<>!|:]")]
    Punct,
    Invalid,
    End,
}

/// Takes the rest of a block comment. One that never ends is an invalid token, and so is all that follows it.
fn finish_comment(lexer: &mut Lexer<'_, Kind>) -> bool {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    end.is_some()
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub loc: Loc,
}

pub fn tokenize(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::with_capacity(source.len() / 3);
    let (mut lexer, mut locator) = (Kind::lexer(source), Locator { line: 1, origin: 0 });
    let (bytes, is_ascii, mut run_end) = (source.as_bytes(), source.is_ascii(), 0);
    while let Some(kind) = lexer.next() {
        let (mut kind, span) = (kind.unwrap_or(Kind::Invalid), lexer.span());
        if kind == Kind::Gap {
            locator.pass(bytes, span);
            continue;
        }
        let mut text = lexer.slice();
        match bytes.get(span.end) {
            // Most tokens end with one space, which is not worth a round of the lexer.
            Some(b' ') => lexer.bump(1),
            // A label may hold characters that split other tokens, so look for the colon beyond the whole run of them.
            Some(&next) if next == b':' || is_name_byte(next) => {
                if kind == Kind::String {
                    run_end = span.end;
                } else if span.start >= run_end {
                    run_end = span.start + bytes[span.start..].iter().take_while(|&&byte| is_name_byte(byte)).count();
                }
                if run_end >= span.end && bytes.get(run_end) == Some(&b':') {
                    lexer.bump(run_end + 1 - span.end);
                    (kind, text) = (Kind::Label, &source[span.start..run_end]);
                }
            }
            _ => {}
        }
        tokens.push(Token { kind, text, loc: locator.at(span.start) });
        if !is_ascii || kind == Kind::Invalid || text.ends_with('"') {
            locator.pass(bytes, span.start..span.start + text.len());
        }
    }
    tokens
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_') || !byte.is_ascii()
}

struct Locator {
    line: u32,
    /// Where the line would start if each of its characters so far were one byte.
    origin: usize,
}

impl Locator {
    fn at(&self, offset: usize) -> Loc {
        Loc { line: self.line, column: (offset - self.origin) as u32 + 1 }
    }

    fn pass(&mut self, bytes: &[u8], span: Range<usize>) {
        for (&byte, next) in bytes[span.clone()].iter().zip(span.start + 1..) {
            if byte == b'\n' || (byte == b'\r' && bytes.get(next) != Some(&b'\n')) {
                *self = Locator { line: self.line + 1, origin: next };
            } else {
                self.origin += usize::from(byte & 0xc0 == 0x80);
            }
        }
    }
}

/// The bytes of a quoted string, with its `\\` and `\XX` escapes undone.
pub fn unescape(quoted: &str) -> Vec<u8> {
    let mut rest = quoted.trim_matches('"').as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    while !rest.is_empty() {
        let (byte, used) = match rest {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\r', b'\n', ..] => (b'\n', 2),
            [b'\\', high, low, ..] => digit(high).zip(digit(low)).map_or((b'\\', 1), |(h, l)| ((h * 16 + l) as u8, 3)),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[used..];
    }
    bytes
}

pub fn unquote(text: &str) -> Cow<'_, str> {
    if text.bytes().fold(false, |found, byte| found | matches!(byte, b'\\' | b'\r')) {
        String::from_utf8_lossy(&unescape(text)).into_owned().into()
    } else {
        text.trim_matches('"').into()
    }
}

/// What a `%`, `@` or label token names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Number(u32),
    Text(Cow<'a, str>),
}

impl<'a> Token<'a> {
    pub fn name(self) -> Name<'a> {
        let text = if self.kind == Kind::Label { self.text } else { self.text.get(1..).unwrap_or_default() };
        match text.as_bytes().first() {
            Some(b'"') => Name::Text(unquote(text)),
            Some(b'0'..=b'9') if let Ok(number) = text.parse() => Name::Number(number),
            _ => Name::Text(text.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::tokenize;

    #[test]
    fn columns_count_characters_and_every_kind_of_line_break_ends_a_line() {
        let source = "a \"é\" b\r\n\tc /* x\ny */ d\re:\u{a0}\"f\ng\" h ; é\n\n  %é i";
        let found: Vec<_> =
            tokenize(source).iter().map(|token| (token.text, token.loc.line, token.loc.column)).collect();
        let expected = [
            ("a", 1, 1),
            ("\"é\"", 1, 3),
            ("b", 1, 7),
            ("c", 2, 2),
            ("d", 3, 6),
            ("e", 4, 1),
            ("\"f\ng\"", 4, 4),
            ("h", 5, 4),
            ("%é", 7, 3),
            ("i", 7, 6),
        ];
        assert_eq!(found, expected);
    }
}
