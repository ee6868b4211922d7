//! Takes a floor through a step of several days, on rayon's threads.
//!
//! Start at `advance.rs`. A large patch is cut into bands of rows and those into blocks that fit the cache
//! (`bands.rs`). The threads take them from one queue (`queue.rs`), a wave at a time (`waves.rs`), and sweep them
//! (`blocks.rs`) into the back buffer (`back_buffer.rs`, `rotation.rs`).

mod accelerator;
mod advance;
mod back_buffer;
pub(crate) mod bands;
pub(crate) mod blocks;
mod detector;
mod growth;
mod halo;
mod memory;
pub(crate) mod outline;
mod pack;
mod patch;
mod prepare;
mod queue;
pub(crate) mod rotation;
pub(crate) mod step;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod waves;

use std::ops::Range;

use crate::error::{Error, Result};
use crate::geometry::Extent;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, Patch, State};
use crate::stencil::kernel::{Logic, MAX_STEP_DAYS};
pub(crate) use accelerator::{Accelerator, StepOutcome};
use detector::CycleDetector;
pub(crate) use detector::Suspect;
pub(crate) use growth::{Footprint, Growth, Sides};
pub(crate) use memory::PatchSize;
pub(crate) use pack::{NoRoom, Pack};
pub(crate) use patch::ActivePatch;
pub(crate) use step::{Schedule, Step, Widths, unmeasured_seconds_a_day};

/// A floor that is being simulated, with its back buffers. It owns the floor, so that no other code can change a tile
/// and leave the outlines untrue.
#[derive(Debug)]
pub(crate) struct Sweep {
    rule: Rule,
    logic: Logic,
    day: u64,
    /// No tile is black in two of them.
    patches: Vec<ActivePatch>,
    /// No two patches are fewer steps apart than this. It spares most steps the search for those that could touch.
    spacing: u64,
    /// On a torus all patches can meet, so one detector serves them all.
    torus_detector: CycleDetector,
    days_swept: u64,
    /// The tiles worked out so far, with halos and padding.
    swept_cells: f64,
    accelerator: Option<Box<dyn Accelerator>>,
    /// An accelerator's failure, until [`Sweep::check`] reports it.
    failure: Option<Error>,
}

impl Sweep {
    pub fn new(State { floor, rule, day }: State) -> Sweep {
        Sweep {
            rule,
            logic: Logic::of(rule),
            day,
            patches: floor.into_patches().into_iter().map(ActivePatch::from).collect(),
            spacing: 0,
            torus_detector: CycleDetector::default(),
            days_swept: 0,
            swept_cells: 0.0,
            accelerator: None,
            failure: None,
        }
    }

    pub fn with_accelerator(self, accelerator: Option<Box<dyn Accelerator>>) -> Sweep {
        Sweep { accelerator, ..self }
    }

    /// Goes on from `state` instead, and returns the state that it held.
    pub fn replace(&mut self, state: State) -> State {
        self.release_accelerator();
        let new = Sweep { swept_cells: self.swept_cells, accelerator: self.accelerator.take(), ..Sweep::new(state) };
        std::mem::replace(self, new).into_state()
    }

    /// Copies of `patches` as a floor of their own on day 0, for taking them through `step` apart from the others.
    pub fn of_copies(patches: &[&ActivePatch], step: &Step, engine: &Engine) -> Result<Sweep> {
        let copies = Floor::copy_of(patches, engine)?.into_patches();
        let patches = patches.iter().zip(copies).map(|(original, copy)| original.with_tiles(copy)).collect();
        let white = State::new(Floor::new(), step.rule.with_torus(None), 0);
        Ok(Sweep { patches, days_swept: step.days_swept_before, ..Sweep::new(white) })
    }

    pub fn into_patches(self) -> Vec<ActivePatch> {
        self.patches
    }

    fn release_accelerator(&mut self) {
        if let Some(accelerator) = &mut self.accelerator {
            accelerator.release(&mut self.patches);
        }
    }

    pub fn into_state(mut self) -> State {
        State::new(self.take_floor(), self.rule, self.day)
    }

    /// Takes the floor out, and leaves all tiles white.
    pub fn take_floor(&mut self) -> Floor {
        self.torus_detector = CycleDetector::default();
        Floor::of_patches(std::mem::take(&mut self.patches).into_iter().map(|active| active.patch).collect())
    }

    pub fn rule(&self) -> Rule {
        self.rule
    }

    pub fn day(&self) -> u64 {
        self.day
    }

    /// The days so far, without those that were skipped.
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

    /// Adds `patches`, none of whose tiles may be black already.
    pub fn add(&mut self, patches: impl IntoIterator<Item = Patch>) {
        for patch in patches {
            self.patches.push(patch.into());
            self.spacing = 0;
        }
    }

