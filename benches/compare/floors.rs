//! Other floors than the example, each beside Golly.

use hexfloor::{Kernel, Options, State};

use crate::markdown::{number, print_table};
use crate::race::{Bench, HEXFLOOR, case, run};
use crate::support::*;

impl Bench {
    /// The same large floor under each rule. The counts are Golly's.
    pub fn rules(&self) {
        on_day(example(), 6000).save(self.path("day-6000.hexf"), &Default::default()).unwrap();
        let rules = [("B2/S12H", 8_734_919), ("B24/S1256H", 11_391_186), ("B135/S0246H", 13_424_714)];
        let under = |(rule, black): (&str, u64)| {
            let arguments = format!("run day-6000.hexf --days 6256 --rule {rule} --threads 1 --stats=json");
            case(rule, HEXFLOOR, &arguments, black)
        };
        let times = self.race(41, rules.map(under).into());
        let rates: Vec<f64> = times.iter().map(|run| run.stat("/cell_updates_per_second")).collect();
        let row = |((rule, _), rate): (&(&str, u64), &f64)| format!("{rule} | {rate:.2e} | {:.2}", rate / rates[0]);
        print_table("rule | cell updates a second | share of the default rule's", rules.iter().zip(&rates).map(row));
    }

    /// A rule with letters on the standard soup, which it keeps busy. Golly runs fewer days.
    pub fn letters(&self) {
        let (side, day, gollys_day) = self.size((4096, 2000, 50), (256, 100, 10));
        let [default, lettered] =
            ["B2/S12H", "B2-p/S12H"].map(|rule| soup(side, side, 1, &format!("{rule}:T{side},{side}")));
        lettered.save(self.path("lettered.rle"), &Default::default()).unwrap();
        let gollys = on_day(lettered.clone(), gollys_day).floor.count();
        let mut cases = vec![case(
            "QuickLife",
            "bgolly",
            &format!("-a QuickLife -m {gollys_day} -i {gollys_day} lettered.rle"),
            gollys,
        )];
        let floors = [("default", default), ("lettered", lettered)].map(|(name, start)| {
            start.save(self.path(format!("{name}.hexf")), &Default::default()).unwrap();
            (name, on_day(start, day).floor.count())
        });
        for (kernel, (name, black)) in itertools::iproduct!(Kernel::available(), floors) {
            let arguments = format!("run {name}.hexf --days {day} --threads 1 --kernel {kernel} --stats=json");
            cases.push(case(&format!("{name}, {kernel}"), HEXFLOOR, &arguments, black));
        }
        let times = self.race(5, cases);
        let gollys = (side * side * gollys_day) as f64 / times[0].seconds;
        let rows = Kernel::available().zip(times[1..].chunks(2)).map(|(kernel, pair)| {
            let rate = pair[1].rate();
            format!("{kernel} | {rate:.2e} | {:.2} | {:.0}", rate / pair[0].rate(), rate / gollys)
        });
        print_table("kernel | cell updates a second | share of the default rule's | times QuickLife's", rows);
    }

    /// The standard soups, beside the example on the endless floor. Golly runs fewer days.
    pub fn tori(&self) {
        let endless = self.size(10_000, 100);
        let mut cases = vec![run(endless, "--threads 1")];
        let tori = self.size(vec![(4096, 10_000, 200), (256, 1_000_000, 2000)], vec![(256, 100, 10)]);
        for &(side, day, gollys_day) in &tori {
            let start = soup(side, side, 1, &format!("B2/S12H:T{side},{side}"));
            let file = format!("torus-{side}");
            for extension in ["rle", "hexf"] {
                start.save(self.path(format!("{file}.{extension}")), &Default::default()).unwrap();
            }
            let [black, gollys] = [day, gollys_day].map(|day| on_day(start.clone(), day).floor.count());
            cases.push(case(&file, HEXFLOOR, &format!("run {file}.hexf --days {day} --threads 1 --stats=json"), black));
            cases.push(case(
                "  QuickLife",
                "bgolly",
                &format!("-a QuickLife -m {gollys_day} -i {gollys_day} {file}.rle"),
                gollys,
            ));
        }
        let times = self.race(5, cases);
        let rows = tori.into_iter().zip(times[1..].chunks(2)).map(|((side, _, gollys_day), pair)| {
            let rate = pair[0].rate();
            let gollys = (side * side * gollys_day) as f64 / pair[1].seconds;
            format!("{side} x {side} | {rate:.2e} | {:.2} | {:.0}", rate / times[0].rate(), rate / gollys)
        });
        let share = format!("share of the example's to day {}", number(endless));
        print_table(&format!("torus | cell updates a second | {share} | times QuickLife's"), rows);
    }

    /// Ships that leave debris behind.
    pub fn parts(&self) {
        let load = |name: &str| State::load(input(name), &Options::default()).unwrap();
        let side = self.size(200, 20);
        let day = 1u64 << 30;
        let field = blinker_field(side);
        let blinkers = format!("{} blinkers and a ship", number((side * side) as u64));
        let floors = [
            ("a ship and a blinker", load("ship-and-blinker.rle"), 8),
            ("two ships and an oscillator", load("parting-ships.rle"), 22),
            (&blinkers, field, 2 * side as u64 * side as u64 + 6),
        ];
        let rows = floors.map(|(name, start, black)| {
            start.save(self.path("parts.rle"), &Default::default()).unwrap();
            let ours = case(name, HEXFLOOR, &format!("run parts.rle --days {day}"), black);
            let golly = case("  HashLife", "bgolly", &format!("-a HashLife -m {day} -i {day} parts.rle"), black);
            let times = self.race(11, vec![ours, golly]);
            format!("{name} | {} | {}", times[0], times[1])
        });
        print_table("floor | hexfloor | HashLife", rows);
    }
}
