use hexfloor::report::{LoadNote, SaveNote};
use hexfloor::{Contents, ErrorKind, Floor, Format, Options, State};

use crate::support::*;

#[test]
fn tables_are_read_as_spreadsheets_and_pandas_save_them() {
    let expected = Floor::from_tiles([(3, -1), (0, 2)]).unwrap();
    for text in [
        "q,r\n3,-1\n0,2\n",
        "q,r\r3,-1\r7,7\r0,2\r7,7",
        "\u{feff}My tiles;;\r\n;;\r\n\"R\";Note;Q\r\n-1,0;\"a;\r\n\"\"b\";3,0\r\n;;\r\n2;;0\r\n",
        ",q,r\n0,3.0,-1.0\n,,\n2,-0.0,2.0\n",
        "sep=\t\nq\tr\n+3\t\u{2212}1\n\n0\t2\t\n",
        "q, \"r\"\n 3, \"-1\"\nq, \"r\"\n0,\u{a0}2\n",
        "# q,r\n3.000000000000000000e+00,-1.000000000000000000e+00\n0e0,2.0000\n",
        "#,q,r\n1,3,-1\n2,0,2\n",
        "Walk\ne, e, ne\n\"sese\"\n",
        "id;walk\n1;eene\n3;\"se;se\"\n",
        "walk,q,r\neene,3,-1\n,0,2",
        "q r\n3 -1\n0 2\n",
        "q;r;Empty, long, really\n3;-1;\n0;2\n",
        "q,r,s,Comment,index\n3,-1,-2,\"a true note\nof 2 lines\",a\n0,2,-2,,a\n",
        ",Unnamed: 0,q,r\n0,9,3,-1\n1,4,0,2\n",
        "q,r\n3,-1\n#\n  # say \"hi\n;;\n\u{feff}\"Q\",\"R\"\n\u{feff}0,2\n",
        "+---+----+\n| q | r  |\n+---+----+\n| 3 | -1 |\n| 0 | 2  |\n+---+----+\n",
        "|    |   q |   r |\n|---:|----:|----:|\n|  0 |   3 |  -1 |\n|  1 |   0 |   2 |",
        "q  r \n-  --\n3  -1\n0  2 \n(2 rows)\n",
        "\"q\"\t\"r\"\t\"note\"\n\"7\"\t3\t-1\t\"\"\n\"2\"\t0\t2\t\"x\"\n",
        "\"walk\"\n\"1\" \"eene\"\n\"2\" \"sese\"\n",
        "NW\nq,r\n3,-1\n0,2\n",
        "q,r,site\n3,-1,Café\n0,2,Café\n5,5,Cafe\u{301}\n5,5,Café\n",
        "news\nwalk\neene\nsese\n",
        "┌───────┬───────┐\n│   q   │   r   │\n│ int32 │ int64 │\n├───────┼───────┤\n│     3 │    -1 │\n│     0 │     2 │\n\
         ├───────┴───────┤\n│ 2 rows  2 columns │\n└───────────────┘\n",
        " q │ r  │ at\n═══╪════╪══\n 3 │ -1 │ 1 May\n 0 │  2 │ 2 May\n(2 rows)\n",
        " walk\n──────\n eene\n sese\n(2 rows)\n",
        "\"id\" \"walk\"\n\"1\" \"a\" \"eene\"\n\"2\" \"a\" \"sese\"\n",
    ] {
        assert_eq!(text.parse::<Floor>().map_err(|error| error.to_string()), Ok(expected.clone()), "{text}");
    }
    let far = "q,r\n1999999999999999999.0,-2e18\n".parse::<Floor>().unwrap();
    assert_eq!(far, Floor::from_tiles([(1_999_999_999_999_999_999, -2_000_000_000_000_000_000)]).unwrap());
}

#[test]
fn a_list_stays_a_list() {
    for (text, black) in [
        ("# walk\ne\nw\n", 2),
        ("NW\n# q,r\n", 1),
        (",#,q,r\ne # 1,2\n", 1),
        ("e # walk\nw,\n", 2),
        ("# x,y\n# 1,2\ne", 1),
    ] {
        assert_eq!(text.parse::<Floor>().unwrap().count(), black, "{text}");
    }
}

