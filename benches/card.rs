//! Measures a GPU within five minutes, and prints as it goes. It needs no file, so it can be built on one machine and
//! carried to the one with the card:
//!
//! ```sh
//! cargo bench --features gpu --bench card -- [--gpu NAME|INDEX] [--seconds 300]
//! cargo bench --features gpu --bench card --no-run    # prints where the binary is
//! ```

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use hexfloor::generate::Soup;
use hexfloor::internal::gpu::{GpuTuning, Lap, Stopwatch, tuned};
use hexfloor::{Days, ErrorKind, Floor, Kernel, Options, Rule, Simulation, State};

const EXAMPLE: &str = include_str!("../data/tiles.txt");
const KNOWN_COUNTS: &str = include_str!("../data/known-counts.tsv");

/// The sides of the soups, each of which is about five times the work of the last.
const SIDES: [u64; 7] = [1100, 2048, 4096, 8192, 16_384, 32_768, 65_536];
const LAST_DAYS: [u64; 8] = [3000, 6000, 10_000, 20_000, 30_000, 50_000, 100_000, 200_000];

/// The example's cell updates, over the cube of its days.
const WORK_OF_EXAMPLE: f64 = 0.24;

/// The first compiles the shaders and allocates, the second runs freely, and the third has the stopwatch.
const STEPS: u64 = 3;

#[derive(Parser)]
#[command(about = "Checks and measures a GPU")]
struct Arguments {
    /// The adapter, by a part of its name, its index or its bus id
    #[arg(long)]
    gpu: Option<String>,

    /// The time that it may take. Less makes the floors smaller
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(10..))]
    seconds: u32,

    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

struct Measurer {
    options: Options,
    started: Instant,
    seconds: f64,
}

/// A soup, and the CPU's answer for it.
struct Trial {
    start: State,
    step_days: u64,
    expected: State,
    cpu_seconds: f64,
}

/// What one setting has given.
struct Finding {
    /// Cell updates a second, with the bus and the host.
    rate: f64,
    /// Cell updates a second of the passes alone.
    shader_rate: f64,
    step_seconds: f64,
    stopwatch: Stopwatch,
}

impl Trial {
    fn new(side: u64) -> Result<Trial> {
        let start = Soup::new(side, side, 0.3, 1, Rule::default())?.to_state(&Options::default())?;
        // About what a run would choose, and a whole number of passes under each setting.
        let step_days = (5 * side.isqrt()).next_multiple_of(24);
        let mut simulation = Simulation::new(start.clone(), &Options::default())?;
        simulation.advance(STEPS * step_days)?;
        let cpu_seconds = simulation.run_time().as_secs_f64();
        Ok(Trial { start, step_days, expected: simulation.into_state()?, cpu_seconds })
    }
}

/// The usual sizes, each changed in turn.
fn settings() -> Vec<(String, GpuTuning)> {
    let usual = GpuTuning::default();
    let mut settings = Vec::new();
    let mut add = |name: &str, value: u64, tuning: GpuTuning| settings.push((format!("{name}: {value}"), tuning));
    for mebibytes in [128, 512, 1024] {
        add("block_bytes, in MiB", mebibytes, GpuTuning { block_bytes: mebibytes << 20, ..usual });
    }
    for band_rows in [128, 512, 1024] {
        add("band_rows", band_rows as u64, GpuTuning { band_rows, ..usual });
    }
    for pass_days in [4, 12] {
        add("pass_days", pass_days as u64, GpuTuning { pass_days, ..usual });
    }
    for workgroup in [32, 128] {
        add("workgroup", workgroup.into(), GpuTuning { workgroup, ..usual });
    }
    for mebibytes in [4, 64] {
        add("staging_bytes, in MiB", mebibytes, GpuTuning { staging_bytes: mebibytes << 20, ..usual });
    }
    settings
}

fn known_count(day: u64) -> Option<u64> {
    KNOWN_COUNTS.lines().find_map(|line| line.strip_prefix(&format!("{day}\t"))?.split('\t').next()?.parse().ok())
}

fn per_second(lap: Lap) -> f64 {
    lap.amount as f64 / lap.time.as_secs_f64()
}

impl Measurer {
    /// The seconds until this `share` of all the time has passed.
    fn left_of(&self, share: f64) -> f64 {
        share * self.seconds - self.started.elapsed().as_secs_f64()
    }

    /// It fails if any tile differs from the CPU's.
    fn measure(&self, trial: &Trial, tuning: GpuTuning) -> Result<Finding> {
        let tuning = GpuTuning { step_days: Some(trial.step_days as usize), ..tuning };
        let stopwatch = Arc::new(Mutex::new(Stopwatch::default()));
        let mut simulation = tuned(trial.start.clone(), &self.options, tuning, &stopwatch)?;
        let mut step = || {
            let (work_before, started) = (simulation.cell_updates(), Instant::now());
            simulation.advance(trial.step_days)?;
            anyhow::Ok(((simulation.cell_updates() - work_before) as f64, started.elapsed().as_secs_f64()))
        };
        step()?;
        let (work, step_seconds) = step()?;
        stopwatch.lock().unwrap().is_running = true;
        let (timed_work, _) = step()?;
        ensure!(simulation.into_state()? == trial.expected, "the tiles differ from the CPU's");
        let stopwatch = *stopwatch.lock().unwrap();
        ensure!(stopwatch.passes.amount > 0, "the floor did not go to the GPU, for lack of memory");
        let shader_rate = timed_work / stopwatch.passes.time.as_secs_f64();
        Ok(Finding { rate: work / step_seconds, shader_rate, step_seconds, stopwatch })
    }

