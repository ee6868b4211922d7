//! What must hold alike on Linux, Windows and macOS, where each needs its own means.

use std::fs::{self, File};
use std::io::Seek;
use std::process::Stdio;

use assert_cmd::assert::OutputAssertExt;
use predicates::str::contains;

use crate::Folder;
use crate::support::gzip;

#[test]
fn a_folders_files_have_the_same_names_and_order_on_every_system() {
    let folder = Folder::new();
    // The digit and the capital lie between `/` and `\`.
    let names = ["lists/a-1", "lists/a/b", "lists/a/x10", "lists/a1", "lists/aB/c", "lists/a_"];
    names.iter().for_each(|name| folder.write(name, "e"));
    let rows = names.map(|name| format!("{name}: Day 0: 1\n"));
    for searched in ["lists", "lists/"] {
        folder.run(&format!("batch {searched} -d 0")).success().stdout(rows.concat());
    }
    folder.run("batch lists -d 0 --shard 1/3").success().stdout([0, 3].map(|row| &*rows[row]).concat());
}

#[test]
fn an_output_is_told_from_an_input_by_identity_and_not_by_name() {
    let folder = Folder::new();
    let content = folder.read("tiles.txt");
    let link = folder.path("link.svg");
    fs::hard_link(folder.path("tiles.txt"), &link).unwrap();
    let mut redirected_input = folder.command("run - --plot link.svg");
    redirected_input.stdin(File::open(folder.path("tiles.txt")).unwrap());
    let mut redirected_output = folder.command("run tiles.txt");
    redirected_output.stdout(File::options().read(true).append(true).open(&link).unwrap());
    let named = ["batch tiles.txt -o link.svg", "render tiles.txt -o link.svg"].map(|named| folder.command(named));
    for mut command in named.into_iter().chain([redirected_input, redirected_output]) {
        command.assert().code(2).stderr(contains("would overwrite the input"));
    }
    assert_eq!(folder.read("tiles.txt"), content);
}

#[test]
fn peak_memory_is_known() {
    let output = Folder::new().command("run tiles.txt --stats=json").output().unwrap();
    let stats: serde_json::Value = serde_json::from_slice(&output.stderr).unwrap();
    assert!((1 << 20..1 << 30).contains(&stats["peak_memory_bytes"].as_u64().unwrap()), "{stats}");
}

#[cfg(windows)]
#[test]
fn wildcards_are_expanded() {
    let folder = Folder::new();
    folder.write("a.txt", "e");
    folder.write("b.rle", "");
    folder.run("batch *.txt -d 0").success().stdout("a.txt: Day 0: 1\ntiles.txt: Day 0: 10\n");
}

#[test]
fn a_file_on_standard_input_that_shrinks_is_an_error() {
    let folder = Folder::new();
    // This decompresses to ten gigabytes, so that the run is still reading when it is cut.
    folder.write("long.gz", gzip(&b"e\n".repeat(1 << 20)).repeat(5000));
    let mut file = File::options().read(true).write(true).open(folder.path("long.gz")).unwrap();
    let mut command = folder.command("run -");
    command.stdin(file.try_clone().unwrap()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut run = command.spawn().unwrap();
    // The two handles share their position.
    while file.stream_position().unwrap() == 0 && run.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    file.set_len(0).unwrap();
    run.wait_with_output().unwrap().assert().code(1).stdout("").stderr(contains("the file shrank while it was read"));
}
