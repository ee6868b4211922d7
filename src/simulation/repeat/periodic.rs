//! The periodic parts, which are not swept, and the days on which they must return to the sweep.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use itertools::Itertools;

use super::course::{Course, Velocity, gcd};
use super::cycle::Cycle;
use super::fleets::{Fleets, PartId};
use super::{Parts, Repeat};
use crate::error::Result;
use crate::geometry::Hex;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{APART, Floor, Patch};
use crate::stencil::kernel::MAX_STEP_DAYS;
use crate::stencil::sweep::{ActivePatch, Sweep};
use crate::support::days::Days;
use crate::support::memory::{Budget, BudgetVec, Reservation};

/// A part wakes this many days before it could be reached, so that no step has to be cut short.
const NOTICE: u64 = MAX_STEP_DAYS as u64;

/// Later than any day.
const NEVER: u64 = 2 * Days::LIMIT;

/// The most that goes with a part in maps and trees, beyond the bookkeeping of its grid.
const BOOKKEEPING_BYTES: u64 = 384;

#[derive(Debug)]
pub(super) struct Part {
    /// Its tiles on `day`.
    pub floor: Floor,
    day: u64,
    pub cycle: Cycle,
    velocity: Velocity,
    /// The day of its entry among the meetings, if it has one.
    meeting_day: Option<u64>,
    _bookkeeping: Reservation,
}

impl Part {
    /// A part whose tiles are `floor` on the first day of its `cycle`. It is boxed here, by the thread that has tried
    /// it, so that the one thread which enters all parts into their map has little to move.
    pub fn new(floor: Floor, cycle: Cycle, budget: &Budget) -> Result<Box<Part>> {
        let (day, velocity) = (cycle.first_day, Velocity::of(cycle.repeat));
        let _bookkeeping = budget.reserve(BOOKKEEPING_BYTES)?;
        Ok(Box::new(Part { floor, day, cycle, velocity, meeting_day: None, _bookkeeping }))
    }

    fn catch_up(&mut self, today: u64, rule: Rule, engine: &Engine) -> Result<()> {
        self.cycle.advance(&mut self.floor, today - self.day, rule, engine)?;
        self.day = today;
        Ok(())
    }

    /// How far its hull reaches beyond its tiles.
    fn slack(&self) -> usize {
        let hull = self.cycle.hull_on(self.day).spans();
        let spans = self.floor.extent().into_iter().flat_map(|extent| extent.spans().into_iter().zip(hull));
        spans.map(|(own, hull)| (own.low - hull.low).max(hull.high - own.high)).max().unwrap_or(0) as usize
    }
}

#[derive(Debug, Default)]
pub(in crate::simulation) struct PeriodicParts {
    parts: BTreeMap<PartId, Box<Part>>,
    next_id: PartId,
    /// For each period, the sums of the parts' [`Cycle::counts`].
    counts: BTreeMap<u64, BudgetVec<u64>>,
    /// Whether all tiles have been seen to be white, which counts as a repeat.
    has_died_out: bool,
    fleets: Fleets,
    /// The parts that are not in a fleet yet.
    newcomers: BTreeMap<Velocity, Vec<PartId>>,
    /// Each part's first meeting, by day, with a part that was periodic when the meeting was worked out. That other
    /// part may have returned to the sweep since. It is `None` where the part reaches the limit of the coordinates
    /// instead. A part that meets nothing needs no entry.
    meetings: BTreeMap<(u64, PartId), Option<PartId>>,
    /// The first day on which an active part could reach a periodic one, or 0 when that is not known.
    reached_on: u64,
}

impl PeriodicParts {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn count_on(&self, day: u64) -> u64 {
        self.counts.iter().map(|(period, counts)| counts[(day % period) as usize]).sum()
    }

    pub fn parts(&self) -> Parts {
        let standing = self.parts.values().filter(|part| part.cycle.repeat.shift == Hex::ORIGIN).count() as u64;
        Parts { standing, moving: self.parts.len() as u64 - standing }
    }

