//! Batches over several grouped tables, with several keys, and from standard input.

use itertools::Itertools;
use predicates::prelude::*;
use predicates::str::contains;

use crate::Folder;
use crate::support::{gzip, random_list, tar_of};

const JOINED: &str = "batch t --group-by id --tables joined -d 0";

fn with_parts(parts: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    parts.iter().for_each(|(name, text)| folder.write(&format!("t/{name}"), text));
    folder
}

#[test]
fn an_id_in_two_tables_is_refused_by_every_shard_before_any_count() {
    for second in ["id,walk\nc,e\n7,w\n", "walk,id\ne,c\nw,7.0\n"] {
        let folder = with_parts(&[("1.csv", "id,walk\na,e\n7,e\n"), ("2.csv", second)]);
        for shard in ["0/1", "0/3", "1/3", "2/3"] {
            let ways_out = contains("--tables joined").and(contains("--tables separate"));
            let refused = folder.run(&format!("batch t --group-by id --shard {shard}")).code(1).stdout("");
            refused.stderr(contains("`7` is in both t/1.csv and t/2.csv").and(ways_out));
        }
        assert_eq!(folder.output_with_status(0, "batch t --group-by id --tables separate").lines().count(), 4);
    }
}

#[test]
fn tables_that_do_not_fit_together_name_separate() {
    let folder = Folder::new();
    for table in 0..8 {
        folder.write(
            &format!("t/{table}.csv"),
            format!("id,walk\n{}", (0..1000).map(|id| format!("{table}-{id},e\n")).join("")),
        );
    }
    folder.run("batch t --group-by id -d 0 --memory-limit 1M").code(1).stdout("").stderr(contains("`separate`"));
    folder.run("batch t --group-by id -d 0 --memory-limit 1M --tables separate").success();
}

#[test]
fn joined_parts_give_the_whole_tables_rows_in_any_shard() {
    let mut random = fastrand::Rng::with_seed(1);
    let rows_of = |id: u64| random_list(id, 40).0.lines().map(|walk| format!("{id},{walk}\n")).collect_vec();
    let mut rows = (0..30).flat_map(rows_of).collect_vec();
    random.shuffle(&mut rows);
    let folder = with_parts(&[("empty.csv", ""), ("header.csv", "id,walk\n"), ("_temporary/0.csv", "id,walk\n1,e\n")]);
    folder.write("whole.csv", format!("id,walk\n{}", rows.concat()));
    for (index, part) in rows.chunks(170).enumerate() {
        // Every second part has no header, as after `split`.
        let text = if index % 2 == 0 { "id,walk\n" } else { "" }.to_owned() + &part.concat();
        folder.write(&format!("t/part-{index}"), if index == 2 { gzip(text.as_bytes()) } else { text.into() });
    }
    let whole = folder.output_with_status(0, "batch whole.csv --group-by id --digest").replace("whole.csv/", "t/");
    let shard = |shard: &str| {
        folder.output_with_status(0, &format!("batch t/ --group-by id --tables joined --digest --shard {shard}"))
    };
    assert_eq!(shard("0/1"), whole);
    assert!(["0/3", "1/3", "2/3"].map(shard).concat().lines().sorted().eq(whole.lines().sorted()));
}

#[test]
fn a_part_that_leaves_any_floor_in_doubt_ends_the_batch() {
    for (first, second, cause) in [
        ("id,walk\na,e\n", "id,q,r\na,1,2\n", "the earlier parts have `id`, `walk`"),
        ("id,walk\na,e", "se\na,w\n", "ends within a line"),
        ("id,walk\na,e\n", "see the wiki\n", "may belong to any of the floors"),
        ("id,site,walk\na,north,e\na,north,w\n", "id,site,walk\na,south,e\na,south,se\n", "--group-by id,site"),
    ] {
        let refused = with_parts(&[("1", first), ("2", second)]).run(JOINED).code(1).stdout("");
        refused.stderr(contains(cause).and(contains("t/2")));
    }
    let bad_row = with_parts(&[("1", "id,walk\na,e\nb,e\n"), ("2", "id,walk\na,x\n")]).run(JOINED).code(1);
    bad_row.stdout(contains("this row is in t/2").and(contains("t/b: Day 0: 1")));
}

