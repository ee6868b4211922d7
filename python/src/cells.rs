//! The values of an Arrow array, as a table's cells.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, downcast_integer_array};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType};
use hexfloor::internal::Cell;

pub enum Value<'a> {
    Plain(Cell<'a>),
    /// The value's text, as a CSV file would have it.
    Spelt(String),
    /// The text of a [`Cell::Rounded`].
    Rounded(String),
}

impl Value<'_> {
    pub const MISSING: Value<'static> = Value::Plain(Cell::Text(b""));

    pub fn cell(&self) -> Cell<'_> {
        match self {
            Value::Plain(cell) => *cell,
            Value::Spelt(text) => Cell::Text(text.as_bytes()),
            Value::Rounded(text) => Cell::Rounded(text.as_bytes()),
        }
    }
}

/// Gives the value of a row.
pub type Values<'a> = Box<dyn Fn(usize) -> Value<'a> + 'a>;

pub fn values(array: &dyn Array) -> Result<Values<'_>, ArrowError> {
    let present = present_values(array)?;
    Ok(match array.logical_nulls() {
        Some(nulls) => Box::new(move |row| if nulls.is_null(row) { Value::MISSING } else { present(row) }),
        None => present,
    })
}

/// Whether a float with so many binary `digits` is too large to tell neighbouring whole numbers apart.
pub fn may_be_rounded(number: f64, digits: u32) -> bool {
    number.abs() >= 2f64.powi(digits as i32)
}

fn present_values<'a>(array: &'a dyn Array) -> Result<Values<'a>, ArrowError> {
    fn bytes<'a>(at: impl Fn(usize) -> &'a [u8] + 'a) -> Values<'a> {
        Box::new(move |row| Value::Plain(Cell::Text(at(row))))
    }
    fn floats<'a, T: ArrowPrimitiveType<Native: Into<f64>>>(array: &'a dyn Array, digits: u32) -> Values<'a> {
        let array = array.as_primitive::<T>();
        Box::new(move |row| match array.value(row).into() {
            number if number.is_nan() => Value::MISSING,
            number if may_be_rounded(number, digits) => Value::Rounded(number.to_string()),
            number if number.fract() == 0.0 => whole(number as i128),
            number => Value::Spelt(number.to_string()),
        })
    }
    macro_rules! texts {
        ($array:expr) => {{
            let array = $array;
            bytes(|row| array.value(row).as_ref())
        }};
    }
    const FORMAT: FormatOptions<'static> = FormatOptions::new();
    Ok(match array.data_type() {
        DataType::Utf8 => texts!(array.as_string::<i32>()),
        DataType::LargeUtf8 => texts!(array.as_string::<i64>()),
        DataType::Utf8View => texts!(array.as_string_view()),
        DataType::Binary => texts!(array.as_binary::<i32>()),
        DataType::LargeBinary => texts!(array.as_binary::<i64>()),
        DataType::BinaryView => texts!(array.as_binary_view()),
        DataType::Float16 => floats::<Float16Type>(array, 11),
        DataType::Float32 => floats::<Float32Type>(array, f32::MANTISSA_DIGITS),
        DataType::Float64 => floats::<Float64Type>(array, f64::MANTISSA_DIGITS),
        DataType::Dictionary(..) if !array.as_any_dictionary().values().is_empty() => {
            let keys = array.as_any_dictionary().normalized_keys();
            let words = values(array.as_any_dictionary().values())?;
            Box::new(move |row| words(keys[row]))
        }
        kind if kind.is_integer() => downcast_integer_array!(
            array => Box::new(|row| whole(array.value(row).into())),
            _ => unreachable!("it holds integers"),
        ),
        _ => {
            let formatter = ArrayFormatter::try_new(array, &FORMAT)?;
            Box::new(move |row| Value::Spelt(formatter.value(row).to_string()))
        }
    })
}

fn whole(number: i128) -> Value<'static> {
    number.try_into().map_or_else(|_| Value::Spelt(number.to_string()), |number| Value::Plain(Cell::Whole(number)))
}
