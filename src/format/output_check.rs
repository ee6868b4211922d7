//! The one place that decides which file may replace which.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use filepath::FilePath;
use xxhash_rust::xxh3::xxh3_128;

use super::{Format, file, snapshot};
use crate::error::{Error, ErrorKind, Result};
use crate::support::memory::Budget;
use crate::support::system::AtomicFile;
use crate::support::system::identity::Identity;
use crate::support::system::paths::{names_open_stream, target_of};

/// What an output will hold, which decides what it may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// A floor, in the format that its extension names.
    Floor,
    /// A run's checkpoint. Opening it refuses any file but a snapshot of that run.
    Checkpoint,
    /// A picture, a chart or a list of walks.
    Other,
    /// Rows, which need not replace a file: they can go to a pipe or a device too.
    Rows,
}

/// The check of a call's outputs. It is told all that the call reads and then all that it writes, before any work, and
/// refuses what would lose something:
///
/// - No two outputs are one file.
/// - A checkpoint is replaced only by its own run.
/// - An input is replaced only by a format that keeps its day and rule.
///
/// Each file has a label for messages, such as the option that names it.
///
/// ```
/// use hexfloor::{Gate, Output};
///
/// let mut check = Gate::default();
/// check.reads("the input", "data/tiles.txt");
/// assert!(check.writes("the result", "data/../data/tiles.txt", Output::Floor).is_err());
/// ```
#[derive(Debug, Default)]
pub struct Gate {
    inputs: Vec<(String, Identity)>,
    outputs: Vec<(String, Identity)>,
    /// The files that standard output and standard error are redirected to. They may be one.
    streams: Vec<(String, Identity)>,
}

impl Gate {
    /// Notes an input.
    pub fn reads(&mut self, label: &str, path: impl AsRef<Path>) {
        self.inputs.extend(Identity::of(path.as_ref()).map(|file| (label.to_owned(), file)));
    }

    /// Notes an input that is open already.
    pub fn reads_open(&mut self, label: &str, file: File) {
        self.inputs.extend(Identity::of_open(file).map(|file| (label.to_owned(), file)));
    }

    /// Checks and notes an output. It also fails if `path` could not be replaced, and leaves any file as it is.
    pub fn writes(&mut self, label: &str, path: impl AsRef<Path>, output: Output) -> Result<()> {
        let file = self.admit(label, path.as_ref(), output)?;
        self.outputs.extend(file.map(|file| (label.to_owned(), file)));
        Ok(())
    }

    /// Checks and notes a standard stream that is redirected to `file`. Streams must come before all other outputs.
    pub fn writes_open(&mut self, label: &str, file: File) -> Result<()> {
        let path = file.path();
        let Some(file) = Identity::of_open(file) else { return Ok(()) };
        self.check_against_inputs(label, &file, Output::Rows, false)?;
        path.iter().try_for_each(|path| check_no_checkpoint(label, path))?;
        self.streams.push((label.to_owned(), file));
        Ok(())
    }

    /// Checks any number of floor outputs. They must come after all other outputs, since the check does not keep them.
    pub fn writes_each(&self, label: &str, paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        // Replacing one name of a hard link leaves the others, so only the places have to differ.
        let mut places = HashSet::new();
        for path in paths {
            self.admit(label, &path, Output::Floor)?;
            if !places.insert(xxh3_128(target_of(&path)?.as_os_str().as_encoded_bytes())) {
                return Err(shared(label, &format!("another day of {label}")).in_file(path));
            }
        }
        Ok(())
    }

    /// The label of the output that `path` leads to, if any. It is for inputs that are found only as the work goes on.
    pub fn output_at(&self, path: &Path) -> Option<&str> {
        self.outputs.iter().chain(&self.streams).find(|(_, file)| file.is_of(path)).map(|(label, _)| label.as_str())
    }

    /// Whether `path` leads to one of the inputs.
    pub fn is_input(&self, path: &Path) -> bool {
        self.inputs.iter().any(|(_, file)| file.is_of(path))
    }

    /// The refusal of the output with this `label`, for an input that [`Gate::output_at`] has found at `path`.
    pub fn overwrites_input(label: &str, path: &Path) -> Error {
        Error::new(ErrorKind::Argument, format!("{label} would overwrite the input; give it another file"))
            .in_file(path)
    }

    fn admit(&self, label: &str, path: &Path, output: Output) -> Result<Option<Identity>> {
        let admit = || {
            let keeps_state = match output {
                Output::Floor => matches!(Format::of_name(path)?.0, Format::Snapshot | Format::Rle),
                Output::Checkpoint => true,
                Output::Other | Output::Rows => false,
            };
            let file = Identity::of(path);
            let is_stream = output == Output::Rows && (file.is_none() && path.exists() || names_open_stream(path));
            if let Some(file) = &file {
                let mut others = self.outputs.iter().chain(self.streams.iter().filter(|_| !is_stream));
                if let Some((other, _)) = others.find(|(_, other)| other == file) {
                    return Err(shared(label, other));
                }
                self.check_against_inputs(label, file, output, keeps_state)?;
            }
            if output != Output::Checkpoint {
                check_no_checkpoint(label, path)?;
            }
            if !is_stream {
                AtomicFile::check(path)?;
            }
            Ok(file)
        };
        admit().map_err(|error: Error| error.in_file(path))
    }

    fn check_against_inputs(&self, label: &str, file: &Identity, output: Output, keeps_state: bool) -> Result<()> {
        let Some((input, _)) = self.inputs.iter().find(|(_, input)| !keeps_state && input == file) else {
            return Ok(());
        };
        let way_out = match output {
            Output::Floor => {
                " with a format that holds neither day nor rule; give it another name, or use .hexf or .rle"
            }
            _ => "; give it another file",
        };
        Err(Error::new(ErrorKind::Argument, format!("{label} would overwrite {input}{way_out}")))
    }
}

fn shared(label: &str, other: &str) -> Error {
    Error::new(ErrorKind::Argument, format!("{label} needs a file of its own: {other} goes there too"))
}

/// Fails if `path` is a checkpoint, which only its own run may replace.
pub(super) fn check_no_checkpoint(label: &str, path: &Path) -> Result<()> {
    // Even opening a named pipe would disturb its writer.
    let is_checkpoint = path.is_file()
        && file::with_input(path, &Budget::new(None), |input| Ok(snapshot::may_be_checkpoint(input.head())))
            .unwrap_or(false);
    if !is_checkpoint {
        return Ok(());
    }
    let cause = format!(
        "{label} would overwrite a checkpoint, which only its own run may do; give it another file, or remove this one first"
    );
    Err(Error::new(ErrorKind::Argument, cause).in_file(path))
}
