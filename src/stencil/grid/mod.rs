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
//!
//! The rows are stored in slabs, each only as wide as its own tiles and their white padding. What no slab
//! holds is white.

mod buffer;
mod frame;
mod silhouette;
pub(crate) mod slab;

use std::ops::Range;

use bitvec::prelude::Lsb0;
use bitvec::view::BitView;

use crate::error::Result;
use crate::geometry::{Extent, Hex, Span, Window};
use crate::support::memory::{Budget, with_room};
use crate::support::threads::Pool;
pub(crate) use buffer::{Buffer, PAGE_WORDS, touch_pages};
pub(crate) use frame::Frame;
pub(crate) use silhouette::{SLAB_ROWS, Silhouette};
pub(crate) use slab::Slab;

#[derive(Debug, Default)]
pub(crate) struct Grid {
    /// The slabs from north to south. No two share a row.
    slabs: Vec<Slab>,
}

/// Which of `slabs`, which lie as a grid's do, have some of these `rows`.
pub(crate) fn slabs_in(slabs: &[Slab], rows: Span) -> Range<usize> {
    let first = slabs.partition_point(|slab| slab.frame().rows.high < rows.low);
    first..first + slabs[first..].partition_point(|slab| slab.frame().rows.low <= rows.high)
}

impl Grid {
    /// A grid of `slabs`, which go from north to south and share no row.
    pub fn of_slabs(slabs: Vec<Slab>) -> Grid {
        debug_assert!(slabs.is_sorted_by(|north, south| north.frame().rows.high < south.frame().rows.low));
        Grid { slabs }
    }

    /// A white grid with a slab for each of `frames`, which go from north to south and share no row.
    pub fn white(frames: impl Iterator<Item = Frame> + Clone, budget: &Budget) -> Result<Grid> {
        let mut slabs = with_room(frames.clone().count() as u64)?;
        for frame in frames {
            slabs.push(Slab::white(frame, budget)?);
        }
        Ok(Grid::of_slabs(slabs))
    }

    pub fn slabs(&self) -> &[Slab] {
        &self.slabs
    }

    pub fn slabs_mut(&mut self) -> &mut [Slab] {
        &mut self.slabs
    }

    pub fn into_slabs(self) -> Vec<Slab> {
        self.slabs
    }

    /// The slabs that have some of these `rows`.
    pub fn slabs_in(&self, rows: Span) -> &[Slab] {
        &self.slabs[slabs_in(&self.slabs, rows)]
    }

    /// The slabs that have some of these `rows`.
    pub fn slabs_in_mut(&mut self, rows: Span) -> &mut [Slab] {
        let indices = slabs_in(&self.slabs, rows);
        &mut self.slabs[indices]
    }

    /// The words of all slabs, with the padding.
    pub fn words(&self) -> u64 {
        self.slabs.iter().map(|slab| slab.frame().words()).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.slabs.iter().map(|slab| slab.buffer().bytes()).sum()
    }

    /// As [`Buffer::charge_to`].
    pub fn charge_to(&mut self, budget: &Budget) {
        self.slabs.iter_mut().for_each(|slab| slab.charge_to(budget));
    }

    /// The part of `region` that each slab holds, from north to south.
    pub fn slices(&self, region: Extent) -> impl Iterator<Item = Extent> + Clone {
        self.slabs_in(region.r).iter().filter_map(move |slab| region.within(slab.frame().window()))
    }

    /// The rows of `region` that have words, each as its number, its first slot, and its words.
    pub fn rows_in(&self, region: Extent) -> impl Iterator<Item = (i64, i64, &[u64])> {
        let slices = self.slabs_in(region.r).iter();
        let slices = slices.filter_map(move |slab| Some((slab, region.within(slab.frame().window())?)));
        slices.flat_map(|(slab, slice)| {
            let frame = slab.frame();
            let words = slab.words();
            (slice.r.low..slice.r.high + 1).map(move |r| {
                let slots = slice.slots_in_row(r);
                (r, slots.low, &words[frame.indices(r, slots)])
            })
        })
    }

    /// The slab that has row `r`.
    #[inline]
    fn index_of(&self, r: i64) -> Option<usize> {
        let index = self.slabs.partition_point(|slab| slab.frame().rows.high < r);
        self.slabs.get(index).filter(|slab| slab.frame().rows.low <= r).map(|_| index)
    }

    /// The words of these `slots` in row `r`. The grid must have them.
    #[inline]
    pub fn row_mut(&mut self, r: i64, slots: Span) -> &mut [u64] {
        let index = self.index_of(r).expect("a slab has the row");
        self.slabs[index].row_mut(r, slots)
    }

