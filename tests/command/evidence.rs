//! Digests, `--save-each` and `info`.

use hexfloor::State;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::support::{example, fleet, known_digests, on_day};
use crate::{Folder, assert_stints_add_up, said, stats_of};

fn digest(day: u64) -> String {
    format!("{:032x}", known_digests().into_iter().find(|known| known.0 == day).unwrap().1)
}

#[test]
fn a_run_puts_the_digest_last_and_its_checkpoint_keeps_it() {
    let folder = Folder::new();
    let [ten, twenty, thirty, hundred] = [10, 20, 30, 100].map(digest);
    folder.run("run tiles.txt --digest").stdout(format!("2208 {hundred}\n"));
    folder.run("run tiles.txt -d 10,20 --digest --checkpoint c.hexf").success();
    folder
        .run("run tiles.txt -d 10,20,100 --digest --checkpoint c.hexf --format csv")
        .stdout(format!("day,black,digest\n10,37,{ten}\n20,132,{twenty}\n100,2208,{hundred}\n"))
        .stderr("resuming from day 20\n");
    folder.run("run tiles.txt -d 10 --checkpoint c.hexf").stdout("37\n");

    folder.write("old.hexf", include_bytes!("../data/version-1-checkpoint.hexf"));
    for _ in 0..2 {
        let run = folder.run("run tiles.txt -d 0,10,30,100 --digest --checkpoint old.hexf --stats=json");
        let run = run.stdout(format!("Day 0: 10\nDay 10: 37\nDay 30: 259 {thirty}\nDay 100: 2208 {hundred}\n"));
        assert_eq!(said(&run).matches("has no digest").count(), 1);
        let stats = stats_of(&run);
        assert!(stats["total_seconds"].is_null() && stats["stints"][0]["first_day"] == 30, "{stats}");
    }
}

#[test]
fn the_statistics_are_the_record_of_the_whole_run() {
    let folder = Folder::new();
    folder.run("run tiles.txt -d 0..20:10 --checkpoint c.hexf --kernel portable").success();
    let run = folder.run("run tiles.txt -d 0..100:10 --checkpoint c.hexf --stats --format jsonl").success();
    let stats = stats_of(&run);
    for (key, value) in [
        ("input", json!("tiles.txt")),
        ("start_day", json!(0)),
        ("start_digest", json!(digest(0))),
        ("black", json!(2208)),
        ("digest", json!(digest(100))),
        ("version", json!(env!("CARGO_PKG_VERSION"))),
    ] {
        assert_eq!(stats[key], value);
    }
    assert_stints_add_up(&stats, 2);
    assert!(stats["stints"][0]["kernel"] == "portable" && stats["stints"][1]["cpu"] == stats["cpu"]);
    assert_eq!(folder.json("info c.hexf --format jsonl")[0]["stints"], stats["stints"]);
    folder.run("info c.hexf").stdout(contains("stint:  days 20 to 100 in "));

    let rows = serde_json::Deserializer::from_slice(&run.get_output().stdout).into_iter::<Value>();
    let seconds: Vec<f64> = rows.map(|row| row.unwrap()["seconds"].as_f64().unwrap()).collect();
    assert!(seconds.is_sorted_by(|earlier, later| earlier < later), "{seconds:?}");
    assert_eq!(
        [seconds[2], seconds[10]],
        [&stats["stints"][0]["seconds"], &stats["total_seconds"]].map(|it| it.as_f64().unwrap())
    );
    assert_stints_add_up(&stats_of(&folder.run("run tiles.txt --stats=json")), 1);
}

#[test]
fn parts_that_rest_are_in_the_digest_on_their_own_day() {
    let folder = Folder::new();
    fleet(2).save(folder.path("fleet.rle"), &Default::default()).unwrap();
    let rows = folder.json("run fleet.rle -d 1e6..1000003 --digest --format jsonl");
    assert_eq!(rows.len(), 4);
    for (day, row) in (1_000_000..).zip(rows) {
        assert_eq!(row["digest"], format!("{:032x}", on_day(fleet(2), day).digest()));
    }
}

#[test]
fn a_batch_puts_the_digest_last() {
    let folder = Folder::new();
    let hundred = digest(100);
    for (format, end) in [
        ("text", format!(" s) {hundred}")),
        ("csv", format!(",{hundred}")),
        ("jsonl", format!(",\"digest\":\"{hundred}\"}}")),
    ] {
        let batch = format!("batch tiles.txt missing -d 10,100 --stats --format {format} -o out");
        folder.run(&format!("{batch} --digest")).code(1);
        let table = String::from_utf8(folder.read("out")).unwrap();
        assert!(table.lines().nth_back(1).unwrap().ends_with(&end) && table.contains(&digest(10)), "{table}");
    }
}

