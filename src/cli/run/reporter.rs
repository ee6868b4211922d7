//! Passes a run's counts and progress on to the printer, the chart and the progress display.

use std::io;
use std::time::Instant;

use hexfloor::internal::Chart;
use hexfloor::report::{Entry, Event, Listener};
use hexfloor::{Checkpoint, Days, ErrorKind, Present};

use super::RunCommand;
use super::printer::{Printer, RunColumns};
use crate::cli::arguments::DayList;
use crate::cli::progress::ProgressDisplay;
use crate::cli::signals::Signals;
use crate::cli::terminal::{name, say, say_if_read};

pub struct RunReporter<'a> {
    command: &'a RunCommand,
    days: &'a Days,
    signals: &'a Signals,
    started: Instant,
    printer: Printer,
    chart: Option<Chart>,
    progress: ProgressDisplay,
    /// Whether the next progress is the first of a resumed run.
    is_resuming: bool,
    has_noted_missing_digests: bool,
    /// The last day that was reached.
    day: u64,
    /// The day of the floor in the checkpoint's file.
    pub checkpoint_day: Option<u64>,
}

impl<'a> RunReporter<'a> {
    pub fn new(
        command: &'a RunCommand,
        list: &'a DayList,
        signals: &'a Signals,
        checkpoint: Option<&Checkpoint>,
        first_day: u64,
    ) -> RunReporter<'a> {
        let is_resuming = checkpoint.is_some_and(Checkpoint::is_resumed);
        let columns =
            RunColumns { is_lone: list.is_lone, has_seconds: command.stats.is_some(), has_digests: command.digest };
        let chart = || Chart::new(list.days.count());
        RunReporter {
            command,
            days: &list.days,
            signals,
            started: Instant::now(),
            printer: Printer::new(command.format, columns, command.keeps_floor() || command.plot.is_some()),
            chart: command.plot.as_ref().map(|_| if list.is_geometric { chart().logarithmic() } else { chart() }),
            progress: command.progress.start(),
            is_resuming,
            has_noted_missing_digests: false,
            day: first_day,
            checkpoint_day: is_resuming.then_some(first_day),
        }
    }

    /// Takes the progress off the screen.
    pub fn leave(self) -> (Printer, Option<Chart>) {
        (self.printer, self.chart)
    }
}

impl Listener for RunReporter<'_> {
    fn entries(&mut self, entries: &[Entry]) -> io::Result<()> {
        if let Some(chart) = &mut self.chart {
            chart.add(entries.iter().map(|entry| entry.count));
        }
        if self.command.digest
            && !self.has_noted_missing_digests
            && let Some(entry) = entries.iter().find(|entry| entry.digest.is_none())
        {
            self.has_noted_missing_digests = true;
            say(format_args!(
                "note: the checkpoint has no digest for day {}, and perhaps for later ones: it was saved without \
                 --digest, or by an earlier release",
                entry.count.day
            ));
        }
        if self.signals.stop().is_some() && self.printer.is_behind() {
            return Ok(());
        }
        self.printer.add(entries)?;
        self.progress.suspend(|| self.printer.print(|| self.signals.has_request()))
    }

    fn wants_digests(&self) -> bool {
        self.command.digest
    }

    fn wants_floors(&self) -> bool {
        self.command.save_each.is_some()
    }

    fn floor(&mut self, floor: &mut Present<'_>) -> Result<(), hexfloor::Error> {
        let Some(path) = self.command.save_each.as_ref().map(|paths| paths.on(floor.day())) else { return Ok(()) };
        // The check of the outputs could not know the day that `max` would come to, so that day's file is checked now.
        if self.days.is_open() {
            self.command.check_outputs(&Days::new([floor.day()])?)?;
        }
        if let Some(note) = floor.save(&path)? {
            self.progress.suspend(|| say(format_args!("warning: {}: {note}", name(&path))));
        }
        self.progress.log(format_args!("{} saved", name(&path)));
        Ok(())
    }

    fn progress(&mut self, day: u64, done: f64) {
        self.day = day;
        if self.days.is_open() {
            let share_of_time = || self.command.time_limit.map(|limit| self.started.elapsed().div_duration_f64(limit));
            return self.progress.update(|| share_of_time().unwrap_or(0.0).min(1.0), format_args!("day {day}"));
        }
        if std::mem::take(&mut self.is_resuming) {
            self.progress.resume_at(done);
        }
        self.progress.update(|| done, format_args!("day {day} of {}", self.days.last()));
    }

    fn wants_checkpoint(&mut self) -> bool {
        self.signals.take_save_request()
    }

    fn event(&mut self, event: Event<'_>) {
        let message = match event {
            Event::Saved(day) => {
                self.checkpoint_day = Some(day);
                return self.progress.log(format_args!("checkpoint of day {day} saved"));
            }
            Event::NotSaved(error) => format!("warning: {error}; the run goes on, and will try to save again"),
            Event::LimitReached(error) => {
                let limit = if error.kind() == ErrorKind::Memory { "memory" } else { "time" };
                format!("the {limit} limit was reached on day {}", self.day)
            }
            _ => return,
        };
        self.progress.suspend(|| say_if_read(message));
    }
}
