//! Works out, before a visit, which buffer each new slab will get.
//!
//! The double buffer rolls. A visit goes from north to south in waves of blocks. A wave writes its bands
//! into spare buffers, and after it the old slabs that no later block reads become spares. All that is
//! rehearsed here, so that whatever is lacking can be allocated before the first slab is given up.

use std::collections::VecDeque;
use std::ops::Range;

use crate::engine::Tuning;
use crate::geometry::Span;
use crate::grid::{Buffer, Frame, Grid, Slab};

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
struct Wave {
    /// How many new slabs there are while it is swept.
    new_slabs: usize,
    /// How many old slabs have become spares after it.
    given_up: usize,
}

/// Where a new slab's buffer comes from.
#[derive(Clone, Copy, Debug)]
enum Origin {
    /// The fresh buffers count on from the spares.
    Spare(usize),
    OldSlab(usize),
}

#[derive(Debug)]
pub(super) struct Roll {
    waves: Vec<Wave>,
    /// From north to south.
    new_slabs: Vec<(Frame, Origin)>,
    /// The spares that it has no use for.
    pub unused: Vec<usize>,
    /// The words of each buffer that must be allocated.
    pub fresh: Vec<u64>,
}

/// How a visit is to roll.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub days: usize,
    /// Whether fresh buffers get room for later visits.
    pub is_roomy: bool,
}

/// The buffers that are free at some point of the rehearsal.
struct Stock<'a> {
    /// Sorted by their words.
    free: Vec<(u64, Origin)>,
    fresh: Vec<u64>,
    spares: usize,
    is_roomy: bool,
    tuning: &'a Tuning,
}

impl Stock<'_> {
    /// A buffer for as many as possible of the `left` words of `band`, and its words.
    fn take(&mut self, band: Frame, left: u64) -> (u64, Origin) {
        let width = band.slots.len();
        let usual = (self.tuning.slab_rows * width).max(self.tuning.slab_words);
        let most_waste = (band.words() / 16).max(left.min(self.tuning.slab_words));
        let least = (usual / 4).max(width);
        let too_small = self.free.partition_point(|&(words, _)| words < left);
        if self.free.get(too_small).is_some_and(|(words, _)| words - left <= most_waste) {
            return self.free.remove(too_small);
        }
        if self.free[..too_small].last().is_some_and(|&(words, _)| words >= least) {
            return self.free.remove(too_small - 1);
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
    /// `waves` says which of the `bands` each wave writes. One may go on with the last band of the wave before.
    pub fn rehearse(
        bands: &[Frame],
        waves: impl Iterator<Item = Range<usize>>,
        pace: Pace,
        old: &[Slab],
        spares: &[Option<Buffer>],
        tuning: &Tuning,
    ) -> Roll {
        let sized =
            |(index, spare): (usize, &Option<Buffer>)| Some((spare.as_ref()?.len() as u64, Origin::Spare(index)));
        let free = spares.iter().enumerate().filter_map(sized).collect();
        let mut stock = Stock { free, fresh: Vec::new(), spares: spares.len(), is_roomy: pace.is_roomy, tuning };
        let mut rehearsed = Vec::new();
        let mut new_slabs = Vec::with_capacity(old.len() + bands.len());
        let mut filled_bands = 0;
        let mut given_up = 0;
        let mut waves = waves.peekable();
        while let Some(wave) = waves.next() {
            stock.free.sort_unstable_by_key(|&(words, _)| words);
            bands[filled_bands..wave.end].iter().for_each(|&band| stock.fill(band, &mut new_slabs));
            filled_bands = wave.end;

            if let Some(next) = waves.peek() {
                let first_read = bands[next.start].rows.low - pace.days as i64;
                while let Some(slab) = old.get(given_up).filter(|slab| slab.frame().rows.high < first_read) {
                    stock.free.push((slab.buffer().len() as u64, Origin::OldSlab(given_up)));
                    given_up += 1;
                }
            }
            rehearsed.push(Wave { new_slabs: new_slabs.len(), given_up });
        }
        let unused = stock.free.iter().filter_map(|&(_, origin)| match origin {
            Origin::Spare(index) => Some(index),
            Origin::OldSlab(_) => None,
        });
        Roll { waves: rehearsed, new_slabs, unused: unused.collect(), fresh: stock.fresh }
    }

    /// Replaces the slabs of `grid`. `spares` are those of the rehearsal and then the fresh ones, and afterwards
    /// all that are left over. `sweep` is given a wave's number, the old slabs that are left, and the new ones so far.
    pub fn carry_out(
        &self,
        grid: &mut Grid,
        spares: &mut Vec<Option<Buffer>>,
        mut sweep: impl FnMut(usize, &[Slab], &mut [Slab]),
    ) {
        let provided = spares.len();
        let mut old = VecDeque::from(std::mem::take(grid).into_slabs());
        let mut new = Vec::with_capacity(self.new_slabs.len());
        for (number, wave) in self.waves.iter().enumerate() {
            for &(frame, origin) in &self.new_slabs[new.len()..wave.new_slabs] {
                let index = match origin {
                    Origin::Spare(index) => index,
                    Origin::OldSlab(index) => provided + index,
                };
                new.push(Slab::over(frame, spares[index].take().expect("the rehearsal has found it free")));
            }
            sweep(number, old.make_contiguous(), &mut new);
            let given_up = old.drain(..provided + wave.given_up - spares.len());
            spares.extend(given_up.map(|slab| Some(slab.into_buffer())));
        }
        *grid = Grid::of_slabs(new);
        spares.retain(Option::is_some);
        spares.extend(old.into_iter().map(|slab| Some(slab.into_buffer())));
    }
}
