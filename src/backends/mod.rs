//! Hardware other than this process's CPUs. Each back end is one folder, compiled only with its feature.
//!
//! | folder | feature | its seam |
//! |---|---|---|
//! | `gpu/` | `gpu` | [`Accelerator`], which takes over a step of a sweep |
//! | `cluster/` | `mpi` | [`Distributed`], which holds a simulation's floor while MPI ranks share it |
//!
//! The cluster's tests run ranks as threads, so `cargo test` compiles that folder without MPI.

#[cfg(any(feature = "mpi", test))]
pub(crate) mod cluster;
mod distributed;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod stats;

use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::sweep::{Accelerator, PatchSize};
use crate::support::kernel::Kernel;
use crate::support::options::Options;
pub(crate) use distributed::{Demand, Distributed, Placement, ReadInto, SharedFloor};
pub use stats::{GpuWork, RankStats};

/// A GPU that has been chosen. Clones share the record of its work.
pub(crate) trait Device: std::fmt::Debug + Send + Sync {
    /// Creates the buffers and plans for one floor.
    fn accelerator(&self) -> Box<dyn Accelerator>;

    /// The host memory that a patch takes where memory is not short, unless it is too small for this device.
    fn usual_bytes(&self, patch: PatchSize) -> Option<f64>;

    fn work_so_far(&self) -> GpuWork;
}

/// `None` unless the kernel is [`Kernel::Gpu`].
pub(crate) type ChosenDevice = Option<std::sync::Arc<dyn Device>>;

/// The GPU that `options` ask for. Processes on one machine share its GPUs out by their `place`, counted from 0.
#[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
pub(crate) fn choose_device(options: &Options, place: usize) -> Result<ChosenDevice> {
    match options.kernel {
        #[cfg(feature = "gpu")]
        Kernel::Gpu => Ok(Some(std::sync::Arc::new(gpu::Gpu::choose(options.gpu.as_deref(), place)?))),
        #[cfg(not(feature = "gpu"))]
        Kernel::Gpu => {
            let cause = "this build of hexfloor has no gpu kernel; build or install it with `--features gpu`";
            Err(crate::Error::new(crate::ErrorKind::Kernel, cause))
        }
        _ => Ok(None),
    }
}

/// What rank 0 holds once it has joined a job.
pub(crate) struct JoinedJob {
    pub cluster: Box<dyn Distributed>,
    pub engine: Engine,
    pub device: ChosenDevice,
}

#[cfg(feature = "mpi")]
pub(crate) use cluster::mpi::join;

#[cfg(not(feature = "mpi"))]
pub(crate) fn join(_: &[u8], _: &Options) -> Result<Option<JoinedJob>> {
    let cause = "this build has no MPI; with an MPI library and libclang (Debian: openmpi-bin, libopenmpi-dev, \
                 libclang-dev), `cargo install --locked --path . --features mpi` makes one that has";
    Err(crate::Error::new(crate::ErrorKind::Argument, cause))
}

impl Options {
    /// Fails if these options cannot be used on this machine. Otherwise it returns the kernel that they select here,
    /// which is never [`Kernel::Auto`]. The error for a wrong [`Options::gpu`] lists the machine's GPUs.
    pub fn check(&self) -> Result<Kernel> {
        choose_device(self, 0)?;
        Ok(self.kernel.resolve()?.0)
    }

    /// The name and kind of the GPU that these options select, if their kernel is [`Kernel::Gpu`].
    #[doc(hidden)]
    pub fn chosen_gpu(&self) -> Result<Option<GpuWork>> {
        Ok(choose_device(self, 0)?.map(|device| device.work_so_far()))
    }
}
