//! `--time-limit`, on a floor that never repeats.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use assert_cmd::assert::OutputAssertExt;
use predicates::str::contains;

use crate::Folder;
use crate::support::{on_day, soup};

fn folder_with_soup() -> Folder {
    let folder = Folder::new();
    soup(256, 256, 1, "B2/S12H:T256,256").save(folder.path("soup.rle"), &Default::default()).unwrap();
    folder.write("dies.txt", "e\n");
    folder
}

#[test]
fn a_batch_names_the_floor_that_holds_it_up_and_goes_on_after_the_limit() {
    let folder = folder_with_soup();
    let batch = "batch soup.rle dies.txt -d 1e18 -o out.txt --resume";
    let run = folder.run(&format!("{batch} --time-limit 2500ms --progress lines")).code(1);
    run.stderr(contains("0 of 2 files, waiting for soup.rle on day "));
    let rows = String::from_utf8(folder.read("out.txt")).unwrap();
    assert!(rows.starts_with("soup.rle: error: the time limit was reached on day "), "{rows}");
    assert!(rows.ends_with("(--time-limit sets the limit)\ndies.txt: Day 1000000000000000000: 0\n"), "{rows}");
    folder.run(&format!("{batch} --time-limit 2s")).code(1).stderr(contains("the journal had 2 of 2"));
    assert_eq!(folder.read("out.txt"), rows.as_bytes());
    folder.run(&format!("{batch} --time-limit 50ms --retry-failed")).code(1).stderr(contains("the journal had 1 of 2"));
    folder.run(&format!("{batch} --time-limit 2600ms")).code(1).stderr(contains("the journal had 1 of 2"));
    folder.run(&format!("{batch} --time-limit 0s")).code(2);
}

#[test]
fn a_row_is_written_although_the_next_floor_never_ends() {
    let folder = folder_with_soup();
    let mut child =
        folder.command("batch dies.txt soup.rle -d 1e18 --time-limit 1m").stdout(Stdio::piped()).spawn().unwrap();
    let row = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let is_running = child.try_wait().unwrap().is_none();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(is_running && row.starts_with("dies.txt: Day"));
}

#[test]
fn a_run_saves_prints_what_it_has_and_exits_with_124() {
    let folder = folder_with_soup();
    let run = folder.run("run soup.rle -d 0,1e18 --time-limit 500ms --checkpoint run.hexf --stats=json").code(124);
    let start = soup(256, 256, 1, "B2/S12H:T256,256");
    let run = run.stdout(format!("Day 0: {}\n", start.floor.count()));
    let saved = hexfloor::State::load(folder.path("run.hexf"), &Default::default()).unwrap();
    assert!(saved.day > 0 && saved == on_day(start, saved.day));

    let said = String::from_utf8_lossy(&run.get_output().stderr).into_owned();
    assert!(said.starts_with(&format!("the time limit was reached on day {}; the same command", saved.day)), "{said}");
    let stats: serde_json::Value = serde_json::from_str(said.lines().last().unwrap()).unwrap();
    assert!(stats["interrupted"] == true && stats["day"] == saved.day);
    folder.run("run tiles.txt --time-limit 1h").success().stdout("2208\n");
}

#[test]
fn the_time_limit_ends_a_run_whose_input_does_not_end() {
    let folder = Folder::new();
    for is_stalled in [false, true] {
        let mut command = folder.command("run - --time-limit 100ms");
        let mut run = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut input = run.stdin.take().unwrap();
        while !is_stalled && input.write_all(&b"e\n".repeat(1000)).is_ok() {}
        run.wait_with_output().unwrap().assert().code(124).stderr(contains("while reading standard input"));
    }
}
