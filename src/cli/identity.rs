//! Tells whether two names lead to one file, so that no output replaces an input.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hexfloor::internal::identity::FileId;
use hexfloor::internal::paths::target_of;
use hexfloor::internal::streams::StandardStream;
use itertools::Itertools;

use super::exit::Stop;
use super::files::{input_name, is_standard_input};
use super::terminal::name;

#[derive(PartialEq, Eq)]
pub enum Identity {
    File(FileId),
    /// Where a file would appear.
    Place(PathBuf),
}

impl Identity {
    /// `None` for what writing does not destroy, such as a terminal or a pipe.
    pub fn of(path: &Path) -> Option<Identity> {
        Identity::with_metadata(path, &fs::metadata(path))
    }

    /// As [`Identity::of`], for a caller who has asked the system already.
    pub fn with_metadata(path: &Path, metadata: &std::io::Result<Metadata>) -> Option<Identity> {
        match metadata.as_ref().ok() {
            Some(metadata) if !metadata.is_file() => None,
            found => match found.and_then(|metadata| FileId::at(path, metadata)) {
                Some(id) => Some(Identity::File(id)),
                None => target_of(path).ok().map(Identity::Place),
            },
        }
    }

    pub fn of_input(path: &Path) -> Option<Identity> {
        if is_standard_input(path) { Identity::of_stream(StandardStream::Input) } else { Identity::of(path) }
    }

    pub fn of_standard_output() -> Option<Identity> {
        Identity::of_stream(StandardStream::Output)
    }

    fn of_stream(stream: StandardStream) -> Option<Identity> {
        FileId::of_open(&stream.file()?).map(Identity::File)
    }
}

/// Refuses the output that messages call `output`, if it is the file at `input`.
pub fn check_not_input(output: &str, identity: Option<Identity>, input: &Path) -> Result<()> {
    if identity.is_some() && identity == Identity::of_input(input) {
        bail!(overwrites_input(output, input));
    }
    Ok(())
}

/// Refuses outputs that are one file, or that of standard output.
pub fn check_apart(outputs: &[(&str, Option<Identity>)]) -> Result<()> {
    let printed = ("standard output", Identity::of_standard_output());
    for [(option, file), (other, other_file)] in outputs.iter().chain([&printed]).array_combinations() {
        if file.is_some() && file == other_file {
            bail!(Stop::Usage(format!("{option} needs a file of its own: {other} goes there too")));
        }
    }
    Ok(())
}

pub fn overwrites_input(output: &str, input: &Path) -> Stop {
    Stop::Usage(format!("{}: {output} would overwrite an input", name(input_name(input))))
}
