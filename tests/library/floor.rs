use std::collections::BTreeSet;

use hexfloor::ndarray::array;
use hexfloor::{ErrorKind, Floor, Hex, State};

use crate::support::*;

#[test]
fn flips_behave_as_a_set() {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut floor, mut black) = (Floor::new(), BTreeSet::new());
    let places: Vec<Hex> = (0..120).map(|_| Hex::new(random.i64(-500..500), random.i64(-300..300))).collect();
    for _ in 0..1500 {
        let tile = places[random.usize(..places.len())];
        floor.flip(tile).unwrap();
        if !black.remove(&(tile.r, tile.q)) {
            black.insert((tile.r, tile.q));
        }
        assert_eq!(floor.is_black(tile), black.contains(&(tile.r, tile.q)));
        assert_eq!(floor.count(), black.len() as u64);
    }
    let tiles: Vec<Hex> = black.iter().map(|&(r, q)| Hex::new(q, r)).collect();
    assert_eq!(floor.tiles().collect::<Vec<_>>(), tiles);
    let rebuilt = Floor::from_tiles(tiles).unwrap();
    assert_eq!((&floor, floor.extent()), (&rebuilt, rebuilt.extent()));
    let start = state(floor, "B1/S01H".parse().unwrap(), 0);
    assert_eq!(on_day(start.clone(), 12).floor, by_reference(&start, 12));
}

#[test]
fn a_floor_that_is_flipped_between_runs_goes_on_exactly() {
    let mut start = on_day(example(), 20);
    start.floor.flip(Hex::new(3, 40)).unwrap();
    start.floor.flip(Hex::new(4, 40)).unwrap();
    assert_eq!(on_day(start.clone(), 60).floor, by_reference(&start, 40));
}

#[test]
fn arrays_carry_their_origin() {
    let floor = Floor::from_array(
        array![[false, false, false], [false, true, true], [false, true, false]].view(),
        Hex::new(-65, 9),
    )
    .unwrap();
    assert_eq!(floor.tiles().collect::<Vec<_>>(), [(-64, 10), (-63, 10), (-64, 11)].map(Hex::from));
    let array = floor.to_array().unwrap();
    assert_eq!((array.origin, array.black), (Hex::new(-64, 10), array![[true, true], [true, false]]));

    let floor = random_state(1, 300).floor;
    let array = floor.to_array().unwrap();
    assert_eq!(Floor::from_array(array.black.view(), array.origin).unwrap(), floor);
    assert_eq!(Floor::new().to_array().unwrap().black.dim(), (0, 0));
}

#[test]
fn extreme_coordinates_are_errors_and_not_panics() {
    let mut floor = Floor::from_tiles([(Hex::LIMIT, Hex::LIMIT), (-Hex::LIMIT, -Hex::LIMIT)]).unwrap();
    assert_eq!(floor.to_array().unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(floor.extent().unwrap().area(), (2 * Hex::LIMIT as u128 + 1).pow(2));
    for tile in [Hex::new(i64::MAX, 0), Hex::new(0, i64::MIN), Hex::new(Hex::LIMIT + 1, 0)] {
        assert!(!floor.is_black(tile));
        assert_eq!(floor.flip(tile).unwrap_err().kind(), ErrorKind::OutOfRange);
        assert_eq!(Floor::from_array(array![[true, true]].view(), tile).unwrap_err().kind(), ErrorKind::OutOfRange);
    }
    let mut simulation = hexfloor::Simulation::new(State::from(floor), &Default::default()).unwrap();
    assert_eq!(simulation.advance(1).unwrap_err().kind(), ErrorKind::OutOfRange);
    assert_eq!(simulation.advance(u64::MAX).unwrap_err().kind(), ErrorKind::OutOfRange);
}

#[test]
fn a_floor_does_not_silently_drop_a_rule() {
    assert!("x = 1, y = 1, rule = B1/SH\no!".parse::<Floor>().unwrap_err().message().contains("State::read"));
}
