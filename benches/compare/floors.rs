//! Other floors than the example, each beside Golly.

use hexfloor::{Kernel, Options, State};

use crate::race::{Bench, HEXFLOOR, case, run};
use crate::support::*;

impl Bench {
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
        for (kernel, pair) in Kernel::available().zip(times[1..].chunks(2)) {
            let rate = pair[1].rate();
            println!(
                "  {kernel}: {rate:.2e} cell updates/s, {:.2} of the default rule's, {:.0}x QuickLife's",
                rate / pair[0].rate(),
                rate / gollys
            );
        }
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
        for ((side, _, gollys_day), pair) in tori.into_iter().zip(times[1..].chunks(2)) {
            let rate = pair[0].rate();
            let gollys = (side * side * gollys_day) as f64 / pair[1].seconds;
            println!(
                "  {side}: {rate:.2e} cell updates/s, {:.2} of the endless floor's, {:.0}x QuickLife's {gollys:.1e}, in {:.1} MiB",
                rate / times[0].rate(),
                rate / gollys,
                pair[0].stat("/peak_memory_bytes") / f64::from(1 << 20)
            );
        }
    }

    /// Ships that leave debris behind.
    pub fn parts(&self) {
        let load = |name: &str| State::load(input(name), &Options::default()).unwrap();
        let side = self.size(200, 20);
        let day = 1u64 << 30;
        let field = blinker_field(side);
        for (name, start, black) in [
            ("ship-and-blinker", load("ship-and-blinker.rle"), 8),
            ("parting-ships", load("parting-ships.rle"), 22),
            ("field", field, 2 * side as u64 * side as u64 + 6),
        ] {
            start.save(self.path("parts.rle"), &Default::default()).unwrap();
            let ours = case(name, HEXFLOOR, &format!("run parts.rle --days {day}"), black);
            self.race(
                11,
                vec![ours, case("  HashLife", "bgolly", &format!("-a HashLife -m {day} -i {day} parts.rle"), black)],
            );
        }
    }
}
