//! A batch's rows.

use std::io::{self, Write};

use hexfloor::batch::{DayStats, Name, Outcome};
use hexfloor::internal::paths::path_from;
use hexfloor::internal::{Column, Row, Value};
use hexfloor::{Error, escape_path};
use itertools::Itertools;

use super::row_buffer::RowBuffer;
use crate::cli::arguments::TableFormat;
use crate::cli::cells::Cells;
use crate::cli::exit::advice;
use crate::cli::rows::{Digest, RowWriter, TableRow, extent_text, period_text, write_count};

/// What a table looks like.
pub struct TableShape {
    format: TableFormat,
    /// Their names are escaped for the format.
    columns: Vec<Column>,
}

impl TableShape {
    pub fn new(format: TableFormat, mut columns: Vec<Column>) -> TableShape {
        for column in columns.iter_mut().filter(|column| column.key.is_some()) {
            let name = format.text(hexfloor::escape(column.name.as_bytes(), |_| false));
            column.name = Cells::escaped_name(format, &name).into();
        }
        TableShape { format, columns }
    }

    pub fn header(&self) -> Vec<u8> {
        let names = self.columns.iter().map(|column| &column.name).join(",") + "\n";
        if self.format == TableFormat::Csv { names.into() } else { Vec::new() }
    }

    /// The control characters for which the format has a spelling of its own.
    fn kept_characters(&self) -> fn(char) -> bool {
        match self.format {
            TableFormat::Text => |_| false,
            TableFormat::Csv => |character| character == '\n',
            TableFormat::Jsonl => |character| character < ' ',
        }
    }

    /// Adds the rows of one floor to `row_buffer`.
    pub fn add_rows(&self, name: Name<'_>, outcome: &Outcome, row_buffer: &mut RowBuffer<'_>) -> io::Result<()> {
        // Spelling the name takes longer than all the rest of a row.
        let file = &self.format.path(escape_path(name.path, self.kept_characters()));
        Row::all(name, outcome).try_for_each(|row| row_buffer.add(&FileRow { row, file, outcome, shape: self }))
    }

    pub fn writer(&self) -> RowWriter {
        RowWriter::below_header(self.format)
    }
}

/// The text of an error's cell, which is always a single line.
fn message_of(error: &Error) -> String {
    error.summary() + &advice(error).map(|advice| format!(" ({advice})")).unwrap_or_default()
}

struct FileRow<'a> {
    row: Row<'a>,
    file: &'a str,
    outcome: &'a Outcome,
    shape: &'a TableShape,
}

impl TableRow for FileRow<'_> {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        out.extend(self.file.as_bytes());
        out.extend(b": ");
        if let Some(error) = self.row.error() {
            return write!(out, "error: {}", message_of(error));
        }
        self.row.count().inspect(|&count| write_count(count, out));
        if let Some(DayStats { extent, time, .. }) = self.row.stats() {
            let summary = &self.outcome.summary;
            let period = period_text(summary.repeat, summary.counts.last().map_or(0, |last| last.black));
            write!(out, " (period {period}; extent {}; {:.6} s)", extent_text(extent), time.as_secs_f64())?;
        }
        self.row.digest().map_or(Ok(()), |digest| write!(out, " {}", Digest(digest)))
    }

    fn write_cells(&self, cells: &mut Cells<'_>) {
        let format = cells.format;
        let object_of = |column: &Column| Some(column.nested.filter(|_| format != TableFormat::Csv)?.0);
        let is_same_object =
            |first: &Column, next: &Column| object_of(first).is_some_and(|it| Some(it) == object_of(next));
        for columns in self.shape.columns.chunk_by(is_same_object) {
            match object_of(&columns[0]) {
                Some(object) => cells.any(object, self.object(columns)),
                None => self.write_cell(&columns[0], cells),
            }
        }
    }
}

impl FileRow<'_> {
    fn write_cell(&self, column: &Column, cells: &mut Cells<'_>) {
        let name = &*column.name;
        match column.value(&self.row) {
            None => cells.any(name, ()),
            Some(Value::File(_)) => cells.text(name, self.file),
            Some(Value::Id(id)) => {
                cells.text(name, &cells.format.text(escape_path(&path_from(id), self.shape.kept_characters())));
            }
            Some(Value::Error(error)) => cells.text(name, &message_of(error)),
            Some(Value::Whole(number)) => cells.whole(name, number),
            Some(Value::Seconds(seconds)) => cells.any(name, seconds),
            Some(Value::Digest(digest)) => cells.any(name, Digest(digest)),
        }
    }

    /// The JSON object for some nested `columns`, which all hold whole numbers or are all empty.
    fn object(&self, columns: &[Column]) -> Option<serde_json::Value> {
        let entry = |column: &Column| match column.value(&self.row)? {
            Value::Whole(number) => Some((column.nested?.1, number)),
            _ => None,
        };
        columns.iter().map(entry).collect()
    }
}
