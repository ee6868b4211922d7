//! One floor over the ranks of an MPI job.

mod census;
mod cuts;
pub(crate) mod launch;
mod leader;
mod link;
mod load;
mod machine;
mod message;
#[cfg_attr(not(feature = "mpi"), path = "no_mpi.rs")]
mod mpi;
mod order;
mod pages;
mod parcel;
mod rank;
mod read;
mod save;
mod stats;
mod team;
#[cfg(test)]
mod tests;

pub(crate) use leader::Leader;
pub use stats::RankStats;
