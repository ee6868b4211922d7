use std::num::NonZeroUsize;

use hexfloor::{Count, Days, ErrorKind, Floor, Kernel, Options, Pool, Simulation, black_tiles};

use crate::support::*;

#[test]
fn known_counts_on_every_kernel() {
    let known: Vec<Count> =
        known_counts().into_iter().filter(|&(day, _)| day <= 3000).map(|(day, black)| Count { day, black }).collect();
    assert_eq!(known.len(), 22);
    let days = Days::new(known.iter().map(|count| count.day)).unwrap();
    for kernel in Kernel::available() {
        let mut options = Options::default();
        options.kernel = kernel;
        let mut simulation = Simulation::new(example(), &options).unwrap();
        assert_eq!(simulation.counts(&days).unwrap(), known, "{kernel}");
        assert_eq!((simulation.kernel(), simulation.count()), (kernel, 1_996_558));
        // About 0.24 N^3.
        assert!((6.2e9..6.6e9).contains(&(simulation.cell_updates() as f64)));
    }
}

#[test]
fn known_digests_on_every_kernel() {
    for (index, kernel) in Kernel::available().enumerate() {
        let last_day = if index == 0 { 10_000 } else { 3000 };
        let known: Vec<(u64, u128)> = known_digests().into_iter().filter(|&(day, _)| day <= last_day).collect();
        assert!(known.len() >= 22);
        let days = Days::new(known.iter().map(|known| known.0)).unwrap();
        let mut options = Options::default();
        options.kernel = kernel;
        let mut simulation = Simulation::new(example(), &options).unwrap();
        let mut run = simulation.run(&days).unwrap().pausing();
        let mut found = Vec::new();
        while let Some(counts) = run.step().unwrap() {
            if let &[Count { day, .. }] = counts {
                found.push((day, run.floor().digest().unwrap()));
            }
        }
        assert_eq!(found, known, "{kernel}");
    }
}

fn from_one_tile(rule: &str, days: &str) -> Vec<u64> {
    let start = hexfloor::State::new(Floor::from_tiles([(0, 0)]).unwrap(), rule.parse().unwrap(), 0);
    let counts = Simulation::new(start, &Options::default()).unwrap().counts(&days.parse().unwrap()).unwrap();
    counts.iter().map(|count| count.black).collect()
}

/// OEIS A151723: a tile turns black when just one of its neighbours is, and stays so.
#[test]
fn the_hexagonal_ulam_warburton_automaton_has_its_published_counts() {
    assert_eq!(from_one_tile("B1/S0123456H", "0..7"), [1, 7, 13, 31, 37, 55, 85, 127]);
}

/// OEIS A247640: a tile is black if an odd number of its neighbours were. Day 2^k - 1 has 6 * 4^(k - 1).
#[test]
fn the_odd_rule_has_its_published_counts() {
    assert_eq!(from_one_tile("B135/S135H", "1,3,7,255,4095"), [0, 1, 2, 7, 11].map(|power| 6 * 4u64.pow(power)));
}

#[test]
fn a_small_floor_starts_no_threads() {
    let mut simulation = Simulation::new(example(), &Options::default()).unwrap();
    simulation.advance(100).unwrap();
    assert_eq!((simulation.count(), simulation.threads()), (2208, 1));
}

#[test]
fn a_passed_day_is_an_error_that_names_the_inputs_day() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("day-50.hexf");
    on_day(example(), 50).save(&path, &Default::default()).unwrap();
    assert_eq!(black_tiles(&path, 100).unwrap(), 2208);
    let error = black_tiles(&path, 49).unwrap_err();
    assert_eq!((error.kind(), error.path()), (ErrorKind::DayPassed, Some(path.as_path())));
    assert!(error.message().contains("day 50"), "{error}");
}

