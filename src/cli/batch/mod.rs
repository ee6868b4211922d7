//! `hexfloor batch`.

mod inputs;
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
use std::sync::{Mutex, Once, PoisonError};

use anyhow::{Context, Result, bail};
use clap::Args;
use hexfloor::Options;
use hexfloor::batch::{self, Inputs};

use super::arguments::{DAYS_HELP, DayList, EngineArguments, TableFormat, check_kernel};
use super::exit::Stop;
use super::files::{is_standard_input, say_notes};
use super::identity::{Identity, StandardStream, check_not_input, overwrites_input};
use super::progress::ProgressArgument;
use super::terminal::{name, say};
use resume::Done;
use rows::TableShape;
use stored::StoredTable;

const EXAMPLES: &str = "\
Examples:
  hexfloor batch lists/ --days 0,100 --format csv
  hexfloor batch lists.tar.gz --stats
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
        let options = self.engine.options();
        // A kernel that the CPU lacks must be refused before the output is emptied.
        check_kernel(&options)?;
        let files = self.files()?;
        let inputs = Inputs::new(files.clone(), self.shard);
        let out_name = || self.output.as_deref().map_or("standard output".to_owned(), name);
        let (mut out, done): (Box<dyn Write + Send>, Done) = match &self.output {
            Some(path) => self
                .open_output(path, &files, &inputs, &options)
                .map(|(file, done)| (Box::new(file) as _, done))
                .with_context(out_name)?,
            None => (Box::new(io::stdout()), Done::default()),
        };
        if done.bytes == 0 {
            out.write_all(&self.shape().header()?).with_context(out_name)?;
        }
        let later = self
            .count(&inputs, |number| number >= done.inputs, done.inputs, &options, &mut out, || Ok(()))
            .with_context(out_name)?;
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

    /// Writes the rows of the `wanted` files. `earlier` ones have their rows already.
    fn count(
        &self,
        files: &Inputs,
        wanted: impl Fn(usize) -> bool,
        earlier: usize,
        options: &Options,
        out: &mut (impl Write + Send),
        mut before_each: impl FnMut() -> io::Result<()> + Send,
    ) -> Result<Totals> {
        let progress = Mutex::new(self.progress.start());
        let progress = || progress.lock().unwrap_or_else(PoisonError::into_inner);
        let counted = AtomicUsize::new(0);
        let mut failed = 0;
        let of_all = of_all(files);
        let resumed = Once::new();
        let report = |file: &Path, summary: Result<batch::Summary, hexfloor::Error>| {
            before_each()?;
            failed += usize::from(summary.is_err());
            counted.fetch_add(1, Ordering::Relaxed);
            progress().suspend(|| {
                say_notes(file, summary.as_ref().map_or(&[], |summary| &summary.notes));
                self.shape().write(file, summary.as_ref(), out)
            })
        };
        batch::summarise(files, wanted, &self.days.days, options, report, |done| {
            if earlier > 0 {
                resumed.call_once(|| progress().resume_at(done));
            }
            let place = earlier + counted.load(Ordering::Relaxed);
            progress().update(|| done, format_args!("{place}{of_all} files"));
        })?;
        Ok(Totals { files: counted.into_inner(), failed })
    }

    fn shape(&self) -> TableShape {
        TableShape { format: self.format, has_stats: self.stats }
    }

    /// The files of all shards.
    fn files(&self) -> Result<Vec<PathBuf>> {
        if self.paths.iter().any(|path| is_standard_input(path)) {
            bail!(Stop::Usage(
                "batch takes paths from standard input with --files-from -, and `run -` takes a list".to_owned()
            ));
        }
        let output = || self.output.as_deref().map_or_else(|| StandardStream::Output.identity(), Identity::of);
        let output_name = if self.output.is_some() { "--output" } else { "standard output" };
        if let Some(list) = &self.files_from {
            check_not_input(output_name, output(), list)?;
        }
        let listed = self.files_from.as_deref().map(inputs::listed_in).transpose()?.unwrap_or_default();
        let mut files = batch::find(self.paths.iter().chain(&listed));
        // The batch's own earlier table may lie in a searched folder. Any other input must stay.
        let output = output();
        let own: Vec<PathBuf> = files.extract_if(.., |file| output.is_some() && Identity::of(file) == output).collect();
        if let Some(input) = own.first().filter(|own| !stored::is_table(own) && !self.starts_own_table(own, &files)) {
            bail!(overwrites_input(output_name, input));
        }
        Ok(files)
    }

    /// For a table that was cut short within its first line, or whose first name is an odd one.
    fn starts_own_table(&self, path: &Path, files: &[PathBuf]) -> bool {
        let Ok(file) = File::open(path) else { return false };
        let Ok(table) = StoredTable::open(&file, self.shape()) else { return false };
        let first =
            Inputs::new(files.to_vec(), self.shard).for_each_name(|first| ControlFlow::Break(self.shape().name(first)));
        first.break_value().is_some_and(|first| match table.has_ended() {
            true => self.resume && table.could_start_rows_of(&first).is_ok_and(|could| could),
            false => table.verdict_on(&first).is_some(),
        })
    }
}

/// What follows a number of files, if their total is known.
fn of_all(files: &Inputs) -> String {
    files.count().map(|total| format!(" of {total}")).unwrap_or_default()
}
