//! Sweeps a patch on a GPU, and does not take its word for it.
//!
//! The host keeps the floor, and its double buffer rolls as ever. No old slab is given up until all work
//! on the wave that replaces it is accounted for, and the CPU has confirmed a window of it.
//!
//! If the GPU fails, or is wrong, the CPU sweeps that whole wave
//! and the rest of the visit. So the floor is whole afterwards, and the error waits for the next step.

mod check;
mod harvest;
mod plan;
mod relay;
mod retrace;
#[cfg(test)]
pub(crate) mod tests;

use itertools::Itertools;

use crate::backends::gpu::{Gpu, Sizes, Workspace, check_not_forked};
use crate::error::{Error, Result};
use crate::geometry::Extent;
use crate::stencil::engine::Engine;
use crate::stencil::grid::{Frame, Grid, Slab, slabs_in};
use crate::stencil::sweep::Visit;
use crate::stencil::sweep::outline::Outline;
use crate::stencil::sweep::roll::{FreeList, Roll};
use harvest::Harvest;
pub(crate) use plan::Plan;
use relay::Relay;
use retrace::Retracer;

/// What a floor keeps for its visits on a GPU, beside its patches' spares.
#[derive(Debug, Default)]
pub(crate) struct Outfit {
    /// There is none after a failure.
    workspace: Option<Box<Workspace>>,
    retracer: Option<Retracer>,
    pub failure: Option<Error>,
}

/// What one wave reads.
#[derive(Clone, Copy)]
struct WaveWork<'a> {
    visit: &'a Visit,
    /// As it was before the visit.
    outline: &'a Outline,
    old: &'a [Slab],
    gpu: &'a Gpu,
    engine: &'a Engine,
}

/// A patch's visit, which is given its waves in turn.
pub(crate) struct GpuSweeper<'a> {
    pub plan: &'a Plan,
    pub visit: &'a Visit,
    /// As it was before the visit.
    pub outline: &'a Outline,
    pub outfit: &'a mut Outfit,
    /// For each counted day, what the patch's counts are added to.
    pub black: &'a mut [u64],
    pub engine: &'a Engine,
}

/// The buffers that do for all of `plans`, unless there are none.
pub(crate) fn sizes_for<'a>(plans: impl Iterator<Item = &'a Plan>) -> Option<Sizes> {
    plans.map(|plan| plan.sizes).reduce(|a, b| Sizes {
        blocks: a.blocks.max(b.blocks),
        block_bytes: a.block_bytes.max(b.block_bytes),
        staging_bytes: a.staging_bytes.max(b.staging_bytes),
    })
}

impl Outfit {
    pub fn bytes(&self) -> u64 {
        let workspace = self.workspace.as_ref().map_or(0, |workspace| workspace.bytes());
        workspace + self.retracer.as_ref().map_or(0, |retracer| Retracer::bytes_for(retracer.days))
    }

    pub fn bytes_for(sizes: Option<Sizes>, visit: &Visit, engine: &Engine) -> u64 {
        let needs = sizes.zip(engine.gpu.as_ref());
        needs.map_or(0, |(sizes, gpu)| sizes.host_bytes(&gpu.adapter) + Retracer::bytes_for(visit.days))
    }

    /// Gives back what is not of the size that a visit of `days` needs.
    pub fn trim(&mut self, sizes: Option<Sizes>, days: usize) {
        self.workspace.take_if(|workspace| Some(workspace.sizes) != sizes);
        self.retracer.take_if(|retracer| sizes.is_none() || retracer.days != days);
    }

    /// After [`Outfit::trim`]: allocates what is lacking.
    pub fn provide(&mut self, sizes: Option<Sizes>, days: usize, engine: &Engine) -> Result<()> {
        let Some((sizes, gpu)) = sizes.zip(engine.gpu.as_ref()) else { return Ok(()) };
        check_not_forked()?;
        if self.retracer.is_none() {
            self.retracer = Some(Retracer::new(days, &engine.budget)?);
        }
        if self.workspace.is_none() {
            self.workspace = Some(Box::new(Workspace::new(gpu, sizes, &engine.tuning.gpu, &engine.budget)?));
        }
        Ok(())
    }
}

