//! Which files a batch takes, and what keeps its outputs from being among them.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hexfloor::batch::{Batch, Extras, Input, Journal, Shard};
use hexfloor::internal::Origin;
use hexfloor::internal::streams::StandardStream;
use hexfloor::{Gate, Options, Output};

use super::BatchCommand;
use super::list::List;
use crate::cli::exit::Stop;
use crate::cli::files::{self, input_name, is_standard_input};
use crate::cli::terminal::name;

/// What the rows call standard input.
const STANDARD_INPUT: &str = "stdin";

/// The files that a batch writes to, which it may meet among its inputs.
pub struct Outputs {
    output_check: Gate,
    /// The outputs that were new or empty, or that have a journal. Nothing is lost if a folder search skips one of
    /// these.
    own: Gate,
    /// Whether the rows go to a file that is not in `own`. Then no row is written until all inputs are known to differ
    /// from it.
    has_foreign: bool,
}

impl Outputs {
    /// Whether the batch takes `path` as an input. It fails for an output that is, or may be, meant as one.
    pub fn admit(&self, path: &Path, origin: Origin) -> Result<bool, hexfloor::Error> {
        match self.output_check.output_at(path) {
            None => Ok(true),
            Some(_) if origin == Origin::Found && self.own.is_input(path) => Ok(false),
            Some(output) => Err(Gate::overwrites_input(output, path)),
        }
    }
}

impl BatchCommand {
    pub(super) fn inputs(&self, options: &Options) -> Result<(Batch, Outputs)> {
        if self.paths.iter().chain(&self.files_from).filter(|path| is_standard_input(path)).count() > 1 {
            bail!(Stop::Usage("standard input can be read only once, and - is given twice".to_owned()));
        }
        let outputs = self.outputs()?;
        let mut list = self.files_from.as_deref().map(List::at);
        if outputs.has_foreign {
            list.iter_mut().try_for_each(List::keep).with_context(|| self.list_name())?;
            let files = Input::find(self.paths.iter().filter(|path| !is_standard_input(path)));
            // The output must not replace another shard's input either.
            check_not_among(&self.batch(files, list.as_ref())?.shard(Shard::default()), &outputs, options)?;
        }
        let input = |path: &PathBuf| {
            if is_standard_input(path) {
                Input::reader(STANDARD_INPUT, files::standard_input())
            } else {
                Input::path(path)
            }
        };
        Ok((self.batch(self.paths.iter().map(input).collect(), list.as_ref())?, outputs))
    }

    fn outputs(&self) -> Result<Outputs> {
        let listed = self.files_from.as_deref().map(|list| ("the list of --files-from", list));
        let piped = self.paths.iter().find(|path| is_standard_input(path)).map(|path| (files::INPUT, path.as_path()));
        let listed = listed.into_iter().chain(piped);
        let mut outputs =
            Outputs { output_check: files::output_check(listed)?, own: Gate::default(), has_foreign: false };
        for (stream, gets_rows) in [(StandardStream::Output, self.output.is_none()), (StandardStream::Error, false)] {
            match stream.file() {
                Some(file) if file.metadata()?.len() == 0 => outputs.own.reads_open("", file),
                Some(_) => outputs.has_foreign |= gets_rows,
                None => {}
            }
        }
        if let Some(path) = &self.output {
            outputs.output_check.writes("--output", path, Output::Rows)?;
            if path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) && !Journal::is_beside(path) {
                outputs.has_foreign = true;
            } else {
                outputs.own.reads("", path);
            }
        }
        for path in self.paths.iter().filter(|path| !is_standard_input(path)) {
            if outputs.output_check.output_at(path) == Some("standard error") {
                crate::cli::terminal::fall_silent();
            }
            outputs.admit(path, Origin::Named)?;
        }
        Ok(outputs)
    }

    fn batch(&self, named: Vec<Input>, list: Option<&List>) -> Result<Batch> {
        let listed = list.map(List::input).transpose().with_context(|| self.list_name())?;
        let inputs = named.into_iter().chain(listed).map(|input| input.group_by_all(self.keys()));
        let batch = Batch::new(inputs).shard(self.shard).tables(self.tables.unwrap_or_default());
        Ok(batch.digests(self.digest).stats(self.stats))
    }

    fn list_name(&self) -> String {
        self.files_from.as_deref().map(|list| name(input_name(list))).unwrap_or_default()
    }
}

/// Goes through the names of all inputs, without reading any.
fn check_not_among(batch: &Batch, outputs: &Outputs, options: &Options) -> Result<()> {
    let admits = |path: &Path, origin: Origin| outputs.admit(path, origin).map(|_| false);
    let mut extras = Extras::default();
    extras.admits = Some(&admits);
    Ok(batch.report(None, options, extras, |_, _| io::Result::Ok(()))?)
}
