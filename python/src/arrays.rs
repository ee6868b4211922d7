//! What numpy and pandas hold, read without changing a value.

use numpy::{PyReadonlyArray2, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList};

const NOT_WHOLE: &str = "coordinates must be whole numbers within 2e18";

/// The rows `(q, r)` of an array, a list of pairs or a data frame. `None` for an empty list.
pub fn coordinates<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<PyReadonlyArray2<'py, i64>>> {
    let numpy = value.py().import("numpy")?;
    let pairs = match frame_columns(value)? {
        Some(columns) => {
            let columns = columns.iter().map(whole_numbers).collect::<PyResult<Vec<_>>>()?;
            numpy.call_method1("column_stack", (columns,))?.cast_into()?
        }
        None if is_masked(value)? => whole_numbers(&unmasked_rows(value)?)?,
        None => whole_numbers(value)?,
    };
    match pairs.shape() {
        [0] => Ok(None),
        [_, 2] => Ok(Some(pairs.extract()?)),
        shape => Err(PyValueError::new_err(format!("expected an N x 2 array of (q, r), not one of shape {shape:?}"))),
    }
}

/// An array of two dimensions, whose bytes are zero for the white tiles.
pub fn tiles<'py>(value: &Bound<'py, PyAny>) -> PyResult<PyReadonlyArray2<'py, u8>> {
    if is_masked(value)? {
        return Err(PyValueError::new_err("a masked tile could be black or white; `filled(False)` makes it white"));
    }
    let array = numbers(value)?;
    if array.ndim() != 2 {
        return Err(PyValueError::new_err(format!("expected an array of two dimensions, not of {}", array.ndim())));
    }
    let bools = match kind_of(&array)? {
        'b' => array,
        _ => exactly(&array, "bool", "expected bools, or only 0 and 1; for pairs (q, r), use from_coordinates")?,
    };
    // numpy's bools, unlike Rust's, can be any byte.
    bools.call_method1("view", ("uint8",))?.extract()
}

/// The columns `q` and `r` of a data frame, or else all. Taken one by one, they keep their own types.
fn frame_columns<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
    let Some(labels) = value.getattr_opt("columns")? else { return Ok(None) };
    let labels = labels.try_iter()?.collect::<PyResult<Vec<_>>>()?;
    let labelled = |name: &str| -> Vec<_> {
        labels.iter().filter(|label| label.to_string().trim().eq_ignore_ascii_case(name)).collect()
    };
    let chosen = match (&labelled("q")[..], &labelled("r")[..]) {
        (&[q], &[r]) => vec![q, r],
        _ if labels.len() != 2 => {
            return Err(PyValueError::new_err("expected a data frame with the columns q and r, or an N x 2 one"));
        }
        // The one name says which is which.
        (&[q], []) if q.is(&labels[1]) => labels.iter().rev().collect(),
        ([], &[r]) if r.is(&labels[0]) => labels.iter().rev().collect(),
        _ if labels[0].eq(&labels[1])? => return Ok(None),
        _ => labels.iter().collect(),
    };
    chosen.into_iter().map(|label| value.get_item(label)).collect::<PyResult<_>>().map(Some)
}

fn is_masked(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    value.py().import("numpy.ma")?.call_method1("is_masked", (value,))?.is_truthy()
}

fn unmasked_rows<'py>(array: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let rows = array.py().import("numpy.ma")?.call_method1("compress_rows", (array,))?;
    let rows_size: usize = rows.getattr("size")?.extract()?;
    if rows_size != array.call_method0("count")?.extract::<usize>()? {
        return Err(PyValueError::new_err("a row is half masked; mask both its q and its r to leave it out"));
    }
    Ok(rows)
}

/// As an array of int64.
fn whole_numbers<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyUntypedArray>> {
    let numpy = value.py().import("numpy")?;
    let array = numpy.call_method1("asarray", (value,))?;
    let may_be_rounded = kind_of(&array)? == 'f' && !value.hasattr("dtype")?;
    if !may_be_rounded && kind_of(&array)? != 'O' {
        return exactly(&numbers(&array)?, "int64", NOT_WHOLE);
    }
    // One float in a list has made floats of all, so they are taken one by one.
    let objects = numpy.call_method1("asarray", (value, "object"))?;
    let exact = objects.getattr("flat")?.try_iter()?.map(|number| whole_number(&number?));
    let exact = PyList::new(value.py(), exact.collect::<PyResult<Vec<i64>>>()?)?;
    let flat = numpy.call_method1("asarray", (exact, "int64"))?;
    Ok(flat.call_method1("reshape", (objects.getattr("shape")?,))?.cast_into()?)
}

fn whole_number(number: &Bound<'_, PyAny>) -> PyResult<i64> {
    let of_float = || {
        let whole = number.extract::<f64>().ok()? as i64;
        (PyFloat::new(number.py(), whole as f64).as_any().eq(number).ok()? && whole != i64::MAX).then_some(whole)
    };
    let refusal = || PyValueError::new_err(format!("{NOT_WHOLE}, and {number:?} is not"));
    number.extract().ok().or_else(of_float).ok_or_else(refusal)
}

fn kind_of(array: &Bound<'_, PyAny>) -> PyResult<char> {
    array.getattr("dtype")?.getattr("kind")?.extract()
}

fn numbers<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyUntypedArray>> {
    let array = value.py().import("numpy")?.call_method1("asarray", (value,))?;
    if !"biuf".contains(kind_of(&array)?) {
        return Err(PyTypeError::new_err(format!("expected an array of numbers, not of {}", array.getattr("dtype")?)));
    }
    Ok(array.cast_into()?)
}

/// The array as `dtype`, unless that changes a value.
fn exactly<'py>(array: &Bound<'py, PyUntypedArray>, dtype: &str, cause: &str) -> PyResult<Bound<'py, PyUntypedArray>> {
    let numpy = array.py().import("numpy")?;
    // Casting NaN would warn.
    if numpy.call_method1("isfinite", (array,))?.call_method0("all")?.is_truthy()? {
        let cast = array.call_method1("astype", (dtype,))?;
        if numpy.call_method1("array_equal", (&cast, array))?.is_truthy()? {
            return Ok(cast.cast_into()?);
        }
    }
    Err(PyValueError::new_err(cause.to_owned()))
}
