//! A table's rows as the csv crate reads them, and the places of their cells, which it does not tell.

use csv::ByteRecord;
use csv_core::ReadRecordResult;

use super::row::{BadCell, SPACES, join_spaces};
use crate::error::{Error, ErrorKind, Result, Spot};

const LONGEST_ROW: usize = 16 << 20;

/// Reads one row at a time, from text that may come in pieces.
pub(super) struct Records {
    /// The row that was last finished.
    pub row: ByteRecord,
    /// The line ends before the present row.
    pub lines_before: u64,
    csv: csv_core::Reader,
    delimiter: u8,
    is_within_row: bool,
    /// The present row as it is written.
    text: Vec<u8>,
    /// Where the csv crate puts the cells and their ends, and how much it has used of both.
    cells: Vec<u8>,
    ends: Vec<usize>,
    cells_used: usize,
    ends_used: usize,
}

impl Records {
    pub fn new(delimiter: u8) -> Records {
        Records {
            row: ByteRecord::new(),
            lines_before: 0,
            csv: csv_core::ReaderBuilder::new().delimiter(delimiter).build(),
            delimiter,
            is_within_row: false,
            text: Vec::new(),
            cells: vec![0; 256],
            ends: vec![0; 16],
            cells_used: 0,
            ends_used: 0,
        }
    }

    pub fn is_within_row(&self) -> bool {
        self.is_within_row
    }

    /// Reads up to the end of a row or of `text`, and returns the bytes that it has used. A row does not start
    /// with a line end, and an empty `text` is the end of the table.
    pub fn read(&mut self, text: &[u8]) -> Result<usize> {
        if !std::mem::replace(&mut self.is_within_row, true) {
            self.text.clear();
        }
        let mut used = 0;
        while self.is_within_row && (used < text.len() || text.is_empty()) {
            let (outcome, read, cells, ends) = self.csv.read_record(
                &text[used..],
                &mut self.cells[self.cells_used..],
                &mut self.ends[self.ends_used..],
            );
            used += read;
            self.cells_used += cells;
            self.ends_used += ends;
            match outcome {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => double(&mut self.cells)?,
                ReadRecordResult::OutputEndsFull => double(&mut self.ends)?,
                ReadRecordResult::Record | ReadRecordResult::End => self.finish_row(),
            }
        }
        self.text.try_reserve(used).map_err(std::io::Error::from)?;
        self.text.extend_from_slice(&text[..used]);
        if self.text.len() > LONGEST_ROW {
            return Err(self.error(BadCell::new(0, "this row is longer than 16 MiB; is a quote not closed?")));
        }
        Ok(used)
    }

    fn finish_row(&mut self) {
        self.row.clear();
        let mut start = 0;
        for &end in &self.ends[..self.ends_used] {
            self.row.push_field(&self.cells[start..end]);
            start = end;
        }
        join_spaces(&mut self.row, self.delimiter);
        self.cells_used = 0;
        self.ends_used = 0;
        self.is_within_row = false;
    }

    /// Where each cell of the row starts, and whether the text ends within its quotes.
    fn cell_starts(&self) -> (Vec<usize>, bool) {
        let mut starts = vec![0];
        let mut is_quoted = false;
        let mut has_just_closed = false;
        for (at, &byte) in self.text.iter().enumerate() {
            let starts_cell = starts.last() == Some(&at);
            let may_open = std::mem::take(&mut has_just_closed) || starts_cell;
            match byte {
                b'"' if is_quoted || may_open => {
                    has_just_closed = is_quoted;
                    is_quoted = !is_quoted;
                }
                _ if is_quoted => {}
                b'\r' | b'\n' => break,
                SPACES if self.delimiter == SPACES && starts_cell => {
                    starts.pop();
                    starts.push(at + 1);
                }
                _ if byte == self.delimiter => starts.push(at + 1),
                _ => {}
            }
        }
        (starts, is_quoted)
    }

    /// For the last row. The csv crate lets an open quote swallow all later ones.
    pub fn check_closed(&self) -> Result<()> {
        match self.cell_starts() {
            (starts, true) => Err(self.error_at("this quote is not closed".to_owned(), starts[starts.len() - 1])),
            _ => Ok(()),
        }
    }

    pub fn error(&self, BadCell { index, within, cause }: BadCell) -> Error {
        let (starts, _) = self.cell_starts();
        let start = starts[index.min(starts.len() - 1)];
        let padding = self.text[start..].iter().take_while(|byte| b" \"".contains(byte)).count();
        self.error_at(cause, (start + padding + within as usize).min(self.text.len()))
    }

    fn error_at(&self, cause: String, at: usize) -> Error {
        Error::new(ErrorKind::Input, cause).at(Spot::within(&self.text, at)).after_lines(self.lines_before)
    }
}

fn double<T: Clone + Default>(buffer: &mut Vec<T>) -> std::io::Result<()> {
    buffer.try_reserve_exact(buffer.len())?;
    buffer.resize(2 * buffer.len(), T::default());
    Ok(())
}
