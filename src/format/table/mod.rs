//! Tables as spreadsheets and pandas save them: the axial columns `q` and `r`, or a column `walk`.

mod audit;
mod boxes;
mod cell;
mod column;
mod frame;
mod groups;
mod header;
mod ids;
mod joined;
mod keys;
mod line;
mod number;
mod partition;
mod quick;
mod read;
mod reader;
mod records;
mod row;
mod schema;
mod seen;
mod stretches;
#[cfg(test)]
mod tests;
mod totals;
mod value;
mod words;

use std::io::{self, Write};

use crate::stencil::floor::Floor;
pub(super) use boxes::InAscii;
pub use cell::Cell;
pub use frame::DataFrame;
pub(crate) use groups::TableSource;
pub(crate) use groups::{Grouping, Groups, no_table};
pub(super) use header::{Heading, Search, find_header};
pub(crate) use joined::JoinedTable;
pub use keys::split_names;
pub(crate) use keys::{KEY_SEPARATOR, plain_id};
pub(super) use read::read;

pub(super) const HEADER: &[u8] = b"q,r\n";

pub(super) fn write_rows(floor: &Floor, out: &mut impl Write) -> io::Result<()> {
    let [mut q, mut r] = [itoa::Buffer::new(); 2];
    floor.tiles().try_for_each(|tile| {
        [q.format(tile.q), ",", r.format(tile.r), "\n"].iter().try_for_each(|text| out.write_all(text.as_bytes()))
    })
}
