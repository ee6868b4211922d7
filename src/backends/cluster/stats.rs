//! What each process of a run has done.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::message::as_text;
use crate::backends::gpu::{Adapter, GpuWork};
use crate::stencil::engine::Engine;
use crate::stencil::kernel::Kernel;
use crate::support::system::{cpus, memory};

/// What one process has done so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RankStats {
    /// Its instruction set.
    #[serde(with = "as_text")]
    pub kernel: Kernel,
    /// The most of its threads that have worked at once.
    pub threads: usize,
    /// The tiles that it has worked out, with halos and padding.
    pub swept_cells: u64,
    /// What all its threads have taken.
    pub cpu_time: Duration,
    /// The time that it has spent on messages, most of it waiting for other ranks.
    pub wait_time: Duration,
    /// The bytes of tiles that it has sent.
    pub sent_bytes: u64,
    /// Its peak resident memory, where the system says.
    pub peak_memory_bytes: Option<u64>,
    /// Its GPU, if its kernel is [`Kernel::Gpu`].
    pub gpu: Option<(Adapter, GpuWork)>,
}

impl RankStats {
    /// Those of this process, without any messages.
    pub(crate) fn here(swept_cells: f64, engine: &Engine) -> RankStats {
        RankStats {
            kernel: engine.kernel,
            threads: engine.pool.threads_used(),
            swept_cells: swept_cells as u64,
            cpu_time: cpus::time_spent(),
            wait_time: Duration::ZERO,
            sent_bytes: 0,
            peak_memory_bytes: memory::peak(),
            gpu: engine.gpu.as_ref().map(|gpu| (gpu.adapter.clone(), *gpu.work())),
        }
    }
}
