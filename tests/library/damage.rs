//! Valid tables are damaged as people damage them. Each result must be the right floor, or a refusal. Columns that
//! cannot change the count must pass.

use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;
use hexfloor::batch::{Batch, Input, Summary};
use hexfloor::internal::{Cell, DataFrame};
use hexfloor::{Error, ErrorKind, Floor, Hex, Options, State};
use itertools::Itertools;

const FLOOR: &str = "floor";

#[derive(Clone)]
struct Table {
    delimiter: &'static str,
    names: Vec<&'static str>,
    rows: Vec<Vec<String>>,
    /// The floor and the tile of each row.
    flips: Vec<(String, Hex)>,
}

impl Table {
    fn random(is_grouped: bool, random: &mut Rng) -> Table {
        let mut names = random.choice([&["q", "r"][..], &["walk"], &["q", "r", "s"]]).unwrap().to_vec();
        names.extend(["id", "note"].into_iter().filter(|_| random.bool()));
        names.extend(is_grouped.then_some(FLOOR));
        random.shuffle(&mut names);
        if random.bool() {
            names.insert(0, "");
        }
        let delimiter = random.choice([",", ";", "\t", "|"]).unwrap();
        Table { delimiter, names, rows: Vec::new(), flips: Vec::new() }.filled(0, random)
    }

    /// With other rows, whose numbers start at `first`.
    fn filled(&self, first: usize, random: &mut Rng) -> Table {
        let mut table = Table { rows: Vec::new(), flips: Vec::new(), ..self.clone() };
        // Most rows of the longer ones take the fast path.
        for number in first..first + random.choice([3, 5, 40]).unwrap() {
            let tile = Hex::new(random.i64(0..30), random.i64(0..30));
            let floor = if self.names.contains(&FLOOR) { format!("f{}", random.u8(..3)) } else { String::new() };
            let cell = |name: &&str| match *name {
                "q" => tile.q.to_string(),
                "r" => tile.r.to_string(),
                "s" => (-tile.q - tile.r).to_string(),
                "walk" => "e".repeat(tile.q as usize) + &"se".repeat(tile.r as usize) + "we",
                "note" => random.choice(["", "plain", "\"a, b; c\"", "\"two\nlines\""]).unwrap().to_owned(),
                FLOOR => floor.clone(),
                _ => number.to_string(),
            };
            table.rows.push(self.names.iter().map(cell).collect());
            table.flips.push((floor, tile));
        }
        table
    }

    fn text(&self) -> String {
        let rows = self.rows.iter().map(|row| row.join(self.delimiter) + "\n");
        self.names.join(self.delimiter) + "\n" + &rows.collect::<String>()
    }

    fn add_column(&mut self, name: &'static str, mut cell: impl FnMut(usize) -> String, random: &mut Rng) {
        let place = random.usize(usize::from(self.names[0].is_empty())..=self.names.len());
        self.names.insert(place, name);
        self.rows.iter_mut().enumerate().for_each(|(number, row)| row.insert(place, cell(number)));
    }
}

type Flips = Vec<(String, Hex)>;

/// A text, and the flips that its writer means by it.
type Damaged = (String, Flips);

fn joined(table: Table, random: &mut Rng) -> Damaged {
    let mut other = table.clone();
    match random.u8(..3) {
        0 => other.delimiter = random.choice([",", ";", "\t", "|"]).unwrap(),
        1 => random.shuffle(&mut other.names),
        _ => {}
    }
    let other = other.filled(table.rows.len(), random);
    let seam = random.choice(["\n", "\n\n", "\n\u{feff}", "\nSecond part\n", ""]).unwrap();
    let first = table.text();
    (format!("{}{seam}{}", &first[..first.len() - 1], other.text()), [table.flips, other.flips].concat())
}

