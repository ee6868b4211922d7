//! Before some floors of a batch take their turns, the small ones among them are read, and are counted in packs where
//! that pays. Such a floor never has a grid or a simulation.

mod passage;
mod worth;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::job::Job;
use super::journal::{Key, Recalled};
use super::outcome::{Outcome, Progress};
use super::task::{Begun, Task};
use crate::error::{ErrorKind, Result};
use crate::format::{LoadNote, Metadata};
use crate::geometry::{Extent, Hex, Span};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{SmallFloor, SmallSink};
use crate::stencil::sweep::Pack;
use crate::support::memory::Reservation;
use crate::support::threads::lock;
use passage::Passage;
use worth::{CostModel, Prospect};

/// No pack of fewer floors pays.
const MIN_FLOORS: usize = 16;

/// A longer input waits for its turn, so that it holds up no earlier row.
const MAX_INPUT_BYTES: u64 = 64 << 10;
const MAX_WORDS: usize = 1 << 12;

/// The floors that have been read may take this much, and their counts this much for each thread.
const MAX_READ_BYTES: u64 = 64 << 20;
const MAX_COUNT_BYTES: u64 = 4 << 20;

/// Each of the two may take this part of the memory limit.
pub(super) const SHARE_OF_LIMIT: u64 = 16;

/// What waits in packs and slots may keep this part of the memory limit from a big floor.
pub(super) const SHARE_KEPT_FROM_BIG: u64 = 64;

/// The floors that a thread reads before it takes more.
const FLOORS_AT_ONCE: usize = 64;

/// A longer run on an endless floor would spend much of its time beyond any pack's size.
const MAX_DAYS: u64 = 1280;

/// A longer run on a torus could hide a period that only a floor by itself is seen to have.
const MAX_DAYS_ON_TORUS: u64 = 1 << 20;

/// For their periods, the floors' counts of all days are kept.
const MAX_DAYS_WITH_STATS: u64 = 1024;

/// A floor further out might reach the limit of the coordinates, which only a simulation of its own would notice.
const FAR_FROM_LIMIT: Span = Span { low: -Hex::LIMIT / 4 * 3, high: Hex::LIMIT / 4 * 3 };

/// The sides of the floors in a pack differ by at most this factor, halfway through their days.
const LIKENESS: f64 = 1.3;

/// How far a floor has come before its turn.
#[derive(Default)]
pub(super) enum Slot {
    #[default]
    Untouched,
    Read(Start),
    Begun(Box<Begun>),
    Done(Outcome),
}

/// A small floor, as it was read.
pub(super) struct Start {
    pub floor: SmallFloor,
    pub rule: Rule,
    pub day: u64,
    pub notes: Vec<LoadNote>,
    extent: Option<Extent>,
    /// Only with a journal.
    key: Option<Key>,
    /// For reading it.
    time: Duration,
}

/// A slot for each of some jobs, and the memory of those that were only read.
pub(super) struct Prepared {
    pub slots: Vec<Mutex<Slot>>,
    pub reservation: Mutex<Reservation>,
    /// For the counts of those that are done.
    _rows: Reservation,
    /// If not, all slots are untouched.
    pub has_tried: bool,
    /// How many more of the floors have gained by it than have lost.
    pub gains: usize,
}

/// A floor that could go into a pack.
struct Candidate {
    index: usize,
    rule: Rule,
    day: u64,
    days: u64,
    /// Halfway through those days, if it grows as under the default rule.
    area: f64,
}

pub(super) struct Packer<'a> {
    pub task: &'a Task<'a>,
    /// For one thread.
    pub engine: &'a Engine,
    pub threads: usize,
    pub on_threads: &'a dyn Fn(&(dyn Fn() + Sync)),
    /// Those that have grown to the size that this batch needs.
    pub spare_packs: Mutex<Vec<Pack<'a>>>,
}

