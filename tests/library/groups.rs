//! A batch's builder: grouped tables, floors in memory, and the time limit.

use std::time::Duration;

use hexfloor::batch::{Batch, Input};
use hexfloor::{ErrorKind, Floor, Options, State};
use itertools::Itertools;

use crate::support::*;

/// A line for each floor, with its count on `day` or its error.
fn rows(batch: &Batch, day: &str, options: &Options) -> Vec<String> {
    let mut rows = Vec::new();
    let report = |name: &std::path::Path, summary: Result<hexfloor::batch::Summary, hexfloor::Error>| {
        let outcome = summary.map_or_else(|error| error.summary(), |summary| summary.counts[0].black.to_string());
        rows.push(format!("{}: {outcome}", name.display()));
        Ok(())
    };
    batch.run(&day.parse().unwrap(), options, report).unwrap();
    rows
}

fn table(text: impl AsRef<[u8]>) -> Batch {
    Batch::new([Input::bytes("t", text.as_ref()).group_by("id")])
}

#[test]
fn several_keys_give_each_combination_the_count_of_its_own_tiles() {
    let mut random = fastrand::Rng::with_seed(2);
    for header in ["site,plot,q,r", "q,site,r,plot", "plot,note,site,q,r"] {
        let mut floors = std::collections::BTreeMap::<String, std::collections::HashSet<(i64, i64)>>::new();
        let mut text = format!("{header}\n");
        for _ in 0..300 {
            // Joined without a separator, some of these pairs would be equal.
            let (site, plot) =
                (random.choice(["a", "a1", "a,1", "a\"b"]).unwrap(), random.choice(["1", "11", "1,1"]).unwrap());
            for _ in 0..random.usize(1..30) {
                let tile = (random.i64(100..104), random.i64(100..104));
                let mut cell = |name: &str| match name {
                    "q" => tile.0.to_string(),
                    "r" => tile.1.to_string(),
                    _ => {
                        let value = if name == "plot" { plot } else { site };
                        let is_quoted = value.contains([',', '"']) || random.u8(..8) == 0;
                        if is_quoted { format!("\"{}\"", value.replace('"', "\"\"")) } else { value.to_owned() }
                    }
                };
                text += &(header.split(',').map(&mut cell).join(",") + "\n");
                let black = floors.entry(format!("t/{site}/{plot}")).or_default();
                if !black.insert(tile) {
                    black.remove(&tile);
                }
            }
        }
        let batch = Batch::new([Input::bytes("t", text.as_bytes()).group_by_all(["site", "plot"])]);
        let expected = floors.iter().map(|(name, black)| format!("{name}: {}", black.len())).sorted().collect_vec();
        assert_eq!(rows(&batch, "0", &Options::default()).into_iter().sorted().collect_vec(), expected, "{header}");
    }
}

#[test]
fn ids_stay_text_and_floors_come_in_the_order_of_their_first_rows() {
    let text = b"walk,ID\ne,7\nw,007\nee, 7\ne,8.0\n,\nwalk,ID\ne,\"a,b\"\ne,caf\xe9\ne,..\ne,8.0\n";
    let expected = ["t/7: 2", "t/007: 1", "t/8.0: 0", "t/a,b: 1", "t/caf\u{fffd}: 1", "t/..: 1"];
    assert_eq!(rows(&table(text), "0", &Options::default()), expected);
}

#[test]
fn ids_are_one_only_if_they_are_the_same_text() {
    let counts = |text: &[u8]| {
        let rows = rows(&table(text), "0", &Options::default());
        rows.iter().map(|row| row.rsplit(' ').next().unwrap().to_owned()).join(" ")
    };
    let file = |name: &str| std::fs::read(input(name)).unwrap();
    assert_eq!(counts(&file("nfd-id.csv")), "2");
    assert_eq!(counts(&file("cp866-ids.csv")), "1 1");
    assert_eq!(counts(b"id,walk\ncaf\xe9,e\ncaf\xc3\xa9,e\n"), "1 1");
    assert_eq!(counts("id,walk\na,e\n\u{feff}a,w\n".as_bytes()), "2");
    assert_eq!(rows(&table(file("psql-grouped.txt")), "0", &Options::default()), ["t/a: 2"]);
}

#[test]
fn a_bad_row_costs_only_its_own_floor() {
    let text = "id,q,r\na,0,0\nb,1,1\n\nb,1.5,0\n#1,,\n# a remark, and more\nc,5,5\nb,x,0\na,1,0\n#1,2,2\n";
    let found = rows(&table(text), "0", &Options::default());
    let starts =
        ["t/a: 2", "t/b: line 5, column 3: the `q` of `1.5`", "t/#1: line 6, column 4: this row has no `q`", "t/c: 1"];
    assert!(found.iter().zip_eq(starts).all(|(row, start)| row.starts_with(start)), "{found:?}");
}

