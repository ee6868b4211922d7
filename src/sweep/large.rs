//! Sweeps a large patch in blocks, on all threads.

use super::Visit;
use super::bands::{self, Cover};
use super::outline::Outline;
use super::spare::Spare;
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::Patch;
use crate::geometry::Span;
use crate::kernel::Tally;

/// Rows that a thread surveys at a time: enough cache misses to outlast the hand-off.
const SURVEYED_ROWS: usize = 4096;

/// Writes the visit's last day into the spare, and returns its outline. The patch stays as it is.
pub(super) fn sweep(
    patch: &Patch,
    spare: &mut Spare,
    visit: &Visit,
    tally: &mut Tally,
    engine: &Engine,
) -> Result<Outline> {
    let Some(region) = patch.extent().grown(visit.days).in_rows(visit.owned_rows) else {
        return Ok(Outline::default());
    };
    let share = patch.box_size() >= engine.tuning.shared_words;
    let threads = if share { engine.pool.threads() } else { 1 };
    spare.clear_outside(region);
    // Until all blocks are done, any tile of the region may be black.
    let stale = std::mem::replace(&mut spare.stale, Outline::from_iter([region]));
    let cover = Cover { region, live: &spare.outline, stale: &stale, days: visit.days };
    let block_words = engine.backend.block_words;
    let band_rows = engine.tuning.block_band_rows.unwrap_or_else(|| bands::band_rows(&cover, block_words, threads));
    let blocks = bands::blocks(patch.grid(), &mut spare.grid, &cover, band_rows, block_words);
    let parts = engine.pool.try_map(share, blocks, |mut block| {
        engine.cancel.check()?;
        let mut part = visit.tally.clone();
        engine.backend.sweep_block(visit.logic, &mut block, visit.days, &mut part)?;
        Ok(part)
    })?;
    parts.iter().for_each(|part| tally.merge(part));

    let slices: Vec<Span> = region.r.pieces(engine.tuning.outline_rows).collect();
    let jobs = slices.chunks(SURVEYED_ROWS.div_ceil(engine.tuning.outline_rows)).collect();
    let found = engine.pool.map(share, jobs, |slices| {
        slices.iter().filter_map(|&rows| spare.grid.survey(region, rows)).collect::<Vec<_>>()
    });
    Ok(found.into_iter().flatten().collect())
}

/// Makes the spare, for which [`sweep`] found `outline`, the patch.
pub(super) fn swap_buffers(patch: Patch, spare: &mut Spare, outline: Outline) -> Option<Patch> {
    patch.rewritten(|grid| {
        std::mem::swap(grid, &mut spare.grid);
        spare.stale = std::mem::replace(&mut spare.outline, outline);
        spare.outline.extent()
    })
}
