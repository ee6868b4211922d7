//! Takes a floor through one visit: small patches as stacks, the others in blocks over threads.

mod bands;
mod halo;
mod large;
mod layout;
mod outline;
mod spare;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod visit;

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use itertools::izip;

use crate::engine::{Engine, Tuning};
use crate::error::Result;
use crate::floor::{Floor, Patch, State};
use crate::geometry::{Extent, Hex, Window};
use crate::grid::Frame;
use crate::kernel::{Stack, Tally};
use crate::runtime::{filled, lock};
use spare::Spare;
pub(crate) use visit::{Visit, visit_days};

/// Small patches go to the threads in groups, enough of them to even out their sizes.
const GROUPS_PER_THREAD: usize = 8;

/// A floor with its second buffers. It owns the floor, so that no change can leave those untrue.
#[derive(Debug)]
pub(crate) struct Sweep {
    state: State,
    /// One for each patch that the last visit swept in blocks.
    spares: Vec<Option<Box<Spare>>>,
    /// A number for each patch, which stays while it is only swept, and is never given twice.
    serials: Vec<u64>,
    next_serial: u64,
    /// The tiles worked out so far, with halos and padding.
    pub swept: f64,
}

impl Sweep {
    pub fn new(state: State) -> Sweep {
        let mut sweep = Sweep { state, spares: Vec::new(), serials: Vec::new(), next_serial: 0, swept: 0.0 };
        sweep.add([]);
        sweep
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn into_state(self) -> State {
        self.state
    }

    pub fn patches(&self) -> &[Patch] {
        self.state.floor.patches()
    }

    pub fn serials(&self) -> &[u64] {
        &self.serials
    }

    /// Gives the second buffers of these patches back, until their next visit.
    pub fn drop_spares(&mut self, patches: Range<usize>) {
        self.spares[patches].fill_with(|| None);
    }

    /// The memory that the floor and its second buffers take.
    pub fn bytes(&self) -> u64 {
        let spares = self.spares.iter().flatten().map(|spare| spare.grid.bytes());
        self.patches().iter().map(Patch::bytes).chain(spares).sum()
    }

    /// Changes the tiles, and gives the second buffers back first.
    pub fn change_floor<T>(&mut self, change: impl FnOnce(&mut Floor) -> T) -> T {
        self.spares.clear();
        self.serials.clear();
        let changed = change(&mut self.state.floor);
        self.add([]);
        changed
    }

    /// For days after which the tiles are known to be what they are now.
    pub fn skip(&mut self, days: u64) {
        self.state.day += days;
    }

    /// How many days of those that are left the next visit should last.
    pub fn visit_days(&self, days_left: u64, tuning: &Tuning) -> usize {
        let largest = self.patches().iter().max_by_key(|patch| patch.box_size()).map(Patch::extent);
        let side = largest.map_or(0, |extent| extent.q.len().min(extent.r.len()));
        visit_days(side, days_left, tuning)
    }

    /// Hexagons around the black tiles, each of few rows, as far as those are known.
    pub fn outline(&self) -> impl Iterator<Item = Extent> {
        const SLICES: u64 = 32;
        let slices = izip!(self.patches(), &self.spares).flat_map(|(patch, spare)| {
            let known = spare.as_ref().map_or(&[][..], |spare| spare.outline.slices());
            known.iter().copied().chain(known.is_empty().then_some(patch.extent()))
        });
        slices.flat_map(|slice| {
            slice.r.pieces((slice.r.len() / SLICES).max(512) as usize).filter_map(move |rows| slice.in_rows(rows))
        })
    }

    /// Returns the visit's counts. After an error, the owned tiles and the day are as they were.
    pub fn visit(&mut self, visit: &Visit, engine: &Engine) -> Result<Tally> {
        if visit.owned == Window::ENDLESS {
            return self.sweep(visit, engine);
        }
        let wrapped = self.state.rule.torus().map_or(Ok(()), |torus| self.wrap_round(torus, visit, engine));
        self.drop_far_halo(visit);
        wrapped.and_then(|()| self.sweep(visit, engine)).inspect_err(|_| self.crop(visit.owned))
    }

    fn sweep(&mut self, visit: &Visit, engine: &Engine) -> Result<Tally> {
        if let Some(reach) = self.state.floor.extent().map(|extent| extent.grown(visit.days)) {
            Hex::checked(reach.q.low, reach.r.low)?;
            Hex::checked(reach.q.high, reach.r.high)?;
        }
        // No tile is within `days` of two patches that are further apart than twice that.
        self.join(2 * visit.days, visit, engine)?;
        self.make_room(visit, engine)?;
        let mut alive = filled(true, self.patches().len() as u64)?;

        // Only blocks can fail, so they go first, and no patch changes until all of them are done.
        let (mut tally, mut stacked_words) = (visit.tally.clone(), 0);
        for (patch, spare) in self.state.floor.patches().iter().zip(&mut self.spares) {
            match spare {
                Some(spare) => self.swept += large::sweep(patch, spare, visit, &mut tally, engine)? as f64,
                None => stacked_words += Frame::around(patch.extent().grown(visit.days)).bytes() / 8,
            }
        }

        let (patches, threads, tally) =
            (self.state.floor.patches_mut(), engine.threads_for(stacked_words), Mutex::new(tally));
        let size = patches.len().div_ceil(GROUPS_PER_THREAD * threads).max(1);
        let groups = izip!(patches.chunks_mut(size), self.spares.chunks_mut(size), alive.chunks_mut(size));
        engine.pool.for_each(threads, groups, |(patches, spares, alive)| {
            let mut part = visit.tally.clone();
            for (patch, spare, alive) in izip!(patches, spares, alive) {
                *alive = match spare {
                    Some(spare) => spare.swap_with(patch),
                    None => sweep_stack(patch, visit, &mut part, engine),
                };
            }
            lock(&tally).merge(&part);
        });
        for index in (0..alive.len()).rev().filter(|&index| !alive[index]) {
            self.remove(index);
        }
        self.state.day += visit.days as u64;
        self.swept += 64.0 * stacked_words as f64 * visit.days as f64;
        Ok(tally.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Returns whether the patch still has a black tile.
fn sweep_stack(patch: &mut Patch, visit: &Visit, tally: &mut Tally, engine: &Engine) -> bool {
    let (extent, frame) = (patch.extent(), patch.grid().frame());
    let reach = extent.grown(visit.days);
    patch.rewrite(|grid| {
        let words = &mut grid.words_mut()[frame.index(reach.r.low, Stack::slots(reach).low)..];
        engine.backend.sweep_stack(
            visit.logic,
            Stack { words, stride: frame.shape().1, rows: extent.r, reach },
            visit.days,
            tally,
        )
    })
}
