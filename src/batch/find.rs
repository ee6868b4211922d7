//! Turns folders into their files.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// `paths` in their order, with each folder replaced by the files below it, in byte order of their
/// paths. Within folders, links are followed, and hidden entries, pipes and devices are skipped.
/// What cannot be read stays in the list, so that [`run`](super::run) reports it.
pub fn find<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        let path = path.as_ref();
        if !path.is_dir() {
            files.push(path.to_owned());
            continue;
        }
        let start = files.len();
        let is_visible = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
        files.extend(WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_visible).filter_map(|entry| {
            match entry {
                Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
                Err(error) => {
                    Some(error.path().unwrap_or(path).to_owned()).filter(|path| error.depth() == 0 || !is_hidden(path))
                }
            }
        }));
        files[start..].sort_unstable_by(|a, b| a.as_os_str().as_encoded_bytes().cmp(b.as_os_str().as_encoded_bytes()));
    }
    files
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
