//! A batch's rows in each format. A row is fixed text around one value, the count or the error,
//! which lets a resumed batch recognise its earlier rows.

use std::io::{self, Write};
use std::path::Path;

use hexfloor::batch::Summary;
use hexfloor::{Error, escape, escape_path};
use itertools::Itertools;

use crate::cli::arguments::TableFormat;
use crate::cli::exit::advice;
use crate::cli::fields::{csv_field, csv_path, json_string};
use crate::cli::stats::{extent_json, extent_text, period_text, shift_json};

/// What a table looks like.
#[derive(Clone, Copy)]
pub struct Layout {
    pub format: TableFormat,
    pub has_stats: bool,
}

impl Layout {
    pub fn header(self) -> &'static str {
        match (self.format, self.has_stats) {
            (TableFormat::Csv, false) => "file,day,black,error\n",
            (TableFormat::Csv, true) => "file,day,black,error,period,shift_q,shift_r,q_min,q_max,r_min,r_max,seconds\n",
            _ => "",
        }
    }
}

/// The rows of one file.
pub struct Rows {
    layout: Layout,
    /// The file's name, ready to be written.
    file: String,
}

impl Rows {
    pub fn new(layout: Layout, path: &Path) -> Rows {
        Rows::spelt(layout, |keep| escape_path(path, keep))
    }

    /// As the first release wrote them, which left every backslash in a name as it was.
    pub fn of_first_release(layout: Layout, path: &Path) -> Rows {
        Rows::spelt(layout, |keep| escape(path.as_os_str().as_encoded_bytes(), keep))
    }

    /// `spell` escapes the name, but for the characters that it is told to keep.
    fn spelt(layout: Layout, spell: impl Fn(fn(char) -> bool) -> String) -> Rows {
        let file = match layout.format {
            TableFormat::Text => spell(|_| false),
            TableFormat::Csv => csv_path(&spell(|c| c == '\n')),
            // JSON has escapes of its own for these.
            TableFormat::Jsonl => json_string(&spell(|c| c < ' ')),
        };
        Rows { layout, file }
    }

    /// What stands before and after the count of `day`. With statistics, those follow and end the line.
    pub fn around_count(&self, day: u64) -> (String, &'static str) {
        let (file, after) = (&self.file, |plain, with_stats| if self.layout.has_stats { with_stats } else { plain });
        match self.layout.format {
            TableFormat::Text => (format!("{file}: Day {day}: "), after("\n", " (period ")),
            TableFormat::Csv => (format!("{file},{day},"), after(",\n", ",,")),
            TableFormat::Jsonl => {
                (format!(r#"{{"file":{file},"day":{day},"black":"#), after(",\"error\":null}\n", ",\"error\":null,"))
            }
        }
    }

    /// What stands before and after an error, which is always a single line.
    pub fn around_error(&self) -> (String, &'static str) {
        let (file, after) = (&self.file, |plain, with_stats| if self.layout.has_stats { with_stats } else { plain });
        match self.layout.format {
            TableFormat::Text => (format!("{file}: error: "), "\n"),
            TableFormat::Csv => (format!("{file},,,"), after("\n", ",,,,,,,,\n")),
            TableFormat::Jsonl => (
                format!(r#"{{"file":{file},"day":null,"black":null,"error":"#),
                after("}\n", ",\"period\":null,\"shift\":null,\"extent\":null,\"seconds\":null}\n"),
            ),
        }
    }

    /// Writes only whole rows, so that an interruption leaves none half done.
    pub fn write(&self, outcome: Result<&Summary, &Error>, out: &mut impl Write) -> io::Result<()> {
        const ROWS_AT_ONCE: usize = 1024;
        let row = |(before, after): (String, &str), value: &str| before + value + after;
        match outcome {
            Ok(summary) => {
                let stats = if self.layout.has_stats { self.stats(summary) } else { String::new() };
                summary.counts.chunks(ROWS_AT_ONCE).try_for_each(|counts| {
                    let rows =
                        counts.iter().map(|count| row(self.around_count(count.day), &count.black.to_string()) + &stats);
                    out.write_all(rows.collect::<String>().as_bytes())
                })?;
            }
            Err(error) => out.write_all(row(self.around_error(), &self.error_field(error)).as_bytes())?,
        }
        out.flush()
    }

    fn stats(&self, &Summary { repeat, extent, time, .. }: &Summary) -> String {
        let (period, seconds) = (serde_json::json!(repeat.map(|repeat| repeat.period)), time.as_secs_f64());
        let (shift, sides) = (shift_json(repeat), extent_json(extent));
        match self.layout.format {
            TableFormat::Text => {
                format!("{}; extent {}; {seconds:.6} s)\n", period_text(repeat, extent), extent_text(extent))
            }
            TableFormat::Csv => {
                let values = [
                    &period,
                    &shift["q"],
                    &shift["r"],
                    &sides["q_min"],
                    &sides["q_max"],
                    &sides["r_min"],
                    &sides["r_max"],
                ];
                format!(
                    "{},{seconds}\n",
                    values
                        .iter()
                        .map(|value| if value.is_null() { String::new() } else { value.to_string() })
                        .join(",")
                )
            }
            TableFormat::Jsonl => {
                format!("\"period\":{period},\"shift\":{shift},\"extent\":{sides},\"seconds\":{seconds}}}\n")
            }
        }
    }

    fn error_field(&self, error: &Error) -> String {
        let advice = advice(error.kind()).map(|advice| format!(" ({advice})"));
        let message = error.summary() + &advice.unwrap_or_default();
        match self.layout.format {
            TableFormat::Text => message,
            TableFormat::Csv => csv_field(&message),
            TableFormat::Jsonl => json_string(&message),
        }
    }
}

/// Whether `line`, with its line end, is the header of a table or a row of one that has no header.
pub fn starts_table(line: &[u8]) -> bool {
    let Some(line) = str::from_utf8(line).ok().and_then(|line| line.strip_suffix('\n')) else { return false };
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    let count = line.rsplit_once(": Day ").and_then(|(_, count)| count.split_once(": "));
    let is_text_row = count.is_some_and(|(day, black)| {
        is_number(day) && is_number(black.split_once(" (period ").map_or(black, |parts| parts.0))
    }) || line.contains(": error: ");
    // A comment in a tile list may say anything.
    is_text_row && !line.contains('#')
        || [false, true]
            .iter()
            .any(|&has_stats| line == Layout { format: TableFormat::Csv, has_stats }.header().trim_end())
        || line.starts_with(r#"{"file":""#)
}
