use predicates::str::contains;

use crate::Folder;

#[test]
fn bench_prints_a_row_for_each_case() {
    let folder = Folder::new();
    let table = folder.output("bench --days 10,100 --kernel portable --threads 1,2 --repeats 2 --format csv");
    let rows: Vec<String> = table.lines().map(|row| row.split(',').take(5).collect::<Vec<_>>().join(",")).collect();
    assert_eq!(
        rows,
        [
            "day,kernel,threads,black,repeats",
            "10,portable,1,37,2",
            "10,portable,2,37,2",
            "100,portable,1,2208,2",
            "100,portable,2,2208,2"
        ]
    );
    let row: serde_json::Value =
        serde_json::from_str(&folder.output("bench tiles.txt -d 100 --kernel auto --threads 1 --format jsonl"))
            .unwrap();
    assert!(row["black"] == 2208 && row["kernel"] != "auto" && row["median_seconds"].as_f64().unwrap() > 0.0);
    folder.run("bench -d 1").success().stdout(contains("CPU: "));
}

const CASE: &str = "bench -d 100 --kernel portable --threads 1 --repeats 3";

#[test]
fn a_row_says_what_was_timed() {
    let folder = Folder::new();
    folder.run("run tiles.txt -d 0 --save =same.rle").success();
    let best = hexfloor::Kernel::available().next().unwrap();
    let rows = folder.json(&format!("bench -d 100 --kernel auto,{best} --threads 4 --repeats 3 --format jsonl"));
    let [row] = &rows[..] else { panic!("{rows:?}") };
    let samples = row["samples"].as_array().unwrap().iter().map(|sample| sample.as_f64().unwrap());
    assert_eq!((samples.len(), samples.reduce(f64::min)), (3, row["fastest_seconds"].as_f64()));
    assert!(row["threads"] == 4 && row["threads_used"] == 1 && row["rule"] == "B2/S12H");
    let shared = format!(",{},./=same.rle,{},B2/S12H,1,", env!("CARGO_PKG_VERSION"), row["digest"].as_str().unwrap());
    folder.run(&format!("{CASE} =same.rle --format csv")).stdout(contains(shared));
}

#[test]
fn a_table_says_where_and_when_it_was_measured_and_gives_no_rate_without_a_day() {
    let folder = Folder::new();
    let rows = folder.json("bench -d 0,1 --kernel auto --threads 1 --format jsonl");
    assert!(rows[0]["cell_updates_per_second"].is_null() && rows[1]["cell_updates_per_second"].as_f64() > Some(0.0));
    let text = |key: &str| rows[0][key].as_str().unwrap();
    assert!(text("compiler").starts_with("rustc 1.") && text("system").ends_with(std::env::consts::ARCH));
    assert!(
        text("date").ends_with('Z')
            && rows[0]["cpus"].as_u64() > Some(0)
            && rows[0]["read_seconds"].as_f64() > Some(0.0)
    );
    let commit = rows[0]["commit"].as_str().map_or("built by".to_owned(), |commit| format!("commit {commit} by"));
    folder.run("--version").stdout(contains(commit));
    let table = folder.output("bench -d 0 --kernel auto --threads 1");
    assert_eq!(table.lines().last().unwrap().split_whitespace().skip(6).take(2).collect::<Vec<_>>(), ["-", "-"]);
}

#[test]
fn a_build_takes_turns_with_itself() {
    let folder = Folder::new();
    let mut bench = folder.command(&format!("{CASE} --format jsonl --fail-on count --against"));
    let output = bench.arg(env!("CARGO_BIN_EXE_hexfloor")).output().unwrap();
    let row: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(output.status.success() && row["black"] == 2208 && row["ratio"].as_f64() > Some(0.0), "{row}");
    assert!(row["verdict"] == "too few pairs" && row["ratio_low"].is_null(), "{row}");
    folder.refuses("bench --against no-such-program", 1, "no-such-program cannot be run");
    folder.refuses("bench --fail-on count", 2, "--against");
}

#[cfg(unix)]
#[test]
fn a_verdict_against_another_build_needs_an_interval_without_1() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    let in_turns = "$(if [ -e odd ]; then rm odd; echo 1e6; else touch odd; echo 1e-12; fi)";
    for (black, seconds, verdict, code) in [
        (2208, "1e6", "faster", 0),
        (2208, "1e-12", "slower", 1),
        (2208, in_turns, "no clear difference", 0),
        (9, "1e6", "count differs", 1),
    ] {
        folder.write(
            "other",
            format!(
                "#!/bin/sh\necho '{{\"black\": {black}, \"threads_used\": 1, \"median_seconds\":' {seconds} '}}'\n"
            ),
        );
        std::fs::set_permissions(folder.path("other"), std::fs::Permissions::from_mode(0o755)).unwrap();
        let bench = CASE.replace("--repeats 3", "--repeats 7 --against other --fail-on slower");
        folder.run(&bench).code(code).stdout(contains(verdict));
        folder.run(&bench.replace("slower", "count")).code(i32::from(black != 2208));
    }
}

#[test]
fn the_plot_has_a_line_for_each_case() {
    let folder = Folder::new();
    folder.refuses("bench -d 1e9 --plot rate.png", 2, ".svg");
    folder.run("bench -d 0,1..1000:x10 --kernel portable --threads 1,2 --repeats 1 --plot rate.svg").success();
    let svg = String::from_utf8(folder.read("rate.svg")).unwrap();
    assert!(svg.contains("portable, 1 thread") && svg.contains("portable, 2 threads"));
    let places: Vec<i32> =
        svg.split("<circle cx=\"").skip(1).map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect();
    assert!(places.len() == 8 && (places[1] - places[0]).abs_diff(places[3] - places[2]) <= 1, "{places:?}");
}
