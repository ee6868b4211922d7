//! The rotation of the double buffer: works out, before a step, which buffers it needs.
//!
//! Only a few rows are double-buffered at a time. A step goes from north to south in waves of blocks. A wave writes its
//! bands into free buffers, and after it the old slabs that no later block reads become free. That is planned with the
//! buffers' sizes alone, so that whatever is lacking can be allocated before the first slab is given up.
//!
//! Buffers of one size would be as fast. But the slabs of a floor that was read or joined have any size, and could not
//! be used again: such a floor would take up to twice its memory in its first step.

use std::collections::VecDeque;
use std::iter::Enumerate;
use std::ops::Range;
use std::vec;

use crate::geometry::Span;
use crate::stencil::grid::{Buffer, Frame, Grid, Slab};
use crate::stencil::tuning::Tuning;

/// The fewest blocks for each thread in a wave, where memory is not short.
const MIN_TURNS: u64 = 4;

/// The words that a wave writes where memory is not short, given those of the widest band and of a block.
pub(crate) fn wave_words(widest_band: u64, block: u64, threads: usize, is_torus: bool, tuning: &Tuning) -> u64 {
    // A band is given up only as a whole, so a wave of most of one takes no more memory than a short one.
    let free = widest_band * 3 / 4;
    // Threads wait for each other after every wave. A full torus has no white corners to pay for long ones.
    let least = if threads == 1 || is_torus { tuning.wave_words / 3 } else { tuning.wave_words };
    free.max(least).max(MIN_TURNS * threads as u64 * block)
}

/// What one wave does to the slabs.
#[derive(Debug)]
struct WaveSlabs {
    /// The slabs that it starts, from north to south, each with the words of its buffer.
    new_slabs: Vec<(Frame, u64)>,
    /// How many old slabs become free after it.
    freed_slabs: usize,
}

#[derive(Debug)]
pub(crate) struct Rotation {
    waves: Vec<WaveSlabs>,
    /// The words of each free buffer that the step has no use for.
    pub unused: Vec<u64>,
    /// The words of each buffer that must be allocated.
    pub fresh: Vec<u64>,
}

/// Buffers that no slab is using. They hold stale words.
#[derive(Debug, Default)]
pub(crate) struct FreeList(Vec<Buffer>);

impl FreeList {
    pub fn bytes(&self) -> u64 {
        self.0.iter().map(Buffer::bytes).sum()
    }

    pub fn add(&mut self, buffers: impl IntoIterator<Item = Buffer>) {
        self.0.extend(buffers);
    }

    /// A buffer of the size that a plan has found here.
    pub fn take(&mut self, words: u64) -> Buffer {
        let place = self.0.iter().rposition(|buffer| buffer.len() as u64 == words);
        self.0.swap_remove(place.expect("the plan has found one free"))
    }
}

/// What a rotation is planned for.
#[derive(Clone, Copy)]
pub(crate) struct RotationOptions {
    pub days: usize,
    /// Whether fresh buffers get room for later steps.
    pub is_roomy: bool,
}

/// A buffer in a plan.
#[derive(Clone, Copy)]
struct FreeBuffer {
    words: u64,
    /// Whether it was free before the step.
    was_free: bool,
}

/// The buffers that are free at some point of a plan.
struct Stock<'a> {
    /// Sorted by their words.
    free: Vec<FreeBuffer>,
    fresh: Vec<u64>,
    is_roomy: bool,
    tuning: &'a Tuning,
}

