//! Cuts the live part of a floor into row bands, and the bands into blocks.
//!
//! A band covers only the words that can be black in its rows. Bands are laid into blocks as
//! words are into lines of text: where one band ends, the next starts in the same block. So every
//! block but the last is full, whatever the floor's shape. Each piece of a band has a word of halo
//! on both sides, which also keeps it apart from its neighbour in the block.

use ndarray::{ArrayViewMut2, Axis, s};

use crate::extent::{Extent, Span};
use crate::grid::Grid;
use crate::kernel::{Block, prefetch};

/// Blocks for each thread, so that the last to finish keeps the others waiting only briefly.
const BLOCKS_PER_THREAD: u64 = 6;

/// The rows in each band of `region`.
pub(super) fn band_rows(region: Extent, days: usize, block_words: usize, threads: usize) -> usize {
    let (height, days) = (region.r.len(), days as u64);
    let width = (region.area() / u128::from(height)) as u64;
    // The halo adds `days` rows to a band and the slanted edge half its height in columns; this
    // height makes their sum least.
    let cheapest = (2 * days * width).isqrt();
    let rows_of_all_blocks = height * (width / 64 + 3) / block_words as u64;
    let shared =
        if threads > 1 { rows_of_all_blocks / (BLOCKS_PER_THREAD * threads as u64) } else { rows_of_all_blocks };
    let rows = cheapest.min(shared).max(2 * days);
    height.div_ceil(height.div_ceil(rows)) as usize
}

/// Part of a band, and where its result goes.
struct Piece<'a> {
    /// The first row of the halo.
    top: i64,
    /// The words to read, with the halo.
    words: Span,
    /// Where they go in the block's row.
    offset: usize,
    result: ArrayViewMut2<'a, u64>,
}

pub(super) struct Pieces<'a> {
    source: &'a Grid,
    pieces: Vec<Piece<'a>>,
    block_words: usize,
    days: usize,
}

/// The blocks that together write all of `cover`, which lies in `rows`, to `target`, `days` after `source`.
pub(super) fn blocks<'a>(
    source: &'a Grid,
    target: &'a mut Grid,
    rows: Span,
    cover: &[Extent],
    days: usize,
    band_rows: usize,
    block_words: usize,
) -> Vec<Pieces<'a>> {
    let frame = target.frame();
    let first_row = (rows.low - frame.rows.low) as usize;
    let view = target.view_mut().slice_move(s![first_row..first_row + rows.len() as usize, ..]);
    let mut blocks = Vec::new();
    let mut pieces = Vec::new();
    let mut offset = 0;
    let mut finish = |pieces: Vec<Piece<'a>>| blocks.push(Pieces { source, pieces, block_words, days });
    for (band, rows) in view.into_axis_chunks_iter_mut(Axis(0), band_rows).zip(rows.pieces(band_rows)) {
        let columns = cover.iter().filter_map(|hexagon| Some(hexagon.columns_in(hexagon.r.intersection(rows)?)));
        let Some(words) = columns.reduce(Span::union).map(Span::words) else { continue };
        let start = (words.low - frame.words.low) as usize;
        let mut rest = band.slice_move(s![.., start..start + words.len() as usize]);
        while rest.ncols() > 0 {
            if block_words - offset < 3 {
                finish(std::mem::take(&mut pieces));
                offset = 0;
            }
            let first = words.high + 1 - rest.ncols() as i64;
            let width = rest.ncols().min(block_words - offset - 2);
            let result;
            (result, rest) = rest.split_at(Axis(1), width);
            pieces.push(Piece {
                top: rows.low - days as i64,
                words: Span::new(first - 1, first + width as i64),
                offset,
                result,
            });
            offset += width + 2;
        }
    }
    finish(pieces);
    blocks
}

impl Piece<'_> {
    /// What the grid holds of the piece's row, and how many of its words come before that.
    fn source_row<'g>(&self, source: &'g Grid, row: usize) -> (usize, &'g [u64]) {
        let (frame, r) = (source.frame(), self.top + row as i64);
        if !frame.rows.range().contains(&r) {
            return (0, &[]);
        }
        let held = Span::new(self.words.low.max(frame.words.low), self.words.high.min(frame.words.high));
        ((held.low - self.words.low) as usize, source.row(r, held))
    }
}

impl Block for Pieces<'_> {
    fn height(&self) -> usize {
        // Only the last band can be lower than the others.
        self.pieces[0].result.nrows()
    }

    fn mark_kept(&self, row: &mut [u64]) {
        for piece in &self.pieces {
            row[piece.offset + 1..][..piece.result.ncols()].fill(!0);
        }
    }

    fn load(&self, first: usize, words: &mut [u64]) {
        for piece in &self.pieces {
            for (row, to) in (first..).zip(words.chunks_exact_mut(self.block_words)) {
                let to = &mut to[piece.offset..][..piece.words.len() as usize];
                let (skipped, from) = piece.source_row(self.source, row);
                if from.len() < to.len() {
                    to.fill(0);
                }
                to[skipped..][..from.len()].copy_from_slice(from);
            }
        }
    }

    fn store(&mut self, first: usize, words: &[u64]) {
        for piece in &mut self.pieces {
            for (row, from) in (first - self.days..piece.result.nrows()).zip(words.chunks_exact(self.block_words)) {
                let to = piece.result.row_mut(row).into_slice().expect("a row is contiguous");
                to.copy_from_slice(&from[piece.offset + 1..][..to.len()]);
            }
        }
    }

    fn prefetch(&self, row: usize) {
        for piece in &self.pieces {
            prefetch(piece.source_row(self.source, row).1);
            if let Some(row) = row.checked_sub(3 * self.days).filter(|&row| row < piece.result.nrows()) {
                prefetch(piece.result.row(row).to_slice().unwrap_or_default());
            }
        }
    }
}
