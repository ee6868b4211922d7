//! What the launcher says of the job, and what it is known to get wrong.

use super::mpi::library_version;
use crate::error::{Error, ErrorKind, Result};

const OPEN_MPI: &str = "OMPI_COMM_WORLD_SIZE";

/// The variables with the number of ranks and with this one's: of Open MPI, of MPICH and its kin, and of
/// Slurm. Slurm comes last, since the others may be started through it.
const VARIABLES: [[&str; 2]; 3] =
    [[OPEN_MPI, "OMPI_COMM_WORLD_RANK"], ["PMI_SIZE", "PMI_RANK"], ["SLURM_STEP_NUM_TASKS", "SLURM_PROCID"]];

/// This process's place among those that a launcher has started.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Counted from 0.
    pub rank: usize,
    /// How many there are.
    pub ranks: usize,
    variable: &'static str,
}

impl Launch {
    /// `None` without a launcher that we know.
    pub fn of_this_process() -> Option<Launch> {
        let number = |variable: &str| std::env::var(variable).ok()?.parse().ok();
        VARIABLES
            .iter()
            .find_map(|&[ranks, rank]| Some(Launch { rank: number(rank)?, ranks: number(ranks)?, variable: ranks }))
    }

    /// Under another MPI's launcher, each process takes itself for a whole job of one rank.
    pub(super) fn check_ranks(joined: usize) -> Result<()> {
        let Some(Launch { ranks, variable, .. }) =
            Launch::of_this_process().filter(|launch| joined == 1 && launch.ranks > 1)
        else {
            return Ok(());
        };
        let cause = format!(
            "the launcher has started {ranks} processes, as {variable} says, but MPI has joined none of them; use the \
             launcher of the MPI that hexfloor was built with, which is {}",
            library_version()
        );
        Err(Error::new(ErrorKind::Argument, cause))
    }

    /// Fails under a launcher that repeats pieces of standard input.
    pub fn check_standard_input() -> Result<()> {
        let library = library_version();
        if Launch::of_this_process().is_some_and(|launch| launch.variable == OPEN_MPI) && repeats_input(&library) {
            let cause = format!("the launcher of {library} can repeat pieces of standard input; name a file instead");
            return Err(Error::new(ErrorKind::Argument, cause));
        }
        Ok(())
    }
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