#[test]
fn what_could_be_misread_is_refused_with_its_place() {
    for (text, place, cause) in [
        ("q,r\n1,2\n\n10,2.5\n", (4, 4), "fraction"),
        ("Title\r\nq;r\r\n1;\r\n", (3, 3), "has no `r`"),
        ("n,q,r\n\"a,\nb\",x,1\n", (3, 4), "`x` is not a whole number"),
        ("q;r\n1.000;2\n", (2, 1), "thousands separator"),
        ("q,r\n1.23457E+11,2\n", (2, 1), "rounded"),
        ("q,r\n1,3e18\n", (2, 3), "limit"),
        ("q,r\n1,5,2\n", (2, 5), "more cells"),
        ("q,r,note\n1,2,\"oops\n3,4,\n", (2, 5), "not closed"),
        ("id,walk\n1,\"eenx\"\n", (2, 7), "unexpected 'x'"),
        ("1,2\n3,4\n", (1, 1), "bare numbers"),
        ("Tiles\n(1, -2)\nq,r\n3,4\n", (2, 1), "bare numbers"),
        ("X,Y\n1,2\n", (1, 1), "coordinate systems"),
        ("q,s\n1,2\n", (1, 1), "only one of"),
        ("Title\n1,2,a\nq,r,name\n3,4,b\n", (2, 1), "above the header"),
        ("note,q,r\na,3,-1\nb,0,2\nc,1,1\nИтого,4,2\n", (5, 1), "may be a total"),
        (",q,r\n0,3,-1\n1,0,2\n2,1,1\nAll,4.0,2.0\n3,9,9\n", (5, 1), "may be a total"),
        ("esew\nq,r\n1,2\n", (2, 1), "unexpected 'q'"),
        ("NW\nSE\nq,r\n1,2\n", (3, 1), "unexpected 'q'"),
        ("New\nwalk\ne\n", (1, 1), "above the header"),
        ("│ q │ r │\n│ 1 │ 0 │\n│ · │ · │\n", (3, 3), "not a whole number"),
        ("│ q │ r │\n│ 1 │ 0 │\n│ 9 rows (1 shown) │\n", (3, 3), "not a whole number"),
        (",q,r\n0,1,2\n1,,\n", (3, 3), "has no `q`"),
        ("id,walk\n1,e\n2,\n", (3, 3), "has no `walk`"),
        ("q,r\n1,2\n#remark\n", (3, 1), "start it with `# `"),
        ("q,r\n1,2\n-,-\n", (3, 1), "not a whole number"),
        ("id,walk\na,e\nwalk,id\ne,a\n", (3, 6), "unexpected 'i'"),
        ("q,note,r\n1,\"a\n5,x,6\nb\",2\n", (3, 1), "would be a valid row"),
        ("q,r,\"note\n1,0,x\"\n2,0,y\n", (2, 1), "would be a valid row"),
        ("note,q,r\n\"a, open,1,0\n\"b\",2,0\n", (2, 1), "not closed where a cell ends"),
        ("\"q\",\"r\"\n\"1\",\"5\",\"2\"\n", (2, 10), "more cells"),
        ("\"q\",\"r\",\"note\"\n\"1\",1,0,\"\"\n2,0,3\n", (3, 1), "fewer cells"),
        ("#5,e\nid,walk\n#5,w\n", (1, 1), "above the header"),
        ("q,r,Q\n1,2,3\n", (1, 1), "two columns"),
        ("Tiles\nesew\nwalk\ne\n", (1, 1), "unexpected 'T'"),
    ] {
        let error = text.parse::<Floor>().unwrap_err();
        assert!(
            error.kind() == ErrorKind::Input
                && error.line_and_column() == Some(place)
                && error.message().contains(cause),
            "{text}: {error}"
        );
    }
}

#[test]
fn lines_are_counted_far_into_a_table() {
    for (end, title) in itertools::iproduct!(["\n", "\r\n", "\r"], ["", "Title\n"]) {
        let text = format!("{title}q,r\n{}1,?\n", "12,345\n\n".repeat(40_000)).replace('\n', end);
        assert_eq!(
            text.parse::<Floor>().unwrap_err().line_and_column(),
            Some((80_002 + title.lines().count() as u64, 3))
        );
    }
}

