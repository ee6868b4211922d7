//! Long calls: they release the GIL, and Ctrl-C or a callback's exception ends them.
//!
//! Python runs signal handlers only when its main thread asks, so the calling thread asks from
//! within its work.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use hexfloor::{Cancel, Error};
use pyo3::prelude::*;

use crate::errors::raised;

/// The time between two looks for a signal, and between two calls of a progress callback. Each takes the GIL.
pub const MAX_WAIT: Duration = Duration::from_millis(50);

/// The call that this thread is in.
struct Call {
    last_look: Instant,
    exception: Option<PyErr>,
}

thread_local! {
    static CALL: RefCell<Option<Call>> = const { RefCell::new(None) };
}

/// The cancellation flag to put in the options of work that [`detached`] will run.
pub fn cancel() -> Cancel {
    Cancel::polling(is_interrupted)
}

pub fn is_interrupted() -> bool {
    let look = |call: &mut Option<Call>| {
        call.as_mut().filter(|call| call.last_look.elapsed() > MAX_WAIT).map(|call| call.last_look = Instant::now())
    };
    if CALL.with_borrow_mut(look).is_some() {
        call_python(|py| py.check_signals());
    }
    CALL.with_borrow(|call| call.as_ref().is_some_and(|call| call.exception.is_some()))
}

/// Runs Python code from within long work. If it raises an exception, the work is cancelled and the exception is passed
/// on.
pub fn call_python(python: impl FnOnce(Python<'_>) -> PyResult<()>) {
    if let Err(exception) = Python::attach(python) {
        CALL.with_borrow_mut(|call| {
            call.as_mut().map(|call| call.exception = call.exception.take().or(Some(exception)))
        });
    }
}

pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    // A callback may make calls of its own.
    let outer = CALL.replace(Some(Call { last_look: Instant::now(), exception: None }));
    let outcome = py.detach(work);
    match CALL.replace(outer).and_then(|call| call.exception) {
        Some(exception) => Err(exception),
        None => outcome.map_err(raised),
    }
}

/// A callback for the share of the work that is done.
pub struct Progress {
    callback: Option<Py<PyAny>>,
    last_call: Option<Instant>,
}

impl Progress {
    pub fn new(callback: Option<Py<PyAny>>) -> Progress {
        Progress { callback, last_call: None }
    }

    /// Calls the callback now and then, and always for the start and the end.
    pub fn tell(&mut self, done: f64) {
        let Some(callback) = &self.callback else { return };
        if done == 1.0 || self.last_call.is_none_or(|last| last.elapsed() > MAX_WAIT) {
            call_python(|py| callback.call1(py, (done,)).map(drop));
            self.last_call = Some(Instant::now());
        }
    }
}
