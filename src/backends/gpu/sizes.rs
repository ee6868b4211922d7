//! How large a floor's buffers for the GPU are.

use super::{Adapter, MAX_GPU_STEP_DAYS};

pub(super) const STAGING_EACH_WAY: u64 = 2;

/// For the tasks of one submission.
pub(super) const TASK_BYTES: u64 = 256 << 10;

/// For the tally, and the counts of a step.
pub(super) const REPORT_BYTES: u64 = 8 * (1 + MAX_GPU_STEP_DAYS as u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sizes {
    pub blocks: usize,
    pub block_bytes: u64,
    pub staging_bytes: u64,
}

impl Sizes {
    /// One block comes down, one goes up, and the one between them has two.
    pub const MAX_BLOCKS: usize = 4;

    /// The most that a workspace takes of the host's memory. wgpu puts the staging buffers for sending into the card's own
    /// where the host can write to that.
    pub fn host_bytes(&self, adapter: &Adapter) -> u64 {
        let on_device = self.blocks as u64 * self.block_bytes + 2 * self.staging_bytes;
        let staging = 2 * STAGING_EACH_WAY * self.staging_bytes + 2 * (TASK_BYTES + REPORT_BYTES);
        staging + if adapter.shares_memory() { on_device } else { 0 }
    }
}
