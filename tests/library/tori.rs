use hexfloor::generate::Soup;
use hexfloor::{Days, ErrorKind, Floor, Format, Hex, Options, Simulation, State};

use crate::support::*;

fn written(state: &State, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    state.write(format, &mut bytes).unwrap();
    bytes
}

fn read_under(rule: &str, bytes: &[u8]) -> Result<State, hexfloor::Error> {
    let mut options = Options::default();
    options.rule = Some(rule.parse().unwrap());
    State::read(bytes, &options)
}

#[test]
fn walks_wrap_round_and_can_cancel() {
    let state = read_under("B2/S12H:T4,3", b"eeeee\ne\nsesese\nww\n").unwrap();
    assert_eq!(state.floor, Floor::from_tiles([(-1, 0), (-2, 0)]).unwrap());
    let unwrapped = State::new(example().floor, state.rule, 0);
    let mut simulation = Simulation::new(unwrapped.clone(), &Options::default()).unwrap();
    let wrapped = example().floor.tiles().map(|tile| state.rule.torus().unwrap().wrap(tile)).collect::<Vec<_>>();
    assert_eq!(simulation.floor().to_state().unwrap().floor, Floor::from_tiles(wrapped).unwrap());
    for format in [Format::Rle, Format::Snapshot] {
        assert_eq!(read(written(&unwrapped, format)).unwrap(), simulation.floor().to_state().unwrap());
    }
    let was_black = simulation.floor().to_state().unwrap().floor.is_black(Hex::ORIGIN);
    simulation.flip(Hex::new(400, 0)).unwrap();
    assert_ne!(simulation.floor().to_state().unwrap().floor.is_black(Hex::ORIGIN), was_black);
}

#[test]
fn an_rle_is_placed_as_by_golly_and_must_fit() {
    let tile =
        |head: &str| read(format!("{head}, rule = B2/S12H:T10,6\no!")).map(|state| state.floor.tiles().next().unwrap());
    assert_eq!(tile("x = 3, y = 2").unwrap(), Hex::new(0, -1));
    assert_eq!(tile("x = 0, y = 0").unwrap(), Hex::new(-2, -3));
    assert_eq!(tile("#CXRLE Pos=4,-3\nx = 1, y = 1").unwrap(), Hex::new(-3, -3));
    for position in ["5,0", "-6,0", "0,3", "0,-4"] {
        let error = tile(&format!("#CXRLE Pos={position}\nx = 1, y = 1")).unwrap_err();
        assert_eq!((error.kind(), error.line_and_column()), (ErrorKind::OutOfRange, Some((3, 1))), "{position}");
    }
}

#[test]
fn another_rule_gives_the_same_tiles_from_either_format() {
    let state = on_day(soup(131, 90, 1, "B2/S12H:T131,90"), 5);
    let [rle, snapshot] = [Format::Rle, Format::Snapshot].map(|format| written(&state, format));
    for rule in ["B2/S12H", "B2/S3H:T131,90", "B2/S12H:T200,91"] {
        let from_rle = read_under(rule, &rle).unwrap();
        assert_eq!((from_rle.floor.count(), from_rle), (state.floor.count(), read_under(rule, &snapshot).unwrap()));
    }
    for bytes in [rle, snapshot] {
        assert!(read_under("B2/S12H:T130,90", &bytes).unwrap_err().message().contains("outside the torus"));
    }
}

#[test]
fn a_soup_is_the_same_streamed_and_built() {
    for (width, height, rule) in
        [(1, 1, "B2H:T1"), (200, 131, "B2H"), (200, 131, "B2H:T200,131"), (3, 300, "B2H:T70,301")]
    {
        for (density, seed) in [(0.0, 0), (0.3, 1), (1.0, 2)] {
            let (soup, mut rle) = (Soup::new(width, height, density, seed, rule.parse().unwrap()).unwrap(), Vec::new());
            soup.write_rle(&mut rle).unwrap();
            let state = soup.to_state(&Options::default()).unwrap();
            let (black, tiles) = (state.floor.count() as f64, (width * height) as f64);
            assert!((black - density * tiles).abs() <= 4.0 * (tiles * density * (1.0 - density)).sqrt());
            assert_eq!(read(rle).unwrap(), state);
        }
    }
}

#[test]
fn a_ship_goes_round_until_the_last_day() {
    for (width, height) in [(20, 31), (700, 901)] {
        let start = read(format!("x = 5, y = 3, rule = B2456/S245H:T{width},{height}\n2o$2b2o$2bobo!")).unwrap();
        // It moves by (1, -1) in three days, and so is back after as many laps as there are rows.
        let expected = by_reference(&start, Days::LIMIT % (3 * height));
        assert_eq!(on_day(start, Days::LIMIT).floor, expected);
    }
}
