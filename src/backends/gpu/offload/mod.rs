//! Sweeps a patch on a GPU, and checks the GPU's work.
//!
//! The host keeps the floor and its double buffer. It gives up no old slab until all work on the wave that replaces
//! it is accounted for, and the CPU has confirmed a window of that wave.
//!
//! If the GPU fails or is wrong, the CPU sweeps that whole wave and the rest of the step. So the floor is whole
//! afterwards, and the error is reported before the next step.

mod accelerator;
mod aside;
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
use crate::geometry::{Extent, Span, Window};
use crate::stencil::engine::Engine;
use crate::stencil::grid::{Frame, Grid, Slab, slabs_in};
use crate::stencil::sweep::Step;
use crate::stencil::sweep::outline::Outline;
use crate::stencil::sweep::rotation::{FreeList, Rotation};
pub(crate) use accelerator::Offload;
use pipeline::BusPipeline;
use plan::GpuPlan;
use readback::Readback;
use recheck::Rechecker;

/// The memory that all patches of a floor share during a step.
#[derive(Debug, Default)]
struct Buffers {
    /// The buffers on the GPU. They are dropped after a failure.
    workspace: Option<Box<Workspace>>,
    rechecker: Option<Rechecker>,
    pub failure: Option<Error>,
}

/// What one wave reads.
#[derive(Clone, Copy)]
struct WaveWork<'a> {
    step: &'a Step,
    /// The patch's outline before the step.
    outline: &'a Outline,
    old: &'a [Slab],
    gpu: &'a Gpu,
    engine: &'a Engine,
}

/// A patch's step, which is given its waves in turn.
struct PatchStep<'a> {
    pub plan: &'a GpuPlan,
    pub step: &'a Step,
    /// The patch's outline before the step.
    pub outline: &'a Outline,
    pub buffers: &'a mut Buffers,
    pub gpu: &'a Gpu,
    /// For each counted day, what the patch's counts are added to.
    pub black: &'a mut [u64],
    pub engine: &'a Engine,
}

/// The smallest hexagon around a window.
fn extent_of(Window { q, r }: Window) -> Extent {
    Extent { q, r, s: Span::new(q.low + r.low, q.high + r.high) }
}

impl Buffers {
    pub fn bytes(&self) -> u64 {
        let workspace = self.workspace.as_ref().map_or(0, |workspace| workspace.bytes());
        workspace + self.rechecker.as_ref().map_or(0, |rechecker| Rechecker::bytes_for(rechecker.days))
    }

    /// Gives back what is not of the size that a step of `days` needs.
    pub fn trim(&mut self, sizes: Option<Sizes>, days: usize) {
        self.workspace.take_if(|workspace| Some(workspace.sizes) != sizes);
        self.rechecker.take_if(|rechecker| sizes.is_none() || rechecker.days != days);
    }

    /// Allocates what is lacking after [`Buffers::trim`].
    pub fn provide(&mut self, sizes: Sizes, days: usize, gpu: &Gpu, engine: &Engine) -> Result<()> {
        check_not_forked()?;
        if self.rechecker.is_none() {
            self.rechecker = Some(Rechecker::new(days, &engine.budget)?);
        }
        if self.workspace.is_none() {
            self.workspace = Some(Box::new(Workspace::new(gpu, sizes, &gpu.tuning, &engine.budget)?));
        }
        Ok(())
    }
}

impl PatchStep<'_> {
    /// Takes `grid` through the step, and returns its new outline.
    pub fn carry_out(mut self, rotation: Rotation, grid: &mut Grid, back_buffers: &mut FreeList) -> Outline {
        let mut slices = Vec::new();
        let mut slabs = rotation.start(grid, back_buffers);
        while let Some((wave, old, new)) = slabs.next_wave() {
            slices.extend(self.sweep_wave(wave, old, new));
        }
        *grid = slabs.finish();
        let outline = Outline::from_iter(slices);

        let owned_area =
            |outline: &Outline| outline.extent()?.within(self.step.owned).map(|extent| extent.area() as f64);
        let areas: f64 = [self.outline, &outline].into_iter().filter_map(owned_area).sum();
        if self.buffers.workspace.is_some() {
            self.gpu.work().cell_updates += self.step.days as f64 * areas / 2.0;
        }
        outline
    }

    /// Writes the last slabs of `new`, and returns the extent of the black tiles in each that has any.
    fn sweep_wave(&mut self, wave: usize, old: &[Slab], new: &mut [Slab]) -> Vec<Extent> {
        let PatchStep { plan, step, outline, gpu, engine, .. } = *self;
        let work = WaveWork { step, outline, old, gpu, engine };
        let wave = &plan.waves[wave];
        let first = slabs_in(new, plan.bands[wave.bands.start].rows).start;
        let slabs = &mut new[first..];
        let Buffers { workspace, rechecker, failure } = &mut *self.buffers;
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
        let piped = BusPipeline { work: self, workspace, readback }.run(blocks, recheck);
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
