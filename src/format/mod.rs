//! Bytes to a floor with its rule and day, and back.

pub(crate) mod archive;
mod file;
mod flips;
pub mod generate;
mod golly;
mod input;
mod list;
mod load;
mod mistaken;
pub(crate) mod output;
mod rle;
mod save;
pub(crate) mod snapshot;
mod sniff;
mod table;
mod unpack;

pub use load::{Contents, LoadNote};
pub(crate) use load::{Preface, collect, load, load_if_short, read_file, read_snapshot, read_stream};
pub use save::SaveNote;
pub(crate) use save::{Saved, check_save, is_plain_snapshot};
pub use snapshot::History;
pub use table::{Cell, DataFrame};
pub(crate) use table::{Grouping, Groups, no_table};

/// A way to store a floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// The puzzle's list of walks. It holds neither rule nor day.
    TileList,
    /// Golly's extended RLE.
    Rle,
    /// The binary `.hexf`.
    Snapshot,
    /// CSV with the axial columns `q` and `r`. It holds neither rule nor day.
    Table,
}
