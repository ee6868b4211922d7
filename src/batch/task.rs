//! The pieces of work that take a chunk through reading, counting and reporting. Any thread can do any of them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::count::{self, Packs, PlannedPack};
use super::memory;
use super::read::{Chunk, Stage};
use super::report::Reporter;
use super::request::Request;
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::support::threads::lock;

/// The floors that a thread reads before it takes more.
const FLOORS_READ_AT_ONCE: usize = 64;

/// A chunk's tasks, in the order in which they come up. Floors go by their indices in the chunk.
pub(super) enum Task {
    Read(Range<usize>),
    FormPacks,
    CountPack(PlannedPack),
    /// Finds the floors that no pack has finished.
    FindLeftovers,
    /// Tries a floor on one thread, with so many bytes of memory.
    CountLeftover(usize, u64),
    /// Reports the floors that are done, up to the first that is not.
    Report,
}

/// Tasks that can run side by side, and one that has to wait for them all.
pub(super) struct Phase {
    pub tasks: VecDeque<Task>,
    /// `None` in a chunk's last phase, in which its floors are reported as they get done.
    pub then: Option<Task>,
}

impl Phase {
    pub fn first_of(chunk: &Chunk) -> Phase {
        if !chunk.is_read_ahead {
            return Phase { tasks: VecDeque::new(), then: Some(Task::FindLeftovers) };
        }
        let floors = chunk.floors;
        let read = |first: usize| Task::Read(first..floors.min(first + FLOORS_READ_AT_ONCE));
        Phase { tasks: (0..floors).step_by(FLOORS_READ_AT_ONCE).map(read).collect(), then: Some(Task::FormPacks) }
    }
}

/// All that the tasks of a batch share.
pub(super) struct Worker<'a> {
    pub request: &'a Request<'a>,
    pub engine: &'a Engine,
    /// The same engine without its threads.
    one_thread: Engine,
    /// The most threads that work on tasks at once.
    pub threads: usize,
    pub packs: Packs,
    pub reporter: Mutex<Reporter<'a>>,
    /// The floors of all chunks that have been reported.
    reported: AtomicUsize,
}

impl<'a> Worker<'a> {
    pub fn new(request: &'a Request<'a>, engine: &'a Engine, threads: usize, reporter: Reporter<'a>) -> Worker<'a> {
        Worker {
            request,
            engine,
            one_thread: engine.on_one_thread(),
            threads,
            packs: Packs::default(),
            reporter: reporter.into(),
            reported: 0.into(),
        }
    }

    /// The index in `chunk` of the next floor to be reported. `None` while that floor is in an earlier chunk.
    pub fn next_to_report(&self, chunk: &Chunk) -> Option<usize> {
        self.reported.load(Ordering::Relaxed).checked_sub(chunk.floors_before)
    }

    /// Does one task, and returns the chunk's next phase if the task begins one. An error ends the batch.
    pub fn run(&self, task: Task, chunk: &Chunk) -> Result<Option<Phase>> {
        let Worker { request, engine, ref one_thread, threads, ref packs, .. } = *self;
        match task {
            Task::Read(floors) => chunk.read_ahead(floors, request, one_thread),
            Task::FormPacks => {
                let planned = count::plan_packs(chunk, request, &packs.engine_for(threads, one_thread));
                let tasks = planned.into_iter().map(Task::CountPack).collect();
                return Ok(Some(Phase { tasks, then: Some(Task::FindLeftovers) }));
            }
            Task::CountPack(pack) => packs.count(pack, chunk, request, &packs.engine_for(threads, one_thread))?,
            Task::FindLeftovers => {
                let is_open = |&index: &usize| !matches!(*lock(&chunk.entries[index].stage), Stage::Done(_));
                let open: Vec<usize> = (0..chunk.floors).filter(is_open).collect();
                if !open.is_empty() && self.holds_much_memory() {
                    packs.free();
                }
                let bytes = chunk.allowance.for_each_thread(&engine.budget, chunk.threads);
                let tasks = open.into_iter().map(|index| Task::CountLeftover(index, bytes)).collect();
                return Ok(Some(Phase { tasks, then: None }));
            }
            Task::CountLeftover(index, bytes) => {
                let is_awaited = &|| self.next_to_report(chunk) == Some(index);
                count::try_on_one_thread(chunk, index, bytes, is_awaited, request, one_thread);
            }
            Task::Report => self.report(chunk)?,
        }
        Ok(None)
    }

    fn report(&self, chunk: &Chunk) -> Result<()> {
        let mut reporter = lock(&self.reporter);
        for entry in self.next_to_report(chunk).map_or(&[][..], |next| &chunk.entries[next..]) {
            let Some(outcome) = entry.take_outcome() else { break };
            reporter.report(&entry.job.label, entry.job.id(), outcome)?;
            self.reported.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Counts the next floor to be reported, which is in the first of `chunks`, with all threads. No task may be
    /// running, and all chunks must be in their last phase.
    pub fn count_big_floor<'b>(&self, chunks: impl Iterator<Item = &'b Chunk> + Clone) {
        if self.holds_much_memory() {
            self.packs.free();
        }
        if self.holds_much_memory() {
            chunks.clone().for_each(Chunk::forget_waiting_floors);
        }
        let (chunk, index) = chunks.map(|chunk| (chunk, self.next_to_report(chunk))).next().expect("a floor waits");
        count::on_all_threads(chunk, index.expect("it is the first chunk"), self.request, self.engine);
    }

    fn holds_much_memory(&self) -> bool {
        self.engine.budget.reserved() > memory::for_waiting_floors(&self.engine.budget)
    }
}
