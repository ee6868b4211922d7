//! The one writer of tables: any row, as text, CSV or JSON lines.

use std::fmt;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::arguments::TableFormat;

/// How many rows of a long table are worth holding in memory before they are written.
pub const ROWS_AT_ONCE: usize = 1024;

/// A line of a table.
pub trait TableRow {
    /// For people, without the line's end.
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()>;

    /// The lines above the first row of a text table.
    fn text_header(&self) -> String {
        String::new()
    }

    /// The columns of CSV, or the keys of JSON lines. CSV has no place for lists and objects.
    fn fields(&self, format: TableFormat) -> impl Serialize;
}

pub struct RowWriter {
    format: TableFormat,
    needs_header: bool,
}

impl RowWriter {
    /// It puts the header above its first row.
    pub fn new(format: TableFormat) -> RowWriter {
        RowWriter { format, needs_header: true }
    }

    /// For a table that has its header already.
    pub fn below_header(format: TableFormat) -> RowWriter {
        RowWriter { format, needs_header: false }
    }

    /// Whole rows, so that the caller can write none half.
    pub fn bytes(&mut self, rows: impl IntoIterator<Item = impl TableRow>) -> io::Result<Vec<u8>> {
        /// The csv crate's own size would cost a batch more than a small floor does.
        const CSV_BUFFER_BYTES: usize = 256;
        let mut rows = rows.into_iter().peekable();
        let mut out = Vec::new();
        let Some(first) = rows.peek() else { return Ok(out) };
        let with_header = std::mem::take(&mut self.needs_header);
        match self.format {
            TableFormat::Text => {
                if with_header {
                    out.write_all(first.text_header().as_bytes())?;
                }
                for row in rows {
                    row.write_text(&mut out)?;
                    out.push(b'\n');
                }
            }
            TableFormat::Csv => {
                let mut builder = csv::WriterBuilder::new();
                let mut csv = builder.has_headers(with_header).buffer_capacity(CSV_BUFFER_BYTES).from_writer(&mut out);
                rows.try_for_each(|row| csv.serialize(row.fields(self.format)))?;
                csv.flush()?;
            }
            TableFormat::Jsonl => {
                for row in rows {
                    serde_json::to_writer(&mut out, &row.fields(self.format))?;
                    out.push(b'\n');
                }
            }
        }
        Ok(out)
    }
}

/// A floor's digest, as docs/formats.md spells it.
#[derive(Clone, Copy)]
pub struct Digest(pub u128);

impl Digest {
    pub const DIGITS: usize = 32;
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:01$x}", self.0, Digest::DIGITS)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl TableFormat {
    /// A spreadsheet would take some paths for the start of a formula.
    pub fn path(self, path: String) -> String {
        let is_formula = self == TableFormat::Csv && path.trim_ascii_start().starts_with(['=', '+', '-', '@']);
        if is_formula { format!("./{path}") } else { path }
    }
}
