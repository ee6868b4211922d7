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
mod inputs;
mod queue;
mod shard;
mod wave;

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use crate::days::{Count, Days};
use crate::engine::Options;
use crate::error::Result;
use crate::format::LoadNote;
use crate::geometry::Extent;
use crate::simulation::Repeat;
pub use find::find;
pub use inputs::Inputs;
pub use shard::Shard;
use wave::Waves;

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
    let report = |file: &Path, summary: Result<Summary>| report(file, summary.map(|summary| summary.counts));
    summarise(&Inputs::without_archives(files), |_| true, days, options, report, |_| {})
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
    /// The extent of the last day's floor, unless it is all white.
    pub extent: Option<Extent>,
    /// For reading and simulating.
    pub time: Duration,
}

/// As [`run`], but it takes the members of archives too, and reports more than the counts.
///
/// It leaves out the inputs whose number, counted from 0, is not `wanted`. `progress` hears the share
/// that is done of all inputs, from 0 to 1, on any of the threads.
pub fn summarise(
    inputs: &Inputs,
    wanted: impl Fn(usize) -> bool,
    days: &Days,
    options: &Options,
    mut report: impl FnMut(&Path, Result<Summary>) -> io::Result<()> + Send,
    progress: impl Fn(f64) + Sync,
) -> Result<()> {
    let mut waves = Waves::new(days, options, &mut report, &progress)?;
    let mut numbers = 0..;
    let mut outcome = Ok(());
    let _ = inputs.for_each(&waves.budget(), &mut |input| {
        outcome = if numbers.next().is_some_and(&wanted) { waves.add(input) } else { options.cancel.check() };
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    outcome.and_then(|()| waves.flush())
}
