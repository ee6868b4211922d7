//! The fast path and the chunks, against the csv crate on the whole text.

use itertools::Itertools;

use super::header::Heading;
use super::read::read_rows;
use super::reader::Rows;
use super::row::{self, Columns, id_in, starts_as_comment};
use crate::engine::{Engine, Tuning};
use crate::error::{Error, Result, Spot};
use crate::format::input::Input;
use crate::geometry::Hex;
use crate::kernel::test_backends;
use crate::runtime::Pool;

/// Each row's id, with its tile or with the line on which it is bad.
type Seen = Vec<(String, std::result::Result<Option<Hex>, u64>)>;

impl Rows for Seen {
    fn add(&mut self, id: &[u8], tile: Option<Hex>) -> Result<()> {
        self.push((id_in(id).into_owned(), Ok(tile)));
        Ok(())
    }

    fn refuse(&mut self, id: &[u8], error: Error) -> Result<()> {
        self.push((id_in(id).into_owned(), Err(error.line_and_column().unwrap().0)));
        Ok(())
    }

    fn note_comment(&mut self, _: u64) {}
}

/// The id comes first, and only the last cell can have a line break. So a row's fault is on its first line.
fn by_the_csv_crate(text: &str, Heading { delimiter, columns, .. }: Heading, width: usize) -> Seen {
    let seen = row::reader(delimiter, text.as_bytes()).into_byte_records().skip(1).filter_map(|record| {
        let record = record.unwrap();
        let start = record.position().unwrap().byte() as usize;
        let start = text.len() - text[start..].trim_start_matches(['\r', '\n']).len();
        let id = id_in(&record[0]).into_owned();
        match row::tile(&record, columns, width, delimiter) {
            Ok(Some(tile)) if !id.is_empty() => Some((id, Ok(Some(tile)))),
            Ok(None) if id.is_empty() => None,
            // With all its cells, a row of the id `#1` is no comment.
            Ok(None) | Err(_) if starts_as_comment(&record[0]) && record.len() != width => None,
            Ok(None) => Some((id, Ok(None))),
            _ => Some((id, Err(1 + Spot::lines_in(&text.as_bytes()[..start])))),
        }
    });
    seen.collect()
}

#[test]
fn seeded_mixtures_of_quotes_breaks_and_line_ends_are_read_as_the_csv_crate_reads_them() {
    let ids = ["a", "b7", "007", " a", "\u{e9}", "\"a\"", "\"x,y\"", "\"a\"\"\"", "", " ", "\u{a0}", "#1", "a\"b"];
    let walks = ["e", "nwwswee", "SEneNW", "\"sesw\"", "nesenwsw", "", "n", "nne", "ex", " e", "\"e w\"", "\"e\"w"];
    let numbers = ["0", "-17", " 3", "4.0", "\"-5\"", "999999999", "4294967297", "1.5", "2.000", "", "-", "+1", "1e1"];
    let notes = ["", "plain", "5\" wide", "\"a, b\"", "\"say \"\"hi\"\"\"", "\"two\na,e,lines\na,1,2,\r\n\"", "\"\r\""];
    let mut random = fastrand::Rng::with_seed(1);
    let mut tiles = 0;
    for _ in 0..400 {
        let delimiter = *random.choice(b",;\t").unwrap();
        let (header, columns, cells) = match random.bool() {
            true => ("id,walk,note", Columns::Walk(1), vec![&ids[..], &walks, &notes]),
            false => ("id,q,r,note", Columns::Coordinates { q: 1, r: 2 }, vec![&ids[..], &numbers, &numbers, &notes]),
        };
        let mut text = format!("{header}\n");
        for _ in 0..random.usize(..60) {
            // Most cells are plain ones, so that most rows are for the fast path.
            let mut pick = |cells: &[&'static str]| {
                let choices = if random.u8(..3) == 0 { cells.len() } else { 5 };
                cells[random.usize(..choices)]
            };
            let mut row = cells.iter().map(|cells| pick(cells)).join(",");
            if row.starts_with('#') {
                row = row.replace(['\r', '\n'], "");
            }
            text += &(row + random.choice(["\n", "\n", "\r\n", "\r", "\n\n", "\r\r\n"]).unwrap());
        }
        let text = text[..text.len() - random.usize(..2)].replace(',', &char::from(delimiter).to_string());

        let heading = Heading { offset: 0, delimiter, columns };
        let expected = by_the_csv_crate(&text, heading, cells.len());
        tiles += expected.iter().filter(|(_, tile)| matches!(tile, Ok(Some(_)))).count();
        for chunk_bytes in [4 * random.usize(1..40), 1 << 20] {
            let tuning = Tuning { chunk_bytes, ..Tuning::default() };
            let backend = random.choice(test_backends()).unwrap();
            let engine = Engine { tuning, backend, pool: Pool::exactly(3, None), ..Engine::single() };
            let mut seen = Seen::new();
            read_rows(Input::new(text.as_bytes(), &engine.budget).unwrap(), heading, Some("id"), &mut seen, &engine)
                .unwrap();
            assert_eq!(seen, expected, "{text:?} in chunks of {chunk_bytes}");
        }
    }
    assert!(tiles > 5000, "{tiles}");
}

#[test]
fn the_fast_path_takes_the_rows_that_programs_write() {
    let schema = row::Schema { delimiter: b',', columns: Columns::Coordinates { q: 1, r: 2 }, width: 3, id: Some(0) };
    let text = b"a,1,-2\r\n\"b\",\"3\",4.0\n\xc3\xa9, 5, 6\ra,1.5,0\nd,7,8";
    let mut rows = Vec::new();
    super::quick::scan(text, schema, test_backends()[0], &mut rows);
    let found = rows.iter().map(|row| (id_in(row.id(text)).into_owned(), row.tile().q, row.tile().r)).collect_vec();
    assert_eq!(found, [("a".into(), 1, -2), ("b".into(), 3, 4), ("\u{e9}".into(), 5, 6)]);
}

#[test]
fn the_fast_path_takes_walks_of_any_length_and_no_walk_with_a_wrong_byte() {
    let schema = row::Schema { delimiter: b',', columns: Columns::Walk(0), width: 1, id: None };
    let mut random = fastrand::Rng::with_seed(2);
    for (backend, steps) in itertools::iproduct!(test_backends(), 1..100) {
        let tile_of = |walk: &[u8]| {
            let mut rows = Vec::new();
            super::quick::scan(&[walk, &[b'\n'; 64]].concat(), schema, backend, &mut rows);
            rows.first().filter(|row| (row.start, row.end as usize) == (0, walk.len())).map(|row| row.tile())
        };
        let walk = (0..steps).map(|_| random.choice(["e", "W", "ne", "nw", "Se", "sw"]).unwrap()).join("");
        assert_eq!(tile_of(walk.as_bytes()), Some(Hex::from_walk(&walk).unwrap()));
        for byte in 0..=u8::MAX {
            let mut changed = walk.clone().into_bytes();
            changed[random.usize(..walk.len())] = byte;
            let by_grammar = str::from_utf8(&changed).ok().and_then(|walk| Hex::from_walk(walk).ok());
            assert!(tile_of(&changed).is_none_or(|tile| Some(tile) == by_grammar), "{changed:?}");
        }
    }
}
