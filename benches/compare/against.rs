//! This build against that of any commit, taking turns.

use std::path::{Path, PathBuf};
use std::process::Command;

use hexfloor::black_tiles;

use crate::race::{Bench, Case, HEXFLOOR, case};
use crate::report_memory;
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
        let one_thread = [100, 300, 1000, 3000].map(|day| (day, 1));
        for (kernel, (day, threads)) in
            itertools::iproduct!(["auto", "avx2", "portable"], one_thread.into_iter().chain([(3000, 2)]))
        {
            if kernel != "auto" && threads > 1
                || hexfloor::Kernel::available().all(|other| kernel != other.name() && kernel != "auto")
            {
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
        let day_12_000 = black_tiles(self.path("tiles.txt"), 12_000).unwrap();
        for (day, black, kernel, rounds) in [
            (6000, known_count(6000), "portable", 11),
            (12_000, day_12_000, "auto", 11),
            (20_000, known_count(20_000), "auto", 3),
        ] {
            let arguments = format!("run tiles.txt --days {day} --threads 1 --kernel {kernel} --stats=json");
            race(rounds, both(&format!("the example, day {day}, {kernel}"), commands, &arguments, black))
                .iter()
                .for_each(report_memory);
        }
        let (list, floor) = random_list(1, 100_000);
        self.write_list("big.txt", &list, 361);
        race(21, both("a 1 GB list", commands, "run big.txt --days 0", floor.count()));
        race(21, both("10,000 lists", commands, "batch lists", self.write_lists().1));
    }
}
