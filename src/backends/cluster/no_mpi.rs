//! What stands in for the link over MPI in a build without it.

use super::link::Link;
use crate::error::{Error, ErrorKind, Result};

pub(super) fn library_version() -> String {
    String::new()
}

pub(super) fn connect() -> Result<Box<dyn Link>> {
    let cause = "this build has no MPI; with an MPI library and libclang (Debian: openmpi-bin, libopenmpi-dev, \
                 libclang-dev), `cargo install --locked --path . --features mpi` makes one that has";
    Err(Error::new(ErrorKind::Argument, cause))
}
