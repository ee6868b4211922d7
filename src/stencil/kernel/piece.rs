//! Moves the words of a part of a band between the slabs and a block.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::geometry::{Extent, Hex, Span};

/// Some slots of a band.
pub(crate) struct Piece<'a> {
    /// The words to read, from north to south, with as much of the halo on all four sides as the grid has.
    sources: Vec<PieceSource<'a>>,
    /// Where the last day goes, from north to south and without a gap.
    targets: Vec<Target<'a>>,
    /// The block's word at which the targets start.
    pub result_at: usize,
    /// The first tile of the targets.
    pub corner: Hex,
}

/// Words of one slab that a piece reads.
pub(crate) struct PieceSource<'a> {
    pub words: ArrayView2<'a, u64>,
    /// The block's row at which they start.
    pub top: usize,
    /// The block's word at which they start.
    pub offset: usize,
}

/// Words of one slab that a piece writes.
pub(crate) struct Target<'a> {
    pub words: ArrayViewMut2<'a, u64>,
    /// The piece's row at which they start.
    pub top: usize,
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

impl PieceSource<'_> {
    fn end(&self) -> usize {
        self.top + self.words.nrows()
    }

    #[inline(always)]
    fn load_in_moves_of<const N: usize>(&self, start: usize, words: &mut [u64], block_words: usize) {
        let width = self.words.ncols();
        let first = start.max(self.top);
        let to = words.chunks_exact_mut(block_words).skip(first - start);
        for (row, to) in (first - self.top..self.words.nrows()).zip(to) {
            copy::<N>(self.words.row(row).to_slice().expect("a row is contiguous"), &mut to[self.offset..][..width]);
        }
    }
}

impl Target<'_> {
    fn end(&self) -> usize {
        self.top + self.words.nrows()
    }

    #[inline(always)]
    fn store_in_moves_of<const N: usize>(&mut self, start: usize, words: &[u64], offset: usize, block_words: usize) {
        let first = start.max(self.top);
        let from = words.chunks_exact(block_words).skip(first - start);
        let mut target = self.words.view_mut();
        for (row, from) in (first - self.top..target.nrows()).zip(from) {
            let to = target.row_mut(row).into_slice().expect("a row is contiguous");
            copy::<N>(&from[offset..][..to.len()], to);
        }
    }
}

impl<'a> Piece<'a> {
    /// A piece, which must have at least one target.
    pub fn new(sources: Vec<PieceSource<'a>>, targets: Vec<Target<'a>>, result_at: usize, corner: Hex) -> Piece<'a> {
        Piece { sources, targets, result_at, corner }
    }

    /// The rows that it keeps.
    pub fn height(&self) -> usize {
        self.targets.last().map_or(0, Target::end)
    }

    /// The words that it keeps of a row.
    pub(super) fn width(&self) -> usize {
        self.targets[0].words.ncols()
    }

    /// The sources that have some of the block's `rows`.
    #[inline(always)]
    fn sources_of(&self, rows: Range<usize>) -> impl Iterator<Item = &PieceSource<'a>> {
        let later = &self.sources[self.sources.partition_point(|source| source.end() <= rows.start)..];
        later.iter().take_while(move |source| source.top < rows.end)
    }

    /// The places of the targets that have some of the piece's `rows`.
    #[inline(always)]
    fn targets_of(&self, rows: Range<usize>) -> Range<usize> {
        let first = self.targets.partition_point(|target| target.end() <= rows.start);
        first..first + self.targets[first..].iter().take_while(|target| target.top < rows.end).count()
    }

    /// Copies its part of the block's rows from `start` on into `words`.
    #[inline(always)]
    pub(super) fn load(&self, start: usize, words: &mut [u64], block_words: usize) {
        for source in self.sources_of(start..start + words.len() / block_words) {
            for_width!(source.words.ncols(), source.load_in_moves_of(start, words, block_words));
        }
    }

    /// Copies its part of `words` to the targets, from row `start` on.
    #[inline(always)]
    pub(super) fn store(&mut self, start: usize, words: &[u64], block_words: usize) {
        let targets = self.targets_of(start..start + words.len() / block_words);
        for target in &mut self.targets[targets] {
            for_width!(target.words.ncols(), target.store_in_moves_of(start, words, self.result_at, block_words));
        }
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
        let own_words = ((1 << self.width()) - 1) << self.result_at;
        let mut extent = Extent::EMPTY;
        let q = self.corner.q - 64 * self.result_at as i64;
        for ((row, words), black) in (first..self.height()).zip(words.chunks_exact(block_words)).zip(black_words) {
            let Some(last) = (black & own_words).checked_ilog2() else { continue };
            let first = (black & own_words).trailing_zeros();
            let west = 64 * first + words[first as usize].trailing_zeros();
            let east = 64 * last + 63 - words[last as usize].leading_zeros();
            extent.add_row(self.corner.r + row as i64, Span::new(q + i64::from(west), q + i64::from(east)));
        }
        extent.unless_empty()
    }

    /// Adds to `starts` where these `rows` of the block will be loaded from, and where they will be stored. That is
    /// `2 * days` rows higher: each day finishes one row above the last, and the result starts below the halo.
    #[inline(always)]
    pub(super) fn list_rows(&self, rows: Range<usize>, days: usize, starts: &mut Vec<*const u64>) {
        for source in self.sources_of(rows.clone()) {
            starts.extend(row_starts(source.words.view(), source.top, rows.clone()));
        }
        let stored = rows.start.saturating_sub(2 * days)..rows.end.saturating_sub(2 * days);
        for target in &self.targets[self.targets_of(stored.clone())] {
            starts.extend(row_starts(target.words.view(), target.top, stored.clone()));
        }
    }
}

/// The addresses of those of `rows` that `words` has, whose first row is `top`.
#[inline(always)]
fn row_starts(words: ArrayView2<'_, u64>, top: usize, rows: Range<usize>) -> impl Iterator<Item = *const u64> {
    let (first, stride) = (words.as_ptr(), words.strides()[0] as usize);
    (rows.start.saturating_sub(top)..words.nrows().min(rows.end - top)).map(move |row| first.wrapping_add(row * stride))
}

/// Copies `N` to `2 N` words in two moves that may overlap, which beats a call to `memcpy`.
#[inline(always)]
fn copy<const N: usize>(from: &[u64], to: &mut [u64]) {
    let last = to.len() - N;
    debug_assert!(last <= N);
    to[..N].copy_from_slice(&from[..N]);
    to[last..].copy_from_slice(&from[last..][..N]);
}
