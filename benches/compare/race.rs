//! Commands that take turns.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::known_count;

pub const HEXFLOOR: &str = env!("CARGO_BIN_EXE_hexfloor");

pub struct Bench {
    pub folder: tempfile::TempDir,
    pub smoke: bool,
}

/// A command, and what its output must end in.
pub struct Case {
    pub name: String,
    pub command: Command,
    pub last_word: u64,
}

impl Case {
    /// The same with another build.
    pub fn of(self, program: &str) -> Case {
        let mut command = Command::new(program);
        command.args(self.command.get_args());
        Case { command, ..self }
    }
}

pub struct Timed {
    pub seconds: f64,
    /// What the last round wrote to standard error.
    pub stderr: Vec<u8>,
}

impl Timed {
    pub fn stat(&self, name: &str) -> f64 {
        serde_json::from_str::<serde_json::Value>(String::from_utf8_lossy(&self.stderr).lines().last().unwrap_or(""))
            .unwrap_or_default()
            .pointer(name)
            .and_then(|value| value.as_f64())
            .unwrap_or(f64::NAN)
    }

    pub fn rate(&self) -> f64 {
        self.stat("/cell_updates") / self.seconds
    }
}

pub fn case(name: &str, program: &str, arguments: &str, last_word: u64) -> Case {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace());
    Case { name: name.to_owned(), command, last_word }
}

/// `hexfloor run` on the example.
pub fn run(day: u64, options: &str) -> Case {
    case(
        &format!("day {day} {options}"),
        HEXFLOOR,
        &format!("run tiles.txt --days {day} --stats=json {options}"),
        known_count(day),
    )
}

/// A batch's CSV ends in an empty cell, and Golly puts commas into its numbers.
fn last_number(output: &str) -> Option<u64> {
    match output.trim_end().strip_suffix(',') {
        Some(table) => table.rsplit(',').next()?.parse().ok(),
        None => output.split_whitespace().rev().find_map(|word| word.replace(',', "").parse().ok()),
    }
}

impl Bench {
    pub fn size<T>(&self, real: T, smoke: T) -> T {
        if self.smoke { smoke } else { real }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> std::path::PathBuf {
        self.folder.path().join(name)
    }

    pub fn race(&self, rounds: usize, mut cases: Vec<Case>) -> Vec<Timed> {
        let mut runs: Vec<Vec<Timed>> = cases.iter().map(|_| Vec::new()).collect();
        for _ in 0..self.size(rounds, 1) {
            for (Case { name, command, last_word }, runs) in cases.iter_mut().zip(&mut runs) {
                let started = Instant::now();
                let output = command
                    .current_dir(&self.folder)
                    .output()
                    .unwrap_or_else(|error| panic!("cannot run {name}: {error}"));
                let seconds = started.elapsed().as_secs_f64();
                let printed = last_number(&String::from_utf8_lossy(&output.stdout));
                assert_eq!((output.status.success(), printed), (true, Some(*last_word)), "{name}");
                runs.push(Timed { seconds, stderr: output.stderr });
            }
        }
        let median = |(case, mut runs): (&Case, Vec<Timed>)| {
            runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            let [least, middle, most] =
                [0, runs.len() / 2, runs.len() - 1].map(|at| Duration::from_secs_f64(runs[at].seconds));
            println!("  {:<46} {middle:10.3?}  ({least:.3?} to {most:.3?})", case.name);
            runs.swap_remove(runs.len() / 2)
        };
        cases.iter().zip(runs).map(median).collect()
    }
}
