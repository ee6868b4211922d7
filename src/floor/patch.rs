//! One dense piece of the floor.

use crate::error::Result;
use crate::geometry::{Extent, Hex, Span};
use crate::grid::{Frame, Grid};
use crate::runtime::Budget;

/// The lists and heap headers that go with a patch, roughly.
const BOOKKEEPING_BYTES: u64 = 512;

/// A grid with at least one black tile.
#[derive(Debug)]
pub(crate) struct Patch {
    grid: Grid,
    /// The exact extent of the black tiles.
    extent: Extent,
}

impl Patch {
    /// The patch that `fill` paints on a white grid, out to all six sides of `extent`.
    pub(super) fn painted(extent: Extent, fill: impl FnOnce(&mut Grid)) -> Result<Patch> {
        let mut grid = Grid::white(Frame::around(extent))?;
        fill(&mut grid);
        Ok(Patch { grid, extent })
    }

    /// The tiles of `first` and `others` on a grid that just holds them.
    pub fn joined<'a>(first: &'a Patch, others: impl Iterator<Item = &'a Patch> + Clone) -> Result<Patch> {
        let extent = others.clone().fold(first.extent, |extent, part| extent.union(part.extent));
        Patch::painted(extent, |grid| {
            [first].into_iter().chain(others).for_each(|part| grid.paste(&part.grid, part.extent))
        })
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// Each row as its number, its first slot, and its words.
    pub fn rows(&self) -> impl Iterator<Item = (i64, i64, &[u64])> {
        self.grid.rows(self.extent)
    }

    pub fn count(&self) -> u64 {
        self.rows().flat_map(|(_, _, words)| words).map(|word| u64::from(word.count_ones())).sum()
    }

    /// How many words the bounding box of the black tiles takes.
    pub fn box_size(&self) -> u64 {
        Frame::around(self.extent).bytes() / 8
    }

    pub fn bytes(&self) -> u64 {
        Patch::bytes_for(self.grid.frame())
    }

    pub fn bytes_for(frame: Frame) -> u64 {
        frame.bytes().saturating_add(BOOKKEEPING_BYTES)
    }

    pub fn is_black(&self, tile: Hex) -> bool {
        self.extent.q().contains(&tile.q)
            && self.extent.r().contains(&tile.r)
            && self.grid.tiles(tile.r, Span::new(tile.q, tile.q))[0]
    }

    /// Moves the tiles to a grid with this frame, which must hold them.
    pub fn move_to(&mut self, frame: Frame) -> Result<()> {
        assert!(frame.contains(&Frame::around(self.extent)));
        let mut grid = Grid::white(frame)?;
        grid.paste(&self.grid, self.extent);
        self.grid = grid;
        Ok(())
    }

    /// Lets `change` rewrite or replace the grid and say the new extent. Nothing is left of a patch
    /// without black tiles.
    pub fn rewritten(mut self, change: impl FnOnce(&mut Grid) -> Option<Extent>) -> Option<Patch> {
        self.extent = change(&mut self.grid)?;
        assert!(self.grid.frame().contains(&Frame::around(self.extent)));
        Some(self)
    }

    pub(super) fn with_white(self, tile: Hex) -> Option<Patch> {
        let extent = self.extent;
        self.rewritten(|grid| {
            grid.set(tile, false);
            let is_inside = extent.contains(&Extent::of_tile(tile).grown(1));
            if is_inside { Some(extent) } else { grid.survey(extent, extent.r) }
        })
    }

    /// `budget` is what a larger grid may take, should the tile need one.
    pub(super) fn turn_black(&mut self, tile: Hex, budget: &Budget) -> Result<()> {
        let extent = self.extent.union(Extent::of_tile(tile));
        if !self.grid.frame().contains(&Frame::around(extent)) {
            let frame = Frame::with_slack(extent.r, extent.q);
            budget.check(frame.bytes())?;
            self.move_to(frame)?;
        }
        self.grid.set(tile, true);
        self.extent = extent;
        Ok(())
    }
}
