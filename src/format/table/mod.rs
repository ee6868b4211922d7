//! Tables as spreadsheets and pandas save them: columns `q` and `r`, or a column `walk`.

mod groups;
mod header;
mod ignored;
mod number;
mod quick;
mod read;
mod reader;
mod records;
mod row;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use crate::floor::Floor;
pub(crate) use groups::{Grouping, Groups};
pub(super) use header::{Heading, Search, find_header};
pub use ignored::ColumnNames;
pub(super) use read::read;
pub(crate) use reader::no_table;

pub(super) const HEADER: &[u8] = b"q,r\n";

pub(super) fn write_rows(floor: &Floor, out: &mut impl Write) -> io::Result<()> {
    let [mut q, mut r] = [itoa::Buffer::new(); 2];
    floor.tiles().try_for_each(|tile| {
        [q.format(tile.q), ",", r.format(tile.r), "\n"].iter().try_for_each(|text| out.write_all(text.as_bytes()))
    })
}
