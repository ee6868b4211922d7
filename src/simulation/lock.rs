//! Keeps a second run off a checkpoint.
//!
//! A checkpoint is replaced whenever it is saved, so the lock is on a hidden file beside it. The
//! system releases it however the process ends; a file that is left over then means nothing.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use crate::error::{Error, ErrorKind, Result};
use crate::rule::Rule;
use crate::support::system::identity::is_at;
use crate::support::system::{files, paths};
use crate::support::threads::lock;

/// The digest of a run's starting floor, and its rule.
type RunIdentity = (u128, Rule);

/// A program may open its own run's checkpoint again before it drops the first handle.
static HELD: Mutex<Vec<Weak<Lock>>> = Mutex::new(Vec::new());

#[derive(Debug)]
struct Lock {
    path: PathBuf,
    run: RunIdentity,
    file: File,
    /// A forked process inherits the handle, and not the right to use it.
    process: u32,
    last_save: Mutex<Option<Save>>,
}

/// What one of the lock's handles has put in the checkpoint's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Save {
    number: u64,
    day: u64,
}

/// One opening of a checkpoint. Those of one run in one process share the lock.
#[derive(Debug)]
pub(super) struct Claim {
    lock: Arc<Lock>,
    /// The last save that this claim knows of.
    known_save: Mutex<Option<Save>>,
}

fn lock_path(checkpoint: &Path) -> io::Result<PathBuf> {
    Ok(paths::hidden_beside(&paths::target_of(checkpoint)?, "lock"))
}

impl Claim {
    pub fn take(checkpoint: &Path, run: RunIdentity) -> Result<Claim> {
        let path = lock_path(checkpoint)?;
        let mut held = lock(&HELD);
        held.retain(|held| held.strong_count() > 0);
        let shared = match held.iter().filter_map(Weak::upgrade).find(|held| held.is_ours_at(&path) && held.run == run)
        {
            Some(own) => own,
            None => {
                let file = locked_file(&path)?;
                let taken =
                    Arc::new(Lock { path, run, file, process: std::process::id(), last_save: Mutex::new(None) });
                held.push(Arc::downgrade(&taken));
                taken
            }
        };
        let known_save = *lock(&shared.last_save);
        Ok(Claim { lock: shared, known_save: Mutex::new(known_save) })
    }

    pub fn is_on(&self, checkpoint: &Path) -> bool {
        lock_path(checkpoint).is_ok_and(|path| self.lock.is_ours_at(&path))
    }

    /// Fails unless a floor of `day` may replace the checkpoint's.
    pub fn check(&self, day: u64) -> Result<()> {
        self.check_after(*lock(&self.lock.last_save), day)
    }

    fn check_after(&self, last_save: Option<Save>, day: u64) -> Result<()> {
        let cause = match last_save {
            _ if self.lock.process != std::process::id() => {
                "the checkpoint belongs to the process that opened it".to_owned()
            }
            Some(last) if last.day > day && last_save != *lock(&self.known_save) => {
                format!(
                    "another simulation has taken the checkpoint on to day {}, and this one is at day {day}",
                    last.day
                )
            }
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Checkpoint, cause))
    }

    /// Lets `write` replace the checkpoint with a floor of `day`, if it may.
    pub fn save(&self, day: u64, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut last_save = lock(&self.lock.last_save);
        self.check_after(*last_save, day)?;
        write()?;
        *last_save = Some(Save { number: last_save.map_or(0, |last| last.number + 1), day });
        *lock(&self.known_save) = *last_save;
        Ok(())
    }
}

impl Lock {
    fn is_ours_at(&self, path: &Path) -> bool {
        self.process == std::process::id() && is_at(&self.file, path)
    }
}

fn locked_file(path: &Path) -> io::Result<File> {
    loop {
        let file = files::open_for_locking(path)?;
        match files::try_lock(&file) {
            Err(TryLockError::WouldBlock) => {
                let cause = "another run is using this checkpoint; wait for it to end, or choose another file";
                return Err(io::Error::new(io::ErrorKind::WouldBlock, cause));
            }
            // Some cluster file systems have no locks. An unguarded checkpoint is better than none.
            Err(TryLockError::Error(_)) => return Ok(file),
            // The run before may have removed the file between our opening and locking it.
            Ok(()) if is_at(&file, path) => return Ok(file),
            Ok(()) => {}
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_ours_at(&self.path) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
