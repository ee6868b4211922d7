//! Plumbing for files and for the process, which the library and the command share.

mod draft;
pub mod paths;
pub mod process;

pub use draft::Draft;
