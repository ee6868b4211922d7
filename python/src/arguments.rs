//! Converts Python's arguments to hexfloor's types.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use hexfloor::{Days, Hex, Options};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyFloat, PyRange, PyRangeMethods, PyString};

use crate::errors::{raised, warn};
use crate::interrupt;

/// A large float with at most this many significant digits was typed that way, as in `1e18`. A rounded one has more.
const FEW_DIGITS: usize = 9;

/// For the docstring of each call that takes [`options`]. Its `text_signature` names them too.
macro_rules! options_help {
    () => {
        r#"rule
    In Golly's notation, such as "B2/S12H" or "B2/S12H:T256,256". By default the input's own.
ignore_columns
    The columns of a table to pass over, which could else change its count: a name or several. "*" stands for all,
    and a column without a name goes by its number, counted from 1.
threads
    The most threads to use. By default one for each CPU.
memory_limit
    The most bytes for the floor, or a text such as "4GiB". By default what the process can have.
kernel
    "auto", "avx512", "avx2", "neon" or "portable"; or "gpu", in a package that was built with that feature.
gpu
    The adapter for that kernel, by a part of its name, its index or its bus id. By default the most capable.
ignore_forecast
    Go on even if the floor's measured growth will not fit in memory."#
    };
}

pub(crate) use options_help;

pub fn options(keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Options> {
    let mut options = Options::default();
    options.cancel = interrupt::cancel();
    for (key, value) in keywords.into_iter().flatten() {
        match key.extract()? {
            "rule" | "ignore_columns" | "threads" | "memory_limit" | "kernel" | "gpu" if value.is_none() => {}
            "gpu" => {
                options.gpu = Some(value.extract().or_else(|_| whole(&value, "gpu").map(|index| index.to_string()))?)
            }
            "rule" => options.rule = Some(value.extract::<&str>()?.parse().map_err(raised)?),
            "ignore_columns" => options.ignore_columns = names(&value)?,
            "kernel" => options.kernel = value.extract::<&str>()?.parse().map_err(raised)?,
            "threads" => {
                let threads = NonZeroUsize::new(whole(&value, "threads")? as usize);
                options.threads = Some(threads.ok_or_else(|| PyValueError::new_err("threads must be at least 1"))?);
            }
            "memory_limit" => {
                options.memory_limit = Some(match value.extract::<&str>() {
                    Ok(text) => text
                        .parse::<bytesize::ByteSize>()
                        .map_err(|cause| PyValueError::new_err(format!("memory_limit: {cause}")))?
                        .as_u64(),
                    Err(_) => whole(&value, "memory_limit")?,
                });
            }
            "ignore_forecast" => options.ignore_forecast = value.is_truthy()?,
            other => return Err(PyTypeError::new_err(format!("got an unexpected keyword argument {other:?}"))),
        }
    }
    if let Some(keywords) = keywords
        && let Some(gpu) = options.chosen_gpu().map_err(raised)?.filter(|gpu| gpu.is_software)
    {
        let name = gpu.name;
        warn(
            keywords.py(),
            format_args!("the GPU \"{name}\" is a driver that runs on the CPU; \"auto\" is far faster"),
        )?;
    }
    Ok(options)
}

/// Column names, from a list or from a comma list as `--ignore-columns` takes it.
pub fn names(value: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    match value.extract::<&str>() {
        Ok(text) => Ok(text.split(',').map(str::to_owned).collect()),
        Err(_) => value.try_iter()?.map(|label| Ok(label?.str()?.to_string())).collect(),
    }
}

pub fn whole(value: &Bound<'_, PyAny>, name: &str) -> PyResult<u64> {
    value.extract().map_err(|error: PyErr| match error.is_instance_of::<PyOverflowError>(value.py()) {
        true => PyValueError::new_err(format!("{name} cannot be {value}")),
        false => error,
    })
}

/// A day or a number of days, which may be written as `1e3`.
pub fn day(value: &Bound<'_, PyAny>, name: &str) -> PyResult<u64> {
    let Ok(float) = value.cast::<PyFloat>() else { return whole(value, name) };
    if float.value().fract() != 0.0 {
        return Err(PyTypeError::new_err(format!("{name} must be a whole number, not {value}")));
    }
    // Past 2^53, a float may not be the number that was typed, unless that had few digits.
    let exact = value.call_method0("__int__")?;
    let is_as_typed = exact.str()?.to_str()?.trim_matches(['-', '0']).len() <= FEW_DIGITS;
    if float.value().abs() >= (1_u64 << f64::MANTISSA_DIGITS) as f64 && !is_as_typed {
        return Err(PyValueError::new_err(format!("{name} of {value} may have been rounded; give it as an int")));
    }
    whole(&exact, name)
}

/// A number, an iterable of them, or a text as `--days` takes it. They stay in the order given.
pub fn days(value: &Bound<'_, PyAny>) -> PyResult<Vec<u64>> {
    match days_or_max(value)? {
        (days, false) => Ok(days),
        (_, true) => Err(PyValueError::new_err("\"max\" is only for `Simulation.counts`; name a last day")),
    }
}

/// Reads days as [`days`] does, and also says whether they end in "max".
pub fn days_or_max(value: &Bound<'_, PyAny>) -> PyResult<(Vec<u64>, bool)> {
    if let Ok(text) = value.cast::<PyString>() {
        let days = text.to_str()?.parse::<Days>().map_err(raised)?;
        return Ok((days.iter().take(days.count() - usize::from(days.is_open())).collect(), days.is_open()));
    }
    let Ok(items) = value.try_iter() else { return Ok((vec![day(value, "a day")?], false)) };
    let mut days = Vec::new();
    // Taking one day more than the limit is enough to refuse an endless iterable.
    let mut items = items.take(Days::MAX_COUNT + 1).peekable();
    while let Some(item) = items.next().transpose()? {
        if items.peek().is_none() && item.extract::<&str>().is_ok_and(|text| text == "max") {
            return Ok((days, true));
        }
        days.push(day(&item, "a day")?);
    }
    Ok((days, false))
}

pub fn seconds(seconds: f64, name: &str) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|error| PyValueError::new_err(format!("{name}: {error}")))
}

/// A file's name may have a line end, but a text that has one and names no file is a tile list.
pub fn path(value: &Bound<'_, PyAny>) -> PyResult<PathBuf> {
    let path: PathBuf = value.extract()?;
    if path.as_os_str().as_encoded_bytes().iter().any(|byte| b"\r\n".contains(byte)) && !path.exists() {
        let cause = "this text has line ends, where a path belongs; `Floor.from_walks` makes a floor of a tile list";
        return Err(PyValueError::new_err(cause));
    }
    Ok(path)
}

/// The content of a `bytes` or a `bytearray` object.
pub fn bytes(value: &Bound<'_, PyAny>) -> Option<PyBackedBytes> {
    value.extract().ok()
}

/// The columns or the rows of a window.
pub fn span(range: &Bound<'_, PyRange>) -> PyResult<RangeInclusive<i64>> {
    if range.step()? != 1 {
        return Err(PyValueError::new_err(format!("a window has every tile, so its ranges have no step: {range}")));
    }
    Ok(range.start()? as i64..=(range.stop()? as i64).saturating_sub(1))
}

pub fn tile(pair: &Bound<'_, PyAny>) -> PyResult<Hex> {
    match pair.try_iter()?.take(3).map(|number| number?.extract()).collect::<PyResult<Vec<i64>>>()?[..] {
        [q, r] => Ok(Hex::new(q, r)),
        _ => Err(PyValueError::new_err("a tile is a pair (q, r)")),
    }
}
