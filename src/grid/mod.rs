//! The padded offset-row bit array.
//!
//! ```text
//!            slot -1          slot 0           slot 1
//!        |q=-64 .. q=-1 | q=0 .. q=63   | q=64 .. q=127 |
//! r=-1   | white        | .. # # . # .. | white         |
//! r= 0    | white        | . # . . # # . | white         |     each row lies half a tile
//! r= 1     | white        | # . # # . . . | white         |    east of the one above
//! ```
//!
//! A tile is one bit, set for black, and bit 0 of a word is its westmost tile. A word's place in its
//! row is its slot. Slots count from the reference tile in every grid, so tiles move between grids as whole words.
//! Around the black tiles lies white padding for the days to come.

mod storage;

use std::cell::Cell;
use std::ops::Range;

use bitvec::prelude::{BitSlice, Lsb0};
use bitvec::view::BitView;
use ndarray::{ArrayView2, ArrayViewMut2};

use crate::engine::Engine;
use crate::error::Result;
use crate::geometry::{Extent, Hex, Span, Window};
use crate::runtime::{Budget, Reservation};
use storage::{HUGE_PAGE_BYTES, Storage};

/// The most that goes with a grid in lists and heap headers, also while it is swept or written.
const BOOKKEEPING_BYTES: u64 = 768;

/// The rows and slots of the endless floor that a grid holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    pub rows: Span,
    pub slots: Span,
}

impl Frame {
    pub fn around(extent: Extent) -> Frame {
        Frame { rows: extent.r, slots: extent.q.slots() }
    }

    /// With room to grow on all sides: generous while that is cheap, and a small share of a large
    /// floor, where the days between two moves far outweigh a move. Less will do where the floor
    /// is `expected` to grow by less.
    pub fn with_slack(rows: Span, columns: Span, expected: u64) -> Frame {
        let grown = |span: Span| span.grown(expected.clamp(48, Frame::usual_slack(span.len())) as i64);
        Frame { rows: grown(rows), slots: grown(columns).slots() }
    }

    /// The room on either side of so many rows or columns.
    pub fn usual_slack(side: u64) -> u64 {
        (side / 4).clamp(48, 1024).max(side / 32)
    }

    pub fn contains(&self, other: &Frame) -> bool {
        self.rows.contains(other.rows) && self.slots.contains(other.slots)
    }

    pub fn bytes(&self) -> u64 {
        self.rows.len().saturating_mul(self.slots.len()).saturating_mul(8)
    }

    /// Rows by slots, of a frame that has been allocated.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len() as usize, self.slots.len() as usize)
    }

    /// Where `slot` of row `r` is stored.
    pub fn index(&self, r: i64, slot: i64) -> usize {
        (r - self.rows.low) as usize * self.shape().1 + (slot - self.slots.low) as usize
    }

    pub fn indices(&self, r: i64, slots: Span) -> Range<usize> {
        debug_assert!(self.slots.contains(slots));
        let start = self.index(r, slots.low);
        start..start + slots.len() as usize
    }
}

#[derive(Debug)]
pub(crate) struct Grid {
    frame: Frame,
    storage: Storage,
    reservation: Reservation,
}

impl Grid {
    pub fn white(frame: Frame, budget: &Budget) -> Result<Grid> {
        let reservation = budget.reserve(Grid::bytes_for(frame))?;
        Ok(Grid { frame, storage: Storage::zeroed(frame.bytes())?, reservation })
    }

    /// What a grid with this frame reserves.
    pub fn bytes_for(frame: Frame) -> u64 {
        frame.bytes().saturating_add(BOOKKEEPING_BYTES)
    }

    pub fn bytes(&self) -> u64 {
        self.reservation.bytes()
    }

    /// As [`Reservation::move_to`].
    pub fn charge_to(&mut self, budget: &Budget) {
        self.reservation.move_to(budget);
    }

