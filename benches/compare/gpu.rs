//! The GPU kernel: a real card's speed. It needs `--features gpu`.

use std::time::Instant;

use hexfloor::internal::gpu::{GpuTuning, tuned};
use hexfloor::{Kernel, Options};

use crate::race::{Bench, run};
use crate::support::{on_day, soup};

fn on_gpu() -> Options {
    let mut options = Options::default();
    options.kernel = Kernel::Gpu;
    options.gpu = std::env::args().find_map(|argument| Some(argument.strip_prefix("adapter=")?.to_owned()));
    options
}

/// The usual sizes, and each of them changed.
fn settings() -> Vec<(String, GpuTuning)> {
    let usual = GpuTuning::default();
    let mut settings = vec![("as built".to_owned(), usual)];
    let mut add = |name: &str, value: u64, tuning: GpuTuning| settings.push((format!("{name}: {value}"), tuning));
    for pass_days in [4, 12] {
        add("pass_days", pass_days as u64, GpuTuning { pass_days, ..usual });
    }
    for band_rows in [128, 512, 1024] {
        add("band_rows", band_rows as u64, GpuTuning { band_rows, ..usual });
    }
    for workgroup in [32, 128] {
        add("workgroup", workgroup.into(), GpuTuning { workgroup, ..usual });
    }
    for mebibytes in [128, 512] {
        add("block_bytes, in MiB", mebibytes, GpuTuning { block_bytes: mebibytes << 20, ..usual });
    }
    for mebibytes in [4, 64] {
        add("staging_bytes, in MiB", mebibytes, GpuTuning { staging_bytes: mebibytes << 20, ..usual });
    }
    settings
}

impl Bench {
    /// Checks a card's tiles against the CPU's under each setting, and times them.
    pub fn gpu(&self) {
        let options = on_gpu();
        let adapter = options.adapter().unwrap().unwrap();
        println!("  {}{}", adapter.name(), if adapter.is_software() { ", whose speed means nothing" } else { "" });
        let is_small = self.smoke || adapter.is_software();
        let (side, visit_days, last_day) = if is_small { (1200, 40, 3000) } else { (65_536, 1280, 50_000) };
        let start = soup(side, side, 1, "B2/S12H");
        let expected = on_day(start.clone(), 2 * visit_days);

        for (name, tuning) in settings().into_iter().take(self.size(usize::MAX, 2)) {
            let tuning = GpuTuning { visit_days: Some(visit_days as usize), ..tuning };
            let mut simulation = tuned(start.clone(), &options, tuning).unwrap();
            // The first visit also compiles the shaders and allocates.
            simulation.advance(visit_days).unwrap();
            let work_before = simulation.cell_updates();
            let started = Instant::now();
            simulation.advance(visit_days).unwrap();
            let rate = (simulation.cell_updates() - work_before) as f64 / started.elapsed().as_secs_f64();
            assert!(simulation.floor().to_state().unwrap() == expected, "{name}: the tiles differ from the CPU's");
            println!("  {name:<28} {rate:.2e} cell updates/s, and all tiles agree");
        }
        let mut whole = run(last_day, "--kernel gpu");
        whole.command.args(["--gpu", options.gpu.as_deref().unwrap_or_default()]);
        println!("  the whole process: {:.2e} cell updates/s", self.race(1, vec![whole])[0].rate());
    }
}
