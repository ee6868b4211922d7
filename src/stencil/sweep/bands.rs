//! Cuts the live part of a floor into row bands, and the bands into blocks.
//!
//! A band covers only the slots that can be black in its rows. Bands are laid into blocks as words
//! are into lines of text: where one band ends, the next starts in the same block. So every block
//! but the last is full and takes as long as any other, whatever the floor's shape. Where a band is
//! cut, the block's outermost word is its halo. A band's own ends need none: it is wide enough for
//! all that its tiles can reach in its rows, so nothing crosses from one piece to its neighbour.

use super::Step;
use super::outline::Outline;
use super::step::MIN_STEP_DAYS;
use crate::geometry::{Extent, Span};
use crate::stencil::floor::Patch;
use crate::stencil::grid::Frame;

/// The words of a block's row that are not kept: the first and the last.
pub(crate) const MARGIN_WORDS: usize = 2;

/// All that a step must write: what can turn black.
pub(crate) struct Cover<'a> {
    /// A hexagon around it all, cut to the rows that the step owns.
    pub region: Extent,
    pub live: &'a Outline,
    pub days: usize,
    /// Whether any day is counted.
    pub is_counted: bool,
}

/// How a step's region is cut up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BandPlan {
    pub band_rows: usize,
    /// The blocks that each thread gets.
    turns: u64,
    area: u64,
}

impl<'a> Cover<'a> {
    /// `None` if the step owns none of the rows that the patch can reach.
    pub fn of(patch: &Patch, live: &'a Outline, step: &Step) -> Option<Cover<'a>> {
        let region = patch.extent().grown(step.days).in_rows(step.owned.r)?;
        Some(Cover { region, live, days: step.days, is_counted: !step.counted.is_empty() })
    }

    fn goes_on_south(&self) -> bool {
        self.live.slices().last().is_some_and(|slice| slice.grown(self.days).r.high > self.region.r.high)
    }

    /// The widths of all bands together, in words.
    fn width_in_bands_of(&self, rows: u64) -> u64 {
        self.region
            .r
            .pieces(rows as usize)
            .filter_map(|rows| self.live.slots_within(self.days, rows))
            .map(Span::len)
            .sum()
    }

    /// The bands with which `threads` are done soonest. They take the blocks in turns, so the bands
    /// should just fill a whole number of turns.
    pub fn plan(&self, block_words: usize, threads: usize, last: Option<BandPlan>) -> BandPlan {
        let height = self.region.r.len();
        let days = self.days as u64;
        // A thin line that lies along no axis fills little of its hexagon.
        let area = (self.region.area() as u64).min((1.25 * self.live.area()) as u64 + 4 * days * height);
        // The halo adds `days` rows to a band and the slanted edge half its height in columns; this
        // height makes their sum least.
        // A short step gains little from low bands, and they would fill their buffers badly.
        let cheapest = (2 * days.max(MIN_STEP_DAYS as u64) * (area / height)).isqrt().clamp(1, height);
        let turn_words = (threads * (block_words - MARGIN_WORDS)) as u64;
        // The other threads wait while this one plans, so the last step's plan is adapted for as long as that gives a
        // good one.
        if let Some(last) = last {
            let rows = (last.band_rows as f64 * area as f64 / last.area as f64).ceil() as u64;
            let room = last.turns * turn_words;
            if rows <= cheapest + cheapest / 3 && (room - room / 32..=room).contains(&self.width_in_bands_of(rows)) {
                return BandPlan { band_rows: rows as usize, area, ..last };
            }
        }
        let width = self.width_in_bands_of(cheapest);
        let plans = (width / turn_words).max(1)..=width.div_ceil(turn_words).max(1);
        let plans =
            plans.filter_map(|turns| Some((turns, self.lowest_bands_within(turns * turn_words, cheapest, width)?)));
        let (turns, rows) = plans.min_by_key(|(turns, rows)| turns * (rows + days)).unwrap_or((1, cheapest));
        BandPlan { band_rows: rows as usize, turns, area }
    }

    /// About the fewest rows in a band that make all bands together at most `room` wide. The search
    /// starts from `rows`, which makes them `width` wide.
    fn lowest_bands_within(&self, room: u64, mut rows: u64, mut width: u64) -> Option<u64> {
        let height = self.region.r.len();
        let mut too_low = 0;
        let mut enough = height + 1;
        loop {
            if width <= room {
                enough = rows;
            } else {
                too_low = rows;
            }
            let gap = enough - too_low;
            let is_full = (room - room / 64..=room).contains(&width);
            if is_full || gap <= 1 + enough / 64 {
                return (enough <= height).then_some(enough);
            }
            // The width falls about as the height rises. A least step keeps the search short.
            let step = (rows / 64).clamp(1, gap / 2);
            rows = (rows * width).div_ceil(room).clamp(too_low + step, enough - step);
            width = self.width_in_bands_of(rows);
        }
    }
}

/// Some slots of a band, and the word of their block at which they start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cut {
    pub band: usize,
    pub kept: Span,
    pub at: usize,
}

