//! What Linux says about the memory of this process.

/// The figure after `key`, such as `VmHWM:`.
pub(crate) fn status_bytes(key: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix(key)?.strip_suffix("kB")?.trim().parse::<u64>().ok());
    Some(kibibytes? * 1024)
}
