//! The second half of the double buffer: the memory into which a step writes a patch's new day.

use std::ops::Range;

use super::bands::{BandPlan, Cover};
use super::blocks::{BlockJob, BlockSweep};
use super::outline::Outline;
use super::rotation::{FreeList, Rotating, Rotation, RotationOptions};
use super::step::{Step, StepTotals};
use super::waves::{Room, Waves};
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;
use crate::stencil::grid::{Buffer, Frame, PAGE_WORDS, touch_pages};

/// One thread gets fewer fresh words than this in less time than it could lose by waiting for another.
const MIN_SHARED_WORDS: u64 = 24 << 10;

/// A patch's back buffer, and what is known about the patch's shape.
///
/// Each step calls `plan`, perhaps more than once, and then `trim`, `provide` and `start`. These are separate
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
    pub(super) waves: Option<Waves>,
}

impl BackBuffer {
    pub fn new(patch: &Patch) -> BackBuffer {
        let outline = patch.slices().collect();
        BackBuffer { buffers: FreeList::default(), outline, band_plan: None, rotation: None, waves: None }
    }

    pub fn bytes(&self) -> u64 {
        self.buffers.bytes()
    }

    /// Plans `step` for so many `threads`, and returns the bytes that the back buffer will then hold.
    pub(super) fn plan(&mut self, patch: &Patch, step: &Step, threads: usize, room: Room, engine: &Engine) -> u64 {
        self.rotation = None;
        let Some(cover) = Cover::of(patch, &self.outline, step) else { return self.bytes() };
        let waves = Waves::of(&cover, step, threads, &mut self.band_plan, room, engine);
        let options = RotationOptions { days: step.days, is_roomy: room == Room::Ample };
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

    /// Allocates what the planned step lacks, on so many `threads`.
    pub fn provide(&mut self, threads: usize, engine: &Engine) -> Result<()> {
        let Some(rotation) = &self.rotation else { return Ok(()) };
        let is_worth_sharing = rotation.fresh.iter().sum::<u64>() >= MIN_SHARED_WORDS;
        let threads = if is_worth_sharing { engine.pool.unless_crowded(threads) } else { 1 };
        let allocate = |&words: &u64| Buffer::zeroed(words, &engine.budget);
        let fresh = engine.pool.map(threads, rotation.fresh.iter().collect(), allocate);
        let mut fresh: Vec<Buffer> = fresh.into_iter().collect::<Result<_>>()?;
        if threads > 1 {
            touch_on_threads(&mut fresh, threads, engine);
        }
        self.buffers.add(fresh);
        Ok(())
    }

    /// Begins the planned step of `patch`. `None` if this process owns none of its rows.
    pub(super) fn start<'a>(
        &'a mut self,
        patch: &'a mut Patch,
        step: &'a Step,
        engine: &'a Engine,
    ) -> Option<PatchSweep<'a>> {
        let (rotation, waves) = self.rotation.take().zip(self.waves.as_ref())?;
        let blocks = BlockSweep::new(&waves.blocks, patch.grid().words(), step, engine);
        let slabs = rotation.start(patch.grid_mut(), &mut self.buffers);
        Some(PatchSweep { patch, outline: &mut self.outline, waves, blocks, slabs })
    }
}

/// A patch on its way through a step, from north to south.
pub(super) struct PatchSweep<'a> {
    patch: &'a mut Patch,
    outline: &'a mut Outline,
    waves: &'a Waves,
    blocks: BlockSweep<'a>,
    slabs: Rotating<'a>,
}

impl PatchSweep<'_> {
    /// The blocks of the next wave. They must all be run before this is called again.
    pub fn next_wave<'b>(&'b mut self) -> Option<impl ExactSizeIterator<Item = BlockJob<'b>> + Send + use<'b>> {
        let (wave, old, new) = self.slabs.next_wave()?;
        Some(self.blocks.jobs(&self.waves.blocks.cuts[self.waves.cuts[wave].clone()], old, new))
    }

    /// Gives the patch its new day, once there is no next wave. A patch that has turned white is left without slabs.
    pub fn finish(self, totals: &mut StepTotals) {
        let counted;
        (*self.outline, counted) = self.blocks.finish();
        totals.merge(&counted);
        let is_black = self.patch.rewrite(|grid| {
            let extent = self.outline.extent()?;
            *grid = self.slabs.finish();
            Some(extent)
        });
        totals.has_white_patches |= !is_black;
    }
}

/// Makes the system supply the pages of `buffers` now. A block that met fresh pages would keep all other threads waiting.
fn touch_on_threads(buffers: &mut [Buffer], threads: usize, engine: &Engine) {
    const JOB_WORDS: usize = 8 * PAGE_WORDS;
    let jobs = buffers.iter().map(|buffer| buffer.len()).sum::<usize>() / JOB_WORDS;
    let parts = buffers.iter_mut().flat_map(|buffer| buffer.chunks_mut(JOB_WORDS));
    engine.pool.for_each(threads.min(jobs), parts, touch_pages);
}
