//! Days at even steps.

use itertools::Itertools;

use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug)]
pub(super) struct Series {
    pub first: u64,
    /// The last day, which is a whole number of steps after the first.
    pub last: u64,
    pub step: u64,
}

impl Series {
    pub fn len(&self) -> u64 {
        (self.last - self.first) / self.step + 1
    }

    /// The days from `day` on.
    pub fn starting_at(&self, day: u64) -> impl Iterator<Item = u64> + Clone + use<> {
        let Series { first, step, .. } = *self;
        (day.saturating_sub(first).div_ceil(step)..self.len()).map(move |index| first + index * step)
    }
}

/// The series that give `days` in their order.
pub(super) fn gather(days: impl Iterator<Item = u64>) -> Result<Vec<Series>> {
    let mut all: Vec<Series> = Vec::new();
    for day in days {
        match all.last_mut() {
            Some(series) if day > series.last && (series.first == series.last || day - series.last == series.step) => {
                series.step = day - series.last;
                series.last = day;
            }
            _ => {
                all.try_reserve(1).map_err(|_| Error::new(ErrorKind::Memory, "there is no memory for so many days"))?;
                all.push(Series { first: day, last: day, step: 1 });
            }
        }
    }
    Ok(all)
}

/// The same days, ascending and each once.
pub(super) fn merge(series: &[Series]) -> Result<Vec<Series>> {
    gather(series.iter().map(|series| series.starting_at(0)).kmerge().dedup())
}