#[test]
fn other_columns_are_judged_within_each_floor() {
    let text = "id,row,site,walk\na,0,north,e\nb,0,south,e\na,1,north,w\nb,1,south,w\nb,2,south,se\n";
    assert_eq!(rows(&table(text), "0", &Options::default()), ["t/a: 2", "t/b: 3"]);
    let by_number = Batch::new([Input::file(input("concat-keys.csv")).group_by("1")]);
    assert!(rows(&by_number, "0", &Options::default()).iter().map(|row| &row[row.len() - 4..]).eq(["a: 2", "b: 2"]));
}

#[test]
fn a_subtotal_is_no_tile_and_no_floor() {
    let outcomes = |text: &str| {
        let rows = rows(&table(text), "0", &Options::default());
        rows.iter().map(|row| if row.contains("may be a total") { "total" } else { &row[2..] }).join(", ")
    };
    let tiles = "a,1,0\na,0,1\na,2,2\n";
    let more = "b,1,1\nb,5,0\nb,0,7\n";
    assert_eq!(
        outcomes(&format!("id,q,r\n{tiles}a Summe,3,3\n{more}b Summe,6,8\nAlle,9,11\n")),
        "a: 3, total, b: 3, total, total"
    );
    assert_eq!(outcomes(&format!("id,q,r,note\n{tiles}{more}a,3,3,Σ\n")), "total, b: 3");
    // By chance, a floor's first tile is the sum of the floor before, or a tile is the sum of its own.
    assert_eq!(outcomes(&format!("id,q,r\n{tiles}b,3,3\n{more}")), "a: 3, b: 4");
    assert_eq!(outcomes(&format!("id,q,r\n{tiles}a,3,3\n")), "a: 4");
}

#[test]
fn what_casts_doubt_on_all_floors_fails_the_table() {
    let compressed = zstd::encode_all(&b"id,walk\na,e\nb,w\n"[..], 1).unwrap();
    for (text, cause) in [
        (
            &b"name,walk\na,e\n"[..],
            "line 1, column 1: there is no column `id` to group by; the table has `name`, `walk`",
        ),
        (b"id,walk,id\na,e,b\n", "two columns are named `id`"),
        (b"id,walk\na,e\nb,\"w\na,ee\n", "line 3, column 3: this quote is not closed"),
        (b"q,r,id\n1,1,A\n2,5,2,A\n3,3,A\n", "line 3, column 7: this row has more cells"),
        (
            b"id,walk\na,e\n,w\n",
            "this row has no `id`; this row may belong to any of the floors, so none of them is counted",
        ),
        (b"id,walk\na,e\nw,\n", "any of the floors"),
        (b"id,walk\na,e\nSecond part\n", "any of the floors"),
        (b"id,walk\na,e\nwalk,id\nw,a\n", "any of the floors"),
        (b"id,walk,rule\na,e,B2/SH\n", "column `rule` has `B2/SH`"),
        (&std::fs::read(input("id-as-float.csv")).unwrap(), "line 4, column 1: the id `1.0` and the earlier `1` are"),
        (b"id,walk\n1e+05,e\n100000,w\n", "the id `100000` and the earlier `1e+05` are"),
        ("│ id │ walk │\n│ ab… │ e │\n".as_bytes(), "cut short"),
        (b"e\nw\n", "this is no table"),
        (&compressed[..compressed.len() - 3], "truncated"),
    ] {
        let found = rows(&table(text), "0", &Options::default());
        assert!(matches!(&found[..], [row] if row.starts_with("t: ") && row.contains(cause)), "{found:?}");
    }
}

#[test]
fn shuffled_rows_give_each_floor_the_count_of_its_own_list_in_any_shard() {
    let lists = (0..40).map(|seed| random_list(seed, 30 * seed as usize + 1).0).collect_vec();
    let mut lines =
        lists.iter().enumerate().flat_map(|(id, list)| list.lines().map(move |walk| (id, walk))).collect_vec();
    fastrand::Rng::with_seed(1).shuffle(&mut lines);
    let text = format!("note,id,walk\n{}", lines.iter().map(|(id, walk)| format!("x,{id},{walk}\n")).join(""));
    let alone =
        lines.iter().map(|line| line.0).unique().map(|id| Input::bytes(format!("t/{id}"), lists[id].as_bytes()));
    let first = Input::file(EXAMPLE);
    let grouped = Batch::new([first.clone(), Input::bytes("t", text.as_bytes()).group_by("id")]);
    let grouped = grouped.tables(hexfloor::batch::Tables::Separate);
    let apart = Batch::new([first].into_iter().chain(alone));
    for (shard, rule) in [("0/1", "B2/S12H"), ("0/3", "B2/S12H"), ("2/3", "B2/S12H:T9,7")] {
        let mut options = Options::default();
        options.rule = rule.parse().ok();
        let [grouped, apart] =
            [&grouped, &apart].map(|batch| rows(&batch.clone().shard(shard.parse().unwrap()), "9", &options));
        assert!(grouped.len() > 12);
        assert_eq!(grouped, apart);
    }
}