/// The blocks that together write all of a cover.
#[derive(Debug)]
pub(crate) struct Blocks {
    /// The bands, from north to south.
    pub bands: Vec<Frame>,
    pub band_rows: usize,
    /// The cuts, band by band and from west to east. Each cut at word 1 starts a new block.
    pub cuts: Vec<Cut>,
}

impl Blocks {
    pub fn of(cover: &Cover<'_>, band_rows: usize, block_words: usize) -> Blocks {
        let bands = cover.region.r.pieces(band_rows).filter_map(|rows| {
            // The halo of a short last band lies beside rows that other bands keep, so it needs their width.
            let slots = cover.live.slots_within(cover.days, Span::new(rows.low, rows.low + band_rows as i64 - 1))?;
            Some(Frame { rows, slots })
        });
        // A block counts as many rows as its highest piece has. Below the last band lie white
        // rows, unless they are another owner's.
        let is_last_apart = cover.is_counted && cover.goes_on_south();
        Blocks::of_bands(bands.collect(), band_rows, block_words, is_last_apart)
    }

    /// Lays `bands` into blocks. All have `band_rows`, but for the last. If that is shorter and `is_last_apart`, it
    /// shares no block.
    pub fn of_bands(bands: Vec<Frame>, band_rows: usize, block_words: usize, is_last_apart: bool) -> Blocks {
        let room = (block_words - MARGIN_WORDS) as i64;
        let mut cuts = Vec::new();
        let mut used = 0;
        for (band, &Frame { rows, slots }) in bands.iter().enumerate() {
            if (rows.len() as usize) < band_rows && is_last_apart {
                used = 0;
            }
            let mut first = slots.low;
            while first <= slots.high {
                let kept = Span::new(first, slots.high.min(first + room - used - 1));
                cuts.push(Cut { band, kept, at: 1 + used as usize });
                used = (used + kept.len() as i64) % room;
                first = kept.high + 1;
            }
        }
        Blocks { bands, band_rows, cuts }
    }
}

/// The cuts of each block.
pub(crate) fn by_block(cuts: &[Cut]) -> impl Iterator<Item = &[Cut]> {
    cuts.chunk_by(|_, next| next.at > 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Hex;

    #[test]
    fn the_blocks_of_a_large_floor_just_fill_the_threads_turns() {
        for (radius, threads) in itertools::iproduct!([4000, 7000, 10_000], [2, 16, 64]) {
            let region = Extent::of_tile(Hex::ORIGIN).grown(radius + 64);
            let live = Outline::from_iter([Extent::of_tile(Hex::ORIGIN).grown(radius)]);
            let cover = Cover { region, live: &live, days: 64, is_counted: true };
            let blocks = Blocks::of(&cover, cover.plan(32, threads, None).band_rows, 32);
            let blocks = by_block(&blocks.cuts).count();
            assert!(blocks as f64 / blocks.next_multiple_of(threads) as f64 > 0.93, "{blocks} for {threads} threads");
        }
    }
}
