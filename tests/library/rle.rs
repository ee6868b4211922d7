use hexfloor::report::{LoadNote, SaveNote};
use hexfloor::{Contents, ErrorKind, Floor, Format, Hex, Options, State};

use crate::support::*;

const CLEAN: &str = "#CXRLE Pos=-2,5 Gen=9\nx = 13, y = 4, rule = B24/S3H\nb12o$o2$\n2bo!\n";

#[test]
fn position_generation_and_rule_are_honoured() {
    let tiles = (-6..6).map(|q| (q, 5)).chain([(-8, 6), (-8, 8)]);
    assert_eq!(read(CLEAN).unwrap(), State::new(Floor::from_tiles(tiles).unwrap(), "B24/S3H".parse().unwrap(), 9));
}

#[test]
fn rle_as_people_save_it() {
    for variant in [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        format!("\n    {}", CLEAN.replace('\n', "\n \u{a0}\t")),
        CLEAN.replace("x =", "\u{a0}x\u{a0}=").replace(" B24", "\u{a0}B24"),
        format!("#N name\n#remark\n{}", CLEAN.replace('\n', "\n#C 3o$ and so on!\n")),
        CLEAN.replace('\n', " # a note\n"),
        CLEAN.replace('!', ""),
        format!("{CLEAN}Found by a search; x = 3 \0"),
        CLEAN.replace("13", "1").replace("y = 4", "y = 99999999999999999999999"),
        CLEAN.replace(" = ", "=").replace(", ", ","),
        CLEAN.replace("Pos=-2,5 Gen=9", "Gen = 9  Pos = -2, 5"),
        CLEAN.replace("b12o$o", ".1\n  2A$A"),
        CLEAN.replace(", rule = B24/S3H", "\n#r 3/24H"),
    ] {
        assert_eq!(read(&variant).unwrap(), read(CLEAN).unwrap(), "{variant}");
    }
}

#[test]
fn what_cannot_be_run_is_refused_by_name() {
    let data = |data: &str| format!("x = 1, y = 1, rule = B2/S12H\n{data}");
    for (text, kind, name) in [
        ("x = 1, y = 1\no!".to_owned(), ErrorKind::Rule, "no rule"),
        ("2o$bo!".to_owned(), ErrorKind::Rule, "no rule"),
        ("x = 1, y = 1, rule = B3/S23\no!".to_owned(), ErrorKind::Rule, "square-grid"),
        ("x = 1, y = 1, rule = B2/S12H:P9,9\no!".to_owned(), ErrorKind::Rule, "bounded plane"),
        ("x = 1, y = 1, rule = B2/S12H o$o!".to_owned(), ErrorKind::Input, "line of its own"),
        ("[M2] (golly 3.3)\n#R B2/S12H\n".to_owned(), ErrorKind::Input, "macrocell"),
        ("#CXRLE Pos=0,0\n".to_owned(), ErrorKind::Input, "cut short"),
        (format!("#CXRLE Pos=1\n{}", data("o!")), ErrorKind::Input, "Pos=x,y"),
        (format!("#CXRLE Gen=-4\n{}", data("o!")), ErrorKind::Input, "Gen=n"),
        (
            format!("#CXRLE Pos=9223372036854775807,-9223372036854775808\n{}", data("o!")),
            ErrorKind::OutOfRange,
            "limit",
        ),
        (data("oB!"), ErrorKind::Input, "multi-state"),
        (data("3 o!"), ErrorKind::Input, "space"),
        (data("0o!"), ErrorKind::Input, "count of 0"),
        (data("o3"), ErrorKind::Input, "cut short"),
        (data("o$\nx = 1, y = 1\no!"), ErrorKind::Input, "second header"),
        (data("99999999999999999999o!"), ErrorKind::Input, "overflow"),
        (data("9999999999999999999bo!"), ErrorKind::OutOfRange, "limit"),
        (data("999999999999999o!"), ErrorKind::Memory, "memory limit"),
    ] {
        let error = read(&text).unwrap_err();
        assert!(
            error.kind() == kind && error.message().contains(name) && error.line_and_column().is_some(),
            "{text}: {error}"
        );
    }
}

