//! Everything that hears of a run as it goes.

use std::io;

use hexfloor::render::Chart;
use hexfloor::{Count, Listener};

use super::printer::Printer;
use crate::cli::progress::Progress;
use crate::cli::signals::Signals;

pub struct Audience {
    pub printer: Printer,
    pub chart: Option<Chart>,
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
