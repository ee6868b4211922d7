//! Bytes to a floor with its rule and day, and back.

pub(crate) mod archive;
mod decompress;
pub(crate) mod file;
mod flips;
pub mod generate;
mod golly;
mod list;
mod load;
mod mistaken;
pub(crate) mod output;
mod output_check;
mod rle;
mod save;
pub(crate) mod snapshot;
mod sniff;
mod stream;
mod table;

use std::path::Path;

use crate::error::{Error, ErrorKind, Result};
use crate::support::system::paths::{Compression, extension_and_compression};
pub use file::MinLength;
pub use load::{Contents, LoadNote};
pub(crate) use load::{Metadata, collect, load, read_file, read_if_short, read_snapshot, read_stream};
pub use output_check::{Gate, Output};
pub use save::SaveNote;
pub(crate) use save::{Saved, check_save, is_plain_snapshot};
pub use snapshot::{Entry, History, Stint};
pub use table::split_names;
pub use table::{Cell, DataFrame};
pub(crate) use table::{Grouping, Groups, no_table};
pub(crate) use table::{JoinedTable, KEY_SEPARATOR, TableSource, plain_id};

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

impl Format {
    /// What the extension of `path` asks for.
    fn of_name(path: &Path) -> Result<(Format, Option<Compression>)> {
        let (extension, compression) = extension_and_compression(path);
        let format = match extension.as_str() {
            "hexf" => Format::Snapshot,
            "rle" => Format::Rle,
            "csv" => Format::Table,
            "txt" => Format::TileList,
            _ => {
                let cause = "unknown extension; save as .hexf, .rle, .txt or .csv, perhaps followed by .gz or .zst";
                return Err(Error::new(ErrorKind::Argument, cause).in_file(path));
            }
        };
        Ok((format, compression))
    }
}
