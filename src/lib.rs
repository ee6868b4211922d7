//! How many tiles of a hexagonal floor are black after n days?
//!
//! The floor starts from a list of tiles to flip and follows the cellular automaton of Advent of
//! Code 2020 day 24, or any other hexagonal birth/survival [`Rule`].
//!
//! ```
//! assert_eq!(hexfloor::black_tiles("data/tiles.txt", 100)?, 2208);
//! # Ok::<(), hexfloor::Error>(())
//! ```
//!
//! Below [`black_tiles`]:
//!
//! - A [`Floor`] is a set of black tiles, each a [`Hex`]. A [`State`] adds its rule and day, and is
//!   what is loaded and saved.
//! - A [`Simulation`] advances a state under some [`Options`], and shows its [`Present`] floor.
//!   A [`Run`] does so step by step, and
//!   [`Simulation::report`] tells a [`Listener`] and keeps a [`Checkpoint`].
//! - [`batch`] counts many files and archives, [`generate`] makes random ones, and `render` draws a floor.
//! - [`cluster`] shares one floor among the ranks of an MPI job.
//!
//! The library never prints or exits. `default-features = false` leaves the simulator with all its file
//! formats. The `render` feature adds the pictures, `cli` the command, `gpu` the [`Kernel::Gpu`], and `mpi` the
//! means to join a job.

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
#[cfg(feature = "render")]
pub mod render;
mod rule;
mod simulation;
mod stencil;
mod support;
mod text;

use std::path::Path;

pub use error::{Error, ErrorKind};
pub use format::{
    Cell, Contents, DataFrame, Entry, Format, History, LoadNote, OutputCheck, OutputKind, SaveNote, Stint, generate,
};
pub use geometry::{Direction, Extent, Hex, Torus};
/// The version of `ndarray` in which floors are exchanged.
pub use ndarray;
pub use rule::Rule;
pub use simulation::{Checkpoint, Cost, Estimate, Event, Listener, Outlook, Parts, Present, Repeat, Run, Simulation};
pub use stencil::floor::{Floor, FloorArray, State};
pub use stencil::kernel::{Kernel, logic_limit};
pub use support::days::{Count, Days, parse_number};
pub use support::options::Options;
pub use support::provenance::Provenance;
pub use support::threads::{Cancel, Pool};
pub use text::{escape, escape_path};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;

/// For this crate's own command, tests and benchmarks. It carries no promise.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "mpi")]
    pub use crate::backends::cluster::launcher::check_standard_input;
    pub use crate::format::MinLength;
    pub use crate::rule::reference::next_day;
    pub use crate::support::memory::prepare_for_threads;
    pub use crate::support::system::launch::Launch;
    #[cfg(feature = "cli")]
    pub use crate::support::system::signals;
    pub use crate::support::system::{AtomicFile, memory, paths, streams};

    #[cfg(feature = "gpu")]
    pub mod gpu {
        use std::sync::{Arc, Mutex};

        pub use crate::backends::gpu::{GpuTuning, Lap, Program, Stopwatch};

        /// As [`Simulation::new`](crate::Simulation::new), with other sizes and a stopwatch.
        pub fn tuned(
            start: crate::State,
            options: &crate::Options,
            tuning: GpuTuning,
            stopwatch: &Arc<Mutex<Stopwatch>>,
        ) -> Result<crate::Simulation, crate::Error> {
            let engine = crate::stencil::engine::Engine::new(options)?;
            let mut gpu = crate::backends::gpu::Gpu::choose(options.gpu.as_deref(), 0)?;
            gpu.tuning = tuning;
            gpu.stopwatch = stopwatch.clone();
            Ok(crate::Simulation::on_device(start, engine, Some(Arc::new(gpu))))
        }
    }
}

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
