//! `hexfloor bench`.

mod baseline;
mod table;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use hexfloor::internal::process;
use hexfloor::{Adapter, Days, Kernel, Options, Simulation, State, render};
use itertools::{Itertools, iproduct};

use super::arguments::{
    DAYS_HELP, DayList, FloorArguments, GPU_HELP, TableFormat, kernel_parser, note_on_gpu, parse_threads,
};
use super::files;
use super::identity::{Identity, StandardStream, check_apart, check_not_input};
use super::progress::ProgressArgument;
use super::rows::RowWriter;
use super::terminal::name;
use baseline::Baseline;
use table::{Setting, Timing, TimingRow};

const EXAMPLE_FLOOR: &str = include_str!("../../../data/tiles.txt");

const EXAMPLES: &str = "\
Examples:
  hexfloor bench
  hexfloor bench --days 3000,1e4 --kernel auto --threads 1,2,4 --repeats 3
  hexfloor bench soup.rle --days 1e4 --format csv > old.csv
  hexfloor bench soup.rle --days 1e4 --baseline old.csv
  hexfloor bench --days 100..1e4:x2 --plot rate.svg";

/// Time the simulation over days, kernels and thread counts
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct BenchCommand {
    /// A floor as `run` takes it [default: the puzzle's example]
    file: Option<PathBuf>,

    #[arg(long, short, default_value = "1000,3000", help = DAYS_HELP)]
    days: DayList,

    /// How often to time each case
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,

    /// How to print the table
    #[arg(long, value_enum, default_value = "text")]
    format: TableFormat,

    /// A table that `bench` wrote earlier, in any format, to set beside this run
    #[arg(long, value_name = "OLD")]
    baseline: Option<PathBuf>,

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

    #[arg(long, value_name = "NAME|INDEX", help = GPU_HELP)]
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
        let baseline =
            self.baseline.as_deref().map(|path| Baseline::read(path).with_context(|| name(path))).transpose()?;
        let start = match &self.file {
            Some(path) => files::load(path, &options)?,
            None => State::read(EXAMPLE_FLOOR.as_bytes(), &options)?,
        };
        let mut writer = RowWriter::new(self.format);
        let setting = Setting {
            cpu: cpu_name(),
            limit: hexfloor::logic_limit(),
            input: self.file.as_deref().map_or("the example".to_owned(), |path| name(files::input_name(path))),
            digest: format!("{:032x}", start.digest()),
            rule: start.rule.to_string(),
            baseline,
            gpu: adapter.map(|adapter| adapter.name().to_owned()),
        };
        let days = &self.days.days;
        // Work grows with the cube of the days, but not on a torus.
        let weight = |day: u64| {
            (day.saturating_sub(start.day) as f64 + 1.0).powi(if start.rule.torus().is_some() { 1 } else { 3 })
        };
        let total = days.iter().map(weight).sum::<f64>() * f64::from(self.repeats) * cases.len() as f64;
        let mut progress = self.progress.start();
        let mut done = 0.0;
        let mut lines = vec![(String::new(), Vec::new()); cases.len()];

        for day in days.iter() {
            let mut rows = cases
                .iter()
                .map(|&(kernel, threads)| Timing { day, kernel, threads: threads.get(), ..Timing::default() })
                .collect_vec();
            let mut agreed = None;
            // The cases take turns, so that a slow spell of the machine hits them all alike.
            for (_, index) in iproduct!(0..self.repeats, 0..rows.len()) {
                let row = &mut rows[index];
                time(row, &start, &options, |run| {
                    progress.update(|| (done + run.progress() * weight(day)) / total, format_args!("day {day}"))
                })?;
                let first = *agreed.get_or_insert(row.black);
                let black = row.black;
                ensure!(
                    black == first,
                    "the runs disagree on day {day}: {first} and {black} black tiles; this is a bug"
                );
                done += weight(day);
            }
            let text =
                writer.bytes(rows.iter().map(|timing| TimingRow { timing, others: &rows, setting: &setting }))?;
            let printed = progress.suspend(|| io::stdout().write_all(&text));
            // The chart is still wanted when the table's reader has gone.
            printed.or_else(|error| {
                if error.kind() == io::ErrorKind::BrokenPipe && self.plot.is_some() { Ok(()) } else { Err(error) }
            })?;
            for (row, (name, points)) in rows.iter().zip(&mut lines) {
                *name = format!("{}, {} thread{}", row.kernel, row.threads, if row.threads == 1 { "" } else { "s" });
                points.push((day, row.rate()));
            }
        }
        if let Some(path) = &self.plot {
            render::plot_rates(&lines, &format!("{} under {}", setting.input, setting.rule), path)?;
        }
        Ok(())
    }

    fn check_outputs(&self) -> Result<()> {
        for input in [&self.file, &self.baseline].into_iter().flatten() {
            check_not_input("standard output", StandardStream::Output.identity(), input)?;
            check_not_input("--plot", self.plot.as_deref().and_then(Identity::of), input)?;
        }
        if let Some(path) = &self.plot {
            check_apart(&[("--plot", Identity::of(path))])?;
            render::check_plot(path)?;
        }
        Ok(())
    }

    fn adapter(&self, options: &Options) -> Result<Option<Adapter>> {
        let mut options = options.clone();
        if self.kernel.contains(&Kernel::Gpu) {
            options.kernel = Kernel::Gpu;
        }
        Ok(options.adapter()?)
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

/// Runs a row's case once more.
fn time(
    row: &mut Timing,
    start: &State,
    options: &Options,
    mut progress: impl FnMut(&hexfloor::Run<'_>),
) -> Result<()> {
    let mut options = options.clone();
    let days = Days::new([row.day])?;
    options.kernel = row.kernel;
    options.threads = NonZeroUsize::new(row.threads);
    process::forget_peak_memory();
    let mut simulation =
        Simulation::new(State::new(start.floor.try_clone_with(&options)?, start.rule, start.day), &options)?;
    let mut run = simulation.run(&days)?;
    while let Some(counts) = run.step()? {
        row.black = counts.first().map_or(row.black, |count| count.black);
        progress(&run);
    }
    row.times.push(simulation.run_time());
    row.cell_updates = simulation.cell_updates();
    row.threads_used = simulation.threads();
    row.peak_memory = row.peak_memory.max(process::peak_memory());
    Ok(())
}

fn cpu_name() -> String {
    let Ok(mut system) = sysinfo::System::new() else { return std::env::consts::ARCH.to_owned() };
    system.refresh_cpu_list(sysinfo::CpuRefreshKind::nothing());
    let brand = system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty());
    hexfloor::escape(brand.unwrap_or(std::env::consts::ARCH).as_bytes(), |_| false)
}
