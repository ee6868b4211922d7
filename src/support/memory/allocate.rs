//! Allocations that fail with an error, where Rust's own would abort.

use super::budget::size;
use crate::error::{Error, ErrorKind, Result};

/// The error for an allocation that was within the budget and failed all the same.
pub(crate) fn refused(bytes: u64) -> Error {
    Error::new(ErrorKind::Memory, format!("the system refused {} of memory", size(bytes)))
}

/// Like `Vec::with_capacity`, but an error where that would abort.
pub(crate) fn with_room<T>(len: u64) -> Result<Vec<T>> {
    let mut values = Vec::new();
    match usize::try_from(len).map(|len| values.try_reserve_exact(len)) {
        Ok(Ok(())) => Ok(values),
        _ => Err(refused(len.saturating_mul(size_of::<T>() as u64))),
    }
}

/// Like `vec![value; len]`, but an error where that would abort.
pub(crate) fn filled<T: Clone>(value: T, len: u64) -> Result<Vec<T>> {
    let mut values = with_room(len)?;
    values.resize(len as usize, value);
    Ok(values)
}

/// As [`filled`] with 0, but fresh pages are not touched until they are used.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: u64) -> Result<Vec<T>> {
    let words = usize::try_from(len).ok().and_then(|len| bytemuck::allocation::try_zeroed_vec(len).ok());
    words.ok_or_else(|| refused(len.saturating_mul(size_of::<T>() as u64)))
}
