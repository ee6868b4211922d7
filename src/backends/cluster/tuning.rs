//! The sizes at which a cluster's work is cut up.

use crate::stencil::tuning::Tuning;

/// Sizes that change the speed and never the answer. Tests shrink them, so that small floors are shared.
#[derive(Clone, Copy, Debug)]
pub(super) struct ClusterTuning {
    /// A floor of more words than this is shared among the ranks. A step of a smaller one takes about as long as
    /// the messages would.
    pub shared_words: u64,
    /// The words of a floor that pass between ranks at a time, as it is read or written.
    pub parcel_words: usize,
    /// No two ranks write to the same page of a file. This is the largest page that Linux uses for its file cache
    /// on common machines.
    pub page_bytes: u64,
    pub sweep: Tuning,
}

impl Default for ClusterTuning {
    fn default() -> ClusterTuning {
        ClusterTuning { shared_words: 1 << 15, parcel_words: 1 << 17, page_bytes: 2 << 20, sweep: Tuning::default() }
    }
}
