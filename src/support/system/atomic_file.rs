//! The one way to replace a file, so that it appears whole or not at all.
//!
//! The atomic-write-file crate keeps its temporary file's name to itself. So ranks could not write to one together. And
//! where that file needs a name, as on NFS, no later save could remove what a killed one has left.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{NamedTempFile, TempPath};
use xxhash_rust::xxh3::xxh3_64;

use super::files::{self, create_unnamed};
use super::identity::is_at;
use super::paths::{names_open_stream, not_a_file, target_of};

/// A lock does not show whether a process on another machine still lives. So its temporary file counts as abandoned
/// once nothing has been written to it for this long.
const ABANDONED_AFTER: Duration = Duration::from_hours(24);

/// The next version of a file, while it is written. It is removed when it is dropped, unless it has been committed.
///
/// Where Linux allows it, the new file has no name until it is committed. Elsewhere it is a hidden file beside its
/// target. Its writer holds a lock on it, so the next save to that target can remove what a killed process has left.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    name: Option<TempPath>,
    target: PathBuf,
}

impl AtomicFile {
    /// Fails now if `path` could not be replaced later. It touches no other file.
    pub fn check(path: &Path) -> io::Result<()> {
        let target = replaceable_target(path)?;
        if create_unnamed(folder_of(&target)).is_none() {
            create_named(&target)?;
        }
        Ok(())
    }

    /// Starts an empty new version of the file that `path` leads to.
    pub fn create(path: &Path) -> io::Result<AtomicFile> {
        let target = replaceable_target(path)?;
        match create_unnamed(folder_of(&target)) {
            Some(file) => AtomicFile { file, name: None, target }.begun(),
            None => AtomicFile::create_with_name(path),
        }
    }

    /// Starts a new version that other processes can open. Its name is new each time, since other machines may remember
    /// for a minute which file a name led to.
    pub(crate) fn create_with_name(path: &Path) -> io::Result<AtomicFile> {
        let target = replaceable_target(path)?;
        let (file, name) = create_named(&target)?.into_parts();
        AtomicFile { file, name: Some(name), target }.begun()
    }

    fn begun(self) -> io::Result<AtomicFile> {
        let _ = self.file.try_lock();
        remove_abandoned(&self.target);
        if let Ok(old) = self.target.metadata() {
            files::inherit(&self.file, &old)?;
        }
        Ok(self)
    }

    /// The file to write to.
    pub fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn name(&self) -> Option<&Path> {
        self.name.as_deref()
    }

    /// Syncs the new version to the disk, and then renames it to its target.
    pub fn commit(self) -> io::Result<()> {
        let mut name = match self.name {
            Some(name) => name,
            None => with_hidden_name(&self.target, |name| files::give_name(&self.file, name))?.into_temp_path(),
        };
        // The file is synced only once it has a name, since btrfs does not sync a file without one.
        files::sync(&self.file)?;
        if !is_at(&self.file, &name) {
            return Err(io::Error::other("another run is writing this file"));
        }
        // Unlike tempfile's own `persist`, this can replace a file that a reader has open on Windows.
        files::rename(&name, &self.target)?;
        name.disable_cleanup(true);
        // On Windows, the lock would keep readers out.
        let _ = self.file.unlock();
        // Not every file system can do this, and the file is whole without it.
        let _ = File::open(folder_of(&self.target)).and_then(|folder| files::sync(&folder));
        Ok(())
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// How the names of a target's temporary files start. It is a hash, since the target's own name could be too long to
/// add to.
fn prefix_for(target: &Path) -> String {
    format!(".hexfloor-draft-{:016x}-", xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes()))
}

/// How the names start of the temporary files that this machine makes for a target.
fn own_prefix_for(target: &Path) -> String {
    let machine = xxh3_64(sysinfo::System::host_name().unwrap_or_default().as_bytes());
    format!("{}{machine:016x}-", prefix_for(target))
}

fn with_hidden_name<F>(target: &Path, make: impl FnMut(&Path) -> io::Result<F>) -> io::Result<NamedTempFile<F>> {
    tempfile::Builder::new().prefix(&own_prefix_for(target)).make_in(folder_of(target), make)
}

fn create_named(target: &Path) -> io::Result<NamedTempFile> {
    with_hidden_name(target, |name| File::create_new(name))
}

/// Removes the temporary files of `target` whose writers have been killed.
fn remove_abandoned(target: &Path) {
    let [prefix, own_prefix] = [prefix_for(target), own_prefix_for(target)];
    for entry in folder_of(target).read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let starts_with = |prefix: &str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
        if starts_with(&prefix) && is_abandoned(&entry.path(), starts_with(&own_prefix)) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_abandoned(draft: &Path, is_of_this_machine: bool) -> bool {
    let Some(metadata) = draft.symlink_metadata().ok().filter(fs::Metadata::is_file) else { return false };
    let is_old = metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER));
    match File::open(draft).map(|file| file.try_lock_shared()) {
        Ok(Err(TryLockError::WouldBlock)) => false,
        // The writer of an empty file may be about to lock it.
        Ok(Ok(())) if is_of_this_machine && metadata.len() > 0 => true,
        _ => is_old,
    }
}

