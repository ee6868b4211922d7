//! Prints a run's counts.

use std::io::{self, Write};

use hexfloor::Count;
use hexfloor::internal::streams::{PIPE_BYTES, has_room};

use crate::cli::arguments::TableFormat;
use crate::cli::rows::{Digest, Fields, RowWriter, TableRow};

struct CountRow {
    day: u64,
    black: u64,
    /// The column is there only if it was asked for, and is empty where the digest is not known.
    digest: Option<Option<Digest>>,
    /// Whether just one day was asked for, so that the text needs only the count.
    is_lone: bool,
}

impl TableRow for CountRow {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let CountRow { day, black, digest, is_lone } = self;
        if !is_lone {
            write!(out, "Day {day}: ")?;
        }
        write!(out, "{black}")?;
        digest.flatten().map_or(Ok(()), |digest| write!(out, " {digest}"))
    }

    fn fields(&self, _: TableFormat) -> Fields {
        let mut fields = vec![("day", self.day.into()), ("black", self.black.into())];
        fields.extend(self.digest.map(|digest| ("digest", digest.into())));
        fields
    }
}

pub struct Printer {
    writer: RowWriter,
    /// What is not printed yet.
    rows: Vec<u8>,
    is_lone: bool,
    pub wants_digests: bool,
    /// The digest of the latest floor, with its day.
    pub digest: Option<(u64, Digest)>,
    /// Whether a closed pipe is to be ignored, because the run has files to write too.
    outlive_reader: bool,
}

impl Printer {
    pub fn new(format: TableFormat, is_lone: bool, wants_digests: bool, outlive_reader: bool) -> Printer {
        Printer {
            writer: RowWriter::new(format),
            rows: Vec::new(),
            is_lone,
            wants_digests,
            digest: None,
            outlive_reader,
        }
    }

    pub fn add(&mut self, counts: &[Count]) -> io::Result<()> {
        let rows = counts.iter().map(|&Count { day, black }| {
            let digest = self.digest.filter(|&(its_day, _)| its_day == day).map(|(_, digest)| digest);
            CountRow { day, black, digest: self.wants_digests.then_some(digest), is_lone: self.is_lone }
        });
        self.rows.extend(self.writer.bytes(rows)?);
        Ok(())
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
