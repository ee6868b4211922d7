//! A floor as an `ndarray` of bools.

use ndarray::{Array2, ArrayView2};

use super::{Builder, Floor};
use crate::error::Result;
use crate::geometry::Hex;
use crate::runtime::{Budget, filled};

/// The bounding box of a floor's black tiles.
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
        let budget = Budget::default();
        let mut builder = Builder::new(&budget);
        for ((row, column), _) in black.indexed_iter().filter(|(_, black)| **black) {
            builder.flip(Hex::checked(i128::from(origin.q) + column as i128, i128::from(origin.r) + row as i128)?)?;
        }
        builder.finish()
    }

    /// The bounding box of the black tiles, at a byte a tile. An all-white floor gives an empty
    /// array. Fails if the box does not fit in memory.
    pub fn to_array(&self) -> Result<FloorArray> {
        let Some(extent) = self.extent() else {
            return Ok(FloorArray { origin: Hex::ORIGIN, black: Array2::default((0, 0)) });
        };
        let bytes = extent.q.len().saturating_mul(extent.r.len());
        Budget::default().check(bytes)?;
        let white = filled(false, bytes)?;
        let shape = (extent.r.len() as usize, extent.q.len() as usize);
        let mut black = Array2::from_shape_vec(shape, white).expect("the vector has the box's size");

        let origin = extent.corner();
        for patch in &self.patches {
            let first = (patch.extent().q.low - origin.q) as usize;
            for r in patch.extent().r.range() {
                for column in patch.grid().tiles(r, patch.extent().q).iter_ones() {
                    black[[(r - origin.r) as usize, first + column]] = true;
                }
            }
        }
        Ok(FloorArray { origin, black })
    }
}
