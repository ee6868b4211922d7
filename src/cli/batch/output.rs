//! Opens a batch's `--output`: afresh, to resume it, or to try its failed files again.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail};
use hexfloor::Options;
use hexfloor::batch::Inputs;
use hexfloor::internal::Draft;
use hexfloor::internal::paths::{Packing, extension_and_packing};

use super::resume::{self, Done};
use super::{BatchCommand, of_all, same_rule};
use crate::cli::arguments::TableFormat;
use crate::cli::terminal::{name, say};

impl BatchCommand {
    pub(super) fn open_output(&self, path: &Path, files: &Inputs, options: &Options) -> Result<(File, Done)> {
        if path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().readonly()) {
            bail!("the file is read-only");
        }
        self.note_extension(path);
        if !self.resume {
            let file = File::create(path)?;
            same_rule::note(path, options);
            return Ok((file, Done::default()));
        }
        let (mut file, mut done) = self.open_to_resume(path, files)?;
        same_rule::check(path, &done, options).context("--resume needs the rule that wrote this file")?;
        if done.files > 0 {
            say(format_args!("resuming after {}{} files", done.files, of_all(files)));
        }
        if self.retry_failed && !done.failed.is_empty() {
            self.retry(path, file, files, &done, options)?;
            (file, done) = self.open_to_resume(path, files)?;
        }
        same_rule::note(path, options);
        file.set_len(done.bytes)?;
        file.seek(io::SeekFrom::End(0))?;
        Ok((file, done))
    }

    fn open_to_resume(&self, path: &Path, files: &Inputs) -> Result<(File, Done)> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let done = resume::find(&file, files, &self.days.days, self.layout());
        Ok((file, done.context("--resume needs the paths, days, shard, format and --stats that wrote this file")?))
    }

    /// Replaces the table at `path` with one that has new rows for the failed files. Until that is
    /// whole, the old one stays.
    fn retry(&self, path: &Path, mut old: File, files: &Inputs, done: &Done, options: &Options) -> Result<()> {
        let draft = Draft::create(path)?;
        let mut new = draft.file();
        let mut copied = 0;
        // Copies the rows up to `skipped`.
        let mut copy = |skipped: &std::ops::Range<u64>, new: &mut &File| {
            old.seek(io::SeekFrom::Start(copied))?;
            let length = skipped.start - std::mem::replace(&mut copied, skipped.end);
            io::copy(&mut (&old).take(length), new).map(drop)
        };
        let has_failed = |number: usize| done.failed.binary_search_by_key(&number, |failed| failed.0).is_ok();
        let mut old_rows = done.failed.iter();
        self.count(files, has_failed, 0, options, &mut new, |new| {
            old_rows.next().map_or(Ok(()), |(_, row)| copy(row, new))
        })?;
        copy(&(done.bytes..done.bytes), &mut new)?;
        Ok(draft.commit()?)
    }

    fn note_extension(&self, path: &Path) {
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
