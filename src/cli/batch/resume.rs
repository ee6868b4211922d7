//! Finds how far an interrupted batch came, from its output.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Result, bail};
use hexfloor::Days;

use super::rows::{self, Rows};
use crate::cli::arguments::TableFormat;
use crate::cli::terminal::name;

/// The whole files with which an output starts.
#[derive(Default)]
pub struct Done {
    pub files: usize,
    pub failed: usize,
    pub bytes: u64,
}

/// Fails unless the output is the start of what this very batch writes.
pub fn find(output: &File, files: &[PathBuf], days: &Days, format: TableFormat) -> Result<Done> {
    let mut reader = Reader { input: BufReader::new(output), bytes: 0 };
    let mut done = Done::default();
    let header = rows::header(format);
    let start = reader.lines(header.matches('\n').count())?;
    if !header.as_bytes().starts_with(&start) {
        bail!("it does not start with this batch's header");
    }
    if start.len() < header.len() {
        return Ok(done);
    }
    done.bytes = reader.bytes;
    for file in files {
        let rows = Rows::new(format, file);
        for (index, &day) in days.as_slice().iter().enumerate() {
            let (count, error) = (rows.around_count(day), rows.around_error());
            let row = reader.lines(count.0.matches('\n').count() + 1)?;
            let is_whole = row.ends_with(b"\n") && row.len() > count.0.len().min(error.0.len());
            let agrees = |before: &str| before.bytes().zip(&row).all(|(a, &b)| a == b);
            if !is_whole && (agrees(&count.0) || agrees(&error.0)) {
                return Ok(done);
            }
            if index == 0 && value(&row, &error).is_some() {
                done.failed += 1;
                break;
            }
            if !value(&row, &count).is_some_and(|black| black.iter().all(u8::is_ascii_digit)) {
                bail!("it has another row where day {day} of {} belongs", name(file));
            }
        }
        (done.files, done.bytes) = (done.files + 1, reader.bytes);
    }
    if !reader.lines(1)?.is_empty() {
        bail!("it has more rows than this batch");
    }
    Ok(done)
}

fn value<'a>(row: &'a [u8], (before, after): &(String, &str)) -> Option<&'a [u8]> {
    row.strip_prefix(before.as_bytes())?.strip_suffix(after.as_bytes()).filter(|value| !value.is_empty())
}

struct Reader<'a> {
    input: BufReader<&'a File>,
    bytes: u64,
}

impl Reader<'_> {
    fn lines(&mut self, lines: usize) -> io::Result<Vec<u8>> {
        /// No row is near this long, and another kind of file may have no line ends at all.
        const LONGEST: u64 = 1 << 20;
        let mut text = Vec::new();
        for _ in 0..lines {
            self.bytes += self.input.by_ref().take(LONGEST).read_until(b'\n', &mut text)? as u64;
        }
        Ok(text)
    }
}
