//! Finds a table's header, below any title.

use std::cmp::Reverse;

use itertools::Itertools;

use super::number::is_number;
use super::row::{Columns, SPACES, cells_of, names_in, starts_as_comment, tile, trimmed};
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::text::decode;

/// For a table of one column, whose walks may have separators in them.
const NO_DELIMITER: u8 = 0x1f;

/// A header starts within this many bytes of the first line that is no comment.
const LONGEST_TITLE: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::format) struct Heading {
    /// Where its line starts.
    pub(super) offset: usize,
    pub(super) delimiter: u8,
    pub(super) columns: Columns,
}

pub(in crate::format) enum Search {
    Found(Heading),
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

/// The header of the text that starts with `head`, if it is a table and no list. `is_all` says that no more
/// of the text can be had.
pub(in crate::format) fn find_header(head: &[u8], is_all: bool) -> Result<Search> {
    let mut lines = head
        .split(|byte| b"\r\n".contains(byte))
        .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)))
        .filter(|(_, line)| !is_blank(line));
    let all_lines = lines.clone();
    let is_uncommented = |(_, line): &(usize, &[u8])| !is_blank(before_comment(line));
    // If the first is a walk, any header is in a comment of a list.
    let Some((start, _)) = all_lines.clone().find(is_uncommented).filter(|(_, line)| !is_walk(before_comment(line)))
    else {
        return Ok(Search::NoTable);
    };

    while let Some((offset, line)) = lines.next() {
        // A header further down would turn these tiles into a title.
        if offset > start + LONGEST_TITLE || is_walk(before_comment(line)) || line.contains(&0) {
            break;
        }
        if offset + line.len() == head.len() && !is_all {
            return Ok(Search::NeedsMore);
        }
        let next_row = || lines.clone().find(is_uncommented).map_or(&[][..], |(_, line)| line);
        let refuse = |offset: usize, cause: &str| Error::new(ErrorKind::Input, cause).at(Spot::within(head, offset));
        let Some((delimiter, columns, width)) = read_header(line, next_row).map_err(|cause| refuse(offset, &cause))?
        else {
            continue;
        };
        let is_row = |line: &[u8]| {
            !starts_as_comment(line)
                && matches!(tile(&cells_of(line, delimiter), columns, width, delimiter), Ok(Some(_)))
        };
        if let Some((above, _)) = all_lines.take_while(|&(above, _)| above < offset).find(|(_, line)| is_row(line)) {
            let cause =
                "this row stands above the header, as when a table is sorted with it; move the header to the top";
            return Err(refuse(above, cause));
        }
        return Ok(Search::Found(Heading { offset, delimiter, columns }));
    }
    Ok(Search::NoTable)
}

/// The delimiter, the columns and how many there are, if `line` is a header. Fails where it is meant as one,
/// or shows that there is none.
fn read_header<'a>(
    line: &[u8],
    next_row: impl Fn() -> &'a [u8],
) -> std::result::Result<Option<(u8, Columns, usize)>, String> {
    let (delimiter, names) = split_names(line);
    let place = |name: &str| names.iter().position(|cell| cell == name);
    let is_comment = starts_as_comment(line) && !names[0].is_empty();
    let columns = match (place("q"), place("r"), place("walk")) {
        (Some(q), Some(r), _) => Columns::Coordinates { q, r },
        (_, _, Some(walk)) => Columns::Walk(walk),
        _ if starts_as_comment(line) => return Ok(None),
        _ if place("x").and(place("y")).is_some() => {
            return Err(
                "`x` and `y` could be any of several coordinate systems; name the columns `q` and `r` if they \
                        are axial"
                    .to_owned(),
            );
        }
        (Some(_), None, _) | (None, Some(_), _) if names.len() > 1 => {
            return Err("this header has only one of the columns `q` and `r`".to_owned());
        }
        _ if are_numbers(&names) => {
            return Err("these are bare numbers without a header; put `q,r` above them if they are axial coordinates"
                .to_owned());
        }
        _ => return Ok(None),
    };
    // numpy writes its header as a comment, and with spaces. So can anyone write a remark.
    if is_comment || delimiter == SPACES {
        let row = cells_of(next_row(), delimiter);
        let fits = match columns {
            Columns::Coordinates { q, .. } => row.get(q).is_some_and(|cell| is_number(trimmed(&decode(cell)))),
            Columns::Walk(walk) => row.get(walk).is_some_and(is_walk),
        };
        if !fits && !row.is_empty() || delimiter == SPACES && !row.is_empty() && row.len() != names.len() {
            return Ok(None);
        }
    }
    let is_twice = |&(index, name): &(usize, &String)| columns.has(index) && names[index + 1..].contains(name);
    if let Some((_, name)) = names.iter().enumerate().find(is_twice) {
        return Err(format!("two columns are named `{name}`"));
    }
    Ok(Some((delimiter, columns, names.len())))
}

/// The delimiter that gives most cells, and those in lower case. There is at least one.
fn split_names(line: &[u8]) -> (u8, Vec<String>) {
    let split = |delimiter: u8| {
        let names = names_in(&cells_of(line, delimiter), delimiter);
        (delimiter, names.iter().map(|name| name.to_ascii_lowercase()).pad_using(1, |_| String::new()).collect_vec())
    };
    let has = |names: &[String], wanted: &str| names.iter().any(|name| name == wanted);
    // A name that is no use to us may hold any number of the other delimiters.
    let is_known = |names: &[String]| ["q", "r", "walk"].iter().any(|wanted| has(names, wanted));
    let choices =
        b",;\t|".iter().copied().filter(|delimiter| line.contains(delimiter)).chain([NO_DELIMITER]).map(split);
    let best = choices.min_by_key(|(_, names)| Reverse((is_known(names), names.len()))).unwrap_or_default();
    let by_spaces = (!is_known(&best.1) && line.contains(&SPACES)).then(|| split(SPACES));
    by_spaces.filter(|(_, names)| has(names, "q") && has(names, "r")).unwrap_or(best)
}

fn are_numbers(cells: &[String]) -> bool {
    let words = cells.iter().flat_map(|cell| cell.split([' ', '(', ')', '[', ']'])).filter(|word| !word.is_empty());
    let words = words.collect_vec();
    words.len() > 1 && words.into_iter().all(is_number)
}
