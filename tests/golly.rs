//! Against the real `bgolly`, tile for tile: `cargo test --test golly -- --ignored`.

mod support;

use std::path::Path;
use std::process::Command;

use hexfloor::{Floor, Options, State};
use support::*;

/// Golly's floor at `generation`, which it writes without position and generation.
fn golly(input: &Path, generation: u64) -> State {
    let output = input.with_file_name("from-golly.rle");
    let run = Command::new("bgolly")
        .args(["-a", "QuickLife", "-m", &generation.to_string(), "-o"])
        .args([&output, input])
        .output();
    let run = run.expect("bgolly is installed (Debian: golly)");
    assert!(run.status.success(), "{run:?}");
    State::load(output, &Options::default()).unwrap()
}

/// The floor moved so that its bounding box in Golly's axes starts at the origin.
fn as_golly_writes_it(floor: &Floor) -> Floor {
    let left = floor.tiles().map(|tile| tile.q + tile.r).min().unwrap_or(0);
    let top = floor.tiles().map(|tile| tile.r).min().unwrap_or(0);
    Floor::from_tiles(moved(floor, top - left, -top)).unwrap()
}

#[test]
#[ignore = "needs bgolly"]
fn golly_goes_on_from_our_files_and_we_from_its() {
    let folder = tempfile::tempdir().unwrap();
    let lettered = (0..40).map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut part = || {
            ["2o", "2m", "2p", "3o", "3m", "3p", "4o", "4m", "4p", "5", "6"]
                .into_iter()
                .filter(|_| random.bool())
                .collect::<String>()
        };
        soup(70, 50, seed, &format!("B{}/S{}H", part(), part()))
    });
    for (index, start) in
        (0..40).map(|seed| random_state(seed, 150)).chain(lettered).chain([on_day(example(), 700)]).enumerate()
    {
        let path = folder.path().join(["ours.rle", "ours.rle.gz"][index % 2]);
        start.save(&path, &Default::default()).unwrap();
        let halfway = golly(&path, start.day + 40);
        assert_eq!(halfway.rule, start.rule);
        assert_eq!(halfway.floor, as_golly_writes_it(&on_day(start.clone(), start.day + 40).floor), "{start:?}");
        assert_eq!(as_golly_writes_it(&on_day(halfway, 45).floor), golly(&path, start.day + 85).floor, "{start:?}");
    }
}

/// `bgolly` shows positions only through a bounded grid, which drops the tiles outside it.
#[test]
#[ignore = "needs bgolly"]
fn golly_puts_our_tiles_in_the_same_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ours.rle");
    // In Golly's axes, a 10x10 plane covers -5 to 4.
    for (x, y, inside) in [(4, -5, true), (-5, 4, true), (5, -5, false), (4, -6, false), (-6, 4, false), (-5, 5, false)]
    {
        State::new(Floor::from_tiles([(x - y, y)]).unwrap(), "B/S0H".parse().unwrap(), 0)
            .save(&path, &Default::default())
            .unwrap();
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("S0H", "S0H:P10,10")).unwrap();
        let run = Command::new("bgolly").args(["-a", "QuickLife", "-m", "1"]).arg(&path).output().unwrap();
        let population = format!("1: {}", u8::from(inside));
        assert_eq!(String::from_utf8_lossy(&run.stdout).lines().last(), Some(population.as_str()), "({x}, {y})");
    }
}

/// What `bgolly` writes has lost its place on the torus, so ours is cut down to its tiles too.
#[test]
#[ignore = "needs bgolly"]
fn golly_goes_on_from_a_saved_torus() {
    let folder = tempfile::tempdir().unwrap();
    let mut endless = Options::default();
    endless.rule = Some(Default::default());
    let sides = [(1, 9), (2, 2), (9, 1), (3, 5), (63, 64), (64, 65), (130, 17), (256, 256), (301, 700)];
    for ((width, height), rule) in itertools::iproduct!(sides, ["B2/S12H", "B135/S0246H", "B2o3m4/S12-o3pH"]) {
        let start = on_day(soup(width.min(200), height, width, &format!("{rule}:T{width},{height}")), 3);
        let path = folder.path().join("torus.rle");
        start.save(&path, &Default::default()).unwrap();
        golly(&path, 153);
        on_day(start.clone(), 153).save(&path, &Default::default()).unwrap();
        let [ours, gollys] =
            [path.clone(), path.with_file_name("from-golly.rle")].map(|path| State::load(path, &endless).unwrap());
        assert_eq!(as_golly_writes_it(&ours.floor), gollys.floor, "{start:?}");
    }
}

#[test]
#[ignore = "needs bgolly"]
fn we_refuse_just_the_tiles_that_golly_drops_from_a_torus() {
    let file = tempfile::Builder::new().suffix(".rle").tempfile().unwrap();
    let heads = ["x = 3, y = 2", "x = 4, y = 5", "x = 0, y = 0", "x = 11, y = 2", "#CXRLE Pos=1,1\nx = 3, y = 2"];
    for (head, (right, down)) in
        itertools::iproduct!(heads, [(3, 1), (4, 1), (5, 3), (6, 1), (7, 1), (9, 6), (10, 1), (1, 4), (1, 5), (1, 7)])
    {
        std::fs::write(&file, format!("{head}, rule = B/S0H:T10,7\n{down}${right}bo!\n")).unwrap();
        let run = Command::new("bgolly").args(["-a", "QuickLife", "-m", "1"]).arg(file.path()).output().unwrap();
        let is_kept = String::from_utf8_lossy(&run.stdout).lines().any(|line| line == "1: 1");
        assert_eq!(State::load(&file, &Options::default()).is_ok(), is_kept, "{head}: {right}, {down}");
    }
}
