//! `State`, and loading and saving one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hexfloor::report::SaveNote;
use hexfloor::{Contents, Error, Format, Options, Rule, escape_path};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyString, PyType};

use crate::arguments::{bytes, options, options_help};
use crate::errors::{raised, warn, warn_of_notes};
use crate::floor::Floor;
use crate::interrupt::detached;

/// A floor with its rule and day: what is loaded, simulated and saved. It never changes.
///
/// Under a rule with a torus, the floor is wrapped round it.
#[pyclass(frozen, module = "hexfloor")]
pub struct State(pub Arc<hexfloor::State>);

/// A State, or a Floor on day 0 under the default rule.
pub struct Start {
    tiles: Arc<hexfloor::State>,
    rule: Rule,
    pub day: u64,
}

impl Start {
    pub fn of(start: &Bound<'_, PyAny>) -> PyResult<Start> {
        match (start.cast::<State>().map(|state| &state.get().0), start.cast::<Floor>()) {
            (Ok(state), _) => Ok(Start { tiles: state.clone(), rule: state.rule, day: state.day }),
            (_, Ok(floor)) => Ok(Start { tiles: floor.get().0.clone(), rule: Rule::default(), day: 0 }),
            _ => Err(PyTypeError::new_err("a simulation starts from a State or a Floor; `load` reads one from a file")),
        }
    }

    pub fn copy(&self, options: &Options) -> Result<hexfloor::State, Error> {
        Ok(hexfloor::State::new(self.tiles.floor.try_clone(options)?, self.rule, self.day))
    }
}

/// Reads a tile list, a table, an RLE or a snapshot, perhaps compressed with gzip or zstd.
///
/// `path` may also be a file's content as bytes, or an open file, which is read to its end first.
/// Bad input raises a ValueError, whose `line` and `column` say where.
///
#[doc = options_help!()]
#[pyfunction]
#[pyo3(
    signature = (path, **options),
    text_signature = "(path, *, rule=None, ignore_columns=None, threads=None, memory_limit=None, kernel=None, gpu=None, ignore_forecast=False)"
)]
pub fn load(path: &Bound<'_, PyAny>, options: Option<&Bound<'_, PyDict>>) -> PyResult<State> {
    let py = path.py();
    let options = self::options(options)?;
    let Some(content) = content_of(path)? else {
        return Ok(State(Arc::new(load_with(py, &crate::arguments::path(path)?, &options)?)));
    };
    let loaded = detached(py, || Contents::from_reader(&*content, &options))?;
    warn_of_notes(py, "the input", &loaded.notes)?;
    Ok(State(Arc::new(loaded.state)))
}

/// `None` for a path, though some have a `read` too.
fn content_of(source: &Bound<'_, PyAny>) -> PyResult<Option<PyBackedBytes>> {
    if source.hasattr("__fspath__")? || !source.hasattr("read")? {
        return Ok(bytes(source));
    }
    let read = source.call_method0("read")?;
    let read = if read.is_instance_of::<PyString>() { read.call_method0("encode")? } else { read };
    Ok(Some(read.extract()?))
}

pub fn load_with(py: Python<'_>, path: &Path, options: &Options) -> PyResult<hexfloor::State> {
    let loaded = detached(py, || Contents::from_path(path, options))?;
    warn_of_notes(py, &escape_path(path, |_| false), &loaded.notes)?;
    Ok(loaded.state)
}

pub fn save(py: Python<'_>, state: &hexfloor::State, path: &Path, options: &Options) -> PyResult<()> {
    warn_of_loss(py, path, detached(py, || state.save(path, options))?)
}

pub fn warn_of_loss(py: Python<'_>, path: &Path, note: Option<SaveNote>) -> PyResult<()> {
    note.map_or(Ok(()), |note| warn(py, format_args!("{}: {note}", escape_path(path, |_| false))))
}

pub fn written(py: Python<'_>, state: &hexfloor::State, format: Format) -> PyResult<Vec<u8>> {
    let mut bytes = Vec::new();
    detached(py, || state.write(format, &mut bytes))?;
    Ok(bytes)
}

pub fn spelt_digest(digest: u128) -> String {
    format!("{digest:032x}")
}

fn a_day(value: &Bound<'_, PyAny>) -> PyResult<u64> {
    crate::arguments::day(value, "a day")
}

#[pymethods]
impl State {
    #[new]
    #[pyo3(signature = (floor, rule = "B2/S12H", day = 0))]
    fn new(py: Python<'_>, floor: &Floor, rule: &str, #[pyo3(from_py_with = a_day)] day: u64) -> PyResult<State> {
        let rule: Rule = rule.parse().map_err(raised)?;
        let options = options(None)?;
        detached(py, || {
            let mut state = hexfloor::State::new(floor.0.floor.try_clone(&options)?, rule, 0);
            if rule.torus().is_some() {
                // A simulation wraps its floor round the torus, as saving does.
                state = hexfloor::Simulation::new(state, &options)?.into_state()?;
            }
            state.day = day;
            Ok(State(Arc::new(state)))
        })
    }

    /// The black tiles.
    #[getter]
    fn floor(&self) -> Floor {
        Floor(self.0.clone())
    }

    /// The rule, in Golly's notation.
    #[getter]
    fn rule(&self) -> String {
        self.0.rule.to_string()
    }

    /// The day that the floor shows.
    #[getter]
    fn day(&self) -> u64 {
        self.0.day
    }

    /// 32 hexadecimal digits that stand for the day and the tiles, as `hexfloor run --digest` prints them.
    fn digest(&self, py: Python<'_>) -> String {
        spelt_digest(py.detach(|| self.0.digest()))
    }

    /// Replaces a file atomically. Its extension chooses the format: .hexf, .rle, .txt or .csv, perhaps
    /// followed by .gz or .zst. It warns where the format loses the day or the rule.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        save(py, &self.0, &path, &options(None)?)
    }

    fn __eq__(&self, py: Python<'_>, other: &State) -> bool {
        py.detach(|| self.0 == other.0)
    }

    fn __repr__(&self) -> String {
        format!("<hexfloor.State of {} black tiles on day {} under {}>", self.0.floor.count(), self.0.day, self.0.rule)
    }

    fn _repr_png_(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.floor()._repr_png_(py)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Floor, String, u64)) {
        (py.get_type::<State>(), (self.floor(), self.rule(), self.day()))
    }
}
