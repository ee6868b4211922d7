//! `batch` and `counts`.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};

use hexfloor::batch::{Batch, Extras, Input, Journal, Name, Outcome, Recall, Summary};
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
use crate::errors::{advice, raised, raised_for_floor, warn, warn_of_notes};
use crate::floor::Floor;
use crate::frames::Frame;
use crate::interrupt::{MAX_WAIT, Progress, detached, is_interrupted};
use crate::rows::Rows;
use crate::state::{State, spelt_digest};

/// Counts many floors side by side, and returns `Rows`: a dict for each floor and day, which data frames are made of.
///
/// `paths` are files, folders, and zip or tar archives. States and Floors may be among them, and have their
/// place in the list as their file. `days` are as for `Simulation.counts`, but come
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
///     With a list of columns, there is a floor for each combination, and each value is under its column's name.
/// tables
///     With "joined", all tables are the parts of one. With "separate", each has floors of its own. By default, the same
///     id in two tables raises a ValueError.
/// journal
///     A folder of journals. Only the floors and days that none of them has are simulated, and are then added there.
/// time_limit
///     The seconds after which a floor gets an error.
/// stats
///     Adds the keys period, shift_q, shift_r, q_min, q_max, r_min, r_max and seconds.
/// digest
///     Adds the key digest, with what `State.digest` gives on that day.
#[doc = options_help!()]
#[pyfunction]
#[pyo3(
    signature = (paths, days = None, *, progress = None, group_by = None, tables = None, journal = None, time_limit = None, stats = false, digest = false, **options),
    text_signature = "(paths, days=None, *, progress=None, group_by=None, tables=None, journal=None, time_limit=None, stats=False, digest=False, rule=None, ignore_columns=None, threads=None, memory_limit=None, kernel=None, gpu=None, ignore_forecast=False)"
)]
#[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn batch<'py>(
    paths: &Bound<'py, PyAny>,
    days: Option<&Bound<'py, PyAny>>,
    progress: Option<Py<PyAny>>,
    group_by: Option<&Bound<'py, PyAny>>,
    tables: Option<&str>,
    journal: Option<PathBuf>,
    time_limit: Option<f64>,
    stats: bool,
    digest: bool,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Rows> {
    let py = paths.py();
    let mut options = arguments::options(options)?;
    options.time_limit = time_limit.map(|limit| arguments::seconds(limit, "time_limit")).transpose()?;
    let days = days.map(|days| Days::new(arguments::days(days)?).map_err(raised)).transpose()?;
    let keys = group_by.map(keys_of).transpose()?.unwrap_or_default();
    let tables = tables.map(str::parse).transpose().map_err(raised)?.unwrap_or_default();
    let (inputs, ids) = match Frame::read(paths, &keys, &options)? {
        Some(Frame { table, ids }) => (vec![detached(py, || Input::frame("", table))?], ids),
        None => (inputs_of(paths)?.into_iter().map(|input| input.group_by_all(&keys)).collect(), Vec::new()),
    };
    let batch = Batch::new(inputs).tables(tables).digests(digest).stats(stats);
    let journal =
        detached(py, || journal.map(|folder| Journal::in_folder(folder, Recall::CountsAndFailures)).transpose())?;
    let mut outcomes = Vec::new();
    let keep = |name: Name<'_>, outcome| {
        outcomes.push((name.path.to_owned(), name.id.map(<[u8]>::to_vec), outcome));
        Ok(())
    };
    let counted = detached(py, || run(batch, days.as_ref(), &options, journal.as_ref(), keep, Progress::new(progress)));
    let closed = journal.map_or(Ok(()), |journal| journal.close(counted.is_ok(), true));
    counted?;
    closed.or_else(|error| warn(py, format_args!("{error}; a later batch may count some floors again")))?;

    let list = PyList::empty(py);
    let columns = Column::all(stats, digest, &keys);
    let names: Vec<_> = columns.iter().map(|column| PyString::intern(py, &column.name)).collect();
    for (floor, (path, id, outcome)) in outcomes.into_iter().enumerate() {
        if !outcome.summary.notes.is_empty() {
            warn_of_notes(py, &escape_path(&path, |_| false), &outcome.summary.notes)?;
        }
        let name = Name { path: &path, id: id.as_deref() };
        let object = |column: &Column, value: Value<'_>| match (value, ids.get(column.key.unwrap_or(0))) {
            (Value::Id(_), Some(ids)) => Ok(ids.objects[floor].clone_ref(py)),
            _ => object_of(py, value),
        };
        for row in Row::all(name, &outcome) {
            let cells = PyDict::new(py);
            for (name, column) in names.iter().zip(&columns) {
                cells.set_item(name, column.value(&row).map(|value| object(column, value)).transpose()?)?;
            }
            list.append(cells)?;
        }
    }
    Ok(Rows { list: list.unbind(), columns, ids })
}

