//! Under any limit on the address space, a command answers or says that memory is short.

use std::collections::BTreeSet;

use crate::Folder;
use crate::support::{fleet, known_count, spread};

/// Runs under each limit, and returns the exit statuses. A success's last line must end in `last_line`.
fn sweep_the_limit(
    folder: &Folder,
    mebibytes: impl Iterator<Item = u64>,
    arguments: &str,
    last_line: &str,
) -> BTreeSet<i32> {
    let status = |mebibytes: u64| {
        let output = folder.after(&format!("rm -f run; ulimit -v {}", mebibytes << 10), arguments).output().unwrap();
        let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        match output.status.code() {
            Some(0) => {
                assert!(stdout.lines().last().unwrap_or_default().ends_with(last_line), "{mebibytes} MiB: {stdout}")
            }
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
        assert_eq!(sweep_the_limit(&folder, (24..130).step_by(7), arguments, "39200"), [0, 1].into());
    }
}

#[test]
fn every_command_while_parts_rest() {
    let folder = Folder::new();
    fleet(70).save(folder.path("fleet.rle"), &Default::default()).unwrap();
    for (arguments, last_line) in [
        ("run fleet.rle -d 9996 --checkpoint run --stats", "58800"),
        ("run fleet.rle -d 9996 --save out.rle", "58800"),
        ("batch fleet.rle -d 9996 --stats", " s)"),
        ("render fleet.rle -d 9996 --size 100 -o out.png", ""),
        ("render fleet.rle -d 9995,9996 --size 100 -o out.gif", ""),
        ("estimate fleet.rle -d 96", "MiB"),
        ("bench fleet.rle -d 96 --repeats 1 --kernel auto --threads 2", ""),
        ("generate --soup 50000000x1 --density 0.1 -o out.hexf", ""),
    ] {
        let statuses = sweep_the_limit(&folder, [24, 32, 36, 40, 46, 54, 80].into_iter(), arguments, last_line);
        assert_eq!(statuses, [0, 1].into(), "{arguments}");
    }
}

#[test]
fn a_row_that_is_too_long_is_refused() {
    let folder = Folder::new();
    folder.write("wide.rle", "x = 1, y = 1, rule = B2/S12H:T2000000000,2000000000\n999999999o!");
    for arguments in ["run wide.rle -d 1", "generate --soup 2000000000x2 -o out.hexf"] {
        assert_eq!(sweep_the_limit(&folder, [100, 293].into_iter(), arguments, ""), [1].into(), "{arguments}");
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
    let arguments = "run lone.txt -d 0..1e6 --plot out.svg --checkpoint run";
    assert_eq!(sweep_the_limit(&folder, (24..80).step_by(8), arguments, "Day 1000000: 0"), [0, 1].into());
    let arguments = "batch lone.txt lone.txt -d 0..1e6:2";
    assert_eq!(sweep_the_limit(&folder, (24..80).step_by(16), arguments, "lone.txt: Day 1000000: 0"), [0, 1].into());
}

#[test]
fn many_threads() {
    let (folder, black) = (Folder::new(), known_count(3000).to_string());
    assert_eq!(
        sweep_the_limit(&folder, (40..600).step_by(70), "run tiles.txt -d 3000 --threads 32", &black),
        [0].into()
    );
}
