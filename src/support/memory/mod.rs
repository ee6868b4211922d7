//! The memory limit, and allocations that fail with an error where Rust's own would abort.

mod allocate;
mod available;
mod budget;
mod budget_vec;
mod cgroup;
mod ulimit;

pub(crate) use allocate::{filled, refused, with_room, zeroed};
pub(crate) use budget::{Budget, Reservation, headroom, size};
pub(crate) use budget_vec::BudgetVec;
pub use ulimit::prepare_for_threads;
