//! Remembers results by a starting floor's digest, its rule and a day, whatever file the floor came from.

mod file;
mod folder;
mod index;
mod known;
mod record;

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use super::outcome::Outcome;
use crate::error::{Error, Result};
use crate::support::days::Days;
use crate::support::threads::lock;
use file::JournalFile;
use folder::JournalFolder;
pub(super) use folder::is_journal_name;
use index::Index;
use known::{Known, record_of};
pub(super) use known::{Limits, Wanted};
use record::END;
pub(super) use record::Key;

/// Records wait until they stand for this much work, which is the most that a killed batch loses of finished floors.
const MAX_WAITING_WORK: Duration = Duration::from_millis(20);
const MAX_WAITING_BYTES: usize = 256 << 10;

/// A batch remembers this many of its own records, to write none twice. That takes about a megabyte.
const MAX_REMEMBERED: usize = 100_000;

/// What a batch takes from its [`Journal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recall {
    /// The batch counts all floors, and only adds to the journal.
    Nothing,
    /// The batch takes the counts that the journal has.
    Counts,
    /// The batch takes those counts, and also does not try a floor again that has met a time or memory limit at least
    /// as high as the present one.
    CountsAndFailures,
}

/// The results of earlier batches, from which a batch knows the floors that it need not simulate.
///
/// It takes about twice its size on disk in memory, beside any [limit](crate::Options::memory_limit) for the floors.
/// Where that would be over an eighth of what the process can have, only a part is read.
pub struct Journal {
    store: Store,
    recall: Recall,
    index: Index,
    waiting: Mutex<Waiting>,
}

/// Where new records go.
enum Store {
    Folder(JournalFolder),
    Beside(JournalFile),
    /// A journal beside an output that this user can read but not write, with the reason.
    ReadOnly(PathBuf, io::Error),
}

#[derive(Default)]
struct Waiting {
    records: Vec<u8>,
    work: Duration,
    /// The questions that this batch's latest records answer.
    answered: HashSet<u64, foldhash::fast::RandomState>,
    first_failure: Option<io::Error>,
}

pub(super) enum Recalled<'a> {
    All(Outcome),
    Part { known: Known, missing: Cow<'a, Days> },
}

impl Journal {
    /// Opens the journals in `folder`, which is created if it is missing.
    ///
    /// Any number of batches on any machines may share the folder. Each adds a file of its own if it counts anything
    /// new, and removes none. Deleting any of the files is safe, and only costs counting its floors again.
    pub fn in_folder(folder: impl AsRef<Path>, recall: Recall) -> Result<Journal> {
        let open = || -> io::Result<Journal> {
            let folder = JournalFolder::open(folder.as_ref())?;
            let mut index = Index::default();
            if recall != Recall::Nothing {
                folder.read_into(&mut index)?;
            }
            Ok(Journal::of(Store::Folder(folder), recall, index))
        };
        open().map_err(|error| Error::from(error).in_file(folder.as_ref()))
    }

    /// Opens or creates the hidden journal beside `output`. It keeps only what the batches to that output still use.
    pub fn beside(output: impl AsRef<Path>, recall: Recall) -> Result<Journal> {
        let path = JournalFile::path_beside(output.as_ref())?;
        let store = match JournalFile::beside(output.as_ref()) {
            Ok(file) => Store::Beside(file),
            Err(error) if path.is_file() && !path.is_symlink() => Store::ReadOnly(path.clone(), error),
            Err(error) => return Err(error.into()),
        };
        let mut index = Index::default();
        if recall != Recall::Nothing {
            let file = File::open(&path)?;
            let bytes = if let Store::Beside(own) = &store { own.old_bytes } else { file.metadata()?.len() };
            index.read(&file, bytes.min(Index::max_bytes()))?;
        }
        Ok(Journal::of(store, recall, index))
    }

    fn of(store: Store, recall: Recall, mut index: Index) -> Journal {
        index.sort();
        Journal { store, recall, index, waiting: Mutex::default() }
    }

    /// Whether `output` has a journal, which shows that a batch has written it.
    #[doc(hidden)]
    pub fn is_beside(output: impl AsRef<Path>) -> bool {
        JournalFile::path_beside(output.as_ref()).is_ok_and(|path| path.is_file())
    }

