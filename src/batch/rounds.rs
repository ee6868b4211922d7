//! Counts a batch's floors in rounds, so that only so many wait in memory.

use std::io::Read;
use std::num::NonZeroUsize;

use super::job::{Job, Label, Source};
use super::packing::Packer;
use super::task::{Task, Turn};
use super::turns::{Report, Turns, hand_on};
use crate::error::Result;
use crate::format::archive::{self, Stored};
use crate::stencil::engine::Engine;
use crate::stencil::tuning::Tuning;
use crate::support::memory::{Reservation, with_room};
use crate::support::threads::Pool;

/// A round has at most this many floors, and about this many bytes of a packed tar's members.
const ROUND_FLOORS: usize = 1 << 14;
const ROUND_BYTES: u64 = 8 << 20;

/// A round's floors, and its earlier tables, may take one part in so many of the memory limit.
const ROUND_SHARE_OF_LIMIT: u64 = 64;

/// About what a floor takes while it waits for its row, beside its name and its counts.
const FLOOR_BYTES: u64 = 448;

/// A pack is copied when it grows. All threads' packs stay within a quarter of the memory that is left, since the heap
/// keeps what their floors have taken.
const PACK_SHARE_OF_LIMIT: u64 = 8;

/// Threads share the memory's bandwidth, so with many of them each pack stays about as small as a core's part of the cache.
const BYTES_OF_ALL_PACKS: u64 = 128 << 20;
const MIN_PACK_BYTES: u64 = 8 << 20;

pub(super) struct Rounds<'a> {
    task: Task<'a>,
    engine: &'a Engine,
    report: Report<'a>,
    jobs: Vec<Job>,
    bytes: u64,
    /// For `jobs`.
    reservation: Reservation,
    patience: Patience,
}

impl<'a> Rounds<'a> {
    pub fn new(task: Task<'a>, engine: &'a Engine, report: Report<'a>) -> Self {
        let reservation = Reservation::empty(&engine.budget);
        Rounds { task, engine, report, jobs: Vec::new(), bytes: 0, reservation, patience: Patience::default() }
    }

    pub fn add(&mut self, job: Job) -> Result<()> {
        self.reservation.set(self.reservation.bytes() + FLOOR_BYTES + job.label.name.as_os_str().len() as u64);
        self.jobs.push(job);
        let is_full = self.jobs.len() == ROUND_FLOORS
            || self.bytes >= ROUND_BYTES
            || self.bytes + self.reservation.bytes() >= self.task.limits.memory / ROUND_SHARE_OF_LIMIT;
        if is_full { self.flush() } else { Ok(()) }
    }

    /// For a member of so many `bytes` that can be read only now.
    pub fn add_passing(&mut self, label: Label, bytes: u64, reader: &mut dyn Read) -> Result<()> {
        if bytes <= (ROUND_BYTES / 2).min(self.task.limits.memory / ROUND_SHARE_OF_LIMIT) {
            self.bytes += bytes;
            let read =
                with_room(bytes).and_then(|mut content| Ok(reader.read_to_end(&mut content).map(|_| content)?));
            let stored = read.map_or_else(|error| Stored::refused(&error), |content| Stored::InMemory(content.into()));
            return self.add(Job { label, source: Source::Member(bytes, stored) });
        }
        self.flush()?;
        let load = |engine: &Engine| archive::load_passing(reader, bytes, label.rule, engine);
        let turn = Turn { label: &label, engine: self.engine, has_whole_limit: true, is_awaited: &|| true };
        hand_on(&label, self.task.count(load, turn), self.report, &self.task)
    }

    /// Before a table or a folder is read. The floors that wait may hold the memory of others.
    pub fn make_room(&mut self) -> Result<()> {
        let budget = &self.engine.budget;
        if budget.reserved() > ROUND_BYTES.min(budget.limit() / ROUND_SHARE_OF_LIMIT) { self.flush() } else { Ok(()) }
    }

    /// Counts and reports all that waits.
    pub fn flush(&mut self) -> Result<()> {
        let jobs = std::mem::take(&mut self.jobs);
        let _reservation = std::mem::replace(&mut self.reservation, Reservation::empty(&self.engine.budget));
        self.bytes = 0;
        let Rounds { task, engine, .. } = *self;
        let threads = engine.pool.threads_for(jobs.len() as u64);
        let pack_bytes = (BYTES_OF_ALL_PACKS / threads as u64).max(MIN_PACK_BYTES).min(engine.tuning.pack_bytes);
        let pack_bytes = pack_bytes.min(engine.budget.left() / PACK_SHARE_OF_LIMIT / threads as u64);
        let tuning = Tuning { pack_bytes, ..engine.tuning };
        let one_thread = Engine { pool: Pool::new(NonZeroUsize::new(1)), tuning, ..engine.clone() };
        let on_threads = &|work: &(dyn Fn() + Sync)| engine.pool.on_threads(threads, work);
        let packer = Packer { task: &task, engine: &one_thread, threads, on_threads, spare_packs: Default::default() };
        let floors_at_once = packer.floors_at_once();
        for jobs in jobs.chunks(floors_at_once.unwrap_or(ROUND_FLOORS)) {
            let tries_packs = floors_at_once.is_some() && self.patience.is_due();
            let prepared = packer.prepare(jobs, tries_packs)?;
            if tries_packs {
                self.patience.note(prepared.gains, jobs.len());
            }
            Turns { task: &task, engine, one_thread: &one_thread, threads, jobs, prepared }.take(self.report)?;
        }
        Ok(())
    }
}

/// Keeps a batch whose floors do not gain by packs from trying them all the time.
#[derive(Default)]
struct Patience {
    tries_to_skip: u32,
    last_skipped: u32,
}

impl Patience {
    const MAX_SKIPPED: u32 = 16;

    /// A try has paid if one in so many floors has gained.
    const FLOORS_A_GAIN: usize = 16;

    fn is_due(&mut self) -> bool {
        let is_due = self.tries_to_skip == 0;
        self.tries_to_skip = self.tries_to_skip.saturating_sub(1);
        is_due
    }

    fn note(&mut self, gains: usize, floors: usize) {
        let has_paid = gains >= floors / Patience::FLOORS_A_GAIN;
        self.last_skipped = if has_paid { 0 } else { (2 * self.last_skipped + 1).min(Patience::MAX_SKIPPED) };
        self.tries_to_skip = self.last_skipped;
    }
}
