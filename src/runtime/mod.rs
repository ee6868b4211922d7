//! What the process may use: memory, threads, and time until it is cancelled.

mod allocate;
mod available;
mod budget;
mod cancel;
mod workers;

pub(crate) use allocate::{filled, refused};
pub(crate) use budget::{Budget, size};
pub use cancel::Cancel;
pub(crate) use workers::{Workers, lock};
