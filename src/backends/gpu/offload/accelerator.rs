//! A floor's steps on a GPU: which steps it takes, how long they are, and their memory.

use super::aside::Aside;
use super::recheck::Rechecker;
use super::{Buffers, GpuPlan, PatchStep};
use crate::backends::gpu::{Gpu, MAX_GPU_STEP_DAYS, Sizes};
use crate::error::{ErrorKind, Result};
use crate::stencil::engine::Engine;
use crate::stencil::sweep::bands::Cover;
use crate::stencil::sweep::outline::Outline;
use crate::stencil::sweep::rotation::RotationOptions;
use crate::stencil::sweep::step::{MAX_STEP_SECONDS, stretched};
use crate::stencil::sweep::{Accelerator, ActivePatch, Step, StepOutcome};

/// A shorter step would keep a card waiting for the bus, so none is shortened below this for a cancellation's sake.
const MIN_DAYS_OVER_A_BUS: u64 = 1536;

/// What one floor keeps for its steps on a GPU.
#[derive(Debug)]
pub(crate) struct Offload {
    gpu: Gpu,
    buffers: Buffers,
    /// The prepared step's plan for each patch. `None` where this process owns none of the patch's rows.
    plans: Vec<Option<GpuPlan>>,
    aside: Option<Aside>,
}

impl Offload {
    pub fn new(gpu: Gpu) -> Offload {
        Offload { gpu, buffers: Buffers::default(), plans: Vec::new(), aside: None }
    }

    fn allocate(&mut self, patches: &mut Vec<ActivePatch>, step: &Step, engine: &Engine) -> Result<bool> {
        self.aside = Some(Aside::take(patches, self.gpu.tuning.min_words, step, engine)?);
        step.join_patches(patches, engine)?;
        if !engine.budget.allows(self.plan(patches, step, true, engine)) {
            if !step.is_long() {
                return Ok(false);
            }
            engine.budget.check(self.plan(patches, step, false, engine))?;
        }
        // Memory is freed before any is allocated, so that no more is ever taken than before or afterwards.
        let sizes = self.sizes();
        self.buffers.trim(sizes, step.days);
        patches.iter_mut().for_each(|active| active.with_back_buffer().1.trim());
        for (patch, back_buffer) in patches.iter_mut().map(ActivePatch::with_back_buffer) {
            back_buffer.provide(engine.threads_for(patch.words()), engine)?;
        }
        sizes.map_or(Ok(()), |sizes| self.buffers.provide(sizes, step.days, &self.gpu, engine))?;
        Ok(true)
    }

    /// Plans every patch's step, and returns how many more bytes the plans need than are held now.
    fn plan(&mut self, patches: &mut [ActivePatch], step: &Step, is_roomy: bool, engine: &Engine) -> u64 {
        self.plans.clear();
        let mut held = self.buffers.bytes();
        let mut needed: u64 = 0;
        for (patch, back_buffer) in patches.iter_mut().map(ActivePatch::with_back_buffer) {
            back_buffer.rotation = None;
            let cover = Cover::of(patch, &back_buffer.outline, step);
            let plan = cover.map(|cover| GpuPlan::of(&cover, step, is_roomy, &self.gpu, engine));
            if let Some(plan) = &plan {
                held += back_buffer.bytes();
                let waves = plan.waves.iter().map(|wave| wave.bands.clone());
                let options = RotationOptions { days: step.days, is_roomy };
                needed = needed.saturating_add(back_buffer.plan_rotation(patch, &plan.bands, waves, options, engine));
            }
            self.plans.push(plan);
        }
        let buffers = self.sizes().map(|sizes| sizes.host_bytes(&self.gpu.adapter) + Rechecker::bytes_for(step.days));
        needed.saturating_add(buffers.unwrap_or(0)).saturating_sub(held)
    }

    /// The sizes of buffers that do for all plans, unless there are none.
    fn sizes(&self) -> Option<Sizes> {
        self.plans.iter().flatten().map(|plan| plan.sizes).reduce(|a, b| Sizes {
            blocks: a.blocks.max(b.blocks),
            block_bytes: a.block_bytes.max(b.block_bytes),
            staging_bytes: a.staging_bytes.max(b.staging_bytes),
        })
    }
}

impl Accelerator for Offload {
    fn width(&self, patches: &[ActivePatch]) -> Option<u64> {
        let mean_width_or_height = |active: &ActivePatch| {
            let height = active.extent().r.len();
            height.min(64 * active.patch.words() / height)
        };
        patches.iter().filter(|active| active.patch.words() > self.gpu.tuning.min_words).map(mean_width_or_height).max()
    }

    fn step_days(&self, width: u64, days_left: u64, seconds_a_day: f64) -> usize {
        let tuning = &self.gpu.tuning;
        let shortest = if self.gpu.adapter.shares_memory() { 1 } else { MIN_DAYS_OVER_A_BUS };
        let longest = ((MAX_STEP_SECONDS / seconds_a_day) as u64).max(shortest);
        let days = stretched(tuning.best_step_days(width), MAX_GPU_STEP_DAYS, days_left).min(longest);
        tuning.step_days.map_or(days, |days| days_left.min(days as u64)) as usize
    }

    fn prepare(&mut self, patches: &mut Vec<ActivePatch>, step: &Step, engine: &Engine) -> Result<bool> {
        if !step.is_long() && self.width(patches).is_none() {
            return Ok(false);
        }
        match self.allocate(patches, step, engine) {
            // The CPU needs less memory, so a floor reaches the same last day with a GPU as without.
            Err(error) if error.kind() == ErrorKind::Memory && !step.is_long() => Ok(false),
            prepared => prepared,
        }
    }

    fn run(&mut self, patches: &mut Vec<ActivePatch>, step: &Step, engine: &Engine) -> StepOutcome {
        let Aside { after, mut black, .. } = self.aside.take().expect("the step has been prepared");
        let swept_before = self.gpu.work().swept_cells;
        let mut plans = std::mem::take(&mut self.plans).into_iter();
        patches.retain_mut(|active| {
            let (patch, back_buffer) = active.with_back_buffer();
            let planned = plans.next().flatten().zip(back_buffer.rotation.take());
            patch.rewrite(|grid| {
                back_buffer.outline = planned.map_or_else(Outline::default, |(plan, rotation)| {
                    let (gpu, buffers, outline) = (&self.gpu, &mut self.buffers, &back_buffer.outline);
                    let patch_step = PatchStep { plan: &plan, step, outline, buffers, black: &mut black, gpu, engine };
                    patch_step.carry_out(rotation, grid, &mut back_buffer.buffers)
                });
                back_buffer.outline.extent()
            })
        });
        let swept_cells = self.gpu.work().swept_cells - swept_before + after.swept_cells();
        patches.extend(after.into_patches());
        StepOutcome { black, swept_cells, failure: self.buffers.failure.take() }
    }

    fn release(&mut self, patches: &mut Vec<ActivePatch>) {
        patches.extend(self.aside.take().into_iter().flat_map(|aside| aside.before));
        self.plans.clear();
        self.buffers = Buffers::default();
    }

    fn bytes(&self) -> u64 {
        self.buffers.bytes()
    }
}
