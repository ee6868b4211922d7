//! Under any limit on the address space, a command answers or says that memory is short.

use std::collections::BTreeSet;

use crate::Folder;
use crate::support::{known_count, spread};

/// Runs under each limit, and returns the exit statuses. A success must end in `last_line`.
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
            Some(0) => assert_eq!(stdout.lines().last(), Some(last_line), "{mebibytes} MiB"),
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
    spread(140, 1000, &[(0, 0), (1, 0)], "B2/S2H").save(folder.path("lattice.rle")).unwrap();
    for arguments in ["run lattice.rle -d 2 --save out.hexf", "run lattice.rle -d 2 --memory-limit 1T --threads 8"] {
        assert_eq!(sweep_the_limit(&folder, (24..130).step_by(7), arguments, "39200"), [0, 1].into());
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
