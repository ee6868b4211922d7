//! `batch` and `counts`.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};

use hexfloor::batch::{Batch, Extras, Input, Name, Outcome, Summary};
use hexfloor::internal::{Column, Row, Value};
use hexfloor::ndarray::Array2;
use hexfloor::report::LoadNote;
use hexfloor::{Days, Error, Options, escape_path};
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyString};

use crate::arguments::{self, options_help};
use crate::errors::{advice, raised, raised_for_floor, warn_of_notes};
use crate::floor::Floor;
use crate::frames::Frame;
use crate::interrupt::{PATIENCE, Progress, detached, is_interrupted};
use crate::rows::Rows;
use crate::state::{State, spelt_digest};

/// Counts many floors side by side, and returns `Rows`: a dict for each floor and day, which data frames are made of.
///
/// `paths` are files, folders, and zip or tar archives. `days` are as for `Simulation.counts`, but come
/// out ascending; the default is day 100, or a floor's own if that is later. The keys are file, day, black and error.
/// A bad file raises nothing: after any counts that it reached it gets a row with its error, and neither day nor count.
///
/// In place of paths it takes one table: a data frame, any other Arrow stream, or a mapping of columns. That is held to
/// the rules of a CSV table. What would fail such a table as a whole raises a ValueError.
///
/// progress
///     It is called now and then with the share that is done.
/// group_by
///     Each input is a table, with a floor for each value of this column. Those are named "file/value",
///     and their rows have the value under the key id. A column without a name goes by its number, counted from 1.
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
    group_by: Option<&Bound<'py, PyAny>>,
    time_limit: Option<f64>,
    stats: bool,
    digest: bool,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Rows> {
    let py = paths.py();
    let mut options = arguments::options(options)?;
    options.time_limit = time_limit.map(|limit| arguments::seconds(limit, "time_limit")).transpose()?;
    let days = days.map(|days| Days::new(arguments::days(days)?).map_err(raised)).transpose()?;
    let group_by = group_by.map(|label| label.str().map(|name| name.to_string())).transpose()?;
    let group_by = group_by.as_deref();
    let (inputs, ids) = match Frame::read(paths, group_by, &options)? {
        Some(Frame { table, ids }) => (vec![detached(py, || Input::frame("", table))?], ids),
        None => {
            let paths = paths_of(paths)?;
            let grouped = |input: Input| group_by.into_iter().fold(input, Input::group_by);
            (py.detach(|| Input::find(paths).into_iter().map(grouped).collect()), None)
        }
    };
    let batch = Batch::new(inputs).digests(digest).stats(stats);
    let mut outcomes = Vec::new();
    let keep = |name: Name<'_>, outcome| {
        outcomes.push((name.path.to_owned(), name.id.map(<[u8]>::len), outcome));
        Ok(())
    };
    detached(py, || run(batch, days.as_ref(), &options, keep, Progress::new(progress)))?;

    let list = PyList::empty(py);
    let columns = Column::all(stats, digest, group_by.is_some());
    let keys: Vec<_> = columns.iter().map(|column| PyString::intern(py, column.name)).collect();
    for (floor, (path, id_bytes, outcome)) in outcomes.into_iter().enumerate() {
        if !outcome.summary.notes.is_empty() {
            warn_of_notes(py, &escape_path(&path, |_| false), &outcome.summary.notes)?;
        }
        let bytes = path.as_os_str().as_encoded_bytes();
        let name = Name { path: &path, id: id_bytes.map(|length| &bytes[bytes.len() - length..]) };
        let object = |value: Value<'_>| match (value, &ids) {
            (Value::Id(_), Some(ids)) => Ok(ids.objects[floor].clone_ref(py)),
            _ => object_of(py, value),
        };
        for row in Row::all(name, &outcome) {
            let cells = PyDict::new(py);
            for (key, column) in keys.iter().zip(&columns) {
                cells.set_item(key, (column.value)(&row).map(object).transpose()?)?;
            }
            list.append(cells)?;
        }
    }
    Ok(Rows { list: list.unbind(), columns, ids })
}

fn paths_of(paths: &Bound<'_, PyAny>) -> PyResult<Vec<PathBuf>> {
    match paths.extract::<PathBuf>() {
        Ok(_) => Ok(vec![arguments::path(paths)?]),
        Err(_) => paths.try_iter()?.map(|path| arguments::path(&path?)).collect(),
    }
}

fn object_of(py: Python<'_>, value: Value<'_>) -> PyResult<Py<PyAny>> {
    match value {
        Value::File(path) => path.as_os_str().into_py_any(py),
        Value::Id(id) => hexfloor::internal::paths::path_from(id).as_os_str().into_py_any(py),
        Value::Error(error) => {
            (error.summary() + &advice(error).map(|advice| format!(" ({advice})")).unwrap_or_default()).into_py_any(py)
        }
        Value::Whole(number) => number.into_py_any(py),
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
///     the result is a masked array in which the rows of such floors are masked, as are those of a None among `starts`.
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
    let inputs = starts
        .try_iter()?
        .enumerate()
        .map(|(index, start)| input(&start?, index, errors == "mask"))
        .collect::<PyResult<Vec<_>>>()?;
    let shape = (inputs.len(), given.len());
    let mut table = Table::new(shape, errors == "mask")?;
    if !given.is_empty() {
        let days = Days::new(given.iter().copied()).map_err(raised)?;
        let places: Vec<usize> = given.iter().map(|day| days.as_slice().partition_point(|other| other < day)).collect();
        let keep = |_: Name<'_>, outcome| table.add(outcome, &places);
        let ended = detached(py, || run(Batch::new(inputs), Some(&days), &options, keep, Progress::new(progress)));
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

fn input(start: &Bound<'_, PyAny>, index: usize, masks: bool) -> PyResult<Input> {
    if start.is_none() && masks {
        // No file has an empty name, so this input fails and its row is masked.
        return Ok(Input::file(""));
    }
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
    start.extract::<PathBuf>().map_err(refusal)?;
    arguments::path(start).map(Input::file)
}

/// The counts of the floors so far.
struct Table {
    /// The counts, row after row.
    black: Vec<i64>,
    failed: Vec<bool>,
    /// The notes from reading, each with the index of its floor.
    notes: Vec<(usize, Vec<LoadNote>)>,
    /// Whether a floor's error only masks its row. Otherwise it ends the batch.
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
    fn add(&mut self, Outcome { summary, error, .. }: Outcome, places: &[usize]) -> io::Result<()> {
        let has_failed = error.is_some();
        match error.map_or(Ok(summary), Err) {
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

/// The batch runs on a thread of its own, so that the calling thread is always free to notice Ctrl-C.
fn run(
    batch: Batch,
    days: Option<&Days>,
    options: &Options,
    report: impl FnMut(Name<'_>, Outcome) -> io::Result<()> + Send,
    mut progress: Progress,
) -> Result<(), Error> {
    let done = &AtomicU64::new(0);
    let (running, ended) = mpsc::channel::<()>();
    let work = move || {
        let _running = running;
        let note = |heard: hexfloor::batch::Progress<'_>| done.store(heard.done.to_bits(), Ordering::Relaxed);
        let mut extras = Extras::default();
        extras.progress = Some(&note);
        batch.report(days, options, extras, report)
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
