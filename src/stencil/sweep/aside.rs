//! The small patches of a GPU's long step.
//!
//! They stay on the CPU, where they need many short steps. Any of those could fail, so they are taken by copies,
//! before the long one begins.

use super::step::cpu_step_days;
use super::{ActivePatch, Schedule, Step, Sweep};
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, State, group};
use crate::support::memory::Budget;

/// Patches that have left the sweep until its step is over.
pub(super) struct Aside {
    /// As they were before the step.
    pub before: Vec<ActivePatch>,
    pub after: Sweep,
    /// For each counted day.
    pub black: Vec<u64>,
}

impl Sweep {
    /// Takes the patches through `step` that meet neither a large one nor the edge of what it owns. After an
    /// error, nothing has changed.
    pub(super) fn set_aside(&mut self, step: &Step, engine: &Engine) -> Result<Aside> {
        // Each patch's own bookkeeping has room for this.
        let groups = group(self.patches.iter().map(ActivePatch::extent), 2 * step.days, &Budget::unlimited())?;
        let is_within = |extent: &crate::Extent| step.owned.contains(extent.grown(step.days).window());
        let mut is_aside: Vec<bool> = groups.extents.iter().map(is_within).collect();
        for (swept, &group) in self.patches.iter().zip(&*groups.group_of) {
            is_aside[group] &= !swept.is_for_gpu(engine);
        }
        let chosen = || groups.group_of.iter().map(|&group| is_aside[group]);

        let originals: Vec<&ActivePatch> =
            self.patches.iter().zip(chosen()).filter_map(|(swept, is_chosen)| is_chosen.then_some(swept)).collect();
        let copies = Floor::copy_of(&originals, engine)?.into_patches();
        let mut after = Sweep::new(State::new(Floor::new(), self.rule.with_torus(None), 0));
        after.days_swept = self.days_swept;
        after.patches.extend(originals.into_iter().zip(copies).map(|(swept, copy)| swept.with_tiles(copy)));
        let black = after.take_through(step, &engine.without_gpu())?;

        let mut chosen = chosen();
        let before = self.patches.extract_if(.., |_| chosen.next() == Some(true)).collect();
        Ok(Aside { before, after, black })
    }

    /// From day 0, in steps of its own.
    fn take_through(&mut self, step: &Step, engine: &Engine) -> Result<Vec<u64>> {
        let mut black = Vec::with_capacity(step.counted.len());
        while self.day < step.days as u64 && !self.patches.is_empty() {
            let today = self.day as usize;
            let days = cpu_step_days(self.breadth(engine).side, (step.days - today) as u64, 0.0, &engine.tuning);
            let counted = step.counted[black.len()..].iter().map(|day| day - today).take_while(|&day| day <= days);
            let schedule = Schedule { days_after: (step.days - today - days) as u64, ..Schedule::new(days, counted) };
            black.extend(self.step(&schedule, engine)?);
        }
        black.resize(step.counted.len(), 0);
        Ok(black)
    }
}
