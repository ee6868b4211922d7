//! `Simulation` and `black_tiles`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use hexfloor::report::{Entry, Event, Listener, Repeat};
use hexfloor::{Checkpoint, Count, Days, Error, Options, Present, Rule};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyRange};

use crate::arguments::{self, options_help};
use crate::errors::{raised, warn};
use crate::floor::{Floor, Ranges, ranges};
use crate::interrupt::{Progress, call_python, detached};
use crate::state::{Start, State, load_with, spelt_digest, warn_of_loss};

/// How many tiles are black on day `days` of the floor in the file at `path`.
///
/// The file is any that `load` reads.
///
#[doc = options_help!()]
#[pyfunction]
#[pyo3(
    signature = (path, days, **options),
    text_signature = "(path, days, *, rule=None, ignore_columns=None, threads=None, memory_limit=None, kernel=None, gpu=None, ignore_forecast=False)"
)]
pub fn black_tiles(
    #[pyo3(from_py_with = arguments::path)] path: PathBuf,
    days: &Bound<'_, PyAny>,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<u64> {
    let py = days.py();
    let options = arguments::options(options)?;
    let days = Days::new([arguments::day(days, "a day")?]).map_err(raised)?;
    let start = load_with(py, &path, &options)?;
    detached(py, || {
        Ok(hexfloor::Simulation::new(start, &options)?.counts(&days).map_err(|error| error.in_file(&path))?[0].black)
    })
}

/// Takes a copy of a `State`, or of a `Floor` on day 0, through the days.
///
/// After Ctrl-C or an error it holds the whole floor of the last day that it reached, and can go on.
/// While it runs, a callback or another thread can read only its day, rule, period and shift.
///
#[doc = options_help!()]
#[pyclass(frozen, module = "hexfloor")]
pub struct Simulation {
    run: Mutex<Run>,
    /// Lets a call from a callback fail at once. It would otherwise wait for the simulation's lock for ever.
    is_running: AtomicBool,
    status: Mutex<Status>,
    options: Options,
}

struct Run {
    simulation: hexfloor::Simulation,
    /// The checkpoint stays open between calls, since a later call no longer has the floor that the run started from.
    checkpoint: Option<Checkpoint>,
}

/// What can be read while the simulation runs.
#[derive(Clone, Copy)]
struct Status {
    day: u64,
    rule: Rule,
    repeat: Option<Repeat>,
}

impl Status {
    fn of(simulation: &hexfloor::Simulation) -> Status {
        Status { day: simulation.day(), rule: simulation.rule(), repeat: simulation.repeat() }
    }
}

struct RunReporter<'a> {
    counts: Vec<Count>,
    progress: Progress,
    status: &'a Mutex<Status>,
}

impl Listener for RunReporter<'_> {
    fn entries(&mut self, entries: &[Entry]) -> io::Result<()> {
        self.counts.entries(entries)
    }

    fn event(&mut self, event: Event<'_>) {
        if let Event::NotSaved(error) = event {
            call_python(|py| warn(py, format_args!("{error}; the run goes on, and will try to save again")));
        }
    }

    fn progress(&mut self, day: u64, done: f64) {
        self.status.lock().unwrap_or_else(PoisonError::into_inner).day = day;
        self.progress.tell(done);
    }
}

impl Run {
    fn open_checkpoint(&mut self, path: &Path, days: &Days, options: &Options) -> Result<(), Error> {
        if self.checkpoint.as_ref().is_some_and(|open| open.is_at(path)) {
            return Ok(());
        }
        // A copy, so that a refusal leaves this simulation as it is.
        let copy = hexfloor::Simulation::new(self.simulation.floor().to_state()?, options)?;
        let checkpoint;
        (checkpoint, self.simulation) = copy.resume(path, days)?;
        self.checkpoint = Some(checkpoint);
        Ok(())
    }
}

impl Simulation {
    fn from_state(state: hexfloor::State, options: Options) -> Result<Simulation, Error> {
        let simulation = hexfloor::Simulation::new(state, &options)?;
        let status = Mutex::new(Status::of(&simulation));
        Ok(Simulation {
            run: Mutex::new(Run { simulation, checkpoint: None }),
            is_running: false.into(),
            status,
            options,
        })
    }

