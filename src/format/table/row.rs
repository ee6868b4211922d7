//! What one row of a table says.

use std::borrow::Cow;

use csv::ByteRecord;

use super::number::coordinate;
use crate::geometry::Hex;
use crate::text::{decode, quoted, trim_start};

/// As a delimiter, it stands for any number of spaces.
pub(super) const SPACES: u8 = b' ';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Columns {
    Coordinates { q: usize, r: usize },
    Walk(usize),
}

impl Columns {
    pub fn has(self, index: usize) -> bool {
        match self {
            Columns::Coordinates { q, r } => index == q || index == r,
            Columns::Walk(walk) => index == walk,
        }
    }
}

/// What a table's header says of its rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Schema {
    pub delimiter: u8,
    pub columns: Columns,
    /// The cells of the header.
    pub width: usize,
    /// The column that names each row's floor, if the table is grouped.
    pub id: Option<usize>,
}

impl Schema {
    pub fn uses(self, index: usize) -> bool {
        self.columns.has(index) || self.id == Some(index)
    }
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

pub(super) fn reader<R: std::io::Read>(delimiter: u8, input: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(input)
}

/// The cells of a single line.
pub(super) fn cells_of(line: &[u8], delimiter: u8) -> ByteRecord {
    let mut row = reader(delimiter, line).byte_records().next().and_then(Result::ok).unwrap_or_default();
    join_spaces(&mut row, delimiter);
    row
}

/// The csv crate finds an empty cell between any two spaces.
pub(super) fn join_spaces(row: &mut ByteRecord, delimiter: u8) {
    if delimiter == SPACES {
        *row = row.iter().filter(|cell| !cell.is_empty()).collect();
    }
}

/// A cell without the spaces around it, and without quotes that such spaces hid from the reader.
pub(super) fn trimmed(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).map_or(cell, str::trim)
}

/// The name that `cell` gives a floor.
pub(super) fn id_in(cell: &[u8]) -> Cow<'_, str> {
    match decode(cell) {
        Cow::Borrowed(text) => trimmed(text).into(),
        Cow::Owned(text) => trimmed(&text).to_owned().into(),
    }
}

/// The columns' names, without the `#` that numpy puts before them.
pub(super) fn names_in(header: &ByteRecord, delimiter: u8) -> Vec<String> {
    let name = |cell: &[u8]| {
        let cell = decode(cell);
        trimmed(trimmed(&cell).strip_prefix('#').unwrap_or(&cell)).to_owned()
    };
    header.iter().map(name).filter(|name| delimiter != SPACES || !name.is_empty()).collect()
}

pub(super) fn starts_as_comment(text: &[u8]) -> bool {
    trim_start(text).starts_with(b"#")
}

/// What spreadsheets write in the place of a value that they could not work out.
const SPREADSHEET_ERRORS: [&str; 10] =
    ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"];

/// Whether a `row` that starts with `#` and is not valid is no comment either, so that skipping it would lose a
/// tile. It then starts with a spreadsheet's error, or with an id such as `#5`.
pub(super) fn is_meant_as_row(row: &ByteRecord, schema: Schema) -> bool {
    let first = id_in(row.get(0).unwrap_or_default());
    let is_id = schema.id == Some(0) && row.len() == schema.width && !first.contains(char::is_whitespace);
    is_id || SPREADSHEET_ERRORS.contains(&&*first)
}

/// The tile that a row flips, unless it is empty. The header has `width` cells.
pub(super) fn tile(row: &ByteRecord, columns: Columns, width: usize, delimiter: u8) -> Result<Option<Hex>, BadCell> {
    let cell = |index: usize| decode(row.get(index).unwrap_or_default());
    if let Some(index) = (width..row.len()).find(|&index| !trimmed(&cell(index)).is_empty()) {
        let cause = "this row has more cells than the header; a cell with a delimiter in it needs quotes";
        return Err(BadCell::new(index, cause));
    }
    if delimiter == SPACES && (1..width).contains(&row.len()) {
        return Err(BadCell::new(0, "this row has fewer cells than the header, and spaces do not show which it lacks"));
    }
    match columns {
        Columns::Walk(index) => match trimmed(&cell(index)) {
            "" => Ok(None),
            text => Hex::from_walk(text).map(Some).map_err(|error| {
                let within = error.line_and_column().map_or(0, |(_, column)| column - 1);
                BadCell { index, within, cause: error.message().to_owned() }
            }),
        },
        Columns::Coordinates { q, r } => {
            let number = |text: &str, index: usize, name: char| match text {
                "" => Err(BadCell::new(index, format!("this row is half empty: it has no `{name}`"))),
                _ => coordinate(text)
                    .map_err(|reason| BadCell::new(index, format!("the `{name}` of {} {reason}", quoted(text)))),
            };
            match (trimmed(&cell(q)), trimmed(&cell(r))) {
                ("", "") => Ok(None),
                (q_text, r_text) => Ok(Some(Hex::new(number(q_text, q, 'q')?, number(r_text, r, 'r')?))),
            }
        }
    }
}
