use predicates::str::contains;

use crate::Folder;

fn with_lists() -> Folder {
    let folder = Folder::new();
    folder.write("lists/a.txt", folder.read("tiles.txt"));
    folder.write("lists/b/bad.txt", "e\n\"e");
    folder.write("lists/c.rle", "x = 2, y = 1, rule = B2/SH\n2o!");
    folder
}

const CSV: &str = "file,day,black,error
lists/a.txt,0,10,
lists/a.txt,100,2208,
lists/b/bad.txt,,,\"line 2, column 3: the quote is not closed; expected a matching one after the walk\"
lists/c.rle,0,2,
lists/c.rle,100,2,
";

#[test]
fn a_bad_file_gets_one_row_and_the_rest_go_on() {
    let folder = with_lists();
    for threads in [1, 4] {
        folder
            .run(&format!("batch lists --days 0,100 --format csv --threads {threads}"))
            .code(1)
            .stdout(CSV)
            .stderr(contains("1 of 3 files failed"));
    }
    folder
        .run("batch lists/c.rle tiles.txt")
        .success()
        .stdout("lists/c.rle: Day 100: 2\ntiles.txt: Day 100: 2208\n")
        .stderr("");
}

#[test]
fn paths_come_from_a_list_and_shards_take_every_nth() {
    let folder = with_lists();
    let typed = "tiles.txt\r\n\n \t\nlists/a.txt\ntiles.txt\nlists/c.rle\n ";
    let utf16: Vec<u8> = format!("\u{feff}{typed}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for list in [typed.as_bytes(), b"tiles.txt\0lists/a.txt\0tiles.txt\0lists/c.rle\0", &utf16] {
        folder
            .run_with_input("batch --files-from - --days 0 --shard 1/2", list)
            .success()
            .stdout("lists/a.txt: Day 0: 10\nlists/c.rle: Day 0: 2\n");
    }
    folder
        .run_with_input("batch --files-from -", b" tiles.txt\n")
        .code(1)
        .stdout(contains("starts or ends with a space"));
    for shard in ["2/2", "0/0", "1"] {
        folder.refuses(&format!("batch lists --shard {shard}"), 2, "0 <= I < N");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn file_names_stay_text() {
    use std::os::unix::ffi::OsStrExt;

    let folder = Folder::new();
    for (name, text, csv, json) in [
        (&b"a,\"b\""[..], "a,\"b\"", "\"a,\"\"b\"\"\"", "a,\"b\""),
        (b"a\nb", "a\\x0ab", "\"a\nb\"", "a\nb"),
        (b"\xff\x1b[2J\xc2\x9b", "\\xff\\x1b[2J\\u{9b}", "\\xff\\x1b[2J\\u{9b}", "\\xff\u{1b}[2J\\u{9b}"),
        (b"\xe9", "\\xe9", "\\xe9", "\\xe9"),
        (b"\\xe9\\u{9b}\\x", r"\x5cxe9\x5cu{9b}\x", r"\x5cxe9\x5cu{9b}\x", r"\x5cxe9\x5cu{9b}\x"),
        (b"=1+1", "=1+1", "./=1+1", "=1+1"),
        (b"-x", "-x", "./-x", "-x"),
        (b"+x", "+x", "./+x", "+x"),
        (b"@x,", "@x,", "\"./@x,\"", "@x,"),
    ] {
        let name = std::ffi::OsStr::from_bytes(name);
        std::fs::write(folder.path("").join(name), "e").unwrap();
        let output = |format: &str| {
            String::from_utf8(
                folder.command(&format!("batch -d 0 --format {format} --")).arg(name).output().unwrap().stdout,
            )
            .unwrap()
        };
        assert_eq!(output("text"), format!("{text}: Day 0: 1\n"));
        assert_eq!(output("csv"), format!("file,day,black,error\n{csv},0,1,\n"));
        let row: serde_json::Value = serde_json::from_str(&output("jsonl")).unwrap();
        assert_eq!(row, serde_json::json!({"file": json, "day": 0, "black": 1, "error": null}));
    }
}

#[test]
fn an_empty_list_gets_a_note() {
    let folder = Folder::new();
    folder.write("empty.txt", "\n");
    folder.run("batch tiles.txt empty.txt").success().stderr(contains("note: empty.txt has no black tiles"));
}

#[test]
fn the_outputs_name_chooses_its_format_unless_one_is_given() {
    let folder = Folder::new();
    for (output, start) in [
        ("out.CSV", "file,day"),
        ("out.jsonl", "{\"file\""),
        ("out.log", "tiles.txt: Day"),
        ("out.csv --format text", "tiles.txt: Day"),
        ("out.json --format jsonl", "{\"file\""),
    ] {
        folder.run(&format!("batch tiles.txt -o {output}")).success().stderr("");
        assert!(folder.read(output.split(' ').next().unwrap()).starts_with(start.as_bytes()), "{output}");
    }
    for (output, cause) in [
        ("x.parquet", "cannot write"),
        ("x.xlsx --format csv", "cannot write"),
        ("x.json", ".jsonl"),
        ("x.csv.gz", "gzip"),
    ] {
        folder.refuses(&format!("batch tiles.txt -o {output}"), 2, cause);
    }
}

#[test]
fn each_row_has_the_statistics_of_its_own_day() {
    let folder = Folder::new();
    folder.write("ship.rle", "x = 5, y = 3, rule = B2456/S245H\n2o$2b2o$2bobo!");
    let batch = "batch ship.rle missing tiles.txt -d 0,999 --stats";
    let table = folder.output_with_status(1, &format!("{batch} --format csv"));
    assert!(table.lines().nth(1).unwrap().starts_with("ship.rle,0,6,,3,1,-1,0,2,0,2,"), "{table}");
    assert!(table.lines().nth(2).unwrap().starts_with("ship.rle,999,6,,3,1,-1,333,335,-333,-331,"), "{table}");
    assert!(table.lines().all(|row| row.split(',').count() == 12));
    let rows = folder.output_with_status(1, &format!("{batch} --format jsonl"));
    let rows: Vec<serde_json::Value> = rows.lines().map(|row| serde_json::from_str(row).unwrap()).collect();
    assert!(rows[0]["shift"]["r"] == -1 && rows[2]["seconds"].is_null() && rows[3]["period"].is_null());
    assert!(rows[3]["seconds"].as_f64() < rows[4]["seconds"].as_f64());
}

#[test]
fn a_floor_that_has_repeated_by_its_last_day_has_its_period() {
    let folder = Folder::new();
    folder.write("pair.txt", "e\new\n");
    for (day, period) in [(1, None), (2, Some(2)), (20, Some(2))] {
        let arguments = format!("pair.txt --rule B2/SH -d {day} --stats --format jsonl");
        assert_eq!(folder.json(&format!("batch {arguments}"))[0]["period"].as_u64(), period);
        assert_eq!(crate::stats_of(&folder.run(&format!("run {arguments}")))["period"].as_u64(), period);
    }
}

#[test]
fn a_floor_that_settles_later_has_no_period_yet() {
    let folder = Folder::new();
    folder.write("late.rle", std::fs::read(crate::support::input("late-period.rle")).unwrap());
    for (day, period) in [(20, None), (47, None), (49, Some(1)), (49, Some(1)), (500, Some(1))] {
        let arguments = format!("late.rle -d {day} --stats --format jsonl");
        assert_eq!(folder.json(&format!("batch {arguments}"))[0]["period"].as_u64(), period, "day {day}");
        for checkpoint in ["", " --checkpoint run"] {
            let run = folder.run(&format!("run {arguments}{checkpoint}"));
            assert_eq!(crate::stats_of(&run)["period"].as_u64(), period, "day {day}{checkpoint}");
        }
    }
}

#[test]
fn a_floor_keeps_the_counts_that_it_reached_before_its_limit() {
    let folder = Folder::new();
    for limit in ["--time-limit 200ms", "--memory-limit 1MB"] {
        let table = folder.output_with_status(1, &format!("batch tiles.txt -d 10,100,1e6 --ignore-forecast {limit}"));
        assert!(table.starts_with("tiles.txt: Day 10: 37\ntiles.txt: Day 100: 2208\ntiles.txt: error: "), "{table}");
    }
}

#[test]
fn without_days_each_late_floor_is_taken_on_its_own() {
    let folder = Folder::new();
    folder.run("run tiles.txt -d 1000 --save late.rle").success();
    folder.run("batch late.rle tiles.txt").success().stdout("late.rle: Day 1000: 218903\ntiles.txt: Day 100: 2208\n");
}

#[test]
fn an_archive_stands_for_its_members_and_run_points_to_batch() {
    let folder = Folder::new();
    folder.write("a.tar", crate::support::tar_of(&[("one", b"e\n"), ("two", b"x"), ("three", b"e\nw\n")]));
    let table = folder.output_with_status(1, "batch a.tar tiles.txt -d 0");
    assert!(table.starts_with("a.tar/one: Day 0: 1\na.tar/two: error: ") && table.lines().count() == 4);
    folder.refuses("run a.tar", 1, "`batch` counts");
}

#[test]
fn every_shard_fails_on_a_packed_tar_with_a_bad_checksum_and_can_resume() {
    let folder = Folder::new();
    let tar = crate::support::tar_of(&[("a", b"e"), ("b", b"e\nw"), ("padding", &b"# more\n".repeat(9999))]);
    let mut compressed = crate::support::gzip(&tar);
    let checksum = compressed.len() - 8;
    compressed[checksum] ^= 1;
    folder.write("a.tgz", compressed);
    for shard in 0..3 {
        let batch = format!("batch a.tgz tiles.txt tiles.txt -d 0 --shard {shard}/3 -o {shard}.out");
        folder.run(&batch).code(1);
        let whole = folder.read(&format!("{shard}.out"));
        assert!(String::from_utf8_lossy(&whole).contains("a.tgz: error: the gzip stream"));
        folder.run(&format!("{batch} --resume")).code(1).stderr(contains("the journal had"));
        assert_eq!(folder.read(&format!("{shard}.out")), whole);
    }
}

#[test]
fn what_systems_and_jobs_leave_in_a_folder_is_no_floor() {
    let folder = Folder::new();
    for (name, content) in [("_SUCCESS", ""), ("Thumbs.db", "x"), ("deep/Desktop.ini", "x"), ("_part", "e")] {
        folder.write(&format!("lists/{name}"), content);
    }
    folder.run("batch lists -d 0").success().stdout("lists/_part: Day 0: 1\n");
}
