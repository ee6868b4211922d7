//! One dense, double-buffered piece of the floor, and how it grows and shrinks.

use crate::error::Result;
use crate::geometry::{Extent, Span};
use crate::grid::{Frame, Grid};
use crate::kernel::Window;

/// The lists and heap headers that go with a patch, roughly.
const BOOKKEEPING_BYTES: u64 = 512;

/// A grid this many times larger than a fresh one would be is given back.
const MOST_WASTE: u64 = 3;

#[derive(Debug)]
pub(crate) struct Patch {
    pub grid: Grid,
    /// The exact extent of the black tiles, of which there is at least one.
    pub extent: Extent,
    /// The buffer that the next day is written to. It has the same frame.
    pub(super) spare: Option<Grid>,
    /// The spare is white outside this.
    pub(super) stale: Option<Extent>,
    /// Finer than `extent` and `stale`: the extents of slices of rows. Empty where not known.
    pub(super) outline: Vec<Extent>,
    stale_outline: Vec<Extent>,
}

impl Patch {
    pub fn new(grid: Grid, extent: Extent) -> Patch {
        Patch { grid, extent, spare: None, stale: None, outline: Vec::new(), stale_outline: Vec::new() }
    }

    /// The tiles of all `parts` on one grid, which must hold them.
    pub fn joined<'a>(frame: Frame, extent: Extent, parts: impl IntoIterator<Item = &'a Patch>) -> Result<Patch> {
        let mut grid = Grid::white(frame)?;
        for part in parts {
            grid.paste(&part.grid, part.extent);
        }
        Ok(Patch::new(grid, extent))
    }

    pub fn count(&self) -> u64 {
        self.grid.rows(self.extent).flat_map(|(_, _, words)| words).map(|word| u64::from(word.count_ones())).sum()
    }

    /// Words in the bounding box of the black tiles.
    pub fn box_size(&self) -> u64 {
        Frame::around(self.extent).bytes() / 8
    }

    pub fn bytes(&self) -> u64 {
        Patch::bytes_for(self.grid.frame(), 1 + u64::from(self.spare.is_some()))
    }

    pub fn bytes_for(frame: Frame, buffers: u64) -> u64 {
        frame.bytes().saturating_mul(buffers).saturating_add(BOOKKEEPING_BYTES)
    }

    /// The frame for `days` more days: the present one if that fits well, else one with room to
    /// grow if `roomy`, else the smallest.
    pub fn frame_for(&self, days: usize, roomy: bool) -> Frame {
        let reach = self.extent.grown(days);
        // The row sweep needs a white tile at each end of a row, and reads a little further.
        let (rows, columns) = (reach.r.grown(2 + Window::OVERRUN as i64), reach.q.grown(1));
        let least = Frame { rows, slots: columns.slots() };
        let fresh = Frame { rows: with_slack(rows), slots: with_slack(columns).slots() };
        let present = self.grid.frame();
        match roomy {
            true if present.contains(&least) && present.bytes() / MOST_WASTE <= fresh.bytes() => present,
            true => fresh,
            false => least,
        }
    }

    pub fn move_to(&mut self, frame: Frame) -> Result<()> {
        if frame != self.grid.frame() {
            // The spare goes first, so that there are never more than two buffers.
            self.drop_spare();
            *self = Patch::joined(frame, self.extent, [&*self])?;
        }
        Ok(())
    }

    pub fn add_spare(&mut self) -> Result<()> {
        if self.spare.is_none() {
            self.spare = Some(Grid::white(self.grid.frame())?);
        }
        Ok(())
    }

    /// Leaves nothing that a change to the tiles could make untrue, except `extent`.
    pub fn drop_spare(&mut self) {
        (self.spare, self.stale) = (None, None);
        (self.outline, self.stale_outline) = (Vec::new(), Vec::new());
    }

    /// Hexagons around all that a visit of `days` must write: what can turn black, and what
    /// [`Patch::buffers`] leaves black in the spare. A round floor is well smaller than its extent.
    pub(super) fn cover(&self, days: usize) -> Vec<Extent> {
        let finest =
            |outline: &[Extent], whole: Extent| if outline.is_empty() { vec![whole] } else { outline.to_vec() };
        let live = finest(&self.outline, self.extent).into_iter().map(|slice| slice.grown(days));
        let stale = self.stale.filter(|stale| self.extent.grown(days).contains(stale));
        live.chain(stale.into_iter().flat_map(|stale| finest(&self.stale_outline, stale))).collect()
    }

    /// Both buffers, for a sweep that will overwrite whatever is black in `region` of the spare.
    pub(super) fn buffers(&mut self, region: Extent) -> (&mut Grid, &mut Grid) {
        let spare = self.spare.as_mut().expect("a visit adds the spare first");
        if let Some(stale) = self.stale.replace(region).filter(|stale| !region.contains(stale)) {
            spare.clear_rows(stale.r);
        }
        self.stale_outline.clear();
        (&mut self.grid, spare)
    }

    /// Makes the spare the floor. `extent` is still that of the old one.
    pub(super) fn swap_buffers(&mut self) {
        std::mem::swap(&mut self.grid, self.spare.as_mut().expect("a visit adds the spare first"));
        (self.stale, self.stale_outline) = (Some(self.extent), std::mem::take(&mut self.outline));
    }
}

/// Room to grow on both sides: generous while that is cheap, and a small share of a large floor,
/// where the days between two moves far outweigh a move.
fn with_slack(span: Span) -> Span {
    span.grown((span.len() / 4).clamp(48, 1024).max(span.len() / 32) as i64)
}
