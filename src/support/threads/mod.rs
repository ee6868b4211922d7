//! The thread pool, a queue that keeps results in order, and cancellation.

mod background;
mod cancel;
mod crowding;
mod in_order;
mod pool;
mod shares;
mod stopwatch;

pub(crate) use background::Background;
pub use cancel::Cancel;
pub(crate) use in_order::InOrder;
pub use pool::Pool;
pub(crate) use pool::{GROUPS_PER_THREAD, lock};
pub(crate) use shares::Shares;
