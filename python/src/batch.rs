//! `batch` and `counts`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};

use hexfloor::batch::{Batch, Column, Input, Row, Summary, Value};
use hexfloor::ndarray::Array2;
use hexfloor::{Days, Error, LoadNote, Options, escape_path};
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyString};

use crate::arguments::{self, options_help};
use crate::errors::{advice, raised, raised_for_floor, warn_of_notes};
use crate::floor::Floor;
use crate::interrupt::{PATIENCE, Progress, detached, is_interrupted};
use crate::state::{State, spelt_digest};

/// Counts many files side by side, and returns a dict for each floor and day, as `pandas.DataFrame` takes them.
///
/// `paths` are files, folders, and zip or tar archives. `days` are as for `Simulation.counts`, but come
/// out ascending; the default is day 100. The keys are file, day, black and error. A bad file raises
/// nothing: it gets one row, with its error and neither day nor count.
///
/// progress
///     It is called now and then with the share that is done.
/// group_by
///     Each file is a table, with a floor for each value of this column. Those are named "file/value".
/// time_limit
///     The seconds after which a floor gets an error.
/// stats
///     Adds the keys period, shift_q, shift_r, q_min, q_max, r_min, r_max and seconds.
/// digest
///     Adds the key digest, with what `State.digest` gives on that day.
#[doc = options_help!()]
#[pyfunction]
#[pyo3(
    signature = (paths, days = None, *, progress = None, group_by = None, time_limit = None, stats = false, digest = false, **options),
    text_signature = "(paths, days=None, *, progress=None, group_by=None, time_limit=None, stats=False, digest=False, rule=None, ignore_columns=None, threads=None, memory_limit=None, kernel=None, gpu=None, ignore_forecast=False)"
)]
#[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn batch<'py>(
    paths: &Bound<'py, PyAny>,
    days: Option<&Bound<'py, PyAny>>,
    progress: Option<Py<PyAny>>,
    group_by: Option<&str>,
    time_limit: Option<f64>,
    stats: bool,
    digest: bool,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyList>> {
    let py = paths.py();
    let mut options = arguments::options(options)?;
    options.time_limit = time_limit.map(|limit| arguments::seconds(limit, "time_limit")).transpose()?;
    let days = Days::new(days.map_or(Ok(vec![100]), arguments::days)?).map_err(raised)?;
    let paths: Vec<PathBuf> = match paths.extract() {
        Ok(path) => vec![path],
        Err(_) => paths.try_iter()?.map(|path| path?.extract()).collect::<PyResult<_>>()?,
    };
    let grouped = |input: Input| group_by.into_iter().fold(input, Input::group_by);
    let mut outcomes = Vec::new();
    let keep = |path: &Path, outcome| {
        outcomes.push((path.to_owned(), outcome));
        Ok(())
    };
    let find = || Batch::new(Input::find(&paths).into_iter().map(grouped)).digests(digest).stats(stats);
    detached(py, || run(find(), &days, &options, keep, Progress::new(progress)))?;

    let rows = PyList::empty(py);
    let columns = Column::all(stats, digest);
    let keys: Vec<_> = columns.iter().map(|column| PyString::intern(py, column.name)).collect();
    for (path, outcome) in outcomes {
        if let Ok(Summary { notes, .. }) = &outcome {
            warn_of_notes(py, &escape_path(&path, |_| false), notes)?;
        }
        for row in Row::all(&path, outcome.as_ref()) {
            let cells = PyDict::new(py);
            for (key, column) in keys.iter().zip(&columns) {
                cells.set_item(key, (column.value)(&row).map(|value| object_of(py, value)).transpose()?)?;
            }
            rows.append(cells)?;
        }
    }
    Ok(rows)
}

fn object_of(py: Python<'_>, value: Value<'_>) -> PyResult<Py<PyAny>> {
    match value {
        Value::File(path) => path.as_os_str().into_py_any(py),
        Value::Error(error) => {
            (error.summary() + &advice(error).map(|advice| format!(" ({advice})")).unwrap_or_default()).into_py_any(py)
        }
        Value::Natural(number) => number.into_py_any(py),
        Value::Coordinate(number) => number.into_py_any(py),
        Value::Seconds(seconds) => seconds.into_py_any(py),
        Value::Digest(digest) => spelt_digest(digest).into_py_any(py),
    }
}

