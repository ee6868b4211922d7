//! Users' bytes as text: single characters for the parsers, and escapes for messages.

use std::fmt::Write;
use std::path::Path;

/// The character that `text` starts with, unless that is not UTF-8.
pub(crate) fn first_character(text: &[u8]) -> Option<char> {
    text[..text.len().min(char::MAX_LEN_UTF8)].utf8_chunks().next()?.valid().chars().next()
}

/// Where to cut a stream's `chunk` so that no character is split: before its last one, if that is not ASCII.
pub(crate) fn end_of_whole_characters(chunk: &[u8]) -> usize {
    let last_bytes = chunk.len().saturating_sub(char::MAX_LEN_UTF8).max(1)..chunk.len();
    last_bytes.rev().take_while(|&at| !chunk[at].is_ascii()).find(|&at| chunk[at] >= 0xc0).unwrap_or(chunk.len())
}

/// `text` without the white space at its start.
pub(crate) fn trim_start(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_start();
        if text.first().is_none_or(u8::is_ascii) {
            return text;
        }
        match first_character(text) {
            Some(space) if space.is_whitespace() => text = &text[space.len_utf8()..],
            _ => return text,
        }
    }
}

/// Spells control characters and bytes that are not UTF-8 as `\xNN`, and characters that reorder
/// or break a line as `\u{N}`, except for those that `keep` accepts.
///
/// ```
/// assert_eq!(hexfloor::escape(b"a\x1b[2J\xff\n", |c| c == '\n'), "a\\x1b[2J\\xff\n");
/// ```
pub fn escape(bytes: &[u8], keep: impl Fn(char) -> bool) -> String {
    let mut text = String::with_capacity(bytes.len());
    // Writing to a String cannot fail.
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if keep(c) || !is_unsafe(c) {
                text.push(c);
            } else if c.is_ascii() {
                let _ = write!(text, "\\x{:02x}", c as u32);
            } else {
                let _ = write!(text, "{}", c.escape_unicode());
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// As [`escape`], but so that no two paths look alike: a backslash that could be taken for the
/// start of an escape is spelt `\x5c`.
///
/// ```
/// assert_eq!(hexfloor::escape_path(r"a\b\xe9".as_ref(), |_| false), r"a\b\x5cxe9");
/// ```
pub fn escape_path(path: &Path, keep: impl Fn(char) -> bool) -> String {
    let mut pieces = path.as_os_str().as_encoded_bytes().split(|&byte| byte == b'\\');
    let first = escape(pieces.next().unwrap_or_default(), &keep);
    pieces.fold(first, |text, piece| {
        let is_doubtful =
            matches!(piece, [b'u', b'{', ..] | [b'x', b'0'..=b'9' | b'a'..=b'f', b'0'..=b'9' | b'a'..=b'f', ..]);
        text + if is_doubtful { r"\x5c" } else { r"\" } + &escape(piece, &keep)
    })
}

fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// The bytes as one harmless line.
pub(crate) fn printable(bytes: impl AsRef<[u8]>) -> String {
    escape(bytes.as_ref(), |_| false)
}

pub(crate) fn printable_path(path: &Path) -> String {
    escape_path(path, |_| false)
}

/// The start of `text` in backticks, for a message.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    const MAX_BYTES: usize = 48;
    let text = text.as_ref();
    let end = if text.len() > MAX_BYTES { end_of_whole_characters(&text[..MAX_BYTES]) } else { text.len() };
    let more = if end < text.len() { "..." } else { "" };
    format!("`{}{more}`", printable(&text[..end]))
}

/// Joining two files leaves the second one's byte order mark at the start of a line.
pub(crate) fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}
