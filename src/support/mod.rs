//! What any program needs. Nothing here knows how a floor is stored or swept.

pub(crate) mod days;
pub(crate) mod kernel;
pub(crate) mod memory;
pub(crate) mod options;
pub(crate) mod provenance;
pub(crate) mod system;
pub(crate) mod threads;
