//! Data frames, Arrow streams and mappings of columns, as tables.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{Array, ArrayRef, Int64Array, LargeStringArray, NullArray, RecordBatchReader};
use hexfloor::Options;
use hexfloor::internal::{Cell, DataFrame};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyList, PyMapping, PySlice, PyString};

use crate::arrays::{is_masked, is_rounded, whole_numbers};
use crate::cells::{self, Value, Values};
use crate::errors::{arrow_error, raised};
use crate::ids::{self, Ids};
use crate::interrupt::detached;

pub const STREAM: &str = "__arrow_c_stream__";
pub const CAPSULE_NAME: &std::ffi::CStr = c"arrow_array_stream";

type NameAndValues<'py> = (String, Bound<'py, PyAny>);

/// A frame, with all its rows read.
pub struct Frame {
    pub table: DataFrame,
    /// For each key that the frame is grouped by, the values that its floors have.
    pub ids: Vec<Ids>,
}

/// Some rows of one column.
struct Column {
    array: ArrayRef,
    /// The rows whose texts stand for floats that may have been rounded.
    rounded: BTreeSet<usize>,
}

impl From<ArrayRef> for Column {
    fn from(array: ArrayRef) -> Column {
        Column { array, rounded: BTreeSet::new() }
    }
}

impl Column {
    fn values(&self) -> PyResult<Values<'_>> {
        let values = cells::values(&self.array).map_err(arrow_error)?;
        if self.rounded.is_empty() {
            return Ok(values);
        }
        Ok(Box::new(move |row| match values(row) {
            Value::Plain(Cell::Text(text)) if self.rounded.contains(&row) => Value::Plain(Cell::Rounded(text)),
            value => value,
        }))
    }
}

impl Frame {
    /// Returns `None` if the object is not a data frame, as for a single series.
    pub fn read(frame: &Bound<'_, PyAny>, keys: &[String], options: &Options) -> PyResult<Option<Frame>> {
        if frame.get_type().name()? == "LazyFrame" {
            return Err(PyTypeError::new_err("a LazyFrame has no rows yet; pass `frame.collect()`"));
        }
        let is_series = frame.hasattr("dtype")? && !frame.hasattr("columns")? || frame.hasattr("chunks")?;
        let table_of = |names: Vec<String>| DataFrame::new(names, keys, options).map_err(raised);
        if frame.hasattr(STREAM)? && !frame.hasattr("iloc")? && !is_series {
            let stream = stream_of(frame)?;
            let table = table_of(stream.schema().fields().iter().map(|field| field.name().clone()).collect())?;
            return Frame::of_stream(frame.py(), table, stream).map(Some);
        }
        let Some(columns) = columns_of(frame)?.filter(|_| !is_series) else { return Ok(None) };
        let (names, values): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let mut table = table_of(names)?;
        // pandas has a stream only with pyarrow, and only if no column mixes types.
        if frame.hasattr("iloc")?
            && let Ok(stream) = pandas_stream(frame, &values)
        {
            return Frame::of_stream(frame.py(), table, stream).map(Some);
        }
        let rows = values[0].len()?;
        let array = |(place, values): (usize, &Bound<'_, PyAny>)| match values.len()? {
            length if length != rows || values.is_instance_of::<PyString>() => {
                Err(PyValueError::new_err("each column needs one value for each row"))
            }
            _ if table.reads(place) => column_of(values),
            _ => Ok(Column::from(Arc::new(NullArray::new(rows)) as ArrayRef)),
        };
        let columns = values.iter().enumerate().map(array).collect::<PyResult<Vec<_>>>()?;
        let first_rows = add_rows(frame.py(), &mut table, &columns)?;
        let ids_in = |place: usize| Ids::of_objects(frame.py(), objects_at(&values[place], &first_rows)?);
        Ok(Some(Frame { ids: table.key_columns().into_iter().map(ids_in).collect::<PyResult<_>>()?, table }))
    }

