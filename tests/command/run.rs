use std::io::{BufRead, BufReader};
use std::process::Stdio;

use hexfloor::Kernel;
use predicates::str::contains;

use crate::Folder;

#[test]
fn prints_each_format() {
    let folder = Folder::new();
    for (arguments, output) in [
        ("", "2208\n"),
        ("--days 1e1 --threads 3 --kernel portable", "37\n"),
        ("--days 100,0..1", "Day 0: 10\nDay 1: 15\nDay 100: 2208\n"),
        ("--days 5..5", "Day 5: 23\n"),
        ("--days 10 --format csv", "day,black\n10,37\n"),
        ("--days 0..20:20 --format jsonl", "{\"day\":0,\"black\":10}\n{\"day\":20,\"black\":132}\n"),
        ("--days 1 --rule b/s0123456h", "10\n"),
    ] {
        folder.run(&format!("run tiles.txt {arguments}")).success().stdout(output).stderr("");
    }
    folder.run_with_input("run -", folder.read("tiles.txt")).success().stdout("2208\n");
    folder.run("run -").success().stdout("0\n").stderr(contains("empty"));
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    for (arguments, cause) in [
        ("--days 1,000", "1_000"),
        ("--threads 0", "from 1 to"),
        ("--rule B3/S23", "square-grid"),
        ("--save floor.png", ".hexf"),
        ("--plot growth.png", ".svg"),
        ("--rule B2/S3H --save floor.txt", ".hexf"),
        ("--checkpoint-every 1s", "--checkpoint"),
        ("--checkpoint a.hexf --save ./a.hexf", "of its own"),
        ("a\rb\u{9b}", "a\\x0db\\u{9b}"),
    ] {
        folder.refuses(&format!("run tiles.txt {arguments}"), 2, cause);
    }
}

#[test]
fn bad_input_and_failed_runs_exit_with_1() {
    let folder = Folder::new();
    folder.write("bad.txt", "esew\n\nnwwnxe\n");
    folder.refuses("run bad.txt", 1, "bad.txt: line 3, column 5: unexpected 'x'; expected `e` or `w` after `n`");
    folder.refuses("run bad.txt", 1, "\n  | nwwnxe\n  |     ^\n");
    folder.refuses("run missing\u{1b}.txt", 1, "missing\\x1b.txt");
    folder.refuses("run .", 1, "folder");
    for option in ["--save no/a.hexf", "--plot no/a.svg", "--checkpoint no/a"] {
        folder.refuses(&format!("run tiles.txt --days 0 {option}"), 1, "no/a");
    }
    let lacking =
        [Kernel::Neon, Kernel::Avx2].into_iter().find(|&kernel| Kernel::available().all(|other| other != kernel));
    folder.refuses(&format!("run tiles.txt --kernel {}", lacking.unwrap()), 1, "cannot run");
    folder.refuses("run tiles.txt --days 1e9", 1, "--ignore-forecast");
}

#[test]
fn a_saved_floor_goes_on_from_its_day() {
    let folder = Folder::new();
    for name in ["floor.hexf", "floor.rle.gz"] {
        folder.write(name, "to be replaced");
        folder.run(&format!("run tiles.txt --days 0,40 --save {name}")).success().stderr("");
        folder.run(&format!("run {name} --days 40,100")).success().stdout("Day 40: 406\nDay 100: 2208\n");
        folder.refuses(&format!("run {name} --days 39"), 1, "day 40");
    }
    folder.run("run tiles.txt --days 40 --save floor.txt").success().stderr(contains("day 40"));
    folder.run("run floor.txt --days 60").success().stdout("2208\n");
}

#[test]
fn stats_go_to_standard_error() {
    let folder = Folder::new();
    folder.run("run tiles.txt --stats").success().stdout("2208\n").stderr(contains("cell updates/s:"));
    folder.write("pair.txt", "e\new\n");
    let run =
        folder.run("run pair.txt --rule B2/SH --days 1e18 --kernel portable --stats=json").success().stdout("2\n");
    let stats: serde_json::Value = serde_json::from_slice(&run.get_output().stderr).unwrap();
    assert_eq!((&stats["period"], &stats["kernel"], &stats["threads"]), (&2.into(), &"portable".into(), &1.into()));
    assert_eq!(stats["extent"], serde_json::json!({"q_min": 0, "q_max": 1, "r_min": 0, "r_max": 0}));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = Folder::new();
    folder.write("lone.txt", "e");
    for arguments in [
        "run lone.txt --days 0..1e6",
        "run lone.txt --days 0..1e5 --save end.rle",
        "generate --lines 1e15",
        "batch lone.txt --days 0..1e5",
    ] {
        let mut child = folder.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]), "{arguments}");
    }
    assert!(folder.read("end.rle").starts_with(b"#CXRLE Pos=0,0 Gen=100000\n"));
}

#[test]
#[cfg(not(feature = "mpi"))]
fn a_build_without_mpi_says_how_to_get_one() {
    Folder::new().refuses("run tiles.txt --mpi", 2, "--features mpi");
    assert!(!Folder::new().output_with_status(0, "run --help").contains("--mpi"));
}
