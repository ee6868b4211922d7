//! `batch --journal`, and shards of a folder that changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Stdio;
use std::time::Duration;

use itertools::Itertools;
use predicates::str::contains;

use crate::support::random_list;
use crate::{Folder, said};

/// Runs a batch with a journal, and returns how many floors it has simulated.
#[track_caller]
fn simulated(folder: &Folder, batch: &str) -> usize {
    let said = said(&folder.run(batch).success());
    let Some((_, report)) = said.split_once("the journal had ") else { return 0 };
    let (recalled, all) = report.split(' ').filter_map(|word| word.parse::<usize>().ok()).next_tuple().unwrap();
    all - recalled
}

/// The name and the bytes of each file in the folder of journals.
fn journals(folder: &Folder) -> BTreeMap<std::path::PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder.path("journal")).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// How many whole records all journals have. Each is followed by a zero.
fn records(folder: &Folder) -> usize {
    let in_file = |bytes: &Vec<u8>| bytes.iter().tuple_windows().filter(|&(&last, &end)| last != 0 && end == 0).count();
    journals(folder).values().map(in_file).sum()
}

fn write_lists(folder: &Folder, seeds: std::ops::Range<u64>) {
    seeds.for_each(|seed| folder.write(&format!("lists/{seed}.txt"), random_list(seed, 20).0));
}

#[test]
fn nights_of_changes_shards_and_kills_give_a_fresh_batchs_rows_and_count_no_floor_twice() {
    let mut random = fastrand::Rng::with_seed(39);
    let folder = Folder::new();
    // Each file's name, and the seed of its floor. No two files have the same floor.
    let mut files: BTreeMap<u32, u64> = BTreeMap::new();
    let mut seeds = 0..;
    let mut ever_counted = BTreeSet::new();
    let mut kept_by_kills = 0;
    for night in 0..8 {
        files.extend((0..12).map(|_| (random.u32(..400), seeds.next().unwrap())));
        let [changed, renamed, removed] = random.choose_multiple(files.keys().copied(), 3)[..] else { unreachable!() };
        files.insert(changed, seeds.next().unwrap());
        let seed = files.remove(&renamed).unwrap();
        files.insert(random.u32(..400), seed);
        files.remove(&removed);
        let _ = fs::remove_dir_all(folder.path("lists"));
        for (name, &seed) in &files {
            folder.write(&format!("lists/{}/{name}.txt", name % 3), random_list(seed, 30).0);
        }

        let shards = random.usize(1..4);
        let batch = |shard: usize| {
            format!(
                "batch lists -d 10,1800 --threads 1 --journal journal --shard {shard}/{shards} -o {night}-{shard}.csv"
            )
        };
        // The first shard is killed as soon as it has recorded something, unless it has nothing new.
        let before = records(&folder);
        let mut killed = folder.command(&batch(0)).stderr(Stdio::null()).spawn().unwrap();
        while records(&folder) == before && killed.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        let _ = killed.kill();
        let was_killed = !killed.wait().unwrap().success();
        let kept = records(&folder) - before;
        kept_by_kills += if was_killed { kept } else { 0 };

        let new = files.values().filter(|&&seed| ever_counted.insert(seed)).count();
        let counted: usize = (0..shards).map(|shard| simulated(&folder, &batch(shard))).sum();
        assert_eq!((kept + counted, records(&folder)), (new, ever_counted.len()), "night {night}");

        let table = |shard: usize| String::from_utf8(folder.read(&format!("{night}-{shard}.csv"))).unwrap();
        let joined = (0..shards).map(table).collect_vec();
        let rows = joined.iter().flat_map(|table| table.lines().skip(1)).sorted().collect_vec();
        let fresh = folder.output_with_status(0, "batch lists -d 10,1800 --format csv");
        assert_eq!(rows, fresh.lines().skip(1).sorted().collect_vec(), "night {night}");
    }
    assert!(kept_by_kills > 0, "no batch was killed in the middle of its work");
}

