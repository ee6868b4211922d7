//! What the sweep keeps beside a patch from one step to the next.

use super::bands::{BandPlan, Cover};
use super::blocks::{Sweeper, Waves};
use super::outline::Outline;
use super::results::StepResults;
use super::rotation::{FreeList, Rotation, RotationOptions};
use super::step::Step;
use crate::backends::gpu::Gpu;
#[cfg(feature = "gpu")]
use crate::backends::gpu::offload::{self as gpu, GpuSweeper};
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;
use crate::stencil::grid::{Buffer, Grid};

/// A patch's second buffer, and what is known about its shape.
///
/// Each step calls `plan`, perhaps more than once, and then `trim`, `provide` and `sweep`. They are apart
/// because all patches take each of these steps before any takes the next.
#[derive(Debug)]
pub(super) struct BackBuffer {
    buffers: FreeList,
    pub outline: Outline,
    /// How the last step was cut into bands.
    plan: Option<BandPlan>,
    /// `None` if the step that is being prepared owns none of the patch's rows.
    next: Option<PlannedStep>,
}

#[derive(Debug)]
struct PlannedStep {
    rotation: Rotation,
    way: Way,
}

/// What sweeps the patch.
#[derive(Debug)]
enum Way {
    Cpu(Waves),
    #[cfg(feature = "gpu")]
    Gpu(gpu::GpuPlan),
}

impl BackBuffer {
    pub fn new(patch: &Patch) -> BackBuffer {
        BackBuffer { buffers: FreeList::default(), outline: patch.slices().collect(), plan: None, next: None }
    }

    pub fn bytes(&self) -> u64 {
        self.buffers.bytes()
    }

    /// Returns the bytes that it would then hold. It is for the `gpu`, if there is one.
    pub fn plan(&mut self, patch: &Patch, step: &Step, is_roomy: bool, gpu: Option<&Gpu>, engine: &Engine) -> u64 {
        self.next = None;
        let days = step.days;
        let Some(region) = patch.extent().grown(days).in_rows(step.owned.r) else { return self.bytes() };
        let cover = Cover { region, live: &self.outline, days, is_counted: !step.counted.is_empty() };
        let pace = RotationOptions { days, is_roomy };
        let old = patch.grid().slabs();
        let plan = |bands: &[_], waves: &mut dyn Iterator<Item = _>| {
            Rotation::plan(bands, waves, pace, old, &self.buffers, &engine.tuning)
        };
        let (rotation, way) = match gpu {
            #[cfg(feature = "gpu")]
            Some(gpu) => {
                let plan = gpu::GpuPlan::of(&cover, step, is_roomy, gpu, engine);
                (plan(&plan.bands, &mut plan.waves.iter().map(|wave| wave.bands.clone())), Way::Gpu(plan))
            }
            _ => {
                let waves =
                    Waves::of(&cover, step, engine.threads_for(patch.words()), &mut self.plan, is_roomy, engine);
                let rotation = plan(&waves.blocks.bands, &mut waves.bands());
                (rotation, Way::Cpu(waves))
            }
        };
        let bytes_of = |sizes: &[u64]| sizes.iter().copied().map(Buffer::bytes_for).sum::<u64>();
        let bytes = self.bytes() - bytes_of(&rotation.unused) + bytes_of(&rotation.fresh);
        self.next = Some(PlannedStep { rotation, way });
        bytes
    }

    /// If the planned step is for the GPU.
    #[cfg(feature = "gpu")]
    pub fn gpu_plan(&self) -> Option<&gpu::GpuPlan> {
        match &self.next.as_ref()?.way {
            Way::Cpu(_) => None,
            Way::Gpu(plan) => Some(plan),
        }
    }

    /// Gives back the buffers that the planned step has no use for.
    pub fn trim(&mut self) {
        for &words in self.next.iter().flat_map(|next| &next.rotation.unused) {
            drop(self.buffers.take(words));
        }
    }

    /// Allocates what the planned step lacks, for a patch of so many `words`.
    pub fn provide(&mut self, words: u64, engine: &Engine) -> Result<()> {
        let Some(PlannedStep { rotation, .. }) = &self.next else { return Ok(()) };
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

    /// Takes `grid` through the step, whose outline is then the new one.
    pub fn sweep(&mut self, grid: &mut Grid, step: &Step, results: &mut StepResults<'_>, engine: &Engine) {
        self.outline = match self.next.take() {
            None => Outline::default(),
            Some(PlannedStep { rotation, way: Way::Cpu(waves) }) => {
                let sweeper = Sweeper::new(&waves.blocks, grid.words(), step, &mut results.tally, engine);
                rotation.carry_out(grid, &mut self.buffers, |wave, old, new| {
                    sweeper.sweep(&waves.blocks.cuts[waves.cuts[wave].clone()], waves.threads, old, new);
                });
                let (outline, swept_cells) = sweeper.finish();
                *results.swept_cells += swept_cells as f64;
                outline
            }
            #[cfg(feature = "gpu")]
            Some(PlannedStep { rotation, way: Way::Gpu(plan) }) => {
                let StepResults { black, outfit, swept_cells, .. } = results;
                let sweeper = GpuSweeper { plan: &plan, step, outline: &self.outline, outfit, black, engine };
                let (outline, cells) = sweeper.carry_out(&rotation, grid, &mut self.buffers);
                **swept_cells += cells;
                outline
            }
        };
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
