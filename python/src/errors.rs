//! hexfloor's errors and notes as Python's exceptions and warnings.

use std::ffi::CString;
use std::fmt::Display;

use hexfloor::report::LoadNote;
use hexfloor::{Error, ErrorKind};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyTimeoutError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

pub fn raised(error: Error) -> PyErr {
    raised_after(error, "")
}

/// The exception for the floor that has this `index` among many.
pub fn raised_for_floor(error: Error, index: usize) -> PyErr {
    let raised = raised_after(error, &format!("floor {index}: "));
    Python::attach(|py| raised.value(py).setattr("index", index)).err().unwrap_or(raised)
}

/// The exception for `error`, with `lead` at the start of its message.
fn raised_after(error: Error, lead: &str) -> PyErr {
    let text = error.to_string();
    // A floor in memory has an empty name.
    let mut text = format!("{lead}{}", text.strip_prefix(": ").unwrap_or(&text));
    text.extend(advice(&error).map(|advice| format!("\n{advice}")));
    match (error.kind(), error.io_error().and_then(std::io::Error::raw_os_error)) {
        // Given a number, OSError turns itself into FileNotFoundError and the like.
        (_, Some(number)) if cfg!(unix) => {
            let cause = format!("{lead}{}", error.message().split(" (os error").next().unwrap_or_default());
            PyOSError::new_err((number, cause, error.path().map(|path| path.as_os_str().to_owned())))
        }
        (ErrorKind::Io, _) => match error.io_error() {
            Some(io) => std::io::Error::new(io.kind(), text).into(),
            None => PyOSError::new_err(text),
        },
        (ErrorKind::Memory | ErrorKind::Forecast, _) => PyMemoryError::new_err(text),
        (ErrorKind::TimeLimit, _) => PyTimeoutError::new_err(text),
        (ErrorKind::Gpu, _) => PyRuntimeError::new_err(text),
        _ => Python::attach(|py| {
            let raised = PyValueError::new_err(text);
            let (line, column) = error.line_and_column().unzip();
            let placed =
                raised.value(py).setattr("line", line).and_then(|()| raised.value(py).setattr("column", column));
            placed.err().unwrap_or(raised)
        }),
    }
}

pub fn arrow_error(error: arrow_schema::ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The keywords that mend an error about columns.
pub fn advice(error: &Error) -> Option<String> {
    if error.kind() == ErrorKind::SharedId {
        let advice =
            r#"tables="joined" takes all as the parts of one table, and tables="separate" gives each its own floors"#;
        return Some(advice.to_owned());
    }
    let columns = error.columns();
    let how_to_group = match &error.suggested_keys()[..] {
        _ if columns.is_empty() => return None,
        [key] => format!("group_by={key:?} makes a floor of each value"),
        keys => format!("group_by={keys:?} makes a floor of each combination"),
    };
    Some(format!("in `batch`, {how_to_group}; ignore_columns={columns:?} flips every row's tile"))
}

pub fn warn_of_notes(py: Python<'_>, input: &str, notes: &[LoadNote]) -> PyResult<()> {
    notes.iter().try_for_each(|note| warn(py, format_args!("{input} {note}")))
}

pub fn warn(py: Python<'_>, note: impl Display) -> PyResult<()> {
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(note.to_string())?, 1)
}
