//! Sweeps a patch on a GPU, and does not take its word for it.
//!
//! The host keeps the floor, and its double buffer rolls as ever. No old slab is given up until all work
//! on the wave that replaces it is accounted for, and the CPU has confirmed a window of it.
//!
//! If the GPU fails, or is wrong, the CPU sweeps that whole wave
//! and the rest of the step. So the floor is whole afterwards, and the error waits for the next step.

mod check;
mod pipeline;
mod plan;
mod readback;
mod recheck;
#[cfg(test)]
pub(crate) mod tests;

use itertools::Itertools;

use crate::backends::gpu::{Gpu, Sizes, Workspace, check_not_forked};
use crate::error::{Error, Result};
use crate::geometry::Extent;
use crate::stencil::engine::Engine;
use crate::stencil::grid::{Frame, Grid, Slab, slabs_in};
use crate::stencil::sweep::Step;
use crate::stencil::sweep::outline::Outline;
use crate::stencil::sweep::rotation::{FreeList, Rotation};
use pipeline::Pipeline;
pub(crate) use plan::GpuPlan;
use readback::Readback;
use recheck::Rechecker;

/// What a floor keeps for its steps on a GPU, beside its patches' back_buffers.
#[derive(Debug, Default)]
pub(crate) struct Outfit {
    /// There is none after a failure.
    workspace: Option<Box<Workspace>>,
    rechecker: Option<Rechecker>,
    pub failure: Option<Error>,
}

/// What one wave reads.
#[derive(Clone, Copy)]
struct WaveWork<'a> {
    step: &'a Step,
    /// As it was before the step.
    outline: &'a Outline,
    old: &'a [Slab],
    gpu: &'a Gpu,
    engine: &'a Engine,
}

/// A patch's step, which is given its waves in turn.
pub(crate) struct GpuSweeper<'a> {
    pub plan: &'a GpuPlan,
    pub step: &'a Step,
    /// As it was before the step.
    pub outline: &'a Outline,
    pub outfit: &'a mut Outfit,
    /// For each counted day, what the patch's counts are added to.
    pub black: &'a mut [u64],
    pub engine: &'a Engine,
}

/// The buffers that do for all of `plans`, unless there are none.
pub(crate) fn sizes_for<'a>(plans: impl Iterator<Item = &'a GpuPlan>) -> Option<Sizes> {
    plans.map(|plan| plan.sizes).reduce(|a, b| Sizes {
        blocks: a.blocks.max(b.blocks),
        block_bytes: a.block_bytes.max(b.block_bytes),
        staging_bytes: a.staging_bytes.max(b.staging_bytes),
    })
}

impl Outfit {
    pub fn bytes(&self) -> u64 {
        let workspace = self.workspace.as_ref().map_or(0, |workspace| workspace.bytes());
        workspace + self.rechecker.as_ref().map_or(0, |rechecker| Rechecker::bytes_for(rechecker.days))
    }

    pub fn bytes_for(sizes: Option<Sizes>, step: &Step, engine: &Engine) -> u64 {
        let needs = sizes.zip(engine.gpu.as_ref());
        needs.map_or(0, |(sizes, gpu)| sizes.host_bytes(&gpu.adapter) + Rechecker::bytes_for(step.days))
    }

    /// Gives back what is not of the size that a step of `days` needs.
    pub fn trim(&mut self, sizes: Option<Sizes>, days: usize) {
        self.workspace.take_if(|workspace| Some(workspace.sizes) != sizes);
        self.rechecker.take_if(|rechecker| sizes.is_none() || rechecker.days != days);
    }

    /// After [`Outfit::trim`]: allocates what is lacking.
    pub fn provide(&mut self, sizes: Option<Sizes>, days: usize, engine: &Engine) -> Result<()> {
        let Some((sizes, gpu)) = sizes.zip(engine.gpu.as_ref()) else { return Ok(()) };
        check_not_forked()?;
        if self.rechecker.is_none() {
            self.rechecker = Some(Rechecker::new(days, &engine.budget)?);
        }
        if self.workspace.is_none() {
            self.workspace = Some(Box::new(Workspace::new(gpu, sizes, &engine.tuning.gpu, &engine.budget)?));
        }
        Ok(())
    }
}

