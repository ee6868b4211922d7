//! An output never destroys anything.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use assert_cmd::assert::OutputAssertExt;
use predicates::str::contains;

use crate::Folder;

#[test]
fn an_output_that_is_also_an_input_is_refused() {
    for content in ["esew\nnwx\n", "x = 1, y = 1\no!", "e\ne", "Survey: Day 3\nq,r\n1,2\n", "file,day,black,error\n"] {
        let folder = Folder::new();
        folder.write("lists/in.svg", content);
        symlink("lists/in.svg", folder.path("soft.svg")).unwrap();
        fs::hard_link(folder.path("lists/in.svg"), folder.path("hard.svg")).unwrap();
        for (input, output) in
            itertools::iproduct!(["lists/in.svg", "soft.svg"], ["lists/in.svg", "soft.svg", "hard.svg"])
        {
            for command in [
                format!("batch {input} -o {output}"),
                format!("batch tiles.txt lists -o {output} --shard 0/2 --resume"),
                format!("batch --files-from {input} -o {output}"),
                format!("batch --files-from - -o {output} < {input}"),
                format!("batch {input} >> {output}"),
                format!("batch lists >> {output}"),
                format!("run {input} --plot {output}"),
                format!("run - --plot {output} < {input}"),
                format!("run {input} >> {output}"),
                format!("render {input} -o {output}"),
                format!("bench {input} >> {output}"),
            ] {
                folder.after(":", &command).assert().code(2).stderr(contains("would overwrite the "));
            }
        }
        assert_eq!(folder.read("lists/in.svg"), content.as_bytes());
    }
}

#[test]
fn a_batch_may_replace_its_own_table_and_a_run_its_own_input() {
    let folder = Folder::new();
    for format in ["csv", "jsonl", "text", "text"] {
        folder.run(&format!("batch . -o out --format {format}")).success();
    }
    folder.after(":", "batch . > out").assert().success();
    assert_eq!(folder.read("out"), b"./tiles.txt: Day 100: 2208\n");
    for file in ["own.rle", "own.hexf"] {
        folder.run(&format!("run tiles.txt --days 40 --save {file}")).success();
        for _ in 0..2 {
            folder.run(&format!("run {file} --save {file}")).success().stdout("2208\n");
        }
    }
}

#[test]
fn a_batchs_own_table_is_passed_over_only_where_a_search_finds_it() {
    let folder = Folder::new();
    folder.run("batch . -o out").success();
    folder.refuses("batch tiles.txt out -o out", 2, "would overwrite the input");
    folder.run_with_input("batch --files-from - -o out", "tiles.txt\nout\n").code(2);
    folder.refuses("batch new -o new", 2, "would overwrite the input");
    assert_eq!(folder.read("out"), b"./tiles.txt: Day 100: 2208\n");

    // A batch that has left a file as it was has not made it its own.
    folder.refuses("batch missing -o tiles.txt", 1, "stays as it was");
    folder.refuses("batch . -o tiles.txt", 2, "would overwrite the input");
}

#[test]
fn a_search_enters_each_folder_once() {
    let folder = Folder::new();
    for (from, to) in itertools::iproduct!(0..4, 0..4) {
        for top in ["lists", "elsewhere"] {
            folder.write(&format!("{top}/{from}/a.txt"), "e");
            symlink(format!("../{to}"), folder.path(&format!("{top}/{from}/to-{to}"))).unwrap();
        }
    }
    symlink("../elsewhere/0", folder.path("lists/out")).unwrap();
    let rows = folder.output("batch lists -d 0");
    assert!(rows.starts_with("lists/0/a.txt: Day 0: 1\nlists/1/a.txt") && rows.lines().count() == 8, "{rows}");
}

#[test]
fn a_lock_can_be_opened_by_all_who_share_its_folder() {
    let folder = Folder::new();
    fs::set_permissions(folder.path(""), Permissions::from_mode(0o770)).unwrap();
    let (days, options) = ("1".parse().unwrap(), Default::default());
    let _held = hexfloor::Checkpoint::open(folder.path("run"), Default::default(), &days, &options).unwrap();
    assert_eq!(folder.path(".run.lock").metadata().unwrap().permissions().mode() & 0o777, 0o660);
}

