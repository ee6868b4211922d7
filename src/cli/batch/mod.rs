//! `hexfloor batch`.

mod inputs;
mod outlet;
mod output;
mod receipt;
mod resume;
mod rows;
mod stored;

use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use clap::Args;
use hexfloor::Options;
use hexfloor::batch::{self, Batch, Input};

use super::arguments::{DAYS_HELP, DayList, EngineArguments, TableFormat, check_kernel, parse_time_limit};
use super::exit::Stop;
use super::files::{is_standard_input, say_notes};
use super::identity::{Identity, check_not_input, overwrites_input};
use super::progress::ProgressArgument;
use super::terminal::{name, say};
use outlet::SharedOutlet;
use receipt::Stamps;
use resume::Done;
use rows::TableShape;
use stored::StoredTable;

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

    /// This shard's floors, and with `--output` the stamps of all files.
    fn inputs(&self) -> Result<(Batch, Stamps)> {
        if self.paths.iter().any(|path| is_standard_input(path)) {
            bail!(Stop::Usage(
                "batch takes paths from standard input with --files-from -, and `run -` takes a list".to_owned()
            ));
        }
        let output = || self.output.as_deref().map_or_else(Identity::of_standard_output, Identity::of);
        let output_name = if self.output.is_some() { "--output" } else { "standard output" };
        if let Some(list) = &self.files_from {
            check_not_input(output_name, output(), list)?;
        }
        let listed = self.files_from.as_deref().map(inputs::listed_in).transpose()?.unwrap_or_default();
        let mut inputs = Input::find(self.paths.iter().chain(&listed));
        if let Some(column) = self.group_by.as_deref().map(Arc::<str>::from) {
            inputs = inputs.into_iter().map(|input| input.group_by(column.clone())).collect();
        }
        let output = output();
        let mut stamps = Stamps::default();
        let is_output = |input: &mut Input| {
            let metadata = input.name().metadata();
            let is_output = output.is_some() && Identity::with_metadata(input.name(), &metadata) == output;
            if let Some(metadata) = metadata.ok().filter(|_| self.output.is_some() && !is_output) {
                stamps.add(input.name(), &metadata);
            }
            is_output
        };
        // The batch's own earlier table may lie in a searched folder. Any other input must stay.
        let has_file = output.is_some() || self.output.is_some();
        let own: Vec<Input> = if has_file { inputs.extract_if(.., is_output).collect() } else { Vec::new() };
        let batch = Batch::new(inputs).shard(self.shard).digests(self.digest).stats(self.stats);
        let is_foreign = |own: &&Path| !stored::is_table(own) && !self.starts_own_table(own, &batch);
        if let Some(input) = own.first().map(Input::name).filter(is_foreign) {
            bail!(overwrites_input(output_name, input));
        }
        Ok((batch, stamps))
    }

    /// For a table that was cut short within its first line, or whose first name is an odd one.
    fn starts_own_table(&self, path: &Path, batch: &Batch) -> bool {
        let Ok(file) = File::open(path) else { return false };
        let Ok(table) = StoredTable::open(&file, self.shape()) else { return false };
        let first = batch.for_each_name(|input, is_own| match is_own {
            true => ControlFlow::Break(self.shape().name(input)),
            false => ControlFlow::Continue(()),
        });
        first.break_value().is_some_and(|first| match table.has_ended() {
            true => self.resume && table.could_start_rows_of(&first),
            false => table.verdict_on(&first).is_some(),
        })
    }
}

/// What follows a number of files, if their total is known.
fn of_all(batch: &Batch) -> String {
    batch.count().map(|total| format!(" of {total}")).unwrap_or_default()
}
