//! What the sweep keeps beside a patch from one visit to the next.

use super::outline::Outline;
use crate::error::Result;
use crate::floor::Patch;
use crate::geometry::Extent;
use crate::grid::Grid;

/// A patch's second buffer, in the same frame, and what is known about both.
#[derive(Debug)]
pub(super) struct Spare {
    pub grid: Grid,
    /// `grid` is white outside this.
    pub stale: Outline,
    /// That of the patch itself.
    pub outline: Outline,
}

impl Spare {
    pub fn new(patch: &Patch) -> Result<Spare> {
        let grid = Grid::white(patch.grid().frame())?;
        Ok(Spare { grid, stale: Outline::default(), outline: Outline::from_iter([patch.extent()]) })
    }

    /// Makes the grid white outside `region`, for a sweep that will overwrite the stale tiles within it.
    pub fn clear_outside(&mut self, region: Extent) {
        let (inside, outside): (Vec<_>, Vec<_>) = self.stale.slices().iter().partition(|slice| region.contains(slice));
        outside.into_iter().for_each(|slice| self.grid.clear(slice));
        self.stale = inside.into_iter().collect();
    }
}
