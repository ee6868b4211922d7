//! Remembers results by a starting floor's digest, its rule and a day, whatever file the floor came from.

mod file;
mod known;
mod record;

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::outcome::Outcome;
use crate::error::{Error, Result};
use crate::support::days::Days;
use crate::support::memory::{Budget, BudgetVec, with_room};
use crate::support::threads::lock;
use file::JournalFile;
use known::{Known, record_of};
pub(super) use known::{Limits, Wanted};
pub(super) use record::Key;
use record::{END, Record};

/// Records wait until they stand for this much work, which is the most that a killed batch loses of finished floors.
const MAX_WAITING_WORK: Duration = Duration::from_millis(20);
const MAX_WAITING_BYTES: usize = 256 << 10;

/// What a batch takes from its [`Journal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recall {
    /// It counts all floors, and only adds to the journal.
    Nothing,
    /// The batch takes the counts that the journal has.
    Counts,
    /// The batch takes those counts, and also does not try a floor again that has met a time or memory limit at least
    /// as high as the present one.
    CountsAndFailures,
}

/// A hidden file beside a batch's output, from which a later batch knows the floors that it need not simulate.
pub struct Journal {
    file: JournalFile,
    recall: Recall,
    /// The file as it was opened, unless nothing is recalled.
    old: Vec<u8>,
    /// Its whole records, by their short keys and then the latest first.
    places: BudgetVec<RecordPlace>,
    waiting: Mutex<Waiting>,
}

struct RecordPlace {
    short_key: u64,
    frame: Range<usize>,
    is_used: AtomicBool,
}

#[derive(Default)]
struct Waiting {
    records: Vec<u8>,
    work: Duration,
    first_failure: Option<io::Error>,
}

pub(super) enum Recalled<'a> {
    All(Outcome),
    Part { known: Known, missing: Cow<'a, Days> },
}

impl Journal {
    /// Opens or creates the journal of `output`. Recalling from it takes about twice its size in memory, beside any
    /// [limit](crate::Options::memory_limit) for the floors.
    pub fn beside(output: impl AsRef<Path>, recall: Recall) -> Result<Journal> {
        let file = JournalFile::beside(output.as_ref())?;
        let mut old = Vec::new();
        let mut places = BudgetVec::new(&Budget::new(None));
        if recall != Recall::Nothing {
            Budget::new(None).reserve_for("reading the journal", 2 * file.old_bytes)?;
            old = with_room(file.old_bytes)?;
            file.read_old(&mut old)?;
        }
        let mut start = 0;
        for bytes in old.split(|&byte| byte == END) {
            if let Some(Record { key, .. }) = Record::read(bytes) {
                places.push(RecordPlace {
                    short_key: key.short(),
                    frame: start..start + bytes.len(),
                    is_used: false.into(),
                })?;
            }
            start += bytes.len() + 1;
        }
        places.sort_unstable_by_key(|place| (place.short_key, usize::MAX - place.frame.start));
        Ok(Journal { file, recall, old, places, waiting: Mutex::default() })
    }

    /// Whether `output` has a journal, which shows that a batch has written it.
    pub fn is_beside(output: impl AsRef<Path>) -> bool {
        JournalFile::path_beside(output.as_ref()).is_ok_and(|path| path.is_file())
    }

    /// Whether no other batch had it open when this one came.
    pub fn was_alone(&self) -> bool {
        self.file.was_alone()
    }

    /// Closes the journal. If the batch `is_finished`, the records that it did not use are dropped once they outweigh
    /// the rest. An error only means that some results could not be kept for later batches.
    ///
    /// A new journal without results is removed again unless the batch `has_written` its output. Otherwise it would
    /// mark someone else's file as a batch's own.
    pub fn close(self, is_finished: bool, has_written: bool) -> Result<()> {
        let Journal { file, old, mut places, waiting, .. } = self;
        let path = file.path.clone();
        let mut waiting = lock(&waiting);
        waiting.write_to(&file);
        places.sort_unstable_by_key(|place| place.frame.start);
        let used = places.iter().filter(|place| place.is_used.load(Ordering::Relaxed));
        let closed = match waiting.first_failure.take() {
            Some(error) => Err(error),
            None if is_finished => file.shorten(used.map(|place| &old[place.frame.clone()])),
            None if has_written => Ok(()),
            None => file.remove_if_unused(),
        };
        closed.map_err(|error| Error::from(error).in_file(path))
    }

    pub(super) fn recall<'a>(&self, key: Key, wanted: Wanted<'a>) -> Recalled<'a> {
        let short_key = key.short();
        let places = &self.places[self.places.partition_point(|place| place.short_key < short_key)..];
        let mut known = Known::default();
        let mut failures = Vec::new();
        for place in places.iter().take_while(|place| place.short_key == short_key) {
            let record = Record::read(&self.old[place.frame.clone()]);
            let Some(Record { days, failure, .. }) = record.filter(|record| record.key == key) else { continue };
            place.is_used.fetch_or(known.add(days, wanted), Ordering::Relaxed);
            failures
                .extend(failure.filter(|_| self.recall == Recall::CountsAndFailures).map(|failure| (failure, place)));
        }
        let error = failures.iter().find_map(|(failure, place)| {
            known.error_of(failure, wanted).inspect(|_| place.is_used.store(true, Ordering::Relaxed))
        });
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
        let mut waiting = lock(&self.waiting);
        if waiting.records.is_empty() {
            waiting.records.push(END);
        }
        record.write(&mut waiting.records);
        waiting.work += work;
        if waiting.work > MAX_WAITING_WORK || waiting.records.len() > MAX_WAITING_BYTES {
            waiting.write_to(&self.file);
        }
    }
}

impl Waiting {
    fn write_to(&mut self, file: &JournalFile) {
        if !self.records.is_empty()
            && let Err(error) = file.append(&self.records)
        {
            self.first_failure.get_or_insert(error);
        }
        self.records.clear();
        self.work = Duration::ZERO;
    }
}
