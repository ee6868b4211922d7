//! The keys that name a grouped table's floors, and the id that their values make together.

use std::borrow::Cow;

use itertools::Itertools;

use super::cell::Cell;
use super::number::{coordinate, plain_whole};
use crate::error::{Error, ErrorKind, Result};

/// The byte between the values in an id of several keys: ASCII's unit separator.
pub(crate) const KEY_SEPARATOR: u8 = 0x1f;

/// Where one of a table's keys has its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum KeySource {
    Column(usize),
    /// A folder such as `id=7` gives this value to all rows.
    Folder(Vec<u8>),
}

/// The id of the row that has these cells.
pub(super) fn id_of<'a, 'b: 'a>(keys: &'a [KeySource], cell: impl Fn(usize) -> Cell<'b>) -> Result<Cow<'a, [u8]>> {
    let value = |key: &'a KeySource| match key {
        KeySource::Column(column) => cell(*column).id(),
        KeySource::Folder(value) => Cell::Text(value).id(),
    };
    if let [key] = keys {
        return Ok(value(key));
    }
    let values = keys.iter().map(value).collect_vec();
    if values.iter().any(|value| value.contains(&KEY_SEPARATOR)) {
        return Err(Error::new(ErrorKind::Input, "with several keys, none may hold the control character \\x1f"));
    }
    Ok(values.join(&KEY_SEPARATOR).into())
}

/// `id` with each whole number that is written as a float, such as `1.0`, written plainly.
pub(crate) fn plain_id(id: &[u8]) -> Cow<'_, [u8]> {
    let values = || id.split(|&byte| byte == KEY_SEPARATOR);
    if values().all(|value| whole_as_float(value).is_none()) {
        return id.into();
    }
    let plain = |value: &[u8]| whole_as_float(value).map_or_else(|| value.to_vec(), |number| number.to_string().into());
    values().map(plain).collect_vec().join(&KEY_SEPARATOR).into()
}

/// The whole number that `value` is, if it is written as a float: `1.0`, or R's `1e+05`.
fn whole_as_float(value: &[u8]) -> Option<i64> {
    match value.iter().rfind(|byte| b".+".contains(byte))? {
        b'.' => plain_whole(value),
        _ => coordinate(str::from_utf8(value).ok().filter(|value| !value.starts_with('+'))?).ok(),
    }
}

/// Splits a comma list of column names. A name that has a comma is in double quotes, as in CSV.
pub fn split_names(list: &str) -> Result<Vec<String>> {
    let row = super::row::CsvRow::of_line(list.as_bytes(), b',')?;
    Ok((0..row.len().max(1)).map(|index| row.cell(index).text().into_owned()).collect())
}