fn quoted(mut table: Table, random: &mut Rng) -> Damaged {
    let quote = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let note = table.names.iter().position(|&name| name == "note");
    let kind = random.u8(..4);
    for _ in 0..random.usize(1..4) {
        let row = random.choice(table.rows.iter_mut()).unwrap();
        let cell = random.usize(..row.len());
        match (kind, note) {
            (0, Some(note)) => {
                row[note] = random.choice([r#""size 12\"""#, r#""a, 6\"""#, "\"open", "6\""]).unwrap().into()
            }
            (1, _) => *row = vec![quote(&row.join(table.delimiter))],
            (2, _) => row[cell].insert(0, '"'),
            _ => row[cell] = quote(row[cell].trim_matches('"')),
        }
    }
    (table.text(), table.flips)
}

fn shifted(mut table: Table, random: &mut Rng) -> Damaged {
    let number = random.usize(..table.rows.len());
    let row = &mut table.rows[number];
    let cell = random.usize(..row.len());
    // A note that moves into the id's place leaves a valid row of another floor.
    let note = table.names.iter().position(|&name| name == "note");
    let can_remove = !(table.names[cell] == FLOOR && note == Some(cell + 1));
    // So can a row that is filled up again, where a column that may hold any values takes part in the move.
    let can_fill_up = table.names[cell..].iter().all(|&name| name != "id" && !name.is_empty());
    match random.u8(..if can_remove { 2 + u8::from(can_fill_up) } else { 1 }) {
        0 => row.insert(cell, String::new()),
        1 => drop(row.remove(cell)),
        _ => {
            row.remove(cell);
            row.push(String::new());
        }
    }
    if row.concat().is_empty() {
        table.flips.remove(number);
    }
    (table.text(), table.flips)
}

/// A cut within a cell can leave another number, walk or id, which nothing shows. So it is between cells.
fn cut(mut table: Table, random: &mut Rng) -> Damaged {
    let rows = random.usize(1..=table.rows.len());
    table.rows.truncate(rows);
    table.flips.truncate(rows);
    let last = &mut table.rows[rows - 1];
    last.truncate(random.usize(1..=last.len()));
    if last.concat().is_empty() {
        table.flips.pop();
    }
    (table.text().trim_end_matches('\n').to_owned() + random.choice(["", table.delimiter]).unwrap(), table.flips)
}

/// The new column gives a colour or a number of flips, and says that one row is no flip.
fn with_a_telling_column(mut table: Table, random: &mut Rng) -> (Table, Flips) {
    let mut columns = vec![("colour", "black", "white"), ("n", "1", "2")];
    let odd_row = random.usize(..table.rows.len());
    // In a floor of two rows, only the name can tell.
    if table.flips.iter().filter(|flip| flip.0 == table.flips[odd_row].0).count() > 2 {
        columns.extend([("Wert", "", "0"), ("index", "5", "4"), ("", "a", "b"), ("Farbe", "1.0", "0.0")]);
    }
    let (name, usual, odd) = random.choice(columns).unwrap();
    table.add_column(name, |row| if row == odd_row { odd } else { usual }.to_owned(), random);
    let mut flips = table.flips.clone();
    flips.remove(odd_row);
    (table, flips)
}

/// The new column splits a floor of three or more rows in two, so that no count for all its rows is right.
fn with_a_column_of_floors(mut table: Table, random: &mut Rng) -> (Table, Flips) {
    let name = random.choice(["site", "", "plot", "run"]).unwrap();
    let largest =
        table.flips.iter().counts_by(|flip| flip.0.clone()).into_iter().max_by_key(|(id, rows)| (*rows, id.clone()));
    let (floor, _) = largest.filter(|(_, rows)| *rows > 2).unwrap_or_else(|| ("none".to_owned(), 0));
    let rows = table.flips.iter().positions(|flip| flip.0 == floor).collect_vec();
    let second_part = &rows[random.usize(1..rows.len().max(2)).min(rows.len())..];
    table.add_column(name, |row| usize::from(second_part.contains(&row)).to_string(), random);
    let flips = table.flips.iter().filter(|flip| flip.0 != floor).cloned().collect();
    (table, flips)
}

/// Columns as programs add them: row numbers in any order, times, names, and what holds for a whole floor.
fn with_harmless_columns(mut table: Table, random: &mut Rng) -> Table {
    let floors = table.flips.iter().map(|flip| flip.0.clone()).collect_vec();
    let mut shuffled = (0..floors.len()).collect_vec();
    random.shuffle(&mut shuffled);
    for name in ["X", "__index_level_0__", "logged_at", "site", "", "key"] {
        let kind = random.u8(..16);
        let cell = |row: usize| match kind {
            0 => (3 * row).to_string(),
            1 => shuffled[row].to_string(),
            2 => format!("2026-03-01T08:{:02}:00Z", shuffled[row]),
            3 => "north".to_owned(),
            4 => format!("near {}", floors[row]),
            5 => format!("{}.0", floors[..row].iter().filter(|floor| **floor == floors[row]).count()),
            6 => format!("tile-{:x}0", 977 * shuffled[row]),
            _ => String::new(),
        };
        if kind < 8 {
            table.add_column(name, cell, random);
        }
    }
    table
}

/// The digest of each floor that is given a count.
fn read(text: &str, is_grouped: bool) -> BTreeMap<String, u128> {
    let input = Input::bytes("", text.as_bytes());
    digests(if is_grouped { input.group_by(FLOOR) } else { input }, true)
}

/// As [`read`], for the same table as a data frame.
fn read_frame(table: &Table, is_grouped: bool) -> BTreeMap<String, u128> {
    let names = table.names.iter().map(|&name| name.to_owned()).collect();
    let mut frame =
        DataFrame::new(names, &Vec::from_iter(is_grouped.then(|| FLOOR.to_owned())), &Options::default()).unwrap();
    let added = table.rows.iter().try_for_each(|row| {
        frame.add_row(|column| row[column].parse().map_or(Cell::Text(row[column].as_bytes()), Cell::Whole)).map(drop)
    });
    added.and_then(|()| Input::frame("", frame)).map_or(BTreeMap::new(), |input| digests(input, false))
}

fn digests(input: Input, has_lines: bool) -> BTreeMap<String, u128> {
    let mut floors = BTreeMap::new();
    let report = |name: &Path, summary: Result<Summary, Error>| {
        match summary {
            Ok(summary) => _ = floors.insert(name.to_string_lossy().replacen('/', "", 1), summary.digests[0]),
            Err(error) => {
                assert!(error.kind() == ErrorKind::Input && error.line_and_column().is_some() == has_lines, "{error}")
            }
        }
        Ok(())
    };
    let mut options = Options::default();
    options.threads = std::num::NonZeroUsize::new(1);
    let batch = Batch::new([input]).digests(true);
    batch.run(&"0".parse().unwrap(), &options, report).unwrap();
    floors
}

fn meant(flips: Vec<(String, Hex)>) -> BTreeMap<String, u128> {
    let digest = |tiles: Vec<Hex>| State::from(Floor::from_tiles(tiles).unwrap()).digest();
    flips.into_iter().into_group_map().into_iter().map(|(floor, tiles)| (floor, digest(tiles))).collect()
}

#[test]
fn a_damaged_table_gives_the_right_floors_or_a_refusal() {
    let damages: [fn(Table, &mut Rng) -> Damaged; 4] = [joined, quoted, shifted, cut];
    let [mut counted, mut refused] = [0; 2];
    for seed in 0..6000 {
        let random = &mut Rng::with_seed(seed);
        let is_grouped = random.bool();
        let table = Table::random(is_grouped, random);
        assert_eq!(read(&table.text(), is_grouped), meant(table.flips.clone()), "seed {seed}: {:?}", table.text());

        let (text, flips) = random.choice(damages).unwrap()(table, random);
        let (found, mut right) = (read(&text, is_grouped), meant(flips));
        right.entry(String::new()).or_insert_with(|| State::default().digest());
        assert!(found.iter().all(|(floor, digest)| right.get(floor) == Some(digest)), "seed {seed}: {text:?}");
        *if found.is_empty() { &mut refused } else { &mut counted } += 1;
    }
    assert!(counted > 1000 && refused > 1000, "{counted} counted, {refused} refused");
}

#[test]
fn harmless_columns_pass_and_those_of_floors_colours_and_counts_are_refused() {
    let mut refused = 0;
    for seed in 0..1500 {
        let random = &mut Rng::with_seed(seed);
        let is_grouped = random.bool();
        let table = with_harmless_columns(Table::random(is_grouped, random), random);
        for found in [read(&table.text(), is_grouped), read_frame(&table, is_grouped)] {
            assert_eq!(found, meant(table.flips.clone()), "seed {seed}: {:?}", table.text());
        }

        let (table, flips) = random.choice([with_a_telling_column, with_a_column_of_floors]).unwrap()(table, random);
        let right = meant(flips);
        for found in [read(&table.text(), is_grouped), read_frame(&table, is_grouped)] {
            assert!(
                found.iter().all(|(floor, digest)| right.get(floor) == Some(digest)),
                "seed {seed}: {:?}",
                table.text()
            );
            refused += usize::from(found.is_empty());
        }
    }
    assert!(refused > 2000, "{refused}");
}
