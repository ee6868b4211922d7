//! Tables that DuckDB, psql and sqlite3 draw with Unicode's lines.

use std::io::{self, BufRead, Read};

use crate::format::stream::ByteStream;

/// The ASCII character that stands for the line at the start of `text`, if there is one.
fn plain_line(text: &[u8]) -> Option<u8> {
    match str::from_utf8(text.get(..LINE_BYTES)?).ok()?.chars().next()? {
        '│' | '┃' | '║' => Some(b'|'),
        '\u{2500}'..='\u{257f}' => Some(b'-'),
        _ => None,
    }
}

/// Each of those lines has three bytes in UTF-8, and starts with the same one.
const LINE_BYTES: usize = 3;
const FIRST_BYTE: u8 = 0xe2;

/// `text` with bars and dashes in place of Unicode's lines.
pub(super) fn in_ascii(mut text: &[u8]) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let byte = *text.first()?;
        let line = (byte == FIRST_BYTE).then(|| plain_line(text)).flatten();
        text = &text[if line.is_some() { LINE_BYTES } else { 1 }..];
        Some(line.unwrap_or(byte))
    })
}

/// Reads a stream [in ASCII](in_ascii).
pub(in crate::format) struct InAscii<'a>(pub ByteStream<'a>);

impl Read for InAscii<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let text = self.0.peek(LINE_BYTES)?;
        if let (Some(line), Some(first)) = (plain_line(text), buffer.first_mut()) {
            *first = line;
            self.0.consume(LINE_BYTES);
            return Ok(1);
        }
        let next_line = text.iter().skip(1).position(|&byte| byte == FIRST_BYTE).map_or(text.len(), |at| at + 1);
        let length = (&text[..next_line]).read(buffer)?;
        self.0.consume(length);
        Ok(length)
    }
}

/// Whether a `cell` is one of the types that DuckDB prints below the names of the columns.
pub(super) fn is_type(cell: &str) -> bool {
    ["int", "uint", "double", "float", "decimal", "varchar"].iter().any(|start| cell.starts_with(start))
}

/// Whether a `line` is DuckDB's `12 rows  2 columns`. Where it has left some out, it says how many are shown.
pub(super) fn is_footer(line: &[u8]) -> bool {
    let words = line.split(|byte| *byte == b'|' || byte.is_ascii_whitespace()).filter(|word| !word.is_empty());
    matches!(
        words.take(5).collect::<Vec<_>>()[..],
        [_, b"row" | b"rows"] | [_, b"row" | b"rows", _, b"column" | b"columns"]
    )
}
