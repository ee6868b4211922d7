//! The small patches of a step that a GPU takes.
//!
//! They stay on the CPU, where a long step needs many short ones. Any of those could fail, so copies of the patches
//! go through them before the GPU begins.

use crate::error::Result;
use crate::geometry::Extent;
use crate::stencil::engine::Engine;
use crate::stencil::floor::group;
use crate::stencil::sweep::{ActivePatch, Schedule, Step, Sweep};
use crate::support::memory::Budget;

/// Patches that have left the floor until the step is over.
#[derive(Debug)]
pub(super) struct Aside {
    /// The patches as they were before the step.
    pub before: Vec<ActivePatch>,
    pub after: Sweep,
    /// Their black tiles on each counted day.
    pub black: Vec<u64>,
}

impl Aside {
    /// Takes those `patches` through `step` that meet neither a patch of more than `min_words` nor the edge of the
    /// owned tiles. After an error, nothing has changed.
    pub fn take(patches: &mut Vec<ActivePatch>, min_words: u64, step: &Step, engine: &Engine) -> Result<Aside> {
        // Each patch's own bookkeeping has room for this.
        let groups = group(patches.iter().map(ActivePatch::extent), 2 * step.days, &Budget::unlimited())?;
        let is_within = |extent: &Extent| step.owned.contains(extent.grown(step.days).window());
        let mut is_aside: Vec<bool> = groups.extents.iter().map(is_within).collect();
        for (active, &group) in patches.iter().zip(&*groups.group_of) {
            is_aside[group] &= active.patch.words() <= min_words;
        }
        let chosen = || groups.group_of.iter().map(|&group| is_aside[group]);

        let originals: Vec<&ActivePatch> =
            patches.iter().zip(chosen()).filter_map(|(active, is_chosen)| is_chosen.then_some(active)).collect();
        let mut after = Sweep::of_copies(&originals, step, engine)?;
        let black = advance_in_short_steps(&mut after, step, engine)?;

        let mut chosen = chosen();
        let before = patches.extract_if(.., |_| chosen.next() == Some(true)).collect();
        Ok(Aside { before, after, black })
    }
}

/// `sweep` starts on day 0. Returns the count of each counted day.
fn advance_in_short_steps(sweep: &mut Sweep, step: &Step, engine: &Engine) -> Result<Vec<u64>> {
    let mut black = Vec::with_capacity(step.counted.len());
    while sweep.day() < step.days as u64 && !sweep.patches().is_empty() {
        let today = sweep.day() as usize;
        let days_left = (step.days - today) as u64;
        let days = sweep.step_days(sweep.widths(engine), days_left, days_left, 0.0, engine);
        let counted = step.counted[black.len()..].iter().map(|day| day - today).take_while(|&day| day <= days);
        let schedule = Schedule { days_after: days_left - days as u64, ..Schedule::new(days, counted) };
        black.extend(sweep.advance(&schedule, engine)?);
    }
    black.resize(step.counted.len(), 0);
    Ok(black)
}
