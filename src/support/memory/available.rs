//! Asks the system how much memory the process can have.

use std::path::Path;

use super::cgroup;
use crate::support::system::memory;

/// The least of what the machine, the process's cgroups and its ulimits leave. The page cache
/// counts as available. On a system that cannot be asked, only a failed allocation sets a limit.
pub(super) fn available_bytes() -> u64 {
    shared_bytes().min(memory::left_under_ulimits().unwrap_or(u64::MAX))
}

/// What the machine and the cgroups leave. Unlike a ulimit, other processes draw on this too.
pub(super) fn shared_bytes() -> u64 {
    let limits = [memory::left_on_machine(), cgroup::bytes_left(Path::new("/"))];
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}
