//! A batch's `--output`, and the journal beside it.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hexfloor::batch::{Journal, Recall};
use hexfloor::internal::Draft;
use hexfloor::internal::paths::{Packing, extension_and_packing, hidden_beside, target_of};

use super::BatchCommand;
use crate::cli::arguments::TableFormat;
use crate::cli::terminal::{name, say};

/// Where the rows go.
pub enum Table {
    /// There is no old table to keep, so the rows appear as they come.
    InPlace(File),
    Replacing(Draft),
    /// An old table that cannot be replaced, as it is mounted by itself or its folder is closed to us, is overwritten.
    Overwriting {
        rows: File,
        path: PathBuf,
    },
}

impl Table {
    /// `is_shared` says that another batch may be writing it.
    pub fn open(path: &Path, is_shared: bool) -> Result<Table> {
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| old.is_file() && old.permissions().readonly()) {
            bail!("the file is read-only");
        }
        if old.as_ref().map_or(!is_shared, |old| !old.is_file() || old.len() == 0 && !is_shared) {
            return Ok(Table::InPlace(File::create(path)?));
        }
        Ok(match Draft::create(path) {
            Ok(draft) => Table::Replacing(draft),
            Err(_) => {
                File::options().append(true).open(path)?;
                Table::Overwriting { rows: tempfile::tempfile()?, path: path.to_owned() }
            }
        })
    }

    pub fn file(&self) -> &File {
        match self {
            Table::InPlace(file) | Table::Overwriting { rows: file, .. } => file,
            Table::Replacing(draft) => draft.file(),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Table::InPlace(_) => Ok(()),
            Table::Replacing(draft) => draft.commit(),
            Table::Overwriting { mut rows, path } => {
                rows.rewind()?;
                io::copy(&mut rows, &mut File::create(path)?).map(drop)
            }
        }
    }
}

impl BatchCommand {
    /// A batch goes on without one.
    pub(super) fn open_journal(&self, output: &Path) -> Option<Journal> {
        let recall = match (self.resume, self.retry_failed) {
            (false, _) => Recall::Nothing,
            (true, true) => Recall::Counts,
            (true, false) => Recall::CountsAndFailures,
        };
        // A pipe or a device has no folder of its own, and a missing folder is the output's error.
        let target = target_of(output).ok().filter(|_| output.is_file() || !output.exists())?;
        // What earlier releases kept in a journal's place.
        let _ = fs::remove_file(hidden_beside(&target, "resume"));
        let warn = |error: &_| {
            say(format_args!("warning: {} has no journal, so --resume counts all floors: {error}", name(output)))
        };
        Journal::beside(output, recall).inspect_err(warn).ok()
    }

    pub(super) fn note_extension(&self, path: &Path) {
        let (extension, packing) = extension_and_packing(path);
        if let Some(packing) = packing {
            let packer = if packing == Packing::Gzip { "gzip" } else { "zstd" };
            say(format_args!(
                "note: {} will not be packed; for that, leave out --output and pipe the rows to {packer}",
                name(path)
            ));
        }
        let format = match extension.as_str() {
            "csv" if self.format != TableFormat::Csv => "csv",
            "jsonl" | "ndjson" | "json" if self.format != TableFormat::Jsonl => "jsonl",
            _ => return,
        };
        say(format_args!("note: {} will not be what its name says; --format {format} makes it so", name(path)));
    }
}
