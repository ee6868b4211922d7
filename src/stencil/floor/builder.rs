//! Takes black tiles in the order of their rows, and then lays them out on grids.

use super::groups::group;
use super::{APART, Floor, Patch, Word, join};
use crate::error::Result;
use crate::geometry::{Extent, Span};
use crate::stencil::grid::{Frame, Grid, SLAB_ROWS, Silhouette};
use crate::support::memory::{Budget, BudgetVec, with_room};
use crate::support::threads::Pool;

/// Once this many words wait, they are laid out where the next slab begins. So a floor is never held twice.
const WAITING_WORDS: usize = 1 << 16;

/// Words in a row, none of them white.
#[derive(Clone, Copy)]
struct WordRun {
    r: i64,
    slots: Span,
    /// Where its words are in the list of all.
    start: usize,
}

impl WordRun {
    fn words_in<'a>(&self, all: &'a [u64]) -> &'a [u64] {
        &all[self.start..][..self.slots.len() as usize]
    }
}

/// The places in the table of each slot's latest clump.
const SLOT_PLACES: usize = 4093;

/// Stretches that are known to belong on one grid, as they were found without a search. A dense floor is one clump, and
/// a small group among many mostly one too.
struct Clumps {
    extents: BudgetVec<Extent>,
    /// The clump of each stretch.
    clump_of: BudgetVec<usize>,
}

/// Keeps only the words that have black tiles, so its memory follows those and not their bounding box.
pub(crate) struct Builder {
    words: BudgetVec<u64>,
    stretches: BudgetVec<WordRun>,
    /// The patches of the rows that are laid out already.
    patches: Vec<Patch>,
    words_in_patches: usize,
    budget: Budget,
}

impl Builder {
    pub fn new(budget: &Budget) -> Self {
        Builder {
            words: BudgetVec::new(budget),
            stretches: BudgetVec::new(budget),
            patches: Vec::new(),
            words_in_patches: 0,
            budget: budget.clone(),
        }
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
        match (self.stretches.last(), self.words.last_mut()) {
            (Some(last), Some(bits)) if (last.r, last.slots.high) == (word.r, word.slot) => *bits |= word.bits,
            _ => {
                self.make_room(word.r, Span::new(word.slot, word.slot))?;
                self.words.push(word.bits)?;
            }
        }
        Ok(())
    }

    /// As [`Builder::add`], for `words` of row `r` from slot `first` on. None of them is white.
    pub fn add_words(&mut self, r: i64, first: i64, words: &[u64]) -> Result<()> {
        self.make_room(r, Span::new(first, first + words.len() as i64 - 1))?;
        self.words.extend(words.iter().copied())
    }

    /// As [`Builder::add`], for all `columns` of row `r`.
    #[inline]
    pub fn add_run(&mut self, r: i64, columns: Span) -> Result<()> {
        let slots = columns.slots();
        self.add(Word { r, slot: slots.low, bits: columns.bits_in(slots.low) })?;
        if slots.len() == 1 {
            return Ok(());
        }
        self.make_room(r, Span::new(slots.low + 1, slots.high))?;
        self.words.extend(std::iter::repeat_n(!0, slots.len() as usize - 2))?;
        self.words.push(columns.bits_in(slots.high))
    }

    /// Notes that the words of `slots` come next.
    #[inline]
    fn make_room(&mut self, r: i64, slots: Span) -> Result<()> {
        debug_assert!(self.stretches.last().is_none_or(|last| last.r <= r));
        let begins_slab = |last: &WordRun| last.r.div_euclid(SLAB_ROWS) < r.div_euclid(SLAB_ROWS);
        if self.words.len() >= WAITING_WORDS && self.stretches.last().is_some_and(begins_slab) {
            self.lay_out()?;
        }
        self.words.make_room(slots.len())?;
        match self.stretches.last_mut() {
            Some(last) if (last.r, last.slots.high + 1) == (r, slots.low) => last.slots.high = slots.high,
            _ => self.stretches.push(WordRun { r, slots, start: self.words.len() })?,
        }
        Ok(())
    }

    pub fn words(&self) -> usize {
        self.words_in_patches + self.words.len()
    }

