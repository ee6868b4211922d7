//! `hexfloor run`.

mod audience;
mod outputs;
mod printer;
mod rescue;
mod save_each;
mod start;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use hexfloor::render::Chart;
use hexfloor::{Checkpoint, ErrorKind};

use super::arguments::{DAYS_HELP, DayList, EngineArguments, FILE_HELP, TableFormat, parse_time_limit};
use super::exit::Stop;
use super::files;
use super::progress::ProgressArgument;
use super::signals::Signals;
use super::stats::{Stats, StatsFormat};
use super::terminal::{name, say, say_if_read};
use audience::Audience;
use outputs::Ending;
use printer::Printer;
use save_each::DayPaths;
use start::Start;

const EXAMPLES: &str = "\
Examples:
  hexfloor run tiles.txt --days 0,100    (both answers of the puzzle)
  hexfloor run tiles.txt --days 0..2,100 --format csv
  hexfloor run tiles.txt --days 1e5 --checkpoint run.hexf --stats=json
  hexfloor run tiles.txt --days 1e4..1e5:1e4 --digest --save-each 'day-{day}.hexf'
  hexfloor run pattern.rle --days 20_000 --save later.rle.gz
  hexfloor run tiles.txt --days 0..1000 --plot growth.svg
  mpirun -n 4 hexfloor run tiles.txt --days 1e5 --mpi --checkpoint run.hexf";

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

    /// Write the last day's floor as .hexf, .rle, .txt or .csv, perhaps with .gz or .zst
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// Write the floor of each day as it is reached, such as 'day-{day}.hexf'
    #[arg(long, value_name = "FILES")]
    save_each: Option<DayPaths>,

    /// Put a digest of the floor beside each count, by which others can check it
    #[arg(long)]
    digest: bool,

    /// Write a chart of the counts as .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// Save the run here now and then, and on Ctrl-C or a signal; the same command goes on from it
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,

    /// The time between two checkpoints, such as 30s or 1h
    #[arg(long, value_name = "TIME", default_value = "5m", requires = "checkpoint", value_parser = humantime::parse_duration)]
    checkpoint_every: Duration,

    /// Stop after this long, such as 8h: save the checkpoint, and exit with status 124
    #[arg(long, value_name = "TIME", value_parser = parse_time_limit)]
    time_limit: Option<Duration>,

    /// Share the floor among the ranks that mpirun or srun has started
    #[arg(long)]
    mpi: bool,

    #[command(flatten)]
    progress: ProgressArgument,

    #[command(flatten)]
    engine: EngineArguments,
}

impl RunCommand {
    pub fn execute(self) -> Result<()> {
        let days = &self.days.days;
        let signals = Signals::default();
        if self.checkpoint.is_some() || self.stats.is_some() {
            signals.catch(self.checkpoint.is_some())?;
        }
        let start =
            self.start(&signals).map_err(|error| signals.stop().map_or(error, |signal| Stop::Signal(signal).into()))?;
        let Some(Start { mut simulation, mut checkpoint, parse_time }) = start else { return Ok(()) };
        let first_day = simulation.day();
        if let Some((checkpoint, path)) = checkpoint.as_mut().zip(self.checkpoint.as_ref()) {
            checkpoint.set_interval(self.checkpoint_every);
            if self.save.is_some() && days.last() < first_day {
                bail!(
                    "{}: the checkpoint is at day {first_day}, so --save cannot write day {}",
                    name(path),
                    days.last()
                );
            }
            if checkpoint.is_resumed() {
                say(format_args!("resuming from day {first_day}"));
                self.note_unsaved_days(first_day);
            }
        }
        let has_files = self.save.is_some() || self.save_each.is_some() || self.plot.is_some();
        let chart = || Chart::new(days.count());
        let mut audience = Audience {
            printer: Printer::new(self.format, self.days.is_lone, self.digest, has_files),
            chart: self.plot.as_ref().map(|_| if self.days.is_geometric { chart().logarithmic() } else { chart() }),
            save_each: self.save_each.clone(),
            progress: self.progress.start(),
            signals: signals.clone(),
            last_day: days.last(),
            is_resuming: checkpoint.as_ref().is_some_and(Checkpoint::is_resumed),
            checkpoint_day: checkpoint.as_ref().filter(|checkpoint| checkpoint.is_resumed()).map(|_| first_day),
        };
        let reported =
            simulation.report(days, checkpoint.as_mut(), &mut audience).map_err(|error| match error.kind() {
                ErrorKind::DayPassed => error.in_file(files::input_name(&self.file)),
                _ => error,
            });
        let Audience { mut printer, chart, progress, checkpoint_day, .. } = audience;
        drop(progress);

        let day = simulation.day();
        let is_finished = reported.is_ok() || first_day < day && day == days.last();
        let reported = reported.and_then(|()| Ok(printer.print(|| signals.stop().is_some())?));
        let mut ending = Ending {
            simulation: &mut simulation,
            errors: reported.err().into_iter().collect(),
            wants_floor: first_day < day && self.checkpoint.is_some() || is_finished && self.save.is_some(),
            kept_in: self.checkpoint.as_ref().filter(|_| checkpoint_day == Some(day)),
        };
        if is_finished {
            self.write_outputs(chart, &signals.cancel(), &mut ending);
        }
        let ended = self.end(ending, signals.stop());
        let is_timed_out = ended.as_ref().is_err_and(|error| matches!(error.downcast_ref(), Some(Stop::TimeLimit)));
        if let Some(format) = self.stats_format().filter(|_| ended.is_ok() || is_timed_out || signals.stop().is_some())
        {
            let is_resumed = checkpoint.as_ref().is_some_and(Checkpoint::is_resumed);
            let stats = Stats {
                parse_time,
                extent: simulation.floor().extent()?,
                ranks: simulation.ranks(),
                simulation: &simulation,
                is_job: self.mpi,
                first_day,
                is_resumed,
                is_interrupted: !is_finished,
            };
            if ended.is_ok() { say(stats.report(format)) } else { say_if_read(stats.report(format)) }
        }
        drop(simulation);
        if checkpoint.is_none() {
            signals.end_as_if_uncaught();
        }
        ended
    }

    fn stats_format(&self) -> Option<StatsFormat> {
        Some(self.stats?.unwrap_or(if self.format == TableFormat::Jsonl {
            StatsFormat::Json
        } else {
            StatsFormat::Text
        }))
    }
}
