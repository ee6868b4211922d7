//! Data frames, Arrow streams and mappings of columns, as tables.

use std::sync::Arc;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{Array, ArrayRef, Int64Array, LargeStringArray, NullArray, RecordBatchReader, make_array};
use arrow_data::transform::MutableArrayData;
use arrow_schema::ArrowError;
use hexfloor::{DataFrame, Options};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyMapping, PySlice, PyString};

use crate::arrays::whole_numbers;
use crate::cells::{self, Value};
use crate::errors::raised;
use crate::interrupt::detached;

pub const STREAM: &str = "__arrow_c_stream__";
pub const CAPSULE_NAME: &std::ffi::CStr = c"arrow_array_stream";

type NameAndValues<'py> = (String, Bound<'py, PyAny>);

/// A frame, with all its rows read.
pub struct Frame {
    pub table: DataFrame,
    /// That of each floor, if it is grouped.
    pub ids: Option<ArrayRef>,
}

pub fn arrow_error(error: ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}

impl Frame {
    /// `None` for what is no frame. A series of values is none.
    pub fn read(frame: &Bound<'_, PyAny>, group_by: Option<&str>, options: &Options) -> PyResult<Option<Frame>> {
        let is_series = frame.hasattr("dtype")? && !frame.hasattr("columns")? || frame.hasattr("chunks")?;
        let table_of = |names: Vec<String>| DataFrame::new(names, group_by, options).map_err(raised);
        if frame.hasattr(STREAM)? && !frame.hasattr("iloc")? && !is_series {
            let stream = stream_of(frame)?;
            let table = table_of(stream.schema().fields().iter().map(|field| field.name().clone()).collect())?;
            return Frame::of_stream(frame.py(), table, stream).map(Some);
        }
        let Some(columns) = columns_of(frame)?.filter(|_| !is_series) else { return Ok(None) };
        let (names, values): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let table = table_of(names)?;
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
            _ if table.reads(place) => array_of(values),
            _ => Ok(Arc::new(NullArray::new(rows)) as ArrayRef),
        };
        let arrays = values.iter().enumerate().map(array).collect::<PyResult<_>>()?;
        Frame::of_pieces(frame.py(), table, [Ok(arrays)].into_iter()).map(Some)
    }

    fn of_stream(py: Python<'_>, table: DataFrame, stream: RecordBatchStreamReader) -> PyResult<Frame> {
        Frame::of_pieces(py, table, stream.map(|piece| Ok(piece.map_err(arrow_error)?.columns().to_vec())))
    }

    /// Each piece has some rows of all columns.
    fn of_pieces(
        py: Python<'_>,
        mut table: DataFrame,
        mut pieces: impl Iterator<Item = PyResult<Vec<ArrayRef>>> + Send,
    ) -> PyResult<Frame> {
        let mut id_columns = Vec::new();
        let mut first_rows = Vec::new();
        // A producer's own threads may need the GIL to make the next piece.
        while let Some(columns) = py.detach(|| pieces.next()).transpose()? {
            let id_column = table.id_column().map(|place| columns[place].clone());
            if let Some(kind) = id_column.as_ref().map(Array::data_type).filter(|kind| !cells::can_be_id(kind)) {
                return Err(PyTypeError::new_err(format!("values of the type {kind} cannot name floors")));
            }
            let found = detached(py, || add_rows(&mut table, &columns))?;
            first_rows.extend(found.into_iter().map(|row| (id_columns.len(), Some(row))));
            id_columns.extend(id_column);
        }
        Ok(Frame {
            table,
            ids: (!id_columns.is_empty()).then(|| gather(&id_columns, first_rows.into_iter())).transpose()?,
        })
    }
}

/// Returns those that are the first of their floors.
fn add_rows(table: &mut DataFrame, columns: &[ArrayRef]) -> Result<Vec<usize>, hexfloor::Error> {
    let read = (0..columns.len()).filter(|&place| table.reads(place));
    let read: Vec<_> = read.map(|place| (place, cells::values(&columns[place]))).collect();
    let mut cells: Vec<Value<'_>> = columns.iter().map(|_| Value::MISSING).collect();
    let mut first_rows = Vec::new();
    for row in 0..columns[0].len() {
        for (place, values) in &read {
            cells[*place] = values(row);
        }
        if table.add_row(|place| cells[place].cell())? {
            first_rows.push(row);
        }
    }
    Ok(first_rows)
}

/// The values at these places: one of the `arrays`, and a row of it or `None` for a null.
pub fn gather(arrays: &[ArrayRef], places: impl Iterator<Item = (usize, Option<usize>)>) -> PyResult<ArrayRef> {
    let data: Vec<_> = arrays.iter().map(Array::to_data).collect();
    let mut gathered = MutableArrayData::new(data.iter().collect(), true, 0);
    for (array, row) in places {
        match row {
            Some(row) => gathered.try_extend(array, row, row + 1),
            None => gathered.try_extend_nulls(1),
        }
        .map_err(arrow_error)?;
    }
    Ok(make_array(gathered.freeze()))
}

fn stream_of(frame: &Bound<'_, PyAny>) -> PyResult<RecordBatchStreamReader> {
    let capsule = frame.call_method0(STREAM)?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(CAPSULE_NAME))?.cast::<FFI_ArrowArrayStream>();
    // SAFETY: by Arrow's interface, a capsule of this name holds a stream, which its reader may move out.
    unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr()) }.map_err(arrow_error)
}

/// Of just these columns, since pandas's own stream moves or drops an index.
fn pandas_stream(frame: &Bound<'_, PyAny>, columns: &[Bound<'_, PyAny>]) -> PyResult<RecordBatchStreamReader> {
    let by_place = PyDict::new(frame.py());
    for (place, values) in columns.iter().enumerate() {
        by_place.set_item(place.to_string(), values.getattr("array")?)?;
    }
    let without_copy = PyDict::new(frame.py());
    without_copy.set_item("copy", false)?;
    stream_of(&frame.py().import("pandas")?.getattr("DataFrame")?.call((by_place,), Some(&without_copy))?)
}

fn array_of(values: &Bound<'_, PyAny>) -> PyResult<ArrayRef> {
    // numpy would make numbers of some texts, and a vast array of the longest.
    let has_texts = values.try_iter()?.next().transpose()?.is_some_and(|first| first.is_instance_of::<PyString>());
    if !has_texts && let Ok(numbers) = whole_numbers(values).and_then(|array| array.extract::<PyReadonlyArray1<i64>>())
    {
        return Ok(Arc::new(Int64Array::from_iter_values(numbers.as_array().iter().copied())));
    }
    // numpy would make floats of whole numbers beside a missing one.
    let values = if values.hasattr("to_pylist")? { &values.call_method0("to_pylist")? } else { values };
    let texts = values.try_iter()?.map(|value| text_of(&value?).map(Some));
    Ok(Arc::new(texts.collect::<PyResult<LargeStringArray>>()?))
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
