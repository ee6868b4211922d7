//! The parts that are not swept, and when they must be again.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::cycle::Cycle;
use super::meeting::{Course, Fleet, Ship, Velocity, gcd};
use super::{Parts, Repeat};
use crate::days::Days;
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{Floor, Patch};
use crate::geometry::{Extent, Hex};
use crate::kernel::MOST_DAYS;
use crate::rule::Rule;
use crate::runtime::Budget;

/// A part wakes this many days before it could be reached, so that no visit has to be cut short.
const NOTICE: u64 = MOST_DAYS as u64;

/// Later than any day.
const NEVER: u64 = 2 * Days::LIMIT;

#[derive(Clone, Debug)]
struct Part {
    /// Its tiles on `day`.
    floor: Arc<Floor>,
    day: u64,
    cycle: Cycle,
}

#[derive(Clone, Debug, Default)]
pub(in crate::simulation) struct Rest {
    parts: Vec<Part>,
    /// For each period, the sums of the parts' [`Cycle::counts`].
    counts: BTreeMap<u64, Vec<u64>>,
    /// `None` after the parts have changed.
    outlook: Option<Outlook>,
}

#[derive(Clone, Debug)]
struct Outlook {
    /// The day from which the fleets' time counts.
    day: u64,
    fleets: Vec<Fleet>,
    /// The first day on which a part wakes for a resting one, and for one that is swept.
    among_themselves: u64,
    by_others: u64,
}

/// What a search for meetings has found, in the fleets' time.
struct Found {
    /// Meetings up to this day wake their parts now.
    soon: u64,
    due: Vec<usize>,
    /// The first of the later ones.
    next: u64,
}

impl Found {
    /// `own` is the part that takes the course, if that is a resting one.
    fn search(&mut self, fleet: &Fleet, course: &Course, own: Option<usize>) {
        fleet.search(course, &mut (self.next - 1), &mut |part, day| {
            if own != Some(part) {
                self.add(own.into_iter().chain([part]), day);
            }
            self.next - 1
        });
    }

    fn add(&mut self, parts: impl IntoIterator<Item = usize>, day: u64) {
        if day <= self.soon { self.due.extend(parts) } else { self.next = self.next.min(day) }
    }
}

impl Rest {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn count_on(&self, day: u64) -> u64 {
        self.counts.iter().map(|(period, counts)| counts[(day % period) as usize]).sum()
    }

    pub(super) fn parts(&self) -> Parts {
        let standing = self.parts.iter().filter(|part| part.cycle.repeat.shift == Hex::ORIGIN).count() as u64;
        Parts { standing, moving: self.parts.len() as u64 - standing }
    }

    /// How they repeat together, if they do within the limit of the days.
    pub(super) fn repeat(&self) -> Option<Repeat> {
        let Some(first) = self.parts.first().map(|part| part.cycle.repeat) else {
            return Some(Repeat { period: 1, shift: Hex::ORIGIN });
        };
        self.parts.iter().map(|part| Velocity::of(part.cycle.repeat)).all_equal().then_some(())?;
        let period = self.counts.keys().try_fold(1u64, |all, &period| {
            all.checked_mul(period / gcd(all, period)).filter(|&all| all <= Days::LIMIT)
        })?;
        let laps = (period / first.period) as i64;
        Some(Repeat { period, shift: Hex::new(first.shift.q.checked_mul(laps)?, first.shift.r.checked_mul(laps)?) })
    }

    /// `floor` is the part on `day`.
    pub(super) fn add(&mut self, floor: Floor, day: u64, cycle: Cycle) {
        let sums = self.counts.entry(cycle.repeat.period).or_insert_with(|| vec![0; cycle.counts.len()]);
        sums.iter_mut().zip(&cycle.counts).for_each(|(sum, black)| *sum += black);
        let part = Part { floor: Arc::new(floor), day, cycle };
        self.outlook = None;
        self.parts.push(part);
    }

    /// The last part takes its place. Returns how far its hull reaches beyond `extent`, its own on `day`.
    pub(super) fn remove(&mut self, index: usize, extent: Option<Extent>, day: u64) -> usize {
        let part = self.parts.swap_remove(index);
        let sums = self.counts.entry(part.cycle.repeat.period).or_default();
        sums.iter_mut().zip(&part.cycle.counts).for_each(|(sum, black)| *sum -= black);
        if sums[0] == 0 {
            self.counts.remove(&part.cycle.repeat.period);
        }
        self.outlook = None;
        let hull = part.cycle.hull_on(day);
        let beyond = |own: Extent| {
            [(hull.q, own.q), (hull.r, own.r), (hull.s, own.s)]
                .map(|(hull, own)| (own.low - hull.low).max(hull.high - own.high))
        };
        extent.into_iter().flat_map(beyond).max().unwrap_or(0) as usize
    }