    /// All words that it has in these `rows`, slab by slab.
    pub fn words_in(&self, rows: Span) -> impl Iterator<Item = &[u64]> {
        self.slabs_in(rows).iter().filter_map(move |slab| Some(slab.rows(slab.frame().rows.intersection(rows)?)))
    }

    /// The first slot and the words that it has of `slots` in row `r`.
    #[inline]
    pub fn row(&self, r: i64, slots: Span) -> Option<(i64, &[u64])> {
        let slab = &self.slabs[self.index_of(r)?];
        let slots = slots.intersection(slab.frame().slots)?;
        Some((slots.low, slab.row(r, slots)))
    }

    /// Whether `tile` is black, or `None` if the grid has no word for it.
    pub fn get(&self, tile: Hex) -> Option<bool> {
        let (_, word) = self.row(tile.r, Span::new(tile.q, tile.q).slots())?;
        Some(word.view_bits::<Lsb0>()[(tile.q & 63) as usize])
    }

    /// Sets the colour of `tile`. The grid must have a word for it.
    pub fn set(&mut self, tile: Hex, black: bool) {
        let word = self.row_mut(tile.r, Span::new(tile.q, tile.q).slots());
        word.view_bits_mut::<Lsb0>().set((tile.q & 63) as usize, black);
    }

    /// The extent of the black tiles, which all lie in `region`.
    pub fn survey(&self, region: Extent) -> Option<Extent> {
        let mut extent = Extent::EMPTY;
        for row in self.rows_in(region).filter_map(|(r, slot, words)| Extent::of_words(r, slot, words)) {
            extent.add_row(row.r.low, row.q);
        }
        extent.unless_empty()
    }

    /// Gives it words for all of `frames`, which go from north to south and share no row. Its tiles stay as
    /// they are, also after an error.
    pub fn make_room(&mut self, frames: &[Frame], budget: &Budget) -> Result<()> {
        let mut added = Vec::new();
        for (index, &Frame { rows, slots }) in frames.iter().enumerate() {
            let mut first_missing = rows.low;
            for slab in self.slabs_in_mut(rows) {
                let frame = slab.frame();
                if first_missing < frame.rows.low {
                    let rows = Span::new(first_missing, frame.rows.low - 1);
                    added.push(Slab::white(Frame { rows, slots }, budget)?);
                }
                first_missing = frame.rows.high + 1;
                if !frame.slots.contains(slots) {
                    // Wide enough for the next frames too, so that it is copied only once.
                    let beside = frames[index..].iter().take_while(|other| other.rows.low <= frame.rows.high);
                    let slots = beside.map(|other| other.slots).fold(frame.slots, Span::union);
                    let mut wider = Slab::white(Frame { slots, ..frame }, budget)?;
                    wider.paste(slab, frame);
                    *slab = wider;
                }
            }
            if first_missing <= rows.high {
                added.push(Slab::white(Frame { rows: Span::new(first_missing, rows.high), slots }, budget)?);
            }
        }
        self.insert(added);
        Ok(())
    }

    /// Adds `slabs`, which share no row with each other or with the grid's own.
    pub fn insert(&mut self, slabs: Vec<Slab>) {
        if !slabs.is_empty() {
            self.slabs.extend(slabs);
            self.slabs.sort_by_key(|slab| slab.frame().rows.low);
        }
    }

    /// Adds the tiles that it has in each window once more, moved by the shift that comes with it, as far as it has
    /// words for them. No copy may land in any of the windows.
    pub fn repeat_moved(&mut self, copies: &[(Window, Hex)], (pool, threads): (&Pool, usize)) {
        // A copy along the rows stays within each slab, so the threads share the slabs.
        pool.for_each(threads, self.slabs.iter_mut(), |slab| {
            for &(window, shift) in copies.iter().filter(|(_, shift)| shift.r == 0) {
                slab.repeat_moved(window, shift);
            }
        });
        // Any other has few rows, and the threads share those.
        for &(window, shift) in copies.iter().filter(|(_, shift)| shift.r != 0) {
            for source in slabs_in(&self.slabs, window.r) {
                let Some(rows) = self.slabs[source].frame().rows.intersection(window.r) else { continue };
                for target in slabs_in(&self.slabs, rows.moved(shift.r)) {
                    match self.slabs.get_disjoint_mut([source, target]) {
                        Ok([source, target]) => target.paste_moved(source, window, shift, (pool, threads)),
                        Err(_) => self.slabs[target].repeat_moved(window, shift),
                    }
                }
            }
        }
    }

    /// Makes the tiles outside `window` white.
    pub fn crop(&mut self, window: Window) {
        self.slabs.retain(|slab| slab.frame().rows.overlaps(window.r));
        let crossing = self.slabs.iter_mut().filter(|slab| !window.contains(slab.frame().window()));
        crossing.for_each(|slab| slab.crop(window));
    }
}
