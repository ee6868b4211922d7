//! Counts many floors in one go: files, folders, archives, grouped tables or floors in memory.
//!
//! ```
//! use hexfloor::batch::{Batch, Input};
//! use hexfloor::{Floor, Options, State};
//!
//! let table = &b"id,walk\na,e\nb,w\na,ee\n"[..];
//! let state = State::from(Floor::from_tiles([(0, 0), (1, 0)])?);
//! let batch = Batch::new(Input::find(["data/tiles.txt", "no-such-file"]))
//!     .with(Input::bytes("table", table).group_by("id"))
//!     .with(Input::state("pair", state).under("B/S1H".parse()?));
//!
//! let mut rows = Vec::new();
//! batch.run(&"1".parse()?, &Options::default(), |name, summary| {
//!     rows.push(format!("{}: {:?}", name.display(), summary.ok().map(|summary| summary.counts[0].black)));
//!     Ok(())
//! })?;
//! assert_eq!(
//!     rows,
//!     ["data/tiles.txt: Some(15)", "no-such-file: None", "table/a: Some(4)", "table/b: Some(0)", "pair: Some(2)"]
//! );
//! # Ok::<(), hexfloor::Error>(())
//! ```

// A batch is a pipeline of four steps:
//
//   list    Input      -> Job         finds the floors in folders, archives and tables
//   read    Job        -> ChunkEntry  reads the small floors ahead, and asks the journal about them
//   count   ChunkEntry -> Outcome     in a pack, on one thread or on all threads
//   report  Outcome    -> caller      in the order of the list
//
// `pipeline` collects the listed floors into chunks, `task` cuts the other three steps into pieces of work, and `queue`
// shares those among the threads. So all four steps run at the same time, on different chunks.

mod count;
mod input;
mod journal;
pub(crate) mod list;
mod memory;
mod outcome;
mod pipeline;
mod queue;
mod read;
mod report;
mod request;
pub(crate) mod row;
mod shard;
mod task;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::backends::choose_device;
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::support::days::Days;
use crate::support::options::Options;
pub use input::Input;
use journal::Limits;
pub use journal::{Journal, Recall};
use list::Admits;
pub use list::Tables;
pub use outcome::{DayStats, Name, Outcome, Progress, Summary};
use pipeline::Pipeline;
use queue::Queue;
use report::{ProgressMeter, Reporter};
use request::Request;
pub use shard::Shard;
use task::Worker;

/// Some [`Input`]s, in their order. A clone shares them.
///
/// Small floors run side by side. A big one runs alone, with all threads and the whole memory limit, so no count depends
/// on what else is in the batch.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    inputs: Arc<Vec<Input>>,
    shard: Shard,
    tables: Tables,
    journal_folder: Option<PathBuf>,
    wants_digests: bool,
    wants_stats: bool,
    avoids_packs: bool,
}

/// What [`Batch::report`] can do beyond [`Batch::run`].
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Extras<'a> {
    /// An open journal, in place of that of [`Batch::journal`].
    pub journal: Option<&'a Journal>,
    /// Decides for each file and archive whether it is read. An error from it ends the batch.
    #[doc(hidden)]
    pub admits: Option<Admits<'a>>,
    /// Hears how far the batch has come. It may be called on any of the threads.
    pub progress: Option<&'a (dyn Fn(Progress<'_>) + Sync)>,
}

impl Batch {
    /// A batch of these `inputs`.
    pub fn new(inputs: impl IntoIterator<Item = Input>) -> Batch {
        Batch { inputs: Arc::new(inputs.into_iter().collect()), ..Batch::default() }
    }

    /// Adds an input at the end of the batch.
    #[must_use]
    pub fn with(mut self, input: Input) -> Batch {
        Arc::make_mut(&mut self.inputs).push(input);
        self
    }

    /// Keeps only this shard of the batch's floors. Each floor of an archive or a table counts as one.
    #[must_use]
    pub fn shard(self, shard: Shard) -> Batch {
        Batch { shard, ..self }
    }

    /// Sets what the same id means in two grouped tables.
    #[must_use]
    pub fn tables(self, tables: Tables) -> Batch {
        Batch { tables, ..self }
    }

    /// Takes results from all [journals in `folder`](Journal::in_folder), and adds its own there. If those cannot be
    /// written, the batch still reports every floor, and then returns that error.
    #[must_use]
    pub fn journal(self, folder: impl Into<PathBuf>) -> Batch {
        Batch { journal_folder: Some(folder.into()), ..self }
    }

    /// Sets whether each summary has the [digest](crate::State::digest) of each day's floor.
    #[must_use]
    pub fn digests(self, wants_digests: bool) -> Batch {
        Batch { wants_digests, ..self }
    }

    /// Sets whether each summary has [each day's statistics](DayStats) and the floor's period. Those take more time.
    #[must_use]
    pub fn stats(self, wants_stats: bool) -> Batch {
        Batch { wants_stats, ..self }
    }

    /// Counts each floor by itself. The benchmarks use this to see what packs gain.
    #[doc(hidden)]
    #[must_use]
    pub fn without_packs(self) -> Batch {
        Batch { avoids_packs: true, ..self }
    }

