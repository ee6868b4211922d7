//! `hexfloor run`.

mod table;

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Args;
use hexfloor::{Checkpoint, Count, ErrorKind, Listener, Options, Run, Simulation, State, render};

use super::arguments::{DAYS_HELP, DayList, EngineArguments, FILE_HELP, TableFormat};
use super::exit::Stop;
use super::files;
use super::progress::Progress;
use super::signals::Signals;
use super::stats::{Stats, StatsFormat};
use super::terminal::{name, say};
use table::Table;

const EXAMPLES: &str = "\
Examples:
  hexfloor run tiles.txt --days 100
  hexfloor run tiles.txt --days 0..2,100 --format csv
  hexfloor run tiles.txt --days 1e5 --checkpoint run.hexf --stats=json
  hexfloor run pattern.rle --days 20_000 --save later.rle.gz
  hexfloor run tiles.txt --days 0..1000 --plot growth.svg";

/// Count the black tiles of one floor
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RunCommand {
    #[arg(help = FILE_HELP)]
    file: PathBuf,

    #[arg(long, short, default_value = "100", help = DAYS_HELP)]
    days: DayList,

    /// How to print the counts
    #[arg(long, value_enum, default_value = "text")]
    format: TableFormat,

    /// Report times, work and memory on standard error [default: json with --format jsonl, else text]
    #[arg(long, value_enum, value_name = "FORMAT", require_equals = true)]
    stats: Option<Option<StatsFormat>>,

    /// Write the last day's floor as .hexf, .rle or .txt, perhaps with .gz or .zst
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// Write a chart of the counts as .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// Save the run here now and then, and on Ctrl-C; the same command goes on from it
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,

    /// The time between two checkpoints, such as 30s or 1h
    #[arg(long, value_name = "TIME", default_value = "5m", requires = "checkpoint", value_parser = humantime::parse_duration)]
    checkpoint_every: Duration,

    #[command(flatten)]
    engine: EngineArguments,
}

/// Everything that hears of the counts as they come.
struct Audience {
    table: Table,
    progress: Progress,
    last_day: u64,
    /// Kept only for a plot.
    counts: Option<Vec<Count>>,
}

impl Listener for Audience {
    fn counts(&mut self, counts: &[Count]) -> io::Result<()> {
        if let Some(all) = &mut self.counts {
            all.counts(counts)?;
        }
        self.progress.suspend(|| self.table.print(counts))
    }

    fn progress(&mut self, run: &Run<'_>) {
        self.progress.update(run.progress(), format_args!("day {} of {}", run.simulation().day(), self.last_day));
    }
}

impl RunCommand {
    pub fn execute(self) -> Result<()> {
        let mut options = self.engine.options();
        self.check_outputs()?;
        let started = Instant::now();
        let start = files::load(&self.file, &options)?;
        let parse_time = started.elapsed();
        if let Some(path) = &self.save {
            start.check_save(path)?;
        }

        let (mut checkpoint, state) = self.open_checkpoint(start, &options)?;
        let signals = checkpoint.is_some().then(Signals::catch).transpose()?;
        if let Some(signals) = &signals {
            options.cancel = signals.cancel.clone();
        }
        let mut audience = Audience {
            table: Table::new(self.format, self.days.is_lone, self.save.is_some() || self.plot.is_some()),
            progress: Progress::new(),
            last_day: self.days.days.last(),
            counts: self.plot.as_ref().map(|_| Vec::new()),
        };
        let mut simulation = Simulation::new(state, &options)?;
        let outcome = simulation.report(&self.days.days, checkpoint.as_mut(), &mut audience);
        drop(audience.progress);
        match (outcome, signals.as_ref().and_then(Signals::caught)) {
            (Err(error), _) if error.kind() == ErrorKind::DayPassed => {
                bail!(error.in_file(files::input_name(&self.file)))
            }
            (Err(error), _) if error.kind() != ErrorKind::Cancelled => bail!(error),
            (_, Some(signal)) => {
                say(format_args!("stopped at day {}; the same command goes on from the checkpoint", simulation.day()));
                bail!(Stop::Signal(signal));
            }
            (outcome, None) => outcome?,
        }

        if let Some(path) = &self.save
            && let Some(note) = simulation.state().save(path)?
        {
            say(format_args!("warning: {}: {note}", name(path)));
        }
        if let (Some(path), Some(counts)) = (&self.plot, &audience.counts) {
            render::plot(
                counts,
                &format!("{} under {}", name(files::input_name(&self.file)), simulation.state().rule),
                path,
            )?;
        }
        if let Some(format) = self.stats {
            let format =
                format.unwrap_or(if self.format == TableFormat::Jsonl { StatsFormat::Json } else { StatsFormat::Text });
            say(Stats { parse_time, simulation: &simulation }.report(format));
        }
        Ok(())
    }

    /// What can be checked before the input is read.
    fn check_outputs(&self) -> Result<()> {
        if let Some(path) = &self.save {
            State::default().check_save(path)?;
        }
        if let Some(path) = &self.plot {
            render::check_plot(path)?;
        }
        let clashes = |checkpoint: &PathBuf| {
            self.save.iter().chain(&self.plot).any(|other| files::is_same_file(checkpoint, other))
        };
        if self.checkpoint.as_ref().is_some_and(clashes) {
            bail!(Stop::Usage("--checkpoint needs a file of its own: --save or --plot would replace it".to_owned()));
        }
        Ok(())
    }

    fn open_checkpoint(&self, start: State, options: &Options) -> Result<(Option<Checkpoint>, State)> {
        let Some(path) = &self.checkpoint else { return Ok((None, start)) };
        let (mut checkpoint, state) = Checkpoint::open(path, start, &self.days.days, options)?;
        checkpoint.set_interval(self.checkpoint_every);
        let last_day = self.days.days.last();
        if self.save.is_some() && last_day < state.day {
            bail!("{}: the checkpoint is at day {}, so --save cannot write day {last_day}", name(path), state.day);
        }
        if checkpoint.is_resumed() {
            say(format_args!("resuming from day {}", state.day));
        }
        Ok((Some(checkpoint), state))
    }
}
