//! A batch's rows in each format. A row is fixed text around one value, the count or the error,
//! which lets a resumed batch recognise its earlier rows.

use std::path::Path;

use hexfloor::{Count, Error, escape};

use crate::cli::arguments::Format;
use crate::cli::exit::advice;
use crate::cli::fields::{csv_field, json_string};

/// The rows of one file.
pub struct Rows {
    format: Format,
    /// The file's name, ready to be written.
    file: String,
}

pub fn header(format: Format) -> &'static str {
    if format == Format::Csv { "file,day,black,error\n" } else { "" }
}

impl Rows {
    pub fn new(format: Format, path: &Path) -> Rows {
        let bytes = path.as_os_str().as_encoded_bytes();
        let file = match format {
            Format::Text => escape(bytes, |_| false),
            Format::Csv => {
                // A spreadsheet would take these for the start of a formula.
                let is_formula = matches!(bytes.trim_ascii_start().first(), Some(b'=' | b'+' | b'-' | b'@'));
                csv_field(&format!("{}{}", if is_formula { "./" } else { "" }, escape(bytes, |c| c == '\n')))
            }
            // JSON has escapes of its own for these.
            Format::Jsonl => json_string(&escape(bytes, |c| c < ' ')),
        };
        Rows { format, file }
    }

    /// What stands before and after the count of `day`.
    pub fn around_count(&self, day: u64) -> (String, &'static str) {
        let file = &self.file;
        match self.format {
            Format::Text => (format!("{file}: Day {day}: "), "\n"),
            Format::Csv => (format!("{file},{day},"), ",\n"),
            Format::Jsonl => (format!(r#"{{"file":{file},"day":{day},"black":"#), ",\"error\":null}\n"),
        }
    }

    /// What stands before and after an error, which is always a single line.
    pub fn around_error(&self) -> (String, &'static str) {
        let file = &self.file;
        match self.format {
            Format::Text => (format!("{file}: error: "), "\n"),
            Format::Csv => (format!("{file},,,"), "\n"),
            Format::Jsonl => (format!(r#"{{"file":{file},"day":null,"black":null,"error":"#), "}\n"),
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
            Format::Text => message,
            Format::Csv => csv_field(&message),
            Format::Jsonl => json_string(&message),
        }
    }
}
