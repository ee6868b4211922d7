//! A file from which an interrupted run goes on.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::lock::Lock;
use crate::days::{Count, Days};
use crate::engine::{Engine, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Collector, State, Stream};
use crate::format::snapshot::{self, History};
use crate::format::{self, Preface, output};
use crate::rule::Rule;
use crate::runtime::{Budget, BudgetVec};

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
    path: PathBuf,
    history: History,
    resumed: bool,
    interval: Duration,
    engine: Engine,
    _lock: Arc<Lock>,
}

impl Checkpoint {
    /// Opens the checkpoint of the run from `start` through `days`, and returns it with the state to
    /// go on from: its own, or `start` if the file does not exist yet. It does not write to it yet.
    ///
    /// Fails if the file is damaged, too new, from another floor or rule, or past one of `days`
    /// whose count it does not hold, if `path` cannot be written, and if another run has it open.
    pub fn open(path: impl AsRef<Path>, start: State, days: &Days, options: &Options) -> Result<(Checkpoint, State)> {
        let path = path.as_ref();
        let engine = Engine::new(options)?;
        start.check_not_passed(days.first())?;
        output::check(path)?;
        let run = (start.floor.digest(start.day, &engine)?, options.rule.unwrap_or(start.rule));
        let mut state = start;
        let checkpoint = Checkpoint::open_with(path, run, days, &engine, || {
            state = State::default();
            let mut collector = Collector::new(&engine.budget);
            let (Preface { rule, day, .. }, history) = format::read_checkpoint(path, &mut collector, &engine)?;
            let floor = collector.into_builder().and_then(|builder| builder.finish_on(Some(&engine)));
            state = State { floor: floor.map_err(|error| error.in_file(path))?, rule, day };
            Ok((rule, day, history))
        })?;
        Ok((checkpoint, state))
    }

    /// For the run that starts from a floor with this digest. If the file exists, `load` reads it, and
    /// gives its rule and day.
    pub(crate) fn open_with(
        path: &Path,
        (start_digest, rule): (u128, Rule),
        days: &Days,
        engine: &Engine,
        load: impl FnOnce() -> Result<(Rule, u64, History)>,
    ) -> Result<Checkpoint> {
        let lock = Lock::take(path, (start_digest, rule)).map_err(|error| error.in_file(path))?;
        let with = |history: History, resumed: bool| Checkpoint {
            path: path.to_owned(),
            history,
            resumed,
            interval: INTERVAL,
            engine: engine.clone(),
            _lock: lock,
        };
        if !path.exists() {
            return Ok(with(History { start_digest, counts: BudgetVec::new(&engine.budget) }, false));
        }

        let refuse = |cause: String| Error::new(ErrorKind::Checkpoint, cause).in_file(path);
        let (its_rule, its_day, history) = load()?;
        if its_rule != rule {
            return Err(refuse(format!("the checkpoint is from another rule: {its_rule}, not {rule}")));
        }
        if history.start_digest != start_digest {
            return Err(refuse("the checkpoint is from another input".to_owned()));
        }
        let checkpoint = with(history, true);
        if let Some(day) = days.iter().nth(checkpoint.known(days).count()).filter(|&day| day < its_day) {
            return Err(refuse(format!("the checkpoint is at day {its_day}, and did not record day {day}")));
        }
        Ok(checkpoint)
    }

    /// Whether the file existed.
    pub fn is_resumed(&self) -> bool {
        self.resumed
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

    /// Makes room for the counts of all `days`. From now on, all its counts take from `budget`.
    pub(crate) fn make_room(&mut self, days: &Days, budget: &Budget) -> Result<()> {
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

    /// Replaces the file atomically with `state` and the counts, none of which may be later.
    pub fn save(&self, state: &State) -> Result<()> {
        if let Some(last) = self.history.counts.last().filter(|last| last.day > state.day) {
            let cause =
                format!("the count of day {} is recorded, but the floor is only at day {}", last.day, state.day);
            return Err(Error::new(ErrorKind::Checkpoint, cause).in_file(&self.path));
        }
        let state = state.wrapped(&self.engine.budget)?;
        output::replace(&self.path, |out| snapshot::write(state.saved(), Some(&self.history), &self.engine, out))
    }

    pub(crate) fn path_and_history(&self) -> (&Path, &History) {
        (&self.path, &self.history)
    }
}
