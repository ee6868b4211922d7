//! The second half of the double buffer: the memory into which a step writes a patch's new day.

use std::ops::Range;

use super::bands::{BandPlan, Cover};
use super::blocks::{BlockSweep, Waves};
use super::outline::Outline;
use super::rotation::{FreeList, Rotation, RotationOptions};
use super::step::Step;
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;
use crate::stencil::grid::{Buffer, Frame, Grid};
use crate::stencil::kernel::Tally;

/// A patch's back buffer, and what is known about the patch's shape.
///
/// Each step calls `plan`, perhaps more than once, and then `trim`, `provide` and `sweep_waves`. These are separate
/// calls because all patches free memory before any allocates more.
#[derive(Debug)]
pub(crate) struct BackBuffer {
    pub buffers: FreeList,
    pub outline: Outline,
    /// How the last step was cut into bands.
    band_plan: Option<BandPlan>,
    /// Which buffers the planned step writes to. `None` if this process owns none of the patch's rows.
    pub rotation: Option<Rotation>,
    /// How the threads share the planned step.
    waves: Option<Waves>,
}

impl BackBuffer {
    pub fn new(patch: &Patch) -> BackBuffer {
        let outline = patch.slices().collect();
        BackBuffer { buffers: FreeList::default(), outline, band_plan: None, rotation: None, waves: None }
    }

    pub fn bytes(&self) -> u64 {
        self.buffers.bytes()
    }

    /// Plans `step` for the CPU's threads, and returns the bytes that the back buffer will then hold.
    pub fn plan(&mut self, patch: &Patch, step: &Step, is_roomy: bool, engine: &Engine) -> u64 {
        self.rotation = None;
        let Some(cover) = Cover::of(patch, &self.outline, step) else { return self.bytes() };
        let threads = engine.threads_for(patch.words());
        let waves = Waves::of(&cover, step, threads, &mut self.band_plan, is_roomy, engine);
        let options = RotationOptions { days: step.days, is_roomy };
        let bytes = self.plan_rotation(patch, &waves.blocks.bands, waves.bands(), options, engine);
        self.waves = Some(waves);
        bytes
    }

    /// Chooses the buffers for a step whose `waves` each write some of the `bands`. Returns the bytes that the back
    /// buffer will then hold.
    pub fn plan_rotation(
        &mut self,
        patch: &Patch,
        bands: &[Frame],
        mut waves: impl Iterator<Item = Range<usize>>,
        options: RotationOptions,
        engine: &Engine,
    ) -> u64 {
        let rotation = Rotation::plan(bands, &mut waves, options, patch.grid().slabs(), &self.buffers, &engine.tuning);
        let bytes_of = |sizes: &[u64]| sizes.iter().copied().map(Buffer::bytes_for).sum::<u64>();
        let bytes = self.bytes() - bytes_of(&rotation.unused) + bytes_of(&rotation.fresh);
        self.rotation = Some(rotation);
        bytes
    }

    /// Frees the buffers that the planned step has no use for.
    pub fn trim(&mut self) {
        for &words in self.rotation.iter().flat_map(|rotation| &rotation.unused) {
            drop(self.buffers.take(words));
        }
    }

    /// Allocates what the planned step lacks, for a patch of so many `words`.
    pub fn provide(&mut self, words: u64, engine: &Engine) -> Result<()> {
        let Some(rotation) = &self.rotation else { return Ok(()) };
        let threads = engine.threads_for(words);
        // Only many threads gain enough from sharing this.
        let threads = if threads > 2 { threads } else { 1 };
        let allocate = |&words: &u64| Buffer::zeroed(words, &engine.budget);
        let fresh = engine.pool.map(threads, rotation.fresh.iter().collect(), allocate);
        let mut fresh: Vec<Buffer> = fresh.into_iter().collect::<Result<_>>()?;
        if threads > 1 {
            touch_pages(&mut fresh, threads, engine);
        }
        self.buffers.add(fresh);
        Ok(())
    }

    /// Takes `grid` through the planned step, a wave of bands at a time, and adds its counts to `tally`. Returns the
    /// cell updates that this took.
    pub fn sweep_waves(&mut self, grid: &mut Grid, step: &Step, tally: &mut Tally, engine: &Engine) -> u64 {
        let Some((rotation, waves)) = self.rotation.take().zip(self.waves.take()) else {
            self.outline = Outline::default();
            return 0;
        };
        let blocks = BlockSweep::new(&waves.blocks, grid.words(), step, tally, engine);
        rotation.carry_out(grid, &mut self.buffers, |wave, old, new| {
            blocks.share_among_threads(&waves.blocks.cuts[waves.cuts[wave].clone()], waves.threads, old, new);
        });
        let swept_cells;
        (self.outline, swept_cells) = blocks.finish();
        swept_cells
    }
}

/// Makes the system supply the pages of `buffers` now. A block that met fresh pages would keep all other threads waiting.
fn touch_pages(buffers: &mut [Buffer], threads: usize, engine: &Engine) {
    const PAGE_WORDS: usize = 512;
    const JOB_WORDS: usize = 8 * PAGE_WORDS;
    let jobs = buffers.iter().map(|buffer| buffer.len()).sum::<usize>() / JOB_WORDS;
    let parts = buffers.iter_mut().flat_map(|buffer| buffer.chunks_mut(JOB_WORDS));
    engine.pool.for_each(threads.min(jobs), parts, |words| words.chunks_mut(PAGE_WORDS).for_each(|page| page[0] = 0));
}
