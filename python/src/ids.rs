//! The ids of a data frame's floors, which go back to the caller with their own type.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, UInt64Type};
use arrow_array::{Array, ArrayRef, LargeStringArray, UInt64Array};
use arrow_cast::{CastOptions, cast, cast_with_options};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use hexfloor::internal::Cell;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt};

use crate::cells;
use crate::errors::arrow_error;

/// The id of each floor, both as an Arrow array and as a Python object.
pub struct Ids {
    pub objects: Vec<Py<PyAny>>,
    pub array: ArrayRef,
}

/// Whether Python has a type for ids of this kind.
pub fn can_be_id(kind: &DataType) -> bool {
    use DataType::*;
    match kind {
        Dictionary(_, values) => can_be_id(values),
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | FixedSizeBinary(_) | Boolean | Null => true,
        Interval(_) | Duration(_) => false,
        kind => kind.is_numeric() || kind.is_temporal(),
    }
}

/// The values in these `rows`. They leave any dictionary behind, since each piece of a frame may have its own.
pub fn pick(column: &dyn Array, rows: &[usize]) -> Result<ArrayRef, ArrowError> {
    let picked =
        arrow_select::take::take(column, &UInt64Array::from_iter_values(rows.iter().map(|&row| row as u64)), None)?;
    match picked.data_type() {
        DataType::Dictionary(_, values) => cast(&picked, values),
        _ => Ok(picked),
    }
}

/// `array` as `kind`, unless that cannot hold all its values.
fn cast_if_possible(array: ArrayRef, kind: &DataType) -> ArrayRef {
    cast_with_options(&array, kind, &CastOptions { safe: false, ..CastOptions::default() }).unwrap_or(array)
}

impl Ids {
    /// Joins the ids that were [picked](pick) from the pieces of a column of this `kind`.
    pub fn of_arrays(py: Python<'_>, pieces: &[ArrayRef], kind: &DataType) -> PyResult<Ids> {
        let all = arrow_select::concat::concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>());
        let all = all.map_err(arrow_error)?;
        let objects = {
            let values = cells::values(&all).map_err(arrow_error)?;
            (0..all.len())
                .map(|row| object(py, &all, row, values(row).cell()).map(Bound::unbind))
                .collect::<PyResult<_>>()?
        };
        Ok(Ids { objects, array: cast_if_possible(all, kind) })
    }

    /// Keeps a mapping's own objects as ids. Their Arrow array has the type that they all share, or else holds their
    /// texts.
    pub fn of_objects(py: Python<'_>, objects: Vec<Bound<'_, PyAny>>) -> PyResult<Ids> {
        let texts = objects.iter().map(|id| Ok(Some(id.str()?.to_string_lossy().into_owned())));
        let texts: ArrayRef = Arc::new(texts.collect::<PyResult<LargeStringArray>>()?);
        let datetime = py.import("datetime")?;
        let kinds = [
            (py.get_type::<PyBool>().into_any(), DataType::Boolean),
            (py.get_type::<PyInt>().into_any(), DataType::Int64),
            (py.get_type::<PyFloat>().into_any(), DataType::Float64),
            (datetime.getattr("datetime")?, DataType::Timestamp(TimeUnit::Nanosecond, None)),
            (py.import("numpy")?.getattr("datetime64")?, DataType::Timestamp(TimeUnit::Nanosecond, None)),
            (datetime.getattr("date")?, DataType::Date32),
        ];
        let kind = kinds.iter().find(|(class, _)| objects.iter().all(|id| id.is_instance(class).unwrap_or(false)));
        let array = kind.into_iter().fold(texts, |texts, (_, kind)| cast_if_possible(texts, kind));
        Ok(Ids { objects: objects.into_iter().map(Bound::unbind).collect(), array })
    }
}

/// The id in this `row` of `array`, which the table has seen as `cell`.
fn object<'py>(py: Python<'py>, array: &dyn Array, row: usize, cell: Cell<'_>) -> PyResult<Bound<'py, PyAny>> {
    let plain = || match cell {
        Cell::Whole(number) => number.into_bound_py_any(py),
        Cell::Text(bytes) | Cell::Rounded(bytes) => String::from_utf8_lossy(bytes).into_bound_py_any(py),
    };
    let ticks = || array.to_data().buffer::<i64>(0)[row];
    match (array.data_type(), cell) {
        (DataType::Boolean, _) => array.as_boolean().value(row).into_bound_py_any(py),
        (DataType::UInt64, _) => array.as_primitive::<UInt64Type>().value(row).into_bound_py_any(py),
        (DataType::FixedSizeBinary(_), _) => array.as_fixed_size_binary().value(row).into_bound_py_any(py),
        (DataType::Binary | DataType::LargeBinary | DataType::BinaryView, Cell::Text(bytes)) => {
            bytes.into_bound_py_any(py)
        }
        (DataType::Date32, _) => {
            let days = array.as_primitive::<Date32Type>().value(row);
            since_1970(py, "date", i64::from(days).saturating_mul(86_400_000_000))
        }
        (DataType::Date64, _) => since_1970(py, "date", ticks().saturating_mul(1000)),
        (DataType::Timestamp(unit, zone), _) => moment(py, ticks(), *unit, zone.is_some()),
        (kind, _) if kind.is_floating() => py.get_type::<PyFloat>().call1((plain()?,)),
        (kind, _) if kind.is_numeric() && !kind.is_integer() => {
            py.import("decimal")?.call_method1("Decimal", (plain()?,))
        }
        _ => plain(),
    }
}

fn since_1970<'py>(py: Python<'py>, class: &str, microseconds: i64) -> PyResult<Bound<'py, PyAny>> {
    let datetime = py.import("datetime")?;
    datetime.call_method1(class, (1970, 1, 1))?.add(datetime.call_method1("timedelta", (0, 0, microseconds))?)
}

/// A timestamp as a Python object. One with a time zone is given in UTC.
fn moment(py: Python<'_>, ticks: i64, unit: TimeUnit, has_zone: bool) -> PyResult<Bound<'_, PyAny>> {
    let microseconds = match unit {
        TimeUnit::Second => ticks.saturating_mul(1_000_000),
        TimeUnit::Millisecond => ticks.saturating_mul(1000),
        TimeUnit::Microsecond => ticks,
        TimeUnit::Nanosecond if ticks % 1000 == 0 => ticks / 1000,
        // Python's own times end at microseconds.
        TimeUnit::Nanosecond => {
            let Ok(pandas) = py.import("pandas") else {
                return py.import("numpy")?.call_method1("datetime64", (ticks, "ns"));
            };
            return pandas
                .call_method1("Timestamp", (ticks,))?
                .call_method1("tz_localize", (has_zone.then_some("UTC"),));
        }
    };
    let moment = since_1970(py, "datetime", microseconds)?;
    if !has_zone {
        return Ok(moment);
    }
    let datetime = py.import("datetime")?;
    let utc = datetime.getattr("timezone")?.getattr("utc")?;
    datetime.getattr("datetime")?.call_method1("combine", (&moment, moment.call_method0("time")?, utc))
}
