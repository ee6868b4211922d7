//! A floor as an `ndarray` of bools.

use std::ops::{Range, RangeInclusive};

use ndarray::{Array2, ArrayView2, s};

use super::{Floor, Patch, bools};
use crate::error::Result;
use crate::geometry::{Extent, Hex, Span, Window};
use crate::stencil::engine::Engine;
use crate::stencil::grid::{Frame, Grid, Silhouette};
use crate::support::memory::zeroed;
use crate::support::options::Options;
use crate::support::system::memory::ask_for_huge_pages;

/// Some rows and columns of a floor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FloorArray {
    /// The tile at `black[[0, 0]]`.
    pub origin: Hex,
    /// `black[[row, column]]` is the tile at the axial `(origin.q + column, origin.r + row)`.
    pub black: Array2<bool>,
}

impl Floor {
    /// The floor whose tile `(origin.q + column, origin.r + row)` is `black[[row, column]]`. It takes bools, or bytes of
    /// which all but 0 are black.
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
    pub fn from_array<T: Copy + Into<u8> + Sync>(black: ArrayView2<'_, T>, origin: Hex) -> Result<Floor> {
        let engine = Engine::new(&Options::default())?;
        // White tiles may lie past the limit.
        let within = |first: i64, len: usize| {
            let index = |limit: i64| (i128::from(limit) - i128::from(first)).clamp(0, len as i128) as usize;
            index(-Hex::LIMIT)..index(Hex::LIMIT + 1)
        };
        let rows = within(origin.r, black.nrows());
        let columns = within(origin.q, black.ncols());
        if (rows.len(), columns.len()) != black.dim() {
            for ((row, column), _) in black.indexed_iter().filter(|&(_, &tile)| tile.into() != 0) {
                Hex::checked(i128::from(origin.q) + column as i128, i128::from(origin.r) + row as i128)?;
            }
        }
        if rows.is_empty() || columns.is_empty() {
            return Ok(Floor::new());
        }
        let span =
            |first: i64, indices: &Range<usize>| Span::new(indices.start as i64, indices.end as i64 - 1).moved(first);
        let q = span(origin.q, &columns);
        let r = span(origin.r, &rows);
        let black = black.slice(s![rows, columns]);
        let region = Extent::of_row(r.low, q).union(Extent::of_row(r.high, q));
        let mut silhouette = Silhouette::within(Frame::around(region))?;
        silhouette.add(Frame::around(region));
        engine.budget.check(silhouette.bytes())?;
        let mut grid = Grid::white(silhouette.frames(), &engine.budget)?;
        engine.pool.for_each(engine.threads_for(grid.words()), grid.slabs_mut().iter_mut(), |slab| {
            for row in slab.frame().rows.range() {
                let tiles = black.row((row - r.low) as usize);
                let words = slab.row_mut(row, q.slots());
                match tiles.as_slice() {
                    Some(tiles) => bools::pack_row(tiles, q.low, words),
                    None => bools::pack_row(&tiles.to_vec(), q.low, words),
                }
            }
        });
        let Some(patch) = Patch::surveyed(grid, region) else { return Ok(Floor::new()) };
        // Far-apart groups get patches of their own, as from any other source.
        let patches = patch.may_have_parts(&engine).then(|| Floor::parts_of(&patch, &engine.budget).ok());
        // Without the memory for that, they share one.
        let patches = patches.flatten().unwrap_or_else(|| vec![patch]);
        Ok(Floor { patches })
    }

    /// The bounding box of the black tiles, at a byte a tile. An all-white floor gives an empty
    /// array. Fails if the box does not fit in memory.
    pub fn to_array(&self) -> Result<FloorArray> {
        self.array_on(&Engine::new(&Options::default())?)
    }

    pub(crate) fn array_on(&self, engine: &Engine) -> Result<FloorArray> {
        match self.extent() {
            Some(extent) => self.cropped(extent.window(), engine),
            None => Ok(FloorArray { origin: Hex::ORIGIN, black: Array2::default((0, 0)) }),
        }
    }

    /// The tiles in the axial columns `q` of rows `r`, at a cost that follows the window and not the floor.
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
        self.cropped(Window::checked(q, r)?, &Engine::new(options)?)
    }

    pub(crate) fn cropped(&self, Window { q: columns, r: rows }: Window, engine: &Engine) -> Result<FloorArray> {
        let bytes = columns.len().saturating_mul(rows.len());
        engine.budget.check(bytes)?;
        let mut tiles = zeroed::<bool>(bytes)?;
        let width = columns.len() as usize;
        let threads = engine.threads_for(bytes / 64);
        ask_for_huge_pages(&mut tiles);
        let band_rows = rows.len().div_ceil(threads as u64) as usize;
        engine.pool.for_each(
            threads,
            rows.pieces(band_rows).zip(tiles.chunks_mut(band_rows * width)),
            |(rows, tiles)| {
                let window = Window { q: columns, r: rows };
                for (r, slot, words) in self.patches.iter().flat_map(|patch| patch.rows_in(window)) {
                    let first = columns.low.max(64 * slot);
                    let last = columns.high.min(64 * (slot + words.len() as i64) - 1);
                    let row = &mut tiles[(r - rows.low) as usize * width..];
                    bools::unpack_row(
                        words,
                        first,
                        &mut row[(first - columns.low) as usize..=(last - columns.low) as usize],
                    );
                }
            },
        );
        let black = Array2::from_shape_vec((rows.len() as usize, width), tiles).expect("the vector has the box's size");
        Ok(FloorArray { origin: Hex::new(columns.low, rows.low), black })
    }
}
