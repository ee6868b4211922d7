//! Moves the words of a part of a band between the grids and a block.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::geometry::{Extent, Hex};

/// Some slots of a band.
pub(crate) struct Piece<'a> {
    /// The words to read, with as much of the halo on all four sides as the grid has.
    pub source: ArrayView2<'a, u64>,
    /// The block's row and word at which `source` starts.
    pub source_at: (usize, usize),
    /// Where the last day goes.
    pub result: ArrayViewMut2<'a, u64>,
    /// The block's word at which `result` starts.
    pub result_at: usize,
    /// The first tile of `result`.
    pub corner: Hex,
}

impl Piece<'_> {
    /// Copies its part of the block's `rows` into `words`, which holds just those.
    #[inline(always)]
    pub(super) fn load(&self, rows: Range<usize>, words: &mut [u64], block_words: usize) {
        let (top, offset) = self.source_at;
        for row in rows.start.max(top)..rows.end.min(top + self.source.nrows()) {
            let from = self.source.row(row - top).to_slice().expect("a row is contiguous");
            copy(from, &mut words[(row - rows.start) * block_words + offset..][..from.len()]);
        }
    }

    /// Copies its part of `words` to `rows` of the result, and returns the extent of what was black.
    #[inline(always)]
    pub(super) fn store(&mut self, rows: Range<usize>, words: &[u64], block_words: usize) -> Option<Extent> {
        let mut extent = Extent::EMPTY;
        for row in rows.start..rows.end.min(self.result.nrows()) {
            let to = self.result.row_mut(row).into_slice().expect("a row is contiguous");
            let from = &words[(row - rows.start) * block_words + self.result_at..][..to.len()];
            copy(from, to);
            if let Some(black) = Extent::of_words(self.corner.r + row as i64, self.corner.q >> 6, from) {
                extent.add_row(black.r.low, black.q);
            }
        }
        extent.unless_empty()
    }

    /// Says that the block's `row` will soon be loaded, and stored `2 * days` rows higher in the
    /// result: each day finishes one row above the last, and the result starts below the halo.
    #[inline(always)]
    pub(super) fn prefetch(&self, row: usize, days: usize) {
        for (words, above) in [(self.source.view(), self.source_at.0), (self.result.view(), 2 * days)] {
            if let Some(row) = row.checked_sub(above).filter(|&row| row < words.nrows()) {
                prefetch(words.row(row).to_slice().unwrap_or_default());
            }
        }
    }
}

/// Copies a short row in a few moves that may overlap, which beats a call to `memcpy`.
#[inline(always)]
fn copy(from: &[u64], to: &mut [u64]) {
    #[inline(always)]
    fn ends<const N: usize>(from: &[u64], to: &mut [u64]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..][..N]);
    }
    match from.len() {
        0 => {}
        1 => to[0] = from[0],
        2..4 => ends::<2>(from, to),
        4..8 => ends::<4>(from, to),
        8..16 => ends::<8>(from, to),
        16..=32 => ends::<16>(from, to),
        _ => to.copy_from_slice(from),
    }
}

/// Asks the CPU to bring `words` into its second-level cache.
#[inline(always)]
fn prefetch(words: &[u64]) {
    #[cfg(target_arch = "x86_64")]
    for word in words.iter().step_by(8).chain(words.last()) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 CPU has SSE, and a prefetch changes nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(word).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = words;
}
