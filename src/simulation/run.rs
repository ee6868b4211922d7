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
    /// The days that are still to be counted.
    wanted: &'a [u64],
    counts: Vec<Count>,
    start: Start,
}

#[derive(Debug)]
struct Start {
    day: u64,
    work: f64,
    area: f64,
}

impl<'a> Run<'a> {
    pub(super) fn new(simulation: &'a mut Simulation, days: &'a Days) -> Run<'a> {
        let start = Start { day: simulation.day(), work: simulation.work, area: simulation.area() };
        Run { simulation, wanted: days.as_slice(), counts: Vec::new(), start }
    }

    /// Simulates up to 64 days, or leaps over whole periods, and returns the counts that this
    /// reached, which may be none. Returns `None` once all days are counted.
    pub fn step(&mut self) -> Result<Option<&[Count]>> {
        let Some(&last) = self.wanted.last() else { return Ok(None) };
        let started = Instant::now();
        self.counts.clear();
        if self.wanted[0] == self.simulation.day() {
            self.counts.push(Count { day: self.wanted[0], black: self.simulation.count() });
        } else {
            self.simulation.check_forecast(last)?;
            self.simulation.step(last, self.wanted, &mut self.counts)?;
        }
        self.simulation.time += started.elapsed();
        self.wanted = &self.wanted[self.counts.len()..];
        Ok(Some(&self.counts))
    }

    /// The simulation, on the day that the run has reached.
    pub fn simulation(&self) -> &Simulation {
        self.simulation
    }

    /// The share of the work that is done, from 0 to 1. It follows cell updates and not days, and
    /// supposes that the floor keeps its growth so far.
    pub fn progress(&self) -> f64 {
        let Some(&last) = self.wanted.last() else { return 1.0 };
        let days_done = (self.simulation.day() - self.start.day) as f64;
        let days_left = (last - self.simulation.day()) as f64;
        let done = self.simulation.work - self.start.work;
        if self.simulation.repeat().is_some() || done == 0.0 {
            return days_done / (days_done + days_left).max(1.0);
        }
        let side = self.simulation.area().sqrt();
        let growth = (side - self.start.area.sqrt()).max(0.0) / days_done * days_left;
        let left = days_left * (side * side + side * growth + growth * growth / 3.0);
        done / (done + left)
    }
}
