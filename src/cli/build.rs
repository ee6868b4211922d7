//! What src/build.rs has found out about this build.

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Only a build in a git checkout knows it.
pub const COMMIT: Option<&str> = option_env!("HEXFLOOR_COMMIT");

pub const COMPILER: &str = env!("HEXFLOOR_COMPILER");

/// What `--version` prints after the command's name.
pub const LONG_VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "\n", env!("HEXFLOOR_BUILT"));
