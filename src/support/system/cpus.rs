//! The process's CPU time, and which CPUs a thread runs on. Only Linux tells the second.

use std::time::Duration;

#[cfg(target_os = "linux")]
use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

#[cfg(target_os = "linux")]
const THIS_THREAD: nix::unistd::Pid = nix::unistd::Pid::from_raw(0);

/// A bit for each of the first 1,024 CPUs.
pub(crate) type Cpus = [u64; 16];

/// Both sets are empty where the system does not say.
#[derive(Default)]
pub(crate) struct Binding {
    /// The CPUs that this thread is bound to.
    pub bound: Cpus,
    /// The CPUs that it could have without that binding.
    pub unbound: Cpus,
}

pub(crate) fn binding() -> Binding {
    #[cfg(target_os = "linux")]
    if let Ok(bound) = sched_getaffinity(THIS_THREAD) {
        let bits = |set: CpuSet| {
            std::array::from_fn(|word| {
                (0..64).fold(0, |bits, bit| bits | u64::from(set.is_set(64 * word + bit) == Ok(true)) << bit)
            })
        };
        // The system cuts a wish for all CPUs down to those of the job.
        let mut all = CpuSet::new();
        let _ = (0..CpuSet::count()).try_for_each(|cpu| all.set(cpu));
        let unbound = sched_setaffinity(THIS_THREAD, &all).and_then(|()| sched_getaffinity(THIS_THREAD));
        let _ = sched_setaffinity(THIS_THREAD, &bound);
        return Binding { bound: bits(bound), unbound: bits(unbound.unwrap_or(bound)) };
    }
    Binding::default()
}

/// What a new helper thread does first. Linux may start it on the caller's CPU, and in a virtual machine
/// leave it there for longer than a run of middling size takes. It is only pushed off, not pinned.
pub(crate) fn leave_this_cpu() -> impl Fn(usize) {
    #[cfg(target_os = "linux")]
    {
        let callers_cpu = sched_getcpu();
        move |_| {
            let (Ok(callers_cpu), Ok(allowed)) = (callers_cpu, sched_getaffinity(THIS_THREAD)) else { return };
            let mut others = allowed;
            let _ = others.unset(callers_cpu).and_then(|()| sched_setaffinity(THIS_THREAD, &others));
            let _ = sched_setaffinity(THIS_THREAD, &allowed);
        }
    }
    #[cfg(not(target_os = "linux"))]
    |_| {}
}

/// What all threads of this process have taken so far, with the system's work for them.
#[cfg(unix)]
pub(crate) fn time_spent() -> Duration {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;
    let spent = getrusage(UsageWho::RUSAGE_SELF).map(|usage| usage.user_time() + usage.system_time());
    Duration::from_micros(spent.map_or(0, |spent| spent.num_microseconds().unsigned_abs()))
}

#[cfg(windows)]
pub(crate) fn time_spent() -> Duration {
    use windows_sys::Win32::Foundation::FILETIME;
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};
    let [mut created, mut ended, mut system, mut user] = [FILETIME::default(); 4];
    // SAFETY: the process's own handle is always valid, and the call writes one value through each pointer.
    unsafe { GetProcessTimes(GetCurrentProcess(), &raw mut created, &raw mut ended, &raw mut system, &raw mut user) };
    let ticks = |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    Duration::from_nanos(100 * (ticks(system) + ticks(user)))
}