    pub(super) fn floor_on(&self, index: usize, day: u64, rule: Rule, engine: &Engine) -> Result<Floor> {
        let part = &self.parts[index];
        part.cycle.advance(&part.floor, day - part.day, rule, engine)
    }

    pub(super) fn patches_on(&self, day: u64, rule: Rule, engine: &Engine) -> Result<Vec<Patch>> {
        let mut patches = Vec::new();
        for index in 0..self.parts.len() {
            let mut floor = self.floor_on(index, day, rule, engine)?;
            patches.append(floor.patches_mut());
        }
        Ok(patches)
    }

    /// Brings the parts of long periods to `day`, so that showing the next days does not cost a period each.
    pub(super) fn catch_up(&mut self, day: u64, rule: Rule, engine: &Engine) -> Result<()> {
        for index in 0..self.parts.len() {
            if (day - self.parts[index].day) % self.parts[index].cycle.repeat.period > NOTICE {
                let (floor, part) = (self.floor_on(index, day, rule, engine)?, &mut self.parts[index]);
                (part.floor, part.day) = (Arc::new(floor), day);
            }
        }
        Ok(())
    }

    /// The parts that must wake today, ascending, while `swept` are the others.
    pub(super) fn due(&mut self, today: u64, swept: &[Patch], rule: Rule, budget: &Budget) -> Result<Vec<usize>> {
        // On a torus, a part is the whole floor.
        if self.parts.is_empty() || rule.torus().is_some() {
            return Ok(Vec::new());
        }
        let mut due = Vec::new();
        let outlook = match self.outlook.take().filter(|outlook| today < outlook.among_themselves) {
            Some(outlook) => outlook,
            None => {
                budget.check((self.parts.len() * 2 * size_of::<Ship>()) as u64)?;
                self.look_out(today, &mut due)
            }
        };
        let outlook = self.outlook.insert(outlook);
        if today >= outlook.by_others {
            let now = today - outlook.day;
            let mut found = Found { soon: now + NOTICE, due, next: NEVER };
            for (patch, fleet) in itertools::iproduct!(swept, &outlook.fleets) {
                found.search(fleet, &Course::spreading(patch.extent(), now), None);
            }
            (outlook.by_others, due) = (outlook.day + found.next - NOTICE, found.due);
        }
        // Should the caller fail to wake them, they are found again.
        self.outlook.take_if(|_| !due.is_empty());
        Ok(due.into_iter().sorted_unstable().dedup().collect())
    }

    fn look_out(&self, today: u64, due: &mut Vec<usize>) -> Outlook {
        let by_velocity = (0..self.parts.len())
            .map(|index| (Velocity::of(self.parts[index].cycle.repeat), index))
            .sorted_unstable()
            .collect_vec();
        let fleet = |parts: &[(Velocity, usize)]| {
            Fleet::new(parts[0].0, parts.iter().map(|&(_, index)| (index, self.parts[index].cycle.hull_on(today))))
        };
        let fleets =
            by_velocity.chunk_by(|a, b| a.0 == b.0).map(fleet).sorted_by_key(|fleet| fleet.ships.len()).collect_vec();
        let mut found = Found { soon: NOTICE, due: Vec::new(), next: NEVER };
        for (index, own) in fleets.iter().enumerate() {
            for ship in &own.ships {
                // The parts of the smaller fleet are sought in the tree of the larger.
                fleets[index..]
                    .iter()
                    .for_each(|fleet| found.search(fleet, &Course::steady(ship.extent, own.velocity), Some(ship.part)));
                // The sweep knows what to say of a ship that reaches the limit of the coordinates.
                found.add([ship.part], own.velocity.days_to_limit(ship.extent).min(NEVER));
            }
        }
        *due = found.due;
        Outlook { day: today, fleets, among_themselves: today + found.next - NOTICE, by_others: today }
    }

    /// After [`Rest::due`] has named none: the day on which to ask again.
    pub(super) fn calm_until(&self) -> u64 {
        self.outlook.as_ref().map_or(NEVER, |outlook| outlook.among_themselves.min(outlook.by_others))
    }
}
