//! A GPU: choosing one, its shaders, and its buffers. `sweep/gpu` decides what it does.

#![cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "without the feature, there is never a GPU"))]

mod adapter;
#[cfg(feature = "gpu")]
mod card;
mod choice;
#[cfg(feature = "gpu")]
mod circuit;
#[cfg(feature = "gpu")]
mod drivers;
#[cfg(feature = "gpu")]
mod evidence;
#[cfg(all(test, feature = "gpu"))]
mod fault;
#[cfg(feature = "gpu")]
mod layout;
#[cfg(feature = "gpu")]
pub(crate) mod offload;
#[cfg(feature = "gpu")]
mod recorder;
#[cfg(feature = "gpu")]
mod shader;
mod sizes;
#[cfg(feature = "gpu")]
mod stopwatch;
mod tuning;
mod visible;
#[cfg(feature = "gpu")]
mod workspace;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::support::threads::lock;
pub use adapter::Adapter;
#[cfg(all(test, feature = "gpu"))]
pub(crate) use fault::{FaultKind, InjectedFault};
pub(crate) use sizes::Sizes;
pub use tuning::GpuTuning;
#[cfg(feature = "gpu")]
pub(crate) use {
    drivers::check_not_forked,
    layout::{BlockLayout, STRIP_BYTES},
    workspace::{BlockBuffer, Fetch, Workspace},
};
#[cfg(feature = "gpu")]
pub use {
    shader::Program,
    stopwatch::{Lap, Stopwatch},
};

/// The longest step on a GPU. The bus is idle for most of one already.
pub(crate) const MAX_GPU_STEP_DAYS: usize = 4096;

/// The chosen adapter. The whole process shares its device, and clones share the record of its work.
#[derive(Clone, Debug)]
pub(crate) struct Gpu {
    pub adapter: Adapter,
    #[cfg(feature = "gpu")]
    slot: Arc<drivers::AdapterEntry>,
    #[cfg(feature = "gpu")]
    pub stopwatch: Arc<Mutex<Stopwatch>>,
    #[cfg(all(test, feature = "gpu"))]
    pub commands: fault::Commands,
    work: Arc<Mutex<GpuWork>>,
}

/// What a GPU has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GpuWork {
    /// Its share of [`Simulation::cell_updates`](crate::Simulation::cell_updates).
    pub cell_updates: f64,
    /// The tiles that the shader has worked out, with halos and padding.
    pub swept_cells: f64,
    /// The bytes that went to it and came back.
    pub transfer_bytes: u64,
    /// The time that the host has spent on copying them.
    pub transfer_time: Duration,
    /// The waves of which the CPU has swept a window again.
    pub checks: u64,
}

impl Gpu {
    /// As [`choice::choose`]. The device is not opened until a floor needs it.
    #[cfg(feature = "gpu")]
    pub fn choose(wish: Option<&str>, place: usize) -> Result<Gpu> {
        drivers::AdapterEntry::choose(wish, place).map(Gpu::in_slot)
    }

    #[cfg(feature = "gpu")]
    fn in_slot(slot: Arc<drivers::AdapterEntry>) -> Gpu {
        Gpu {
            adapter: slot.offer.adapter.clone(),
            slot,
            stopwatch: Arc::default(),
            #[cfg(test)]
            commands: fault::Commands::default(),
            work: Arc::default(),
        }
    }

    /// With a device of its own, which a test may break.
    #[cfg(all(test, feature = "gpu"))]
    pub fn apart(&self) -> Gpu {
        Gpu::in_slot(self.slot.apart())
    }

    #[cfg(all(test, feature = "gpu"))]
    pub fn shares_card_with(&self, other: &Gpu) -> bool {
        Arc::ptr_eq(&self.slot.card().unwrap(), &other.slot.card().unwrap())
    }

    #[cfg(not(feature = "gpu"))]
    pub fn choose(_: Option<&str>, _: usize) -> Result<Gpu> {
        let cause = "this build of hexfloor has no gpu kernel; build or install it with `--features gpu`";
        Err(crate::error::Error::new(crate::error::ErrorKind::Kernel, cause))
    }

    pub fn work(&self) -> MutexGuard<'_, GpuWork> {
        lock(&self.work)
    }

    /// The most bytes that a shader can be given in one buffer.
    #[cfg(feature = "gpu")]
    pub fn largest_binding(&self) -> u64 {
        self.slot.largest_binding
    }
}