    /// A white grid in the memory of an `old` one, if there is one.
    ///
    /// Its pages are touched now and on all threads, since a block that met a fresh one would keep a
    /// whole visit waiting. So are those of a grid that will be reused for this frame `next`.
    pub fn white_for_sweep(frame: Frame, old: Option<Grid>, next: Option<&mut Grid>, engine: &Engine) -> Result<Grid> {
        const SMALL_PAGE_WORDS: usize = 512;
        let old = old.map(|old| old.storage);
        let reservation = engine.budget.reserve(Grid::bytes_for(frame))?;
        let (mut storage, dirty) = match old {
            Some(old) => old.reused_for(frame.bytes())?,
            None => (Storage::zeroed(frame.bytes())?, 0),
        };
        // A fresh page that is read before it is written faults twice, and stops all other threads.
        if storage.len() > SMALL_PAGE_WORDS {
            let threads = engine.threads_for(frame.bytes() / 8);
            let (dirty, fresh) = storage.split_at_mut(dirty);
            let fresh = [fresh, next.map_or(&mut [], |next| next.storage.room_for(frame.bytes()))];
            // Fresh pages take longest, so they go first.
            let fresh = fresh
                .into_iter()
                .flat_map(|words| words.chunks_mut(HUGE_PAGE_BYTES as usize / 8))
                .map(|words| (words, true));
            let dirty = dirty.chunks_mut(dirty.len().div_ceil(2 * threads).max(1)).map(|words| (words, false));
            engine.pool.for_each(threads, fresh.chain(dirty), |(words, is_fresh)| match is_fresh {
                true => words.chunks_mut(SMALL_PAGE_WORDS).for_each(|page| page[0] = 0),
                false => words.fill(0),
            });
        }
        Ok(Grid { frame, storage, reservation })
    }

    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// All words, row after row.
    pub fn words(&self) -> &[u64] {
        &self.storage
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.storage
    }

    pub fn view(&self) -> ArrayView2<'_, u64> {
        ArrayView2::from_shape(self.frame.shape(), &self.storage).expect("storage has the frame's size")
    }

    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, u64> {
        ArrayViewMut2::from_shape(self.frame.shape(), &mut self.storage).expect("storage has the frame's size")
    }

    #[inline]
    pub fn row(&self, r: i64, slots: Span) -> &[u64] {
        &self.storage[self.frame.indices(r, slots)]
    }

    pub fn row_mut(&mut self, r: i64, slots: Span) -> &mut [u64] {
        &mut self.storage[self.frame.indices(r, slots)]
    }

    /// The tiles of row `r` in `columns`.
    pub fn tiles(&self, r: i64, columns: Span) -> &BitSlice<u64, Lsb0> {
        let first = (columns.low & 63) as usize;
        &self.row(r, columns.slots()).view_bits()[first..first + columns.len() as usize]
    }

    pub fn set(&mut self, tile: Hex, black: bool) {
        let word = self.row_mut(tile.r, Span::new(tile.q, tile.q).slots());
        word.view_bits_mut::<Lsb0>().set((tile.q & 63) as usize, black);
    }

    /// Some `rows` of `region`, each as its number, its first slot, and its words.
    pub fn rows_in(&self, region: Extent, rows: Span) -> impl Iterator<Item = (i64, i64, &[u64])> {
        let all = self.words();
        (rows.low..rows.high + 1).map(move |r| {
            let slots = region.slots_in_row(r);
            (r, slots.low, &all[self.frame.indices(r, slots)])
        })
    }

    /// The extent of the black tiles in some `rows` of `region`, outside which all is white.
    pub fn survey(&self, region: Extent, rows: Span) -> Option<Extent> {
        let mut extent = Extent::EMPTY;
        for row in self.rows_in(region, rows).filter_map(|(r, slot, words)| Extent::of_words(r, slot, words)) {
            extent.add_row(row.r.low, row.q);
        }
        extent.unless_empty()
    }

    /// Makes every word white that `region` touches.
    pub fn clear(&mut self, region: Extent) {
        for r in region.r.range() {
            self.row_mut(r, region.slots_in_row(r)).fill(0);
        }
    }

    /// Adds the black tiles of `other`, which all lie in `region`.
    pub fn paste(&mut self, other: &Grid, region: Extent, engine: &Engine) {
        self.fill_bands(region, Some(engine), |band, words| {
            for (r, slot, from) in other.rows_in(region, band.rows) {
                for (to, from) in words[band.index(r, slot)..][..from.len()].iter_mut().zip(from) {
                    *to |= from;
                }
            }
        });
    }

    /// Adds the tiles that `other`, or else this grid itself, has in `window`, moved by `shift`.
    pub fn paste_moved(&mut self, other: Option<&Grid>, window: Window, shift: Hex) {
        let frame = self.frame;
        let words = Cell::from_mut(&mut *self.storage).as_slice_of_cells();
        match other {
            Some(other) => paste_moved((other.frame, other.words()), |word| *word, (frame, words), window, shift),
            None => paste_moved((frame, words), Cell::get, (frame, words), window, shift),
        }
    }

    /// Makes the tiles of `region` white that lie outside `window`.
    pub fn crop(&mut self, region: Extent, window: Window) {
        for r in region.r.range() {
            let slots = region.slots_in_row(r);
            for (word, slot) in self.row_mut(r, slots).iter_mut().zip(slots.low..) {
                *word &= if window.r.range().contains(&r) { window.q.bits_in(slot) } else { 0 };
            }
        }
    }

    /// Hands the rows of `region` to `fill` in bands, each as its frame and its words. With an
    /// `engine`, a large region is shared among its threads.
    pub fn fill_bands(&mut self, region: Extent, engine: Option<&Engine>, fill: impl Fn(Frame, &mut [u64]) + Sync) {
        let frame = self.frame;
        let threads = engine.map_or(1, |engine| engine.threads_for(Frame::around(region).bytes() / 8));
        let band_rows = region.r.len().div_ceil(threads as u64) as usize;
        let words = &mut self.storage[frame.index(region.r.low, frame.slots.low)..];
        let bands = region.r.pieces(band_rows).zip(words.chunks_mut(band_rows * frame.shape().1));
        let fill = |(rows, words)| fill(Frame { rows, ..frame }, words);
        match engine {
            Some(engine) => engine.pool.for_each(threads, bands, fill),
            None => bands.for_each(fill),
        }
    }
}

