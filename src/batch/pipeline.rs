//! Collects listed floors into chunks, and hands each to the threads. Only a few chunks are in memory at once, however
//! long the batch is.

use std::io::Read;

use super::count::{count_alone, floors_for_packs, threads_a_chunk};
use super::list::{Job, JobList, Label, Listed, Source};
use super::memory::{self, Allowance, MAX_SMALL_BYTES};
use super::queue::Queue;
use super::read::{Chunk, Loaded};
use super::task::Worker;
use crate::error::Result;
use crate::format::archive::{self, Stored};
use crate::stencil::engine::Engine;
use crate::support::memory::{Reservation, with_room};
use crate::support::threads::{Background, lock};

/// The floors for each thread in a chunk that is not read ahead.
const FLOORS_PER_THREAD: usize = 1 << 13;

/// About what a floor takes while it waits for its row, beside its name and its counts.
const FLOOR_BYTES: u64 = 448;

pub(super) struct Pipeline<'a, 'scope> {
    worker: &'scope Worker<'scope>,
    queue: &'scope Queue<'scope>,
    background: Background<'a, 'scope>,
    /// The floors in all earlier chunks.
    floors_before: usize,
    /// The chunk so far.
    jobs: JobList,
    allowance: Allowance,
    /// How many floors the chunk should have for packs. `None` if it is not to be read ahead.
    floors_for_packs: Option<usize>,
    /// The bytes of the chunk's members of a compressed tar, which are held in memory.
    member_bytes: u64,
    /// For `jobs`.
    reservation: Reservation,
}

impl<'a, 'scope> Pipeline<'a, 'scope> {
    pub fn new(
        worker: &'scope Worker<'scope>,
        queue: &'scope Queue<'scope>,
        background: Background<'a, 'scope>,
    ) -> Self {
        Pipeline {
            worker,
            queue,
            background,
            floors_before: 0,
            jobs: JobList::default(),
            allowance: Allowance::default(),
            floors_for_packs: None,
            member_bytes: 0,
            reservation: Reservation::empty(&worker.engine.budget),
        }
    }

    pub fn push(&mut self, listed: Listed<'_>) -> Result<()> {
        let budget = &self.worker.engine.budget;
        let max_waiting_bytes = memory::for_waiting_floors(budget);
        match listed {
            Listed::Floor(job) => self.add(job),
            Listed::Group(table, index) => {
                self.jobs.add_group(table, index);
                self.note_added(table.name_bytes(index))
            }
            Listed::Streamed(label, bytes, reader) if bytes <= (MAX_SMALL_BYTES / 2).min(max_waiting_bytes) => {
                self.member_bytes += bytes;
                self.add(Job { label, source: Source::Member(bytes, into_memory(bytes, reader)) })
            }
            Listed::Streamed(label, bytes, reader) => self.count_streamed(&label, bytes, reader),
            Listed::NeedForRoom => {
                self.queue.work_down_to(0, self.background)?;
                // The floors that still wait may hold the memory of an earlier table.
                if budget.reserved() > MAX_SMALL_BYTES.min(max_waiting_bytes) { self.make_room() } else { Ok(()) }
            }
        }
    }

    /// Reads, counts and reports all floors so far.
    pub fn flush(&mut self) -> Result<()> {
        // An only chunk has all threads to itself.
        if self.floors_before == 0 {
            self.allowance.threads = self.worker.threads;
        }
        self.hand_over_chunk();
        self.queue.work_down_to(0, self.background)
    }

    fn hand_over_chunk(&mut self) {
        if self.jobs.floors() == 0 {
            return;
        }
        let Worker { request, engine, .. } = self.worker;
        let reservation = std::mem::replace(&mut self.reservation, Reservation::empty(&engine.budget));
        let mut chunk = Chunk::new(
            std::mem::take(&mut self.jobs),
            self.floors_before,
            reservation,
            self.allowance,
            request,
            engine,
        );
        if self.floors_for_packs.is_some() {
            chunk.prepare_to_read_ahead(request);
        }
        self.floors_before += chunk.floors;
        self.member_bytes = 0;
        self.queue.add(chunk);
    }

    /// Finishes the floors that wait, and frees all memory that the pipeline holds.
    fn make_room(&mut self) -> Result<()> {
        self.flush().inspect(|()| self.worker.packs.free())
    }

    fn add(&mut self, job: Job) -> Result<()> {
        let name_bytes = job.label.name.as_os_str().len();
        self.jobs.add(job);
        self.note_added(name_bytes)
    }

    /// Accounts for the chunk's newest floor, and hands the chunk over if it is full.
    fn note_added(&mut self, name_bytes: usize) -> Result<()> {
        let Worker { request, engine, threads, .. } = *self.worker;
        if self.jobs.floors() == 1 {
            self.allowance = Allowance::of_next_chunk(&engine.budget, threads, threads_a_chunk(request));
            self.floors_for_packs = floors_for_packs(request, self.allowance, engine);
        }
        self.reservation.set(self.reservation.bytes() + FLOOR_BYTES + name_bytes as u64);
        let is_full = self.jobs.floors() >= self.floors_for_packs.unwrap_or(FLOORS_PER_THREAD * self.allowance.threads)
            || self.member_bytes >= MAX_SMALL_BYTES
            || self.member_bytes + self.reservation.bytes() >= self.allowance.listed;
        if !is_full {
            return Ok(());
        }
        self.hand_over_chunk();
        self.queue.work_down_to(self.allowance.chunks - 1, self.background)
    }

    /// A big member of a compressed tar cannot wait, so it is counted at once, after all floors before it.
    fn count_streamed(&mut self, label: &Label, bytes: u64, reader: &mut dyn Read) -> Result<()> {
        self.make_room()?;
        let Worker { request, engine, reporter, .. } = self.worker;
        let load = |engine: &Engine| archive::load_streamed(reader, bytes, label.rule, engine).map(Loaded::from);
        lock(reporter).report(label, None, count_alone(label, load, request, engine))
    }
}

fn into_memory(bytes: u64, reader: &mut dyn Read) -> Stored {
    let read = with_room(bytes).and_then(|mut content| Ok(reader.read_to_end(&mut content).map(|_| content)?));
    read.map_or_else(Stored::Refused, |content| Stored::InMemory(content.into()))
}