#[test]
fn a_folders_name_gives_its_files_a_column() {
    let folder = with_parts(&[
        ("id=7/site=north/0.csv", "walk\ne\nw\n"),
        ("id=7/site=south/0.csv", "walk\ne\n"),
        ("id=a%2Fb/site=north/0.csv", "walk\nse\n"),
    ]);
    folder.run(JOINED).code(1).stderr(contains("`south` here").and(contains("--group-by id,site")));
    folder.run(&format!("{JOINED} --ignore-columns site")).success().stdout("t/7: Day 0: 1\nt/a/b: Day 0: 1\n");
    folder.run("batch t --group-by id,site --tables joined -d 0 --format csv").success().stdout(
        "file,day,black,error,id,site\nt/7/north,0,2,,7,north\nt/7/south,0,1,,7,south\nt/a/b/north,0,1,,a/b,north\n",
    );
    folder.write("t/id=__HIVE_DEFAULT_PARTITION__/0.csv", "walk\ne\n");
    folder.run(&format!("{JOINED} --ignore-columns site")).code(1).stderr(contains("no value for `id`"));
}

#[test]
fn each_of_several_keys_has_a_column_of_its_own() {
    let folder = Folder::new();
    folder.write("t.csv", "site,q,plot,r\nnorth,1,1,0\n\"north\",0,1,1\nsouth,1,1,0\nnorth,5, 2,1\nsouth,0,1,1\nnorth,9,2,9\nnorth,3,1,8\n");
    folder.run("batch t.csv --group-by site").code(1).stderr(contains("--group-by site,plot"));
    folder
        .run("batch t.csv --group-by plot,site -d 0 --format csv")
        .success()
        .stdout("file,day,black,error,plot,site\nt.csv/1/north,0,3,,1,north\nt.csv/1/south,0,2,,1,south\nt.csv/2/north,0,2,,2,north\n");

    for (rows, cause) in [("a,1,e\na,,w\n", "has no `b`"), ("a,1,e\na,1.0,w\n", "write them alike")] {
        folder.write("bad.csv", format!("a,b,walk\n{rows}"));
        folder.run("batch bad.csv --group-by a,b").code(1).stdout(contains(cause));
    }
}

#[test]
fn a_keys_name_may_have_a_comma_and_stays_text() {
    let folder = Folder::new();
    folder.write("t.csv", "\"=a,\"\"b\",day,walk\n1,2,e\n");
    let batch = |keys: &str, format: &str| {
        let output =
            folder.command(&format!("batch t.csv -d 0 --format {format} --group-by")).arg(keys).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(batch("\"=a,\"\"b\",day", "csv"), "file,day,black,error,\"'=a,\"\"b\",id_day\nt.csv/1/2,0,1,,1,2\n");
    assert!(batch("\"=a,\"\"b\",day", "jsonl").ends_with("\"=a,\\\"b\":\"1\",\"id_day\":\"2\"}\n"));
    folder.write("t.csv", "\"=a,\"\"b\",walk\n1,e\n");
    assert!(batch("\"=a,\"\"b\"", "csv").ends_with("error,id\nt.csv/1,0,1,,1\n"));
    folder.write("t.csv", "\"a,b\",walk\n1,e\n");
    assert!(batch("a,b", "csv").contains("put that name in double quotes"));
}

#[test]
fn standard_input_can_be_a_table_a_tar_or_a_floor() {
    let folder = Folder::new();
    let table = b"id,walk\na,e\nb,e\na,w\n";
    let tar = tar_of(&[("a.txt", b"e\nw"), (".hidden", b"x"), ("b.txt", b"e")]);
    for (options, input, rows) in [
        ("--group-by id", table.to_vec(), "stdin/a: Day 0: 2\nstdin/b: Day 0: 1\n"),
        ("--group-by id", tar_of(&[("t", table)]), "stdin/t/a: Day 0: 2\nstdin/t/b: Day 0: 1\n"),
        ("", tar.clone(), "stdin/a.txt: Day 0: 2\nstdin/b.txt: Day 0: 1\n"),
        ("", gzip(&tar), "stdin/a.txt: Day 0: 2\nstdin/b.txt: Day 0: 1\n"),
        ("", b"e\nw".to_vec(), "stdin: Day 0: 2\n"),
    ] {
        folder.run_with_input(format!("batch - -d 0 {options}").trim_end(), &input[..]).success().stdout(rows);
    }
    folder.run_with_input("batch - -d 0", &tar[..1100]).code(1).stdout(contains("truncated"));
    folder.refuses("batch - --files-from -", 2, "only once");
}

#[test]
fn an_empty_stream_is_an_error_and_leaves_the_old_output() {
    let folder = Folder::new();
    folder.write("out.csv", "old");
    for options in ["--group-by id", "--shard 1/2"] {
        folder
            .run_with_input(&format!("batch - -o out.csv {options}"), "")
            .code(1)
            .stderr(contains("the stream is empty"));
        assert_eq!(folder.read("out.csv"), b"old");
    }
}
