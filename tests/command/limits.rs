//! Under any limit on the address space, a command answers or says that memory is short.

use std::collections::BTreeSet;

use Success::{Impossible, Prints, Writes};

use crate::Folder;
use crate::support::{fleet, known_count, spread};

/// What a success must leave.
#[derive(Clone, Copy)]
enum Success<'a> {
    /// The last line ends so.
    Prints(&'a str),
    /// This file, with something in it.
    Writes(&'a str),
    Impossible,
}

/// Runs under each limit, and returns the exit statuses.
fn sweep_the_limit(
    folder: &Folder,
    mebibytes: impl Iterator<Item = u64>,
    arguments: &str,
    success: Success<'_>,
) -> BTreeSet<i32> {
    let status = |mebibytes: u64| {
        let prelude = format!("rm -f run out.*; ulimit -v {}", mebibytes << 10);
        let output = folder.after(&prelude, arguments).output().unwrap();
        let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let has_succeeded = || match success {
            Prints(end) => stdout.trim_end().ends_with(end),
            Writes(name) => !folder.read(name).is_empty(),
            Impossible => false,
        };
        match output.status.code() {
            Some(0) => assert!(has_succeeded(), "{mebibytes} MiB: {stdout}"),
            Some(1) => assert!(stderr.contains("memory") || stdout.contains("memory"), "{mebibytes} MiB: {stderr}"),
            _ => panic!("{mebibytes} MiB: {}: {stderr}", output.status),
        }
        output.status.code().unwrap()
    };
    mebibytes.map(status).collect()
}

#[test]
fn many_small_groups() {
    let folder = Folder::new();
    spread(140, 1000, &[(0, 0), (1, 0)], "B2/S2H").save(folder.path("lattice.rle"), &Default::default()).unwrap();
    for arguments in ["run lattice.rle -d 2 --save out.hexf", "run lattice.rle -d 2 --memory-limit 1T --threads 8"] {
        assert_eq!(sweep_the_limit(&folder, (24..130).step_by(7), arguments, Prints("39200")), [0, 1].into());
    }
}

#[test]
fn every_command_while_parts_rest() {
    let folder = Folder::new();
    fleet(70).save(folder.path("fleet.rle"), &Default::default()).unwrap();
    for (arguments, success) in [
        ("run fleet.rle -d 9996 --checkpoint run --stats", Prints("58800")),
        ("run fleet.rle -d 9996 --save out.rle", Prints("58800")),
        ("batch fleet.rle -d 9996 --stats", Prints(" s)")),
        ("render fleet.rle -d 9996 --size 100 -o out.png", Writes("out.png")),
        ("render fleet.rle -d 9995,9996 --size 100 -o out.gif", Writes("out.gif")),
        ("estimate fleet.rle -d 96", Prints("MiB")),
        ("bench fleet.rle -d 96 --repeats 1 --kernel auto --threads 2 --format jsonl", Prints("Z\"}")),
        ("generate --soup 50000000x1 --density 0.1 -o out.hexf", Writes("out.hexf")),
    ] {
        let statuses = sweep_the_limit(&folder, [24, 32, 36, 40, 46, 54, 80].into_iter(), arguments, success);
        assert_eq!(statuses, [0, 1].into(), "{arguments}");
    }
}

#[test]
fn a_row_that_is_too_long_is_refused() {
    let folder = Folder::new();
    folder.write("wide.rle", "x = 1, y = 1, rule = B2/S12H:T2000000000,2000000000\n999999999o!");
    for arguments in ["run wide.rle -d 1", "generate --soup 2000000000x2 -o out.hexf"] {
        assert_eq!(sweep_the_limit(&folder, [100, 293].into_iter(), arguments, Impossible), [1].into(), "{arguments}");
    }
}

#[test]
fn a_tables_longest_rows_take_little_memory() {
    let folder = Folder::new();
    for (start, filler) in [("q,r\n1,1", b','), ("q,r", b','), ("q,r\n1,", b'1'), ("walk\n", 0xe9), ("q,r\n\"", b'\n')]
    {
        folder.write("long.csv", [start.as_bytes(), &vec![filler; 15_000_000], b"x\n"].concat());
        for mebibytes in [40, 60, 100] {
            let output = folder.after(&format!("ulimit -v {}", mebibytes << 10), "run long.csv").output().unwrap();
            let error = String::from_utf8_lossy(&output.stderr);
            let is_placed = error.contains("long.csv: line ") || mebibytes < 100 && error.contains("memory");
            assert!(output.status.code() == Some(1) && is_placed, "{start:?} in {mebibytes} MiB: {error}");
        }
    }
}

#[test]
fn the_default_limit_does_not_depend_on_which_thread_is_first() {
    let folder = Folder::new();
    for _ in 0..12 {
        let output =
            folder.after("rm -f run; ulimit -v 160000", "run tiles.txt -d 1e9 --checkpoint run").output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        let limit = error.split_once("memory limit of ").and_then(|(_, limit)| limit.split_once(" MiB")).unwrap().0;
        assert!(limit.parse::<f64>().unwrap() > 100.0, "{error}");
    }
}

#[test]
fn many_days() {
    let folder = Folder::new();
    folder.write("lone.txt", "e");
    let arguments = "run lone.txt -d 0..4e6 --plot out.svg --checkpoint run";
    assert_eq!(sweep_the_limit(&folder, (24..80).step_by(16), arguments, Prints("Day 4000000: 0")), [0, 1].into());
    let arguments = "batch lone.txt lone.txt -d 0..1e6:2";
    assert_eq!(
        sweep_the_limit(&folder, (24..80).step_by(16), arguments, Prints("lone.txt: Day 1000000: 0")),
        [0, 1].into()
    );
}

#[test]
fn many_floors_and_long_ids_in_a_batch() {
    let folder = Folder::new();
    let table = |floors: usize, padding: usize| {
        let rows = (0..floors).map(|id| format!("{id:0padding$},e\n{id:0padding$},se\n"));
        "id,walk\n".to_owned() + &rows.collect::<String>()
    };
    folder.write("many.csv", table(10_000, 1));
    folder.write("long.csv", table(3000, 10_000));
    let statuses = |mebibytes, arguments| sweep_the_limit(&folder, mebibytes, arguments, Writes("out.csv"));
    assert!(statuses((28..46).step_by(4), "batch many.csv --group-by id -d 0..50:5 -o out.csv").contains(&0));
    assert_eq!(statuses((50..100).step_by(12), "batch long.csv --group-by id -d 1 -o out.csv"), [0, 1].into());
}

#[test]
fn many_threads() {
    let (folder, black) = (Folder::new(), known_count(3000).to_string());
    assert_eq!(
        sweep_the_limit(&folder, (40..600).step_by(70), "run tiles.txt -d 3000 --threads 32", Prints(&black)),
        [0].into()
    );
}

#[test]
fn the_whole_process_stays_near_the_memory_limit() {
    let folder = Folder::new();
    let peak = |arguments: &str| {
        let run = folder.run(&format!("run {arguments} --stats=json --threads 2")).success();
        let stats: serde_json::Value = serde_json::from_slice(&run.get_output().stderr).unwrap();
        stats["peak_memory_bytes"].as_u64().unwrap() >> 20
    };
    folder.write("line.rle", "x = 0, y = 0, rule = B/S12H\n10000000o!");
    let program = peak("tiles.txt -d 1");
    assert!(peak("line.rle -d 70") > program + 48);
    assert!(peak("line.rle -d 70 --memory-limit 32MiB") <= program + 32 + 4);
}

#[test]
fn the_names_of_a_list_stream_and_those_of_a_folder_count_against_the_limit() {
    let folder = Folder::new();
    folder.write("lone.txt", "e");
    folder.write("list", "lone.txt\n".repeat(1_000_000));
    let batch = folder.after("ulimit -v 100000", "batch --files-from list -d 0 --shard 0/1000").output().unwrap();
    assert!(batch.status.success() && batch.stdout == "lone.txt: Day 0: 1\n".repeat(1000).as_bytes(), "{batch:?}");

    std::fs::create_dir(folder.path("many")).unwrap();
    (0..40_000)
        .for_each(|name| std::fs::hard_link(folder.path("lone.txt"), folder.path(&format!("many/{name}"))).unwrap());
    folder.refuses("batch many --memory-limit 500kB", 1, "many: sorting the folder's names needs");
}