#[test]
fn a_dangling_link_is_written_through() {
    let folder = Folder::new();
    for (option, link, target) in [("--save", "a.hexf", "b"), ("--checkpoint", "c", "d")] {
        symlink(target, folder.path(link)).unwrap();
        folder.run(&format!("run tiles.txt {option} {link}")).success();
        assert!(
            folder.path(link).is_symlink() && folder.path(target).metadata().unwrap().permissions().mode() & 0o111 == 0
        );
        folder.run(&format!("run {target}")).stdout("2208\n");
    }
    symlink("e.hexf", folder.path("e")).unwrap();
    folder.refuses("run tiles.txt --checkpoint e --save e.hexf", 2, "of its own");
}

#[test]
fn what_cannot_be_replaced_is_refused_before_the_run() {
    let folder = Folder::new();
    for name in ["kept.hexf", "kept.svg"] {
        folder.write(name, "kept");
        fs::set_permissions(folder.path(name), Permissions::from_mode(0o444)).unwrap();
    }
    for arguments in [
        "run --save kept.hexf",
        "run --checkpoint kept.hexf",
        "run --plot kept.svg",
        "render -o kept.svg",
        "batch -o kept.svg",
    ] {
        folder.refuses(&format!("{arguments} tiles.txt"), 1, "read-only");
    }
    assert_eq!([folder.read("kept.hexf"), folder.read("kept.svg")], [b"kept"; 2]);
    folder.refuses(&format!("run tiles.txt --save {}.hexf", "x".repeat(251)), 1, "too long");
    folder.run(&format!("run tiles.txt --save {}.hexf", "x".repeat(250))).success();
    folder.run(&format!("run tiles.txt --checkpoint {}", "x".repeat(247))).success();
}

#[test]
fn a_loop_of_links_is_named() {
    let folder = Folder::new();
    folder.write("lists/a.txt", "e");
    symlink("loop.rle", folder.path("loop.rle")).unwrap();
    symlink("..", folder.path("lists/again")).unwrap();
    folder.refuses("run loop.rle", 1, "loop of symbolic links");
    folder.refuses("run tiles.txt --save loop.rle", 1, "loop of symbolic links");
    folder.run("batch lists").code(1).stdout(contains("lists/again: error: this is a loop of symbolic links"));
}

/// The file that the error says holds the floor.
fn rescued(assert: assert_cmd::assert::Assert) -> String {
    let stderr = String::from_utf8(assert.code(1).get_output().stderr.clone()).unwrap();
    stderr.trim_end().rsplit_once(" is safe in ").unwrap_or_else(|| panic!("{stderr}")).1.to_owned()
}

#[test]
fn a_floor_that_is_refused_only_afterwards_is_rescued() {
    let folder = Folder::new();
    folder.write("far.rle", "#CXRLE Pos=3000000000,0\nx = 2, y = 1, rule = B2/S12H\n2o!");
    let snapshot = rescued(folder.run("run far.rle --days 30 --save far.txt --plot far.svg"));
    assert_eq!(folder.output(&format!("run {snapshot} --days 40")), folder.output("run far.rle --days 40"));
    assert_eq!(folder.names(), ["far.rle", "far.svg", &snapshot, "tiles.txt"]);
}

#[test]
fn a_checkpoint_that_fails_does_not_keep_the_floor_from_being_saved() {
    let folder = Folder::new();
    // With all its counts the checkpoint is over the limit, and the floor alone is not.
    let run = |more: &str| {
        folder
            .after("ulimit -f 16", &format!("run pair.txt --rule B2/SH --days 0..5000 --checkpoint run {more}"))
            .assert()
    };
    folder.write("pair.txt", "e\new\n");
    assert_eq!(rescued(run("--save pair.rle")), "pair.rle");
    let snapshot = rescued(run(""));
    assert_eq!(folder.names(), [&snapshot, "pair.rle", "pair.txt", "tiles.txt"]);
    for file in ["pair.rle", &snapshot] {
        assert_eq!(hexfloor::State::load(folder.path(file), &Default::default()).unwrap().day, 5000);
    }
}

#[test]
fn a_replaced_file_keeps_its_permissions() {
    let folder = Folder::new();
    folder.write("private.rle", "");
    fs::set_permissions(folder.path("private.rle"), Permissions::from_mode(0o640)).unwrap();
    folder.run("run tiles.txt --save private.rle").success();
    assert_eq!(folder.path("private.rle").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
