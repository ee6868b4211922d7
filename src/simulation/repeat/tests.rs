//! Fleets and debris against a sweep of every day, which is itself tested against the reference.

use itertools::{Itertools, iproduct};

use super::*;
use crate::stencil::sweep::Schedule;
use crate::stencil::tuning::Tuning;
use crate::support::memory::Budget;
use crate::support::threads::Pool;
use crate::{Count, Days, Floor, Options, State};

const RULE: &str = "B2456/S245H";
const BLINKER: [(i64, i64); 2] = [(2, 0), (0, 1)];
/// It moves by (1, -1) in three days.
const SHIP: [(i64, i64); 6] = [(0, 0), (1, 0), (1, 1), (2, 1), (0, 2), (2, 2)];

fn turned((q, r): (i64, i64), sixths: usize) -> (i64, i64) {
    (0..sixths).fold((q, r), |(q, r), _| (-r, q + r))
}

/// A ship that would pass `target` after three times `laps` days.
fn ship_bound_for(target: (i64, i64), laps: i64, sixths: usize) -> impl Iterator<Item = (i64, i64)> {
    SHIP.into_iter()
        .map(move |(q, r)| turned((q - laps, r + laps), sixths))
        .map(move |(q, r)| (q + target.0, r + target.1))
}

fn blinker_at((q, r): (i64, i64)) -> impl Iterator<Item = (i64, i64)> {
    BLINKER.into_iter().map(move |tile| (tile.0 + q, tile.1 + r))
}

fn state(tiles: impl Iterator<Item = (i64, i64)>) -> State {
    State::new(Floor::from_tiles(tiles).unwrap(), RULE.parse().unwrap(), 0)
}

fn simulation(start: State) -> Simulation {
    Simulation::new(start, &Options::single()).unwrap()
}

/// Three threads, which share even two patches.
fn eager_threads() -> Engine {
    let tuning = Tuning { patches_per_thread: 1, ..Tuning::default() };
    Engine { pool: Pool::exactly(3), tuning, ..Engine::single() }
}

/// Every day's count, and the floor after every 50 days. It ends early once a collision has grown large.
fn plainly(start: &State, days: u64) -> (Vec<Count>, Vec<Floor>) {
    let mut sweep = Sweep::new(start.clone());
    let engine = Engine::single();
    let mut counts = vec![Count { day: 0, black: start.floor.count() }];
    let mut floors = vec![start.floor.clone()];
    for today in (0..days).step_by(50) {
        let black = sweep.advance(&Schedule::new(50, 1..=50), &engine).unwrap();
        counts.extend((today + 1..).zip(black).map(|(day, black)| Count { day, black }));
        sweep.split(&engine);
        floors.push(Floor::copy_of(sweep.patches(), &engine).unwrap());
        if counts[counts.len() - 1].black > 600_000 {
            break;
        }
    }
    (counts, floors)
}

#[test]
fn seeded_fleets_and_debris_collide_as_if_every_day_were_swept() {
    let mut all_days = 0;
    let mut collisions = 0;
    let mut swept_days = 0;
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut tiles = Vec::new();
        for _ in 0..random.usize(1..4) {
            let target = (random.i64(-500..500), random.i64(-500..500));
            let laps = random.i64(300..1700);
            tiles.extend(blinker_at(target).take(2 * random.usize(..2)));
            for sixths in (0..6).filter(|_| random.u8(..3) == 0).collect_vec() {
                let aim = (target.0 + random.i64(-7..=7), target.1 + random.i64(-7..=7));
                tiles.extend(ship_bound_for(aim, laps + random.i64(0..2) * 40, sixths));
            }
        }
        let start = state(tiles.into_iter());
        let (counts, floors) = plainly(&start, 6000);
        let last = counts[counts.len() - 1];
        all_days += last.day;
        collisions += usize::from(last.black != counts[(last.day % 6) as usize].black);

        let mut counting = simulation(start.clone());
        assert!(counting.counts(&Days::new(0..=last.day).unwrap()).unwrap() == counts, "seed {seed}");
        assert_eq!(counting.floor().to_state().unwrap().floor, floors[floors.len() - 1], "seed {seed}");
        swept_days += counting.sweep.days_swept();
        let mut stopping = Simulation::on_device(start, eager_threads(), None);
        for (day, floor) in (0..).step_by(50).zip(&floors).filter(|_| random.u8(..8) == 0) {
            stopping.advance_to(day).unwrap();
            assert_eq!(
                (&stopping.floor().to_state().unwrap().floor, stopping.count()),
                (floor, floor.count()),
                "seed {seed}, day {day}"
            );
        }
    }
    assert!(collisions > 15 && swept_days < all_days / 2, "{collisions} collisions, {swept_days} days swept");
}

#[test]
fn a_ship_meets_a_blinker_a_billion_days_on_as_it_does_nearby() {
    const FAR: i64 = 333_333_320;
    let mut outcomes = Vec::new();
    for (sixths, aside) in iproduct!(0..6, [-9, -3, -1, 0, 2, 5]) {
        let with_laps = |laps: i64| state(blinker_at((0, 0)).chain(ship_bound_for((aside, 0), laps, sixths)));
        let expected = plainly(&with_laps(20), 600).1.pop().unwrap();
        let mut far = simulation(with_laps(20 + FAR));
        far.advance_to(3 * FAR as u64 + 600).unwrap();
        assert_eq!(far.floor().to_state().unwrap().floor, expected, "turned by {sixths}, {aside} aside");
        outcomes.push(expected.count());
    }
    assert!(outcomes.iter().unique().count() > 2, "{outcomes:?}");
}