#[test]
fn a_floor_survives_a_table_and_what_is_lost_is_noted() {
    let (state, mut table) = (random_state(1, 1 << 59), Vec::new());
    assert_eq!(state.write(Format::Table, &mut table).unwrap(), Some(SaveNote::RuleLost(state.rule)));
    assert_eq!(read(table).unwrap(), State::from(state.floor));
    let (state, mut table) = (State::new("e\nnw".parse().unwrap(), Default::default(), 4), Vec::new());
    assert_eq!(state.write(Format::Table, &mut table).unwrap(), Some(SaveNote::DayLost(4)));
    assert_eq!(table, b"q,r\n0,-1\n1,0\n");
}

#[test]
fn other_programs_tables_are_read_or_refused_for_the_real_cause() {
    let load = |name: &str| Contents::from_path(input(name), &Options::default());
    for (name, black) in [
        ("comment-between-rows.csv", 2),
        ("wide-header.csv", 2),
        ("pipes.csv", 2),
        ("savetxt-default.txt", 2),
        ("joined-with-bom.csv", 2),
        ("psql.txt", 2),
        ("markdown.md", 2),
        ("r-write-table.txt", 3),
        ("not-a-total.csv", 3),
    ] {
        assert_eq!(load(name).unwrap().state.floor.count(), black, "{name}");
    }
    for (name, line, cause) in [
        ("sorted-table.csv", 1, "above the header"),
        ("joined-semicolons.csv", 4, "1 of the header's 3 cells"),
        ("wrapped-row.csv", 3, "1 of the header's 4 cells"),
        ("short-row.csv", 3, "2 of the header's 3 cells"),
        ("hash-id.csv", 3, "more cells"),
        ("backslash-quote.csv", 3, "would be a valid row"),
        ("sum-row.csv", 6, "may be a total"),
        ("flip-counts.csv", 4, "`n` has `2` on line 3 and `1` on line 4, and repeats `1`"),
        ("all-white.csv", 2, "`colour` has `white` on line 2"),
        ("index-is-floor.csv", 4, "column 1, which has no name, has `0` on line 3 and `1` on line 4"),
        ("concat-keys.csv", 4, "column 2, which has no name"),
    ] {
        let error = load(name).unwrap_err();
        assert!(error.line_and_column().unwrap().0 == line && error.message().contains(cause), "{error}");
    }
    let commented = Contents::from_path(input("commented-row.csv"), &ignoring(&["id"])).unwrap();
    assert_eq!((commented.state.floor.count(), commented.notes), (3, vec![LoadNote::CommentedRow(3)]));
}

#[test]
fn ordinary_exports_need_no_option() {
    for name in ["arrow-index", "r-saved-twice", "ids-out-of-order", "site-export", "title-of-steps"] {
        let path = input(&format!("{name}.csv"));
        assert_eq!([0, 10].map(|day| hexfloor::black_tiles(&path, day).unwrap()), [4, 66], "{name}");
    }
}

/// A table whose column `x` has these values, and whose tiles cancel in pairs.
fn with_column(values: impl Iterator<Item = impl std::fmt::Display>) -> String {
    values.fold("x,q,r\n".to_owned(), |text, value| text + &format!("{value},1,0\n"))
}

#[test]
fn a_column_that_rises_needs_no_memory_and_others_are_remembered_within_the_limit() {
    const ROWS: u64 = 100_000;
    let mut small = Options::default();
    small.memory_limit = Some(100_000);
    let rows = || 0..ROWS;
    for text in [
        with_column(rows()),
        with_column(rows().map(|row| row * row)),
        with_column(rows().map(|row| format!("tile{row}"))),
        with_column(rows().map(|row| row as f64 / 8.0 + 0.0625)),
    ] {
        assert!(State::read(text.as_bytes(), &small).unwrap().floor.is_empty());
    }
    let evens_then_odds = || rows().map(|row| 2 * row % ROWS + 2 * row / ROWS);
    for text in [with_column(rows().rev()), with_column(evens_then_odds())] {
        assert!(read(&text).unwrap().floor.is_empty());
        let error = State::read(text.as_bytes(), &small).unwrap_err();
        assert!(error.kind() == ErrorKind::Memory && error.columns() == ["x"], "{error}");
    }
    // The repeated value came while the column was still rising.
    for text in [with_column(rows().chain([777])), with_column(evens_then_odds().chain([778]))] {
        assert_eq!(read(text).unwrap_err().line_and_column(), Some((ROWS + 2, 1)));
    }
}

