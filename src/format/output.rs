//! Files that appear whole or not at all.

use std::fs;
use std::io::BufWriter;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::error::{ErrorKind, Result};

pub(crate) type Output = BufWriter<AtomicWriteFile>;

const BUFFER_BYTES: usize = 256 << 10;

/// Fails now if `path` could not be written later. Leaves an existing file as it is.
pub(crate) fn check(path: &Path) -> Result<()> {
    open(path).and_then(|file| Ok(file.discard()?)).map_err(|error| error.in_file(path))
}

/// Replaces `path` with what `write` produces, if it succeeds.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut Output) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, open(path).map_err(|error| error.in_file(path))?);
    let commit = |out: Output| Ok(out.into_inner().map_err(|error| error.into_error())?.commit()?);
    write(&mut out)
        .and_then(|()| commit(out))
        .map_err(|error| if error.kind() == ErrorKind::Io { error.in_file(path) } else { error })
}

fn open(path: &Path) -> Result<AtomicWriteFile> {
    // Writing through a link keeps the link.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let names_folder =
        path.as_os_str().as_encoded_bytes().last().is_some_and(|&last| std::path::is_separator(last.into()));
    match fs::metadata(&target) {
        Ok(metadata) if metadata.is_file() => {}
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error.into()),
        Err(_) if !names_folder => {}
        _ => return Err(std::io::Error::other("this is a folder or a device, where a file is to be written").into()),
    }
    Ok(AtomicWriteFile::open(target)?)
}

/// The lower-case extension of `path`, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