#[test]
fn distant_clusters_fit_in_little_memory() {
    let cluster = example().floor;
    let tiles = [(0, 0), (1_000_000, 0), (-7, -1_000_000)].into_iter().flat_map(|(q, r)| moved(&cluster, q, r));
    let mut options = Options::default();
    options.memory_limit = Some(100_000);
    let mut simulation = Simulation::new(Floor::from_tiles(tiles).unwrap(), &options).unwrap();
    simulation.advance(100).unwrap();
    assert_eq!(simulation.count(), 3 * 2208);
}

#[test]
fn scattered_clusters_fit_in_proportion() {
    let cluster = example().floor;
    let mut random = fastrand::Rng::with_seed(1);
    let corners: Vec<_> =
        (0..2000).map(|at| (at % 50 * 9000 + random.i64(0..8000), at / 50 * 9000 + random.i64(0..8000))).collect();
    let mut options = Options::default();
    options.memory_limit = Some(2000 * 20_000);
    let floor = Floor::from_tiles(corners.iter().flat_map(|&(q, r)| moved(&cluster, q, r))).unwrap();
    let mut simulation = Simulation::new(floor, &options).unwrap();
    simulation.advance(100).unwrap();
    assert_eq!(simulation.count(), 2000 * 2208);
}

#[test]
fn progress_follows_the_work_and_not_the_day() {
    let days = Days::new([2000]).unwrap();
    let mut simulation = Simulation::new(example(), &Options::default()).unwrap();
    let mut run = simulation.run(&days).unwrap();
    while run.simulation().day() < 1000 {
        run.step().unwrap();
    }
    assert!((0.10..0.16).contains(&run.progress()), "{}", run.progress());
    while run.step().unwrap().is_some() {}
    assert_eq!(run.progress(), 1.0);
}

#[test]
fn a_cancelled_run_keeps_its_floor_and_goes_on() {
    let options = Options::default();
    let mut simulation = Simulation::new(example(), &options).unwrap();
    simulation.advance(30).unwrap();
    options.cancel.cancel();
    assert_eq!(simulation.advance(30).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!((simulation.day(), simulation.count()), (30, 259));
    options.cancel.reset();
    simulation.advance_to(100).unwrap();
    assert_eq!(simulation.count(), 2208);
}

#[test]
fn simulations_share_a_pool() {
    let mut options = Options::default();
    options.pool = Some(Pool::new(NonZeroUsize::new(2)));
    let [mut first, second] = [(); 2].map(|()| Simulation::new(example(), &options).unwrap());
    assert_eq!(second.threads(), 1);
    first.advance_to(3000).unwrap();
    let started = std::thread::available_parallelism().unwrap().get().min(2);
    assert_eq!((first.count(), second.threads().min(started)), (known_count(3000), started));
}

#[test]
fn options_are_checked_alone() {
    let mut options = Options::default();
    assert_eq!(options.check().ok(), Kernel::available().next());
    options.kernel = if cfg!(target_arch = "aarch64") { Kernel::Avx2 } else { Kernel::Neon };
    assert_eq!(options.check().unwrap_err().kind(), ErrorKind::Kernel);
}

#[test]
fn a_cancellation_stops_a_simulation_that_is_running_on_another_thread() {
    let mut options = Options::default();
    // This only ends the test if the cancellation is lost.
    options.time_limit = Some(std::time::Duration::from_secs(20));
    let mut simulation = Simulation::new(example(), &options).unwrap();
    let (has_begun, begun) = std::sync::mpsc::channel();
    let running = std::thread::spawn(move || {
        let days = Days::new([100, 100_000]).unwrap();
        let mut run = simulation.run(&days).unwrap();
        while let Some(counts) = run.step()? {
            counts.iter().for_each(|count| has_begun.send(count.black).unwrap());
        }
        Ok::<(), hexfloor::Error>(())
    });
    assert_eq!(begun.recv().unwrap(), 2208);
    options.cancel.cancel();
    assert_eq!(running.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
}
