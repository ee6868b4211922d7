//! Where and when a table was measured.

use std::time::SystemTime;

use sysinfo::{CpuRefreshKind, System};

pub struct Machine {
    pub cpu: String,
    /// The CPUs that this process may use.
    pub cpus: usize,
    pub system: String,
    /// In UTC.
    pub date: String,
}

fn printable(text: &str) -> String {
    hexfloor::escape(text.as_bytes(), |_| false)
}

impl Machine {
    pub fn here() -> Machine {
        Machine {
            cpu: printable(&cpu_name().unwrap_or_else(|| std::env::consts::ARCH.to_owned())),
            cpus: std::thread::available_parallelism().map_or(1, usize::from),
            system: printable(&format!(
                "{} on {}",
                System::kernel_long_version().unwrap_or_default(),
                std::env::consts::ARCH
            )),
            date: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        }
    }
}

fn cpu_name() -> Option<String> {
    let mut system = System::new().ok()?;
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    Some(system.cpus().first()?.brand().trim().to_owned()).filter(|brand| !brand.is_empty())
}
