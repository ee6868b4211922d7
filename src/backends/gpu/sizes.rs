//! How large a floor's buffers for the GPU are.

use super::{Adapter, Gpu, MAX_GPU_STEP_DAYS};
use crate::stencil::sweep::PatchSize;

pub(super) const STAGING_EACH_WAY: u64 = 2;

/// The size of the buffer for the tasks of one submission.
pub(super) const TASK_BYTES: u64 = 256 << 10;

/// The size of the buffer for the tally and the counts of a step.
pub(super) const REPORT_BYTES: u64 = 8 * (1 + MAX_GPU_STEP_DAYS as u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sizes {
    pub blocks: usize,
    pub block_bytes: u64,
    pub staging_bytes: u64,
}

impl Sizes {
    /// One block comes down, one goes up, and the one that is being swept needs two buffers.
    pub const MAX_BLOCKS: usize = 4;

    /// The most that a workspace takes of the host's memory. wgpu puts the staging buffers for sending into the card's own
    /// where the host can write to that.
    pub fn host_bytes(&self, adapter: &Adapter) -> u64 {
        let on_device = self.blocks as u64 * self.block_bytes + 2 * self.staging_bytes;
        let staging = 2 * STAGING_EACH_WAY * self.staging_bytes + 2 * (TASK_BYTES + REPORT_BYTES);
        staging + if adapter.shares_memory() { on_device } else { 0 }
    }
}

/// What a patch takes of the host's memory where that is not short, unless it is too small for a GPU.
pub(super) fn usual_host_bytes(patch: PatchSize, gpu: &Gpu) -> Option<f64> {
    let tuning = &gpu.tuning;
    let days = tuning.best_step_days(patch.mean_width().min(patch.height) as u64) as f64;
    let padded = |side: f64| side + 2.0 * days;
    let stored = PatchSize::LOOSENESS * padded(patch.area / patch.height.max(1.0)) * padded(patch.height);
    // A row of a strip takes 16 bytes.
    let tiles_a_byte = tuning.kept_tiles() as f64 / 16.0;
    let tier = (tuning.block_bytes as f64 * tiles_a_byte).sqrt() * padded(patch.width);
    let wave = tier.max(tuning.wave_tiles_per_square_day as f64 * days * days);

    let whole_bytes = padded(padded(patch.width)) * padded(padded(patch.height)) / tiles_a_byte;
    let block_bytes = (whole_bytes.min(tuning.block_bytes as f64) as u64).next_power_of_two();
    let blocks = Sizes::MAX_BLOCKS.min(1 + (whole_bytes / block_bytes as f64).ceil().min(1e3) as usize);
    let sizes = Sizes { blocks, block_bytes, staging_bytes: tuning.staging_bytes.min(block_bytes / 2) };
    let bytes = (stored + wave.min(stored)) / 8.0 + sizes.host_bytes(&gpu.adapter) as f64;
    (patch.area / 64.0 > tuning.min_words as f64).then_some(bytes)
}
