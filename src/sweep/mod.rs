//! Takes a floor through one visit: small patches as stacks, the others in blocks over threads or on a GPU.

mod aside;
mod bands;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod growth;
mod halo;
mod large;
mod layout;
mod memory;
mod outline;
mod patch;
mod roll;
mod spare;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod visit;
mod watch;

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{Floor, Patch, State};
use crate::geometry::{Extent, Hex, Torus, Window};
use crate::grid::Frame;
use crate::kernel::{Logic, Stack, Tally};
use crate::rule::Rule;
use crate::runtime::lock;
use aside::Aside;
pub(crate) use growth::{Footprint, Growth, Sides};
pub(crate) use halo::{AcrossEdges, Halo};
pub(crate) use patch::SweptPatch;
pub(crate) use visit::{Breadth, Schedule, Visit, unmeasured_seconds_a_day};
use watch::Watch;

/// Small patches go to the threads in groups, enough of them to even out their sizes.
const GROUPS_PER_THREAD: usize = 8;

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

/// Where the patches of a visit leave what they find.
struct Findings<'a> {
    /// The counts of the CPU.
    tally: Tally,
    /// All others, for each counted day.
    black: Vec<u64>,
    swept_cells: &'a mut f64,
    #[cfg(feature = "gpu")]
    outfit: &'a mut gpu::Outfit,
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

    /// A visit of a floor that owns all its tiles. Returns the counts. After an error, the tiles and the
    /// day are as they were.
    pub fn visit(&mut self, schedule: &Schedule, engine: &Engine) -> Result<Vec<u64>> {
        let owned = self.rule.torus().map_or(Window::ENDLESS, Torus::window);
        Ok(self.prepare(schedule, owned, AcrossEdges, engine)?.sweep(engine))
    }

    /// The first half of a visit, with all that can fail.
    pub fn prepare(
        &mut self,
        schedule: &Schedule,
        owned: Window,
        halo: impl Halo,
        engine: &Engine,
    ) -> Result<Prepared<'_>> {
        engine.cancel.check()?;
        let Schedule { days, days_after, .. } = *schedule;
        let visit =
            Visit { days, days_after, rule: self.rule, logic: self.logic, owned, counted: schedule.counted.clone() };
        let mut prepared = Prepared { sweep: self, visit, has_halo: owned != Window::ENDLESS, aside: None };
        let Prepared { sweep, visit, has_halo, aside } = &mut prepared;
        halo.supply(sweep, visit, engine)?;
        if *has_halo {
            sweep.drop_far_halo(visit);
        }
        if let Some(reach) = Patch::extent_of(&sweep.patches).map(|extent| extent.grown(days)) {
            Hex::checked(reach.q.low, reach.r.low)?;
            Hex::checked(reach.q.high, reach.r.high)?;
        }
        if visit.is_long() {
            *aside = Some(Box::new(sweep.set_aside(visit, engine)?));
        }
        sweep.join_for(visit, engine)?;
        sweep.make_room(visit, engine)?;
        Ok(prepared)
    }

    fn sweep(&mut self, visit: &Visit, engine: &Engine) -> Vec<u64> {
        let mut alive = vec![true; self.patches.len()];
        let mut findings = Findings {
            tally: visit.tally(),
            black: vec![0; visit.counted.len()],
            swept_cells: &mut self.swept_cells,
            #[cfg(feature = "gpu")]
            outfit: &mut self.outfit,
        };
        let mut stacked_words = 0;
        for (SweptPatch { patch, spare, .. }, alive) in self.patches.iter_mut().zip(&mut alive) {
            let Some(spare) = spare else {
                stacked_words += Frame::around(patch.extent().grown(visit.days)).words();
                continue;
            };
            *alive = patch.rewrite(|grid| {
                spare.sweep(grid, visit, &mut findings, engine);
                spare.outline.extent()
            });
        }

        let Findings { tally, mut black, .. } = findings;
        let tally = Mutex::new(tally);
        let threads = engine.threads_for(stacked_words);
        let size = self.patches.len().div_ceil(GROUPS_PER_THREAD * threads).max(1);
        let groups = self.patches.chunks_mut(size).zip(alive.chunks_mut(size));
        engine.pool.for_each(threads, groups, |(patches, alive)| {
            let mut group_tally = visit.tally();
            for (SweptPatch { patch, spare, .. }, alive) in patches.iter_mut().zip(alive) {
                if spare.is_none() {
                    *alive = sweep_stack(patch, visit, &mut group_tally, engine);
                }
            }
            lock(&tally).merge(&group_tally);
        });
        for index in (0..alive.len()).rev().filter(|&index| !alive[index]) {
            self.patches.swap_remove(index);
        }
        self.day += visit.days as u64;
        self.days_swept += visit.days as u64;
        self.swept_cells += 64.0 * stacked_words as f64 * visit.days as f64;
        let tally = tally.into_inner().unwrap_or_else(PoisonError::into_inner);
        black.iter_mut().zip(tally.counts()).for_each(|(sum, (_, black))| *sum += black);
        black
    }
}

/// A visit that has its halo and its memory. If it is dropped, the owned tiles and the day are
/// as they were.
pub(crate) struct Prepared<'a> {
    sweep: &'a mut Sweep,
    visit: Visit,
    has_halo: bool,
    aside: Option<Box<Aside>>,
}

impl Prepared<'_> {
    /// Returns the count of each counted day.
    pub fn sweep(mut self, engine: &Engine) -> Vec<u64> {
        self.has_halo = false;
        let mut black = self.sweep.sweep(&self.visit, engine);
        if let Some(aside) = self.aside.take() {
            black.iter_mut().zip(aside.black).for_each(|(sum, black)| *sum += black);
            self.sweep.swept_cells += aside.after.swept_cells;
            self.sweep.patches.extend(aside.after.patches);
        }
        black
    }
}

impl Drop for Prepared<'_> {
    fn drop(&mut self) {
        if let Some(aside) = self.aside.take() {
            self.sweep.patches.extend(aside.before);
        }
        if self.has_halo {
            self.sweep.crop(self.visit.owned);
        }
    }
}

/// Returns whether the patch still has a black tile.
fn sweep_stack(patch: &mut Patch, visit: &Visit, tally: &mut Tally, engine: &Engine) -> bool {
    let extent = patch.extent();
    let reach = extent.grown(visit.days);
    patch.rewrite(|grid| {
        let slab = &mut grid.slabs_mut()[0];
        let frame = slab.frame();
        let words = &mut slab.words_mut()[frame.index(reach.r.low, Stack::slots(reach).low)..];
        engine.backend.sweep_stack(
            visit.logic,
            Stack { words, stride: frame.shape().1, rows: extent.r, reach },
            visit.days,
            tally,
        )
    })
}
