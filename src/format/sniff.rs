//! Tells the formats apart by their content.

use super::input::Input;
use super::{mistaken, snapshot, table};
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::text::trim_start;

/// How far to look for the first line that is not a comment. Past that, it is a tile list.
const MOST_COMMENT_BYTES: usize = 16 << 20;

/// How much of that line decides.
const DECIDING_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detected {
    TileList,
    Table(table::Heading),
    Rle,
    Snapshot,
}

pub(super) fn format_of(input: &mut Input<'_>) -> Result<Detected> {
    if snapshot::starts(input.head()) {
        return Ok(Detected::Snapshot);
    }
    loop {
        let head = input.head();
        let (content, has_rle_comment) = skip_comments(head);
        if content.len() >= DECIDING_BYTES || input.is_whole() || head.len() >= MOST_COMMENT_BYTES {
            let deciding = &content[..content.len().min(DECIDING_BYTES)];
            let is_rle = if content.is_empty() { has_rle_comment } else { is_rle(deciding) };
            let (at, mistaken) = match mistaken::by_start(head) {
                Some(what) => (0, Some(what)),
                None if is_rle => return Ok(Detected::Rle),
                None if content.is_empty() => (0, mistaken::by_comments(head)),
                None if let Some(header) = table::find_header(head)? => return Ok(Detected::Table(header)),
                None => (head.len() - content.len(), mistaken::by_text(content)),
            };
            let refuse =
                |what: &str| Error::new(ErrorKind::Input, format!("this is {what}")).at(Spot::within(head, at));
            return mistaken.map(refuse).map_or(Ok(Detected::TileList), Err);
        }
        input.look_further(input.head().len())?;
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
    let line = text.split(|byte| b"\r\n!".contains(byte)).next().unwrap_or_default().trim_ascii_end();
    let has_header = matches!(line, [b'x' | b'X', after @ ..] if trim_start(after).starts_with(b"="));
    has_header
        || line.iter().all(|byte| b"0123456789bo.A$".contains(byte)) && line.iter().any(|byte| b"o$".contains(byte))
}
