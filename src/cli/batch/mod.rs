//! `hexfloor batch`.

mod inputs;
mod list;
mod output;
mod row_buffer;
mod rows;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use clap::{ArgGroup, Args};
use hexfloor::Options;
use hexfloor::batch::{self, Batch, Extras, Journal, Name, Outcome};
use hexfloor::internal::Column;
use indexmap::IndexSet;

use super::arguments::{
    DAYS_HELP, DayList, EngineArguments, TableFormat, USUAL_DAY_HELP, check_kernel, parse_time_limit,
};
use super::exit::RefusedColumns;
use super::files::say_notes;
use super::progress::ProgressArgument;
use super::terminal::{name, say};
use inputs::Outputs;
use output::Table;
use row_buffer::SharedRowBuffer;
use rows::TableShape;

const EXAMPLES: &str = "\
Examples:
  hexfloor batch lists/ --days 0,100 --format csv
  hexfloor batch lists.tar.gz --stats
  hexfloor batch long.csv.zst --group-by id --time-limit 10s
  find . -name '*.txt' -print0 | hexfloor batch --files-from -
  hexfloor batch export/ --group-by site,plot --tables joined
  hexfloor batch lists/ --journal journal/ --shard 0/4 --output part-0.csv";

/// Count the black tiles of many floors
#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("recalls").multiple(true))]
pub struct BatchCommand {
    /// Files, zip and tar archives, and folders to search (in byte order of the paths, without hidden files); - is a tar or a table on standard input
    #[arg(value_name = "PATH", required_unless_present = "files_from")]
    paths: Vec<PathBuf>,

    /// A file with more paths, one a line or NUL-terminated; - is standard input
    #[arg(long, value_name = "FILE")]
    files_from: Option<PathBuf>,

    /// Take each input as a table of many floors, one for each value of these columns; a name with a comma goes in double quotes, and a column without a name by its number
    #[arg(long, value_name = "COLUMN,...", value_parser = parse_keys)]
    group_by: Option<Keys>,

    /// Whether several tables are the parts of one, or each has floors of its own [default: an id in two tables is an error]
    #[arg(long, value_name = "joined|separate", requires = "group_by")]
    tables: Option<batch::Tables>,

    #[arg(long, short, help = format!("{DAYS_HELP} {USUAL_DAY_HELP}"))]
    days: Option<DayList>,

    /// How to write the rows [default: csv or jsonl if --output ends so, else text]
    #[arg(long, value_enum)]
    format: Option<TableFormat>,

    /// Write the rows here instead of to standard output; without --journal, a hidden journal is kept beside it
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Simulate only the floors and days that no journal in this folder has, and add the new results there
    #[arg(long, value_name = "FOLDER", group = "recalls")]
    journal: Option<PathBuf>,

    /// Simulate only the floors and days that the journal beside --output lacks
    #[arg(long, requires = "output", group = "recalls")]
    resume: bool,

    /// With --journal or --resume, try again the floors that have met a time or memory limit, even if it is no higher now
    #[arg(long, requires = "recalls")]
    retry_failed: bool,

    /// Take only shard I of N, counted from 0: named files by their positions, and a folder's by their names
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: batch::Shard,

    /// Add each floor's period and shift, and each day's extent and seconds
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

/// The columns of `--group-by`.
#[derive(Clone)]
struct Keys(Vec<String>);

/// Splits a list of names as a line of CSV.
fn parse_keys(text: &str) -> Result<Keys, hexfloor::Error> {
    hexfloor::internal::split_names(text).map(Keys)
}

/// Sums over the floors that have been reported.
#[derive(Default)]
struct BatchTotals {
    floors: usize,
    read: usize,
    recalled: usize,
    failed: usize,
    first_error: Option<String>,
    /// The first few columns that were refused since they could change a count.
    refused_columns: IndexSet<String>,
    /// The keys to suggest for the first table with such a column.
    suggested_keys: Vec<String>,
}

impl BatchCommand {
    pub fn execute(self) -> Result<()> {
        let mut options = self.engine.options();
        options.time_limit = self.time_limit;
        check_kernel(&options)?;
        self.table_format()?;
        let (batch, outputs) = self.inputs(&options)?;
        let journal = self.open_journal()?;
        let totals = match &self.output {
            Some(path) => self.count_into(path, &batch, &outputs, journal.as_ref(), &options),
            None => self.count(&batch, &outputs, journal.as_ref(), &options, &mut io::stdout()),
        };
        let is_finished = totals.as_ref().is_ok_and(|totals| totals.read > 0);
        if let Some(Err(error)) = journal.map(|journal| journal.close(is_finished, totals.is_ok())) {
            say(format_args!("warning: {error}; a later batch may count some floors again"));
        }
        let totals = totals?;
        let BatchTotals { floors, recalled, failed, .. } = totals;
        if floors == 0 {
            say(format_args!("note: {}", self.why_no_floors()));
        } else if self.resume || self.journal.is_some() {
            say(format_args!("the journal had {recalled} of {floors} floors"));
        }
        if failed > 0 {
            bail!(totals.failure(format!("{failed} of {floors} files failed; their rows say why")));
        }
        Ok(())
    }

