//! `batch --group-by`.

use predicates::str::contains;

use crate::Folder;

const TABLE: &str = "id,walk\n007,e\n7,w\n=x,e\n.,e\n007,ee\nbad,nx\n7,e\n7,ne\n";
const BATCH: &str = "batch t.csv --group-by id -d 0 --format csv";
const ROWS: &str = "file,day,black,error,id
t.csv/007,0,2,,007
t.csv/7,0,3,,7
t.csv/=x,0,1,,'=x
t.csv/.,0,1,,.
t.csv/bad,,,\"line 7, column 6: ";

fn text_of(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn each_row_ends_in_its_id_which_stays_text() {
    let folder = Folder::new();
    folder.write("t.csv", format!("{TABLE}-5,e\n"));
    let table = folder.output_with_status(1, BATCH);
    assert!(table.starts_with(ROWS) && table.ends_with("\",bad\nt.csv/-5,0,1,,-5\n"), "{table}");
    let rows = folder.output_with_status(1, "batch t.csv missing --group-by id -d 0 --format jsonl");
    assert!(rows.contains(r#""error":null,"id":"=x"}"#) && rows.ends_with("\"id\":null}\n"), "{rows}");
}

#[test]
fn shards_and_statistics_go_by_floors() {
    let folder = Folder::new();
    folder.write("t.csv", TABLE);
    folder.run("batch t.csv --group-by id -d 0 --shard 1/2").success().stdout("t.csv/7: Day 0: 3\nt.csv/.: Day 0: 1\n");
    folder
        .run("batch t.csv --group-by id -d 0 --shard 0/9 --stats")
        .success()
        .stdout(contains("extent q 1..2, r 0..0"));
}

#[test]
fn a_refused_column_comes_with_both_ways_out() {
    let folder = Folder::new();
    folder.write("t.csv", "id,walk\na,e\nb,e\na,w\nb,w\n");
    let advice = "--group-by id makes a floor of each value; --ignore-columns id flips";
    folder.run("batch t.csv -d 0 -o out.txt").code(1);
    assert!(text_of(&folder, "out.txt").contains(advice));
    folder.run("batch t.csv -d 0 -o out.txt --resume --ignore-columns id").success();
    assert_eq!(text_of(&folder, "out.txt"), "t.csv: Day 0: 0\n");
    folder.run("batch t.csv --group-by id").success().stderr("");
}

#[cfg(unix)]
#[test]
fn a_refusal_of_columns_ends_in_a_command_that_works() {
    let folder = Folder::new();
    for (header, arguments) in [
        (",,walk", "run t.csv -d 0"),
        ("Is black,\"it's $a, b\",walk", "info -- t.csv"),
        ("\x1b[2J,-x,walk", "batch t.csv"),
        ("id,,walk", "batch t.csv --group-by walk"),
        ("a,b,walk", "run t.csv --ignore-columns b"),
    ] {
        folder.write("t.csv", format!("{header}\n1,a,e\n1,b,e\n2,a,e\n"));
        let help = crate::said(&folder.run(arguments).code(1));
        let pasted = folder.after(help.lines().last().unwrap(), "--version").output().unwrap();
        assert!(pasted.stderr.is_empty() || pasted.stderr.starts_with(b"note: "), "{help}{pasted:?}");
    }
}

#[test]
fn a_table_with_only_a_header_is_said_to_have_no_rows() {
    let folder = Folder::new();
    folder.write("t.csv", "id,walk\n");
    folder.run("batch t.csv --group-by id").success().stdout("").stderr(contains("no table with rows"));
}

#[test]
fn a_table_that_does_not_fit_ends_the_batch_after_the_earlier_rows() {
    let folder = Folder::new();
    folder.write("a.csv", "id,walk\na,e\n");
    folder.write("b.csv", (0..9000).fold("id,walk\n".to_owned(), |text, id| text + &format!("{id},e\n")));
    let run = folder
        .run("batch a.csv b.csv --group-by id --tables separate -d 0 --memory-limit 1M")
        .code(1)
        .stdout("a.csv/a: Day 0: 1\n");
    run.stderr(contains("error: b.csv: keeping the table's floors apart needs"));
}
