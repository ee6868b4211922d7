//! Which files a batch takes.

use std::cell::OnceCell;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use hexfloor::batch::{Batch, Extras, Input};
use hexfloor::internal::streams::StandardStream;
use hexfloor::{Gate, Options, Output};

use super::BatchCommand;
use super::list::List;
use crate::cli::exit::Stop;
use crate::cli::files::{self, input_name, is_standard_input};
use crate::cli::terminal::name;

impl BatchCommand {
    /// The batch, and the gate that knows its output. The batch's own earlier table may lie among the inputs, and is
    /// then to be skipped. Any other input must stay.
    pub(super) fn inputs(&self, options: &Options) -> Result<(Batch, Gate)> {
        if self.paths.iter().any(|path| is_standard_input(path)) {
            bail!(Stop::Usage(
                "batch takes paths from standard input with --files-from -, and `run -` takes a list".to_owned()
            ));
        }
        let listed = self.files_from.as_deref().map(|list| ("the list of --files-from", list));
        let mut gate = if self.output.is_some() { files::gate(listed) } else { files::printing_gate(listed)? };
        let may_be_input = match &self.output {
            Some(path) => gate.writes("--output", path, Output::Rows).map(|()| path.is_file() && !is_table(path))?,
            None => StandardStream::Output.file().is_some_and(|file| file.metadata().is_ok_and(|it| it.len() > 0)),
        };
        let mut list = self.files_from.as_deref().map(List::at);
        if may_be_input {
            list.iter_mut().try_for_each(List::keep).with_context(|| self.list_name())?;
            check_not_among(&self.batch(list.as_ref())?, &gate, options)?;
        }
        Ok((self.batch(list.as_ref())?, gate))
    }

    fn batch(&self, list: Option<&List>) -> Result<Batch> {
        let listed = list.map(List::input).transpose().with_context(|| self.list_name())?;
        let grouped = |input: Input| self.group_by.as_deref().into_iter().fold(input, Input::group_by);
        let inputs = Input::find(&self.paths).into_iter().chain(listed).map(grouped);
        Ok(Batch::new(inputs).shard(self.shard).digests(self.digest).stats(self.stats))
    }

    fn list_name(&self) -> String {
        self.files_from.as_deref().map(|list| name(input_name(list))).unwrap_or_default()
    }
}

/// Goes through the names of all inputs, without reading any.
fn check_not_among(batch: &Batch, gate: &Gate, options: &Options) -> Result<()> {
    let refusal = OnceCell::new();
    let note = |path: &Path| {
        if let Some(output) = gate.output_at(path).filter(|_| !is_table(path)) {
            refusal.get_or_init(|| format!("{}: {output} would overwrite the input; give it another file", name(path)));
        }
        true
    };
    let mut extras = Extras::default();
    extras.is_skipped = Some(&note);
    batch.report(None, options, extras, |_, _| Ok(()))?;
    refusal.into_inner().map_or(Ok(()), |cause| Err(Stop::Usage(cause).into()))
}

/// Whether the file is empty or starts as a batch's table does, which no floor's file can.
fn is_table(path: &Path) -> bool {
    const LOOK_BYTES: u64 = 64 << 10;
    let mut head = Vec::new();
    let is_read = File::open(path).and_then(|file| file.take(LOOK_BYTES).read_to_end(&mut head)).is_ok();
    let head = String::from_utf8_lossy(&head);
    let line = head.lines().next().unwrap_or_default();
    // A comment in a tile list may say anything.
    let is_text_row =
        [": Day ", ": error: "].iter().any(|mark| line.split_once(mark).is_some_and(|(file, _)| !file.contains('#')));
    is_read
        && (head.is_empty()
            || line.starts_with("file,day,black,error")
            || line.starts_with("{\"file\":")
            || is_text_row)
}