#[test]
fn a_floors_shard_depends_neither_on_other_files_nor_on_the_folders_path() {
    let folder = Folder::new();
    write_lists(&folder, 10..40);
    folder.write("lists/t/table.tar", crate::support::tar_of(&[("a", b"e"), ("b", b"w"), ("c", b"se"), ("d", b"nw")]));
    let shards = |path: &str| {
        [0, 1, 2].map(|shard| {
            let rows = folder.output_with_status(0, &format!("batch {path} tiles.txt -d 0 --shard {shard}/3"));
            let name = |row: &str| row.trim_start_matches(path.trim_end_matches('/')).to_owned();
            rows.lines().map(name).filter(|row| !row.starts_with("/0.txt")).collect_vec()
        })
    };
    let before = shards("lists");
    assert!(before.iter().all(|rows| rows.len() > 5) && before.concat().len() == 35, "{before:?}");
    write_lists(&folder, 0..1);
    fs::create_dir(folder.path("mounted")).unwrap();
    fs::rename(folder.path("lists"), folder.path("mounted/elsewhere")).unwrap();
    assert_eq!(shards("mounted/elsewhere/"), before);
}

#[test]
fn no_shard_replaces_a_floor_in_its_folder() {
    let folder = Folder::new();
    write_lists(&folder, 0..3);
    for shard in 0..3 {
        folder.refuses(
            &format!("batch lists --journal journal --shard {shard}/3 -o lists/1.txt"),
            2,
            "would overwrite",
        );
    }
}

#[test]
fn a_folder_of_journals_keeps_all_results_and_grows_only_by_what_is_new() {
    let folder = Folder::new();
    write_lists(&folder, 0..6);
    (0..50).for_each(|copy| folder.write(&format!("lists/copy-{copy}.txt"), random_list(0, 20).0));
    let batch = "batch lists --journal journal --stats";
    assert_eq!((simulated(&folder, batch), records(&folder)), (56, 6));
    let first = journals(&folder);
    assert_eq!((simulated(&folder, batch), &journals(&folder)), (0, &first));
    assert_eq!((simulated(&folder, "batch tiles.txt --journal journal"), simulated(&folder, batch)), (1, 0));

    // A damaged record and an unfinished last one cost a recount each, and the file stays as it is.
    let (path, mut bytes) = first.into_iter().next().unwrap();
    let distinct = "batch lists/0.txt lists/1.txt lists/2.txt lists/3.txt lists/4.txt lists/5.txt --journal journal";
    bytes[9] ^= 1;
    bytes.truncate(bytes.len() - 4);
    fs::write(&path, &bytes).unwrap();
    assert_eq!((simulated(&folder, distinct), fs::read(&path).unwrap()), (2, bytes));
    fs::remove_file(path).unwrap();
    assert_eq!(simulated(&folder, distinct), 4);
}

#[test]
fn an_outputs_journal_can_be_moved_into_the_folder_which_may_lie_among_the_inputs() {
    let folder = Folder::new();
    write_lists(&folder, 0..4);
    folder.run("batch lists -o out").success();
    fs::create_dir(folder.path("journal")).unwrap();
    fs::rename(folder.path(".out.journal"), folder.path("journal/old")).unwrap();
    folder.write("journal/README", "Delete any file to prune.");
    assert_eq!(simulated(&folder, "batch lists --journal journal"), 0);
    assert_eq!([(); 2].map(|()| simulated(&folder, "batch lists --journal lists/journal")), [4, 0]);
    folder.run("batch lists --journal tiles.txt").code(1).stderr(contains("tiles.txt: this is a file"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_journal_that_outgrows_memory_costs_only_recounts() {
    let folder = Folder::new();
    folder.run("batch tiles.txt --journal journal").success();
    let (path, bytes) = journals(&folder).pop_first().unwrap();
    fs::write(path, bytes.repeat((80 << 20) / bytes.len())).unwrap();
    let batch = folder.after("ulimit -v 70000", "batch tiles.txt -d 10,100 --journal journal").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&batch.stdout), "tiles.txt: Day 10: 37\ntiles.txt: Day 100: 2208\n");
}
