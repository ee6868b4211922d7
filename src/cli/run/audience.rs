//! Everything that hears of a run as it goes.

use std::io;

use hexfloor::render::Chart;
use hexfloor::{Count, Listener, Present};

use super::printer::Printer;
use super::save_each::DayPaths;
use crate::cli::progress::Progress;
use crate::cli::rows::Digest;
use crate::cli::signals::Signals;
use crate::cli::terminal::{name, say};

pub struct Audience {
    pub printer: Printer,
    pub chart: Option<Chart>,
    /// Where each day's floor goes.
    pub save_each: Option<DayPaths>,
    pub progress: Progress,
    pub signals: Signals,
    pub last_day: u64,
    /// Whether the next progress is the first of a resumed run.
    pub is_resuming: bool,
    /// The day of the floor in the checkpoint's file.
    pub checkpoint_day: Option<u64>,
}

impl Listener for Audience {
    fn counts(&mut self, counts: &[Count]) -> io::Result<()> {
        if let Some(chart) = &mut self.chart {
            chart.add(counts);
        }
        if self.signals.stop().is_some() {
            return Ok(());
        }
        self.printer.add(counts)?;
        self.progress.suspend(|| self.printer.print(|| self.signals.has_request()))
    }

    fn wants_floors(&self) -> bool {
        self.printer.wants_digests || self.save_each.is_some()
    }

    fn floor(&mut self, floor: &mut Present<'_>) -> Result<(), hexfloor::Error> {
        if let Some(path) = self.save_each.as_ref().map(|paths| paths.on(floor.day())) {
            if let Some(note) = floor.save(&path)? {
                self.progress.suspend(|| say(format_args!("warning: {}: {note}", name(&path))));
            }
            self.progress.log(format_args!("{} saved", name(&path)));
        }
        if self.printer.wants_digests {
            self.printer.digest = Some((floor.day(), Digest(floor.digest()?)));
        }
        Ok(())
    }

    fn progress(&mut self, day: u64, done: f64) {
        if std::mem::take(&mut self.is_resuming) {
            self.progress.resume_at(done);
        }
        self.progress.update(|| done, format_args!("day {day} of {}", self.last_day));
    }

    fn wants_checkpoint(&mut self) -> bool {
        self.signals.take_save_request()
    }

    fn checkpoint_saved(&mut self, day: u64) {
        self.checkpoint_day = Some(day);
        self.progress.log(format_args!("checkpoint of day {day} saved"));
    }
}
