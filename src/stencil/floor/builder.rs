//! Takes black tiles in the order of their rows, and then lays them out on grids.

use super::portion::Portion;
use super::{APART, Floor, Patch, Word, join};
use crate::error::Result;
use crate::geometry::Span;
use crate::stencil::engine::Engine;
use crate::support::memory::Budget;

/// A portion with this many words ends where the next slab begins, and is laid out. So a floor is never held twice.
const PORTION_WORDS: usize = 1 << 16;

/// The most words that wait for the threads. More would gain little, since one thread has to read them all.
const MAX_WAITING_WORDS: usize = 8 * PORTION_WORDS;

/// Full portions wait only while there is room for this many times their memory.
const ROOM_PER_WAITING_BYTE: u64 = 16;

/// Keeps only the words that have black tiles, so its memory follows those and not their bounding box.
pub(crate) struct Builder {
    /// The portion that takes the next words.
    portion: Portion,
    /// Earlier portions, which wait until there is one for each thread.
    waiting: Vec<Portion>,
    /// The patches of the rows that are laid out already.
    patches: Vec<Patch>,
    /// The words in `waiting` and `patches`.
    earlier_words: usize,
    budget: Budget,
    /// `None` if the builder has only the calling thread.
    engine: Option<Engine>,
}

impl Builder {
    pub fn new(budget: &Budget) -> Self {
        Builder {
            portion: Portion::new(budget),
            waiting: Vec::new(),
            patches: Vec::new(),
            earlier_words: 0,
            budget: budget.clone(),
            engine: None,
        }
    }

    /// A builder that lays a large floor out on the engine's threads.
    pub fn on_threads(engine: &Engine) -> Self {
        Builder { engine: Some(engine.clone()), ..Builder::new(&engine.budget) }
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
        let is_full = self.portion.words() >= PORTION_WORDS && self.portion.ends_in_slab_above(r);
        if is_full { self.end_portion() } else { Ok(()) }
    }

    #[inline(never)]
    fn end_portion(&mut self) -> Result<()> {
        self.earlier_words += self.portion.words();
        if self.can_wait()
            && let Ok(next) = self.portion.empty_like(&self.budget)
        {
            self.waiting.push(std::mem::replace(&mut self.portion, next));
            return Ok(());
        }
        self.lay_out()
    }

    /// Whether there is a thread and memory for one more portion.
    fn can_wait(&self) -> bool {
        let portions = || self.waiting.iter().chain([&self.portion]);
        let wanted_threads = self.waiting.len() + 2;
        portions().map(Portion::words).sum::<usize>() < MAX_WAITING_WORDS
            && self.engine.as_ref().is_some_and(|it| it.pool.threads_for(wanted_threads as u64) == wanted_threads)
            && self.budget.allows(ROOM_PER_WAITING_BYTE * portions().map(Portion::bytes).sum::<u64>())
    }

    /// Moves the words of all portions into patches.
    fn lay_out(&mut self) -> Result<()> {
        let Builder { portion, waiting, patches, budget, engine, .. } = self;
        let mut side_by_side = match engine {
            Some(engine) if !waiting.is_empty() => {
                let portions = waiting.iter().chain([&*portion]).collect();
                engine.pool.map(waiting.len() + 1, portions, |portion| portion.lay_out(budget).ok())
            }
            _ => Vec::new(),
        }
        .into_iter();
        // A portion that the others have crowded out is tried again alone, so the threads do not decide what fits.
        let mut finish = |portion: &Portion| -> Result<()> {
            patches.extend(side_by_side.next().flatten().map_or_else(|| portion.lay_out(budget), Ok)?);
            Ok(())
        };
        waiting.drain(..).try_for_each(|earlier| finish(&earlier))?;
        finish(portion)?;
        portion.clear();
        Ok(())
    }

    pub fn words(&self) -> usize {
        self.earlier_words + self.portion.words()
    }

    pub fn finish(mut self) -> Result<Floor> {
        self.lay_out()?;
        let Builder { portion, mut patches, earlier_words, budget, engine, .. } = self;
        drop(portion);
        if earlier_words > 0 {
            let engine = engine.unwrap_or_else(Engine::single);
            let threads = engine.threads_for_patches(patches.len());
            join(&mut patches, APART, &budget, (&engine.pool, threads), |_| {})?;
        }
        Ok(Floor { patches })
    }
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};

    use super::*;
    use crate::support::threads::Pool;

    fn build(words: &[Word], threads: usize, budget: Budget) -> Result<(Floor, usize)> {
        let engine = Engine { pool: Pool::exactly(threads), budget, ..Engine::single() };
        let mut builder = Builder::on_threads(&engine);
        words.iter().try_for_each(|&word| builder.add(word))?;
        assert_eq!(builder.words(), words.len());
        Ok((builder.finish()?, engine.pool.threads_used()))
    }

    #[test]
    fn a_floor_that_is_laid_out_in_portions_has_the_same_tiles_and_patches() {
        // Two legs that meet only in the last rows, and a third that stays apart.
        let is_black = |&(r, slot): &(i64, i64)| slot % 30 < 20 || r > 3990 && slot < 30;
        let places = iproduct!(-9..4000, 0..80).filter(is_black);
        let words = places.map(|(r, slot)| Word { r, slot, bits: (r * 977 + slot) as u64 | 1 << 63 }).collect_vec();
        assert!(words.len() > 3 * PORTION_WORDS);
        for threads in 1..=3 {
            let (floor, threads_used) = build(&words, threads, Budget::unlimited()).unwrap();
            assert!(floor.words().eq(words.iter().copied()));
            assert_eq!((floor.patches().len(), threads_used), (2, threads));
        }
        // Where memory is short, no portion waits.
        assert_eq!(build(&words, 3, Budget::new(Some(6 << 20))).unwrap().1, 1);
    }
}
