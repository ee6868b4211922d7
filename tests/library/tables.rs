use hexfloor::{ErrorKind, Floor, Format, LoadNote, Loaded, Options, SaveNote, State};

use crate::support::*;

#[test]
fn tables_are_read_as_spreadsheets_and_pandas_save_them() {
    let expected = Floor::from_tiles([(3, -1), (0, 2)]).unwrap();
    for text in [
        "q,r\n3,-1\n0,2\n",
        "q,r\r3,-1\r7,7\r0,2\r7,7",
        "\u{feff}My tiles;;\r\n;;\r\n\"R\";Note, long, really;Q\r\n-1,0;\"a;\r\n\"\"b\";3,0\r\n;;\r\n2;;0\r\n",
        ",q,r\n0,3.0,-1.0\n1,,\n2,-0.0,2.0\n",
        "sep=\t\nq\tr\n+3\t\u{2212}1\n\n0\t2\t\n",
        "q, \"r\"\n 3, \"-1\"\nq, \"r\"\n0,\u{a0}2\n",
        "# q,r\n3.000000000000000000e+00,-1.000000000000000000e+00\n0e0,2.0000\n",
        "#,q,r\n1,3,-1\n2,0,2\n",
        "Walk\ne, e, ne\n\"sese\"\n",
        "id;walk\n1;eene\n2;\n3;\"se;se\"\n",
        "walk,q,r\nnonsense,3,-1\n,0,2",
        "q r\n3 -1\n0 2\n",
        "q,r,colour\n3,-1,black\n0,2,Black\n",
    ] {
        assert_eq!(text.parse::<Floor>().map_err(|error| error.to_string()), Ok(expected.clone()), "{text}");
    }
    let far = "q,r\n1999999999999999999.0,-2e18\n".parse::<Floor>().unwrap();
    assert_eq!(far, Floor::from_tiles([(1_999_999_999_999_999_999, -2_000_000_000_000_000_000)]).unwrap());
}

#[test]
fn a_list_stays_a_list() {
    for (text, black) in
        [("# walk\ne\nw\n", 2), ("# q,r\n", 0), (",#,q,r\ne # 1,2\n", 1), ("e # walk\nw,\n", 2), ("# x,y\n# 1,2\ne", 1)]
    {
        assert_eq!(text.parse::<Floor>().unwrap().count(), black, "{text}");
    }
}

#[test]
fn what_could_be_misread_is_refused_with_its_place() {
    for (text, place, cause) in [
        ("q,r\n1,2\n\n10,2.5\n", (4, 4), "fraction"),
        ("Title\r\nq;r\r\n1;\r\n", (3, 3), "half empty: it has no `r`"),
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
        ("q,r,Is black\n1,2,1\n3,4,0\n", (3, 5), "`Is black` seems to give"),
        ("id,q,r\na,3,-1\nsum,0,2\nGrand Total,3,1\n", (4, 1), "total of those above"),
        ("q,r,kind\n1,2,black\n3,4,white\n", (3, 5), "`kind` seems to give"),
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
    let load = |name: &str| Loaded::from_path(input(name), &Options::default());
    for name in ["comment-between-rows.csv", "wide-header.csv", "pipes.csv", "savetxt-default.txt"] {
        assert_eq!(load(name).unwrap().state.floor.count(), 2, "{name}");
    }
    for (name, cause) in [("sorted-table.csv", "above the header"), ("colour-column.csv", "the column `colour`")] {
        assert!(load(name).unwrap_err().message().contains(cause), "{name}");
    }
    let commented = load("commented-row.csv").unwrap();
    assert!(commented.state.floor.count() == 3 && commented.notes.contains(&LoadNote::CommentedRow(3)));
}

#[test]
fn ignored_columns_get_one_note_that_names_them() {
    let notes = |text: &str| Loaded::from_reader(text.as_bytes(), &Options::default()).unwrap().notes;
    let [note] = notes("id,walk,Size\n1,e,5\n2,w,6\n")[..] else { panic!("expected one note") };
    assert!(note.to_string().ends_with("`id`, `Size`"), "{note}");
    assert_eq!(notes(",q,r\n0,1,2\n"), []);
}

#[test]
fn a_spreadsheets_error_is_no_comment() {
    for text in ["q,r\n0,1\n#N/A,3\n", "q;r\n0;1\n#REF!;#REF!\n", "walk\ne\n#VALUE!\n", "n,q,r\n1,0,1\n#DIV/0!,2,\n"] {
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
