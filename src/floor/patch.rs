//! One dense piece of the floor.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::APART;
use crate::engine::Engine;
use crate::error::Result;
use crate::geometry::{Extent, Hex, Span, Window};
use crate::grid::{Frame, Grid};
use crate::runtime::Budget;

/// A patch with fewer black tiles than one in this many is mostly gaps.
const SPARSE: u64 = 256;

/// A patch with shorter sides costs too little to be worth splitting.
const LEAST_SPLIT_SIDE: u64 = 256;

/// A grid with at least one black tile.
#[derive(Debug)]
pub(crate) struct Patch {
    /// It has a second owner only while a [shared](Patch::shared) patch lives.
    grid: Arc<Grid>,
    /// The exact extent of the black tiles.
    extent: Extent,
}

/// A patch that is still being painted. Its tiles must come to reach all six sides of the extent.
pub(crate) struct Canvas {
    pub grid: Grid,
    extent: Extent,
}

impl From<Canvas> for Patch {
    fn from(Canvas { grid, extent }: Canvas) -> Patch {
        Patch { grid: Arc::new(grid), extent }
    }
}

/// So that what reads patches can also read those that are kept beside something else.
impl AsRef<Patch> for Patch {
    fn as_ref(&self) -> &Patch {
        self
    }
}

impl Patch {
    /// The same tiles in the same memory. Neither patch may change until the other is dropped.
    pub fn shared(&self) -> Patch {
        Patch { grid: self.grid.clone(), extent: self.extent }
    }

    fn grid_mut(&mut self) -> &mut Grid {
        Arc::get_mut(&mut self.grid).expect("a patch does not change while it is shared")
    }
    /// A white grid that just holds `extent`.
    pub fn canvas(extent: Extent, budget: &Budget) -> Result<Canvas> {
        Ok(Canvas { grid: Grid::white(Frame::around(extent), budget)?, extent })
    }

    /// A copy without padding.
    pub(super) fn try_clone(&self, engine: &Engine) -> Result<Patch> {
        let mut canvas = Patch::canvas(self.extent, &engine.budget)?;
        canvas.grid.paste(&self.grid, self.extent, engine);
        Ok(canvas.into())
    }

    /// A copy of the tiles in `window`, moved by `shift`, unless all of them are white.
    pub fn cut_out(&self, window: Window, shift: Hex, budget: &Budget) -> Result<Option<Patch>> {
        let Some(region) = self.extent.within(window) else { return Ok(None) };
        let mut grid = Grid::white(Frame::around(region.moved(shift)), budget)?;
        grid.paste_moved(Some(&self.grid), region.window(), shift);
        Ok(Patch::surveyed(grid, region.moved(shift)))
    }

    /// The tiles of `grid`, which all lie in `region`, unless there are none.
    pub fn surveyed(grid: Grid, region: Extent) -> Option<Patch> {
        Some(Patch { extent: grid.survey(region, region.r)?, grid: Arc::new(grid) })
    }

    /// Lets `paste` add tiles within `region`, which the grid must have room for. If they do not
    /// reach all its sides, the extent is too large until the patch is next swept or cropped.
    pub fn add(&mut self, region: Extent, paste: impl FnOnce(&mut Grid)) {
        self.extent = self.extent.union(region);
        assert!(self.grid.frame().contains(&Frame::around(self.extent)));
        paste(self.grid_mut());
    }

