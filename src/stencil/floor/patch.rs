//! One dense piece of the floor.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;

use super::APART;
use crate::error::Result;
use crate::geometry::{Extent, Hex, Span, Window};
use crate::stencil::engine::Engine;
use crate::stencil::grid::{Buffer, Frame, Grid, Silhouette, Slab};
use crate::support::memory::Budget;
use crate::support::threads::Pool;

/// A patch with fewer black tiles than one in this many is mostly gaps.
const SPARSE: u64 = 256;

/// A patch with shorter sides costs too little to be worth splitting.
const MIN_SPLIT_SIDE: u64 = 256;

/// A grid with at least one black tile.
#[derive(Debug)]
pub(crate) struct Patch {
    /// It has a second owner only while a [shared](Patch::shared) patch lives.
    grid: Arc<Grid>,
    /// The exact extent of the black tiles.
    extent: Extent,
}

/// This lets a function read plain patches and the sweep's active patches alike.
impl AsRef<Patch> for Patch {
    fn as_ref(&self) -> &Patch {
        self
    }
}

impl Patch {
    /// A patch of `grid`, whose black tiles must reach all six sides of `extent`, and none beyond.
    pub(super) fn new(grid: Grid, extent: Extent) -> Patch {
        Patch { grid: Arc::new(grid), extent }
    }

    pub(super) fn of_tile(tile: Hex, budget: &Budget) -> Result<Patch> {
        let extent = Extent::of_tile(tile);
        let mut grid = Grid::white([Frame::around(extent)].into_iter(), budget)?;
        grid.set(tile, true);
        Ok(Patch::new(grid, extent))
    }

    /// The tiles of `grid`, which all lie in `region`, unless there are none.
    pub(super) fn surveyed(grid: Grid, region: Extent) -> Option<Patch> {
        grid.survey(region).map(|extent| Patch::new(grid, extent))
    }

    /// The black tiles in `slices`, which go from north to south and share no row. `fill` is given the words of
    /// each of their rows in turn, as [`Patch::rows_in`] gives them.
    pub fn of_slices(slices: &[Extent], budget: &Budget, mut fill: impl FnMut(&mut [u64])) -> Result<Option<Patch>> {
        let mut grid = Grid::white(slices.iter().copied().map(Frame::around), budget)?;
        for (slab, slice) in grid.slabs_mut().iter_mut().zip(slices) {
            slice.r.range().for_each(|r| fill(slab.row_mut(r, slice.slots_in_row(r))));
        }
        Ok(slices.iter().copied().reduce(Extent::union).and_then(|region| Patch::surveyed(grid, region)))
    }

    /// The same tiles in the same memory. Neither patch may change until the other is dropped.
    pub fn shared(&self) -> Patch {
        Patch { grid: self.grid.clone(), extent: self.extent }
    }

    /// The grid itself, which only the sweep needs. All other code reads [rows](Patch::rows_in).
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub(in crate::stencil) fn grid_mut(&mut self) -> &mut Grid {
        Arc::get_mut(&mut self.grid).expect("a patch does not change while it is shared")
    }

    /// A copy without padding.
    pub(super) fn try_clone(&self, engine: &Engine) -> Result<Patch> {
        let mut grid = Grid::white(self.slices().map(Frame::around), &engine.budget)?;
        let copy = |slab: &mut Slab| slab.paste(&self.grid.slabs_in(slab.frame().rows)[0], slab.frame());
        engine.pool.for_each(engine.threads_for(self.words()), grid.slabs_mut().iter_mut(), copy);
        Ok(Patch::new(grid, self.extent))
    }

    /// What [`Patch::try_clone`] reserves.
    pub(super) fn bytes_of_copy(&self) -> u64 {
        self.slices().map(|slice| Buffer::bytes_for(Frame::around(slice).words())).sum()
    }

    /// A copy of the tiles in `window`, moved by `shift`, unless all of them are white.
    pub fn cut_out(&self, window: Window, shift: Hex, budget: &Budget) -> Result<Option<Patch>> {
        let Some(region) = self.extent.within(window) else { return Ok(None) };
        let mut grid = Grid::white(self.grid.slices(region).map(|slice| Frame::around(slice.moved(shift))), budget)?;
        for slab in grid.slabs_mut() {
            let source = &self.grid.slabs_in(slab.frame().rows.moved(-shift.r))[0];
            slab.paste_moved(source, region.window(), shift, (&Pool::single(), 1));
        }
        Ok(Patch::surveyed(grid, region.moved(shift)))
    }

