//! What a simulation has measured of its own work.

use std::time::Duration;

use super::forecast::Forecast;
use crate::rule::Rule;
use crate::stencil::kernel::MAX_STEP_DAYS;
use crate::stencil::sweep::Footprint;

/// Days between two checks for patches that have drifted apart. A check costs about one day.
pub(super) const DAYS_BETWEEN_SPLITS: u64 = 1024;

/// What the steps have measured. It stays with the floor from one run to the next.
#[derive(Debug)]
pub(super) struct Meter {
    /// The day on which the floor came into the simulation.
    pub first_day: u64,
    /// Cell updates so far.
    pub work: f64,
    /// The cell updates when the floor was last changed by a caller.
    pub work_at_restart: f64,
    pub time: Duration,
    /// The size of what is swept, after the last step.
    pub footprint: Footprint,
    /// No day so far has had a greater [size](Meter::size).
    pub size_bound: u64,
    pub forecast: Forecast,
    /// The seconds that the last step took for one day of one tile.
    pub seconds_a_cell: Option<f64>,
    pub next_split_day: u64,
    pub has_reached_a_last_day: bool,
}

impl Meter {
    pub fn new(footprint: Footprint, rule: Rule) -> Meter {
        Meter {
            first_day: footprint.day,
            work: 0.0,
            work_at_restart: 0.0,
            time: Duration::ZERO,
            footprint,
            // Of the days before a late start nothing is known, so they count as one step.
            size_bound: size_within(footprint, footprint.day.min(MAX_STEP_DAYS as u64)),
            forecast: Forecast::new(footprint, rule),
            seconds_a_cell: None,
            next_split_day: footprint.day + DAYS_BETWEEN_SPLITS,
            has_reached_a_last_day: false,
        }
    }

    /// Starts anew for a floor that has changed so that its growth so far means nothing. Work and time go on.
    pub fn restart(&mut self, footprint: Footprint, rule: Rule) {
        *self = Meter {
            first_day: self.first_day,
            work: self.work,
            work_at_restart: self.work,
            time: self.time,
            ..Meter::new(footprint, rule)
        };
    }

    /// The width and the height of what is swept, together.
    pub fn size(&self) -> u64 {
        size_within(self.footprint, 0)
    }

    /// Notes a step from the floor `before` to the one `after`.
    pub fn note_step(&mut self, before: Footprint, after: Footprint) {
        let days = after.day - before.day;
        self.work += days as f64 * (before.cells + after.cells) / 2.0;
        self.size_bound = self.size_bound.max(size_within(before, days));
        self.footprint = after;
    }

    /// Whether the last step left nothing to sweep.
    pub fn is_all_periodic(&self) -> bool {
        self.footprint.extent().is_none()
    }
}

/// Each of the four sides moves by at most a tile a day.
fn size_within(footprint: Footprint, days: u64) -> u64 {
    footprint.extent().map_or(0, |extent| extent.q.len() + extent.r.len() + 4 * days)
}
