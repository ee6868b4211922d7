//! This build against that of any commit, taking turns.

use std::path::{Path, PathBuf};
use std::process::Command;

use hexfloor::Kernel;
use itertools::{Itertools, iproduct};

use crate::race::{Bench, HEXFLOOR, case};
use crate::support::random_list;

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Builds the command of `commit` below the target folder.
fn build(commit: &str) -> PathBuf {
    let git = |arguments: &[&str]| succeed(Command::new("git").current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments));
    let hash = git(&["rev-parse", "--verify", "--end-of-options", &format!("{commit}^{{commit}}")]);
    let tree = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&hash);
    if !tree.join("Cargo.toml").exists() {
        std::fs::create_dir_all(&tree).unwrap();
        git(&["archive", "--output", &tree.join("tree.tar").to_string_lossy(), &hash]);
        succeed(Command::new("tar").current_dir(&tree).args(["-xf", "tree.tar"]));
    }
    let arguments = "build --release --locked --target-dir target --bin hexfloor";
    succeed(Command::new(env!("CARGO")).current_dir(&tree).args(arguments.split(' ')));
    tree.join("target/release/hexfloor")
}

impl Bench {
    pub fn against(&self, commit: &str) {
        let old = build(commit).to_string_lossy().into_owned();
        let avx2 = Kernel::available().find(|&kernel| kernel == Kernel::Avx2);
        let vectors = if avx2.is_some() { "auto,avx2" } else { "auto" };
        for cases in [
            format!("--days 100,300,1000,3000 --kernel {vectors},portable --threads 1,2"),
            format!("--days 20000 --kernel {vectors} --threads 1,2 --repeats 9"),
        ] {
            let mut bench = Command::new(HEXFLOOR);
            println!(
                "{}",
                succeed(bench.args(["bench", "--against", &old, "--fail-on", "count"]).args(cases.split(' ')))
            );
        }

        // `bench` times only the simulation, so reading and batches are timed as whole processes.
        let race = |rounds: usize, name: &str, arguments: &str, black: u64| {
            let sides = [(commit, old.as_str()), ("this", HEXFLOOR)];
            let cases = sides.map(|(side, program)| case(&format!("{name}: {side}"), program, arguments, black));
            let times = self.race(rounds, cases.into());
            println!("{name}: {:.2}x as fast", times[0].seconds / times[1].seconds);
        };
        let (list, floor) = random_list(1, 100_000);
        self.write_list("big.txt", &list, 361);
        race(21, "a 1 GB list", "run big.txt --days 0", floor.count());
        race(9, "a table of q and r", "run pairs.csv --days 0 --threads 2", self.write_pairs());
        race(9, "200,000 short lists", "batch short --format csv", self.write_short_lists());
        let kernels = [hexfloor::Options::default().check().unwrap()].into_iter().chain(avx2).dedup().collect_vec();
        for (work, kernel) in iproduct!(&self.write_workloads(), &kernels) {
            let arguments = format!("{} --threads 2 --kernel {kernel}", work.arguments);
            race(5, &format!("{}, {kernel}", work.name), &arguments, work.last_count);
        }
        println!("\n{commit} alone, as in the parts `memory` and `crowded`:\n");
        self.memory_of(&old);
        self.crowded_of(&old);
    }
}
