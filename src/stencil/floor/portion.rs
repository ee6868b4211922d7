//! The black words of some rows, as a reader has found them, and how they are laid out on grids.

use super::groups::group;
use super::{APART, Patch, Word};
use crate::error::Result;
use crate::geometry::{Extent, Span};
use crate::stencil::grid::{Frame, Grid, SLAB_ROWS, Silhouette};
use crate::support::memory::{Budget, BudgetVec, with_room};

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

pub(super) struct Portion {
    words: BudgetVec<u64>,
    stretches: BudgetVec<WordRun>,
}

impl Portion {
    pub fn new(budget: &Budget) -> Portion {
        Portion { words: BudgetVec::new(budget), stretches: BudgetVec::new(budget) }
    }

    pub fn words(&self) -> usize {
        self.words.len()
    }

    pub fn bytes(&self) -> u64 {
        (size_of_val(&self.words[..]) + size_of_val(&self.stretches[..])) as u64
    }

    /// An empty portion with room for as much as this one holds.
    pub fn empty_like(&self, budget: &Budget) -> Result<Portion> {
        let mut empty = Portion::new(budget);
        empty.words.make_room(self.words.len() as u64)?;
        empty.stretches.make_room(self.stretches.len() as u64)?;
        Ok(empty)
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.stretches.clear();
    }

    /// Whether row `r` is in a later slab than all its rows.
    pub fn ends_in_slab_above(&self, r: i64) -> bool {
        self.stretches.last().is_some_and(|last| last.r.div_euclid(SLAB_ROWS) < r.div_euclid(SLAB_ROWS))
    }

    /// `word` must not lie in a row above the last one.
    #[inline]
    pub fn add(&mut self, word: Word) -> Result<()> {
        match (self.stretches.last(), self.words.last_mut()) {
            (Some(last), Some(bits)) if (last.r, last.slots.high) == (word.r, word.slot) => *bits |= word.bits,
            _ => self.add_words(word.r, word.slot, std::iter::once(word.bits))?,
        }
        Ok(())
    }

    /// As [`Portion::add`], for `words` of row `r` from slot `first` on. None of them is white.
    #[inline]
    pub fn add_words(&mut self, r: i64, first: i64, words: impl ExactSizeIterator<Item = u64>) -> Result<()> {
        debug_assert!(self.stretches.last().is_none_or(|last| last.r <= r));
        let slots = Span::new(first, first + words.len() as i64 - 1);
        self.words.make_room(words.len() as u64)?;
        match self.stretches.last_mut() {
            Some(last) if (last.r, last.slots.high + 1) == (r, slots.low) => last.slots.high = slots.high,
            _ => self.stretches.push(WordRun { r, slots, start: self.words.len() })?,
        }
        self.words.extend(words)
    }

    /// Adds each stretch to the clump of the one before, or of the last one in its slot, if that is near.
    fn clumps(&self, budget: &Budget) -> Result<Clumps> {
        let mut extents = BudgetVec::<Extent>::new(budget);
        let mut clump_of = BudgetVec::collect(std::iter::repeat_n(0, self.stretches.len()), budget)?;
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

    /// Copies the words into patches.
    pub fn lay_out(&self, budget: &Budget) -> Result<Vec<Patch>> {
        let clumps = self.clumps(budget)?;
        let groups = group(clumps.extents.iter().copied(), APART, budget)?;
        let stretches_by_group =
            || self.stretches.iter().zip(clumps.clump_of.iter().map(|&clump| groups.group_of[clump]));

        let mut silhouettes = BudgetVec::new(budget);
        for &extent in groups.extents.iter() {
            silhouettes.push(Silhouette::within(Frame::around(extent))?)?;
        }
        for (stretch, group) in stretches_by_group() {
            silhouettes[group].add(Frame { rows: Span::new(stretch.r, stretch.r), slots: stretch.slots });
        }
        budget.check(silhouettes.iter().map(Silhouette::bytes).fold(0, u64::saturating_add))?;
        let mut grids = with_room(silhouettes.len() as u64)?;
        for silhouette in silhouettes.iter() {
            grids.push(Grid::white(silhouette.frames(), budget)?);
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
        Ok(grids.into_iter().zip(groups.extents.iter()).map(|(grid, &extent)| Patch::new(grid, extent)).collect())
    }
}
