//! Collects flips from anywhere, in any order, and then lays the black tiles out on grids.

use foldhash::HashMap;

use super::groups::group;
use super::{APART, Floor, Patch, Word};
use crate::error::Result;
use crate::geometry::{Extent, Hex, Span};
use crate::grid::Frame;
use crate::runtime::{Budget, refused};

/// Tiles wait in squares of one word by this many rows, so memory follows the tiles and not their
/// bounding box.
const SQUARE_ROWS: usize = 64;

/// A square with its index entry and its share of the grouping.
const SQUARE_BYTES: u64 = 8 * SQUARE_ROWS as u64 + 192;

pub(crate) struct Builder<'a> {
    /// By first row and slot.
    index: HashMap<(i64, i64), usize>,
    squares: Vec<[u64; SQUARE_ROWS]>,
    /// The square that was used last, which is most often the next one too.
    last: Option<((i64, i64), usize)>,
    budget: &'a Budget,
}

impl<'a> Builder<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Builder { index: HashMap::default(), squares: Vec::new(), last: None, budget }
    }

    pub fn flip(&mut self, tile: Hex) -> Result<()> {
        Hex::checked(tile.q, tile.r)?;
        self.flip_word(Word { r: tile.r, slot: tile.q >> 6, bits: 1 << (tile.q & 63) })
    }

    /// Flips `columns` of row `r`. The caller has checked the coordinates.
    #[inline]
    pub fn flip_run(&mut self, r: i64, columns: Span) -> Result<()> {
        let slots = columns.slots();
        if slots.len() > 2 {
            self.budget.check(slots.len().saturating_mul(SQUARE_BYTES))?;
        }
        for slot in slots.low..slots.high + 1 {
            let from_low = if slot == slots.low { !0 << (columns.low & 63) } else { !0 };
            let to_high = if slot == slots.high { !0 >> (63 - (columns.high & 63)) } else { !0 };
            self.flip_word(Word { r, slot, bits: from_low & to_high })?;
        }
        Ok(())
    }

    /// The caller has checked the coordinates.
    #[inline]
    pub fn flip_word(&mut self, word: Word) -> Result<()> {
        let row = word.r.rem_euclid(SQUARE_ROWS as i64);
        let place = (word.r - row, word.slot);
        let square = match self.last {
            Some((last, square)) if last == place => square,
            _ => self.find_square(place)?,
        };
        self.squares[square][row as usize] ^= word.bits;
        Ok(())
    }

    fn find_square(&mut self, place: (i64, i64)) -> Result<usize> {
        let square = match self.index.get(&place) {
            Some(&square) => square,
            None => {
                let bytes = (self.squares.len() as u64 + 1) * SQUARE_BYTES;
                self.budget.check(bytes)?;
                self.squares.try_reserve(1).and(self.index.try_reserve(1)).map_err(|_| refused(bytes))?;
                self.index.insert(place, self.squares.len());
                self.squares.push([0; SQUARE_ROWS]);
                self.squares.len() - 1
            }
        };
        self.last = Some((place, square));
        Ok(square)
    }

    pub fn finish(self) -> Result<Floor> {
        let rows = |&(top, slot): &(i64, i64), square: usize| {
            (top..).zip(&self.squares[square]).filter(|(_, bits)| **bits != 0).map(move |(r, &bits)| Word {
                r,
                slot,
                bits,
            })
        };
        let extent_of = |word: Word| Extent::of_words(word.r, word.slot, &[word.bits]);
        let filled: Vec<_> = (self.index.iter())
            .filter_map(|(place, &square)| {
                Some((rows(place, square).filter_map(extent_of).reduce(Extent::union)?, place, square))
            })
            .collect();

        let groups = group(filled.iter().map(|&(extent, ..)| extent), APART);
        let grids = groups.iter().map(|group| Patch::bytes_for(Frame::around(group.extent)));
        self.budget.check(grids.fold(self.squares.len() as u64 * SQUARE_BYTES, u64::saturating_add))?;
        let patches = groups.into_iter().map(|group| {
            Patch::painted(group.extent, |grid| {
                for word in group.members.iter().flat_map(|&member| rows(filled[member].1, filled[member].2)) {
                    grid.row_mut(word.r, Span::new(word.slot, word.slot))[0] = word.bits;
                }
            })
        });
        Ok(Floor { patches: patches.collect::<Result<_>>()? })
    }
}

/// The floor with these words black. No two may overlap.
pub(super) fn from_words(words: impl Iterator<Item = Word>, budget: &Budget) -> Result<Floor> {
    let mut builder = Builder::new(budget);
    for word in words {
        builder.flip_word(word)?;
    }
    builder.finish()
}
