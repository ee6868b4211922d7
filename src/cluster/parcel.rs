//! Rows of a floor as a message: for each patch, a hexagon and the words of its rows.

use crate::error::Result;
use crate::floor::{Floor, Patch};
use crate::geometry::{Extent, Span};
use crate::grid::{Frame, Grid};
use crate::runtime::Budget;

pub(super) fn pack(floor: &Floor, rows: &[Span], budget: &Budget) -> Result<Vec<u64>> {
    let mut parcel = Vec::new();
    for (patch, &rows) in itertools::iproduct!(floor.patches(), rows) {
        let Some(part) = patch.extent().in_rows(rows) else { continue };
        let words = 6 + part.r.range().map(|r| part.slots_in_row(r).len()).sum::<u64>();
        budget.check(8 * (parcel.len() as u64 + words))?;
        parcel.reserve(words as usize);
        parcel.extend(Extent::to_numbers(Some(part)));
        patch.grid().rows_in(part, part.r).for_each(|(_, _, words)| parcel.extend_from_slice(words));
    }
    Ok(parcel)
}

pub(super) fn unpack(parcels: Vec<Vec<u64>>, budget: &Budget) -> Result<Vec<Patch>> {
    let mut patches = Vec::new();
    for parcel in parcels {
        let mut left = parcel.as_slice();
        while let Some((&numbers, rest)) = left.split_first_chunk()
            && let Some(part) = Extent::from_numbers(numbers)
        {
            let mut grid = Grid::white(Frame::around(part), budget)?;
            left = rest;
            for r in part.r.range() {
                let words;
                let row = grid.row_mut(r, part.slots_in_row(r));
                (words, left) = left.split_at(row.len());
                row.copy_from_slice(words);
            }
            patches.extend(Patch::surveyed(grid, part));
        }
    }
    Ok(patches)
}
