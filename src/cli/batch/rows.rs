//! A batch's rows.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use hexfloor::batch::Summary;
use hexfloor::{Count, Error, escape_path};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::cli::arguments::TableFormat;
use crate::cli::exit::advice;
use crate::cli::rows::{Digest, ROWS_AT_ONCE, RowWriter, TableRow};
use crate::cli::stats::{ExtentColumns, Shift, Sides, extent_text, period_text};

/// What a table looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TableShape {
    pub format: TableFormat,
    pub has_stats: bool,
    pub has_digests: bool,
}

impl TableShape {
    pub fn header(self) -> io::Result<Vec<u8>> {
        RowWriter::header(self.format, self.row("", Err("")))
    }

    /// What its rows call the file at `path`.
    pub fn name(self, path: &Path) -> String {
        self.format.path(escape_path(path, self.kept_characters()))
    }

    /// The control characters for which the format has a spelling of its own.
    fn kept_characters(self) -> fn(char) -> bool {
        match self.format {
            TableFormat::Text => |_| false,
            TableFormat::Csv => |character| character == '\n',
            TableFormat::Jsonl => |character| character < ' ',
        }
    }

    /// What all rows of the file with this `name` start with.
    pub fn start_of_rows(self, name: &str) -> io::Result<Vec<u8>> {
        let mut writer = RowWriter::below_header(self.format);
        let counted = writer.bytes([self.row(name, Ok(Count { day: 0, black: 0 }))])?;
        let failed = writer.bytes([self.row(name, Err(""))])?;
        Ok(counted.into_iter().zip(failed).map_while(|(a, b)| (a == b).then_some(a)).collect())
    }

    fn row<'a>(self, file: &'a str, outcome: Result<Count, &'a str>) -> FileRow<'a> {
        FileRow { file, outcome, shape: self, summary: None, digest: None }
    }

    /// Writes only whole rows, so that an interruption leaves none half done.
    pub fn write(self, path: &Path, outcome: Result<&Summary, &Error>, out: &mut impl Write) -> io::Result<()> {
        let file = self.name(path);
        let mut writer = RowWriter::below_header(self.format);
        match outcome {
            Ok(summary) => {
                let mut digests = summary.digests.iter().copied().map(Digest);
                let mut row = |&count: &Count| FileRow {
                    summary: Some(summary),
                    digest: digests.next(),
                    ..self.row(&file, Ok(count))
                };
                for counts in summary.counts.chunks(ROWS_AT_ONCE) {
                    out.write_all(&writer.bytes(counts.iter().map(&mut row))?)?;
                }
            }
            Err(error) => {
                let advice = advice(error).map(|advice| format!(" ({advice})"));
                let message = error.summary() + &advice.unwrap_or_default();
                out.write_all(&writer.bytes([self.row(&file, Err(&message))])?)?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct FileRow<'a> {
    file: &'a str,
    /// An error is always a single line.
    outcome: Result<Count, &'a str>,
    shape: TableShape,
    summary: Option<&'a Summary>,
    digest: Option<Digest>,
}

/// What every row has, as it is written and read again.
#[derive(Serialize, Deserialize)]
pub struct BaseFields<'a> {
    pub file: Cow<'a, str>,
    pub day: Option<u64>,
    pub black: Option<u64>,
    pub error: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum FileFields<'a> {
    /// Each list is empty, or has the one value that gives its columns.
    Csv(BaseFields<'a>, Vec<StatsColumns>, Vec<DigestField>),
    Json {
        #[serde(flatten)]
        outcome: BaseFields<'a>,
        #[serde(flatten)]
        stats: Option<StatsKeys>,
        #[serde(flatten)]
        digest: Option<DigestField>,
    },
}

#[derive(Serialize)]
struct DigestField {
    digest: Option<Digest>,
}

#[derive(Serialize)]
struct StatsKeys {
    period: Option<u64>,
    shift: Option<Shift>,
    extent: Option<Sides>,
    /// Without an exponent.
    seconds: Option<Box<RawValue>>,
}

#[derive(Serialize)]
struct StatsColumns(RepeatColumns, ExtentColumns, TimeColumn);

#[derive(Serialize)]
struct RepeatColumns {
    period: Option<u64>,
    shift_q: Option<i64>,
    shift_r: Option<i64>,
}

#[derive(Serialize)]
struct TimeColumn {
    seconds: Option<f64>,
}

impl TableRow for FileRow<'_> {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        match self.outcome {
            Ok(Count { day, black }) => write!(out, "{}: Day {day}: {black}", self.file)?,
            Err(error) => write!(out, "{}: error: {error}", self.file)?,
        }
        if let Some(&Summary { repeat, extent, time, .. }) = self.summary.filter(|_| self.shape.has_stats) {
            let period = period_text(repeat, extent);
            write!(out, " (period {period}; extent {}; {:.6} s)", extent_text(extent), time.as_secs_f64())?;
        }
        self.digest.map_or(Ok(()), |digest| write!(out, " {digest}"))
    }

    fn fields(&self, format: TableFormat) -> impl Serialize {
        let outcome = BaseFields {
            file: self.file.into(),
            day: self.outcome.ok().map(|count| count.day),
            black: self.outcome.ok().map(|count| count.black),
            error: self.outcome.err().map(Cow::from),
        };
        let digest = self.shape.has_digests.then_some(DigestField { digest: self.digest });
        let repeat = self.summary.and_then(|summary| summary.repeat);
        let period = repeat.map(|repeat| repeat.period);
        let extent = self.summary.and_then(|summary| summary.extent).map(Sides::of);
        let seconds = self.summary.map(|summary| summary.time.as_secs_f64());
        if format == TableFormat::Jsonl {
            let keys = || StatsKeys {
                period,
                shift: repeat.map(Shift::of),
                extent,
                seconds: seconds.and_then(|seconds| RawValue::from_string(seconds.to_string()).ok()),
            };
            return FileFields::Json { outcome, stats: self.shape.has_stats.then(keys), digest };
        }
        let shift = repeat.map(|repeat| repeat.shift);
        let columns = || {
            StatsColumns(
                RepeatColumns { period, shift_q: shift.map(|shift| shift.q), shift_r: shift.map(|shift| shift.r) },
                Sides::columns(extent),
                TimeColumn { seconds },
            )
        };
        FileFields::Csv(outcome, Vec::from_iter(self.shape.has_stats.then(columns)), Vec::from_iter(digest))
    }
}
