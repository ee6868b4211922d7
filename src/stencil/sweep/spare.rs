//! What the sweep keeps beside a patch from one visit to the next.

use super::bands::{Cover, Plan};
use super::findings::Findings;
use super::large::{Sweeper, Waves};
use super::outline::Outline;
use super::roll::{FreeList, Pace, Roll};
use super::visit::Visit;
use crate::backends::gpu::Gpu;
#[cfg(feature = "gpu")]
use crate::backends::gpu::offload::{self as gpu, GpuSweeper};
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;
use crate::stencil::grid::{Buffer, Grid};

/// A patch's second buffer, and what is known about its shape.
///
/// Each visit calls `rehearse`, perhaps more than once, and then `trim`, `provide` and `sweep`. They are apart
/// because all patches take each of these steps before any takes the next.
#[derive(Debug)]
pub(super) struct Spare {
    buffers: FreeList,
    pub outline: Outline,
    /// How the last visit was cut into bands.
    plan: Option<Plan>,
    /// `None` if the visit that is being prepared owns none of the patch's rows.
    next: Option<Rehearsed>,
}

#[derive(Debug)]
struct Rehearsed {
    roll: Roll,
    way: Way,
}

/// What sweeps the patch.
#[derive(Debug)]
enum Way {
    Cpu(Waves),
    #[cfg(feature = "gpu")]
    Gpu(gpu::Plan),
}

impl Spare {
    pub fn new(patch: &Patch) -> Spare {
        Spare { buffers: FreeList::default(), outline: patch.slices().collect(), plan: None, next: None }
    }

    pub fn bytes(&self) -> u64 {
        self.buffers.bytes()
    }

    /// Returns the bytes that it would then hold. It is for the `gpu`, if there is one.
    pub fn rehearse(
        &mut self,
        patch: &Patch,
        visit: &Visit,
        is_roomy: bool,
        gpu: Option<&Gpu>,
        engine: &Engine,
    ) -> u64 {
        self.next = None;
        let days = visit.days;
        let Some(region) = patch.extent().grown(days).in_rows(visit.owned.r) else { return self.bytes() };
        let cover = Cover { region, live: &self.outline, days, is_counted: !visit.counted.is_empty() };
        let pace = Pace { days, is_roomy };
        let old = patch.grid().slabs();
        let rehearse = |bands: &[_], waves: &mut dyn Iterator<Item = _>| {
            Roll::rehearse(bands, waves, pace, old, &self.buffers, &engine.tuning)
        };
        let (roll, way) = match gpu {
            #[cfg(feature = "gpu")]
            Some(gpu) => {
                let plan = gpu::Plan::of(&cover, visit, is_roomy, gpu, engine);
                (rehearse(&plan.bands, &mut plan.waves.iter().map(|wave| wave.bands.clone())), Way::Gpu(plan))
            }
            _ => {
                let waves =
                    Waves::of(&cover, visit, engine.threads_for(patch.words()), &mut self.plan, is_roomy, engine);
                let roll = rehearse(&waves.blocks.bands, &mut waves.bands());
                (roll, Way::Cpu(waves))
            }
        };
        let bytes_of = |sizes: &[u64]| sizes.iter().copied().map(Buffer::bytes_for).sum::<u64>();
        let bytes = self.bytes() - bytes_of(&roll.unused) + bytes_of(&roll.fresh);
        self.next = Some(Rehearsed { roll, way });
        bytes
    }

    /// If the rehearsed visit is for the GPU.
    #[cfg(feature = "gpu")]
    pub fn gpu_plan(&self) -> Option<&gpu::Plan> {
        match &self.next.as_ref()?.way {
            Way::Cpu(_) => None,
            Way::Gpu(plan) => Some(plan),
        }
    }

    /// Gives back the buffers that the rehearsed visit has no use for.
    pub fn trim(&mut self) {
        for &words in self.next.iter().flat_map(|next| &next.roll.unused) {
            drop(self.buffers.take(words));
        }
    }

    /// Allocates what the rehearsed visit lacks, for a patch of so many `words`.
    pub fn provide(&mut self, words: u64, engine: &Engine) -> Result<()> {
        let Some(Rehearsed { roll, .. }) = &self.next else { return Ok(()) };
        let threads = engine.threads_for(words);
        // Only many threads gain enough from sharing this.
        let threads = if threads > 2 { threads } else { 1 };
        let allocate = |&words: &u64| Buffer::zeroed(words, &engine.budget);
        let fresh = engine.pool.map(threads, roll.fresh.iter().collect(), allocate);
        let mut fresh: Vec<Buffer> = fresh.into_iter().collect::<Result<_>>()?;
        if threads > 1 {
            touch_pages(&mut fresh, threads, engine);
        }
        self.buffers.add(fresh);
        Ok(())
    }

    /// Takes `grid` through the visit, whose outline is then the new one.
    pub fn sweep(&mut self, grid: &mut Grid, visit: &Visit, findings: &mut Findings<'_>, engine: &Engine) {
        self.outline = match self.next.take() {
            None => Outline::default(),
            Some(Rehearsed { roll, way: Way::Cpu(waves) }) => {
                let sweeper = Sweeper::new(&waves.blocks, grid.words(), visit, &mut findings.tally, engine);
                roll.carry_out(grid, &mut self.buffers, |wave, old, new| {
                    sweeper.sweep(&waves.blocks.cuts[waves.cuts[wave].clone()], waves.threads, old, new);
                });
                let (outline, swept_cells) = sweeper.finish();
                *findings.swept_cells += swept_cells as f64;
                outline
            }
            #[cfg(feature = "gpu")]
            Some(Rehearsed { roll, way: Way::Gpu(plan) }) => {
                let Findings { black, outfit, swept_cells, .. } = findings;
                let sweeper = GpuSweeper { plan: &plan, visit, outline: &self.outline, outfit, black, engine };
                let (outline, cells) = sweeper.carry_out(&roll, grid, &mut self.buffers);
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
