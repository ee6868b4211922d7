//! Sweeps a patch in blocks, on all threads.

use std::sync::Mutex;

use super::Visit;
use super::bands::{self, Cover};
use super::outline::Outline;
use super::spare::Spare;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::floor::Patch;
use crate::geometry::Extent;
use crate::kernel::{Block, Tally};
use crate::runtime::{filled, lock};

/// Grids up to this size stay in the last-level cache, so prefetching them only costs time.
const CACHED_BYTES: u64 = 2 << 20;

/// Slices of the outline for each band. The next visit's bands lie differently, and must find
/// slices that are not much wider than their own rows.
const SLICES_PER_BAND: usize = 4;

/// What the blocks of a visit have found so far.
struct Gathered<'a> {
    slices: Vec<Option<Extent>>,
    tally: &'a mut Tally,
    swept: u64,
    error: Option<Error>,
}

/// Writes the visit's last day into the spare. The patch stays as it is. Returns the tiles that the
/// blocks worked out, kept or not.
pub(super) fn sweep(
    patch: &Patch,
    spare: &mut Spare,
    visit: &Visit,
    tally: &mut Tally,
    engine: &Engine,
) -> Result<u64> {
    spare.swept = Outline::default();
    let Some(region) = patch.extent().grown(visit.days).in_rows(visit.owned.r) else { return Ok(0) };
    spare.clear_outside(region);
    // Until all blocks are done, any tile of the region may be black.
    let stale = std::mem::replace(&mut spare.stale, Outline::from_iter([region]));
    let cover = Cover {
        region,
        live: &spare.outline,
        stale: &stale,
        days: visit.days,
        is_counted: visit.tally.counts().next().is_some(),
    };

    let threads = engine.threads_for(patch.box_size());
    let block_words = engine.backend.block_words;
    let plan = *spare.plan.insert(cover.plan(block_words, threads, spare.plan));
    let band_rows = engine.tuning.band_rows.unwrap_or(plan.band_rows);
    let slice_rows = band_rows.div_ceil(SLICES_PER_BAND).max(engine.tuning.outline_rows);
    let slice_of = |r: i64| {
        let row = (r - region.r.low) as usize;
        row / band_rows * SLICES_PER_BAND + row % band_rows / slice_rows
    };
    let found = Mutex::new(Gathered {
        slices: filled(None, slice_of(region.r.high) as u64 + 1)?,
        tally,
        swept: 0,
        error: None,
    });

    let blocks = bands::blocks(patch.grid(), &mut spare.grid, &cover, band_rows, block_words);
    let prefetch = patch.grid().frame().bytes() > CACHED_BYTES;
    engine.pool.for_each(threads, blocks, |mut pieces| {
        let mut extents = Vec::with_capacity(2 * SLICES_PER_BAND * pieces.len());
        let mut block =
            Block { pieces: &mut pieces, owned_columns: visit.owned.q, prefetch, slice_rows, found: &mut extents };
        let mut block_tally = visit.tally.clone();
        let swept = engine
            .cancel
            .check()
            .and_then(|()| engine.backend.sweep_block(visit.logic, &mut block, visit.days, &mut block_tally));
        let mut found = lock(&found);
        for extent in extents {
            let slice = &mut found.slices[slice_of(extent.r.low)];
            *slice = Some(slice.map_or(extent, |slice| slice.union(extent)));
        }
        found.tally.merge(&block_tally);
        found.swept += ((pieces[0].result.nrows() + visit.days) * visit.days * 64 * block_words) as u64;
        found.error = found.error.take().or(swept.err());
    });
    let mut found = lock(&found);
    spare.swept = found.slices.iter().copied().flatten().collect();
    found.error.take().map_or(Ok(found.swept), Err)
}
