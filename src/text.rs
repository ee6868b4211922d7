//! Users' bytes as text: decoded to be read, and escaped to be shown.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

/// What is not UTF-8 was most likely saved on Windows, where a no-break space is one byte.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::Borrowed)
}

/// [Decodes](decode) text that comes a byte at a time.
#[derive(Debug, Default)]
pub(crate) struct Decoder {
    /// The first bytes of a character.
    waiting: Vec<u8>,
}

impl Decoder {
    pub fn waiting_bytes(&self) -> usize {
        self.waiting.len()
    }

    /// The character that `byte` completes. Where the bytes turn out to be no UTF-8, it is the first of them.
    pub fn push(&mut self, byte: u8) -> Option<char> {
        self.waiting.push(byte);
        if str::from_utf8(&self.waiting).is_err_and(|error| error.error_len().is_none()) {
            return None;
        }
        let character = decode(&self.waiting).chars().next();
        self.waiting.clear();
        character
    }
}

/// `text` without the white space at its start.
pub(crate) fn trim_start(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_start();
        if text.first().is_none_or(u8::is_ascii) {
            return text;
        }
        let mut decoder = Decoder::default();
        match text.iter().zip(1..).find_map(|(&byte, length)| Some((decoder.push(byte)?, length))) {
            Some((character, length)) if character.is_whitespace() => text = &text[length..],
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
pub(crate) fn quoted(text: &str) -> String {
    const MAX_BYTES: usize = 48;
    let end = text.floor_char_boundary(MAX_BYTES);
    let more = if end < text.len() { "..." } else { "" };
    format!("`{}{more}`", printable(&text[..end]))
}

/// Joining two files leaves the second one's byte order mark at the start of a line.
pub(crate) fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}
