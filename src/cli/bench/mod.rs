//! `hexfloor bench`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use hexfloor::{Kernel, Options, Simulation, State};
use itertools::{Itertools, iproduct};
use serde_json::json;

use super::arguments::{DAYS_HELP, DayList, FloorArguments, TableFormat, kernel_parser, parse_threads};
use super::fields::csv_field;
use super::files;
use super::identity::{Stream, check_not_input};
use super::progress::Progress;
use super::stats::rate;

const EXAMPLE_FLOOR: &str = include_str!("../../data/tiles.txt");

const EXAMPLES: &str = "\
Examples:
  hexfloor bench
  hexfloor bench --days 3000,1e4 --kernel auto --threads 1,2,4 --repeats 3
  hexfloor bench pattern.rle --format csv";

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

    #[command(flatten)]
    floor: FloorArguments,

    /// A comma list of thread counts [default: 1 and one for each CPU]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_threads)]
    threads: Vec<NonZeroUsize>,

    /// A comma list of instruction sets [default: all that this CPU has]
    #[arg(long, value_delimiter = ',', value_parser = kernel_parser())]
    kernel: Vec<Kernel>,
}

struct Case {
    options: Options,
    times: Vec<Duration>,
    cell_updates: u64,
}

impl BenchCommand {
    pub fn execute(self) -> Result<()> {
        let options = self.floor.options();
        let start = match &self.file {
            Some(path) => {
                check_not_input("standard output", Stream::Output.identity(), path)?;
                files::load(path, &options)?
            }
            None => State::read(EXAMPLE_FLOOR.as_bytes(), &options)?,
        };
        let mut cases = self.cases(&options)?;
        let (days, cpu) = (self.days.days.as_slice(), cpu_name());
        // Work grows with the cube of the days.
        let weight = |day: u64| (day.saturating_sub(start.day) as f64 + 1.0).powi(3);
        let total = days.iter().copied().map(weight).sum::<f64>() * f64::from(self.repeats) * cases.len() as f64;
        let (mut progress, mut done) = (Progress::new(), 0.0);

        for &day in days {
            let mut agreed = None;
            // The cases take turns, so that a slow spell of the machine hits them all alike.
            for (_, index) in iproduct!(0..self.repeats, 0..cases.len()) {
                let black = cases[index].time(&start, day)?;
                let first = *agreed.get_or_insert(black);
                ensure!(
                    black == first,
                    "the runs disagree on day {day}: {first} and {black} black tiles; this is a bug"
                );
                done += weight(day);
                progress.update(done / total, format_args!("day {day}"));
            }
            let header = if day == days[0] { self.header(&cpu) } else { String::new() };
            let rows = cases.iter_mut().map(|case| self.row(case, day, agreed.unwrap_or_default(), &cpu)).join("\n");
            progress.suspend(|| writeln!(io::stdout(), "{header}{rows}"))?;
        }
        Ok(())
    }

    fn cases(&self, options: &Options) -> Result<Vec<Case>> {
        let kernels = if self.kernel.is_empty() { Kernel::available().collect() } else { self.kernel.clone() };
        let cpus = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let threads = if self.threads.is_empty() { vec![NonZeroUsize::MIN, cpus] } else { self.threads.clone() };
        let case = |(kernel, threads)| {
            let mut options = options.clone();
            (options.kernel, options.threads) = (kernel, Some(threads));
            options.kernel = options.check()?;
            Ok(Case { options, times: Vec::new(), cell_updates: 0 })
        };
        iproduct!(kernels, threads).unique().map(case).collect()
    }

    fn header(&self, cpu: &str) -> String {
        match self.format {
            TableFormat::Text => format!(
                "CPU: {cpu}\n{}\n",
                columns(["day", "kernel", "threads", "black", "median", "spread", "cell updates/s"].map(String::from))
            ),
            TableFormat::Csv => {
                "day,kernel,threads,black,repeats,median_seconds,spread,cell_updates_per_second,cpu\n".to_owned()
            }
            TableFormat::Jsonl => String::new(),
        }
    }

    /// Uses up the case's times.
    fn row(&self, case: &mut Case, day: u64, black: u64, cpu: &str) -> String {
        let times: Vec<Duration> = case.times.drain(..).sorted().collect();
        let (repeats, kernel, threads) =
            (times.len(), case.options.kernel, case.options.threads.map_or(1, NonZeroUsize::get));
        let median = (times[(repeats - 1) / 2] + times[repeats / 2]) / 2;
        let (seconds, rate) = (median.as_secs_f64(), rate(case.cell_updates, median));
        let spread = ((times[repeats - 1] - times[0]).as_secs_f64() / seconds.max(1e-9) * 1e4).round() / 1e4;
        match self.format {
            TableFormat::Text => columns([
                day.to_string(),
                kernel.to_string(),
                threads.to_string(),
                black.to_string(),
                format!("{median:.3?}"),
                format!("{:.1}%", 100.0 * spread),
                format!("{rate:.3e}"),
            ]),
            TableFormat::Csv => {
                format!("{day},{kernel},{threads},{black},{repeats},{seconds},{spread},{rate},{}", csv_field(cpu))
            }
            TableFormat::Jsonl => json!({
                "day": day, "kernel": kernel.name(), "threads": threads, "black": black, "repeats": repeats,
                "median_seconds": seconds, "spread": spread, "cell_updates_per_second": rate, "cpu": cpu,
            })
            .to_string(),
        }
    }
}

impl Case {
    /// Runs once, and returns the count.
    fn time(&mut self, start: &State, day: u64) -> Result<u64> {
        let state = State::new(start.floor.try_clone_with(&self.options)?, start.rule, start.day);
        let mut simulation = Simulation::new(state, &self.options)?;
        let started = Instant::now();
        simulation.advance_to(day)?;
        let black = simulation.count();
        self.times.push(started.elapsed());
        self.cell_updates = simulation.cell_updates();
        Ok(black)
    }
}

fn columns(cells: [String; 7]) -> String {
    cells.iter().zip([7, 8, 7, 11, 10, 7, 14]).map(|(cell, width)| format!("{cell:>width$}")).join("  ")
}

fn cpu_name() -> String {
    let Ok(mut system) = sysinfo::System::new() else { return std::env::consts::ARCH.to_owned() };
    system.refresh_cpu_list(sysinfo::CpuRefreshKind::nothing());
    let brand = system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty());
    hexfloor::escape(brand.unwrap_or(std::env::consts::ARCH).as_bytes(), |_| false)
}
