//! `hexfloor batch`.

mod inputs;
mod output;
mod resume;
mod rows;
mod same_rule;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use clap::Args;
use hexfloor::{Options, batch};

use super::arguments::{DAYS_HELP, DayList, EngineArguments, TableFormat};
use super::exit::Stop;
use super::files::{is_standard_input, say_notes};
use super::identity::{Identity, Stream, check_not_input, overwrites_input};
use super::progress::{Progress, ProgressArgument};
use super::terminal::{name, say};
use resume::Done;
use rows::{Layout, Rows};

const EXAMPLES: &str = "\
Examples:
  hexfloor batch lists/ --days 0,100 --format csv
  find . -name '*.txt' -print0 | hexfloor batch --files-from -
  hexfloor batch lists/ --format csv --output counts.csv --resume
  hexfloor batch lists/ --format csv --shard 0/4";

/// Count the black tiles of many floors
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct BatchCommand {
    /// Files, and folders to search (in byte order of the paths, without hidden files)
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

    /// Keep the rows that the output already has, and go on after them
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

impl BatchCommand {
    pub fn execute(self) -> Result<()> {
        let options = self.engine.options();
        // A kernel that the CPU lacks must be refused before the output is emptied.
        options.check()?;
        let files = self.files()?;
        if files.is_empty() {
            say("note: the batch has no files");
        }
        let out_name = || self.output.as_deref().map_or("standard output".to_owned(), name);
        let (mut out, done): (Box<dyn Write + Send>, Done) = match &self.output {
            Some(path) => self
                .open_output(path, &files, &options)
                .map(|(file, done)| (Box::new(file) as _, done))
                .with_context(out_name)?,
            None => (Box::new(io::stdout()), Done::default()),
        };
        if done.bytes == 0 {
            out.write_all(self.layout().header().as_bytes()).with_context(out_name)?;
        }
        let failed = done.failed.len()
            + self.count(&files, done.files, &options, &mut out, |_| Ok(())).with_context(out_name)?;
        if failed > 0 {
            let again = if self.output.is_some() { ", and --resume --retry-failed tries them again" } else { "" };
            bail!("{failed} of {} files failed; their rows say why{again}", files.len());
        }
        Ok(())
    }

    /// Writes the rows of the files from number `first` on, and returns how many of those failed.
    fn count<W: Write + Send>(
        &self,
        files: &[PathBuf],
        first: usize,
        options: &Options,
        out: &mut W,
        mut before_each: impl FnMut(&mut W) -> io::Result<()> + Send,
    ) -> Result<usize> {
        let (left, mut failed) = (&files[first..], 0);
        // With the number of files that are reported.
        let progress = Mutex::new((self.progress.start(), 0));
        let show = |(progress, reported): &mut (Progress, usize), within: &dyn Fn() -> f64| {
            let done = || (*reported as f64 + within()) / left.len() as f64;
            progress.update(done, format_args!("{} of {} files", first + *reported, files.len()));
        };
        let report = |file: &Path, summary: Result<batch::Summary, hexfloor::Error>| {
            before_each(out)?;
            let mut shown = progress.lock().unwrap_or_else(PoisonError::into_inner);
            shown.0.suspend(|| {
                say_notes(file, summary.as_ref().map_or(&[], |summary| &summary.notes));
                Rows::new(self.layout(), file).write(summary.as_ref(), out)
            })?;
            (shown.1, failed) = (shown.1 + 1, failed + usize::from(summary.is_err()));
            show(&mut shown, &|| 0.0);
            Ok(())
        };
        batch::summarise(left, &self.days.days, options, report, |file, run| {
            if let Some(mut shown) = progress.try_lock().ok().filter(|shown| shown.1 == file) {
                show(&mut shown, &|| run.progress());
            }
        })?;
        Ok(failed)
    }

    fn layout(&self) -> Layout {
        Layout { format: self.format, has_stats: self.stats }
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        if self.paths.iter().any(|path| is_standard_input(path)) {
            bail!(Stop::Usage(
                "batch takes paths from standard input with --files-from -, and `run -` takes a list".to_owned()
            ));
        }
        let output = || self.output.as_deref().map_or_else(|| Stream::Output.identity(), Identity::of);
        let output_name = if self.output.is_some() { "--output" } else { "standard output" };
        if let Some(list) = &self.files_from {
            check_not_input(output_name, output(), list)?;
        }
        let listed = self.files_from.as_deref().map(inputs::listed_in).transpose()?.unwrap_or_default();
        let mut files = batch::find(self.paths.iter().chain(&listed));
        // The batch's own earlier table may lie in a searched folder. Any other input must stay.
        let output = output();
        let own: Vec<PathBuf> = files.extract_if(.., |file| output.is_some() && Identity::of(file) == output).collect();
        let taken: Vec<PathBuf> = self.shard.take(files).collect();
        if let Some(input) = own.first().filter(|own| !resume::is_table(own) && !self.starts_own_table(own, &taken)) {
            bail!(overwrites_input(output_name, input));
        }
        Ok(taken)
    }

    /// For a table that was cut short within its first line, or whose first name is an odd one.
    fn starts_own_table(&self, path: &Path, files: &[PathBuf]) -> bool {
        let done =
            File::open(path).ok().and_then(|file| resume::find(&file, files, &self.days.days, self.layout()).ok());
        done.is_some_and(|done| done.files > 0 || self.resume)
    }
}
