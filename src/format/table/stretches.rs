//! The cells of one extra column in a chunk of a table, as the fast path finds them.
//!
//! Most such columns are constant or count the rows. So each cell is first compared with the bytes that the cell
//! above leads one to expect, and a whole stretch of cells is kept as one entry.

use std::ops::Range;

use super::cell::Cell;
use crate::error::Result;
use crate::support::memory::with_room;

/// A cell, with a text as its place in the chunk.
#[derive(Clone, Copy, Debug)]
pub(super) enum FoundCell {
    Whole(i64),
    Text { start: u32, end: u32 },
}

/// Cells in successive rows that are all the same, or are numbers that rise by 1.
#[derive(Clone, Debug)]
pub(super) struct Stretch<'a> {
    pub rows: Range<usize>,
    pub first: Cell<'a>,
    pub counts_up: bool,
}

impl Stretch<'_> {
    /// Leaves out its rows before `row`.
    #[inline]
    pub fn start_at(&mut self, row: usize) {
        if let (Cell::Whole(number), true) = (&mut self.first, self.counts_up) {
            *number += (row - self.rows.start) as i64;
        }
        self.rows.start = row;
    }
}

/// The start of a stretch, which ends where the next one starts.
#[derive(Clone, Copy, Debug)]
struct StretchStart {
    row: u32,
    cell: FoundCell,
    counts_up: bool,
}

/// What the next cell looks like, with its quotes and the byte that ends it.
#[derive(Clone, Copy, Debug, Default)]
struct Expected {
    bytes: u128,
    mask: u128,
    /// What is added to `bytes` from one row to the next.
    step: u128,
    length: usize,
    /// For how many more rows it holds. A count has to be parsed again when its last digit carries.
    rows: usize,
}

#[derive(Debug)]
pub(super) struct Stretches {
    entries: Vec<StretchStart>,
    expected: Expected,
}

impl Stretches {
    pub fn new(max_rows: u64) -> Result<Stretches> {
        Ok(Stretches { entries: with_room(max_rows + 1)?, expected: Expected::default() })
    }

    /// Forgets the cells from `row` on.
    pub fn truncate(&mut self, row: usize) {
        self.entries.truncate(self.entries.partition_point(|entry| (entry.row as usize) < row));
        self.expected.rows = 0;
    }

    /// If the cell at `text[at]` is the expected one, takes it and returns where the next cell or line starts.
    #[inline(always)]
    pub fn take_expected(&mut self, text: &[u8], at: usize) -> Option<usize> {
        let expected = &mut self.expected;
        let bytes = u128::from_le_bytes(*text.get(at..)?.first_chunk()?);
        if expected.rows == 0 || bytes & expected.mask != expected.bytes {
            return None;
        }
        expected.bytes += expected.step;
        expected.rows -= 1;
        Some(at + expected.length)
    }

    /// Takes the `cell` of `row`. With any quotes and the byte that ends it, it is `text[written]`.
    #[inline]
    pub fn take(&mut self, row: usize, cell: FoundCell, text: &[u8], written: Range<usize>) {
        let entry = self.entries.last_mut().and_then(|entry| entry.extend_to(row, cell, text).then_some(*entry));
        let Some(StretchStart { counts_up, .. }) = entry else {
            self.expected.rows = 0;
            return self.entries.push(StretchStart { row: row as u32, cell, counts_up: false });
        };
        let length = written.len();
        let Some(&bytes) = text[written.start..].first_chunk::<16>().filter(|_| length <= 16) else {
            return self.expected.rows = 0;
        };
        let mask = u128::MAX >> (128 - 8 * length);
        let last_digit = bytes[..length].iter().rposition(u8::is_ascii_digit).filter(|_| counts_up);
        let (step, rows) = last_digit.map_or((0, usize::MAX), |at| (1 << (8 * at), usize::from(b'9' - bytes[at])));
        self.expected = Expected { bytes: (u128::from_le_bytes(bytes) & mask) + step, mask, step, length, rows };
    }

    /// Those that have these `rows` of the chunk `text`.
    #[inline]
    pub fn within<'a>(&self, rows: Range<usize>, text: &'a [u8]) -> impl Iterator<Item = Stretch<'a>> {
        let first = self.entries.partition_point(|entry| entry.row as usize <= rows.start).saturating_sub(1);
        (first..self.entries.len()).map_while(move |index| {
            let StretchStart { row, cell, counts_up } = self.entries[index];
            let end = self.entries.get(index + 1).map_or(rows.end, |next| rows.end.min(next.row as usize));
            let first = match cell {
                FoundCell::Whole(number) => Cell::Whole(number),
                FoundCell::Text { start, end } => Cell::Text(&text[start as usize..end as usize]),
            };
            let mut stretch = Stretch { rows: row as usize..end, first, counts_up };
            stretch.start_at(rows.start.max(row as usize));
            (!stretch.rows.is_empty()).then_some(stretch)
        })
    }
}

impl StretchStart {
    /// Returns whether the `cell` of `row` goes on with this stretch. Its second cell decides whether it counts up.
    #[inline]
    fn extend_to(&mut self, row: usize, cell: FoundCell, text: &[u8]) -> bool {
        let rows = (row - self.row as usize) as i64;
        match (self.cell, cell) {
            (FoundCell::Whole(first), FoundCell::Whole(number)) => {
                if rows == 1 {
                    self.counts_up = number == first + 1;
                }
                number == first + rows * i64::from(self.counts_up)
            }
            (FoundCell::Text { start, end }, FoundCell::Text { start: other_start, end: other_end }) => {
                text[start as usize..end as usize] == text[other_start as usize..other_end as usize]
            }
            _ => false,
        }
    }
}
