//! Whole processes, side by side with their peers: `cargo bench --bench compare [-- PART...]`.
//!
//! The commands of a part take turns, and each figure is a median. Every count is checked. With
//! `--test`, each part runs once at a small size. The part `against=COMMIT` runs only when named.

mod against;
#[cfg(target_arch = "x86_64")]
mod bare;
mod floors;
#[cfg(feature = "gpu")]
mod h100;
mod memory;
mod packs;
mod probe;
mod race;
mod ranks;
#[path = "../../tests/support/mod.rs"]
mod support;
mod tables;

use hexfloor::{Kernel, black_tiles};
use memory::report_memory;
use race::{Bench, HEXFLOOR, case, run};
use support::*;

impl Bench {
    fn golly(&self) {
        example().save(self.path("tiles.rle"), &Default::default()).unwrap();
        for (day, rounds) in self.size(vec![(3000, 5), (6000, 3)], vec![(100, 1)]) {
            let golly = case(
                &format!("day {day} QuickLife"),
                "bgolly",
                &format!("-a QuickLife -m {day} -i {day} tiles.rle"),
                known_count(day),
            );
            // With `--stats`, the process would also search for a period.
            let ours = |options: &str| {
                let arguments = format!("run tiles.txt --days {day} {options}");
                case(&format!("day {day} {options}"), HEXFLOOR, &arguments, known_count(day))
            };
            let alone = Kernel::available().map(|kernel| ours(&format!("--threads 1 --kernel {kernel}")));
            let times = self.race(rounds, [golly, ours("")].into_iter().chain(alone).collect());
            let ratios: Vec<String> =
                times[1..].iter().map(|ours| format!("{:.1}x", times[0].seconds / ours.seconds)).collect();
            println!("  faster than QuickLife, in that order: {}", ratios.join(", "));
        }
    }

    fn limit(&self) {
        let day = self.size(20_000, 1000);
        let before = hexfloor::internal::logic_limit();
        // Cores that are shared slow separate processes too, so threads are judged beside those.
        let mut apart = case("two processes of one thread", "sh", "-c", known_count(day));
        let one = format!("\"$0\" run tiles.txt --days {day} --threads 1");
        apart.command.args([&format!("{one} & {one} && wait $!"), HEXFLOOR]);
        let times = self.race(5, vec![run(day, "--threads 1"), run(day, "--threads 2"), apart]);
        println!(
            "  one thread: {:.3e} cell updates/s; two are {:.2}x as fast; two processes get through {:.2}x the work",
            times[0].rate(),
            times[0].seconds / times[1].seconds,
            2.0 * times[0].seconds / times[2].seconds
        );
        if let Some((before, after)) = before.zip(hexfloor::internal::logic_limit()) {
            let share = 100.0 * times[0].rate() / before.max(after);
            println!(
                "  the limit: {before:.3e} before, {after:.3e} after; one thread reaches {share:.0}% of the higher"
            );
            #[cfg(target_arch = "x86_64")]
            bare::report(before.max(after));
        }
        report_memory(&times[1]);
    }

    fn every_day(&self) {
        let day = self.size(10_000, 100);
        let every = case("every day", HEXFLOOR, &format!("run tiles.txt --days 0..{day}"), known_count(day));
        let times = self.race(7, vec![run(day, ""), every]);
        println!("  every day's count takes {:.2}x the time", times[1].seconds / times[0].seconds);
    }

    fn scale(&self) {
        let (near, far) = self.size((10_000, 50_000), (100, 1000));
        let times = self.race(1, vec![run(near, ""), run(near, ""), run(far, ""), run(near, ""), run(near, "")]);
        let near_rate = [0, 1, 3, 4].map(|at| times[at].rate()).iter().sum::<f64>() / 4.0;
        println!("  day {far} has {:.2}x the cell updates/s of day {near}", times[2].rate() / near_rate);
        report_memory(&times[2]);
    }

    /// Writes `copies` of `list`, of which an odd number flips what one does.
    fn write_list(&self, name: &str, list: &str, copies: usize) {
        std::fs::write(self.path(name), list.repeat(copies)).unwrap();
        std::fs::File::open(self.path(name)).unwrap().sync_all().unwrap();
    }

    fn big_list(&self) {
        let (list, floor) = random_list(1, 100_000);
        let copies = self.size(361, 3);
        for (name, line_end) in [("LF", "\n"), ("CRLF", "\r\n")] {
            self.write_list("big.txt", &list.replace('\n', line_end), copies);
            let wc = case("wc -l", "wc", "-l big.txt", 100_000 * copies as u64);
            let times =
                self.race(11, vec![wc, case(name, HEXFLOOR, "run big.txt --days 0 --stats=json", floor.count())]);
            println!(
                "  {:.2}x the time of wc -l, in {:.1} MB",
                times[1].seconds / times[0].seconds,
                times[1].stat("/peak_memory_bytes") / 1e6
            );
        }
    }

