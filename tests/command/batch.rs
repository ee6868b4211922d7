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
    let utf16: Vec<u8> = "\u{feff}tiles.txt\r\nlists\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for list in [&b"tiles.txt\r\n\nlists"[..], b"tiles.txt\0lists\0", &utf16] {
        folder
            .run_with_input("batch --files-from - --days 0 --shard 1/2", list)
            .success()
            .stdout("lists/a.txt: Day 0: 10\nlists/c.rle: Day 0: 2\n");
    }
    for shard in ["2/2", "0/0", "1"] {
        folder.refuses(&format!("batch lists --shard {shard}"), 2, "0 <= I < N");
    }
}

#[test]
fn resuming_from_any_prefix_gives_the_whole_output() {
    let folder = with_lists();
    #[cfg(unix)]
    folder.write("lists/b/two\nlines, \"quoted\"", "e");
    for format in ["text", "csv", "jsonl"] {
        // The output lies in the searched folder, and must not become an input.
        let command = format!("batch lists --days 0,100 --format {format} --output lists/b/out");
        folder.run(&command).code(1).stdout("");
        let whole = folder.read("lists/b/out");
        for length in (0..=whole.len()).filter(|&length| length % 13 == 0 || whole[length - 1] == b'\n') {
            folder.write("lists/b/out", &whole[..length]);
            folder.run(&format!("{command} --resume")).code(1).stderr(contains("error: 1 of"));
            assert_eq!(folder.read("lists/b/out"), whole, "{format} from {length}");
        }
    }
}

