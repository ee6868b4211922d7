//! Tells whether two names lead to one file, so that no output replaces an input.

use std::path::Path;

use anyhow::{Result, bail};
pub use hexfloor::internal::identity::Identity;
use hexfloor::internal::streams::StandardStream;
use itertools::Itertools;

use super::exit::Stop;
use super::files::{input_name, is_standard_input};
use super::terminal::name;

pub fn of_standard_output() -> Option<Identity> {
    Identity::of_open(StandardStream::Output.file()?)
}

/// Refuses the output that messages call `output`, if it is the file at `input`.
pub fn check_not_input(output: &str, identity: Option<Identity>, input: &Path) -> Result<()> {
    let of_standard_input = || Identity::of_open(StandardStream::Input.file()?);
    if identity.is_some()
        && identity == if is_standard_input(input) { of_standard_input() } else { Identity::of(input) }
    {
        bail!(overwrites_input(output, input));
    }
    Ok(())
}

/// Refuses outputs that are one file, or that of standard output.
pub fn check_apart(outputs: &[(&str, Option<Identity>)]) -> Result<()> {
    let printed = ("standard output", crate::cli::identity::of_standard_output());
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
