//! Tells one file from another, whatever names lead to them.
//!
//! same-file compares open files. It cannot speak of a file that is yet to be made, and takes all files of some network
//! drives on Windows for one. So places are compared too, and times.

use std::fs::File;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use same_file::Handle;
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::paths::target_of;

/// What all names of one file share.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    /// The time when it was made, where the system knows that, and a hash of its device and its number. The file is not
    /// kept open, since some of Windows's file systems could then not replace it.
    File(Option<SystemTime>, u64),
    /// Where a file would appear, or where one is that cannot be opened.
    Place(PathBuf),
}

impl Identity {
    /// The identity of the file at `path`. It is `None` for what writing does not destroy, such as a terminal or a
    /// pipe.
    pub fn of(path: &Path) -> Option<Identity> {
        // Even opening a named pipe would disturb its writer.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return None;
        }
        File::open(path).ok().and_then(Identity::of_open).or_else(|| target_of(path).ok().map(Identity::Place))
    }

    /// The identity of an open file, if it is a regular one.
    pub fn of_open(file: File) -> Option<Identity> {
        let made = file.metadata().ok()?.created().ok();
        Some(Identity::File(made, Xxh3DefaultBuilder.hash_one(Handle::from_file(file).ok()?)))
    }

    /// Whether `path` leads to it. Few files have to be opened for that.
    pub fn is_of(&self, path: &Path) -> bool {
        match self {
            Identity::File(made, _) => {
                path.metadata().is_ok_and(|metadata| *made == metadata.created().ok())
                    && Identity::of(path).as_ref() == Some(self)
            }
            Identity::Place(place) => {
                (path.file_name() == place.file_name() || path.is_symlink())
                    && target_of(path).is_ok_and(|it| it == *place)
            }
        }
    }
}

/// Whether `path` still names this very file.
pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    let own = file.try_clone().and_then(Handle::from_file);
    own.is_ok_and(|own| Handle::from_path(path).is_ok_and(|there| there == own))
}
