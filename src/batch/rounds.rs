//! Counts a batch's floors in rounds, so that only so many wait in memory.

use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::job::{Job, Label, Source};
use super::outcome::{Name, Outcome, Progress};
use super::task::{Task, Turn, lacks_memory};
use crate::engine::Engine;
use crate::error::{ErrorKind, Result};
use crate::format::archive::{self, Stored};
use crate::runtime::{Budget, InOrder, Pool, with_room};

/// A floor that outgrows this is big. What was spent on it by then is small beside what is left.
const SMALL_FLOOR_BYTES: u64 = 8 << 20;

/// A larger file is worth parsing on all threads.
const SMALL_FILE_BYTES: u64 = 8 << 20;

/// How many counts may wait for an earlier, slower floor.
const MOST_WAITING_COUNTS: usize = 1 << 18;

/// A round has at most this many floors, and about this many bytes of a packed tar's members.
const ROUND_FLOORS: usize = 1 << 14;
const ROUND_BYTES: u64 = 8 << 20;

/// The earlier tables of a round may take this much of the memory limit from the next.
const ROUND_SHARE_OF_LIMIT: u64 = 64;

type Report<'a> = &'a mut (dyn FnMut(Name<'_>, Outcome) -> io::Result<()> + Send);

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
        let turn = Turn { label: &label, engine: self.engine, has_whole_limit: true, is_awaited: &|| true };
        hand_on(&label, self.task.count(load, turn), self.report, &self.task)
    }

    /// Before a table or a folder is read. The floors that wait may hold the memory of others.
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
        let count = |index: usize, most_bytes: Option<u64>, engine: &Engine| {
            let is_awaited = &|| next_to_report.load(Ordering::Relaxed) == index;
            let turn = Turn { label: &jobs[index].label, engine, has_whole_limit: most_bytes.is_none(), is_awaited };
            task.count(|engine| jobs[index].load(most_bytes, engine), turn)
        };
        let count_big = |index: usize| count(index, None, engine);
        let count_if_small = |index: usize, small_engine: &mut Engine| {
            Some(count(index, Some(SMALL_FILE_BYTES), small_engine)).filter(|outcome| !lacks_memory(outcome))
        };
        let mut take = |outcome: Outcome| {
            hand_on(&jobs[next_to_report.load(Ordering::Relaxed)].label, outcome, *report, &task)?;
            next_to_report.fetch_add(1, Ordering::Relaxed);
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

fn hand_on(label: &Label, mut outcome: Outcome, report: Report<'_>, task: &Task<'_>) -> Result<()> {
    if let Some(cancelled) = outcome.error.take_if(|error| error.kind() == ErrorKind::Cancelled) {
        return Err(cancelled);
    }
    let id = label.id_start.and_then(|start| label.name.as_os_str().as_encoded_bytes().get(start..));
    report(Name { path: &label.name, id }, outcome)?;
    (task.progress)(Progress { done: label.share.end, held_up_by: None });
    Ok(())
}
