//! Parts of the floor that repeat, in place or moving, and so need not be swept.
//!
//! A part is a patch, or on a torus the whole floor. Each one that is swept has a [`Watch`]. When that
//! thinks it has seen the part before, a copy is run by itself to confirm the [`Cycle`]. The part then
//! leaves the sweep and joins the [`Rest`], until shortly before another could reach it.

mod cycle;
mod meeting;
mod rest;
#[cfg(test)]
mod tests;
mod watch;

use std::ops::Range;

use foldhash::HashMap;

use super::Simulation;
use crate::engine::Engine;
use crate::error::{ErrorKind, Result};
use crate::floor::{APART, Floor, Patch, State};
use crate::geometry::Hex;
use crate::kernel::Tally;
use crate::runtime::Cancel;
use crate::sweep::{Sweep, Visit};
use cycle::Cycle;
pub(super) use rest::Rest;
use watch::Watch;

/// A caller who advances a day at a time does not pay for a look on each.
const LEAST_DAYS_BETWEEN_LOOKS: u64 = 16;

/// How a floor repeats. One that has died out has period 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repeat {
    /// The least number of days after which the floor has the same shape again.
    pub period: u64,
    /// How far it moves in that time.
    pub shift: Hex,
}

/// How many separate parts of a floor have been seen to repeat. Groups of tiles are separate parts
/// once they lie more than 128 tiles apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parts {
    /// Those that stay in their place.
    pub standing: u64,
    /// The ships.
    pub moving: u64,
}

/// A watch for each part that is swept.
#[derive(Debug, Default)]
pub(super) struct Watches {
    /// With the serial number of its patch, and in their order.
    all: Vec<(u64, Watch)>,
    next_day: u64,
}

impl Watches {
    /// Follows the sweep's patches. One that is new gets the watch that `fresh` makes for it.
    fn align(&mut self, sweep: &Sweep, fresh: impl Fn(&Patch) -> Watch) {
        if sweep.state().rule.torus().is_some() {
            self.all.resize_with(sweep.patches().len().min(1), Default::default);
        } else if !self.all.iter().map(|(serial, _)| serial).eq(sweep.serials()) {
            let mut old: HashMap<u64, Watch> = self.all.drain(..).collect();
            let watch = |(&serial, patch)| (serial, old.remove(&serial).unwrap_or_else(|| fresh(patch)));
            self.all.extend(sweep.serials().iter().zip(sweep.patches()).map(watch));
        }
    }
}

impl Simulation {
    /// How the whole floor repeats, once that has been seen: all its parts do, and move alike.
    pub fn repeat(&self) -> Option<Repeat> {
        self.rest.repeat().filter(|_| self.is_at_rest())
    }

    /// The parts that repeat, and so are not swept.
    pub fn parts(&self) -> Parts {
        self.rest.parts()
    }

