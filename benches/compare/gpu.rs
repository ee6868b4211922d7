//! The GPU kernel: what its plan costs on any adapter, and a real card's speed. It needs `--features gpu`.

use std::time::Instant;

use hexfloor::internal::gpu::{DryRun, GpuTuning, dry_run, tuned};
use hexfloor::{Kernel, Options};

use crate::race::{Bench, run};
use crate::support::{on_day, soup};

/// The example's bounding box grows by so many tiles a day.
const TILES_A_DAY: f64 = 0.977;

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

    /// A visit of a disc as large as the example, in which the host does all its work and the GPU none.
    pub fn gpu_plan(&self) {
        let mut options = on_gpu();
        options.threads = std::num::NonZeroUsize::new(2);
        for day in self.size(vec![100_000, 200_000], vec![3000]) {
            let across = (TILES_A_DAY * f64::from(day)) as u64;
            let mut runs: Vec<DryRun> = (0..self.size(3, 1)).map(|_| dry_run(across, &options).unwrap()).collect();
            runs.sort_by_key(|run| run.time);
            let DryRun { days, work, time } = runs[runs.len() / 2];
            println!("  day {day}, in a visit of {days} days:");
            println!(
                "    {:.3} of the cells that are worked out are kept; the cell updates are {:.3} of them",
                work.kept_cells / work.swept_cells,
                work.cell_updates / work.swept_cells
            );
            println!(
                "    {:.0} cell updates for each byte over the bus",
                work.cell_updates / work.transfer_bytes as f64
            );
            println!(
                "    the host allows {:.2e} cell updates/s: {time:.0?}, of which {:.0?} copy and survey, and {:.1?} check",
                work.cell_updates / time.as_secs_f64(),
                work.transfer_time,
                work.check_time
            );
        }
    }
}
