//! What the process may use: memory, threads, and time until it is cancelled.

mod budget;
mod cancel;
mod workers;

pub(crate) use budget::{Budget, filled, refused, size};
pub use cancel::Cancel;
pub(crate) use workers::{Workers, lock};
