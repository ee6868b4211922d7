//! Works out, before a visit, which buffer each new slab will get.
//!
//! The double buffer rolls. A visit goes from north to south in waves of blocks. A wave writes its bands
//! into spare buffers, and after it the old slabs that no later block reads become spares. All that is
//! rehearsed here, so that whatever is lacking can be allocated before the first slab is given up.

use std::collections::BTreeSet;
use std::ops::Range;

use super::bands::{Blocks, by_block};
use crate::engine::Tuning;
use crate::geometry::Span;
use crate::grid::{Buffer, Frame, Slab};

/// The fewest blocks for each thread in a wave, where memory is not short.
const LEAST_TURNS: u64 = 4;

/// The words that a wave writes where memory is not short, given those of the widest band and of a block.
pub(super) fn wave_words(widest_band: u64, block: u64, threads: usize, is_torus: bool, tuning: &Tuning) -> u64 {
    // A band is given up only as a whole, so a wave of most of one takes no more memory than a short one.
    let free = widest_band * 3 / 4;
    // Threads wait for each other after every wave. A full torus has no white corners to pay for long ones.
    let least = if threads == 1 || is_torus { tuning.wave_words / 3 } else { tuning.wave_words };
    free.max(least).max(LEAST_TURNS * threads as u64 * block)
}

/// Blocks that are swept side by side.
#[derive(Debug)]
pub(super) struct Wave {
    pub cuts: Range<usize>,
    /// How many new slabs there are while it is swept.
    pub new_slabs: usize,
    /// How many old slabs have become spares after it.
    pub given_up: usize,
}

/// Where a new slab's buffer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// The fresh buffers count on from the spares.
    Spare(usize),
    OldSlab(usize),
}

#[derive(Debug)]
pub(super) struct Roll {
    pub blocks: Blocks,
    pub waves: Vec<Wave>,
    /// From north to south.
    pub new_slabs: Vec<(Frame, Origin)>,
    /// The spares that it has no use for.
    pub unused: Vec<usize>,
    /// The words of each buffer that must be allocated.
    pub fresh: Vec<u64>,
}

/// How a visit is to roll.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub days: usize,
    pub wave_blocks: usize,
    /// Whether fresh buffers get room for later visits.
    pub is_roomy: bool,
}

/// The buffers that are free at some point of the rehearsal.
struct Stock<'a> {
    /// By their words.
    free: BTreeSet<(u64, Origin)>,
    fresh: Vec<u64>,
    spares: usize,
    is_roomy: bool,
    tuning: &'a Tuning,
}

impl Stock<'_> {
    /// A buffer for as many as possible of the `left` words of `band`, and its words.
    fn take(&mut self, band: Frame, left: u64) -> (u64, Origin) {
        const FIRST: Origin = Origin::Spare(0);
        let width = band.slots.len();
        let usual = (self.tuning.slab_rows * width).max(self.tuning.slab_words);
        let most_waste = (band.words() / 16).max(left.min(self.tuning.slab_words));
        let for_all = self.free.range((left, FIRST)..).next().filter(|(words, _)| words - left <= most_waste);
        let least = (usual / 4).max(width);
        let for_some = || self.free.range(..(left, FIRST)).next_back().filter(|&&(words, _)| words >= least);
        if let Some(&buffer) = for_all.or_else(for_some) {
            self.free.remove(&buffer);
            return buffer;
        }
        let words = usual.min(if self.is_roomy { left + left / 4 } else { left });
        self.fresh.push(words);
        (words, Origin::Spare(self.spares + self.fresh.len() - 1))
    }

    fn fill(&mut self, band: Frame, slabs: &mut Vec<(Frame, Origin)>) {
        let Frame { mut rows, slots } = band;
        while rows.low <= rows.high {
            let (words, origin) = self.take(band, rows.len() * slots.len());
            let last = rows.high.min(rows.low + (words / slots.len()) as i64 - 1);
            slabs.push((Frame { rows: Span::new(rows.low, last), slots }, origin));
            rows.low = last + 1;
        }
    }
}

impl Roll {
    pub fn rehearse(blocks: Blocks, pace: Pace, old: &[Slab], spares: &[Buffer], tuning: &Tuning) -> Roll {
        let free = spares.iter().enumerate().map(|(index, buffer)| (buffer.len() as u64, Origin::Spare(index)));
        let mut stock =
            Stock { free: free.collect(), fresh: Vec::new(), spares: spares.len(), is_roomy: pace.is_roomy, tuning };
        let mut waves = Vec::new();
        let mut new_slabs = Vec::new();
        let mut filled_bands = 0;
        let mut given_up = 0;
        let mut first = 0;
        while first < blocks.cuts.len() {
            let end = first + by_block(&blocks.cuts[first..]).take(pace.wave_blocks).map(<[_]>::len).sum::<usize>();
            let bands = blocks.cuts[end - 1].band + 1;
            blocks.bands[filled_bands..bands].iter().for_each(|&band| stock.fill(band, &mut new_slabs));
            filled_bands = bands;

            if let Some(next) = blocks.cuts.get(end) {
                let first_read = blocks.bands[next.band].rows.low - pace.days as i64;
                while let Some(slab) = old.get(given_up).filter(|slab| slab.frame().rows.high < first_read) {
                    stock.free.insert((slab.buffer().len() as u64, Origin::OldSlab(given_up)));
                    given_up += 1;
                }
            }
            waves.push(Wave { cuts: first..end, new_slabs: new_slabs.len(), given_up });
            first = end;
        }
        let unused = stock.free.iter().filter_map(|&(_, origin)| match origin {
            Origin::Spare(index) => Some(index),
            Origin::OldSlab(_) => None,
        });
        Roll { blocks, waves, new_slabs, unused: unused.collect(), fresh: stock.fresh }
    }
}
