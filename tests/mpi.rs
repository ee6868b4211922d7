//! The command under the real `mpirun`: `cargo test --features mpi --test mpi`. It needs Open MPI.

mod support;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use assert_cmd::assert::{Assert, OutputAssertExt};
use predicates::str::contains;
use support::*;

const HEXFLOOR: &str = env!("CARGO_BIN_EXE_hexfloor");

/// A scratch folder with the example as `tiles.txt`.
struct Job(tempfile::TempDir);

impl Job {
    fn new() -> Job {
        let job = Job(tempfile::tempdir().unwrap());
        std::fs::copy(EXAMPLE, job.path("tiles.txt")).unwrap();
        job
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn has_drafts(&self) -> bool {
        self.path("").read_dir().unwrap().any(|entry| entry.unwrap().file_name().to_string_lossy().contains("draft"))
    }

    /// Each rank runs `script` in a shell, where `$H` is the command and `$R` the rank.
    fn mpirun(&self, ranks: usize, script: &str) -> Command {
        let mut command = Command::new("mpirun");
        command.current_dir(&self.0).env("H", HEXFLOOR).stdin(Stdio::null()).args(MPIRUN.split(' '));
        command.args([
            "--timeout",
            "200",
            "-n",
            &ranks.to_string(),
            "sh",
            "-c",
            &format!("R=$OMPI_COMM_WORLD_RANK; {script}"),
        ]);
        command
    }

    fn run(&self, ranks: usize, script: &str) -> Assert {
        self.mpirun(ranks, script).assert()
    }

    fn plain(&self, arguments: &str) -> Vec<u8> {
        Command::new(HEXFLOOR)
            .current_dir(&self.0)
            .args(arguments.split(' '))
            .assert()
            .success()
            .get_output()
            .stdout
            .clone()
    }

    /// Once it has printed `line`. Each rank's process number is in `pid-RANK`.
    fn start(&self, ranks: usize, arguments: &str, line: &str) -> Running {
        let mut command = self.mpirun(ranks, &format!("echo $$ > pid-$R; exec $H {arguments}"));
        let mut running = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        assert!(
            BufReader::new(running.0.stdout.as_mut().unwrap())
                .lines()
                .any(|printed| printed.unwrap().starts_with(line))
        );
        running
    }

    #[track_caller]
    fn refuses(&self, script: &str, code: i32, cause: &str) {
        let refused = self.run(3, script).code(code).stderr(contains(cause));
        assert_eq!(String::from_utf8_lossy(&refused.get_output().stderr).matches("error: ").count(), 1);
    }
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            kill("TERM", &self.0.id().to_string());
        }
        let _ = self.0.wait();
    }
}

fn kill(signal: &str, process: &str) {
    Command::new("sh").args(["-c", &format!("kill -{signal} {process}")]).assert().success();
}

#[track_caller]
fn wait_until(mut is_done: impl FnMut() -> bool) {
    assert!(
        std::iter::repeat_n(Duration::from_millis(5), 12_000).map(std::thread::sleep).any(|()| is_done()),
        "it hangs"
    );
}

#[test]
fn any_number_of_ranks_prints_and_saves_what_one_process_does() {
    let job = Job::new();
    soup(5000, 2000, 1, "B2o3/S12-mH:T5000,2000").save(job.path("torus.hexf"), &Default::default()).unwrap();
    spread(200, 1000, &[(0, 0), (1, 0), (3, 1)], "B2/S12H").save(job.path("groups.rle"), &Default::default()).unwrap();
    std::fs::write(job.path("row.rle"), "x = 0, y = 0, rule = B2/S12H\n9000000o!").unwrap();
    for arguments in ["tiles.txt -d 0..3000:250", "torus.hexf -d 0,1,99", "groups.rle -d 0..9", "row.rle -d 1,2"] {
        let expected = job.plain(&format!("run {arguments} --checkpoint plain --save plain.rle --plot plain.svg"));
        for ranks in [1, 2, 3, 7] {
            let script =
                format!("exec $H run {arguments} --mpi --checkpoint shared --save shared.rle --plot shared.svg");
            job.run(ranks, &script).success().stdout(expected.clone());
            assert!(
                checkpoint_at(job.path("shared")) == checkpoint_at(job.path("plain")),
                "{arguments} on {ranks} ranks"
            );
            for end in [".rle", ".svg"] {
                assert!(
                    job.read(&format!("shared{end}")) == job.read(&format!("plain{end}")),
                    "{arguments} on {ranks} ranks"
                );
            }
            std::fs::remove_file(job.path("shared")).unwrap();
        }
        std::fs::remove_file(job.path("plain")).unwrap();
    }
}