impl Packer<'_> {
    /// How many floors to prepare at a time, unless too few could keep their counts. More find each other more easily,
    /// but their rows come later.
    pub fn floors_at_once(&self) -> Option<usize> {
        const CELL_DAYS: u64 = 1 << 28;
        let Packer { task, engine, threads, .. } = *self;
        let days = task.days.last().min(MAX_DAYS) + 32;
        let packs_a_thread = (CELL_DAYS / days.pow(3)).clamp(2, 16) as usize;
        let max_bytes = (MAX_COUNT_BYTES * threads as u64).min(engine.budget.left() / SHARE_OF_LIMIT);
        let with_room = max_bytes as usize / task.bytes_of_rows();
        let turn = threads * Pack::max_floors(engine);
        let floors = if with_room < turn { with_room } else { turn * packs_a_thread.min(with_room / turn) };
        (floors >= MIN_FLOORS).then_some(floors)
    }

    /// Fails only if it is cancelled.
    pub fn prepare(&self, jobs: &[Job], tries_packs: bool) -> Result<Prepared> {
        let has_tried = tries_packs && jobs.len() >= MIN_FLOORS;
        let slots = jobs.iter().map(|_| Mutex::default()).collect();
        let [reservation, mut rows] = [(); 2].map(|()| Reservation::empty(&self.engine.budget));
        rows.set(if has_tried { (jobs.len() * self.task.bytes_of_rows()) as u64 } else { 0 });
        let mut prepared = Prepared { slots, reservation: reservation.into(), _rows: rows, has_tried, gains: 0 };
        if has_tried {
            let candidates = self.read(jobs, &prepared);
            self.run_packs(jobs, candidates, &prepared.slots)?;
            let gain = |slot: &Mutex<Slot>| match &*lock(slot) {
                Slot::Begun(begun) if begun.state.day - begun.first_day < passage::GAINFUL_DAYS => -1,
                Slot::Begun(_) | Slot::Done(_) => 1,
                Slot::Untouched | Slot::Read(_) => 0,
            };
            prepared.gains = prepared.slots.iter().map(gain).sum::<isize>().max(0) as usize;
        }
        let has_turns = prepared.slots.iter().any(|slot| !matches!(*lock(slot), Slot::Done(_)));
        if has_turns && self.engine.budget.reserved() > self.engine.budget.limit() / SHARE_KEPT_FROM_BIG {
            lock(&self.spare_packs).clear();
        }
        Ok(prepared)
    }

    fn read(&self, jobs: &[Job], Prepared { slots, reservation, .. }: &Prepared) -> Vec<Candidate> {
        let Packer { task, engine, .. } = *self;
        let max_bytes = MAX_READ_BYTES.min(engine.budget.left() / SHARE_OF_LIMIT);
        let next = AtomicUsize::new(0);
        let all = Mutex::new(Vec::new());
        (self.on_threads)(&|| {
            let mut sink = SmallSink::new(MAX_WORDS);
            let mut candidates = Vec::new();
            while let first = next.fetch_add(FLOORS_AT_ONCE, Ordering::Relaxed)
                && first < jobs.len()
                && lock(reservation).bytes() < max_bytes
                && engine.cancel.check().is_ok()
            {
                let mut bytes = 0;
                for (index, job) in jobs.iter().enumerate().skip(first).take(FLOORS_AT_ONCE) {
                    let (slot, candidate) = read_one(index, job, &mut sink, task, engine);
                    if let Slot::Read(start) = &slot {
                        bytes += start.floor.bytes();
                    }
                    candidates.extend(candidate);
                    *lock(&slots[index]) = slot;
                }
                let mut reservation = lock(reservation);
                let total = reservation.bytes() + bytes as u64;
                reservation.set(total);
            }
            lock(&all).append(&mut candidates);
        });
        std::mem::take(&mut lock(&all))
    }

    fn run_packs(&self, jobs: &[Job], mut candidates: Vec<Candidate>, slots: &[Mutex<Slot>]) -> Result<()> {
        let Packer { task, engine, threads, ref spare_packs, .. } = *self;
        let max_floors = Pack::max_floors(engine);
        let torus_of = |rule: Rule| rule.torus().map(|torus| (torus.width(), torus.height()));
        candidates.sort_unstable_by_key(|it| (it.rule.to_table(), torus_of(it.rule), it.day, it.area as u64));
        let worth = |floors: &[Candidate], idleness: f64| CostModel { rule: floors[0].rule, max_floors, idleness };
        let pays = |floors: &[Candidate], idleness: f64| {
            let prospects = floors.iter().map(|floor| Prospect { area: floor.area, seems_to_repeat: false });
            let largest = &floors[floors.len() - 1];
            floors.len() >= MIN_FLOORS && worth(floors, idleness).pays(largest.area, largest.days, prospects)
        };
        let mut packs = alike(&candidates)
            .flat_map(|floors| floors.chunks(floors.len().div_ceil(floors.len().div_ceil(max_floors))))
            .collect_vec();
        packs.retain(|floors| pays(floors, 1.0));
        let idleness = (threads as f64 / packs.len() as f64).max(1.0);
        packs.retain(|floors| pays(floors, idleness));

        let share = jobs[0].label.share.start..jobs[jobs.len() - 1].label.share.end;
        let floors_done = AtomicUsize::new(0);
        let queue = Mutex::new(packs.into_iter());
        let outcome = Mutex::new(Ok(()));
        (self.on_threads)(&|| {
            let mut own_pack = lock(spare_packs).pop().unwrap_or_else(|| Pack::new(engine));
            let pack = &mut own_pack;
            for floors in std::iter::from_fn(|| lock(&queue).next()) {
                let progress = &|part: f64| {
                    let done = floors_done.load(Ordering::Relaxed) as f64 + part.powi(3) * floors.len() as f64;
                    (task.progress)(Progress {
                        done: share.start + done / jobs.len() as f64 * (share.end - share.start),
                        held_up_by: None,
                    });
                };
                let take = |floor: &Candidate| match std::mem::take(&mut *lock(&slots[floor.index])) {
                    Slot::Read(start) => start,
                    _ => unreachable!("a candidate has been read, and is in one pack"),
                };
                match (Passage { task, engine, pack, worth: worth(floors, idleness), progress })
                    .run(floors.iter().map(take).collect())
                {
                    Ok(filled) => floors.iter().zip(filled).for_each(|(floor, slot)| *lock(&slots[floor.index]) = slot),
                    Err(cancelled) => return *lock(&outcome) = Err(cancelled),
                }
                floors_done.fetch_add(floors.len(), Ordering::Relaxed);
            }
            lock(spare_packs).push(own_pack);
        });
        std::mem::replace(&mut lock(&outcome), Ok(()))
    }
}

