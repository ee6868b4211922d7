//! How much memory floors may take.

use std::sync::OnceLock;

use bytesize::ByteSize;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Error, ErrorKind, Result};

/// Asking the system takes longer than a small run, so this much is granted unasked.
const UNASKED_BYTES: u64 = 4 << 20;

/// Left to the rest of the process: stacks, buffers and page tables.
const RESERVED_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct Budget {
    limit: OnceLock<u64>,
    /// What the floor took before the system was asked, which it no longer reports as available.
    held: u64,
}

impl Budget {
    /// With no `limit`, what the process can have when it first matters.
    pub fn new(limit: Option<u64>) -> Budget {
        Budget { limit: limit.map_or_else(OnceLock::new, OnceLock::from), held: 0 }
    }

    /// For a floor that already takes `bytes`.
    pub fn holding(self, bytes: u64) -> Budget {
        Budget { held: bytes, ..self }
    }

    pub fn limit(&self) -> u64 {
        *self.limit.get_or_init(|| {
            let available = available_bytes().saturating_add(self.held);
            (available - available / 32).saturating_sub(RESERVED_BYTES).max(UNASKED_BYTES)
        })
    }

    /// What is left while `bytes` are in use.
    pub fn less(&self, bytes: u64) -> Budget {
        Budget::new(Some(self.limit().saturating_sub(bytes)))
    }

    pub fn allows(&self, bytes: u64) -> bool {
        self.limit.get().is_none() && bytes <= UNASKED_BYTES || bytes <= self.limit()
    }

    pub fn check(&self, bytes: u64) -> Result<()> {
        if self.allows(bytes) {
            return Ok(());
        }
        let (needed, limit) = (size(bytes), size(self.limit()));
        Err(Error::new(
            ErrorKind::Memory,
            format!("the floor needs at least {needed}, over the memory limit of {limit}"),
        ))
    }
}

/// The error for an allocation that was within the budget and failed all the same.
pub(crate) fn refused(bytes: u64) -> Error {
    Error::new(ErrorKind::Memory, format!("the system refused {} of memory for the floor", size(bytes)))
}

/// Like `vec![value; len]`, but an error where that would abort.
pub(crate) fn filled<T: Clone>(value: T, len: u64) -> Result<Vec<T>> {
    let refused = || refused(len.saturating_mul(size_of::<T>() as u64));
    let len = usize::try_from(len).map_err(|_| refused())?;
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| refused())?;
    values.resize(len, value);
    Ok(values)
}

pub(crate) fn size(bytes: u64) -> String {
    ByteSize(bytes).to_string()
}

/// The least of what the machine, the process's cgroup and its ulimits leave. The page cache
/// counts as available.
fn available_bytes() -> u64 {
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
