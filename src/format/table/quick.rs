//! The fast path of the table reader: lines that are plainly one valid row each.
//!
//! It looks at each line as if a row started there, and passes over any of which it is not sure. The csv crate
//! alone says where rows do start, reads all others, and finds what is wrong with them.

use super::row::{Columns, SPACES, Schema, id_in, starts_as_comment};
use crate::geometry::Hex;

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
pub(super) fn scan(text: &[u8], schema: Schema, rows: &mut Vec<QuickRow>) {
    let mut at = 0;
    while at < text.len() && schema.delimiter != SPACES {
        if is_line_end(text[at]) {
            at += 1;
        } else if let Some(row) = row_at(text, at, schema) {
            at = row.end as usize + 1;
            rows.push(row);
        } else {
            at += memchr::memchr2(b'\n', b'\r', &text[at..]).unwrap_or(text.len());
        }
    }
}

#[inline(always)]
fn row_at(text: &[u8], start: usize, schema: Schema) -> Option<QuickRow> {
    let mut row = QuickRow { start: start as u32, ..QuickRow::default() };
    let mut at = start;
    for index in 0..schema.width {
        let is_quoted = *text.get(at)? == b'"';
        let first = at + usize::from(is_quoted);
        at = match schema.columns {
            Columns::Walk(column) if column == index => walk(text, first, &mut row)?,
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

/// For each byte, 1 to 4 if it is `e`, `w`, `s` or `n` in either case, and else 0.
const LETTERS: [u8; 256] = {
    let mut letters = [0; 256];
    let mut index = 0;
    while index < 8 {
        letters[b"ewsnEWSN"[index] as usize] = index as u8 % 4 + 1;
        index += 1;
    }
    letters
};

/// A walk is summed in one number, with 20 bits each for `q` and `r`, and above them its faults.
const FIELD_BITS: u32 = 20;
const LONGEST_WALK: usize = 1 << (FIELD_BITS - 2);

/// What a letter adds, by the letter before and then by itself. `se` and `nw` stay in their column.
const MOVES: [[i64; 8]; 8] = {
    const EAST: i64 = 1;
    const SOUTH: i64 = 1 << FIELD_BITS;
    const FAULT: i64 = 1 << (2 * FIELD_BITS);
    let mut moves = [[0, EAST, -EAST, SOUTH, -SOUTH, 0, 0, 0]; 8];
    moves[3] = [0, 0, -EAST, FAULT, FAULT, 0, 0, 0];
    moves[4] = [0, EAST, 0, FAULT, FAULT, 0, 0, 0];
    moves
};

/// Takes steps without separators, and returns where they end.
#[inline(always)]
fn walk(text: &[u8], first: usize, row: &mut QuickRow) -> Option<usize> {
    let mut at = first;
    let mut sum = 0i64;
    let mut last = 0;
    while let letter @ 1.. = usize::from(LETTERS[usize::from(*text.get(at)?)]) {
        sum = sum.wrapping_add(MOVES[last % 8][letter % 8]);
        last = letter;
        at += 1;
    }
    let mut next_field = || {
        let field = sum << (64 - FIELD_BITS) >> (64 - FIELD_BITS);
        sum = sum.wrapping_sub(field) >> FIELD_BITS;
        field as i32
    };
    row.q = next_field();
    row.r = next_field();
    (sum == 0 && matches!(last, 1 | 2) && at - first <= LONGEST_WALK).then_some(at)
}
