//! Counts a batch's floors in rounds, so that only so many wait in memory.

use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::job::{Job, Label, Source, Task};
use super::{Progress, Summary};
use crate::engine::Engine;
use crate::error::{ErrorKind, Result};
use crate::format::archive::{self, Stored};
use crate::runtime::{Budget, InOrder, Pool, with_room};

/// A floor that outgrows this is big. What was spent on it by then is small beside what is left.
const SMALL_FLOOR_BYTES: u64 = 8 << 20;

/// How many counts may wait for an earlier, slower floor.
const MOST_WAITING_COUNTS: usize = 1 << 18;

/// A round has at most this many floors, and about this many bytes of a packed tar's members.
const ROUND_FLOORS: usize = 1 << 14;
const ROUND_BYTES: u64 = 8 << 20;

/// The earlier tables of a round may take this much of the memory limit from the next.
const ROUND_SHARE_OF_LIMIT: u64 = 64;

type Report<'a> = &'a mut (dyn FnMut(&Path, Result<Summary>) -> io::Result<()> + Send);

pub(super) struct Rounds<'a> {
    task: Task<'a>,
    engine: &'a Engine,
    report: Report<'a>,
    jobs: Vec<Job>,
    bytes: u64,
}

impl<'a> Rounds<'a> {
    pub fn new(task: Task<'a>, engine: &'a Engine, report: Report<'a>) -> Self {
        Rounds { task, engine, report, jobs: Vec::new(), bytes: 0 }
    }

    pub fn add(&mut self, job: Job) -> Result<()> {
        self.jobs.push(job);
        if self.jobs.len() == ROUND_FLOORS || self.bytes >= ROUND_BYTES { self.flush() } else { Ok(()) }
    }

    /// For a member of so many `bytes` that can be read only now.
    pub fn add_passing(&mut self, label: Label, bytes: u64, reader: &mut dyn Read) -> Result<()> {
        if bytes <= ROUND_BYTES / 2 {
            self.bytes += bytes;
            let read =
                with_room(bytes).and_then(|mut content| Ok(reader.read_to_end(&mut content).map(|_| content)?));
            let stored = read.map_or_else(|error| Stored::refused(&error), |content| Stored::InMemory(content.into()));
            return self.add(Job { label, source: Source::Member(bytes, stored) });
        }
        self.flush()?;
        let load = |engine: &Engine| archive::load_passing(reader, bytes, label.rule, engine);
        let summary = self.task.count(&label, load, self.engine, || true);
        self.engine.cancel.check()?;
        Ok((self.report)(&label.name, summary)?)
    }

    /// Before a table is read. The floors that wait may hold the memory of others.
    pub fn make_room(&mut self) -> Result<()> {
        let budget = &self.engine.budget;
        if budget.reserved() > ROUND_BYTES.min(budget.limit() / ROUND_SHARE_OF_LIMIT) { self.flush() } else { Ok(()) }
    }

    /// Counts and reports all that waits.
    pub fn flush(&mut self) -> Result<()> {
        let jobs = std::mem::take(&mut self.jobs);
        self.bytes = 0;
        let Rounds { task, engine, ref mut report, .. } = *self;
        let threads = engine.pool.threads_for(jobs.len() as u64);
        let small_engine = |budget: Budget| Engine {
            pool: Pool::new(NonZeroUsize::new(1)),
            // A floor that is refused here gets its turn with the whole limit and the caller's choice.
            heed_forecast: true,
            ..engine.with_budget(budget)
        };
        let small_bytes = SMALL_FLOOR_BYTES.min(engine.budget.left() / threads as u64);
        let next_to_report = &AtomicUsize::new(0);
        let is_awaited = |index: usize| move || next_to_report.load(Ordering::Relaxed) == index;
        let count_big =
            |index: usize| task.count(&jobs[index].label, |engine| jobs[index].load(engine), engine, is_awaited(index));
        let count_if_small = |index: usize, small_engine: &mut Engine| {
            let load = |engine: &Engine| jobs[index].load_if_small(engine);
            let summary = task.count(&jobs[index].label, load, small_engine, is_awaited(index));
            let is_big =
                summary.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Memory | ErrorKind::Forecast));
            (!is_big).then_some(summary)
        };
        let mut take = |summary: Result<Summary>| {
            let label = &jobs[next_to_report.load(Ordering::Relaxed)].label;
            match summary {
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                summary => report(&label.name, summary)?,
            }
            next_to_report.fetch_add(1, Ordering::Relaxed);
            (task.progress)(Progress { done: label.share.end, held_up_by: None });
            Ok(())
        };
        if threads == 1 {
            return (0..jobs.len()).try_for_each(|index| take(count_big(index)));
        }

        let floors = InOrder::new(0..jobs.len(), take);
        let lookahead = (MOST_WAITING_COUNTS / task.days.count()).max(threads);
        while !floors.has_ended() {
            engine.pool.on_threads(threads, || {
                let share = engine.budget.reserve(small_bytes).expect("the threads' shares are what was left");
                let mut small_engine = small_engine(share.into_budget());
                while floors.work(lookahead, &mut small_engine, |indices, _| indices.next(), count_if_small) {}
            });
            while let Some(index) = floors.take_up() {
                floors.finish(index, count_big(index));
            }
        }
        floors.outcome()
    }
}
