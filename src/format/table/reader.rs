//! Goes through a table's rows in their order, and says what each one means.

use std::io::{BufRead, Read};

use csv::ByteRecord;

use super::header::Heading;
use super::ignored::{ColumnNames, IgnoredColumns};
use super::quick::{QuickRow, is_line_end};
use super::records::Records;
use super::row::{BadCell, Schema, id_in, is_meant_as_row, names_in, starts_as_comment, tile};
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::format::input::Input;
use crate::geometry::Hex;
use crate::text::quoted;

/// Takes the rows of a table, in their order but on any thread. An error that it returns ends the reading.
///
/// `id` is the cell that names a row's floor. It is empty unless the table is grouped.
pub(super) trait Rows: Send {
    /// A row that names no tile has `None`.
    fn add(&mut self, id: &[u8], tile: Option<Hex>) -> Result<()>;
    fn refuse(&mut self, id: &[u8], error: Error) -> Result<()>;
    /// Called at most once, just after the first row was added that starts with `#`.
    fn note_comment(&mut self, line: u64);
}

pub(super) struct Reader<'a, R> {
    pub schema: Schema,
    rows: &'a mut R,
    records: Records,
    header: ByteRecord,
    ignored: IgnoredColumns,
    lines: Lines,
    has_noted_comment: bool,
}

/// Counts the line ends of a text that comes in pieces.
#[derive(Default)]
struct Lines {
    ends: u64,
    is_after_cr: bool,
}

impl Lines {
    fn add(&mut self, text: &[u8]) {
        let Some(&last) = text.last() else { return };
        self.ends += Spot::lines_in(text) - u64::from(self.is_after_cr && text[0] == b'\n');
        self.is_after_cr = last == b'\r';
    }
}

impl<'a, R: Rows> Reader<'a, R> {
    /// Reads `input` up to the end of the header.
    pub fn new(input: &mut Input<'_>, heading: Heading, group_by: Option<&str>, rows: &'a mut R) -> Result<Self> {
        let Heading { offset, delimiter, columns } = heading;
        let mut title = vec![0; offset];
        input.read_exact(&mut title)?;
        let mut lines = Lines::default();
        lines.add(&title);
        let mut records = Records::new(delimiter);
        records.lines_before = lines.ends;
        loop {
            let text = input.fill_buf()?;
            let used = records.read(text)?;
            lines.add(&text[..used]);
            input.consume(used);
            if !records.is_within_row() {
                break;
            }
        }
        records.check_closed()?;

        let header = records.row.clone();
        let names = names_in(&header, delimiter);
        let id = group_by.map(|wanted| column_named(wanted, &names)).transpose();
        let id = id.map_err(|cause| records.error(BadCell::new(0, cause)))?;
        let schema = Schema { delimiter, columns, width: names.len(), id };
        let ignored = IgnoredColumns::new(names, schema);
        Ok(Reader { schema, rows, records, header, ignored, lines, has_noted_comment: false })
    }

    /// Reads the next `text`. `quick` is what the fast path has found in it.
    pub fn read(&mut self, text: &[u8], mut quick: &[QuickRow]) -> Result<()> {
        let mut at = 0;
        let mut counted = 0;
        while at < text.len() {
            if !self.records.is_within_row() {
                if is_line_end(text[at]) {
                    at += 1;
                    continue;
                }
                // These lay within the quotes of another row.
                while quick.first().is_some_and(|row| (row.start as usize) < at) {
                    quick = &quick[1..];
                }
                if let [row, later @ ..] = quick
                    && row.start as usize == at
                    && self.ignored.pass_unseen(row.tile())
                {
                    self.rows.add(row.id(text), Some(row.tile()))?;
                    at = row.end as usize + 1;
                    quick = later;
                    continue;
                }
                self.lines.add(&text[counted..at]);
                counted = at;
                self.records.lines_before = self.lines.ends;
            }
            at += self.records.read(&text[at..])?;
            if !self.records.is_within_row() {
                self.take_row()?;
            }
        }
        self.lines.add(&text[counted..]);
        Ok(())
    }

    /// Returns the names of the columns that were ignored.
    pub fn finish(mut self) -> Result<Option<ColumnNames>> {
        if self.records.is_within_row() {
            self.records.read(&[])?;
            self.take_row()?;
            self.records.check_closed()?;
        }
        Ok(self.ignored.names())
    }

    fn take_row(&mut self) -> Result<()> {
        let Schema { delimiter, columns, width, .. } = self.schema;
        let row = &self.records.row;
        // Tables that were joined repeat their header.
        if *row == self.header {
            return Ok(());
        }
        let id = self.schema.id.and_then(|index| row.get(index)).unwrap_or_default();
        let looks_like_comment = row.get(0).is_some_and(starts_as_comment);
        let fault = match tile(row, columns, width, delimiter) {
            Ok(Some(tile)) => match self.ignored.check(row, tile) {
                Ok(()) => {
                    self.rows.add(id, Some(tile))?;
                    if looks_like_comment && !std::mem::replace(&mut self.has_noted_comment, true) {
                        self.rows.note_comment(self.records.lines_before + 1);
                    }
                    return Ok(());
                }
                Err(cell) => cell,
            },
            // A quote in a comment would hide the rows below it.
            _ if looks_like_comment && row.as_slice().iter().copied().any(is_line_end) => {
                return Err(self.records.error(BadCell::new(0, "a quote in this comment is not closed")));
            }
            _ if looks_like_comment && !is_meant_as_row(row, self.schema) => return Ok(()),
            Ok(None) if id_in(id).is_empty() => return Ok(()),
            Ok(None) => return self.rows.add(id, None),
            Err(cell) => cell,
        };
        self.rows.refuse(id, self.records.error(fault))
    }
}

/// Letter case counts only where it tells two columns apart.
fn column_named(wanted: &str, names: &[String]) -> std::result::Result<usize, String> {
    let wanted = wanted.trim();
    let matching = |is_same: fn(&str, &str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|&index| is_same(&names[index], wanted)).collect()
    };
    let exact = matching(|name, wanted| name == wanted);
    let loose = matching(|name, wanted| name.to_lowercase() == wanted.to_lowercase());
    match if exact.is_empty() { &loose[..] } else { &exact[..] } {
        &[index] => Ok(index),
        [] => {
            let all = ColumnNames::of(names.iter().map(String::as_str));
            Err(format!("there is no column {} to group by; the table has {all}", quoted(wanted)))
        }
        _ => Err(format!("two columns are named {}", quoted(wanted))),
    }
}

/// For an input that is to be grouped, and has no columns.
pub(crate) fn no_table(column: &str) -> Error {
    let cause =
        format!("this is no table with `walk`, or with `q` and `r`, so it cannot be grouped by {}", quoted(column));
    Error::new(ErrorKind::Input, cause)
}
