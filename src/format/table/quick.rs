//! The fast path of the table reader: lines that are plainly one valid row each.
//!
//! It looks at each line as if a row started there, and passes over any of which it is not sure. The csv crate
//! alone says where rows do start, reads all others, and finds what is wrong with them.

use std::hint::cold_path;
use std::ops::Range;

use super::cell::Cell;
use super::header::Heading;
use super::line::is_line_end;
use super::row::SPACES;
use super::schema::{Role, Schema};
use super::stretches::{FoundCell, Stretches};
use super::words::{digits, end_of_text};
use crate::error::{Result, Spot};
use crate::geometry::Hex;
use crate::stencil::kernel::SimdKernel;
use crate::support::memory::with_room;
use crate::text::{trim_start, without_bom};

/// This many digits always fit in 32 bits.
const MAX_DIGITS: usize = 9;

/// This many digits always lie within the limit of coordinates, which holds for all whole numbers in a table.
const MAX_SERIAL_DIGITS: usize = 18;

/// A row that the scan has read. Its offsets count from the start of the text.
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

    /// The text from the row's first key to its last. With one key, that is the cell that names its floor.
    pub fn id<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.id_start as usize..self.id_end as usize]
    }

    #[inline]
    pub fn has_id_of(&self, other: &QuickRow, text: &[u8]) -> bool {
        // A call to compare them would take longer than short ids do.
        let (own, others) = (self.id(text), other.id(text));
        own.len() == others.len() && own.iter().zip(others).all(|(own, others)| own == others)
    }
}

/// What a scan has found. Each row keeps to the roles of all other columns, and has its cube coordinate if any.
#[derive(Debug)]
pub(super) struct QuickRows {
    pub rows: Vec<QuickRow>,
    /// The line ends in the whole text, as [`Spot::lines_in`] counts them.
    pub line_ends: u64,
    /// The indices of the rows that follow a line which the scan has passed over.
    gaps: Vec<u32>,
    /// The values of each column with [`Role::Other`].
    pub others: Vec<Stretches>,
    /// The rows that follow other lines, each with the number of all such lines before it.
    other_lines: Vec<(u32, u32)>,
}

impl QuickRows {
    /// An empty list with room for all rows in so many `bytes` of text.
    pub fn new(schema: &Schema, bytes: u64) -> Result<QuickRows> {
        // Each cell has at least the byte that ends it, and each row a letter or a digit.
        let max_rows = bytes / (schema.width() as u64 + 1) + 1;
        let others = schema.roles.iter().filter(|&&role| role == Role::Other).map(|_| Stretches::new(max_rows));
        Ok(QuickRows {
            rows: with_room(max_rows)?,
            line_ends: 0,
            gaps: with_room(max_rows + 1)?,
            others: others.collect::<Result<_>>()?,
            other_lines: with_room(max_rows + 1)?,
        })
    }

    /// The line of a `row` within the text, counted from 1.
    pub fn line_of(&self, row: usize) -> u64 {
        let earlier = &self.other_lines[..self.other_lines.partition_point(|&(first, _)| first as usize <= row)];
        row as u64 + 1 + earlier.last().map_or(0, |&(_, lines)| u64::from(lines))
    }

    /// The rows from `first` on that have no other line between them.
    pub fn adjacent(&self, first: usize) -> Range<usize> {
        let next_gap = self.gaps.get(self.gaps.partition_point(|&row| row as usize <= first));
        first..next_gap.map_or(self.rows.len(), |&row| row as usize)
    }

    /// Replaces the rows by those of a `text` that may start and end anywhere in a table.
    pub fn scan(&mut self, text: &[u8], schema: &Schema, heading: Heading, simd: &SimdKernel) {
        let delimiter = heading.delimiter;
        self.rows.clear();
        self.gaps.clear();
        self.others.iter_mut().for_each(|column| column.truncate(0));
        self.other_lines.clear();
        if delimiter == SPACES || heading.is_boxed {
            self.line_ends = Spot::lines_in(text);
        } else if self.others.is_empty() {
            self.scan_lines::<false>(text, schema, delimiter, simd);
        } else {
            self.scan_lines::<true>(text, schema, delimiter, simd);
        }
    }

