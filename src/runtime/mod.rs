//! What the process may use: memory, threads, and time until it is cancelled.

mod allocate;
mod available;
mod budget;
mod budget_vec;
mod cancel;
mod cgroup;
mod crowding;
mod in_order;
mod pool;
mod ulimit;

pub(crate) use allocate::{filled, refused, with_room, zeroed};
pub(crate) use budget::{Budget, Reservation, size};
pub(crate) use budget_vec::BudgetVec;
pub use cancel::Cancel;
pub(crate) use in_order::InOrder;
pub use pool::Pool;
pub(crate) use pool::lock;
pub use ulimit::prepare_for_threads;
