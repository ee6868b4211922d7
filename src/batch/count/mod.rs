//! The third step of a batch: turns each [`ChunkEntry`] into an [`Outcome`]. [`choose_method`] decides how.

mod alone;
mod cost;
mod debris;
mod grouping;
mod pack;
mod pack_pool;

use super::list::Label;
use super::memory::MAX_SMALL_BYTES;
use super::outcome::Outcome;
use super::read::{self, Chunk, ChunkEntry, Loaded, Stage};
use super::request::Request;
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::sweep::Pack;
use crate::support::memory::{Budget, Reservation};
use crate::support::threads::lock;
use alone::{Attempt, lacks_memory};
use grouping::{Candidate, form_packs};
pub(super) use grouping::{PlannedPack, floors_for_packs, threads_a_chunk};
pub(super) use pack_pool::Packs;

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

/// Sorts the floors of `chunk` into the packs that pay. `engine` is that of the packs.
pub(super) fn plan_packs(chunk: &Chunk, request: &Request<'_>, engine: &Engine) -> Vec<PlannedPack> {
    let candidate = |(index, entry): (usize, &ChunkEntry)| {
        let Method::Pack(candidate) = choose_method(&lock(&entry.stage), chunk, request, engine)? else { return None };
        Some((index, candidate))
    };
    let candidates = chunk.entries.iter().enumerate().filter_map(candidate).collect();
    // Only the chunk's own threads would be idle if it had too few packs. Other chunks keep the rest busy.
    form_packs(candidates, chunk.allowance.threads.min(chunk.threads), Pack::max_floors(engine), request)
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

/// Simulates a floor that no pack has finished, on this thread and within so many `bytes`. The floor is then either
/// done or known to be big.
pub(super) fn try_on_one_thread(
    chunk: &Chunk,
    index: usize,
    bytes: u64,
    is_awaited: &dyn Fn() -> bool,
    request: &Request<'_>,
    engine: &Engine,
) {
    let entry = &chunk.entries[index];
    let method = choose_method(&lock(&entry.stage), chunk, request, engine);
    let outcome = if let Some(Method::AllThreads) = method {
        None
    } else {
        let budget = engine.budget.reserve(bytes).map_or_else(|_| Budget::new(Some(0)), Reservation::into_budget);
        // A floor that the forecast refuses here starts again with the whole limit and the caller's choice.
        let own = Engine { heed_forecast: true, ..engine.with_budget(budget) };
        simulate(entry, MAX_SMALL_BYTES, &Attempt::new(&entry.job.label, request, &own, false, is_awaited))
    };
    *lock(&entry.stage) = outcome.filter(|outcome| !lacks_memory(outcome)).map_or(Stage::Big, Stage::Done);
}

/// Simulates a big floor, while no other runs.
pub(super) fn on_all_threads(chunk: &Chunk, index: usize, request: &Request<'_>, engine: &Engine) {
    let entry = &chunk.entries[index];
    let outcome = simulate(entry, u64::MAX, &Attempt::new(&entry.job.label, request, engine, true, &|| true));
    *lock(&entry.stage) = Stage::Done(outcome.expect("no input is too long for all threads"));
}

/// `None` if the floor's input has more than `max_bytes`.
fn simulate(entry: &ChunkEntry, max_bytes: u64, attempt: &Attempt<'_>) -> Option<Outcome> {
    Some(match entry.take_stage() {
        Stage::Small(start) => attempt.count(start.load(attempt.engine())),
        Stage::LeftPack(midway) => attempt.go_on(*midway),
        _ => attempt.count(read::load(&entry.job, max_bytes, attempt.engine()).transpose()?),
    })
}
