//! The example, from a hundred days to tens of thousands.

use hexfloor::{Kernel, black_tiles};
use itertools::Itertools;

use crate::markdown::{number, print_table, time};
use crate::race::{Bench, HEXFLOOR, case, run};
use crate::support::{EXAMPLE, example, known_count};

impl Bench {
    pub fn limit(&self) {
        let day = self.size(20_000, 1000);
        // A busy neighbour only ever lowers the probe's rate.
        let probe = || (0..self.size(30, 1)).filter_map(|_| hexfloor::internal::logic_limit()).reduce(f64::max);
        let before = probe();
        let whole = self.race(5, vec![run(day, "--threads 1")]).remove(0);
        let limit = before.into_iter().chain(probe()).reduce(f64::max);

        let mut rates = Vec::from_iter(limit.map(|limit| ("the limit, at its fastest".to_owned(), limit)));
        #[cfg(target_arch = "x86_64")]
        rates.extend(crate::bare::rates());
        rates.push((format!("the example to day {}, whole process: {whole}", number(day)), whole.rate()));
        let row = |(name, rate): (String, f64)| {
            let share = limit.map(|limit| format!("{:.0}%", 100.0 * rate / limit)).unwrap_or_default();
            format!("{name} | {rate:.2e} | {share}")
        };
        print_table("one core | cell updates a second | share of the limit", rates.into_iter().map(row));
    }

    pub fn golly(&self) {
        example().save(self.path("tiles.rle"), &Default::default()).unwrap();
        let alone = |kernel| (format!("{kernel}, one thread"), format!("--threads 1 --kernel {kernel}"));
        let ours = [("all threads".to_owned(), String::new())].into_iter().chain(Kernel::available().map(alone));
        let (names, options): (Vec<_>, Vec<_>) = ours.unzip();
        let mut header = String::new();
        let mut rows = ["QuickLife".to_owned()].into_iter().chain(names).collect_vec();
        for (day, rounds) in self.size(vec![(3000, 5), (6000, 3)], vec![(100, 1)]) {
            let arguments = format!("-a QuickLife -m {day} -i {day} tiles.rle");
            let golly = case(&format!("day {day} QuickLife"), "bgolly", &arguments, known_count(day));
            // With `--stats`, the process would also search for a period.
            let ours = options.iter().map(|options| {
                let arguments = format!("run tiles.txt --days {day} {options}");
                case(&format!("day {day} {options}"), HEXFLOOR, &arguments, known_count(day))
            });
            let times = self.race(rounds, [golly].into_iter().chain(ours).collect());
            header += &format!(" | day {} | times as fast", number(day));
            for (row, timed) in rows.iter_mut().zip(&times) {
                *row += &format!(" | {timed} | {:.0}", times[0].seconds / timed.seconds);
            }
        }
        print_table(&format!("simulator{header}"), rows);
    }

    pub fn scale(&self) {
        let (near, far) = self.size((10_000, 50_000), (100, 1000));
        let times = self.race(1, vec![run(near, ""), run(near, ""), run(far, ""), run(near, ""), run(near, "")]);
        let near_rate = [0, 1, 3, 4].map(|at| times[at].rate()).iter().sum::<f64>() / 4.0;
        let row = |day: u64, seconds: f64, rate: f64| {
            let estimate = self.estimate("tiles.txt", day)["seconds"].as_f64().unwrap();
            format!("day {} | {} | {} | {rate:.2e}", number(day), time(seconds), time(estimate))
        };
        let near_seconds = times[0].stat("/cell_updates") / near_rate;
        let rows = [row(near, near_seconds, near_rate), row(far, times[2].seconds, times[2].rate())];
        print_table("the example, all threads | time | `estimate` | cell updates a second", rows);
    }

    pub fn every_day(&self) {
        let day = self.size(10_000, 100);
        let counting = |days: String| case(&days, HEXFLOOR, &format!("run tiles.txt --days {days}"), known_count(day));
        let times = self.race(7, vec![counting(day.to_string()), counting(format!("0..{day}"))]);
        let row = |(name, timed): (&str, &crate::race::Timed)| {
            format!("{name} | {timed} | {:.2}x", timed.seconds / times[0].seconds)
        };
        let header = format!("counts to day {} | time | against the first", number(day));
        print_table(&header, ["only the last", "every day's"].into_iter().zip(&times).map(row));
    }

    /// Within the process, and without reading the floor.
    pub fn small(&self) {
        let row = |day: u64| {
            let repeats = self.size(201, 1);
            let cases = self.json_lines(&format!("bench --days {day} --threads 1 --repeats {repeats} --format jsonl"));
            assert!(cases.iter().all(|case| case["black"] == known_count(day)));
            let times = cases.iter().map(|case| time(case["median_seconds"].as_f64().unwrap()));
            format!("day {} | {}", number(day), times.format(" | "))
        };
        print_table(&format!("one thread | {}", Kernel::available().format(" | ")), [100, 1000].map(row));
    }

    /// Far more threads than a floor can feed.
    pub fn threads(&self) {
        let day = self.size(2500, 100);
        let black = black_tiles(EXAMPLE, day).unwrap();
        let with = |threads: u64| {
            let arguments = format!("run tiles.txt --days {day} --threads {threads}");
            case(&format!("--threads {threads}"), HEXFLOOR, &arguments, black)
        };
        let threads = [2, 1024, 4096];
        let times = self.race(21, threads.map(with).into());
        let rows = threads.iter().zip(times).map(|(threads, timed)| format!("`--threads {threads}` | {timed}"));
        print_table(&format!("day {} | time", number(day)), rows);
    }
}
