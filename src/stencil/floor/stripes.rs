//! A floor's words in stripes of rows, so that threads can share what reads them all.

use itertools::{Either, Itertools};

use super::{Patch, Word, words};
use crate::error::Result;
use crate::geometry::{Hex, Span};
use crate::stencil::engine::Engine;
use crate::support::memory::refused;

/// Some rows of a floor.
pub(crate) struct Stripe<'a> {
    pub rows: Span,
    patches: Vec<&'a Patch>,
    /// The most words that one of its rows can have.
    width: u64,
}

impl Stripe<'_> {
    /// The stripe's words, by row and then slot.
    pub fn words(&self) -> impl Iterator<Item = Word> {
        words::in_rows(self.patches.iter().copied(), self.rows)
    }

    pub fn words_moved(&self, by: Hex) -> impl Iterator<Item = Word> {
        words::moved(self.words(), by)
    }
}

/// Takes the next numbers of an encoding.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(&[u64]) -> Result<()>;

/// Lets `encode` turn each stripe into numbers, on all threads, and passes those to `emit` in their order.
/// `take` gets what `encode` returns, after each stripe's numbers.
pub(crate) fn encode_stripes<T: Send>(
    patches: &[impl AsRef<Patch>],
    engine: &Engine,
    encode: impl Fn(&Stripe<'_>, Emit<'_>) -> Result<T> + Sync,
    emit: Emit<'_>,
    mut take: impl FnMut(T),
) -> Result<()> {
    let into_memory = |stripe: &Stripe<'_>| -> Result<(Vec<u64>, T)> {
        let mut numbers = Vec::new();
        let outcome = encode(stripe, &mut |more| {
            numbers.try_reserve(more.len()).map_err(|_| refused(size_of_val(&numbers[..]) as u64))?;
            numbers.extend_from_slice(more);
            Ok(())
        })?;
        Ok((numbers, outcome))
    };
    // A single row can be as large as the floor, so its numbers must not wait in memory.
    let is_too_wide = |stripe: &Stripe<'_>| stripe.width > stripe_words(engine);
    let work = |stripe| if is_too_wide(&stripe) { Either::Left(stripe) } else { Either::Right(into_memory(&stripe)) };
    for_each_stripe(patches, engine, work, |worked| {
        take(match worked {
            Either::Left(stripe) => encode(&stripe, emit)?,
            Either::Right(encoded) => encoded.and_then(|(numbers, outcome)| emit(&numbers).map(|()| outcome))?,
        });
        Ok(())
    })
}

fn stripe_words(engine: &Engine) -> u64 {
    4 * engine.tuning.words_per_thread
}

/// Does `work` on every stripe of `patches`, on all threads, and hands the results to `take` from north
/// to south. Only a few wait at a time.
pub(crate) fn for_each_stripe<'a, T: Send>(
    patches: &'a [impl AsRef<Patch>],
    engine: &Engine,
    work: impl Fn(Stripe<'a>) -> T + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    const STRIPES_PER_THREAD: usize = 4;
    let threads = engine.threads_for(Patch::words_of(patches));
    for few in &stripes(patches, stripe_words(engine)).chunks(STRIPES_PER_THREAD * threads) {
        engine.pool.map(threads, few.collect(), &work).into_iter().try_for_each(&mut take)?;
    }
    Ok(())
}

/// Cuts `patches` into stripes of at most about `words`, or of a single row.
pub(crate) fn stripes<P: AsRef<Patch>>(patches: &[P], words: u64) -> impl Iterator<Item = Stripe<'_>> {
    let mut waiting = patches.iter().map(P::as_ref).sorted_by_key(|patch| patch.extent().r.low).peekable();
    // The patches that reach into the present stripe, each with the words of its widest row.
    let mut open = Vec::<(&Patch, u64)>::new();
    let mut next_row = i64::MIN;
    std::iter::from_fn(move || {
        open.retain(|(patch, _)| patch.extent().r.high >= next_row);
        let first = if open.is_empty() { waiting.peek()?.extent().r.low } else { next_row };
        let mut row = first;
        let mut left = words;
        let mut row_words = open.iter().map(|(_, width)| width).sum::<u64>();
        let last = loop {
            let last = row + (left / row_words.max(1)).saturating_sub(1) as i64;
            let Some(patch) = waiting.next_if(|patch| patch.extent().r.low <= last) else { break last };
            left = left.saturating_sub(patch.extent().r.low.abs_diff(row) * row_words);
            row = patch.extent().r.low;
            let width = patch.widest_row();
            row_words += width;
            open.push((patch, width));
        };
        next_row = last + 1;
        let patches = open.iter().map(|&(patch, _)| patch).collect();
        Some(Stripe { rows: Span::new(first, last), patches, width: row_words })
    })
}
