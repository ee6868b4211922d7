//! Takes turns with another build.
//!
//! Both sides run as processes of their own, through the part of `bench` that every release has. So neither has
//! warmer caches or threads than the other.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use hexfloor::{Kernel, Options, State};
use itertools::Itertools;
use serde::Deserialize;
use tempfile::TempDir;

use super::interval::around_median;
use super::table::{Timing, rounded};
use super::verdict::{Comparison, Verdict};
use crate::cli::terminal::name;

/// The chance that any case of a table gets a verdict of faster or slower, if the builds are equally fast.
const RISK: f64 = 0.02;

/// A side's turn repeats a short case for about this long, and counts with its median.
const TURN: Duration = Duration::from_millis(20);
const MAX_RUNS_IN_A_TURN: u32 = 501;

pub struct Rival {
    /// This build, and the other.
    programs: [PathBuf; 2],
    /// The temporary folder that holds the starting floor for both builds.
    folder: TempDir,
    options: Options,
    /// The chance of a false verdict that each case may have.
    risk: f64,
}

/// What a turn has printed.
#[derive(Deserialize)]
struct TimedRun {
    black: u64,
    median_seconds: f64,
    cell_updates_per_second: Option<f64>,
    threads_used: usize,
    peak_memory_bytes: Option<u64>,
}

impl Rival {
    /// Prepares the comparison for a table of so many `cases`, which all run from `start`.
    pub fn new(program: &Path, start: &State, options: &Options, cases: usize) -> Result<Rival> {
        // A bare name is first taken for a file, as all other arguments are, and else for a command.
        let program = if program.is_file() { std::path::absolute(program)? } else { program.to_owned() };
        let rival = Rival {
            programs: [std::env::current_exe()?, program],
            folder: tempfile::tempdir().context("a folder for the floor")?,
            options: options.clone(),
            risk: RISK / cases as f64,
        };
        start.save(rival.floor(), &Options::default())?;
        Ok(rival)
    }

    fn floor(&self) -> PathBuf {
        self.folder.path().join("start.hexf")
    }

    /// The fewest pairs that can give a verdict, and some more, so that one or two may go the other way.
    pub fn usual_pairs(&self) -> u32 {
        (2.0 / self.risk).log2().ceil() as u32 + 8
    }

    /// Runs a case once more on each side.
    pub fn time_pair(&self, row: &mut Timing) -> Result<()> {
        let runs = match row.times.first() {
            Some(&first) => first,
            None => Duration::try_from_secs_f64(self.turn(0, row, 1)?.median_seconds)?,
        };
        let runs = (TURN.div_duration_f64(runs) as u32).clamp(1, MAX_RUNS_IN_A_TURN);
        let first_side = usize::from(fastrand::bool());
        let mut turns = [self.turn(first_side, row, runs)?, self.turn(1 - first_side, row, runs)?];
        turns.rotate_left(first_side);
        let [own, other] = turns;
        row.black = own.black;
        row.times.push(Duration::try_from_secs_f64(own.median_seconds)?);
        row.cell_updates = (own.cell_updates_per_second.unwrap_or(0.0) * own.median_seconds) as u64;
        row.threads_used = own.threads_used;
        row.peak_memory = row.peak_memory.max(own.peak_memory_bytes);
        row.rivals_seconds.push(other.median_seconds);
        row.rival_disagrees |= other.black != own.black;
        Ok(())
    }

    fn turn(&self, side: usize, row: &Timing, runs: u32) -> Result<TimedRun> {
        let program = &self.programs[side];
        let Timing { day, kernel, threads, .. } = row;
        let case = format!("--days {day} --kernel {kernel} --threads {threads} --repeats {runs} --format jsonl");
        let mut command = Command::new(program);
        command.arg("bench").arg(self.floor()).args(case.split(' ')).stdin(Stdio::null());
        command.args(self.options.memory_limit.map(|bytes| format!("--memory-limit={bytes}")));
        command.args(self.options.ignore_forecast.then_some("--ignore-forecast"));
        command.args(self.options.gpu.iter().filter(|_| *kernel == Kernel::Gpu).map(|gpu| format!("--gpu={gpu}")));
        let output = command.output().with_context(|| format!("{} cannot be run", name(program)))?;
        if !output.status.success() {
            let said = hexfloor::escape(output.stderr.trim_ascii(), |character| character == '\n');
            bail!("{} has failed on `bench {case}`:\n{said}", name(program));
        }
        let turn: Option<TimedRun> = serde_json::from_slice(&output.stdout).ok();
        let turn = turn.with_context(|| format!("{} prints no row as hexfloor's `bench` does", name(program)))?;
        ensure!(turn.median_seconds >= 0.0, "{} prints a time below 0", name(program));
        Ok(turn)
    }

    pub fn compare(&self, row: &Timing) -> Comparison {
        let median = |sorted: &[f64]| sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]);
        let pairs = row.rivals_seconds.iter().zip(&row.times);
        let ratios =
            pairs.map(|(other, own)| other / own.as_secs_f64().max(1e-9)).sorted_by(f64::total_cmp).collect_vec();
        let interval = around_median(&ratios, self.risk);
        let verdict = match interval {
            _ if row.rival_disagrees => Verdict::CountDiffers,
            _ if row.is_idle => return Comparison::without_times(Verdict::NothingToSimulate),
            None => Verdict::TooFewPairs,
            Some([low, _]) if low > 1.0 => Verdict::Faster,
            Some([_, high]) if high < 1.0 => Verdict::Slower,
            Some(_) => Verdict::NoClearDifference,
        };
        Comparison {
            seconds: Some(median(&row.rivals_seconds.iter().copied().sorted_by(f64::total_cmp).collect_vec())),
            ratio: Some(rounded(median(&ratios))),
            interval: interval.map(|ends| ends.map(rounded)),
            verdict,
        }
    }
}
