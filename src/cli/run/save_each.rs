//! The files of `--save-each`.

use std::path::PathBuf;
use std::str::FromStr;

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
}
