//! Takes one floor of a batch through its days, as a simulation of its own.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use super::job::Label;
use super::journal::{Journal, Key, Limits, Recalled, Wanted};
use super::outcome::{DayStats, Outcome, Progress, Summary};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Contents;
use crate::simulation::{Run, Simulation};
use crate::stencil::engine::Engine;
use crate::stencil::floor::{State, Stream};
use crate::support::days::{Count, Days};
use crate::support::memory::BudgetVec;

/// A floor that has taken less time than this tells nothing of its progress.
const BRIEF: Duration = Duration::from_millis(10);

/// One that has taken more is named.
const SLOW: Duration = Duration::from_secs(1);

/// What a batch wants of each floor.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub days: &'a Days,
    /// Whether a floor that is past those days is taken on its own.
    pub has_usual_days: bool,
    pub wants_digests: bool,
    pub wants_stats: bool,
    pub limits: Limits,
    pub device: &'a crate::backends::ChosenDevice,
    pub journal: Option<&'a Journal>,
    pub progress: &'a (dyn Fn(Progress<'_>) + Sync),
}

/// How a floor is counted.
#[derive(Clone, Copy)]
pub(super) struct Turn<'a> {
    pub label: &'a Label,
    pub engine: &'a Engine,
    /// If not, a floor that runs out of memory gets another turn.
    pub has_whole_limit: bool,
    /// It tells of its progress only while this holds.
    pub is_awaited: &'a dyn Fn() -> bool,
}

/// A floor that a pack has taken some of its way.
pub(super) struct Begun {
    pub state: State,
    pub first_day: u64,
    pub key: Option<Key>,
    /// Up to the day of its state.
    pub summary: Summary,
}

pub(super) fn lacks_memory(outcome: &Outcome) -> bool {
    outcome.error.as_ref().is_some_and(|error| matches!(error.kind(), ErrorKind::Memory | ErrorKind::Forecast))
}

impl<'a> Task<'a> {
    /// For a floor that starts on `own_day`.
    pub fn days_from(&self, own_day: u64) -> Cow<'a, Days> {
        let is_late = self.has_usual_days && own_day > self.days.last();
        if is_late { Cow::Owned(Days::usual(own_day)) } else { Cow::Borrowed(self.days) }
    }

    /// The memory that one floor's results take while they wait to be reported.
    pub fn bytes_of_rows(&self) -> usize {
        let bytes_a_day = size_of::<Count>()
            + usize::from(self.wants_digests) * size_of::<u128>()
            + usize::from(self.wants_stats) * size_of::<DayStats>();
        bytes_a_day * self.days.count()
    }

    pub fn wanted<'b>(&self, days: &'b Days) -> Wanted<'b> {
        Wanted { days, digests: self.wants_digests, stats: self.wants_stats, limits: self.limits }
    }

    pub fn count(&self, load: impl FnOnce(&Engine) -> Result<Contents>, turn: Turn<'_>) -> Outcome {
        let started = Instant::now();
        let engine = &Engine { cancel: turn.engine.cancel.with_time_limit(self.limits.time), ..turn.engine.clone() };
        let turn = Turn { engine, ..turn };
        let counted = load(engine).and_then(|Contents { state, notes, .. }| {
            let mut outcome = self.recall_or_simulate(state, turn, started)?;
            outcome.summary.notes = notes;
            Ok(outcome)
        });
        let mut outcome = counted.unwrap_or_else(|error| Outcome::unread(if_timed_out(error, "while reading")));
        outcome.error = outcome.error.map(|error| error.in_file(&turn.label.name));
        outcome
    }

    /// For a floor whose statistics are not wanted.
    pub fn go_on(&self, Begun { state, first_day, key, mut summary }: Begun, turn: Turn<'_>) -> Outcome {
        let started = Instant::now();
        let engine = &Engine { cancel: turn.engine.cancel.with_time_limit(self.limits.time), ..turn.engine.clone() };
        let days = self.days_from(first_day);
        let later = days.from_day(state.day + 1).expect("a pack hands floors over only before their last day");
        let mut found = self.simulate(state, &later, days.last(), Turn { engine, ..turn }, started);
        summary.counts.append(&mut found.summary.counts);
        summary.digests.append(&mut found.summary.digests);
        let outcome = Outcome { summary, error: found.error.map(|error| error.in_file(&turn.label.name)), ..found };
        if let Some((journal, key)) = self.journal.zip(key).filter(|_| !lacks_memory(&outcome)) {
            journal.add(key, self.wanted(&days), &days, &outcome, started.elapsed());
        }
        outcome
    }

    fn recall_or_simulate(&self, state: State, turn: Turn<'_>, started: Instant) -> Result<Outcome> {
        let days = self.days_from(state.day);
        let Some(journal) = self.journal else { return Ok(self.simulate(state, &days, days.last(), turn, started)) };
        let key = Key::new(state.floor.digest(state.day, turn.engine)?, state.rule);
        let wanted = self.wanted(&days);
        let (known, missing) = match journal.recall(key, wanted) {
            Recalled::All(outcome) => return Ok(outcome),
            Recalled::Part { known, missing } => (known, missing),
        };
        let found = self.simulate(state, &missing, days.last(), turn, started);
        if turn.has_whole_limit || !lacks_memory(&found) {
            journal.add(key, wanted, &missing, &found, started.elapsed());
        }
        Ok(known.with(found, wanted))
    }

    /// Through `days`, which are some of those up to `last_day`.
    fn simulate(&self, state: State, days: &Days, last_day: u64, turn: Turn<'_>, started: Instant) -> Outcome {
        let mut summary = Summary::default();
        let wants_period = self.wants_stats && days.last() == last_day;
        let mut simulation = Simulation::on_device(state, turn.engine.clone(), self.device.clone());
        if wants_period {
            simulation.keep_start();
        }
        let mut ended = simulation.run(days).and_then(|run| self.run(run, &mut summary, turn, started));
        let day = simulation.day();
        if ended.is_ok() && wants_period {
            ended = simulation.into_repeat().map(|repeat| summary.repeat = repeat);
        }
        let error = ended.err().map(|error| if_timed_out(error, &format!("on day {day}")));
        Outcome { summary, error, was_read: true, is_recalled: false }
    }

    /// `summary` gets the days that are reached, even if it fails.
    fn run(&self, run: Run<'_>, summary: &mut Summary, turn: Turn<'_>, started: Instant) -> Result<()> {
        let mut run = if self.wants_digests || self.wants_stats { run.pausing() } else { run };
        let mut counts = run.room_for_counts()?;
        let mut digests = BudgetVec::new(&turn.engine.budget);
        let mut stats = BudgetVec::new(&turn.engine.budget);
        let mut take_steps = || {
            while run.step()?.is_some() {
                if self.wants_digests && !run.counts().is_empty() {
                    digests.push(run.floor().digest()?)?;
                }
                if self.wants_stats && !run.counts().is_empty() {
                    stats.push(DayStats { time: started.elapsed(), extent: run.floor().extent()? })?;
                }
                counts.extend(run.counts().iter().copied())?;
                if (turn.is_awaited)() && started.elapsed() > BRIEF {
                    let Label { name, share, .. } = turn.label;
                    let done = share.start + run.progress() * (share.end - share.start);
                    let held_up_by = (started.elapsed() > SLOW).then(|| (name.as_path(), run.simulation().day()));
                    (self.progress)(Progress { done, held_up_by });
                }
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
}

fn if_timed_out(error: Error, when: &str) -> Error {
    match error.kind() {
        kind @ ErrorKind::TimeLimit => Error::new(kind, format!("{} {when}", error.message())),
        _ => error,
    }
}
