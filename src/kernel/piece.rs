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
        let ((top, offset), width) = (self.source_at, self.source.ncols());
        let first = start.max(top);
        let to = words.chunks_exact_mut(block_words).skip(first - start);
        for (row, to) in (first - top..self.source.nrows()).zip(to) {
            copy::<N>(self.source.row(row).to_slice().expect("a row is contiguous"), &mut to[offset..][..width]);
        }
    }

    /// Copies its part of `words` to the result from row `first` on, and returns the extent of what was black.
    #[inline(always)]
    pub(super) fn store(&mut self, first: usize, words: &[u64], block_words: usize) -> Option<Extent> {
        let (offset, width) = (self.result_at, self.result.ncols());
        let words = &words[..words.len().min(self.result.nrows().saturating_sub(first) * block_words)];
        for_width!(width, self.store_in_moves_of(first, words, block_words));
        let rows = words.chunks_exact(block_words).map(|row| &row[offset..][..width]);
        survey(rows, Hex::new(self.corner.q, self.corner.r + first as i64))
    }

    #[inline(always)]
    fn store_in_moves_of<const N: usize>(&mut self, first: usize, words: &[u64], block_words: usize) {
        let (mut result, offset) = (self.result.view_mut(), self.result_at);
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
                prefetch(words.row(row).to_slice().unwrap_or_default());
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

/// The extent of the black tiles in `rows`, whose first tile is `corner`.
#[inline(always)]
fn survey<'a>(
    rows: impl DoubleEndedIterator<Item = &'a [u64]> + ExactSizeIterator + Clone,
    corner: Hex,
) -> Option<Extent> {
    let is_black = |row: &[u64]| row.iter().any(|&word| word != 0);
    let (top, bottom) = (rows.clone().position(is_black)?, rows.clone().rposition(is_black)?);
    let (mut west, mut east) = (i64::MAX, i64::MIN);
    let (mut north_west, mut south_east) = (i64::MAX, i64::MIN);
    for (r, row) in (top as i64..=bottom as i64).zip(rows.skip(top)) {
        let Some(first) = row.iter().position(|&word| word != 0) else { continue };
        let last = row.iter().rposition(|&word| word != 0).unwrap_or(first);
        let low = 64 * first as i64 + i64::from(row[first].trailing_zeros());
        let high = 64 * last as i64 + 63 - i64::from(row[last].leading_zeros());
        (west, east, north_west, south_east) =
            (west.min(low), east.max(high), north_west.min(low + r), south_east.max(high + r));
    }
    let span = |low: i64, high: i64, from: i64| Span::new(from + low, from + high);
    Some(Extent {
        q: span(west, east, corner.q),
        r: span(top as i64, bottom as i64, corner.r),
        s: span(north_west, south_east, corner.q + corner.r),
    })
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