#[test]
fn ranks_may_have_different_kernels_and_each_reports() {
    let script = "K=auto; [ $R = 1 ] && K=portable; exec $H run tiles.txt -d 3000 --mpi --kernel $K --stats=json";
    let run = Job::new().run(2, script).success().stdout(format!("{}\n", known_count(3000)));
    let stats: serde_json::Value =
        serde_json::from_str(str::from_utf8(&run.get_output().stderr).unwrap().lines().last().unwrap()).unwrap();
    assert!(stats["ranks"][1]["kernel"] == "portable" && stats["ranks"][1]["share"].as_f64() > Some(0.3), "{stats}");
}

#[test]
fn after_a_rank_is_killed_other_ranks_finish_the_table() {
    let job = Job::new();
    let expected = job.plain("run tiles.txt -d 100,2500,6000 --save plain.hexf");
    for (victim, ranks_after) in [(0, 2), (2, 7)] {
        // Saving after every step makes it likely that the rank dies within a save.
        let endless =
            "run tiles.txt -d 100,2500,6000,1e6 --ignore-forecast --mpi --checkpoint run --checkpoint-every 0s";
        let mut running = job.start(3, endless, "Day 2500");
        kill("KILL", str::from_utf8(&job.read(&format!("pid-{victim}"))).unwrap());
        wait_until(|| running.0.try_wait().unwrap().is_some());
        job.run(ranks_after, "exec $H run tiles.txt -d 100,2500,6000 --mpi --checkpoint run")
            .success()
            .stdout(expected.clone())
            .stderr(contains("resuming"));
        std::fs::remove_file(job.path("run")).unwrap();
        assert!(!job.has_drafts());
    }
}

#[test]
fn sigusr1_takes_a_checkpoint_that_one_process_goes_on_from() {
    let job = Job::new();
    let running = job.start(2, "run tiles.txt -d 2500,1e6 --ignore-forecast --mpi --checkpoint run", "Day 2500");
    kill("USR1", &running.0.id().to_string());
    wait_until(|| job.path("run").exists());
    drop(running);
    let day = hexfloor::State::load(job.path("run"), &Default::default()).unwrap().day + 10;
    assert_eq!(
        job.plain(&format!("run tiles.txt -d 2500,{day} --checkpoint run")),
        job.plain(&format!("run tiles.txt -d 2500,{day}"))
    );
}

#[test]
fn sigterm_to_the_ranks_gives_a_checkpoint_and_status_143() {
    let job = Job::new();
    let mut running = job.start(3, "run tiles.txt -d 2500,1e6 --ignore-forecast --mpi --checkpoint run", "Day 2500");
    for rank in 0..3 {
        // The job may be over before the last rank hears of it.
        let process = String::from_utf8(job.read(&format!("pid-{rank}"))).unwrap();
        Command::new("sh").args(["-c", &format!("kill -TERM {process}")]).output().unwrap();
    }
    wait_until(|| running.0.try_wait().unwrap().is_some());
    assert_eq!(running.0.wait().unwrap().code(), Some(143));
    let saved = hexfloor::State::load(job.path("run"), &Default::default()).unwrap();
    assert!(saved.day >= 2500 && saved == on_day(example(), saved.day), "day {}", saved.day);
}

#[test]
fn digests_and_each_days_files_are_those_of_one_process() {
    let job = Job::new();
    let rows = job.plain("run tiles.txt -d 100,2500,3000 --digest --save-each plain-{day}.hexf");
    job.run(3, "exec $H run tiles.txt -d 100,2500,3000 --mpi --digest --save-each '{day}.hexf'").success().stdout(rows);
    for day in [100, 2500, 3000] {
        assert!(job.read(&format!("{day}.hexf")) == job.read(&format!("plain-{day}.hexf")));
    }
}

