//! One value of a table.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::number::{Reason, coordinate, within_limit};
use crate::error::Error;
use crate::format::list;
use crate::geometry::Hex;
use crate::text::trim_start;

/// The longest cell that is read as a number, with any padding. Reading one copies it, and a cell may have megabytes.
const MAX_NUMBER_BYTES: usize = 4096;

/// One value of a table. A missing one is an empty text.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    /// A number that a data frame holds as one.
    Whole(i64),
    /// Text as a CSV file would have it, without quotes.
    Text(&'a [u8]),
    /// The text of a float that is too large for its type to hold every whole number.
    Rounded(&'a [u8]),
}

impl<'a> Cell<'a> {
    /// The cell's text, without the spaces around it.
    pub(super) fn text(self) -> Cow<'a, str> {
        match self {
            Cell::Whole(number) => number.to_string().into(),
            Cell::Text(bytes) | Cell::Rounded(bytes) => match String::from_utf8_lossy(bytes) {
                Cow::Borrowed(text) => trimmed(text).into(),
                Cow::Owned(text) => trimmed(&text).to_owned().into(),
            },
        }
    }

    pub(super) fn is_empty(self) -> bool {
        matches!(self, Cell::Text(bytes) if matches!(trim_start(bytes).trim_ascii_end(), b"" | b"\"\""))
    }

    pub(super) fn whole(self) -> Result<i64, Reason> {
        match self {
            Cell::Whole(number) => within_limit(number),
            Cell::Rounded(_) => Err("is a float that may have been rounded; keep the column as integers"),
            Cell::Text(bytes) if bytes.len() > MAX_NUMBER_BYTES => Err("is too long for a number"),
            Cell::Text(bytes) if str::from_utf8(bytes).is_err() => Err("is not UTF-8; save the table as CSV UTF-8"),
            Cell::Text(_) => coordinate(&self.text()),
        }
    }

    /// The tile at which the cell ends, if it is read as a walk.
    pub(super) fn walk(self) -> Result<Hex, Error> {
        match self {
            Cell::Whole(_) | Cell::Rounded(_) => Hex::from_walk(&self.text()),
            Cell::Text(bytes) => list::end_of_walk(bytes),
        }
    }

    /// Its start, which is enough for a message or a label.
    pub(super) fn start(self) -> Cow<'a, str> {
        match self {
            Cell::Text(bytes) => Cell::Text(&bytes[..bytes.len().min(MAX_NUMBER_BYTES)]).text(),
            whole => whole.text(),
        }
    }

    /// What two ids are compared by. In an unknown encoding, any byte beyond ASCII may be a letter.
    pub(super) fn id(self) -> Cow<'a, [u8]> {
        if let Cell::Text(bytes) = self
            && str::from_utf8(bytes).is_err()
        {
            return bytes.trim_ascii().into();
        }
        match self.text() {
            Cow::Borrowed(text) if text.is_ascii() => text.as_bytes().into(),
            text => String::from_iter(text.nfc()).into_bytes().into(),
        }
    }
}

/// `text` without the spaces around it, and without quotes that such spaces hid from the csv crate.
pub(super) fn trimmed(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).map_or(text, str::trim)
}

/// What two names of columns are compared by.
pub(super) fn folded(name: &str) -> String {
    name.trim().to_lowercase().nfc().collect()
}

/// Why a row is not valid.
pub(super) struct BadCell {
    pub index: usize,
    /// The characters of the cell before the fault.
    pub within: u64,
    pub cause: String,
}

impl BadCell {
    pub fn new(index: usize, cause: impl Into<String>) -> BadCell {
        BadCell { index, within: 0, cause: cause.into() }
    }
}