    fn status(&self) -> Status {
        *self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn check_idle(&self) -> PyResult<()> {
        if self.is_running.load(Ordering::Relaxed) {
            let cause = "the simulation is running; until it stops, only its day, rule, period and shift can be read";
            return Err(PyRuntimeError::new_err(cause));
        }
        Ok(())
    }

    /// Runs `work` without the GIL, once other threads have finished their looks.
    fn with_run<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut Run) -> Result<T, Error> + Send) -> PyResult<T> {
        detached(py, || {
            let run = &mut *self.run.lock().unwrap_or_else(PoisonError::into_inner);
            self.options.cancel.reset();
            let outcome = work(run);
            *self.status.lock().unwrap_or_else(PoisonError::into_inner) = Status::of(&run.simulation);
            outcome
        })
    }

    fn look<T: Send>(
        &self,
        py: Python<'_>,
        look: impl FnOnce(&mut Present<'_>) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        self.check_idle()?;
        self.with_run(py, |run| look(&mut run.simulation.floor().cancelled_by(&self.options.cancel)))
    }

    fn change<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut Run) -> Result<T, Error> + Send) -> PyResult<T> {
        self.check_idle()?;
        self.is_running.store(true, Ordering::Relaxed);
        let outcome = self.with_run(py, work);
        self.is_running.store(false, Ordering::Relaxed);
        outcome
    }
}

