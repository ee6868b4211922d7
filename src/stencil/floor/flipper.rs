//! Collects flips from anywhere, in any order.

use foldhash::HashMap;

use super::{Builder, Word};
use crate::error::Result;
use crate::geometry::Span;
use crate::support::memory::{Budget, BudgetVec, Reservation, refused};

/// Tiles wait in squares of one word by this many rows, so memory follows the tiles and not their
/// bounding box.
const SQUARE_ROWS: usize = 16;

/// The most that a square's entry in the index takes, while the index doubles.
const INDEX_BYTES: u64 = 96;

/// A square's first row, and its slot.
type SquarePlace = (i64, i64);

pub(crate) struct Flipper {
    index: HashMap<SquarePlace, usize>,
    index_reservation: Reservation,
    squares: BudgetVec<(SquarePlace, [u64; SQUARE_ROWS])>,
    /// The square that was used last, which is most often the next one too.
    last: usize,
}

impl Flipper {
    pub fn new(budget: &Budget) -> Self {
        Flipper {
            index: HashMap::default(),
            index_reservation: Reservation::empty(budget),
            squares: BudgetVec::new(budget),
            last: 0,
        }
    }

    /// Flips the tiles of `word`, whose coordinates the caller has checked.
    #[inline]
    pub fn flip(&mut self, word: Word) -> Result<()> {
        let row = word.r.rem_euclid(SQUARE_ROWS as i64);
        let place = (word.r - row, word.slot);
        if self.squares.get(self.last).is_none_or(|square| square.0 != place) {
            self.last = self.find_square(place)?;
        }
        self.squares[self.last].1[row as usize] ^= word.bits;
        Ok(())
    }

    fn find_square(&mut self, place: SquarePlace) -> Result<usize> {
        if let Some(&square) = self.index.get(&place) {
            return Ok(square);
        }
        self.index_reservation.grow(INDEX_BYTES)?;
        self.index.try_reserve(1).map_err(|_| refused(self.index_reservation.bytes()))?;
        self.squares.push((place, [0; SQUARE_ROWS]))?;
        self.index.insert(place, self.squares.len() - 1);
        Ok(self.squares.len() - 1)
    }

    pub fn words(&self) -> usize {
        self.squares.len() * SQUARE_ROWS
    }

    /// The rows of each square.
    pub fn rows(&self) -> impl Iterator<Item = Span> {
        self.squares.iter().map(|&((top, _), _)| Span::new(top, top + SQUARE_ROWS as i64 - 1))
    }

    /// The flipped words, square by square. It begins at the share `start` of the squares, and wraps round.
    pub fn into_words(self, start: f64) -> impl Iterator<Item = Word> + use<> {
        let squares = self.squares;
        let first = (start * squares.len() as f64) as usize;
        let words = move |index: usize| {
            let ((top, slot), words) = squares[index];
            (top..).zip(words).map(move |(r, bits)| Word { r, slot, bits })
        };
        (first..self.index.len()).chain(0..first).flat_map(words).filter(|word| word.bits != 0)
    }

    pub fn add_to(self, builder: &mut Builder) -> Result<()> {
        let Flipper { index, index_reservation, mut squares, .. } = self;
        drop((index, index_reservation));
        squares.sort_unstable_by_key(|square| square.0);
        let words = squares.chunk_by(|((top, _), _), ((next_top, _), _)| top == next_top).flat_map(|band| {
            (0..SQUARE_ROWS).flat_map(move |row| {
                band.iter().map(move |&((top, slot), ref words)| Word { r: top + row as i64, slot, bits: words[row] })
            })
        });
        words.filter(|word| word.bits != 0).try_for_each(|word| builder.add(word))
    }
}
