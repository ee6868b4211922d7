//! Decides which task of a batch each thread does next.
//!
//! Several chunks are underway at once. So one chunk is read while the packs of another are counted, and while a third is
//! reported. A thread keeps to its own chunk as long as that has tasks, and reports it too, since the floors are in its
//! cache. The caller's thread lists the floors, and takes tasks whenever it is far enough ahead.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::read::{Chunk, Stage};
use super::task::{Phase, Task, Worker};
use crate::error::{Error, ErrorKind, Result};
use crate::support::threads::{Background, lock};

/// How often a caller that has no task looks for a cancellation. Python can learn of one only on that thread.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Queue<'a> {
    worker: &'a Worker<'a>,
    state: Mutex<State>,
    has_changed: Condvar,
}

#[derive(Default)]
struct State {
    /// From the oldest to the newest.
    chunks: VecDeque<Underway>,
    /// The tasks that threads have taken and not finished.
    running: usize,
    busy_helpers: usize,
    is_reporting: bool,
    is_caller_waiting: bool,
    /// No task starts after one has failed.
    has_failed: bool,
    /// The first failure, until the caller has been given it.
    failure: Option<Error>,
}

struct Underway {
    chunk: Arc<Chunk>,
    phase: Phase,
    is_in_last_phase: bool,
    /// The first thread that has come for a task of it.
    owner: Option<ThreadId>,
    /// Its tasks that threads have taken and not finished.
    running: usize,
}

/// A task that a thread has taken.
struct Taken {
    task: Task,
    chunk: Arc<Chunk>,
}

impl State {
    /// Whether the next floor to be reported is at a stage that is `wanted`.
    fn is_next_floor(&self, wanted: impl Fn(&Stage) -> bool, worker: &Worker<'_>) -> bool {
        let oldest = self.chunks.front().filter(|oldest| oldest.is_in_last_phase);
        let next = oldest.and_then(|Underway { chunk, .. }| chunk.entries.get(worker.next_to_report(chunk)?));
        next.is_some_and(|entry| wanted(&lock(&entry.stage)))
    }

    fn awaits_big_floor(&self, worker: &Worker<'_>) -> bool {
        self.is_next_floor(|stage| matches!(stage, Stage::Big), worker)
    }

    fn fail(&mut self, error: Error) {
        if !std::mem::replace(&mut self.has_failed, true) {
            self.failure = Some(error);
        }
    }

    /// A task for `thread`, or for a helper that has yet to start.
    fn take_task(&mut self, worker: &Worker<'_>, thread: Option<ThreadId>) -> Option<Taken> {
        if self.has_failed {
            return None;
        }
        let can_report = !self.is_reporting && self.is_next_floor(|it| matches!(it, Stage::Done(_)), worker);
        let is_report_due = can_report && !self.will_owner_report(thread);
        let other_task = if is_report_due { None } else { self.take_other_task(worker, thread) };
        let (place, task) = other_task.or(can_report.then_some((0, Task::Report)))?;
        self.is_reporting |= matches!(task, Task::Report);
        self.running += 1;
        let underway = &mut self.chunks[place];
        underway.running += 1;
        underway.owner = underway.owner.or(thread);
        Some(Taken { task, chunk: underway.chunk.clone() })
    }

    /// Whether the oldest chunk is that of a thread other than `thread`, which will soon be free to report it.
    fn will_owner_report(&self, thread: Option<ThreadId>) -> bool {
        let owner = self.chunks.front().and_then(|oldest| oldest.owner);
        owner != thread
            && self.chunks.iter().any(|underway| underway.owner == owner && underway.has_brief_task_running())
    }

    /// A task that is no report, with the place of its chunk.
    fn take_other_task(&mut self, worker: &Worker<'_>, thread: Option<ThreadId>) -> Option<(usize, Task)> {
        let awaits_big_floor = self.awaits_big_floor(worker);
        let mut oldest_task_of = |is_wanted: &dyn Fn(&Underway) -> bool| {
            let mut chunks = self.chunks.iter_mut().enumerate().filter(|(_, underway)| is_wanted(underway));
            chunks.find_map(|(place, underway)| Some((place, underway.take_task(awaits_big_floor, worker)?)))
        };
        // The floors that packs have left are slow, and hold up the rows, so all threads help with those.
        oldest_task_of(&|it| it.is_in_last_phase || it.owner == thread)
            .or_else(|| oldest_task_of(&|it| it.owner.is_none()))
            .or_else(|| oldest_task_of(&|_| true))
    }
}

impl Underway {
    /// A chunk is meant for one thread only where its packs have few days.
    fn has_brief_task_running(&self) -> bool {
        self.running > 0 && !self.is_in_last_phase && self.chunk.allowance.threads == 1
    }

