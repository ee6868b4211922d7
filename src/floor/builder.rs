//! Takes black tiles in the order of their rows, and then lays them out on grids.

use super::groups::group;
use super::{APART, Floor, Patch, Word};
use crate::engine::Engine;
use crate::error::Result;
use crate::geometry::{Extent, Span};
use crate::runtime::{Budget, BudgetVec, with_room};

/// Words in a row, none of them white.
#[derive(Clone, Copy)]
struct Stretch {
    r: i64,
    slots: Span,
    /// Where its words are in the list of all.
    start: usize,
}

impl Stretch {
    fn words_in<'a>(&self, all: &'a [u64]) -> &'a [u64] {
        &all[self.start..][..self.slots.len() as usize]
    }
}

/// Stretches that follow each other and are known to belong on one grid. A dense floor is one clump.
struct Clump {
    extent: Extent,
    stretches: usize,
}

/// Keeps only the words that have black tiles, so its memory follows those and not their bounding box.
pub(crate) struct Builder {
    words: BudgetVec<u64>,
    stretches: BudgetVec<Stretch>,
    budget: Budget,
}

impl Builder {
    pub fn new(budget: &Budget) -> Self {
        Builder { words: BudgetVec::new(budget), stretches: BudgetVec::new(budget), budget: budget.clone() }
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
        let from_low = !0 << (columns.low & 63);
        let to_high = !0 >> (63 - (columns.high & 63));
        if slots.len() == 1 {
            return self.add(Word { r, slot: slots.low, bits: from_low & to_high });
        }
        self.add(Word { r, slot: slots.low, bits: from_low })?;
        self.make_room(r, Span::new(slots.low + 1, slots.high))?;
        self.words.extend(std::iter::repeat_n(!0, slots.len() as usize - 2))?;
        self.words.push(to_high)
    }

    /// Notes that the words of `slots` come next.
    #[inline]
    fn make_room(&mut self, r: i64, slots: Span) -> Result<()> {
        debug_assert!(self.stretches.last().is_none_or(|last| last.r <= r));
        self.words.make_room(slots.len())?;
        match self.stretches.last_mut() {
            Some(last) if (last.r, last.slots.high + 1) == (r, slots.low) => last.slots.high = slots.high,
            _ => self.stretches.push(Stretch { r, slots, start: self.words.len() })?,
        }
        Ok(())
    }

    pub fn words(&self) -> usize {
        self.words.len()
    }

    pub fn finish(self) -> Result<Floor> {
        self.finish_on(None)
    }

    /// On the threads of `engine`, if there is one.
    pub fn finish_on(self, engine: Option<&Engine>) -> Result<Floor> {
        let mut clumps = BudgetVec::<Clump>::new(&self.budget);
        for stretch in self.stretches.iter() {
            let extent = Extent::of_words(stretch.r, stretch.slots.low, stretch.words_in(&self.words))
                .expect("no word is white");
            match clumps.last_mut() {
                Some(last) if last.extent.grown(APART).overlaps(&extent) => {
                    *last = Clump { extent: last.extent.union(extent), stretches: last.stretches + 1 };
                }
                _ => clumps.push(Clump { extent, stretches: 1 })?,
            }
        }
        let groups = group(clumps.iter().map(|clump| clump.extent), APART, &self.budget)?;

        let grids = groups.extents.iter().map(|&extent| Patch::bytes_around(extent));
        self.budget.check(grids.fold(0, u64::saturating_add))?;
        let mut canvases = with_room(groups.extents.len() as u64)?;
        for &extent in groups.extents.iter() {
            canvases.push(Patch::canvas(extent, &self.budget)?);
        }
        let mut left = &self.stretches[..];
        for (clump, &group) in clumps.iter().zip(groups.group_of.iter()) {
            let stretches;
            (stretches, left) = left.split_at(clump.stretches);
            canvases[group].grid.fill_bands(clump.extent, engine, |band, words| {
                let first = stretches.partition_point(|stretch| stretch.r < band.rows.low);
                for stretch in stretches[first..].iter().take_while(|stretch| stretch.r <= band.rows.high) {
                    // The two ends of a torus's row can meet in one word.
                    let row = &mut words[band.indices(stretch.r, stretch.slots)];
                    row.iter_mut().zip(stretch.words_in(&self.words)).for_each(|(to, from)| *to |= from);
                }
            });
        }
        Ok(Floor { patches: canvases.into_iter().map(Patch::from).collect() })
    }
}
