//! What launchers are known to get wrong.

use crate::error::{Error, ErrorKind, Result};
use crate::support::system::launch::Launch;

/// Under another MPI's launcher, each process takes itself for a whole job of one rank.
pub(super) fn check_ranks(joined: usize, library: &str) -> Result<()> {
    let Some(Launch { ranks, variable, .. }) =
        Launch::of_this_process().filter(|launch| joined == 1 && launch.ranks > 1)
    else {
        return Ok(());
    };
    let cause = format!(
        "the launcher has started {ranks} processes, as {variable} says, but MPI has joined none of them; use the \
         launcher of the MPI that hexfloor was built with, which is {library}"
    );
    Err(Error::new(ErrorKind::Argument, cause))
}

/// Fails under a launcher that repeats pieces of standard input.
pub fn check_standard_input() -> Result<()> {
    let library = super::mpi::library_version();
    let is_open_mpi = Launch::of_this_process().is_some_and(|launch| launch.variable.starts_with("OMPI_"));
    if is_open_mpi && repeats_input(&library) {
        let cause = format!("the launcher of {library} can repeat pieces of standard input; name a file instead");
        return Err(Error::new(ErrorKind::Argument, cause));
    }
    Ok(())
}

/// Open MPI 5.0.8 does, and 5.0.11 does not (openpmix/prrte issue 2579).
fn repeats_input(library: &str) -> bool {
    let patch =
        library.strip_prefix("Open MPI v5.0.").and_then(|patch| patch.split(|c: char| !c.is_ascii_digit()).next());
    patch.and_then(|patch| patch.parse::<u32>().ok()).is_some_and(|patch| patch < 11)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_early_versions_of_open_mpi_5_repeat_input() {
        let versions = ["v4.1.4", "v5.0.0rc12", "v5.0.8", "v5.0.10", "v5.0.11", "v5.1.0", "v6.0.0"];
        let repeats = versions.map(|version| repeats_input(&format!("Open MPI {version}")));
        assert_eq!(repeats, [false, true, true, true, false, false, false]);
    }
}
