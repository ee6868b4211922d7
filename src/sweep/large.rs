//! Sweeps a patch in blocks, on all threads.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use ndarray::{ArrayView2, Axis};

use super::Visit;
use super::bands::{Cut, by_block};
use super::roll::Origin;
use super::spare::{Rehearsed, Spare};
use crate::engine::Engine;
use crate::geometry::{Extent, Hex, Span};
use crate::grid::{Frame, Grid, Slab, slabs_in};
use crate::kernel::{Block, Piece, Source, Tally, Target};
use crate::runtime::lock;

/// Grids up to this size stay in the last-level cache, so prefetching them only costs time.
const CACHED_WORDS: u64 = 200 << 10;

/// Slices of the outline for each band. The next visit's bands lie differently, and must find
/// slices that are not much wider than their own rows.
const SLICES_PER_BAND: usize = 4;

/// What the blocks of a visit have found so far.
struct Gathered<'a> {
    /// [`SLICES_PER_BAND`] for each band.
    slices: Vec<Option<Extent>>,
    tally: &'a mut Tally,
    swept: u64,
}

/// What all blocks of a patch's visit share.
struct Sweeper<'a> {
    visit: &'a Visit,
    engine: &'a Engine,
    bands: &'a [Frame],
    slice_rows: usize,
    prefetch: bool,
    found: Mutex<Gathered<'a>>,
}

/// Takes `grid` through the visit that `spare` has provided for, whose outline is then the new one. Returns the
/// tiles that the blocks worked out, kept or not.
pub(super) fn sweep(grid: &mut Grid, spare: &mut Spare, visit: &Visit, tally: &mut Tally, engine: &Engine) -> u64 {
    let Some(Rehearsed { roll, threads, band_rows, mut buffers }) = spare.begin() else {
        spare.outline = Default::default();
        return 0;
    };
    let bands = &roll.blocks.bands[..];
    let sweeper = Sweeper {
        visit,
        engine,
        bands,
        slice_rows: band_rows.div_ceil(SLICES_PER_BAND).max(engine.tuning.outline_rows),
        prefetch: grid.words() > CACHED_WORDS,
        found: Mutex::new(Gathered { slices: vec![None; SLICES_PER_BAND * bands.len()], tally, swept: 0 }),
    };
    let spares = buffers.len();
    let mut old = VecDeque::from(std::mem::take(grid).into_slabs());
    let mut new = Vec::with_capacity(roll.new_slabs.len());
    for wave in &roll.waves {
        for &(frame, origin) in &roll.new_slabs[new.len()..wave.new_slabs] {
            let index = match origin {
                Origin::Spare(index) => index,
                Origin::OldSlab(index) => spares + index,
            };
            new.push(Slab::over(frame, buffers[index].take().expect("the rehearsal has found it free")));
        }
        let source = &*old.make_contiguous();
        let blocks = with_targets(&roll.blocks.cuts[wave.cuts.clone()], bands, &mut new);
        engine.pool.for_each_weighed(threads, blocks, |(cuts, targets)| sweeper.sweep_block(cuts, source, targets));
        let given_up = old.drain(..spares + wave.given_up - buffers.len());
        buffers.extend(given_up.map(|slab| Some(slab.into_buffer())));
    }
    *grid = Grid::of_slabs(new);
    spare.keep(buffers.into_iter().flatten().chain(old.into_iter().map(Slab::into_buffer)));
    let found = sweeper.found.into_inner().unwrap_or_else(PoisonError::into_inner);
    spare.outline = found.slices.into_iter().flatten().collect();
    found.swept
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

impl Sweeper<'_> {
    /// Returns the tiles that it has worked out.
    fn sweep_block<'a>(&self, cuts: &[Cut], source: &'a [Slab], targets: Vec<Vec<Target<'a>>>) -> u64 {
        let Sweeper { visit, engine, slice_rows, prefetch, .. } = *self;
        let mut pieces: Vec<Piece<'_>> =
            cuts.iter().zip(targets).map(|(cut, targets)| self.piece(cut, source, targets)).collect();
        let swept = ((pieces[0].height() + visit.days) * visit.days * 64 * engine.backend.block_words) as u64;
        let mut extents = Vec::with_capacity(2 * SLICES_PER_BAND * pieces.len());
        let mut block =
            Block { pieces: &mut pieces, owned_columns: visit.owned.q, prefetch, slice_rows, found: &mut extents };
        let mut tally = visit.tally.clone();
        engine.backend.sweep_block(visit.logic, &mut block, visit.days, &mut tally);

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
        let read = Frame { rows: band.rows.grown(self.visit.days as i64), slots };
        let sources = source[slabs_in(source, read.rows)].iter().filter_map(|slab| {
            let frame = slab.frame();
            let part = frame.intersection(read)?;
            let rows = narrowed(slab.view(), Axis(0), frame.rows, part.rows);
            Some(Source {
                words: narrowed(rows, Axis(1), frame.slots, part.slots),
                top: (part.rows.low - read.rows.low) as usize,
                offset: (cut.at as i64 + part.slots.low - cut.kept.low) as usize,
            })
        });
        Piece::new(sources.collect(), targets, cut.at, Hex::new(64 * cut.kept.low, band.rows.low))
    }
}

/// The `wanted` part of a view that holds `all` along this axis.
fn narrowed(view: ArrayView2<'_, u64>, axis: Axis, all: Span, wanted: Span) -> ArrayView2<'_, u64> {
    view.split_at(axis, (wanted.low - all.low) as usize).1.split_at(axis, wanted.len() as usize).0
}
