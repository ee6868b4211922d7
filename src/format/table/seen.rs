//! The values that a column has had in each floor, kept to notice one that comes again.

use std::collections::HashSet;
use std::ops::Range;

use super::value::CellValue;
use crate::error::{Error, ErrorKind, Result};
use crate::support::memory::{Budget, Reservation, refused};

/// The subject of an error's sentence.
const PURPOSE: &str = "remembering its values";

/// While a column rises, its values are kept only in case it stops rising. They may take this much memory...
const MAX_LOG_BYTES: u64 = 8 << 20;

/// ...and at most one part in so many of the memory that is left.
const LOG_SHARE_OF_LIMIT: u64 = 8;

/// Shorter runs of consecutive numbers take less memory as hashes.
const MIN_RUN: i64 = 4;

/// What a hash set takes for each value that it has room for, with its old table while it grows.
const SET_BYTES_A_VALUE: u64 = 16;

pub(super) struct SeenValues {
    store: Store,
    reservation: Reservation,
    budget: Budget,
}

enum Store {
    /// While the values of every floor rise, none has to be looked up.
    RisingLog(RisingLog),
    /// They still rise, and have become too many to keep.
    Forgotten,
    Set(HashSet<u64, foldhash::fast::RandomState>),
}

#[derive(Default)]
struct RisingLog {
    hashes: Vec<u64>,
    runs: Vec<NumberRun>,
    /// The run that the next number may extend.
    open: NumberRun,
}

/// Consecutive numbers in one floor.
#[derive(Clone, Default)]
struct NumberRun {
    floor: usize,
    numbers: Range<i64>,
}

impl NumberRun {
    fn hashes(self) -> impl Iterator<Item = u64> {
        self.numbers.map(move |number| CellValue::Whole(number).hash_in(self.floor))
    }
}

impl RisingLog {
    fn bytes(&self) -> u64 {
        (size_of_val(&self.hashes[..]) + size_of_val(&self.runs[..])) as u64
    }

    fn add_run(&mut self, run: NumberRun) {
        if (self.open.floor, self.open.numbers.end) == (run.floor, run.numbers.start) {
            self.open.numbers.end = run.numbers.end;
            return;
        }
        let closed = std::mem::replace(&mut self.open, run);
        if closed.numbers.end - closed.numbers.start >= MIN_RUN {
            self.runs.push(closed);
        } else {
            self.hashes.extend(closed.hashes());
        }
    }
}

impl SeenValues {
    pub fn new(budget: &Budget) -> SeenValues {
        SeenValues {
            store: Store::RisingLog(RisingLog::default()),
            reservation: Reservation::empty(budget),
            budget: budget.clone(),
        }
    }

    /// Adds a `value` that is greater than all others of its `floor`.
    #[inline]
    pub fn add_rising(&mut self, floor: usize, value: &CellValue<'_>) -> Result<()> {
        match (&mut self.store, value) {
            (Store::Forgotten, _) => {}
            (Store::RisingLog(_), &CellValue::Whole(number)) if number < i64::MAX => {
                _ = self.log_run(floor, number..number + 1)
            }
            (Store::RisingLog(log), _) => {
                log.hashes.push(value.hash_in(floor));
                self.account_for_log();
            }
            (Store::Set(_), _) => _ = self.insert(floor, value)?,
        }
        Ok(())
    }

    /// As [`SeenValues::add_rising`] for each of `numbers`, unless they would have to be looked up. Returns whether it has.
    #[inline]
    pub fn log_run(&mut self, floor: usize, numbers: Range<i64>) -> bool {
        if let Store::RisingLog(log) = &mut self.store {
            log.add_run(NumberRun { floor, numbers });
            self.account_for_log();
        }
        !matches!(self.store, Store::Set(_))
    }

    #[inline]
    fn account_for_log(&mut self) {
        // A vector may have room for twice what it holds.
        if matches!(&self.store, Store::RisingLog(log) if 2 * log.bytes() > self.reservation.bytes()) {
            self.reserve_more_or_forget();
        }
    }

    #[cold]
    fn reserve_more_or_forget(&mut self) {
        let more = self.reservation.bytes().max(256);
        let is_affordable = more <= MAX_LOG_BYTES && self.budget.allows(LOG_SHARE_OF_LIMIT * more);
        if !is_affordable || self.reservation.grow_for(PURPOSE, more).is_err() {
            self.store = Store::Forgotten;
            self.reservation.set(0);
        }
    }

    /// Adds any `value`, and returns whether it is new to its `floor`.
    pub fn insert(&mut self, floor: usize, value: &CellValue<'_>) -> Result<bool> {
        match &mut self.store {
            Store::Set(set) => {
                if set.len() == set.capacity() {
                    let more = (set.len() as u64).max(8);
                    self.reservation.grow_for(PURPOSE, SET_BYTES_A_VALUE * more)?;
                    set.try_reserve(more as usize).map_err(|_| refused(self.reservation.bytes()))?;
                }
                Ok(set.insert(value.hash_in(floor)))
            }
            Store::RisingLog(log) => {
                let RisingLog { hashes, runs, open } = std::mem::take(log);
                let runs = runs.into_iter().chain([open]);
                let values = hashes.len() as u64 + runs.clone().map(|run| run.numbers.count() as u64).sum::<u64>();
                self.reservation.grow_for(PURPOSE, 2 * SET_BYTES_A_VALUE * values)?;
                let mut set = HashSet::default();
                set.try_reserve(values as usize).map_err(|_| refused(self.reservation.bytes()))?;
                set.extend(hashes.into_iter().chain(runs.flat_map(NumberRun::hashes)));
                self.reservation.set(SET_BYTES_A_VALUE * set.capacity() as u64);
                self.store = Store::Set(set);
                self.insert(floor, value)
            }
            Store::Forgotten => {
                Err(Error::new(ErrorKind::Memory, "it rose for so long that its values were not kept in memory"))
            }
        }
    }
}
