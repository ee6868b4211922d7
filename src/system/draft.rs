//! The one way to replace a file, so that it appears whole or not at all.
//!
//! atomic-write-file keeps its draft's name to itself. So ranks could not write to one together, and where a draft needs
//! a name, as on NFS, no later save could remove what a killed one has left.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};
use xxhash_rust::xxh3::xxh3_64;

use super::files::{self, create_unnamed};
use super::identity::is_at;
use super::paths::{not_a_file, target_of};

/// The next version of a file, while it is written. Unless it is committed, it goes when it is dropped.
///
/// Where Linux allows it, a draft has no name, so that a killed process leaves nothing. Elsewhere it is
/// a hidden file beside its target, and the next draft for that target removes what was left.
#[derive(Debug)]
pub struct Draft {
    file: File,
    name: Option<TempPath>,
    target: PathBuf,
}

impl Draft {
    /// Fails now if `path` could not be replaced later. It touches no other file.
    pub fn check(path: &Path) -> io::Result<()> {
        let target = replaceable_target(path)?;
        if create_unnamed(folder_of(&target)).is_none() {
            create_named(&target)?;
        }
        Ok(())
    }

    /// An empty draft of the file that `path` leads to.
    pub fn create(path: &Path) -> io::Result<Draft> {
        let target = replaceable_target(path)?;
        match create_unnamed(folder_of(&target)) {
            Some(file) => Draft { file, name: None, target }.with_old_permissions(),
            None => Draft::create_with_name(path),
        }
    }

    /// A draft that other processes can open. Its name is new each time, since other machines may
    /// remember for a minute which file a name led to.
    pub(crate) fn create_with_name(path: &Path) -> io::Result<Draft> {
        let target = replaceable_target(path)?;
        remove_leftovers(&target);
        let (file, name) = create_named(&target)?.into_parts();
        Draft { file, name: Some(name), target }.with_old_permissions()
    }

    fn with_old_permissions(self) -> io::Result<Draft> {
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

    /// Puts the draft on the disk, and then in the place of its target.
    pub fn commit(self) -> io::Result<()> {
        let mut name = match self.name {
            Some(name) => name,
            None => with_hidden_name(&self.target, |name| files::give_name(&self.file, name))?.into_temp_path(),
        };
        // Only now, since btrfs does not sync a file without a name.
        files::sync(&self.file)?;
        if !is_at(&self.file, &name) {
            return Err(io::Error::other("another run is writing this file"));
        }
        // Unlike tempfile's own `persist`, this can replace a file that a reader has open on Windows.
        files::rename(&name, &self.target)?;
        name.disable_cleanup(true);
        // Not every file system can do this, and the file is whole without it.
        let _ = File::open(folder_of(&self.target)).and_then(|folder| files::sync(&folder));
        Ok(())
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// How the names of a target's drafts start. The target's own name could be too long to add to.
fn prefix_for(target: &Path) -> String {
    format!(".hexfloor-draft-{:016x}-", xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes()))
}

fn with_hidden_name<F>(target: &Path, make: impl FnMut(&Path) -> io::Result<F>) -> io::Result<NamedTempFile<F>> {
    tempfile::Builder::new().prefix(&prefix_for(target)).make_in(folder_of(target), make)
}

fn create_named(target: &Path) -> io::Result<NamedTempFile> {
    with_hidden_name(target, |name| File::create_new(name))
}

fn remove_leftovers(target: &Path) {
    let prefix = prefix_for(target);
    for entry in folder_of(target).read_dir().into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Refuses all that would let the writing succeed and then the replacing fail.
fn replaceable_target(path: &Path) -> io::Result<PathBuf> {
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
        for create in [Draft::create, Draft::create_with_name] {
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
        let other = Draft::create_with_name(&other_path).unwrap();
        let mut names = std::collections::HashSet::new();
        for _ in 0..3 {
            let draft = Draft::create_with_name(&path).unwrap();
            assert!(names.insert(draft.name().unwrap().to_owned()));
            // As when its process is killed, the file is closed and its name stays.
            std::mem::forget(draft.name);
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
        Draft::check(&other_path).unwrap();
        other.commit().unwrap();
    }
}
