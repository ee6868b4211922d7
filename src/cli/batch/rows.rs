//! A batch's rows.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use hexfloor::batch::Summary;
use hexfloor::{Count, Error, escape, escape_path};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::cli::arguments::TableFormat;
use crate::cli::exit::advice;
use crate::cli::rows::{ROWS_AT_ONCE, Real, RowWriter, TableRow};
use crate::cli::stats::{Shift, Sides, extent_text, period_text};

/// What a table looks like.
#[derive(Clone, Copy)]
pub struct TableShape {
    pub format: TableFormat,
    pub has_stats: bool,
}

impl TableShape {
    pub fn header(self) -> io::Result<Vec<u8>> {
        RowWriter::header(self.format, self.row("", Err("")))
    }

    /// What its rows call the file at `path`.
    pub fn name(self, path: &Path) -> String {
        self.format.path(escape_path(path, self.kept_characters()))
    }

    /// The first release left every backslash as it was.
    pub fn name_in_first_release(self, path: &Path) -> String {
        self.format.path(escape(path.as_os_str().as_encoded_bytes(), self.kept_characters()))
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
        FileRow { file, outcome, has_stats: self.has_stats, summary: None }
    }

    /// Writes only whole rows, so that an interruption leaves none half done.
    pub fn write(self, path: &Path, outcome: Result<&Summary, &Error>, out: &mut impl Write) -> io::Result<()> {
        let file = self.name(path);
        let mut writer = RowWriter::below_header(self.format);
        match outcome {
            Ok(summary) => {
                for counts in summary.counts.chunks(ROWS_AT_ONCE) {
                    let row = |&count: &Count| FileRow { summary: Some(summary), ..self.row(&file, Ok(count)) };
                    out.write_all(&writer.bytes(counts.iter().map(row))?)?;
                }
            }
            Err(error) => {
                let advice = advice(error.kind()).map(|advice| format!(" ({advice})"));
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
    has_stats: bool,
    summary: Option<&'a Summary>,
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
    Plain(BaseFields<'a>),
    Csv(BaseFields<'a>, StatsColumns),
    Json {
        #[serde(flatten)]
        outcome: BaseFields<'a>,
        period: Option<u64>,
        shift: Option<Shift>,
        extent: Option<Sides>,
        /// Without an exponent.
        seconds: Option<Box<RawValue>>,
    },
}

#[derive(Serialize)]
struct StatsColumns {
    period: Option<u64>,
    shift_q: Option<i64>,
    shift_r: Option<i64>,
    q_min: Option<i64>,
    q_max: Option<i64>,
    r_min: Option<i64>,
    r_max: Option<i64>,
    seconds: Option<Real>,
}

impl TableRow for FileRow<'_> {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        match self.outcome {
            Ok(Count { day, black }) => write!(out, "{}: Day {day}: {black}", self.file)?,
            Err(error) => write!(out, "{}: error: {error}", self.file)?,
        }
        if let Some(&Summary { repeat, extent, time, .. }) = self.summary.filter(|_| self.has_stats) {
            let period = period_text(repeat, extent);
            write!(out, " (period {period}; extent {}; {:.6} s)", extent_text(extent), time.as_secs_f64())?;
        }
        Ok(())
    }

    fn fields(&self, format: TableFormat) -> impl Serialize {
        let outcome = BaseFields {
            file: self.file.into(),
            day: self.outcome.ok().map(|count| count.day),
            black: self.outcome.ok().map(|count| count.black),
            error: self.outcome.err().map(Cow::from),
        };
        if !self.has_stats {
            return FileFields::Plain(outcome);
        }
        let repeat = self.summary.and_then(|summary| summary.repeat);
        let period = repeat.map(|repeat| repeat.period);
        let extent = self.summary.and_then(|summary| summary.extent).map(Sides::of);
        let seconds = self.summary.map(|summary| summary.time.as_secs_f64());
        if format == TableFormat::Jsonl {
            let seconds = seconds.and_then(|seconds| RawValue::from_string(seconds.to_string()).ok());
            return FileFields::Json { outcome, period, shift: repeat.map(Shift::of), extent, seconds };
        }
        let columns = StatsColumns {
            period,
            shift_q: repeat.map(|repeat| repeat.shift.q),
            shift_r: repeat.map(|repeat| repeat.shift.r),
            q_min: extent.map(|sides| sides.q_min),
            q_max: extent.map(|sides| sides.q_max),
            r_min: extent.map(|sides| sides.r_min),
            r_max: extent.map(|sides| sides.r_max),
            seconds: seconds.map(|seconds| format.real(seconds)),
        };
        FileFields::Csv(outcome, columns)
    }
}
