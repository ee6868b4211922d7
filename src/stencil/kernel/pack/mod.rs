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
//! - It goes down a column, so that the circuit carries the three neighbours above, as in the other layouts.
//! - It takes two columns at a time, which share their loads and the cost of starting a loop.
//! - A column's next day overwrites its western neighbour, which no later column reads. So one buffer is enough, and what
//!   is written was just read. The floors drift a column a day through the buffer, whose columns form a ring.
//! - Each column knows the rows in which any floor may be black, and only those are swept. They widen by a row a day,
//!   and are trimmed once a step.
//! - The days of a step follow each other two columns apart. So a pack that is larger than the cache passes through it
//!   once a step, and not once a day.

mod count;

use std::cell::Cell;

use super::circuit::{Circuit, Neighbourhood};
use super::lane::Lane;
pub(super) use count::count;
pub(crate) use count::{COUNTED_ROWS, transpose_words};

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
    /// The rows of a torus, which start at row 1. Three more columns and a row on either side are free for its halo.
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

    /// The four columns from `first` on.
    #[inline(always)]
    fn places(&self, first: usize) -> [usize; 4] {
        let first = self.place(first);
        [first, self.place(first + 1), self.place(first + 2), self.place(first + 3)]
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
pub(super) fn sweep_pack<L: Lane>(circuit: impl Circuit, ring: Ring<'_>, step: PackStep) {
    let mut ring = RingColumns::<L>::of(ring);
    // Where the column west of the first lies on each day.
    let length = ring.rows.len();
    let before_west = |day: usize| (step.west + length - (day + 1) % length) % length;
    if let Some(rows) = step.torus_rows {
        for day in 0..step.days {
            torus_day(circuit, &ring, before_west(day), step.columns, rows);
        }
        return;
    }
    let pairs = step.columns.div_ceil(2);
    let last_west = before_west(step.days - 1);
    for front in 0..pairs + step.days - 1 {
        for day in (front + 1).saturating_sub(pairs)..step.days.min(front + 1) {
            let places = ring.places(last_west + (step.days - 1 - day) + 2 * (front - day));
            let [west, left, right, east] = places;
            let new_left = Rows::next(ring.rows[west], ring.rows[left], ring.rows[right]);
            let new_right = Rows::next(ring.rows[left], ring.rows[right], ring.rows[east]);
            let rows = new_left.union(new_right);
            if rows.is_empty() {
                continue;
            }
            sweep_pair(circuit, &ring, places, rows);
            ring.rows[west] = new_left;
            ring.rows[left] = new_right;
            if day + 1 == step.days {
                ring.trim(west);
                ring.trim(left);
            }
        }
    }
}

#[inline(always)]
fn torus_day<L: Lane>(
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
    for first in (0..columns).step_by(2) {
        sweep_pair(circuit, ring, ring.places(before_west + first), Rows { first: 1, last: rows as i32 });
    }
    // The sweep may have written to the row below the torus. It is made white, or its tiles would be counted.
    for own in 0..columns {
        column(own)[rows + 1].set(L::zeroed());
    }
}

/// Writes the next day of the middle two of four columns to the first two. It takes two rows a turn, which saves the
/// moves of carried values, and so may write one row more.
#[inline(always)]
fn sweep_pair<L: Lane>(circuit: impl Circuit, ring: &RingColumns<'_, L>, places: [usize; 4], rows: Rows) {
    let (first, turns) = (rows.first as usize, (rows.last - rows.first) as usize / 2 + 1);
    let [west, left, right, east] = [ring.at(places[0]), ring.at(places[1]), ring.at(places[2]), ring.at(places[3])];
    let mut centres = [left[first - 1].get(), right[first - 1].get()];
    let tiles = pair_of_tiles(&mut centres, [&west[first], &left[first], &right[first]], &east[first - 1]);
    let mut above = [circuit.carry(tiles[0]), circuit.carry(tiles[1])];

    let [west_below, left_below, right_below] =
        [in_turns(west, first + 1, turns), in_turns(left, first + 1, turns), in_turns(right, first + 1, turns)];
    let [west, left, east] = [in_turns(west, first, turns), in_turns(left, first, turns), in_turns(east, first, turns)];
    for turn in 0..turns {
        for row in 0..2 {
            let below = [&west_below[turn][row], &left_below[turn][row], &right_below[turn][row]];
            let tiles = pair_of_tiles(&mut centres, below, &east[turn][row]);
            let next = circuit.next_day(above, tiles);
            above = [circuit.carry(tiles[0]), circuit.carry(tiles[1])];
            west[turn][row].set(next[0]);
            left[turn][row].set(next[1]);
        }
    }
}

#[inline(always)]
fn in_turns<L>(column: &[Cell<L>], first_row: usize, turns: usize) -> &[[Cell<L>; 2]] {
    &column[first_row..].as_chunks().0[..turns]
}

/// The tiles around two `centres`, which then move a row down. `below` starts a column west of them.
#[inline(always)]
fn pair_of_tiles<L: Lane>(centres: &mut [L; 2], below: [&Cell<L>; 3], east: &Cell<L>) -> [Neighbourhood<L>; 2] {
    let [left, right] = std::mem::replace(centres, [below[1].get(), below[2].get()]);
    [
        Neighbourhood { centre: left, e: right, sw: below[0].get(), se: centres[0] },
        Neighbourhood { centre: right, e: east.get(), sw: centres[0], se: centres[1] },
    ]
}
