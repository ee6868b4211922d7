//! `batch`.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};

use hexfloor::batch::{Inputs, Summary, find, summarise};
use hexfloor::{Days, Error, Options, escape_path};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::arguments;
use crate::errors::{raised, warn};
use crate::interrupt::{PATIENCE, Progress, detached, is_interrupted};

type Outcomes = Vec<(PathBuf, Result<Summary, Error>)>;

/// Counts many floors side by side, and returns a dict for each file and day, as `pandas.DataFrame` takes them.
///
/// `paths` are files, folders, and zip or tar archives. `days` are as for `Simulation.counts`, but come
/// out ascending; the default is day 100. The keys are file, day, black and error. A bad file raises
/// nothing: it gets one row, with its error and neither day nor count. `progress` is called now and
/// then with the share that is done. See `hexfloor` for the options.
#[pyfunction]
#[pyo3(signature = (paths, days = None, *, progress = None, **options))]
pub fn batch<'py>(
    paths: &Bound<'py, PyAny>,
    days: Option<&Bound<'py, PyAny>>,
    progress: Option<Py<PyAny>>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyList>> {
    let py = paths.py();
    let options = arguments::options(options)?;
    let days = Days::new(days.map_or(Ok(vec![100]), arguments::days)?).map_err(raised)?;
    let paths: Vec<PathBuf> = match paths.extract() {
        Ok(path) => vec![path],
        Err(_) => paths.try_iter()?.map(|path| path?.extract()).collect::<PyResult<_>>()?,
    };
    let rows = PyList::empty(py);
    for (path, outcome) in detached(py, || count(&paths, &days, &options, Progress::new(progress)))? {
        let file = path.as_os_str().into_pyobject(py)?;
        let add = |day: Option<u64>, black: Option<u64>, error: Option<String>| {
            let row = PyDict::new(py);
            row.set_item(intern!(py, "file"), &file)?;
            row.set_item(intern!(py, "day"), day)?;
            row.set_item(intern!(py, "black"), black)?;
            row.set_item(intern!(py, "error"), error)?;
            rows.append(row)
        };
        match outcome {
            Ok(Summary { counts, notes, .. }) => {
                notes.iter().try_for_each(|note| warn(py, format_args!("{} {note}", escape_path(&path, |_| false))))?;
                counts.iter().try_for_each(|count| add(Some(count.day), Some(count.black), None))?;
            }
            Err(error) => add(None, None, Some(error.summary()))?,
        }
    }
    Ok(rows)
}

/// The batch gets a thread of its own. This one might have no file left, and then would not see Ctrl-C.
fn count(paths: &[PathBuf], days: &Days, options: &Options, mut progress: Progress) -> Result<Outcomes, Error> {
    let done = &AtomicU64::new(0);
    let (running, ended) = mpsc::channel::<()>();
    let work = move || {
        let _running = running;
        let mut outcomes = Vec::new();
        let keep = |path: &Path, outcome| {
            outcomes.push((path.to_owned(), outcome));
            Ok(())
        };
        let inputs = Inputs::new(find(paths), Default::default());
        summarise(&inputs, |_| true, days, options, keep, |share| done.store(share.to_bits(), Ordering::Relaxed))?;
        Ok(outcomes)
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
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).inspect(|_| progress.tell(1.0))
    })
}
