//! Times a list's way to a day within the process: `--probe FILE DAY THREADS KERNEL REPEATS`.
//!
//! Python's benchmark sets its own calls beside it. It prints the count, and on standard error the median time.

use std::time::Instant;

use hexfloor::{Days, Options, Simulation, State};

pub fn main() {
    let [file, day, threads, kernel, repeats] = &std::env::args().skip(2).collect::<Vec<_>>()[..] else {
        panic!("expected --probe FILE DAY THREADS KERNEL REPEATS");
    };
    let days = day.parse::<Days>().unwrap();
    let mut options = Options::default();
    options.threads = threads.parse().ok();
    options.kernel = kernel.parse().unwrap();
    let time = |_| {
        let started = Instant::now();
        let counts = Simulation::new(State::load(file, &options).unwrap(), &options).unwrap().counts(&days).unwrap();
        (started.elapsed(), counts[0].black)
    };
    let mut runs: Vec<_> = (0..repeats.parse().unwrap()).map(time).collect();
    runs.sort();
    let (median, black) = runs[runs.len() / 2];
    assert!(runs.iter().all(|run| run.1 == black));
    eprintln!("{{\"probed_seconds\": {}}}", median.as_secs_f64());
    println!("{black}");
}
