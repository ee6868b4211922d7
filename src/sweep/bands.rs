//! Cuts the live part of a floor into row bands, and the bands into blocks.
//!
//! A band covers only the words that can be black in its rows. Bands are laid into blocks as
//! words are into lines of text: where one band ends, the next starts in the same block. So every
//! block but the last is full, whatever the floor's shape. Where a band is cut, each piece gets a word
//! of halo. A band's own ends need none: it is wide enough for all that its tiles can reach in its
//! rows, so nothing crosses from one piece to its neighbour in the block.

use ndarray::{ArrayViewMut2, Axis, s};

use super::outline::Outline;
use crate::geometry::{Extent, Span};
use crate::grid::Grid;
use crate::kernel::{Block, prefetch};

/// Blocks for each thread, so that the last to finish keeps the others waiting only briefly.
const BLOCKS_PER_THREAD: u64 = 6;

/// A grid up to this size stays in the last-level cache, so prefetching it only costs time.
const CACHED_BYTES: usize = 2 << 20;

/// With fewer blocks than this, a half-empty block or an idle thread is worth a search to avoid.
const FEW_BLOCKS: u64 = 48;

/// All that a visit must write: what can turn black, and what is still black in the spare.
pub(super) struct Cover<'a> {
    /// A hexagon around it all, cut to the rows that the visit owns.
    pub region: Extent,
    pub live: &'a Outline,
    pub stale: &'a Outline,
    pub days: usize,
}

impl Cover<'_> {
    pub fn slots_in(&self, rows: Span) -> Option<Span> {
        self.live.slots_within(self.days, rows).into_iter().chain(self.stale.slots_within(0, rows)).reduce(Span::union)
    }

    fn goes_on_south(&self) -> bool {
        self.live.slices().last().is_some_and(|slice| slice.grown(self.days).r.high > self.region.r.high)
    }
}

/// The rows in each band.
pub(super) fn band_rows(cover: &Cover<'_>, block_words: usize, threads: usize) -> usize {
    let Cover { region, days, .. } = *cover;
    let (height, days, threads, kept_words) = (region.r.len(), days as u64, threads as u64, block_words as u64 - 2);
    let width = (region.area() / u128::from(height)) as u64;
    // The halo adds `days` rows to a band and the slanted edge half its height in columns; this
    // height makes their sum least.
    let cheapest = height.div_ceil((2 * days * width).isqrt().max(1));
    let blocks_in = |bands: u64| (bands * (width / 64 + 1)).div_ceil(kept_words);
    let shared = (BLOCKS_PER_THREAD * threads * kept_words).div_ceil(width / 64 + 1);
    let bands = cheapest.max(shared).min(height.div_ceil(2 * days));
    if blocks_in(bands) >= FEW_BLOCKS || bands >= FEW_BLOCKS {
        return height.div_ceil(bands) as usize;
    }
    let time = |&rows: &usize| {
        let slots: u64 = region.r.pieces(rows).filter_map(|rows| cover.slots_in(rows)).map(Span::len).sum();
        let turns = slots.saturating_sub(2).div_ceil(kept_words).max(1).div_ceil(threads);
        // Threads never finish quite together: allow a quarter of a block for that.
        (4 * turns + u64::from(threads > 1)) * (rows as u64 + days)
    };
    (1..=bands).map(|bands| height.div_ceil(bands) as usize).min_by_key(time).unwrap_or(1)
}

/// Part of a band, and where its result goes.
struct Piece<'a> {
    /// The first row of the halo.
    top: i64,
    /// The slots to read, with the halo.
    slots: Span,
    /// Where they go in the block's row.
    offset: usize,
    /// Where the kept words are in the block's row.
    kept_offset: usize,
    result: ArrayViewMut2<'a, u64>,
}

pub(super) struct Pieces<'a> {
    source: &'a Grid,
    pieces: Vec<Piece<'a>>,
    block_words: usize,
    days: usize,
}

