//! Which files a batch takes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hexfloor::internal::paths::path_from;

use crate::cli::files::{input_name, read_text};
use crate::cli::terminal::name;

/// The paths in a list: one a line, or ended by NUL bytes as `find -print0` writes them.
pub fn listed_in(list: &Path) -> Result<Vec<PathBuf>> {
    let bytes = read_text(list).with_context(|| name(input_name(list)))?;
    let ends: &[u8] = if bytes.contains(&0) { b"\0" } else { b"\r\n" };
    Ok(bytes.split(|byte| ends.contains(byte)).filter(|path| !path.is_empty()).map(path_from).collect())
}
