use std::io::Write;

use hexfloor::report::SaveNote;
use hexfloor::{ErrorKind, Floor, Format, Hex, Options, State, black_tiles};

use crate::support::*;

#[test]
fn walks_end_where_the_puzzle_says() {
    for (walk, end) in [("esew", (0, 1)), ("nwwswee", (0, 0)), ("ne", (1, -1)), ("swsw", (-2, 2)), ("nwe", (1, -1))] {
        assert_eq!(walk.parse::<Floor>().unwrap().tiles().collect::<Vec<_>>(), [Hex::from(end)], "{walk}");
    }
    for empty in ["", "\n\n", " ,;\n", "e\ne\n", "\u{feff}"] {
        assert!(empty.parse::<Floor>().unwrap().is_empty(), "{empty:?}");
    }
}

#[test]
fn lists_as_people_save_them() {
    let clean = std::fs::read_to_string(EXAMPLE).unwrap();
    let each_line = |change: &dyn Fn(&str) -> String| {
        clean.lines().map(|line| change(line) + "\n").collect::<String>().into_bytes()
    };
    let separated =
        |separator: &str| each_line(&|line| line.split_inclusive(['e', 'w']).collect::<Vec<_>>().join(separator));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let (first, second) = clean.as_bytes().split_at(100);
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replacen('\n', "\r", 5).replacen('\n', "\r\n\n", 5).into_bytes(),
        clean.trim_end().into(),
        format!("\u{feff}{clean}").into_bytes(),
        format!("{}{clean}", "# x = 3, a long preamble\n".repeat(5000)).into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        clean.to_uppercase().into_bytes(),
        each_line(&|line| format!(" \t\u{a0}{line}\u{a0}\t ")),
        each_line(&|line| format!("  \"{line}\",")),
        each_line(&|line| format!("'{line}'")),
        separated(" "),
        separated("\t"),
        separated(", "),
        separated(";"),
        gzip(&utf16(u16::to_le_bytes)),
        [gzip(first), gzip(second)].concat(),
        [gzip(first), vec![0; 3], gzip(second), vec![0; 100_000]].concat(),
        format!("#MCell could not open this\n{clean}").into_bytes(),
        [zstd::encode_all(first, 1).unwrap(), zstd::encode_all(second, 1).unwrap()].concat(),
    ];
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(read(variant).unwrap(), example(), "variant {index}");
    }
}

