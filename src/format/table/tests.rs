//! The fast path and the chunks, against the long way through the whole text.

use itertools::Itertools;

use super::audit::Floors;
use super::cell::Cell;
use super::header::Heading;
use super::quick::QuickRows;
use super::read::read_rows;
use super::reader::Reader;
use super::schema::Schema;
use crate::error::{Error, Result, Spot};
use crate::format::stream::ByteStream;
use crate::geometry::Hex;
use crate::stencil::engine::Engine;
use crate::stencil::kernel::test_kernels;
use crate::stencil::tuning::Tuning;
use crate::support::threads::Pool;

/// Each row's id, with its tile or its error.
type Recorded = Vec<(String, std::result::Result<Hex, String>)>;

#[derive(Default)]
struct RowRecorder {
    ids: indexmap::IndexSet<String>,
    rows: Recorded,
}

impl Floors for RowRecorder {
    fn floor_of(&mut self, id: &[u8]) -> Result<usize> {
        Ok(self.ids.insert_full(Cell::Text(id).text().into_owned()).0)
    }

    fn add(&mut self, floor: usize, tiles: impl ExactSizeIterator<Item = Hex>) -> Result<()> {
        self.rows.extend(tiles.map(|tile| (self.ids[floor].clone(), Ok(tile))));
        Ok(())
    }

    fn refuse(&mut self, floor: usize, error: Error) -> Result<()> {
        self.rows.push((self.ids[floor].clone(), Err(error.to_string())));
        Ok(())
    }
}

const COMMAS: Heading = Heading { offset: 0, delimiter: b',', has_row_names: false, is_boxed: false };

fn schema(header: &str, group_by: Option<&str>) -> Schema {
    Schema::new(header.split(',').map(str::to_owned).collect(), &Vec::from_iter(group_by.map(str::to_owned)), &[], &[])
        .unwrap()
}

/// The rows of a table that is grouped by `floor`, and the error that ends it.
fn the_long_way(text: &str, heading: Heading) -> (Recorded, Option<String>) {
    let mut seen = RowRecorder::default();
    let mut input = ByteStream::new(text.as_bytes(), &Engine::single().budget).unwrap();
    let mut reader =
        Reader::new(&mut input, heading, &["floor".to_owned()], &[], &mut seen, &Engine::single()).unwrap();
    let mut none = QuickRows::new(&reader.schema, 0).unwrap();
    none.line_ends = Spot::lines_in(input.head());
    let outcome = reader.read(input.head(), &none).and_then(|()| reader.end_part());
    let outcome = outcome.and_then(|end| end.finish(&mut seen));
    (seen.rows, outcome.err().map(|error| error.to_string()))
}

/// A cell of the column `name` in the row of `tile` that has this `number`. An odd one may not be valid.
fn cell(name: &str, number: usize, tile: Hex, is_odd: bool, random: &mut fastrand::Rng) -> String {
    let walk = "e".repeat(tile.q as usize) + &"se".repeat(tile.r as usize) + "ew";
    let (plain, odd): (String, &[&str]) = match name {
        "floor" => {
            (format!("f{}", number / 4 % 3), &[" a", "\u{e9}", "\"x,y\"", "", "\u{a0}", "#1", "# 1", "\u{feff}a"])
        }
        "q" => (tile.q.to_string(), &[" 3", "4.0", "4294967297", "1.5", "2.000", "", "-", "+1", "1e1"]),
        "r" => (tile.r.to_string(), &["-17", "999999999", "x"]),
        "s" => ((-tile.q - tile.r).to_string(), &["", "0", "-1.0"]),
        "walk" => (walk, &["SEneNW", "", "n", "nne", "ex", " e", "\"e w\"", "\"e\"w"]),
        "" | "id" => ((number + 1).to_string(), &["", "7", "070", "99.0", "-1", "a", "9999999999999999999"]),
        "index" => ("7".to_owned(), &["07", " 7", "7.0", "8", ""]),
        "note" => {
            ("plain".to_owned(), &["5\" wide", "\"a, b\"", "\"\"\"hi\"\"\"", "\"two\r\nlines\"", "\"\r\"", "Total"])
        }
        _ => (String::new(), &[" ", "x", "\"\""]),
    };
    match random.u8(..8) {
        _ if is_odd => random.choice(odd).unwrap().to_string(),
        0 => format!("\"{plain}\""),
        _ => plain,
    }
}