#[test]
fn small_parts_are_tried_side_by_side_unless_memory_is_short() {
    let ships = (1..=3).flat_map(|sixths| ship_bound_for((0, 0), 1000, sixths));
    let sweep = Sweep::new(state(ships.chain(blinker_at((0, 0)))));
    let engine = eager_threads();
    // The ships' period divides 3 and 6, and the blinker's only 6.
    for (multiple, confirmed) in [(5, 0), (3, 3), (6, 4)] {
        let suspects = (0..4).map(|index| Suspect { patches: index..index + 1, multiple }).collect_vec();
        let found = |trial: Trial| trial.map(|part| (part.cycle.repeat, part.cycle.counts.to_vec(), part.floor));
        let tried = try_side_by_side(&suspects, 3, &sweep, &engine);
        let tried = tried.into_iter().map(|trial| found(trial.expect("the part is small"))).collect_vec();
        let alone = suspects.iter().map(|suspect| found(try_period(suspect, &sweep, &Engine::single()).unwrap()));
        assert_eq!(tried, alone.collect_vec());
        assert_eq!(tried.iter().flatten().count(), confirmed);

        let short = engine.with_budget(Budget::new(Some(100_000)));
        let _most = short.budget.reserve(60_000).unwrap();
        assert!(try_side_by_side(&suspects, 3, &sweep, &short).is_empty());
    }
    assert_eq!(engine.pool.threads_used(), 3);
}

#[test]
fn a_kept_start_gives_way_to_a_step_that_needs_its_memory() {
    let line = State::new(Floor::from_tiles((0..20_000).map(|r| (-r, r))).unwrap(), "B/S12H".parse().unwrap(), 0);
    let (mut kept, mut given_up) = (0, 0);
    for kibibytes in (1000..3000).step_by(100) {
        let options = Options { memory_limit: Some(kibibytes << 10), ..Options::single() };
        let [mut plain, mut keeping] = [(); 2].map(|()| Simulation::new(line.clone(), &options).unwrap());
        keeping.keep_start();
        if keeping.start.is_some() && plain.advance(100).is_ok() {
            keeping.advance(100).unwrap();
            assert_eq!(keeping.count(), 20_000);
            *if keeping.start.is_some() { &mut kept } else { &mut given_up } += 1;
        }
    }
    assert!(kept > 0 && given_up > 0, "kept under {kept} limits, and given up under {given_up}");
}

#[test]
fn a_growing_part_wakes_what_it_reaches() {
    let example = State::load("data/tiles.txt", &Options::default()).unwrap().floor;
    let oscillator = [(1, 0), (-1, 1), (2, 1), (-2, 3), (1, 3), (-1, 4)];
    let around =
        iproduct!(0..6, oscillator).map(|(sixths, (q, r))| turned((q + 250 + 40 * sixths as i64, r), sixths).into());
    let start = State::from(Floor::from_tiles(example.tiles().chain(around)).unwrap());
    let (counts, floors) = plainly(&start, 1200);
    let days = Days::new((0..=1200).step_by(50)).unwrap();
    let mut simulation = simulation(start);
    let mut max_standing = 0;
    let mut run = simulation.run(&days).unwrap();
    while let Some(new) = run.step().unwrap() {
        assert!(new.iter().all(|count| counts[count.day as usize] == *count));
        let black = run.floor().to_state().unwrap().floor.count();
        let now = run.simulation();
        assert_eq!([black, now.count()], [counts[now.day() as usize].black; 2]);
        max_standing = max_standing.max(now.parts().standing);
    }
    assert_eq!(
        (&simulation.floor().to_state().unwrap().floor, max_standing >= 4, simulation.parts()),
        (&floors[24], true, Parts::default())
    );
}

#[test]
fn ships_side_by_side_repeat_as_a_whole_and_a_flip_wakes_them() {
    let mut simulation = simulation(state((0..5).flat_map(|ship| ship_bound_for((0, 0), 140 * ship, 0))));
    simulation.advance_to(3 << 50).unwrap();
    let expected = Repeat { period: 3, shift: Hex::new(1, -1) };
    assert_eq!((simulation.repeat(), simulation.parts()), (Some(expected), Parts { standing: 0, moving: 5 }));
    blinker_at((0, 0)).for_each(|tile| simulation.flip(tile.into()).unwrap());
    assert_eq!((simulation.repeat(), simulation.count()), (None, 32));
    simulation.advance_to(Days::LIMIT).unwrap();
    assert_eq!((simulation.repeat(), simulation.parts()), (None, Parts { standing: 1, moving: 5 }));
}

#[test]
fn a_ship_that_would_pass_the_coordinate_limit_is_an_error() {
    let mut simulation = simulation(state(ship_bound_for((Hex::LIMIT, 0), 1 << 40, 0)));
    assert_eq!(simulation.advance_to(Days::LIMIT).unwrap_err().kind(), ErrorKind::OutOfRange);
    assert_eq!(simulation.floor().to_state().unwrap().floor.count(), simulation.count());
}