impl GpuSweeper<'_> {
    /// As [`Rotation::carry_out`]. Returns the new outline, and the tiles that the GPU worked out, kept or not.
    pub fn carry_out(mut self, rotation: &Rotation, grid: &mut Grid, back_buffers: &mut FreeList) -> (Outline, f64) {
        let gpu = self.engine.gpu.as_ref().expect("there is no plan without one");
        let swept_before = gpu.work().swept_cells;
        let mut slices = Vec::new();
        rotation.carry_out(grid, back_buffers, |wave, old, new| slices.extend(self.sweep(wave, old, new, gpu)));
        let outline = Outline::from_iter(slices);

        let owned_area =
            |outline: &Outline| outline.extent()?.within(self.step.owned).map(|extent| extent.area() as f64);
        let areas: f64 = [self.outline, &outline].into_iter().filter_map(owned_area).sum();
        let mut work = gpu.work();
        if self.outfit.workspace.is_some() {
            work.cell_updates += self.step.days as f64 * areas / 2.0;
        }
        (outline, work.swept_cells - swept_before)
    }

    /// Writes the last slabs of `new`, and returns the extent of the black tiles in each that has any.
    fn sweep(&mut self, wave: usize, old: &[Slab], new: &mut [Slab], gpu: &Gpu) -> Vec<Extent> {
        let GpuSweeper { plan, step, outline, engine, .. } = *self;
        let work = WaveWork { step, outline, old, gpu, engine };
        let wave = &plan.waves[wave];
        let first = slabs_in(new, plan.bands[wave.bands.start].rows).start;
        let slabs = &mut new[first..];
        let Outfit { workspace, rechecker, failure } = &mut *self.outfit;
        let rechecker = rechecker.as_mut().expect("it has been provided");

        if let Some(sound) = workspace {
            let mut readback = Readback::new(slabs, step, engine);
            match work.on_gpu(&wave.blocks, sound, rechecker, &mut readback) {
                Ok(counts) => {
                    self.black.iter_mut().zip(counts).for_each(|(sum, black)| *sum += black);
                    return readback.extents.into_iter().flatten().collect();
                }
                Err(error) => {
                    *failure = Some(error);
                    *workspace = None;
                }
            }
        }
        let mut readback = Readback::new(slabs, step, engine);
        work.on_cpu(&plan.bands[wave.bands.clone()], rechecker, &mut readback, self.black);
        readback.extents.into_iter().flatten().collect()
    }
}

impl WaveWork<'_> {
    /// Returns the counts. After an error, what `readback` has been given means nothing.
    fn on_gpu(
        self,
        blocks: &[Frame],
        workspace: &mut Workspace,
        rechecker: &mut Rechecker,
        readback: &mut Readback<'_>,
    ) -> Result<Vec<u64>> {
        let WaveWork { step, outline, old, gpu, engine } = self;
        let window = check::window(blocks, outline, step, &mut fastrand::Rng::new());
        let mut expected = Vec::new();
        workspace.start_wave(step.days);
        let recheck = || expected = rechecker.recheck(window, old, step, &mut [], engine);
        let piped = Pipeline { work: self, workspace, readback }.run(blocks, recheck);
        let difference = check::first_difference(window, step, [readback.slabs, &expected]);
        rechecker.recycle(expected);
        piped?;

        let counts = workspace.end_wave(step.days)?;
        gpu.work().checks += 1;
        let wrong = |what: String| gpu.adapter.error(format_args!("is not to be trusted: {what}"));
        match (difference, counts.last().copied(), *readback.black.get_mut()) {
            (Some(tile), ..) => return Err(wrong(format!("it and the CPU differ on tile {},{}", tile.q, tile.r))),
            (_, Some(counted), black) if counted != black => {
                return Err(wrong(format!("it counted {counted} black tiles where there are {black}")));
            }
            _ => {}
        }
        Ok(step.counted.iter().map(|day| counts[day - 1]).collect())
    }

    fn on_cpu(self, bands: &[Frame], rechecker: &mut Rechecker, readback: &mut Readback<'_>, black: &mut [u64]) {
        let side = Rechecker::side(self.step.days) as usize;
        let wave = bands.iter().copied().reduce(Frame::union).expect("a wave has a band");
        for rows in wave.rows.pieces(side) {
            let slots = readback.parts_in(Frame { rows, ..wave }).reduce(Frame::union).map(|frame| frame.slots);
            for slots in slots.into_iter().flat_map(|slots| slots.pieces(side / 64)) {
                let window = Frame { rows, slots };
                let rechecked = rechecker.recheck(window, self.old, self.step, black, self.engine);
                for slab in &rechecked {
                    let parts = readback.parts_in(Frame { slots, ..slab.frame() });
                    readback.take(parts.map(|part| (part, slab.view_of(part))).collect_vec(), 1);
                }
                rechecker.recycle(rechecked);
            }
        }
    }
}