    /// Takes ever larger soups, until the next would leave too little time for the settings.
    fn check_tiles(&self) -> Result<(Trial, Finding)> {
        const GROWTH: f64 = 6.0;
        println!("\nsoups, against the CPU");
        let mut last = None;
        for side in SIDES {
            let trial = Trial::new(side)?;
            let finding = self.measure(&trial, GpuTuning::default())?;
            let days = STEPS * trial.step_days;
            println!("  {side:>6} a side, {days:>4} days: all tiles agree, at {:.2e} cell updates/s", finding.rate);
            let all_settings = (settings().len() as u64 * STEPS) as f64 * finding.step_seconds;
            let next_fits = GROWTH * (trial.cpu_seconds + all_settings) < self.left_of(0.5);
            last = Some((trial, finding));
            if !next_fits {
                break;
            }
        }
        Ok(last.expect("there is a first side"))
    }

    fn try_settings(&self, trial: &Trial, usual: &Finding) -> Result<()> {
        let print = |name: &str, finding: &Finding| {
            let swept = per_second(finding.stopwatch.passes);
            println!("  {name:<28} {:>10.2e} {swept:>12.2e} {:>12.2e}", finding.shader_rate, finding.rate);
        };
        println!(
            "\n{:<30} {:>10} {:>12} {:>12}",
            "cell updates/s; all tiles agree", "the shader", "with halos", "whole step"
        );
        print("as built", usual);
        for (name, tuning) in settings() {
            if self.left_of(0.55) < 0.0 {
                println!("  {name:<28} left out, for lack of time");
                continue;
            }
            match self.measure(trial, tuning) {
                Ok(finding) => print(&name, &finding),
                // A card may lack the memory for one setting. Tiles that differ unnoticed end the trial.
                Err(error) if error.is::<hexfloor::Error>() => println!("  {name:<28} failed: {error}"),
                Err(error) => return Err(error.context(name)),
            }
        }
        Ok(())
    }

    /// It stops early after `limit` seconds.
    fn run_example(&self, last_day: u64, limit: f64, stopwatch: &Arc<Mutex<Stopwatch>>) -> Result<()> {
        let started = Instant::now();
        let mut simulation = tuned(EXAMPLE.parse::<Floor>()?.into(), &self.options, GpuTuning::default(), stopwatch)?;
        simulation.set_time_limit(Some(Duration::from_secs_f64(limit.max(0.0))));
        let last_known = LAST_DAYS.into_iter().rfind(|&day| day <= last_day && known_count(day).is_some());
        let outcome = simulation.counts(&Days::new(last_known.into_iter().chain([last_day]))?);
        let seconds = started.elapsed().as_secs_f64();
        let rate = simulation.cell_updates() as f64 / seconds;
        println!(
            "  day {}: {} black, in {seconds:.2} s, at {rate:.2e} cell updates/s",
            simulation.day(),
            simulation.count()
        );
        match outcome {
            Ok(counts) => {
                let known = counts[0];
                ensure!(known_count(known.day) == Some(known.black), "day {} has the wrong count", known.day);
                println!("  day {} has the known count", known.day);
                Ok(())
            }
            Err(error) if error.kind() == ErrorKind::TimeLimit => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn time_example(&self, rate: f64) -> Result<()> {
        // The second run is the slower, and some time is kept for the end of its last step.
        let limit = 0.4 * self.left_of(0.95);
        let fits = |&day: &u64| WORK_OF_EXAMPLE * (day as f64).powi(3) / rate < 0.9 * limit;
        let last_day = LAST_DAYS.into_iter().rfind(fits).unwrap_or(LAST_DAYS[0]);
        println!("\nthe example, end to end");
        self.run_example(last_day, limit, &Arc::default())?;

        println!("\nthe same while the host waits for each step, so that nothing overlaps");
        let stopwatch = Arc::new(Mutex::new(Stopwatch { is_running: true, ..Stopwatch::default() }));
        let started = Instant::now();
        self.run_example(last_day, self.left_of(0.95), &stopwatch)?;
        let whole = started.elapsed();
        let Stopwatch { passes, up, down, interleaving, .. } = *stopwatch.lock().unwrap();
        let copies = up.time + down.time;
        let host = whole.saturating_sub(passes.time + copies + interleaving.time);
        for (name, time) in
            [("passes", passes.time), ("copies", copies), ("interleaving", interleaving.time), ("the host", host)]
        {
            println!("  {name:<10} {:>8.2} s {:>4.0}%", time.as_secs_f64(), 100.0 * time.div_duration_f64(whole));
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let started = Instant::now();
    let arguments = Arguments::parse();
    let mut options = Options::default();
    options.kernel = Kernel::Gpu;
    options.gpu = arguments.gpu;
    let adapter = options.chosen_gpu()?.context("the kernel has no adapter")?;
    println!("the adapter: {}{}", adapter.name, if adapter.is_software { ", whose speed means nothing" } else { "" });
    println!("the host: {} threads, {}", rayon::current_num_threads(), Options::default().check()?);

    let measurer = Measurer { options, started, seconds: arguments.seconds.into() };
    let (trial, usual) = measurer.check_tiles()?;
    let Stopwatch { up, down, .. } = usual.stopwatch;
    println!("\nthe bus: {:.1} GB/s up, {:.1} GB/s down", per_second(up) / 1e9, per_second(down) / 1e9);
    measurer.try_settings(&trial, &usual)?;
    drop(trial);
    measurer.time_example(usual.rate)?;
    println!("\ndone in {:.0?}", started.elapsed());
    Ok(())
}
