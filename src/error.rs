//! The one error type.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::text::{escape, printable_path};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs. The wording of messages may change; the kinds stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed, or a compressed stream is cut short or damaged.
    Io,
    /// The input is not a valid tile list, table, RLE or snapshot.
    Input,
    /// Two tables of a batch have the same id, and the caller has not said whether the
    /// [tables](crate::batch::Tables) are joined or separate.
    SharedId,
    /// A rule is missing, misspelt or not supported.
    Rule,
    /// An argument cannot be used, such as a list of days or an output's extension.
    Argument,
    /// A day lies before the floor's own.
    DayPassed,
    /// A coordinate, a day or a size is past its limit.
    OutOfRange,
    /// The floor does not fit in the memory limit.
    Memory,
    /// At its measured growth, the floor will not fit in the memory limit on the last day; or it
    /// seems to repeat, and the limit has no room to confirm that.
    Forecast,
    /// This CPU, or this build, cannot run the chosen kernel.
    Kernel,
    /// A checkpoint does not belong to this run.
    Checkpoint,
    /// The run was stopped through its [`Cancel`](crate::Cancel).
    Cancelled,
    /// There is no such GPU, or it has failed, or the CPU has found it wrong.
    Gpu,
    /// A simulation has run for its [`Options::time_limit`](crate::Options::time_limit).
    TimeLimit,
}

/// An error that names its place and cause. All of its text is safe to print to a terminal.
///
/// ```
/// let error = "esew\nnwx\n".parse::<hexfloor::Floor>().unwrap_err();
/// assert_eq!(error.kind(), hexfloor::ErrorKind::Input);
/// assert_eq!(error.line_and_column(), Some((2, 3)));
/// ```
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    cause: String,
    path: Option<PathBuf>,
    spot: Option<Spot>,
    io: Option<io::Error>,
    columns: Vec<String>,
    /// The columns that the table with those columns was grouped by.
    keys: Vec<String>,
    /// The process of a cluster that met it.
    rank: Option<usize>,
}

/// A place in a text, with a short window of its line.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    line: u64,
    column: u64,
    before: String,
    after: String,
}

