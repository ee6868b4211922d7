//! A batch's `--output`, and its journal.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Result, bail};
use hexfloor::batch::{Journal, Recall};
use hexfloor::internal::AtomicFile;
use hexfloor::internal::paths::{extension_and_compression, names_open_stream};
use hexfloor::internal::streams::{open_to_append, sync};

use super::BatchCommand;
use crate::cli::arguments::TableFormat;
use crate::cli::exit::Stop;
use crate::cli::terminal::{name, say};

/// The extensions of formats that a batch cannot write, and that no program would open if they held its rows.
const FOREIGN_EXTENSIONS: [&str; 27] = [
    "arrow", "avro", "bz2", "db", "duckdb", "feather", "h5", "hdf5", "hexf", "ipc", "npy", "npz", "ods", "orc",
    "parquet", "pickle", "pkl", "pq", "rds", "sqlite", "sqlite3", "tar", "tgz", "xls", "xlsx", "xz", "zip",
];

/// The extensions of other text formats. A user who gives `--format` may use such a name all the same.
const FOREIGN_TEXT_EXTENSIONS: [&str; 6] = ["html", "json", "tsv", "xml", "yaml", "yml"];

/// Where the rows go.
pub enum Table {
    /// A stream, or a file without an old table to keep. The rows appear as they come.
    InPlace(File),
    Replacing(AtomicFile),
}

impl Table {
    /// Opens the table at `path`. `is_shared` says that another batch may be writing it.
    pub fn open(path: &Path, is_shared: bool) -> io::Result<Table> {
        Ok(if is_stream(path) {
            Table::InPlace(open_to_append(path)?)
        } else if is_shared || path.metadata().is_ok_and(|old| old.len() > 0) {
            Table::Replacing(AtomicFile::create(path)?)
        } else {
            Table::InPlace(File::create(path)?)
        })
    }

    pub fn file(&self) -> &File {
        match self {
            Table::InPlace(file) => file,
            Table::Replacing(temp_file) => temp_file.file(),
        }
    }

    /// Puts the rows on the disk. NFS may report a failed write only now.
    pub fn finish(self) -> io::Result<()> {
        match self {
            Table::InPlace(file) if file.metadata().is_ok_and(|metadata| metadata.is_file()) => sync(&file),
            Table::InPlace(_) => Ok(()),
            Table::Replacing(temp_file) => temp_file.commit(),
        }
    }
}

/// Whether `path` is a pipe, a device, or a name such as `/dev/stdout`.
fn is_stream(path: &Path) -> bool {
    names_open_stream(path) || path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

impl BatchCommand {
    /// Opens the folder of `--journal`, or else the journal beside `--output`. If only the latter fails, the batch
    /// warns and goes on without one.
    pub(super) fn open_journal(&self) -> Result<Option<Journal>> {
        let recall = match (self.resume || self.journal.is_some(), self.retry_failed) {
            (false, _) => Recall::Nothing,
            (true, true) => Recall::Counts,
            (true, false) => Recall::CountsAndFailures,
        };
        if let Some(folder) = &self.journal {
            return Ok(Some(Journal::in_folder(folder, recall)?));
        }
        let Some(output) = self.output.as_deref().filter(|output| !is_stream(output)) else { return Ok(None) };
        let warn = |error: &_| {
            say(format_args!("warning: {} has no journal, so --resume counts all floors: {error}", name(output)))
        };
        Ok(Journal::beside(output, recall).inspect_err(warn).ok())
    }

    /// The format that `--format` gives, or else the one that the output's name asks for.
    pub(super) fn table_format(&self) -> Result<TableFormat> {
        let Some(path) = &self.output else { return Ok(self.format.unwrap_or(TableFormat::Text)) };
        let (extension, compression) = extension_and_compression(path);
        if compression.is_some() {
            let cause = "a batch does not compress its rows; leave out --output, and pipe them to gzip or zstd";
            bail!(Stop::Usage(format!("{}: {cause}", name(path))));
        }
        let extension = extension.as_str();
        if FOREIGN_EXTENSIONS.contains(&extension)
            || self.format.is_none() && FOREIGN_TEXT_EXTENSIONS.contains(&extension)
        {
            let cause = format!("a batch cannot write .{extension}; end the name in .csv, .jsonl or .txt");
            bail!(Stop::Usage(format!("{}: {cause}", name(path))));
        }
        Ok(self.format.unwrap_or(match extension {
            "csv" => TableFormat::Csv,
            "jsonl" | "ndjson" => TableFormat::Jsonl,
            _ => TableFormat::Text,
        }))
    }
}
