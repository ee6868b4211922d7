//! Names the files that people take for a floor.

use memchr::memmem;

use super::archive::ArchiveKind;
use super::list;

const BY_START: [(&[u8], &str); 13] = [
    (b"[M2]", "a macrocell file, which is not supported; save the pattern from Golly as RLE"),
    (b"#Life 1.0", "a Life 1.05 or 1.06 file, which is not supported; save the pattern from Golly as RLE"),
    (b"\xd0\xcf\x11\xe0", "an Excel 97 workbook (.xls) or another Office document; save it as CSV"),
    (b"PAR1", "a Parquet file; save its table as CSV, with the columns `q` and `r` or a column `walk`"),
    (b"ARROW1", "an Arrow or Feather file; save its table as CSV, with the columns `q` and `r` or a column `walk`"),
    (b"\xff\xff\xff\xff", "an Arrow stream; save its table as CSV, with the columns `q` and `r` or a column `walk`"),
    (b"\xfd7zXZ", "a binary file (xz); unpack it first, or use gzip or zstd"),
    (b"BZh", "a binary file (bzip2); unpack it first, or use gzip or zstd"),
    (b"\0GITCRYPT", "an encrypted file (git-crypt); unlock it first"),
    (b"Salted__", "an encrypted file (OpenSSL); decrypt it first"),
    (b"age-encryption.org", "an encrypted file (age); decrypt it first"),
    (b"-----BEGIN ", "an encrypted file; decrypt it first"),
    (b"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"),
];

/// What servers send in place of a file, in lower case.
const SERVER_WORDS: [&str; 9] = [
    "<!doctype html",
    "<html",
    "not found",
    "forbidden",
    "unauthorized",
    "bad request",
    "internal server error",
    "please log in",
    "please don't repeatedly request",
];

/// What the file that starts with `head` is, if its first bytes give it away.
pub(super) fn by_start(head: &[u8], is_piped: bool) -> Option<String> {
    let archive = match ArchiveKind::of(head) {
        Some(ArchiveKind::Zip) => "a zip archive",
        Some(ArchiveKind::Tar) => "a tar archive",
        Some(ArchiveKind::Workbook) => {
            return Some("a workbook (.xlsx or .ods) or another Office document; save it as CSV".into());
        }
        None => return BY_START.iter().find(|(start, _)| head.starts_with(start)).map(|&(_, what)| what.into()),
    };
    Some(match is_piped {
        true => format!("{archive}, which cannot be read from a pipe; save it as a file, and give that to `batch`"),
        false => {
            format!("{archive}; `batch` counts the floors in one, unless it lies in another or is named as a floor")
        }
    })
}

/// What `text` is, if it starts as JSON does.
pub(super) fn by_brackets(text: &[u8]) -> Option<&'static str> {
    let (opening, inner) = text.split_first()?;
    let is_json = matches!(
        (opening, inner.trim_ascii_start().first()?),
        (b'{', b'"' | b'}') | (b'[', b'"' | b'{' | b'[' | b']' | b'-' | b'0'..=b'9')
    );
    is_json.then_some("JSON; save it as one walk a line, or as CSV with the axial columns `q` and `r`")
}

/// What a file of nothing but `comments` is, if it is no empty list.
pub(super) fn by_comments(comments: &[u8]) -> Option<&'static str> {
    let has = |key: &[u8]| memmem::find(comments, key).is_some();
    let is_mcell = has(b"#MCell") || has(b"#L ") && (has(b"#GAME ") || has(b"#RULE ") || has(b"#BOARD "));
    is_mcell.then_some("an MCell file, which is not supported; save the pattern from Golly as RLE")
}

/// What `text` is, if it starts with something other than a walk, has no walks, and can be named.
pub(super) fn by_text(text: &[u8]) -> Option<&'static str> {
    let first_line = &text[..memchr::memchr3(b'\n', b'\r', b'#', text).unwrap_or(text.len()).min(256)];
    if first_line.iter().all(|byte| !byte.is_ascii_graphic() || b"ewnsEWNS,;'\"".contains(byte)) || list::has_walk(text)
    {
        return None;
    }
    let text = String::from_utf8_lossy(text).trim().to_ascii_lowercase();
    let is_picture = |line: &str| line.starts_with('!') || line.trim().chars().all(|c| ".o*".contains(c));
    let has_extension =
        text.rsplit_once('.').is_some_and(|(_, end)| ["txt", "rle", "hexf", "gz", "zst"].contains(&end));
    if text.lines().next().is_some_and(has_checksum) {
        Some("a list of checksums, and no floor; keep it out of the folders that a batch searches")
    } else if text.lines().all(is_picture) {
        Some("a plaintext pattern (.cells), which names no hexagonal rule; save it from Golly as RLE")
    } else if SERVER_WORDS.iter().any(|words| text.contains(words)) {
        Some("a web page or a server's error message, as after a failed download; fetch the file again")
    } else if text.lines().count() == 1 && (has_extension || text.contains(['/', '\\']) && !text.contains(' ')) {
        Some("only a path, as when a symbolic link is copied as text; give the file that it names")
    } else {
        None
    }
}

/// Whether `line` is one that `sha256sum` or its like writes, in GNU's form or in BSD's.
fn has_checksum(line: &str) -> bool {
    let is_checksum = |word: &str| word.len() >= 32 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut words = line.split_whitespace();
    [words.next(), words.next_back()].into_iter().flatten().any(is_checksum)
}