    /// How they repeat together, if they do within the limit of the days.
    pub fn repeat(&self) -> Option<Repeat> {
        let Some(first) = self.parts.values().next().map(|part| part.cycle.repeat) else {
            return self.has_died_out.then_some(Repeat { period: 1, shift: Hex::ORIGIN });
        };
        self.parts.values().map(|part| part.velocity).all_equal().then_some(())?;
        let period = self.counts.keys().try_fold(1u64, |all, &period| {
            all.checked_mul(period / gcd(all, period)).filter(|&all| all <= Days::LIMIT)
        })?;
        let laps = (period / first.period) as i64;
        Some(Repeat { period, shift: Hex::new(first.shift.q.checked_mul(laps)?, first.shift.r.checked_mul(laps)?) })
    }

    /// Notes that the floor has died out, if it has. It is called whenever `sweep` has gone through some days.
    pub fn note_if_all_white(&mut self, sweep: &Sweep) {
        self.has_died_out = self.is_empty() && sweep.patches().is_empty();
    }

    pub(super) fn add(&mut self, part: Box<Part>, budget: &Budget) -> Result<()> {
        let cycle = &part.cycle;
        match self.counts.entry(cycle.repeat.period) {
            Entry::Occupied(sums) => {
                sums.into_mut().iter_mut().zip(cycle.counts.iter()).for_each(|(sum, black)| *sum += black);
            }
            Entry::Vacant(sums) => drop(sums.insert(BudgetVec::collect(cycle.counts.iter().copied(), budget)?)),
        }
        self.newcomers.entry(part.velocity).or_default().push(self.next_id);
        self.parts.insert(self.next_id, part);
        self.next_id.0 += 1;
        self.reached_on = 0;
        Ok(())
    }

    /// Their tiles on the day to which they were last [brought](PeriodicParts::catch_up).
    pub fn patches(&self) -> impl Iterator<Item = &Patch> {
        self.parts.values().flat_map(|part| part.floor.patches())
    }

    /// Brings each part's tiles to `today`, one at a time, so that there is never a copy of them all.
    pub fn catch_up(&mut self, today: u64, rule: Rule, engine: &Engine) -> Result<()> {
        self.parts.values_mut().try_for_each(|part| part.catch_up(today, rule, engine))
    }

    /// Their tiles, as [`PeriodicParts::patches`] gives them.
    pub fn into_patches(self) -> impl Iterator<Item = Patch> {
        self.parts.into_values().flat_map(|part| part.floor.into_patches())
    }

    /// Returns the parts to `sweep` that another could reach within a step. Returns the day up to which
    /// the others need no thought.
    pub fn wake_due(&mut self, sweep: &mut Sweep, engine: &Engine) -> Result<u64> {
        // On a torus, a part is the whole floor.
        if self.is_empty() || sweep.rule().torus().is_some() {
            return Ok(NEVER);
        }
        let today = sweep.day();
        self.place_newcomers(today, engine)?;
        let mut slack = None;
        while let Some((&(day, id), &other)) = self.meetings.first_key_value()
            && day <= today + NOTICE
        {
            if other.is_some_and(|other| !self.parts.contains_key(&other)) {
                self.note_meeting(id, self.first_meeting(id, today));
                continue;
            }
            for id in [id].into_iter().chain(other) {
                slack = slack.max(Some(self.wake(id, sweep, engine)?));
            }
        }
        if self.reached_on <= today + NOTICE {
            slack = slack.max(self.wake_within_reach(sweep, engine)?);
        }
        if let Some(slack) = slack {
            // Parts that only seem to meet would wake each other for ever, so they are joined into one part.
            sweep.join(APART + 2 * slack, engine)?;
            self.reached_on = 0;
            return Ok(today);
        }
        Ok(self.meetings.first_key_value().map_or(NEVER, |(&(day, _), _)| day).min(self.reached_on) - NOTICE)
    }