    fn why_no_floors(&self) -> &'static str {
        match self.group_by {
            _ if self.shard != batch::Shard::default() => "this shard has no floors",
            Some(_) => "the batch has no floors, since it found no table with rows below its header",
            None => "the batch has no files",
        }
    }

    fn keys(&self) -> &[String] {
        self.group_by.as_ref().map_or(&[], |Keys(keys)| keys)
    }

    fn count_into(
        &self,
        path: &Path,
        batch: &Batch,
        outputs: &Outputs,
        journal: Option<&Journal>,
        options: &Options,
    ) -> Result<BatchTotals> {
        let is_shared = journal.is_some_and(|journal| !journal.was_alone());
        let table = Table::open(path, is_shared).with_context(|| name(path))?;
        let totals = self.count(batch, outputs, journal, options, &mut table.file())?;
        // A shard can be empty for good reason.
        let is_suspect = totals.read == 0 && (totals.floors > 0 || self.shard == batch::Shard::default());
        let has_old_table = !matches!(table, Table::InPlace(_)) && path.exists();
        if is_suspect && has_old_table {
            let cause = totals.first_error.as_deref().unwrap_or(self.why_no_floors());
            let message = format!("no input could be read, so {} stays as it was: {cause}", name(path));
            bail!(totals.failure(message));
        }
        table.finish().with_context(|| name(path))?;
        Ok(totals)
    }

    fn count(
        &self,
        batch: &Batch,
        outputs: &Outputs,
        journal: Option<&Journal>,
        options: &Options,
        out: &mut (dyn Write + Send),
    ) -> Result<BatchTotals> {
        let shape = TableShape::new(self.table_format()?, Column::all(self.stats, self.digest, self.keys()));
        let out_name = || self.output.as_deref().map_or("standard output".to_owned(), name);
        out.write_all(&shape.header()).with_context(out_name)?;
        let mut totals = BatchTotals::default();
        let floors = AtomicUsize::new(0);
        let of_all = batch.count().map(|total| format!(" of {total}")).unwrap_or_default();
        let admits = |path: &Path, origin| outputs.admit(path, origin);
        let counted = SharedRowBuffer::with(out, shape.writer(), self.progress.start(), |row_buffer| {
            let progress = |batch::Progress { done, held_up_by, .. }: batch::Progress<'_>| {
                let floors = floors.load(Ordering::Relaxed);
                let slow = held_up_by.map(|(file, day)| format!(", waiting for {} on day {day}", name(file)));
                row_buffer
                    .lock()
                    .progress
                    .update(|| done, format_args!("{floors}{of_all} files{}", slow.unwrap_or_default()));
            };
            let mut extras = Extras::default();
            extras.journal = journal;
            extras.admits = Some(&admits);
            extras.progress = Some(&progress);
            batch.report(self.days.as_ref().map(|list| &list.days), options, extras, |name: Name<'_>, outcome| {
                totals.add(&outcome);
                floors.store(totals.floors, Ordering::Relaxed);
                let mut row_buffer = row_buffer.lock();
                if !outcome.summary.notes.is_empty() {
                    row_buffer.flush()?;
                    row_buffer.progress.suspend(|| say_notes(name.path, &outcome.summary.notes));
                }
                shape.add_rows(name, &outcome, &mut row_buffer)
            })
        });
        match counted.map_err(hexfloor::Error::from).flatten() {
            Ok(()) => Ok(totals),
            Err(error) if error.path().is_some() || error.kind() != hexfloor::ErrorKind::Io => Err(error.into()),
            Err(error) => Err(Error::from(error).context(out_name())),
        }
    }
}

impl BatchTotals {
    fn add(&mut self, outcome: &Outcome) {
        self.floors += 1;
        self.read += usize::from(outcome.was_read);
        self.recalled += usize::from(outcome.is_recalled);
        if let Some(error) = &outcome.error {
            self.failed += 1;
            self.first_error.get_or_insert_with(|| error.to_string());
            if self.refused_columns.is_empty() {
                self.suggested_keys = error.suggested_keys();
            }
            // No command line could name more.
            const MAX_COLUMNS: usize = 256;
            if self.refused_columns.len() < MAX_COLUMNS {
                self.refused_columns.extend(error.columns().iter().cloned());
            }
        }
    }

    fn failure(self, message: String) -> RefusedColumns {
        RefusedColumns { message, columns: self.refused_columns.into_iter().collect(), keys: self.suggested_keys }
    }
}
