use hexfloor::{Days, Floor, Hex, Options, Simulation, State};

use crate::support::*;

/// The patterns here came out of random soups.
fn pattern(rule: &str, rle: &str) -> State {
    read(format!("x = 0, y = 0, rule = {rule}\n{rle}")).unwrap()
}

/// A pattern with its period and shift, which the reference confirms.
fn confirmed(start: State, period: u64, (q, r): (i64, i64)) -> (State, u64, Hex) {
    assert!(by_reference(&start, period).tiles().eq(moved(&start.floor, q, r)));
    (start, period, Hex::new(q, r))
}

fn fast_ship() -> (State, u64, Hex) {
    confirmed(pattern("B2456/S245H", "2o$2b2o$2bobo!"), 3, (1, -1))
}

#[test]
fn ships_and_oscillators_reach_the_last_day_in_the_right_place() {
    let slow_ship = confirmed(pattern("B25/S256H", "o2$2bo$3b2o$3bo$3b3o$3b3o$ob2obo$4bo!"), 16, (2, 2));
    let oscillator = confirmed(pattern("B25/S34H", "3bo$4o$2bob2o!"), 42, (0, 0));
    for (start, period, shift) in [fast_ship(), slow_ship, oscillator] {
        let days = Days::new([1, 1_000_003, Days::LIMIT - 1, Days::LIMIT]).unwrap();
        let mut simulation = Simulation::new(start.clone(), &Options::default()).unwrap();
        for count in simulation.counts(&days).unwrap() {
            assert_eq!(count.black, by_reference(&start, count.day % period).count());
        }
        let repeat = simulation.repeat().unwrap();
        assert_eq!((repeat.period, repeat.shift), (period, shift));
        let (laps, phase) = ((Days::LIMIT / period) as i64, by_reference(&start, Days::LIMIT % period));
        assert!(simulation.floor().to_state().unwrap().floor.tiles().eq(moved(&phase, laps * shift.q, laps * shift.r)));
    }
}

#[test]
fn a_period_in_the_thousands_is_found() {
    let parts = [("o$2obo2$3bob2o$6bo!", 33), ("o$2bo$3bo2$4bo$4bo$3bo!", 16), ("2o$o2bo$bo3bo$3bo2bo$5b2o!", 5)];
    let parts = parts.map(|(rle, period)| confirmed(pattern("B25/S34H", rle), period, (0, 0)).0);
    let tiles = parts.iter().zip([0, 50, 9000]).flat_map(|(part, q)| moved(&part.floor, q, 0));
    let (start, whole) = (State::new(Floor::from_tiles(tiles).unwrap(), parts[0].rule, 0), 33 * 16 * 5);
    let mut simulation = Simulation::new(start.clone(), &Options::default()).unwrap();
    simulation.advance_to(Days::LIMIT).unwrap();
    assert_eq!(simulation.repeat().unwrap().period, whole);
    assert_eq!(simulation.floor().to_state().unwrap().floor, by_reference(&start, Days::LIMIT % whole));
}

#[test]
fn ships_that_part_give_the_space_between_them_back() {
    let (ship, period, shift) = fast_ship();
    let (laps, mirrored) = (20_000, |tile: Hex| Hex::new(-tile.q, -tile.r));
    let with_twin =
        |tiles: Vec<Hex>| Floor::from_tiles(tiles.iter().copied().chain(tiles.iter().copied().map(mirrored))).unwrap();
    let mut options = Options::default();
    options.memory_limit = Some(1 << 20);
    let start = State::new(with_twin(moved(&ship.floor, 9 * shift.q, 9 * shift.r).collect()), ship.rule, 0);
    let mut simulation = Simulation::new(start, &options).unwrap();
    simulation.advance_to(laps as u64 * period).unwrap();
    assert_eq!(simulation.repeat(), None);
    assert_eq!(
        simulation.floor().to_state().unwrap().floor,
        with_twin(moved(&ship.floor, (laps + 9) * shift.q, (laps + 9) * shift.r).collect())
    );
}

#[test]
fn a_lone_tile_dies_out_unless_the_rule_has_s0() {
    for (rule, black) in [("B2/S12H", 0), ("B2/S0H", 1)] {
        let start = State::new("e".parse().unwrap(), rule.parse().unwrap(), 0);
        assert_eq!(on_day(start, Days::LIMIT).floor.count(), black);
    }
}

