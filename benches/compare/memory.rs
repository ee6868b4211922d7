//! The peak memory of whole processes, and threads on cores that others use too.

use std::sync::atomic::{AtomicBool, Ordering};

use hexfloor::{Floor, State};

use crate::race::{Bench, HEXFLOOR, Timed, case, run};
use crate::support::{known_count, on_day, soup};

const MIB: f64 = (1 << 20) as f64;

pub fn report_memory(run: &Timed) {
    let side = |axis: &str| run.stat(&format!("/extent/{axis}_max")) - run.stat(&format!("/extent/{axis}_min")) + 1.0;
    let bits_a_cell = |bytes: f64| 8.0 * bytes / (side("q") * side("r"));
    let bytes = run.stat("/peak_memory_bytes");
    println!(
        "  peak memory: {:.0} MiB, {:.2} bits a cell of the bounding box; {:.2} beyond 32 MiB",
        bytes / MIB,
        bits_a_cell(bytes),
        bits_a_cell(bytes - 32.0 * MIB).max(0.0)
    );
}

impl Bench {
    pub fn memory(&self) {
        self.memory_of(HEXFLOOR);
    }

    pub fn memory_of(&self, program: &str) {
        let measure = |arguments: &str, black: u64| {
            self.race(1, vec![case(arguments, program, &format!("run {arguments} --stats=json"), black)]).remove(0)
        };
        for day in self.size(vec![30_000, 50_000], vec![1000]) {
            report_memory(&measure(&format!("tiles.txt -d {day} --save day.hexf"), known_count(day)));
            let next = on_day(State::load(self.path("day.hexf"), &Default::default()).unwrap(), day + 200);
            report_memory(&measure(&format!("day.hexf -d {}", next.day), next.floor.count()));
        }

        let side = self.size(32_768, 256);
        let torus = soup(side, side, 1, &format!("B2/S12H:T{side},{side}"));
        torus.save(self.path("torus.hexf"), &Default::default()).unwrap();
        report_memory(&measure("torus.hexf -d 200", on_day(torus, 200).floor.count()));

        // In a box, the longer line would take more memory than most machines have.
        let longer = self.size(500_000, 5000);
        for tiles in [longer / 10].into_iter().chain((program == HEXFLOOR).then_some(longer)) {
            let line = Floor::from_tiles((0..tiles).map(|r| (-r, r))).unwrap();
            let name = format!("slant-{tiles}.rle");
            State::new(line, "B/S12H".parse().unwrap(), 0).save(self.path(&name), &Default::default()).unwrap();
            println!("  peak memory: {:.0} MiB", measure(&name, tiles as u64).stat("/peak_memory_bytes") / MIB);
        }
    }

    pub fn crowded(&self) {
        self.crowded_of(HEXFLOOR);
    }

    /// Two threads against one, while all cores but one are kept busy.
    pub fn crowded_of(&self, program: &str) {
        let is_over = AtomicBool::new(false);
        let times = std::thread::scope(|scope| {
            for _ in 1..std::thread::available_parallelism().unwrap().get() {
                scope.spawn(|| {
                    while !is_over.load(Ordering::Relaxed) {
                        std::hint::spin_loop();
                    }
                });
            }
            let cases = ["--threads 1", "--threads 2"].map(|threads| run(3000, threads).of(program));
            let times = scope.spawn(|| self.race(41, cases.into())).join();
            is_over.store(true, Ordering::Relaxed);
            times.unwrap()
        });
        println!("  two threads take {:.2}x the time of one", times[1].seconds / times[0].seconds);
    }
}
