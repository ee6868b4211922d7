//! A progress bar on standard error, if that is a terminal.

use std::fmt::Display;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

/// Shorter runs show no bar.
const DELAY: Duration = Duration::from_millis(300);
const REDRAW: Duration = Duration::from_millis(100);
const STEPS: u64 = 1000;

pub struct Progress {
    started: Instant,
    /// `None` without a terminal.
    next_draw: Option<Duration>,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new() -> Progress {
        Progress { started: Instant::now(), next_draw: std::io::stderr().is_terminal().then_some(DELAY), bar: None }
    }

    /// `done` is the share of the work, from 0 to 1, and the time left follows from it.
    pub fn update(&mut self, done: f64, place: impl Display) {
        let Some(elapsed) =
            self.next_draw.and_then(|next| Some(self.started.elapsed()).filter(|&elapsed| elapsed >= next))
        else {
            return;
        };
        self.next_draw = Some(elapsed + REDRAW);
        let bar = self.bar.get_or_insert_with(|| {
            // Narrower than the terminal, or the echo of Ctrl-C would wrap and leave the bar behind.
            let style = ProgressStyle::with_template("{bar:24} {percent:>3}%  {msg}").expect("the template is valid");
            ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        let left = Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - done) / done);
        bar.set_position((done * STEPS as f64) as u64);
        bar.set_message(match left {
            Ok(left) if left.as_secs() < u64::from(u32::MAX) => format!("{place}, {} left", HumanDuration(left)),
            _ => place.to_string(),
        });
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
