//! Whole processes, side by side with their peers: `cargo bench --bench compare [-- PART...]`.
//!
//! The commands of a part take turns, and each figure is a median. Every count is checked. With
//! `--test`, each part runs once at a small size.

mod limit;
#[path = "../../tests/support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use hexfloor::{Kernel, black_tiles};
use support::*;

const HEXFLOOR: &str = env!("CARGO_BIN_EXE_hexfloor");

struct Bench {
    folder: tempfile::TempDir,
    smoke: bool,
}

/// A command, and what its output must end in.
struct Case {
    name: String,
    command: Command,
    last_word: u64,
}

struct Timed {
    seconds: f64,
    /// What the last round wrote to standard error.
    stderr: Vec<u8>,
}

impl Timed {
    fn stat(&self, name: &str) -> f64 {
        serde_json::from_slice::<serde_json::Value>(&self.stderr)
            .unwrap()
            .pointer(name)
            .and_then(|value| value.as_f64())
            .unwrap_or(f64::NAN)
    }

    fn rate(&self) -> f64 {
        self.stat("/cell_updates") / self.seconds
    }
}

fn case(name: &str, program: &str, arguments: &str, last_word: u64) -> Case {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace());
    Case { name: name.to_owned(), command, last_word }
}

/// `hexfloor run` on the example.
fn run(day: u64, options: &str) -> Case {
    case(
        &format!("day {day} {options}"),
        HEXFLOOR,
        &format!("run tiles.txt --days {day} --stats=json {options}"),
        known_count(day),
    )
}

impl Bench {
    fn size<T>(&self, real: T, smoke: T) -> T {
        if self.smoke { smoke } else { real }
    }

    fn path(&self, name: impl AsRef<Path>) -> std::path::PathBuf {
        self.folder.path().join(name)
    }

    fn race(&self, rounds: usize, mut cases: Vec<Case>) -> Vec<Timed> {
        let mut runs: Vec<Vec<Timed>> = cases.iter().map(|_| Vec::new()).collect();
        for _ in 0..self.size(rounds, 1) {
            for (Case { name, command, last_word }, runs) in cases.iter_mut().zip(&mut runs) {
                let started = Instant::now();
                let output = command
                    .current_dir(&self.folder)
                    .output()
                    .unwrap_or_else(|error| panic!("cannot run {name}: {error}"));
                let seconds = started.elapsed().as_secs_f64();
                let stdout = String::from_utf8_lossy(&output.stdout).replace(',', "");
                let printed = stdout.split_whitespace().rev().find_map(|word| word.parse().ok());
                assert_eq!((output.status.success(), printed), (true, Some(*last_word)), "{name}");
                runs.push(Timed { seconds, stderr: output.stderr });
            }
        }
        let median = |(case, mut runs): (&Case, Vec<Timed>)| {
            runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            let [least, middle, most] = [0, runs.len() / 2, runs.len() - 1].map(|at| runs[at].seconds);
            println!("  {:<42} {middle:9.3} s  ({least:.3} to {most:.3})", case.name);
            runs.swap_remove(runs.len() / 2)
        };
        cases.iter().zip(runs).map(median).collect()
    }

    fn golly(&self) {
        example().save(self.path("tiles.rle")).unwrap();
        for (day, rounds) in self.size(vec![(3000, 5), (6000, 3)], vec![(100, 1)]) {
            let golly = case(
                &format!("day {day} QuickLife"),
                "bgolly",
                &format!("-a QuickLife -m {day} -i {day} tiles.rle"),
                known_count(day),
            );
            let alone = Kernel::available().map(|kernel| run(day, &format!("--threads 1 --kernel {kernel}")));
            let times = self.race(rounds, [golly, run(day, "")].into_iter().chain(alone).collect());
            let ratios: Vec<String> =
                times[1..].iter().map(|ours| format!("{:.1}x", times[0].seconds / ours.seconds)).collect();
            println!("  faster than QuickLife, in that order: {}", ratios.join(", "));
        }
    }

