//! Reads a table as a stream.

use std::io::{self, Read};

use csv::ByteRecord;

use super::header::Heading;
use super::ignored::IgnoredColumns;
use super::row::{BadCell, SPACES, join_spaces, names_in, reader, starts_as_comment, tile};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::floor::Sink;
use crate::format::LoadNote;
use crate::format::input::Input;

const LONGEST_ROW: usize = 16 << 20;

/// The text of earlier rows is dropped when there is this much.
const KEPT_BYTES: usize = 64 << 10;

pub(in crate::format) fn read(
    input: Input<'_>,
    header: Heading,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Vec<LoadNote>> {
    let mut source =
        Source { input, text: Vec::new(), dropped_bytes: -(header.offset as i64), dropped_lines: 0, row: 0 };
    io::copy(&mut (&mut source).take(header.offset as u64), &mut io::sink())?;
    let Heading { delimiter, columns, .. } = header;
    let mut rows = reader(delimiter, source);
    rows.get_mut().start_row(0);
    let mut first_row = ByteRecord::new();
    rows.read_byte_record(&mut first_row).map_err(from_csv)?;
    join_spaces(&mut first_row, delimiter);
    let names = names_in(&first_row, delimiter);
    let width = names.len();
    let mut ignored = IgnoredColumns::new(names, columns);
    let mut commented_row = None;
    let mut row = ByteRecord::new();
    loop {
        engine.cancel.check()?;
        let start = rows.position().byte();
        let last_row = rows.get_mut().start_row(start);
        if !rows.read_byte_record(&mut row).map_err(from_csv)? {
            rows.get_ref().check_closed(last_row, delimiter)?;
            let notes = commented_row.map(LoadNote::CommentedRow).into_iter();
            return Ok(notes.chain(ignored.names().map(LoadNote::IgnoredColumns)).collect());
        }
        join_spaces(&mut row, delimiter);
        // Tables that were joined repeat their header.
        if row == first_row {
            continue;
        }
        let source = rows.get_ref();
        let looks_like_comment = row.get(0).is_some_and(starts_as_comment);
        match tile(&row, columns, width, delimiter) {
            Ok(Some(tile)) => {
                ignored.check(&row, tile).map_err(|cell| source.error(cell, delimiter))?;
                if looks_like_comment && commented_row.is_none() {
                    commented_row =
                        source.error(BadCell::new(0, ""), delimiter).line_and_column().map(|(line, _)| line);
                }
                sink.flip_tile(tile)?;
            }
            // A quote in a comment would hide the rows below it.
            _ if looks_like_comment && row.as_slice().iter().any(|byte| b"\r\n".contains(byte)) => {
                return Err(source.error(BadCell::new(0, "a quote in this comment is not closed"), delimiter));
            }
            Err(cell) if !looks_like_comment => return Err(source.error(cell, delimiter)),
            Ok(None) | Err(_) => {}
        }
    }
}

fn from_csv(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => Error::new(ErrorKind::Input, format!("{other:?}")),
    }
}

/// Keeps the latest text, since the csv crate does not say where a cell stands.
struct Source<'a> {
    input: Input<'a>,
    text: Vec<u8>,
    /// Counted from the header.
    dropped_bytes: i64,
    dropped_lines: u64,
    /// Where in `text` the present row starts, perhaps with empty lines.
    row: usize,
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.text.len() - self.row > LONGEST_ROW {
            let cell = BadCell::new(0, "this row is longer than 16 MiB; is a quote not closed?");
            return Err(self.error(cell, b',').into_io());
        }
        let length = self.input.read(buffer)?;
        self.text.try_reserve(length)?;
        self.text.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}

impl Source<'_> {
    /// Returns where the row before now starts.
    fn start_row(&mut self, byte: u64) -> usize {
        let mut last = self.row;
        if last > KEPT_BYTES {
            // The two halves of a CRLF stay together.
            let dropped = last - usize::from(self.text[last - 1] == b'\r');
            self.dropped_lines += Spot::lines_in(&self.text[..dropped]);
            self.text.drain(..dropped);
            self.dropped_bytes += dropped as i64;
            last -= dropped;
        }
        self.row = (byte as i64 - self.dropped_bytes) as usize;
        last
    }

    /// Where each cell of the row at `row` starts, and whether the text ends within its quotes.
    fn cells(&self, row: usize, delimiter: u8) -> (Vec<usize>, bool) {
        let first = row + self.text[row..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let mut starts = vec![first];
        let mut is_quoted = false;
        for (at, &byte) in self.text.iter().enumerate().skip(first) {
            match byte {
                b'"' if is_quoted || Some(&at) == starts.last() || self.text[at - 1] == b'"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                b'\r' | b'\n' => break,
                SPACES if delimiter == SPACES && starts.last() == Some(&at) => {
                    starts.last_mut().into_iter().for_each(|start| *start += 1)
                }
                _ if byte == delimiter => starts.push(at + 1),
                _ => {}
            }
        }
        (starts, is_quoted)
    }

    /// The csv crate lets an open quote swallow all later rows.
    fn check_closed(&self, row: usize, delimiter: u8) -> Result<()> {
        let (starts, is_open) = self.cells(row, delimiter);
        if is_open {
            Err(self.error_at("this quote is not closed".to_owned(), starts[starts.len() - 1]))
        } else {
            Ok(())
        }
    }

    fn error(&self, BadCell { index, within, cause }: BadCell, delimiter: u8) -> Error {
        let (starts, _) = self.cells(self.row, delimiter);
        let start = starts[index.min(starts.len() - 1)];
        let padding = self.text[start..].iter().take_while(|byte| b" \"".contains(byte)).count();
        self.error_at(cause, (start + padding + within as usize).min(self.text.len()))
    }

    fn error_at(&self, cause: String, at: usize) -> Error {
        Error::new(ErrorKind::Input, cause).at(Spot::within(&self.text, at)).after_lines(self.dropped_lines)
    }
}
