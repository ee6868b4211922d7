//! Limits on the address space, as `ulimit -v` and `ulimit -d` set them. Past these, any allocation
//! fails, even one too small to check.

use std::sync::LazyLock;

use crate::support::system::memory::{left_under_ulimits, share_one_heap};

/// To be called before the process starts any thread, whose own heap would else take from such a limit.
pub fn prepare_for_threads() {
    is_set();
}

/// Whether the process had such a limit when this was first asked.
pub(crate) fn is_set() -> bool {
    static IS_SET: LazyLock<bool> = LazyLock::new(|| {
        let is_set = left_under_ulimits().is_some();
        if is_set {
            share_one_heap();
        }
        is_set
    });
    *IS_SET
}
