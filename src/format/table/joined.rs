//! Reads several files as the parts of one grouped table.

use std::path::{Path, PathBuf};

use super::groups::{Grouping, Groups, Sorter, TableSource, no_table};
use super::partition::{FolderColumn, Partitions, folder_columns};
use super::read::read_body;
use super::reader::{EndOfPart, Reader};
use crate::error::Result;
use crate::format::sniff::{Detected, format_of};
use crate::format::stream::ByteStream;
use crate::stencil::engine::Engine;

pub(crate) struct JoinedTable<'a> {
    keys: &'a [String],
    sorter: Sorter<'a>,
    engine: &'a Engine,
    /// What the parts so far hand on to the next, unless all were empty.
    earlier: Option<EndOfPart>,
    /// The first part that was not empty.
    first_part: Option<PathBuf>,
}

impl<'a> JoinedTable<'a> {
    pub fn new(grouping: Grouping<'a>, engine: &'a Engine) -> JoinedTable<'a> {
        let mut sorter = Sorter::new(grouping.keys.len(), grouping.is_kept, &engine.budget);
        sorter.partitions = Some(Partitions::new(grouping.keys, &engine.budget));
        JoinedTable { keys: grouping.keys, sorter, engine, earlier: None, first_part: None }
    }

    /// Adds the rows of the part called `name`. After an error, no floor is known to be whole.
    pub fn add(&mut self, name: &Path, source: TableSource<'_>) -> Result<()> {
        let columns = folder_columns(name);
        self.sorter.start_part(name, &columns, &self.engine.ignored_columns);
        let budget = &self.engine.budget;
        source.with_input(budget, |input| self.read_part(input, &columns)).map_err(|error| error.in_file(name))?;
        if self.earlier.is_some() {
            self.first_part.get_or_insert_with(|| name.into());
        }
        Ok(())
    }

    fn read_part(&mut self, mut input: ByteStream<'_>, columns: &[FolderColumn]) -> Result<()> {
        if input.is_whole() && input.head().trim_ascii().is_empty() {
            return Ok(());
        }
        let JoinedTable { keys, sorter, engine, .. } = self;
        let is_text = !input.head().contains(&0);
        let mut reader = match (format_of(&mut input), self.earlier.take()) {
            (Ok(Detected::Table(heading)), earlier) => {
                let mut reader = Reader::new(&mut input, heading, keys, columns, sorter, engine)?;
                earlier.map_or(Ok(()), |earlier| reader.follow(earlier))?;
                reader
            }
            // `split` leaves the header in the first part only.
            (_, Some(earlier)) if is_text => Reader::without_header(earlier, keys, columns, sorter, engine)?,
            (Err(error), _) => return Err(error),
            (Ok(_), _) => return Err(no_table(keys)),
        };
        read_body(&mut reader, input, engine)?;
        self.earlier = Some(reader.end_part()?);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Groups> {
        if let Some((earlier, first_part)) = self.earlier.zip(self.first_part) {
            self.sorter.groups.commented =
                earlier.finish(&mut self.sorter).map_err(|error| error.in_file(first_part))?;
        }
        Ok(self.sorter.groups)
    }
}
