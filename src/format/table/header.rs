//! Finds a table's header, below any title.

use std::cmp::Reverse;

use itertools::Itertools;

use super::boxes::in_ascii;
use super::cell::folded;
use super::line::{is_border, is_comment, is_line_end};
use super::number::is_number;
use super::row::{CsvRow, SPACES};
use super::schema::TileColumns;
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::format::list::end_of_walk;
use crate::text::trim_start;

/// For a table of one column, whose walks may have separators in them.
const NO_DELIMITER: u8 = 0x1f;

/// A header starts within this many bytes of the first line that is no comment.
const MAX_TITLE_BYTES: usize = 32 << 10;

/// The longest header line. This bounds the memory for trying each delimiter on it.
const MAX_HEADER_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::format) struct Heading {
    /// Where its line starts.
    pub(super) offset: usize,
    pub(super) delimiter: u8,
    /// Whether each row starts with a cell that the header has none for, as R's `write.table` has it.
    pub(super) has_row_names: bool,
    /// Whether it was drawn with Unicode's lines, and is now read in ASCII.
    pub(in crate::format) is_boxed: bool,
}

pub(in crate::format) enum Search {
    Found(Heading),
    /// It is drawn with Unicode's lines, and must be read [in ASCII](super::InAscii).
    Boxed,
    NoTable,
    /// The text ends within a line that could be the header.
    NeedsMore,
}

fn before_comment(line: &[u8]) -> &[u8] {
    &line[..memchr::memchr(b'#', line).unwrap_or(line.len())]
}

fn is_filler(byte: &u8) -> bool {
    !byte.is_ascii_graphic() || b",;'\"".contains(byte)
}

fn is_blank(text: &[u8]) -> bool {
    text.iter().all(is_filler)
}

fn is_walk(text: &[u8]) -> bool {
    !is_blank(text) && text.iter().all(|byte| b"ewnsEWNS".contains(byte) || is_filler(byte))
}

/// Whether a line that has only the letters of steps could be a title, such as `News` or `NW`.
fn could_be_title(line: &[u8]) -> bool {
    line.iter().any(u8::is_ascii_uppercase) || end_of_walk(line).is_err()
}

fn is_boxed_header(line: &[u8]) -> bool {
    let is_header = |(delimiter, names): (u8, Vec<String>)| delimiter == b'|' && TileColumns::among(&names).is_some();
    !line.is_ascii()
        && !line.contains(&b'|')
        && split_names(&in_ascii(start_of(line)).collect_vec()).is_ok_and(is_header)
}

/// The header of the text that starts with `head`, if it is a table and no list. `is_all` says that no more
/// of the text can be had.
pub(in crate::format) fn find_header(head: &[u8], is_all: bool) -> Result<Search> {
    let mut lines = head
        .split(|&byte| is_line_end(byte))
        .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)))
        .filter(|(_, line)| !is_blank(line));
    let all_lines = lines.clone();
    let is_uncommented = |(_, line): &(usize, &[u8])| !is_blank(before_comment(line));
    let Some((start, first_line)) = all_lines.clone().find(is_uncommented) else { return Ok(Search::NoTable) };
    let starts_with_steps = is_walk(before_comment(first_line));
    if starts_with_steps && !could_be_title(before_comment(first_line)) {
        return Ok(Search::NoTable);
    }

    while let Some((offset, line)) = lines.next() {
        // In a list, what looks like a header is a comment.
        if starts_with_steps && (offset == start || !is_uncommented(&(offset, line))) {
            continue;
        }
        // A header further down would turn these tiles into a title.
        if offset > start + MAX_TITLE_BYTES || is_walk(before_comment(line)) || line.contains(&0) {
            break;
        }
        if offset + line.len() == head.len() && !is_all {
            return Ok(Search::NeedsMore);
        }
        if !is_comment(line) && is_boxed_header(line) {
            return Ok(Search::Boxed);
        }
        let next_row = || {
            lines
                .clone()
                .filter(|(_, line)| !is_border(line))
                .find(is_uncommented)
                .map_or(&[][..], |(_, line)| start_of(line))
        };
        let placed = |offset: usize, error: Error| error.at(Spot::within(head, offset));
        let Some((heading, tile)) = read_header(offset, start_of(line), next_row).map_err(|it| placed(offset, it))?
        else {
            continue;
        };
        if line.len() > MAX_HEADER_BYTES {
            return Err(placed(offset, invalid("this header is longer than 1 MiB")));
        }
        let has_tile = |row: CsvRow| tile.tile(|index| row.cell(index)).is_ok();
        let is_row =
            |line: &[u8]| !is_comment(line) && CsvRow::of_line(start_of(line), heading.delimiter).is_ok_and(has_tile);
        if let Some((above, _)) = all_lines.take_while(|&(above, _)| above < offset).find(|(_, line)| is_row(line)) {
            let cause =
                "this row stands above the header, as when a table is sorted with it; move the header to the top";
            return Err(placed(above, invalid(cause)));
        }
        return Ok(Search::Found(heading));
    }
    Ok(Search::NoTable)
}