    /// Adds its own tiles in each region once more, moved by the shift that comes with it. They must land
    /// outside all the regions. If they do not reach all their region's sides, the extent is too large until
    /// the patch is next swept or cropped. Returns where the copies lie.
    pub fn repeat_moved(&mut self, regions: &[(Extent, Hex)], engine: &Engine) -> Result<Vec<Extent>> {
        let mut copies = Vec::new();
        for &(region, shift) in regions {
            copies.extend(self.grid.slices(region).map(|slice| slice.moved(shift)));
        }
        let Some(needed) = Silhouette::of(copies.iter().copied().map(Frame::around))? else { return Ok(copies) };
        let grid = self.grid_mut();
        grid.make_room(&needed.frames().collect::<Vec<_>>(), &engine.budget)?;
        let words: u64 = copies.iter().map(|&copy| Frame::around(copy).words()).sum();
        let windows = regions.iter().map(|&(region, shift)| (region.window(), shift)).collect_vec();
        grid.repeat_moved(&windows, (&engine.pool, engine.threads_for(words)));
        self.extent = copies.iter().copied().fold(self.extent, Extent::union);
        Ok(copies)
    }

    /// Keeps only the tiles in `window`. Returns whether any tile is still black; if none is, the patch must be
    /// dropped.
    #[must_use]
    pub fn crop(&mut self, window: Window) -> bool {
        let extent = self.extent;
        self.rewrite(|grid| {
            grid.crop(window);
            grid.survey(extent)
        })
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    pub fn extent_of(patches: &[impl AsRef<Patch>]) -> Option<Extent> {
        patches.iter().map(|patch| patch.as_ref().extent).reduce(Extent::union)
    }

    /// Hexagons that share no row and together hold all its tiles, from north to south.
    pub fn slices(&self) -> impl Iterator<Item = Extent> + Clone {
        self.grid.slices(self.extent)
    }

    /// As [`Patch::slices`], for its tiles in `rows`.
    pub fn slices_in(&self, rows: Span) -> impl Iterator<Item = Extent> {
        self.extent.in_rows(rows).into_iter().flat_map(|region| self.grid.slices(region))
    }

    /// The rows of its slices in `window`, each as its number, its first slot, and its words. The first and the
    /// last word can reach out of the window.
    pub fn rows_in(&self, window: Window) -> impl Iterator<Item = (i64, i64, &[u64])> {
        self.extent.within(window).into_iter().flat_map(|region| self.grid.rows_in(region))
    }

    /// The first slot of row `r`, and words that hold all its black tiles.
    pub(super) fn row(&self, r: i64) -> Option<(i64, &[u64])> {
        self.grid.row(r, self.extent.r().contains(&r).then(|| self.extent.slots_in_row(r))?)
    }

    /// The black tiles in row `r`.
    pub fn count_row(&self, r: i64, engine: &Engine) -> u64 {
        self.row(r).map_or(0, |(_, words)| engine.simd.count(words))
    }

    /// The black tiles of all `patches`, counted on all threads.
    pub fn count_all<'a, P: AsRef<Patch> + Sync>(patches: &'a [P], engine: &Engine) -> u64 {
        let count = |patch: &Patch| patch.count_rows(1, engine);
        // Large patches are put aside, since each of them needs all threads.
        let count_small = |group: &'a [P]| {
            let (mut black, mut large) = (0, Vec::new());
            for patch in group.iter().map(P::as_ref) {
                if engine.threads_for(patch.words()) > 1 { large.push(patch) } else { black += count(patch) }
            }
            (black, large)
        };
        let for_patches = engine.threads_for_patches(patches.len());
        let threads = if for_patches > 1 { for_patches } else { engine.threads_for(Patch::words_of(patches)) };
        let (black, large) = engine.pool.reduce(threads, patches, count_small, |mut all, (black, large)| {
            all.1.extend(large);
            (all.0 + black, all.1)
        });
        black + large.into_iter().map(count).sum::<u64>()
    }

    /// The black tiles in every `step`th row, counted on all threads.
    fn count_rows(&self, step: usize, engine: &Engine) -> u64 {
        let black = AtomicU64::new(0);
        let threads = engine.threads_for(self.words() / step as u64);
        let bands = self.extent.r.pieces(self.extent.r.len().div_ceil(threads as u64) as usize);
        engine.pool.for_each(threads, bands, |rows| {
            let count = match step {
                // Counting the white padding too is quicker than finding each row's ends.
                1 => self.grid.words_in(rows).map(|words| engine.simd.count(words)).sum(),
                _ => rows.range().step_by(step).map(|r| self.count_row(r, engine)).sum(),
            };
            black.fetch_add(count, Ordering::Relaxed);
        });
        black.into_inner()
    }

    /// Whether it is worth seeing if its tiles lie in groups that are far apart.
    pub fn may_have_parts(&self, engine: &Engine) -> bool {
        if self.extent.q.len().max(self.extent.r.len()) < MIN_SPLIT_SIDE {
            return false;
        }
        let tiles_in_box = Frame::around(self.extent).words().saturating_mul(64);
        let is_sparse = |step: usize| self.count_rows(step, engine) * SPARSE < tiles_in_box;
        // In most patches, a few rows alone show that there are many tiles and no gap.
        [32, 1].into_iter().all(is_sparse)
            || [APART / 2, 1].into_iter().all(|step| self.has_gap_between_rows(step))
            || [512, 32, 1].into_iter().all(|step| self.has_gap_between_columns(step))
    }

    /// Whether a white band as high as [`APART`] crosses it, as far as every `step`th row shows.
    fn has_gap_between_rows(&self, step: usize) -> bool {
        let is_black = |&r: &i64| self.row(r).is_some_and(|(_, words)| words.iter().any(|&word| word != 0));
        let black_rows = self.extent.r.range().step_by(step).filter(is_black).chain([self.extent.r.high]);
        black_rows.tuple_windows().any(|(north, south)| south.abs_diff(north) > APART as u64)
    }

    /// Whether a white band as wide as [`APART`] runs down it, as far as every `step`th row shows.
    fn has_gap_between_columns(&self, step: usize) -> bool {
        let slots = self.extent.q.slots();
        let mut columns = vec![0; slots.len() as usize];
        for (first, words) in self.extent.r.range().step_by(step).filter_map(|r| self.row(r)) {
            for (column, word) in columns[(first - slots.low) as usize..].iter_mut().zip(words) {
                *column |= word;
            }
        }
        columns.windows(APART / 64).any(|words| words.iter().all(|&word| word == 0))
    }

    /// About how many words it takes to read it.
    pub fn words(&self) -> u64 {
        Frame::around(self.extent).words().min(self.grid.words())
    }

    pub fn words_of(patches: &[impl AsRef<Patch>]) -> u64 {
        patches.iter().map(|patch| patch.as_ref().words()).sum()
    }

    /// The most words that one of its rows has.
    pub(super) fn widest_row(&self) -> u64 {
        self.slices().map(|slice| slice.q.slots().len()).max().unwrap_or(0)
    }

    pub fn bytes(&self) -> u64 {
        self.grid.bytes()
    }

    pub(super) fn charge_to(&mut self, budget: &Budget) {
        self.grid_mut().charge_to(budget);
    }

    pub fn is_black(&self, tile: Hex) -> bool {
        self.extent.q().contains(&tile.q) && self.extent.r().contains(&tile.r) && self.grid.get(tile) == Some(true)
    }

    /// Moves the tiles to a single slab with this `frame`.
    pub fn move_to(&mut self, frame: Frame, budget: &Budget) -> Result<()> {
        assert!(frame.contains(&Frame::around(self.extent)));
        let mut single = Slab::white(frame, budget)?;
        self.grid.slabs().iter().for_each(|slab| single.paste(slab, Frame::around(self.extent)));
        *self.grid_mut() = Grid::of_slabs(vec![single]);
        Ok(())
    }

    /// Lets `change` rewrite or replace the grid and say the new extent. Returns whether any tile
    /// is black; if none is, the patch must be dropped.
    #[must_use]
    pub fn rewrite(&mut self, change: impl FnOnce(&mut Grid) -> Option<Extent>) -> bool {
        let Some(extent) = change(self.grid_mut()) else { return false };
        self.extent = extent;
        true
    }

    /// Makes `tile` white. Returns whether any tile is still black; if none is, the patch must be dropped.
    #[must_use]
    pub(super) fn turn_white(&mut self, tile: Hex) -> bool {
        let extent = self.extent;
        self.rewrite(|grid| {
            grid.set(tile, false);
            let is_inside = extent.contains(&Extent::of_tile(tile).grown(1));
            if is_inside { Some(extent) } else { grid.survey(extent) }
        })
    }

    pub(super) fn turn_black(&mut self, tile: Hex, budget: &Budget) -> Result<()> {
        let spot = Extent::of_tile(tile);
        if self.grid.get(tile).is_none() {
            // The grid grows by more than this tile needs, since the next flip is likely to lie near.
            let width = self.row(tile.r).map_or(0, |(_, words)| words.len() as i64);
            let near = Frame::with_slack(spot.window(), 0);
            self.grid_mut().make_room(&[Frame { slots: near.slots.grown(width / 4), ..near }], budget)?;
        }
        self.grid_mut().set(tile, true);
        self.extent = self.extent.union(spot);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two black strips of 640 by 64 tiles, with `gap` white lines between them. `tile` is given a place along
    /// the strips and one across them.
    fn may_strips_part(gap: i64, tile: fn(i64, i64) -> Hex) -> bool {
        let engine = Engine::single();
        let mut patch = Patch::of_tile(Hex::ORIGIN, &engine.budget).unwrap();
        for (along, across) in itertools::iproduct!(0..640, (0..64).chain(64 + gap..128 + gap)) {
            patch.turn_black(tile(along, across), &engine.budget).unwrap();
        }
        patch.may_have_parts(&engine)
    }

    #[test]
    fn a_dense_patch_may_have_parts_only_beside_a_wide_gap() {
        let apart = APART as i64;
        let gaps = [0, apart - 1, apart, apart + 1];
        assert_eq!(gaps.map(|gap| may_strips_part(gap, Hex::new)), [false, false, true, true]);
        assert_eq!(gaps.map(|gap| may_strips_part(gap, |r, q| Hex::new(q, r))), [false, false, true, true]);
    }
}
