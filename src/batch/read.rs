//! The second step of a batch: turns each [`Job`] into a [`ChunkEntry`].
//!
//! Small floors are read ahead on all threads, without a grid, so that those of a like size can be counted in packs.
//! All others are read only when they are counted.

use std::fs;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use super::journal::{Key, Recalled};
use super::list::{Job, JobList, Label, Source};
use super::memory::Allowance;
use super::outcome::{Outcome, Summary};
use super::request::Request;
use crate::error::{ErrorKind, Result};
use crate::format::{self, Contents, LoadNote, Metadata};
use crate::geometry::{Extent, Torus};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Collector, Floor, Patch, Sink, SmallFloor, SmallSink, State};
use crate::support::days::check_day;
use crate::support::memory::Reservation;
use crate::support::threads::lock;

/// A longer input is not read ahead, so that it holds up no earlier row.
const MAX_INPUT_BYTES: u64 = 64 << 10;

/// Floors that are counted together.
pub(super) struct Chunk {
    /// The first thread to need them makes them, and so has them in its cache.
    pub entries: LazyLock<Vec<ChunkEntry>, Box<dyn FnOnce() -> Vec<ChunkEntry> + Send>>,
    /// The number of its entries.
    pub floors: usize,
    /// The floors in all earlier chunks.
    pub floors_before: usize,
    /// The threads that the chunk can keep busy.
    pub threads: usize,
    pub allowance: Allowance,
    pub is_read_ahead: bool,
    /// The floors that packs have taken as far as they will, for the batch's progress.
    pub floors_through_packs: AtomicUsize,
    /// How many results may wait to be reported, if the chunk is not read ahead.
    max_results: usize,
    /// For the floors that were read ahead.
    floor_memory: Mutex<Reservation>,
    /// For the entries, and for all their results if the chunk is read ahead.
    entry_memory: Reservation,
}

pub(super) struct ChunkEntry {
    pub job: Job,
    pub stage: Mutex<Stage>,
}

/// How far a floor has come.
#[derive(Default)]
pub(super) enum Stage {
    #[default]
    Unread,
    /// It is known to be too big for one thread's share, and has to be read anew.
    Big,
    Small(SmallStart),
    LeftPack(Box<Midway>),
    Done(Outcome),
}

/// A small floor, as it was read ahead.
pub(super) struct SmallStart {
    pub floor: SmallFloor,
    pub rule: Rule,
    pub day: u64,
    pub notes: Vec<LoadNote>,
    pub extent: Option<Extent>,
    /// Its key in the journal, if the batch has one.
    pub key: Option<Key>,
    /// Whether the journal has its last day already, so that a pack would take it too far.
    pub is_last_day_known: bool,
    pub reading_time: Duration,
}

/// A floor that a pack has taken some of its way.
pub(super) struct Midway {
    pub state: State,
    pub first_day: u64,
    pub key: Option<Key>,
    /// Its results up to the day of `state`.
    pub summary: Summary,
}

/// A floor that is ready for a simulation of its own.
pub(super) struct Loaded {
    pub state: State,
    pub notes: Vec<LoadNote>,
}

impl From<Contents> for Loaded {
    fn from(Contents { state, notes, .. }: Contents) -> Loaded {
        Loaded { state, notes }
    }
}

impl SmallStart {
    /// Lays the floor out in grids.
    pub fn load(self, engine: &Engine) -> Result<Loaded> {
        Ok(Loaded { state: State::new(self.floor.to_floor(engine)?, self.rule, self.day), notes: self.notes })
    }
}

impl ChunkEntry {
    pub fn take_stage(&self) -> Stage {
        std::mem::take(&mut lock(&self.stage))
    }

    /// `None` if the floor is not done.
    pub fn take_outcome(&self) -> Option<Outcome> {
        let mut stage = lock(&self.stage);
        let Stage::Done(outcome) = &mut *stage else { return None };
        let outcome = std::mem::take(outcome);
        *stage = Stage::Unread;
        Some(outcome)
    }
}

