//! What `mpirun` or `srun` tells a process about the job that it belongs to.

/// The variables with the number of ranks and with this one's: of Open MPI, of MPICH and its kin, and of
/// Slurm. Slurm comes last, since the others may be started through it.
const VARIABLES: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"],
    ["PMI_SIZE", "PMI_RANK"],
    ["SLURM_STEP_NUM_TASKS", "SLURM_PROCID"],
];

/// This process's place among those that a launcher has started.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// This process's rank, counted from 0.
    pub rank: usize,
    /// The number of ranks in the job.
    pub ranks: usize,
    /// The environment variable that gave `ranks`.
    pub variable: &'static str,
}

impl Launch {
    /// Returns `None` unless a known launcher has started this process.
    pub fn of_this_process() -> Option<Launch> {
        let number = |variable: &str| std::env::var(variable).ok()?.parse().ok();
        VARIABLES
            .iter()
            .find_map(|&[ranks, rank]| Some(Launch { rank: number(rank)?, ranks: number(ranks)?, variable: ranks }))
    }
}
