//! Collects listed floors into chunks, and takes each chunk through reading, counting and reporting. So only one
//! chunk waits in memory, however long the batch is.

use std::io::Read;

use super::count::{Packs, count_alone, count_chunk, floors_for_packs};
use super::list::{Job, Label, Listed, Source};
use super::memory::{self, MAX_SMALL_BYTES};
use super::read::{Chunk, Loaded};
use super::report::Reporter;
use super::request::Request;
use crate::error::Result;
use crate::format::archive::{self, Stored};
use crate::stencil::engine::Engine;
use crate::support::memory::{Reservation, with_room};

/// The floors in a chunk that is not read ahead. Threads wait for each other only at a chunk's end.
const MAX_CHUNK_FLOORS: usize = 1 << 14;

/// About what a floor takes while it waits for its row, beside its name and its counts.
const FLOOR_BYTES: u64 = 448;

pub(super) struct Pipeline<'a> {
    request: &'a Request<'a>,
    engine: &'a Engine,
    reporter: Reporter<'a>,
    packs: Packs,
    /// The chunk so far.
    jobs: Vec<Job>,
    /// How many floors the chunk should have for packs. `None` if it is not to be read ahead.
    floors_for_packs: Option<usize>,
    /// The bytes of the chunk's members of a compressed tar, which are held in memory.
    member_bytes: u64,
    /// For `jobs`.
    reservation: Reservation,
}

impl<'a> Pipeline<'a> {
    pub fn new(request: &'a Request<'a>, engine: &'a Engine, reporter: Reporter<'a>) -> Pipeline<'a> {
        let reservation = Reservation::empty(&engine.budget);
        Pipeline {
            request,
            engine,
            reporter,
            packs: Packs::default(),
            jobs: Vec::new(),
            floors_for_packs: None,
            member_bytes: 0,
            reservation,
        }
    }

    pub fn push(&mut self, listed: Listed<'_>) -> Result<()> {
        let budget = &self.engine.budget;
        let max_waiting_bytes = memory::for_waiting_floors(budget);
        match listed {
            Listed::Floor(job) => self.add(job),
            Listed::Streamed(label, bytes, reader) if bytes <= (MAX_SMALL_BYTES / 2).min(max_waiting_bytes) => {
                self.member_bytes += bytes;
                self.add(Job { label, source: Source::Member(bytes, into_memory(bytes, reader)) })
            }
            Listed::Streamed(label, bytes, reader) => self.count_streamed(&label, bytes, reader),
            // The floors that wait may hold the memory of an earlier table.
            Listed::NeedForRoom if budget.reserved() > MAX_SMALL_BYTES.min(max_waiting_bytes) => self.make_room(),
            Listed::NeedForRoom => Ok(()),
        }
    }

    /// Reads, counts and reports the floors that wait.
    pub fn flush(&mut self) -> Result<()> {
        if self.jobs.is_empty() {
            return Ok(());
        }
        let Pipeline { request, engine, .. } = *self;
        let _reservation = std::mem::replace(&mut self.reservation, Reservation::empty(&engine.budget));
        self.member_bytes = 0;
        let mut chunk = Chunk::new(self.jobs.drain(..), engine);
        if self.floors_for_packs.is_some() {
            chunk.read_ahead(request, engine);
        }
        count_chunk(chunk, &mut self.packs, request, engine, &mut |job, outcome| {
            self.reporter.report(&job.label, job.id(), outcome)
        })
    }

    /// Finishes the floors that wait, and frees all memory that the pipeline holds.
    fn make_room(&mut self) -> Result<()> {
        self.flush().inspect(|()| self.packs.free())
    }

    fn add(&mut self, job: Job) -> Result<()> {
        if self.jobs.is_empty() {
            self.floors_for_packs = floors_for_packs(self.request, self.engine);
        }
        self.reservation.set(self.reservation.bytes() + FLOOR_BYTES + job.label.name.as_os_str().len() as u64);
        self.jobs.push(job);
        let is_full = self.jobs.len() >= self.floors_for_packs.unwrap_or(MAX_CHUNK_FLOORS)
            || self.member_bytes >= MAX_SMALL_BYTES
            || self.member_bytes + self.reservation.bytes() >= memory::for_waiting_floors(&self.engine.budget);
        if is_full { self.flush() } else { Ok(()) }
    }

    /// A big member of a compressed tar cannot wait, so it is counted at once, after all floors before it.
    fn count_streamed(&mut self, label: &Label, bytes: u64, reader: &mut dyn Read) -> Result<()> {
        self.make_room()?;
        let load = |engine: &Engine| archive::load_streamed(reader, bytes, label.rule, engine).map(Loaded::from);
        self.reporter.report(label, None, count_alone(label, load, self.request, self.engine))
    }
}

fn into_memory(bytes: u64, reader: &mut dyn Read) -> Stored {
    let read = with_room(bytes).and_then(|mut content| Ok(reader.read_to_end(&mut content).map(|_| content)?));
    read.map_or_else(Stored::Refused, |content| Stored::InMemory(content.into()))
}
