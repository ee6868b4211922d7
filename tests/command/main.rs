//! The command, as a user runs it.

mod batch;
mod bench;
mod checkpoint;
mod early_end;
mod evidence;
mod gpu;
mod groups;
mod journal;
#[cfg(target_os = "linux")]
mod limits;
mod nightly;
mod others;
#[cfg(unix)]
mod output_check;
#[cfg(unix)]
mod outputs;
mod parts;
mod run;
#[cfg(target_os = "linux")]
mod signals;
#[path = "../support/mod.rs"]
mod support;
mod systems;
mod time_limit;

use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::Assert;
use predicates::str::contains;

/// A scratch folder that holds the example as `tiles.txt`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        std::fs::copy(support::EXAMPLE, folder.path("tiles.txt")).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// `arguments` are separated by spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hexfloor"));
        command.current_dir(self.0.path()).args(arguments.split_terminator(' '));
        command
    }

    /// The command, started by a shell after `prelude`.
    #[cfg(unix)]
    fn after(&self, prelude: &str, arguments: &str) -> Command {
        let mut command = Command::new("sh");
        command.current_dir(self.0.path()).args([
            "-c",
            &format!("{prelude}; exec \"$0\" {arguments}"),
            env!("CARGO_BIN_EXE_hexfloor"),
        ]);
        command
    }

    #[cfg(unix)]
    fn names(&self) -> Vec<String> {
        let names = self.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        itertools::sorted(names).collect()
    }

    fn run(&self, arguments: &str) -> Assert {
        self.run_with_input(arguments, "")
    }

    fn run_with_input(&self, arguments: &str, input: impl Into<Vec<u8>>) -> Assert {
        assert_cmd::Command::from_std(self.command(arguments)).write_stdin(input).assert()
    }

    #[track_caller]
    fn output(&self, arguments: &str) -> String {
        self.output_with_status(0, arguments)
    }

    #[track_caller]
    fn output_with_status(&self, code: i32, arguments: &str) -> String {
        String::from_utf8(self.run(arguments).code(code).get_output().stdout.clone()).unwrap()
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Vec<serde_json::Value> {
        self.output(arguments).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Checks that nothing is printed but an error that holds `cause`.
    #[track_caller]
    fn refuses(&self, arguments: &str, code: i32, cause: &str) {
        self.run(arguments).code(code).stdout("").stderr(contains(cause));
    }
}

fn said(run: &Assert) -> String {
    String::from_utf8_lossy(&run.get_output().stderr).into_owned()
}

fn stats_of(run: &Assert) -> serde_json::Value {
    serde_json::from_str(said(run).lines().last().unwrap()).unwrap()
}

#[track_caller]
fn assert_stints_add_up(stats: &serde_json::Value, number: usize) {
    let stints = stats["stints"].as_array().unwrap();
    let firsts = stints.iter().map(|stint| &stint["first_day"]).chain([&stats["day"]]);
    let lasts = [&stats["start_day"]].into_iter().chain(stints.iter().map(|stint| &stint["last_day"]));
    assert!(stints.len() == number && firsts.eq(lasts), "{stats}");
    for key in ["seconds", "cpu_seconds", "cell_updates"] {
        let sum: f64 = stints.iter().map(|stint| stint[key].as_f64().unwrap()).sum();
        assert!((sum - stats[format!("total_{key}")].as_f64().unwrap()).abs() < 1e-6, "{key}: {stats}");
    }
}

#[test]
fn the_manuals_examples_run() {
    let folder = Folder::new();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = ["data", "data/lists"].into_iter().flat_map(|folder| root.join(folder).read_dir().unwrap());
    let data: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
    for page in ["README", "docs/solve-and-draw", "docs/long-runs", "docs/batches", "docs/commands"] {
        let text = std::fs::read_to_string(root.join(format!("{page}.md"))).unwrap();
        assert!(text.contains("```console"));
        let name = page.trim_start_matches("docs/");
        folder.write(&format!("{name}.md"), text);
        // trycmd runs a page's commands in the folder that is named after it.
        for file in &data {
            let below_root = file.strip_prefix(root).unwrap().display();
            folder.write(&format!("{name}.in/{below_root}"), std::fs::read(file).unwrap());
        }
    }
    trycmd::TestCases::new()
        .register_bin("hexfloor", PathBuf::from(env!("CARGO_BIN_EXE_hexfloor")))
        .case(folder.path("*.md"))
        .run();
}
