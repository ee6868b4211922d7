//! Prints a run's counts.

use std::io::{self, Write};

use hexfloor::Count;

use crate::cli::arguments::TableFormat;
use crate::cli::terminal::{PIPE_BYTES, has_room};

pub struct Table {
    /// What is not printed yet.
    rows: Vec<u8>,
    format: TableFormat,
    is_lone: bool,
    started: bool,
    /// Whether a closed pipe is to be ignored, because the run has files to write too.
    outlive_reader: bool,
}

impl Table {
    pub fn new(format: TableFormat, is_lone: bool, outlive_reader: bool) -> Table {
        Table { rows: Vec::new(), format, is_lone, started: false, outlive_reader }
    }

    pub fn add(&mut self, counts: &[Count]) -> io::Result<()> {
        for Count { day, black } in counts {
            if !std::mem::replace(&mut self.started, true) && self.format == TableFormat::Csv {
                writeln!(self.rows, "day,black")?;
            }
            match self.format {
                TableFormat::Text if self.is_lone => writeln!(self.rows, "{black}")?,
                TableFormat::Text => writeln!(self.rows, "Day {day}: {black}")?,
                TableFormat::Csv => writeln!(self.rows, "{day},{black}")?,
                TableFormat::Jsonl => writeln!(self.rows, r#"{{"day":{day},"black":{black}}}"#)?,
            }
        }
        Ok(())
    }

    /// Prints the rows. While the reader takes none, it leaves them for later if `is_called_away`.
    pub fn print(&mut self, is_called_away: impl Fn() -> bool) -> io::Result<()> {
        let (mut out, mut left) = (io::stdout().lock(), self.rows.as_slice());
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
