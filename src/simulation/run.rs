//! The one loop over days: a run, one short step at a time.

use std::time::Instant;

use super::step::Goal;
use super::{Present, Simulation};
use crate::error::{Error, ErrorKind, Result};
use crate::stencil::sweep::Footprint;
use crate::support::days::{Count, Days, check_day, check_not_passed};
use crate::support::memory::BudgetVec;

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
    /// The days to count, if any.
    days: Option<&'a Days>,
    goal: Goal,
    /// The next day to count, or else to stop on. `None` once the run is over.
    next_day: Option<u64>,
    pauses: bool,
    /// The counts of the last step.
    counts: Vec<Count>,
    first_day: u64,
    /// The meter's work at the start of this run, less an estimate of what earlier processes did.
    work_before: f64,
    /// Where the run began, if an earlier process did some of it.
    origin: Option<Footprint>,
    /// What has ended a run through open days before their last.
    cut_short_by: Option<Error>,
}

impl<'a> Run<'a> {
    /// A run to `day` that counts nothing. It fails early if `last_day` will not fit in memory.
    pub(crate) fn to(simulation: &'a mut Simulation, day: u64, last_day: u64) -> Result<Run<'a>> {
        simulation.settle()?;
        let first_day = simulation.day();
        check_not_passed(first_day, check_day(day)?)?;
        Ok(Run {
            days: None,
            goal: Goal { stop_day: day, last_day, is_open: false },
            next_day: (first_day < day).then_some(day),
            pauses: false,
            counts: Vec::new(),
            first_day,
            work_before: simulation.meter.work,
            origin: None,
            cut_short_by: None,
            simulation,
        })
    }

    /// A run through `days`, from `next_day` on.
    pub(super) fn through(simulation: &'a mut Simulation, days: &'a Days, next_day: u64) -> Result<Run<'a>> {
        check_not_passed(simulation.day(), next_day)?;
        let run = Run::to(simulation, days.last(), days.last())?;
        Ok(Run {
            days: Some(days),
            next_day: Some(next_day),
            goal: Goal { is_open: days.is_open(), ..run.goal },
            ..run
        })
    }

    /// Says that the whole run began with the floor at `origin`, so that its progress includes the earlier work.
    pub(super) fn resumed(self, origin: Footprint) -> Run<'a> {
        let work_before = self.work_before - self.simulation.footprint().work_since(&origin);
        Run { first_day: origin.day, origin: Some(origin), work_before, ..self }
    }

    /// From now on, a step that returns a count returns just one, and ends on its day. So
    /// [`Run::floor`] then is that day's. Days that lie close together take longer this way.
    #[must_use]
    pub fn pausing(self) -> Run<'a> {
        Run { pauses: true, ..self }
    }

    /// Simulates up to 64 days (4,096 on a GPU), or leaps while all parts repeat, and returns the counts that
    /// this reached, which may be none. Returns `None` once all days are counted.
    pub fn step(&mut self) -> Result<Option<&[Count]>> {
        let simulation = &mut *self.simulation;
        // A GPU's failure is reported only now, so that the counts of the step in which it failed are not lost.
        simulation.check_last_step()?;
        let Some(day) = self.next_day else {
            return self.cut_short_by.take_if(|cause| cause.kind() == ErrorKind::Cancelled).map_or(Ok(None), Err);
        };
        let started = Instant::now();
        self.counts.clear();
        let stepped = if day == simulation.day() {
            self.counts.push(Count { day, black: simulation.count() });
            Ok(())
        } else {
            let goal = if self.pauses { Goal { stop_day: day, ..self.goal } } else { self.goal };
            let wanted = self.days.into_iter().flat_map(|days| days.starting_at(day));
            simulation.step(goal, wanted.take_while(|&day| day <= goal.stop_day), &mut self.counts)
        };
        simulation.meter.time += started.elapsed();
        let today = simulation.day();
        self.next_day = match (stepped, self.days) {
            (Ok(()), Some(days)) => days.starting_at(today + 1).next(),
            (Ok(()), None) => (today < day).then_some(day),
            (Err(error), Some(days))
                if days.is_open()
                    && matches!(error.kind(), ErrorKind::TimeLimit | ErrorKind::Memory | ErrorKind::Cancelled) =>
            {
                if days.starting_at(today).next() != Some(today) {
                    self.counts.push(Count { day: today, black: simulation.count() });
                }
                self.cut_short_by = Some(error);
                None
            }
            (Err(error), _) => return Err(error),
        };
        Ok(Some(&self.counts))
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        while self.step()?.is_some() {}
        Ok(())
    }

    /// Runs to the end, and returns all counts.
    pub(super) fn collect(mut self) -> Result<Vec<Count>> {
        let mut all = self.room_for_counts()?;
        while let Some(counts) = self.step()? {
            all.extend(counts.iter().copied())?;
        }
        Ok(all.into_vec())
    }

    pub(crate) fn room_for_counts(&self) -> Result<BudgetVec<Count>> {
        let mut all = BudgetVec::new(&self.simulation.engine.budget);
        all.make_exact_room_for("keeping a count for each day", self.days.map_or(0, Days::count) as u64)?;
        Ok(all)
    }

    /// The time or memory limit on which a run through [open](Days::is_open) days has ended.
    pub fn limit_reached(&self) -> Option<&Error> {
        self.cut_short_by.as_ref().filter(|cause| cause.kind() != ErrorKind::Cancelled)
    }

    /// The counts of the last step.
    pub(crate) fn counts(&self) -> &[Count] {
        &self.counts
    }

    /// The simulation, on the day that the run has reached.
    pub fn simulation(&self) -> &Simulation {
        self.simulation
    }

    /// The floor of that day.
    pub fn floor(&mut self) -> Present<'_> {
        self.simulation.floor()
    }

    /// The share of the work that is done, from 0 to 1. It follows cell updates and not days, and
    /// supposes that the floor keeps its growth so far.
    pub fn progress(&self) -> f64 {
        if self.next_day.is_none() {
            return 1.0;
        }
        let meter = &self.simulation.meter;
        let done = meter.work - self.work_before;
        if meter.is_all_periodic() || done == 0.0 {
            let days_done = meter.footprint.day.saturating_sub(self.first_day);
            return days_done as f64 / (self.goal.stop_day - self.first_day).max(1) as f64;
        }
        meter.forecast.trend(meter.footprint, self.origin).progress(done, self.goal.stop_day)
    }
}
