use hexfloor::{Checkpoint, ErrorKind, Floor, Options, Simulation, State};

use crate::support::*;

fn limited(start: State, bytes: u64, ignore_forecast: bool) -> Simulation {
    let mut options = Options::default();
    (options.memory_limit, options.ignore_forecast) = (Some(bytes), ignore_forecast);
    Simulation::new(start, &options).unwrap()
}

#[test]
fn the_forecast_names_about_the_day_on_which_the_limit_is_reached() {
    let lone_tile_under_b1 = State::new(Floor::from_tiles([(0, 0)]).unwrap(), "B135/S135H".parse().unwrap(), 0);
    for (start, bytes) in [(example(), 3 << 20), (lone_tile_under_b1, 6 << 20)] {
        let mut refused = limited(start.clone(), bytes, false);
        let error = refused.advance_to(1_000_000_000).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Forecast);
        let forecast: f64 = error.message().rsplit(' ').next().unwrap().parse().unwrap();

        let mut regardless = limited(refused.into_state().unwrap(), bytes, true);
        assert_eq!(regardless.advance_to(1_000_000_000).unwrap_err().kind(), ErrorKind::Memory);
        assert!((0.93..=1.0).contains(&(forecast / regardless.day() as f64)), "{forecast}, {}", regardless.day());
    }
}

#[test]
fn reaching_the_limit_keeps_a_whole_floor() {
    let mut simulation = limited(example(), 100_000, false);
    assert_eq!(simulation.advance_to(1000).unwrap_err().kind(), ErrorKind::Memory);
    assert!(simulation.day() > 400);
    assert_eq!(on_day(simulation.into_state().unwrap(), 1000).floor.count(), known_count(1000));
}

#[test]
fn every_copy_of_a_simulations_floor_counts_against_its_limit() {
    let (floor, mut options) = (on_day(example(), 1000).floor, Options::default());
    for (limit, expected) in [(150_000, Some(ErrorKind::Memory)), (5_000_000, None)] {
        options.memory_limit = Some(limit);
        let simulation = || Simulation::new(floor.clone(), &options).unwrap();
        let mut flipped = simulation();
        let errors = [
            simulation().floor().to_array().err(),
            simulation().floor().window(0..=999, 0..=999).err(),
            simulation().floor().to_state().err(),
            (0..9999).try_for_each(|q| flipped.flip((q, 0).into())).err(),
        ];
        assert_eq!(errors.map(|error| error.map(|error| error.kind())), [expected; 4]);
        assert_eq!(simulation().floor().extent().unwrap(), floor.extent());
    }
}

#[test]
fn the_day_that_the_forecast_names_is_reached() {
    for bytes in [2 << 20, 5_000_000, 10_000_000] {
        let error = limited(example(), bytes, false).advance_to(200_000).unwrap_err();
        let day = error.message().rsplit(' ').next().unwrap().parse().unwrap();
        limited(example(), bytes, false).advance_to(day).unwrap();
    }
}

#[test]
fn a_long_line_takes_about_its_bits() {
    let mut options = Options::default();
    options.memory_limit = Some(6_000_000);
    let line = State::read(&b"x = 0, y = 0, rule = B2/S12H\n20000000o!"[..], &options).unwrap();
    assert_eq!(line.floor.count(), 20_000_000);
}

#[test]
fn counts_that_are_kept_count_against_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    let (path, days) = (folder.path().join("run.hexf"), "0..1e5".parse().unwrap());
    let mut options = Options::default();
    let report = |options: &Options| {
        let (mut checkpoint, state) = Checkpoint::open(&path, State::default(), &days, options)?;
        Simulation::new(state, options)?.report(&days, Some(&mut checkpoint), &mut Vec::new())
    };
    options.memory_limit = Some(200_000);
    assert_eq!(limited(State::default(), 1_000_000, false).counts(&days).unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(report(&options).unwrap_err().kind(), ErrorKind::Memory);
    report(&Options::default()).unwrap();
    assert_eq!(report(&options).unwrap_err().kind(), ErrorKind::Memory);
    // As a plain input, the checkpoint needs none of its counts.
    assert_eq!(State::load(&path, &options).unwrap().day, 100_000);
}

#[test]
fn a_slanted_line_takes_the_memory_of_its_tiles_and_not_of_its_box() {
    let line = |step: i64, rule: &str| {
        State::new(Floor::from_tiles((0..14_000).map(|at| (-step * at, step * at))).unwrap(), rule.parse().unwrap(), 0)
    };
    for (start, bytes) in [(line(1, "B/S12H"), 4 << 20), (line(20, "B2/S012H:T5,280000"), 64 << 20)] {
        let mut simulation = limited(start, bytes, false);
        simulation.advance(30).unwrap();
        assert_eq!(simulation.count(), 14_000);
    }
}

#[test]
fn a_thin_line_takes_shorter_steps_where_its_padding_does_not_fit() {
    for (bytes, tiles) in [(32 << 20, 10_000_000), (1 << 20, 1_000_000), (3 << 20, 1_000_000), (6_200_000, 1_000_000)] {
        let line = read(format!("x = 0, y = 0, rule = B/S12H\n{tiles}o!")).unwrap();
        let mut simulation = limited(line, bytes, false);
        simulation.advance_to(70).unwrap();
        assert_eq!(simulation.count(), tiles);
    }
}
