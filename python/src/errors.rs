//! hexfloor's errors and notes as Python's exceptions and warnings.

use std::ffi::CString;
use std::fmt::Display;

use hexfloor::{Error, ErrorKind};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

pub fn raised(error: Error) -> PyErr {
    match (error.kind(), error.io_error().and_then(std::io::Error::raw_os_error)) {
        // Given a number, OSError turns itself into FileNotFoundError and the like.
        (_, Some(number)) if cfg!(unix) => {
            let cause = error.message().split(" (os error").next().unwrap_or_default().to_owned();
            PyOSError::new_err((number, cause, error.path().map(|path| path.as_os_str().to_owned())))
        }
        (ErrorKind::Io, _) => match error.io_error() {
            Some(io) => std::io::Error::new(io.kind(), error.to_string()).into(),
            None => PyOSError::new_err(error.to_string()),
        },
        (ErrorKind::Memory | ErrorKind::Forecast, _) => PyMemoryError::new_err(error.to_string()),
        (ErrorKind::Gpu, _) => PyRuntimeError::new_err(error.to_string()),
        _ => Python::attach(|py| {
            let raised = PyValueError::new_err(error.to_string());
            let (line, column) = error.line_and_column().unzip();
            let placed =
                raised.value(py).setattr("line", line).and_then(|()| raised.value(py).setattr("column", column));
            placed.err().unwrap_or(raised)
        }),
    }
}

pub fn warn(py: Python<'_>, note: impl Display) -> PyResult<()> {
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(note.to_string())?, 1)
}
