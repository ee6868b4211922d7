//! The one writer of tables: any row, as text, CSV or JSON lines.

use std::fmt;
use std::io;

use hexfloor::report::Repeat;
use hexfloor::{Count, Extent};
use serde_json::Value;

use super::arguments::TableFormat;
use super::cells::Cells;

/// How many rows of a long table are worth holding in memory before they are written.
pub const ROWS_AT_ONCE: usize = 1024;

/// A line of a table.
pub trait TableRow {
    /// Writes the row as text for people, without the line's end.
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()>;

    /// The lines above the first row of a text table.
    fn text_header(&self) -> String {
        String::new()
    }

    /// The columns of CSV, or the keys of JSON lines.
    fn write_cells(&self, cells: &mut Cells<'_>);
}

/// Names and their values.
pub type Fields = Vec<(&'static str, Value)>;

pub struct RowWriter {
    format: TableFormat,
    needs_header: bool,
}

impl RowWriter {
    /// A writer that puts the header above its first row.
    pub fn new(format: TableFormat) -> RowWriter {
        RowWriter { format, needs_header: true }
    }

    /// A writer for a table that has its header already.
    pub fn below_header(format: TableFormat) -> RowWriter {
        RowWriter { format, needs_header: false }
    }

    /// The bytes of whole rows, so that the caller never writes half a row.
    pub fn bytes(&mut self, rows: impl IntoIterator<Item = impl TableRow>) -> io::Result<Vec<u8>> {
        let mut out = Vec::new();
        rows.into_iter().try_for_each(|row| self.write(&row, &mut out))?;
        Ok(out)
    }

    pub fn write(&mut self, row: &impl TableRow, out: &mut Vec<u8>) -> io::Result<()> {
        let needs_header = std::mem::take(&mut self.needs_header);
        if self.format == TableFormat::Text {
            if needs_header {
                out.extend(row.text_header().into_bytes());
            }
            row.write_text(out)?;
            out.push(b'\n');
        } else {
            Cells::write_row(self.format, needs_header, out, |cells| row.write_cells(cells));
        }
        Ok(())
    }
}

/// Writes a count as `Day 10: 37`. It avoids `fmt`, since there may be millions of days.
pub fn write_count(Count { day, black }: Count, out: &mut Vec<u8>) {
    for text in ["Day ", itoa::Buffer::new().format(day), ": ", itoa::Buffer::new().format(black)] {
        out.extend_from_slice(text.as_bytes());
    }
}

/// A floor's digest, as docs/formats.md spells it.
#[derive(Clone, Copy)]
pub struct Digest(pub u128);

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl From<Digest> for Value {
    fn from(digest: Digest) -> Value {
        digest.to_string().into()
    }
}

impl TableFormat {
    pub fn path(self, path: String) -> String {
        if self.takes_for_formula(&path) { format!("./{path}") } else { path }
    }

    /// A spreadsheet shows a cell after an apostrophe as it is. A negative number needs none.
    pub fn text(self, text: String) -> String {
        let is_negative =
            || text.strip_prefix('-').is_some_and(|digits| digits.parse::<f64>().is_ok_and(f64::is_finite));
        if self.takes_for_formula(&text) && !is_negative() { format!("'{text}") } else { text }
    }

    fn takes_for_formula(self, cell: &str) -> bool {
        self == TableFormat::Csv && cell.trim_ascii_start().starts_with(['=', '+', '-', '@'])
    }
}

/// The four ends of a floor's extent. All are null for a white floor.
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

/// Describes how a floor repeats, given that it has so many `black` tiles on its last day.
pub fn period_text(repeat: Option<Repeat>, black: u64) -> String {
    match (repeat, black) {
        (None, _) => "none seen".to_owned(),
        (Some(_), 0) => "1 (died out)".to_owned(),
        (Some(Repeat { period, shift, .. }), _) => format!("{period}, shifting by q {}, r {}", shift.q, shift.r),
    }
}