impl GpuSweeper<'_> {
    /// As [`Roll::carry_out`]. Returns the new outline, and the tiles that the GPU worked out, kept or not.
    pub fn carry_out(mut self, roll: &Roll, grid: &mut Grid, spares: &mut FreeList) -> (Outline, f64) {
        let gpu = self.engine.gpu.as_ref().expect("there is no plan without one");
        let swept_before = gpu.work().swept_cells;
        let mut slices = Vec::new();
        roll.carry_out(grid, spares, |wave, old, new| slices.extend(self.sweep(wave, old, new, gpu)));
        let outline = Outline::from_iter(slices);

        let owned_area =
            |outline: &Outline| outline.extent()?.within(self.visit.owned).map(|extent| extent.area() as f64);
        let areas: f64 = [self.outline, &outline].into_iter().filter_map(owned_area).sum();
        let mut work = gpu.work();
        if self.outfit.workspace.is_some() {
            work.cell_updates += self.visit.days as f64 * areas / 2.0;
        }
        (outline, work.swept_cells - swept_before)
    }

    /// Writes the last slabs of `new`, and returns the extent of the black tiles in each that has any.
    fn sweep(&mut self, wave: usize, old: &[Slab], new: &mut [Slab], gpu: &Gpu) -> Vec<Extent> {
        let GpuSweeper { plan, visit, outline, engine, .. } = *self;
        let work = WaveWork { visit, outline, old, gpu, engine };
        let wave = &plan.waves[wave];
        let first = slabs_in(new, plan.bands[wave.bands.start].rows).start;
        let slabs = &mut new[first..];
        let Outfit { workspace, retracer, failure } = &mut *self.outfit;
        let retracer = retracer.as_mut().expect("it has been provided");

        if let Some(sound) = workspace {
            let mut harvest = Harvest::new(slabs, visit, engine);
            match work.on_gpu(&wave.blocks, sound, retracer, &mut harvest) {
                Ok(counts) => {
                    self.black.iter_mut().zip(counts).for_each(|(sum, black)| *sum += black);
                    return harvest.extents.into_iter().flatten().collect();
                }
                Err(error) => {
                    *failure = Some(error);
                    *workspace = None;
                }
            }
        }
        let mut harvest = Harvest::new(slabs, visit, engine);
        work.on_cpu(&plan.bands[wave.bands.clone()], retracer, &mut harvest, self.black);
        harvest.extents.into_iter().flatten().collect()
    }
}

impl WaveWork<'_> {
    /// Returns the counts. After an error, what `harvest` has been given means nothing.
    fn on_gpu(
        self,
        blocks: &[Frame],
        workspace: &mut Workspace,
        retracer: &mut Retracer,
        harvest: &mut Harvest<'_>,
    ) -> Result<Vec<u64>> {
        let WaveWork { visit, outline, old, gpu, engine } = self;
        let window = check::window(blocks, outline, visit, &mut fastrand::Rng::new());
        let mut expected = Vec::new();
        workspace.start_wave(visit.days);
        let retrace = || expected = retracer.retrace(window, old, visit, &mut [], engine);
        let relayed = Relay { work: self, workspace, harvest }.run(blocks, retrace);
        let difference = check::first_difference(window, visit, [harvest.slabs, &expected]);
        retracer.recycle(expected);
        relayed?;

        let counts = workspace.end_wave(visit.days)?;
        gpu.work().checks += 1;
        let wrong = |what: String| gpu.adapter.error(format_args!("is not to be trusted: {what}"));
        match (difference, counts.last().copied(), *harvest.black.get_mut()) {
            (Some(tile), ..) => return Err(wrong(format!("it and the CPU differ on tile {},{}", tile.q, tile.r))),
            (_, Some(counted), black) if counted != black => {
                return Err(wrong(format!("it counted {counted} black tiles where there are {black}")));
            }
            _ => {}
        }
        Ok(visit.counted.iter().map(|day| counts[day - 1]).collect())
    }

    fn on_cpu(self, bands: &[Frame], retracer: &mut Retracer, harvest: &mut Harvest<'_>, black: &mut [u64]) {
        let side = Retracer::side(self.visit.days) as usize;
        let wave = bands.iter().copied().reduce(Frame::union).expect("a wave has a band");
        for rows in wave.rows.pieces(side) {
            let slots = harvest.parts_in(Frame { rows, ..wave }).reduce(Frame::union).map(|frame| frame.slots);
            for slots in slots.into_iter().flat_map(|slots| slots.pieces(side / 64)) {
                let window = Frame { rows, slots };
                let retraced = retracer.retrace(window, self.old, self.visit, black, self.engine);
                for slab in &retraced {
                    let parts = harvest.parts_in(Frame { slots, ..slab.frame() });
                    harvest.take(parts.map(|part| (part, slab.view_of(part))).collect_vec(), 1);
                }
                retracer.recycle(retraced);
            }
        }
    }
}
