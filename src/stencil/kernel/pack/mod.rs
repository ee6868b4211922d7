//! Bit-sliced floors: many small floors side by side, each in one bit of a vector.
//!
//! A small floor's rows are too short for a vector, so sweeping it alone is mostly shifts and padding. In a **pack**, one
//! vector holds the same tile of all floors. The plain loop then needs no shift at all:
//!
//! ```text
//! for each day, column q and row r:
//!     next[q][r] = circuit(now[q][r], now[q][r - 1], now[q + 1][r - 1], now[q - 1][r], now[q + 1][r], ...)
//! ```
//!
//! - It goes along a column, so that the circuit carries three neighbours from row to row, as in the other layouts.
//! - It takes a group of columns at a time, which share their loads and the cost of starting a loop.
//! - A column's next day overwrites its western neighbour, which no later column reads. So one buffer is enough, and what
//!   is written was just read. The floors drift a column a day through the buffer, whose columns form a ring.
//! - Each column knows the rows in which any floor may be black, and only those are swept. They widen by a row a day,
//!   and are trimmed once a step.
//! - The days of a step follow each other a column apart. So a pack that is larger than the cache passes through it
//!   once a step, and not once a day.
//! - Those days go down and up in turns. Each then starts on the rows that the last has left in the first-level cache.

mod count;
mod group;

use std::cell::Cell;

use super::circuit::Circuit;
use super::lane::{Gates, Lane};
pub(super) use count::count;
pub(crate) use count::{COUNTED_ROWS, transpose_words};
use group::{DOWNWARD, Group, UPWARD};

/// The columns that a ring needs beside those that are swept. A group reads one more on either side, and all but one of
/// the last group's may lie beyond the floors.
pub(crate) const SPARE_COLUMNS: usize = MAX_GROUP + 1;

/// The most columns that are swept together.
const MAX_GROUP: usize = 4;

/// The rows of a column outside which all floors are white.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows {
    pub first: i32,
    pub last: i32,
}

impl Rows {
    /// No rows. Its ends are so far apart that it stays empty when a step widens it.
    pub const NONE: Rows = Rows { first: 1 << 29, last: -(1 << 29) };

    pub fn is_empty(self) -> bool {
        self.first > self.last
    }

    #[inline(always)]
    pub fn union(self, other: Rows) -> Rows {
        Rows { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    /// The rows that can be black in a column on the next day, given those of the column and its neighbours.
    #[inline(always)]
    fn next(west: Rows, own: Rows, east: Rows) -> Rows {
        Rows {
            first: (west.first.min(own.first) - 1).min(east.first),
            last: west.last.max(own.last.max(east.last) + 1),
        }
    }
}

/// The buffer of a pack.
pub(crate) struct Ring<'a> {
    /// Column after column, each of `height` vectors.
    pub words: &'a mut [u64],
    pub height: usize,
    /// The rows that can be black in each column.
    pub rows: &'a mut [Rows],
}

/// What a step does to a ring.
#[derive(Clone, Copy)]
pub(crate) struct PackStep {
    /// The place in the ring of the floors' first column before the step.
    pub west: usize,
    /// The number of columns from `west` on. On an endless floor, the first and the last `days` of them are white.
    pub columns: usize,
    pub days: usize,
    /// The rows of a torus, which start at row 1. Its halo takes a row and a spare column on either side.
    pub torus_rows: Option<usize>,
}

struct RingColumns<'a, L> {
    vectors: &'a [Cell<L>],
    height: usize,
    rows: &'a mut [Rows],
}

impl<'a, L: Lane> RingColumns<'a, L> {
    #[inline(always)]
    fn of(Ring { words, height, rows }: Ring<'a>) -> Self {
        RingColumns { vectors: Cell::from_mut(bytemuck::cast_slice_mut(words)).as_slice_of_cells(), height, rows }
    }

    /// The place in the ring of a `column` that lies less than twice round it.
    #[inline(always)]
    fn place(&self, column: usize) -> usize {
        column.checked_sub(self.rows.len()).unwrap_or(column)
    }

