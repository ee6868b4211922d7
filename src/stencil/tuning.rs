//! The sizes at which work is cut up.

/// Sizes that change the speed and never the answer. Tests shrink them, so that small inputs cross
/// every seam.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// Whether a floor that is small enough is swept as a stack, and not in blocks.
    pub stacks: bool,
    /// A thread's share of a floor is at least this many words, so that it outlasts the hand-off.
    pub words_per_thread: u64,
    /// The same for work that takes only a brief look at each patch.
    pub patches_per_thread: usize,
    /// Days in a step, if not chosen from the floor's size.
    pub step_days: Option<usize>,
    /// Rows in a band, if not chosen from the floor's size.
    pub band_rows: Option<usize>,
    /// The fewest rows in a slice of a floor's outline. A step blurs anything finer.
    pub outline_rows: usize,
    /// The rows of a slab that a step makes, unless that leaves it fewer than `slab_words`.
    pub slab_rows: u64,
    pub slab_words: u64,
    /// The fewest words that the threads write in a wave, where memory is not short.
    pub wave_words: u64,
    /// Bytes of a file that a thread takes at once: they stay in its second-level cache between the read and the parse.
    /// A chunk must have room for any character, which is 4 bytes.
    pub chunk_bytes: usize,
    /// Days in a step of a pack. More days need less memory bandwidth, but sweep more white.
    pub pack_days: usize,
    /// The largest pack. The floors of a larger one are as fast by themselves.
    pub pack_bytes: u64,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning {
            stacks: true,
            words_per_thread: 5000,
            patches_per_thread: 512,
            step_days: None,
            band_rows: None,
            outline_rows: 32,
            slab_rows: 256,
            slab_words: 8 << 10,
            wave_words: 1536 << 10,
            chunk_bytes: 256 << 10,
            pack_days: 8,
            pack_bytes: 96 << 20,
        }
    }
}