impl Stock<'_> {
    /// The words of a buffer for as many as possible of the `left` words of `band`.
    fn take(&mut self, band: Frame, left: u64) -> u64 {
        let width = band.slots.len();
        let usual = (self.tuning.slab_rows * width).max(self.tuning.slab_words);
        let max_waste = (band.words() / 16).max(left.min(self.tuning.slab_words));
        let least = (usual / 4).max(width);
        let too_small = self.free.partition_point(|size| size.words < left);
        if self.free.get(too_small).is_some_and(|size| size.words - left <= max_waste) {
            return self.free.remove(too_small).words;
        }
        if self.free[..too_small].last().is_some_and(|size| size.words >= least) {
            return self.free.remove(too_small - 1).words;
        }
        let words = usual.min(if self.is_roomy { left + left / 4 } else { left });
        self.fresh.push(words);
        words
    }

    fn fill(&mut self, band: Frame, slabs: &mut Vec<(Frame, u64)>) {
        let Frame { mut rows, slots } = band;
        while rows.low <= rows.high {
            let words = self.take(band, rows.len() * slots.len());
            let last = rows.high.min(rows.low + (words / slots.len()) as i64 - 1);
            slabs.push((Frame { rows: Span::new(rows.low, last), slots }, words));
            rows.low = last + 1;
        }
    }
}

impl Rotation {
    /// Plans a step. `waves` says which of the `bands` each wave writes. A wave may go on with the last band of the
    /// wave before.
    pub fn plan(
        bands: &[Frame],
        waves: impl Iterator<Item = Range<usize>>,
        pace: RotationOptions,
        old: &[Slab],
        back_buffers: &FreeList,
        tuning: &Tuning,
    ) -> Rotation {
        let free = back_buffers
            .0
            .iter()
            .map(|back_buffer| FreeBuffer { words: back_buffer.len() as u64, was_free: true })
            .collect();
        let mut stock = Stock { free, fresh: Vec::new(), is_roomy: pace.is_roomy, tuning };
        let mut planned = Vec::new();
        let mut filled_bands = 0;
        let mut old = old;
        let mut waves = waves.peekable();
        while let Some(wave) = waves.next() {
            let mut new_slabs = Vec::new();
            stock.free.sort_unstable_by_key(|size| size.words);
            bands[filled_bands..wave.end].iter().for_each(|&band| stock.fill(band, &mut new_slabs));
            filled_bands = wave.end;

            let first_read = waves.peek().map_or(i64::MAX, |next| bands[next.start].rows.low - pace.days as i64);
            let freed;
            (freed, old) = old.split_at(old.partition_point(|slab| slab.frame().rows.high < first_read));
            stock
                .free
                .extend(freed.iter().map(|slab| FreeBuffer { words: slab.buffer().len() as u64, was_free: false }));
            planned.push(WaveSlabs { new_slabs, freed_slabs: freed.len() });
        }
        let unused = stock.free.iter().filter(|size| size.was_free).map(|size| size.words).collect();
        Rotation { waves: planned, unused, fresh: stock.fresh }
    }

    /// Takes the slabs out of `grid`, to replace them wave by wave. `free` has the buffers that the plan counted on.
    pub fn start<'a>(self, grid: &mut Grid, free: &'a mut FreeList) -> Rotating<'a> {
        let old = std::mem::take(grid).into_slabs().into();
        Rotating { waves: self.waves.into_iter().enumerate(), free, old, new: Vec::new(), spent_slabs: 0 }
    }
}

/// A grid in the middle of its step.
pub(crate) struct Rotating<'a> {
    waves: Enumerate<vec::IntoIter<WaveSlabs>>,
    free: &'a mut FreeList,
    old: VecDeque<Slab>,
    new: Vec<Slab>,
    /// How many old slabs the present wave is the last to read.
    spent_slabs: usize,
}

impl Rotating<'_> {
    /// Ends the present wave. Returns the next one's number, the old slabs that are left, and the new ones so far.
    pub fn next_wave(&mut self) -> Option<(usize, &[Slab], &mut [Slab])> {
        self.free.add(self.old.drain(..std::mem::take(&mut self.spent_slabs)).map(Slab::into_buffer));
        let (number, WaveSlabs { new_slabs, freed_slabs }) = self.waves.next()?;
        self.spent_slabs = freed_slabs;
        self.new.extend(new_slabs.into_iter().map(|(frame, words)| Slab::over(frame, self.free.take(words))));
        Some((number, self.old.make_contiguous(), &mut self.new))
    }

    /// The new grid, once there is no next wave.
    pub fn finish(self) -> Grid {
        Grid::of_slabs(self.new)
    }
}
