use std::path::Path;

use hexfloor::batch::{Batch, Input, Summary};
use hexfloor::{Error, Options};

use crate::support::*;

/// The rows of a batch of one archive, as `member: count` or `member: cause`.
fn rows(name: &str, archive: &[u8], shard: &str) -> Vec<String> {
    let (folder, mut rows) = (tempfile::tempdir().unwrap(), Vec::new());
    std::fs::write(folder.path().join(name), archive).unwrap();
    let report = |file: &Path, summary: Result<Summary, Error>| {
        let outcome =
            summary.map_or_else(|error| error.message().to_owned(), |summary| summary.counts[0].black.to_string());
        rows.push(format!("{}: {outcome}", file.strip_prefix(folder.path().join(name)).unwrap().display()));
        Ok(())
    };
    let batch = Batch::new(Input::find([folder.path().join(name)])).shard(shard.parse().unwrap());
    batch.run(&"0".parse().unwrap(), &Options::default(), report).unwrap();
    rows
}

/// A count must be just as `expected`. Of a cause, the start will do.
#[track_caller]
fn assert_rows(rows: &[String], expected: &[&str]) {
    let matches = |(row, expected): (&String, &&str)| match expected.ends_with(|last: char| last.is_ascii_digit()) {
        true => row == expected,
        false => row.starts_with(expected),
    };
    assert!(rows.len() == expected.len() && rows.iter().zip(expected).all(matches), "{rows:#?}");
}

#[test]
fn every_kind_of_archive_gives_the_same_rows() {
    let (long_name, large) = (format!("{}/list", "deep".repeat(40)), "e\n".repeat(4_500_001));
    let members: &[(&str, &[u8])] = &[
        ("z.txt", b"e\nw\n"),
        ("./a/compressed.txt.gz", &gzip(b"q,r\n1,2\n")),
        ("link -> z.txt", b""),
        ("__MACOSX/a", b"x"),
        ("a/_SUCCESS", b""),
        ("a/.hidden/b", b"x"),
        ("bad", b"nx"),
        ("inner.zip", &zip_of(&[("a", b"e")])),
        ("inner.tgz", &gzip(&tar_of(&[("a", b"e")]))),
        ("large", large.as_bytes()),
        (&long_name, b"e\nw\nse"),
    ];
    let last = format!("{long_name}: 3");
    let expected = [
        "z.txt: 2",
        "a/compressed.txt.gz: 1",
        "bad: unexpected",
        "inner.zip: this is a zip archive",
        "inner.tgz: this is a tar archive",
        "large: 1",
        &last,
    ];
    let tar = tar_of(members);
    for (name, archive) in [
        ("a.zip", zip_of(members)),
        ("a.tgz", gzip(&tar)),
        ("a.tar.zst", zstd::encode_all(&tar[..], 1).unwrap()),
        ("no-extension", tar),
    ] {
        assert_rows(&rows(name, &archive, "0/1"), &expected);
        assert_rows(&rows(name, &archive, "1/3"), &[expected[1], expected[4]]);
    }
}

const THREE: &[(&str, &[u8])] = &[("a", b"e\nw\n"), ("b", b"e\n"), ("c", b"se\nsw\nnw\n")];

#[test]
fn a_damaged_or_encrypted_member_of_a_zip_costs_only_its_row() {
    let mut zip = zip_of(THREE);
    assert_rows(&rows("a.zip", &zip[..zip.len() - 30], "0/1"), &[": the zip archive's directory is truncated"]);
    let content = memchr::memmem::find(&zip, b"e\nw\n").unwrap();
    zip[content] = b'w';
    let records: Vec<usize> = memchr::memmem::find_iter(&zip, b"PK\x01\x02").collect();
    zip[records[1] + 8] |= 1;
    assert_rows(
        &rows("a.zip", &zip, "0/1"),
        &["a: this member is truncated or damaged", "b: this member is encrypted", "c: 3"],
    );
    zip[records[2] + 10] = 12;
    assert!(rows("a.zip", &zip, "0/1")[2].contains("only deflate, deflate64 and zstd"));
    zip[records[2] + 2] = 9;
    assert!(rows("a.zip", &zip, "0/1")[2].starts_with(": the zip archive's directory"));
}

