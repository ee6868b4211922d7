//! Sweeps a patch in blocks, on all threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use ndarray::Axis;

use super::Step;
use super::bands::{BandPlan, Blocks, Cover, Cut, MARGIN_WORDS, by_block};
use super::outline::Outline;
use super::rotation::wave_words;
use crate::geometry::{Extent, Hex, Window};
use crate::stencil::engine::Engine;
use crate::stencil::grid::{Frame, Slab, slabs_in};
use crate::stencil::kernel::{Block, Piece, PieceSource, Tally, Target};
use crate::support::threads::lock;

/// Grids up to this size stay in the last-level cache, so prefetching them only costs time.
const CACHED_WORDS: u64 = 200 << 10;

/// Slices of the outline for each band. The next step's bands lie differently, and must find
/// slices that are not much wider than their own rows.
const SLICES_PER_BAND: usize = 4;

/// How the threads will take a patch through a step.
#[derive(Debug)]
pub(crate) struct Waves {
    pub blocks: Blocks,
    /// The cuts of each wave.
    pub cuts: Vec<Range<usize>>,
    pub threads: usize,
}

impl Waves {
    /// Cuts `cover` into blocks and waves. `last_plan` is how the step before was cut into bands, and is replaced by
    /// this step's plan.
    pub fn of(
        cover: &Cover<'_>,
        step: &Step,
        threads: usize,
        last_plan: &mut Option<BandPlan>,
        is_roomy: bool,
        engine: &Engine,
    ) -> Waves {
        let block_words = engine.simd.block_words;
        // Where memory is short, the number of threads must not decide whether it is enough.
        let plan =
            if is_roomy { cover.plan(block_words, threads, *last_plan) } else { cover.plan(block_words, 1, None) };
        *last_plan = Some(plan);
        let band_rows = engine.tuning.band_rows.unwrap_or(plan.band_rows);
        let blocks = Blocks::of(cover, band_rows, block_words);

        let widest = blocks.bands.iter().map(|band| band.words()).max().unwrap_or(0);
        let is_torus = step.owned.q != Window::ENDLESS.q;
        let block = (band_rows * (block_words - MARGIN_WORDS)) as u64;
        let wave = if is_roomy { wave_words(widest, block, threads, is_torus, &engine.tuning) } else { widest / 2 };
        let wave_blocks = (wave / block).max(1) as usize;
        // Whole turns keep all threads at work to the wave's end.
        let wave_blocks = if wave_blocks > threads { wave_blocks / threads * threads } else { wave_blocks };
        let mut cuts = Vec::new();
        let mut first = 0;
        while first < blocks.cuts.len() {
            let end = first + by_block(&blocks.cuts[first..]).take(wave_blocks).map(<[_]>::len).sum::<usize>();
            cuts.push(first..end);
            first = end;
        }
        Waves { blocks, cuts, threads }
    }

    /// The bands that each wave writes.
    pub fn bands(&self) -> impl Iterator<Item = Range<usize>> {
        self.cuts.iter().map(|cuts| self.blocks.cuts[cuts.start].band..self.blocks.cuts[cuts.end - 1].band + 1)
    }
}

/// What the blocks of a step have found so far.
struct Gathered<'a> {
    /// [`SLICES_PER_BAND`] for each band.
    slices: Vec<Option<Extent>>,
    tally: &'a mut Tally,
    swept: u64,
}

/// What all blocks of a patch's step share.
pub(crate) struct BlockSweep<'a> {
    step: &'a Step,
    engine: &'a Engine,
    bands: &'a [Frame],
    slice_rows: usize,
    prefetch: bool,
    found: Mutex<Gathered<'a>>,
}

impl<'a> BlockSweep<'a> {
    /// Prepares to sweep a grid of so many `words`. The counts are added to `tally`.
    pub fn new(blocks: &'a Blocks, words: u64, step: &'a Step, tally: &'a mut Tally, engine: &'a Engine) -> Self {
        BlockSweep {
            step,
            engine,
            bands: &blocks.bands,
            slice_rows: blocks.band_rows.div_ceil(SLICES_PER_BAND).max(engine.tuning.outline_rows),
            prefetch: words > CACHED_WORDS,
            found: Mutex::new(Gathered { slices: vec![None; SLICES_PER_BAND * blocks.bands.len()], tally, swept: 0 }),
        }
    }

