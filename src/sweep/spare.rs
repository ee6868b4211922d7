//! What the sweep keeps beside a patch from one visit to the next.

use super::bands::Plan;
use super::outline::Outline;
use crate::engine::Engine;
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
    /// The outline of the patch itself.
    pub outline: Outline,
    /// The outline of `grid`, once all blocks of a visit are done.
    pub swept: Outline,
    /// How the last visit was cut into bands.
    pub plan: Option<Plan>,
}

impl Spare {
    /// In the memory of an `old` grid, if there is one. `outline` is that of the patch, if known.
    pub fn new(patch: &Patch, old: Option<Grid>, outline: Option<Outline>, engine: &Engine) -> Result<Spare> {
        let grid = Grid::white_for_sweep(patch.grid().frame(), old, None, engine)?;
        let outline = outline.unwrap_or_else(|| Outline::from_iter([patch.extent()]));
        Ok(Spare { grid, stale: Outline::default(), outline, swept: Outline::default(), plan: None })
    }

    /// Makes the grid white outside `region`, for a sweep that will overwrite the stale tiles within it.
    pub fn clear_outside(&mut self, region: Extent) {
        self.stale.take_outside(region).for_each(|slice| self.grid.clear(slice));
    }

    /// Makes the swept grid the patch's. Returns whether it has a black tile.
    #[must_use]
    pub fn swap_with(&mut self, patch: &mut Patch) -> bool {
        patch.rewrite(|grid| {
            std::mem::swap(grid, &mut self.grid);
            self.stale = std::mem::replace(&mut self.outline, std::mem::take(&mut self.swept));
            self.outline.extent()
        })
    }
}
