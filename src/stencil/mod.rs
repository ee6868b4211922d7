//! The simulator's core: the padded bit array, the masked row sweep and the double buffer.
//!
//! From the bottom up:
//!
//! - [`kernel`] works out rows of the next day from rows of this one, with vector instructions.
//! - [`grid`] is the padded offset-row bit array.
//! - [`floor`] holds a floor's black tiles in one grid for each group that lies far from the others.
//! - [`sweep`] takes a floor through some days: it cuts the grids into bands for rayon's threads, and keeps the back buffer.
//!
//! All of them are handed an [`engine::Engine`], which has the threads, the memory limit and the instruction set.

pub(crate) mod engine;
pub(crate) mod floor;
pub(crate) mod grid;
pub(crate) mod kernel;
pub(crate) mod sweep;
pub(crate) mod tuning;
