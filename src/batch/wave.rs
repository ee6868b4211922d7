//! Counts a batch's floors in waves, so that only so many wait in memory.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use std::{fs, io};

use super::Summary;
use super::inputs::Candidate;
use super::queue::Queue;
use crate::days::Days;
use crate::engine::{Engine, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::format::archive::{self, Content, Stored};
use crate::format::{self, Loaded};
use crate::rule::Rule;
use crate::runtime::{Budget, Pool, lock, with_room};
use crate::simulation::Simulation;

/// A larger file is worth parsing on all threads.
const SMALL_FILE_BYTES: u64 = 8 << 20;

/// A floor that outgrows this is big. What was spent on it by then is small beside what is left.
const SMALL_FLOOR_BYTES: u64 = 8 << 20;

/// How many counts may wait for an earlier, slower file.
const MOST_WAITING_COUNTS: usize = 1 << 18;

/// A wave has at most this many floors, and about this many bytes of a packed tar's members.
const WAVE_FLOORS: usize = 1 << 14;
const WAVE_BYTES: u64 = 8 << 20;

/// A floor that can be read more than once, unless it is a pipe.
struct Job {
    name: PathBuf,
    share: Range<f64>,
    member: Option<(u64, Stored)>,
}

impl Job {
    fn is_big(&self) -> bool {
        match &self.member {
            Some((bytes, _)) => *bytes > SMALL_FILE_BYTES,
            // A pipe must not be tried as a small floor first.
            None => {
                fs::metadata(&self.name).is_ok_and(|metadata| !metadata.is_file() || metadata.len() > SMALL_FILE_BYTES)
            }
        }
    }

    fn load(&self, rule: Option<Rule>, engine: &Engine) -> Result<Loaded> {
        match &self.member {
            Some((bytes, stored)) => stored.load(*bytes, rule, engine),
            None => format::load(&self.name, rule, engine),
        }
    }
}

type Report<'a> = &'a mut (dyn FnMut(&Path, Result<Summary>) -> io::Result<()> + Send);

pub(super) struct Waves<'a> {
    days: &'a Days,
    rule: Option<Rule>,
    engine: Engine,
    report: Report<'a>,
    progress: &'a (dyn Fn(f64) + Sync),
    jobs: Vec<Job>,
    bytes: u64,
}

impl<'a> Waves<'a> {
    pub fn new(
        days: &'a Days,
        options: &Options,
        report: Report<'a>,
        progress: &'a (dyn Fn(f64) + Sync),
    ) -> Result<Self> {
        Ok(Waves {
            days,
            rule: options.rule,
            engine: Engine::new(options)?,
            report,
            progress,
            jobs: Vec::new(),
            bytes: 0,
        })
    }

    pub fn budget(&self) -> Budget {
        self.engine.budget.clone()
    }

    pub fn add(&mut self, Candidate { name, share, member }: Candidate<'_>) -> Result<()> {
        let member = match member {
            None => None,
            Some((bytes, Content::Stored(stored))) => Some((bytes, stored)),
            Some((bytes, Content::Passing(reader))) if bytes <= WAVE_BYTES / 2 => {
                self.bytes += bytes;
                let read =
                    with_room(bytes).and_then(|mut content| Ok(reader.read_to_end(&mut content).map(|_| content)?));
                Some((bytes, read.map_or_else(|error| Stored::refused(&error), Stored::InMemory)))
            }
            Some((bytes, Content::Passing(reader))) => {
                self.flush()?;
                let load = || archive::load_passing(reader, bytes, self.rule, &self.engine);
                let summary = count(&name, load, self.days, &self.engine, |within| (self.progress)(at(&share, within)));
                self.engine.cancel.check()?;
                return Ok((self.report)(&name, summary)?);
            }
        };
        self.jobs.push(Job { name, share, member });
        if self.jobs.len() == WAVE_FLOORS || self.bytes >= WAVE_BYTES { self.flush() } else { Ok(()) }
    }

    /// Counts and reports all that waits.
    pub fn flush(&mut self) -> Result<()> {
        let jobs = std::mem::take(&mut self.jobs);
        let Waves { days, rule, engine, report, progress, bytes, .. } = self;
        *bytes = 0;
        let threads = engine.pool.threads_for(jobs.len() as u64);
        let small_engine = |budget: Budget| Engine {
            pool: Pool::new(NonZeroUsize::new(1)),
            // A floor that is refused here gets its turn with the whole limit and the caller's choice.
            heed_forecast: true,
            ..engine.with_budget(budget)
        };
        let small_bytes = SMALL_FLOOR_BYTES.min(engine.budget.left() / threads as u64);
        let next_to_report = AtomicUsize::new(0);
        let count = |index: usize, engine: &Engine| {
            let job = &jobs[index];
            count(
                &job.name,
                || job.load(*rule, engine),
                days,
                engine,
                |within| {
                    if next_to_report.load(Ordering::Relaxed) == index {
                        progress(at(&job.share, within));
                    }
                },
            )
        };
        let count_if_small = |index: usize, small_engine: &Engine| {
            let outgrown = |error: &Error| matches!(error.kind(), ErrorKind::Memory | ErrorKind::Forecast);
            (!jobs[index].is_big())
                .then(|| count(index, small_engine))
                .filter(|counts| !counts.as_ref().is_err_and(outgrown))
        };
        let queue = Mutex::new(Queue::new(jobs.len(), |index: usize, summary| {
            report(&jobs[index].name, summary)?;
            next_to_report.store(index + 1, Ordering::Relaxed);
            progress(jobs[index].share.end);
            Ok(())
        }));

        let lookahead = (MOST_WAITING_COUNTS / days.count()).max(threads);
        while !lock(&queue).is_done()? {
            let big = lock(&queue).take_big(threads == 1);
            match big {
                Some(index) => lock(&queue).finish(index, Some(count(index, engine))),
                None => engine.pool.on_threads(threads, || {
                    let share = engine.budget.reserve(small_bytes).expect("the threads' shares are what was left");
                    let small_engine = small_engine(share.into_budget());
                    let mut next = lock(&queue).take_small(lookahead);
                    while let Some(index) = next {
                        let counts = count_if_small(index, &small_engine);
                        let mut queue = lock(&queue);
                        queue.finish(index, counts);
                        next = queue.take_small(lookahead);
                    }
                }),
            }
        }
        Ok(())
    }
}

fn at(share: &Range<f64>, within: f64) -> f64 {
    share.start + within * (share.end - share.start)
}

fn count(
    name: &Path,
    load: impl FnOnce() -> Result<Loaded>,
    days: &Days,
    engine: &Engine,
    progress: impl Fn(f64),
) -> Result<Summary> {
    let started = Instant::now();
    let named = |error: Error| error.in_file(name);
    let Loaded { state, notes } = load().map_err(named)?;
    let mut simulation = Simulation::with_engine(state, engine.clone());
    let counts = simulation.counts_with(days, |run| progress(run.progress())).map_err(named)?;
    Ok(Summary {
        counts,
        notes,
        repeat: simulation.repeat(),
        extent: simulation.try_floor().map_err(named)?.extent(),
        time: started.elapsed(),
    })
}