    /// A table without extra columns gets a loop of its own, which is a tenth faster.
    #[inline(never)]
    fn scan_lines<const HAS_OTHERS: bool>(&mut self, text: &[u8], schema: &Schema, delimiter: u8, simd: &SimdKernel) {
        let mut other_ends = 0;
        let mut at = 0;
        while at < text.len() {
            if is_line_end(text[at]) {
                if text[at] == b'\r' || text[..at].last() != Some(&b'\r') {
                    other_ends += 1;
                    let next = self.rows.len() as u32;
                    self.other_lines.pop_if(|&mut (row, _)| row == next);
                    self.other_lines.push((next, other_ends));
                }
                at += 1;
            } else if let Some(row) =
                row_at::<HAS_OTHERS>(text, at, schema, delimiter, simd, self.rows.len(), &mut self.others)
            {
                at = row.end as usize + 1;
                self.rows.push(row);
            } else {
                let next = self.rows.len() as u32;
                if self.gaps.last() != Some(&next) {
                    self.gaps.push(next);
                }
                self.others.iter_mut().for_each(|column| column.truncate(self.rows.len()));
                at += memchr::memchr2(b'\n', b'\r', &text[at..]).unwrap_or(text.len());
            }
        }
        self.line_ends = self.rows.len() as u64 + u64::from(other_ends);
    }
}

#[inline(always)]
fn row_at<const HAS_OTHERS: bool>(
    text: &[u8],
    start: usize,
    schema: &Schema,
    delimiter: u8,
    simd: &SimdKernel,
    row_number: usize,
    others: &mut [Stretches],
) -> Option<QuickRow> {
    let mut others = others.iter_mut();
    let (first_key, last_key) = (schema.key_columns.first().copied(), schema.key_columns.last().copied());
    let mut row = QuickRow { start: start as u32, ..QuickRow::default() };
    let mut cube = None;
    let mut same_walk = None;
    let mut at = start;
    for (index, role) in schema.roles.iter().enumerate() {
        if HAS_OTHERS && *role == Role::Other {
            let column = others.next()?;
            at = match column.take_expected(text, at) {
                Some(next) => next,
                None => other_cell(text, at, index, schema, delimiter, row_number, column)?,
            };
            continue;
        }
        let first = past(b'"', text, at)?;
        let is_quoted = first > at;
        let closing = if is_quoted { b'"' } else { delimiter };
        at = match role {
            Role::Q => number(text, first, &mut row.q)?,
            Role::R => number(text, first, &mut row.r)?,
            Role::Walk => walk(text, first, simd, &mut row)?,
            Role::Note | Role::Ignored => {
                let mut end = any_text(text, first, closing, index)?;
                // An id's bytes must be those that the csv crate gives.
                while is_quoted && first_key != Some(index) && text[end..].starts_with(b"\"\"") {
                    end = end_of_text(text, end + 2, closing)?;
                }
                end
            }
            Role::Other => unreachable!("it has been taken above"),
            Role::Cube if cube.is_none() => number(text, first, cube.insert(0))?,
            Role::Cube => return None,
            Role::SameWalk if same_walk.is_none() => walk(text, first, simd, same_walk.insert(QuickRow::default()))?,
            Role::SameWalk => first,
        };
        if first_key == Some(index) {
            if !text.get(first)?.is_ascii_alphanumeric() && Cell::Text(&text[first..at]).is_empty() {
                return None;
            }
            // The text of several keys is only compared, and must differ wherever their quotes do.
            row.id_start = (first - usize::from(is_quoted && first_key != last_key)) as u32;
        }
        if last_key == Some(index) {
            row.id_end = at as u32;
        }
        at = past_end_of_cell(text, at, is_quoted, index + 1 == schema.roles.len(), delimiter)?;
    }
    let agrees = cube.is_none_or(|s| s == -row.q - row.r) && same_walk.is_none_or(|walk| walk.tile() == row.tile());
    agrees.then_some(QuickRow { end: at as u32 - 1, ..row })
}

