//! The two halves of a step: all that can fail, and then the sweep itself.

use std::sync::{Mutex, PoisonError};

use super::aside::Aside;
use super::results::StepResults;
use super::{ActivePatch, Schedule, Step, Sweep};
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Hex, Torus, Window};
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;
use crate::stencil::grid::Frame;
use crate::stencil::kernel::{Stack, Tally};
use crate::support::threads::lock;

/// Small patches go to the threads in groups, enough of them to even out their sizes.
const GROUPS_PER_THREAD: usize = 8;

impl Sweep {
    /// A step of a floor that owns all its tiles. Returns the counts. After an error, the tiles and the
    /// day are as they were.
    pub fn step(&mut self, schedule: &Schedule, engine: &Engine) -> Result<Vec<u64>> {
        let owned = self.rule.torus().map_or(Window::ENDLESS, Torus::window);
        Ok(self.prepare(schedule, owned, Vec::new(), engine)?.sweep(engine))
    }

    /// The first half of a step, with all that can fail. `halo` has the rows that other owners have sent.
    pub fn prepare(
        &mut self,
        schedule: &Schedule,
        owned: Window,
        halo: Vec<Patch>,
        engine: &Engine,
    ) -> Result<PreparedStep<'_>> {
        engine.cancel.check()?;
        let Schedule { days, days_after, .. } = *schedule;
        let step =
            Step { days, days_after, rule: self.rule, logic: self.logic, owned, counted: schedule.counted.clone() };
        let mut prepared = PreparedStep { sweep: self, step, has_halo: owned != Window::ENDLESS, aside: None };
        let PreparedStep { sweep, step, has_halo, aside } = &mut prepared;
        sweep.add(halo);
        sweep.add_tiles_across_edges(step, engine)?;
        if *has_halo {
            sweep.drop_far_halo(step);
        }
        if let Some(reach) = Patch::extent_of(&sweep.patches).map(|extent| extent.grown(days)) {
            // These corners need not be black, and move with the step's length, so the message names no tile.
            Hex::checked(reach.q.low, reach.r.low).and_then(|_| Hex::checked(reach.q.high, reach.r.high)).map_err(
                |_| Error::new(ErrorKind::OutOfRange, "the floor could grow past the coordinate limit of 2e18"),
            )?;
        }
        if step.is_long() {
            *aside = Some(Box::new(sweep.set_aside(step, engine)?));
        }
        sweep.join_for(step, engine)?;
        sweep.make_room(step, engine)?;
        Ok(prepared)
    }

    fn sweep(&mut self, step: &Step, engine: &Engine) -> Vec<u64> {
        let mut alive = vec![true; self.patches.len()];
        let mut results = StepResults {
            tally: step.tally(),
            black: vec![0; step.counted.len()],
            swept_cells: &mut self.swept_cells,
            #[cfg(feature = "gpu")]
            outfit: &mut self.outfit,
        };
        let mut stacked_words = 0;
        for (ActivePatch { patch, back_buffer, .. }, alive) in self.patches.iter_mut().zip(&mut alive) {
            let Some(back_buffer) = back_buffer else {
                stacked_words += Frame::around(patch.extent().grown(step.days)).words();
                continue;
            };
            *alive = patch.rewrite(|grid| {
                back_buffer.sweep(grid, step, &mut results, engine);
                back_buffer.outline.extent()
            });
        }

        let StepResults { tally, mut black, .. } = results;
        let tally = Mutex::new(tally);
        let threads = engine.threads_for(stacked_words);
        let size = self.patches.len().div_ceil(GROUPS_PER_THREAD * threads).max(1);
        let groups = self.patches.chunks_mut(size).zip(alive.chunks_mut(size));
        engine.pool.for_each(threads, groups, |(patches, alive)| {
            let mut group_tally = step.tally();
            for (ActivePatch { patch, back_buffer, .. }, alive) in patches.iter_mut().zip(alive) {
                if back_buffer.is_none() {
                    *alive = sweep_stack(patch, step, &mut group_tally, engine);
                }
            }
            lock(&tally).merge(&group_tally);
        });
        for index in (0..alive.len()).rev().filter(|&index| !alive[index]) {
            self.patches.swap_remove(index);
        }
        self.day += step.days as u64;
        self.days_swept += step.days as u64;
        self.swept_cells += 64.0 * stacked_words as f64 * step.days as f64;
        let tally = tally.into_inner().unwrap_or_else(PoisonError::into_inner);
        black.iter_mut().zip(tally.counts()).for_each(|(sum, (_, black))| *sum += black);
        black
    }
}

/// A step that has its halo and its memory. If it is dropped, the owned tiles and the day are
/// as they were.
pub(crate) struct PreparedStep<'a> {
    sweep: &'a mut Sweep,
    step: Step,
    has_halo: bool,
    aside: Option<Box<Aside>>,
}

impl PreparedStep<'_> {
    /// Returns the count of each counted day.
    pub fn sweep(mut self, engine: &Engine) -> Vec<u64> {
        self.has_halo = false;
        let mut black = self.sweep.sweep(&self.step, engine);
        if let Some(aside) = self.aside.take() {
            black.iter_mut().zip(aside.black).for_each(|(sum, black)| *sum += black);
            self.sweep.swept_cells += aside.after.swept_cells;
            self.sweep.patches.extend(aside.after.patches);
        }
        black
    }
}

impl Drop for PreparedStep<'_> {
    fn drop(&mut self) {
        if let Some(aside) = self.aside.take() {
            self.sweep.patches.extend(aside.before);
        }
        if self.has_halo {
            self.sweep.crop(self.step.owned);
        }
    }
}

/// Returns whether the patch still has a black tile.
fn sweep_stack(patch: &mut Patch, step: &Step, tally: &mut Tally, engine: &Engine) -> bool {
    let extent = patch.extent();
    let reach = extent.grown(step.days);
    patch.rewrite(|grid| {
        let slab = &mut grid.slabs_mut()[0];
        let frame = slab.frame();
        let words = &mut slab.words_mut()[frame.index(reach.r.low, Stack::slots(reach).low)..];
        engine.simd.sweep_stack(
            step.logic,
            Stack { words, stride: frame.shape().1, rows: extent.r, reach },
            step.days,
            tally,
        )
    })
}
