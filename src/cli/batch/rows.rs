//! A batch's rows in each format. A row is fixed text around one value, the count or the error,
//! which lets a resumed batch recognise its earlier rows.

use std::io::{self, Write};
use std::path::Path;

use hexfloor::{Count, Error, escape, escape_path};

use crate::cli::arguments::TableFormat;
use crate::cli::exit::advice;
use crate::cli::fields::{csv_field, json_string};

/// The rows of one file.
pub struct Rows {
    format: TableFormat,
    /// The file's name, ready to be written.
    file: String,
}

pub fn header(format: TableFormat) -> &'static str {
    if format == TableFormat::Csv { "file,day,black,error\n" } else { "" }
}

impl Rows {
    pub fn new(format: TableFormat, path: &Path) -> Rows {
        Rows::spelt(format, path, |keep| escape_path(path, keep))
    }

    /// As the first release wrote them, which left every backslash in a name as it was.
    pub fn of_first_release(format: TableFormat, path: &Path) -> Rows {
        Rows::spelt(format, path, |keep| escape(path.as_os_str().as_encoded_bytes(), keep))
    }

    /// `spell` escapes the name, but for the characters that it is told to keep.
    fn spelt(format: TableFormat, path: &Path, spell: impl Fn(fn(char) -> bool) -> String) -> Rows {
        let bytes = path.as_os_str().as_encoded_bytes();
        let file = match format {
            TableFormat::Text => spell(|_| false),
            TableFormat::Csv => {
                // A spreadsheet would take these for the start of a formula.
                let is_formula = matches!(bytes.trim_ascii_start().first(), Some(b'=' | b'+' | b'-' | b'@'));
                csv_field(&format!("{}{}", if is_formula { "./" } else { "" }, spell(|c| c == '\n')))
            }
            // JSON has escapes of its own for these.
            TableFormat::Jsonl => json_string(&spell(|c| c < ' ')),
        };
        Rows { format, file }
    }

    /// What stands before and after the count of `day`.
    pub fn around_count(&self, day: u64) -> (String, &'static str) {
        let file = &self.file;
        match self.format {
            TableFormat::Text => (format!("{file}: Day {day}: "), "\n"),
            TableFormat::Csv => (format!("{file},{day},"), ",\n"),
            TableFormat::Jsonl => (format!(r#"{{"file":{file},"day":{day},"black":"#), ",\"error\":null}\n"),
        }
    }

    /// What stands before and after an error, which is always a single line.
    pub fn around_error(&self) -> (String, &'static str) {
        let file = &self.file;
        match self.format {
            TableFormat::Text => (format!("{file}: error: "), "\n"),
            TableFormat::Csv => (format!("{file},,,"), "\n"),
            TableFormat::Jsonl => (format!(r#"{{"file":{file},"day":null,"black":null,"error":"#), "}\n"),
        }
    }

    /// Writes only whole rows, so that an interruption leaves none half done.
    pub fn write(&self, outcome: Result<&[Count], &Error>, out: &mut impl Write) -> io::Result<()> {
        const ROWS_AT_ONCE: usize = 1024;
        let row = |(before, after): (String, &str), value: &str| before + value + after;
        match outcome {
            Ok(counts) => counts.chunks(ROWS_AT_ONCE).try_for_each(|counts| {
                let rows = counts.iter().map(|count| row(self.around_count(count.day), &count.black.to_string()));
                out.write_all(rows.collect::<String>().as_bytes())
            })?,
            Err(error) => out.write_all(row(self.around_error(), &self.error_field(error)).as_bytes())?,
        }
        out.flush()
    }

    fn error_field(&self, error: &Error) -> String {
        let place = error.line_and_column().map(|(line, column)| format!("line {line}, column {column}: "));
        let advice = advice(error.kind()).map(|advice| format!(" ({advice})"));
        let message = format!("{}{}{}", place.unwrap_or_default(), error.message(), advice.unwrap_or_default());
        match self.format {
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
    let is_text_row =
        count.is_some_and(|(day, black)| is_number(day) && is_number(black)) || line.contains(": error: ");
    // A comment in a tile list may say anything.
    is_text_row && !line.contains('#')
        || line == header(TableFormat::Csv).trim_end()
        || line.starts_with(r#"{"file":""#)
}
