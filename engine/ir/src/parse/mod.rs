//! The parser of textual IR.
//!
//! The tokens are first cut into top-level items, which is possible however damaged they are, because nothing that
//! starts an item can occur inside one. Each item is then parsed alone, in an order that needs no forward references:
//! attribute groups, the headers of symbols, then initializers, metadata and bodies. An error costs only its item.

mod attributes;
mod body;
mod call;
mod constants;
mod foreign;
mod instructions;
mod items;
mod lexer;
mod metadata;
mod symbols;
mod types;
mod upgrade;

use std::borrow::Cow;
use std::str::FromStr;

use rustc_hash::FxHashMap;

pub(crate) use lexer::is_name_byte;
use lexer::{Kind, Name, Token};

use crate::{Attributes, ConstId, Context, Diagnostic, Function, Loc, MdId, Module, limits};

/// A module, and what was wrong with its text. Every function that still has a body has passed the verifier.
#[derive(Clone, Debug, Default)]
pub struct Parsed {
    pub module: Module,
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
    /// The runs of lines that hold one function's definition and nothing else, in order.
    pub definitions: Vec<std::ops::Range<u32>>,
}

/// Parses and verifies a module.
pub fn parse(source: &str) -> Parsed {
    let source = source.trim_start_matches('\u{feff}');
    if source.len() > limits::SOURCE_BYTES {
        return refusal(format!("the input is larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20));
    }
    if let Some(message) = foreign::describe_binary(source.as_bytes()).or_else(|| foreign::describe_mir(source)) {
        return refusal(message);
    }
    let mut parser = Parser::new(lexer::tokenize(source));
    let definitions = parser.parse_module();
    let Parser { mut module, mut diagnostics, func, .. } = { parser };
    module.cx = func.cx;
    module.share_context();
    crate::verify::drop_invalid_bodies(&mut module, &mut diagnostics);
    if !diagnostics.is_empty()
        && module.functions.is_empty()
        && let Some(message) = foreign::describe_text(source)
    {
        return refusal(message);
    }
    diagnostics.sort_by_cached_key(|diagnostic| diagnostic.loc);
    Parsed { module, diagnostics, definitions }
}

/// Like [`parse`], for a file's bytes. They may be UTF-8 or, after a byte order mark, UTF-16.
pub fn parse_bytes(bytes: &[u8]) -> Parsed {
    match foreign::describe_binary(bytes) {
        Some(message) => refusal(message),
        None => parse(&decode_text(bytes)),
    }
}

/// The text of a file saved as UTF-8 or, with a byte order mark, as UTF-16. If carriage returns alone end its
/// lines, they become line feeds.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let from_utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect::<Vec<_>>()).into()
    };
    let text: Cow<'_, str> = match bytes {
        [0xff, 0xfe, ..] => from_utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => from_utf16(u16::from_be_bytes),
        _ => str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from),
    };
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
}

fn refusal(message: impl Into<String>) -> Parsed {
    Parsed { diagnostics: vec![Diagnostic::error(Loc { line: 1, column: 1 }, message)], ..Parsed::default() }
}

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

