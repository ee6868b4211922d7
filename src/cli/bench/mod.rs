//! `hexfloor bench`.

mod against;
mod interval;
mod table;
mod timer;
mod verdict;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;
use hexfloor::cluster::GpuWork;
use hexfloor::{Kernel, Options, State};
use itertools::{Itertools, iproduct};

use super::arguments::{
    DAYS_HELP, DayList, FloorArguments, GPU_HELP, TableFormat, kernel_parser, note_on_gpu, parse_threads,
};
use super::files;
use super::progress::ProgressArgument;
use super::rows::{Digest, RowWriter};
use super::terminal::name;
use against::Rival;
use table::{Setting, Timing, TimingRow};
use timer::Timer;
use verdict::FailOn;

const EXAMPLE_FLOOR: &str = include_str!("../../../data/tiles.txt");

const EXAMPLES: &str = "\
Examples:
  hexfloor bench
  hexfloor bench --days 3000,1e4 --kernel auto --threads 1,2,4 --repeats 3
  hexfloor bench soup.rle --days 1e4 --format csv > table.csv
  hexfloor bench --against ./old-hexfloor --fail-on count,slower
  hexfloor bench --days 100..1e4:x2 --plot rate.svg";

/// Time the simulation over days, kernels and thread counts
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct BenchCommand {
    /// A floor as `run` takes it [default: the puzzle's example]
    file: Option<PathBuf>,

    #[arg(long, short, default_value = "1000,3000", help = DAYS_HELP)]
    days: DayList,

    /// How often to time each case [default: 5, or with --against enough for a verdict]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeats: Option<u32>,

    /// How to print the table
    #[arg(long, value_enum, default_value = "text")]
    format: TableFormat,

    /// Another build of hexfloor, to take turns with
    #[arg(long, value_name = "OTHER_HEXFLOOR")]
    against: Option<PathBuf>,

    /// Exit with status 1 if a count differs, or if this build is slower; a comma list
    #[arg(long, value_enum, value_name = "WHAT", value_delimiter = ',', requires = "against")]
    fail_on: Vec<FailOn>,

    /// Write a chart of the rate over the days as .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    #[command(flatten)]
    progress: ProgressArgument,

    #[command(flatten)]
    floor: FloorArguments,

    /// A comma list of thread counts [default: 1 and one for each CPU]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_threads)]
    threads: Vec<NonZeroUsize>,

    /// A comma list of kernels [default: all instruction sets that this CPU has]
    #[arg(long, value_delimiter = ',', value_parser = kernel_parser())]
    kernel: Vec<Kernel>,

    #[arg(long, value_name = "NAME|INDEX", help = GPU_HELP, hide = !cfg!(feature = "gpu"))]
    gpu: Option<String>,
}

impl BenchCommand {
    pub fn execute(self) -> Result<()> {
        let mut options = self.floor.options();
        options.gpu.clone_from(&self.gpu);
        self.check_outputs()?;
        let cases = self.cases(&options)?;
        let adapter = self.adapter(&options)?;
        note_on_gpu(&options, adapter.as_ref());
        let started = Instant::now();
        let start = match &self.file {
            Some(path) => files::simulation_of(path, &options)?.into_state()?,
            None => State::read(EXAMPLE_FLOOR.as_bytes(), &options)?,
        };
        let setting = Setting {
            read_time: started.elapsed(),
            provenance: hexfloor::report::Provenance::here(),
            limit: hexfloor::internal::logic_limit(),
            input: self.file.as_deref().map_or("the example".to_owned(), |path| name(files::input_name(path))),
            digest: Digest(start.digest()),
            rule: start.rule,
            gpu: adapter.map(|adapter| adapter.name),
        };
        let all_cases = cases.len() * self.days.days.count();
        let rival = self.against.as_deref().map(|other| Rival::new(other, &start, &options, all_cases)).transpose()?;
        let compare = |timing: &Timing| rival.as_ref().map(|rival| rival.compare(timing));

        let mut timer = Timer::new(&self, &start, &options, rival.as_ref(), &cases);
        let mut writer = RowWriter::new(self.format);
        let mut lines = vec![(String::new(), Vec::new()); cases.len()];
        let mut failures = Vec::new();
        for day in self.days.days.iter() {
            let timings = timer.time(day)?;
            let row = |timing| TimingRow { timing, others: &timings, setting: &setting, comparison: compare(timing) };
            let rows = timings.iter().map(row).collect_vec();
            for (TimingRow { timing, comparison, .. }, (name, points)) in rows.iter().zip(&mut lines) {
                *name = format!(
                    "{}, {} thread{}",
                    timing.kernel,
                    timing.threads,
                    if timing.threads == 1 { "" } else { "s" }
                );
                points.extend(timing.rate().map(|rate| (day, rate)));
                let verdict = comparison.map(|comparison| comparison.verdict);
                let failed = verdict.filter(|verdict| self.fail_on.iter().any(|&fail_on| verdict.fails(fail_on)));
                failures.extend(failed.map(|verdict| format!("day {day}, {name}: {}", verdict.text())));
            }
            let text = writer.bytes(rows)?;
            // The chart and the exit status are still wanted when the table's reader has gone.
            let outlives_reader = self.plot.is_some() || !self.fail_on.is_empty();
            match timer.progress.suspend(|| io::stdout().write_all(&text)) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe && outlives_reader => {}
                printed => printed?,
            }
        }
        if let Some(path) = &self.plot {
            hexfloor::internal::plot_rates(&lines, &format!("{} under {}", setting.input, setting.rule), path)?;
        }
        ensure!(failures.is_empty(), "{} of {all_cases} cases fail: {}", failures.len(), failures.join("; "));
        Ok(())
    }

    fn check_outputs(&self) -> Result<()> {
        let inputs = [(files::INPUT, &self.file), ("the build of --against", &self.against)];
        let mut output_check =
            files::output_check(inputs.into_iter().filter_map(|(label, path)| Some((label, path.as_deref()?))))?;
        if let Some(path) = &self.plot {
            output_check.writes("--plot", path, hexfloor::Output::Other)?;
            hexfloor::internal::check_plot(path)?;
        }
        Ok(())
    }

    fn adapter(&self, options: &Options) -> Result<Option<GpuWork>> {
        let mut options = options.clone();
        if self.kernel.contains(&Kernel::Gpu) {
            options.kernel = Kernel::Gpu;
        }
        Ok(options.chosen_gpu()?)
    }

    fn cases(&self, options: &Options) -> Result<Vec<(Kernel, NonZeroUsize)>> {
        let resolved = |kernel: &Kernel| {
            let mut options = options.clone();
            options.kernel = *kernel;
            options.check()
        };
        let kernels: Vec<Kernel> = if self.kernel.is_empty() {
            Kernel::available().collect()
        } else {
            self.kernel.iter().map(resolved).try_collect()?
        };
        let cpus = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let threads = if self.threads.is_empty() { vec![NonZeroUsize::MIN, cpus] } else { self.threads.clone() };
        Ok(iproduct!(kernels, threads).unique().collect())
    }
}
