//! The journal beside an output. Any number of batches may add to it, and only one that has it alone may shorten it.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::record::END;
use crate::support::system::identity::is_at;
use crate::support::system::paths::{hidden_beside, target_of};
use crate::support::system::{AtomicFile, files};

#[derive(Debug)]
pub(super) struct JournalFile {
    pub path: PathBuf,
    file: File,
    /// The file's length when it was opened.
    pub old_bytes: u64,
    is_new: bool,
    lock: SharedLock,
}

impl JournalFile {
    pub fn beside(output: &Path) -> io::Result<JournalFile> {
        let target = target_of(output)?;
        // On Windows, a shared lock on the journal itself would keep everyone from writing to it.
        let lock = SharedLock::take(hidden_beside(&target, "batch"))?;
        let path = JournalFile::path_beside(output)?;
        let is_new = !path.exists();
        let file = files::options_without_links().read(true).append(true).create(true).open(&path)?;
        Ok(JournalFile { old_bytes: file.metadata()?.len(), is_new, path, file, lock })
    }

    pub fn path_beside(output: &Path) -> io::Result<PathBuf> {
        Ok(hidden_beside(&target_of(output)?, "journal"))
    }

    /// Removes it if this batch has made it, and no batch has added to it or has it open.
    pub fn remove_if_unused(self) -> io::Result<()> {
        let is_unused = self.is_new && self.file.metadata()?.len() == 0 && self.lock.take_alone();
        drop(self.file);
        if is_unused { fs::remove_file(&self.path) } else { Ok(()) }
    }

    pub fn was_alone(&self) -> bool {
        self.lock.was_alone
    }

    /// Appends `records`. They start with an end byte, which closes any record that a killed batch has left unfinished.
    pub fn append(&self, records: &[u8]) -> io::Result<()> {
        debug_assert_eq!(records.first(), Some(&END));
        (&self.file).write_all(records)
    }

    /// Keeps only the `used` of its old records, if the others outweigh all else and no other batch has it open.
    pub fn shorten<'a>(self, used: impl Iterator<Item = &'a [u8]> + Clone) -> io::Result<()> {
        let JournalFile { path, mut file, old_bytes, lock, .. } = self;
        files::check_written(&file)?;
        let unused_bytes = old_bytes - used.clone().map(|frame| frame.len() as u64).sum::<u64>();
        if 2 * unused_bytes <= file.metadata()?.len() || !lock.take_alone() {
            return Ok(());
        }
        let temp_file = AtomicFile::create(&path)?;
        let mut out = BufWriter::new(temp_file.file());
        for frame in used {
            out.write_all(&[END])?;
            out.write_all(frame)?;
        }
        file.seek(SeekFrom::Start(old_bytes))?;
        io::copy(&mut file, &mut out)?;
        out.flush()?;
        // Some of Windows's file systems cannot replace a file that is open.
        drop((out, file));
        temp_file.commit()
    }
}

/// A lock that all batches on one journal hold. The system releases it however the process ends. On a file system
/// without locks, no batch counts as alone at its end.
#[derive(Debug)]
struct SharedLock {
    path: PathBuf,
    file: File,
    was_alone: bool,
}

impl SharedLock {
    fn take(path: PathBuf) -> io::Result<SharedLock> {
        loop {
            let file = files::open_for_locking(&path)?;
            let was_alone = !matches!(files::try_lock(&file), Err(TryLockError::WouldBlock));
            let _ = file.unlock();
            // The batch before may have removed the file between our opening and locking it.
            if file.lock_shared().is_err() || is_at(&file, &path) {
                return Ok(SharedLock { path, file, was_alone });
            }
        }
    }

    fn take_alone(&self) -> bool {
        let _ = self.file.unlock();
        self.file.try_lock().is_ok() && is_at(&self.file, &self.path)
    }
}

impl Drop for SharedLock {
    fn drop(&mut self) {
        if self.take_alone() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
