//! Tells one file from another, whatever names lead to them.
//!
//! same-file compares open files. It cannot speak of a file that is yet to be made, and takes all files of some network
//! drives on Windows for one. So places are compared too, and times.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use same_file::Handle;

use super::paths::target_of;

/// What all names of one file share.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    /// With the time of its last change.
    File(Option<SystemTime>, Handle),
    /// Where a file would appear, or where one is that cannot be opened.
    Place(PathBuf),
}

impl Identity {
    /// `None` for what writing does not destroy, such as a terminal or a pipe.
    pub fn of(path: &Path) -> Option<Identity> {
        // Even opening a named pipe would disturb its writer.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return None;
        }
        File::open(path).ok().and_then(Identity::of_open).or_else(|| target_of(path).ok().map(Identity::Place))
    }

    /// For a regular file.
    pub fn of_open(file: File) -> Option<Identity> {
        Some(Identity::File(file.metadata().ok()?.modified().ok(), Handle::from_file(file).ok()?))
    }

    /// Whether `path` leads to it. Few files have to be opened for that.
    pub fn is_of(&self, path: &Path) -> bool {
        let may_be = match (self, path.metadata()) {
            (Identity::File(changed, _), Ok(metadata)) => *changed == metadata.modified().ok(),
            (Identity::File(..), Err(_)) => false,
            (Identity::Place(place), found) => found.is_ok() == place.exists(),
        };
        may_be && Identity::of(path).as_ref() == Some(self)
    }
}

/// Whether `path` still names this very file.
pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    let own = file.try_clone().and_then(Handle::from_file);
    own.is_ok_and(|own| Handle::from_path(path).is_ok_and(|there| there == own))
}
