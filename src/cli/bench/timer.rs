//! Times the cases of a benchmark, a day at a time.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use hexfloor::internal::memory;
use hexfloor::{Days, Kernel, Options, Simulation, State};
use itertools::{Itertools, iproduct};

use super::BenchCommand;
use super::against::Rival;
use super::table::Timing;
use crate::cli::progress::ProgressDisplay;

const USUAL_REPEATS: u32 = 5;

pub struct Timer<'a> {
    pub progress: ProgressDisplay,
    start: &'a State,
    options: &'a Options,
    rival: Option<&'a Rival>,
    cases: &'a [(Kernel, NonZeroUsize)],
    repeats: u32,
    /// The weights of all runs, and of those so far.
    total: f64,
    done: f64,
}

/// Work grows with the cube of the days, but not on a torus.
fn weight(day: u64, start: &State) -> f64 {
    (day.saturating_sub(start.day) as f64 + 1.0).powi(if start.rule.torus().is_some() { 1 } else { 3 })
}

impl<'a> Timer<'a> {
    pub fn new(
        command: &BenchCommand,
        start: &'a State,
        options: &'a Options,
        rival: Option<&'a Rival>,
        cases: &'a [(Kernel, NonZeroUsize)],
    ) -> Timer<'a> {
        let repeats = command.repeats.or(rival.map(Rival::usual_pairs)).unwrap_or(USUAL_REPEATS);
        let once: f64 = command.days.days.iter().map(|day| weight(day, start)).sum();
        let total = once * f64::from(repeats) * cases.len() as f64;
        Timer { progress: command.progress.start(), start, options, rival, cases, repeats, total, done: 0.0 }
    }

    /// Times all cases on `day`, and returns one timing for each.
    pub fn time(&mut self, day: u64) -> Result<Vec<Timing>> {
        let is_idle = day == self.start.day;
        let untimed = |&(kernel, threads): &(Kernel, NonZeroUsize)| Timing {
            day,
            kernel,
            threads: threads.get(),
            is_idle,
            ..Timing::default()
        };
        let mut rows = self.cases.iter().map(untimed).collect_vec();
        let mut agreed = None;
        // The cases take turns, so that a slow spell of the machine hits them all alike.
        for (_, index) in iproduct!(0..self.repeats, 0..rows.len()) {
            let row = &mut rows[index];
            self.show(day, || 0.0);
            match self.rival {
                Some(rival) => rival.time_pair(row)?,
                None => self.time_once(row)?,
            }
            let first = *agreed.get_or_insert(row.black);
            ensure!(
                row.black == first,
                "the runs disagree on day {day}: {first} and {} black tiles; this is a bug",
                row.black
            );
            self.done += weight(day, self.start);
        }
        Ok(rows)
    }

    /// `within` gives the share that is done of the present run.
    fn show(&mut self, day: u64, within: impl FnOnce() -> f64) {
        let done = || (self.done + within() * weight(day, self.start)) / self.total;
        self.progress.update(done, format_args!("day {day}"));
    }

    fn time_once(&mut self, row: &mut Timing) -> Result<()> {
        let mut options = self.options.clone();
        let days = Days::new([row.day])?;
        options.kernel = row.kernel;
        options.threads = NonZeroUsize::new(row.threads);
        memory::forget_peak();
        let start = State::new(self.start.floor.try_clone(&options)?, self.start.rule, self.start.day);
        let mut simulation = Simulation::new(start, &options)?;
        let mut run = simulation.run(&days)?;
        while let Some(counts) = run.step()? {
            row.black = counts.first().map_or(row.black, |count| count.black);
            self.show(row.day, || run.progress());
        }
        row.times.push(simulation.run_time());
        row.cell_updates = simulation.cell_updates();
        row.threads_used = simulation.threads();
        row.peak_memory = row.peak_memory.max(memory::peak());
        Ok(())
    }
}
