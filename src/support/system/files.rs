//! Syncing, permissions, links, and files without a name.

use std::fs::{File, Metadata, OpenOptions, TryLockError};
use std::io;
use std::path::Path;

/// Waits until all that was written to `file` is on the disk.
pub fn sync(file: &File) -> io::Result<()> {
    let synced = file.sync_all();
    // On macOS that asks the drive to empty its own cache too, which network shares cannot do.
    #[cfg(target_vendor = "apple")]
    if let Err(error) = &synced
        && matches!(error.raw_os_error(), Some(nix::libc::ENOTSUP | nix::libc::ENOTTY | nix::libc::EINVAL))
    {
        return Ok(nix::unistd::fsync(file)?);
    }
    synced
}

/// Reports a write to `file` that has failed late, without waiting for a local disk. NFS sends what it has buffered
/// whenever a handle is closed, and Rust drops the error of that.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(crate) fn check_written(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    nix::unistd::close(file.try_clone()?)?;
    Ok(())
}

/// Options that do not open a symbolic link, on Unix.
pub(crate) fn options_without_links() -> OpenOptions {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, nix::libc::O_NOFOLLOW);
    options
}

/// Opens or makes an empty file that serves only as a lock. Another user's may be open only for reading.
pub(crate) fn open_for_locking(path: &Path) -> io::Result<File> {
    let mut options = options_without_links();
    match options.read(true).clone().write(true).create(true).open(path) {
        Ok(file) => {
            share_with_folder(&file, path);
            Ok(file)
        }
        Err(error) => options.open(path).or(Err(error)),
    }
}

/// Lets all who may write to the folder of a lock's `file` open it for writing, which an exclusive lock needs on NFS.
#[cfg_attr(not(unix), allow(unused_variables))]
fn share_with_folder(file: &File, path: &Path) {
    #[cfg(unix)]
    if let Some(Ok(folder)) = path.parent().map(Path::metadata) {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        // A hard link could lead to any other file of this user.
        if file.metadata().is_ok_and(|own| own.nlink() == 1 && own.len() == 0) {
            let _ = fchown(file, None, Some(folder.gid()));
            let _ = file.set_permissions(PermissionsExt::from_mode(folder.mode() & 0o666 | 0o600));
        }
    }
}

/// Locks `file` unless another process has. NFS refuses an exclusive lock on a file that is open only for reading.
/// A shared lock then still meets the exclusive one of the file's owner.
pub(crate) fn try_lock(file: &File) -> Result<(), TryLockError> {
    match file.try_lock() {
        Err(TryLockError::Error(_)) => file.try_lock_shared(),
        locked => locked,
    }
}

#[cfg_attr(not(unix), allow(unused_variables))]
pub(crate) fn is_link_loop(error: &io::Error) -> bool {
    #[cfg(unix)]
    return error.raw_os_error() == Some(nix::libc::ELOOP);
    #[cfg(not(unix))]
    false
}

/// Gives `file` the permissions of an `old` one, and its group and owner where that is allowed.
pub(super) fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Any member of a group can give a file to it, but only root can give it to another owner.
        let _ = fchown(file, None, Some(old.gid()));
        let _ = fchown(file, Some(old.uid()), None);
    }
    file.set_permissions(old.permissions())
}

/// Replacing asks only the permission of the `folder`, so that of the `target` itself is checked here.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn check_replaceable(target: &Path, metadata: &Metadata, folder: &Path) -> io::Result<()> {
    let refuse = |cause: &str| Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
    if metadata.permissions().readonly() {
        return refuse("the file is read-only");
    }
    if is_mount_point(target) {
        let cause = "this file is mounted by itself, as into a container, so it cannot be replaced; mount its folder";
        return Err(io::Error::new(io::ErrorKind::ResourceBusy, cause));
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;

        use nix::unistd::{AccessFlags, access, geteuid};
        // In a folder with this bit, such as /tmp, only a file's owner, the folder's and root may replace it.
        const STICKY: u32 = 0o1000;
        let folder = folder.metadata()?;
        let user = geteuid();
        if folder.mode() & STICKY != 0 && !user.is_root() && ![folder.uid(), metadata.uid()].contains(&user.as_raw()) {
            return refuse("this is another user's file in a sticky folder, so it cannot be replaced");
        }
        if access(target, AccessFlags::W_OK).is_err() {
            return refuse("the file is read-only for this user");
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn is_mount_point(path: &Path) -> bool {
    use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
    statx(CWD, path, AtFlags::empty(), StatxFlags::empty())
        .is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

#[cfg(not(target_os = "linux"))]
fn is_mount_point(_: &Path) -> bool {
    false
}

/// On Windows, a reader or a virus scanner that holds either file makes this fail, mostly for a moment.
pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let retries = if cfg!(windows) { 20 } else { 0 };
    for _ in 0..retries {
        if std::fs::rename(from, to).is_ok() {
            return Ok(());
        }
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    std::fs::rename(from, to)
}

/// Where a process finds its open files. A file without a name can get one only through this.
#[cfg(target_os = "linux")]
const OPEN_FILES: &str = "/proc/self/fd";

/// A file in `folder` that goes with the process, unless it is given a name. Only Linux has those.
#[cfg(target_os = "linux")]
pub(super) fn create_unnamed(folder: &Path) -> Option<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let opened = File::options().read(true).write(true).custom_flags(nix::libc::O_TMPFILE).open(folder);
    opened.ok().filter(|_| Path::new(OPEN_FILES).is_dir())
}

#[cfg(target_os = "linux")]
pub(super) fn give_name(unnamed: &File, name: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use nix::fcntl::{AT_FDCWD, AtFlags};
    let open_file = Path::new(OPEN_FILES).join(unnamed.as_raw_fd().to_string());
    Ok(nix::unistd::linkat(AT_FDCWD, &open_file, AT_FDCWD, name, AtFlags::AT_SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn create_unnamed(_: &Path) -> Option<File> {
    None
}

#[cfg(not(target_os = "linux"))]
pub(super) fn give_name(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_mount_is_told_from_its_folder() {
        assert!(is_mount_point("/proc".as_ref()));
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(!is_mount_point(file.path()));
    }
}
