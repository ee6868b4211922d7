//! Files that appear whole or not at all.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::error::{ErrorKind, LINK_LOOP, Result};

pub(crate) type Output = BufWriter<AtomicWriteFile>;

const BUFFER_BYTES: usize = 256 << 10;

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// As long as the random end of the hidden name under which a file waits to replace the old one.
const TEMPORARY_END: &str = "XXXXXX";

/// Fails now if `path` could not be written later. Leaves an existing file as it is.
pub(crate) fn check(path: &Path) -> Result<()> {
    let opened = target_of(path).and_then(|target| open(&target)?.discard());
    opened.map_err(|error| crate::Error::from(error).in_file(path))
}

/// Replaces `path` with what `write` produces, if it succeeds.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut Output) -> Result<()>) -> Result<()> {
    let replace = || -> Result<()> {
        let target = target_of(path)?;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, open(&target)?);
        write(&mut out)?;
        let file = out.into_inner().map_err(|error| error.into_error())?;
        let written = file.as_file().metadata()?;
        Ok(file.commit().inspect_err(|_| remove_temporary(&written, &target))?)
    };
    replace().map_err(|error| if error.kind() == ErrorKind::Io { error.in_file(path) } else { error })
}

/// The file that `path` leads to, which need not exist. Writing to that keeps the links to it.
pub(crate) fn target_of(path: &Path) -> io::Result<PathBuf> {
    let mut target = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let names_folder =
            target.as_os_str().as_encoded_bytes().last().is_some_and(|&last| std::path::is_separator(last.into()));
        let (Some(folder), Some(name), false) = (target.parent(), target.file_name(), names_folder) else {
            return Err(not_a_file());
        };
        match fs::read_link(&target) {
            Ok(next) => target = folder.join(next),
            Err(_) => return Ok(folder.canonicalize()?.join(name)),
        }
    }
    Err(io::Error::other(LINK_LOOP))
}

fn not_a_file() -> io::Error {
    io::Error::other("this is a folder or a device, where a file is to be written")
}

/// Refuses all that would let the writing succeed and then the replacing fail.
fn open(target: &Path) -> io::Result<AtomicWriteFile> {
    match fs::metadata(target) {
        Ok(metadata) if metadata.is_file() => check_replaceable(target, &metadata)?,
        Ok(_) => return Err(not_a_file()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    if fs::symlink_metadata(hidden_beside(target, TEMPORARY_END))
        .is_err_and(|error| error.kind() == io::ErrorKind::InvalidFilename)
    {
        let cause = "the name is too long: to be written safely, it needs 8 bytes to spare";
        return Err(io::Error::new(io::ErrorKind::InvalidFilename, cause));
    }
    AtomicWriteFile::open(target)
}

/// Replacing asks only the folder's permission, so the file's own is checked here.
#[cfg_attr(not(unix), allow(unused_variables))]
fn check_replaceable(target: &Path, metadata: &Metadata) -> io::Result<()> {
    let refuse = |cause: &str| Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
    if metadata.permissions().readonly() {
        return refuse("the file is read-only");
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;

        use nix::unistd::{AccessFlags, access, geteuid};
        const STICKY: u32 = 0o1000;
        let (folder, user) = (fs::metadata(target.parent().unwrap_or(target))?, geteuid());
        if folder.mode() & STICKY != 0 && !user.is_root() && ![folder.uid(), metadata.uid()].contains(&user.as_raw()) {
            return refuse("this is another user's file in a sticky folder, so it cannot be replaced");
        }
        if access(target, AccessFlags::W_OK).is_err() {
            return refuse("the file is read-only for this user");
        }
    }
    Ok(())
}

/// A commit that fails leaves the new file under its hidden name.
fn remove_temporary(written: &Metadata, target: &Path) {
    let start = hidden_beside(target, "");
    for entry in target.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten() {
        let path = entry.path();
        if cfg!(unix)
            && path.as_os_str().as_encoded_bytes().starts_with(start.as_os_str().as_encoded_bytes())
            && is_at(written, &path)
        {
            let _ = fs::remove_file(path);
        }
    }
}

/// `.NAME.END` in the folder of `NAME`.
pub(crate) fn hidden_beside(target: &Path, end: &str) -> PathBuf {
    let parts = [".".as_ref(), target.file_name().unwrap_or_default(), ".".as_ref(), end.as_ref()];
    target.with_file_name(OsString::from_iter(parts))
}

/// Whether `path` names this very file. Only Unix can tell one file from another.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(crate) fn is_at(file: &Metadata, path: &Path) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        fs::symlink_metadata(path).is_ok_and(|there| (there.dev(), there.ino()) == (file.dev(), file.ino()))
    }
    #[cfg(not(unix))]
    path.exists()
}

/// The lower-case extension of `path`, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_commit_that_fails_leaves_no_file_of_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(folder.path().join(".out.others"), "").unwrap();
        assert_eq!(replace(&path, |_| Ok(fs::create_dir(&path)?)).unwrap_err().path(), Some(path.as_path()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}