#[test]
fn a_pattern_that_is_cut_before_its_last_row_is_refused() {
    let mut whole = Vec::new();
    on_day(example(), 100).write(Format::Rle, &mut whole).unwrap();
    let last_row = memchr::memrchr(b'$', &whole).unwrap() + 1;
    let data = memchr::memmem::find(&whole, b"H\n").unwrap() + 1;
    for length in data..=last_row {
        let error = read(&whole[..length]).unwrap_err();
        assert!(error.message().contains("cut"), "{length}: {error}");
    }
    assert_eq!(read(&whole[..whole.len() - "!\n".len()]).unwrap().floor.count(), 2208);

    for unknown_height in ["#r B2/S12H\n2o$o", "x = 0, y = 0, rule = B2/S12H\n2o$o"] {
        assert!(read(unknown_height).unwrap_err().message().contains("a `!` at its end accepts it"));
        assert_eq!(read(format!("{unknown_height}!")).unwrap().floor.count(), 3);
    }
}

#[test]
fn a_second_pattern_is_refused_and_a_remark_is_not() {
    let first = CLEAN.trim_end();
    for (second, line) in
        [(format!("\n{CLEAN}"), 6), (CLEAN.to_owned(), 5), ("\n\u{feff}x=1,y=1".into(), 5), ("3o!".into(), 4)]
    {
        let error = read(format!("{first}{second}")).unwrap_err();
        assert!(error.message().contains("second pattern"), "{error}");
        assert_eq!(error.line_and_column().unwrap().0, line);
    }
    assert_eq!(read(format!("{CLEAN}bob\n#C x = 3\n{}", "long ".repeat(9999))).unwrap(), read(CLEAN).unwrap());
}

#[test]
fn the_headers_rule_wins_over_a_comments() {
    for text in ["#r 23/3\nx = 2, y = 1, rule = B2/S12H\n2o!", "x = 2, y = 1, rule = B2/S12H\n#r B1/S1H\n2o!"] {
        assert_eq!(read(text).unwrap(), State::from("ew\ne".parse::<Floor>().unwrap()));
    }
    let error = read("#C\n#r 23/3\nx = 2, y = 1\n2o!").unwrap_err();
    assert_eq!((error.kind(), error.line_and_column()), (ErrorKind::Rule, Some((2, 1))));
}

#[test]
fn a_header_line_that_never_ends_is_refused() {
    let endless = std::io::Read::chain(&b"x = 1"[..], std::io::repeat(b'1'));
    assert!(State::read(endless, &Options::default()).unwrap_err().message().contains("4 KiB"));
}

#[test]
fn a_given_rule_replaces_any_in_the_file() {
    let mut options = Options::default();
    options.rule = Some("B1/S1H".parse().unwrap());
    for text in ["x = 1, y = 1, rule = B3/S23\no!", "x = 1, y = 1\no!", "o!", "ew"] {
        assert_eq!(
            State::read(text.as_bytes(), &options).unwrap(),
            State::new("ew".parse().unwrap(), options.rule.unwrap(), 0)
        );
    }
}

#[test]
fn long_runs_of_white_cost_nothing_and_are_noted() {
    let far = read("x = 0, y = 0, rule = B2/S12H\no999999999999bo1000000000000$o!").unwrap();
    let trillion = 1_000_000_000_000;
    assert_eq!(far.floor.tiles().collect::<Vec<_>>(), [(0, 0), (trillion, 0), (-trillion, trillion)].map(Hex::from));
    assert_eq!(far.write(Format::Rle, std::io::sink()).unwrap(), Some(SaveNote::BeyondGolly));
}

