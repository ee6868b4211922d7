use predicates::str::contains;

use crate::Folder;

#[test]
fn help_version_and_completions() {
    let folder = Folder::new();
    for command in ["", "run ", "batch ", "render ", "bench ", "generate "] {
        folder.run(&format!("{command}--help")).success().stdout(contains("Example"));
    }
    folder.run("--version").success().stdout(concat!("hexfloor ", env!("CARGO_PKG_VERSION"), "\n"));
    folder.run("completions bash").success().stdout(contains("--checkpoint-every"));
}

#[test]
fn generate_keeps_to_its_steps_and_its_seed() {
    let folder = Folder::new();
    let list = folder.output("generate --lines 300 --steps 3..5 --seed 1");
    let steps: std::collections::BTreeSet<usize> = list.lines().map(|line| line.matches(['e', 'w']).count()).collect();
    assert_eq!((list.lines().count(), steps), (300, [3, 4, 5].into()));
    assert_eq!(list, folder.output("generate --lines 300 --steps 3..5 --seed 1"));
    assert_ne!(list, folder.output("generate --lines 300 --steps 3..5 --seed 2"));
    folder.refuses("generate --steps 0..3", 2, "1 <= A <= B");
}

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

#[test]
fn render_refuses_before_the_run() {
    let folder = Folder::new();
    for (arguments, code, cause) in [
        ("--days 1e9 -o floor.jpg", 2, ".png"),
        ("--days 1,1e9 -o floor.png", 2, ".gif"),
        ("--days 1e9 -o floor.png --size 9000", 2, "8192"),
        ("--days 0..1e6 -o floor.gif", 2, "A..B:STEP"),
        ("--days 1e9 -o floor.gif --fps 0", 2, "1 to 50"),
        ("--days 1e9 -o floor.svg --black nope", 2, "colour"),
        ("--days 1e9 -o no/floor.png", 1, "no/floor.png"),
    ] {
        folder.refuses(&format!("render tiles.txt {arguments}"), code, cause);
    }
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
    folder.run("render tiles.txt --days 3 -o floor.svg --black teal --mark").success().stdout("");
    assert!(String::from_utf8(folder.read("floor.svg")).unwrap().contains("#008080"));
}