/// Counts many floors side by side, and returns an integer array with a row for each floor and a column for each day.
///
/// `starts` is an iterable of Floors, States, paths, and the contents of files as bytes. `days` are as for
/// `Simulation.counts`, in the order given.
///
/// errors
///     With "raise", the first floor that fails raises its error, whose `index` says which it is. With "mask",
///     the result is a masked array in which the rows of such floors are masked.
/// progress
///     It is called now and then with the share that is done.
/// time_limit
///     The seconds after which a floor fails, with a TimeoutError.
#[doc = options_help!()]
#[pyfunction]
#[pyo3(
    signature = (starts, days, *, errors = "raise", progress = None, time_limit = None, **options),
    text_signature = "(starts, days, *, errors='raise', progress=None, time_limit=None, rule=None, ignore_columns=None, threads=None, memory_limit=None, kernel=None, gpu=None, ignore_forecast=False)"
)]
pub fn counts<'py>(
    starts: &Bound<'py, PyAny>,
    days: &Bound<'py, PyAny>,
    errors: &str,
    progress: Option<Py<PyAny>>,
    time_limit: Option<f64>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = starts.py();
    let mut options = arguments::options(options)?;
    options.time_limit = time_limit.map(|limit| arguments::seconds(limit, "time_limit")).transpose()?;
    if !["raise", "mask"].contains(&errors) {
        return Err(PyValueError::new_err(format!("errors must be \"raise\" or \"mask\", not {errors:?}")));
    }
    if starts.is_instance_of::<PyString>() || starts.is_instance_of::<PyBytes>() {
        return Err(PyTypeError::new_err("starts is an iterable of floors; put a single one in a list"));
    }
    let given = arguments::days(days)?;
    let inputs =
        starts.try_iter()?.enumerate().map(|(index, start)| input(&start?, index)).collect::<PyResult<Vec<_>>>()?;
    let shape = (inputs.len(), given.len());
    let mut table = Table::new(shape, errors == "mask")?;
    if !given.is_empty() {
        let days = Days::new(given.iter().copied()).map_err(raised)?;
        let places: Vec<usize> = given.iter().map(|day| days.as_slice().partition_point(|other| other < day)).collect();
        let keep = |_: &Path, outcome| table.add(outcome, &places);
        let ended = detached(py, || run(Batch::new(inputs), &days, &options, keep, Progress::new(progress)));
        if let Some(error) = table.first_error.take() {
            return Err(raised_for_floor(error, table.failed.len()));
        }
        ended?;
    }
    for (index, notes) in &table.notes {
        warn_of_notes(py, &format!("floor {index}"), notes)?;
    }
    let black = Array2::from_shape_vec(shape, table.black).expect("each floor has its row").into_pyarray(py).into_any();
    if !table.masks {
        return Ok(black);
    }
    let mask = Array2::from_shape_fn(shape, |(floor, _)| table.failed[floor]).into_pyarray(py);
    py.import("numpy.ma")?.call_method1("MaskedArray", (black, mask))
}

fn input(start: &Bound<'_, PyAny>, index: usize) -> PyResult<Input> {
    if let Ok(state) = start.cast::<State>() {
        return Ok(Input::state("", state.get().0.clone()));
    }
    if let Ok(floor) = start.cast::<Floor>() {
        return Ok(Input::state("", floor.get().bare(start.py())?));
    }
    if let Some(bytes) = arguments::bytes(start) {
        return Ok(Input::bytes("", &*bytes));
    }
    let refusal =
        |_| PyTypeError::new_err(format!("floor {index} is no Floor, State, path or bytes, but {}", start.get_type()));
    start.extract::<PathBuf>().map(Input::file).map_err(refusal)
}

/// The counts of the floors so far.
struct Table {
    /// Row after row.
    black: Vec<i64>,
    failed: Vec<bool>,
    /// With the index of their floor.
    notes: Vec<(usize, Vec<LoadNote>)>,
    /// Whether it goes on after an error.
    masks: bool,
    first_error: Option<Error>,
}

impl Table {
    fn new((floors, days): (usize, usize), masks: bool) -> PyResult<Table> {
        let mut black = Vec::new();
        black
            .try_reserve_exact(floors.saturating_mul(days))
            .map_err(|_| PyMemoryError::new_err(format!("there is no memory for {floors} by {days} counts")))?;
        Ok(Table { black, failed: Vec::new(), notes: Vec::new(), masks, first_error: None })
    }

    /// `places` says which of a floor's counts each column has.
    fn add(&mut self, outcome: Result<Summary, Error>, places: &[usize]) -> io::Result<()> {
        let has_failed = outcome.is_err();
        match outcome {
            Ok(Summary { counts, notes, .. }) => {
                self.black.extend(places.iter().map(|&place| counts[place].black as i64));
                self.notes.extend((!notes.is_empty()).then_some((self.failed.len(), notes)));
            }
            Err(_) if self.masks => self.black.extend(places.iter().map(|_| 0)),
            Err(error) => {
                self.first_error = Some(error);
                return Err(io::ErrorKind::Interrupted.into());
            }
        }
        self.failed.push(has_failed);
        Ok(())
    }
}

/// The batch gets a thread of its own. This one might have no floor left, and then would not see Ctrl-C.
fn run(
    batch: Batch,
    days: &Days,
    options: &Options,
    report: impl FnMut(&Path, Result<Summary, Error>) -> io::Result<()> + Send,
    mut progress: Progress,
) -> Result<(), Error> {
    let done = &AtomicU64::new(0);
    let (running, ended) = mpsc::channel::<()>();
    let work = move || {
        let _running = running;
        batch.run_some(|_| true, days, options, report, |heard| done.store(heard.done.to_bits(), Ordering::Relaxed))
    };
    hexfloor::internal::prepare_for_threads();
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().spawn_scoped(scope, work)?;
        while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            progress.tell(f64::from_bits(done.load(Ordering::Relaxed)));
            if is_interrupted() {
                options.cancel.cancel();
            }
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).inspect(|()| progress.tell(1.0))
    })
}
