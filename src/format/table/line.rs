//! The kinds of line that cannot hold a tile.

use super::boxes::in_ascii;

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Whether `line` is a comment. Not every `#` starts one: a row may have the id `#5`, or a spreadsheet's `#N/A`.
pub(super) fn is_comment(line: &[u8]) -> bool {
    // A tab before it would end an empty cell.
    let indent = line.iter().take_while(|&&byte| byte == b' ').count();
    matches!(line[indent..], [b'#'] | [b'#', b' ' | b'\n' | b'\r', ..])
}

/// Whether a `line` has only separators, whether or not they are its table's.
pub(super) fn is_separators(line: &[u8]) -> bool {
    line.iter().all(|byte| b",;|".contains(byte) || byte.is_ascii_whitespace())
}

/// Whether a `line` is a part of what psql, sqlite3 or Markdown draws round a table.
pub(super) fn is_border(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let after_number = line.strip_prefix(b"(").map(|inner| {
        let digits = inner.iter().take_while(|byte| byte.is_ascii_digit()).count();
        &inner[digits..]
    });
    // Markdown aligns a column by colons, and fences a block by backticks.
    in_ascii(line).all(|byte| b"-|+:` ".contains(&byte)) || matches!(after_number, Some(b" row)" | b" rows)"))
}
