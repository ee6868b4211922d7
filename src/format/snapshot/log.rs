//! A checkpoint's entries. Each is held as its difference from the one before, in memory as in the file, so that ten
//! million of them take little time to keep and to save.

use std::time::Duration;

use crate::error::Result;
use crate::support::days::Count;
use crate::support::memory::{Budget, BudgetVec};

/// What a run has found on one wanted day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The day and its black tiles.
    pub count: Count,
    /// The floor's digest on that day, if it was asked for.
    pub digest: Option<u128>,
    /// The time that simulating took up to that day, over all stints. Within a step it is shared evenly among the days.
    /// It is unknown where the stints do not cover the run.
    pub time: Option<Duration>,
}

/// The values of the entry before, from which the differences are taken.
#[derive(Clone, Copy, Debug, Default)]
struct RunningSums {
    day: u64,
    black: u64,
    nanoseconds: u64,
}

/// Twice the days and 1 if a digest follows, the black tiles, and the nanoseconds.
type Differences = (u64, i64, u64);

/// A checkpoint's entries, ascending by day.
#[derive(Debug)]
pub(crate) struct Log {
    bytes: BudgetVec<u8>,
    last: RunningSums,
    /// Where the last entry starts, and what lies before it.
    before_last: (usize, RunningSums),
}

impl Log {
    pub fn new(budget: &Budget) -> Log {
        Log { bytes: BudgetVec::new(budget), last: RunningSums::default(), before_last: Default::default() }
    }

    /// `None` unless `bytes` are whole entries whose days ascend.
    pub fn of_bytes(bytes: BudgetVec<u8>) -> Option<Log> {
        let mut last = RunningSums::default();
        let mut before_last = Default::default();
        let mut left: &[u8] = &bytes;
        while !left.is_empty() {
            before_last = (bytes.len() - left.len(), last);
            take_entry(&mut left, &mut last)?;
            (before_last.0 == 0 || last.day > before_last.1.day).then_some(())?;
        }
        Some(Log { bytes, last, before_last })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn last_day(&self) -> Option<u64> {
        (!self.bytes.is_empty()).then_some(self.last.day)
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let mut left = self.bytes();
        let mut totals = RunningSums::default();
        std::iter::from_fn(move || take_entry(&mut left, &mut totals))
    }

    /// An entry of the last day replaces that day's only if it has a digest, and earlier ones are left out. All others
    /// are kept even if it fails, since the floor has passed their days.
    pub fn add(&mut self, entries: &[Entry]) -> Result<()> {
        let last_day = self.last_day();
        let is_known = |entry: &Entry| Some(entry.count.day + u64::from(entry.digest.is_some())) <= last_day;
        let news = &entries[entries.partition_point(is_known)..];
        let Some((newest, others)) = news.split_last() else { return Ok(()) };
        if Some(news[0].count.day) == last_day {
            self.bytes.truncate(self.before_last.0);
            self.last = self.before_last.1;
        }
        let mut added = Vec::with_capacity(4 * news.len());
        let mut totals = self.last;
        for entry in others {
            put_entry(entry, &mut totals, &mut added);
        }
        self.before_last = (self.bytes.len() + added.len(), totals);
        put_entry(newest, &mut totals, &mut added);
        self.last = totals;
        self.bytes.extend_regardless("keeping a count for each day in the checkpoint", &added)
    }

    pub fn move_to(&mut self, budget: &Budget) {
        self.bytes.move_to(budget);
    }
}

#[inline(always)]
fn put_entry(&Entry { count: Count { day, black }, digest, time }: &Entry, last: &mut RunningSums, out: &mut Vec<u8>) {
    let nanoseconds = time.map_or(0, |time| time.as_nanos() as u64).max(last.nanoseconds);
    let differences: Differences = (
        2 * (day - last.day) + u64::from(digest.is_some()),
        black.wrapping_sub(last.black).cast_signed(),
        nanoseconds - last.nanoseconds,
    );
    *last = RunningSums { day, black, nanoseconds };
    match differences {
        // Postcard gives each of these one byte, but would take longer than a day of a floor that repeats.
        (days @ ..128, black @ -64..64, nanoseconds @ ..128) => {
            let zigzag = (black << 1) ^ (black >> 63);
            out.extend_from_slice(&[days as u8, zigzag as u8, nanoseconds as u8]);
        }
        _ => *out = postcard::to_extend(&differences, std::mem::take(out)).expect("a vector takes any numbers"),
    }
    if let Some(digest) = digest {
        out.extend(digest.to_le_bytes());
    }
}

fn take_entry(bytes: &mut &[u8], last: &mut RunningSums) -> Option<Entry> {
    let ((days, black, nanoseconds), rest): (Differences, _) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    *last = RunningSums {
        day: last.day.checked_add(days / 2)?,
        black: last.black.wrapping_add_signed(black),
        nanoseconds: last.nanoseconds.checked_add(nanoseconds)?,
    };
    let digest = match days % 2 {
        0 => None,
        _ => Some(u128::from_le_bytes(*bytes.split_off(..size_of::<u128>())?.as_array()?)),
    };
    Some(Entry {
        count: Count { day: last.day, black: last.black },
        digest,
        time: Some(Duration::from_nanos(last.nanoseconds)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_around_one_byte_come_back() {
        for (days, black, nanoseconds) in itertools::iproduct!([1, 63, 64], [-65, -64, -1, 0, 63, 64], [0, 127, 128]) {
            let entry = |day: u64, black: i64, nanoseconds: u64| Entry {
                count: Count { day, black: black as u64 },
                digest: None,
                time: Some(Duration::from_nanos(nanoseconds)),
            };
            let entries = [entry(0, 100, 0), entry(days, 100 + black, nanoseconds)];
            let mut log = Log::new(&Budget::unlimited());
            log.add(&entries).unwrap();
            assert!(log.entries().eq(entries));
        }
    }

    #[test]
    fn entries_come_back_as_they_were_added_and_the_last_can_gain_a_digest() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut log = Log::new(&Budget::unlimited());
        let mut expected: Vec<Entry> = Vec::new();
        for _ in 0..300 {
            let (last_day, last_time) = expected.last().map_or((0, None), |last| (last.count.day, last.time));
            let count = Count { day: last_day + (random.u64(..1 << 50) >> random.u32(..64)), black: random.u64(..) };
            let time = Some(last_time.unwrap_or_default() + Duration::from_nanos(random.u64(..1 << 40)));
            let entry = Entry { count, digest: random.bool().then(|| random.u128(..)), time };
            log.add(&[entry]).unwrap();
            match expected.last_mut().filter(|last| last.count.day == count.day) {
                Some(last) if entry.digest.is_some() => *last = entry,
                Some(_) => {}
                None => expected.push(entry),
            }
            log = Log::of_bytes(log.bytes).unwrap();
            assert!(log.entries().eq(expected.iter().copied()));
        }
    }
}