    fn of_stream(py: Python<'_>, mut table: DataFrame, mut stream: RecordBatchStreamReader) -> PyResult<Frame> {
        let key_columns = table.key_columns();
        let kinds: Vec<_> = key_columns.iter().map(|&place| stream.schema().field(place).data_type().clone()).collect();
        if let Some(kind) = kinds.iter().find(|kind| !ids::can_be_id(kind)) {
            return Err(PyTypeError::new_err(format!("values of the type {kind} cannot name floors")));
        }
        let mut id_pieces = vec![Vec::new(); key_columns.len()];
        // A producer's own threads may need the GIL to make the next piece.
        while let Some(piece) = py.detach(|| stream.next()).transpose().map_err(arrow_error)? {
            let columns: Vec<Column> = piece.columns().iter().cloned().map(Column::from).collect();
            let first_rows = add_rows(py, &mut table, &columns)?;
            for (&place, pieces) in key_columns.iter().zip(&mut id_pieces) {
                pieces.push(ids::pick(piece.column(place), &first_rows).map_err(arrow_error)?);
            }
        }
        let with_rows = id_pieces.iter().zip(&kinds).filter(|(pieces, _)| !pieces.is_empty());
        let ids = with_rows.map(|(pieces, kind)| Ids::of_arrays(py, pieces, kind)).collect::<PyResult<_>>()?;
        Ok(Frame { table, ids })
    }
}

/// Returns the rows that are the first of their floors.
fn add_rows(py: Python<'_>, table: &mut DataFrame, columns: &[Column]) -> PyResult<Vec<usize>> {
    let add = || {
        let read = (0..columns.len()).filter(|&place| table.reads(place));
        let read = match read.map(|place| Ok((place, columns[place].values()?))).collect::<PyResult<Vec<_>>>() {
            Ok(read) => read,
            Err(error) => return Ok(Err(error)),
        };
        let mut cells: Vec<Value<'_>> = columns.iter().map(|_| Value::MISSING).collect();
        let mut first_rows = Vec::new();
        for row in 0..columns[0].array.len() {
            for (place, values) in &read {
                cells[*place] = values(row);
            }
            if table.add_row(|place| cells[place].cell())? {
                first_rows.push(row);
            }
        }
        Ok(Ok(first_rows))
    };
    detached(py, add)?
}

/// The objects in these `rows` of a mapping's column, with Python's own numbers in place of numpy's.
fn objects_at<'py>(values: &Bound<'py, PyAny>, rows: &[usize]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let numpy = values.py().import("numpy")?;
    let values = match values.is_instance(&numpy.getattr("ndarray")?)? {
        true => values.clone(),
        false => values.py().get_type::<PyList>().call1((as_objects(values)?,))?,
    };
    let scalar = numpy.getattr("generic")?;
    let time = numpy.getattr("datetime64")?;
    let object = |&row: &usize| {
        let value = values.get_item(row)?;
        // A time in nanoseconds would turn into a number.
        if value.is_instance(&scalar)? && !value.is_instance(&time)? { value.call_method0("item") } else { Ok(value) }
    };
    rows.iter().map(object).collect()
}

/// pyarrow's arrays give scalars of their own, and numpy would make floats of whole numbers beside a missing one.
fn as_objects<'py>(values: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    if values.hasattr("to_pylist")? { values.call_method0("to_pylist") } else { Ok(values.clone()) }
}

fn stream_of(frame: &Bound<'_, PyAny>) -> PyResult<RecordBatchStreamReader> {
    let capsule = frame.call_method0(STREAM)?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(CAPSULE_NAME))?.cast::<FFI_ArrowArrayStream>();
    // SAFETY: by Arrow's interface, a capsule of this name holds a stream, which its reader may move out.
    unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr()) }.map_err(arrow_error)
}

