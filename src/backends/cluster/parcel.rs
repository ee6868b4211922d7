//! Rows of a floor as a message: for each patch, how many slices it has, their hexagons, and the words of their rows.

use itertools::{Itertools, iproduct};

use super::link::Parcel;
use crate::error::Result;
use crate::geometry::{Extent, Span, Window};
use crate::stencil::floor::Patch;
use crate::support::memory::Budget;

/// A hexagon's three spans.
type Spans = [u64; 6];

pub(super) fn pack(patches: &[impl AsRef<Patch>], rows: &[Span], budget: &Budget) -> Result<Parcel> {
    let mut parcel = Parcel::new(budget);
    for (patch, &rows) in iproduct!(patches.iter().map(AsRef::as_ref), rows) {
        let slices = patch.slices_in(rows).map(|slice| bytemuck::cast::<_, Spans>(slice.spans())).collect_vec();
        if slices.is_empty() {
            continue;
        }
        let rows = || patch.rows_in(Window { r: rows, ..Window::ENDLESS }).map(|(_, _, words)| words);
        parcel.make_room((1 + slices.as_flattened().len() + rows().map(<[u64]>::len).sum::<usize>()) as u64)?;
        parcel.push(slices.len() as u64)?;
        parcel.extend(slices.as_flattened().iter().copied())?;
        rows().try_for_each(|words| parcel.extend(words.iter().copied()))?;
    }
    Ok(parcel)
}

pub(super) fn unpack(parcels: Vec<Parcel>, budget: &Budget) -> Result<Vec<Patch>> {
    let mut patches = Vec::new();
    for parcel in parcels {
        let mut left = &parcel[..];
        while let Some(&count) = left.split_off_first() {
            let mut take = |words: usize| left.split_off(..words).expect("a parcel has whole patches");
            let spans: &[Spans] = take(count as usize * size_of::<Spans>() / 8).as_chunks().0;
            let slices = spans.iter().map(|&spans| Extent::of_spans(bytemuck::cast(spans))).collect_vec();
            patches.extend(Patch::of_slices(&slices, budget, |row| row.copy_from_slice(take(row.len())))?);
        }
    }
    Ok(patches)
}
