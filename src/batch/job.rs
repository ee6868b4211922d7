//! One floor of a batch, from where it is kept to its counts.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Progress, Summary};
use crate::days::{Days, check_day};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Floor, Patch, State};
use crate::format::archive::Stored;
use crate::format::{self, Contents, Format, Groups};
use crate::rule::Rule;
use crate::runtime::BudgetVec;
use crate::simulation::{Run, Simulation};

/// A larger file is worth parsing on all threads.
const SMALL_FILE_BYTES: u64 = 8 << 20;

/// A floor that has taken less time than this tells nothing of its progress.
const BRIEF: Duration = Duration::from_millis(10);

/// One that has taken more is named.
const SLOW: Duration = Duration::from_secs(1);

/// What all floors are told apart by.
pub(super) struct Label {
    pub name: PathBuf,
    /// What it takes up of the whole batch, within 0 to 1.
    pub share: Range<f64>,
    /// In place of its own.
    pub rule: Option<Rule>,
}

/// Where a floor can be read more than once, unless it is a pipe.
pub(super) enum Source {
    /// The label has its path.
    File {
        is_regular: bool,
    },
    /// With its length.
    Member(u64, Stored),
    /// With its number in the table.
    Group(Arc<Groups>, usize),
    State(Arc<State>),
}

pub(super) struct Job {
    pub label: Label,
    pub source: Source,
}

impl Job {
    pub fn load(&self, engine: &Engine) -> Result<Contents> {
        let Label { name, rule, .. } = &self.label;
        match &self.source {
            Source::File { .. } => format::load(name, *rule, engine),
            Source::Member(bytes, stored) => stored.load(*bytes, *rule, engine),
            Source::Group(groups, index) => groups.load(*index, *rule, engine),
            Source::State(state) => {
                let copy =
                    State::new(Floor::copy_of(state.floor.patches(), engine)?, state.rule, check_day(state.day)?);
                let state = copy.under(rule.unwrap_or(state.rule), &engine.budget)?;
                Ok(Contents { state, notes: Vec::new(), format: Format::Snapshot, history: None })
            }
        }
    }

    /// Fails as if for lack of memory, unless it is worth reading on one thread.
    pub fn load_if_small(&self, engine: &Engine) -> Result<Contents> {
        let Label { name, rule, .. } = &self.label;
        let bytes = match &self.source {
            // A pipe must not even be opened twice.
            Source::File { is_regular: false } if fs::metadata(name).is_ok_and(|it| !it.is_file()) => return Err(big()),
            Source::File { .. } => {
                return format::load_if_short(name, SMALL_FILE_BYTES, *rule, engine)?.ok_or_else(big);
            }
            Source::Member(bytes, _) => *bytes,
            Source::Group(groups, index) => groups.bytes_of(*index),
            Source::State(state) => 8 * Patch::words_of(state.floor.patches()),
        };
        if bytes <= SMALL_FILE_BYTES { self.load(engine) } else { Err(big()) }
    }
}

fn big() -> Error {
    Error::new(ErrorKind::Memory, "the floor is too large to run beside others")
}

/// What a batch wants of each floor.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub days: &'a Days,
    pub wants_digests: bool,
    pub wants_extent: bool,
    pub time_limit: Option<Duration>,
    pub progress: &'a (dyn Fn(Progress<'_>) + Sync),
}

impl Task<'_> {
    /// It tells of its progress only while it `is_awaited`.
    pub fn count(
        self,
        Label { name, share, .. }: &Label,
        load: impl FnOnce(&Engine) -> Result<Contents>,
        engine: &Engine,
        is_awaited: impl Fn() -> bool,
    ) -> Result<Summary> {
        let started = Instant::now();
        let engine = Engine { cancel: engine.cancel.with_time_limit(self.time_limit), ..engine.clone() };
        let Contents { state, notes, .. } = load(&engine).map_err(|error| placed(error, name, None))?;
        let mut digests = BudgetVec::new(&engine.budget);
        let mut simulation = Simulation::with_engine(state, engine);
        let after_step = |run: &mut Run<'_>, has_counted: bool| {
            if self.wants_digests && has_counted {
                digests.push(run.floor().digest()?)?;
            }
            if is_awaited() && started.elapsed() > BRIEF {
                let done = share.start + run.progress() * (share.end - share.start);
                let held_up_by = (started.elapsed() > SLOW).then(|| (name.as_path(), run.simulation().day()));
                (self.progress)(Progress { done, held_up_by });
            }
            Ok(())
        };
        let run = simulation.run(self.days).map(|run| if self.wants_digests { run.pausing() } else { run });
        let counts = run.and_then(|run| run.collect(after_step));
        let day = simulation.day();
        let placed = |error: Error| placed(error, name, Some(day));
        Ok(Summary {
            counts: counts.map_err(placed)?,
            notes,
            repeat: simulation.repeat(),
            extent: if self.wants_extent { simulation.floor().extent().map_err(placed)? } else { None },
            time: started.elapsed(),
            digests: digests.into_vec(),
        })
    }
}

/// `day` is the one that the floor had reached, if it was read.
fn placed(error: Error, name: &Path, day: Option<u64>) -> Error {
    let error = match (error.kind(), day) {
        (kind @ ErrorKind::TimeLimit, Some(day)) => Error::new(kind, format!("{} on day {day}", error.message())),
        (kind @ ErrorKind::TimeLimit, None) => Error::new(kind, format!("{} while reading", error.message())),
        _ => error,
    };
    error.in_file(name)
}
