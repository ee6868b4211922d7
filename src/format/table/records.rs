//! Gathers a table's lines into rows, and finds the places of their cells for checks and messages.

use std::cell::RefCell;
use std::ops::Range;

use csv_core::ReadFieldResult;

use super::cell::{BadCell, Cell};
use super::line::{is_comment, is_line_end};
use super::row::{CsvRow, SPACES};
use super::schema::Schema;
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::text::without_bom;

const MAX_ROW_BYTES: usize = 16 << 20;

const HOW_TO_QUOTE: &str = "a quote within a quoted cell is written `\"\"`";

/// Reads one row at a time, from text that may come in pieces.
pub(super) struct Records {
    /// The row that was last finished.
    pub row: CsvRow,
    /// The line ends before the present row.
    pub lines_before: u64,
    delimiter: u8,
    is_within_row: bool,
    /// The present row as it is written, and where its last line starts.
    text: Vec<u8>,
    line_start: usize,
    has_several_lines: bool,
    /// Reads a row again, cell by cell. It is built when first needed, since that takes as long as a small table.
    cell_reader: RefCell<Option<csv_core::Reader>>,
}

/// Where the cells of a row start in its text.
struct Starts {
    of_cells: Vec<usize>,
    /// The first cell whose quote is not closed where a cell ends, if it holds a line end or is the id.
    runaway: Option<usize>,
}

impl Records {
    pub fn new(delimiter: u8) -> Records {
        let row = CsvRow::new(delimiter);
        Records {
            row,
            lines_before: 0,
            delimiter,
            is_within_row: false,
            text: Vec::new(),
            line_start: 0,
            has_several_lines: false,
            cell_reader: RefCell::new(None),
        }
    }

    pub fn is_within_row(&self) -> bool {
        self.is_within_row
    }

    /// The row as it is written.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Reads up to the end of a line or of `text`, and returns the bytes that it has used. A row does not start
    /// with a line end. A comment is a row without cells, unless it `is_header`.
    pub fn read(&mut self, text: &[u8], is_header: bool) -> Result<usize> {
        if !std::mem::replace(&mut self.is_within_row, true) {
            self.text.clear();
            self.row.clear();
            self.line_start = 0;
        }
        let end = memchr::memchr2(b'\n', b'\r', text);
        let used = end.map_or(text.len(), |end| end + 1);
        if self.text.len() + used > MAX_ROW_BYTES {
            return Err(self.error_at("this row is longer than 16 MiB; is a quote not closed?".to_owned(), 0));
        }
        self.text.try_reserve(used).map_err(std::io::Error::from)?;
        self.text.extend_from_slice(&text[..used]);
        if end.is_some() {
            self.end_line(is_header).map_err(|error| self.placed(error, 0))?;
        }
        Ok(used)
    }

    fn end_line(&mut self, is_header: bool) -> Result<()> {
        self.has_several_lines = self.line_start > 0;
        if !self.has_several_lines {
            self.text.drain(..self.text.len() - without_bom(&self.text).len());
            // A quote in a comment opens nothing.
            if is_line_end(self.text[0]) || is_comment(&self.text) && !is_header {
                self.is_within_row = false;
                return Ok(());
            }
        }
        self.is_within_row = !self.row.add(&self.text[self.line_start..])?;
        self.line_start = self.text.len();
        Ok(())
    }

    /// Ends a row that the table ends within.
    pub fn finish(&mut self, is_header: bool) -> Result<()> {
        self.read(b"\n", is_header)?;
        if self.is_within_row { Err(self.not_closed(self.starts(&[]).runaway.unwrap_or(0))) } else { Ok(()) }
    }

    /// Refuses a row whose quotes may have swallowed other rows, or have joined its id to another cell.
    pub fn check_quotes(&self, schema: &Schema) -> Result<()> {
        if !self.has_several_lines && (schema.key_columns.is_empty() || !self.text.contains(&b'"')) {
            return Ok(());
        }
        let starts = self.starts(&schema.key_columns);
        let mut start = 0;
        // Some programs write a quote within a cell as `\"`, which leaves the cell open.
        let mut follows_backslash = false;
        for line in self.text.split_inclusive(|&byte| is_line_end(byte)) {
            let may_be_row = self.has_several_lines && !is_line_end(line[0]);
            if may_be_row && self.is_swallowed(start..start + line.len(), &starts.of_cells, schema, follows_backslash) {
                let first = self.lines_before + 1;
                let cause = format!(
                    "this line would be a valid row, but quotes make it a part of a longer one that starts on line \
                     {first}; {HOW_TO_QUOTE}"
                );
                return Err(self.error_at(cause, start));
            }
            start += line.len();
            follows_backslash |= line.windows(2).any(|pair| pair == b"\\\"");
        }
        starts.runaway.map_or(Ok(()), |start| Err(self.not_closed(start)))
    }

