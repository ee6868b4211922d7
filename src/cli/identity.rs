//! Tells whether two names lead to one file, so that no output replaces an input.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hexfloor::internal::paths::{FileId, target_of};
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
            found => found.and_then(Identity::of_file).or_else(|| target_of(path).ok().map(Identity::Place)),
        }
    }

    pub fn of_input(path: &Path) -> Option<Identity> {
        if is_standard_input(path) { StandardStream::Input.identity() } else { Identity::of(path) }
    }

    fn of_file(metadata: &Metadata) -> Option<Identity> {
        FileId::of(metadata).map(Identity::File)
    }
}

#[derive(Clone, Copy)]
pub enum StandardStream {
    Input,
    Output,
}

impl StandardStream {
    /// The file that the stream is redirected to, if any.
    pub fn file(self) -> Option<Metadata> {
        #[cfg(unix)]
        {
            use std::os::fd::AsFd;
            let descriptor = match self {
                StandardStream::Input => std::io::stdin().as_fd().try_clone_to_owned(),
                StandardStream::Output => std::io::stdout().as_fd().try_clone_to_owned(),
            };
            fs::File::from(descriptor.ok()?).metadata().ok().filter(Metadata::is_file)
        }
        #[cfg(not(unix))]
        None
    }

    pub fn identity(self) -> Option<Identity> {
        Identity::of_file(&self.file()?)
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
    let printed = ("standard output", StandardStream::Output.identity());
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
