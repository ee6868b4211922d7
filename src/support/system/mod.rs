//! All that differs between operating systems, and the plumbing for files that rests on it. The library and the
//! command share it. No other module asks which system it runs on.

mod atomic_file;
pub(crate) mod cpus;
pub(crate) mod files;
pub(crate) mod identity;
pub mod memory;
pub mod paths;
#[cfg(feature = "cli")]
pub mod signals;
mod status;
pub mod streams;

pub use atomic_file::AtomicFile;
pub mod launch;