    /// Whether a `line` of the row would name another tile than the row's own, if its quotes meant nothing.
    fn is_swallowed(
        &self,
        line: Range<usize>,
        cell_starts: &[usize],
        schema: &Schema,
        follows_backslash: bool,
    ) -> bool {
        let cell_at = |at: usize| cell_starts.partition_point(|&start| start <= at).saturating_sub(1);
        let cells_in = |part: Range<usize>| {
            let cells = self.text[part].split(|&byte| byte == self.delimiter);
            cells.filter(|cell| self.delimiter != SPACES || !cell.is_empty()).map(without_quotes)
        };
        let has_tile = |part: Range<usize>| {
            schema.tile.tile(|index| Cell::Text(cells_in(part.clone()).nth(index).unwrap_or_default())).is_ok()
        };
        if line.start == 0 {
            return schema.tile.last() >= cell_at(line.end - 1) && has_tile(line);
        }
        let quoted_cell = cell_at(line.start);
        let quotes_end = cell_starts.get(quoted_cell + 1).map_or(line.end, |&next| line.end.min(next - 1));
        // The last line of a true note can look like a full row too, where the row's own tile follows the note.
        let is_suspect = schema.tile.first() < quoted_cell || follows_backslash;
        let is_full_row = || cells_in(line.clone()).count() == schema.width() && has_tile(line.clone());
        has_tile(line.start..quotes_end) || is_suspect && is_full_row()
    }

    fn not_closed(&self, start: usize) -> Error {
        self.error_at(format!("this quote is not closed where a cell ends; {HOW_TO_QUOTE}"), start)
    }

    fn starts(&self, key_columns: &[usize]) -> Starts {
        let mut reader = self.cell_reader.borrow_mut();
        let reader = reader.get_or_insert_with(|| csv_core::ReaderBuilder::new().delimiter(self.delimiter).build());
        reader.reset();
        let mut starts = Starts { of_cells: Vec::new(), runaway: None };
        let (mut start, mut end) = (0, 0);
        loop {
            let (outcome, read, _) = reader.read_field(&self.text[end..], &mut [0; 64]);
            end += read;
            let is_last = match outcome {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => continue,
                ReadFieldResult::Field { record_end } => record_end,
                ReadFieldResult::End => return starts,
            };
            // Only a cell that the text ends within has no delimiter or line end after it.
            let is_open = read == 0;
            let cell = &self.text[start..end - usize::from(!is_open)];
            let has_line_end = cell.iter().copied().any(is_line_end);
            let is_id = key_columns.contains(&starts.of_cells.len());
            if is_open || has_line_end && !is_well_quoted(cell) || is_id && !is_well_quoted(cell.trim_ascii_end()) {
                starts.runaway.get_or_insert(start);
            }
            if self.delimiter != SPACES || !cell.is_empty() || is_last {
                starts.of_cells.push(start);
            }
            if is_last {
                return starts;
            }
            start = end;
        }
    }

    pub fn error(&self, BadCell { index, within, cause }: BadCell) -> Error {
        let line_end = self.text.len() - 1;
        let start = self.starts(&[]).of_cells.get(index).copied().unwrap_or(line_end);
        // The characters before a fault include the spaces.
        let is_padding = |byte: &&u8| **byte == b'"' || **byte == b' ' && within == 0;
        let padding = self.text[start..].iter().take_while(is_padding).count();
        self.error_at(cause, (start + padding + within as usize).min(line_end))
    }

    fn error_at(&self, cause: String, at: usize) -> Error {
        self.placed(Error::new(ErrorKind::Input, cause), at)
    }

    fn placed(&self, error: Error, at: usize) -> Error {
        error.at(Spot::within(&self.text, at)).after_lines(self.lines_before)
    }
}

/// Whether a cell that starts with a quote also ends with one, and has only doubled ones in between.
fn is_well_quoted(cell: &[u8]) -> bool {
    let Some(rest) = cell.strip_prefix(b"\"") else { return true };
    let has_doubled_quotes = |inner: &[u8]| inner.chunk_by(u8::eq).all(|run| run[0] != b'"' || run.len() % 2 == 0);
    rest.strip_suffix(b"\"").is_some_and(has_doubled_quotes)
}

fn without_quotes(cell: &[u8]) -> &[u8] {
    let is_kept = |byte: &u8| *byte != b'"' && !byte.is_ascii_whitespace();
    let ends = cell.iter().position(is_kept).zip(cell.iter().rposition(is_kept));
    ends.map_or(b"", |(first, last)| &cell[first..=last])
}
