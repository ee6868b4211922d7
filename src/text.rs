//! Users' bytes as text that is safe to show.

use std::fmt::Write;
use std::path::Path;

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
    let mut parts = path.as_os_str().as_encoded_bytes().split(|&byte| byte == b'\\');
    let first = escape(parts.next().unwrap_or_default(), &keep);
    parts.fold(first, |text, part| {
        let is_doubtful =
            matches!(part, [b'u', b'{', ..] | [b'x', b'0'..=b'9' | b'a'..=b'f', b'0'..=b'9' | b'a'..=b'f', ..]);
        text + if is_doubtful { r"\x5c" } else { r"\" } + &escape(part, &keep)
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
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 48;
    let end = text.floor_char_boundary(LONGEST);
    let more = if end < text.len() { "..." } else { "" };
    format!("`{}{more}`", printable(&text[..end]))
}