impl Chunk {
    /// `reservation` is for the `jobs`.
    pub fn new(
        jobs: JobList,
        floors_before: usize,
        reservation: Reservation,
        allowance: Allowance,
        request: &Request<'_>,
        engine: &Engine,
    ) -> Chunk {
        let floors = jobs.floors();
        let threads = engine.pool.threads_for(floors as u64);
        let make_entries = move || {
            let mut entries = Vec::with_capacity(floors);
            jobs.into_jobs().for_each(|job| entries.push(ChunkEntry { job, stage: Mutex::default() }));
            entries
        };
        Chunk {
            entries: LazyLock::new(Box::new(make_entries)),
            floors,
            floors_before,
            threads,
            allowance,
            is_read_ahead: false,
            floors_through_packs: 0.into(),
            max_results: ((allowance.results / request.result_bytes()) as usize).max(threads),
            floor_memory: Reservation::empty(&engine.budget).into(),
            entry_memory: reservation,
        }
    }

    /// Says that the chunk is to be read ahead, unless it has only one floor. All its results may then wait at once.
    pub fn prepare_to_read_ahead(&mut self, request: &Request<'_>) {
        if self.floors > 1 {
            self.is_read_ahead = true;
            self.entry_memory.set(self.entry_memory.bytes() + self.floors as u64 * request.result_bytes());
        }
    }

    /// Whether the floor with this `index` may be counted now. `next_to_report` is an index too.
    pub fn has_room_for_result(&self, index: usize, next_to_report: Option<usize>) -> bool {
        self.is_read_ahead || next_to_report.is_some_and(|next| index < next + self.max_results)
    }

    /// Reads the small ones among these `floors`, unless the chunk's share of the memory is used up.
    pub fn read_ahead(&self, floors: Range<usize>, request: &Request<'_>, engine: &Engine) {
        if lock(&self.floor_memory).bytes() >= self.allowance.read_ahead || engine.cancel.check().is_err() {
            return;
        }
        let mut sink = SmallSink::new(MAX_INPUT_BYTES as usize / 16);
        let mut bytes = 0;
        for ChunkEntry { job, stage } in &self.entries[floors] {
            let read = read_and_recall(job, &mut sink, request, engine);
            if let Stage::Small(start) = &read {
                bytes += start.floor.bytes() as u64;
            }
            *lock(stage) = read;
        }
        let mut reservation = lock(&self.floor_memory);
        let total = reservation.bytes() + bytes;
        reservation.set(total);
    }

    /// Frees the floors that were read ahead and are not done. They are read again.
    pub fn forget_waiting_floors(&self) {
        if !self.is_read_ahead {
            return;
        }
        for mut stage in self.entries.iter().map(|entry| lock(&entry.stage)) {
            if matches!(*stage, Stage::Small(_) | Stage::LeftPack(_)) {
                *stage = Stage::Unread;
            }
        }
        lock(&self.floor_memory).set(0);
    }
}

fn read_and_recall(job: &Job, sink: &mut SmallSink, request: &Request<'_>, engine: &Engine) -> Stage {
    let started = request.wants_stats.then(Instant::now);
    let mut start = match read_small(job, sink, engine) {
        Ok(Some(start)) => start,
        Ok(None) => return Stage::Unread,
        // It may fit once it has more of the memory.
        Err(error) if error.kind() == ErrorKind::Memory => return Stage::Unread,
        Err(error) => return Stage::Done(Outcome::unread(error.in_file(&job.label.name))),
    };
    if let Some(journal) = request.journal {
        let days = request.days_from(start.day);
        let key = *start.key.insert(Key::new(start.floor.digest(start.day), start.rule));
        match journal.recall(key, request.wanted(&days)) {
            Recalled::All(mut outcome) => {
                outcome.summary.notes = start.notes;
                outcome.error = outcome.error.map(|error| error.in_file(&job.label.name));
                return Stage::Done(outcome);
            }
            Recalled::Part { missing, .. } => start.is_last_day_known = missing.last() < days.last(),
        }
    }
    start.reading_time = started.map_or(Duration::ZERO, |started| started.elapsed());
    Stage::Small(start)
}

