//! What each process of a run has done.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ChosenDevice;
use crate::stencil::engine::Engine;
use crate::stencil::kernel::Kernel;
use crate::support::system::{cpus, memory};

/// What one process has done so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RankStats {
    /// Its instruction set.
    pub kernel: Kernel,
    /// The most of its threads that have worked at once.
    pub threads: usize,
    /// The tiles that it has worked out, with halos and padding.
    pub swept_cells: u64,
    /// The CPU time of all its threads.
    pub cpu_time: Duration,
    /// The time that it has spent on messages, most of it waiting for other ranks.
    pub wait_time: Duration,
    /// The bytes of tiles that it has sent.
    pub sent_bytes: u64,
    /// Its peak resident memory, where the system says.
    pub peak_memory_bytes: Option<u64>,
    /// Its GPU, if its kernel is [`Kernel::Gpu`].
    pub gpu: Option<GpuWork>,
    /// The CPUs of its machine that no rank is allowed to run on. Only the first rank on each machine reports them.
    pub unused_cpus: usize,
}

/// A GPU, and what it has done so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GpuWork {
    /// What its driver calls it. The name is safe to print to a terminal.
    pub name: String,
    /// Whether it is only a driver that runs on the CPU, and so far slower than any other kernel.
    pub is_software: bool,
    /// Its share of [`Simulation::cell_updates`](crate::Simulation::cell_updates).
    pub cell_updates: f64,
    /// The cell updates that the shader has carried out, with halos and padding.
    pub swept_cells: f64,
    /// The bytes that went to it and came back.
    pub transfer_bytes: u64,
    /// The time that the host has spent on copying them.
    pub transfer_time: Duration,
    /// How often the CPU has checked a sample of its work.
    pub checks: u64,
}

impl RankStats {
    /// The figures of this process, with no time or bytes for messages.
    pub(crate) fn here(swept_cells: f64, device: &ChosenDevice, engine: &Engine) -> RankStats {
        RankStats {
            kernel: engine.kernel,
            threads: engine.pool.threads_used(),
            swept_cells: swept_cells as u64,
            cpu_time: cpus::time_spent(),
            wait_time: Duration::ZERO,
            sent_bytes: 0,
            peak_memory_bytes: memory::peak(),
            gpu: device.as_ref().map(|device| device.work_so_far()),
            unused_cpus: 0,
        }
    }
}
