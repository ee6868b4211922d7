//! Keeps the packs of a batch from one set of floors to the next.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::thread::{self, ThreadId};

use super::cost::seldom_settles;
use super::debris;
use super::grouping::PlannedPack;
use super::pack::{PackRun, was_futile};
use crate::batch::list::within;
use crate::batch::memory;
use crate::batch::outcome::Progress;
use crate::batch::read::{Chunk, Stage};
use crate::batch::request::Request;
use crate::error::Result;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::sweep::Pack;
use crate::support::threads::lock;

/// The packs of a batch, one for each thread. They are kept from chunk to chunk, since growing one anew takes a tenth
/// of a chunk's time.
#[derive(Default)]
pub(in crate::batch) struct Packs {
    /// Each with the thread that had it last, in whose cache it may still be.
    free: Mutex<Vec<(ThreadId, Pack)>>,
    /// The most bytes of each pack. It is worked out while no pack holds memory.
    max_bytes: Mutex<Option<u64>>,
    /// The rules under which a pack was of no use. Their later floors would most likely fall into debris too.
    futile_rules: Mutex<HashSet<Rule>>,
}

impl Packs {
    /// Gives back the memory of the packs that are not at work.
    pub fn free(&self) {
        lock(&self.free).clear();
        *lock(&self.max_bytes) = None;
    }

    /// The engine of `one_thread`, with the size that a pack may have on each of so many `threads`.
    pub fn engine_for(&self, threads: usize, one_thread: &Engine) -> Engine {
        let max_bytes =
            *lock(&self.max_bytes).get_or_insert_with(|| memory::for_each_pack(&one_thread.budget, threads));
        let mut engine = one_thread.clone();
        engine.tuning.pack_bytes = engine.tuning.pack_bytes.min(max_bytes);
        engine
    }

    /// Counts the floors of one pack, and updates their stages. It leaves those of a futile rule as they are. It fails
    /// only if it is cancelled.
    pub fn count(&self, planned: PlannedPack, chunk: &Chunk, request: &Request<'_>, engine: &Engine) -> Result<()> {
        let PlannedPack { floors, cost } = planned;
        if lock(&self.futile_rules).contains(&cost.rule) {
            return Ok(());
        }
        let Chunk { entries, floors_through_packs, .. } = chunk;
        // The largest floors come last, and are the least likely to die out by chance.
        if debris::would_waste_pack(cost.rule, floors.iter().rev().map(|&index| &entries[index]), request, engine) {
            lock(&self.futile_rules).insert(cost.rule);
            return Ok(());
        }
        let share = entries[0].job.label.share.start..entries[entries.len() - 1].job.label.share.end;
        // The work so far grows with the cube of the days.
        let progress = &|part_of_days: f64| {
            let done = floors_through_packs.load(Ordering::Relaxed) as f64 + part_of_days.powi(3) * floors.len() as f64;
            let done = within(&share, done / entries.len() as f64);
            request.progress.tell(Progress { done, held_up_by: None });
        };
        let starts = floors.iter().map(|&index| match entries[index].take_stage() {
            Stage::Small(start) => start,
            _ => unreachable!("a candidate has been read ahead, and is in only one pack"),
        });
        let mut pack = self.take_free().unwrap_or_else(|| Pack::new(engine));
        let reached = PackRun { request, engine, pack: &mut pack, cost, progress }.count(starts.collect())?;
        if !seldom_settles(cost.rule) && was_futile(&reached) {
            lock(&self.futile_rules).insert(cost.rule);
        }
        for (&index, stage) in floors.iter().zip(reached) {
            *lock(&entries[index].stage) = stage;
        }
        floors_through_packs.fetch_add(floors.len(), Ordering::Relaxed);
        lock(&self.free).push((thread::current().id(), pack));
        Ok(())
    }

    fn take_free(&self) -> Option<Pack> {
        let mut free = lock(&self.free);
        let own = free.iter().position(|&(last_user, _)| last_user == thread::current().id());
        let place = own.or(free.len().checked_sub(1))?;
        Some(free.swap_remove(place).1)
    }
}
