//! Reads the rows of a table that a batch wrote earlier.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::rows::TableShape;
use crate::cli::arguments::TableFormat;
use crate::cli::rows::Digest;

/// No row is near this long, and another kind of file may have no line ends at all.
const LONGEST_ROW: u64 = 1 << 20;

/// What a row says of its file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    CountedOn(u64),
    Failed,
}

enum StoredRow {
    /// Only a given name shows where in a line of text the name ends.
    Text(String),
    Fields {
        file: String,
        verdict: Verdict,
    },
    /// It has other columns or keys.
    Foreign,
}

/// What every row has.
#[derive(Deserialize)]
struct BaseFields {
    file: String,
    day: Option<u64>,
    black: Option<u64>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct JsonRow {
    #[serde(flatten)]
    outcome: BaseFields,
    #[serde(flatten)]
    others: std::collections::BTreeMap<String, IgnoredAny>,
}

/// A table, and the row that comes next in it.
pub struct StoredTable<'a> {
    input: BufReader<&'a File>,
    shape: TableShape,
    /// It is given one row at a time, since building one takes long.
    csv: csv::Reader<io::Cursor<Vec<u8>>>,
    row: Option<StoredRow>,
    /// The bytes of that row, or of one that was cut short.
    text: Vec<u8>,
    position: u64,
}

impl<'a> StoredTable<'a> {
    /// Fails unless `file` starts as a table of this shape does.
    pub fn open(file: &'a File, shape: TableShape) -> Result<StoredTable<'a>> {
        let csv = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(io::Cursor::default());
        let mut table =
            StoredTable { input: BufReader::new(file), shape, csv, row: None, text: Vec::new(), position: 0 };
        let header = shape.header();
        table.input.by_ref().take(header.len() as u64).read_to_end(&mut table.text)?;
        if !header.starts_with(&table.text) {
            bail!("it does not start with this batch's header");
        }
        if table.text == header {
            table.advance()?;
        }
        Ok(table)
    }

    /// Where the next row starts.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Whether no whole row is left.
    pub fn has_ended(&self) -> bool {
        self.row.is_none()
    }

    /// Whether what is left could be a row of the file with this `name`, cut short.
    pub fn could_start_rows_of(&self, name: &str) -> bool {
        let start = [self.shape.header(), self.shape.start_of_rows(name)].concat();
        start.iter().zip(&self.text).all(|(expected, found)| expected == found)
    }

    /// What the next row says, if it is one of the file with this `name`.
    pub fn verdict_on(&self, name: &str) -> Option<Verdict> {
        match self.row.as_ref()? {
            StoredRow::Text(line) => {
                let (verdict, shape) = parse_text(line.strip_prefix(name)?.strip_prefix(": ")?)?;
                shape.is_none_or(|shape| shape == self.shape).then_some(verdict)
            }
            StoredRow::Fields { file, verdict } => (file == name).then_some(*verdict),
            StoredRow::Foreign => None,
        }
    }

    /// Passes the rows of the file with this `name`, or of its members.
    pub fn skip_all_of(&mut self, name: &str) -> Result<()> {
        let member = format!("{name}/");
        let is_of_member = |row: &StoredRow| match row {
            StoredRow::Text(start) | StoredRow::Fields { file: start, .. } => start.starts_with(&member),
            StoredRow::Foreign => false,
        };
        while self.verdict_on(name).is_some() || self.row.as_ref().is_some_and(is_of_member) {
            self.advance()?;
        }
        Ok(())
    }

    pub fn advance(&mut self) -> Result<()> {
        self.position += self.text.len() as u64;
        self.text.clear();
        let mut input = self.input.by_ref().take(LONGEST_ROW);
        let is_csv = self.shape.format == TableFormat::Csv;
        // In CSV, a name within quotes may hold line ends.
        let is_whole =
            |text: &[u8]| text.ends_with(b"\n") && !(is_csv && memchr::memchr_iter(b'"', text).count() % 2 == 1);
        while !is_whole(&self.text) && input.read_until(b'\n', &mut self.text)? > 0 {}
        self.row = match is_whole(&self.text) {
            true => Some(self.parse().unwrap_or(StoredRow::Foreign)),
            false => (input.limit() == 0).then_some(StoredRow::Foreign),
        };
        Ok(())
    }

    fn parse(&mut self) -> Option<StoredRow> {
        let outcome: BaseFields = match self.shape.format {
            TableFormat::Text => return Some(StoredRow::Text(str::from_utf8(&self.text).ok()?.to_owned())),
            TableFormat::Csv => {
                *self.csv.get_mut() = io::Cursor::new(self.text.clone());
                self.csv.deserialize().next()?.ok()?
            }
            TableFormat::Jsonl => {
                let row: JsonRow = serde_json::from_slice(&self.text).ok()?;
                let [has_stats, has_digests] = ["seconds", "digest"].map(|key| row.others.contains_key(key));
                (TableShape { has_stats, has_digests, ..self.shape } == self.shape).then_some(row.outcome)?
            }
        };
        let verdict = match (outcome.day, outcome.black, outcome.error) {
            (Some(day), Some(_), None) => Verdict::CountedOn(day),
            (None, None, Some(_)) => Verdict::Failed,
            _ => return None,
        };
        Some(StoredRow::Fields { file: outcome.file, verdict })
    }
}

/// What follows the name in a line of text, and the shape of its table unless it is an error.
fn parse_text(text: &str) -> Option<(Verdict, Option<TableShape>)> {
    if text.starts_with("error: ") {
        return Some((Verdict::Failed, None));
    }
    let (day, count) = text.strip_prefix("Day ")?.strip_suffix('\n')?.split_once(": ")?;
    let before_digest =
        count.rsplit_once(' ').filter(|(_, last)| last.len() == Digest::DIGITS).map(|(before, _)| before);
    let count = before_digest.unwrap_or(count);
    let before_stats = count.split_once(" (period ").map(|(black, _)| black);
    before_stats.unwrap_or(count).parse::<u64>().ok()?;
    let shape = TableShape {
        format: TableFormat::Text,
        has_stats: before_stats.is_some(),
        has_digests: before_digest.is_some(),
    };
    Some((Verdict::CountedOn(day.parse().ok()?), Some(shape)))
}

/// Whether the file at `path` is missing, is empty, or starts as any batch's table does.
pub fn is_table(path: &Path) -> bool {
    let has_shape = |(format, has_stats, has_digests): (TableFormat, bool, bool)| {
        let Ok(file) = File::open(path) else { return !path.exists() };
        StoredTable::open(&file, TableShape { format, has_stats, has_digests }).is_ok_and(|table| match &table.row {
            _ if format == TableFormat::Csv && table.position > 0 => true,
            None => table.text.is_empty(),
            // A comment in a tile list may say anything.
            Some(StoredRow::Text(line)) => {
                !line.contains('#') && line.match_indices(": ").any(|(at, _)| parse_text(&line[at + 2..]).is_some())
            }
            Some(StoredRow::Fields { .. }) => true,
            Some(StoredRow::Foreign) => false,
        })
    };
    itertools::iproduct!([TableFormat::Text, TableFormat::Csv, TableFormat::Jsonl], [false, true], [false, true])
        .any(has_shape)
}