#[test]
fn a_tar_never_loses_a_member_without_a_word() {
    const DAMAGED: &str = ": the tar archive is truncated or damaged";
    let tar = tar_of(THREE);
    let with_header = |header: [u8; 512]| [&tar[..1024], &header, &tar[1536..]].concat();
    for pack in [<[u8]>::to_vec, gzip] {
        for damaged in [tar[..1024].to_vec(), tar[..1100].to_vec(), with_header([0; 512]), with_header([b'x'; 512])] {
            assert_rows(&rows("a.tar", &pack(&damaged), "0/1"), &["a: 2", DAMAGED]);
        }
        assert_rows(&rows("a.tar", &pack(&tar[..514]), "0/1"), &[&format!("a{DAMAGED}"), DAMAGED]);
    }
    let mut compressed = gzip(&[&tar[..], &[0; 99_999]].concat());
    let checksum = compressed.len() - 8;
    compressed[checksum] ^= 1;
    for (shard, counted) in [("0/1", &["a: 2", "b: 1", "c: 3"][..]), ("0/2", &["a: 2", "c: 3"]), ("1/2", &["b: 1"])] {
        let expected = [counted, &[": the gzip stream is truncated or damaged"]].concat();
        assert_rows(&rows("a.tgz", &compressed, shard), &expected);
    }
}

#[test]
fn a_workbook_is_no_archive() {
    assert_rows(
        &rows("a.xlsx", &zip_of(&[("[Content_Types].xml", b"<"), ("xl/a.xml", b"<")]), "0/1"),
        &[": this is a workbook"],
    );
}

#[test]
fn a_folder_named_xl_makes_no_workbook_and_windows_folders_are_no_floors() {
    let mut zip = zip_of(&[("xl/a.txt", b"e"), ("lists_", b"")]);
    // The zip writer would mend such a name.
    for name in memchr::memmem::find_iter(&zip.clone(), b"lists_") {
        zip[name + 5] = b'\\';
    }
    assert_rows(&rows("a.zip", &zip, "0/1"), &["xl/a.txt: 1"]);
}

#[test]
fn other_programs_archives_are_read() {
    let both: &[&str] = &["a.txt: 2", "b.txt: 3"];
    let sparse: &[&str] = &["s.txt.gz: this is a sparse member", "b.txt: 3"];
    for (name, expected) in [
        ("v7.tar", both),
        ("no-end-blocks.tar", &["a.txt: 2", "b.txt: 3", ": the tar archive is truncated or damaged: it lacks its end"]),
        ("labelled.tar", &[": this tar starts with a volume label"]),
        ("sparse-gnu.tar", sparse),
        ("sparse-pax-0.0.tar", sparse),
        ("sparse-pax-0.1.tar", sparse),
        ("sparse-pax-1.0.tar", sparse),
        ("prefixed.zip", both),
        ("cp437-name.zip", &["sol_é.txt: 2"]),
        ("deflate64.zip", &["far.txt: 3"]),
    ] {
        let archive = std::fs::read(input(name)).unwrap();
        assert_rows(&rows(name, &archive, "0/1"), expected);
        if name.ends_with(".tar") {
            assert_rows(&rows("a.tgz", &gzip(&archive), "0/1"), expected);
        }
    }
    for empty in [tar_of(&[]), gzip(&tar_of(&[]))] {
        assert_rows(&rows("a.tar", &empty, "0/1"), &[]);
    }
}

#[test]
fn a_hard_link_gets_its_count_or_an_error_row() {
    let tar = tar_of(&[("a", b"e\n"), ("b = a", b""), ("a", b"e\nw\n"), ("c = a", b""), ("d = gone", b"")]);
    assert_rows(&rows("a.tar", &tar, "0/1"), &["a: 1", "b: 1", "a: 2", "c: 2", "d: this is a hard link to `gone`"]);
    assert_rows(&rows("a.tgz", &gzip(&tar), "1/5"), &["b: this is a hard link to `a`"]);
}

#[test]
fn a_plain_tar_is_listed_while_its_earlier_members_are_read() {
    // That takes more members than a batch lists ahead.
    let names: Vec<String> = (0..17_000).map(|number| number.to_string()).collect();
    let lists: [&[u8]; 3] = [b"e", b"e\nw", b"e\nw\nse"];
    let members: Vec<(&str, &[u8])> = names.iter().map(String::as_str).zip(lists.into_iter().cycle()).collect();
    let expected = (0..names.len()).map(|number| format!("{number}: {}", number % 3 + 1));
    assert!(rows("a.tar", &tar_of(&members), "0/1").into_iter().eq(expected));
}

#[test]
fn a_member_of_an_unknown_type_gets_an_error_row() {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, kind) in [("odd", b'Z'), ("pipe", b'6'), ("plain", b'0')] {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::new(kind));
        header.set_size(2);
        tar.append_data(&mut header, name, &b"e\n"[..]).unwrap();
    }
    let tar = tar.into_inner().unwrap();
    for archive in [gzip(&tar), tar] {
        let rows = rows("a.tar", &archive, "0/1");
        assert!(rows.len() == 2 && rows[0].contains("unknown type `Z`") && rows[1].contains("plain"), "{rows:?}");
    }
}