    /// Returns to the sweep the parts that an active one could soon reach, and those that they could reach in turn. It
    /// gives their largest slack.
    fn wake_within_reach(&mut self, sweep: &mut Sweep, engine: &Engine) -> Result<Option<usize>> {
        let today = sweep.day();
        // Most often no part is that near, and all threads can find that out.
        let first_reached = |group: &[ActivePatch]| {
            group.iter().fold(NEVER, |bound, active| {
                let meeting = self.fleets.first_meeting(&Course::spreading(active.extent(), today), None, bound);
                meeting.map_or(bound, |(day, _)| day)
            })
        };
        let threads = engine.threads_for_patches(sweep.patches().len());
        self.reached_on = engine.pool.reduce(threads, sweep.patches(), first_reached, u64::min);
        if self.reached_on > today + NOTICE {
            return Ok(None);
        }
        let mut slack = None;
        let mut reached_on = NEVER;
        let mut index = 0;
        while let Some(active) = sweep.patches().get(index) {
            match self.fleets.first_meeting(&Course::spreading(active.extent(), today), None, reached_on) {
                Some((day, id)) if day <= today + NOTICE => slack = slack.max(Some(self.wake(id, sweep, engine)?)),
                later => {
                    reached_on = later.map_or(reached_on, |(day, _)| day);
                    index += 1;
                }
            }
        }
        self.reached_on = reached_on;
        Ok(slack)
    }

    fn place_newcomers(&mut self, today: u64, engine: &Engine) -> Result<()> {
        while let Some((&velocity, ids)) = self.newcomers.first_key_value() {
            self.fleets.add(ids.clone(), velocity, today, |id| self.parts[&id].cycle.hull_on(today), engine)?;
            let ids = self.newcomers.remove(&velocity).unwrap_or_default();
            let threads = engine.threads_for_patches(ids.len());
            let meetings = engine.pool.map_groups(threads, &ids, |&id| self.first_meeting(id, today));
            for (id, meeting) in ids.into_iter().zip(meetings).filter(|&(_, (day, _))| day < NEVER) {
                self.note_meeting(id, meeting);
            }
        }
        Ok(())
    }

    /// The day on which a part first meets another, and that one. It is `None` where the part reaches the limit of the
    /// coordinates instead, since the sweep knows what to say of such a ship.
    fn first_meeting(&self, id: PartId, today: u64) -> (u64, Option<PartId>) {
        let part = &self.parts[&id];
        let hull = part.cycle.hull_on(today);
        let at_limit = today.saturating_add(part.velocity.days_to_limit(hull)).min(NEVER);
        let meeting = self.fleets.first_meeting(&Course::steady(hull, today, part.velocity), Some(id), at_limit);
        meeting.map_or((at_limit, None), |(day, other)| (day, Some(other)))
    }

    fn note_meeting(&mut self, id: PartId, (day, other): (u64, Option<PartId>)) {
        let part = self.parts.get_mut(&id).expect("it is periodic");
        if let Some(earlier) = part.meeting_day.replace(day) {
            self.meetings.remove(&(earlier, id));
        }
        self.meetings.insert((day, id), other);
    }

    /// Returns a part to the sweep, and gives its slack. After an error the part is still periodic.
    fn wake(&mut self, id: PartId, sweep: &mut Sweep, engine: &Engine) -> Result<usize> {
        self.parts.get_mut(&id).expect("it is periodic").catch_up(sweep.day(), sweep.rule(), engine)?;
        let part = self.parts.remove(&id).expect("it is periodic");
        self.fleets.remove(id, part.velocity, |day| (day >= part.cycle.first_day).then(|| part.cycle.hull_on(day)));
        if let Some(day) = part.meeting_day {
            self.meetings.remove(&(day, id));
        }
        if let Entry::Occupied(mut sums) = self.counts.entry(part.cycle.repeat.period) {
            sums.get_mut().iter_mut().zip(part.cycle.counts.iter()).for_each(|(sum, black)| *sum -= black);
            if sums.get()[0] == 0 {
                sums.remove();
            }
        }
        self.reached_on = 0;
        let slack = part.slack();
        sweep.add(part.floor.into_patches());
        Ok(slack)
    }
}
