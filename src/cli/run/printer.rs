//! Prints a run's counts.

use std::io::{self, Write};

use hexfloor::internal::streams::{PIPE_BYTES, has_room};
use hexfloor::report::Entry;

use crate::cli::arguments::TableFormat;
use crate::cli::cells::Cells;
use crate::cli::rows::{Digest, RowWriter, TableRow, write_count};

/// What a run's table looks like.
#[derive(Clone, Copy)]
pub struct RunColumns {
    /// Whether just one day was asked for, so that the text needs only the count.
    pub is_lone: bool,
    pub has_seconds: bool,
    pub has_digests: bool,
}

struct CountRow<'a>(&'a Entry, RunColumns);

impl TableRow for CountRow<'_> {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let CountRow(&Entry { count, digest, .. }, columns) = *self;
        if columns.is_lone {
            write!(out, "{}", count.black)?
        } else {
            write_count(count, out)
        }
        digest.filter(|_| columns.has_digests).map_or(Ok(()), |digest| write!(out, " {}", Digest(digest)))
    }

    fn write_cells(&self, cells: &mut Cells<'_>) {
        let CountRow(&Entry { count, digest, time, .. }, columns) = *self;
        cells.whole("day", count.day);
        cells.whole("black", count.black);
        if columns.has_seconds {
            cells.any("seconds", time.map(|time| time.as_secs_f64()));
        }
        if columns.has_digests {
            cells.any("digest", digest.map(Digest));
        }
    }
}

pub struct Printer {
    writer: RowWriter,
    /// What is not printed yet.
    rows: Vec<u8>,
    columns: RunColumns,
    /// Whether a closed pipe is to be ignored, because the run has files to write too.
    outlive_reader: bool,
}

impl Printer {
    pub fn new(format: TableFormat, columns: RunColumns, outlive_reader: bool) -> Printer {
        Printer { writer: RowWriter::new(format), rows: Vec::new(), columns, outlive_reader }
    }

    pub fn add(&mut self, entries: &[Entry]) -> io::Result<()> {
        entries.iter().try_for_each(|entry| self.writer.write(&CountRow(entry, self.columns), &mut self.rows))
    }

    /// Whether the reader has stalled.
    pub fn is_behind(&self) -> bool {
        !self.rows.is_empty()
    }

    /// Prints the rows. While the reader takes none, it leaves them for later if `is_called_away`.
    pub fn print(&mut self, is_called_away: impl Fn() -> bool) -> io::Result<()> {
        let mut out = io::stdout().lock();
        let mut left = self.rows.as_slice();
        while !left.is_empty() {
            if has_room(&out) {
                let piece = &left[..left.len().min(PIPE_BYTES)];
                let whole_rows = &piece[..=memchr::memrchr(b'\n', piece).unwrap_or(piece.len() - 1)];
                match out.write_all(whole_rows) {
                    Ok(()) => left = &left[whole_rows.len()..],
                    Err(error) if error.kind() == io::ErrorKind::BrokenPipe && self.outlive_reader => left = &[],
                    Err(error) => return Err(io::Error::new(error.kind(), format!("standard output: {error}"))),
                }
            } else if is_called_away() {
                break;
            }
        }
        self.rows.drain(..self.rows.len() - left.len());
        Ok(())
    }
}
