//! What Linux says about this process.

/// The peak resident memory. `getrusage` would include that of whatever started the process.
pub fn peak_memory() -> Option<u64> {
    bytes("VmHWM:")
}

/// Lets [`peak_memory`] start again from what is resident now, where the system allows that.
pub fn forget_peak_memory() {
    let _ = std::fs::write("/proc/self/clear_refs", "5");
}

/// The resident memory that is mapped from files: the program and its libraries.
pub fn program_memory() -> Option<u64> {
    bytes("RssFile:")
}

/// The figure after `key`, such as `VmSize:`.
pub(crate) fn bytes(key: &str) -> Option<u64> {
    Some(status(key)?.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

/// Whether whatever started the process, such as `nohup`, left this signal ignored.
#[cfg(unix)]
pub fn ignores(signal: i32) -> bool {
    let mask = status("SigIgn:").and_then(|mask| u128::from_str_radix(&mask, 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

fn status(key: &str) -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(key)?.trim().to_owned()))
}
