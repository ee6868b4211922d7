//! Tells the formats apart by their content.

use super::stream::{ByteStream, LOOK_BYTES};
use super::table::Search;
use super::{mistaken, rle, snapshot, table};
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::text::trim_start;

/// How far to look for the first line that is not a comment, and for the end of a table's header.
const MAX_HEAD_BYTES: usize = 16 << 20;

/// How much of that line decides.
const DECIDING_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detected {
    TileList,
    /// There are too many comments to see what follows, so only a tile list can.
    LongComments,
    Table(table::Heading),
    Rle,
    Snapshot,
}

pub(super) fn format_of(input: &mut ByteStream<'_>) -> Result<Detected> {
    if snapshot::starts(input.head()) {
        return Ok(Detected::Snapshot);
    }
    loop {
        if let Some(format) = decide(input)? {
            return Ok(format);
        }
        input.look_further(input.head().len())?;
    }
}

/// `None` if that takes more of the input. A table in a box of Unicode's lines is read in ASCII from then on.
fn decide(input: &mut ByteStream<'_>) -> Result<Option<Detected>> {
    let head = input.head();
    let refuse =
        |what: &str, at: usize| Error::new(ErrorKind::Input, format!("this is {what}")).at(Spot::within(head, at));
    if let Some(what) = mistaken::by_start(head, input.is_piped()) {
        return Err(refuse(&what, 0));
    }
    let (content, has_rle_comment) = skip_comments(head);
    let is_all = input.is_whole() || head.len() >= MAX_HEAD_BYTES;
    if content.len() < DECIDING_BYTES && !is_all {
        return Ok(None);
    }
    if content.is_empty() {
        return match mistaken::by_comments(head) {
            _ if has_rle_comment => Ok(Some(Detected::Rle)),
            Some(what) => Err(refuse(what, 0)),
            None => Ok(Some(if input.is_whole() { Detected::TileList } else { Detected::LongComments })),
        };
    }
    if is_rle(&content[..content.len().min(DECIDING_BYTES)]) {
        return Ok(Some(Detected::Rle));
    }
    let search = table::find_header(head, is_all);
    // A table's title may start with a bracket too.
    if let (Some(what), Ok(Search::NoTable) | Err(_)) = (mistaken::by_brackets(content), &search) {
        return Err(refuse(what, head.len() - content.len()));
    }
    match search? {
        Search::Found(header) => Ok(Some(Detected::Table(header))),
        Search::Boxed => {
            let boxed = std::mem::replace(input, ByteStream::raw(std::io::empty(), 1)?);
            *input = ByteStream::raw(table::InAscii(boxed), LOOK_BYTES)?;
            Ok(Some(match format_of(input)? {
                Detected::Table(mut heading) => {
                    heading.is_boxed = true;
                    Detected::Table(heading)
                }
                other => other,
            }))
        }
        Search::NeedsMore => Ok(None),
        Search::NoTable => match mistaken::by_text(content) {
            Some(what) => Err(refuse(what, head.len() - content.len())),
            None => Ok(Some(Detected::TileList)),
        },
    }
}

/// Says why a text after [`Detected::LongComments`] was taken for a list, if it is none.
pub(super) fn name_the_limit(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Input => error.with_hint("an RLE or a table can have at most 16 MiB of comments above its header"),
        _ => error,
    }
}

/// The text from its first real character on, and whether a comment before that was Golly's.
fn skip_comments(mut text: &[u8]) -> (&[u8], bool) {
    let mut has_rle_comment = false;
    loop {
        text = trim_start(text);
        if !text.starts_with(b"#") {
            return (text, has_rle_comment);
        }
        has_rle_comment |= text.starts_with(b"#CXRLE");
        text = &text[memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())..];
    }
}

fn is_rle(text: &[u8]) -> bool {
    let line = text.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
    rle::starts_header(line) || rle::is_runs(line)
}
