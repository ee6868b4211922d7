//! The one writer of tables: any row, as text, CSV or JSON lines.

use std::fmt;
use std::io;

use hexfloor::{Extent, Repeat};
use serde::Serializer;
use serde_json::Value;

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
    fn fields(&self, format: TableFormat) -> Fields;
}

/// Names and values, in their order.
pub type Fields = Vec<(&'static str, Value)>;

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
        let mut out = Vec::new();
        if self.format == TableFormat::Csv {
            let mut csv = csv::WriterBuilder::new().buffer_capacity(CSV_BUFFER_BYTES).from_writer(out);
            rows.into_iter().try_for_each(|row| self.write_csv(row, &mut csv))?;
            return csv.into_inner().map_err(|error| error.into_error());
        }
        for row in rows {
            if self.format == TableFormat::Jsonl {
                serde_json::Serializer::new(&mut out).collect_map(row.fields(self.format))?;
            } else {
                if std::mem::take(&mut self.needs_header) {
                    out.extend(row.text_header().into_bytes());
                }
                row.write_text(&mut out)?;
            }
            out.push(b'\n');
        }
        Ok(out)
    }

    fn write_csv(&mut self, row: impl TableRow, csv: &mut csv::Writer<Vec<u8>>) -> csv::Result<()> {
        if std::mem::take(&mut self.needs_header) {
            csv.write_record(row.fields(self.format).into_iter().map(|(name, _)| name))?;
        }
        csv.serialize(row.fields(self.format).into_iter().map(|(_, value)| value).collect::<Vec<_>>())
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

impl From<Digest> for Value {
    fn from(digest: Digest) -> Value {
        digest.to_string().into()
    }
}

impl TableFormat {
    /// A spreadsheet would take some paths for the start of a formula.
    pub fn path(self, path: String) -> String {
        let is_formula = self == TableFormat::Csv && path.trim_ascii_start().starts_with(['=', '+', '-', '@']);
        if is_formula { format!("./{path}") } else { path }
    }
}

/// All are null for a white floor.
pub fn extent_fields(extent: Option<Extent>) -> Fields {
    let (q_min, q_max) = extent.map(|extent| extent.q().into_inner()).unzip();
    let (r_min, r_max) = extent.map(|extent| extent.r().into_inner()).unzip();
    vec![("q_min", q_min.into()), ("q_max", q_max.into()), ("r_min", r_min.into()), ("r_max", r_max.into())]
}

pub fn extent_text(extent: Option<Extent>) -> String {
    let Some(extent) = extent else { return "empty".to_owned() };
    let (west, east) = extent.q().into_inner();
    let (north, south) = extent.r().into_inner();
    format!("q {west}..{east}, r {north}..{south}")
}

pub fn period_text(repeat: Option<Repeat>, extent: Option<Extent>) -> String {
    match (repeat, extent) {
        (None, _) => "none seen".to_owned(),
        (Some(_), None) => "1 (died out)".to_owned(),
        (Some(Repeat { period, shift, .. }), _) => format!("{period}, shifting by q {}, r {}", shift.q, shift.r),
    }
}
