//! Tells one file from another, whatever names lead to them.

use std::fs::{File, Metadata};
use std::path::Path;

/// What all names of one file share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId {
    device: u64,
    index: u64,
}

#[cfg(unix)]
impl FileId {
    /// `None` where the file system cannot say.
    pub fn of_open(file: &File) -> Option<FileId> {
        file.metadata().ok().as_ref().map(FileId::in_metadata)
    }

    /// The file at a path, whose `metadata` the caller has. Unix needs only those, and Windows only the path.
    pub fn at(_: &Path, metadata: &Metadata) -> Option<FileId> {
        Some(FileId::in_metadata(metadata))
    }

    fn in_metadata(metadata: &Metadata) -> FileId {
        use std::os::unix::fs::MetadataExt;
        FileId { device: metadata.dev(), index: metadata.ino() }
    }
}

#[cfg(windows)]
impl FileId {
    /// `None` where the file system cannot say.
    pub fn of_open(file: &File) -> Option<FileId> {
        let information = winapi_util::file::information(file).ok()?;
        let id = FileId { device: information.volume_serial_number(), index: information.file_index() };
        // Some network drives give every file the index 0.
        (id.index != 0).then_some(id)
    }

    /// The file at `path`, whose metadata the caller has. Unix needs only those, and Windows only the path.
    pub fn at(path: &Path, _: &Metadata) -> Option<FileId> {
        use std::os::windows::fs::OpenOptionsExt;
        // Asking for no access succeeds even where another program keeps the file to itself.
        FileId::of_open(&File::options().access_mode(0).open(path).ok()?)
    }
}

/// Whether `path` names this very file. Where files cannot be told apart, any file there is taken for it.
pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|there| FileId::at(path, &there) == FileId::of_open(file))
}
