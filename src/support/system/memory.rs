//! How much memory the process has taken and may take, and advice on its pages.

use super::status;

/// The peak resident memory. Linux's `getrusage` would include that of whatever started the process.
#[cfg(not(any(target_vendor = "apple", windows)))]
pub fn peak() -> Option<u64> {
    status::bytes("VmHWM:")
}

/// The peak resident memory. macOS counts it in bytes, unlike the other Unix systems.
#[cfg(target_vendor = "apple")]
pub fn peak() -> Option<u64> {
    use nix::sys::resource::{UsageWho, getrusage};
    getrusage(UsageWho::RUSAGE_SELF).ok()?.max_rss().try_into().ok()
}

/// The peak working set, which is what Windows calls resident memory.
#[cfg(windows)]
pub fn peak() -> Option<u64> {
    use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
    use windows_sys::Win32::System::Threading::GetCurrentProcess;
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the process's own handle is always valid, and the call writes at most `size` bytes.
    let status = unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &raw mut counters, size) };
    (status != 0).then_some(counters.PeakWorkingSetSize as u64)
}

/// Lets [`peak`] start again from what is resident now. Only Linux allows that.
pub fn forget_peak() {
    let _ = std::fs::write("/proc/self/clear_refs", "5");
}

/// The resident memory that is mapped from files: the program and its libraries. Only Linux says.
pub fn of_program() -> Option<u64> {
    status::bytes("RssFile:")
}

/// What the machine has left. The page cache counts as available.
pub(crate) fn left_on_machine() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    // This equals sysinfo's available memory, except on macOS, where that counts other programs' pages as free.
    Some(system.total_memory().saturating_sub(system.used_memory())).filter(|&bytes| bytes > 0)
}

/// What `ulimit -v` and `ulimit -d` leave, if either is set.
#[cfg(target_os = "linux")]
pub(crate) fn left_under_ulimits() -> Option<u64> {
    use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
    let left = |(resource, key): (Resource, &str)| {
        let limit = getrlimit(resource).ok().filter(|limits| limits.0 != RLIM_INFINITY)?.0;
        #[allow(clippy::useless_conversion, reason = "limits are 32 bits wide on some targets")]
        Some(u64::from(limit).saturating_sub(status::bytes(key).unwrap_or(0)))
    };
    [(Resource::RLIMIT_AS, "VmSize:"), (Resource::RLIMIT_DATA, "VmData:")].into_iter().filter_map(left).min()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn left_under_ulimits() -> Option<u64> {
    None
}

/// glibc would reserve 64 MiB of the address space for each thread's own heap.
pub(crate) fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes no pointer, and locks the heap whose setting it changes.
    unsafe {
        nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1)
    };
}

/// Touching small pages takes longer than filling them. This is advice, so it may be ignored.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(crate) fn ask_for_huge_pages(fresh: &mut [bool]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE_BYTES: usize = 2 << 20;
        let pages = fresh.get_mut(fresh.as_ptr().align_offset(HUGE_PAGE_BYTES)..).unwrap_or_default();
        let bytes = pages.len() - pages.len() % HUGE_PAGE_BYTES;
        if bytes > 0 {
            // SAFETY: the pages lie within the slice, and the advice changes none of their bytes.
            unsafe { nix::libc::madvise(pages.as_mut_ptr().cast(), bytes, nix::libc::MADV_HUGEPAGE) };
        }
    }
}

/// Zeroed pages straight from the system, huge ones where it has them.
pub(crate) fn map(bytes: usize) -> Option<memmap2::MmapMut> {
    let map = memmap2::MmapMut::map_anon(bytes).ok()?;
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Some(map)
}
