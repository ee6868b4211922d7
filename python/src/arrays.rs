//! Reads numpy arrays, and refuses any conversion that would change a value.

use numpy::{PyReadonlyArray2, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList, PyString};

use crate::cells::may_be_rounded;

const NOT_WHOLE: &str = "coordinates must be whole numbers within 2e18";
const ROUNDED: &str = "a float as large as this may have been rounded; give coordinates as integers";

/// The rows `(q, r)` of an array, or of a list or a set of pairs. `None` if there are none.
pub fn coordinates<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<PyReadonlyArray2<'py, i64>>> {
    let kinds = value.py().import("collections.abc")?;
    if value.is_instance(&kinds.getattr("Mapping")?)? {
        let cause = "a mapping's values could say which tiles are black; give only those tiles, as a set or a list";
        return Err(PyTypeError::new_err(cause));
    }
    let pairs = if value.is_instance(&kinds.getattr("Set")?)? {
        whole_numbers(&value.py().get_type::<PyList>().call1((value,))?)?
    } else if is_masked(value)? {
        whole_numbers(&unmasked_rows(value)?)?
    } else {
        whole_numbers(value)?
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

pub fn is_masked(value: &Bound<'_, PyAny>) -> PyResult<bool> {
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

/// Converts `value` to an array of int64.
pub fn whole_numbers<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyUntypedArray>> {
    let numpy = value.py().import("numpy")?;
    let array = numpy.call_method1("asarray", (value,))?;
    let has_made_floats = kind_of(&array)? == 'f' && !value.hasattr("dtype")?;
    if !has_made_floats && kind_of(&array)? != 'O' {
        let whole = exactly(&numbers(&array)?, "int64", NOT_WHOLE)?;
        if kind_of(&array)? == 'f' && !whole.is_empty() {
            check_not_rounded(&numpy.call_method1("abs", (&array,))?.call_method0("max")?)?;
        }
        return Ok(whole);
    }
    // One float in a list makes numpy turn all numbers into floats, so the list's items are converted one by one.
    let objects = numpy.call_method1("asarray", (value, "object"))?;
    let exact = objects.getattr("flat")?.try_iter()?.map(|number| whole_number(&number?));
    let exact = PyList::new(value.py(), exact.collect::<PyResult<Vec<i64>>>()?)?;
    let flat = numpy.call_method1("asarray", (exact, "int64"))?;
    Ok(flat.call_method1("reshape", (objects.getattr("shape")?,))?.cast_into()?)
}

/// Whether `value` is a float, of Python or of numpy, that is too large to tell neighbouring whole numbers apart.
pub fn is_rounded(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    if let Ok(float) = value.cast::<PyFloat>() {
        return Ok(may_be_rounded(float.value(), f64::MANTISSA_DIGITS));
    }
    if value.is_instance_of::<PyInt>() || value.is_instance_of::<PyString>() {
        return Ok(false);
    }
    let numpy = value.py().import("numpy")?;
    if !value.is_instance(&numpy.getattr("floating")?)? {
        return Ok(false);
    }
    let stored_digits: u32 = numpy.call_method1("finfo", (value.get_type(),))?.getattr("nmant")?.extract()?;
    Ok(may_be_rounded(value.extract()?, stored_digits + 1))
}

fn check_not_rounded(value: &Bound<'_, PyAny>) -> PyResult<()> {
    if is_rounded(value)? { Err(PyValueError::new_err(format!("{value}: {ROUNDED}"))) } else { Ok(()) }
}

fn whole_number(number: &Bound<'_, PyAny>) -> PyResult<i64> {
    let of_float = || {
        let whole = number.extract::<f64>().ok()? as i64;
        (PyFloat::new(number.py(), whole as f64).as_any().eq(number).ok()? && whole != i64::MAX).then_some(whole)
    };
    let refusal = || PyValueError::new_err(format!("{NOT_WHOLE}, and {number:?} is not"));
    let whole = number.extract().ok().or_else(of_float).ok_or_else(refusal)?;
    check_not_rounded(number).map(|()| whole)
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
