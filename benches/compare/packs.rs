//! Batches of small floors, which are counted side by side in packs.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Instant;

use hexfloor::batch::{Batch, Input};
use hexfloor::{Count, Days, Options, Simulation, State, black_tiles};
use itertools::Itertools;
use rayon::prelude::*;

use crate::markdown::{number, print_table};
use crate::race::{Bench, Case, HEXFLOOR, Timed, case};
use crate::support::{on_day, random_list, soup, tar_of};

const WALKS_OF_PUZZLE: usize = 450;
pub const WALKS_OF_SHORT_LIST: usize = 20;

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
        let limit = limits.into_iter().reduce(f64::max).map(|of_core| of_core * rayon::current_num_threads() as f64);
        let rows = rates.into_iter().map(|(cells, rate)| {
            let share = limit.map(|limit| format!("{:.0}%", 100.0 * rate / limit)).unwrap_or_default();
            format!("{cells} | {rate:.2e} | {share}")
        });
        print_table("puzzle-sized floors in memory | time | cell updates a second | share of the limit", rows);

        let workloads = self.write_workloads();
        let cases = workloads.iter().map(|work| case(&work.name, HEXFLOOR, &work.arguments, work.last_count));
        let times = self.race(3, cases.collect());
        let rows = workloads.iter().zip(times).map(|(work, timed)| format!("{} | {timed}", work.name));
        print_table("whole process | time", rows);
    }

    /// A folder beside `wc -l` and beside a tar, and small tori with and without much to report.
    pub fn batch(&self) {
        let (names, last) = self.write_lists();
        let walks = (WALKS_OF_PUZZLE * names.len()) as u64;
        let wc = case("`wc -l` over the files", "wc", &format!("-l {}", names.join(" ")), walks);
        let lists: Vec<Vec<u8>> = names.iter().map(|name| std::fs::read(self.path(name)).unwrap()).collect();
        let members = names.iter().map(String::as_str).zip(lists.iter().map(Vec::as_slice)).collect_vec();
        std::fs::write(self.path("lists.tar"), tar_of(&members)).unwrap();
        let folder = case("the files to day 100", HEXFLOOR, "batch lists", last);
        let tar = case("a plain tar of them", HEXFLOOR, "batch lists.tar", last);
        let mut cases = vec![wc, folder, tar];

        let torus = |seed| soup(15, 13, seed, "B2/S12H:T15,13");
        let (many, few) = self.size((600, 30), (6, 3));
        let [of_many, of_few] = [many, few].map(|files| self.write_soups(&format!("tori-{files}"), files, torus));
        let on = |last: &State, day: u64| on_day(last.clone(), day).floor.count();
        let arguments = format!("batch tori-{many} --days 1000");
        cases.push(case(&format!("{many} tori of 15 x 13 to day 1,000"), HEXFLOOR, &arguments, on(&of_many, 1000)));
        let with_stats = case("the same with `--stats`", HEXFLOOR, &format!("{arguments} --stats"), 0);
        cases.push(Case { last_word: None, ..with_stats });
        for day in self.size(vec![10_000, 40_000], vec![100]) {
            let name = format!("{few} such tori, with every count to day {}", number(day));
            cases.push(case(&name, HEXFLOOR, &format!("batch tori-{few} --days 0..{day}"), on(&of_few, day)));
        }
        let names = cases.iter().map(|case| case.name.clone()).collect_vec();
        let rows = names.iter().zip(self.race(21, cases)).map(|(name, timed)| format!("{name} | {timed}"));
        print_table("whole process | time", rows);
    }

    /// Fills the folder `lists`, and returns the names with the last one's count on day 100.
    fn write_lists(&self) -> (Vec<String>, u64) {
        std::fs::create_dir_all(self.path("lists")).unwrap();
        let names = (0..self.size(10_000, 20)).map(|index| format!("lists/{index:05}.txt")).collect_vec();
        for (seed, name) in (0..).zip(&names) {
            std::fs::write(self.path(name), random_list(seed, WALKS_OF_PUZZLE).0).unwrap();
        }
        let last = black_tiles(self.path(&names[names.len() - 1]), 100).unwrap();
        (names, last)
    }

    /// The cells for the work and its time, and the cell updates a second.
    fn rate_in_memory(&self, starts: &[Arc<State>], copies: usize, days_text: &str) -> (String, f64) {
        let days: Days = days_text.parse().unwrap();
        let (expected, cell_updates) = count_apart(starts, &days);
        let floors = copies * starts.len();
        let batch = Batch::new(starts.iter().cycle().take(floors).map(|start| Input::state("", start.clone())));
        let times =
            (0..self.size(5, 1)).map(|_| check_batch(&batch, &days, &expected)).sorted_by(f64::total_cmp).collect_vec();
        let timed =
            Timed { seconds: times[times.len() / 2], fastest_seconds: times[0], rounds: times, stderr: Vec::new() };
        let cells = format!("{} with `--days {days_text}` | {timed}", number(floors as u64));
        (cells, copies as f64 * cell_updates / timed.seconds)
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

        let workload = |(name, input, day, last): (&str, &str, u64, &State)| Workload {
            name: format!("{name}, to day {}", number(day)),
            arguments: format!("batch {input} --days {day}"),
            last_count: on_day(last.clone(), day).floor.count(),
        };
        let workloads = [
            ("10,000 puzzle-sized files", "lists", 100, &last_list),
            ("the same files", "lists", 300, &last_list),
            ("the same files", "lists", self.size(1000, 310), &last_list),
            ("the same floors in one table of `q` and `r`", "pairs-by-id.csv --group-by id", 100, &last_list),
            ("a million floors of 20 walks in one table", "long.csv --group-by id", 100, &last_short),
            ("10,000 soups on a 64 x 64 torus", "soups", 1000, &last_soup),
            ("3 puzzle-sized files", "three", 100, &last_of_three),
            ("3,000 soups of mixed sizes and rules", "mixed", 100, &last_mixed),
            ("5,000 small soups that soon repeat", "repeating", 1_000_000_000, &last_repeating),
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
    pub fn write_walks_by_id(&self) -> State {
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
