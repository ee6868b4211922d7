//! How many tiles of a hexagonal floor are black after n days?
//!
//! ```
//! assert_eq!(hexfloor::black_tiles("data/tiles.txt", 100)?, 2208);
//! # Ok::<(), hexfloor::Error>(())
//! ```
//!
//! The floor follows the cellular automaton of Advent of Code 2020 day 24, or any other hexagonal [`Rule`]. Load a
//! [`State`] and advance it in a [`Simulation`], or count many floors in a [`batch`]. The library never prints or
//! exits. Its features are `cli` (the default), `render`, `gpu` and `mpi`.
//!
//! **The design.** A floor is a padded bit array, one bit for each tile, whose rows are each offset by half a tile. A
//! tile's six neighbours are then the 3x3 square around it, less the two corners that a mask leaves out. A day is a
//! bit-sliced sweep over the rows, with SIMD. Rayon's threads each take a block of rows through many days while it is
//! in the cache, from one half of a double buffer into the other. The array grows with the floor. All this is in
//! `src/stencil`, and the row sweep itself is `kernel/rows.rs`.
//!
//! **A run** goes from `format` (the file) to `stencil::floor` (the tiles), `simulation` (the days), `stencil::sweep`
//! (one step, on all threads) and `stencil::kernel` (one block, and its count).

#![warn(missing_docs)]
#![cfg_attr(
    not(all(feature = "gpu", feature = "mpi")),
    allow(dead_code, unused_imports, reason = "some helpers serve only a back end; a build with both finds dead code")
)]

mod backends;
pub mod batch;
pub mod cluster;
mod error;
mod format;
mod geometry;
#[doc(hidden)]
pub mod internal;
#[cfg(feature = "render")]
pub mod render;
mod rule;
mod simulation;
mod stencil;
mod support;
mod text;

use std::path::Path;

pub use error::{Error, ErrorKind};
pub use format::{Contents, Format, generate};
pub use geometry::{Direction, Extent, Hex, Torus};
/// The version of `ndarray` in which floors are exchanged.
pub use ndarray;
pub use rule::Rule;
pub use simulation::{Checkpoint, Outlook, Present, Run, Simulation};
pub use stencil::floor::{Floor, FloorArray, State};
pub use support::days::{Count, Days};
pub use support::kernel::Kernel;
pub use support::options::Options;
pub use support::threads::{Cancel, Pool};
// These serve the command and the Python package.
#[doc(hidden)]
pub use {
    format::{Gate, Output},
    support::days::parse_number,
    text::{escape, escape_path},
};

/// What loading, running and saving tell their caller, beside the counts.
pub mod report {
    pub use crate::format::{Entry, History, LoadNote, SaveNote, Stint};
    pub use crate::simulation::{Cost, Estimate, Event, Listener, Parts, Repeat};
    pub use crate::support::provenance::Provenance;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;

/// How many tiles are black on day `days` of the floor in the file at `path`.
///
/// The file is a tile list, a table, an RLE or a snapshot. The last two may be on a later day than 0; asking
/// for a day before that is an error.
#[doc(alias = "blackTiles")]
pub fn black_tiles(path: impl AsRef<Path>, days: u64) -> Result<u64, Error> {
    let path = path.as_ref();
    let engine = stencil::engine::Engine::new(&Options::default())?;
    let mut simulation = Simulation::with_engine(format::load(path, None, &engine)?.state, engine);
    // Counting within the last step uses the kernel's population count, which `count` lacks.
    Ok(simulation.counts(&Days::new([days])?).map_err(|error| error.in_file(path))?[0].black)
}
