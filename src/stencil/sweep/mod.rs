//! Takes a floor through one visit: small patches as stacks, the others in blocks over threads or on a GPU.

mod aside;
pub(crate) mod bands;
mod findings;
mod growth;
mod halo;
pub(crate) mod large;
mod layout;
mod memory;
pub(crate) mod outline;
mod pack;
mod patch;
mod prepared;
pub(crate) mod roll;
mod spare;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod visit;
mod watch;

use std::ops::Range;

#[cfg(feature = "gpu")]
use crate::backends::gpu::offload as gpu;
use crate::error::Result;
use crate::geometry::Extent;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, Patch, State};
use crate::stencil::kernel::Logic;
pub(crate) use growth::{Footprint, Growth, Sides};
pub(crate) use pack::Pack;
pub(crate) use patch::SweptPatch;
pub(crate) use visit::{Breadth, Schedule, Visit, unmeasured_seconds_a_day};
use watch::Watch;

/// A floor with its second buffers. It owns the floor, so that no change can leave those untrue.
#[derive(Debug)]
pub(crate) struct Sweep {
    rule: Rule,
    logic: Logic,
    day: u64,
    /// No tile is black in two of them.
    patches: Vec<SweptPatch>,
    /// On a torus all patches make one part, and their own watches are not used.
    torus_watch: Watch,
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
            patches: floor.into_patches().into_iter().map(SweptPatch::from).collect(),
            torus_watch: Watch::default(),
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
        self.torus_watch = Watch::default();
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

    pub fn patches(&self) -> &[SweptPatch] {
        &self.patches
    }

    /// None of their tiles may be black already.
    pub fn add(&mut self, patches: impl IntoIterator<Item = Patch>) {
        self.patches.extend(patches.into_iter().map(SweptPatch::from));
    }

    /// The last patches take their places.
    pub fn remove(&mut self, patches: Range<usize>) {
        patches.rev().for_each(|index| drop(self.patches.swap_remove(index)));
    }

    /// Gives the second buffers of these patches back, until their next visit.
    pub fn drop_spares(&mut self, patches: Range<usize>) {
        #[cfg(feature = "gpu")]
        if patches.len() == self.patches.len() {
            self.outfit.trim(None, 0);
        }
        self.patches[patches].iter_mut().for_each(|swept| swept.spare = None);
    }

    /// The memory that the floor and its second buffers take.
    pub fn bytes(&self) -> u64 {
        let bytes = self.patches.iter().map(SweptPatch::bytes);
        #[cfg(feature = "gpu")]
        let bytes = bytes.chain([self.outfit.bytes()]);
        bytes.sum()
    }

    /// Fails, once, if a visit had to be finished in another way than it was begun, as when a GPU fails. The floor
    /// is whole.
    pub fn check(&mut self) -> Result<()> {
        #[cfg(feature = "gpu")]
        if let Some(error) = self.outfit.failure.take() {
            return Err(error);
        }
        Ok(())
    }

    pub fn breadth(&self, engine: &Engine) -> Breadth {
        let width = |swept: &SweptPatch| {
            let height = swept.extent().r.len();
            height.min(64 * swept.patch.words() / height)
        };
        let widest = || self.patches.iter().filter(|swept| swept.is_for_gpu(engine)).map(width).max();
        let largest = self.patches.iter().max_by_key(|swept| swept.patch.words()).map(SweptPatch::extent);
        Breadth {
            side: largest.map_or(0, |extent| extent.q.len().min(extent.r.len())),
            gpu_width: engine.gpu.as_ref().and_then(|_| widest()),
            has_gpu: engine.gpu.is_some(),
        }
    }

    pub fn footprint(&self) -> Footprint {
        Footprint::of_swept(self.day, self.patches.iter())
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
    pub fn watch(&mut self, part: Range<usize>, engine: &Engine) -> Option<u64> {
        if self.rule.torus().is_some() {
            return self.torus_watch.look(&self.patches, self.day, engine);
        }
        let SweptPatch { patch, watch, .. } = &mut self.patches[part.start];
        watch.look(std::slice::from_ref(patch), self.day, engine)
    }

    /// Hexagons around the black tiles, each of few rows, as far as those are known.
    pub fn outline(&self) -> impl Iterator<Item = Extent> {
        const SLICES: u64 = 32;
        let slices = self.patches.iter().flat_map(|swept| {
            let known = swept.spare.as_ref().map_or(&[][..], |spare| spare.outline.slices());
            known.iter().copied().chain(swept.patch.slices().filter(|_| known.is_empty()))
        });
        slices.flat_map(|slice| {
            slice.r.pieces((slice.r.len() / SLICES).max(512) as usize).filter_map(move |rows| slice.in_rows(rows))
        })
    }
}
