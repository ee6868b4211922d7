//! `hexfloor run`.

mod audience;
mod rescue;
mod table;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Args;
use hexfloor::render::{self, Chart};
use hexfloor::{Cancel, Checkpoint, ErrorKind, Options, Pool, SaveNote, Simulation, State};
use itertools::Itertools;

use super::arguments::{DAYS_HELP, DayList, EngineArguments, FILE_HELP, TableFormat};
use super::exit::Stop;
use super::files;
use super::identity::{Identity, Stream, check_not_input};
use super::progress::Progress;
use super::signals::Signals;
use super::stats::{Stats, StatsFormat};
use super::terminal::{name, say, say_last};
use audience::Audience;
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

    /// Save the run here now and then, and on Ctrl-C or a signal; the same command goes on from it
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,

    /// The time between two checkpoints, such as 30s or 1h
    #[arg(long, value_name = "TIME", default_value = "5m", requires = "checkpoint", value_parser = humantime::parse_duration)]
    checkpoint_every: Duration,

    #[command(flatten)]
    engine: EngineArguments,
}

/// How a run has ended, so far.
struct Ending<'a> {
    state: &'a State,
    errors: Vec<hexfloor::Error>,
    /// Whether this floor took work, and was to be written.
    wants_floor: bool,
    /// A file that holds all of `state`.
    kept_in: Option<&'a PathBuf>,
}

impl RunCommand {
    pub fn execute(self) -> Result<()> {
        let (mut options, days, signals) = (self.engine.options(), &self.days.days, Signals::default());
        // Loading, simulating and saving share their threads.
        options.pool = Some(Pool::new(options.threads));
        self.check_outputs()?;
        options.check()?;
        if self.checkpoint.is_some() {
            signals.catch()?;
        }
        let started = Instant::now();
        let start = files::load(&self.file, &options)?;
        let parse_time = started.elapsed();
        if let Some(path) = &self.save {
            start.check_save(path)?;
        }

        let cancel = signals.start_work();
        let (mut checkpoint, state) = self.open_checkpoint(start, &options)?;
        options.cancel = cancel;
        let first_day = state.day;
        let mut audience = Audience {
            table: Table::new(self.format, self.days.is_lone, self.save.is_some() || self.plot.is_some()),
            chart: self.plot.as_ref().map(|_| Chart::new(days.count())),
            progress: Progress::new(),
            signals: signals.clone(),
            last_day: days.last(),
            checkpoint_day: checkpoint.as_ref().filter(|checkpoint| checkpoint.is_resumed()).map(|_| first_day),
        };
        let mut simulation = Simulation::new(state, &options)?;
        let reported =
            simulation.report(days, checkpoint.as_mut(), &mut audience).map_err(|error| match error.kind() {
                ErrorKind::DayPassed => error.in_file(files::input_name(&self.file)),
                _ => error,
            });
        let Audience { mut table, chart, progress, checkpoint_day, .. } = audience;
        drop(progress);

        let state = simulation.state();
        let is_finished = reported.is_ok() || first_day < state.day && state.day == days.last();
        let reported = reported.and_then(|()| Ok(table.print(|| signals.stop().is_some())?));
        let mut ending = Ending {
            state,
            errors: reported.err().into_iter().collect(),
            wants_floor: first_day < state.day && (self.checkpoint.is_some() || is_finished && self.save.is_some()),
            kept_in: self.checkpoint.as_ref().filter(|_| checkpoint_day == Some(state.day)),
        };
        if is_finished {
            self.write_outputs(chart, &options, &mut ending);
        }
        self.end(ending, signals.stop())?;

        if let Some(format) = self.stats {
            let format =
                format.unwrap_or(if self.format == TableFormat::Jsonl { StatsFormat::Json } else { StatsFormat::Text });
            say(Stats { parse_time, simulation: &simulation }.report(format));
        }
        Ok(())
    }

    /// Tries each, whatever has failed before.
    fn write_outputs<'a>(&'a self, chart: Option<Chart>, options: &Options, ending: &mut Ending<'a>) {
        if let Some(path) = &self.save {
            // A signal may cut the save short only if the floor is safe without it.
            let mut options = options.clone();
            if ending.kept_in.is_none() {
                options.cancel = Cancel::new();
            }
            match ending.state.save_with(path, &options) {
                Ok(note) => {
                    note.inspect(|note| say(format_args!("warning: {}: {note}", name(path))));
                    ending.kept_in =
                        ending.kept_in.or(Some(path).filter(|_| !matches!(note, Some(SaveNote::DayLost(_)))));
                }
                Err(error) => ending.errors.push(error),
            }
        }
        if let Some((path, chart)) = self.plot.as_ref().zip(chart) {
            let title = format!("{} under {}", name(files::input_name(&self.file)), ending.state.rule);
            ending.errors.extend(chart.save(&title, path).err());
        }
    }

    /// Says what went wrong, and where the floor is in spite of that.
    fn end(&self, Ending { state, mut errors, kept_in, wants_floor }: Ending<'_>, signal: Option<u8>) -> Result<()> {
        errors.retain(|error| error.kind() != ErrorKind::Cancelled);
        // Errors about a file name it; one about standard output may be what a hang-up leaves.
        let is_about_output = |error: &hexfloor::Error| self.outputs().any(|output| error.path() == Some(output));
        if !errors.iter().any(is_about_output) {
            if let Some(signal) = signal {
                say_last(format_args!("stopped at day {}; the same command goes on from the checkpoint", state.day));
                bail!(Stop::Signal(signal));
            }
            return errors.pop().map_or(Ok(()), |error| Err(error.into()));
        }
        let (causes, day) = (errors.iter().join("; "), state.day);
        if !wants_floor {
            bail!(causes);
        }
        match kept_in.cloned().or_else(|| rescue::rescue(state, self.outputs())) {
            Some(path) => bail!("{causes}; the floor of day {day} is safe in {}", name(&path)),
            None => bail!("{causes}; the floor of day {day} could not be saved anywhere else either"),
        }
    }

    fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.checkpoint, &self.save, &self.plot].into_iter().flatten()
    }

    /// What can be checked before the input is read. `--save` may replace the input with a later
    /// day, and a checkpoint refuses by itself to be any other file.
    fn check_outputs(&self) -> Result<()> {
        check_not_input("standard output", Stream::Output.identity(), &self.file)?;
        if let Some(path) = &self.save {
            State::default().check_save(path)?;
        }
        if let Some(path) = &self.plot {
            check_not_input("--plot", Identity::of(path), &self.file)?;
            render::check_plot(path)?;
        }
        let options = [("--checkpoint", &self.checkpoint), ("--save", &self.save), ("--plot", &self.plot)];
        let files = options.map(|(option, path)| (option, path.as_deref().and_then(Identity::of)));
        let printed = ("standard output", Stream::Output.identity());
        for [(option, file), (other, other_file)] in files.iter().chain([&printed]).array_combinations() {
            if file.is_some() && file == other_file {
                bail!(Stop::Usage(format!("{option} needs a file of its own: {other} goes there too")));
            }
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