    #[inline(always)]
    fn at(&self, place: usize) -> &'a [Cell<L>] {
        &self.vectors[place * self.height..][..self.height]
    }

    /// The places of some columns in a row, from `first` on.
    #[inline(always)]
    fn places<const COLUMNS: usize>(&self, first: usize) -> [usize; COLUMNS] {
        let mut places = [self.place(first); COLUMNS];
        for column in 1..COLUMNS {
            places[column] = self.place(places[0] + column);
        }
        places
    }

    #[inline(always)]
    fn columns<const COLUMNS: usize>(&self, places: [usize; COLUMNS]) -> [&'a [Cell<L>]; COLUMNS] {
        let mut columns = [&[][..]; COLUMNS];
        for column in 0..COLUMNS {
            columns[column] = self.at(places[column]);
        }
        columns
    }

    /// The start of the upper or the lower half of a column's rows.
    #[inline(always)]
    fn half_of(&self, place: usize, is_upper: bool) -> *const Cell<L> {
        let Rows { first, last } = self.rows[place];
        let middle = (first + last) / 2;
        // A white column's middle is about row 0, and its first row far outside.
        let row = if is_upper { first.min(middle) } else { middle };
        self.at(place).as_ptr().wrapping_add(row as usize)
    }

    #[inline(always)]
    fn trim(&mut self, place: usize) {
        let column = self.at(place);
        let Rows { mut first, mut last } = self.rows[place];
        while first <= last && column[first as usize].get().black_words() == 0 {
            first += 1;
        }
        while first < last && column[last as usize].get().black_words() == 0 {
            last -= 1;
        }
        self.rows[place] = if first <= last { Rows { first, last } } else { Rows::NONE };
    }
}

#[inline(always)]
pub(super) fn sweep_pack<L: Lane, C: Circuit>(circuit: C, ring: Ring<'_>, step: PackStep) {
    // A wider group is faster only as long as all that it carries stays in registers.
    if const { matches!(L::GATES, Gates::Ternary) && C::IS_TOTALISTIC } {
        sweep_in_groups::<L, MAX_GROUP, { MAX_GROUP + 2 }>(circuit, ring, step);
    } else {
        sweep_in_groups::<L, 2, 4>(circuit, ring, step);
    }
}

/// Sweeps `N` columns at a time, for which it has to `READ` two more.
#[inline(always)]
fn sweep_in_groups<L: Lane, const N: usize, const READ: usize>(circuit: impl Circuit, ring: Ring<'_>, step: PackStep) {
    let mut ring = RingColumns::<L>::of(ring);
    // Where the column west of the first lies on each day.
    let length = ring.rows.len();
    let before_west = |day: usize| (step.west + length - (day + 1) % length) % length;
    if let Some(rows) = step.torus_rows {
        for day in 0..step.days {
            torus_day::<L, N, READ>(circuit, &ring, before_west(day), step.columns, rows);
        }
        return;
    }
    let last_west = before_west(step.days - 1);
    // In the ring, a day is two columns ahead of the next: one for that day's neighbours, and one for the drift.
    let lead = |day: usize| 2 * (step.days - 1 - day);
    for front in (0..step.columns).step_by(N) {
        // The first day finds its columns outside the cache. So each day fetches half of one for the next front.
        let coming: [usize; N] = ring.places(ring.place(last_west + READ) + (front + lead(0)).min(step.columns));
        for day in (0..step.days).filter(|&day| front + lead(day) < step.columns) {
            let places: [usize; READ] = ring.places(last_west + front + lead(day));
            let mut new_rows = [Rows::NONE; N];
            for column in 0..N {
                let [west, own, east] = [places[column], places[column + 1], places[column + 2]];
                new_rows[column] = Rows::next(ring.rows[west], ring.rows[own], ring.rows[east]);
            }
            let rows = new_rows.into_iter().fold(Rows::NONE, Rows::union);
            if rows.is_empty() {
                continue;
            }
            let columns = ring.columns(places);
            let coming = Some(ring.half_of(coming[day % N], day < N));
            if day % 2 == 0 {
                Group::<L, READ, DOWNWARD>::of(columns, rows).sweep::<N, _>(circuit, coming);
            } else {
                Group::<L, READ, UPWARD>::of(columns, rows).sweep::<N, _>(circuit, coming);
            }
            for column in 0..N {
                ring.rows[places[column]] = new_rows[column];
                if day + 1 == step.days {
                    ring.trim(places[column]);
                }
            }
        }
    }
}

#[inline(always)]
fn torus_day<L: Lane, const N: usize, const READ: usize>(
    circuit: impl Circuit,
    ring: &RingColumns<'_, L>,
    before_west: usize,
    columns: usize,
    rows: usize,
) {
    let column = |offset: usize| ring.at(ring.place(before_west + offset));
    for own in 1..=columns {
        let own = column(own);
        own[0].set(own[rows].get());
        own[rows + 1].set(own[1].get());
    }
    for (halo, own) in [(0, columns), (columns + 1, 1)] {
        for (to, from) in column(halo).iter().zip(column(own)) {
            to.set(from.get());
        }
    }
    for first in (0..columns).step_by(N) {
        let columns = ring.columns(ring.places(before_west + first));
        Group::<L, READ, DOWNWARD>::of(columns, Rows { first: 1, last: rows as i32 }).sweep::<N, _>(circuit, None);
    }
    // The sweep may have written to the row below the torus. It is made white, or its tiles would be counted.
    for own in 0..columns {
        column(own)[rows + 1].set(L::zeroed());
    }
}
