//! Many floors in one go.
//!
//! ```
//! use hexfloor::{Options, batch};
//!
//! let files = batch::find(["data/tiles.txt", "no-such-file"]);
//! let mut last_counts = Vec::new();
//! batch::run(&files, &"0,100".parse()?, &Options::default(), |_file, counts| {
//!     last_counts.push(counts.ok().map(|counts| counts[1].black));
//!     Ok(())
//! })?;
//! assert_eq!(last_counts, [Some(2208), None]);
//! # Ok::<(), hexfloor::Error>(())
//! ```

mod find;
mod shard;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, io};

use crate::days::{Count, Days};
use crate::engine::{Engine, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{self, LoadNote, Loaded};
use crate::geometry::Extent;
use crate::runtime::{Pool, lock};
use crate::simulation::{Repeat, Run, Simulation};
pub use find::find;
pub use shard::Shard;

/// A larger file is worth parsing on all threads.
const SMALL_FILE_BYTES: u64 = 8 << 20;

/// A floor that outgrows this is big. What was spent on it by then is small beside what is left.
const SMALL_FLOOR_BYTES: u64 = 8 << 20;

/// How many counts may wait for an earlier, slower file.
const MOST_WAITING_COUNTS: usize = 1 << 18;

/// Counts `days` for each of `files`, and hands `report` each file's counts or error: in the order
/// of `files`, as soon as all before it are done.
///
/// Small floors run side by side, one on each thread. A big one runs alone, with all threads and
/// the whole memory limit, so no result depends on what else is in the batch. A bad file does not
/// stop the batch; an error from `report` or a cancellation does.
pub fn run<P, F>(files: &[P], days: &Days, options: &Options, mut report: F) -> Result<()>
where
    P: AsRef<Path> + Sync,
    F: FnMut(&Path, Result<Vec<Count>>) -> io::Result<()> + Send,
{
    summarise(files, days, options, |file, summary| report(file, summary.map(|summary| summary.counts)), |_, _| {})
}

/// All that a batch has found out about one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// One for each day.
    pub counts: Vec<Count>,
    /// From reading the file.
    pub notes: Vec<LoadNote>,
    /// How the whole floor repeats, if that was seen.
    pub repeat: Option<Repeat>,
    /// That of the last day's floor, unless it is all white.
    pub extent: Option<Extent>,
    /// For reading and simulating.
    pub time: Duration,
}

/// As [`run`], but reports more than the counts. `progress` hears of each step, with the number of its file.
pub fn summarise<P, F>(
    files: &[P],
    days: &Days,
    options: &Options,
    report: F,
    progress: impl Fn(usize, &Run<'_>) + Sync,
) -> Result<()>
where
    P: AsRef<Path> + Sync,
    F: FnMut(&Path, Result<Summary>) -> io::Result<()> + Send,
{
    let engine = Engine::new(options)?;
    let threads = engine.pool.threads_for(files.len() as u64);
    let small_engine = Engine {
        pool: Pool::new(NonZeroUsize::new(1)),
        budget: engine.budget.part(SMALL_FLOOR_BYTES.min(engine.budget.limit() / threads as u64)),
        // A floor that is refused here gets its turn with the whole limit and the caller's choice.
        heed_forecast: true,
        ..engine.clone()
    };
    let count = |index: usize, engine: &Engine| {
        let (path, started) = (files[index].as_ref(), Instant::now());
        let Loaded { state, notes } = format::load(path, options.rule, engine)?;
        let mut simulation = Simulation::with_engine(state, engine.clone());
        let counts = simulation.counts_with(days, |run| progress(index, run)).map_err(|error| error.in_file(path))?;
        Ok(Summary {
            counts,
            notes,
            repeat: simulation.repeat(),
            extent: simulation.floor().extent(),
            time: started.elapsed(),
        })
    };
    let count_if_small = |index: usize| {
        // A pipe cannot be read a second time, so it must not be tried as a small floor first.
        let is_big =
            fs::metadata(&files[index]).is_ok_and(|metadata| !metadata.is_file() || metadata.len() > SMALL_FILE_BYTES);
        let outgrown = |error: &Error| matches!(error.kind(), ErrorKind::Memory | ErrorKind::Forecast);
        (!is_big).then(|| count(index, &small_engine)).filter(|counts| !counts.as_ref().is_err_and(outgrown))
    };

    let lookahead = (MOST_WAITING_COUNTS / days.count()).max(threads);
    let queue =
        Mutex::new(Queue { files, report, started: 0, reported: 0, waiting: BTreeMap::new(), big: 0, failure: None });
    loop {
        let next_file = {
            let mut queue = lock(&queue);
            queue.failure.take().map_or(Ok(()), Err)?;
            if queue.reported == files.len() {
                return Ok(());
            }
            queue.take_big(threads == 1)
        };
        match next_file {
            Some(index) => lock(&queue).finish(index, Some(count(index, &engine))),
            None => engine.pool.on_threads(threads, || {
                let mut next = lock(&queue).take_small(lookahead);
                while let Some(index) = next {
                    let counts = count_if_small(index);
                    let mut queue = lock(&queue);
                    queue.finish(index, counts);
                    next = queue.take_small(lookahead);
                }
            }),
        }
    }
}

/// Hands files out, and puts their results back in order.
struct Queue<'a, P, F> {
    files: &'a [P],
    report: F,
    started: usize,
    reported: usize,
    /// `None` marks a file that turned out big.
    waiting: BTreeMap<usize, Option<Result<Summary>>>,
    /// How many of the waiting files are big.
    big: usize,
    failure: Option<Error>,
}

impl<P: AsRef<Path>, F: FnMut(&Path, Result<Summary>) -> io::Result<()>> Queue<'_, P, F> {
    fn take_small(&mut self, lookahead: usize) -> Option<usize> {
        let may_start =
            self.big == 0 && self.failure.is_none() && self.started < self.files.len().min(self.reported + lookahead);
        self.started += usize::from(may_start);
        may_start.then(|| self.started - 1)
    }

    /// The next file to report, if it is big or all files count as big.
    fn take_big(&mut self, all: bool) -> Option<usize> {
        if all {
            return Some(self.reported);
        }
        self.waiting.remove(&self.reported)?;
        self.big -= 1;
        Some(self.reported)
    }

    fn finish(&mut self, index: usize, counts: Option<Result<Summary>>) {
        self.big += usize::from(counts.is_none());
        self.waiting.insert(index, counts);
        while self.failure.is_none()
            && let Some(counts) = self.waiting.get_mut(&self.reported).and_then(Option::take)
        {
            self.waiting.remove(&self.reported);
            self.failure = match counts {
                Err(error) if error.kind() == ErrorKind::Cancelled => Some(error),
                counts => (self.report)(self.files[self.reported].as_ref(), counts).err().map(Error::from),
            };
            self.reported += 1;
        }
    }
}
