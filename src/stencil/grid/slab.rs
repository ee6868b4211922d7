//! Rows that are stored together.

use std::cell::Cell;

use bitvec::prelude::Lsb0;
use bitvec::view::BitView;
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};

use super::{Buffer, Frame};
use crate::error::Result;
use crate::geometry::{Hex, Span, Window};
use crate::support::memory::Budget;
use crate::support::threads::Pool;

/// A thread copies at least about this many words at a time.
const MIN_COPIED_WORDS: u64 = 2048;

/// The words of a frame, row after row.
#[derive(Debug)]
pub(crate) struct Slab {
    frame: Frame,
    /// The words. The buffer may be longer than the frame needs.
    buffer: Buffer,
}

impl Slab {
    pub fn white(frame: Frame, budget: &Budget) -> Result<Slab> {
        Ok(Slab { frame, buffer: Buffer::zeroed(frame.words(), budget)? })
    }

    /// A slab over a used `buffer`. That is not cleared, so every word must be written.
    pub fn over(frame: Frame, buffer: Buffer) -> Slab {
        assert!(frame.words() <= buffer.len() as u64);
        Slab { frame, buffer }
    }

    pub fn frame(&self) -> Frame {
        self.frame
    }

    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    pub fn into_buffer(self) -> Buffer {
        self.buffer
    }

    pub(super) fn charge_to(&mut self, budget: &Budget) {
        self.buffer.charge_to(budget);
    }

    pub fn words(&self) -> &[u64] {
        &self.buffer[..self.frame.words() as usize]
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.buffer[..self.frame.words() as usize]
    }

    /// The words of a `part` of its frame.
    pub fn view_of(&self, part: Frame) -> ArrayView2<'_, u64> {
        debug_assert!(self.frame.contains(&part));
        let words = &self.buffer[self.frame.index(part.rows.low, part.slots.low)..];
        ArrayView2::from_shape(part.shape().strides((self.frame.shape().1, 1)), words).expect("the slab has the part")
    }

    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, u64> {
        ArrayViewMut2::from_shape(self.frame.shape(), self.words_mut()).expect("the words have the frame's size")
    }

    #[inline]
    pub fn row(&self, r: i64, slots: Span) -> &[u64] {
        &self.buffer[self.frame.indices(r, slots)]
    }

    #[inline]
    pub fn row_mut(&mut self, r: i64, slots: Span) -> &mut [u64] {
        &mut self.buffer[self.frame.indices(r, slots)]
    }

    /// The words of whole `rows`.
    pub(super) fn rows(&self, rows: Span) -> &[u64] {
        let [start, end] = [rows.low, rows.high + 1].map(|r| self.frame.index(r, self.frame.slots.low));
        &self.buffer[start..end]
    }

    /// Adds the black tiles of `other` that lie `within` a frame, where both have words.
    pub fn paste(&mut self, other: &Slab, within: Frame) {
        let shared = self.frame.intersection(other.frame).and_then(|shared| shared.intersection(within));
        let Some(Frame { rows, slots }) = shared else { return };
        let width = slots.len() as usize;
        let sources = other.buffer[other.frame.index(rows.low, slots.low)..].chunks(other.frame.shape().1);
        let targets = self.buffer[self.frame.index(rows.low, slots.low)..].chunks_mut(self.frame.shape().1);
        for (target, source) in targets.zip(sources).take(rows.len() as usize) {
            target[..width].iter_mut().zip(source).for_each(|(to, from)| *to |= from);
        }
    }

    /// Adds the tiles that it has in `window` once more, moved by `shift`, as far as it has words for them.
    pub(super) fn repeat_moved(&mut self, window: Window, shift: Hex) {
        let frame = self.frame;
        let Some(window) = copied_part(window, frame, frame, shift) else { return };
        let words = Cell::from_mut(self.words_mut()).as_slice_of_cells();
        paste_moved((frame, words), Cell::get, (frame, words), window, shift);
    }

    /// As [`Slab::repeat_moved`], for the tiles of `other`. So many `threads` share the rows.
    pub fn paste_moved(&mut self, other: &Slab, window: Window, shift: Hex, (pool, threads): (&Pool, usize)) {
        let Some(window) = copied_part(window, other.frame, self.frame, shift) else { return };
        let Frame { slots, .. } = self.frame;
        let rows = window.r.moved(shift.r);
        let rows_at_once = rows.len().div_ceil(threads as u64).max(MIN_COPIED_WORDS / window.q.slots().len()) as usize;
        let [start, end] = [rows.low, rows.high + 1].map(|r| self.frame.index(r, slots.low));
        let parts =
            rows.pieces(rows_at_once).zip(self.buffer[start..end].chunks_mut(rows_at_once * slots.len() as usize));
        pool.for_each(threads, parts, |(rows, words)| {
            let target = (Frame { rows, slots }, Cell::from_mut(words).as_slice_of_cells());
            let window = Window { r: rows.moved(-shift.r), ..window };
            paste_moved((other.frame, other.words()), |word| *word, target, window, shift);
        });
    }

    /// Makes the tiles outside `window` white.
    pub(super) fn crop(&mut self, window: Window) {
        let Frame { rows, slots } = self.frame;
        for r in rows.range() {
            let words = self.row_mut(r, slots);
            if window.r.range().contains(&r) { crop_row(words, slots.low, window.q) } else { words.fill(0) }
        }
    }
}

/// Makes the tiles white that lie outside `columns`. `words` start in slot `first`.
pub(crate) fn crop_row(words: &mut [u64], first: i64, columns: Span) {
    let tiles = words.view_bits_mut::<Lsb0>();
    let [start, end] = [columns.low, columns.high + 1].map(|q| (q - 64 * first).clamp(0, tiles.len() as i64) as usize);
    tiles[..start].fill(false);
    tiles[end..].fill(false);
}

/// The part of `window` that `source` has, and for which `target` has words once it is moved by `shift`.
fn copied_part(window: Window, source: Frame, target: Frame, shift: Hex) -> Option<Window> {
    window.intersection(source.window())?.intersection(target.window().moved(Hex::ORIGIN - shift))
}

#[inline]
fn paste_moved<W>(
    (from, from_words): (Frame, &[W]),
    read: impl Fn(&W) -> u64,
    (to, to_words): (Frame, &[Cell<u64>]),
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
                [index, index + 1].map(|index| from.index(rows.low, from_slots.low + index.clamp(0, last)));
            let start = to.index(rows.low + shift.r, slot);
            let mask = columns.bits_in(slot);
            for row in 0..rows.len() as usize {
                let [low, high] = [low, high].map(|word| u128::from(read(&from_words[word + row * from.shape().1])));
                to_words[start + row * to.shape().1].update(|word| word | ((high << 64 | low) >> bits) as u64 & mask);
            }
        }
    }
}
