//! A floor's words in stripes of rows, so that threads can share what reads them all.

use itertools::Itertools;

use super::{Patch, Word, words};
use crate::engine::Engine;
use crate::error::Result;
use crate::geometry::{Hex, Span};

/// Some rows of a floor.
pub(crate) struct Stripe<'a> {
    pub rows: Span,
    patches: Vec<&'a Patch>,
}

impl Stripe<'_> {
    /// By row and then slot.
    pub fn words(&self) -> impl Iterator<Item = Word> {
        words::in_rows(self.patches.iter().copied(), self.rows)
    }

    pub fn words_moved(&self, by: Hex) -> impl Iterator<Item = Word> {
        words::moved(self.words(), by)
    }
}

/// Does `work` on every stripe of `patches`, on all threads, and hands the results to `take` from north
/// to south. Only a few wait at a time.
pub(crate) fn for_each_stripe<T: Send>(
    patches: &[Patch],
    engine: &Engine,
    work: impl Fn(Stripe<'_>) -> T + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    const STRIPES_PER_THREAD: usize = 4;
    let threads = engine.threads_for(patches.iter().map(Patch::box_size).sum());
    for wave in &stripes(patches, 4 * engine.tuning.words_per_thread).chunks(STRIPES_PER_THREAD * threads) {
        engine.pool.map(threads, wave.collect(), &work).into_iter().try_for_each(&mut take)?;
    }
    Ok(())
}

/// Each has about `words` of the patches' boxes, or a single row.
pub(crate) fn stripes(patches: &[Patch], words: u64) -> impl Iterator<Item = Stripe<'_>> {
    let width = |patch: &Patch| patch.extent().q.slots().len();
    let mut waiting = patches.iter().sorted_by_key(|patch| patch.extent().r.low).peekable();
    let (mut open, mut next_row) = (Vec::<&Patch>::new(), i64::MIN);
    std::iter::from_fn(move || {
        open.retain(|patch| patch.extent().r.high >= next_row);
        let first = if open.is_empty() { waiting.peek()?.extent().r.low } else { next_row };
        let (mut row, mut left, mut row_words) = (first, words, open.iter().copied().map(width).sum::<u64>());
        let last = loop {
            let last = row + (left / row_words.max(1)).saturating_sub(1) as i64;
            let Some(patch) = waiting.next_if(|patch| patch.extent().r.low <= last) else { break last };
            left = left.saturating_sub(patch.extent().r.low.abs_diff(row) * row_words);
            (row, row_words) = (patch.extent().r.low, row_words + width(patch));
            open.push(patch);
        };
        next_row = last + 1;
        Some(Stripe { rows: Span::new(first, last), patches: open.clone() })
    })
}
