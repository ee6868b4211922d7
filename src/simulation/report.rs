//! A whole run that reports as it goes and keeps a checkpoint.

use std::io;
use std::time::{Duration, Instant};

use super::{Checkpoint, Present, Run, Simulation};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Entry;
use crate::support::days::{Count, Days};

/// How many of a checkpoint's entries a listener is told at a time.
const ENTRIES_AT_ONCE: usize = 4096;

/// The longest wait before a save that has failed is tried again.
const RETRY: Duration = Duration::from_secs(30);

/// Hears how [`Simulation::report`] is getting on, on the thread that called it.
pub trait Listener {
    /// The next wanted days, in order. An error ends the run.
    fn entries(&mut self, entries: &[Entry]) -> io::Result<()>;

    /// Asked once, before the run: whether entries are to have their digests. That makes it [pause](Run::pausing).
    fn wants_digests(&self) -> bool {
        false
    }

    /// Asked once, before the run: whether it is to [pause](Run::pausing) for [`Listener::floor`].
    fn wants_floors(&self) -> bool {
        false
    }

    /// The floor of each day whose entry comes next. Of the days that a checkpoint has recorded, only its own
    /// has one. After an error, the run ends without that entry, so that a checkpoint comes back to it.
    fn floor(&mut self, _floor: &mut Present<'_>) -> Result<()> {
        Ok(())
    }

    /// Called after every step, with the day reached and the share that is [done](Run::progress).
    fn progress(&mut self, _day: u64, _done: f64) {}

    /// Asked after every step: whether to save the checkpoint before it is due.
    fn wants_checkpoint(&mut self) -> bool {
        false
    }

    /// Something that is worth a line in a log.
    fn event(&mut self, _event: Event<'_>) {}
}

/// What a [`Listener`] hears of beside the counts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The checkpoint now holds the floor of this day.
    Saved(u64),
    /// The checkpoint could not be written, and is as it was. The run goes on, and soon tries again.
    NotSaved(&'a Error),
    /// A run through [open](Days::is_open) days has ended on its time or memory limit.
    LimitReached(&'a Error),
}

/// Collects the counts.
impl Listener for Vec<Count> {
    fn entries(&mut self, entries: &[Entry]) -> io::Result<()> {
        self.try_reserve(entries.len())?;
        self.extend(entries.iter().map(|entry| entry.count));
        Ok(())
    }
}

impl Simulation {
    /// Goes to the last of `days`, and tells `listener` of each as it is reached.
    ///
    /// With a [`Checkpoint`], the entries that it holds come first. It is saved at its interval, and
    /// when the run ends, for whatever reason. If that last save fails, its error is the one returned.
    pub fn report(
        &mut self,
        days: &Days,
        checkpoint: Option<&mut Checkpoint>,
        listener: &mut impl Listener,
    ) -> Result<()> {
        let Some(checkpoint) = checkpoint else { return run_to_the_end(self.run(days)?, None, listener) };
        let Some(next_day) = self.recall(days, checkpoint, listener)? else { return Ok(()) };
        let mut run = Run::through(self, days, next_day)?;
        if let Some(origin) = checkpoint.origin {
            run = run.resumed(origin);
        }
        checkpoint.prepare(run.simulation().day(), &run.simulation().engine.budget)?;
        let outcome = run_to_the_end(run, Some(checkpoint), listener);
        save(self.floor(), checkpoint, listener).and(outcome)
    }

    /// Tells `listener` of the first `days`, as far as they are recorded, and returns the next.
    fn recall(
        &mut self,
        days: &Days,
        checkpoint: &mut Checkpoint,
        listener: &mut impl Listener,
    ) -> Result<Option<u64>> {
        let mut known = checkpoint.known(days);
        let mut last_told: Option<Entry> = None;
        while let mut entries = Vec::from_iter(known.by_ref().take(ENTRIES_AT_ONCE))
            && let Some(last) = entries.last_mut()
        {
            if last.count.day == self.day() {
                look(&mut self.floor(), last, listener)?;
            }
            last_told = Some(*last);
            listener.entries(&entries)?;
        }
        drop(known);
        // It may have gained a digest.
        checkpoint.history.log.add(last_told.as_slice())?;
        Ok(days.starting_at(last_told.map_or(0, |last| last.count.day + 1)).next())
    }
}

/// Gives `listener` the floor, and `entry` its digest, as far as they are wanted. The entry is of the floor's own day.
fn look(floor: &mut Present<'_>, entry: &mut Entry, listener: &mut impl Listener) -> Result<()> {
    if listener.wants_floors() {
        listener.floor(floor)?;
    }
    if listener.wants_digests() && entry.digest.is_none() {
        entry.digest = Some(floor.digest()?);
    }
    Ok(())
}

fn run_to_the_end(run: Run<'_>, mut checkpoint: Option<&mut Checkpoint>, listener: &mut impl Listener) -> Result<()> {
    let pauses = listener.wants_floors() || listener.wants_digests();
    let mut run = if pauses { run.pausing() } else { run };
    let earlier_time = match &checkpoint {
        Some(checkpoint) => checkpoint.history.time_until(run.simulation().meter.first_day),
        None => Some(Duration::ZERO),
    };
    let now = |run: &Run<'_>| (run.simulation().day(), run.simulation().run_time());
    let mut before = now(&run);
    let mut entries = Vec::new();
    let mut last_try = Instant::now();
    let mut longest_wait = Duration::MAX;
    while run.step()?.is_some() {
        let time_on = interpolation(std::mem::replace(&mut before, now(&run)), now(&run));
        let entry =
            |&count: &Count| Entry { count, digest: None, time: earlier_time.map(|time| time + time_on(count.day)) };
        entries.clear();
        entries.extend(run.counts().iter().map(entry));
        if let Some(last) = entries.last_mut() {
            if pauses {
                look(&mut run.floor(), last, listener)?;
            }
            let recorded = checkpoint.as_mut().map_or(Ok(()), |checkpoint| checkpoint.history.log.add(&entries));
            listener.entries(&entries)?;
            recorded?;
        }
        listener.progress(run.simulation().day(), run.progress());
        if let Some(checkpoint) = &mut checkpoint
            && (listener.wants_checkpoint() || last_try.elapsed() >= checkpoint.interval.min(longest_wait))
        {
            longest_wait = match save(run.floor(), checkpoint, listener) {
                Err(error) if error.kind() == ErrorKind::Io => {
                    listener.event(Event::NotSaved(&error));
                    RETRY
                }
                saved => saved.map(|()| Duration::MAX)?,
            };
            last_try = Instant::now();
        }
    }
    run.limit_reached().inspect(|limit| listener.event(Event::LimitReached(limit)));
    Ok(())
}

/// The time on any day of a step, from the day and the time at its two ends.
fn interpolation((first_day, start): (u64, Duration), (last_day, end): (u64, Duration)) -> impl Fn(u64) -> Duration {
    let nanoseconds_a_day = (end - start).as_nanos() as f64 / (last_day - first_day).max(1) as f64;
    move |day| end.saturating_sub(Duration::from_nanos(((last_day - day) as f64 * nanoseconds_a_day) as u64))
}

fn save(mut floor: Present<'_>, checkpoint: &mut Checkpoint, listener: &mut impl Listener) -> Result<()> {
    floor.save_to(checkpoint)?;
    listener.event(Event::Saved(floor.day()));
    Ok(())
}
