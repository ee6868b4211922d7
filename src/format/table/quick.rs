//! The fast path of the table reader: lines that are plainly one valid row each.
//!
//! It looks at each line as if a row started there, and passes over any of which it is not sure. The csv crate
//! alone says where rows do start, reads all others, and finds what is wrong with them.

use super::row::{Columns, SPACES, Schema, id_in, starts_as_comment};
use crate::geometry::Hex;
use crate::kernel::Backend;

/// So many always fit in 32 bits.
const MOST_DIGITS: usize = 9;

/// Its places count from the start of the text.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct QuickRow {
    pub start: u32,
    /// Where its line end is.
    pub end: u32,
    id_start: u32,
    id_end: u32,
    q: i32,
    r: i32,
}

impl QuickRow {
    pub fn tile(&self) -> Hex {
        Hex::new(self.q.into(), self.r.into())
    }

    /// The cell that names its floor, if the table has such a column.
    pub fn id<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.id_start as usize..self.id_end as usize]
    }
}

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Adds to `rows`, from a `text` that may start and end anywhere in a table.
pub(super) fn scan(text: &[u8], schema: Schema, backend: &Backend, rows: &mut Vec<QuickRow>) {
    let mut at = 0;
    while at < text.len() && schema.delimiter != SPACES {
        if is_line_end(text[at]) {
            at += 1;
        } else if let Some(row) = row_at(text, at, schema, backend) {
            at = row.end as usize + 1;
            rows.push(row);
        } else {
            at += memchr::memchr2(b'\n', b'\r', &text[at..]).unwrap_or(text.len());
        }
    }
}

#[inline(always)]
fn row_at(text: &[u8], start: usize, schema: Schema, backend: &Backend) -> Option<QuickRow> {
    let mut row = QuickRow { start: start as u32, ..QuickRow::default() };
    let mut at = start;
    for index in 0..schema.width {
        let is_quoted = *text.get(at)? == b'"';
        let first = at + usize::from(is_quoted);
        at = match schema.columns {
            Columns::Walk(column) if column == index => walk(text, first, backend, &mut row)?,
            Columns::Coordinates { q, .. } if q == index => number(text, first, &mut row.q)?,
            Columns::Coordinates { r, .. } if r == index => number(text, first, &mut row.r)?,
            _ => {
                let closing = if is_quoted { b'"' } else { schema.delimiter };
                let end = first + text[first..].iter().position(|&byte| byte == closing || is_line_end(byte))?;
                Some(end).filter(|&end| index > 0 || !starts_as_comment(&text[first..end]))?
            }
        };
        if schema.id == Some(index) {
            if !text.get(first)?.is_ascii_alphanumeric() && id_in(&text[first..at]).is_empty() {
                return None;
            }
            (row.id_start, row.id_end) = (first as u32, at as u32);
        }
        if is_quoted {
            at = (*text.get(at)? == b'"').then_some(at + 1)?;
        }
        let after = *text.get(at)?;
        let is_as_expected = if index + 1 < schema.width { after == schema.delimiter } else { is_line_end(after) };
        at = is_as_expected.then_some(at + 1)?;
    }
    Some(QuickRow { end: at as u32 - 1, ..row })
}

/// Takes ` -12` and `3.0`, and returns where it ends.
#[inline(always)]
fn number(text: &[u8], mut at: usize, number: &mut i32) -> Option<usize> {
    at += usize::from(*text.get(at)? == b' ');
    let is_negative = *text.get(at)? == b'-';
    at += usize::from(is_negative);
    let first = at;
    let mut value = 0i32;
    while let digit @ 0..=9 = text.get(at)?.wrapping_sub(b'0') {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    *number = if is_negative { value.wrapping_neg() } else { value };
    (1..=MOST_DIGITS).contains(&(at - first)).then(|| at + if text[at..].starts_with(b".0") { 2 } else { 0 })
}

/// Takes steps without separators, and returns where they end. It needs some text after them.
#[inline(always)]
fn walk(text: &[u8], first: usize, backend: &Backend, row: &mut QuickRow) -> Option<usize> {
    /// The back end sees 64 bytes, whose last may be half a step.
    const MAY_GO_ON: u32 = 63;
    let mut at = first;
    loop {
        let steps = backend.steps(text[at..].first_chunk()?);
        row.q += i32::from(steps.q);
        row.r += i32::from(steps.r);
        at += steps.bytes as usize;
        if steps.bytes < MAY_GO_ON {
            return (at > first).then_some(at);
        }
    }
}
