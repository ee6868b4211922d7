//! A file from which an interrupted run goes on.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::lock::Claim;
use crate::error::{Error, ErrorKind, Result};
use crate::format::snapshot::{Entry, History};
use crate::rule::Rule;
use crate::stencil::sweep::Footprint;
use crate::support::days::Days;
use crate::support::memory::Budget;
use crate::support::system::paths::target_of;

const INTERVAL: Duration = Duration::from_mins(5);

/// A snapshot that also holds the run's [`History`].
///
/// ```
/// use hexfloor::{Checkpoint, Days, Options, Simulation, State};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.hexf");
/// let (days, options) = ("10,100".parse::<Days>()?, Options::default());
/// let start = State::load("data/tiles.txt", &options)?;
/// let (mut checkpoint, state) = Checkpoint::open(&path, start, &days, &options)?;
/// let mut counts = Vec::new();
/// Simulation::new(state, &options)?.report(&days, Some(&mut checkpoint), &mut counts)?;
/// assert_eq!(counts[1].black, 2208);
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Debug)]
pub struct Checkpoint {
    /// The path as it was given, for messages.
    path: PathBuf,
    /// The absolute path that `path` led to when the checkpoint was opened.
    target: PathBuf,
    pub(super) history: History,
    /// The size of the starting floor, if the run goes on from a later one.
    pub(super) origin: Option<Footprint>,
    pub(super) interval: Duration,
    claim: Claim,
}

impl Checkpoint {
    /// Locks `path` for the run under `rule` that `history` starts.
    pub(super) fn claim(path: &Path, history: History, rule: Rule) -> Result<Checkpoint> {
        Ok(Checkpoint {
            path: path.to_owned(),
            target: target_of(path)?,
            origin: None,
            interval: INTERVAL,
            claim: Claim::take(path, (history.start_digest, rule))?,
            history,
        })
    }

    /// Whether `path` leads to its file, however it is spelt. In a forked process, none does.
    pub fn is_at(&self, path: impl AsRef<Path>) -> bool {
        self.claim.is_on(path.as_ref())
    }

    /// The run's history as of the last save.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Whether the file existed.
    pub fn is_resumed(&self) -> bool {
        self.origin.is_some()
    }

    /// Sets the time between two saves by [`Simulation::report`](crate::Simulation::report), which
    /// is five minutes at first.
    pub fn set_interval(&mut self, interval: Duration) {
        self.interval = interval;
    }

    /// The recorded entries with which `days` start.
    pub(super) fn known(&self, days: &Days) -> impl Iterator<Item = Entry> {
        let mut entries = self.history.entries();
        let entry_of = move |day| entries.find(|entry| entry.count.day >= day).filter(|entry| entry.count.day == day);
        days.iter().map_while(entry_of).fuse()
    }

    /// Prepares for a run from `today`. From now on, the memory of its entries counts against `budget`.
    pub(super) fn prepare(&mut self, today: u64, budget: &Budget) -> Result<()> {
        self.history.log.move_to(budget);
        self.claim.check(today).map_err(|error| error.in_file(&self.path))?;
        if let Some(last) = self.history.log.last_day().filter(|&last| last > today) {
            let cause = format!("the count of day {last} is recorded, but the floor is only at day {today}");
            return Err(Error::new(ErrorKind::Checkpoint, cause).in_file(&self.path));
        }
        Ok(())
    }

    /// Lets `write` replace the file with the floor of `day` and this history. It fails if another opening of this
    /// checkpoint has saved a later day, and in a forked process.
    pub(super) fn save(&self, day: u64, write: impl FnOnce(&Path, &History) -> Result<()>) -> Result<()> {
        self.claim.save(day, || write(&self.target, &self.history)).map_err(|error| error.named(&self.path))
    }
}