    /// The patches of which `find` says something, in their order and each with its index. It runs on all threads.
    fn find_patches<T: Send>(
        &mut self,
        find: impl Fn(&mut ActivePatch) -> Option<T> + Sync,
        engine: &Engine,
    ) -> Vec<(usize, T)> {
        let search = |group: &mut [ActivePatch]| -> (usize, Vec<_>) {
            (group.len(), (0..).zip(group).filter_map(|(index, active)| Some((index, find(active)?))).collect())
        };
        let append = |(before, mut found): (usize, Vec<_>), (patches, more): (usize, Vec<_>)| {
            found.extend(more.into_iter().map(|(index, said)| (before + index, said)));
            (before + patches, found)
        };
        engine.pool.reduce_mut(engine.threads_for_patches(self.patches.len()), &mut self.patches, search, append).1
    }

    /// Removes some patches. The last ones take their places.
    pub fn remove(&mut self, patches: Range<usize>) {
        patches.rev().for_each(|index| drop(self.patches.swap_remove(index)));
    }

    /// Frees the back buffers of these patches. Their next step allocates new ones.
    pub fn drop_back_buffers(&mut self, patches: Range<usize>) {
        if patches.len() == self.patches.len() {
            self.release_accelerator();
        }
        self.patches[patches].iter_mut().for_each(|active| active.back_buffer = None);
    }

    /// The memory that the floor and its back buffers take.
    pub fn bytes(&self) -> u64 {
        let of_accelerator = self.accelerator.as_ref().map_or(0, |accelerator| accelerator.bytes());
        self.patches.iter().map(ActivePatch::bytes).sum::<u64>() + of_accelerator
    }

    /// Fails, once, if the accelerator failed in the last step. The CPU has finished that step, so the floor is whole.
    pub fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub fn widths(&self, engine: &Engine) -> Widths {
        let size_of = |active: &ActivePatch| {
            let extent = active.extent();
            (active.patch.words(), extent.q.len().min(extent.r.len()))
        };
        let threads = engine.threads_for_patches(self.patches.len());
        let largest = engine.pool.reduce(threads, &self.patches, |group| group.iter().map(size_of).max(), Ord::max);
        Widths {
            for_cpu: largest.map_or(0, |(_, shorter_side)| shorter_side),
            for_accelerator: self.accelerator.as_ref().and_then(|accelerator| accelerator.width(&self.patches)),
            has_accelerator: self.accelerator.is_some(),
        }
    }

    /// How many of `days_left` the next step should last, for a floor of these `widths`. A step that is longer than
    /// the CPU's longest must end within `days_alone`, since periodic parts come near then.
    pub fn step_days(
        &self,
        widths: Widths,
        days_left: u64,
        days_alone: u64,
        seconds_a_day: f64,
        engine: &Engine,
    ) -> usize {
        match (&self.accelerator, widths.for_accelerator) {
            (Some(accelerator), Some(width)) if widths.has_accelerator => {
                accelerator.step_days(width, days_left.min(days_alone.max(MAX_STEP_DAYS as u64)), seconds_a_day)
            }
            _ => step::cpu_step_days(widths.for_cpu, days_left, seconds_a_day, &engine.tuning),
        }
    }

    pub fn footprint(&self, engine: &Engine) -> Footprint {
        let of_group = |group: &[ActivePatch]| Footprint::of_active(self.day, group.iter());
        engine.pool.reduce(engine.threads_for_patches(self.patches.len()), &self.patches, of_group, Footprint::with)
    }

    /// Moves the day on without sweeping, where the tiles are known to be the same afterwards.
    pub fn skip(&mut self, days: u64) {
        self.day += days;
    }

    /// The parts that seem to have come round again, in their order.
    pub fn likely_periods(&mut self, engine: &Engine) -> Vec<Suspect> {
        let day = self.day;
        if self.rule.torus().is_some() {
            let multiple = self.torus_detector.look(&self.patches, day, engine);
            return Vec::from_iter(multiple.map(|multiple| Suspect { patches: 0..self.patches.len(), multiple }));
        }
        let look = |ActivePatch { patch, detector, .. }: &mut ActivePatch| {
            detector.look(std::slice::from_ref(patch), day, engine)
        };
        let suspect = |(index, multiple)| Suspect { patches: index..index + 1, multiple };
        self.find_patches(look, engine).into_iter().map(suspect).collect()
    }

    /// Hexagons around the black tiles, each of few rows, as far as those are known.
    pub fn outline(&self) -> impl Iterator<Item = Extent> {
        const SLICES: u64 = 32;
        let slices = self.patches.iter().flat_map(|active| {
            let known = active.back_buffer.as_ref().map_or(&[][..], |back_buffer| back_buffer.outline.slices());
            known.iter().copied().chain(active.patch.slices().filter(|_| known.is_empty()))
        });
        slices.flat_map(|slice| {
            slice.r.pieces((slice.r.len() / SLICES).max(512) as usize).filter_map(move |rows| slice.in_rows(rows))
        })
    }
}
