//! Saving, loading and drawing a large floor, and the Python package.

use std::process::Command;

use hexfloor::{Options, State};

use crate::markdown::{number, print_table};
use crate::race::{Bench, Case, HEXFLOOR, case};
use crate::support::{example, known_count, on_day};

impl Bench {
    pub fn commands(&self) {
        let day = self.size(20_000, 100);
        let floor = on_day(example(), day);
        floor.save(self.path("day.hexf"), &Options::default()).unwrap();
        let counts = Some(known_count(day));
        let commands = [
            ("reading its snapshot", "run day.hexf", counts),
            ("the same, and writing one", "run day.hexf --save copy.hexf", counts),
            ("`info`, with the digest", "info day.hexf", None),
            ("writing RLE", "run day.hexf --save copy.rle", counts),
            ("reading that RLE", "run copy.rle", counts),
            ("a PNG of all", "render day.hexf -o all.png", None),
            ("a PNG of a window 100 tiles wide", "render day.hexf --width 100 -o window.png", None),
        ];
        let cases =
            commands.map(|(name, arguments, last_word)| Case { last_word, ..case(name, HEXFLOOR, arguments, 0) });
        let times = self.race(3, cases.into());
        for copy in ["copy.hexf", "copy.rle"] {
            assert!(State::load(self.path(copy), &Options::default()).unwrap() == floor, "{copy}");
        }
        let rows = commands.iter().zip(times).map(|((name, ..), timed)| format!("{name} | {timed}"));
        print_table(&format!("the example's day {} | time", number(day)), rows);
    }

    /// The package has a script of its own, which the project's checks run once they have built it.
    pub fn python(&self) {
        let has_package = || Command::new("python").args(["-c", "import hexfloor, polars"]).output();
        if self.smoke || !has_package().is_ok_and(|output| output.status.success()) {
            return println!("Skipped: it needs the installed Python package, and polars.\n");
        }
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/python/benches/compare.py");
        let status = Command::new("python").args([script, HEXFLOOR]).arg(std::env::current_exe().unwrap()).status();
        assert!(status.unwrap().success());
    }
}
