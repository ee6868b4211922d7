//! The values of an Arrow array, as a table's cells and as Python's objects.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, downcast_integer_array, downcast_temporal_array};
use arrow_schema::{DataType, TimeUnit};
use hexfloor::Cell;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

pub enum Value<'a> {
    Plain(Cell<'a>),
    /// As a CSV file would have it.
    Spelt(String),
}

impl Value<'_> {
    pub const MISSING: Value<'static> = Value::Plain(Cell::Text(b""));

    pub fn cell(&self) -> Cell<'_> {
        match self {
            Value::Plain(cell) => *cell,
            Value::Spelt(text) => Cell::Text(text.as_bytes()),
        }
    }
}

/// It is given a row.
pub type Values<'a> = Box<dyn Fn(usize) -> Value<'a> + 'a>;

pub fn values(array: &dyn Array) -> Values<'_> {
    let present = present_values(array);
    match array.logical_nulls() {
        Some(nulls) => Box::new(move |row| if nulls.is_null(row) { Value::MISSING } else { present(row) }),
        None => present,
    }
}

fn present_values<'a>(array: &'a dyn Array) -> Values<'a> {
    fn bytes<'a>(at: impl Fn(usize) -> &'a [u8] + 'a) -> Values<'a> {
        Box::new(move |row| Value::Plain(Cell::Text(at(row))))
    }
    fn floats<'a, T: ArrowPrimitiveType<Native: Into<f64>>>(array: &'a dyn Array) -> Values<'a> {
        let array = array.as_primitive::<T>();
        Box::new(|row| match array.value(row).into() {
            number if number.is_nan() => Value::MISSING,
            number if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => whole(number as i128),
            number => Value::Spelt(number.to_string()),
        })
    }
    macro_rules! texts {
        ($array:expr) => {{
            let array = $array;
            bytes(|row| array.value(row).as_ref())
        }};
    }
    match array.data_type() {
        DataType::Utf8 => texts!(array.as_string::<i32>()),
        DataType::LargeUtf8 => texts!(array.as_string::<i64>()),
        DataType::Utf8View => texts!(array.as_string_view()),
        DataType::Binary => texts!(array.as_binary::<i32>()),
        DataType::LargeBinary => texts!(array.as_binary::<i64>()),
        DataType::BinaryView => texts!(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => Box::new(|row| {
            Value::Spelt(array.as_fixed_size_binary().value(row).iter().map(|byte| format!("{byte:02x}")).collect())
        }),
        DataType::Float16 => floats::<Float16Type>(array),
        DataType::Float32 => floats::<Float32Type>(array),
        DataType::Float64 => floats::<Float64Type>(array),
        DataType::Boolean => Box::new(|row| Value::Spelt(array.as_boolean().value(row).to_string())),
        DataType::Decimal128(..) => {
            Box::new(|row| Value::Spelt(array.as_primitive::<Decimal128Type>().value_as_string(row)))
        }
        DataType::Dictionary(..) if !array.as_any_dictionary().values().is_empty() => {
            let keys = array.as_any_dictionary().normalized_keys();
            let words = values(array.as_any_dictionary().values());
            Box::new(move |row| words(keys[row]))
        }
        kind if kind.is_integer() => downcast_integer_array!(
            array => Box::new(|row| whole(array.value(row).into())),
            _ => unreachable!("it holds integers"),
        ),
        // A time is no coordinate, so its ticks get a unit.
        kind => downcast_temporal_array!(
            array => Box::new(|row| Value::Spelt(format!("{} ticks", array.value(row)))),
            _ => Box::new(move |_| Value::Spelt(format!("<{kind}>"))),
        ),
    }
}

fn whole(number: i128) -> Value<'static> {
    number.try_into().map_or_else(|_| Value::Spelt(number.to_string()), |number| Value::Plain(Cell::Whole(number)))
}

/// Whether [`values`] tells any two values of this kind apart.
pub fn can_be_id(kind: &DataType) -> bool {
    use DataType::*;
    match kind {
        Dictionary(_, values) => can_be_id(values),
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | FixedSizeBinary(_) | Boolean | Null => true,
        Decimal128(..) => true,
        Interval(_) | Duration(_) => false,
        kind => kind.is_integer() || kind.is_floating() || kind.is_temporal(),
    }
}

/// For an array of ids, none of which is missing.
pub fn object<'py>(py: Python<'py>, array: &dyn Array, row: usize) -> PyResult<Bound<'py, PyAny>> {
    let datetime = || py.import("datetime");
    let since_1970 = |class: &str, microseconds: i64| {
        let start = datetime()?.call_method1(class, (1970, 1, 1))?;
        start.add(datetime()?.call_method1("timedelta", (0, 0, microseconds))?)
    };
    match array.data_type() {
        DataType::Dictionary(..) => {
            let one = array.slice(row, 1);
            object(py, one.as_any_dictionary().values(), one.as_any_dictionary().normalized_keys()[0])
        }
        DataType::Boolean => array.as_boolean().value(row).into_bound_py_any(py),
        DataType::UInt64 => array.as_primitive::<UInt64Type>().value(row).into_bound_py_any(py),
        DataType::FixedSizeBinary(_) => array.as_fixed_size_binary().value(row).into_bound_py_any(py),
        DataType::Date32 => {
            since_1970("date", i64::from(array.as_primitive::<Date32Type>().value(row)).saturating_mul(86_400_000_000))
        }
        DataType::Timestamp(unit, zone) => {
            let ticks = array.to_data().buffer::<i64>(0)[row];
            let moment = since_1970(
                "datetime",
                match unit {
                    TimeUnit::Second => ticks.saturating_mul(1_000_000),
                    TimeUnit::Millisecond => ticks.saturating_mul(1000),
                    TimeUnit::Microsecond => ticks,
                    TimeUnit::Nanosecond => ticks / 1000,
                },
            )?;
            let Some(_) = zone else { return Ok(moment) };
            let utc = datetime()?.getattr("timezone")?.getattr("utc")?;
            datetime()?.getattr("datetime")?.call_method1("combine", (&moment, moment.call_method0("time")?, utc))
        }
        kind => {
            let plain = match present_values(array)(row).cell() {
                Cell::Whole(number) => number.into_bound_py_any(py),
                Cell::Text(bytes)
                    if matches!(kind, DataType::Binary | DataType::LargeBinary | DataType::BinaryView) =>
                {
                    bytes.into_bound_py_any(py)
                }
                Cell::Text(bytes) => String::from_utf8_lossy(bytes).into_bound_py_any(py),
            }?;
            match kind {
                DataType::Decimal128(..) => py.import("decimal")?.call_method1("Decimal", (plain,)),
                _ if kind.is_floating() => py.import("builtins")?.call_method1("float", (plain,)),
                _ => Ok(plain),
            }
        }
    }
}