fn fail<T>(loc: Loc, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Diagnostic::error(loc, message)))
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    /// Where the current item ends; the parser sees `End` from there on.
    end: usize,
    depth: u32,
    module: Module,
    /// The function being built. Its context is the module's until parsing ends.
    func: Function,
    locals: body::Locals<'a>,
    named_types: FxHashMap<Name<'a>, types::NamedType>,
    symbols: FxHashMap<Name<'a>, ConstId>,
    /// `None` for a group that had an error.
    attribute_groups: FxHashMap<&'a str, Option<Attributes>>,
    nodes: FxHashMap<&'a str, MdId>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Parser<'a> {
    fn new(tokens: Vec<Token<'a>>) -> Parser<'a> {
        let mut module = Module::default();
        let func = Function::new(module.cx.clone(), String::new());
        // Each function holds a copy of this one until parsing ends.
        module.cx.freeze();
        Parser {
            end: tokens.len(),
            tokens,
            position: 0,
            depth: 0,
            module,
            func,
            locals: body::Locals::default(),
            named_types: FxHashMap::default(),
            symbols: FxHashMap::default(),
            attribute_groups: FxHashMap::default(),
            nodes: FxHashMap::default(),
            diagnostics: Vec::new(),
        }
    }

    fn cx(&mut self) -> &mut Context {
        &mut self.func.cx
    }

    #[inline]
    fn peek_at(&self, ahead: usize) -> Token<'a> {
        self.token_at(ahead).copied().unwrap_or_else(|| self.end_token())
    }

    #[inline]
    fn token_at(&self, ahead: usize) -> Option<&Token<'a>> {
        self.tokens[..self.end].get(self.position + ahead)
    }

    #[cold]
    fn end_token(&self) -> Token<'a> {
        let after = |last: &Token| Loc { column: last.loc.column + last.text.len() as u32, ..last.loc };
        Token {
            kind: Kind::End,
            text: "",
            loc: self.tokens[..self.end].last().map_or(Loc { line: 1, column: 1 }, after),
        }
    }

    #[inline]
    fn peek(&self) -> Token<'a> {
        self.peek_at(0)
    }

    fn loc(&self) -> Loc {
        self.peek().loc
    }

    fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    /// The keyword or punctuation `ahead` tokens on; empty for any other token.
    #[inline]
    fn word_at(&self, ahead: usize) -> &'a str {
        self.token_at(ahead)
            .filter(|token| matches!(token.kind, Kind::Word | Kind::Punct))
            .map_or("", |token| token.text)
    }

    #[inline]
    fn at(&self, text: &str) -> bool {
        self.word_at(0) == text
    }

    #[inline]
    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    fn eat_kind(&mut self, kind: Kind) -> Option<Token<'a>> {
        let token = *self.token_at(0).filter(|token| token.kind == kind)?;
        self.position += 1;
        Some(token)
    }

    fn eat_keyword<T>(&mut self, lookup: impl Fn(&str) -> Option<T>) -> Option<T> {
        let value = Some(self.word_at(0)).filter(|word| !word.is_empty()).and_then(lookup)?;
        self.position += 1;
        Some(value)
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        Err(self.expectation(what))
    }

    #[cold]
    fn expectation(&self, what: &str) -> Box<Diagnostic> {
        let token = self.peek();
        let message = match token.kind {
            Kind::End => format!("expected {what}"),
            _ => format!("expected {what}, found '{:.40}'", token.text.lines().next().unwrap_or("")),
        };
        Box::new(Diagnostic::error(token.loc, message))
    }

    #[inline]
    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected_text(text) }
    }

    #[cold]
    fn expected_text(&self, text: &str) -> Result<()> {
        self.expected(&format!("'{text}'"))
    }

    fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        self.eat_kind(kind).map_or_else(|| self.expected(what), Ok)
    }

    fn expect_keyword<T>(&mut self, lookup: impl Fn(&str) -> Option<T>, what: &str) -> Result<T> {
        self.eat_keyword(lookup).map_or_else(|| self.expected(what), Ok)
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        let token = self.expect_kind(Kind::Int, "an integer")?;
        token.text.parse().or_else(|_| fail(token.loc, "this number is out of range"))
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        Ok(lexer::unquote(self.expect_kind(Kind::String, "a string")?.text))
    }

    fn parenthesized<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let value = inner(self)?;
        self.expect(")")?;
        Ok(value)
    }

    /// Comma-separated elements up to and including `close`.
    fn list<T>(&mut self, close: &str, mut element: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        if self.eat(close) {
            return Ok(elements);
        }
        loop {
            elements.push(element(self)?);
            if !self.eat(",") {
                return self.expect(close).map(|()| elements);
            }
        }
    }

    /// Passes over a parenthesized group and returns the range of the tokens inside.
    fn skip_parentheses(&mut self) -> Result<std::ops::Range<usize>> {
        self.expect("(")?;
        let (start, mut depth) = (self.position, 1);
        while depth > 0 {
            if self.peek().kind == Kind::End {
                return self.expected("')'");
            }
            depth += i32::from(self.at("(")) - i32::from(self.at(")"));
            self.position += 1;
        }
        Ok(start..self.position - 1)
    }

    /// Runs a recursive rule, within the limit on nesting.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::NESTING {
            return self.too_deep();
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn too_deep<T>(&self) -> Result<T> {
        fail(self.loc(), format!("this nests more deeply than the limit of {} levels", limits::NESTING))
    }
}