    /// Whether nothing is left to sweep.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.has_stepped && self.swept_patches().is_empty()
    }

    pub(crate) fn swept_patches(&self) -> &[Patch] {
        &self.sweep.patches()[..self.sweep.patches().len() - self.shown_patches]
    }

    /// Starts to watch the patches that were not made by joining others.
    pub(super) fn watch_new_patches(&mut self) {
        self.watches.align(&self.sweep, |_| Watch::default());
    }

    fn watch_joined_patches(&mut self) {
        self.watches.align(&self.sweep, |patch| Watch::of_joined(patch.extent(), self.days_swept));
    }

    pub(super) fn split_parts(&mut self, engine: &Engine) {
        self.watch_joined_patches();
        let (watches, patches) = (&self.watches.all, self.sweep.patches());
        let may_split = |index: usize| {
            watches.get(index).is_none_or(|(_, watch)| watch.may_split(patches[index].extent(), self.days_swept))
        };
        let may_split: Vec<bool> = (0..patches.len()).map(may_split).collect();
        self.sweep.split(|index| may_split[index], engine);
        self.watch_new_patches();
    }

    /// After a visit: lets the parts rest that turn out to repeat.
    pub(super) fn look_for_repeats(&mut self, engine: &Engine) {
        if self.day() < self.watches.next_day {
            return;
        }
        self.watches.next_day = self.day() + LEAST_DAYS_BETWEEN_LOOKS;
        self.watch_joined_patches();
        let (day, rule) = (self.day(), self.rule());
        for index in (0..self.watches.all.len()).rev() {
            let part: Range<usize> =
                if rule.torus().is_some() { 0..self.sweep.patches().len() } else { index..index + 1 };
            let Some(multiple) = self.watches.all[index].1.look(&self.sweep.patches()[part.clone()], day, engine)
            else {
                continue;
            };
            self.sweep.drop_spares(part.clone());
            let confirmed = Cycle::confirm(&self.sweep.patches()[part.clone()], rule, day, multiple, engine);
            match confirmed {
                Ok(Some((cycle, floor))) => {
                    // The copy takes their place, and has no padding.
                    part.rev().for_each(|index| drop(self.sweep.remove(index)));
                    self.watches.all.swap_remove(index);
                    self.rest.add(floor, day, cycle);
                    self.unconfirmed_repeat = None;
                }
                Err(error) if error.kind() == ErrorKind::Memory => self.unconfirmed_repeat = Some(error),
                // The next step meets any other error again.
                Ok(None) | Err(_) => {}
            }
        }
    }

    /// Returns the parts to the sweep that another could reach within a visit. Returns the day up to
    /// which the others need no thought.
    pub(super) fn wake_parts(&mut self, engine: &Engine) -> Result<u64> {
        let (today, rule, mut slack) = (self.day(), self.rule(), None);
        loop {
            let due = self.rest.due(today, self.sweep.patches(), rule, &engine.budget)?;
            if due.is_empty() {
                break;
            }
            for index in due.into_iter().rev() {
                let mut floor = self.rest.floor_on(index, today, rule, engine)?;
                slack = slack.max(Some(self.rest.remove(index, floor.extent(), today)));
                self.sweep.add(std::mem::take(floor.patches_mut()));
            }
        }
        if let Some(slack) = slack {
            self.watch_new_patches();
            // Parts that only seem to meet would wake each other for ever, unless they are watched as one.
            let visit = Visit::of_whole_floor(1, self.logic, None, Tally::new([]));
            self.sweep.join(APART + 2 * slack, &visit, engine)?;
        }
        Ok(self.rest.calm_until())
    }

    /// Adds today's tiles of the resting parts to the sweep's floor, until the next step.
    pub(super) fn show_rest(&mut self) -> Result<()> {
        if self.rest.is_empty() || self.shown_patches > 0 {
            return Ok(());
        }
        let engine = Engine { cancel: Cancel::new(), ..self.engine.clone() };
        self.rest.catch_up(self.day(), self.rule(), &engine)?;
        let patches = self.rest.patches_on(self.day(), self.rule(), &engine)?;
        self.shown_patches = patches.len();
        self.sweep.add(patches);
        Ok(())
    }

    pub(super) fn hide_rest(&mut self) {
        self.whole.take();
        for _ in 0..std::mem::take(&mut self.shown_patches) {
            self.sweep.remove(self.sweep.patches().len() - 1);
        }
    }

    /// For a caller who looks at the floor within a run, when it cannot be changed. There is no way to fail.
    pub(super) fn whole_copy(&self) -> State {
        let engine =
            Engine { cancel: Cancel::new(), budget: self.engine.budget.without_limit(), ..self.engine.clone() };
        let copy = Floor::copy_of(self.swept_patches(), &engine).and_then(|mut floor| {
            floor.patches_mut().extend(self.rest.patches_on(self.day(), self.rule(), &engine)?);
            Ok(floor)
        });
        State::new(copy.expect("there is memory for a copy of the floor"), self.rule(), self.day())
    }
}
