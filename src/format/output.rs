//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use super::output_check::{Gate, Output, check_no_checkpoint};
use crate::error::{ErrorKind, Result};
use crate::support::system::AtomicFile;

const BUFFER_BYTES: usize = 256 << 10;

/// What messages call the output, where a call has only one.
const LABEL: &str = "saving here";

/// Checks an output for a call that reads no file and writes only this one.
pub(crate) fn check(path: &Path, output: Output) -> Result<()> {
    Gate::default().writes(LABEL, path, output)
}

/// Replaces `path` with what `write` produces, if that succeeds. It checks again that `path` is no checkpoint, since
/// another run may have put one there in the meantime.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    check_no_checkpoint(LABEL, path)?;
    replace_checkpoint(path, write)
}

/// As [`replace`], for the run that holds the lock on `path`.
pub(crate) fn replace_checkpoint(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let replace = || -> Result<()> {
        let temp_file = AtomicFile::create(path)?;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, temp_file.file());
        write(&mut out)?;
        out.flush()?;
        drop(out);
        Ok(temp_file.commit()?)
    };
    replace().map_err(|error| if error.kind() == ErrorKind::Io { error.in_file(path) } else { error })
}
