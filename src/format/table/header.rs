//! Finds a table's header, below any title.

use itertools::Itertools;

use super::number::is_number;
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::text::decode;

/// For a table of one column, whose walks may have separators in them.
const NO_DELIMITER: u8 = 0x1f;

/// A longer line is not taken for a header.
const LONGEST_LINE: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Columns {
    Coordinates { q: usize, r: usize },
    Walk(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::format) struct Heading {
    /// Where its line starts.
    pub(super) offset: usize,
    pub(super) delimiter: u8,
    pub(super) columns: Columns,
}

pub(super) fn reader<R: std::io::Read>(delimiter: u8, input: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(input)
}

/// A cell without the spaces around it, and without quotes that such spaces hid from the reader.
pub(super) fn trimmed(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).map_or(cell, str::trim)
}

/// The header of the text that starts with `head`, if it is a table and no list.
pub(in crate::format) fn find_header(head: &[u8]) -> Result<Option<Heading>> {
    let lines = head
        .split(|byte| b"\r\n".contains(byte))
        .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)));
    let before_comment = |line: &[u8]| line[..memchr::memchr(b'#', line).unwrap_or(line.len())].to_ascii_lowercase();
    let is_blank = |text: &[u8]| text.iter().all(|byte| !byte.is_ascii_graphic() || b",;'\"".contains(byte));
    let first = lines
        .clone()
        .map(|(_, line)| before_comment(&line[..line.len().min(LONGEST_LINE)]))
        .find(|text| !is_blank(text));
    let is_walk = |text: &[u8]| !is_blank(text) && text.iter().all(|byte| b"ewns".contains(byte) || is_blank(&[*byte]));
    // Any header is then in a comment of a list.
    let Some(first) = first.filter(|first| !is_walk(first)) else { return Ok(None) };

    for (offset, line) in lines.filter(|(_, line)| !is_blank(line)) {
        // A header further down would turn these tiles into a title.
        if line.len() > LONGEST_LINE || is_walk(&before_comment(line)) {
            break;
        }
        // numpy writes its header as a comment.
        if is_blank(&before_comment(line)) && !first.iter().any(u8::is_ascii_digit) {
            continue;
        }
        let refuse = |cause: &str| Err(Error::new(ErrorKind::Input, cause).at(Spot::within(head, offset)));
        let (delimiter, names) = cells(line);
        let place = |name: &str| names.iter().position(|cell| cell == name.as_bytes());
        let columns = match (place("q"), place("r"), place("walk")) {
            (Some(q), Some(r), _) => Columns::Coordinates { q, r },
            (_, _, Some(walk)) => Columns::Walk(walk),
            _ if place("x").and(place("y")).is_some() => {
                return refuse(
                    "`x` and `y` could be any of several coordinate systems; name the columns `q` and `r` if they are axial",
                );
            }
            (Some(_), None, _) | (None, Some(_), _) if names.len() > 1 => {
                return refuse("this header has only one of the columns `q` and `r`");
            }
            _ if are_numbers(&names) => {
                return refuse(
                    "these are bare numbers without a header; put `q,r` above them if they are axial coordinates",
                );
            }
            _ if names.len() == 1 && words(line) == [b"q", b"r"] => {
                return refuse("spaces separate these columns; expected commas, semicolons or tabs");
            }
            _ => continue,
        };
        let used: &[&str] = if matches!(columns, Columns::Walk(_)) { &["walk"] } else { &["q", "r"] };
        if let Some(name) = used.iter().find(|name| names.iter().filter(|cell| *cell == name.as_bytes()).count() > 1) {
            return refuse(&format!("two columns are named `{name}`"));
        }
        return Ok(Some(Heading { offset, delimiter, columns }));
    }
    Ok(None)
}

/// The delimiter that gives most cells, and those in lower case.
fn cells(line: &[u8]) -> (u8, Vec<Vec<u8>>) {
    let name = |cell: &[u8]| {
        let cell = decode(cell);
        trimmed(trimmed(&cell).strip_prefix('#').unwrap_or(&cell)).to_ascii_lowercase().into_bytes()
    };
    let split = |delimiter: u8| {
        let record = reader(delimiter, line).byte_records().next().and_then(|record| record.ok()).unwrap_or_default();
        (delimiter, record.iter().map(name).collect_vec())
    };
    // A name that is no use to us may hold any number of the other delimiters.
    let is_known = |names: &[Vec<u8>]| names.iter().any(|name| matches!(&name[..], b"q" | b"r" | b"walk"));
    let choices = b",;\t".iter().copied().filter(|delimiter| line.contains(delimiter)).chain([NO_DELIMITER]).map(split);
    choices.min_by_key(|(_, names)| std::cmp::Reverse((is_known(names), names.len()))).unwrap_or_default()
}

fn words(text: &[u8]) -> Vec<&[u8]> {
    text.split(|byte| b" ()[]".contains(byte)).filter(|word| !word.is_empty()).collect()
}

fn are_numbers(cells: &[Vec<u8>]) -> bool {
    let words = cells.iter().flat_map(|cell| words(cell)).collect_vec();
    words.len() > 1 && words.into_iter().all(is_number)
}
