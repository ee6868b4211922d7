//! The GPU back end: choosing a card, its shaders and its buffers. `offload/` takes a floor through a step on it.

mod adapter;
mod card;
mod choice;
mod circuit;
mod drivers;
mod evidence;
#[cfg(test)]
mod fault;
mod layout;
pub(crate) mod offload;
mod recorder;
mod shader;
mod sizes;
mod stopwatch;
mod tuning;
mod visible;
mod workspace;

use std::sync::{Arc, Mutex, MutexGuard};

use super::{Device, GpuWork};
use crate::error::Result;
use crate::stencil::sweep::{Accelerator, PatchSize};
use crate::support::threads::lock;
pub(crate) use adapter::Adapter;
#[cfg(test)]
pub(crate) use fault::{FaultKind, InjectedFault};
pub(crate) use sizes::Sizes;
pub use tuning::GpuTuning;
pub(crate) use {
    drivers::check_not_forked,
    layout::{BlockLayout, STRIP_BYTES},
    workspace::{BlockBuffer, Fetch, Workspace},
};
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
    pub tuning: GpuTuning,
    slot: Arc<drivers::AdapterEntry>,
    pub stopwatch: Arc<Mutex<Stopwatch>>,
    #[cfg(test)]
    pub commands: fault::Commands,
    work: Arc<Mutex<GpuWork>>,
}

impl Device for Gpu {
    fn accelerator(&self) -> Box<dyn Accelerator> {
        Box::new(offload::Offload::new(self.clone()))
    }

    fn usual_bytes(&self, patch: PatchSize) -> Option<f64> {
        sizes::usual_host_bytes(patch, self)
    }

    fn work_so_far(&self) -> GpuWork {
        GpuWork { name: self.adapter.name().to_owned(), is_software: self.adapter.is_software(), ..self.work().clone() }
    }
}

impl Gpu {
    /// As [`choice::choose`]. The device is not opened until a floor needs it.
    pub fn choose(wish: Option<&str>, place: usize) -> Result<Gpu> {
        drivers::AdapterEntry::choose(wish, place).map(Gpu::in_slot)
    }

    fn in_slot(slot: Arc<drivers::AdapterEntry>) -> Gpu {
        Gpu {
            adapter: slot.offer.adapter.clone(),
            tuning: GpuTuning::default(),
            slot,
            stopwatch: Arc::default(),
            #[cfg(test)]
            commands: fault::Commands::default(),
            work: Arc::default(),
        }
    }

    /// The same adapter with a device of its own, which a test may break.
    #[cfg(test)]
    pub fn apart(&self) -> Gpu {
        Gpu { tuning: self.tuning, ..Gpu::in_slot(self.slot.apart()) }
    }

    #[cfg(test)]
    pub fn shares_card_with(&self, other: &Gpu) -> bool {
        Arc::ptr_eq(&self.slot.card().unwrap(), &other.slot.card().unwrap())
    }

    pub fn work(&self) -> MutexGuard<'_, GpuWork> {
        lock(&self.work)
    }

    /// The most bytes that a shader can be given in one buffer.
    pub fn largest_binding(&self) -> u64 {
        self.slot.largest_binding
    }
}