#[pymethods]
impl Simulation {
    #[new]
    #[pyo3(
        signature = (start, **options),
        text_signature = "(start, *, rule=None, ignore_columns=None, threads=None, memory_limit=None, kernel=None, gpu=None, ignore_forecast=False)"
    )]
    fn new(start: &Bound<'_, PyAny>, options: Option<&Bound<'_, PyDict>>) -> PyResult<Simulation> {
        let options = arguments::options(options)?;
        let py = start.py();
        let start = Start::of(start)?;
        detached(py, || Simulation::from_state(start.copy(&options)?, options))
    }

    /// A second simulation from the present day, with the same options and without the checkpoint.
    fn copy(&self, py: Python<'_>) -> PyResult<Simulation> {
        let state = self.look(py, |floor| floor.to_state())?;
        let mut options = self.options.clone();
        // Ctrl-C in one simulation must not stop its copy.
        options.cancel = crate::interrupt::cancel();
        detached(py, || Simulation::from_state(state, options))
    }

    fn __copy__(&self, py: Python<'_>) -> PyResult<Simulation> {
        self.copy(py)
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> PyResult<Simulation> {
        self.copy(_memo.py())
    }

    /// Turns the tile at axial (q, r) over on the present day. That closes its checkpoint, which is of another run from then on.
    fn flip(&self, tile: &Bound<'_, PyAny>) -> PyResult<()> {
        let flipped = arguments::tile(tile)?;
        self.change(tile.py(), |run| run.simulation.flip(flipped).map(|()| run.checkpoint = None))
    }

    /// As `Floor.extent`, without a copy of the floor.
    #[getter]
    fn extent<'py>(&self, py: Python<'py>) -> PyResult<Option<Ranges<'py>>> {
        ranges(py, self.look(py, |floor| floor.extent())?)
    }

    /// As `Floor.window`, without a copy of the floor.
    fn window<'py>(&self, q: &Bound<'py, PyRange>, r: &Bound<'py, PyRange>) -> PyResult<Bound<'py, PyArray2<bool>>> {
        let [columns, rows] = [arguments::span(q)?, arguments::span(r)?];
        Ok(self.look(q.py(), |floor| floor.window(columns, rows))?.black.into_pyarray(q.py()))
    }

    /// A copy of the present day's floor.
    #[getter]
    fn floor(&self, py: Python<'_>) -> PyResult<Floor> {
        Ok(Floor(self.state(py)?.0))
    }

    /// A copy of the present day's floor, with its rule and day.
    #[getter]
    fn state(&self, py: Python<'_>) -> PyResult<State> {
        self.look(py, |floor| Ok(State(Arc::new(floor.to_state()?))))
    }

    /// The rule, in Golly's notation.
    #[getter]
    fn rule(&self) -> String {
        self.status().rule.to_string()
    }

    /// The present day.
    #[getter]
    fn day(&self) -> u64 {
        self.status().day
    }

    /// After how many days the whole floor repeats, once that has been seen.
    #[getter]
    fn period(&self) -> Option<u64> {
        self.status().repeat.map(|repeat| repeat.period)
    }

    /// The axial (q, r) by which it moves in one period.
    #[getter]
    fn shift(&self) -> Option<(i64, i64)> {
        self.status().repeat.map(|repeat| (repeat.shift.q, repeat.shift.r))
    }

    /// How many tiles are black on the present day.
    fn count(&self, py: Python<'_>) -> PyResult<u64> {
        self.check_idle()?;
        self.with_run(py, |run| Ok(run.simulation.count()))
    }

    /// As `State.digest`, without a copy of the floor.
    fn digest(&self, py: Python<'_>) -> PyResult<String> {
        self.look(py, |floor| floor.digest()).map(spelt_digest)
    }

    /// Goes to the latest of `days`, and returns an array with the count of each, in the order given.
    ///
    /// `days` is a number, an iterable such as a range, or a text such as "0..1e4:100". They count from
    /// day 0, and none may have passed. `progress` is called now and then with the share that is done,
    /// from 0 to 1. The run is saved to the file `checkpoint` every `checkpoint_every` seconds, on Ctrl-C
    /// and at its end; the same call goes on from there, in this process or in another. After
    /// `time_limit` seconds it raises a TimeoutError.
    ///
    /// The last of `days` may be "max", which goes as far as the time and memory limits allow. Its count is that of
    /// the `day` then reached, and days that were not reached are left out.
    #[pyo3(signature = (days, *, progress = None, checkpoint = None, checkpoint_every = 300.0, time_limit = None))]
    fn counts<'py>(
        &self,
        days: &Bound<'py, PyAny>,
        progress: Option<Py<PyAny>>,
        checkpoint: Option<PathBuf>,
        checkpoint_every: f64,
        time_limit: Option<f64>,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let py = days.py();
        let (given, ends_in_max) = arguments::days_or_max(days)?;
        let time_limit = time_limit.map(|limit| arguments::seconds(limit, "time_limit")).transpose()?;
        let interval = arguments::seconds(checkpoint_every, "checkpoint_every")?;
        if given.is_empty() && !ends_in_max {
            return Ok(Vec::new().into_pyarray(py));
        }
        let black = self.change(py, |run| {
            let named = given.iter().copied();
            let days = if ends_in_max { Days::and_max(named) } else { Days::new(named) }?;
            let mut reporter =
                RunReporter { counts: Vec::new(), progress: Progress::new(progress), status: &self.status };
            if let Some(path) = &checkpoint {
                run.open_checkpoint(path, &days, &self.options)?;
            }
            let mut kept = run.checkpoint.as_mut().filter(|_| checkpoint.is_some());
            if let Some(kept) = &mut kept {
                kept.set_interval(interval);
            }
            run.simulation.set_time_limit(time_limit);
            let reported = run.simulation.report(&days, kept, &mut reporter);
            run.simulation.set_time_limit(None);
            reported?;
            let counts = reporter.counts;
            let count_on = |day: &u64| Some(&counts[counts.binary_search_by_key(day, |count| count.day).ok()?]);
            let wanted = given.iter().filter_map(count_on).chain(counts.last().filter(|_| ends_in_max));
            Ok(wanted.map(|count| count.black as i64).collect::<Vec<_>>())
        })?;
        Ok(black.into_pyarray(py))
    }

    /// Goes `days` further.
    fn advance(&self, days: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = days.py();
        let days = arguments::day(days, "days")?;
        self.change(py, |run| run.simulation.advance(days))
    }

    /// Goes to `day`, which must not have passed.
    fn advance_to(&self, day: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = day.py();
        let day = arguments::day(day, "a day")?;
        self.change(py, |run| run.simulation.advance_to(day))
    }

    /// As `State.save`, without a copy of the floor.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        warn_of_loss(py, &path, self.look(py, |floor| floor.save(&path))?)
    }

    fn __repr__(&self) -> String {
        format!("<hexfloor.Simulation on day {} under {}>", self.day(), self.rule())
    }
}