impl Spot {
    /// The spot at `text[at]`, where `text` starts with its first line.
    pub(crate) fn within(text: &[u8], at: usize) -> Spot {
        let before = &text[..at];
        let line = &before[memchr::memrchr2(b'\n', b'\r', before).map_or(0, |end| end + 1)..];
        let characters = line.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len());
        Spot::new(Spot::lines_in(before) + 1, characters.sum::<usize>() as u64 + 1, text, at)
    }

    /// The line ends in `text`, of any kind.
    pub(crate) fn lines_in(text: &[u8]) -> u64 {
        let [feeds, returns] = [b'\n', b'\r'].map(|end| memchr::memchr_iter(end, text).count());
        let is_pair = |(&first, &second): (&u8, &u8)| u32::from((first == b'\r') & (second == b'\n'));
        let pairs = if feeds.min(returns) == 0 { 0 } else { text.iter().zip(&text[1..]).map(is_pair).sum() };
        (feeds + returns) as u64 - u64::from(pairs)
    }

    /// The spot at `text[at]`. `text` may start or end in the middle of the line.
    pub(crate) fn new(line: u64, column: u64, text: &[u8], at: usize) -> Spot {
        const WINDOW: usize = 32;
        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let show = |bytes: &[u8]| escape(bytes, |c| c == '\t').replace('\t', " ");
        let (before, after) = text.split_at(at.min(text.len()));
        let before = before[before.len().saturating_sub(WINDOW)..].rsplit(is_line_end).next().unwrap_or_default();
        let after = after[..after.len().min(WINDOW + 1)].split(is_line_end).next().unwrap_or_default();
        let dots = |cut: bool| if cut { "..." } else { "" };
        Spot {
            line,
            column,
            before: format!("{}{}", dots(column > before.len() as u64 + 1), show(before)),
            after: format!("{}{}", show(&after[..after.len().min(WINDOW)]), dots(after.len() > WINDOW)),
        }
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Error {
        Error(Box::new(Details {
            kind,
            cause: cause.into(),
            path: None,
            spot: None,
            io: None,
            columns: Vec::new(),
            keys: Vec::new(),
            rank: None,
        }))
    }

    /// A copy with the same kind, cause, columns and place in a text, but without the file and the I/O error.
    pub(crate) fn duplicate(&self) -> Error {
        let mut error = Error::new(self.kind(), self.message()).about_columns(self.0.columns.clone(), &self.0.keys);
        error.0.spot.clone_from(&self.0.spot);
        error
    }

    /// Places it at `spot`, unless it has a place already.
    pub(crate) fn at(mut self, spot: Spot) -> Error {
        self.0.spot.get_or_insert(spot);
        self
    }

    /// Places it where `other` is.
    pub(crate) fn at_place_of(mut self, other: &Error) -> Error {
        self.0.spot.clone_from(&other.0.spot);
        self
    }

    pub(crate) fn about_columns(mut self, columns: Vec<String>, keys: &[String]) -> Error {
        self.0.columns = columns;
        self.0.keys = keys.to_vec();
        self
    }

    pub(crate) fn with_hint(mut self, hint: &str) -> Error {
        self.0.cause = format!("{}; {hint}", self.0.cause);
        self
    }

    pub(crate) fn on_rank(mut self, rank: usize) -> Error {
        self.0.rank.get_or_insert(rank);
        self
    }

    /// Moves the spot down, for an error found in a later part of a text.
    pub(crate) fn after_lines(mut self, lines: u64) -> Error {
        if let Some(spot) = &mut self.0.spot {
            spot.line += lines;
        }
        self
    }

    /// As an `io::Error` that turns back into this one.
    pub(crate) fn into_io(self) -> io::Error {
        io::Error::other(Passed(self))
    }

    pub(crate) fn is_in(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|inner| inner.is::<Passed>())
    }

    /// Names the file that the error is about, unless it names one already.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Error {
        self.0.path.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// As [`Error::in_file`], but in place of any other name for that file.
    pub(crate) fn named(mut self, path: &Path) -> Error {
        self.0.path = Some(path.to_owned());
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause on one line, without the place.
    pub fn message(&self) -> &str {
        &self.0.cause
    }

    /// The line, the column and the cause on one line, without the file: for a cell in a table of files.
    pub fn summary(&self) -> String {
        let place = self.line_and_column().map(|(line, column)| format!("line {line}, column {column}: "));
        place.unwrap_or_default() + self.message()
    }

    /// The file that the error is about.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The place in a text, both counted from 1. Columns count characters.
    pub fn line_and_column(&self) -> Option<(u64, u64)> {
        self.0.spot.as_ref().map(|spot| (spot.line, spot.column))
    }

    /// The columns of a table that were refused since they could change a count. The ways out are
    /// [`Options::ignore_columns`](crate::Options::ignore_columns) and [`group_by`](crate::batch::Input::group_by). The
    /// names are as the table has them, so they may hold control characters. A column without a name has its number,
    /// counted from 1.
    pub fn columns(&self) -> &[String] {
        &self.0.columns
    }

    /// The keys to suggest for a table with refused [columns](Error::columns): its present ones and the first of those.
    #[doc(hidden)]
    pub fn suggested_keys(&self) -> Vec<String> {
        self.0.keys.iter().chain(self.0.columns.first()).cloned().collect()
    }

    /// The failed read or write behind an [`ErrorKind::Io`].
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.io.as_ref()
    }
}

/// An error of our own on its way through a `Read` or a `Write`.
#[derive(Debug)]
struct Passed(Error);

impl fmt::Display for Passed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Passed {}

impl From<io::Error> for Error {
    fn from(io: io::Error) -> Error {
        let io = match io.downcast() {
            Ok(Passed(error)) => return error,
            Err(io) => io,
        };
        let mut error = Error::new(ErrorKind::Io, escape(io.to_string().as_bytes(), |_| false));
        error.0.io = Some(io);
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(rank) = self.0.rank {
            write!(f, "rank {rank}: ")?;
        }
        if let Some(path) = self.path() {
            write!(f, "{}: ", printable_path(path))?;
        }
        let Some(Spot { line, column, before, after }) = &self.0.spot else {
            return f.write_str(self.message());
        };
        write!(f, "line {line}, column {column}: {}", self.message())?;
        let indent = " ".repeat(before.chars().count());
        write!(f, "\n  | {before}{after}\n  | {indent}^")
    }
}

impl std::error::Error for Error {}
