//! Other hardware than this process's CPUs.

pub(crate) mod cluster;
pub(crate) mod gpu;