/// The names of one column, or of a list of them. A tuple is one column's label, as in pandas.
fn keys_of(group_by: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    let name = |label: &Bound<'_, PyAny>| Ok(label.str()?.to_string());
    if !group_by.is_instance_of::<PyList>() {
        return Ok(vec![name(group_by)?]);
    }
    if group_by.is_empty()? {
        return Err(PyValueError::new_err("group_by names no column; leave it out to take each input as one floor"));
    }
    group_by.try_iter()?.map(|label| name(&label?)).collect()
}

/// One path, State or Floor, or an iterable of them.
fn inputs_of(given: &Bound<'_, PyAny>) -> PyResult<Vec<Input>> {
    let input = |(index, item): (usize, PyResult<Bound<'_, PyAny>>)| {
        let item = item?;
        match state_of(&item)? {
            Some(state) => Ok(Input::state(index.to_string(), state)),
            None => arguments::path(&item).map(Input::path),
        }
    };
    let is_one =
        given.extract::<PathBuf>().is_ok() || given.is_instance_of::<State>() || given.is_instance_of::<Floor>();
    if is_one { Ok(vec![input((0, Ok(given.clone())))?]) } else { given.try_iter()?.enumerate().map(input).collect() }
}

/// `None` unless `start` is a State or a Floor.
fn state_of(start: &Bound<'_, PyAny>) -> PyResult<Option<Arc<hexfloor::State>>> {
    match start.cast::<State>() {
        Ok(state) => Ok(Some(state.get().0.clone())),
        Err(_) => start.cast::<Floor>().ok().map(|floor| floor.get().bare(start.py())).transpose(),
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
        let ended =
            detached(py, || run(Batch::new(inputs), Some(&days), &options, None, keep, Progress::new(progress)));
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
    if let Some(state) = state_of(start)? {
        return Ok(Input::state("", state));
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
    journal: Option<&Journal>,
    report: impl FnMut(Name<'_>, Outcome) -> io::Result<()> + Send,
    mut progress: Progress,
) -> Result<(), Error> {
    let done = &AtomicU64::new(0);
    let (running, ended) = mpsc::channel::<()>();
    let work = move || {
        let _running = running;
        let note = |heard: hexfloor::batch::Progress<'_>| done.store(heard.done.to_bits(), Ordering::Relaxed);
        let mut extras = Extras::default();
        extras.journal = journal;
        extras.progress = Some(&note);
        batch.report(days, options, extras, report)
    };
    hexfloor::internal::prepare_for_threads();
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().spawn_scoped(scope, work)?;
        while ended.recv_timeout(MAX_WAIT) == Err(RecvTimeoutError::Timeout) {
            progress.tell(f64::from_bits(done.load(Ordering::Relaxed)));
            if is_interrupted() {
                options.cancel.cancel();
            }
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).inspect(|()| progress.tell(1.0))
    })
}
