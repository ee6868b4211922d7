//! Asks the system how much memory the process can have.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The least of what the machine, the process's cgroup and its ulimits leave. The page cache
/// counts as available.
pub(super) fn available_bytes() -> u64 {
    // On a system that cannot be asked, only a failed allocation sets the limit.
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory();
    let pid = sysinfo::get_current_pid().ok();
    let only_memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(pid.as_slice()), false, only_memory);
    let process = pid.and_then(|pid| system.process(pid));

    let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    let cgroup = process.and_then(|process| process.cgroup_limits()).or_else(|| system.cgroup_limits());
    let cgroup = cgroup.map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let ulimit = process.and_then(ulimit_left);
    [machine, cgroup, ulimit].into_iter().flatten().min().unwrap_or(u64::MAX)
}

#[cfg(target_os = "linux")]
fn ulimit_left(process: &sysinfo::Process) -> Option<u64> {
    use nix::sys::resource::{Resource, getrlimit};
    let limits = [(Resource::RLIMIT_AS, process.virtual_memory()), (Resource::RLIMIT_DATA, process.memory())];
    #[allow(clippy::useless_conversion, reason = "limits are 32 bits wide on some targets")]
    let left = |(resource, used): (Resource, u64)| Some(u64::from(getrlimit(resource).ok()?.0).saturating_sub(used));
    limits.into_iter().filter_map(left).min()
}

#[cfg(not(target_os = "linux"))]
fn ulimit_left(_: &sysinfo::Process) -> Option<u64> {
    None
}
