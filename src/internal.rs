//! What this project's own command, Python package, tests and benchmarks need. It may change in any release.

#[cfg(feature = "mpi")]
pub use crate::backends::cluster::launcher::check_standard_input;
pub use crate::batch::list::{Admits, Origin};
pub use crate::batch::row::{Column, Row, Value, ValueKind};
pub use crate::format::{Cell, DataFrame, MinLength, split_names};
#[cfg(feature = "render")]
pub use crate::render::plot::{Chart, check_plot, plot_rates};
pub use crate::rule::reference::next_day;
pub use crate::stencil::kernel::logic_limit;
pub use crate::support::memory::prepare_for_threads;
pub use crate::support::system::launch::Launch;
#[cfg(feature = "cli")]
pub use crate::support::system::signals;
pub use crate::support::system::{AtomicFile, memory, paths, streams};

#[cfg(feature = "gpu")]
pub mod gpu {
    use std::sync::{Arc, Mutex};

    use crate::backends::gpu::Gpu;
    pub use crate::backends::gpu::{GpuTuning, Lap, Program, Stopwatch};
    use crate::stencil::engine::Engine;
    use crate::{Error, Options, Simulation, State};

    /// A simulation on the GPU, with other sizes than the usual ones and with a stopwatch.
    pub fn tuned(
        start: State,
        options: &Options,
        tuning: GpuTuning,
        stopwatch: &Arc<Mutex<Stopwatch>>,
    ) -> Result<Simulation, Error> {
        let mut gpu = Gpu::choose(options.gpu.as_deref(), 0)?;
        gpu.tuning = tuning;
        gpu.stopwatch = stopwatch.clone();
        Ok(Simulation::on_device(start, Engine::new(options)?, Some(Arc::new(gpu))))
    }
}
