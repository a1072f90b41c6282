//! The growing assembly text, with the IR line behind each of its lines.

use std::fmt::{Arguments, Write};

use wavebolt_mir::Origin;

/// Appends one formatted line to a [`Text`].
macro_rules! line {
    ($text:expr, $($format:tt)*) => { $text.line(format_args!($($format)*)) };
}

/// Where llc starts a comment that follows code.
const COMMENT_COLUMN: usize = 40;

#[derive(Default)]
pub struct Text {
    pub text: String,
    pub origins: Vec<Origin>,
    section: String,
}

impl Text {
    pub fn line(&mut self, line: Arguments<'_>) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.text, "{line}");
        self.origins.push(Origin::default());
    }

    /// A line made of `pieces`.
    pub fn joined(&mut self, pieces: &[&str]) {
        pieces.iter().for_each(|piece| self.text.push_str(piece));
        self.text.push('\n');
        self.origins.push(Origin::default());
    }

    /// Adds a comment to the line just ended.
    pub fn comment(&mut self, comment: Arguments<'_>) {
        self.text.pop();
        let line = self.text.rsplit('\n').next().unwrap_or_default();
        let column =
            line.chars().fold(0usize, |column, c| if c == '\t' { column.next_multiple_of(8) } else { column + 1 });
        let _ = writeln!(self.text, "{:1$}; {comment}", "", COMMENT_COLUMN.saturating_sub(column).max(1));
    }

    /// A line that holds only a comment.
    pub fn comment_line(&mut self, comment: Arguments<'_>) {
        line!(self, "{:COMMENT_COLUMN$}; {comment}", "");
    }

    /// Switches section, unless `directive` names the present one.
    pub fn section(&mut self, directive: &str) {
        if self.section != directive {
            line!(self, "\t{directive}");
            directive.clone_into(&mut self.section);
        }
    }

    pub fn present_section(&self) -> String {
        self.section.clone()
    }

    pub fn len(&self) -> usize {
        self.origins.len()
    }
}

/// A name as the assembler must see it: in quotes if it has unusual characters.
pub fn symbol(name: &str) -> String {
    let name = name.trim_start_matches('\u{1}');
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$');
    if name.chars().all(is_plain) && name.starts_with(|c: char| !c.is_ascii_digit()) {
        return name.into();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// A name made safe for a one-line comment.
pub fn printable(name: &str) -> String {
    name.replace(char::is_control, "?")
}
