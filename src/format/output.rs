//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::error::{Error, ErrorKind, Result};
use crate::system::Draft;

const BUFFER_BYTES: usize = 256 << 10;

/// Fails now if `path` could not be written later. Leaves an existing file as it is.
pub(crate) fn check(path: &Path) -> Result<()> {
    Draft::check(path).map_err(|error| Error::from(error).in_file(path))
}

/// Replaces `path` with what `write` produces, if it succeeds.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let replace = || -> Result<()> {
        let draft = Draft::create(path)?;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, draft.file());
        write(&mut out)?;
        out.flush()?;
        drop(out);
        Ok(draft.commit()?)
    };
    replace().map_err(|error| if error.kind() == ErrorKind::Io { error.in_file(path) } else { error })
}
