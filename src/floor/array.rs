//! A floor as an `ndarray` of bools.

use std::ops::RangeInclusive;

use ndarray::{Array2, ArrayView2, s};

use super::{Builder, Floor, Word, bools};
use crate::engine::Options;
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Hex, Span};
use crate::runtime::{Budget, filled};

/// Some rows and columns of a floor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FloorArray {
    /// The tile at `black[[0, 0]]`.
    pub origin: Hex,
    /// `black[[row, column]]` is the tile at `(origin.q + column, origin.r + row)`.
    pub black: Array2<bool>,
}

impl Floor {
    /// The floor whose tile `(origin.q + column, origin.r + row)` is `black[[row, column]]`.
    ///
    /// ```
    /// use hexfloor::{Floor, Hex, ndarray::array};
    ///
    /// let black = array![[true, false], [false, true]];
    /// let floor = Floor::from_array(black.view(), Hex::new(5, -3))?;
    /// assert!(floor.is_black(Hex::new(6, -2)));
    /// assert_eq!(floor.to_array()?.black, black);
    /// # Ok::<(), hexfloor::Error>(())
    /// ```
    pub fn from_array(black: ArrayView2<'_, bool>, origin: Hex) -> Result<Floor> {
        Floor::from_array_with(black, origin, &Options::default())
    }

    /// As [`Floor::from_array`], within the memory limit of `options`.
    pub fn from_array_with(black: ArrayView2<'_, bool>, origin: Hex, options: &Options) -> Result<Floor> {
        let budget = options.budget();
        let mut builder = Builder::new(&budget);
        let mut gathered = [false; 64];
        // The first word of a row may be part of one.
        let skipped = (origin.q & 63) as usize;
        for (r, row) in (i128::from(origin.r)..).zip(black.rows()) {
            for (slot, end) in (origin.q >> 6..).zip((64 - skipped..row.len() + 64).step_by(64)) {
                let columns = end.saturating_sub(64)..end.min(row.len());
                let bits = match row.as_slice() {
                    Some(tiles) => bools::pack(&tiles[columns]),
                    None => {
                        gathered.iter_mut().zip(row.slice(s![columns.clone()])).for_each(|(to, &from)| *to = from);
                        bools::pack(&gathered[..columns.len()])
                    }
                } << 64usize.saturating_sub(end);
                if bits != 0 {
                    let tile = |bit: u32| Hex::checked(i128::from(slot) * 64 + i128::from(bit), r);
                    let r = tile(bits.trailing_zeros()).and(tile(bits.ilog2()))?.r;
                    builder.add(Word { r, slot, bits })?;
                }
            }
        }
        builder.finish()
    }

    /// The bounding box of the black tiles, at a byte a tile. An all-white floor gives an empty
    /// array. Fails if the box does not fit in memory.
    pub fn to_array(&self) -> Result<FloorArray> {
        self.to_array_with(&Options::default())
    }

    /// As [`Floor::to_array`], if the array fits in the memory limit of `options`.
    pub fn to_array_with(&self, options: &Options) -> Result<FloorArray> {
        self.array_within(&options.budget())
    }

    pub(crate) fn array_within(&self, budget: &Budget) -> Result<FloorArray> {
        match self.extent() {
            Some(extent) => self.cropped(extent.q, extent.r, budget),
            None => Ok(FloorArray { origin: Hex::ORIGIN, black: Array2::default((0, 0)) }),
        }
    }

    /// The tiles in columns `q` of rows `r`, at a cost that follows the window and not the floor.
    /// Fails if a range is empty or past [`Hex::LIMIT`], or if the array does not fit in the memory
    /// limit of `options`.
    ///
    /// ```
    /// use hexfloor::{Floor, Options, ndarray::array};
    ///
    /// let floor = Floor::from_tiles([(0, 0), (1_000_000_000, 0)])?;
    /// assert_eq!(floor.window(-1..=1, 0..=0, &Options::default())?.black, array![[false, true, false]]);
    /// # Ok::<(), hexfloor::Error>(())
    /// ```
    pub fn window(&self, q: RangeInclusive<i64>, r: RangeInclusive<i64>, options: &Options) -> Result<FloorArray> {
        if q.is_empty() || r.is_empty() {
            return Err(Error::new(ErrorKind::Argument, format!("the window of q = {q:?}, r = {r:?} holds no tile")));
        }
        let (first, last) = (Hex::checked(*q.start(), *r.start())?, Hex::checked(*q.end(), *r.end())?);
        self.cropped(Span::new(first.q, last.q), Span::new(first.r, last.r), &options.budget())
    }

    fn cropped(&self, columns: Span, rows: Span, budget: &Budget) -> Result<FloorArray> {
        let bytes = columns.len().saturating_mul(rows.len());
        budget.check(bytes)?;
        let (mut tiles, width) = (filled(false, bytes)?, columns.len() as usize);
        for patch in &self.patches {
            let extent = patch.extent();
            let Some((q, r)) = extent.q.intersection(columns).zip(extent.r.intersection(rows)) else { continue };
            for r in r.range() {
                let row = &mut tiles[(r - rows.low) as usize * width..][..width];
                for (slot, &bits) in
                    (q.slots().low..).zip(patch.grid().row(r, q.slots())).filter(|(_, bits)| **bits != 0)
                {
                    let (first, last) = (q.low.max(slot * 64), q.high.min(slot * 64 + 63));
                    let unpacked = bools::unpack(bits >> (first & 63));
                    let to = &mut row[(first - columns.low) as usize..=(last - columns.low) as usize];
                    // The boxes of two patches can overlap.
                    to.iter_mut().zip(unpacked.as_flattened()).for_each(|(to, from)| *to |= from);
                }
            }
        }
        let black = Array2::from_shape_vec((rows.len() as usize, width), tiles).expect("the vector has the box's size");
        Ok(FloorArray { origin: Hex::new(columns.low, rows.low), black })
    }
}