/// `None` if the floor or its input is not small.
fn read_small(job: &Job, sink: &mut SmallSink, engine: &Engine) -> Result<Option<SmallStart>> {
    if is_longer_than(job, MAX_INPUT_BYTES) {
        return Ok(None);
    }
    let (floor, rule, day, notes) = if let Source::State(state) = &job.source {
        let rule = job.label.rule.unwrap_or(state.rule);
        (small_floor_of(state, rule, engine)?, rule, check_day(state.day)?, Vec::new())
    } else {
        let read = read_into(job, MAX_INPUT_BYTES, sink, engine);
        let Some(floor) = sink.take_floor() else { return Ok(None) };
        let Some(Metadata { rule, day, mut notes, .. }) = read? else { return Ok(None) };
        notes.extend((floor.bytes() == 0).then_some(LoadNote::NoBlackTiles));
        (floor, rule, day, notes)
    };
    let extent = floor.extent();
    Ok(Some(SmallStart {
        floor,
        rule,
        day,
        notes,
        extent,
        key: None,
        is_last_day_known: false,
        reading_time: Duration::ZERO,
    }))
}

/// A caller's floor is shared and not copied, unless it has to be wrapped round the torus of `rule`.
fn small_floor_of(state: &std::sync::Arc<State>, rule: Rule, engine: &Engine) -> Result<SmallFloor> {
    let lies_within = |torus: Torus| state.floor.extent().is_none_or(|extent| torus.window().contains(extent.window()));
    if rule.torus() == state.rule.torus() && rule.torus().is_none_or(lies_within) {
        return Ok(SmallFloor::Shared(state.clone()));
    }
    Ok(SmallFloor::Words(copy_under(state, rule, engine)?.floor.words().collect()))
}

fn copy_under(state: &State, rule: Rule, engine: &Engine) -> Result<State> {
    let copy = State::new(Floor::copy_of(state.floor.patches(), engine)?, state.rule, check_day(state.day)?);
    copy.under(rule, &engine.budget)
}

/// Reads a floor into grids. `None` if its input has more than `max_bytes`. A pipe counts as `u64::MAX` bytes long,
/// since it cannot be read a second time.
pub(super) fn load(job: &Job, max_bytes: u64, engine: &Engine) -> Result<Option<Loaded>> {
    if is_longer_than(job, max_bytes) {
        return Ok(None);
    }
    if let Source::State(state) = &job.source {
        let state = copy_under(state, job.label.rule.unwrap_or(state.rule), engine)?;
        return Ok(Some(Loaded { state, notes: Vec::new() }));
    }
    let mut collector = Collector::on_threads(engine);
    let Some(metadata) = read_into(job, max_bytes, &mut collector, engine)? else { return Ok(None) };
    Ok(Some(Contents::of(collector.finish()?, metadata).into()))
}

/// `None` for a file of more than `max_bytes`.
fn read_into(job: &Job, max_bytes: u64, sink: &mut dyn Sink, engine: &Engine) -> Result<Option<Metadata>> {
    let Label { name, rule, .. } = &job.label;
    match &job.source {
        Source::File { .. } => format::read_if_short(name, max_bytes, *rule, sink, engine),
        Source::Member(bytes, stored) => stored.read(*bytes, *rule, sink, engine).map(Some),
        Source::Group(table, index) => table.groups.read_floor(*index, *rule, sink).map(Some),
        Source::State(_) => unreachable!("a state is copied or shared, and never parsed"),
    }
}

/// Whether the input is known to be longer without opening it. A regular file's length is learnt as it is opened.
fn is_longer_than(job: &Job, max_bytes: u64) -> bool {
    let bytes = match &job.source {
        Source::File { is_regular: false } if fs::metadata(&job.label.name).is_ok_and(|it| !it.is_file()) => u64::MAX,
        Source::File { .. } => 0,
        Source::Member(bytes, _) => *bytes,
        Source::Group(table, index) => table.groups.bytes_of(*index),
        Source::State(state) => 8 * Patch::words_of(state.floor.patches()),
    };
    bytes > max_bytes
}
