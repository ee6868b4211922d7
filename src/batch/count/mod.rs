//! The third step of a batch: turns each [`ChunkEntry`] into an [`Outcome`]. [`choose_method`] decides how.

mod alone;
mod cost;
mod grouping;
mod pack;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::list::{Job, Label};
use super::memory::{self, MAX_SMALL_BYTES};
use super::outcome::Outcome;
use super::read::{self, Chunk, ChunkEntry, Loaded, Stage};
use super::request::Request;
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::support::memory::{Budget, Reservation};
use crate::support::threads::{InOrder, lock};
use alone::{Attempt, lacks_memory};
use grouping::Candidate;
pub(super) use grouping::{Packs, floors_for_packs};

/// How a floor is counted.
enum Method {
    /// Together with hundreds of others, each in one bit of every vector.
    Pack(Candidate),
    /// By a simulation on one thread, with that thread's share of the memory.
    OneThread,
    /// By a simulation with all threads and the whole memory limit, while no other floor runs.
    AllThreads,
}

/// The best method for a floor at this `stage`, or `None` if it is done.
///
/// A floor can only move down the list of methods. It leaves its pack when that no longer pays, and it starts again
/// with all threads when it outgrows one thread's share. So no count depends on what else is in the batch.
fn choose_method(stage: &Stage, chunk: &Chunk, request: &Request<'_>, engine: &Engine) -> Option<Method> {
    Some(match stage {
        Stage::Done(_) => return None,
        Stage::Big => Method::AllThreads,
        // No other floor holds any memory, so a smaller share would only risk a second start.
        Stage::Unread if chunk.threads == 1 && !chunk.is_read_ahead => Method::AllThreads,
        Stage::Small(start) => Candidate::of(start, request, engine).map_or(Method::OneThread, Method::Pack),
        Stage::Unread | Stage::LeftPack(_) => Method::OneThread,
    })
}

type Report<'a> = &'a mut (dyn FnMut(&Job, Outcome) -> Result<()> + Send);

/// Counts all floors of `chunk`, and passes each to `report` as soon as all before it are done.
pub(super) fn count_chunk(
    chunk: Chunk,
    packs: &mut Packs,
    request: &Request<'_>,
    engine: &Engine,
    report: Report<'_>,
) -> Result<()> {
    let one_thread = packs.engine_for(&chunk, engine);
    let candidate =
        |(index, entry): (usize, &ChunkEntry)| match choose_method(&lock(&entry.stage), &chunk, request, &one_thread) {
            Some(Method::Pack(candidate)) => Some((index, candidate)),
            _ => None,
        };
    packs.count(
        chunk.entries.iter().enumerate().filter_map(candidate).collect(),
        &chunk,
        request,
        &engine.pool,
        &one_thread,
    )?;

    let is_open = |&index: &usize| !matches!(*lock(&chunk.entries[index].stage), Stage::Done(_));
    let open: Vec<usize> = (0..chunk.entries.len()).filter(is_open).collect();
    if !open.is_empty() && engine.budget.reserved() > memory::for_waiting_floors(&engine.budget) {
        packs.free();
    }
    Leftovers { chunk: &chunk, request, engine, one_thread, next_to_report: 0.into() }.count_and_report(open, report)
}

/// Counts one floor with all threads and the whole memory limit.
pub(super) fn count_alone(
    label: &Label,
    load: impl FnOnce(&Engine) -> Result<Loaded>,
    request: &Request<'_>,
    engine: &Engine,
) -> Outcome {
    let attempt = Attempt::new(label, request, engine, true, &|| true);
    attempt.count(load(attempt.engine()))
}

/// The floors of a chunk that no pack has finished. Each gets a simulation of its own.
struct Leftovers<'a> {
    chunk: &'a Chunk,
    request: &'a Request<'a>,
    engine: &'a Engine,
    one_thread: Engine,
    /// Only this floor tells of its progress.
    next_to_report: AtomicUsize,
}

