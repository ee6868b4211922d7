//! The peak memory of whole processes, and threads on cores that others use too.

use std::sync::atomic::{AtomicBool, Ordering};

use hexfloor::{Floor, State};

use crate::markdown::{MIB, number, print_table};
use crate::race::{Bench, HEXFLOOR, Timed, case, run};
use crate::support::{known_count, on_day, soup};

/// The cells for the peak of `run`, and for the bits that this makes for each cell of the bounding box.
fn peak_and_bits(run: &Timed) -> String {
    let side = |axis: &str| run.stat(&format!("/extent/{axis}_max")) - run.stat(&format!("/extent/{axis}_min")) + 1.0;
    let bits_a_cell = |bytes: f64| 8.0 * bytes / (side("q") * side("r"));
    let bytes = run.stat("/peak_memory_bytes");
    format!("{:.0} MiB | {:.2} | {:.2}", bytes / MIB, bits_a_cell(bytes), bits_a_cell(bytes - 32.0 * MIB).max(0.0))
}

impl Bench {
    pub fn memory(&self) {
        self.memory_of(HEXFLOOR);
    }

    pub fn memory_of(&self, program: &str) {
        let measure = |arguments: &str, black: u64| {
            self.race(1, vec![case(arguments, program, &format!("run {arguments} --stats=json"), black)]).remove(0)
        };
        let estimate = |day: u64| {
            let mebibytes = self.estimate("tiles.txt", day)["peak_memory_bytes"].as_f64().unwrap() / MIB;
            format!("{} MiB", number(mebibytes as u64))
        };
        let mut rows = Vec::new();
        for day in self.size(vec![30_000, 50_000], vec![1000]) {
            let saved = peak_and_bits(&measure(&format!("tiles.txt -d {day} --save day.hexf"), known_count(day)));
            rows.push(format!("the example to day {}, and saved | {saved} | {}", number(day), estimate(day)));
            let next = on_day(State::load(self.path("day.hexf"), &Default::default()).unwrap(), day + 200);
            let loaded = peak_and_bits(&measure(&format!("day.hexf -d {}", next.day), next.floor.count()));
            rows.push(format!("that loaded, and 200 days more | {loaded} |"));
        }
        for day in self.size(vec![100_000, 1_000_000], Vec::new()) {
            rows.push(format!("the example to day {}, which is not run | | | | {}", number(day), estimate(day)));
        }

        let side = self.size(32_768, 256);
        let torus = soup(side, side, 1, &format!("B2/S12H:T{side},{side}"));
        torus.save(self.path("torus.hexf"), &Default::default()).unwrap();
        let peak = peak_and_bits(&measure("torus.hexf -d 200", on_day(torus, 200).floor.count()));
        rows.push(format!("a full torus of {0} x {0} to day 200 | {peak} |", number(side)));

        // In a box, the longer line would take more memory than most machines have.
        let longer = self.size(500_000, 5000);
        for tiles in [longer / 10].into_iter().chain((program == HEXFLOOR).then_some(longer)) {
            let line = Floor::from_tiles((0..tiles).map(|r| (-r, r))).unwrap();
            let name = format!("slant-{tiles}.rle");
            State::new(line, "B/S12H".parse().unwrap(), 0).save(self.path(&name), &Default::default()).unwrap();
            let peak = measure(&name, tiles as u64).stat("/peak_memory_bytes") / MIB;
            rows.push(format!("a slanted line of {} tiles to day 100 | {peak:.0} MiB | | |", number(tiles as u64)));
        }
        print_table("floor | peak memory | bits | bits beyond 32 MiB | `estimate`", rows);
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
        let rows = ["one thread", "two threads"].iter().zip(times).map(|(name, timed)| format!("{name} | {timed}"));
        print_table("day 3,000, with only one core free | time", rows);
    }
}
