//! Advances patches by one visit: small ones a day at a time, large ones in blocks over threads.

mod bands;
mod patch;

use crate::engine::{Engine, Tuning};
use crate::error::Result;
use crate::geometry::{Extent, Span};
use crate::kernel::{Logic, MOST_DAYS, Tally, Window};
pub(crate) use patch::Patch;

/// Days between two looks at a small floor's extent. A look costs a few days, and longer visits
/// sweep more white padding.
const SMALL_VISIT_DAYS: usize = 24;

/// A floor that is no wider than this is swept as a single band.
const NARROW_TILES: u64 = 192;

/// Rows that a thread surveys at a time: enough cache misses to outlast the hand-off.
const SURVEYED_ROWS: usize = 4096;

/// Small patches go to the threads in groups, enough of them to even out their sizes.
const GROUPS_PER_THREAD: usize = 8;

/// How many days the next visit should last.
pub(crate) fn visit_days(patches: &[Patch], tuning: &Tuning) -> usize {
    let large = patches.iter().max_by_key(|patch| patch.box_size()).filter(|patch| !is_small(patch, tuning));
    // Halo and padding grow with the days, and the share of loading and storing shrinks.
    let for_blocks = |patch: &Patch| {
        let side = patch.extent.q.len().min(patch.extent.r.len());
        (side.isqrt() as usize * 3 / 4).next_multiple_of(8).clamp(SMALL_VISIT_DAYS, MOST_DAYS)
    };
    tuning.visit_days.unwrap_or_else(|| large.map_or(SMALL_VISIT_DAYS, for_blocks))
}

fn is_small(patch: &Patch, tuning: &Tuning) -> bool {
    patch.box_size() <= tuning.small_words
}

/// Advances every patch by `days` and drops those that die. They must have room and a spare, and
/// lie too far apart to meet. After an error, none has advanced.
pub(crate) fn visit(
    patches: &mut Vec<Patch>,
    days: usize,
    logic: Logic,
    tally: &mut Tally,
    engine: &Engine,
) -> Result<()> {
    let mut alive = vec![true; patches.len()];
    let (mut small, mut large): (Vec<_>, Vec<_>) =
        patches.iter_mut().zip(&mut alive).partition(|(patch, _)| is_small(patch, &engine.tuning));
    for (patch, _) in &mut large {
        sweep_blocks(patch, days, logic, tally, engine)?;
    }
    for (patch, alive) in large {
        patch.swap_buffers();
        *alive = survey(patch, days, engine);
    }

    let share = small.iter().map(|(patch, _)| patch.box_size()).sum::<u64>() >= engine.tuning.shared_words;
    let groups = if share { GROUPS_PER_THREAD * engine.workers.threads() } else { 1 };
    let group_size = small.len().div_ceil(groups).max(1);
    let parts = engine.workers.map(share, small.chunks_mut(group_size).collect(), |group| {
        let mut part = tally.fresh();
        for (patch, alive) in group {
            sweep_rows(patch, days, logic, &mut part, engine);
            **alive = survey(patch, days, engine);
        }
        part
    });
    parts.iter().for_each(|part| tally.merge(part));

    let mut alive = alive.into_iter();
    patches.retain(|_| alive.next() == Some(true));
    Ok(())
}

/// Writes the patch's last day into its spare.
fn sweep_blocks(patch: &mut Patch, days: usize, logic: Logic, tally: &mut Tally, engine: &Engine) -> Result<()> {
    let share = patch.box_size() >= engine.tuning.shared_words;
    let threads = if share { engine.workers.threads() } else { 1 };
    let region = patch.extent.grown(days);
    let cover = patch.cover(days);
    let block_words = engine.backend.block_words;
    let band_rows =
        engine.tuning.block_band_rows.unwrap_or_else(|| bands::band_rows(region, &cover, days, block_words, threads));
    let (grid, spare) = patch.buffers(region);
    let blocks = bands::blocks(grid, spare, region.r, &cover, days, band_rows, block_words);
    let parts = engine.workers.try_map(share, blocks, |mut block| {
        engine.cancel.check()?;
        let mut part = tally.fresh();
        engine.backend.sweep_block(logic, &mut block, days, &mut part)?;
        Ok(part)
    })?;
    parts.iter().for_each(|part| tally.merge(part));
    Ok(())
}

fn sweep_rows(patch: &mut Patch, days: usize, logic: Logic, tally: &mut Tally, engine: &Engine) {
    let (extent, frame) = (patch.extent, patch.grid.frame());
    let (grid, spare) = patch.buffers(extent.grown(1));
    for day in 1..=days {
        let live = extent.grown(day);
        // Bands follow the hexagon's slanted edges, where those are worth following.
        let band_rows = if live.q.len() > NARROW_TILES { engine.tuning.small_band_rows } else { live.r.len() as usize };
        for rows in live.r.pieces(band_rows) {
            let slots = live.columns_in(rows).slots();
            let window = Window::new(
                frame.index(rows.low, slots.low),
                frame.shape().1,
                rows.len() as usize,
                slots.len() as usize,
            );
            engine.backend.sweep_rows(logic, grid.words(), spare.words_mut(), window);
            if tally.wants(day) {
                tally.add(day, engine.backend.count(spare.words(), window));
            }
        }
        std::mem::swap(grid, spare);
    }
    patch.stale = Some(extent.grown(days - 1));
}

/// Finds the patch's extent `days` after the one that it has. Returns whether any tile is black.
fn survey(patch: &mut Patch, days: usize, engine: &Engine) -> bool {
    let region = patch.extent.grown(days);
    patch.outline.clear();
    let extent = if is_small(patch, &engine.tuning) {
        patch.grid.survey(region, region.r)
    } else {
        let slice_rows = engine.tuning.outline_rows;
        let slices: Vec<Span> = region.r.pieces(slice_rows).collect();
        let share = patch.box_size() >= engine.tuning.shared_words;
        let found = engine.workers.map(share, slices.chunks(SURVEYED_ROWS.div_ceil(slice_rows)).collect(), |slices| {
            slices.iter().filter_map(|&rows| patch.grid.survey(region, rows)).collect::<Vec<_>>()
        });
        patch.outline.extend(found.into_iter().flatten());
        patch.outline.iter().copied().reduce(Extent::union)
    };
    patch.extent = extent.unwrap_or(patch.extent);
    extent.is_some()
}