    fn limit(&self) {
        let day = self.size(20_000, 1000);
        let before = limit::cell_updates_per_second();
        let times = self.race(3, vec![run(day, "--threads 1"), run(day, "--threads 2")]);
        println!(
            "  one thread: {:.3e} cell updates/s; two are {:.2}x as fast",
            times[0].rate(),
            times[0].seconds / times[1].seconds
        );
        if let Some((before, after)) = before.zip(limit::cell_updates_per_second()) {
            let share = 100.0 * times[0].rate() / before.max(after);
            println!(
                "  the limit: {before:.3e} before, {after:.3e} after; one thread reaches {share:.0}% of the higher"
            );
        }
        report_memory(&times[1]);
    }

    fn every_day(&self) {
        let day = self.size(10_000, 100);
        let every = case("every day", HEXFLOOR, &format!("run tiles.txt --days 0..{day}"), known_count(day));
        let times = self.race(7, vec![run(day, ""), every]);
        println!("  every day's count takes {:.2}x the time", times[1].seconds / times[0].seconds);
    }

    fn scale(&self) {
        let (near, far) = self.size((10_000, 50_000), (100, 1000));
        let times = self.race(1, vec![run(near, ""), run(near, ""), run(far, ""), run(near, ""), run(near, "")]);
        let near_rate = [0, 1, 3, 4].map(|at| times[at].rate()).iter().sum::<f64>() / 4.0;
        println!("  day {far} has {:.2}x the cell updates/s of day {near}", times[2].rate() / near_rate);
        report_memory(&times[2]);
    }

    fn big_list(&self) {
        // An odd number of copies flips what one does.
        let ((list, floor), copies) = (random_list(1, 100_000), self.size(361, 3));
        for (name, line_end) in [("LF", "\n"), ("CRLF", "\r\n")] {
            std::fs::write(self.path("big.txt"), list.replace('\n', line_end).repeat(copies)).unwrap();
            std::fs::File::open(self.path("big.txt")).unwrap().sync_all().unwrap();
            let wc = case("wc -l", "wc", "-l big.txt", 100_000 * copies as u64);
            let times =
                self.race(11, vec![wc, case(name, HEXFLOOR, "run big.txt --days 0 --stats=json", floor.count())]);
            println!(
                "  {:.2}x the time of wc -l, in {:.1} MB",
                times[1].seconds / times[0].seconds,
                times[1].stat("/peak_memory_bytes") / 1e6
            );
        }
    }

    fn batch(&self) {
        std::fs::create_dir(self.path("lists")).unwrap();
        let names: Vec<String> = (0..self.size(10_000, 20)).map(|index| format!("lists/{index:05}.txt")).collect();
        for (seed, name) in (0..).zip(&names) {
            std::fs::write(self.path(name), random_list(seed, 450).0).unwrap();
        }
        let wc = case("wc -l", "wc", &format!("-l {}", names.join(" ")), 450 * names.len() as u64);
        let last = black_tiles(self.path(&names[names.len() - 1]), 100).unwrap();
        let times = self.race(11, vec![wc, case("batch", HEXFLOOR, "batch lists", last)]);
        println!("  {:.2}x the time of wc -l", times[1].seconds / times[0].seconds);
    }
}

fn report_memory(run: &Timed) {
    let side = |axis: &str| run.stat(&format!("/extent/{axis}_max")) - run.stat(&format!("/extent/{axis}_min")) + 1.0;
    let bytes = run.stat("/peak_memory_bytes");
    println!(
        "  peak memory: {:.0} MiB, {:.2} bits a cell of the bounding box",
        bytes / f64::from(1 << 20),
        8.0 * bytes / (side("q") * side("r"))
    );
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let has = |argument: &str| arguments.iter().any(|given| given == argument);
    let bench = Bench { folder: tempfile::tempdir().unwrap(), smoke: has("--test") || !has("--bench") };
    std::fs::copy(EXAMPLE, bench.path("tiles.txt")).unwrap();
    let parts = [
        ("golly", Bench::golly as fn(&Bench)),
        ("limit", Bench::limit),
        ("every-day", Bench::every_day),
        ("scale", Bench::scale),
        ("big-list", Bench::big_list),
        ("batch", Bench::batch),
    ];
    let all = arguments.iter().all(|argument| argument.starts_with('-'));
    for (name, part) in parts.into_iter().filter(|(name, _)| all || has(name)) {
        println!("{name}");
        part(&bench);
    }
}