#[test]
fn the_time_limit_gives_a_checkpoint_and_status_124() {
    let job = Job::new();
    let run = job.run(2, "exec $H run tiles.txt -d 100,1e6 --ignore-forecast --mpi --checkpoint run --time-limit 2s");
    run.code(124).stdout("Day 100: 2208\n").stderr(contains("the time limit was reached on day"));
    let saved = hexfloor::State::load(job.path("run"), &Default::default()).unwrap();
    assert!(saved.day > 100 && saved == on_day(example(), saved.day), "day {}", saved.day);
}

#[test]
fn max_ends_well_on_either_limit_and_records_the_ranks() {
    let job = Job::new();
    for limit in ["--memory-limit 3M", "--time-limit 2s"] {
        let run =
            job.run(2, &format!("exec $H run tiles.txt -d 100,max --mpi --checkpoint run --save last.hexf {limit}"));
        let saved = hexfloor::State::load(job.path("last.hexf"), &Default::default()).unwrap();
        run.success().stdout(format!("Day 100: 2208\nDay {}: {}\n", saved.day, saved.floor.count()));
        assert!(saved == on_day(example(), saved.day) && saved == checkpoint_at(job.path("run")).0);
    }
    assert_eq!(String::from_utf8(job.plain("info run")).unwrap().matches("; ranks 2; ").count(), 2);
}

#[test]
fn a_failure_on_any_rank_ends_all_with_one_message() {
    let job = Job::new();
    std::fs::write(job.path("bad.txt"), "e\nnx\n").unwrap();
    job.refuses("exec $H run bad.txt --mpi", 1, "rank 0: bad.txt: line 2, column 2");
    job.refuses("exec $H run tiles.txt --mpi -d $((100 + R / 2))", 2, "rank 2: its arguments differ");
    let too_far = "exec $H run tiles.txt --mpi -d 1e5 --memory-limit 3M --ignore-forecast --checkpoint run";
    job.refuses(too_far, 1, "over the memory limit");
    let saved = hexfloor::State::load(job.path("run"), &Default::default()).unwrap();
    assert!(saved.day > 1500 && saved == on_day(example(), saved.day), "day {}", saved.day);
    job.refuses("exec $H run tiles.txt --mpi -d 1e9", 1, "the last day that would fit");
    // A limit on the size of files would also hit MPI's shared memory, so this job uses TCP.
    let full_disk = "export OMPI_MCA_btl=self,tcp PMIX_MCA_gds=hash; [ $R = 1 ] && ulimit -f 8";
    job.refuses(
        &format!("{full_disk}; TMPDIR=. exec $H run tiles.txt --mpi -d 8000 --save a.hexf"),
        1,
        "rank 1: a.hexf: File too large",
    );
    assert!(!job.path("a.hexf").exists() && !job.has_drafts());
}

#[test]
fn sharing_does_not_lose_a_repeat() {
    let job = Job::new();
    fleet(70).save(job.path("fleet.rle"), &Default::default()).unwrap();
    job.run(2, "exec $H run fleet.rle -d 1e9 --mpi").success().stdout(job.plain("run fleet.rle -d 1e9"));
}

#[test]
fn another_mpis_launcher_is_refused_and_standard_input_gets_advice() {
    let job = Job::new();
    let mut alone = Command::new(HEXFLOOR);
    alone.current_dir(&job.0).args(["run", "tiles.txt", "--mpi"]).envs([("PMI_SIZE", "3"), ("PMI_RANK", "0")]);
    alone.env("OMPI_MCA_ess_singleton_isolated", "1").env("OMPI_MCA_btl", "self");
    alone.assert().code(2).stderr(contains("the launcher has started 3 processes"));
    job.run(2, "exec $H run - --mpi < tiles.txt").stderr(contains("name a file"));
}

#[cfg(feature = "gpu")]
#[test]
fn ranks_on_gpus_give_the_same_counts_and_bytes() {
    let job = Job::new();
    soup(2000, 2000, 1, "B2/S12H").save(job.path("soup.hexf"), &Default::default()).unwrap();
    let counts = job.plain("run soup.hexf -d 0..200:9 --save plain.hexf");
    let run = job.run(2, "$H run soup.hexf -d 0..200:9 --mpi --kernel gpu --save shared.hexf --stats");
    run.success().stdout(counts).stderr(contains("gpu work:        8."));
    assert!(job.read("plain.hexf") == job.read("shared.hexf"));
}
