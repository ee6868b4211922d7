//! Keeps a second run off a checkpoint.
//!
//! A checkpoint is replaced whenever it is saved, so the lock is on a hidden file beside it. The
//! system releases it however the process ends; a file that is left over then means nothing.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use crate::error::Result;
use crate::rule::Rule;
use crate::runtime::lock;
use crate::system::paths;

/// The digest of a run's starting floor, and its rule.
type RunIdentity = (u128, Rule);

/// A program may open its own run's checkpoint again before it drops the first handle.
static HELD: Mutex<Vec<Weak<Lock>>> = Mutex::new(Vec::new());

#[derive(Debug)]
pub(super) struct Lock {
    path: PathBuf,
    run: RunIdentity,
    _file: File,
}

impl Lock {
    pub fn take(checkpoint: &Path, run: RunIdentity) -> Result<Arc<Lock>> {
        let path = paths::hidden_beside(&paths::target_of(checkpoint)?, "lock");
        let mut held = lock(&HELD);
        held.retain(|held| held.strong_count() > 0);
        if let Some(own) = held.iter().filter_map(Weak::upgrade).find(|held| held.path == path && held.run == run) {
            return Ok(own);
        }
        let taken = Arc::new(Lock { _file: locked_file(&path)?, path, run });
        held.push(Arc::downgrade(&taken));
        Ok(taken)
    }
}

fn locked_file(path: &Path) -> io::Result<File> {
    loop {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, nix::libc::O_NOFOLLOW);
        // Another user's leftover can be locked without being writable.
        let file = options
            .clone()
            .write(true)
            .create(true)
            .open(path)
            .or_else(|error| options.read(true).open(path).or(Err(error)))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let cause = "another run is using this checkpoint; wait for it to end, or choose another file";
                return Err(io::Error::new(io::ErrorKind::WouldBlock, cause));
            }
            // Some cluster file systems have no locks. An unguarded checkpoint is better than none.
            Err(TryLockError::Error(_)) => return Ok(file),
            // The run before may have removed the file between our opening and locking it.
            Ok(()) if paths::is_at(&file.metadata()?, path) => return Ok(file),
            Ok(()) => {}
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
