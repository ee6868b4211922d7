//! Batches of small floors, which are counted side by side in packs.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Instant;

use hexfloor::batch::{Batch, Input};
use hexfloor::{Count, Days, Options, Simulation, State};
use itertools::Itertools;
use rayon::prelude::*;

use crate::race::{Bench, HEXFLOOR, case};
use crate::support::{on_day, random_list, soup};

const WALKS_OF_PUZZLE: usize = 450;
const WALKS_OF_SHORT_LIST: usize = 20;

/// A batch for the command, and the last count that it must print.
pub struct Workload {
    pub name: String,
    pub arguments: String,
    pub last_count: u64,
}

fn floor_of_walks(seed: u64, walks: usize) -> State {
    random_list(seed, walks).1.into()
}

/// Each floor's counts from a simulation of its own, and the cell updates of them all.
fn count_apart(starts: &[Arc<State>], days: &Days) -> (Vec<Vec<Count>>, f64) {
    let mut options = Options::default();
    options.threads = NonZeroUsize::new(1);
    let count = |start: &Arc<State>| {
        let mut simulation = Simulation::new(State::clone(start), &options).unwrap();
        (simulation.counts(days).unwrap(), simulation.cell_updates() as f64)
    };
    let (counts, cell_updates): (Vec<_>, Vec<_>) = starts.par_iter().map(count).unzip();
    (counts, cell_updates.into_iter().sum())
}

/// Returns the seconds that it took.
fn check_batch(batch: &Batch, days: &Days, expected: &[Vec<Count>]) -> f64 {
    let mut expected = expected.iter().cycle();
    let started = Instant::now();
    batch
        .run(days, &Options::default(), |_, summary| {
            assert_eq!(Some(&summary.unwrap().counts), expected.next());
            Ok(())
        })
        .unwrap();
    started.elapsed().as_secs_f64()
}

impl Bench {
    pub fn packs(&self) {
        let starts =
            (0..self.size(10_000, 40)).map(|seed| Arc::new(floor_of_walks(seed, WALKS_OF_PUZZLE))).collect_vec();
        let mut rates = Vec::new();
        let mut limits = Vec::new();
        for (days, copies) in self.size(vec![("100", 10), ("0..100", 10), ("300", 1), ("1000", 1)], vec![("100", 2)]) {
            rates.push(self.rate_in_memory(&starts, copies, days));
            limits.extend((0..self.size(30, 1)).filter_map(|_| hexfloor::internal::logic_limit()));
        }
        // A busy neighbour only ever lowers the limit.
        if let Some(limit_of_core) = limits.into_iter().reduce(f64::max) {
            let limit = limit_of_core * rayon::current_num_threads() as f64;
            let shares = rates.iter().map(|rate| format!("{:.0}%", 100.0 * rate / limit)).join(", ");
            println!("  of the limit, {limit:.2e}, in that order: {shares}");
        }
        let workloads = self.write_workloads();
        let cases = workloads.iter().map(|work| case(&work.name, HEXFLOOR, &work.arguments, work.last_count));
        self.race(3, cases.collect());
    }

    /// In cell updates a second.
    fn rate_in_memory(&self, starts: &[Arc<State>], copies: usize, days_text: &str) -> f64 {
        let days: Days = days_text.parse().unwrap();
        let (expected, cell_updates) = count_apart(starts, &days);
        let floors = copies * starts.len();
        let batch = Batch::new(starts.iter().cycle().take(floors).map(|start| Input::state("", start.clone())));
        let times =
            (0..self.size(5, 1)).map(|_| check_batch(&batch, &days, &expected)).sorted_by(f64::total_cmp).collect_vec();
        let seconds = times[times.len() / 2];
        let rate = copies as f64 * cell_updates / seconds;
        println!(
            "  {floors} floors in memory, days {days_text}: {seconds:.3} s ({:.3}), {rate:.2e} cell updates/s",
            times[0]
        );
        rate
    }

    /// The last three must not lose by packs.
    pub fn write_workloads(&self) -> Vec<Workload> {
        let (names, _) = self.write_lists();
        let last_list = floor_of_walks(names.len() as u64 - 1, WALKS_OF_PUZZLE);
        self.write_pairs_by_id(names.len() as u64);
        let last_short = self.write_walks_by_id();
        let last_soup = self.write_soups("soups", self.size(10_000, 20), |seed| soup(64, 64, seed, "B2/S12H:T64,64"));
        let last_of_three = self.write_soups("three", 3, |seed| floor_of_walks(seed, WALKS_OF_PUZZLE));
        let last_mixed = self.write_soups("mixed", self.size(3000, 20), |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let side = (2.0 + 6.5 * random.f64()).exp2() as u64;
            let birth = random.choice(["2", "23", "24", "25", "235"]).unwrap();
            let survival = random.choice(["", "0", "1", "12", "123", "25", "3", "34"]).unwrap();
            soup(side, side, seed, &format!("B{birth}/S{survival}H"))
        });
        let last_repeating = self.write_soups("repeating", self.size(5000, 20), |seed| soup(12, 12, seed, "B3/S23H"));

        let workload = |(input, day, last): (&str, u64, &State)| Workload {
            name: format!("{input}, day {day}"),
            arguments: format!("batch {input} --days {day}"),
            last_count: on_day(last.clone(), day).floor.count(),
        };
        let workloads = [
            ("lists", 100, &last_list),
            ("lists", 300, &last_list),
            ("lists", self.size(1000, 310), &last_list),
            ("long.csv --group-by id", 100, &last_short),
            ("pairs-by-id.csv --group-by id", 100, &last_list),
            ("soups", 1000, &last_soup),
            ("three", 100, &last_of_three),
            ("mixed", 100, &last_mixed),
            ("repeating", 1_000_000_000, &last_repeating),
        ];
        workloads.map(workload).into()
    }

    /// Fills `folder` with RLE files, and returns the last floor.
    fn write_soups(&self, folder: &str, files: u64, floor_of: impl Fn(u64) -> State) -> State {
        std::fs::create_dir_all(self.path(folder)).unwrap();
        for seed in 0..files {
            floor_of(seed).save(self.path(format!("{folder}/{seed:05}.rle")), &Options::default()).unwrap();
        }
        floor_of(files - 1)
    }

    fn write_pairs_by_id(&self, floors: u64) {
        let mut table = "id,q,r\n".to_owned();
        for seed in 0..floors {
            for tile in floor_of_walks(seed, WALKS_OF_PUZZLE).floor.tiles() {
                writeln!(table, "{seed},{},{}", tile.q, tile.r).unwrap();
            }
        }
        self.write_list("pairs-by-id.csv", &table, 1);
    }

    /// Returns the last floor.
    fn write_walks_by_id(&self) -> State {
        let floors = self.size(1_000_000, 100);
        let mut table = "id,walk\n".to_owned();
        for seed in 0..floors {
            for walk in random_list(seed, WALKS_OF_SHORT_LIST).0.lines() {
                writeln!(table, "{seed},{walk}").unwrap();
            }
        }
        self.write_list("long.csv", &table, 1);
        floor_of_walks(floors - 1, WALKS_OF_SHORT_LIST)
    }
}