#[test]
fn written_lines_are_short_and_end_between_runs() {
    let text = |state: State| {
        let mut rle = Vec::new();
        state.write(Format::Rle, &mut rle).unwrap();
        String::from_utf8(rle).unwrap()
    };
    assert_eq!(text(State::default()), "#CXRLE Pos=0,0 Gen=0\nx = 0, y = 0, rule = B2/S12H\n!\n");
    assert!(text(Floor::from_tiles((-100..100).map(|q| (q, 0))).unwrap().into()).ends_with("\n200o!\n"));
    let rle = text(on_day(example(), 100));
    assert!(rle.lines().count() > 30);
    assert!(rle.lines().skip(2).all(|line| line.len() <= 70 && line.ends_with(['b', 'o', '$', '!'])));
}

#[test]
fn other_programs_headers_are_read() {
    for name in ["header-h-v", "generations-two-states", "hrot-range1", "rule-comment-no-space", "endless-torus"] {
        let start = State::load(input(&format!("{name}.rle")), &Options::default()).unwrap();
        assert_eq!((start.rule.to_string(), start.floor.count()), ("B2/S34H".to_owned(), 8), "{name}");
        assert_eq!(on_day(start, 20).floor.count(), 6, "{name}");
    }
    assert_eq!(read(CLEAN.replace("S3H", "S3H, h = -2, v = 7")).unwrap(), read(CLEAN).unwrap());
    let mut options = Options::default();
    options.rule = Some("B2/S34H".parse().unwrap());
    for name in ["map-padded.rle", "rule-table-name.rle"] {
        assert_eq!(on_day(State::load(input(name), &options).unwrap(), 20).floor.count(), 6, "{name}");
    }
}

#[test]
fn a_position_that_golly_would_ignore_gets_a_note() {
    let load =
        |before: &str| Contents::from_reader(format!("{before}{CLEAN}").as_bytes(), &Options::default()).unwrap();
    assert!(load("").notes.is_empty() && load("\n#CXRLE Gen=1\n").notes.is_empty());
    let late = load("#N name\r\n#C remark\r\n");
    assert_eq!((late.notes, late.state), (vec![LoadNote::LateCxrle(3)], read(CLEAN).unwrap()));
}

#[test]
fn maps_and_rule_tables_are_the_rules_that_they_spell() {
    for (name, rule, black) in [
        ("map-padded.rle", "B2o/S2m34H", 51),
        ("rule-table-name.rle", "B2o/S2m34H", 51),
        ("map-totalistic.rle", "B2/S34H", 6),
    ] {
        let state = on_day(State::load(input(name), &Options::default()).unwrap(), 20);
        assert_eq!((state.rule.to_string().as_str(), state.floor.count()), (rule, black));
        for format in [hexfloor::Format::Rle, hexfloor::Format::Snapshot] {
            let mut bytes = Vec::new();
            state.write(format, &mut bytes).unwrap();
            assert_eq!(read(&bytes).unwrap(), state);
            let has_map = String::from_utf8_lossy(&bytes).contains("rule = MAPFAMgVwhXAP4AP4B+gH4A6A\n");
            assert_eq!(has_map, format == hexfloor::Format::Rle && black == 51);
        }
    }
}

#[test]
fn caviewers_hexagonal_rules_run_or_are_refused_for_what_they_are() {
    let load = |name: &str| State::load(input(name), &Options::default());
    assert_eq!(on_day(load("caviewer-nh.rle").unwrap(), 5).floor.count(), 4);
    for (name, cause) in
        [("mask-hex.rle", "of its own"), ("weighted-hex.rle", "of its own"), ("long-map.rle", "all nine tiles")]
    {
        let message = load(name).unwrap_err().to_string();
        assert!(message.contains(cause) && !message.contains("square grid"), "{message}");
    }
}

#[test]
fn too_many_comments_are_refused_by_their_limit() {
    let error = read(format!("#C {}\n", "x".repeat(1000)).repeat(17_000) + CLEAN).unwrap_err();
    assert!(error.to_string().contains("16 MiB of comments"), "{error}");
}
