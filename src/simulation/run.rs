//! A run towards a list of days, one short step at a time.

use std::time::Instant;

use super::Simulation;
use crate::days::{Count, Days};
use crate::error::Result;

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
    days: &'a Days,
    /// The next day to count, if any is left.
    next_day: Option<u64>,
    counts: Vec<Count>,
    start: Start,
}

#[derive(Debug)]
struct Start {
    day: u64,
    work: f64,
}

impl<'a> Run<'a> {
    pub(super) fn new(simulation: &'a mut Simulation, days: &'a Days, next_day: u64) -> Run<'a> {
        let start = Start { day: simulation.day(), work: simulation.work };
        Run { simulation, days, next_day: Some(next_day), counts: Vec::new(), start }
    }

    /// Simulates up to 64 days, or leaps while all parts repeat, and returns the counts that this
    /// reached, which may be none. Returns `None` once all days are counted.
    pub fn step(&mut self) -> Result<Option<&[Count]>> {
        let Some(next_day) = self.next_day else { return Ok(None) };
        let (started, last) = (Instant::now(), self.days.last());
        self.counts.clear();
        let stepped = if next_day == self.simulation.day() {
            self.counts.push(Count { day: next_day, black: self.simulation.count() });
            Ok(())
        } else {
            self.simulation.step(last, last, self.days.starting_at(next_day), &mut self.counts)
        };
        self.simulation.time += started.elapsed();
        stepped?;
        self.next_day = self.days.starting_at(self.simulation.day() + 1).next();
        Ok(Some(&self.counts))
    }

    /// The simulation, on the day that the run has reached.
    pub fn simulation(&self) -> &Simulation {
        self.simulation
    }

    /// Spares a look at the floor from copying all of it.
    pub(super) fn show_rest(&mut self) {
        let _ = self.simulation.show_rest();
    }

    /// The share of the work that is done, from 0 to 1. It follows cell updates and not days, and
    /// supposes that the floor keeps its growth so far.
    pub fn progress(&self) -> f64 {
        let Some(last) = self.next_day.map(|_| self.days.last()) else { return 1.0 };
        let days_done = (self.simulation.day() - self.start.day) as f64;
        let days_left = (last - self.simulation.day()) as f64;
        let done = self.simulation.work - self.start.work;
        if self.simulation.is_at_rest() || done == 0.0 {
            return days_done / (days_done + days_left).max(1.0);
        }
        self.simulation.forecast.trend(self.simulation.size()).progress(done, last)
    }
}
