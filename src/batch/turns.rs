//! Gives each floor that is not done yet a simulation of its own, and reports all floors in their order.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::job::{Job, Label};
use super::outcome::{Name, Outcome, Progress};
use super::packing::{Prepared, SHARE_KEPT_FROM_BIG, SHARE_OF_LIMIT, Slot, Start};
use super::task::{Task, Turn, lacks_memory};
use crate::error::{ErrorKind, Result};
use crate::format::{Contents, Format};
use crate::stencil::engine::Engine;
use crate::stencil::floor::State;
use crate::support::memory::{Budget, Reservation};
use crate::support::threads::{InOrder, lock};

/// A floor that outgrows this is big. What was spent on it by then is small beside what is left.
const SMALL_FLOOR_BYTES: u64 = 8 << 20;

/// A larger file is worth parsing on all threads.
const SMALL_FILE_BYTES: u64 = 8 << 20;

/// So many bytes of results may wait for an earlier, slower floor.
const MAX_WAITING_BYTES: u64 = 4 << 20;

pub(super) type Report<'a> = &'a mut (dyn FnMut(Name<'_>, Outcome) -> io::Result<()> + Send);

pub(super) struct Turns<'a> {
    pub task: &'a Task<'a>,
    pub engine: &'a Engine,
    /// The same without a pool.
    pub one_thread: &'a Engine,
    pub threads: usize,
    pub jobs: &'a [Job],
    pub prepared: Prepared,
}

impl Turns<'_> {
    pub fn take(&self, report: Report<'_>) -> Result<()> {
        let Turns { task, engine, threads, jobs, .. } = *self;
        let next_to_report = AtomicUsize::new(0);
        // Each floor that is not done is reported together with the done ones after it.
        let mut open: Vec<usize> =
            (0..jobs.len()).filter(|&index| !matches!(*lock(&self.prepared.slots[index]), Slot::Done(_))).collect();
        open.push(jobs.len());
        let mut report_done = |floors: Range<usize>| {
            for index in floors {
                let Slot::Done(outcome) = self.take_slot(index) else { unreachable!("it has had its turn") };
                hand_on(&jobs[index].label, outcome, report, task)?;
                next_to_report.store(index + 1, Ordering::Relaxed);
            }
            Ok(())
        };
        report_done(0..open[0])?;
        let mut take = |(turn, outcome): (usize, Outcome)| {
            *lock(&self.prepared.slots[open[turn]]) = Slot::Done(outcome);
            report_done(open[turn]..open[turn + 1])
        };
        let count_small = |turn: usize, engine: &mut Engine| {
            let outcome = self.count(open[turn], false, engine, &next_to_report);
            (!lacks_memory(&outcome)).then_some((turn, outcome))
        };
        let count_big = |turn: usize| {
            self.make_room();
            (turn, self.count(open[turn], true, engine, &next_to_report))
        };
        let turns = 0..open.len() - 1;
        if threads == 1 && !self.prepared.has_tried || turns.is_empty() {
            return turns.map(count_big).try_for_each(&mut take);
        }

        let floors = InOrder::new(turns, take);
        let waiting_bytes = MAX_WAITING_BYTES.min(engine.budget.left() / SHARE_OF_LIMIT);
        let lookahead = (waiting_bytes as usize / task.bytes_of_rows()).max(threads);
        while !floors.has_ended() {
            let small_bytes =
                SMALL_FLOOR_BYTES.min(engine.budget.left().saturating_sub(waiting_bytes) / threads as u64);
            engine.pool.on_threads(threads, || {
                let share =
                    engine.budget.reserve(small_bytes).map_or_else(|_| Budget::new(Some(0)), Reservation::into_budget);
                // A floor that is refused here gets its turn with the whole limit and the caller's choice.
                let mut small_engine = Engine { heed_forecast: true, ..self.one_thread.with_budget(share) };
                while floors.work(lookahead, &mut small_engine, |turns, _| turns.next(), count_small) {}
            });
            while let Some(turn) = floors.take_up() {
                floors.finish(turn, count_big(turn));
            }
        }
        floors.outcome()
    }

    fn take_slot(&self, index: usize) -> Slot {
        std::mem::take(&mut lock(&self.prepared.slots[index]))
    }

    /// A floor that gets another turn is read again for it.
    fn count(&self, index: usize, has_whole_limit: bool, engine: &Engine, next_to_report: &AtomicUsize) -> Outcome {
        let job = &self.jobs[index];
        let is_awaited = &|| next_to_report.load(Ordering::Relaxed) == index;
        let turn = Turn { label: &job.label, engine, has_whole_limit, is_awaited };
        match self.take_slot(index) {
            Slot::Read(start) => self.task.count(|engine| laid_out(start, engine), turn),
            Slot::Begun(begun) => self.task.go_on(*begun, turn),
            _ => self.task.count(|engine| job.load((!has_whole_limit).then_some(SMALL_FILE_BYTES), engine), turn),
        }
    }

    /// For a big floor, those that were read or begun give up their memory.
    fn make_room(&self) {
        let budget = &self.engine.budget;
        if budget.reserved() > budget.limit() / SHARE_KEPT_FROM_BIG {
            for mut slot in
                self.prepared.slots.iter().map(lock).filter(|slot| matches!(**slot, Slot::Read(_) | Slot::Begun(_)))
            {
                *slot = Slot::Untouched;
            }
            lock(&self.prepared.reservation).set(0);
        }
    }
}

fn laid_out(Start { floor, rule, day, notes, .. }: Start, engine: &Engine) -> Result<Contents> {
    let state = State::new(floor.to_floor(engine)?, rule, day);
    Ok(Contents { state, notes, format: Format::Snapshot, history: None })
}

pub(super) fn hand_on(label: &Label, mut outcome: Outcome, report: Report<'_>, task: &Task<'_>) -> Result<()> {
    if let Some(cancelled) = outcome.error.take_if(|error| error.kind() == ErrorKind::Cancelled) {
        return Err(cancelled);
    }
    let id = label.id_start.and_then(|start| label.name.as_os_str().as_encoded_bytes().get(start..));
    report(Name { path: &label.name, id }, outcome)?;
    (task.progress)(Progress { done: label.share.end, held_up_by: None });
    Ok(())
}
