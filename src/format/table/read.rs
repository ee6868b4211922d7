//! Reads a table as a stream.

use std::io::{self, Read};

use csv::ByteRecord;

use super::header::{Columns, Heading, reader, trimmed};
use super::number::coordinate;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::floor::Sink;
use crate::format::LoadNote;
use crate::format::input::Input;
use crate::geometry::Hex;
use crate::text::{decode, quoted};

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
    let mut rows = reader(header.delimiter, source);
    let mut names = None;
    let mut row = ByteRecord::new();
    loop {
        let start = rows.position().byte();
        let last_row = rows.get_mut().start_row(start);
        if !rows.read_byte_record(&mut row).map_err(from_csv)? {
            return rows.get_ref().check_closed(last_row, header.delimiter).map(|()| Vec::new());
        }
        let names = names.get_or_insert_with(|| row.clone());
        // Tables that were joined repeat their header.
        if row != *names {
            match tile(&row, header.columns, names.len()) {
                Ok(tile) => tile.map_or(Ok(()), |tile| sink.flip_tile(tile))?,
                Err((cell, within, cause)) => return Err(rows.get_ref().error(cause, cell, within, header.delimiter)),
            }
        }
        engine.cancel.check()?;
    }
}

fn from_csv(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => Error::new(ErrorKind::Input, format!("{other:?}")),
    }
}

/// The cell at fault, the characters of it before the fault, and the cause.
type BadCell = (usize, u64, String);

/// The tile that a row flips, unless it is empty.
fn tile(row: &ByteRecord, columns: Columns, width: usize) -> std::result::Result<Option<Hex>, BadCell> {
    let cell = |index: usize| decode(row.get(index).unwrap_or_default());
    if let Some(index) = (width..row.len()).find(|&index| !trimmed(&cell(index)).is_empty()) {
        return Err((
            index,
            0,
            "this row has more cells than the header; a cell with a delimiter in it needs quotes".to_owned(),
        ));
    }
    match columns {
        Columns::Walk(walk) => match trimmed(&cell(walk)) {
            "" => Ok(None),
            text => Hex::from_walk(text).map(Some).map_err(|error| {
                (walk, error.line_and_column().map_or(0, |(_, column)| column - 1), error.message().to_owned())
            }),
        },
        Columns::Coordinates { q, r } => {
            let number = |text: &str, index: usize, name: char| match text {
                "" => Err((index, 0, format!("this row is half empty: it has no `{name}`"))),
                _ => coordinate(text).map_err(|fault| (index, 0, format!("the `{name}` of {} {fault}", quoted(text)))),
            };
            match (trimmed(&cell(q)), trimmed(&cell(r))) {
                ("", "") => Ok(None),
                (q_text, r_text) => Ok(Some(Hex::new(number(q_text, q, 'q')?, number(r_text, r, 'r')?))),
            }
        }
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
            return Err(self
                .error("this row is longer than 16 MiB; is a quote not closed?".to_owned(), 0, 0, b',')
                .into_io());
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
            self.dropped_bytes = self.dropped_bytes + dropped as i64;
            last = last - dropped;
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

    fn error(&self, cause: String, cell: usize, within: u64, delimiter: u8) -> Error {
        let (starts, _) = self.cells(self.row, delimiter);
        let start = starts[cell.min(starts.len() - 1)];
        let padding = self.text[start..].iter().take_while(|byte| b" \"".contains(byte)).count();
        self.error_at(cause, (start + padding + within as usize).min(self.text.len()))
    }

    fn error_at(&self, cause: String, at: usize) -> Error {
        Error::new(ErrorKind::Input, cause).at(Spot::within(&self.text, at)).after_lines(self.dropped_lines)
    }
}
