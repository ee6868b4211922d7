//! Takes black tiles in the order of their rows, and then lays them out on grids.

use super::groups::group;
use super::{APART, Floor, Patch, Word};
use crate::engine::Engine;
use crate::error::Result;
use crate::geometry::{Extent, Span};
use crate::runtime::{Budget, bytes_of, with_room};

/// Words in a row, none of them white.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub r: i64,
    pub slots: Span,
    /// Where its words are in the list of all.
    pub start: usize,
}

impl Stretch {
    pub fn words_in<'a>(&self, all: &'a [u64]) -> &'a [u64] {
        &all[self.start..][..self.slots.len() as usize]
    }
}

/// Stretches that follow each other and are known to belong on one grid. A dense floor is one clump.
struct Clump {
    extent: Extent,
    stretches: usize,
}

/// Keeps only the words that have black tiles, so its memory follows those and not their bounding box.
pub(crate) struct Builder<'a> {
    words: Vec<u64>,
    stretches: Vec<Stretch>,
    budget: &'a Budget,
}

impl<'a> Builder<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Builder { words: Vec::new(), stretches: Vec::new(), budget }
    }

    /// The floor with these words black, which ascend by row and then slot.
    pub fn floor_of(words: impl Iterator<Item = Word>, budget: &Budget) -> Result<Floor> {
        let mut builder = Builder::new(budget);
        for word in words {
            builder.add(word)?;
        }
        builder.finish()
    }

    /// `word` must not lie before the last one. The caller has checked the coordinates.
    #[inline]
    pub fn add(&mut self, word: Word) -> Result<()> {
        match (self.stretches.last(), self.words.last_mut()) {
            (Some(last), Some(bits)) if (last.r, last.slots.high) == (word.r, word.slot) => *bits |= word.bits,
            _ => {
                self.make_room(word.r, Span::new(word.slot, word.slot))?;
                self.words.push(word.bits);
            }
        }
        Ok(())
    }

    /// As [`Builder::add`], for all `columns` of row `r`.
    #[inline]
    pub fn add_run(&mut self, r: i64, columns: Span) -> Result<()> {
        let slots = columns.slots();
        let (from_low, to_high) = (!0 << (columns.low & 63), !0 >> (63 - (columns.high & 63)));
        if slots.len() == 1 {
            return self.add(Word { r, slot: slots.low, bits: from_low & to_high });
        }
        self.add(Word { r, slot: slots.low, bits: from_low })?;
        self.make_room(r, Span::new(slots.low + 1, slots.high))?;
        self.words.extend(std::iter::repeat_n(!0, slots.len() as usize - 2).chain([to_high]));
        Ok(())
    }

    /// Notes that the words of `slots` come next.
    #[inline]
    fn make_room(&mut self, r: i64, slots: Span) -> Result<()> {
        debug_assert!(self.stretches.last().is_none_or(|last| (last.r, last.slots.high) < (r, slots.low)));
        self.budget.grow(&mut self.words, slots.len(), bytes_of(&self.stretches))?;
        match self.stretches.last_mut() {
            Some(last) if (last.r, last.slots.high + 1) == (r, slots.low) => last.slots.high = slots.high,
            _ => {
                self.budget.grow(&mut self.stretches, 1, bytes_of(&self.words))?;
                self.stretches.push(Stretch { r, slots, start: self.words.len() });
            }
        }
        Ok(())
    }

    /// A builder that has been given these `stretches` of `words`, in the order of [`Builder::add`].
    pub fn with_stretches(words: Vec<u64>, stretches: Vec<Stretch>, budget: &'a Budget) -> Self {
        Builder { words, stretches, budget }
    }

    /// Starts afresh if it has more than `words`, and returns the floor so far.
    pub fn spill(&mut self, words: usize) -> Result<Option<Floor>> {
        let is_full = self.words.len() > words;
        is_full.then(|| std::mem::replace(self, Builder::new(self.budget)).finish()).transpose()
    }

    pub fn finish(self) -> Result<Floor> {
        self.finish_on(None)
    }

    /// On the threads of `engine`, if there is one.
    pub fn finish_on(self, engine: Option<&Engine>) -> Result<Floor> {
        let mut budget = self.budget.less(bytes_of(&self.words) + bytes_of(&self.stretches));
        let mut clumps: Vec<Clump> = Vec::new();
        for stretch in &self.stretches {
            let extent = Extent::of_words(stretch.r, stretch.slots.low, stretch.words_in(&self.words))
                .expect("no word is white");
            match clumps.last_mut() {
                Some(last) if last.extent.grown(APART).overlaps(&extent) => {
                    *last = Clump { extent: last.extent.union(extent), stretches: last.stretches + 1 };
                }
                _ => {
                    budget.grow(&mut clumps, 1, 0)?;
                    clumps.push(Clump { extent, stretches: 1 });
                }
            }
        }
        budget = budget.less(bytes_of(&clumps));
        let groups = group(clumps.iter().map(|clump| clump.extent), APART, &budget)?;

        let grids = groups.extents.iter().map(|&extent| Patch::bytes_around(extent));
        budget.check(grids.fold(bytes_of(&groups.group_of), u64::saturating_add))?;
        let mut canvases = with_room(groups.extents.len() as u64)?;
        for &extent in &groups.extents {
            canvases.push(Patch::canvas(extent)?);
        }
        let mut left = self.stretches.as_slice();
        for (clump, &group) in clumps.iter().zip(&groups.group_of) {
            let stretches;
            (stretches, left) = left.split_at(clump.stretches);
            canvases[group].grid.fill_bands(clump.extent, engine, |band, words| {
                let first = stretches.partition_point(|stretch| stretch.r < band.rows.low);
                for stretch in stretches[first..].iter().take_while(|stretch| stretch.r <= band.rows.high) {
                    words[band.indices(stretch.r, stretch.slots)].copy_from_slice(stretch.words_in(&self.words));
                }
            });
        }
        Ok(Floor { patches: canvases.into_iter().map(Patch::from).collect() })
    }
}
