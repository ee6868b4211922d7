//! Runs that meet a limit: the rescue of their floor, and `--days max`.

use hexfloor::State;
use predicates::str::contains;

use crate::support::{example, on_day, soup};
use crate::{Folder, said, stats_of};

fn load(folder: &Folder, name: &str) -> State {
    State::load(folder.path(name), &Default::default()).unwrap()
}

fn line_of(state: &State) -> String {
    format!("Day {}: {}\n", state.day, state.floor.count())
}

#[test]
fn a_floor_that_was_to_be_kept_is_rescued_with_the_command_that_goes_on() {
    for output in ["--save=late.hexf", "--save-each=day-{day}.rle"] {
        let folder = Folder::new();
        let stopped = folder.run(&format!("run tiles.txt -d 10,900,1000 --digest {output} --memory-limit 100kB"));
        let said = said(&stopped.code(1));
        assert!(!folder.path("late.hexf").exists() && !folder.path("day-900.rle").exists());

        let command = said.lines().find_map(|line| line.strip_prefix("  hexfloor ")).unwrap().replace('\'', "");
        assert!(command.ends_with(&format!("--days 900,1000 {output} --digest --memory-limit=100kB")), "{said}");
        let rest = folder.run(&command.replace("100kB", "1GB")).success();
        rest.stdout(folder.output("run tiles.txt -d 900,1000 --digest"));
        assert!(folder.path("late.hexf").exists() || folder.path("day-900.rle").exists());
    }
}

#[test]
fn a_time_limit_rescues_only_a_floor_that_was_to_be_kept() {
    let folder = Folder::new();
    let run = "run tiles.txt -d 1e6 --ignore-forecast --time-limit 300ms";
    assert!(!said(&folder.run(run).code(124)).contains("safe"));
    let said = said(&folder.run(&format!("{run} --save late.hexf")).code(124));
    let rescued = load(&folder, said.split_once("is safe in ").unwrap().1.split_once(';').unwrap().0);
    assert!(rescued.day > 0 && rescued == on_day(example(), rescued.day) && !folder.path("late.hexf").exists());
}

#[test]
fn max_goes_as_far_as_either_limit_allows_and_writes_its_outputs() {
    let folder = Folder::new();
    let torus = soup(256, 256, 1, "B2/S12H:T256,256");
    torus.save(folder.path("soup.rle"), &Default::default()).unwrap();
    for (start, arguments, limit) in
        [(example(), "tiles.txt --memory-limit 1MB", "memory"), (torus, "soup.rle --time-limit 300ms", "time")]
    {
        let outputs = "--save last.hexf --save-each {day}.rle --plot plot.svg --stats=json";
        let run = folder.run(&format!("run {arguments} -d 0,max {outputs}")).success();
        let last = load(&folder, "last.hexf");
        assert!(last.day > 0 && last == on_day(start.clone(), last.day));
        assert!(last == load(&folder, &format!("{}.rle", last.day)) && folder.path("plot.svg").exists());
        assert!(stats_of(&run)["day"] == last.day && stats_of(&run)["interrupted"] == false);
        run.stdout(line_of(&start) + &line_of(&last))
            .stderr(contains(format!("the {limit} limit was reached on day {}\n", last.day)));
    }
}

#[test]
fn max_goes_on_from_a_checkpoint_and_to_the_last_day_of_a_floor_that_repeats() {
    let folder = Folder::new();
    let days = ["200kB", "1MB"].map(|limit| {
        let table = folder.output(&format!("run tiles.txt -d 100,max --checkpoint run --memory-limit {limit}"));
        let saved = load(&folder, "run");
        assert_eq!(table, format!("Day 100: 2208\n{}", line_of(&on_day(example(), saved.day))));
        saved.day
    });
    assert!(days[0] < days[1]);
    folder.write("pair.txt", "e\new\n");
    folder.run("run pair.txt --rule B2/SH -d max").success().stdout("Day 1000000000000000000: 2\n");
    for command in ["batch", "render -o a.png", "bench", "estimate"] {
        folder.refuses(&format!("{command} tiles.txt -d max"), 2, "name a last day");
    }
}

#[test]
fn the_day_that_max_reaches_passes_the_gate_too() {
    let folder = Folder::new();
    let run = "run tiles.txt -d max --memory-limit 200kB";
    let day = stats_of(&folder.run(&format!("{run} --stats=json")))["day"].clone();
    folder.write(&format!("{day}.txt"), folder.read("tiles.txt"));
    let run = run.replace("tiles", &day.to_string());
    folder.run(&format!("{run} --save-each {{day}}.txt")).code(1).stderr(contains("is safe in"));
    assert_eq!(folder.read(&format!("{day}.txt")), folder.read("tiles.txt"));
}

#[test]
fn without_days_a_late_input_is_taken_on_its_own() {
    let folder = Folder::new();
    folder.run("run tiles.txt -d 1000 --checkpoint late.hexf").success();
    folder.run("run late.hexf").success().stdout("218903\n");
    folder.run("estimate late.hexf").success().stdout(contains("\nDay 1000: "));
    let estimate = folder.output("estimate late.hexf --time-limit 1h --memory-limit 50MB");
    let day = estimate.strip_prefix("Last day within 1h: about ").unwrap().split([',', '\n']).next().unwrap();
    assert!(estimate.contains(&format!("\nDay {day}: ")), "{estimate}");
}