impl Leftovers<'_> {
    /// `open` has the indices of the floors that are not done.
    fn count_and_report(&self, mut open: Vec<usize>, report: Report<'_>) -> Result<()> {
        let Leftovers { chunk: Chunk { entries, threads, .. }, request, engine, .. } = *self;
        let mut report_done = |floors: Range<usize>| {
            for index in floors {
                let Stage::Done(outcome) = self.take_stage(index) else { unreachable!("the floor has been counted") };
                report(&entries[index].job, outcome)?;
                self.next_to_report.store(index + 1, Ordering::Relaxed);
            }
            Ok(())
        };
        // Each open floor is reported together with the done ones that follow it.
        open.push(entries.len());
        report_done(0..open[0])?;
        let queue = InOrder::new(0..open.len() - 1, |number: usize| report_done(open[number]..open[number + 1]));

        let waiting_bytes = memory::for_results(&engine.budget, 1);
        let lookahead = ((waiting_bytes / request.result_bytes()) as usize).max(*threads);
        while open.len() > 1 && !queue.has_ended() {
            let share = MAX_SMALL_BYTES.min(engine.budget.left().saturating_sub(waiting_bytes) / *threads as u64);
            engine.pool.on_threads(*threads, || {
                let budget =
                    engine.budget.reserve(share).map_or_else(|_| Budget::new(Some(0)), Reservation::into_budget);
                // A floor that the forecast refuses here starts again with the whole limit and the caller's choice.
                let mut own = Engine { heed_forecast: true, ..self.one_thread.with_budget(budget) };
                let count =
                    |number: usize, own: &mut Engine| self.try_on_one_thread(open[number], own).then_some(number);
                while queue.work(lookahead, &mut own, |numbers, _| numbers.next(), count) {}
            });
            while let Some(number) = queue.take_up() {
                self.count_on_all_threads(open[number]);
                queue.finish(number, number);
            }
        }
        queue.outcome()
    }

    /// Returns whether the floor is done. If not, it needs all threads.
    fn try_on_one_thread(&self, index: usize, engine: &Engine) -> bool {
        let stage = &self.chunk.entries[index].stage;
        if let Some(Method::AllThreads) = choose_method(&lock(stage), self.chunk, self.request, engine) {
            return false;
        }
        let outcome = self.simulate(index, false, engine).filter(|outcome| !lacks_memory(outcome));
        let is_done = outcome.is_some();
        *lock(stage) = outcome.map_or(Stage::Big, Stage::Done);
        is_done
    }

    fn count_on_all_threads(&self, index: usize) {
        self.forget_waiting_floors();
        let outcome = self.simulate(index, true, self.engine).expect("no input is too long for all threads");
        *lock(&self.chunk.entries[index].stage) = Stage::Done(outcome);
    }

    /// `None` if the floor's input is too long for one thread.
    fn simulate(&self, index: usize, has_whole_limit: bool, engine: &Engine) -> Option<Outcome> {
        let job = &self.chunk.entries[index].job;
        let is_awaited = &|| self.next_to_report.load(Ordering::Relaxed) == index;
        let attempt = Attempt::new(&job.label, self.request, engine, has_whole_limit, is_awaited);
        let max_bytes = if has_whole_limit { u64::MAX } else { MAX_SMALL_BYTES };
        Some(match self.take_stage(index) {
            Stage::Small(start) => attempt.count(start.load(attempt.engine())),
            Stage::LeftPack(midway) => attempt.go_on(*midway),
            _ => attempt.count(read::load(job, max_bytes, attempt.engine()).transpose()?),
        })
    }

    fn take_stage(&self, index: usize) -> Stage {
        std::mem::take(&mut lock(&self.chunk.entries[index].stage))
    }

    /// Frees the floors that were read ahead, if they would keep much memory from a big one. They are read again.
    fn forget_waiting_floors(&self) {
        if !self.chunk.is_read_ahead || self.engine.budget.reserved() <= memory::for_waiting_floors(&self.engine.budget)
        {
            return;
        }
        for mut stage in self.chunk.entries.iter().map(|entry| lock(&entry.stage)) {
            if matches!(*stage, Stage::Small(_) | Stage::LeftPack(_)) {
                *stage = Stage::Unread;
            }
        }
        lock(&self.chunk.floor_memory).set(0);
    }
}
