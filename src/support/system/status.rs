//! What Linux says about this process. On other systems there is no answer.

/// The text after `key`, such as `SigIgn:`.
pub(super) fn text(key: &str) -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(key)?.trim().to_owned()))
}

/// The size after `key`, such as `VmSize:`.
pub(super) fn bytes(key: &str) -> Option<u64> {
    Some(text(key)?.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}
