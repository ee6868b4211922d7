//! Shows progress on standard error: a bar on a terminal, or lines for a log.

use std::fmt::Display;
use std::io::IsTerminal;
use std::time::{Duration, Instant, SystemTime};

use clap::{Args, ValueEnum};
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal::say_if_read;

/// Shorter runs show no bar.
const DELAY: Duration = Duration::from_millis(300);
const REDRAW: Duration = Duration::from_millis(100);
const STEPS: u64 = 1000;

/// Each line comes when the run has doubled in length, within these bounds.
const FIRST_LINE: Duration = Duration::from_secs(1);
const MAX_SILENCE: Duration = Duration::from_mins(1);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Mode {
    Auto,
    Lines,
    Never,
}

#[derive(Args)]
pub struct ProgressArgument {
    /// A bar if standard error is a terminal, time-stamped lines for a log, or nothing
    #[arg(long, value_enum, value_name = "HOW", default_value = "auto")]
    progress: Mode,
}

impl ProgressArgument {
    pub fn start(&self) -> ProgressDisplay {
        let next_draw = match self.progress {
            Mode::Auto => std::io::stderr().is_terminal().then_some(DELAY),
            Mode::Lines => Some(FIRST_LINE),
            Mode::Never => None,
        };
        ProgressDisplay { mode: self.progress, started: Instant::now(), next_draw, earlier: 0.0, bar: None }
    }
}

pub struct ProgressDisplay {
    mode: Mode,
    started: Instant,
    /// When the next update is shown. `None` if progress is not shown at all.
    next_draw: Option<Duration>,
    /// The share of the work that an earlier process did.
    earlier: f64,
    bar: Option<ProgressBar>,
}

impl ProgressDisplay {
    /// Says that an earlier process has done this `share` of the work, which then does not count towards the pace.
    pub fn resume_at(&mut self, share: f64) {
        self.earlier = share;
    }

    /// Whether an update would show.
    fn is_due(&self) -> bool {
        self.next_draw.is_some_and(|next| self.started.elapsed() >= next)
    }

    /// `done` gives the share of the work, from 0 to 1, and the time left follows from it.
    pub fn update(&mut self, done: impl FnOnce() -> f64, place: impl Display) {
        if !self.is_due() {
            return;
        }
        let elapsed = self.started.elapsed();
        let done = done();
        let message = match Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - done) / (done - self.earlier)) {
            Ok(left) if left.as_secs() < u64::from(u32::MAX) => format!("{place}, {} left", HumanDuration(left)),
            _ => place.to_string(),
        };
        if self.mode == Mode::Lines {
            self.next_draw = Some(elapsed + elapsed.min(MAX_SILENCE));
            return self.log(format_args!("{:.1}%, {message}", 100.0 * done));
        }
        self.next_draw = Some(elapsed + REDRAW);
        let bar = self.bar.get_or_insert_with(|| {
            // Narrower than the terminal, or the echo of Ctrl-C would wrap and leave the bar behind.
            let style = ProgressStyle::with_template("{bar:24} {percent:>3}%  {msg}").expect("the template is valid");
            ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_position((done * STEPS as f64) as u64);
        bar.set_message(message);
    }

    /// Writes a line about `event`, if lines are wanted. A line that no one reads must not hold up the run.
    pub fn log(&self, event: impl Display) {
        if self.mode == Mode::Lines {
            say_if_read(format_args!("{} {event}", humantime::format_rfc3339_seconds(SystemTime::now())));
        }
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
