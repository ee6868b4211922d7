//! The cells of one row, as the csv crate splits them.

use std::io;

use csv_core::ReadRecordResult;

use super::cell::{Cell, trimmed};
use crate::error::{Error, ErrorKind, Result};

/// As a delimiter, it stands for any number of spaces.
pub(super) const SPACES: u8 = b' ';

/// A cell takes more memory than the one byte that it needs in a file. A spreadsheet has at most 16,384.
const MAX_CELLS: usize = 1 << 16;

pub(super) struct CsvRow {
    csv: csv_core::Reader,
    delimiter: u8,
    /// Where the csv crate puts the cells and their ends, and how much it has used of both.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    bytes_used: usize,
    cells: usize,
}

impl CsvRow {
    pub fn new(delimiter: u8) -> CsvRow {
        let csv = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        CsvRow { csv, delimiter, bytes: vec![0; 256], ends: vec![0; 16], bytes_used: 0, cells: 0 }
    }

    /// Splits a `line` without its end. A quote that is still open there is closed.
    pub fn of_line(line: &[u8], delimiter: u8) -> Result<CsvRow> {
        let mut row = CsvRow::new(delimiter);
        if !line.is_empty() && !row.add(line)? && !row.add(b"\n")? {
            row.add(b"\"\n")?;
        }
        Ok(row)
    }

    pub fn clear(&mut self) {
        self.csv.reset();
        self.bytes_used = 0;
        self.cells = 0;
    }

    /// Adds a line or a part of one, and returns whether that ends the row.
    pub fn add(&mut self, mut text: &[u8]) -> Result<bool> {
        while !text.is_empty() {
            let (outcome, read, bytes, cells) =
                self.csv.read_record(text, &mut self.bytes[self.bytes_used..], &mut self.ends[self.cells..]);
            text = &text[read..];
            self.bytes_used += bytes;
            self.cells += cells;
            match outcome {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => double(&mut self.bytes)?,
                ReadRecordResult::OutputEndsFull if self.cells < MAX_CELLS => double(&mut self.ends)?,
                ReadRecordResult::OutputEndsFull => {
                    return Err(Error::new(ErrorKind::Input, "this row has more than 65,536 cells"));
                }
                ReadRecordResult::Record | ReadRecordResult::End => {
                    self.join_spaces();
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The csv crate finds an empty cell between any two spaces.
    fn join_spaces(&mut self) {
        if self.delimiter != SPACES {
            return;
        }
        let mut start = 0;
        for index in 0..std::mem::take(&mut self.cells) {
            let end = self.ends[index];
            if end > std::mem::replace(&mut start, end) {
                self.ends[self.cells] = end;
                self.cells += 1;
            }
        }
    }

    pub fn len(&self) -> usize {
        self.cells
    }

    /// The bytes of a cell, which are empty if the row lacks that cell.
    pub fn bytes(&self, index: usize) -> &[u8] {
        let Some(&end) = self.ends[..self.cells].get(index) else { return b"" };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..end]
    }

    pub fn cell(&self, index: usize) -> Cell<'_> {
        Cell::Text(self.bytes(index))
    }

    /// The first cell from `index` on that is not empty.
    pub fn first_filled(&self, index: usize) -> Option<usize> {
        (index..self.cells).find(|&index| !self.cell(index).is_empty())
    }

    /// The cells as the names of columns, without the `#` that numpy puts before them.
    pub fn names(&self) -> Vec<String> {
        let name = |index: usize| {
            let text = self.cell(index).start();
            trimmed(text.strip_prefix('#').unwrap_or(&text)).to_owned()
        };
        (0..self.cells).map(name).filter(|name| self.delimiter != SPACES || !name.is_empty()).collect()
    }
}

fn double<T: Clone + Default>(buffer: &mut Vec<T>) -> io::Result<()> {
    buffer.try_reserve_exact(buffer.len())?;
    buffer.resize(2 * buffer.len(), T::default());
    Ok(())
}
