//! Rows of a floor as a message: for each patch, a hexagon and the words of its rows.

use super::link::Parcel;
use crate::error::Result;
use crate::floor::Patch;
use crate::geometry::{Extent, Span};
use crate::grid::{Frame, Grid};
use crate::runtime::Budget;

/// A hexagon's three spans.
type Prefix = [u64; 6];

pub(super) fn pack(patches: &[impl AsRef<Patch>], rows: &[Span], budget: &Budget) -> Result<Parcel> {
    let mut parcel = Parcel::new(budget);
    for (patch, &rows) in itertools::iproduct!(patches.iter().map(AsRef::as_ref), rows) {
        let Some(region) = patch.extent().in_rows(rows) else { continue };
        let heading: Prefix = bytemuck::cast(region.spans());
        parcel.make_room(heading.len() as u64 + region.r.range().map(|r| region.slots_in_row(r).len()).sum::<u64>())?;
        parcel.extend(heading.into_iter())?;
        patch.grid().rows_in(region, region.r).try_for_each(|(_, _, words)| parcel.extend(words.iter().copied()))?;
    }
    Ok(parcel)
}

pub(super) fn unpack(parcels: Vec<Parcel>, budget: &Budget) -> Result<Vec<Patch>> {
    let mut patches = Vec::new();
    for parcel in parcels {
        let mut left = &parcel[..];
        while let Some((&heading, after)) = left.split_first_chunk() {
            let region = Extent::of_spans(bytemuck::cast::<Prefix, _>(heading));
            let mut grid = Grid::white(Frame::around(region), budget)?;
            left = after;
            for r in region.r.range() {
                let row = grid.row_mut(r, region.slots_in_row(r));
                row.copy_from_slice(left.split_off(..row.len()).expect("a parcel has whole rows"));
            }
            patches.extend(Patch::surveyed(grid, region));
        }
    }
    Ok(patches)
}
