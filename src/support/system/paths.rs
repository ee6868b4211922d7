//! What a path says, and where it leads.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

pub(crate) const LINK_LOOP: &str = "this is a loop of symbolic links";

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// The path that `bytes` spell. Only Unix has a path for any bytes, so elsewhere what is not UTF-8 is replaced.
pub fn path_from(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// `name` within `folder`, with `/` between them so that it prints alike on all systems.
pub(crate) fn below(folder: &Path, name: &OsStr) -> PathBuf {
    // Windows takes `/` as a separator, except in a path that starts with `\\?\`.
    if !cfg!(windows) || ends_in_separator(folder) || folder.as_os_str().as_encoded_bytes().starts_with(br"\\?\") {
        return folder.join(name);
    }
    OsString::from_iter([folder.as_os_str(), "/".as_ref(), name]).into()
}

fn ends_in_separator(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().last().is_some_and(|&last| std::path::is_separator(last.into()))
}

/// The lower-case extension of `path`, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The compression that a name ends in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// `.gz`
    Gzip,
    /// `.zst`
    Zstd,
}

/// As [`extension`], but it looks behind `.gz` or `.zst`, and says so.
pub fn extension_and_compression(path: &Path) -> (String, Option<Compression>) {
    let compression = match extension(path).as_str() {
        "gz" => Compression::Gzip,
        "zst" => Compression::Zstd,
        other => return (other.to_owned(), None),
    };
    (extension(&path.with_extension("")), Some(compression))
}

/// The file that `path` leads to, which need not exist. Writing to that keeps the links to it.
pub fn target_of(path: &Path) -> io::Result<PathBuf> {
    let mut target = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name), false) = (target.parent(), target.file_name(), ends_in_separator(&target))
        else {
            return Err(not_a_file());
        };
        match fs::read_link(&target) {
            Ok(next) => target = folder.join(next),
            Err(_) => return Ok(folder.canonicalize()?.join(name)),
        }
    }
    Err(io::Error::other(LINK_LOOP))
}

/// Whether `path` is a name such as `/dev/stdout` or `/dev/fd/3`, which stands for a stream that the shell has opened.
pub fn names_open_stream(path: &Path) -> bool {
    let Ok(streams) = Path::new("/dev/fd").canonicalize() else { return false };
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let mut links = std::iter::successors(std::path::absolute(path).ok(), next).take(MAX_LINKS);
    links.any(|link| link.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|folder| folder == streams)))
}

pub(super) fn not_a_file() -> io::Error {
    io::Error::other("this is a folder or a device, where a file is to be written")
}

/// `.NAME.END` in the folder of `NAME`.
pub fn hidden_beside(target: &Path, end: &str) -> PathBuf {
    let name = [".".as_ref(), target.file_name().unwrap_or_default(), ".".as_ref(), end.as_ref()];
    target.with_file_name(OsString::from_iter(name))
}

/// Whether a file or folder of this `name` is hidden, or is one that a system or a job leaves beside the data.
pub(crate) fn is_clutter(name: &[u8]) -> bool {
    let left_beside = ["__MACOSX", "_SUCCESS", "Thumbs.db", "desktop.ini"];
    let is_hidden = name.starts_with(b".") && !matches!(name, b"." | b"..");
    is_hidden || left_beside.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}