/// An Arrow stream of just these columns. pandas's own stream would move or drop the index.
fn pandas_stream(frame: &Bound<'_, PyAny>, columns: &[Bound<'_, PyAny>]) -> PyResult<RecordBatchStreamReader> {
    let by_place = PyDict::new(frame.py());
    for (place, values) in columns.iter().enumerate() {
        by_place.set_item(place.to_string(), values.getattr("array")?)?;
    }
    let without_copy = PyDict::new(frame.py());
    without_copy.set_item("copy", false)?;
    stream_of(&frame.py().import("pandas")?.getattr("DataFrame")?.call((by_place,), Some(&without_copy))?)
}

fn column_of(values: &Bound<'_, PyAny>) -> PyResult<Column> {
    // numpy would make numbers of some texts, and a vast array of the longest.
    let has_texts = values.try_iter()?.next().transpose()?.is_some_and(|first| first.is_instance_of::<PyString>());
    if !has_texts
        && !is_masked(values)?
        && let Ok(numbers) = whole_numbers(values).and_then(|array| array.extract::<PyReadonlyArray1<i64>>())
    {
        return Ok(
            Column::from(Arc::new(Int64Array::from_iter_values(numbers.as_array().iter().copied())) as ArrayRef),
        );
    }
    let masked = values.py().import("numpy.ma")?.getattr("masked")?;
    let mut rounded = BTreeSet::new();
    let text = |(row, value): (usize, PyResult<Bound<'_, PyAny>>)| {
        let value = value?;
        rounded.extend(is_rounded(&value)?.then_some(row));
        (!value.is(&masked)).then(|| text_of(&value)).transpose()
    };
    let texts = as_objects(values)?.try_iter()?.enumerate().map(text).collect::<PyResult<LargeStringArray>>()?;
    Ok(Column { array: Arc::new(texts), rounded })
}

fn text_of(value: &Bound<'_, PyAny>) -> PyResult<String> {
    // NaN differs from itself, and pandas's NA refuses to say whether it does.
    let is_missing = value.is_none()
        || !value.is_instance_of::<PyString>() && !value.hasattr("__len__")? && value.ne(value).unwrap_or(true);
    Ok(if is_missing { String::new() } else { value.str()?.to_string_lossy().into_owned() })
}

/// The name and the values of each column, and before them those of pandas's index. `None` for what has no columns.
fn columns_of<'py>(frame: &Bound<'py, PyAny>) -> PyResult<Option<Vec<NameAndValues<'py>>>> {
    let labels = match frame.cast::<PyMapping>() {
        Ok(mapping) => Some(mapping.keys()?.into_any()),
        // pyarrow's `columns` are the values.
        Err(_) => frame.getattr_opt("column_names")?.or(frame.getattr_opt("columns")?),
    };
    let Some(labels) = labels else { return Ok(None) };
    let labels = labels.try_iter()?.collect::<PyResult<Vec<_>>>()?;
    let by_place = frame.getattr_opt("iloc")?;
    let mut columns = Vec::new();
    if by_place.is_some() {
        let index = frame.getattr("index")?;
        for (level, name) in index.getattr("names")?.try_iter()?.enumerate() {
            columns.push((text_of(&name?)?, index.call_method1("get_level_values", (level,))?));
        }
    }
    // pandas numbers the columns of an N x 2 array.
    let is_numbered =
        |place: usize| !labels[place].is_instance_of::<PyString>() && labels[place].eq(place).unwrap_or(false);
    let is_bare = labels.len() == 2 && is_numbered(0) && is_numbered(1);
    for (place, label) in labels.iter().enumerate() {
        let values = match &by_place {
            Some(by_place) => by_place.get_item((PySlice::full(frame.py()), place))?,
            None => frame.get_item(label)?,
        };
        columns.push((if is_bare { ["q", "r"][place].to_owned() } else { text_of(label)? }, values));
    }
    Ok(Some(columns))
}
