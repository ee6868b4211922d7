//! Tables beside lists.

use hexfloor::Floor;
use itertools::Itertools;

use crate::race::{Bench, HEXFLOOR, case};
use crate::support::{on_day, random_list, soup};

const WALKS_A_FLOOR: usize = 20;

fn count_on_day_100(list: &str) -> u64 {
    on_day(list.parse::<Floor>().unwrap().into(), 100).floor.count()
}

impl Bench {
    pub fn tables(&self) {
        let (list, floor) = random_list(1, 100_000);
        let copies = self.size(81, 1);
        let with = |row: &dyn Fn(usize, &str) -> String| {
            list.lines().enumerate().map(|(index, walk)| row(index, walk) + "\n").join("")
        };
        let forms = [
            ("list", "", list.clone()),
            ("walks", "walk\n", list.clone()),
            ("with-others", ",walk,note\n", with(&|index, walk| format!("{index},{walk},floor {}", index / 20))),
            ("quoted", ",walk\n", with(&|index, walk| format!("\"{index}\",\"{walk}\""))),
        ];
        forms
            .iter()
            .for_each(|(name, header, rows)| self.write_list(name, &format!("{header}{}", rows.repeat(copies)), 1));
        for threads in [1, 2] {
            let cases = forms.iter().map(|(name, ..)| {
                case(
                    &format!("{name}, {threads} thread(s)"),
                    HEXFLOOR,
                    &format!("run {name} -d 0 --threads {threads}"),
                    floor.count(),
                )
            });
            let times = self.race(9, cases.collect());
            let per_byte = |form: usize| times[form].seconds / forms[form].2.len() as f64;
            let ratios = (1..forms.len()).map(|form| format!("{:.2}x", per_byte(form) / per_byte(0)));
            println!("  time a byte against the list, in that order: {}", ratios.format(", "));
        }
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
            std::fs::write(self.path(format!("short/{seed:06}.txt")), random_list(seed, WALKS_A_FLOOR).0).unwrap();
        }
        count_on_day_100(&random_list(files - 1, WALKS_A_FLOOR).0)
    }
}
