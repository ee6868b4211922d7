//! Which files a batch takes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cli::files::{input_name, read_text};
use crate::cli::terminal::name;

/// The paths in a list: one a line, or ended by NUL bytes as `find -print0` writes them.
pub fn listed_in(list: &Path) -> Result<Vec<PathBuf>> {
    let bytes = read_text(list).with_context(|| name(input_name(list)))?;
    let ends: &[u8] = if bytes.contains(&0) { b"\0" } else { b"\r\n" };
    Ok(bytes.split(|byte| ends.contains(byte)).filter(|path| !path.is_empty()).map(path_from).collect())
}

#[cfg(unix)]
fn path_from(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
