//! One row of CSV or JSON lines, a cell at a time.
//!
//! The csv crate's writer takes longer over a row than a small floor's day does, and so does making a JSON object of it.

use serde_json::Value;

use super::arguments::TableFormat;

/// The names of its cells are written as they are, so one from a user must be [escaped](Cells::escaped_name).
pub struct Cells<'a> {
    pub format: TableFormat,
    out: &'a mut Vec<u8>,
    is_first: bool,
    /// The names of the cells so far. They are collected only when a CSV header is needed.
    names: Option<Vec<String>>,
}

impl Cells<'_> {
    /// Adds a line of the cells that `fill` gives, of which there is at least one.
    pub fn write_row(format: TableFormat, needs_header: bool, out: &mut Vec<u8>, fill: impl FnOnce(&mut Cells<'_>)) {
        let start = out.len();
        let names = (needs_header && format == TableFormat::Csv).then(Vec::new);
        let mut cells = Cells { format, out, is_first: true, names };
        fill(&mut cells);
        if let Some(names) = cells.names {
            out.splice(start..start, (names.join(",") + "\n").into_bytes());
        }
        if format == TableFormat::Jsonl {
            out.push(b'}');
        }
        out.push(b'\n');
    }

    /// A column's name that comes from a user, as it must be written in a CSV header or within a JSON key's quotes.
    pub fn escaped_name(format: TableFormat, name: &str) -> String {
        match format {
            TableFormat::Jsonl => {
                let key = Value::from(name).to_string();
                key[1..key.len() - 1].to_owned()
            }
            _ => csv_cell(name).into_owned(),
        }
    }

    #[inline]
    fn begin(&mut self, name: &str) {
        let is_first = std::mem::take(&mut self.is_first);
        if self.format == TableFormat::Jsonl {
            self.out.extend_from_slice(if is_first { b"{\"" } else { b",\"" });
            self.out.extend_from_slice(name.as_bytes());
            self.out.extend_from_slice(b"\":");
        } else if !is_first {
            self.out.push(b',');
        }
        if let Some(names) = &mut self.names {
            names.push(name.to_owned());
        }
    }

    #[inline]
    pub fn whole(&mut self, name: &str, number: impl itoa::Integer) {
        self.begin(name);
        self.out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }

    pub fn text(&mut self, name: &str, text: &str) {
        self.begin(name);
        if self.format == TableFormat::Jsonl {
            serde_json::to_writer(&mut *self.out, text).expect("a vector takes any text");
        } else {
            self.out.extend_from_slice(csv_cell(text).as_bytes());
        }
    }

    /// Adds a cell of any JSON type. In CSV, it must not be a list or an object.
    pub fn any(&mut self, name: &str, value: impl Into<Value>) {
        match value.into() {
            Value::String(text) => self.text(name, &text),
            Value::Null if self.format == TableFormat::Csv => self.begin(name),
            value => {
                self.begin(name);
                serde_json::to_writer(&mut *self.out, &value).expect("a vector takes any value");
            }
        }
    }
}

/// `text` as a cell of CSV, in quotes if it needs them.
pub fn csv_cell(text: &str) -> std::borrow::Cow<'_, str> {
    let needs_quotes = text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r'));
    if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")).into() } else { text.into() }
}
