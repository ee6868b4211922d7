//! `batch --resume`, which knows floors by their content.

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use predicates::str::contains;

use crate::support::{random_list, soup};
use crate::{Folder, said};

const JOURNAL: &str = ".out.journal";

/// Checks that the output is a fresh batch's, and returns how many floors were not simulated.
#[track_caller]
fn resume(folder: &Folder, batch: &str) -> usize {
    let resumed = folder.run(&format!("{batch} -o out --resume"));
    let afresh = folder.output_with_status(resumed.get_output().status.code().unwrap(), batch);
    assert_eq!(String::from_utf8(folder.read("out")).unwrap(), afresh, "{batch}");
    said(&resumed).split_once("the journal had ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

fn write_lists(folder: &Folder, seeds: std::ops::Range<u64>) {
    seeds.for_each(|seed| folder.write(&format!("lists/{seed}.txt"), random_list(seed, 20).0));
}

#[test]
fn whatever_happens_to_the_inputs_the_table_is_a_fresh_ones() {
    let mut random = fastrand::Rng::with_seed(1);
    let folder = Folder::new();
    let mut files: BTreeMap<u32, Vec<String>> = (0..12).map(|name| (name, vec!["a,e".to_owned()])).collect();
    let mut recalled = 0;
    for _ in 0..40 {
        let [name, other] = [(); 2].map(|()| *random.choice(files.keys()).unwrap());
        let row = format!("{},{}", random.alphabetic(), random.choice(["e", "w", "ee", "se", "nwne", "x"]).unwrap());
        let mut rows = files.remove(&name).unwrap();
        match random.u8(..6) {
            0 => *random.choice(&mut rows).unwrap() = row,
            1 if rows.len() > 1 => _ = rows.remove(random.usize(..rows.len())),
            2 => _ = files.insert(random.u32(..99), rows.clone()),
            3 if name != other && files.len() > 4 => _ = files.remove(&other),
            _ => rows.extend([row, "a,sw".to_owned()]),
        }
        files.insert(if random.bool() { name } else { random.u32(..99) }, rows);
        let _ = fs::remove_dir_all(folder.path("tables"));
        for (name, rows) in &files {
            let name = format!("tables/{}/{name}.csv", name % 3);
            folder.write(&name, format!("id,walk\n{}\n", rows.join("\n")));
            let file = fs::File::options().write(true).open(folder.path(&name)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30)).unwrap();
        }

        let mut any_of = |choices: &[&'static str]| random.choice(choices).unwrap().to_owned();
        let options = [
            any_of(&["--group-by id --tables separate", "--group-by id --tables separate", "--ignore-columns id"]),
            any_of(&["-d 400", "-d 0,400", "-d 10,20"]),
            any_of(&["--format csv", "--format jsonl --digest", "--rule B2/S1H", "--shard 1/2"]),
        ];
        let batch = format!("batch tables {}", options.join(" "));
        recalled += resume(&folder, &batch);
    }
    assert!(recalled > 40, "{recalled}");
}

#[test]
fn a_killed_batch_has_kept_its_finished_floors() {
    let folder = Folder::new();
    write_lists(&folder, 0..12);
    // Under this rule a floor grows so fast that the batch is still on this last one when it is killed.
    soup(2000, 2000, 1, "B1/S1H").save(folder.path("slow.rle"), &Default::default()).unwrap();
    let mut batch = folder.command("batch lists slow.rle -d 4000 -o out --threads 1");
    let mut batch = batch.stderr(Stdio::null()).spawn().unwrap();
    while fs::metadata(folder.path(JOURNAL)).map_or(0, |journal| journal.len()) == 0
        && batch.try_wait().unwrap().is_none()
    {
        std::thread::sleep(Duration::from_millis(1));
    }
    batch.kill().unwrap();
    batch.wait().unwrap();
    let rows = String::from_utf8(folder.read("out")).unwrap();
    assert!(!rows.contains("slow.rle"), "the journal was written only at the batch's end");
    assert!(resume(&folder, "batch lists -d 4000") > 0);
}

#[test]
fn only_new_floors_days_and_rules_are_simulated() {
    let folder = Folder::new();
    write_lists(&folder, 0..5);
    folder.run("batch lists -d 10,20 --stats -o out").success();
    fs::rename(folder.path("lists"), folder.path("moved")).unwrap();
    folder.run("run moved/0.txt -d 0 --save moved/again.rle").success();
    folder.write("moved/1.txt", "e");
    for (options, recalled) in [
        ("-d 10,20", 5),
        ("-d 20 --format csv", 6),
        ("-d 10,15,20", 0),
        ("-d 15 --format jsonl", 6),
        ("-d 15 --rule B2/S1H", 0),
    ] {
        assert_eq!(resume(&folder, &format!("batch moved {options}")), recalled, "{options}");
    }
}

#[test]
fn statistics_and_digests_come_back_as_they_were() {
    let folder = Folder::new();
    folder.write("ship.rle", "x = 5, y = 3, rule = B2456/S245H\n2o$2b2o$2bobo!");
    let batch = "batch ship.rle tiles.txt --stats --digest --format csv -o out --resume -d";
    folder.run(&format!("{batch} 1,9")).success();
    let table = folder.read("out");
    folder.run(&format!("{batch} 1,9")).stderr(contains("had 2 of 2"));
    assert_eq!(folder.read("out"), table);
    // By day 1 the ship has not repeated.
    folder.run(&format!("{batch} 1")).stderr(contains("had 0 of 2"));
    assert!(String::from_utf8(folder.read("out")).unwrap().contains("\nship.rle,1,6,,,,,"));
}

#[test]
fn a_torn_or_damaged_record_costs_only_itself() {
    let folder = Folder::new();
    write_lists(&folder, 0..4);
    folder.run("batch lists -o out").success();
    let whole = folder.read(JOURNAL);
    for at in (1..whole.len() - 1).step_by(7) {
        folder.write(JOURNAL, &whole[..at]);
        let whole_records =
            whole[..=at].split_inclusive(|&byte| byte == 0).filter(|it| it.len() > 1 && it.ends_with(&[0]));
        assert_eq!(resume(&folder, "batch lists"), whole_records.count());
        assert_eq!(resume(&folder, "batch lists"), 4);

        let mut damaged = whole.clone();
        damaged[at] ^= 1 << (at % 8);
        folder.write(JOURNAL, damaged);
        assert!((2..4).contains(&resume(&folder, "batch lists")), "byte {at}");
    }
}

#[test]
fn records_that_are_no_longer_used_go_once_they_outweigh_the_rest() {
    let folder = Folder::new();
    let length = || folder.read(JOURNAL).len();
    write_lists(&folder, 0..10);
    folder.run("batch lists -o out").success();
    let of_ten = length();
    (0..4).for_each(|seed| fs::remove_file(folder.path(&format!("lists/{seed}.txt"))).unwrap());
    assert_eq!((resume(&folder, "batch lists"), length()), (6, of_ten));
    assert_eq!(resume(&folder, "batch lists/4.txt lists/5.txt tiles.txt"), 2);
    assert!(length() < of_ten / 2);
    assert_eq!(resume(&folder, "batch lists tiles.txt"), 3);
}

#[test]
fn two_batches_on_one_journal_do_not_harm_each_other() {
    let folder = Folder::new();
    write_lists(&folder, 0..10);
    soup(256, 256, 1, "B2/S12H:T256,256").save(folder.path("soup.rle"), &Default::default()).unwrap();
    folder.run("batch lists -o out").success();
    // It waits for its list, with the journal open.
    let mut first = folder.command("batch --files-from - -o out --resume");
    let mut first = first.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut list = first.stdin.take().unwrap();
    std::io::Write::write_all(&mut list, &b"\n".repeat(1 << 20)).unwrap();
    assert_eq!(resume(&folder, "batch tiles.txt"), 0);
    std::io::Write::write_all(&mut list, b"lists\nsoup.rle\n").unwrap();
    drop(list);
    assert!(String::from_utf8(first.wait_with_output().unwrap().stderr).unwrap().contains("had 10 of 11"));
    assert_eq!(resume(&folder, "batch lists soup.rle tiles.txt"), 12);
    assert!(!folder.path(".out.batch").exists());
}

#[test]
fn the_old_table_stays_until_the_new_one_is_whole_and_if_nothing_could_be_read() {
    let folder = Folder::new();
    write_lists(&folder, 0..3);
    fs::create_dir(folder.path("empty")).unwrap();
    folder.run("batch lists -o out").success();
    let before = [folder.read("out"), folder.read(JOURNAL)];
    for inputs in ["lsits --resume", "lsits", "empty"] {
        folder.refuses(&format!("batch {inputs} -o out"), 1, "no input could be read, so out stays as it was");
    }
    folder.write("t.csv", (0..9000).fold("id,walk\n".to_owned(), |text, id| text + &format!("{id},e\n")));
    folder.refuses("batch t.csv --group-by id --memory-limit 1M -o out", 1, "over the memory limit");
    assert_eq!([folder.read("out"), folder.read(JOURNAL)], before);
}

#[test]
fn a_floor_that_ran_out_of_memory_is_tried_again_only_under_a_higher_limit() {
    let folder = Folder::new();
    let batch = |limit: &str| format!("batch tiles.txt -d 100,1000 --memory-limit {limit}");
    assert_eq!(["100kB", "100kB", "110kB", "1GB", "1GB"].map(|limit| resume(&folder, &batch(limit))), [0, 1, 0, 0, 1]);
}

/// Of the example under two rules on days 0, 10 and 1,000 with digests and statistics, and of a memory limit.
#[test]
fn a_journal_of_version_1_is_read() {
    let folder = Folder::new();
    for options in ["-d 0,10,1000 --digest", "-d 10 --rule B2o/S2m34H:T20,10", "-d 10,2000 --memory-limit 100kB"] {
        folder.write(JOURNAL, include_bytes!("../data/version-1.journal"));
        folder.run(&format!("batch tiles.txt {options} --stats -o out --resume")).stderr(contains("had 1 of 1"));
        folder.write(&format!("journals/{JOURNAL}"), include_bytes!("../data/version-1.journal"));
        folder.run(&format!("batch tiles.txt {options} --stats --journal journals")).stderr(contains("had 1 of 1"));
        if !options.contains("limit") {
            assert_eq!(resume(&folder, &format!("batch tiles.txt {options}")), 1);
        }
    }
}
