//! Commands that take turns.

use std::fmt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::markdown::time;
use crate::support::known_count;

pub const HEXFLOOR: &str = env!("CARGO_BIN_EXE_hexfloor");

pub struct Bench {
    pub folder: tempfile::TempDir,
    pub smoke: bool,
}

/// A command, and the count that its output must end in, if it prints one.
pub struct Case {
    pub name: String,
    pub command: Command,
    pub last_word: Option<u64>,
}

impl Case {
    /// The same with another build.
    pub fn of(self, program: &str) -> Case {
        let mut command = Command::new(program);
        command.args(self.command.get_args());
        Case { command, ..self }
    }

    /// Two processes of this command, side by side.
    pub fn twice_at_once(self) -> Case {
        let mut command = Command::new("sh");
        command.args(["-c", r#""$0" "$@" >/dev/null & "$0" "$@" && wait $!"#]);
        command.arg(self.command.get_program()).args(self.command.get_args());
        Case { name: format!("{}, twice at once", self.name), command, ..self }
    }
}

pub struct Timed {
    pub seconds: f64,
    pub fastest_seconds: f64,
    /// The seconds of each round.
    pub rounds: Vec<f64>,
    /// What the median round wrote to standard error.
    pub stderr: Vec<u8>,
}

/// The median, with the fastest run in brackets.
impl fmt::Display for Timed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", time(self.seconds), time(self.fastest_seconds))
    }
}

impl Timed {
    /// What `--stats=json` has printed.
    pub fn stats(&self) -> Value {
        serde_json::from_str(String::from_utf8_lossy(&self.stderr).lines().last().unwrap_or("")).unwrap_or_default()
    }

    pub fn stat(&self, pointer: &str) -> f64 {
        self.stats().pointer(pointer).and_then(Value::as_f64).unwrap_or(f64::NAN)
    }

    /// How many times as fast it is as `other`, as the median over the rounds. A machine whose speed drifts then slows
    /// both alike.
    pub fn speed_over(&self, other: &Timed) -> f64 {
        let mut ratios: Vec<f64> = self.rounds.iter().zip(&other.rounds).map(|(own, others)| others / own).collect();
        ratios.sort_by(f64::total_cmp);
        ratios[ratios.len() / 2]
    }

    pub fn rate(&self) -> f64 {
        self.stat("/cell_updates") / self.seconds
    }
}

pub fn case(name: &str, program: &str, arguments: &str, last_word: u64) -> Case {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace());
    Case { name: name.to_owned(), command, last_word: Some(last_word) }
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

    /// The rows that hexfloor prints for these `arguments`.
    pub fn json_lines(&self, arguments: &str) -> Vec<Value> {
        let output = Command::new(HEXFLOOR).args(arguments.split(' ')).current_dir(&self.folder).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
    }

    pub fn estimate(&self, file: &str, day: u64) -> Value {
        self.json_lines(&format!("estimate {file} --days {day} --format jsonl")).remove(0)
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
                assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
                if last_word.is_some() {
                    assert_eq!(last_number(&String::from_utf8_lossy(&output.stdout)), *last_word, "{name}");
                }
                runs.push(Timed { seconds, fastest_seconds: seconds, rounds: Vec::new(), stderr: output.stderr });
            }
        }
        let median = |(case, mut runs): (&Case, Vec<Timed>)| {
            let rounds = runs.iter().map(|run| run.seconds).collect();
            runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            let [least, middle, most] =
                [0, runs.len() / 2, runs.len() - 1].map(|at| Duration::from_secs_f64(runs[at].seconds));
            eprintln!("  {:<46} {middle:10.3?}  ({least:.3?} to {most:.3?})", case.name);
            Timed { fastest_seconds: least.as_secs_f64(), rounds, ..runs.swap_remove(runs.len() / 2) }
        };
        cases.iter().zip(runs).map(median).collect()
    }
}
