//! A file from which an interrupted run goes on.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::lock::Claim;
use crate::days::{Count, Days};
use crate::error::{Error, ErrorKind, Result};
use crate::format::snapshot::History;
use crate::rule::Rule;
use crate::runtime::{Budget, BudgetVec};
use crate::sweep::Footprint;
use crate::system::paths::target_of;

const INTERVAL: Duration = Duration::from_mins(5);

/// A snapshot that also holds the counts so far and a digest of the starting floor.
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
    /// As it was given, for messages.
    path: PathBuf,
    /// Where that led then, whatever the working folder is now.
    target: PathBuf,
    pub(super) history: History,
    /// The size of the starting floor, if the run goes on from a later one.
    pub(super) origin: Option<Footprint>,
    pub(super) interval: Duration,
    claim: Claim,
}

impl Checkpoint {
    /// Locks `path` for the run under `rule` from the floor with this digest.
    pub(super) fn claim(path: &Path, start_digest: u128, rule: Rule, budget: &Budget) -> Result<Checkpoint> {
        Ok(Checkpoint {
            path: path.to_owned(),
            target: target_of(path)?,
            history: History { start_digest, counts: BudgetVec::new(budget) },
            origin: None,
            interval: INTERVAL,
            claim: Claim::take(path, (start_digest, rule))?,
        })
    }

    /// Whether `path` leads to its file, however it is spelt. In a forked process, none does.
    pub fn is_at(&self, path: impl AsRef<Path>) -> bool {
        self.claim.is_on(path.as_ref())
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

    /// The recorded counts with which `days` start.
    pub(super) fn known(&self, days: &Days) -> impl Iterator<Item = Count> {
        let mut counts = self.history.counts.iter().copied();
        days.iter().map_while(move |day| counts.find(|count| count.day >= day).filter(|count| count.day == day))
    }

    /// For a run from `today` through `days`. From now on, all its counts take from `budget`.
    pub(super) fn prepare(&mut self, today: u64, days: &Days, budget: &Budget) -> Result<()> {
        self.claim.check(today).map_err(|error| error.in_file(&self.path))?;
        let more = days.count() - self.known(days).count();
        self.history.counts.move_to(budget);
        self.history.counts.make_exact_room_for("keeping a count for each day in the checkpoint", more as u64)
    }

    /// Remembers `counts` for the next save.
    pub(super) fn record(&mut self, counts: &[Count]) {
        for &count in counts {
            if let Err(index) = self.history.counts.binary_search_by_key(&count.day, |known| known.day) {
                self.history.counts.insert(index, count);
            }
        }
    }

    /// Lets `write` replace the file with the floor of `day` and this history. It fails if another opening of this
    /// checkpoint has saved a later day, and in a forked process.
    pub(super) fn save(&self, day: u64, write: impl FnOnce(&Path, &History) -> Result<()>) -> Result<()> {
        if let Some(last) = self.history.counts.last().filter(|last| last.day > day) {
            let cause = format!("the count of day {} is recorded, but the floor is only at day {day}", last.day);
            return Err(Error::new(ErrorKind::Checkpoint, cause).in_file(&self.path));
        }
        self.claim.save(day, || write(&self.target, &self.history)).map_err(|error| error.named(&self.path))
    }
}
