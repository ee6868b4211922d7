//! A run towards a list of days, one short step at a time.

use std::time::Instant;

use super::Simulation;
use super::step::{Goal, Meter, Stepper, step};
use crate::days::{Count, Days, check_not_passed};
use crate::error::Result;
use crate::runtime::BudgetVec;
use crate::sweep::Footprint;

/// A run that hands control back after every step, for printing, progress and checkpoints.
///
/// ```
/// use hexfloor::{Days, Options, Simulation, State};
///
/// let options = Options::default();
/// let mut simulation = Simulation::new(State::load("data/tiles.txt", &options)?, &options)?;
/// let days: Days = "0..100:50".parse()?;
/// let mut run = simulation.run(&days)?;
/// let mut black = Vec::new();
/// while let Some(counts) = run.step()? {
///     black.extend(counts.iter().map(|count| count.black));
///     eprintln!("{:.0}% done", 100.0 * run.progress());
/// }
/// assert_eq!(black, [10, 566, 2208]);
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Debug)]
pub struct Run<'a> {
    simulation: &'a mut Simulation,
    itinerary: Itinerary<'a>,
}

impl<'a> Run<'a> {
    pub(super) fn new(simulation: &'a mut Simulation, days: &'a Days) -> Result<Run<'a>> {
        Ok(Run { itinerary: Itinerary::new(simulation, days, days.first())?, simulation })
    }

    /// Simulates up to 64 days (4,096 on a GPU), or leaps while all parts repeat, and returns the counts that
    /// this reached, which may be none. Returns `None` once all days are counted.
    pub fn step(&mut self) -> Result<Option<&[Count]>> {
        let stepped = self.itinerary.step(self.simulation);
        if !matches!(stepped, Ok(Some(_))) {
            self.simulation.make_room_to_look();
        }
        stepped
    }

    /// From now on, a step that returns a count returns just one, and ends on its day. So
    /// [`Run::simulation`] then has that day's floor. Days that lie close together take longer this way.
    #[must_use]
    pub fn pausing(mut self) -> Run<'a> {
        self.itinerary.pauses = true;
        self
    }

    /// All counts. `after_step` is told whether the step has counted any.
    pub(crate) fn collect(mut self, mut after_step: impl FnMut(&Run<'_>, bool) -> Result<()>) -> Result<Vec<Count>> {
        let mut all = BudgetVec::new(&self.simulation.engine.budget);
        all.make_exact_room_for("keeping a count for each day", self.itinerary.days.count() as u64)?;
        while let Some(counts) = self.step()? {
            let has_counted = !counts.is_empty();
            all.extend(counts.iter().copied())?;
            after_step(&self, has_counted)?;
        }
        Ok(all.into_vec())
    }

    /// The simulation, on the day that the run has reached.
    pub fn simulation(&self) -> &Simulation {
        self.simulation
    }

    /// The share of the work that is done, from 0 to 1. It follows cell updates and not days, and
    /// supposes that the floor keeps its growth so far.
    pub fn progress(&self) -> f64 {
        self.itinerary.progress(&self.simulation.meter)
    }
}

/// The days of a run, and how far it has come.
#[derive(Debug)]
pub(super) struct Itinerary<'a> {
    days: &'a Days,
    /// The next day to count, if any is left.
    next_day: Option<u64>,
    /// As [`Run::pausing`].
    pub pauses: bool,
    /// The counts of the last step.
    counts: Vec<Count>,
    first_day: u64,
    /// What the meter showed at the start.
    work_before: f64,
    /// Where the run began, if an earlier process did some of it.
    origin: Option<Footprint>,
    /// About what that process did.
    earlier_work: f64,
}

impl<'a> Itinerary<'a> {
    /// For `days` from `next_day` on.
    pub fn new(floor: &mut impl Stepper, days: &'a Days, next_day: u64) -> Result<Itinerary<'a>> {
        check_not_passed(floor.day(), next_day)?;
        let work_before = floor.meter().work;
        Ok(Itinerary {
            days,
            next_day: Some(next_day),
            pauses: false,
            counts: Vec::new(),
            first_day: floor.day(),
            work_before,
            origin: None,
            earlier_work: 0.0,
        })
    }

    /// For a run that began with the floor at `origin`, and goes on from the present one.
    pub fn resumed(self, origin: Footprint, now: Footprint) -> Itinerary<'a> {
        Itinerary { first_day: origin.day, origin: Some(origin), earlier_work: now.work_since(&origin), ..self }
    }

    /// As [`Run::step`].
    pub fn step(&mut self, floor: &mut impl Stepper) -> Result<Option<&[Count]>> {
        // Only now, so that the counts of the step in which it failed are not lost.
        floor.check_gpu()?;
        let Some(day) = self.next_day else { return Ok(None) };
        let started = Instant::now();
        self.counts.clear();
        let stepped = if day == floor.day() {
            floor.count_swept().map(|swept| self.counts.push(Count { day, black: swept + floor.count_resting(day) }))
        } else {
            let last_day = self.days.last();
            let stop_day = if self.pauses { day } else { last_day };
            let wanted = self.days.starting_at(day).take_while(|&day| day <= stop_day);
            step(floor, Goal { stop_day, last_day }, wanted, &mut self.counts)
        };
        floor.meter().time += started.elapsed();
        stepped?;
        self.next_day = self.days.starting_at(floor.day() + 1).next();
        Ok(Some(&self.counts))
    }

    /// As [`Run::progress`].
    pub fn progress(&self, meter: &Meter) -> f64 {
        if self.next_day.is_none() {
            return 1.0;
        }
        let done = self.earlier_work + meter.work - self.work_before;
        if meter.is_at_rest() || done == 0.0 {
            let days_done = meter.footprint.day.saturating_sub(self.first_day);
            return days_done as f64 / (self.days.last() - self.first_day).max(1) as f64;
        }
        meter.forecast.trend(meter.footprint, self.origin).progress(done, self.days.last())
    }
}
