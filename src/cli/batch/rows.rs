//! A batch's rows.

use std::io::{self, Write};
use std::path::Path;

use hexfloor::batch::{Column, Row, Summary, Value};
use hexfloor::{Count, Error, escape_path};
use itertools::Itertools;

use crate::cli::arguments::TableFormat;
use crate::cli::exit::advice;
use crate::cli::rows::{Digest, Fields, ROWS_AT_ONCE, RowWriter, TableRow, extent_text, period_text};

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

impl FileRow<'_> {
    fn cell(&self, column: &Column) -> Option<serde_json::Value> {
        Some(match (column.value)(&self.row)? {
            Value::File(_) => self.name.into(),
            Value::Error(error) => message_of(error).into(),
            Value::Natural(number) => number.into(),
            Value::Coordinate(number) => number.into(),
            Value::Seconds(seconds) => seconds.into(),
            Value::Digest(digest) => Digest(digest).into(),
        })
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

    fn fields(&self, format: TableFormat) -> Fields {
        let object_of = |column: &Column| Some(column.nested.filter(|_| format != TableFormat::Csv)?.0);
        let entry = |column: &Column| Some((column.nested?.1, self.cell(column)?));
        let field = |columns: &[Column]| match object_of(&columns[0]) {
            Some(object) => (object, columns.iter().map(entry).collect::<Option<_>>().unwrap_or_default()),
            None => (columns[0].name, self.cell(&columns[0]).into()),
        };
        let is_same_object =
            |first: &Column, next: &Column| object_of(first).is_some_and(|it| Some(it) == object_of(next));
        self.columns.chunk_by(is_same_object).map(field).collect()
    }
}
