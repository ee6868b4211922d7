//! Turns a journal's records into a floor's results, and a floor's results into a record.

use std::collections::BTreeMap;
use std::time::Duration;

use super::record::{Day, Key, Limit, LimitFailure, Record, Repetition, StoredStats};
use crate::batch::outcome::{DayStats, Outcome, Summary};
use crate::error::{Error, ErrorKind};
use crate::geometry::{Extent, Hex};
use crate::simulation::Repeat;
use crate::support::days::{Count, Days};

/// The default memory limit moves with the machine's load. It counts as higher only by more than this factor.
const DEFAULT_LIMIT_NOISE: f64 = 1.1;

/// The time and memory limits of a batch. A recorded failure still holds if these are no higher than its own.
#[derive(Clone, Copy)]
pub(in crate::batch) struct Limits {
    pub time: Option<Duration>,
    pub memory: u64,
    pub is_memory_chosen: bool,
    pub heeds_forecast: bool,
}

/// What a batch wants to know of a floor.
#[derive(Clone, Copy)]
pub(in crate::batch) struct Wanted<'a> {
    pub days: &'a Days,
    pub digests: bool,
    pub stats: bool,
    pub limits: Limits,
}

impl Wanted<'_> {
    fn is_met_by(&self, day: &Day) -> bool {
        let has_stats = |stats: StoredStats| day.day < self.days.last() || stats.repeat != Repetition::NotAsked;
        self.days.starting_at(day.day).next() == Some(day.day)
            && (day.digest.is_some() || !self.digests)
            && (day.stats.is_some_and(has_stats) || !self.stats)
    }

    /// Whether simulating to the `missing` day would meet the same limit.
    fn would_fail_as(&self, failure: &LimitFailure, missing: u64) -> bool {
        let Limits { time, memory, is_memory_chosen, heeds_forecast } = self.limits;
        let memory = if is_memory_chosen { memory } else { (memory as f64 / DEFAULT_LIMIT_NOISE) as u64 };
        failure.missed_day <= missing
            && match failure.limit {
                Limit::Time(limit) => time.is_some_and(|time| time <= limit),
                Limit::Memory(limit) => memory <= limit,
                Limit::Forecast(limit, last_day) => heeds_forecast && memory <= limit && last_day <= self.days.last(),
            }
    }
}

/// The wanted days that need no simulating.
#[derive(Default)]
pub(in crate::batch) struct Known(BTreeMap<u64, Day>);

impl Known {
    /// Adds those of `days` that are wanted. Returns whether any of them was not known yet.
    pub(super) fn add(&mut self, days: impl IntoIterator<Item = Day>, wanted: Wanted<'_>) -> bool {
        let before = self.0.len();
        for day in days.into_iter().filter(|day| wanted.is_met_by(day)) {
            self.0.entry(day.day).or_insert(day);
        }
        self.0.len() > before
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn missing(&self, wanted: Wanted<'_>) -> impl Iterator<Item = u64> {
        wanted.days.iter().filter(|day| !self.0.contains_key(day))
    }

    /// The error of a recorded `failure`, if simulating the missing days would only meet it again.
    pub(super) fn error_of(&self, failure: &LimitFailure, wanted: Wanted<'_>) -> Option<Error> {
        self.missing(wanted).next().filter(|&missing| wanted.would_fail_as(failure, missing))?;
        let kind = match failure.limit {
            Limit::Time(_) => ErrorKind::TimeLimit,
            Limit::Memory(_) => ErrorKind::Memory,
            Limit::Forecast(..) => ErrorKind::Forecast,
        };
        Some(Error::new(kind, crate::text::escape(failure.message.as_bytes(), |_| false)))
    }

    /// Joins the known days with what was `found` of the others.
    pub fn with(mut self, found: Outcome, wanted: Wanted<'_>) -> Outcome {
        if self.is_empty() {
            return found;
        }
        self.add(days_of(&found, wanted), wanted);
        Outcome { summary: self.summary(wanted), ..found }
    }

    /// The results of the known days, up to the first day that is missing.
    pub(super) fn summary(&self, wanted: Wanted<'_>) -> Summary {
        let mut summary = Summary::default();
        for &Day { day, black, digest, stats } in wanted.days.iter().map_while(|day| self.0.get(&day)) {
            summary.counts.push(Count { day, black });
            summary.digests.extend(digest.filter(|_| wanted.digests).map(u128::from_le_bytes));
            let Some(StoredStats { extent, time, repeat }) = stats.filter(|_| wanted.stats) else { continue };
            summary.stats.push(DayStats { extent: extent.map(Extent::of_spans), time });
            if let (Repetition::Every { period, shift_q, shift_r }, true) = (repeat, day == wanted.days.last()) {
                summary.repeat = Some(Repeat { period, shift: Hex::new(shift_q, shift_r) });
            }
        }
        summary
    }
}

fn days_of(Outcome { summary, error, .. }: &Outcome, wanted: Wanted<'_>) -> impl Iterator<Item = Day> {
    let repetition_by = move |day: u64| match summary.repeat {
        _ if error.is_some() || day < wanted.days.last() => Repetition::NotAsked,
        Some(Repeat { period, shift }) => Repetition::Every { period, shift_q: shift.q, shift_r: shift.r },
        None => Repetition::Never,
    };
    summary.counts.iter().enumerate().map(move |(index, &Count { day, black })| {
        let stats = |stats: &DayStats| StoredStats {
            extent: stats.extent.map(Extent::spans),
            time: stats.time,
            repeat: repetition_by(day),
        };
        Day {
            day,
            black,
            digest: summary.digests.get(index).map(|digest| digest.to_le_bytes()),
            stats: summary.stats.get(index).map(stats),
        }
    })
}

/// The record of what was `found` of the `simulated` days.
pub(super) fn record_of(key: Key, wanted: Wanted<'_>, simulated: &Days, found: &Outcome) -> Record {
    let failure = |error: &Error| {
        let limit = match error.kind() {
            ErrorKind::TimeLimit => Limit::Time(wanted.limits.time?),
            ErrorKind::Memory => Limit::Memory(wanted.limits.memory),
            ErrorKind::Forecast => Limit::Forecast(wanted.limits.memory, simulated.last()),
            _ => return None,
        };
        let missed_day = simulated.iter().nth(found.summary.counts.len()).unwrap_or(simulated.last());
        Some(LimitFailure { limit, missed_day, message: error.message().to_owned() })
    };
    Record { key, days: days_of(found, wanted).collect(), failure: found.error.as_ref().and_then(failure) }
}
