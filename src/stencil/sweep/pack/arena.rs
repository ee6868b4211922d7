//! The memory of a pack: a ring of columns, and the window of it that is in use.

use std::ops::Range;

use crate::error::Result;
use crate::stencil::grid::{Buffer, touch_pages};
use crate::stencil::kernel::pack::{Ring, Rows};
use crate::support::memory::Budget;

/// The words of the widest vector.
const ALIGNMENT_WORDS: usize = 8;

/// The vectors of a pack. All that lies outside the rows of its columns is white, but for a torus's halo.
pub(super) struct Arena {
    buffer: Buffer,
    vector_words: usize,
    pub height: usize,
    pub rows: Vec<Rows>,
    /// The place in the ring of column 0.
    pub west: usize,
}

impl Arena {
    pub fn new(columns: usize, height: usize, vector_words: usize, budget: &Budget) -> Result<Arena> {
        // Columns that lie a multiple of a page apart would fight over the same lines of the cache.
        let height = height | 1;
        let mut buffer = Buffer::zeroed((columns * height * vector_words + ALIGNMENT_WORDS) as u64, budget)?;
        // The sweep reads white pages before it writes them. Each would fault twice, and the second fault interrupts
        // every other thread.
        touch_pages(&mut buffer);
        Ok(Arena { buffer, vector_words, height, rows: vec![Rows::NONE; columns], west: 0 })
    }

    /// The columns in its ring.
    pub fn width(&self) -> usize {
        self.rows.len()
    }

    fn aligned(&self) -> Range<usize> {
        let start = self.buffer.as_ptr().align_offset(8 * ALIGNMENT_WORDS);
        start..start + self.width() * self.height * self.vector_words
    }

    pub fn ring(&mut self) -> Ring<'_> {
        let aligned = self.aligned();
        Ring { words: &mut self.buffer[aligned], height: self.height, rows: &mut self.rows }
    }

    /// The place in the ring of a `column` that lies within the ring's width.
    #[inline]
    fn place(&self, column: usize) -> usize {
        (self.west + column).checked_sub(self.width()).unwrap_or(self.west + column)
    }

    /// Lets column 0 be one that lies so many further east, or west.
    pub fn turn(&mut self, columns: isize) {
        self.west = (self.west as isize + columns).rem_euclid(self.width() as isize) as usize;
    }

    pub fn rows_of(&self, column: usize) -> Rows {
        self.rows[self.place(column)]
    }

    /// From the first row that any of `columns` has to the last.
    pub fn rows_across(&self, columns: Range<usize>) -> Rows {
        columns.map(|column| self.rows_of(column)).fold(Rows::NONE, Rows::union)
    }

    /// Where these `rows` of a column lie in the buffer.
    fn range(&self, column: usize, rows: Rows) -> Range<usize> {
        if rows.is_empty() {
            return 0..0;
        }
        let start = self.aligned().start + self.place(column) * self.height * self.vector_words;
        start + rows.first as usize * self.vector_words..start + (rows.last as usize + 1) * self.vector_words
    }

    pub fn words(&self, column: usize, rows: Rows) -> &[u64] {
        &self.buffer[self.range(column, rows)]
    }

    /// Where one `word` of the vectors in a row lies, for each of `columns`.
    fn places_in_row(&self, row: usize, columns: Range<usize>, word: usize) -> impl Iterator<Item = usize> + use<> {
        let start = self.aligned().start + row * self.vector_words + word;
        let (width, stride) = (self.width(), self.height * self.vector_words);
        (self.west + columns.start..self.west + columns.end)
            .map(move |place| start + place.checked_sub(width).unwrap_or(place) * stride)
    }

    /// One `word` of the vectors in up to 64 `columns`.
    pub fn row(&self, row: usize, columns: Range<usize>, word: usize) -> [u64; 64] {
        let (mut words, buffer) = ([0; 64], &*self.buffer);
        words.iter_mut().zip(self.places_in_row(row, columns, word)).for_each(|(to, place)| *to = buffer[place]);
        words
    }

    pub fn set_row(&mut self, row: usize, columns: Range<usize>, word: usize, words: &[u64; 64]) {
        let places = self.places_in_row(row, columns, word);
        let buffer = &mut *self.buffer;
        places.zip(words).for_each(|(place, &from)| buffer[place] = from);
    }

    /// Makes these the rows of a white column, and returns their words.
    pub fn open(&mut self, column: usize, rows: Rows) -> &mut [u64] {
        let place = self.place(column);
        self.rows[place] = if rows.is_empty() { Rows::NONE } else { rows };
        let range = self.range(column, rows);
        &mut self.buffer[range]
    }

    pub fn whiten(&mut self) {
        for column in 0..self.width() {
            self.open(column, self.rows_of(column)).fill(0);
        }
        self.rows.fill(Rows::NONE);
        self.west = 0;
    }
}