#[test]
fn the_fast_path_and_chunks_change_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    let [mut tiles, mut refusals] = [0; 2];
    for round in 0..1500 {
        let mut names = random.choice([&["q", "r"][..], &["walk"], &["q", "r", "walk"]]).unwrap().to_vec();
        names.extend(["s", "id", "index", "note", "other"].into_iter().filter(|_| random.bool()));
        names.push("floor");
        random.shuffle(&mut names);
        if random.bool() {
            names.insert(0, "");
        }
        let is_clean = round % 5 == 0;
        let mut text = names.join(",") + "\n";
        let mut expected = Vec::new();
        for number in 0..random.usize(..60) {
            // Many tiles near the origin are the sums of rows above them.
            let reach = if is_clean || round % 2 == 0 { 9 } else { 1 + i64::from(number % 3 == 0) };
            let tile = Hex::new(random.i64(0..reach), random.i64(0..reach));
            let mut cells = names.iter().map(|name| {
                let is_odd = !is_clean && random.u8(..60) == 0;
                cell(name, number, tile, is_odd, &mut random)
            });
            text += &cells.join(",");
            text += random.choice(["\n", "\n", "\r\n", "\r", "\n\n", "\r\r\n", "\n# say \"hi\n"]).unwrap();
            expected.push((format!("f{}", number / 4 % 3), Ok(tile)));
        }
        let delimiter = *random.choice(b",;\t").unwrap();
        let text = text[..text.len() - random.usize(..2)].replace(',', &char::from(delimiter).to_string());

        let heading = Heading { delimiter, ..COMMAS };
        let long_way = the_long_way(&text, heading);
        assert!(!is_clean || long_way == (expected, None), "{text:?}: {long_way:?}");
        tiles += long_way.0.len();
        refusals += usize::from(long_way.1.is_some());
        for chunk_bytes in [4 * random.usize(1..200), 1 << 20] {
            let tuning = Tuning { chunk_bytes, ..Tuning::default() };
            let simd = random.choice(test_kernels()).unwrap();
            let engine = Engine { tuning, simd, pool: Pool::exactly(3), ..Engine::single() };
            let mut seen = RowRecorder::default();
            let input = ByteStream::new(text.as_bytes(), &engine.budget).unwrap();
            let error = read_rows(input, heading, &["floor".to_owned()], &mut seen, &engine).err();
            assert_eq!(
                (seen.rows, error.map(|error| error.to_string())),
                long_way,
                "{text:?} in chunks of {chunk_bytes}"
            );
        }
    }
    assert!(tiles > 20_000 && refusals > 300, "{tiles}, {refusals}");
}

#[test]
fn the_fast_path_takes_the_rows_that_programs_write() {
    let schema = schema(",name,q,r,s,id,", Some("name"));
    let text =
        "0,a,1,-2,1,x,\r\n1,\"b\",\"3\",4.0,-7,12,\n2,\u{e9}, 5, 6,-11,,\r3,a,1.5,0,0,x,\n4,d,7,8,0,x,\n\n\n\n\n\n\n\n"
            .as_bytes();
    let mut found = QuickRows::new(&schema, text.len() as u64).unwrap();
    found.scan(text, &schema, COMMAS, test_kernels()[0]);
    let serial = |nth: usize, row: usize| found.others[nth].within(row..row + 1, text).next().unwrap().first;
    let described = found.rows.iter().enumerate().map(|(number, row)| {
        let [name, index, id] = [Cell::Text(row.id(text)), serial(0, number), serial(1, number)].map(Cell::text);
        format!("{index} {name} {} {} {id}", row.tile().q, row.tile().r)
    });
    assert_eq!(described.collect_vec(), ["0 a 1 -2 x", "1 b 3 4 12", "2 \u{e9} 5 6 "]);
}

#[test]
fn a_constant_column_and_a_row_number_are_one_stretch_each() {
    let text =
        (95..1200).map(|row| format!("\"{row}\",north,1,2\r\n")).join("") + "119:,north,1,2\n" + &"\n".repeat(16);
    let schema = schema("row,site,q,r", None);
    let mut found = QuickRows::new(&schema, text.len() as u64).unwrap();
    found.scan(text.as_bytes(), &schema, COMMAS, test_kernels()[0]);
    let stretches = |column: usize| {
        let all = found.others[column].within(5..found.rows.len(), text.as_bytes());
        all.map(|stretch| format!("{} x {}", stretch.first.text(), stretch.rows.len())).collect_vec()
    };
    assert_eq!([stretches(0), stretches(1)], [&["100 x 1100", "119: x 1"][..], &["north x 1101"]]);
}

#[test]
fn the_fast_path_takes_walks_of_any_length_and_no_walk_with_a_wrong_byte() {
    let schema = schema("walk", None);
    let mut found = QuickRows::new(&schema, 300).unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    for (simd, steps) in itertools::iproduct!(test_kernels(), 1..100) {
        let mut tile_of = |walk: &[u8]| {
            found.scan(&[walk, &[b'\n'; 64]].concat(), &schema, COMMAS, simd);
            found.rows.first().filter(|row| (row.start, row.end as usize) == (0, walk.len())).map(|row| row.tile())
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
