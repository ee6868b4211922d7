//! One dense piece of the floor.

use crate::error::Result;
use crate::geometry::{Extent, Hex, Span};
use crate::grid::{Frame, Grid};
use crate::runtime::Budget;

/// The most that goes with a patch in lists and heap headers, also while it is swept or written.
const BOOKKEEPING_BYTES: u64 = 768;

/// A grid with at least one black tile.
#[derive(Debug)]
pub(crate) struct Patch {
    grid: Grid,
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
        Patch { grid, extent }
    }
}

impl Patch {
    /// A white grid that just holds `extent`.
    pub fn canvas(extent: Extent) -> Result<Canvas> {
        Ok(Canvas { grid: Grid::white(Frame::around(extent))?, extent })
    }

    /// A copy without padding.
    pub(super) fn try_clone(&self) -> Result<Patch> {
        let mut canvas = Patch::canvas(self.extent)?;
        canvas.grid.paste(&self.grid, self.extent);
        Ok(canvas.into())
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

    /// What a patch with this extent takes without padding.
    pub fn bytes_around(extent: Extent) -> u64 {
        Patch::bytes_for(Frame::around(extent))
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