fn start_of(line: &[u8]) -> &[u8] {
    &line[..line.len().min(MAX_HEADER_BYTES)]
}

fn invalid(cause: &str) -> Error {
    Error::new(ErrorKind::Input, cause)
}

/// What the `line` at `offset` says, if it is a header. Fails where it is meant as one, or shows that there is none.
fn read_header<'a>(
    offset: usize,
    line: &[u8],
    next_row: impl Fn() -> &'a [u8],
) -> Result<Option<(Heading, TileColumns)>> {
    let (delimiter, mut names) = split_names(line)?;
    let starts_with_hash = trim_start(line).starts_with(b"#");
    let Some(tile) = TileColumns::among(&names) else {
        return match why_no_table(&names) {
            Some(cause) if !starts_with_hash => Err(invalid(cause)),
            _ => Ok(None),
        };
    };
    // The header of one column does not show its delimiter.
    let delimiters = if delimiter == NO_DELIMITER { &b" \t,;"[..] } else { &[delimiter] };
    if line.starts_with(b"\"")
        && let Some(&delimiter) = delimiters.iter().find(|&&it| has_row_name(next_row(), it, &names, tile))
    {
        names.insert(0, String::new());
        return Ok(TileColumns::among(&names)
            .map(|tile| (Heading { offset, delimiter, has_row_names: true, is_boxed: false }, tile)));
    }
    // numpy writes its header as a comment, and with spaces. So can anyone write a remark.
    if (starts_with_hash && !names[0].is_empty() || delimiter == SPACES) && !next_row().is_empty() {
        let Ok(row) = CsvRow::of_line(next_row(), delimiter) else { return Ok(None) };
        let fits = match tile {
            TileColumns::Coordinates { q, .. } => is_number(&row.cell(q).text()),
            TileColumns::Walk(walk) => is_walk(row.bytes(walk)),
        };
        if !fits || delimiter == SPACES && row.len() != names.len() {
            return Ok(None);
        }
    }
    Ok(Some((Heading { offset, delimiter, has_row_names: false, is_boxed: false }, tile)))
}

/// What is wrong with the `names` of a line that has no tile's columns, unless it can be a title.
fn why_no_table(names: &[String]) -> Option<&'static str> {
    if has(names, "x") && has(names, "y") {
        Some("`x` and `y` could be any of several coordinate systems; name the columns `q` and `r` if they are axial")
    } else if (has(names, "q") || has(names, "r")) && names.len() > 1 {
        Some("this header has only one of the columns `q` and `r`")
    } else if are_numbers(names) {
        Some("these are bare numbers without a header; put `q,r` above them if they are axial coordinates")
    } else {
        None
    }
}

/// Whether the first row's `line` starts as R writes it: with its number, in quotes, in a cell that has no name.
fn has_row_name(line: &[u8], delimiter: u8, names: &[String], tile: TileColumns) -> bool {
    let is_numbered = |row: CsvRow| row.len() == names.len() + 1 && row.cell(0).whole().is_ok();
    // R quotes no other number. Where all are quoted, the cell too many could be the last.
    let has_bare_number =
        || line.split(|&byte| byte == delimiter).any(|cell| is_number(&String::from_utf8_lossy(cell)));
    line.starts_with(b"\"")
        && CsvRow::of_line(line, delimiter).is_ok_and(is_numbered)
        && (matches!(tile, TileColumns::Walk(_)) || has_bare_number())
}

fn has(names: &[String], wanted: &str) -> bool {
    names.iter().any(|name| name == wanted)
}

/// The delimiter that gives most cells, and those [folded]. There is at least one.
fn split_names(line: &[u8]) -> Result<(u8, Vec<String>)> {
    let split = |delimiter: u8| -> Result<_> {
        let names = CsvRow::of_line(line, delimiter)?.names();
        Ok((delimiter, names.iter().map(|name| folded(name)).pad_using(1, |_| String::new()).collect_vec()))
    };
    // A name that is no use to us may hold any number of the other delimiters.
    let is_known = |names: &[String]| ["q", "r", "walk"].iter().any(|wanted| has(names, wanted));
    let delimiters = b",;\t|".iter().copied().filter(|delimiter| line.contains(delimiter)).chain([NO_DELIMITER]);
    let choices: Vec<_> = delimiters.map(split).try_collect()?;
    let best = choices.into_iter().min_by_key(|(_, names)| Reverse((is_known(names), names.len()))).unwrap_or_default();
    let by_spaces = (!is_known(&best.1) && line.contains(&SPACES)).then(|| split(SPACES).ok()).flatten();
    // A title may have the word `walk`, but not with quotes round each word.
    let is_header =
        |names: &[String]| has(names, "q") && has(names, "r") || has(names, "walk") && line.starts_with(b"\"");
    Ok(by_spaces.filter(|(_, names)| is_header(names)).unwrap_or(best))
}

fn are_numbers(cells: &[String]) -> bool {
    let words = cells.iter().flat_map(|cell| cell.split([' ', '(', ')', '[', ']'])).filter(|word| !word.is_empty());
    words.clone().count() > 1 && words.into_iter().all(is_number)
}
