//! How each kind of work scales with the threads, on however many cores the machine has.

use std::fmt::Write;
use std::time::Instant;

use hexfloor::batch::{Batch, Input};
use hexfloor::{Days, Floor, Options, Pool, Simulation, State};
use itertools::Itertools;

use crate::markdown::{number, print_table, time};
use crate::race::{Bench, HEXFLOOR, case};
use crate::support::{fleet, soup};

/// A run or a batch that takes one thread five seconds or more.
struct Work {
    name: String,
    file: &'static str,
    day: u64,
    memory_limit: Option<u64>,
    /// The column that tells a batch's floors apart. A single floor has none.
    key: Option<&'static str>,
}

/// What a run within this process has found.
struct Trial {
    last_count: u64,
    serial_seconds: f64,
}

impl Work {
    fn run(floor: &str, file: &'static str, day: u64) -> Work {
        Work { name: format!("{floor}, to day {}", number(day)), file, day, memory_limit: None, key: None }
    }

    fn arguments(&self, threads: usize) -> String {
        let Work { file, day, .. } = self;
        let command = self.key.map_or_else(|| "run".to_owned(), |key| format!("batch --group-by {key}"));
        let limit = self.memory_limit.map(|bytes| format!("--memory-limit {bytes}B")).unwrap_or_default();
        format!("{command} {file} --days {day} --threads {threads} {limit}")
    }
}

/// `across` by `down` soups of `side` by `side` tiles, with `gap` tiles from the start of one to that of the next.
fn soups(across: i64, down: i64, side: u64, gap: i64) -> State {
    let tiles_of = |number: i64| {
        let tiles = soup(side, side, number as u64, "B2/S12H").floor.tiles().collect_vec();
        tiles.into_iter().map(move |tile| (tile.q + number % across * gap, tile.r + number / across * gap))
    };
    Floor::from_tiles((0..across * down).flat_map(tiles_of)).unwrap().into()
}

impl Bench {
    pub fn cores(&self) {
        let cpus = std::thread::available_parallelism().unwrap().get();
        let doubling = std::iter::successors(Some(1), |threads| Some(2 * threads));
        let threads = doubling.take_while(|&threads| threads < cpus);
        let threads = threads.chain([1, 2, cpus]).sorted().dedup().collect_vec();
        let speed_ups = threads[1..].iter().map(|threads| format!("{threads} threads")).join(" | ");
        let header = format!("work | 1 thread | {speed_ups} | 2 processes | 2 threads over 2 processes | serial");
        print_table(&header, self.write_work_for_cores().iter().map(|work| self.scaling_of(work, &threads)));
    }

    fn scaling_of(&self, work: &Work, threads: &[usize]) -> String {
        let Trial { last_count, serial_seconds } = self.try_on_all_threads(work);
        let with = |threads: usize| {
            case(&format!("{}, {threads} thread(s)", work.name), HEXFLOOR, &work.arguments(threads), last_count)
        };
        // Cores that are shared slow separate processes too, so threads are judged beside those.
        let cases = threads.iter().copied().map(with).chain([with(1).twice_at_once()]);
        let times = self.race(5, cases.collect());
        let [one, two, apart] = [0, 1, threads.len()].map(|case| &times[case]);
        let mut row = format!("{} | {}", work.name, time(one.seconds));
        for timed in &times[1..threads.len()] {
            write!(row, " | {:.2}x", timed.speed_over(one)).unwrap();
        }
        // Two processes do the work twice.
        let (processes_gain, share_of_that) = (2.0 * apart.speed_over(one), two.speed_over(apart) / 2.0);
        let serial_percent = 100.0 * serial_seconds / one.seconds;
        format!("{row} | {processes_gain:.2}x | {share_of_that:.2} | {serial_percent:.1}%")
    }

    /// Does the work from its file to its last count, and times all that the threads do not share.
    fn try_on_all_threads(&self, work: &Work) -> Trial {
        let pool = Pool::new(None);
        let mut options = Options::default();
        options.pool = Some(pool.clone());
        options.memory_limit = work.memory_limit;
        let days = Days::new([work.day]).unwrap();
        let path = self.path(work.file);
        let mut last_count = 0;
        let started = Instant::now();
        let elapsed = if let Some(key) = work.key {
            let batch = Batch::new([Input::file(path).group_by(key)]);
            let note = |_: &_, summary: Result<hexfloor::batch::Summary, _>| {
                last_count = summary.unwrap().counts[0].black;
                Ok(())
            };
            batch.run(&days, &options, note).unwrap();
            started.elapsed()
        } else {
            let mut simulation = Simulation::new(State::load(path, &options).unwrap(), &options).unwrap();
            last_count = simulation.counts(&days).unwrap()[0].black;
            started.elapsed()
        };
        Trial { last_count, serial_seconds: (elapsed - pool.time_in_parallel()).as_secs_f64() }
    }

    fn write_work_for_cores(&self) -> Vec<Work> {
        let save = |state: State, file: &'static str| {
            state.save(self.path(file), &Options::default()).unwrap();
            file
        };
        let example = Work::run("the example", "tiles.txt", self.size(25_000, 100));

        let (across, day) = self.size((20, 2500), (3, 200));
        let name = format!("{} far-apart soups of 100 x 100", across * across);
        let middling = Work::run(&name, save(soups(across, across, 100, 5000), "middling.hexf"), day);

        let (across, day) = self.size((200, 340), (10, 50));
        let name = format!("{} far-apart soups of 8 x 8", number((across * across) as u64));
        let small = Work::run(&name, save(soups(across, across, 8, 1000), "small.hexf"), day);

        let across = self.size(400, 10);
        let name = format!("{} far-apart ships", number((across * across) as u64));
        let ships = Work::run(&name, save(fleet(across), "ships.hexf"), 1_000_000);

        let (side, day) = self.size((16_384, 13_000), (256, 100));
        let full = soup(side, side, 1, &format!("B2/S12H:T{side},{side}"));
        let torus = Work::run(&format!("a torus of {0} x {0}", number(side)), save(full, "torus.hexf"), day);

        // A narrow floor has few blocks in a row, so short waves show on as few as two threads.
        let (down, day, mebibytes) = self.size((15_000, 1800, 300), (20, 100, 8));
        let name = format!("a floor of 1,000 x {} within {mebibytes} MiB", number(50 * down as u64));
        let tall = Work::run(&name, save(soups(20, down, 8, 50), "tall.hexf"), day);
        let tall = Work { memory_limit: Some(mebibytes << 20), ..tall };

        self.write_walks_by_id();
        let batch = Work { key: Some("id"), ..Work::run("a batch of a million floors in one table", "long.csv", 100) };
        vec![example, middling, small, ships, torus, tall, batch]
    }
}
