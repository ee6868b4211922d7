//! Sweeps a small patch a day at a time, from one buffer to the other.

use super::Visit;
use super::outline::Outline;
use super::spare::Spare;
use crate::engine::Engine;
use crate::floor::Patch;
use crate::kernel::{Tally, Window};

/// A floor that is no wider than this is swept as a single band.
const NARROW_TILES: u64 = 192;

/// The patch after the visit, unless it has died.
pub(super) fn sweep(
    patch: Patch,
    spare: &mut Spare,
    visit: &Visit,
    tally: &mut Tally,
    engine: &Engine,
) -> Option<Patch> {
    let (extent, frame) = (patch.extent(), patch.grid().frame());
    spare.clear_outside(extent.grown(1));
    patch.rewritten(|grid| {
        for day in 1..=visit.days {
            let live = extent.grown(day);
            // Bands follow the hexagon's slanted edges, where those are worth following.
            let band_rows =
                if live.q.len() > NARROW_TILES { engine.tuning.small_band_rows } else { live.r.len() as usize };
            for rows in live.r.pieces(band_rows) {
                let slots = live.columns_in(rows).slots();
                let first = frame.index(rows.low, slots.low);
                let window = Window::new(first, frame.shape().1, rows.len() as usize, slots.len() as usize);
                engine.backend.sweep_rows(visit.logic, grid.words(), spare.grid.words_mut(), window);
                if tally.wants(day) {
                    tally.add(day, engine.backend.count(spare.grid.words(), window));
                }
            }
            std::mem::swap(grid, &mut spare.grid);
        }
        let region = extent.grown(visit.days);
        let extent_now = grid.survey(region, region.r);
        (spare.stale, spare.outline) =
            (Outline::from_iter([extent.grown(visit.days - 1)]), Outline::from_iter(extent_now));
        extent_now
    })
}
