//! Tells the formats apart by their content.

use super::input::Input;
use super::{Format, snapshot};
use crate::error::{Error, ErrorKind, Result, Spot};

/// How far to look for the first line that is not a comment. Past that, it is a tile list.
const MOST_COMMENT_BYTES: usize = 16 << 20;

/// How much of that line decides.
const DECIDING_BYTES: usize = 256;

const OTHER_FORMATS: [(&[u8], &str); 9] = [
    (b"[M2]", "a macrocell file, which is not supported; save the pattern from Golly as RLE"),
    (b"#Life 1.0", "a Life 1.05 or 1.06 file, which is not supported; save the pattern from Golly as RLE"),
    (b"PK\x03\x04", "a binary file (a zip archive or an Office document); save the list as plain text"),
    (b"\xfd7zXZ", "a binary file (xz); unpack it first, or use gzip or zstd"),
    (b"BZh", "a binary file (bzip2); unpack it first, or use gzip or zstd"),
    (b"\0GITCRYPT", "an encrypted file (git-crypt); unlock it first"),
    (b"Salted__", "an encrypted file (OpenSSL); decrypt it first"),
    (b"age-encryption.org", "an encrypted file (age); decrypt it first"),
    (b"-----BEGIN ", "an encrypted file; decrypt it first"),
];

pub(super) fn format_of(input: &mut Input<'_>) -> Result<Format> {
    let head = input.head();
    if snapshot::starts(head) {
        return Ok(Format::Snapshot);
    }
    if let Some((_, what)) = OTHER_FORMATS.iter().find(|(start, _)| head.starts_with(start)) {
        return Err(Error::new(ErrorKind::Input, format!("this is {what}")).at(Spot::new(1, 1, head, 0)));
    }
    loop {
        let (content, has_rle_comment) = skip_comments(input.head());
        if content.len() >= DECIDING_BYTES || input.is_whole() || input.head().len() >= MOST_COMMENT_BYTES {
            let is_rle = if content.is_empty() {
                has_rle_comment
            } else {
                is_rle(&content[..content.len().min(DECIDING_BYTES)])
            };
            return Ok(if is_rle { Format::Rle } else { Format::TileList });
        }
        input.look_further(input.head().len())?;
    }
}

/// The text from its first real character on, and whether a comment before that was Golly's.
fn skip_comments(mut text: &[u8]) -> (&[u8], bool) {
    let mut has_rle_comment = false;
    loop {
        text = skip_blanks(text);
        if !text.starts_with(b"#") {
            return (text, has_rle_comment);
        }
        has_rle_comment |= text.starts_with(b"#CXRLE");
        text = &text[memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())..];
    }
}

fn is_rle(text: &[u8]) -> bool {
    let line = text.split(|byte| b"\r\n!".contains(byte)).next().unwrap_or_default().trim_ascii_end();
    let has_header = matches!(line, [b'x' | b'X', rest @ ..] if skip_blanks(rest).starts_with(b"="));
    has_header
        || line.iter().all(|byte| b"0123456789bo.A$".contains(byte)) && line.iter().any(|byte| b"o$".contains(byte))
}

/// Skips white space, no-break spaces included.
fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| byte.is_ascii_whitespace() || byte == 0xc2 || byte == 0xa0).count()..]
}
