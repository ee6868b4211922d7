//! What the sweep of a patch takes, in round figures, for forecasts.

use super::rotation::wave_words;
use crate::stencil::kernel::MAX_STEP_DAYS;
use crate::stencil::tuning::Tuning;

/// The white around a large patch, in tiles across: a step's days on either side, and what fills the words.
const PADDING: f64 = 2.0 * MAX_STEP_DAYS as f64 + 64.0;

/// The bands of the new day that are held beside the old, where memory is short.
const MIN_BACK_BUFFER_BANDS: f64 = 1.8;

/// About the words in a row of a block.
const BLOCK_WORDS: f64 = 30.0;

/// The size of a patch, in tiles.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PatchSize {
    /// The tiles within its outline.
    pub area: f64,
    pub width: f64,
    pub height: f64,
}

impl PatchSize {
    /// Buffers are this much larger than their slabs.
    pub const LOOSENESS: f64 = 1.05;

    fn band_rows(&self) -> f64 {
        (2.0 * MAX_STEP_DAYS as f64 * self.mean_width()).sqrt().min(self.height + PADDING)
    }

    pub fn mean_width(&self) -> f64 {
        self.area / self.height.max(1.0) + PADDING
    }

    /// The tiles in its slabs.
    fn stored(&self) -> f64 {
        // A band is as wide as its widest row, which costs nothing only if the patch fills its box.
        let unfilled = 1.0 - self.area / (self.width * self.height).max(1.0);
        let beside_slants = self.band_rows() * self.width * (3.0 * unfilled).clamp(0.0, 1.0);
        PatchSize::LOOSENESS * (self.mean_width() * (self.height + 2.0 * MAX_STEP_DAYS as f64) + beside_slants)
    }

    fn widest_band(&self) -> f64 {
        self.band_rows() * (self.width + PADDING).min(1.5 * self.mean_width())
    }

    fn bytes_with(&self, back_buffer_tiles: f64) -> f64 {
        (self.stored() + back_buffer_tiles.min(self.stored())) / 8.0
    }

    /// The least memory that the patch needs.
    pub fn min_bytes(&self) -> f64 {
        self.bytes_with(MIN_BACK_BUFFER_BANDS * self.widest_band())
    }

    /// What it takes on so many `threads`, where memory is not short.
    pub fn usual_bytes(&self, threads: usize, is_torus: bool) -> f64 {
        let [band, block] =
            [self.widest_band() / 64.0, self.band_rows() * BLOCK_WORDS].map(|words| words.min(1e12) as u64);
        let wave = 64.0 * wave_words(band, block, threads, is_torus, &Tuning::default()) as f64;
        self.bytes_with(wave + self.widest_band())
    }
}