    pub fn finish(self) -> Result<Floor> {
        self.finish_on(&Pool::single(), |_| 1)
    }

    /// As [`Builder::finish`]. `threads_for` says how many threads of `pool` so many patches can feed.
    pub(super) fn finish_on(mut self, pool: &Pool, threads_for: impl Fn(usize) -> usize) -> Result<Floor> {
        let has_portions = !self.patches.is_empty();
        self.lay_out()?;
        let Builder { mut patches, budget, words, stretches, .. } = self;
        drop((words, stretches));
        if has_portions {
            let threads = threads_for(patches.len());
            join(&mut patches, APART, &budget, (pool, threads), |_| {})?;
        }
        Ok(Floor { patches })
    }

    /// Adds each stretch that waits to the clump of the one before, or of the last one in its slot, if that is near.
    fn clumps(&self) -> Result<Clumps> {
        let mut extents = BudgetVec::<Extent>::new(&self.budget);
        let mut clump_of = BudgetVec::collect(std::iter::repeat_n(0, self.stretches.len()), &self.budget)?;
        let mut latest_in_slot = Vec::new();
        let mut clump = 0;
        for (stretch, clump_of) in self.stretches.iter().zip(clump_of.iter_mut()) {
            let extent = Extent::of_words(stretch.r, stretch.slots.low, stretch.words_in(&self.words))
                .expect("no word is white");
            let is_near = |clump: usize| extents[clump].grown(APART).overlaps(&extent);
            if !extents.is_empty() && !is_near(clump) {
                latest_in_slot.resize(SLOT_PLACES, 0);
                let latest = &mut latest_in_slot[stretch.slots.low.rem_euclid(SLOT_PLACES as i64) as usize];
                clump = if is_near(*latest) { *latest } else { extents.len() };
                *latest = clump;
            }
            match extents.get_mut(clump) {
                Some(known) => *known = known.union(extent),
                None => extents.push(extent)?,
            }
            *clump_of = clump;
        }
        Ok(Clumps { extents, clump_of })
    }

    /// Moves the words that wait into patches.
    #[inline(never)]
    fn lay_out(&mut self) -> Result<()> {
        let clumps = self.clumps()?;
        let groups = group(clumps.extents.iter().copied(), APART, &self.budget)?;
        let stretches_by_group =
            || self.stretches.iter().zip(clumps.clump_of.iter().map(|&clump| groups.group_of[clump]));

        let mut silhouettes = BudgetVec::new(&self.budget);
        for &extent in groups.extents.iter() {
            silhouettes.push(Silhouette::within(Frame::around(extent))?)?;
        }
        for (stretch, group) in stretches_by_group() {
            silhouettes[group].add(Frame { rows: Span::new(stretch.r, stretch.r), slots: stretch.slots });
        }
        self.budget.check(silhouettes.iter().map(Silhouette::bytes).fold(0, u64::saturating_add))?;
        let mut grids = with_room(silhouettes.len() as u64)?;
        for silhouette in silhouettes.iter() {
            grids.push(Grid::white(silhouette.frames(), &self.budget)?);
        }
        // The row and slot from which on all is still white.
        let mut white_from = (i64::MIN, i64::MIN);
        for (stretch, group) in stretches_by_group() {
            let row = grids[group].row_mut(stretch.r, stretch.slots);
            let words = stretch.words_in(&self.words);
            if (stretch.r, stretch.slots.low) >= white_from {
                // Reading a fresh page before it is written would make it fault twice.
                row.copy_from_slice(words);
            } else {
                // The two ends of a torus's row can meet in one word.
                row.iter_mut().zip(words).for_each(|(to, from)| *to |= from);
            }
            white_from = white_from.max((stretch.r, stretch.slots.high + 1));
        }
        self.patches
            .extend(grids.into_iter().zip(groups.extents.iter()).map(|(grid, &extent)| Patch::new(grid, extent)));
        self.words_in_patches += self.words.len();
        self.words.clear();
        self.stretches.clear();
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
        assert!(words.len() > 3 * WAITING_WORDS);
        let floor = Builder::floor_of(words.iter().copied(), &Budget::unlimited()).unwrap();
        assert!(floor.words().eq(words));
        assert_eq!(floor.patches().len(), 2);
    }
}
