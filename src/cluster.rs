//! One floor over the ranks of an MPI job. Joining one needs the `mpi` feature.
//!
//! Every rank calls [`Cluster::join`]. Rank 0 gets a [`Simulation`] whose floor all ranks share. The others do their
//! share within that call, until rank 0 drops it.
//!
//! ```no_run
//! use hexfloor::cluster::Cluster;
//!
//! if let Some(mut cluster) = Cluster::join(b"", &Default::default())? {
//!     cluster.load("data/tiles.txt")?;
//!     let mut counts = Vec::new();
//!     cluster.report(&"1e5".parse()?, None, &mut counts)?;
//!     println!("{}", counts[0].black);
//! }
//! # Ok::<(), hexfloor::Error>(())
//! ```

pub use crate::backends::{GpuWork, RankStats};
use crate::simulation::Simulation;

/// A simulation that has joined a job. An error on any rank is returned by it, and names that rank.
pub type Cluster = Simulation;
