//! Many floors in one go.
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

mod find;
mod input;
mod job;
mod listing;
mod rounds;
mod row;
mod shard;

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::days::{Count, Days};
use crate::engine::{Engine, Options};
use crate::error::Result;
use crate::format::LoadNote;
use crate::geometry::Extent;
use crate::simulation::Repeat;
pub use input::Input;
use job::{Job, Task};
use listing::{Listed, Listing};
use rounds::Rounds;
pub use row::{Column, Row, Value};
pub use shard::Shard;

/// Some [`Input`]s, in their order. A clone shares them.
///
/// Small floors run side by side, one on each thread. A big one runs alone, with all threads and
/// the whole memory limit, so no count depends on what else is in the batch.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    inputs: Arc<Vec<Input>>,
    shard: Shard,
    wants_digests: bool,
    wants_stats: bool,
}

/// All that a batch has found out about one floor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// One for each day.
    pub counts: Vec<Count>,
    /// From reading the file.
    pub notes: Vec<LoadNote>,
    /// How the whole floor repeats, if that was seen.
    pub repeat: Option<Repeat>,
    /// The extent of the last day's floor, if the batch [wants it](Batch::stats) and it is not all white.
    pub extent: Option<Extent>,
    /// For reading and simulating.
    pub time: Duration,
    /// One for each day if the batch [wants them](Batch::digests), and else none.
    pub digests: Vec<u128>,
}

/// How far a batch has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The share of all inputs that is done, from 0 to 1.
    pub done: f64,
    /// The floor whose turn it is to be reported, and the day that it has reached, if it has taken over a second.
    pub held_up_by: Option<(&'a Path, u64)>,
}

impl Batch {
    /// A batch of these `inputs`.
    pub fn new(inputs: impl IntoIterator<Item = Input>) -> Batch {
        Batch { inputs: Arc::new(inputs.into_iter().collect()), ..Batch::default() }
    }

    /// With one more input at its end.
    #[must_use]
    pub fn with(mut self, input: Input) -> Batch {
        Arc::make_mut(&mut self.inputs).push(input);
        self
    }

    /// With only this shard of all its floors. Each floor of an archive or a table counts as one.
    #[must_use]
    pub fn shard(self, shard: Shard) -> Batch {
        Batch { shard, ..self }
    }

    /// Whether each summary has the [digest](crate::State::digest) of each day's floor.
    #[must_use]
    pub fn digests(self, wants_digests: bool) -> Batch {
        Batch { wants_digests, ..self }
    }

    /// Whether each summary has its floor's extent. That takes time and memory where parts of the floor repeat.
    #[must_use]
    pub fn stats(self, wants_stats: bool) -> Batch {
        Batch { wants_stats, ..self }
    }

    /// How many floors there are, unless archives or tables would have to be read for that.
    pub fn count(&self) -> Option<usize> {
        self.inputs.iter().all(Input::is_one_floor).then(|| self.shard.take(self.inputs.iter()).count())
    }

    /// Shows `visit` the name of each floor of all shards, and whether it is this shard's. It ends when `visit`
    /// breaks off, or a table has more names than fit in memory.
    pub fn for_each_name<B>(&self, mut visit: impl FnMut(&Path, bool) -> ControlFlow<B>) -> ControlFlow<B> {
        let mut flow = ControlFlow::Continue(());
        let visit = &mut |listed: Listed<'_>| {
            flow = match listed {
                Listed::Floor(_, Job { label, .. }) | Listed::Passing(_, label, ..) => visit(&label.name, true),
                Listed::Foreign(name) => visit(&name, false),
                Listed::TableAhead => ControlFlow::Continue(()),
            };
            if flow.is_break() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let _ = Listing { engine: &Engine::single(), rule: None, needs_tiles: false, visit }.list(self);
        flow
    }

    /// Counts `days` for each floor, and hands `report` its name with its summary or its error: in the order
    /// of the floors, as soon as all before it are done.
    ///
    /// A bad floor does not stop the batch, nor does one that reaches [`Options::time_limit`]. An error from
    /// `report` does, as do a cancellation and a grouped table whose tiles do not fit in memory.
    pub fn run(
        &self,
        days: &Days,
        options: &Options,
        report: impl FnMut(&Path, Result<Summary>) -> io::Result<()> + Send,
    ) -> Result<()> {
        self.run_some(|_| true, days, options, report, |_| {})
    }

    /// As [`Batch::run`], but without the floors whose number, counted from 0, is not `wanted`. `progress` is
    /// called on any of the threads.
    pub fn run_some(
        &self,
        wanted: impl Fn(usize) -> bool,
        days: &Days,
        options: &Options,
        mut report: impl FnMut(&Path, Result<Summary>) -> io::Result<()> + Send,
        progress: impl Fn(Progress<'_>) + Sync,
    ) -> Result<()> {
        days.check_closed()?;
        let engine = &Engine::new(options)?;
        let task = Task {
            days,
            wants_digests: self.wants_digests,
            wants_extent: self.wants_stats,
            time_limit: options.time_limit,
            progress: &progress,
        };
        let mut rounds = Rounds::new(task, engine, &mut report);
        let mut outcome = Ok(());
        let visit = &mut |listed: Listed<'_>| {
            outcome = match listed {
                Listed::Floor(number, job) if wanted(number) => rounds.add(job),
                Listed::Passing(number, label, bytes, reader) if wanted(number) => {
                    rounds.add_passing(label, bytes, reader)
                }
                Listed::TableAhead => rounds.make_room(),
                _ => options.cancel.check(),
            };
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let listed = Listing { engine, rule: options.rule, needs_tiles: true, visit }.list(self);
        outcome.and_then(|()| rounds.flush()).and(listed)
    }
}