#[test]
fn a_series_of_days_is_counted_without_sweeping_them() {
    let oscillator = confirmed(pattern("B25/S34H", "3bo$4o$2bob2o!"), 42, (0, 0));
    for ((start, period, shift), text) in
        itertools::iproduct!([fast_ship(), oscillator], ["0..1e5", "7..1e12:33_333_331"])
    {
        let (days, phases) =
            (text.parse::<Days>().unwrap(), (0..period).map(|day| by_reference(&start, day)).collect::<Vec<_>>());
        let mut simulation = Simulation::new(start, &Options::default()).unwrap();
        let counts = simulation.counts(&days).unwrap().into_iter().map(|count| (count.day, count.black));
        assert!(counts.eq(days.iter().map(|day| (day, phases[(day % period) as usize].count()))), "{text}");
        let laps = (days.last() / period) as i64;
        assert!(simulation.floor().to_state().unwrap().floor.tiles().eq(moved(
            &phases[(days.last() % period) as usize],
            laps * shift.q,
            laps * shift.r
        )));
        assert!(simulation.cell_updates() < 1_000_000, "{}", simulation.cell_updates());
    }
}

#[test]
fn ships_that_leave_debris_are_answered_on_any_day() {
    let load = |name: &str| State::load(input(name), &Options::default()).unwrap();
    for (start, day, black, parts) in [
        (load("ship-and-blinker.rle"), 1 << 40, 8, (1, 1)),
        (load("parting-ships.rle"), 1 << 30, 22, (1, 2)),
        (blinker_field(60), 1 << 30, 7206, (1, 1)),
    ] {
        let mut simulation = Simulation::new(start, &Options::default()).unwrap();
        assert_eq!(simulation.counts(&Days::new([day, Days::LIMIT]).unwrap()).unwrap()[0].black, black);
        assert_eq!((simulation.parts().standing, simulation.parts().moving), parts);
        assert_eq!(
            (simulation.repeat(), simulation.floor().to_state().unwrap().floor.count()),
            (None, simulation.count())
        );
    }
}

/// Compares the checkpoint with the reference each time that it is saved.
struct Inspector<'a> {
    path: &'a std::path::Path,
    expected: State,
    days_seen: Vec<u64>,
}

impl hexfloor::report::Listener for Inspector<'_> {
    fn entries(&mut self, _: &[hexfloor::report::Entry]) -> std::io::Result<()> {
        Ok(())
    }

    fn wants_checkpoint(&mut self) -> bool {
        true
    }

    fn event(&mut self, event: hexfloor::report::Event<'_>) {
        let hexfloor::report::Event::Saved(day) = event else { panic!("{event:?}") };
        self.expected = State::new(by_reference(&self.expected, day - self.expected.day), self.expected.rule, day);
        assert!(State::load(self.path, &Options::default()).unwrap() == self.expected, "day {day}");
        self.days_seen.push(day);
    }
}

#[test]
fn a_checkpoint_within_a_run_is_right_while_some_parts_rest() {
    // The blinker leaves the sweep first, while the oscillator of period 42 is still swept.
    let oscillator = pattern("B25/S34H", "3bo$4o$2bob2o!");
    let blinker = confirmed(pattern("B25/S34H", "2o!"), 2, (0, 0)).0;
    let tiles = oscillator.floor.tiles().chain(moved(&blinker.floor, 9000, 0));
    let start = State::new(Floor::from_tiles(tiles).unwrap(), oscillator.rule, 0);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    let days: Days = "1001".parse().unwrap();
    let (mut checkpoint, state) = hexfloor::Checkpoint::open(&path, start.clone(), &days, &Options::default()).unwrap();
    let mut simulation = Simulation::new(state, &Options::default()).unwrap();
    let mut inspector = Inspector { path: &path, expected: start, days_seen: Vec::new() };
    simulation.report(&days, Some(&mut checkpoint), &mut inspector).unwrap();
    assert!(simulation.parts().standing == 2 && inspector.days_seen.len() > 3, "{:?}", inspector.days_seen);
}

#[test]
fn a_floor_whose_count_does_not_grow_is_not_refused_for_its_growth() {
    let start = State::load(input("four-ships.rle"), &Options::default()).unwrap();
    let mut simulation = Simulation::new(start, &Options::default()).unwrap();
    let counts = simulation.counts(&Days::new([100_000_000, 1 << 27]).unwrap()).unwrap();
    assert_eq!([counts[0].black, counts[1].black], [29, 42]);
}

#[test]
fn a_meeting_wakes_only_the_parts_that_meet() {
    let [few, many] = [10, 100].map(|ships| {
        let mut simulation = Simulation::new(meetings(ships), &Options::default()).unwrap();
        simulation.advance_to(10_u64.pow(15)).unwrap();
        assert_eq!(simulation.count(), 2 * ships as u64);
        simulation.cell_updates()
    });
    assert!(many < 15 * few, "{few} and {many} cell updates");
}
