//! A stretch of rows, columns or slots.

use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// The whole numbers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Span {
    pub low: i64,
    pub high: i64,
}

impl Span {
    pub fn new(low: i64, high: i64) -> Span {
        Span { low, high }
    }

    /// `len` numbers around 0, with one more below it if that is even.
    pub fn centred(len: u64) -> Span {
        Span::new(0, len as i64 - 1).moved(-(len as i64 / 2))
    }

    pub fn moved(self, by: i64) -> Span {
        Span::new(self.low + by, self.high + by)
    }

    pub fn len(self) -> u64 {
        self.high.abs_diff(self.low) + 1
    }

    pub fn range(self) -> RangeInclusive<i64> {
        self.low..=self.high
    }

    pub fn grown(self, by: i64) -> Span {
        Span::new(self.low - by, self.high + by)
    }

    pub fn union(self, other: Span) -> Span {
        Span::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn contains(self, other: Span) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    pub fn intersection(self, other: Span) -> Option<Span> {
        self.overlaps(other).then(|| Span::new(self.low.max(other.low), self.high.min(other.high)))
    }

    /// The multiple of the span's length that must be added to `number` to move it into the span.
    pub fn lap_for(self, number: i64) -> i64 {
        self.low + (number - self.low).rem_euclid(self.len() as i64) - number
    }

    /// Cuts it into spans of `len`, but for the last.
    pub fn pieces(self, len: usize) -> impl Iterator<Item = Span> {
        (self.low..self.high + 1).step_by(len).map(move |low| Span::new(low, self.high.min(low + len as i64 - 1)))
    }

    /// The bits of the word in `slot` that stand for these columns.
    #[inline(always)]
    pub fn bits_in(self, slot: i64) -> u64 {
        let below = |column: i64| ((1u128 << (column - 64 * slot).clamp(0, 64)) - 1) as u64;
        below(self.high + 1) & !below(self.low)
    }

    /// The slots that hold these columns. Slot n of a row is its word for columns 64 n to 64 n + 63.
    pub fn slots(self) -> Span {
        Span::new(self.low >> 6, self.high >> 6)
    }
}