    /// The same walks, as people write them.
    fn forms(&self) {
        let (list, floor) = random_list(1, 100_000);
        let copies = self.size(41, 1);
        let each_line =
            |change: &dyn Fn(&str) -> String| list.lines().map(|line| change(line) + "\n").collect::<String>();
        let separated =
            |separator: &str| each_line(&|line| line.split_inclusive(['e', 'w']).collect::<Vec<_>>().join(separator));
        let forms = [
            ("clean", list.clone()),
            ("upper-case", list.to_uppercase()),
            ("commas", separated(",")),
            ("commas-and-spaces", separated(", ")),
            ("quoted", each_line(&|line| format!("\"{line}\","))),
            ("indented", each_line(&|line| format!("    {line}"))),
        ];
        let cases = forms.iter().map(|(name, text)| {
            self.write_list(name, text, copies);
            case(name, HEXFLOOR, &format!("run {name} --days 0 --threads 1"), floor.count())
        });
        let times = self.race(15, cases.collect());
        let per_byte = |form: usize| times[form].seconds / forms[form].1.len() as f64;
        let ratios: Vec<String> =
            (1..forms.len()).map(|form| format!("{:.2}x", per_byte(form) / per_byte(0))).collect();
        println!("  time a byte against the clean list, in that order: {}", ratios.join(", "));
    }

    /// The same large floor under each rule. The counts are Golly's.
    fn rules(&self) {
        on_day(example(), 6000).save(self.path("day-6000.hexf"), &Default::default()).unwrap();
        let under = |(rule, black): (&str, u64)| {
            case(
                rule,
                HEXFLOOR,
                &format!("run day-6000.hexf --days 6256 --rule {rule} --threads 1 --stats=json"),
                black,
            )
        };
        let times = self.race(
            41,
            [("B2/S12H", 8_734_919), ("B24/S1256H", 11_391_186), ("B135/S0246H", 13_424_714)].map(under).into(),
        );
        let rates: Vec<f64> = times.iter().map(|run| run.stat("/cell_updates_per_second")).collect();
        println!(
            "  against the default rule's cell updates/s: {:.2}x, {:.2}x",
            rates[1] / rates[0],
            rates[2] / rates[0]
        );
    }

    /// Far more threads than a floor can feed.
    fn threads(&self) {
        let (day, black) = self.size((2500, black_tiles(EXAMPLE, 2500).unwrap()), (100, known_count(100)));
        let with = |threads: usize| {
            case(
                &format!("--threads {threads}"),
                HEXFLOOR,
                &format!("run tiles.txt --days {day} --threads {threads}"),
                black,
            )
        };
        self.race(21, [2, 1024, 4096].map(with).into());
    }

    /// Fills the folder `lists`, and returns the names with the last one's count on day 100.
    fn write_lists(&self) -> (Vec<String>, u64) {
        std::fs::create_dir_all(self.path("lists")).unwrap();
        let names: Vec<String> = (0..self.size(10_000, 20)).map(|index| format!("lists/{index:05}.txt")).collect();
        for (seed, name) in (0..).zip(&names) {
            std::fs::write(self.path(name), random_list(seed, 450).0).unwrap();
        }
        let last = black_tiles(self.path(&names[names.len() - 1]), 100).unwrap();
        (names, last)
    }

    fn batch(&self) {
        let (names, last) = self.write_lists();
        let wc = case("wc -l", "wc", &format!("-l {}", names.join(" ")), 450 * names.len() as u64);
        let lists: Vec<Vec<u8>> = names.iter().map(|name| std::fs::read(self.path(name)).unwrap()).collect();
        let members: Vec<(&str, &[u8])> =
            names.iter().map(String::as_str).zip(lists.iter().map(Vec::as_slice)).collect();
        std::fs::write(self.path("lists.tar"), tar_of(&members)).unwrap();
        let [folder, tar] = ["lists", "lists.tar"].map(|input| case(input, HEXFLOOR, &format!("batch {input}"), last));
        let times = self.race(21, vec![wc, folder, tar]);
        println!(
            "  {:.2}x the time of wc -l; the tar takes {:.2}x the folder's",
            times[1].seconds / times[0].seconds,
            times[2].seconds / times[1].seconds
        );
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.first().is_some_and(|first| first == "--probe") {
        return probe::main();
    }
    let has = |argument: &str| arguments.iter().any(|given| given == argument);
    let bench = Bench { folder: tempfile::tempdir().unwrap(), smoke: has("--test") || !has("--bench") };
    std::fs::copy(EXAMPLE, bench.path("tiles.txt")).unwrap();
    let parts = [
        ("golly", Bench::golly as fn(&Bench)),
        ("limit", Bench::limit),
        ("every-day", Bench::every_day),
        ("scale", Bench::scale),
        ("memory", Bench::memory),
        ("crowded", Bench::crowded),
        ("big-list", Bench::big_list),
        ("batch", Bench::batch),
        ("forms", Bench::forms),
        ("tables", Bench::tables),
        ("packs", Bench::packs),
        ("rules", Bench::rules),
        ("letters", Bench::letters),
        ("tori", Bench::tori),
        ("parts", Bench::parts),
        ("threads", Bench::threads),
        ("ranks", Bench::ranks),
        #[cfg(feature = "gpu")]
        ("h100", Bench::h100),
    ];
    assert!(cfg!(feature = "gpu") || !has("h100"), "that needs --features gpu");
    let all = arguments.iter().all(|argument| argument.starts_with('-'));
    for (name, part) in parts.into_iter().filter(|(name, _)| all || has(name)) {
        println!("{name}");
        part(&bench);
    }
    if let Some(commit) = arguments.iter().find_map(|argument| argument.strip_prefix("against=")) {
        println!("against {commit}");
        bench.against(commit);
    }
}
