//! Takes a floor through one step: small patches as stacks, the others in blocks over threads or on a GPU.

mod aside;
mod back_buffer;
pub(crate) mod bands;
pub(crate) mod blocks;
mod detector;
mod growth;
mod halo;
mod layout;
mod memory;
pub(crate) mod outline;
mod pack;
mod patch;
mod prepared;
mod results;
pub(crate) mod rotation;
mod step;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;

use std::ops::Range;

#[cfg(feature = "gpu")]
use crate::backends::gpu::offload as gpu;
use crate::error::Result;
use crate::geometry::Extent;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, Patch, State};
use crate::stencil::kernel::Logic;
use detector::CycleDetector;
pub(crate) use growth::{Footprint, Growth, Sides};
pub(crate) use pack::Pack;
pub(crate) use patch::ActivePatch;
pub(crate) use step::{Breadth, Schedule, Step, unmeasured_seconds_a_day};

/// A floor with its second buffers. It owns the floor, so that no change can leave those untrue.
#[derive(Debug)]
pub(crate) struct Sweep {
    rule: Rule,
    logic: Logic,
    day: u64,
    /// No tile is black in two of them.
    patches: Vec<ActivePatch>,
    /// On a torus all patches make one part, and their own watches are not used.
    torus_detector: CycleDetector,
    days_swept: u64,
    /// The tiles worked out so far, with halos and padding.
    swept_cells: f64,
    #[cfg(feature = "gpu")]
    outfit: gpu::Outfit,
}

impl Sweep {
    pub fn new(State { floor, rule, day }: State) -> Sweep {
        Sweep {
            rule,
            logic: Logic::of(rule),
            day,
            patches: floor.into_patches().into_iter().map(ActivePatch::from).collect(),
            torus_detector: CycleDetector::default(),
            days_swept: 0,
            swept_cells: 0.0,
            #[cfg(feature = "gpu")]
            outfit: gpu::Outfit::default(),
        }
    }

    pub fn into_state(mut self) -> State {
        State::new(self.take_floor(), self.rule, self.day)
    }

    /// Leaves all tiles white.
    pub fn take_floor(&mut self) -> Floor {
        self.torus_detector = CycleDetector::default();
        Floor::of_patches(std::mem::take(&mut self.patches).into_iter().map(|swept| swept.patch).collect())
    }

    pub fn rule(&self) -> Rule {
        self.rule
    }

    pub fn day(&self) -> u64 {
        self.day
    }

    /// Without the days that were skipped.
    #[cfg(test)]
    pub fn days_swept(&self) -> u64 {
        self.days_swept
    }

    pub fn swept_cells(&self) -> f64 {
        self.swept_cells
    }

    pub fn patches(&self) -> &[ActivePatch] {
        &self.patches
    }

    /// None of their tiles may be black already.
    pub fn add(&mut self, patches: impl IntoIterator<Item = Patch>) {
        self.patches.extend(patches.into_iter().map(ActivePatch::from));
    }

    /// The last patches take their places.
    pub fn remove(&mut self, patches: Range<usize>) {
        patches.rev().for_each(|index| drop(self.patches.swap_remove(index)));
    }

    /// Gives the second buffers of these patches back, until their next step.
    pub fn drop_back_buffers(&mut self, patches: Range<usize>) {
        #[cfg(feature = "gpu")]
        if patches.len() == self.patches.len() {
            self.outfit.trim(None, 0);
        }
        self.patches[patches].iter_mut().for_each(|swept| swept.back_buffer = None);
    }

    /// The memory that the floor and its second buffers take.
    pub fn bytes(&self) -> u64 {
        let bytes = self.patches.iter().map(ActivePatch::bytes);
        #[cfg(feature = "gpu")]
        let bytes = bytes.chain([self.outfit.bytes()]);
        bytes.sum()
    }

    /// Fails, once, if a step had to be finished in another way than it was begun, as when a GPU fails. The floor
    /// is whole.
    pub fn check(&mut self) -> Result<()> {
        #[cfg(feature = "gpu")]
        if let Some(error) = self.outfit.failure.take() {
            return Err(error);
        }
        Ok(())
    }

    pub fn breadth(&self, engine: &Engine) -> Breadth {
        let width = |swept: &ActivePatch| {
            let height = swept.extent().r.len();
            height.min(64 * swept.patch.words() / height)
        };
        let widest = || self.patches.iter().filter(|swept| swept.is_for_gpu(engine)).map(width).max();
        let largest = self.patches.iter().max_by_key(|swept| swept.patch.words()).map(ActivePatch::extent);
        Breadth {
            side: largest.map_or(0, |extent| extent.q.len().min(extent.r.len())),
            gpu_width: engine.gpu.as_ref().and_then(|_| widest()),
            has_gpu: engine.gpu.is_some(),
        }
    }

    pub fn footprint(&self) -> Footprint {
        Footprint::of_active(self.day, self.patches.iter())
    }

    /// For days after which the tiles are known to be what they are now.
    pub fn skip(&mut self, days: u64) {
        self.day += days;
    }

    /// The patches of the part that ends before patch number `end`.
    pub fn part_before(&self, end: usize) -> Range<usize> {
        if self.rule.torus().is_some() { 0..end } else { end - 1..end }
    }

    /// Returns what is likely to be a multiple of the part's period, if it seems to have come round again.
    pub fn likely_period(&mut self, part: Range<usize>, engine: &Engine) -> Option<u64> {
        if self.rule.torus().is_some() {
            return self.torus_detector.look(&self.patches, self.day, engine);
        }
        let ActivePatch { patch, detector, .. } = &mut self.patches[part.start];
        detector.look(std::slice::from_ref(patch), self.day, engine)
    }

    /// Hexagons around the black tiles, each of few rows, as far as those are known.
    pub fn outline(&self) -> impl Iterator<Item = Extent> {
        const SLICES: u64 = 32;
        let slices = self.patches.iter().flat_map(|swept| {
            let known = swept.back_buffer.as_ref().map_or(&[][..], |back_buffer| back_buffer.outline.slices());
            known.iter().copied().chain(swept.patch.slices().filter(|_| known.is_empty()))
        });
        slices.flat_map(|slice| {
            slice.r.pieces((slice.r.len() / SLICES).max(512) as usize).filter_map(move |rows| slice.in_rows(rows))
        })
    }
}
