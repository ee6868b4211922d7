//! Limits on the address space, as `ulimit -v` and `ulimit -d` set them. Past these, any allocation
//! fails, even one too small to check.

use std::sync::LazyLock;

/// To be called before the process starts any thread, whose own heap would else take from such a limit.
pub fn prepare_for_threads() {
    is_set();
}

/// Whether the process had such a limit when this was first asked.
pub(crate) fn is_set() -> bool {
    static IS_SET: LazyLock<bool> = LazyLock::new(|| {
        let is_set = bytes_left().is_some();
        if is_set {
            share_one_heap();
        }
        is_set
    });
    *IS_SET
}

#[cfg(target_os = "linux")]
pub(super) fn bytes_left() -> Option<u64> {
    use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
    let left = |(resource, key): (Resource, &str)| {
        let limit = getrlimit(resource).ok().filter(|limits| limits.0 != RLIM_INFINITY)?.0;
        #[allow(clippy::useless_conversion, reason = "limits are 32 bits wide on some targets")]
        Some(u64::from(limit).saturating_sub(crate::system::process::bytes(key).unwrap_or(0)))
    };
    [(Resource::RLIMIT_AS, "VmSize:"), (Resource::RLIMIT_DATA, "VmData:")].into_iter().filter_map(left).min()
}

#[cfg(not(target_os = "linux"))]
pub(super) fn bytes_left() -> Option<u64> {
    None
}

/// glibc would reserve 64 MiB of the address space for each thread's own heap.
fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes no pointer, and locks the heap whose setting it changes.
    unsafe {
        nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1)
    };
}
