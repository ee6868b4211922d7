//! Which files a batch takes.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use hexfloor::batch::{Batch, Input};
use hexfloor::internal::paths::path_from;

use super::BatchCommand;
use super::receipt::Stamps;
use super::stored::{self, StoredTable};
use crate::cli::exit::Stop;
use crate::cli::files::{self, input_name, is_standard_input, read_text};
use crate::cli::terminal::name;

impl BatchCommand {
    /// This shard's floors, and with `--output` the stamps of all files.
    pub(super) fn inputs(&self) -> Result<(Batch, Stamps)> {
        if self.paths.iter().any(|path| is_standard_input(path)) {
            bail!(Stop::Usage(
                "batch takes paths from standard input with --files-from -, and `run -` takes a list".to_owned()
            ));
        }
        let list = self.files_from.as_deref().map(|list| ("the list of --files-from", list));
        let mut gate = if self.output.is_some() { files::gate(list) } else { files::printing_gate(list)? };
        if let Some(path) = &self.output {
            gate.writes("--output", path, hexfloor::Output::Rows)?;
        }
        let output_name = if self.output.is_some() { "--output" } else { "standard output" };
        let listed = self.files_from.as_deref().map(listed_in).transpose()?.unwrap_or_default();
        let mut inputs = Input::find(self.paths.iter().chain(&listed));
        if let Some(column) = self.group_by.as_deref().map(Arc::<str>::from) {
            inputs = inputs.into_iter().map(|input| input.group_by(column.clone())).collect();
        }
        let mut stamps = Stamps::default();
        let is_output = |input: &mut Input| {
            let metadata = input.name().metadata();
            let is_output = gate.output_at(input.name()).is_some();
            if let Some(metadata) = metadata.ok().filter(|_| self.output.is_some() && !is_output) {
                stamps.add(input.name(), &metadata);
            }
            is_output
        };
        // The batch's own earlier table may lie in a searched folder. Any other input must stay.
        let own: Vec<Input> = inputs.extract_if(.., is_output).collect();
        let batch = Batch::new(inputs).shard(self.shard).digests(self.digest).stats(self.stats);
        let is_foreign = |own: &&Path| !stored::is_table(own) && !self.starts_own_table(own, &batch);
        if let Some(input) = own.first().map(Input::name).filter(is_foreign) {
            bail!(Stop::Usage(format!(
                "{}: {output_name} would overwrite the input; give it another file",
                name(input)
            )));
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

/// The paths in a list: one a line, or ended by NUL bytes as `find -print0` writes them.
fn listed_in(list: &Path) -> Result<Vec<PathBuf>> {
    let bytes = read_text(list).with_context(|| name(input_name(list)))?;
    let ends: &[u8] = if bytes.contains(&0) { b"\0" } else { b"\r\n" };
    Ok(bytes.split(|byte| ends.contains(byte)).filter(|path| !path.is_empty()).map(path_from).collect())
}
