//! `Floor`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use hexfloor::ndarray::Array2;
use hexfloor::render::{self, PictureFormat, Size, Style};
use hexfloor::{Extent, Format, Hex, Rule};
use numpy::{IntoPyArray, PyArray2};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyRange, PyType};

use crate::arguments::{names, options, span, tile};
use crate::arrays;
use crate::errors::raised;
use crate::frames::Frame;
use crate::interrupt::{detached, is_interrupted};
use crate::state::{save, written};

/// A set of black tiles, each at axial coordinates (q, r). It never changes.
///
/// `Floor(walks)` is the floor that a tile list flips, as `Floor.from_walks`. `len` counts the black
/// tiles, and `(q, r) in floor` says whether one is. `a ^ b` has the tiles on which two floors differ.
#[pyclass(frozen, module = "hexfloor")]
pub struct Floor(pub Arc<hexfloor::State>);

type ArrayAndOrigin<'py> = (Bound<'py, PyArray2<bool>>, (i64, i64));
pub type Ranges<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

pub fn ranges(py: Python<'_>, extent: Option<Extent>) -> PyResult<Option<Ranges<'_>>> {
    let range = |span: RangeInclusive<i64>| py.get_type::<PyRange>().call1((span.start(), span.end() + 1));
    extent.map(|extent| Ok((range(extent.q())?, range(extent.r())?))).transpose()
}

impl Floor {
    fn of(floor: hexfloor::Floor) -> Floor {
        Floor(Arc::new(floor.into()))
    }

    /// The floor on day 0 under the default rule. A floor that came from a state shares that state's rule and day,
    /// which it must not save.
    pub fn bare(&self, py: Python<'_>) -> PyResult<Arc<hexfloor::State>> {
        match (self.0.rule, self.0.day) {
            (rule, 0) if rule == Rule::default() => Ok(self.0.clone()),
            _ => detached(py, || Ok(Arc::new(self.0.floor.try_clone(&hexfloor::Options::default())?.into()))),
        }
    }
}

#[pymethods]
impl Floor {
    #[new]
    #[pyo3(signature = (walks = ""))]
    fn new(py: Python<'_>, walks: &str) -> PyResult<Floor> {
        Floor::from_walks(py, walks)
    }

    /// The floor that a tile list flips: one walk a line, such as "esenee".
    #[staticmethod]
    fn from_walks(py: Python<'_>, walks: &str) -> PyResult<Floor> {
        detached(py, || walks.parse().map(Floor::of))
    }

    /// Flips the tile of each axial (q, r) in an N x 2 array, a list or a set, so a tile that is named twice is white.
    ///
    /// The masked rows of a masked array are left out. A data frame is read as a CSV table is, with its index: it
    /// has the columns q and r, or walk. Any other that could change the count is refused, unless it is among
    /// `ignore_columns`, where "*" stands for all.
    #[staticmethod]
    #[pyo3(signature = (coordinates, *, ignore_columns = None))]
    fn from_coordinates(coordinates: &Bound<'_, PyAny>, ignore_columns: Option<&Bound<'_, PyAny>>) -> PyResult<Floor> {
        let mut options = options(None)?;
        options.ignore_columns = ignore_columns.map_or(Ok(Vec::new()), names)?;
        if coordinates.cast::<PyMapping>().is_err()
            && let Some(frame) = Frame::read(coordinates, &[], &options)?
        {
            return detached(coordinates.py(), || frame.table.into_floor().map(Floor::of));
        }
        let Some(array) = arrays::coordinates(coordinates)? else { return Ok(Floor::of(hexfloor::Floor::new())) };
        let rows = array.as_array();
        detached(coordinates.py(), || {
            let tiles = rows.outer_iter().map(|row| (row[0], row[1]));
            hexfloor::Floor::from_tiles(tiles.take_while(|_| !is_interrupted())).map(Floor::of)
        })
    }

    /// The floor whose tile (origin[0] + column, origin[1] + row) is `black[row, column]`.
    ///
    /// `black` has two dimensions and holds bools, or only 0 and 1. `origin` is (0, 0) by default.
    #[staticmethod]
    #[pyo3(signature = (black, origin = None))]
    fn from_array(black: &Bound<'_, PyAny>, origin: Option<&Bound<'_, PyAny>>) -> PyResult<Floor> {
        let bytes = arrays::tiles(black)?;
        let origin = origin.map_or(Ok(Hex::ORIGIN), tile)?;
        let bytes = bytes.as_array();
        detached(black.py(), || hexfloor::Floor::from_array(bytes, origin).map(Floor::of))
    }

    /// A tile list with the shortest walk to each black tile.
    fn to_walks(&self, py: Python<'_>) -> PyResult<String> {
        Ok(String::from_utf8(written(py, &*self.bare(py)?, Format::TileList)?)?)
    }

    /// An N x 2 array with the axial (q, r) of each black tile, row by row from the north.
    fn to_coordinates<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<i64>>> {
        let count = self.count(py) as usize;
        let mut tiles = Vec::new();
        tiles
            .try_reserve_exact(count)
            .map_err(|_| PyMemoryError::new_err(format!("there is no memory for {count} tiles")))?;
        detached(py, || {
            let mut left = self.0.floor.tiles().map(|tile| [tile.q, tile.r]);
            while tiles.len() < count && !is_interrupted() {
                tiles.extend(left.by_ref().take(1 << 16));
            }
            Ok(())
        })?;
        Ok(Array2::from(tiles).into_pyarray(py))
    }

    /// The bounding box of the black tiles as a 2-D array of bools, and the axial (q, r) of its `[0, 0]`.
    fn to_array<'py>(&self, py: Python<'py>) -> PyResult<ArrayAndOrigin<'py>> {
        let array = detached(py, || self.0.floor.to_array())?;
        Ok((array.black.into_pyarray(py), (array.origin.q, array.origin.r)))
    }

    /// How many tiles are black.
    fn count(&self, py: Python<'_>) -> u64 {
        py.detach(|| self.0.floor.count())
    }

    /// As `State.save`, on day 0 under the default rule.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        save(py, &*self.bare(py)?, &path, &options(None)?)
    }

    /// The ranges of the axial q and r that hold black tiles, or None if none is black.
    #[getter]
    fn extent<'py>(&self, py: Python<'py>) -> PyResult<Option<Ranges<'py>>> {
        ranges(py, self.0.floor.extent())
    }

    /// The tiles in two ranges as a 2-D array of bools, whose `[row, column]` is the tile `(q[column], r[row])`.
    fn window<'py>(&self, q: &Bound<'py, PyRange>, r: &Bound<'py, PyRange>) -> PyResult<Bound<'py, PyArray2<bool>>> {
        let options = options(None)?;
        let [columns, rows] = [span(q)?, span(r)?];
        Ok(detached(q.py(), || self.0.floor.window(columns, rows, &options))?.black.into_pyarray(q.py()))
    }

    /// A new floor, on which the tile at axial (q, r) is turned over.
    #[pyo3(signature = (tile))]
    fn flip(&self, tile: &Bound<'_, PyAny>) -> PyResult<Floor> {
        let flipped = hexfloor::Floor::from_tiles([self::tile(tile)?]).map_err(raised)?;
        self.__xor__(tile.py(), &Floor::of(flipped))
    }

    fn __xor__(&self, py: Python<'_>, other: &Floor) -> PyResult<Floor> {
        let options = options(None)?;
        detached(py, || self.0.floor.xor(&other.0.floor, &options).map(Floor::of))
    }

    fn __len__(&self, py: Python<'_>) -> usize {
        self.count(py) as usize
    }

    fn __contains__(&self, pair: &Bound<'_, PyAny>) -> PyResult<bool> {
        Ok(self.0.floor.is_black(tile(pair)?))
    }

    fn __eq__(&self, py: Python<'_>, other: &Floor) -> bool {
        py.detach(|| self.0.floor == other.0.floor)
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        format!("<hexfloor.Floor of {} black tiles>", self.count(py))
    }

    pub fn _repr_png_(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let mut style = Style::default();
        let options = options(None)?;
        style.size = Size::Longest(480);
        detached(py, || render::picture(&self.0.floor, PictureFormat::Png, &style, &options))
    }

    /// A pickle holds a snapshot, which every later release reads.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        Ok((py.get_type::<Floor>().getattr("_from_snapshot")?, (written(py, &self.0, Format::Snapshot)?,)))
    }

    #[classmethod]
    fn _from_snapshot(class: &Bound<'_, PyType>, snapshot: &[u8]) -> PyResult<Floor> {
        let options = options(None)?;
        detached(class.py(), || Ok(Floor(Arc::new(hexfloor::State::read(snapshot, &options)?))))
    }
}
