//! Takes black tiles in the order of their rows, and then lays them out on grids.

use super::groups::group;
use super::{APART, Floor, Patch, Word};
use crate::error::Result;
use crate::geometry::{Extent, Span};
use crate::runtime::{Budget, bytes_of, with_room};

/// Words in a row, none of them white.
#[derive(Clone, Copy)]
struct Stretch {
    r: i64,
    slots: Span,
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

    /// As [`Builder::add`], for `words` from `slot` on, which lies after the last one.
    pub fn add_words(&mut self, r: i64, slot: i64, words: &[u64]) -> Result<()> {
        self.make_room(r, Span::new(slot, slot + words.len() as i64 - 1))?;
        self.words.extend_from_slice(words);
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
                self.stretches.push(Stretch { r, slots });
            }
        }
        Ok(())
    }

    fn stretches(&self) -> impl Iterator<Item = (Stretch, &[u64])> {
        self.stretches.iter().scan(self.words.as_slice(), |rest, &stretch| {
            Some((stretch, rest.split_off(..stretch.slots.len() as usize)?))
        })
    }

    pub fn finish(self) -> Result<Floor> {
        let mut budget = self.budget.less(bytes_of(&self.words) + bytes_of(&self.stretches));
        let mut clumps: Vec<Clump> = Vec::new();
        for (stretch, words) in self.stretches() {
            let extent = Extent::of_words(stretch.r, stretch.slots.low, words).expect("no word is white");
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
        let mut stretches = self.stretches();
        for (clump, &group) in clumps.iter().zip(&groups.group_of) {
            for (Stretch { r, slots }, words) in stretches.by_ref().take(clump.stretches) {
                canvases[group].grid.row_mut(r, slots).copy_from_slice(words);
            }
        }
        Ok(Floor { patches: canvases.into_iter().map(Patch::from).collect() })
    }
}
