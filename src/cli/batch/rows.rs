//! A batch's rows.

use std::io::{self, Write};
use std::path::Path;

use hexfloor::batch::{Column, Row, Summary, Value};
use hexfloor::{Count, Error, escape_path};
use itertools::Itertools;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::cli::arguments::TableFormat;
use crate::cli::exit::advice;
use crate::cli::rows::{Digest, ROWS_AT_ONCE, RowWriter, TableRow};
use crate::cli::stats::{extent_text, period_text};

/// What a table looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TableShape {
    pub format: TableFormat,
    pub has_stats: bool,
    pub has_digests: bool,
}

impl TableShape {
    fn columns(self) -> Vec<Column> {
        Column::all(self.has_stats, self.has_digests)
    }

    pub fn header(self) -> Vec<u8> {
        let names = self.columns().iter().map(|column| column.name).join(",") + "\n";
        if self.format == TableFormat::Csv { names.into() } else { Vec::new() }
    }

    /// What its rows call the file at `path`.
    pub fn name(self, path: &Path) -> String {
        self.format.path(escape_path(path, self.kept_characters()))
    }

    /// The control characters for which the format has a spelling of its own.
    fn kept_characters(self) -> fn(char) -> bool {
        match self.format {
            TableFormat::Text => |_| false,
            TableFormat::Csv => |character| character == '\n',
            TableFormat::Jsonl => |character| character < ' ',
        }
    }

    /// What all rows of the file with this `name` start with.
    pub fn start_of_rows(self, name: &str) -> Vec<u8> {
        let start = match self.format {
            TableFormat::Text => format!("{name}: "),
            TableFormat::Csv if name.contains([',', '"', '\n']) => format!("\"{}\",", name.replace('"', "\"\"")),
            TableFormat::Csv => format!("{name},"),
            TableFormat::Jsonl => format!("{{\"file\":{},\"day\":", serde_json::json!(name)),
        };
        start.into()
    }

    /// Writes only whole rows, so that an interruption leaves none half done.
    pub fn write(self, path: &Path, outcome: Result<&Summary, &Error>, out: &mut impl Write) -> io::Result<()> {
        let (name, columns) = (self.name(path), self.columns());
        let mut writer = RowWriter::below_header(self.format);
        let mut rows =
            Row::all(path, outcome).map(|row| FileRow { row, name: &name, shape: self, columns: &columns }).peekable();
        while rows.peek().is_some() {
            out.write_all(&writer.bytes(rows.by_ref().take(ROWS_AT_ONCE))?)?;
        }
        Ok(())
    }
}

/// Always a single line.
fn message_of(error: &Error) -> String {
    error.summary() + &advice(error).map(|advice| format!(" ({advice})")).unwrap_or_default()
}

#[derive(Clone, Copy)]
struct FileRow<'a> {
    row: Row<'a>,
    /// As the format spells it.
    name: &'a str,
    shape: TableShape,
    columns: &'a [Column],
}

#[derive(Serialize)]
#[serde(untagged)]
enum Cell<'a> {
    Name(&'a str),
    Message(String),
    Natural(u64),
    Coordinate(i64),
    Seconds(f64),
    Digest(Digest),
}

impl<'a> FileRow<'a> {
    fn cell(&self, column: &Column) -> Option<Cell<'a>> {
        Some(match (column.value)(&self.row)? {
            Value::File(_) => Cell::Name(self.name),
            Value::Error(error) => Cell::Message(message_of(error)),
            Value::Natural(number) => Cell::Natural(number),
            Value::Coordinate(number) => Cell::Coordinate(number),
            Value::Seconds(seconds) => Cell::Seconds(seconds),
            Value::Digest(digest) => Cell::Digest(Digest(digest)),
        })
    }
}

impl Serialize for FileRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.shape.format == TableFormat::Csv {
            return serializer.collect_seq(self.columns.iter().map(|column| self.cell(column)));
        }
        let object_of = |column: &Column| column.nested.map(|(object, _)| object);
        let mut keys = serializer.serialize_map(None)?;
        for group in self.columns.chunk_by(|first, next| first.nested.is_some() && object_of(first) == object_of(next))
        {
            let Some(object) = object_of(&group[0]) else {
                keys.serialize_entry(group[0].name, &self.cell(&group[0]))?;
                continue;
            };
            let entry = |column: &Column| Some((column.nested?.1.to_owned(), serde_json::json!(self.cell(column)?)));
            keys.serialize_entry(object, &group.iter().map(entry).collect::<Option<serde_json::Map<_, _>>>())?;
        }
        keys.end()
    }
}

impl TableRow for FileRow<'_> {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        match self.row.count() {
            Ok(Count { day, black }) => write!(out, "{}: Day {day}: {black}", self.name)?,
            Err(error) => write!(out, "{}: error: {}", self.name, message_of(error))?,
        }
        if let Some(&Summary { repeat, extent, time, .. }) = self.row.summary().filter(|_| self.shape.has_stats) {
            let period = period_text(repeat, extent);
            write!(out, " (period {period}; extent {}; {:.6} s)", extent_text(extent), time.as_secs_f64())?;
        }
        self.row.digest().map_or(Ok(()), |digest| write!(out, " {}", Digest(digest)))
    }

    fn fields(&self, _: TableFormat) -> impl Serialize {
        self
    }
}