    /// Sweeps the blocks of one wave in parallel, from the `source` slabs into the `target` slabs.
    pub fn share_among_threads(&self, cuts: &[Cut], threads: usize, source: &[Slab], target: &mut [Slab]) {
        let blocks = with_targets(cuts, self.bands, target);
        self.engine.pool.for_each_weighed(threads, blocks, |(cuts, targets)| self.advance_block(cuts, source, targets));
    }

    /// The new outline, and the tiles that the blocks worked out, kept or not.
    pub fn finish(self) -> (Outline, u64) {
        let found = self.found.into_inner().unwrap_or_else(PoisonError::into_inner);
        (found.slices.into_iter().flatten().collect(), found.swept)
    }
}

/// Each block's cuts, and where each of those is written. A block is cut only when it is asked for, by the thread
/// that will sweep it, while the others are at work.
fn with_targets<'a>(
    cuts: &'a [Cut],
    bands: &'a [Frame],
    slabs: &'a mut [Slab],
) -> impl Iterator<Item = (&'a [Cut], Vec<Vec<Target<'a>>>)> + Send {
    let first = slabs_in(slabs, bands[cuts[0].band].rows).start;
    let mut slabs = slabs[first..].iter_mut().peekable();
    // What is left to hand out of the present band.
    let mut left: Vec<Target<'a>> = Vec::new();
    let mut targets_of = move |cut: &Cut| {
        let band = bands[cut.band];
        while let Some(slab) = slabs.next_if(|slab| band.rows.contains(slab.frame().rows)) {
            let top = (slab.frame().rows.low - band.rows.low) as usize;
            let (_, words) = slab.view_mut().split_at(Axis(1), (cut.kept.low - band.slots.low) as usize);
            left.push(Target { words, top });
        }
        if cut.kept.high == band.slots.high {
            return std::mem::take(&mut left);
        }
        let split = |Target { words, top }: Target<'a>| {
            let (kept, later) = words.split_at(Axis(1), cut.kept.len() as usize);
            (Target { words: kept, top }, Target { words: later, top })
        };
        let targets;
        (targets, left) = std::mem::take(&mut left).into_iter().map(split).unzip();
        targets
    };
    by_block(cuts).map(move |cuts| (cuts, cuts.iter().map(&mut targets_of).collect()))
}

impl BlockSweep<'_> {
    /// Takes one block through all days of the step, and returns the cell updates that this took.
    fn advance_block<'a>(&self, cuts: &[Cut], source: &'a [Slab], targets: Vec<Vec<Target<'a>>>) -> u64 {
        let BlockSweep { step, engine, slice_rows, prefetch, .. } = *self;
        let mut pieces: Vec<Piece<'_>> =
            cuts.iter().zip(targets).map(|(cut, targets)| self.piece(cut, source, targets)).collect();
        let swept = ((pieces[0].height() + step.days) * step.days * 64 * engine.simd.block_words) as u64;
        let mut extents = Vec::with_capacity(2 * SLICES_PER_BAND * pieces.len());
        let mut block =
            Block { pieces: &mut pieces, owned_columns: step.owned.q, prefetch, slice_rows, found: &mut extents };
        let mut tally = step.tally();
        engine.simd.sweep_block(step.logic, &mut block, step.days, &mut tally);

        let mut found = lock(&self.found);
        for extent in extents {
            let band = cuts[0].band
                + self.bands[cuts[0].band..].iter().take_while(|band| band.rows.high < extent.r.low).count();
            let row = (extent.r.low - self.bands[band].rows.low) as usize;
            let slice = &mut found.slices[band * SLICES_PER_BAND + row / slice_rows];
            *slice = Some(slice.map_or(extent, |slice| slice.union(extent)));
        }
        found.tally.merge(&tally);
        found.swept += swept;
        swept
    }

    fn piece<'a>(&self, cut: &Cut, source: &'a [Slab], targets: Vec<Target<'a>>) -> Piece<'a> {
        let band = self.bands[cut.band];
        let slots = cut.kept.grown(1).intersection(band.slots).unwrap_or(cut.kept);
        let read = Frame { rows: band.rows.grown(self.step.days as i64), slots };
        let sources = source[slabs_in(source, read.rows)].iter().filter_map(|slab| {
            let part = slab.frame().intersection(read)?;
            Some(PieceSource {
                words: slab.view_of(part),
                top: (part.rows.low - read.rows.low) as usize,
                offset: (cut.at as i64 + part.slots.low - cut.kept.low) as usize,
            })
        });
        Piece::new(sources.collect(), targets, cut.at, Hex::new(64 * cut.kept.low, band.rows.low))
    }
}
