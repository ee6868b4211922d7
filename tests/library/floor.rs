use std::collections::BTreeSet;

use hexfloor::ndarray::{Array2, array, s};
use hexfloor::{ErrorKind, Floor, Hex, Options, Rule, Simulation, State};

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
    let start = State::new(floor, "B1/S01H".parse().unwrap(), 0);
    assert_eq!(on_day(start.clone(), 12).floor, by_reference(&start, 12));
}

#[test]
fn a_floor_that_is_flipped_between_runs_goes_on_exactly() {
    // Days 1,600 and on are swept in blocks, which follow an outline that the flips make untrue.
    for day in [20, 1600] {
        let mut simulation = Simulation::new(example(), &Options::default()).unwrap();
        simulation.advance_to(day).unwrap();
        let extent = simulation.floor().to_state().unwrap().floor.extent().unwrap();
        // Near enough to join the floor's own grid.
        let near = Hex::new(*extent.q().end() + 120, -(day as i64) / 4);
        let flips: Vec<Hex> = example().floor.tiles().map(|tile| near + tile).chain([Hex::ORIGIN]).collect();
        let flipped =
            Floor::from_tiles(simulation.floor().to_state().unwrap().floor.tiles().chain(flips.clone())).unwrap();
        let expected = on_day(State::new(flipped, Rule::default(), day), day + 40);
        flips.into_iter().for_each(|tile| simulation.flip(tile).unwrap());
        simulation.advance(40).unwrap();
        assert_eq!(simulation.floor().to_state().unwrap(), expected, "day {day}");
    }
}

#[test]
fn a_flip_ends_a_repeat() {
    let mut simulation = Simulation::new(Floor::new(), &Options::default()).unwrap();
    simulation.advance(1000).unwrap();
    assert!(simulation.repeat().is_some());
    example().floor.tiles().for_each(|tile| simulation.flip(tile).unwrap());
    simulation.advance(100).unwrap();
    assert_eq!((simulation.repeat(), simulation.count()), (None, 2208));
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
    let mut simulation = Simulation::new(State::from(floor), &Default::default()).unwrap();
    assert_eq!(simulation.advance(1).unwrap_err().kind(), ErrorKind::OutOfRange);
    assert_eq!(simulation.advance(u64::MAX).unwrap_err().kind(), ErrorKind::OutOfRange);
}

#[test]
fn a_floor_does_not_silently_drop_a_rule() {
    assert!("x = 1, y = 1, rule = B1/SH\no!".parse::<Floor>().unwrap_err().message().contains("State::read"));
}

#[test]
fn arrays_of_any_layout_and_origin_hold_the_same_tiles() {
    let mut random = fastrand::Rng::with_seed(3);
    for (width, q) in itertools::iproduct!([0, 1, 63, 64, 65, 130], [-129, -64, -1, 0, 1, 63]) {
        let black = Array2::from_shape_simple_fn((5, width), || random.bool());
        for view in [black.view(), black.t(), black.slice(s![..;-1, ..;2])] {
            let tiles = view.indexed_iter().filter(|(_, black)| **black);
            let expected = Floor::from_tiles(tiles.map(|((row, column), _)| (q + column as i64, row as i64 - 2)));
            assert_eq!(Floor::from_array(view, Hex::new(q, -2)).unwrap(), expected.unwrap(), "{width} wide at {q}");
        }
    }
}

#[test]
fn a_window_shows_what_is_black() {
    let mut random = fastrand::Rng::with_seed(4);
    // The long diagonal's box takes in the tile that lies far from it.
    let floor =
        Floor::from_tiles((-200..200).map(|q| (q, -q)).chain([(150, 150)]).chain((0..150).map(|q| (q, -q - 7))))
            .unwrap();
    for _ in 0..40 {
        let (q, r) = (random.i64(-300..160), random.i64(-300..160));
        let window = floor.window(q..=q + random.i64(0..300), r..=r + random.i64(0..300), &Options::default()).unwrap();
        for ((row, column), &black) in window.black.indexed_iter() {
            assert_eq!(black, floor.is_black(window.origin + Hex::new(column as i64, row as i64)));
        }
    }
    let refused = |q| floor.window(q, 0..=0, &Options::default()).unwrap_err().kind();
    assert_eq!(refused(std::ops::RangeInclusive::new(1, 0)), ErrorKind::Argument);
    assert_eq!((refused(0..=i64::MAX), refused(0..=Hex::LIMIT)), (ErrorKind::OutOfRange, ErrorKind::Memory));
}

#[test]
fn a_walk_is_read_as_a_line_of_a_list() {
    for walk in ["nwwswee\n", "\"E, W\"", "ew # home"] {
        assert_eq!(Hex::from_walk(walk).unwrap(), Hex::ORIGIN, "{walk}");
    }
    for (walk, cause) in
        [("", "one walk"), ("e\nw", "one walk"), ("e\n#", "one walk"), ("en", "bare `n`"), ("'e", "not closed")]
    {
        assert!(Hex::from_walk(walk).unwrap_err().message().contains(cause), "{walk}");
    }
    assert_eq!(Hex::new(i64::MAX, i64::MIN) + Hex::new(1, 1) - Hex::new(0, 5), Hex::new(i64::MAX, i64::MIN));
}

#[test]
fn a_simulations_flips_count_at_once_however_many_wait() {
    let mut random = fastrand::Rng::with_seed(1);
    for flips in [1, 2, 16, 17, 500] {
        let mut simulation = Simulation::new(example(), &Options::default()).unwrap();
        let mut expected = example().floor;
        for _ in 0..flips {
            let tile = Hex::new(random.i64(-9..9), random.i64(-9..9) + 1000 * random.i64(0..2));
            simulation.flip(tile).unwrap();
            expected.flip(tile).unwrap();
            assert_eq!(simulation.count(), expected.count());
        }
        simulation.advance(3).unwrap();
        assert_eq!(simulation.into_state().unwrap().floor, by_reference(&expected.into(), 3));
    }
}
