//! Every pair of an output and another input or output.

use std::fs;
use std::os::unix::fs::symlink;

use assert_cmd::assert::OutputAssertExt;
use itertools::{Itertools, iproduct};
use predicates::prelude::PredicateBooleanExt;
use predicates::str::contains;

use crate::Folder;

/// An output's label, how it is given, and the extension that it needs. `@` stands for its name without that.
type Output = (&'static str, &'static str, &'static str);

const PRINTED: Output = ("standard output", ">> @5.log", "log");
const CHECKPOINT: Output = ("--checkpoint", "--checkpoint @5.run", "run");
const SNAPSHOTS: [Output; 2] = [("--save", "--save @5.hexf", "hexf"), ("--save-each", "--save-each @{day}.rle", "rle")];
const LOSSY: [Output; 5] = [
    ("--save", "--save @5.txt", "txt"),
    ("--save-each", "--save-each @{day}.csv", "csv"),
    ("--save", "--save @5.csv.gz", "csv.gz"),
    ("--plot", "--plot @5.svg", "svg"),
    PRINTED,
];

/// Commands of one output, whose input is `IN`.
const OTHERS: [(&str, Output); 7] = [
    ("render IN", ("--output", "-o @5.png", "png")),
    ("batch IN", ("--output", "-o @5.csv", "csv")),
    ("batch IN", PRINTED),
    ("bench IN", ("--plot", "--plot @5.svg", "svg")),
    ("bench IN", PRINTED),
    ("estimate IN", PRINTED),
    ("info IN", PRINTED),
];

/// Ways for `output` to lead to the file `target`: by links, by its name and by another spelling of that.
fn ways_to(folder: &Folder, target: &str, (_, given, extension): Output) -> Vec<String> {
    let [soft, hard] = ["soft5", "hard5"].map(|name| folder.path(&format!("{name}.{extension}")));
    let _ = (fs::remove_file(&soft), fs::remove_file(&hard), fs::create_dir(folder.path("sub")));
    symlink(target, soft).unwrap();
    let mut names = vec!["soft"];
    if fs::hard_link(folder.path(target), hard).is_ok() {
        names.push("hard");
    }
    if target == format!("file5.{extension}") {
        names.extend(["file", "sub/../file"]);
    }
    names.into_iter().map(|name| given.replace('@', name)).collect()
}

#[track_caller]
fn assert_refused(folder: &Folder, command: &str, [first, second]: [&str; 2], target: &str) {
    let before = fs::read(folder.path(target)).ok();
    let refusal = folder.after(":", command).assert().append_context("command", command.to_owned());
    refusal.code(2).stdout("").stderr(contains(first).and(contains(second)));
    // The shell makes the file that it redirects to.
    assert_eq!(fs::read(folder.path(target)).unwrap_or_default(), before.unwrap_or_default(), "{command}");
}

#[test]
fn no_two_outputs_are_one_file() {
    let outputs = LOSSY.into_iter().chain(SNAPSHOTS).chain([CHECKPOINT]);
    for (first, second) in outputs.clone().cartesian_product(outputs).filter(|(first, second)| first.0 != second.0) {
        for exists in [false, true] {
            let folder = Folder::new();
            let target = format!("file5.{}", first.2);
            if exists {
                folder.write(&target, "old");
            }
            for way in ways_to(&folder, &target, second) {
                let command = format!("run tiles.txt -d 5,9 {} {way}", first.1.replace('@', "file"));
                assert_refused(&folder, &command, [first.0, second.0], &target);
            }
        }
    }
    let folder = Folder::new();
    symlink("9.rle", folder.path("5.rle")).unwrap();
    folder.refuses("run tiles.txt -d 5,9 --save-each {day}.rle", 2, "another day of --save-each");
}

#[test]
fn an_input_is_replaced_only_by_what_keeps_its_day_and_rule() {
    let runs = iproduct!(["run IN -d 5,9", "run - -d 5,9 < IN"], LOSSY);
    for (command, output) in runs.chain(OTHERS) {
        let folder = Folder::new();
        let target = format!("file5.{}", output.2);
        folder.write(&target, folder.read("tiles.txt"));
        for way in ways_to(&folder, &target, output) {
            let command = format!("{} {way}", command.replace("IN", &target));
            assert_refused(&folder, &command, [output.0, "would overwrite the input"], &target);
        }
    }
    for output in SNAPSHOTS {
        let folder = Folder::new();
        let target = format!("file5.{}", output.2);
        folder.write(&target, folder.read("tiles.txt"));
        for way in ways_to(&folder, &target, output) {
            folder.run(&format!("run {target} -d 5 {way}")).success().stdout("23\n");
        }
    }
}

#[test]
fn a_checkpoint_is_replaced_only_by_its_own_run() {
    let runs = iproduct!(["run tiles.txt -d 5,9", "run IN -d 50"], LOSSY.into_iter().chain(SNAPSHOTS));
    let generators = [
        ("generate", ("--output", "-o @5.txt", "txt")),
        ("generate --soup 8x8", ("--output", "-o @5.hexf", "hexf")),
        ("batch tiles.txt", ("--output", "-o @5.csv", "csv")),
        ("render tiles.txt", ("--output", "-o @5.png", "png")),
    ];
    let printers = ["batch tiles.txt", "generate", "info tiles.txt", "completions bash"].map(|it| (it, PRINTED));
    let reaches_it = |&(command, output): &(&str, Output)| !command.contains("IN") || output.0 != "--save-each";
    for (command, output) in runs.chain(generators).chain(printers).filter(reaches_it) {
        let folder = Folder::new();
        let target = format!("file5.{}", output.2);
        folder.run(&format!("run tiles.txt -d 30 --checkpoint {target}")).success();
        for way in ways_to(&folder, &target, output) {
            let command = format!("{} {way}", command.replace("IN", &target));
            assert_refused(&folder, &command, [output.0, " would "], &target);
        }
    }
}

#[test]
fn not_even_a_refusal_is_written_into_a_checkpoint_or_an_input() {
    let folder = Folder::new();
    folder.run("run tiles.txt -d 30 --checkpoint run").success();
    let before = [folder.read("run"), folder.read("tiles.txt")];
    for command in ["run tiles.txt >> run 2>&1", "run missing 2>> run", "run tiles.txt 2>> tiles.txt"] {
        folder.after(":", command).assert().code(2);
    }
    folder.after(":", "batch tiles.txt 2>> tiles.txt").assert().code(2);
    assert_eq!([folder.read("run"), folder.read("tiles.txt")], before);
    folder.after(":", "run tiles.txt --stats > log 2>&1").assert().success();
}

#[test]
fn a_stream_that_is_named_as_an_output_keeps_what_its_file_had() {
    let folder = Folder::new();
    folder.write("all.csv", "old\n");
    for output in ["/dev/stdout >> all.csv", "/dev/fd/3 3>> all.csv"] {
        folder.after(":", &format!("batch tiles.txt -o {output}")).assert().success();
    }
    folder.after(":", "generate -o /dev/stdout >> all.csv").assert().code(2);
    folder.after(":", "batch tiles.txt -o all.csv >> all.csv").assert().code(2);
    assert_eq!(folder.read("all.csv"), b"old\ntiles.txt: Day 100: 2208\ntiles.txt: Day 100: 2208\n");
    assert_eq!(folder.names(), ["all.csv", "tiles.txt"]);
}