    /// Keeps only the tiles in `window`. Returns as [`Patch::rewrite`] does.
    #[must_use]
    pub fn crop(&mut self, window: Window) -> bool {
        let extent = self.extent;
        self.rewrite(|grid| {
            grid.crop(extent, window);
            grid.survey(extent, extent.r)
        })
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    pub fn extent_of(patches: &[impl AsRef<Patch>]) -> Option<Extent> {
        patches.iter().map(|patch| patch.as_ref().extent).reduce(Extent::union)
    }

    /// The black tiles of all `patches`, counted on all threads.
    pub fn count_all<P: AsRef<Patch> + Sync>(patches: &[P], engine: &Engine) -> u64 {
        let is_large = |patch: &&Patch| engine.threads_for(patch.box_size()) > 1;
        let count = |patch: &Patch| patch.count_rows(1, engine);
        let count_small = |group: &[P]| group.iter().map(P::as_ref).filter(|patch| !is_large(patch)).map(count).sum();
        let threads = engine.threads_for(Patch::box_size_of(patches));
        let groups = patches.chunks(patches.len().div_ceil(threads).max(1)).collect();
        let small: Vec<u64> = engine.pool.map(threads, groups, count_small);
        patches.iter().map(P::as_ref).filter(is_large).map(count).chain(small).sum()
    }

    pub fn box_size_of(patches: &[impl AsRef<Patch>]) -> u64 {
        patches.iter().map(|patch| patch.as_ref().box_size()).sum()
    }

    /// The black tiles in every `step`th row, counted on all threads.
    pub fn count_rows(&self, step: usize, engine: &Engine) -> u64 {
        let black = AtomicU64::new(0);
        let threads = engine.threads_for(self.box_size() / step as u64);
        let bands = self.extent.r.pieces(self.extent.r.len().div_ceil(threads as u64) as usize);
        engine.pool.for_each(threads, bands, |rows| {
            let row = |r: i64| engine.backend.count(self.grid.row(r, self.extent.slots_in_row(r)));
            black.fetch_add(rows.range().step_by(step).map(row).sum(), Ordering::Relaxed);
        });
        black.into_inner()
    }

    /// Whether it is worth seeing if its tiles lie in groups that are far apart.
    pub fn may_have_parts(&self, engine: &Engine) -> bool {
        let is_dense = |step: usize| self.count_rows(step, engine) * SPARSE >= self.box_size() * 64;
        // In most patches, a few rows alone show that there are many tiles and no gap.
        self.extent.q.len().max(self.extent.r.len()) >= LEAST_SPLIT_SIDE
            && (!is_dense(32) && !is_dense(1) || self.has_gap(32) && self.has_gap(1))
    }

    /// Whether a white band as wide as [`APART`] crosses it, as far as every `step`th row shows.
    fn has_gap(&self, step: usize) -> bool {
        let slots = self.extent.q.slots();
        let mut columns = vec![0; slots.len() as usize];
        let mut last_black_row = self.extent.r.low;
        for r in self.extent.r.range().step_by(step).chain([self.extent.r.high]) {
            if r.abs_diff(last_black_row) > APART as u64 {
                return true;
            }
            let add = |any: u64, (column, word): (&mut u64, &u64)| {
                *column |= word;
                any | word
            };
            if columns.iter_mut().zip(self.grid.row(r, slots)).fold(0, add) != 0 {
                last_black_row = r;
            }
        }
        columns.windows(APART / 64).any(|words| words.iter().all(|&word| word == 0))
    }

    /// How many words the bounding box of the black tiles takes.
    pub fn box_size(&self) -> u64 {
        Frame::around(self.extent).bytes() / 8
    }

    pub fn bytes(&self) -> u64 {
        self.grid.bytes()
    }

    /// What a patch with this extent takes without padding.
    pub fn bytes_around(extent: Extent) -> u64 {
        Grid::bytes_for(Frame::around(extent))
    }

    pub(super) fn charge_to(&mut self, budget: &Budget) {
        self.grid_mut().charge_to(budget);
    }

    pub fn is_black(&self, tile: Hex) -> bool {
        self.extent.q().contains(&tile.q)
            && self.extent.r().contains(&tile.r)
            && self.grid.tiles(tile.r, Span::new(tile.q, tile.q))[0]
    }

    /// Moves the tiles to a grid with this `frame`, in the memory of an `unused` one if there is one.
    /// Returns the old grid.
    pub fn move_to(&mut self, frame: Frame, unused: Option<Grid>, engine: &Engine) -> Result<Grid> {
        assert!(frame.contains(&Frame::around(self.extent)));
        let will_be_reused = unused.is_some();
        let mut grid = Grid::white_for_sweep(frame, unused, will_be_reused.then_some(self.grid_mut()), engine)?;
        grid.paste(&self.grid, self.extent, engine);
        Ok(std::mem::replace(self.grid_mut(), grid))
    }

    /// Lets `change` rewrite or replace the grid and say the new extent. Returns whether any tile
    /// is black; if none is, the patch must be dropped.
    #[must_use]
    pub fn rewrite(&mut self, change: impl FnOnce(&mut Grid) -> Option<Extent>) -> bool {
        let Some(extent) = change(self.grid_mut()) else { return false };
        assert!(self.grid.frame().contains(&Frame::around(extent)));
        self.extent = extent;
        true
    }

    /// Returns as [`Patch::rewrite`] does.
    #[must_use]
    pub(super) fn turn_white(&mut self, tile: Hex) -> bool {
        let extent = self.extent;
        self.rewrite(|grid| {
            grid.set(tile, false);
            let is_inside = extent.contains(&Extent::of_tile(tile).grown(1));
            if is_inside { Some(extent) } else { grid.survey(extent, extent.r) }
        })
    }

    pub(super) fn turn_black(&mut self, tile: Hex, engine: &Engine) -> Result<()> {
        let extent = self.extent.union(Extent::of_tile(tile));
        if !self.grid.frame().contains(&Frame::around(extent)) {
            let frame = Frame::with_slack(extent.r, extent.q, u64::MAX);
            self.move_to(frame, None, engine)?;
        }
        self.grid_mut().set(tile, true);
        self.extent = extent;
        Ok(())
    }
}
