//! Finds how far an interrupted batch came, from its output.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hexfloor::batch::Inputs;
use hexfloor::{Count, Days};

use super::rows::{self, Layout, Rows};
use crate::cli::terminal::name;

/// The whole files with which an output starts.
#[derive(Default)]
pub struct Done {
    pub files: usize,
    pub bytes: u64,
    /// Each file that failed, and where its row is.
    pub failed: Vec<(usize, Range<u64>)>,
    /// The first count that depends on the rule, and its file.
    pub sample: Option<(PathBuf, Count)>,
}

enum Row {
    Count(u64),
    Error,
    /// The output ends before the row does.
    CutShort,
}

/// Fails unless the output is the start of what this very batch writes.
pub fn find(output: &File, files: &Inputs, days: &Days, layout: Layout) -> Result<Done> {
    let mut reader = Reader { input: BufReader::new(output), bytes: 0 };
    let mut done = Done::default();
    let header = layout.header();
    let start = reader.lines(header.matches('\n').count())?;
    if !header.as_bytes().starts_with(&start) {
        bail!("it does not start with this batch's header");
    }
    if start.len() < header.len() {
        return Ok(done);
    }
    done.bytes = reader.bytes;
    let read = files.for_each_name(|file| match read_file(&mut reader, file, days, layout, &mut done) {
        Ok(true) => ControlFlow::Continue(()),
        ended => ControlFlow::Break(ended),
    });
    match read {
        ControlFlow::Break(ended) => ended.map(|_| done),
        ControlFlow::Continue(()) if reader.lines(1)?.is_empty() => Ok(done),
        ControlFlow::Continue(()) => bail!("it has more rows than this batch"),
    }
}

/// Adds `file` to what is `done`, if its rows are whole, and returns whether they are.
fn read_file(reader: &mut Reader<'_>, file: &Path, days: &Days, layout: Layout, done: &mut Done) -> Result<bool> {
    let spellings = [Rows::new(layout, file), Rows::of_first_release(layout, file)];
    for day in days.iter() {
        let text = reader.lines(spellings[0].around_error().0.matches('\n').count() + 1)?;
        match spellings.iter().find_map(|rows| read_row(&text, rows, day)) {
            Some(Row::CutShort) => return Ok(false),
            Some(Row::Count(black)) if day > 0 && done.sample.is_none() => {
                done.sample = Some((file.to_owned(), Count { day, black }))
            }
            Some(Row::Count(_)) => {}
            Some(Row::Error) if day == days.first() => {
                done.failed.push((done.files, done.bytes..reader.bytes));
                break;
            }
            _ => bail!("it has another row where day {day} of {} belongs", name(file)),
        }
    }
    (done.files, done.bytes) = (done.files + 1, reader.bytes);
    Ok(true)
}

fn read_row(row: &[u8], rows: &Rows, day: u64) -> Option<Row> {
    let (count, error) = (rows.around_count(day), rows.around_error());
    let is_whole = row.ends_with(b"\n") && row.len() > count.0.len().min(error.0.len());
    let agrees = |before: &str| before.bytes().zip(row).all(|(a, &b)| a == b);
    if !is_whole && (agrees(&count.0) || agrees(&error.0)) {
        return Some(Row::CutShort);
    }
    if row
        .strip_prefix(error.0.as_bytes())
        .and_then(|rest| rest.strip_suffix(error.1.as_bytes()))
        .is_some_and(|cause| !cause.is_empty())
    {
        return Some(Row::Error);
    }
    let rest = row.strip_prefix(count.0.as_bytes())?;
    let (digits, after) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    str::from_utf8(digits).ok().filter(|_| after.starts_with(count.1.as_bytes()))?.parse().ok().map(Row::Count)
}

/// Whether the file at `path` is empty or starts as a batch's table does.
pub fn is_table(path: &Path) -> bool {
    let first_line = || Reader { input: BufReader::new(&File::open(path)?), bytes: 0 }.lines(1);
    !path.exists() || first_line().is_ok_and(|line| line.is_empty() || rows::starts_table(&line))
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