#[test]
fn a_tables_memory_follows_its_tiles_and_counts_against_the_limit() {
    let mut options = Options::default();
    options.memory_limit = Some(100_000);
    let few_tiles = format!("id,q,r\n{}b,7,7\n", "a,1000,0\nb,0,1\na,0,-1000\n".repeat(50_001));
    assert_eq!(rows(&table(few_tiles), "0", &options), ["t/a: 2", "t/b: 2"]);

    let many_floors = format!("id,q,r\n{}", (0..1000).map(|id| format!("{id},0,0\n")).join(""));
    let error = table(many_floors).run(&"0".parse().unwrap(), &options, |_, _| Ok(())).unwrap_err();
    assert_eq!((error.kind(), error.path()), (ErrorKind::Memory, Some("t".as_ref())));
}

#[test]
fn the_tables_in_an_archive_are_grouped_too() {
    let folder = tempfile::tempdir().unwrap();
    let tar = tar_of(&[("x.csv", b"id,walk\na,e\nb,w\nb,e\n"), ("y.csv", b"id,walk\na,e\n")]);
    for bytes in [zstd::encode_all(&tar[..], 1).unwrap(), tar] {
        let path = folder.path().join("all");
        std::fs::write(&path, bytes).unwrap();
        let batch = |tables| Batch::new([Input::path(&path).group_by("id")]).tables(tables);
        let joined = rows(&batch(hexfloor::batch::Tables::Joined), "0", &Options::default());
        assert_eq!(joined, ["a: 0", "b: 2"].map(|row| format!("{}/{row}", path.display())));
        let found = rows(&batch(hexfloor::batch::Tables::Separate), "0", &Options::default());
        assert_eq!(found, ["x.csv/a: 1", "x.csv/b: 2", "y.csv/a: 1"].map(|row| format!("{}/{row}", path.display())));
    }
}

#[test]
fn each_input_has_its_own_rule_unless_another_is_given() {
    let rule = |text: &str| text.parse().unwrap();
    let pair = State::new(Floor::from_tiles([(0, 0), (1, 0)]).unwrap(), rule("B/S1H"), 0);
    let batch = Batch::default()
        .with(Input::state("own", pair.clone()))
        .with(Input::state("given", pair.clone()).under(rule("B/SH")))
        .with(Input::state("wrapped", pair.clone()).under(rule("B/S0123456H:T1,1")))
        .with(Input::bytes("bytes", &b"x = 2, y = 1, rule = B1/SH\n2o!"[..]))
        .with(Input::state("later", State::new(pair.floor, pair.rule, 5)));
    let mut options = Options::default();
    let found = rows(&batch, "1", &options);
    assert_eq!(found[..4], ["own: 2", "given: 0", "wrapped: 0", "bytes: 6"]);
    assert!(found[4].contains("day 5"), "{found:?}");
    options.rule = Some(rule("B2/S12H"));
    assert_eq!(rows(&batch, "1", &options)[..4], ["own: 4", "given: 0", "wrapped: 0", "bytes: 4"]);
}

#[test]
fn a_floor_that_reaches_the_time_limit_gets_an_error_with_its_day() {
    let endless = Input::state("endless", soup(256, 256, 1, "B2/S12H:T256,256"));
    let batch = Batch::new([endless.clone(), Input::bytes("dies", &b"e"[..]), endless]);
    for threads in [1, 2] {
        let mut options = Options::default();
        options.threads = std::num::NonZeroUsize::new(threads);
        options.time_limit = Some(Duration::from_millis(400));
        let found = rows(&batch, "1e18", &options);
        let day = |row: &str| row.strip_prefix("endless: the time limit was reached on day ")?.parse::<u64>().ok();
        assert!(day(&found[0]) > Some(0) && found[1] == "dies: 0" && day(&found[2]) > Some(0), "{found:?}");
    }
}

#[test]
fn two_floors_differ_where_flipping_both_leaves_a_tile_black() {
    for seed in 0..20 {
        let [first, second] = [seed, seed + 1].map(|seed| random_state(seed, 200).floor);
        assert_eq!(&first ^ &second, Floor::from_tiles(first.tiles().chain(second.tiles())).unwrap());
        assert!((&first ^ &first).is_empty());
    }
}
