//! A batch's rows in each format. A row is fixed text around one value, the count or the error,
//! which lets a resumed batch recognise its earlier rows.

use std::path::Path;

use hexfloor::{Count, Error, escape};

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
        let bytes = path.as_os_str().as_encoded_bytes();
        let file = match format {
            TableFormat::Text => escape(bytes, |_| false),
            TableFormat::Csv => {
                // A spreadsheet would take these for the start of a formula.
                let is_formula = matches!(bytes.trim_ascii_start().first(), Some(b'=' | b'+' | b'-' | b'@'));
                csv_field(&format!("{}{}", if is_formula { "./" } else { "" }, escape(bytes, |c| c == '\n')))
            }
            // JSON has escapes of its own for these.
            TableFormat::Jsonl => json_string(&escape(bytes, |c| c < ' ')),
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

    pub fn text(&self, outcome: &Result<Vec<Count>, Error>) -> String {
        let row = |(before, after): (String, &str), value: &str| before + value + after;
        match outcome {
            Ok(counts) => {
                counts.iter().map(|count| row(self.around_count(count.day), &count.black.to_string())).collect()
            }
            Err(error) => row(self.around_error(), &self.error_field(error)),
        }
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