    /// How many floors there are, unless something would have to be read for that.
    pub fn count(&self) -> Option<usize> {
        self.inputs.iter().all(Input::is_one_floor).then(|| self.shard.take(self.inputs.iter()).count())
    }

    /// Counts `days` for each floor, and hands `report` its name with its summary or its error: in the order
    /// of the floors, as soon as all before it are done.
    ///
    /// A bad floor does not stop the batch, nor does one that reaches [`Options::time_limit`]. An error from
    /// `report` does, as do a cancellation and a grouped table or a folder that does not fit in memory.
    pub fn run(
        &self,
        days: &Days,
        options: &Options,
        mut report: impl FnMut(&Path, Result<Summary>) -> io::Result<()> + Send,
    ) -> Result<()> {
        self.report(Some(days), options, Extras::default(), |name, Outcome { summary, error, .. }| {
            report(name.path, error.map_or(Ok(summary), Err))
        })
    }

    /// Like [`Batch::run`], but `report` gets each floor's whole [`Outcome`]. Without `days`, each floor is counted on
    /// its [usual](Days::usual) day.
    pub fn report(
        &self,
        days: Option<&Days>,
        options: &Options,
        extras: Extras<'_>,
        report: impl FnMut(Name<'_>, Outcome) -> io::Result<()> + Send,
    ) -> Result<()> {
        days.map_or(Ok(()), Days::check_closed)?;
        let Some(folder) = self.journal_folder.as_ref().filter(|_| extras.journal.is_none()) else {
            return self.run_pipeline(days, options, extras, report);
        };
        let journal = Journal::in_folder(folder, Recall::CountsAndFailures)?;
        let counted = self.run_pipeline(days, options, Extras { journal: Some(&journal), ..extras }, report);
        let closed = journal.close(counted.is_ok(), true);
        counted.and(closed)
    }

    fn run_pipeline(
        &self,
        days: Option<&Days>,
        options: &Options,
        extras: Extras<'_>,
        mut report: impl FnMut(Name<'_>, Outcome) -> io::Result<()> + Send,
    ) -> Result<()> {
        let engine = &Engine::new(options)?;
        let limits = Limits {
            time: options.time_limit,
            memory: engine.budget.limit(),
            is_memory_chosen: options.memory_limit.is_some(),
            heeds_forecast: engine.heed_forecast,
        };
        let usual = Days::usual(0);
        let request = &Request {
            days: days.unwrap_or(&usual),
            has_usual_days: days.is_none(),
            wants_digests: self.wants_digests,
            wants_stats: self.wants_stats,
            avoids_packs: self.avoids_packs,
            limits,
            device: choose_device(options, 0)?,
            journal: extras.journal,
            progress: ProgressMeter::new(extras.progress),
        };
        let threads = engine.pool.threads_for(self.count().map_or(u64::MAX, |floors| floors as u64));
        let worker = &Worker::new(request, engine, threads, Reporter::new(&mut report, &request.progress));
        let queue = &Queue::new(worker);
        let selection = list::Selection {
            rule: options.rule,
            shard: self.shard,
            tables: self.tables,
            admits: extras.admits.unwrap_or(&|_, _| Ok(true)),
        };
        engine.pool.with_background(threads, |background| {
            let mut pipeline = Pipeline::new(worker, queue, background);
            let listed = list::list(&self.inputs, selection, engine, &mut |listed| pipeline.push(listed));
            // The floors that were listed before an error still get their rows.
            pipeline.flush().and(listed)
        })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::stencil::floor::Floor;
    use crate::stencil::sweep::testing::soup;
    use crate::support::threads::Pool;

    /// Each chunk has a few thousand floors, so several are counted at once.
    #[test]
    fn more_threads_than_the_machine_has_give_the_same_rows_in_the_same_order() {
        let floor = |seed: u64| Floor::from_tiles(soup(seed, (0, 0), (3 + seed as i64 % 5, 4), 50)).unwrap();
        let floors = (0..97).map(|seed| Arc::new(floor(seed).into())).collect_vec();
        let input = |(number, floor): (usize, &Arc<_>)| Input::state(number.to_string(), Arc::clone(floor));
        let batch = Batch::new(floors.iter().cycle().take(40_000).enumerate().map(input));
        let rows_on = |threads: usize| {
            let pool = Pool::exactly(threads);
            let options = Options { pool: Some(pool.clone()), ..Options::default() };
            let mut rows = Vec::new();
            let keep = |name: &Path, summary: Result<Summary>| {
                rows.push((name.to_owned(), summary.unwrap().counts));
                Ok(())
            };
            batch.run(&"3,9".parse().unwrap(), &options, keep).unwrap();
            assert_eq!(pool.time_in_parallel().is_zero(), threads == 1);
            rows
        };
        let expected = rows_on(1);
        assert_eq!(expected.len(), 40_000);
        for threads in [3, 20] {
            assert!(rows_on(threads) == expected, "{threads} threads");
        }
    }
}
