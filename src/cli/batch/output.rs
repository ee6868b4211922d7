//! Opens a batch's `--output`: afresh, or to resume it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};
use hexfloor::Options;
use hexfloor::batch::Batch;
use hexfloor::internal::Draft;
use hexfloor::internal::paths::{Packing, extension_and_packing};

use super::receipt::{Receipt, Settings, Stamps};
use super::resume::{self, Done, Wanted};
use super::{BatchCommand, of_all};
use crate::cli::arguments::TableFormat;
use crate::cli::terminal::{name, say};

impl BatchCommand {
    pub(super) fn open_output(
        &self,
        path: &Path,
        inputs: &Batch,
        stamps: Stamps,
        options: &Options,
    ) -> Result<(File, Done)> {
        if path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().readonly()) {
            bail!("the file is read-only");
        }
        self.note_extension(path);
        let receipt = Receipt::new(Settings::of(options, self.shard, self.group_by.clone()), stamps);
        let (file, done) = match self.resume {
            true => self.open_to_resume(path, inputs, &receipt, options)?,
            false => (File::create(path)?, Done::default()),
        };
        // Only now that no row is older than it says.
        if file.metadata()?.is_file()
            && let Err(error) = receipt.write(path)
        {
            say(format_args!("note: --resume will not know the rule and the inputs' times of {}: {error}", name(path)));
        }
        Ok((file, done))
    }

    fn open_to_resume(
        &self,
        path: &Path,
        inputs: &Batch,
        receipt: &Receipt,
        options: &Options,
    ) -> Result<(File, Done)> {
        let open = || File::options().read(true).write(true).create(true).truncate(false).open(path);
        let mut file = open()?;
        let earlier = Receipt::read(path)?;
        let is_newer = receipt.is_newer_than(path);
        let wanted = Wanted {
            inputs,
            days: &self.days.days,
            shape: self.shape(),
            retry_failed: self.retry_failed,
            is_same_shard: earlier.as_ref().is_some_and(|earlier| earlier.settings.shard == receipt.settings.shard),
            file_of: &|input| receipt.file_of(input),
            has_changed: &|file| {
                earlier.as_ref().map_or_else(|| is_newer(file), |earlier| receipt.differs_from(earlier, file))
            },
        };
        let mut done = resume::find(&file, &wanted).context(
            "--resume needs the paths, days, shard, format, --group-by, --digest and --stats that wrote this file",
        )?;
        if done.inputs > 0 {
            check_rule(path, earlier.as_ref(), receipt)?;
            let again = done.gaps.iter().filter(|gap| gap.input.is_some()).count();
            let among =
                if again > 0 { format!(", of which {again} are new, changed or tried again") } else { String::new() };
            say(format_args!("resuming after {}{} files{among}", done.inputs, of_all(inputs)));
        }
        if done.gaps.is_empty() {
            file.set_len(done.bytes)?;
        } else {
            done.failed += self.fill_gaps(path, file, inputs, &done, options)?;
            file = open()?;
        }
        done.bytes = file.seek(io::SeekFrom::End(0))?;
        Ok((file, done))
    }

    /// Replaces the table at `path` with one that has new rows in its gaps, and returns how many of those
    /// are errors. Until that table is whole, the old one stays.
    fn fill_gaps(&self, path: &Path, mut old: File, inputs: &Batch, done: &Done, options: &Options) -> Result<usize> {
        let draft = Draft::create(path)?;
        let mut copied = 0;
        let mut copy_up_to = |skipped: &Range<u64>| {
            old.seek(io::SeekFrom::Start(copied))?;
            let length = skipped.start - std::mem::replace(&mut copied, skipped.end);
            io::copy(&mut (&old).take(length), &mut draft.file()).map(drop)
        };
        let mut gaps = done.gaps.iter();
        let mut copy_up_to_next_input = || {
            for gap in gaps.by_ref() {
                copy_up_to(&gap.old_rows)?;
                if gap.input.is_some() {
                    return Ok(());
                }
            }
            copy_up_to(&(done.bytes..done.bytes))
        };
        let numbers: Vec<usize> = done.gaps.iter().filter_map(|gap| gap.input).collect();
        let is_wanted = |number: usize| numbers.binary_search(&number).is_ok();
        let totals = self.count(inputs, is_wanted, 0, options, &mut draft.file(), Some(&mut copy_up_to_next_input))?;
        if totals.files < numbers.len() {
            bail!("an archive or a table has changed while it was read");
        }
        copy_up_to_next_input()?;
        // Some of Windows's file systems cannot replace a file that is open.
        drop(old);
        draft.commit()?;
        Ok(totals.failed)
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

/// Keeps a table from mixing two rules, or two groupings.
fn check_rule(output: &Path, earlier: Option<&Receipt>, now: &Receipt) -> Result<()> {
    match earlier {
        Some(earlier) if earlier.settings.spelt() != now.settings.spelt() => bail!(
            "--resume needs the rule and the grouping that wrote this file: it was written with {}, and this batch has {}",
            earlier.settings.spelt(),
            now.settings.spelt()
        ),
        Some(_) => {}
        None => say(format_args!(
            "note: nothing says which rule wrote {}; its rows are taken to be those of {}",
            name(output),
            now.settings.spelt()
        )),
    }
    Ok(())
}
