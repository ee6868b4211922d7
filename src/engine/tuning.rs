//! The sizes at which work is cut up.

/// Sizes that change the speed and never the answer. Tests shrink them, so that small inputs cross
/// every seam.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// Floors of up to this many words are swept a day at a time, larger ones in blocks. Both
    /// buffers of such a floor take 512 KiB, and below that a block's halo costs more than it saves.
    pub small_words: u64,
    /// From this many words on, a visit outlasts the hand-off to other threads.
    pub shared_words: u64,
    /// Days in a visit, if not chosen from the floor's size.
    pub visit_days: Option<usize>,
    /// Rows in a large floor's band, if not chosen from the floor's size.
    pub block_band_rows: Option<usize>,
    /// Rows in a small floor's band: with its neighbours, it stays in the first-level cache.
    pub small_band_rows: usize,
    /// Rows in a slice of a large floor's outline. A long visit blurs anything finer.
    pub outline_rows: usize,
    /// Bytes of a tile list that a thread takes at once: they stay in its second-level cache
    /// between the read and the parse.
    pub chunk_bytes: usize,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning {
            small_words: 32_768,
            shared_words: 32_768,
            visit_days: None,
            block_band_rows: None,
            small_band_rows: 64,
            outline_rows: 64,
            chunk_bytes: 256 << 10,
        }
    }
}
