//! [`Options`], resolved for this machine and handed down to whatever does the work.

mod options;
mod tuning;

use crate::error::Result;
use crate::kernel::{Backend, Kernel};
use crate::runtime::{Budget, Cancel, Pool};
pub use options::Options;
pub(crate) use tuning::Tuning;

#[derive(Clone, Debug)]
pub(crate) struct Engine {
    pub kernel: Kernel,
    pub backend: &'static Backend,
    pub pool: Pool,
    pub budget: Budget,
    pub heed_forecast: bool,
    pub cancel: Cancel,
    pub tuning: Tuning,
}

impl Engine {
    pub fn new(options: &Options) -> Result<Engine> {
        let (kernel, backend) = options.kernel.resolve()?;
        Ok(Engine {
            kernel,
            backend,
            pool: options.pool.clone().unwrap_or_else(|| Pool::new(options.threads)),
            budget: options.budget(),
            heed_forecast: !options.ignore_forecast,
            cancel: options.cancel.clone(),
            tuning: Tuning::default(),
        })
    }
}
