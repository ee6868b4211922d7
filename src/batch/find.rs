//! Turns folders into their files.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::system::paths::{compare, is_clutter, with_slashes};

pub(super) struct Found {
    pub path: PathBuf,
    /// Whether it is known to be a regular file.
    pub is_regular: bool,
}

/// As [`Input::find`](super::Input::find) says.
pub(super) fn find<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Vec<Found> {
    let mut files = Vec::new();
    for path in paths {
        let path = path.as_ref();
        let kind = path.metadata().ok().map(|metadata| metadata.file_type());
        if !kind.is_some_and(|kind| kind.is_dir()) {
            files.push(Found { path: path.to_owned(), is_regular: kind.is_some_and(|kind| kind.is_file()) });
            continue;
        }
        let start = files.len();
        let is_visible = |entry: &DirEntry| entry.depth() == 0 || !is_skipped(entry.path());
        let found = |file: PathBuf, is_regular: bool| Found { path: with_slashes(file, path), is_regular };
        files.extend(WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_visible).filter_map(|entry| {
            match entry {
                Ok(entry) => entry.file_type().is_file().then(|| found(entry.into_path(), true)),
                Err(error) => {
                    let path = error.path().unwrap_or(path);
                    (error.depth() == 0 || !is_skipped(path)).then(|| found(path.to_owned(), false))
                }
            }
        }));
        files[start..].sort_unstable_by(|first, second| compare(&first.path, &second.path));
    }
    files
}

fn is_skipped(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_clutter(name.as_encoded_bytes()))
}