fn ignoring(columns: &[&str]) -> Options {
    let mut options = Options::default();
    options.ignore_columns = columns.iter().map(|&name| name.to_owned()).collect();
    options
}

#[test]
fn a_column_that_could_matter_is_refused_by_name_until_it_is_ignored() {
    for (text, line, columns) in [
        ("q,r,n\n1,0,1\n2,0,2\n", 2, &["n"][..]),
        ("q,r,Colour,rule\n1,0,white,B2/SH\n2,0,white,B2/SH\n", 2, &["Colour", "rule"]),
        ("q,r,late\n1,0,\n2,0,\n3,0,\n3,0,x\n", 5, &["late"]),
        ("id,walk,lot\nnorth,ne,1\nsouth,se,2\nnorth,e,3\nsouth,e,3.0\n", 4, &["id", "lot"]),
        ("index,walk\n1,e\n1,w\n2,se\n2,se\n", 4, &["index"]),
        ("id,walk\n1,e\n2,w\n2,se\n3,se\n", 4, &["id"]),
        ("q,r,id\n1,0,7\n2,0\n", 3, &["id"]),
        ("q,r,s\n1,0,-1\n0,1,0\n", 3, &["s"]),
        ("q,r,walk\n1,0,e\n2,0,w\n", 3, &["walk"]),
        (",,q,r\n0,0,1,0\n1,0,2,0\n2,1,3,0\n3,1,3,0\n", 4, &["2"]),
        ("q;r;a, b\n1;0;1\n2;0;2\n3;0;1\n3;0;1\n", 4, &["a, b"]),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.line_and_column().unwrap().0 == line && error.columns() == columns, "{text}: {error}");
        let as_the_command_splits = columns.iter().flat_map(|name| name.split(',')).collect::<Vec<_>>();
        for ignored in [columns, &as_the_command_splits, &["*"]] {
            assert_eq!(State::read(text.as_bytes(), &ignoring(ignored)).unwrap().floor.count(), 2, "{text}");
        }
    }
}

#[test]
fn ignoring_the_coordinates_leaves_the_walks() {
    let read = |text: &str| State::read(text.as_bytes(), &ignoring(&["Q", "r"]));
    assert_eq!(read("q,r,walk\n5,5,e\n").unwrap().floor, "e".parse().unwrap());
    assert!(read("q,r\n5,5\n").unwrap_err().message().contains("cannot be ignored"));
}

#[test]
fn rows_and_headers_past_their_limits_are_refused() {
    for (text, cause) in [
        (format!("q,r\n1,1{}x\n", ",".repeat(70_000)), "65,536 cells"),
        (format!("q,r{}x\n1,1\n", ",".repeat(70_000)), "65,536 cells"),
        (format!("q,r,{}\n1,1\n", "x".repeat(1 << 20)), "longer than 1 MiB"),
        (format!("q,r,note\n1,1,{}\n", "x".repeat(16 << 20)), "longer than 16 MiB"),
    ] {
        assert!(read(text).unwrap_err().message().contains(cause), "{cause}");
    }
}

#[test]
fn a_spreadsheets_error_is_no_comment() {
    for text in ["q,r\n0,1\n#N/A,3\n", "q;r\n0;1\n#REF!;#REF!\n", "walk\ne\n#VALUE!\n", "id,q,r\n1,0,1\n#DIV/0!,2,\n"] {
        let error = text.parse::<Floor>().unwrap_err();
        assert_eq!(error.line_and_column().map(|(line, _)| line), Some(3), "{text}");
    }
}

#[test]
fn other_formats_of_tables_are_named() {
    for (bytes, name) in [
        (&b"PAR1\x15\x04\x15"[..], "Parquet"),
        (b"ARROW1\0\0\xff\xff\xff\xff", "Arrow"),
        (b"\xff\xff\xff\xff\xa8\0\0\0\x10\0", "Arrow"),
        (br#"{"q":{"0":1},"r":{"0":2}}"#, "JSON"),
        (b"[\n  \"esew\",\n  \"e\"\n]", "JSON"),
        (b"[[1, 2], [3, 4]]", "JSON"),
    ] {
        let message = read(bytes).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains("as CSV"), "{message}");
    }
    assert_eq!(read("[2020] Day 24\nq,r\n1,2\n").unwrap().floor.count(), 1);
}
