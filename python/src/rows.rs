//! What `batch` returns.

use std::sync::Arc;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{
    ArrayRef, Float64Array, Int64Array, LargeStringArray, RecordBatch, RecordBatchIterator, UInt64Array,
};
use arrow_schema::DataType;
use hexfloor::internal::{Column, ValueKind};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyIterator, PyList, PyString, PyType};

use crate::errors::arrow_error;
use crate::frames::CAPSULE_NAME;
use crate::ids::Ids;

/// A list of dicts that is also an Arrow stream, as `polars.DataFrame` and `pyarrow.table` take it.
///
/// It does what a list does. It is no subclass of one, since both would then ignore the stream. Where only a real list
/// will do, as for `json.dumps`, take `list(rows)`.
#[pyclass(frozen, sequence, module = "hexfloor")]
pub struct Rows {
    pub list: Py<PyList>,
    pub columns: Vec<Column>,
    /// For each key of a data frame, the values that its floors have. Those from a file are texts, and need no entry.
    pub ids: Vec<Ids>,
}

impl Rows {
    fn array(&self, py: Python<'_>, column: &Column) -> PyResult<ArrayRef> {
        let key = PyString::intern(py, &column.name);
        let ids = self.ids.get(column.key.unwrap_or(0));
        let values = self.list.bind(py).iter().map(|row| row.get_item(&key));
        // Looking ids up takes longer than all other columns do, and the commonest type needs none of it.
        let has_whole_ids = ids.is_some_and(|ids| *ids.array.data_type() == DataType::Int64);
        let kind = if column.kind == ValueKind::Id && has_whole_ids { ValueKind::Whole } else { column.kind };
        Ok(match (kind, ids) {
            (ValueKind::Whole, _) => {
                Arc::new(values.map(|value| value?.extract::<Option<i64>>()).collect::<PyResult<Int64Array>>()?)
            }
            (ValueKind::Seconds, _) => {
                Arc::new(values.map(|value| value?.extract::<Option<f64>>()).collect::<PyResult<Float64Array>>()?)
            }
            (ValueKind::Id, Some(ids)) => {
                // The rows may have been sorted or thinned out since.
                let floors = PyDict::new(py);
                ids.objects.iter().enumerate().try_for_each(|(floor, id)| floors.set_item(id, floor))?;
                let floor =
                    |id: PyResult<Bound<'_, PyAny>>| floors.get_item(id?)?.map(|it| it.extract::<u64>()).transpose();
                let floors = values.map(floor).collect::<PyResult<UInt64Array>>()?;
                arrow_select::take::take(&ids.array, &floors, None).map_err(arrow_error)?
            }
            (ValueKind::Id | ValueKind::Text, _) => {
                let text =
                    |value: Bound<'_, PyAny>| Some(value.cast::<PyString>().ok()?.to_string_lossy().into_owned());
                Arc::new(values.map(|value| value.map(text)).collect::<PyResult<LargeStringArray>>()?)
            }
        })
    }
}

#[pymethods]
impl Rows {
    /// Whole numbers have the type int64, with nulls, and a frame's ids have their own.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // Arrow lets a producer leave any casting to its reader.
        drop(requested_schema);
        let arrays = self.columns.iter().map(|column| Ok((&*column.name, self.array(py, column)?, true)));
        let table =
            RecordBatch::try_from_iter_with_nullable(arrays.collect::<PyResult<Vec<_>>>()?).map_err(arrow_error)?;
        let schema = table.schema();
        let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(table)], schema)));
        PyCapsule::new_with_value(py, stream, CAPSULE_NAME)
    }

    fn __len__(&self, py: Python<'_>) -> usize {
        self.list.bind(py).len()
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.list.bind(index.py()).as_any().get_item(index)
    }

    fn __setitem__(&self, index: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        self.list.bind(index.py()).as_any().set_item(index, value)
    }

    fn __delitem__(&self, index: &Bound<'_, PyAny>) -> PyResult<()> {
        self.list.bind(index.py()).as_any().del_item(index)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.list.bind(py).try_iter()
    }

    fn __getattr__<'py>(&self, name: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
        self.list.bind(name.py()).getattr(name)
    }

    fn __mul__<'py>(&self, times: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.list.bind(times.py()).mul(times)
    }

    fn __rmul__<'py>(&self, times: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.__mul__(times)
    }

    fn __iadd__(&self, other: &Bound<'_, PyAny>) -> PyResult<()> {
        let list = self.list.bind(other.py());
        // `rows += rows` would else never come to their end.
        list.call_method1("extend", (other.py().get_type::<PyList>().call1((other,))?,)).map(drop)
    }

    fn __eq__(&self, other: &Bound<'_, PyAny>) -> PyResult<bool> {
        other.eq(&self.list)
    }

    fn __add__<'py>(&self, other: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.list.bind(other.py()).add(other)
    }

    fn __radd__<'py>(&self, other: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        other.add(&self.list)
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        self.list.bind(py).repr()
    }

    /// A pickle or a copy is a plain list.
    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Py<PyList>,)) {
        (py.get_type::<PyList>(), (self.list.clone_ref(py),))
    }
}
