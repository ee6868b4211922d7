use predicates::str::contains;

use crate::Folder;

#[test]
fn the_same_command_resumes_and_a_later_day_extends() {
    let folder = Folder::new();
    let table = "Day 0: 10\nDay 20: 132\nDay 40: 406\n";
    folder.run("run tiles.txt --days 0..40:20 --checkpoint run").success().stdout(table).stderr("");
    folder
        .run("run tiles.txt --days 0..40:20 --checkpoint run")
        .success()
        .stdout(table)
        .stderr("resuming from day 40\n");
    folder.run("run tiles.txt --days 20,100 --checkpoint run").success().stdout("Day 20: 132\nDay 100: 2208\n");
    folder
        .run("run tiles.txt --days 0..40:20 --checkpoint run")
        .success()
        .stdout(table)
        .stderr("resuming from day 100\n");
    folder.run("run run").success().stdout("2208\n");
}

#[test]
fn a_checkpoint_that_does_not_fit_is_refused_and_left_alone() {
    let folder = Folder::new();
    folder.run("run tiles.txt --days 20,40 --checkpoint good --save snapshot.hexf").success();
    let good = folder.read("good");
    folder.write("other.txt", "e");
    folder.write("damaged", &good[..good.len() - 1]);
    folder.write("newer", [&good[..8], &[9], &good[9..]].concat());
    for (arguments, file, cause) in [
        ("tiles.txt --days 30,50", "good", "did not record day 30"),
        ("tiles.txt --days 20 --save a.rle", "good", "cannot write day 20"),
        ("tiles.txt --rule B2/S1H", "good", "another rule"),
        ("other.txt", "good", "another input"),
        ("tiles.txt", "damaged", "damaged"),
        ("tiles.txt", "newer", "newer"),
        ("tiles.txt", "snapshot.hexf", "not a checkpoint"),
        ("tiles.txt", "tiles.txt", "not a checkpoint"),
    ] {
        let before = folder.read(file);
        folder.refuses(&format!("run {arguments} --checkpoint {file}"), 1, cause);
        assert_eq!(folder.read(file), before);
    }
}

#[test]
fn reaching_the_memory_limit_keeps_the_counts_and_the_checkpoint() {
    let folder = Folder::new();
    let command = "run tiles.txt --days 100,1000 --checkpoint run";
    folder
        .run(&format!("{command} --memory-limit 100kB"))
        .code(1)
        .stdout("Day 100: 2208\n")
        .stderr(contains("--memory-limit"));
    folder.run(command).success().stdout("Day 100: 2208\nDay 1000: 218903\n").stderr(contains("resuming from day "));
}

#[test]
fn a_log_has_each_checkpoint_and_the_statistics_say_what_they_cover() {
    let folder = Folder::new();
    folder
        .run("run tiles.txt -d 10 --checkpoint run --progress lines")
        .stderr(contains("Z checkpoint of day 10 saved\n"));
    folder
        .run("run tiles.txt -d 20 --checkpoint run --stats")
        .stderr(contains("only days 10 to 20, as the run was resumed"));
    folder
        .run("run tiles.txt -d 30 --checkpoint run --stats=json")
        .stderr(contains(r#""first_day":20,"resumed":true,"interrupted":false,"#));
}

#[test]
fn a_run_goes_on_from_the_checkpoints_own_floor() {
    let folder = Folder::new();
    folder.run("run tiles.txt -d 10,20 --checkpoint long.hexf --save plain.hexf").success();
    for file in ["long.hexf", "plain.hexf"] {
        for (day, count) in [(50, "566\n"), (100, "2208\n")] {
            folder.run(&format!("run {file} -d {day} --checkpoint ./{file}")).success().stdout(count);
        }
    }
    // It is still the checkpoint of the first run.
    folder.run("run tiles.txt -d 10,50 --checkpoint long.hexf").success().stdout("Day 10: 37\nDay 50: 566\n");
}
