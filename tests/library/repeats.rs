use hexfloor::{Days, Floor, Hex, Options, Simulation, State};

use crate::support::*;

/// The least period and shift of `start`, by the reference.
fn period_of(start: &State) -> Option<(u64, Hex)> {
    let first = start.floor.tiles().next()?;
    let mut now = start.clone();
    (1..=40).find_map(|period| {
        now.floor = by_reference(&now, 1);
        let tile = now.floor.tiles().next().filter(|_| now.floor.count() < 60)?;
        let shift = Hex::new(tile.q - first.q, tile.r - first.r);
        moved(&start.floor, shift.q, shift.r).eq(now.floor.tiles()).then_some((period, shift))
    })
}

/// Searches seeded soups for one that has settled into a ship, or else into an oscillator.
fn find(travels: bool) -> (State, u64, Hex) {
    let settled = (0..200_000).filter_map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let floor = Floor::from_tiles((0..25).filter(|_| random.bool()).map(|at| (at % 5, at / 5))).unwrap();
        let mut start = on_day(state(floor, "B2/S3H".parse().unwrap(), 0), 60);
        start.day = 0;
        let extent = start.floor.extent()?;
        let has_left = !extent.q().contains(&2) && extent.q().start().abs() > 8;
        (has_left == travels).then(|| period_of(&start)).flatten().map(|(period, shift)| (start, period, shift))
    });
    settled.into_iter().find(|&(_, period, shift)| period > 2 && (shift != Hex::ORIGIN) == travels).unwrap()
}

#[test]
fn ships_and_oscillators_reach_the_last_day_in_the_right_place() {
    for (start, period, shift) in [find(true), find(false)] {
        let days = Days::new([1, 1_000_003, Days::LIMIT - 1, Days::LIMIT]).unwrap();
        let mut simulation = Simulation::new(start.clone(), &Options::default()).unwrap();
        for count in simulation.counts(&days).unwrap() {
            assert_eq!(count.black, by_reference(&start, count.day % period).count());
        }
        let repeat = simulation.repeat().unwrap();
        assert_eq!((repeat.period, repeat.shift), (period, shift));
        let (laps, phase) = ((Days::LIMIT / period) as i64, by_reference(&start, Days::LIMIT % period));
        assert!(simulation.floor().tiles().eq(moved(&phase, laps * shift.q, laps * shift.r)));
    }
}

#[test]
fn a_period_in_the_thousands_is_found() {
    // Oscillators far apart, under one rule: the floor's period is the least common multiple.
    let rule = "B2/S3H".parse().unwrap();
    let (mut tiles, mut whole) = (Vec::new(), 1);
    for seed in 0..20_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let soup = Floor::from_tiles((0..36).filter(|_| random.bool()).map(|at| (at % 6, at / 6))).unwrap();
        let settled = on_day(state(soup, rule, 0), 100);
        let Some((period, Hex::ORIGIN)) = period_of(&settled) else { continue };
        let multiple = (1..).map(|times| times * whole).find(|multiple| multiple % period == 0).unwrap();
        if multiple > whole && multiple <= 4096 {
            tiles.extend(moved(&settled.floor, 1000 * seed as i64, 0));
            whole = multiple;
        }
        if whole >= 1000 {
            break;
        }
    }
    assert!(whole >= 1000, "{whole}");
    let start = state(Floor::from_tiles(tiles).unwrap(), rule, 0);
    let mut simulation = Simulation::new(start.clone(), &Options::default()).unwrap();
    simulation.advance_to(Days::LIMIT).unwrap();
    assert_eq!(simulation.repeat().unwrap().period, whole);
    assert_eq!(simulation.floor(), &by_reference(&start, Days::LIMIT % whole));
}

#[test]
fn ships_that_part_give_the_space_between_them_back() {
    let (ship, period, shift) = find(true);
    let (laps, mirrored) = (20_000, |tile: Hex| Hex::new(-tile.q, -tile.r));
    let with_twin =
        |tiles: Vec<Hex>| Floor::from_tiles(tiles.iter().copied().chain(tiles.iter().copied().map(mirrored))).unwrap();
    let mut options = Options::default();
    options.memory_limit = Some(1 << 20);
    let start = state(with_twin(moved(&ship.floor, 9 * shift.q, 9 * shift.r).collect()), ship.rule, 0);
    let mut simulation = Simulation::new(start, &options).unwrap();
    simulation.advance_to(laps as u64 * period).unwrap();
    assert_eq!(simulation.repeat(), None);
    assert_eq!(
        simulation.floor(),
        &with_twin(moved(&ship.floor, (laps + 9) * shift.q, (laps + 9) * shift.r).collect())
    );
}

#[test]
fn a_lone_tile_dies_out_unless_the_rule_has_s0() {
    for (rule, black) in [("B2/S12H", 0), ("B2/S0H", 1)] {
        let start = state("e".parse().unwrap(), rule.parse().unwrap(), 0);
        assert_eq!(on_day(start, Days::LIMIT).floor.count(), black);
    }
}
