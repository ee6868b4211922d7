use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use predicates::str::contains;

use crate::support::{example, on_day, soup};
use crate::{Folder, assert_stints_add_up, stats_of};

/// The last day is hours away, so a signal always arrives first.
const ENDLESS: &str = "run tiles.txt --days 10,100,1e6 --ignore-forecast --checkpoint run";

/// A process that does not outlive a failed test.
struct Running(Child);

impl Running {
    /// Once it has printed a line.
    fn start(mut command: Command) -> Running {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        assert!(BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap() > 0);
        Running(child)
    }

    fn send(&self, signal: &str) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{signal} {}", self.0.id())]).status().unwrap().success()
        );
    }

    fn status(&mut self) -> Option<i32> {
        wait_until(|| self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[track_caller]
fn wait_until(mut is_done: impl FnMut() -> bool) {
    let mut polls = std::iter::repeat_n(Duration::from_millis(5), 12_000).map(std::thread::sleep);
    assert!(polls.any(|()| is_done()), "it hangs");
}

fn saved_day(folder: &Folder) -> u64 {
    hexfloor::State::load(folder.path("run"), &Default::default()).unwrap().day
}

#[test]
fn signals_leave_a_checkpoint_that_goes_on_exactly() {
    for (signal, code) in [("INT", 130), ("TERM", 143), ("HUP", 129), ("XCPU", 152), ("USR2", 140), ("KILL", 0)] {
        let folder = Folder::new();
        // A test runner in the background, or under `nohup`, passes these on as ignored.
        if signal == "INT" && is_ignored_here(2) || signal == "HUP" && is_ignored_here(1) {
            continue;
        }
        let every = if signal == "KILL" { "0s" } else { "5m" };
        let mut running = Running::start(folder.command(&format!("{ENDLESS} --checkpoint-every {every}")));
        wait_until(|| signal != "KILL" || folder.path("run").exists());
        running.send(signal);
        assert_eq!(running.status().unwrap_or(0), code);

        let reached = saved_day(&folder);
        let days = format!("--days 10,100,{}", reached + 50);
        let resumed = folder.run(&format!("run tiles.txt {days} --checkpoint run"));
        resumed
            .success()
            .stdout(folder.output(&format!("run tiles.txt {days}")))
            .stderr(format!("resuming from day {reached}\n"));
        assert!(signal == "KILL" || folder.names() == ["run", "tiles.txt"]);
    }
}

#[test]
fn sigusr1_ends_no_command() {
    let folder = Folder::new();
    folder.write("lone.txt", "e");
    // Each prints more than a pipe holds, so it is still running when the signal comes.
    for arguments in ["run lone.txt -d 0..1e5", "batch lone.txt -d 0..1e5", "generate --lines 1e5"] {
        let mut running = Running::start(folder.command(arguments));
        running.send("USR1");
        std::io::copy(running.0.stdout.as_mut().unwrap(), &mut std::io::sink()).unwrap();
        assert_eq!(running.status(), Some(0), "{arguments}");
    }
}

fn is_ignored_here(signal: u32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
    u64::from_str_radix(mask.trim(), 16).unwrap() >> (signal - 1) & 1 == 1
}

#[test]
fn a_full_pipe_does_not_keep_it_from_saving_or_ending() {
    let folder = Folder::new();
    folder.write("pair.txt", "e\new\n");
    // Its last words go to the full pipe too.
    let mut running =
        Running::start(folder.after("exec 2>&1", "run pair.txt --rule B2/SH --days 0..1e6 --checkpoint run"));
    let waits = |pid: u32| std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap().contains(") S ");
    wait_until(|| waits(running.0.id()));
    running.send("USR1");
    wait_until(|| folder.path("run").exists());
    assert!(running.0.try_wait().unwrap().is_none());
    running.send("TERM");
    assert_eq!(running.status(), Some(143));
    assert!((1..1_000_000).contains(&saved_day(&folder)));
}

#[test]
fn an_ignored_signal_stays_ignored_and_a_checkpoint_stays_locked() {
    let folder = Folder::new();
    let mut running = Running::start(folder.after("trap '' HUP INT", ENDLESS));
    folder.write("other.txt", "e");
    folder.run("run other.txt --checkpoint run").code(1).stderr(contains("another run is using"));
    for signal in ["HUP", "INT", "USR1"] {
        running.send(signal);
    }
    wait_until(|| folder.path("run").exists());
    running.send("TERM");
    assert_eq!(running.status(), Some(143));
}

#[test]
fn a_signal_cuts_a_save_short_once_the_checkpoint_has_the_floor() {
    let folder = Folder::new();
    // As a list, these few tiles take 900 MB.
    folder.write("far.rle", "#CXRLE Pos=30000000,0\nx = 30, y = 1, rule = B2/S12H\n30o!");
    let mut running = Running::start(folder.command("run far.rle --days 0 --checkpoint run --save far.txt.gz"));
    wait_until(|| folder.path("run").exists());
    running.send("TERM");
    assert_eq!(running.status(), Some(143));
    assert_eq!(folder.names(), ["far.rle", "run", "tiles.txt"]);
}

#[test]
fn an_interrupted_run_gives_its_statistics_and_ends_as_it_would_without() {
    let folder = Folder::new();
    for (arguments, status) in [(ENDLESS, Some(143)), (ENDLESS.trim_end_matches(" --checkpoint run"), None)] {
        let mut running = Running::start(folder.after("exec 2>log", &format!("{arguments} --stats=json")));
        running.send("TERM");
        assert_eq!(running.status(), status);
        let log = String::from_utf8(folder.read("log")).unwrap();
        let stats: serde_json::Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
        assert!(stats["interrupted"] == true && stats["day"].as_u64() >= Some(10), "{log}");
    }
}

#[test]
fn a_run_that_is_killed_three_times_gives_the_counts_and_digests_of_an_unbroken_one() {
    let folder = Folder::new();
    soup(256, 256, 1, "B2/S12H:T256,256").save(folder.path("soup.rle"), &Default::default()).unwrap();
    let run = |last_day: u64| format!("run soup.rle --digest --days 0..{last_day}:100");
    let mut reached = 0;
    for _ in 0..3 {
        let command = folder.command(&format!("{} --checkpoint run --checkpoint-every 0s", run(100_000_000)));
        let mut running = Running::start(command);
        wait_until(|| folder.path("run").exists() && saved_day(&folder) > reached + 200);
        running.send("KILL");
        assert_eq!(running.status(), None);
        reached = saved_day(&folder);
    }
    let resumed = folder.run(&format!("{} --checkpoint run --stats=json", run(reached + 300))).success();
    assert_stints_add_up(&stats_of(&resumed), 4);
    resumed.stdout(folder.output(&run(reached + 300)));
}

#[test]
fn a_signal_keeps_the_floor_of_a_run_without_a_checkpoint() {
    for (days, is_rescued) in [("10,1e6", true), ("10,max", false)] {
        let folder = Folder::new();
        let arguments = format!("run tiles.txt --days {days} --ignore-forecast --save last.hexf");
        let mut running = Running::start(folder.command(&arguments));
        running.send("TERM");
        assert_eq!(running.status(), None);
        let [name, _input] = folder.names().try_into().unwrap();
        let saved = hexfloor::State::load(folder.path(&name), &Default::default()).unwrap();
        assert!(saved == on_day(example(), saved.day) && (name != "last.hexf") == is_rescued, "{name}");
    }
}
