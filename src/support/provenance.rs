//! Where, when and by which build something was measured.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, System};

use crate::text::escape;

/// The build and the machine behind a time. Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The version of hexfloor.
    pub version: String,
    /// The commit that it was built from. Only a build in a git checkout knows it.
    pub commit: Option<String>,
    /// The compiler, with its version.
    pub compiler: String,
    /// The CPU's name.
    pub cpu: String,
    /// How many CPUs the process may use.
    pub cpus: usize,
    /// The operating system and the architecture.
    pub system: String,
    /// When this was noted.
    pub date: SystemTime,
}

impl Provenance {
    /// The build and the machine of this process, now.
    pub fn here() -> Provenance {
        let printable = |text: String| escape(text.as_bytes(), |_| false);
        let architecture = std::env::consts::ARCH;
        Provenance {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            commit: option_env!("HEXFLOOR_COMMIT").map(str::to_owned),
            compiler: env!("HEXFLOOR_COMPILER").to_owned(),
            cpu: printable(cpu_name().unwrap_or_else(|| architecture.to_owned())),
            cpus: std::thread::available_parallelism().map_or(1, usize::from),
            system: printable(format!("{} on {architecture}", System::kernel_long_version().unwrap_or_default())),
            date: SystemTime::now(),
        }
    }
}

fn cpu_name() -> Option<String> {
    let mut system = System::new().ok()?;
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    Some(system.cpus().first()?.brand().trim().to_owned()).filter(|brand| !brand.is_empty())
}
