//! A data frame's columns as a table's.

use hexfloor::{Cell, DataFrame, Floor, Options};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PySlice, PyString};

use crate::arrays::whole_numbers;
use crate::errors::raised;
use crate::interrupt::detached;

type NameAndValues<'py> = (String, Bound<'py, PyAny>);

enum Column {
    Whole(Vec<i64>),
    /// A missing value is empty.
    Text(Vec<String>),
    /// Its cells do not matter.
    Unread,
}

impl Column {
    fn of(values: &Bound<'_, PyAny>) -> PyResult<Column> {
        if let Ok(numbers) = whole_numbers(values).and_then(|array| array.extract::<PyReadonlyArray1<i64>>()) {
            return Ok(Column::Whole(numbers.as_array().to_vec()));
        }
        // numpy would make floats of whole numbers beside a missing one.
        let values = if values.hasattr("to_pylist")? { &values.call_method0("to_pylist")? } else { values };
        values.try_iter()?.map(|value| text_of(&value?)).collect::<PyResult<_>>().map(Column::Text)
    }

    fn cell(&self, row: usize) -> Cell<'_> {
        match self {
            Column::Whole(numbers) => Cell::Whole(numbers[row]),
            Column::Text(texts) => Cell::Text(texts[row].as_bytes()),
            Column::Unread => Cell::Text(b""),
        }
    }
}

fn text_of(value: &Bound<'_, PyAny>) -> PyResult<String> {
    // NaN differs from itself, and pandas's NA refuses to say whether it does.
    let is_missing = value.is_none() || !value.hasattr("__len__")? && value.ne(value).unwrap_or(true);
    Ok(if is_missing { String::new() } else { value.str()?.to_string_lossy().into_owned() })
}

/// The name and the values of each column, and before them those of pandas's index. `None` for what is no frame.
fn columns_of<'py>(frame: &Bound<'py, PyAny>) -> PyResult<Option<Vec<NameAndValues<'py>>>> {
    // pyarrow's `columns` are the values.
    let Some(labels) = frame.getattr_opt("column_names")?.or(frame.getattr_opt("columns")?) else { return Ok(None) };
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

/// The floor that the rows of `frame` flip, if it is a data frame.
pub fn floor_of(frame: &Bound<'_, PyAny>, options: &Options) -> PyResult<Option<Floor>> {
    let Some(columns) = columns_of(frame)? else { return Ok(None) };
    let (names, values): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let table = DataFrame::new(names, options).map_err(raised)?;
    let read = |(place, values)| if table.reads(place) { Column::of(values) } else { Ok(Column::Unread) };
    let columns = values.iter().enumerate().map(read).collect::<PyResult<Vec<_>>>()?;
    let rows = values[0].len()?;
    detached(frame.py(), || table.floor(rows, |row, column| columns[column].cell(row))).map(Some)
}