/// Refuses all that would let the writing succeed and then the replacing fail.
fn replaceable_target(path: &Path) -> io::Result<PathBuf> {
    if names_open_stream(path) {
        return Err(io::Error::other("this names an open stream, where a file is to be written; name the file itself"));
    }
    let target = target_of(path)?;
    match fs::metadata(&target) {
        Ok(metadata) if metadata.is_file() => files::check_replaceable(&target, &metadata, folder_of(&target))?,
        Ok(_) => return Err(not_a_file()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    Ok(target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_that_fails_leaves_no_file_of_its_own() {
        for create in [AtomicFile::create, AtomicFile::create_with_name] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("out");
            fs::write(folder.path().join(".out.others"), "").unwrap();
            let draft = create(&path).unwrap();
            fs::create_dir(&path).unwrap();
            draft.commit().unwrap_err();
            assert_eq!(folder.path().read_dir().unwrap().count(), 2);
        }
    }

    #[test]
    fn the_drafts_of_killed_runs_do_not_pile_up_and_no_name_comes_twice() {
        let folder = tempfile::tempdir().unwrap();
        let [path, other_path] = ["out", "other"].map(|name| folder.path().join(name));
        let other = AtomicFile::create_with_name(&other_path).unwrap();
        let mut names = std::collections::HashSet::new();
        for _ in 0..3 {
            let draft = AtomicFile::create_with_name(&path).unwrap();
            assert!(names.insert(draft.name().unwrap().to_owned()));
            kill_writer_of(draft);
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
        AtomicFile::create(&path).unwrap().commit().unwrap();
        assert!(names.iter().all(|name| !name.exists()));
        other.commit().unwrap();
    }

    /// Acts as a kill does: the file is closed, and its name stays.
    fn kill_writer_of(mut draft: AtomicFile) {
        io::Write::write_all(&mut draft.file, b"half").unwrap();
        // A child process that another test starts holds the file too, for a moment.
        draft.file.unlock().unwrap();
        std::mem::forget(draft.name);
    }

    #[test]
    fn a_second_writer_leaves_the_draft_of_the_first() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let first = AtomicFile::create_with_name(&path).unwrap();
        io::Write::write_all(&mut first.file(), b"first").unwrap();
        AtomicFile::create_with_name(&path).unwrap().commit().unwrap();
        first.commit().unwrap();
        assert_eq!(fs::read(path).unwrap(), b"first");
    }

    #[test]
    fn the_draft_of_another_machine_stays_until_it_is_old() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let others = folder.path().join(prefix_for(&path) + "elsewhere");
        fs::write(&others, "half").unwrap();
        drop(AtomicFile::create(&path).unwrap());
        let long_ago = std::time::SystemTime::now() - 2 * ABANDONED_AFTER;
        File::options().write(true).open(&others).unwrap().set_modified(long_ago).unwrap();
        drop(AtomicFile::create(&path).unwrap());
        assert!(!others.exists());
    }
}
