//! `hexfloor batch`.

mod inputs;
mod outlet;
mod output;
mod receipt;
mod resume;
mod rows;
mod stored;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use clap::Args;
use hexfloor::Options;
use hexfloor::batch::{self, Batch};

use super::arguments::{DAYS_HELP, DayList, EngineArguments, TableFormat, check_kernel, parse_time_limit};
use super::files::say_notes;
use super::progress::ProgressArgument;
use super::terminal::{name, say};
use outlet::SharedOutlet;
use resume::Done;
use rows::TableShape;

const EXAMPLES: &str = "\
Examples:
  hexfloor batch lists/ --days 0,100 --format csv
  hexfloor batch lists.tar.gz --stats
  hexfloor batch long.csv.zst --group-by id --time-limit 10s
  find . -name '*.txt' -print0 | hexfloor batch --files-from -
  hexfloor batch lists/ --format csv --output counts.csv --resume
  hexfloor batch lists/ --format csv --shard 0/4";

/// Count the black tiles of many floors
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct BatchCommand {
    /// Files, zip and tar archives, and folders to search (in byte order of the paths, without hidden files)
    #[arg(value_name = "PATH", required_unless_present = "files_from")]
    paths: Vec<PathBuf>,

    /// A file with more paths, one a line or NUL-terminated; - is standard input
    #[arg(long, value_name = "FILE")]
    files_from: Option<PathBuf>,

    /// Take each input as a table of many floors, one for each value of this column
    #[arg(long, value_name = "COLUMN")]
    group_by: Option<String>,

    #[arg(long, short, default_value = "100", help = DAYS_HELP)]
    days: DayList,

    /// How to write the rows
    #[arg(long, value_enum, default_value = "text")]
    format: TableFormat,

    /// Write the rows here instead of to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Keep the rows that the output already has, and count only the files that are new or have changed
    #[arg(long, requires = "output")]
    resume: bool,

    /// With --resume, try the files that failed again, and replace their rows
    #[arg(long, requires = "resume")]
    retry_failed: bool,

    /// Take only inputs I, I+N, I+2N and so on, counted from 0
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: batch::Shard,

    /// Add each floor's period, shift, extent and seconds to its rows
    #[arg(long)]
    stats: bool,

    /// Put a digest of the floor beside each count, by which others can check it
    #[arg(long)]
    digest: bool,

    /// Give a floor an error row once it has taken this long, such as 10s or 5m
    #[arg(long, value_name = "TIME", value_parser = parse_time_limit)]
    time_limit: Option<Duration>,

    #[command(flatten)]
    progress: ProgressArgument,

    #[command(flatten)]
    engine: EngineArguments,
}

/// The files that have been given rows.
struct Totals {
    files: usize,
    failed: usize,
}

impl BatchCommand {
    pub fn execute(self) -> Result<()> {
        let mut options = self.engine.options();
        options.time_limit = self.time_limit;
        // A kernel that the CPU lacks must be refused before the output is emptied.
        check_kernel(&options)?;
        let (inputs, stamps) = self.inputs()?;
        let out_name = || self.output.as_deref().map_or("standard output".to_owned(), name);
        let (mut out, done): (Box<dyn Write + Send>, Done) = match &self.output {
            Some(path) => self
                .open_output(path, &inputs, stamps, &options)
                .map(|(file, done)| (Box::new(file) as _, done))
                .with_context(out_name)?,
            None => (Box::new(io::stdout()), Done::default()),
        };
        if done.bytes == 0 {
            out.write_all(&self.shape().header()).with_context(out_name)?;
        }
        let later = self.count(&inputs, |number| number >= done.inputs, done.inputs, &options, &mut out, None);
        let later = later.map_err(|error| {
            if error.path().is_some() { error.into() } else { Error::from(error).context(out_name()) }
        })?;
        let total = done.inputs + later.files;
        let failed = done.failed + later.failed;
        if total == 0 {
            say("note: the batch has no files");
        }
        if failed > 0 {
            let again = if self.output.is_some() { ", and --resume --retry-failed tries them again" } else { "" };
            bail!("{failed} of {total} files failed; their rows say why{again}");
        }
        Ok(())
    }

    /// Writes the rows of the `wanted` floors. `earlier` ones have their rows already. `before_each` may write to
    /// the same file.
    fn count(
        &self,
        batch: &Batch,
        wanted: impl Fn(usize) -> bool,
        earlier: usize,
        options: &Options,
        out: &mut (dyn Write + Send),
        mut before_each: Option<&mut (dyn FnMut() -> io::Result<()> + Send)>,
    ) -> Result<Totals, hexfloor::Error> {
        let counted = AtomicUsize::new(0);
        let mut failed = 0;
        let of_all = of_all(batch);
        let resumed = Once::new();
        SharedOutlet::with(out, self.progress.start(), |outlet| {
            let report = |file: &Path, summary: Result<batch::Summary, hexfloor::Error>| {
                let mut outlet = outlet.lock();
                if let Some(before_each) = &mut before_each {
                    outlet.flush()?;
                    before_each()?;
                }
                failed += usize::from(summary.is_err());
                counted.fetch_add(1, Ordering::Relaxed);
                if let Some(summary) = summary.as_ref().ok().filter(|summary| !summary.notes.is_empty()) {
                    outlet.flush()?;
                    outlet.progress.suspend(|| say_notes(file, &summary.notes));
                }
                self.shape().write(file, summary.as_ref(), &mut *outlet)
            };
            batch.run_some(wanted, &self.days.days, options, report, |batch::Progress { done, held_up_by, .. }| {
                let progress = &mut outlet.lock().progress;
                if earlier > 0 {
                    resumed.call_once(|| progress.resume_at(done));
                }
                let place = earlier + counted.load(Ordering::Relaxed);
                let slow = held_up_by.map(|(file, day)| format!(", waiting for {} on day {day}", name(file)));
                progress.update(|| done, format_args!("{place}{of_all} files{}", slow.unwrap_or_default()));
            })
        })??;
        Ok(Totals { files: counted.into_inner(), failed })
    }

    fn shape(&self) -> TableShape {
        TableShape { format: self.format, has_stats: self.stats, has_digests: self.digest }
    }
}

/// What follows a number of files, if their total is known.
fn of_all(batch: &Batch) -> String {
    batch.count().map(|total| format!(" of {total}")).unwrap_or_default()
}
