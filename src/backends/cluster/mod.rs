//! The cluster back end: one floor over the ranks of an MPI job, each of which owns a stripe of rows.
//!
//! Rank 0 runs the simulation, which talks to its [`leader`]. The leader announces an [`order`], and every [`rank`]
//! then makes the call that belongs to it. All messages go through a [`link`], which is MPI or, in tests, channels.

mod census;
mod cuts;
#[cfg(feature = "mpi")]
pub(crate) mod launcher;
mod leader;
mod link;
mod load;
mod machine;
mod message;
#[cfg(feature = "mpi")]
pub(crate) mod mpi;
mod order;
mod pages;
mod parcel;
mod placement;
mod rank;
mod read;
mod save;
mod team;
#[cfg(test)]
mod tests;
mod tuning;
