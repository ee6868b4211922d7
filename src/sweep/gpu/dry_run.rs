//! For benchmarks: one visit of a floor that is too large to make by simulating.

use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::engine::{Engine, Options};
use crate::error::Result;
use crate::floor::{Floor, Patch, State};
use crate::geometry::{Extent, Span};
use crate::gpu::{GpuTuning, GpuWork};
use crate::grid::Grid;
use crate::sweep::{Schedule, Sweep, SweptPatch};

/// What the last of three visits took, once all buffers were there.
#[derive(Clone, Copy, Debug)]
pub struct DryRun {
    /// The days of a visit.
    pub days: usize,
    /// What the GPU would have done.
    pub work: GpuWork,
    /// All the host's time.
    pub time: Duration,
}

/// A busy disc that is so many tiles across, as a card would be given it.
pub fn dry_run(across: u64, options: &Options) -> Result<DryRun> {
    let mut engine = Engine::new(options)?;
    engine.tuning.gpu = GpuTuning { is_dry: true, ..GpuTuning::default() };
    let slice = |rows: Span| rows.range().filter_map(|r| row_of_disc(r, across)).reduce(Extent::union);
    let slices = Span::centred(across).pieces(engine.tuning.slab_rows as usize).filter_map(slice).collect_vec();
    let disc = Patch::of_slices(&slices, &engine.budget, |words| words.fill(BUSY_WORD))?;
    let mut sweep = Sweep::new(State::from(Floor::of_patches(disc.into_iter().collect())));
    let extent = sweep.patches[0].extent();
    let days = sweep.breadth(&engine).visit_days(u64::MAX / 2, u64::MAX, 0.0, &engine);
    let mut time = Duration::ZERO;
    for _ in 0..3 {
        // The tiles that come back mean nothing, so the disc is drawn again. Its buffers stay.
        let SweptPatch { patch, spare, .. } = &mut sweep.patches[0];
        let _ = patch.rewrite(|grid| {
            draw_disc(grid, across);
            Some(extent)
        });
        if let Some(spare) = spare {
            spare.outline = slices.iter().copied().collect();
        }
        engine.gpu.iter().for_each(|gpu| *gpu.work() = GpuWork::default());
        let started = Instant::now();
        sweep.visit(&Schedule::new(days, []), &engine)?;
        time = started.elapsed();
        sweep.check()?;
        engine.gpu.iter().for_each(|gpu| gpu.work().cell_updates = extent.area() as f64 * days as f64);
    }
    Ok(DryRun { days, work: engine.gpu.map(|gpu| *gpu.work()).unwrap_or_default(), time })
}

const BUSY_WORD: u64 = 0x9249_2492_4924_9249;

fn row_of_disc(r: i64, across: u64) -> Option<Extent> {
    // The distance from the middle is the root of q² + qr + r², and rows lie closer together than tiles.
    let radius = across as f64 / 2.0;
    let half = (0.75 * (radius * radius - (r * r) as f64)).sqrt();
    (half >= 1.0).then(|| Extent::of_row(r, Span::new(-half as i64, half as i64).moved(-r / 2)))
}

fn draw_disc(grid: &mut Grid, across: u64) {
    for slab in grid.slabs_mut() {
        slab.words_mut().fill(0);
        for row in slab.frame().rows.range().filter_map(|r| row_of_disc(r, across)) {
            slab.row_mut(row.r.low, row.q.slots()).fill(BUSY_WORD);
        }
    }
}
