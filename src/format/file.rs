//! Opens a file to read it whole.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::stream::ByteStream;
use crate::error::{Error, ErrorKind, Result};
use crate::support::memory::Budget;
use crate::support::system::paths::LINK_LOOP;

/// Hands the file's content to `read`, and names the file in any error.
pub(super) fn with_input<T>(path: &Path, budget: &Budget, read: impl FnOnce(ByteStream<'_>) -> Result<T>) -> Result<T> {
    let open = || {
        let file = File::open(path).map_err(|error| unopened(path, error))?;
        let length = Some(file.metadata()?).filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        let watched = MinLength::new(file, length.unwrap_or(0));
        read(ByteStream::of_length(watched, length.unwrap_or(u64::MAX), budget)?)
    };
    open().map_err(|error: Error| {
        // Systems differ in whether opening or reading a folder fails, and in how they word it.
        let is_folder = error.kind() == ErrorKind::Io && path.is_dir() && path.read_dir().is_ok();
        let cause = || if leads_back(path) { LINK_LOOP } else { "this is a folder, where a file is expected" };
        if is_folder { Error::new(ErrorKind::Input, cause()) } else { error }.in_file(path)
    })
}

/// Names a cause that cannot be seen in the printed name.
fn unopened(path: &Path, error: io::Error) -> Error {
    if crate::support::system::files::is_link_loop(&error) {
        return io::Error::new(error.kind(), LINK_LOOP).into();
    }
    let name = path.to_string_lossy();
    if error.kind() == io::ErrorKind::NotFound && name.trim() != name {
        return Error::from(error).with_hint("the name starts or ends with a space");
    }
    error.into()
}

/// A reader that must not end before the length that it was known to have, as a file does that shrinks.
pub struct MinLength<R> {
    reader: R,
    left: u64,
    has_ended: bool,
    error: fn() -> io::Error,
}

impl<R> MinLength<R> {
    /// Wraps a file that had `bytes` left when it was opened.
    pub fn new(reader: R, bytes: u64) -> MinLength<R> {
        let shrank = || io::Error::new(io::ErrorKind::UnexpectedEof, "the file shrank while it was read");
        MinLength::with_error(reader, bytes, shrank)
    }

    pub(super) fn with_error(reader: R, bytes: u64, error: fn() -> io::Error) -> MinLength<R> {
        MinLength { reader, left: bytes, has_ended: false, error }
    }
}

impl<R: Read> Read for MinLength<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let length = self.reader.read(buffer)?;
        // A short read that reaches the known length has met the end, which saves asking again.
        self.has_ended = length as u64 == self.left && (1..buffer.len()).contains(&length);
        if length == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(Error::from((self.error)()).into_io());
        }
        self.left = self.left.saturating_sub(length as u64);
        Ok(length)
    }
}

/// Whether `path` is a link to a folder that lies on the way to it.
fn leads_back(path: &Path) -> bool {
    let Ok(folder) = path.canonicalize() else { return false };
    let mut way = path.ancestors().skip(1).filter_map(|step| Path::new(".").join(step).canonicalize().ok());
    path.is_symlink() && way.any(|step| step.starts_with(&folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_shrinks_is_an_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (length, message) in
            [(300_000, None), (400_000, None), (200_000, Some("the file shrank while it was read"))]
        {
            std::fs::write(&file, "e\n".repeat(150_000)).unwrap();
            let read = with_input(file.path(), &Budget::new(None), |mut input| {
                file.as_file().set_len(length)?;
                Ok(std::io::copy(&mut input, &mut std::io::sink())?)
            });
            assert_eq!(read.as_ref().err().map(Error::message), message);
        }
    }
}
