//! The columns that folders such as `site=north` give to the parts of a joined table, as Hive, Spark and DuckDB
//! write them.

use std::path::Path;

use indexmap::IndexSet;
use percent_encoding::percent_decode;

use super::cell::folded;
use crate::error::{Error, ErrorKind, Result};
use crate::support::memory::{Budget, BudgetVec};
use crate::text::quoted;

/// A column's name and its value, which is empty for a missing one.
pub(super) type FolderColumn = (String, Vec<u8>);

/// The columns that the folders above the file at `path` give it, from the innermost.
pub(super) fn folder_columns(path: &Path) -> Vec<FolderColumn> {
    let column = |folder: &std::ffi::OsStr| {
        let folder = folder.as_encoded_bytes();
        let equals = memchr::memchr(b'=', folder).filter(|&at| at > 0)?;
        let value = match &folder[equals + 1..] {
            b"__HIVE_DEFAULT_PARTITION__" | b"NULL" => Vec::new(),
            value => percent_decode(value).collect(),
        };
        Some((percent_decode(&folder[..equals]).decode_utf8_lossy().into_owned(), value))
    };
    path.iter().rev().skip(1).filter_map(column).collect()
}

/// Holds the folders' columns that are no keys to one value within each floor.
pub(super) struct Partitions {
    /// Each set of values that has come so far.
    values: IndexSet<Vec<FolderColumn>>,
    /// The set of the part that is being read.
    present: usize,
    /// The set with which each floor first came.
    of_floors: BudgetVec<u32>,
    keys: Vec<String>,
}

impl Partitions {
    pub fn new(keys: &[String], budget: &Budget) -> Partitions {
        Partitions { values: IndexSet::new(), present: 0, of_floors: BudgetVec::new(budget), keys: keys.to_vec() }
    }

    /// Starts a part whose folders give these `columns`. The keys and the `ignored` columns do not count.
    pub fn enter(&mut self, columns: &[FolderColumn], ignored: &[String]) {
        let is_free =
            |name: &str| self.keys.iter().chain(ignored).any(|free| folded(free) == folded(name) || free == "*");
        let values = columns.iter().filter(|(name, _)| !is_free(name)).cloned().collect();
        self.present = self.values.insert_full(values).0;
    }

    /// Notes that the present part has a row of `floor`. Floors come first in the order of their numbers.
    pub fn check(&mut self, floor: usize, id: &[u8]) -> Result<()> {
        let Some(&first) = self.of_floors.get(floor) else { return self.of_floors.push(self.present as u32) };
        if first as usize == self.present {
            return Ok(());
        }
        let (earlier, present) = (&self.values[first as usize], &self.values[self.present]);
        let is_in_one = |column: &&FolderColumn| earlier.contains(column) != present.contains(column);
        let Some((name, _)) = present.iter().chain(earlier).find(is_in_one) else { return Ok(()) };
        let value = |columns: &[FolderColumn]| {
            columns.iter().find(|column| column.0 == *name).map_or("no value".to_owned(), |(_, value)| quoted(value))
        };
        let cause = format!(
            "the column {}, which the folders' names give, could change the count by telling floors apart: the id {} has \
             {} here, and {} in an earlier part",
            quoted(name),
            quoted(id),
            value(present),
            value(earlier)
        );
        Err(Error::new(ErrorKind::Input, cause).about_columns(vec![name.clone()], &self.keys))
    }
}