#[test]
fn doubtful_lists_are_refused_with_place_and_cause() {
    for (text, place, cause) in [
        (&b"e\nesen\n"[..], (2, 4), "bare `n`"),
        (b"e\r\n\r\nes", (3, 2), "bare `s`"),
        (b"nne", (1, 1), "flat-topped"),
        (b"se, n e", (1, 5), "splits a step"),
        (b"esew nwwswee", (1, 6), "several walks"),
        (b"e, nwse", (1, 6), "several walks"),
        (b"\"e\",\"w\"", (1, 5), "several walks"),
        (b"\"esew\n", (1, 6), "not closed"),
        (b"\"\"\n", (1, 2), "quotes are empty"),
        (b"My tiles\nesew", (1, 1), "`#`"),
        (b"news today\nesew", (1, 4), "`#`"),
        (b"\xc2\xa0nx", (1, 3), "expected `e` or `w`"),
        (b"e\0s\0e\0", (1, 2), "binary"),
        (b"e\n\x8f\x02\x91", (2, 1), "binary"),
        (b"\0GITCRYPT\0", (1, 1), "encrypted"),
    ] {
        let error = read(text).unwrap_err();
        assert_eq!((error.kind(), error.line_and_column()), (ErrorKind::Input, Some(place)), "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
    assert!(black_tiles(env!("CARGO_MANIFEST_DIR"), 0).unwrap_err().message().contains("folder"));
}

#[test]
fn a_long_line_is_read_and_quoted_only_in_part() {
    let line = "se".repeat(2_000_000);
    assert_eq!(line.parse::<Floor>().unwrap().tiles().collect::<Vec<_>>(), [Hex::new(0, 2_000_000)]);
    let error = read(format!("e\n{line}\x1b{line}\nx")).unwrap_err();
    assert_eq!(error.line_and_column(), Some((2, 4_000_001)));
    let shown = error.to_string();
    assert!(shown.len() < 400 && shown.contains("sese\\x1bsese") && !shown.contains('\x1b'), "{shown}");
}

#[test]
fn a_truncated_stream_is_never_a_count() {
    let (list, floor) = random_list(1, 60_000);
    for compressed in [gzip(list.as_bytes()), zstd::encode_all(list.as_bytes(), 1).unwrap()] {
        assert_eq!(read(&compressed).unwrap().floor, floor);
        for length in [4, 20, compressed.len() / 2, compressed.len() - 5, compressed.len() - 1] {
            let error = read(&compressed[..length]).unwrap_err();
            assert!(error.message().contains("truncated"), "{length}: {error}");
        }
    }
}

#[test]
fn a_saved_list_notes_its_lost_day_and_refuses_what_it_cannot_hold() {
    let mut list = Vec::new();
    let note = State::new(Floor::from_tiles([(0, 0), (2, -1), (-1, -1)]).unwrap(), Default::default(), 3)
        .write(Format::TileList, &mut list);
    assert_eq!((note.unwrap(), list.as_slice()), (Some(SaveNote::DayLost(3)), &b"wnw\nnee\new\n"[..]));
    let too_far = State::from(Floor::from_tiles([(1 << 31, 0)]).unwrap());
    for state in [too_far, State::new(Floor::new(), "B2/S3H".parse().unwrap(), 0)] {
        assert!(state.write(Format::TileList, std::io::sink()).unwrap_err().message().contains(".hexf"));
    }
}

#[test]
fn what_is_no_list_is_named_and_not_told_to_become_an_empty_one() {
    let file = |name: &str| std::fs::read_to_string(input(name)).unwrap();
    for (text, line, what) in [
        (file("mcell.mcl"), 1, "MCell"),
        (file("mcell.mcl").replace("#MCell 4.00", ""), 1, "MCell"),
        (file("plaintext.cells"), 1, "plaintext pattern"),
        (".O\n..O\n".to_owned(), 1, "plaintext pattern"),
        (file("path-only.txt"), 1, "only a path"),
        ("# my input\r\n\r\nnew tiles.txt\r\n".to_owned(), 3, "only a path"),
        (file("failed-download.txt"), 1, "failed download"),
        ("<!DOCTYPE html>\n<title>Sign in</title>".to_owned(), 1, "failed download"),
        ("version https://git-lfs.github.com/spec/v1\n".to_owned(), 1, "Git LFS"),
        ("My tiles\nare elsewhere".to_owned(), 1, "unexpected 'M'"),
        ("news today\n".to_owned(), 1, "bare `s`"),
    ] {
        let error = read(&text).unwrap_err();
        assert_eq!((error.kind(), error.line_and_column().unwrap().0), (ErrorKind::Input, line), "{error}");
        assert!(error.message().contains(what) && !error.message().contains('#'), "{error}");
    }
    assert!(read("day/24.txt\n\n'E, SE' # one\n").unwrap_err().message().contains("`#`"));
}

#[test]
fn a_long_zstd_window_is_read_within_the_limit_or_named() {
    let compressed = |window_log: u32| {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.write_all(&std::fs::read(EXAMPLE).unwrap()).unwrap();
        let mut frame = encoder.finish().unwrap();
        // The header's sixth byte holds the window.
        frame[5] = (window_log as u8 - 10) << 3;
        frame
    };
    let mut options = Options::default();
    options.memory_limit = Some(300 << 20);
    assert_eq!(State::read(&compressed(28)[..], &options).unwrap(), example());
    for stream in [compressed(31), [compressed(20), compressed(31)].concat(), gzip(&compressed(31))] {
        let error = State::read(&stream[..], &options).unwrap_err();
        assert!(error.kind() == ErrorKind::Memory && error.message().contains("window of 2.0 GiB"), "{error}");
    }
    assert!(read([&gzip(b"e\n")[..], &[0, 0, 7]].concat()).unwrap_err().message().contains("damaged"));
}

#[test]
fn a_no_break_space_is_a_space_in_every_format() {
    let expected = Floor::from_tiles([(1, 0)]).unwrap();
    for text in ["_e_\n", "_q,r_\n_1,0_\n", "walk\n_e_\n", "_#C note\n_x = 2, y = 1, rule = B2/S12H\n_b_o!"] {
        assert_eq!(read(text.replace('_', "\u{a0}")).unwrap().floor, expected, "{text}");
        // Windows-1252 writes it as one byte.
        let bytes = text.bytes().map(|byte| if byte == b'_' { 0xa0 } else { byte }).collect::<Vec<_>>();
        let error = read(bytes).unwrap_err();
        assert!(error.message().contains("UTF-8"), "{text}: {error}");
    }
    // Some of these spaces lie across the end of a chunk.
    let spaces = "\u{a0}".repeat(300_000);
    for text in [format!("e{spaces}\n"), format!("x = 2, y = 1, rule = B2/S12H\nb{spaces}o!")] {
        assert_eq!(read(text).unwrap().floor, expected);
    }
}

#[test]
fn a_file_of_only_comments_is_refused_and_an_empty_one_is_white() {
    let long = "#..#\n".repeat(100_000);
    for text in [&std::fs::read_to_string(input("hash-picture.txt")).unwrap(), "\n  # to do\n,,\n", &long] {
        assert!(read(text).unwrap_err().message().contains("only comments"));
    }
    for (text, black) in [("", 0), ("\n \n", 0), ("# twice\ne\ne\n", 0), (&format!("{long}e\n{long}"), 1)] {
        assert_eq!(read(text).unwrap().floor.count(), black);
    }
}

#[test]
fn a_list_of_checksums_is_named() {
    let sum = "e3b0c442".repeat(8);
    for text in [format!("{sum}  a.txt\n"), format!("{sum} *a.txt\n{sum} *b.txt\n"), format!("SHA256 (a) = {sum}\n")] {
        assert!(read(text).unwrap_err().message().contains("checksums"));
    }
}
