//! The sizes at which a GPU's work is cut up.

use std::time::Duration;

use super::MAX_GPU_STEP_DAYS;
use crate::stencil::kernel::MAX_STEP_DAYS;

/// Sizes that change the speed and never the answer. They are chosen on paper for an H100.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuTuning {
    /// The days of a pass: 4, 8 or 12. More need less bandwidth, and take more registers and halo.
    pub pass_days: usize,
    /// The rows that a thread walks down. More spend less on their halo, and leave fewer threads.
    pub band_rows: usize,
    /// Threads in a workgroup.
    pub workgroup: u32,
    /// The most bytes of a block with its halo. The GPU holds up to four such buffers.
    pub block_bytes: u64,
    /// The most bytes that cross the bus at a time. There are four such staging buffers.
    pub staging_bytes: u64,
    /// A patch of more words than this goes to the GPU.
    pub min_words: u64,
    /// Days in a step, if not chosen from the floor's size.
    pub step_days: Option<usize>,
    /// A wave writes this many times the square of a step's days, where memory is not short. Its check
    /// takes their cube, on a CPU that may be a hundred times slower.
    pub wave_tiles_per_square_day: u64,
    /// A GPU counts as lost if it finishes nothing for this much longer than its work allows. It leaves time for a
    /// driver that compiles a shader only when that first runs, and for other programs on the card.
    pub timeout: Duration,
    #[cfg(test)]
    pub(crate) fault: Option<super::InjectedFault>,
}

impl Default for GpuTuning {
    fn default() -> GpuTuning {
        GpuTuning {
            pass_days: 8,
            band_rows: 256,
            workgroup: 64,
            block_bytes: 256 << 20,
            staging_bytes: 16 << 20,
            min_words: 1 << 14,
            step_days: None,
            wave_tiles_per_square_day: 8192,
            timeout: Duration::from_secs(15),
            #[cfg(test)]
            fault: None,
        }
    }
}

impl GpuTuning {
    /// The best length of a step for a patch of this `width`. The bus's share of the time shrinks with the days,
    /// while the shares of the halo, the padding and the CPU's check grow.
    pub(super) fn best_step_days(&self, width: u64) -> u64 {
        let days = (5 * width.isqrt()).next_multiple_of(self.pass_days as u64);
        days.clamp(MAX_STEP_DAYS as u64, MAX_GPU_STEP_DAYS as u64)
    }

    /// The bits of halo at each end of a plane. A strip has four planes.
    pub(super) fn halo_bits(&self) -> u64 {
        self.pass_days.div_ceil(4) as u64
    }

    /// The tiles in a row of a strip that are not its halo.
    pub(crate) fn kept_tiles(&self) -> u64 {
        4 * (32 - 2 * self.halo_bits())
    }
}
