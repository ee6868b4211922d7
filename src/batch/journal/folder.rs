//! A folder of journals, which many processes on many machines read and add to at once.
//!
//! Shared file systems promise neither atomic appends nor locks that hold across machines. So each process writes one
//! file of its own, and never changes or removes another's.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use super::index::Index;
use super::record::END;
use crate::support::system::files;
use crate::support::threads::lock;

const EXTENSION: &str = ".journal";

/// The hexadecimal digits of a file's random name.
const NAME_DIGITS: usize = 32;

/// Whether `name` is that of a process's file in a journal folder. A search for floors skips those.
pub(in crate::batch) fn is_journal_name(name: &[u8]) -> bool {
    let stem = name.strip_suffix(EXTENSION.as_bytes());
    stem.is_some_and(|stem| stem.len() == NAME_DIGITS && stem.iter().all(u8::is_ascii_hexdigit))
}

pub(super) struct JournalFolder {
    pub path: PathBuf,
    /// This process's file. It is created with the first record.
    own: Mutex<Option<File>>,
}

impl JournalFolder {
    /// Creates the folder if it is missing.
    pub fn open(path: &Path) -> io::Result<JournalFolder> {
        if path.exists() && !path.is_dir() {
            return Err(io::Error::new(
                io::ErrorKind::NotADirectory,
                "this is a file, where a folder of journals is expected",
            ));
        }
        fs::create_dir_all(path)?;
        Ok(JournalFolder { path: std::path::absolute(path)?, own: Mutex::new(None) })
    }

    /// Reads the journals into `index`. Where memory is short, it takes the newest. A file that has vanished or
    /// cannot be read is passed over, which only costs recounts.
    pub fn read_into(&self, index: &mut Index) -> io::Result<()> {
        let mut files: Vec<(SystemTime, u64, PathBuf)> = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            let path = entry?.path();
            if let Some(file) = path.metadata().ok().filter(|file| file.is_file() && file.len() > 0) {
                files.push((file.modified().unwrap_or(SystemTime::UNIX_EPOCH), file.len(), path));
            }
        }
        files.retain(|(_, _, path)| is_journal(path));
        files.sort_unstable();
        let mut bytes_left = Index::max_bytes();
        for (_, bytes, _) in files.iter_mut().rev() {
            *bytes = bytes_left.min(*bytes);
            bytes_left -= *bytes;
        }
        for (_, bytes, path) in files.into_iter().filter(|&(_, bytes, _)| bytes > 0) {
            let _ = File::open(path).and_then(|file| index.read(&file, bytes));
        }
        Ok(())
    }

    pub fn append(&self, records: &[u8]) -> io::Result<()> {
        let mut own = lock(&self.own);
        let mut file: &File = match &mut *own {
            Some(file) => file,
            None => own.insert(File::create_new(self.path.join(random_name()))?),
        };
        file.write_all(records)
    }

    /// Reports a write that has failed late, as on NFS.
    pub fn close(self) -> io::Result<()> {
        lock(&self.own).as_ref().map_or(Ok(()), files::check_written)
    }
}

/// A journal may have been given any name. Other files, such as a table of counts, do not start with an end byte.
fn is_journal(path: &Path) -> bool {
    let starts_with_end = || -> io::Result<bool> {
        let mut first = [0];
        File::open(path)?.read_exact(&mut first)?;
        Ok(first == [END])
    };
    path.as_os_str().as_encoded_bytes().ends_with(EXTENSION.as_bytes()) || starts_with_end().unwrap_or(false)
}

fn random_name() -> String {
    // The keys of a `RandomState` come from the system's random numbers, but a forked process inherits them.
    let [first, second] = [(); 2].map(|()| RandomState::new().hash_one((std::process::id(), SystemTime::now())));
    format!("{first:016x}{second:016x}{EXTENSION}")
}