    /// Whether this is known to be the only batch that writes the output beside the journal.
    #[doc(hidden)]
    pub fn was_alone(&self) -> bool {
        matches!(&self.store, Store::Beside(file) if file.was_alone())
    }

    /// Closes the journal. An error only means that some results could not be kept for later batches.
    ///
    /// The arguments matter only to a journal [beside](Journal::beside) an output. If the batch `is_finished`, the records
    /// that it did not use are dropped once they outweigh the rest. A new journal without results is removed again
    /// unless the batch `has_written` its output, since it would mark someone else's file as a batch's own.
    pub fn close(self, is_finished: bool, has_written: bool) -> Result<()> {
        let Journal { store, mut index, waiting, .. } = self;
        let mut waiting = lock(&waiting);
        waiting.write_to(&store);
        let path = store.path().to_owned();
        let closed = match (waiting.first_failure.take(), store) {
            (Some(error), _) => Err(error),
            (None, Store::Folder(folder)) => folder.close(),
            (None, Store::Beside(file)) if is_finished => file.shorten(index.used_frames()),
            (None, Store::Beside(file)) if !has_written => file.remove_if_unused(),
            (None, _) => Ok(()),
        };
        closed.map_err(|error| Error::from(error).in_file(path))
    }

    pub(super) fn recall<'a>(&self, key: Key, wanted: Wanted<'a>) -> Recalled<'a> {
        let mut known = Known::default();
        let mut failures = Vec::new();
        for (record, place) in self.index.records_of(key) {
            if known.add(record.days, wanted) {
                place.mark_used();
            }
            let failure = record.failure.filter(|_| self.recall == Recall::CountsAndFailures);
            failures.extend(failure.map(|failure| (failure, place)));
        }
        let error =
            failures.iter().find_map(|(failure, place)| known.error_of(failure, wanted).inspect(|_| place.mark_used()));
        let missing = match error {
            Some(_) => None,
            None if known.is_empty() => Some(Cow::Borrowed(wanted.days)),
            None if known.missing(wanted).next().is_none() => None,
            None => Some(Days::new(known.missing(wanted)).map_or(Cow::Borrowed(wanted.days), Cow::Owned)),
        };
        match missing {
            Some(missing) => Recalled::Part { known, missing },
            None => Recalled::All(Outcome {
                summary: known.summary(wanted),
                error,
                was_read: true,
                is_recalled: true,
                was_in_pack: false,
            }),
        }
    }

    /// Notes what was `found` of the `simulated` days, which took this much `work`.
    pub(super) fn add(&self, key: Key, wanted: Wanted<'_>, simulated: &Days, found: &Outcome, work: Duration) {
        let record = record_of(key, wanted, simulated, found);
        if record.days.is_empty() && record.failure.is_none() {
            return;
        }
        let (question, frame) = (record.question(), record.to_frame());
        let mut waiting = lock(&self.waiting);
        if waiting.answered.len() == MAX_REMEMBERED {
            waiting.answered.clear();
        }
        if waiting.answered.insert(question) {
            if waiting.records.is_empty() {
                waiting.records.push(END);
            }
            waiting.records.extend_from_slice(&frame);
        }
        waiting.work += work;
        if waiting.work > MAX_WAITING_WORK || waiting.records.len() > MAX_WAITING_BYTES {
            waiting.write_to(&self.store);
        }
    }
}

impl Store {
    fn path(&self) -> &Path {
        match self {
            Store::Folder(folder) => &folder.path,
            Store::Beside(file) => &file.path,
            Store::ReadOnly(path, _) => path,
        }
    }

    fn append(&self, records: &[u8]) -> io::Result<()> {
        match self {
            Store::Folder(folder) => folder.append(records),
            Store::Beside(file) => file.append(records),
            Store::ReadOnly(_, cause) => {
                Err(io::Error::new(cause.kind(), format!("the journal cannot be written: {cause}")))
            }
        }
    }
}

impl Waiting {
    fn write_to(&mut self, store: &Store) {
        if !self.records.is_empty()
            && let Err(error) = store.append(&self.records)
        {
            self.first_failure.get_or_insert(error);
        }
        self.records.clear();
        self.work = Duration::ZERO;
    }
}
