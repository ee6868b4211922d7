//! The files of `--save-each`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use hexfloor::Days;

const DAY: &str = "{day}";

/// A path with [`DAY`] in it.
#[derive(Clone)]
pub struct DayPaths(String);

impl FromStr for DayPaths {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<DayPaths, &'static str> {
        let paths = text.contains(DAY).then(|| DayPaths(text.to_owned()));
        paths.ok_or("it needs {day} where each file's day goes, as in 'day-{day}.hexf'")
    }
}

impl DayPaths {
    pub fn on(&self, day: u64) -> PathBuf {
        self.0.replace(DAY, &day.to_string()).into()
    }

    /// Those of `days` that could be the file at `other`, since its path has their number in it.
    pub fn like(&self, other: &Path, days: &Days) -> Vec<PathBuf> {
        const MOST_DIGITS: usize = 19;
        let text = other.to_string_lossy();
        let places = itertools::iproduct!(0..text.len(), 1..=MOST_DIGITS);
        let numbers: Vec<u64> =
            places.filter_map(|(start, digits)| text.get(start..start + digits)?.parse().ok()).collect();
        days.iter().filter(|day| numbers.contains(day)).map(|day| self.on(day)).collect()
    }
}