/// Where the next cell or line starts, if a cell that ends at `at` is closed as it should be.
#[inline(always)]
fn past_end_of_cell(text: &[u8], mut at: usize, is_quoted: bool, is_last: bool, delimiter: u8) -> Option<usize> {
    if is_quoted {
        at = (*text.get(at)? == b'"').then_some(at + 1)?;
    }
    let after = *text.get(at)?;
    (if is_last { is_line_end(after) } else { after == delimiter }).then_some(at + 1)
}

/// Takes a cell with [`Role::Other`] that was not the expected one, and returns where the next cell or line starts.
#[inline(never)]
fn other_cell(
    text: &[u8],
    at: usize,
    index: usize,
    schema: &Schema,
    delimiter: u8,
    row: usize,
    column: &mut Stretches,
) -> Option<usize> {
    let first = past(b'"', text, at)?;
    let closing = if first > at { b'"' } else { delimiter };
    let (end, cell) = match serial_number(text, first, closing) {
        Some((end, number)) => (end, FoundCell::Whole(number)),
        None => {
            let end = any_text(text, first, closing, index)?;
            (end, FoundCell::Text { start: first as u32, end: end as u32 })
        }
    };
    let next = past_end_of_cell(text, end, first > at, index + 1 == schema.width(), delimiter)?;
    column.take(row, cell, text, at..next);
    Some(next)
}

/// Takes the cell of this `column`, unless it could start a comment or has a byte order mark, and returns where it ends.
#[inline(always)]
fn any_text(text: &[u8], first: usize, closing: u8, column: usize) -> Option<usize> {
    let end = end_of_text(text, first, closing)?;
    (column > 0 || text[first].is_ascii_alphanumeric() || starts_plainly(&text[first..end])).then_some(end)
}

#[inline(never)]
fn starts_plainly(cell: &[u8]) -> bool {
    !trim_start(cell).starts_with(b"#") && without_bom(cell).len() == cell.len()
}

/// Takes a whole cell of digits, as a number is printed, and returns where it ends.
#[inline(always)]
fn serial_number(text: &[u8], first: usize, closing: u8) -> Option<(usize, i64)> {
    let leading = text.get(first).filter(|byte| byte.is_ascii_digit())?;
    let (end, value) = digits(text, first, false)?;
    let is_as_printed = end - first <= MAX_SERIAL_DIGITS && (*leading != b'0' || end == first + 1);
    (is_as_printed && (text[end] == closing || is_line_end(text[end]))).then_some((end, value as i64))
}

/// Takes ` -12` and `3.0`, and returns where it ends.
#[inline(always)]
fn number(text: &[u8], first: usize, number: &mut i32) -> Option<usize> {
    let first = past(b' ', text, first)?;
    let is_negative = *text.get(first)? == b'-';
    let (end, value) = digits(text, first, is_negative)?;
    *number = if is_negative { (value as i32).wrapping_neg() } else { value as i32 };
    if !(1..=MAX_DIGITS).contains(&(end - first - usize::from(is_negative))) {
        return None;
    }
    if text[end..].starts_with(b".0") {
        cold_path();
        return Some(end + 2);
    }
    Some(end)
}

/// `at`, or the next place if `byte` is there. A column mostly has that byte in all rows or in none. So this is to be a
/// branch, which the CPU foresees, and not a sum, for which all later cells would wait.
#[inline(always)]
fn past(byte: u8, text: &[u8], at: usize) -> Option<usize> {
    if *text.get(at)? == byte {
        cold_path();
        return Some(at + 1);
    }
    Some(at)
}

/// Takes steps without separators, and returns where they end. It needs some text after them.
#[inline(always)]
fn walk(text: &[u8], first: usize, simd: &SimdKernel, row: &mut QuickRow) -> Option<usize> {
    /// The kernel sees 64 bytes, whose last may be half a step.
    const MAY_GO_ON: u32 = 63;
    let mut at = first;
    loop {
        let steps = simd.steps(text[at..].first_chunk()?);
        row.q += i32::from(steps.q);
        row.r += i32::from(steps.r);
        at += steps.bytes as usize;
        if steps.bytes < MAY_GO_ON {
            return (at > first).then_some(at);
        }
    }
}
