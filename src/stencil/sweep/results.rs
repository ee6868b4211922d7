//! What a step gathers from its patches.

#[cfg(feature = "gpu")]
use crate::backends::gpu::offload as gpu;
use crate::stencil::kernel::Tally;

/// Where the patches of a step leave what they find.
pub(super) struct StepResults<'a> {
    /// The counts of the CPU.
    pub tally: Tally,
    /// All others, for each counted day.
    pub black: Vec<u64>,
    pub swept_cells: &'a mut f64,
    #[cfg(feature = "gpu")]
    pub outfit: &'a mut gpu::Outfit,
}
