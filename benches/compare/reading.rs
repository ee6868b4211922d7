//! How fast lists and tables are read.

use hexfloor::Floor;
use itertools::Itertools;

use crate::markdown::{MIB, print_table};
use crate::packs::WALKS_OF_SHORT_LIST;
use crate::race::{Bench, HEXFLOOR, Timed, case};
use crate::support::{on_day, random_list, soup};

fn count_on_day_100(list: &str) -> u64 {
    on_day(list.parse::<Floor>().unwrap().into(), 100).floor.count()
}

/// The time a byte of each of the `texts`, as a multiple of the first one's.
fn per_byte<'a>(times: &'a [Timed], texts: &'a [&String]) -> impl Iterator<Item = String> {
    let per_byte = |form: usize| times[form].seconds / texts[form].len() as f64;
    (0..times.len()).map(move |form| format!("{:.1}x", per_byte(form) / per_byte(0)))
}

impl Bench {
    /// Writes `copies` of `list`, of which an odd number flips what one does.
    pub fn write_list(&self, name: &str, list: &str, copies: usize) {
        std::fs::write(self.path(name), list.repeat(copies)).unwrap();
        std::fs::File::open(self.path(name)).unwrap().sync_all().unwrap();
    }

    pub fn big_list(&self) {
        let (list, floor) = random_list(1, 100_000);
        let copies = self.size(361, 3);
        let rows = [("LF", "\n"), ("CRLF", "\r\n")].map(|(name, line_end)| {
            self.write_list("big.txt", &list.replace('\n', line_end), copies);
            let wc = case("wc -l", "wc", "-l big.txt", 100_000 * copies as u64);
            let ours = case(name, HEXFLOOR, "run big.txt --days 0 --stats=json", floor.count());
            let times = self.race(11, vec![wc, ours]);
            let peak = times[1].stat("/peak_memory_bytes") / MIB;
            format!("with {name} | {} | {:.1}x | {peak:.0} MiB", times[1], times[1].seconds / times[0].seconds)
        });
        print_table("a list of 1 GB, to day 0 | time | against `wc -l` | peak memory", rows);
    }

    /// The same walks, as people write them.
    pub fn forms(&self) {
        let (list, floor) = random_list(1, 100_000);
        let copies = self.size(41, 1);
        let each_line =
            |change: &dyn Fn(&str) -> String| list.lines().map(|line| change(line) + "\n").collect::<String>();
        let separated =
            |separator: &str| each_line(&|line| line.split_inclusive(['e', 'w']).collect::<Vec<_>>().join(separator));
        let forms = [
            ("clean", list.clone()),
            ("in upper case", list.to_uppercase()),
            ("with commas between the steps", separated(",")),
            ("with commas and spaces", separated(", ")),
            ("quoted", each_line(&|line| format!("\"{line}\","))),
            ("indented", each_line(&|line| format!("    {line}"))),
        ];
        let cases = forms.iter().enumerate().map(|(file, (name, text))| {
            self.write_list(&file.to_string(), text, copies);
            case(name, HEXFLOOR, &format!("run {file} --days 0 --threads 1"), floor.count())
        });
        let times = self.race(15, cases.collect());
        let texts = forms.each_ref().map(|(_, text)| text);
        let rows = forms.iter().zip(per_byte(&times, &texts)).map(|((name, _), ratio)| format!("{name} | {ratio}"));
        print_table("a list, on one thread | time a byte", rows);
    }

    pub fn tables(&self) {
        let (list, floor) = random_list(1, 100_000);
        let copies = self.size(81, 3);
        // An index that started again with each copy would be refused.
        let with = |row: &dyn Fn(usize, &str) -> String| {
            let walks = std::iter::repeat_n(list.lines(), copies).flatten();
            walks.enumerate().map(|(index, walk)| row(index, walk) + "\n").collect::<String>()
        };
        let forms = [
            ("a list", "", list.repeat(copies)),
            ("a table of walks", "walk\n", list.repeat(copies)),
            ("with other columns", ",walk,note\n", with(&|index, walk| format!("{index},{walk},floor {}", index / 20))),
            ("quoted", ",walk\n", with(&|index, walk| format!("\"{index}\",\"{walk}\""))),
        ];
        for (file, (_, header, rows)) in forms.iter().enumerate() {
            self.write_list(&file.to_string(), &format!("{header}{rows}"), 1);
        }
        let [one, two] = [1, 2].map(|threads| {
            let cases = forms.iter().enumerate().map(|(file, (name, ..))| {
                let arguments = format!("run {file} -d 0 --threads {threads}");
                case(&format!("{name}, {threads} thread(s)"), HEXFLOOR, &arguments, floor.count())
            });
            per_byte(&self.race(9, cases.collect()), &forms.each_ref().map(|(.., rows)| rows)).collect_vec()
        });
        let rows = itertools::izip!(&forms, one, two).map(|((name, ..), one, two)| format!("{name} | {one} | {two}"));
        print_table("time a byte | one thread | two threads", rows);
    }

    /// Writes `pairs.csv`, and returns its count.
    pub fn write_pairs(&self) -> u64 {
        let side = self.size(4000, 100);
        let start = soup(side, side, 1, "B2/S12H");
        start.save(self.path("pairs.csv"), &Default::default()).unwrap();
        start.floor.count()
    }

    /// Fills the folder `short`, and returns the last list's count on day 100.
    pub fn write_short_lists(&self) -> u64 {
        std::fs::create_dir_all(self.path("short")).unwrap();
        let files = self.size(200_000, 20);
        for seed in 0..files {
            std::fs::write(self.path(format!("short/{seed:06}.txt")), random_list(seed, WALKS_OF_SHORT_LIST).0)
                .unwrap();
        }
        count_on_day_100(&random_list(files - 1, WALKS_OF_SHORT_LIST).0)
    }
}
