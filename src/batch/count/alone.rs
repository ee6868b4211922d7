//! Takes one floor of a batch through its days, as a simulation of its own.

use std::time::{Duration, Instant};

use crate::batch::journal::{Key, Recalled};
use crate::batch::list::Label;
use crate::batch::outcome::{DayStats, Outcome, Progress, Summary};
use crate::batch::read::{Loaded, Midway};
use crate::batch::request::Request;
use crate::error::{Error, ErrorKind, Result};
use crate::simulation::{Run, Simulation};
use crate::stencil::engine::Engine;
use crate::stencil::floor::{State, Stream};
use crate::support::days::Days;
use crate::support::memory::BudgetVec;

/// A floor that has taken less time than this tells nothing of its progress.
const MIN_TIME_FOR_PROGRESS: Duration = Duration::from_millis(10);

/// A floor that has taken longer than this is named as the one that holds the batch up.
const MIN_TIME_FOR_NAME: Duration = Duration::from_secs(1);

/// One attempt to count a floor. Its time limit runs from when it is made.
pub(super) struct Attempt<'a> {
    label: &'a Label,
    request: &'a Request<'a>,
    engine: Engine,
    /// If not, a floor that runs out of memory gets another attempt, so the journal must not hear of that failure.
    has_whole_limit: bool,
    /// Whether this floor is the next to be reported. It tells of its progress only then.
    is_awaited: &'a dyn Fn() -> bool,
    started: Instant,
}

pub(super) fn lacks_memory(outcome: &Outcome) -> bool {
    outcome.error.as_ref().is_some_and(|error| matches!(error.kind(), ErrorKind::Memory | ErrorKind::Forecast))
}

impl<'a> Attempt<'a> {
    pub fn new(
        label: &'a Label,
        request: &'a Request<'a>,
        engine: &Engine,
        has_whole_limit: bool,
        is_awaited: &'a dyn Fn() -> bool,
    ) -> Attempt<'a> {
        let engine = Engine { cancel: engine.cancel.with_time_limit(request.limits.time), ..engine.clone() };
        Attempt { label, request, engine, has_whole_limit, is_awaited, started: Instant::now() }
    }

    /// The engine with which to read the floor, so that reading counts towards its time limit.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Counts a floor from its start, unless the journal knows it.
    pub fn count(&self, loaded: Result<Loaded>) -> Outcome {
        let counted = loaded.and_then(|Loaded { state, notes }| {
            let mut outcome = self.recall_or_simulate(state)?;
            outcome.summary.notes = notes;
            Ok(outcome)
        });
        let mut outcome = counted.unwrap_or_else(|error| Outcome::unread(if_timed_out(error, "while reading")));
        outcome.error = outcome.error.map(|error| error.in_file(&self.label.name));
        outcome
    }

    /// Counts the rest of the days of a floor that has left its pack. No such floor has statistics.
    pub fn go_on(&self, Midway { state, first_day, key, mut summary }: Midway) -> Outcome {
        let days = self.request.days_from(first_day);
        let later = days.from_day(state.day + 1).expect("a floor leaves its pack only before its last day");
        let mut found = self.simulate(state, &later, days.last());
        summary.counts.append(&mut found.summary.counts);
        summary.digests.append(&mut found.summary.digests);
        let outcome = Outcome { summary, error: found.error.map(|error| error.in_file(&self.label.name)), ..found };
        if let Some((journal, key)) = self.request.journal.zip(key).filter(|_| !lacks_memory(&outcome)) {
            journal.add(key, self.request.wanted(&days), &days, &outcome, self.started.elapsed());
        }
        outcome
    }

    fn recall_or_simulate(&self, state: State) -> Result<Outcome> {
        let days = self.request.days_from(state.day);
        let Some(journal) = self.request.journal else { return Ok(self.simulate(state, &days, days.last())) };
        let key = Key::new(state.floor.digest(state.day, &self.engine)?, state.rule);
        let wanted = self.request.wanted(&days);
        let (known, missing) = match journal.recall(key, wanted) {
            Recalled::All(outcome) => return Ok(outcome),
            Recalled::Part { known, missing } => (known, missing),
        };
        let found = self.simulate(state, &missing, days.last());
        if self.has_whole_limit || !lacks_memory(&found) {
            journal.add(key, wanted, &missing, &found, self.started.elapsed());
        }
        Ok(known.with(found, wanted))
    }

    /// Counts `days`, which are some or all of the batch's days up to `last_day`.
    fn simulate(&self, state: State, days: &Days, last_day: u64) -> Outcome {
        let mut summary = Summary::default();
        let wants_period = self.request.wants_stats && days.last() == last_day;
        let mut simulation = Simulation::on_device(state, self.engine.clone(), self.request.device.clone());
        if wants_period {
            simulation.keep_start();
        }
        let mut ended = simulation.run(days).and_then(|run| self.summarise(run, &mut summary));
        let day = simulation.day();
        if ended.is_ok() && wants_period {
            ended = simulation.into_repeat().map(|repeat| summary.repeat = repeat);
        }
        let error = ended.err().map(|error| if_timed_out(error, &format!("on day {day}")));
        Outcome { summary, error, was_read: true, ..Outcome::default() }
    }

    /// Takes `run` to its end. `summary` gets the days that are reached, even if the run then fails.
    fn summarise(&self, run: Run<'_>, summary: &mut Summary) -> Result<()> {
        let Request { wants_digests, wants_stats, .. } = *self.request;
        let mut run = if wants_digests || wants_stats { run.pausing() } else { run };
        let mut counts = run.room_for_counts()?;
        let mut digests = BudgetVec::new(&self.engine.budget);
        let mut stats = BudgetVec::new(&self.engine.budget);
        let mut take_steps = || {
            while run.step()?.is_some() {
                if wants_digests && !run.counts().is_empty() {
                    digests.push(run.floor().digest()?)?;
                }
                if wants_stats && !run.counts().is_empty() {
                    stats.push(DayStats { time: self.started.elapsed(), extent: run.floor().extent()? })?;
                }
                counts.extend(run.counts().iter().copied())?;
                self.tell_progress(&run);
            }
            Ok(())
        };
        let ended = take_steps();
        digests.truncate(counts.len());
        *summary = Summary {
            counts: counts.into_vec(),
            digests: digests.into_vec(),
            stats: stats.into_vec(),
            ..Summary::default()
        };
        ended
    }

    fn tell_progress(&self, run: &Run<'_>) {
        if (self.is_awaited)() && self.started.elapsed() > MIN_TIME_FOR_PROGRESS {
            let Label { name, share, .. } = self.label;
            let done = share.start + run.progress() * (share.end - share.start);
            let is_slow = self.started.elapsed() > MIN_TIME_FOR_NAME;
            let held_up_by = is_slow.then(|| (name.as_path(), run.simulation().day()));
            self.request.progress.tell(Progress { done, held_up_by });
        }
    }
}

/// Adds to a time limit's message `when` it was reached.
fn if_timed_out(error: Error, when: &str) -> Error {
    match error.kind() {
        kind @ ErrorKind::TimeLimit => Error::new(kind, format!("{} {when}", error.message())),
        _ => error,
    }
}
