//! Cuts IR text into tokens, each with its line and column.

use std::borrow::Cow;

use logos::Logos;

use crate::Loc;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0c\u{feff}\u{a0}]+")]
#[logos(skip r";[^\r\n]*")]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub enum Kind {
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

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub loc: Loc,
}

/// The tokens of `source`, the last being `End`.
pub fn tokenize(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::with_capacity(source.len() / 5);
    let mut lexer = Kind::lexer(source);
    let mut locator = Locator { bytes: source.as_bytes(), offset: 0, plain_end: 0, loc: Loc { line: 1, column: 1 } };
    let mut run_end = 0;
    while let Some(kind) = lexer.next() {
        let (mut kind, mut span) = (kind.unwrap_or(Kind::Invalid), lexer.span());
        // A label may hold characters that split other tokens, so look for the colon beyond the whole run of them.
        if source.as_bytes().get(span.end).is_some_and(|&next| next == b':' || is_name_byte(next)) {
            if kind == Kind::String {
                run_end = span.end;
            } else if span.start >= run_end {
                run_end = span.start + source.as_bytes()[span.start..].iter().take_while(|&&b| is_name_byte(b)).count();
            }
            if run_end >= span.end && source.as_bytes().get(run_end) == Some(&b':') {
                lexer.bump(run_end + 1 - span.end);
                (kind, span.end) = (Kind::Label, run_end);
            }
        }
        let loc = locator.advance(span.start);
        tokens.push(Token { kind, text: source.get(span).unwrap_or("?"), loc });
    }
    tokens.push(Token { kind: Kind::End, text: "", loc: locator.advance(source.trim_end().len().max(locator.offset)) });
    tokens
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_') || !byte.is_ascii()
}

struct Locator<'a> {
    bytes: &'a [u8],
    offset: usize,
    /// From `offset` up to here, each byte is one column.
    plain_end: usize,
    loc: Loc,
}

impl Locator<'_> {
    #[inline]
    fn advance(&mut self, to: usize) -> Loc {
        while self.plain_end < to {
            self.pass_plain_end();
        }
        self.loc.column += (to - std::mem::replace(&mut self.offset, to)) as u32;
        self.loc
    }

    fn pass_plain_end(&mut self) {
        let (index, byte) = (self.plain_end, self.bytes[self.plain_end]);
        if byte == b'\n' || (byte == b'\r' && self.bytes.get(index + 1) != Some(&b'\n')) {
            self.loc = Loc { line: self.loc.line + 1, column: 1 };
        } else {
            self.loc.column += (index - self.offset) as u32 + u32::from(byte & 0xc0 != 0x80);
        }
        self.offset = index + 1;
        let (rest, is_plain) = (&self.bytes[self.offset..], |byte: &u8| *byte as i8 > b'\r' as i8);
        // Testing a chunk with no early exit takes a few vector instructions.
        let is_all_plain = |chunk: &&[u8; 16]| chunk.iter().fold(true, |all, byte| all & is_plain(byte));
        let skipped = 16 * rest.as_chunks().0.iter().take_while(is_all_plain).count();
        self.plain_end = self.offset + skipped + rest[skipped..].iter().take_while(|byte| is_plain(byte)).count();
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