#[test]
fn resuming_keeps_earlier_rows_and_refuses_anothers() {
    let folder = with_lists();
    let earlier = CSV.replace("2208", "7");
    folder.write("out", &earlier[..earlier.len() - 5]);
    folder
        .run("batch lists --days 0,100 --format csv -o out --resume")
        .code(1)
        .stderr(contains("resuming after 2 of 3"));
    for other in [
        "lists --days 0 --format csv",
        "lists --days 0,100",
        "lists/a.txt --days 0,100 --format csv",
        "tiles.txt --format csv",
    ] {
        folder.refuses(&format!("batch {other} -o out --resume"), 1, "--resume needs");
    }
    assert_eq!(folder.read("out"), earlier.as_bytes());
    folder.refuses("batch lists -o lists/a.txt", 2, "overwrite the input");
    assert_eq!(folder.read("lists/a.txt"), folder.read("tiles.txt"));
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
fn resuming_under_another_rule_is_refused() {
    let folder = with_lists();
    for day in [0, 100] {
        let batch = format!("batch lists/a.txt tiles.txt -d {day} -o out --resume");
        folder.run(&format!("batch lists/a.txt -d {day} -o out")).success();
        let rows = folder.read("out");
        folder.refuses(&format!("{batch} --rule B2/S1H"), 1, "needs the rule");
        assert_eq!(folder.read("out"), rows);
        folder.run(&format!("batch lists/a.txt -d {day} -o out --rule B2/S1H")).success();
        folder.refuses(&batch, 1, "written with --rule B2/S1H");
        folder.run(&format!("{batch} --rule 1/2H")).success();
    }
}

#[test]
fn a_table_of_an_earlier_release_resumes() {
    let folder = with_lists();
    folder.write("out", CSV[..CSV.len() - 5].replace("2208", "7"));
    let batch = "batch lists --days 0,100 --format csv -o out --resume";
    folder.run(batch).code(1).stderr(contains("nothing says which rule wrote out"));
    assert_eq!(folder.read("out"), CSV.replace("2208", "7").as_bytes());

    // A file that is newer than such a table has changed.
    std::fs::remove_file(folder.path(".out.resume")).unwrap();
    set_age(&folder, "out", 10);
    folder.run(batch).code(1);
    assert_eq!(folder.read("out"), CSV.as_bytes());
}

fn set_age(folder: &Folder, name: &str, seconds: u64) {
    let time = std::time::SystemTime::now() - std::time::Duration::from_secs(seconds);
    std::fs::File::options().write(true).open(folder.path(name)).unwrap().set_modified(time).unwrap();
}

#[test]
fn changed_files_are_counted_again_and_new_ones_may_sort_anywhere() {
    for (format, shard) in itertools::iproduct!(["text", "csv", "jsonl"], ["0/1", "0/2"]) {
        let folder = with_lists();
        folder.write("lists/b.tar", crate::support::tar_of(&[("one", b"e\n"), ("two", b"e\n")]));
        folder.write("lists/d.txt", "e\nw\n");
        folder.write("lists/z.txt", folder.read("tiles.txt"));
        let batch = format!("batch lists --days 0,100 --format {format} --shard {shard}");
        folder.run(&format!("{batch} -o out"));
        for (name, content) in [
            // As long as before, so that only its time tells.
            ("lists/d.txt", b"e\ne\n".to_vec()),
            ("lists/0.txt", b"e".to_vec()),
            ("lists/b.tar", crate::support::tar_of(&[("two", b"e\nw\n"), ("three", b"e\n"), ("four", b"e\n")])),
            ("lists/cc.txt", b"e".to_vec()),
        ] {
            folder.write(name, content);
            set_age(&folder, name, 1000);
            // This shows which rows are kept.
            let mark = |table: &str| if shard == "0/1" { table.replace("2208", "7") } else { table.to_owned() };
            folder.write("out", mark(str::from_utf8(&folder.read("out")).unwrap()));
            let code = folder.run(&format!("{batch} -o out --resume")).get_output().status.code().unwrap();
            let afresh = folder.output_with_status(code, &batch);
            assert_eq!(str::from_utf8(&folder.read("out")).unwrap(), mark(&afresh), "{batch}: {name}");
        }
    }
}

#[test]
fn failed_files_can_be_tried_again() {
    let folder = with_lists();
    let command = "batch missing lists gone --days 0,100 --format csv -o out";
    folder.run(command).code(1).stderr(contains("3 of 5 files failed"));
    // Rows that are kept are not counted again.
    folder.write("out", String::from_utf8(folder.read("out")).unwrap().replace("2208", "7"));
    for (mended, code) in [("lists/b/bad.txt", 1), ("gone", 1), ("missing", 0)] {
        folder.write(mended, "e");
        folder.run(&format!("{command} --resume --retry-failed")).code(code);
        let afresh = folder.output_with_status(code, command.trim_end_matches(" -o out"));
        assert_eq!(String::from_utf8(folder.read("out")).unwrap(), afresh.replace("2208", "7"));
    }
}

#[test]
fn empty_lists_and_misleading_names_get_a_note() {
    let folder = Folder::new();
    folder.write("empty.txt", "# nothing yet\n");
    folder.run("batch tiles.txt empty.txt").success().stderr(contains("note: empty.txt has no black tiles"));
    folder.run("batch tiles.txt -o out.csv").success().stderr(contains("--format csv"));
    assert_eq!(folder.read("out.csv"), b"tiles.txt: Day 100: 2208\n");
    folder.run("batch tiles.txt -o out.csv.gz --format csv").success().stderr(contains("gzip"));
    folder.run("batch tiles.txt -o out.csv --format csv").success().stderr("");
}

#[test]
fn statistics_follow_each_row_and_the_table_resumes() {
    let folder = Folder::new();
    folder.write("ship.rle", "x = 5, y = 3, rule = B2456/S245H\n2o$2b2o$2bobo!");
    let batch = "batch ship.rle missing tiles.txt -d 0,999 --stats";
    let table = folder.output_with_status(1, &format!("{batch} --format csv"));
    assert!(table.lines().nth(2).unwrap().starts_with("ship.rle,999,6,,3,1,-1,333,335,-333,-331,"), "{table}");
    assert!(table.lines().all(|row| row.split(',').count() == 12));
    let rows = folder.output_with_status(1, &format!("{batch} --format jsonl"));
    let rows: Vec<serde_json::Value> = rows.lines().map(|row| serde_json::from_str(row).unwrap()).collect();
    assert!(rows[0]["shift"]["r"] == -1 && rows[2]["seconds"].is_null() && rows[3]["period"].is_null());
    for format in ["text", "csv", "jsonl"] {
        let batch = format!("{batch} --format {format}");
        let table = folder.output_with_status(1, &batch);
        folder.write("out", &table[..table.len() - 9]);
        folder.run(&format!("{batch} -o out --resume")).stderr(contains("after 2 of 3"));
        assert_eq!(folder.read("out").split(|&byte| byte == b'\n').count(), table.lines().count() + 1);
        folder.refuses(&format!("{} -o out --resume", batch.replace(" --stats", "")), 1, "--stats");
    }
}

#[test]
fn an_archive_resumes_as_a_folder_does_and_run_points_to_batch() {
    let folder = Folder::new();
    folder.write("a.tar", crate::support::tar_of(&[("one", b"e\n"), ("two", b"x"), ("three", b"e\nw\n")]));
    let batch = "batch a.tar tiles.txt -d 0";
    let table = folder.output_with_status(1, batch);
    assert!(table.starts_with("a.tar/one: Day 0: 1\na.tar/two: error: ") && table.lines().count() == 4);
    folder.write("out", &table[..table.len() - 30]);
    folder
        .run(&format!("{batch} -o out --resume"))
        .code(1)
        .stderr(contains("after 2 files"))
        .stderr(contains("1 of 4 files failed"));
    assert_eq!(folder.read("out"), table.as_bytes());
    folder.write("a.tar", crate::support::tar_of(&[("one", b"e\n"), ("two", b"e"), ("three", b"e\nw\n")]));
    folder.run(&format!("{batch} -o out --resume --retry-failed")).success();
    assert_eq!(folder.read("out"), folder.output(batch).as_bytes());
    folder.refuses("run a.tar", 1, "`batch` counts");
}

#[test]
fn every_shard_fails_on_a_packed_tar_with_a_bad_checksum_and_can_resume() {
    let folder = Folder::new();
    let tar = crate::support::tar_of(&[("a", b"e"), ("b", b"e\nw"), ("padding", &b"# more\n".repeat(9999))]);
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packer, &tar).unwrap();
    let mut packed = packer.finish().unwrap();
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    folder.write("a.tgz", packed);
    for shard in 0..3 {
        let batch = format!("batch a.tgz tiles.txt tiles.txt -d 0 --shard {shard}/3 -o {shard}.out");
        folder.run(&batch).code(1);
        let whole = folder.read(&format!("{shard}.out"));
        assert!(String::from_utf8_lossy(&whole).contains("a.tgz: error: the gzip stream"));
        folder.run(&format!("{batch} --resume")).code(1).stderr(contains("resuming"));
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
