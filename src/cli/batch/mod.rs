//! `hexfloor batch`.

mod inputs;
mod resume;
mod rows;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use hexfloor::{Options, State, batch};

use super::arguments::{DAYS_HELP, DayList, EngineArguments, TableFormat};
use super::exit::Stop;
use super::files::{is_same_file, is_standard_input};
use super::progress::Progress;
use super::terminal::{name, say};
use resume::Done;
use rows::Rows;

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

    /// Take only inputs I, I+N, I+2N and so on, counted from 0
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: batch::Shard,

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
        let (mut out, mut done): (Box<dyn Write + Send>, Done) = match &self.output {
            Some(path) => self
                .open_output(path, &files)
                .map(|(file, done)| (Box::new(file) as _, done))
                .with_context(|| name(path))?,
            None => (Box::new(io::stdout()), Done::default()),
        };
        let out_name = || self.output.as_deref().map_or("standard output".to_owned(), name);
        if done.bytes == 0 {
            out.write_all(rows::header(self.format).as_bytes()).with_context(out_name)?;
        }

        let (left, mut progress, mut reported) = (&files[done.files..], Progress::new(), 0);
        batch::run(left, &self.days.days, &options, |file, outcome| {
            let text = Rows::new(self.format, file).text(&outcome);
            // One write for each file, so that an interruption leaves whole rows.
            progress.suspend(|| out.write_all(text.as_bytes()).and_then(|()| out.flush()))?;
            done.failed += usize::from(outcome.is_err());
            reported += 1;
            progress.update(
                reported as f64 / left.len() as f64,
                format_args!("{} of {} files", done.files + reported, files.len()),
            );
            Ok(())
        })
        .with_context(out_name)?;
        drop(progress);
        if done.failed > 0 {
            bail!("{} of {} files failed; their rows say why", done.failed, files.len());
        }
        Ok(())
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        if self.paths.iter().any(|path| is_standard_input(path)) {
            bail!(Stop::Usage(
                "batch takes paths from standard input with --files-from -, and `run -` takes a list".to_owned()
            ));
        }
        let listed = self.files_from.as_deref().map(inputs::listed_in).transpose()?.unwrap_or_default();
        let mut files = batch::find(self.paths.iter().chain(&listed));
        if let Some(output) = &self.output {
            // An earlier output may lie in a searched folder. A floor there must not be overwritten.
            let real_name = output.canonicalize().ok().and_then(|path| Some(path.file_name()?.to_owned()));
            let may_be_output =
                |file: &Path| file.file_name() == output.file_name() || file.file_name() == real_name.as_deref();
            let before = files.len();
            files.retain(|file| !(may_be_output(file) && is_same_file(file, output)));
            let is_floor = || State::load(output, &Options::default()).is_ok_and(|state| !state.floor.is_empty());
            if files.len() < before && is_floor()
                || self.files_from.as_ref().is_some_and(|list| is_same_file(list, output))
            {
                bail!(Stop::Usage(format!("{}: --output would overwrite an input", name(output))));
            }
        }
        Ok(self.shard.take(files).collect())
    }

    fn open_output(&self, path: &Path, files: &[PathBuf]) -> Result<(File, Done)> {
        if !self.resume {
            return Ok((File::create(path)?, Done::default()));
        }
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let done = resume::find(&file, files, &self.days.days, self.format)
            .context("--resume needs the paths, days, shard and format that wrote this file")?;
        file.set_len(done.bytes)?;
        file.seek(io::SeekFrom::End(0))?;
        if done.files > 0 {
            say(format_args!("resuming after {} of {} files", done.files, files.len()));
        }
        Ok((file, done))
    }
}
