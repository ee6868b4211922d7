//! The value of a cell, as the rule for columns compares it.

use std::borrow::Cow;
use std::cmp::Ordering;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::cell::Cell;
use super::number::plain_whole;
use crate::text::quoted;

/// A longer text is cut to this length, and a hash of all of it is added.
pub(super) const MAX_TEXT_BYTES: usize = 64;

/// `7`, ` 7` and `7.0` are one value. An empty cell is a value too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum CellValue<'a> {
    Whole(i64),
    Text(Cow<'a, [u8]>),
}

/// The orders in which a column's values have risen so far. Either one proves that none has come twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Orders {
    /// By length and then by bytes, as `tile9` and `tile10` do.
    by_length: bool,
    /// By the number of leading digits and then by bytes, as times and `9.5`, `10.25` and `10.3` do.
    by_digits: bool,
}

impl Orders {
    pub const BOTH: Orders = Orders { by_length: true, by_digits: true };

    /// Those that still hold if `next` follows `last`, unless none does. Numbers come before all texts.
    pub fn after(self, last: &CellValue<'_>, next: &CellValue<'_>) -> Option<Orders> {
        let (last, next) = match (last, next) {
            (CellValue::Whole(last), CellValue::Whole(next)) => return (last < next).then_some(self),
            (CellValue::Whole(_), CellValue::Text(_)) => return Some(self),
            (CellValue::Text(_), CellValue::Whole(_)) => return None,
            (CellValue::Text(last), CellValue::Text(next)) => (last, next),
        };
        let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let by_bytes = last.cmp(next);
        let by_length = self.by_length && last.len().cmp(&next.len()).then(by_bytes) == Ordering::Less;
        let by_digits = self.by_digits && digits(last).cmp(&digits(next)).then(by_bytes) == Ordering::Less;
        (by_length || by_digits).then_some(Orders { by_length, by_digits })
    }
}

impl<'a> CellValue<'a> {
    pub const EMPTY: CellValue<'static> = CellValue::Text(Cow::Borrowed(b""));

    #[inline]
    pub fn of(cell: Cell<'a>) -> CellValue<'a> {
        let text = match cell {
            Cell::Whole(number) => return CellValue::Whole(number),
            Cell::Text(text) | Cell::Rounded(text) => text.trim_ascii(),
        };
        match plain_whole(text) {
            Some(number) => CellValue::Whole(number),
            None if !text.first().is_some_and(u8::is_ascii_alphanumeric) && cell.is_empty() => CellValue::EMPTY,
            // Composed and decomposed letters are the same.
            None if text.len() <= MAX_TEXT_BYTES && !text.is_ascii() => CellValue::Text(Cell::Text(text).id()),
            None if text.len() <= MAX_TEXT_BYTES => CellValue::Text(text.into()),
            None => CellValue::Text([&text[..MAX_TEXT_BYTES], &xxh3_64(text).to_le_bytes()].concat().into()),
        }
    }

    /// Becomes a copy of `other`, in the memory that it has if it can.
    #[inline]
    pub fn set(&mut self, other: &CellValue<'_>) {
        match (&mut *self, other) {
            (CellValue::Text(Cow::Owned(own)), CellValue::Text(text)) => text[..].clone_into(own),
            (_, CellValue::Text(text)) => *self = CellValue::Text(text.to_vec().into()),
            (_, &CellValue::Whole(number)) => *self = CellValue::Whole(number),
        }
    }

    /// Stands for this value within `floor`. It is the same in every process, so that all shards of a batch agree.
    #[inline]
    pub fn hash_in(&self, floor: usize) -> u64 {
        match self {
            CellValue::Whole(number) => xxh3_64_with_seed(&number.to_le_bytes(), floor as u64),
            CellValue::Text(text) => xxh3_64_with_seed(text, !(floor as u64)),
        }
    }

    /// The value as a message quotes it.
    pub fn shown(&self) -> String {
        match self {
            CellValue::Whole(number) => format!("`{number}`"),
            CellValue::Text(text) if text.is_empty() => "an empty cell".to_owned(),
            CellValue::Text(text) => quoted(text),
        }
    }
}
