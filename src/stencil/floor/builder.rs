//! Takes black tiles in the order of their rows, and then lays them out on grids.

use super::portion::Portion;
use super::{APART, Floor, Patch, Word, join};
use crate::error::Result;
use crate::geometry::Span;
use crate::support::memory::Budget;
use crate::support::threads::Pool;

/// Once this many words wait, they are laid out where the next slab begins. So a floor is never held twice.
const PORTION_WORDS: usize = 1 << 16;

/// Keeps only the words that have black tiles, so its memory follows those and not their bounding box.
pub(crate) struct Builder {
    portion: Portion,
    /// The patches of the rows that are laid out already.
    patches: Vec<Patch>,
    words_in_patches: usize,
    budget: Budget,
}

impl Builder {
    pub fn new(budget: &Budget) -> Self {
        Builder { portion: Portion::new(budget), patches: Vec::new(), words_in_patches: 0, budget: budget.clone() }
    }

    /// The floor with these words black, which ascend by row.
    pub fn floor_of(words: impl Iterator<Item = Word>, budget: &Budget) -> Result<Floor> {
        let mut builder = Builder::new(budget);
        for word in words {
            builder.add(word)?;
        }
        builder.finish()
    }

    /// `word` must not lie in a row above the last one. The caller has checked the coordinates.
    #[inline]
    pub fn add(&mut self, word: Word) -> Result<()> {
        self.make_room_in(word.r)?;
        self.portion.add(word)
    }

    /// As [`Builder::add`], for `words` of row `r` from slot `first` on. None of them is white.
    pub fn add_words(&mut self, r: i64, first: i64, words: &[u64]) -> Result<()> {
        self.make_room_in(r)?;
        self.portion.add_words(r, first, words.iter().copied())
    }

    /// As [`Builder::add`], for all `columns` of row `r`.
    #[inline]
    pub fn add_run(&mut self, r: i64, columns: Span) -> Result<()> {
        let slots = columns.slots();
        self.add(Word { r, slot: slots.low, bits: columns.bits_in(slots.low) })?;
        if slots.len() == 1 {
            return Ok(());
        }
        self.portion.add_words(r, slots.low + 1, std::iter::repeat_n(!0, slots.len() as usize - 2))?;
        self.portion.add(Word { r, slot: slots.high, bits: columns.bits_in(slots.high) })
    }

    /// Ends the portion before words of row `r` come, if it is full.
    #[inline]
    fn make_room_in(&mut self, r: i64) -> Result<()> {
        if self.portion.words() >= PORTION_WORDS && self.portion.ends_in_slab_above(r) {
            self.lay_out()
        } else {
            Ok(())
        }
    }

    pub fn words(&self) -> usize {
        self.words_in_patches + self.portion.words()
    }

    pub fn finish(self) -> Result<Floor> {
        self.finish_on(&Pool::single(), |_| 1)
    }

    /// As [`Builder::finish`]. `threads_for` says how many threads of `pool` so many patches can feed.
    pub(super) fn finish_on(mut self, pool: &Pool, threads_for: impl Fn(usize) -> usize) -> Result<Floor> {
        let has_portions = !self.patches.is_empty();
        self.lay_out()?;
        let Builder { mut patches, budget, portion, .. } = self;
        drop(portion);
        if has_portions {
            let threads = threads_for(patches.len());
            join(&mut patches, APART, &budget, (pool, threads), |_| {})?;
        }
        Ok(Floor { patches })
    }

    /// Moves the words that wait into patches.
    #[inline(never)]
    fn lay_out(&mut self) -> Result<()> {
        self.patches.extend(self.portion.lay_out(&self.budget)?);
        self.words_in_patches += self.portion.words();
        self.portion.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};

    use super::*;

    #[test]
    fn a_floor_that_is_laid_out_in_portions_has_the_same_tiles_and_patches() {
        // Two legs that meet only in the last rows, and a third that stays apart.
        let is_black = |&(r, slot): &(i64, i64)| slot % 30 < 20 || r > 3990 && slot < 30;
        let places = iproduct!(-9..4000, 0..80).filter(is_black);
        let words = places.map(|(r, slot)| Word { r, slot, bits: (r * 977 + slot) as u64 | 1 << 63 }).collect_vec();
        assert!(words.len() > 3 * PORTION_WORDS);
        let floor = Builder::floor_of(words.iter().copied(), &Budget::unlimited()).unwrap();
        assert!(floor.words().eq(words));
        assert_eq!(floor.patches().len(), 2);
    }
}
