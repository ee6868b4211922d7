//! Allocations that fail with an error, where Rust's own would abort.

use super::budget::size;
use crate::error::{Error, ErrorKind, Result};

/// The error for an allocation that was within the budget and failed all the same.
pub(crate) fn refused(bytes: u64) -> Error {
    Error::new(ErrorKind::Memory, format!("the system refused {} of memory for the floor", size(bytes)))
}

/// Like `vec![value; len]`, but an error where that would abort.
pub(crate) fn filled<T: Clone>(value: T, len: u64) -> Result<Vec<T>> {
    let refused = || refused(len.saturating_mul(size_of::<T>() as u64));
    let len = usize::try_from(len).map_err(|_| refused())?;
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| refused())?;
    values.resize(len, value);
    Ok(values)
}
