//! This build against that of any commit, taking turns.

use std::path::{Path, PathBuf};
use std::process::Command;

use hexfloor::black_tiles;

use crate::memory::report_memory;
use crate::race::{Bench, Case, HEXFLOOR, case};
use crate::support::{known_count, random_list};

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Builds the command and the probe of `commit` below the target folder, and returns both.
fn build(commit: &str) -> [PathBuf; 2] {
    let git = |arguments: &[&str]| succeed(Command::new("git").current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments));
    let hash = git(&["rev-parse", "--verify", "--end-of-options", &format!("{commit}^{{commit}}")]);
    let tree = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&hash);
    if !tree.join("examples/probe.rs").exists() {
        std::fs::create_dir_all(tree.join("examples")).unwrap();
        git(&["archive", "--output", &tree.join("tree.tar").to_string_lossy(), &hash]);
        succeed(Command::new("tar").current_dir(&tree).args(["-xf", "tree.tar"]));
    }
    std::fs::write(tree.join("examples/probe.rs"), include_str!("probe.rs")).unwrap();
    let arguments = "build --release --locked --target-dir target --bin hexfloor --example probe";
    succeed(Command::new(env!("CARGO")).current_dir(&tree).args(arguments.split(' ')));
    ["hexfloor", "examples/probe"].map(|name| tree.join("target/release").join(name))
}

impl Bench {
    pub fn against(&self, commit: &str) {
        let [old_command, old_probe] = build(commit);
        let own_probe = std::env::current_exe().unwrap();
        let both = |name: &str, programs: [&Path; 2], arguments: &str, black: u64| -> Vec<Case> {
            let sides = programs.into_iter().zip([commit, "this"]);
            sides
                .map(|(program, side)| case(&format!("{name}: {side}"), &program.to_string_lossy(), arguments, black))
                .collect()
        };
        let race = |rounds: usize, cases: Vec<Case>| {
            let times = self.race(rounds, cases);
            println!("    {:.2}x as fast", times[0].seconds / times[1].seconds);
            times
        };

        std::fs::write(self.path("puzzle.txt"), random_list(1, 450).0).unwrap();
        let days_and_threads = [(100, 1), (300, 1), (1000, 1), (1000, 2), (3000, 1), (3000, 2)];
        let is_available =
            |kernel: &str| kernel == "auto" || hexfloor::Kernel::available().any(|other| other.name() == kernel);
        for (kernel, (day, threads)) in itertools::iproduct!(["auto", "avx2", "portable"], days_and_threads) {
            if !is_available(kernel) {
                continue;
            }
            let arguments =
                format!("--probe puzzle.txt {day} {threads} {kernel} {}", (10_000_000 / (day * day)).max(3));
            let name = format!("day {day}, {kernel}, {threads} thread(s)");
            race(
                21,
                both(&name, [&old_probe, &own_probe], &arguments, black_tiles(self.path("puzzle.txt"), day).unwrap()),
            );
        }

        let commands = [old_command.as_path(), Path::new(HEXFLOOR)];
        let large = itertools::iproduct!(["auto", "avx2"], [1, 2]).map(|(kernel, threads)| (20_000, kernel, threads));
        for (day, kernel, threads) in large.chain([(6000, "portable", 1)]).filter(|case| is_available(case.1)) {
            let arguments = format!("run tiles.txt --days {day} --threads {threads} --kernel {kernel} --stats=json");
            let name = format!("day {day}, {kernel}, {threads} thread(s)");
            race(3, both(&name, commands, &arguments, known_count(day))).iter().for_each(report_memory);
        }
        let (list, floor) = random_list(1, 100_000);
        self.write_list("big.txt", &list, 361);
        race(21, both("a 1 GB list", commands, "run big.txt --days 0", floor.count()));
        race(21, both("10,000 lists", commands, "batch lists", self.write_lists().1));
        race(9, both("a table of q and r", commands, "run pairs.csv --days 0 --threads 2", self.write_pairs()));
        race(9, both("200,000 short lists", commands, "batch short --format csv", self.write_short_lists()));
        println!("  {commit} alone, as in the parts `memory` and `crowded`");
        self.memory_of(&old_command.to_string_lossy());
        self.crowded_of(&old_command.to_string_lossy());
    }
}
