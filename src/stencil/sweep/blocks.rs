//! Sweeps the blocks of a patch. Any thread can take any block of a wave.

use std::sync::{Mutex, PoisonError};

use ndarray::Axis;

use super::Step;
use super::bands::{Blocks, Cut, by_block};
use super::outline::Outline;
use super::step::StepTotals;
use crate::geometry::{Extent, Hex};
use crate::stencil::engine::Engine;
use crate::stencil::grid::{Frame, Slab, slabs_in};
use crate::stencil::kernel::{Block, Piece, PieceSource, Target};
use crate::support::threads::lock;

/// Grids up to this size stay in the last-level cache, so prefetching them only costs time.
const CACHED_WORDS: u64 = 200 << 10;

/// Slices of the outline for each band. The next step's bands lie differently, and must find
/// slices that are not much wider than their own rows.
const SLICES_PER_BAND: usize = 4;

/// What the blocks of a step have found so far.
struct Gathered {
    /// [`SLICES_PER_BAND`] for each band.
    slices: Vec<Option<Extent>>,
    totals: StepTotals,
}

/// What all blocks of a patch's step share.
pub(crate) struct BlockSweep<'a> {
    step: &'a Step,
    engine: &'a Engine,
    bands: &'a [Frame],
    slice_rows: usize,
    prefetch: bool,
    found: Mutex<Gathered>,
}

impl<'a> BlockSweep<'a> {
    /// Prepares to sweep a grid of so many `words`.
    pub fn new(blocks: &'a Blocks, words: u64, step: &'a Step, engine: &'a Engine) -> Self {
        let slices = vec![None; SLICES_PER_BAND * blocks.bands.len()];
        BlockSweep {
            step,
            engine,
            bands: &blocks.bands,
            slice_rows: blocks.band_rows.div_ceil(SLICES_PER_BAND).max(engine.tuning.outline_rows),
            prefetch: words > CACHED_WORDS,
            found: Mutex::new(Gathered { slices, totals: StepTotals::new(step) }),
        }
    }

    /// The blocks of one wave, which go from the `source` slabs into the `target` slabs.
    pub fn jobs<'b>(
        &'b self,
        cuts: &'b [Cut],
        source: &'b [Slab],
        target: &'b mut [Slab],
    ) -> impl ExactSizeIterator<Item = BlockJob<'b>> + Send + use<'b> {
        let sweep: &'b BlockSweep<'b> = self;
        with_targets(cuts, self.bands, target).map(move |(cuts, targets)| BlockJob { sweep, cuts, source, targets })
    }

    /// The new outline, and what the blocks have counted.
    pub fn finish(self) -> (Outline, StepTotals) {
        let found = self.found.into_inner().unwrap_or_else(PoisonError::into_inner);
        (found.slices.into_iter().flatten().collect(), found.totals)
    }
}

/// One block, with all that a thread needs to sweep it.
pub(crate) struct BlockJob<'a> {
    sweep: &'a BlockSweep<'a>,
    cuts: &'a [Cut],
    source: &'a [Slab],
    targets: Vec<Vec<Target<'a>>>,
}

impl BlockJob<'_> {
    /// Takes the block through all days of the step, and returns the cell updates that this took.
    pub fn run(self) -> u64 {
        self.sweep.advance_block(self.cuts, self.source, self.targets)
    }
}

/// Each block's cuts, and where each of those is written. A block is cut only when it is asked for, by the thread
/// that will sweep it, while the others are at work.
fn with_targets<'a>(
    cuts: &'a [Cut],
    bands: &'a [Frame],
    slabs: &'a mut [Slab],
) -> impl ExactSizeIterator<Item = (&'a [Cut], Vec<Vec<Target<'a>>>)> + Send {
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
    let blocks: Vec<_> = by_block(cuts).collect();
    blocks.into_iter().map(move |cuts| (cuts, cuts.iter().map(&mut targets_of).collect()))
}

impl BlockSweep<'_> {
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
        found.totals.tally.merge(&tally);
        found.totals.swept_cells += swept;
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