/// The blocks that together write all of `cover` to `target`, a visit after `source`.
pub(super) fn blocks<'a>(
    source: &'a Grid,
    target: &'a mut Grid,
    cover: &Cover<'_>,
    band_rows: usize,
    block_words: usize,
) -> Vec<Pieces<'a>> {
    let (frame, rows, days) = (target.frame(), cover.region.r, cover.days);
    let first_row = (rows.low - frame.rows.low) as usize;
    let view = target.view_mut().slice_move(s![first_row..first_row + rows.len() as usize, ..]);
    let mut blocks = Vec::new();
    let mut pieces = Vec::new();
    let mut offset = 0;
    let mut finish = |pieces: Vec<Piece<'a>>| blocks.push(Pieces { source, pieces, block_words, days });
    for (band, rows) in view.into_axis_chunks_iter_mut(Axis(0), band_rows).zip(rows.pieces(band_rows)) {
        let Some(slots) = cover.slots_in(rows) else { continue };
        // A block counts as many rows as its highest piece has. Below the last band lie white rows,
        // unless they are another owner's.
        if (rows.len() as usize) < band_rows && cover.goes_on_south() && !pieces.is_empty() {
            finish(std::mem::take(&mut pieces));
            offset = 0;
        }
        let start = (slots.low - frame.slots.low) as usize;
        let mut rest = band.slice_move(s![.., start..start + slots.len() as usize]);
        while rest.ncols() > 0 {
            let first = slots.high + 1 - rest.ncols() as i64;
            let west_halo = usize::from(first > slots.low);
            let room = (block_words - offset).saturating_sub(west_halo);
            let east_halo = usize::from(rest.ncols() > room);
            let width = rest.ncols().min(room.saturating_sub(east_halo));
            if width > 0 {
                let result;
                (result, rest) = rest.split_at(Axis(1), width);
                let slots = Span::new(first - west_halo as i64, first + (width + east_halo) as i64 - 1);
                pieces.push(Piece {
                    top: rows.low - days as i64,
                    slots,
                    offset,
                    kept_offset: offset + west_halo,
                    result,
                });
                offset += slots.len() as usize;
            }
            if east_halo > 0 {
                finish(std::mem::take(&mut pieces));
                offset = 0;
            }
        }
    }
    if !pieces.is_empty() {
        finish(pieces);
    }
    blocks
}

impl Piece<'_> {
    /// The piece's row, or nothing where that lies outside the grid.
    fn source_row<'g>(&self, source: &'g Grid, row: usize) -> &'g [u64] {
        let r = self.top + row as i64;
        if source.frame().rows.range().contains(&r) { source.row(r, self.slots) } else { &[] }
    }
}

impl Block for Pieces<'_> {
    fn height(&self) -> usize {
        // Only the last band can be lower than the others.
        self.pieces[0].result.nrows()
    }

    fn mark_kept(&self, row: &mut [u64]) {
        for piece in &self.pieces {
            row[piece.kept_offset..][..piece.result.ncols()].fill(!0);
        }
    }

    fn load(&self, first: usize, words: &mut [u64]) {
        words.fill(0);
        for piece in &self.pieces {
            for (row, to) in (first..).zip(words.chunks_exact_mut(self.block_words)) {
                let from = piece.source_row(self.source, row);
                to[piece.offset..][..from.len()].copy_from_slice(from);
            }
        }
    }

    fn store(&mut self, first: usize, words: &[u64]) {
        for piece in &mut self.pieces {
            for (row, from) in (first - self.days..piece.result.nrows()).zip(words.chunks_exact(self.block_words)) {
                let to = piece.result.row_mut(row).into_slice().expect("a row is contiguous");
                to.copy_from_slice(&from[piece.kept_offset..][..to.len()]);
            }
        }
    }

    fn prefetch(&self, row: usize) {
        if size_of_val(self.source.words()) <= CACHED_BYTES {
            return;
        }
        for piece in &self.pieces {
            prefetch(piece.source_row(self.source, row));
            // While `row` is loaded, the row `days` above it is finished, and the result's rows
            // start another `days` down, below the halo.
            if let Some(row) = row.checked_sub(2 * self.days).filter(|&row| row < piece.result.nrows()) {
                prefetch(piece.result.row(row).to_slice().unwrap_or_default());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Hex;
    use crate::grid::Frame;

    #[test]
    fn the_blocks_write_every_word_of_the_cover_exactly_once() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let (days, band_rows, block_words) = (random.usize(1..=64), random.usize(1..90), 16 << random.usize(..3));
            let mut outline = || -> Outline {
                let width = random.i64(1..9000);
                let slices = Span::new(0, 99).pieces(10).filter_map(|rows| {
                    let [a, b] = [rows.low, rows.high].map(|r| Extent::of_tile(Hex::new(random.i64(0..width), r)));
                    (rows.low == 0 || random.bool()).then(|| a.union(b))
                });
                slices.collect()
            };
            let (live, stale) = (outline(), outline());
            let region = live.extent().unwrap().grown(days).union(stale.extent().unwrap());
            let cover = Cover { region, live: &live, stale: &stale, days };
            let [source, mut target] = [(); 2].map(|()| Grid::white(Frame::around(region)).unwrap());
            for block in blocks(&source, &mut target, &cover, band_rows, block_words) {
                for mut piece in block.pieces {
                    assert!(piece.offset + piece.slots.len() as usize <= block_words);
                    piece.result += 1;
                }
            }
            assert!(target.words().iter().all(|&writes| writes <= 1));
            for slice in live.slices().iter().map(|slice| slice.grown(days)).chain(stale.slices().iter().copied()) {
                assert!(target.rows(slice).all(|(_, _, words)| words.iter().all(|&writes| writes == 1)));
            }
        }
    }
}