#[test]
fn each_day_is_saved_as_it_is_reached() {
    let folder = Folder::new();
    for extension in ["hexf", "rle.gz"] {
        folder.run(&format!("run tiles.txt -d 0,1,100 --save-each day-{{day}}.{extension}")).success().stderr("");
        for day in [0, 1, 100] {
            let saved = State::load(folder.path(&format!("day-{day}.{extension}")), &Default::default());
            assert_eq!(saved.unwrap(), on_day(example(), day));
        }
    }
    folder.refuses("run tiles.txt --save-each day.hexf", 2, "needs {day}");
    folder.refuses("run tiles.txt -d 1e9 --save-each {day}.jpg", 2, "unknown extension");
    folder.refuses("run tiles.txt -d 5,9 --save-each c1{day}.hexf --checkpoint ./c15.hexf", 2, "a file of its own");
}

#[test]
fn a_day_that_cannot_be_saved_is_tried_again_from_the_checkpoint() {
    let folder = Folder::new();
    folder.write("20.hexf/in-the-way", "");
    folder.refuses("run tiles.txt -d 10,20,30 --save-each {day}.hexf", 1, "20.hexf: this is a folder");

    // As a list, this floor is refused once it has grown.
    folder.write("far.rle", "#CXRLE Pos=100000000,0\nx = 2, y = 1, rule = B2/S12H\n2o!");
    let run = "run far.rle -d 30,40 --checkpoint c.hexf --save-each {day}";
    folder.refuses(&format!("{run}.txt"), 1, "the floor of day 30 is safe in c.hexf");
    folder.run(&format!("{run}.rle")).success().stdout(folder.output("run far.rle -d 30,40"));
    std::fs::remove_file(folder.path("30.rle")).unwrap();
    folder.run(&format!("{run}.rle")).success().stderr(contains("30.rle is missing"));
}

#[test]
fn info_tells_what_any_input_is() {
    let folder = Folder::new();
    for (file, format) in [("a.txt", "list"), ("a.csv.zst", "table"), ("a.rle", "rle"), ("a.hexf", "snapshot")] {
        folder.run(&format!("run tiles.txt -d 0 --save {file}")).success();
        let expected = json!({
            "format": format, "rule": "B2/S12H", "day": 0, "black": 10, "digest": digest(0), "start_digest": null,
            "counts": null, "stints": null, "extent": {"q_min": -3, "q_max": 3, "r_min": -3, "r_max": 3},
        });
        assert_eq!(folder.json(&format!("info {file} --format jsonl")), [expected]);
    }
    let whole = folder.read("a.hexf");
    folder.run_with_input("info -", whole.clone()).success().stdout(contains("black:  10\n"));
    folder.write("a.hexf", &whole[..whole.len() - 1]);
    folder.refuses("info a.hexf", 1, "a.hexf: the snapshot is damaged");
}

#[test]
fn info_gives_the_counts_of_a_checkpoint_that_is_locked() {
    let folder = Folder::new();
    folder.run("run tiles.txt -d 10,20 --checkpoint c.hexf").success();
    let _locked =
        hexfloor::Checkpoint::open(folder.path("c.hexf"), example(), &"20".parse().unwrap(), &Default::default())
            .unwrap();
    folder.refuses("run tiles.txt --checkpoint c.hexf", 1, "another run");
    folder.run("info c.hexf").success().stdout(contains(format!("start:  {}\nDay 10: 37\nDay 20: 132\n", digest(0))));
    folder.run("info c.hexf --format csv").stdout(contains(format!(
        "checkpoint,B2/S12H,20,132,{},{},10:37 20:132,",
        digest(20),
        digest(0)
    )));
    assert_eq!(folder.json("info c.hexf --format jsonl")[0]["counts"][1], json!({"day": 20, "black": 132}));
}

#[test]
fn repeating_a_finished_run_shows_the_time_and_rate_of_the_whole() {
    let folder = Folder::new();
    let run = "run tiles.txt -d 300 --checkpoint run --stats";
    let figures = || said(&folder.run(run)).lines().filter(|line| line.starts_with("cell up")).collect::<String>();
    assert_eq!(figures(), figures());
    let stats = stats_of(&folder.run(&format!("{run}=json")));
    let number = |key: &str| stats[key].as_f64().unwrap();
    let rate = number("total_cell_updates") / number("total_seconds");
    assert!(rate > 0.0 && (number("total_cell_updates_per_second") - rate).abs() <= 1.0, "{stats}");
}
