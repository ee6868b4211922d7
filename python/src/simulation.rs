//! `Simulation` and `black_tiles`.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hexfloor::{Checkpoint, Count, Days, Error, Listener, Options};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{self, whole};
use crate::errors::raised;
use crate::floor::Floor;
use crate::interrupt::{Progress, detached};
use crate::state::{State, load_with, save};

/// How many tiles are black on day `days` of the floor in the file at `path`.
///
/// The file is any that `load` reads. See `hexfloor` for the options.
#[pyfunction]
#[pyo3(signature = (path, days, **options))]
pub fn black_tiles(path: PathBuf, days: &Bound<'_, PyAny>, options: Option<&Bound<'_, PyDict>>) -> PyResult<u64> {
    let py = days.py();
    let options = arguments::options(options)?;
    let days = Days::new([whole(days, "a day")?]).map_err(raised)?;
    let start = load_with(py, &path, &options)?;
    detached(py, || {
        Ok(hexfloor::Simulation::new(start, &options)?.counts(&days).map_err(|error| error.in_file(&path))?[0].black)
    })
}

/// Takes a copy of a `State`, or of a `Floor` on day 0, through the days. See `hexfloor` for the options.
///
/// After Ctrl-C or an error it holds the whole floor of the last day that it reached, and can go on.
/// One thread can use it at a time.
#[pyclass(module = "hexfloor")]
pub struct Simulation {
    inner: hexfloor::Simulation,
    options: Options,
    /// It stays open, as a later call could not tell it the floor that the run started from.
    checkpoint: Option<(PathBuf, Checkpoint)>,
}

struct Audience {
    counts: Vec<Count>,
    progress: Progress,
}

impl Listener for Audience {
    fn counts(&mut self, counts: &[Count]) -> io::Result<()> {
        self.counts.counts(counts)
    }

    fn progress(&mut self, _: u64, done: f64) {
        self.progress.tell(done);
    }
}

impl Simulation {
    fn copy(&self) -> Result<hexfloor::State, Error> {
        let state = self.inner.try_state()?;
        Ok(hexfloor::State::new(state.floor.try_clone()?, state.rule, state.day))
    }

    fn open_checkpoint(&mut self, path: PathBuf, days: &Days, interval: Duration) -> Result<(), Error> {
        let mut checkpoint = match self.checkpoint.take() {
            Some((open, checkpoint)) if open == path => checkpoint,
            _ => {
                let (checkpoint, state) = Checkpoint::open(&path, self.copy()?, days, &self.options)?;
                self.inner = hexfloor::Simulation::new(state, &self.options)?;
                checkpoint
            }
        };
        checkpoint.set_interval(interval);
        self.checkpoint = Some((path, checkpoint));
        Ok(())
    }
}

#[pymethods]
impl Simulation {
    #[new]
    #[pyo3(signature = (start, **options))]
    fn new(start: &Bound<'_, PyAny>, options: Option<&Bound<'_, PyDict>>) -> PyResult<Simulation> {
        let options = arguments::options(options)?;
        let (tiles, rule, day) = match (start.cast::<State>().map(|state| &state.get().0), start.cast::<Floor>()) {
            (Ok(state), _) => (state, state.rule, state.day),
            (_, Ok(floor)) => (&floor.get().0, Default::default(), 0),
            _ => {
                return Err(PyTypeError::new_err(
                    "a simulation starts from a State or a Floor; `load` reads one from a file",
                ));
            }
        };
        let copy = || Ok(hexfloor::State::new(tiles.floor.try_clone_with(&options)?, rule, day));
        let inner = detached(start.py(), || copy().and_then(|state| hexfloor::Simulation::new(state, &options)))?;
        Ok(Simulation { inner, options, checkpoint: None })
    }

    /// A copy of the present day's floor.
    #[getter]
    fn floor(&self, py: Python<'_>) -> PyResult<Floor> {
        Ok(Floor(self.state(py)?.0))
    }

    /// A copy of the present day's floor, with its rule and day.
    #[getter]
    fn state(&self, py: Python<'_>) -> PyResult<State> {
        detached(py, || Ok(State(Arc::new(self.copy()?))))
    }

    /// The rule, in Golly's notation.
    #[getter]
    fn rule(&self) -> String {
        self.inner.rule().to_string()
    }

    /// The present day.
    #[getter]
    fn day(&self) -> u64 {
        self.inner.day()
    }

    /// After how many days the whole floor repeats, once that has been seen.
    #[getter]
    fn period(&self) -> Option<u64> {
        self.inner.repeat().map(|repeat| repeat.period)
    }

    /// The (q, r) by which it moves in one period.
    #[getter]
    fn shift(&self) -> Option<(i64, i64)> {
        self.inner.repeat().map(|repeat| (repeat.shift.q, repeat.shift.r))
    }

    /// How many tiles are black on the present day.
    fn count(&self, py: Python<'_>) -> u64 {
        py.detach(|| self.inner.count())
    }

    /// Goes to the latest of `days`, and returns an array with the count of each, in the order given.
    ///
    /// `days` is a number, an iterable such as a range, or a text such as "0..1e4:100". They count from
    /// day 0, and none may have passed. `progress` is called now and then with the share that is done,
    /// from 0 to 1. The run is saved to the file `checkpoint` every `checkpoint_every` seconds, on Ctrl-C
    /// and at its end; the same call goes on from there, in this process or in another.
    #[pyo3(signature = (days, *, progress = None, checkpoint = None, checkpoint_every = 300.0))]
    fn counts<'py>(
        &mut self,
        days: &Bound<'py, PyAny>,
        progress: Option<Py<PyAny>>,
        checkpoint: Option<PathBuf>,
        checkpoint_every: f64,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let py = days.py();
        let given = arguments::days(days)?;
        let interval = Duration::try_from_secs_f64(checkpoint_every)
            .map_err(|error| PyValueError::new_err(format!("checkpoint_every: {error}")))?;
        if given.is_empty() {
            return Ok(Vec::new().into_pyarray(py));
        }
        self.options.cancel.reset();
        let black = detached(py, || {
            let days = Days::new(given.iter().copied())?;
            let mut audience = Audience { counts: Vec::new(), progress: Progress::new(progress) };
            let is_kept = checkpoint.map(|path| self.open_checkpoint(path, &days, interval)).transpose()?.is_some();
            self.inner.report(
                &days,
                self.checkpoint.as_mut().filter(|_| is_kept).map(|open| &mut open.1),
                &mut audience,
            )?;
            let count =
                |day: &u64| audience.counts[audience.counts.partition_point(|count| count.day < *day)].black as i64;
            Ok(given.iter().map(count).collect::<Vec<_>>())
        })?;
        Ok(black.into_pyarray(py))
    }

    /// Goes `days` further.
    fn advance(&mut self, days: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = days.py();
        let days = whole(days, "days")?;
        self.options.cancel.reset();
        detached(py, || self.inner.advance(days))
    }

    /// Goes to `day`, which must not have passed.
    fn advance_to(&mut self, day: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = day.py();
        let day = whole(day, "a day")?;
        self.options.cancel.reset();
        detached(py, || self.inner.advance_to(day))
    }

    /// As `State.save`, without a copy of the floor.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.options.cancel.reset();
        save(py, detached(py, || self.inner.try_state())?, &path, &self.options)
    }

    fn __repr__(&self) -> String {
        format!("<hexfloor.Simulation on day {} under {}>", self.day(), self.rule())
    }
}
