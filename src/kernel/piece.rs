//! Moves the words of a part of a band between the grids and a block.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::geometry::{Extent, Hex, Span};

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

/// Calls `function::<N>` with the largest `N` that [`copy`] can use for rows of `width` words.
macro_rules! for_width {
    ($width:expr, $piece:ident.$function:ident $arguments:tt) => {
        match $width {
            ..2 => $piece.$function::<1> $arguments,
            2..4 => $piece.$function::<2> $arguments,
            4..8 => $piece.$function::<4> $arguments,
            8..16 => $piece.$function::<8> $arguments,
            16.. => $piece.$function::<16> $arguments,
        }
    };
}

impl Piece<'_> {
    /// Copies its part of the block's rows from `start` on into `words`.
    #[inline(always)]
    pub(super) fn load(&self, start: usize, words: &mut [u64], block_words: usize) {
        for_width!(self.source.ncols(), self.load_in_moves_of(start, words, block_words));
    }

    #[inline(always)]
    fn load_in_moves_of<const N: usize>(&self, start: usize, words: &mut [u64], block_words: usize) {
        let (top, offset) = self.source_at;
        let width = self.source.ncols();
        let first = start.max(top);
        let to = words.chunks_exact_mut(block_words).skip(first - start);
        for (row, to) in (first - top..self.source.nrows()).zip(to) {
            copy::<N>(self.source.row(row).to_slice().expect("a row is contiguous"), &mut to[offset..][..width]);
        }
    }

    /// Copies its part of `words` to the result from row `first` on.
    #[inline(always)]
    pub(super) fn store(&mut self, first: usize, words: &[u64], block_words: usize) {
        let words = &words[..words.len().min(self.result.nrows().saturating_sub(first) * block_words)];
        for_width!(self.result.ncols(), self.store_in_moves_of(first, words, block_words));
    }

    /// The extent of its black tiles in those same rows. `black_words` has a bit for each word of
    /// a row: searching a ragged edge would mispredict a branch in every row.
    #[inline(always)]
    pub(super) fn survey(
        &self,
        first: usize,
        words: &[u64],
        black_words: &[u32],
        block_words: usize,
    ) -> Option<Extent> {
        let own_words = ((1 << self.result.ncols()) - 1) << self.result_at;
        let mut extent = Extent::EMPTY;
        let q = self.corner.q - 64 * self.result_at as i64;
        for ((row, words), black) in (first..self.result.nrows()).zip(words.chunks_exact(block_words)).zip(black_words)
        {
            let Some(last) = (black & own_words).checked_ilog2() else { continue };
            let first = (black & own_words).trailing_zeros();
            let west = 64 * first + words[first as usize].trailing_zeros();
            let east = 64 * last + 63 - words[last as usize].leading_zeros();
            extent.add_row(self.corner.r + row as i64, Span::new(q + i64::from(west), q + i64::from(east)));
        }
        extent.unless_empty()
    }

    #[inline(always)]
    fn store_in_moves_of<const N: usize>(&mut self, first: usize, words: &[u64], block_words: usize) {
        let mut result = self.result.view_mut();
        let offset = self.result_at;
        for (row, from) in (first..).zip(words.chunks_exact(block_words)) {
            let to = result.row_mut(row).into_slice().expect("a row is contiguous");
            copy::<N>(&from[offset..][..to.len()], to);
        }
    }

    /// Says that these `rows` of the block will soon be loaded, and stored `2 * days` rows higher in
    /// the result: each day finishes one row above the last, and the result starts below the halo.
    #[inline(always)]
    pub(super) fn prefetch(&self, rows: Range<usize>, days: usize) {
        for (words, above) in [(self.source.view(), self.source_at.0), (self.result.view(), 2 * days)] {
            for row in rows.start.saturating_sub(above)..rows.end.saturating_sub(above).min(words.nrows()) {
                prefetch(words.row(row).to_slice().expect("a row is contiguous"));
            }
        }
    }
}

/// Copies `N` to `2 N` words in two moves that may overlap, which beats a call to `memcpy`.
#[inline(always)]
fn copy<const N: usize>(from: &[u64], to: &mut [u64]) {
    let last = to.len() - N;
    debug_assert!(last <= N);
    to[..N].copy_from_slice(&from[..N]);
    to[last..].copy_from_slice(&from[last..][..N]);
}

/// Asks the CPU to bring `words` into its second-level cache.
#[inline(always)]
fn prefetch(words: &[u64]) {
    #[cfg(target_arch = "x86_64")]
    // Five cover the widest block. A number that never changes is never mispredicted.
    for word in [0, 8, 16, 24, 32].map(|word| &words[word.min(words.len() - 1)]) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 CPU has SSE, and a prefetch changes nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(word).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = words;
}
