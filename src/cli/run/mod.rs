//! `hexfloor run`.

mod outputs;
mod printer;
mod reporter;
mod rescue;
mod save_each;
mod start;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use hexfloor::{Cancel, ErrorKind, Kernel};

use super::arguments::{DAYS_HELP, DayList, EngineArguments, FILE_HELP, TableFormat, USUAL_DAY_HELP, parse_time_limit};
use super::exit::Stop;
use super::files;
use super::progress::ProgressArgument;
use super::signals::Signals;
use super::stats::{Stats, StatsFormat};
use super::terminal::{name, say, say_if_read};
use outputs::Ending;
use reporter::RunReporter;
use save_each::DayPaths;
use start::StartedRun;

const EXAMPLES: &str = "\
Examples:
  hexfloor run tiles.txt --days 0,100    (both answers of the puzzle)
  hexfloor run tiles.txt --days 0..2,100 --format csv
  hexfloor run tiles.txt --days 1e5 --checkpoint run.hexf --stats=json
  hexfloor run tiles.txt --days 1e4..1e5:1e4 --digest --save-each 'day-{day}.hexf'
  hexfloor run tiles.txt --days max --time-limit 1h --digest --stats
  hexfloor run pattern.rle --days 20_000 --save later.rle.gz
  hexfloor run tiles.txt --days 0..1000 --plot growth.svg";

const MPI_EXAMPLE: &str = "
  mpirun -n 4 hexfloor run tiles.txt --days 1e5 --mpi --checkpoint run.hexf";

/// Count the black tiles of one floor
#[derive(Args)]
#[command(after_help = [EXAMPLES, if cfg!(feature = "mpi") { MPI_EXAMPLE } else { "" }].concat())]
pub struct RunCommand {
    #[arg(help = FILE_HELP)]
    file: PathBuf,

    #[arg(long, short, value_parser = DayList::parse_open)]
    #[arg(help = format!("{DAYS_HELP}. It may end in max, which runs until a limit or a signal {USUAL_DAY_HELP}"))]
    days: Option<DayList>,

    /// How to print the counts
    #[arg(long, value_enum, default_value = "text")]
    format: TableFormat,

    /// Give the record of the whole run on standard error: times, work, memory and digests [default: json with --format jsonl, else text]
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

    /// Stop after this long, such as 8h: save the checkpoint, and exit with status 124, or 0 under --days max
    #[arg(long, value_name = "TIME", value_parser = parse_time_limit)]
    time_limit: Option<Duration>,

    /// Share the floor among the ranks that mpirun or srun has started
    #[arg(long, hide = !cfg!(feature = "mpi"))]
    mpi: bool,

    #[command(flatten)]
    progress: ProgressArgument,

    #[command(flatten)]
    engine: EngineArguments,
}

impl RunCommand {
    pub fn execute(self) -> Result<()> {
        let signals = Signals::default();
        let is_open = self.days.as_ref().is_some_and(|list| list.days.is_open());
        if self.checkpoint.is_some() || self.stats.is_some() || self.keeps_floor() || is_open {
            signals.catch(self.checkpoint.is_some())?;
        }
        let start =
            self.start(&signals).map_err(|error| signals.stop().map_or(error, |signal| Stop::Signal(signal).into()))?;
        let Some(StartedRun { mut simulation, list, mut checkpoint, start_digest, parse_time }) = start else {
            return Ok(());
        };
        let first_day = simulation.day();
        let mut reporter = RunReporter::new(&self, &list, &signals, checkpoint.as_ref(), first_day);
        let reported =
            simulation.report(&list.days, checkpoint.as_mut(), &mut reporter).map_err(|error| match error.kind() {
                ErrorKind::DayPassed => error.in_file(files::input_name(&self.file)),
                _ => error,
            });
        let day = simulation.day();
        let kept_in = self.checkpoint.as_ref().filter(|_| reporter.checkpoint_day == Some(day));
        let (mut printer, chart) = reporter.leave();

        let is_finished = match &reported {
            Ok(()) => true,
            Err(error) if is_open => error.kind() == ErrorKind::Cancelled,
            Err(_) => first_day < day && day == list.days.last(),
        };
        let reported = reported.and_then(|()| Ok(printer.print(|| signals.stop().is_some())?));
        let mut ending = Ending {
            simulation: &mut simulation,
            errors: reported.err().into_iter().collect(),
            wants_floor: first_day < day && self.checkpoint.is_some() || is_finished && self.save.is_some(),
            kept_in,
            days_left: list.days.from_day(day).filter(|_| !is_finished && first_day < day),
        };
        if is_finished {
            // Under `max`, a signal is the way to ask for the outputs.
            self.write_outputs(chart, &if is_open { Cancel::new() } else { signals.cancel() }, &mut ending);
        }
        let ended = self.end(ending, signals.stop());
        let is_timed_out = ended.as_ref().is_err_and(|error| matches!(error.downcast_ref(), Some(Stop::TimeLimit)));
        if let Some((format, start_digest)) = self.stats_format().zip(start_digest)
            && (ended.is_ok() || is_timed_out || signals.stop().is_some())
        {
            let stats = Stats {
                input: name(files::input_name(&self.file)),
                start_digest,
                digest: simulation.floor().digest()?,
                extent: simulation.floor().extent()?,
                ranks: simulation.ranks(),
                stint: simulation.stint(),
                checkpoint: checkpoint.as_ref(),
                rule: simulation.rule(),
                kernel: simulation.kernel(),
                black: simulation.count(),
                parts: simulation.parts(),
                parse_time,
                is_job: self.mpi,
                is_interrupted: !is_finished,
                // This comes last, since it simulates further. A limit or a signal only leaves the period unknown.
                repeat: simulation.into_repeat().unwrap_or(None),
            };
            if ended.is_ok() { say(stats.report(format)) } else { say_if_read(stats.report(format)) }
        } else if self.mpi || simulation.kernel() == Kernel::Gpu {
            // Dropping the simulation ends the other ranks of a job, and closes the GPU.
            drop(simulation);
        } else {
            // The process is about to end, and freeing many patches would take one thread a while.
            std::mem::forget(simulation);
        }
        if checkpoint.is_none() {
            signals.end_as_if_uncaught();
        }
        ended
    }

    fn keeps_floor(&self) -> bool {
        self.save.is_some() || self.save_each.is_some()
    }

    fn stats_format(&self) -> Option<StatsFormat> {
        Some(self.stats?.unwrap_or(if self.format == TableFormat::Jsonl {
            StatsFormat::Json
        } else {
            StatsFormat::Text
        }))
    }
}
