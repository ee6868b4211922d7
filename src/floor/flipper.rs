//! Collects flips from anywhere, in any order.

use foldhash::HashMap;

use super::{Builder, Floor, Word};
use crate::error::Result;
use crate::geometry::{Hex, Span};
use crate::runtime::{Budget, bytes_of, refused};

/// Tiles wait in squares of one word by this many rows, so memory follows the tiles and not their
/// bounding box.
const SQUARE_ROWS: usize = 16;

/// The most that a square's entry in the index takes, while the index doubles.
const INDEX_BYTES: u64 = 96;

/// A square's first row, and its slot.
type Place = (i64, i64);

pub(crate) struct Flipper<'a> {
    index: HashMap<Place, usize>,
    squares: Vec<(Place, [u64; SQUARE_ROWS])>,
    /// The square that was used last, which is most often the next one too.
    last: usize,
    budget: &'a Budget,
}

impl<'a> Flipper<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Flipper { index: HashMap::default(), squares: Vec::new(), last: 0, budget }
    }

    pub fn flip(&mut self, tile: Hex) -> Result<()> {
        Hex::checked(tile.q, tile.r)?;
        self.flip_word(Word { r: tile.r, slot: tile.q >> 6, bits: 1 << (tile.q & 63) })
    }

    /// The caller has checked the coordinates.
    #[inline]
    pub fn flip_word(&mut self, word: Word) -> Result<()> {
        let row = word.r.rem_euclid(SQUARE_ROWS as i64);
        let place = (word.r - row, word.slot);
        if self.squares.get(self.last).is_none_or(|square| square.0 != place) {
            self.last = self.find_square(place)?;
        }
        self.squares[self.last].1[row as usize] ^= word.bits;
        Ok(())
    }

    fn find_square(&mut self, place: Place) -> Result<usize> {
        if let Some(&square) = self.index.get(&place) {
            return Ok(square);
        }
        let index_bytes = self.squares.len() as u64 * INDEX_BYTES;
        self.budget.grow(&mut self.squares, 1, index_bytes)?;
        self.index.try_reserve(1).map_err(|_| refused(index_bytes))?;
        self.index.insert(place, self.squares.len());
        self.squares.push((place, [0; SQUARE_ROWS]));
        Ok(self.squares.len() - 1)
    }

    /// Starts afresh if it has more than `words`, and returns the floor so far.
    pub fn spill(&mut self, words: usize) -> Result<Option<Floor>> {
        let is_full = self.squares.len() * SQUARE_ROWS > words;
        is_full.then(|| std::mem::replace(self, Flipper::new(self.budget)).finish()).transpose()
    }

    /// The rows of each square.
    pub fn rows(&self) -> impl Iterator<Item = Span> {
        self.squares.iter().map(|&((top, _), _)| Span::new(top, top + SQUARE_ROWS as i64 - 1))
    }

    /// In the order in which the squares were begun, but from `start`, a share of them, and round again.
    pub fn into_words(mut self, start: f64) -> impl Iterator<Item = Word> + use<> {
        let first = (start * self.squares.len() as f64) as usize;
        self.squares.rotate_left(first);
        let words = |((top, slot), words): (Place, [u64; SQUARE_ROWS])| {
            (top..).zip(words).map(move |(r, bits)| Word { r, slot, bits })
        };
        self.squares.into_iter().flat_map(words).filter(|word| word.bits != 0)
    }

    pub fn finish(self) -> Result<Floor> {
        let Flipper { index, mut squares, budget, .. } = self;
        drop(index);
        squares.sort_unstable_by_key(|square| square.0);
        let words = squares.chunk_by(|a, b| a.0.0 == b.0.0).flat_map(|band| {
            (0..SQUARE_ROWS).flat_map(move |row| {
                band.iter().map(move |&((top, slot), ref words)| Word { r: top + row as i64, slot, bits: words[row] })
            })
        });
        let budget = budget.less(bytes_of(&squares));
        let mut builder = Builder::new(&budget);
        words.filter(|word| word.bits != 0).try_for_each(|word| builder.add(word))?;
        drop(squares);
        builder.finish()
    }
}
