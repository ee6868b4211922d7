use predicates::str::contains;

use crate::Folder;

#[test]
fn help_version_and_completions() {
    let folder = Folder::new();
    for command in ["", "run ", "batch ", "render ", "estimate ", "info ", "bench ", "generate "] {
        folder.run(&format!("{command}--help")).success().stdout(contains("Example"));
    }
    assert!(folder.output("--version").starts_with(concat!("hexfloor ", env!("CARGO_PKG_VERSION"), "\nbuilt ")));
    folder.run("completions bash").success().stdout(contains("--checkpoint-every"));
}

#[test]
fn a_new_user_is_shown_the_way() {
    let folder = Folder::new();
    folder.run("--help").stdout(contains("--days 0,100    (both answers"));
    folder.refuses("tiles.txt --days 5", 2, "`hexfloor run tiles.txt --days 0,100`");
    folder.refuses("missing.txt", 2, "`hexfloor run missing.txt ");
    folder.refuses(".", 2, "`hexfloor batch . ");
    folder.refuses("rendr", 2, "'render'");
    folder.run("render tiles.txt -o a.gif").success().stderr(contains("give a range: --days 0..100\n"));
    folder.run("render tiles.txt -d 0..1 -o a.gif").success().stderr("");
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
fn a_soup_is_streamed_or_saved_and_its_arguments_are_checked() {
    let (folder, soup) = (Folder::new(), "generate --soup 70x21 --density 0.3 --seed 1 --rule B2/S12H:T70,21");
    folder.write("soup.rle", folder.output(soup));
    folder.run(&format!("{soup} -o soup.hexf")).success().stdout("");
    folder.run("batch soup.rle soup.hexf -d 30").success().stdout("soup.rle: Day 30: 553\nsoup.hexf: Day 30: 553\n");
    for (arguments, cause) in [
        ("--soup 9x9 --density 30", "from 0 to 1"),
        ("--soup 9x0", "sides from 1"),
        ("--soup 9by9", "WIDTHxHEIGHT"),
        ("--soup 9x9 --rule B2H:T8,9", "does not fit"),
        ("--soup 9x9 --rule B2H:T9,9 -o soup.txt", "cannot hold the rule"),
        ("--soup 9x9 --lines 3", "cannot be used with"),
        ("--density 0.5", "--soup"),
    ] {
        folder.refuses(&format!("generate {arguments}"), 2, cause);
    }
}

#[test]
fn estimate_has_a_row_for_each_day() {
    let folder = Folder::new();
    folder.run("run tiles.txt -d 100 --save 100.hexf").success();
    let rows = folder.json("estimate tiles.txt -d 25..100:x2 --format jsonl");
    assert_eq!(rows.iter().map(|row| row["day"].as_u64().unwrap()).collect::<Vec<_>>(), [25, 50, 100]);
    assert!(
        rows[2]["outlook"] == "reached"
            && rows[2]["fits"] == true
            && rows[2]["seconds"].as_f64() > rows[0]["seconds"].as_f64()
    );
    assert_eq!(rows[2]["snapshot_bytes"], folder.read("100.hexf").len());
    folder.run_with_input("estimate - -d 1e18", "e").success().stdout(contains("dies out"));
    folder.run("estimate tiles.txt -d 2e5 --memory-limit 2M").success().stdout(contains("does not fit in 1.9 MiB"));
    folder.refuses("estimate 100.hexf -d 99,200", 1, "day 99 has passed");
}

#[test]
fn an_estimate_looks_beyond_its_days_for_the_last_that_fits() {
    let folder = Folder::new();
    let [row] = &folder.json("estimate tiles.txt -d 10 --memory-limit 300K --time-limit 8h --format jsonl")[..] else {
        panic!()
    };
    let last_day = row["last_day_in_memory"].as_u64().unwrap();
    assert!(row["outlook"] == "reached" && row["last_day_in_time"] == last_day, "{row}");
    folder.run(&format!("run tiles.txt -d {} --memory-limit 300K", last_day * 9 / 10)).success();
    folder.run(&format!("run tiles.txt -d {} --memory-limit 300K", last_day * 12 / 10)).code(1);
    let dying = folder.run_with_input("estimate - --threads 4096 --time-limit 1m", "e");
    dying.stdout(contains("Last day within 1m: 1e18")).stderr(contains("and not on 4096"));
}

#[test]
fn a_geometric_series_is_plotted_on_logarithmic_axes() {
    let folder = Folder::new();
    for (days, is_even) in [("0,1..1000:x10", true), ("1,10,100,1000", false)] {
        folder.run(&format!("run tiles.txt -d {days} --plot a.svg")).success();
        let svg = String::from_utf8(folder.read("a.svg")).unwrap();
        let places: Vec<i32> =
            svg.split("<circle cx=\"").skip(1).map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect();
        assert_eq!((places.len(), (places[1] - places[0]).abs_diff(places[3] - places[2]) <= 1), (4, is_even));
    }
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
        ("--days 1e9 -o floor.png --width 0", 2, "1 to 4e18"),
        ("--days 1e9 -o floor.png --centre 1,2", 2, "--width"),
        ("--days 1e9 -o floor.gif --pause 1h", 2, "ten minutes"),
        ("--days 1e9 -o no/floor.png", 1, "no/floor.png"),
    ] {
        folder.refuses(&format!("render tiles.txt {arguments}"), code, cause);
    }
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
    folder.run("render tiles.txt --days 3 -o floor.svg --black teal --mark").success().stdout("");
    assert!(String::from_utf8(folder.read("floor.svg")).unwrap().contains("#008080"));
}

#[test]
fn render_draws_a_later_input_on_its_own_day() {
    let folder = Folder::new();
    folder.run("run tiles.txt -d 150 --save later.hexf").success();
    for (input, caption) in [("tiles.txt", ">day 100, "), ("later.hexf", ">day 150, ")] {
        folder.run(&format!("render {input} -o a.svg --caption --width 9 --centre -5,1e1")).success();
        assert!(String::from_utf8(folder.read("a.svg")).unwrap().contains(caption));
    }
}

#[test]
fn a_generated_list_is_saved_and_idle_options_get_a_note() {
    let folder = Folder::new();
    folder.run("generate --lines 3 -o x.txt").success().stdout("").stderr("");
    assert_eq!(folder.read("x.txt"), folder.output("generate --lines 3").as_bytes());
    for (arguments, option) in [
        ("generate --lines 3 --density 0.2", "--density"),
        ("render tiles.txt -d 1 -o a.png --fps 5", "--fps"),
        ("estimate tiles.txt -d 1 --ignore-forecast", "--ignore-forecast"),
    ] {
        folder.run(arguments).success().stderr(contains(format!("note: {option} has no effect")));
    }
}

#[test]
fn a_piped_archive_is_told_that_the_pipe_is_the_cause() {
    let tar = crate::support::tar_of(&[("a", b"e")]);
    Folder::new().run_with_input("run -", tar).code(1).stderr(contains("cannot be read from a pipe"));
}

#[test]
fn the_first_of_many_launched_processes_notes_that_each_does_the_whole_run() {
    for (rank, has_note) in [("0", true), ("1", false)] {
        let folder = Folder::new();
        let output = folder.command("run tiles.txt").envs([("PMI_SIZE", "3"), ("PMI_RANK", rank)]).output().unwrap();
        assert_eq!(output.stdout, b"2208\n");
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("each of 3 processes"), has_note);
    }
}
