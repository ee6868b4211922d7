//! A file from which an interrupted run goes on.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::lock::Claim;
use crate::days::{Count, Days, check_not_passed};
use crate::engine::{Engine, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Collector, Patch, State, Stream};
use crate::format::snapshot::{self, History};
use crate::format::{self, Preface, output};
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
    history: History,
    /// The size of the starting floor, if the run goes on from a later one.
    origin: Option<Footprint>,
    interval: Duration,
    engine: Engine,
    claim: Claim,
}

/// The floor for which a checkpoint is opened. The file's own takes its place.
pub(crate) trait Resumable {
    fn rule(&self) -> Rule;
    fn footprint(&self) -> Footprint;
    fn digest(&self, engine: &Engine) -> Result<u128>;
    /// Replaces the floor with that of the snapshot at `path`, and returns its history if it has one.
    fn load(&mut self, path: &Path, engine: &Engine) -> Result<Option<History>>;
}

impl Resumable for State {
    fn rule(&self) -> Rule {
        self.rule
    }

    fn footprint(&self) -> Footprint {
        Footprint::of(self.day, self.floor.patches().iter().map(Patch::extent))
    }

    fn digest(&self, engine: &Engine) -> Result<u128> {
        self.floor.digest(self.day, engine)
    }

    fn load(&mut self, path: &Path, engine: &Engine) -> Result<Option<History>> {
        *self = State::default();
        let mut collector = Collector::new(&engine.budget);
        let (Preface { rule, day, .. }, history) = format::read_checkpoint(path, &mut collector, engine)?;
        *self = State { floor: collector.finish()?, rule, day };
        Ok(history)
    }
}

impl Checkpoint {
    /// Opens the checkpoint of the run from `start` through `days`, and returns it with the state to
    /// go on from: its own, or `start` if the file does not exist yet. It does not write to it yet.
    /// `start` may also be the file's own floor, and the file may then be any snapshot.
    ///
    /// Fails if the file is damaged, too new, from another floor or rule, or past one of `days`
    /// whose count it does not hold, if `path` cannot be written, and if another run has it open.
    pub fn open(
        path: impl AsRef<Path>,
        mut start: State,
        days: &Days,
        options: &Options,
    ) -> Result<(Checkpoint, State)> {
        let rule = options.rule.unwrap_or(start.rule);
        let checkpoint = Checkpoint::open_for(path.as_ref(), &mut start, rule, days, &Engine::new(options)?)?;
        Ok((checkpoint, start))
    }

    pub(crate) fn open_for(
        path: &Path,
        floor: &mut impl Resumable,
        rule: Rule,
        days: &Days,
        engine: &Engine,
    ) -> Result<Checkpoint> {
        let start = floor.footprint();
        if !path.exists() {
            check_not_passed(start.day, days.first())?;
        }
        output::check(path)?;
        let start_digest = floor.digest(engine)?;
        let mut open = || {
            let mut checkpoint = Checkpoint {
                path: path.to_owned(),
                target: target_of(path)?,
                history: History { start_digest, counts: BudgetVec::new(&engine.budget) },
                origin: None,
                interval: INTERVAL,
                engine: engine.clone(),
                claim: Claim::take(path, (start_digest, rule))?,
            };
            if path.exists() {
                checkpoint.resume(floor, rule, days)?;
            }
            Ok(checkpoint)
        };
        open().map_err(|error: Error| error.in_file(path))
    }

    /// Goes on from the file, if it belongs to the run from `floor`.
    fn resume(&mut self, floor: &mut impl Resumable, rule: Rule, days: &Days) -> Result<()> {
        let refuse = |cause: String| Err(Error::new(ErrorKind::Checkpoint, cause));
        let start = floor.footprint();
        let start_digest = self.history.start_digest;
        let history = floor.load(&self.path, &self.engine)?;
        let stored = floor.footprint();
        let is_of_this_run = history.as_ref().is_some_and(|history| history.start_digest == start_digest);
        let is_own_floor = !is_of_this_run && stored.day == start.day && floor.digest(&self.engine)? == start_digest;
        match history {
            None if !is_own_floor => return refuse("this file is not a checkpoint, but a plain snapshot".to_owned()),
            _ if floor.rule() != rule => {
                return refuse(format!("the checkpoint is from another rule: {}, not {rule}", floor.rule()));
            }
            Some(history) if is_of_this_run || is_own_floor => self.history = history,
            Some(_) => return refuse("the checkpoint is from another input".to_owned()),
            None => {}
        }
        if let Some(day) = days.iter().nth(self.known(days).count()).filter(|&day| day < stored.day) {
            return refuse(format!("the checkpoint is at day {}, and did not record day {day}", stored.day));
        }
        self.origin = Some(if is_own_floor { stored.likely_origin(rule) } else { start });
        Ok(())
    }

    /// Whether `path` leads to its file, however it is spelt. In a forked process, none does.
    pub fn is_at(&self, path: impl AsRef<Path>) -> bool {
        self.claim.is_on(path.as_ref())
    }

    /// Whether the file existed.
    pub fn is_resumed(&self) -> bool {
        self.origin.is_some()
    }

    pub(super) fn origin(&self) -> Option<Footprint> {
        self.origin
    }

    /// Sets the time between two saves by [`Simulation::report`](crate::Simulation::report), which
    /// is five minutes at first.
    pub fn set_interval(&mut self, interval: Duration) {
        self.interval = interval;
    }

    pub(super) fn interval(&self) -> Duration {
        self.interval
    }

    /// The recorded counts with which `days` start, and the days that are left, if any.
    pub fn split(&self, days: &Days) -> (Vec<Count>, Option<Days>) {
        let known: Vec<Count> = self.known(days).collect();
        let left = Days::new(days.iter().skip(known.len())).ok();
        (known, left)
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
    pub fn record(&mut self, counts: &[Count]) {
        for &count in counts {
            if let Err(index) = self.history.counts.binary_search_by_key(&count.day, |known| known.day) {
                self.history.counts.insert(index, count);
            }
        }
    }

    /// Replaces the file atomically with `state` and the counts, none of which may be later. It also fails
    /// if another opening of this checkpoint has saved a later day, and in a forked process.
    pub fn save(&self, state: &State) -> Result<()> {
        let state = state.wrapped(&self.engine.budget)?;
        self.save_with(state.day, |path, history| {
            output::replace(path, |out| snapshot::write(state.saved(), Some(history), &self.engine, out))
        })
    }

    /// Lets `write` replace the file with the floor of `day` and this history.
    pub(crate) fn save_with(&self, day: u64, write: impl FnOnce(&Path, &History) -> Result<()>) -> Result<()> {
        if let Some(last) = self.history.counts.last().filter(|last| last.day > day) {
            let cause = format!("the count of day {} is recorded, but the floor is only at day {day}", last.day);
            return Err(Error::new(ErrorKind::Checkpoint, cause).in_file(&self.path));
        }
        self.claim.save(day, || write(&self.target, &self.history)).map_err(|error| error.named(&self.path))
    }
}