    fn take_task(&mut self, awaits_big_floor: bool, worker: &Worker<'_>) -> Option<Task> {
        let Underway { chunk, phase, running, .. } = self;
        match phase.tasks.front() {
            None => phase.then.take_if(|_| *running == 0),
            // A big floor runs alone. Packs are finished first, so that their floors' memory can be given back.
            Some(Task::CountLeftover(..)) if awaits_big_floor => None,
            Some(&Task::CountLeftover(index, _)) if !chunk.has_room_for_result(index, worker.next_to_report(chunk)) => {
                None
            }
            Some(_) => phase.tasks.pop_front(),
        }
    }
}

impl<'a> Queue<'a> {
    pub fn new(worker: &'a Worker<'a>) -> Queue<'a> {
        Queue { worker, state: Mutex::default(), has_changed: Condvar::new() }
    }

    pub fn add(&self, chunk: Chunk) {
        let phase = Phase::first_of(&chunk);
        lock(&self.state).chunks.push_back(Underway {
            chunk: chunk.into(),
            phase,
            is_in_last_phase: false,
            owner: None,
            running: 0,
        });
    }

    /// Lets the caller's thread work until at most so many `chunks` are underway. The helpers then go on with those.
    ///
    /// It returns the error of a task that has failed, but only once. No task is running then.
    pub fn work_down_to(&'a self, chunks: usize, background: Background<'_, 'a>) -> Result<()> {
        let mut state = lock(&self.state);
        loop {
            if state.has_failed && state.running == 0 {
                state.chunks.clear();
                return state.failure.take().map_or(Ok(()), Err);
            }
            let awaits_big_floor = state.awaits_big_floor(self.worker);
            let is_ahead = state.chunks.len() > chunks || chunks == 0 && state.running > 0;
            if !is_ahead && !awaits_big_floor && !state.has_failed {
                self.call_helpers(&mut state, background);
                return Ok(());
            }
            if let Some(taken) = state.take_task(self.worker, Some(thread::current().id())) {
                self.call_helpers(&mut state, background);
                drop(state);
                state = self.run(taken);
            } else if awaits_big_floor && state.running == 0 {
                // No helper is at work, and none starts but from here. So the lock holds up no one.
                self.worker.count_big_floor(state.chunks.iter().map(|underway| &*underway.chunk));
            } else {
                state = self.wait(state);
            }
        }
    }

    fn wait<'b>(&'b self, mut state: MutexGuard<'b, State>) -> MutexGuard<'b, State> {
        state.is_caller_waiting = true;
        let (mut state, waited) =
            self.has_changed.wait_timeout(state, POLL_INTERVAL).unwrap_or_else(PoisonError::into_inner);
        state.is_caller_waiting = false;
        if !waited.timed_out() {
            return state;
        }
        drop(state);
        // This raises the flag, on which the running tasks then fail.
        let _ = self.worker.engine.cancel.check();
        lock(&self.state)
    }

    /// Gives a task to each free helper, as far as there are tasks. A helper works on until it finds none.
    fn call_helpers(&'a self, state: &mut State, background: Background<'_, 'a>) {
        while state.busy_helpers < background.helpers
            && let Some(first) = state.take_task(self.worker, None)
        {
            state.busy_helpers += 1;
            background.start(move |background| self.help(first, background));
        }
    }

    fn help(&'a self, first: Taken, background: Background<'_, 'a>) {
        let mut next = Some(first);
        while let Some(taken) = next {
            let mut state = self.run(taken);
            next = state.take_task(self.worker, Some(thread::current().id()));
            state.busy_helpers -= usize::from(next.is_none());
            self.call_helpers(&mut state, background);
            // Waking no one would still be a call to the system.
            if state.is_caller_waiting {
                self.has_changed.notify_one();
            }
        }
    }

    /// Does a task and notes its end.
    fn run(&self, Taken { task, chunk }: Taken) -> MutexGuard<'_, State> {
        let _guard = FailOnPanic(self);
        let is_report = matches!(task, Task::Report);
        let outcome = self.worker.run(task, &chunk);

        let mut state = lock(&self.state);
        let place = state.chunks.iter().position(|underway| Arc::ptr_eq(&underway.chunk, &chunk));
        let place = place.expect("a chunk stays until its last task has ended");
        let underway = &mut state.chunks[place];
        underway.running -= 1;
        match outcome {
            Ok(None) => {}
            Ok(Some(phase)) => {
                underway.is_in_last_phase = phase.then.is_none();
                underway.phase = phase;
            }
            Err(error) => state.fail(error),
        }
        state.is_reporting &= !is_report;
        if state.chunks[place].running == 0 && self.worker.next_to_report(&chunk) >= Some(chunk.floors) {
            // The task counts as running until the chunk's memory is back, since a big floor may be waiting for that.
            state.chunks.remove(place);
            drop(state);
            drop(chunk);
            state = lock(&self.state);
        }
        state.running -= 1;
        state
    }
}

/// The caller would wait for ever for a task that has panicked. Rayon passes the panic on to it.
struct FailOnPanic<'a, 'b>(&'a Queue<'b>);

impl Drop for FailOnPanic<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let mut state = lock(&self.0.state);
            state.fail(Error::new(ErrorKind::Cancelled, "a thread of the batch has panicked"));
            state.running -= 1;
        }
    }
}