/// Cuts sorted `candidates` where the rule or the day changes, or the size has changed too much.
fn alike(mut candidates: &[Candidate]) -> impl Iterator<Item = &[Candidate]> {
    std::iter::from_fn(move || {
        let first = candidates.first()?;
        let is_like =
            |it: &Candidate| (it.rule, it.day) == (first.rule, first.day) && it.area <= LIKENESS.powi(2) * first.area;
        candidates.split_off(..candidates.partition_point(is_like))
    })
}

fn read_one(
    index: usize,
    job: &Job,
    sink: &mut SmallSink,
    task: &Task<'_>,
    engine: &Engine,
) -> (Slot, Option<Candidate>) {
    let started = task.wants_stats.then(Instant::now);
    let (floor, Metadata { rule, day, notes, .. }) = match job.read_small(MAX_INPUT_BYTES, sink, engine) {
        Ok(read) => read,
        Err(error) if error.kind() == ErrorKind::Memory => return (Slot::Untouched, None),
        Err(error) => return (Slot::Done(Outcome::unread(error.in_file(&job.label.name))), None),
    };
    let days = task.days_from(day);
    let key = task.journal.map(|_| Key::new(floor.digest(day), rule));
    let needs_last_day = match task.journal.zip(key).map(|(journal, key)| journal.recall(key, task.wanted(&days))) {
        Some(Recalled::All(mut outcome)) => {
            outcome.summary.notes = notes;
            outcome.error = outcome.error.map(|error| error.in_file(&job.label.name));
            return (Slot::Done(outcome), None);
        }
        Some(Recalled::Part { missing, .. }) => missing.last() == days.last(),
        None => true,
    };
    let time = started.map_or(Duration::ZERO, |started| started.elapsed());
    let start = Start { extent: floor.extent(), floor, rule, day, notes, key, time };
    let candidate =
        (needs_last_day && day <= days.first()).then(|| candidate(index, &start, days.last() - day, task, engine));
    (Slot::Read(start), candidate.flatten())
}

fn candidate(index: usize, start: &Start, days: u64, task: &Task<'_>, engine: &Engine) -> Option<Candidate> {
    let Start { rule, day, extent, .. } = *start;
    let (width, height, max_days) = match rule.torus() {
        // Every count of a torus has been seen before, so a pack could rule out no period.
        Some(_) if task.wants_stats => return None,
        Some(torus) => (torus.width(), torus.height(), MAX_DAYS_ON_TORUS),
        None if extent
            .is_some_and(|extent| !FAR_FROM_LIMIT.contains(extent.q) || !FAR_FROM_LIMIT.contains(extent.r)) =>
        {
            return None;
        }
        None => {
            let side = extent.map_or(0, |extent| extent.q.len().max(extent.r.len())).saturating_add(days / 2) + 1;
            (side, side, if task.wants_stats { MAX_DAYS_WITH_STATS } else { MAX_DAYS })
        }
    };
    (days <= max_days && Pack::can_hold(width, height, engine)).then(|| Candidate {
        index,
        rule,
        day,
        days,
        area: (width * height) as f64,
    })
}