#[inline]
fn paste_moved<W>(
    from: (Frame, &[W]),
    read: impl Fn(&W) -> u64,
    to: (Frame, &[Cell<u64>]),
    window: Window,
    shift: Hex,
) {
    let columns = window.q.moved(shift.q);
    let from_slots = window.q.slots();
    let slots = columns.slots();
    let last = from_slots.len() as i64 - 1;
    // A word takes its bits from two. Where one of those is not in the window, its bits are masked.
    let first = ((64 * slots.low - shift.q) >> 6) - from_slots.low;
    let bits = -shift.q & 63;
    // A few slots of many rows are the common case, so each slot is worked out once for all its rows.
    const ROWS_AT_ONCE: usize = 64;
    for rows in window.r.pieces(ROWS_AT_ONCE) {
        for (slot, index) in slots.range().zip(first..) {
            let [low, high] =
                [index, index + 1].map(|index| from.0.index(rows.low, from_slots.low + index.clamp(0, last)));
            let start = to.0.index(rows.low + shift.r, slot);
            let mask = columns.bits_in(slot);
            for row in 0..rows.len() as usize {
                let [low, high] = [low, high].map(|word| u128::from(read(&from.1[word + row * from.0.shape().1])));
                to.1[start + row * to.0.shape().1].update(|word| word | ((high << 64 | low) >> bits) as u64 & mask);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_is_white_in_any_grids_memory() {
        let engine = Engine::single();
        let frame = |rows: i64| Frame { rows: Span::new(1, rows), slots: Span::new(0, 499) };
        for (old, new) in [(10, 20), (10, 600), (600, 10), (600, 600), (600, 1900), (1900, 600), (600, 6000)] {
            let [mut first, mut second] = [(); 2].map(|()| Grid::white(frame(old), &engine.budget).unwrap());
            first.words_mut().fill(!0);
            second.words_mut().fill(!0);
            let first = Grid::white_for_sweep(frame(new), Some(first), Some(&mut second), &engine).unwrap();
            assert!(second.words().iter().all(|&word| word == !0));
            for grid in [first, Grid::white_for_sweep(frame(new), Some(second), None, &engine).unwrap()] {
                assert!(grid.words().len() == 500 * new as usize && grid.words().iter().all(|&word| word == 0));
            }
        }
    }
}
