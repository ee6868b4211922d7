//! What the tests and benchmarks share.

#![allow(dead_code, reason = "each test crate uses a part")]

use std::collections::HashSet;
use std::io::Write;

use hexfloor::{Direction, Floor, Hex, Options, Rule, Simulation, State};

pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/tiles.txt");

/// The example's black tiles by day, from data/known-counts.tsv.
pub fn known_counts() -> Vec<(u64, u64)> {
    let rows = include_str!("../../data/known-counts.tsv").lines().skip(1);
    rows.map(|row| row.split('\t').map_while(|field| field.parse().ok()).collect::<Vec<u64>>())
        .map(|row| (row[0], row[1]))
        .collect()
}

/// The example's digests by day, from the same file.
pub fn known_digests() -> Vec<(u64, u128)> {
    let rows = include_str!("../../data/known-counts.tsv").lines().skip(1);
    let digests = rows.map(|row| u128::from_str_radix(row.rsplit('\t').next().unwrap(), 16).unwrap());
    known_counts().into_iter().map(|(day, _)| day).zip(digests).collect()
}

pub fn known_count(day: u64) -> u64 {
    known_counts().into_iter().find(|known| known.0 == day).expect("the day is in data/known-counts.tsv").1
}

pub fn example() -> State {
    State::load(EXAMPLE, &Options::default()).unwrap()
}

pub fn read(bytes: impl AsRef<[u8]>) -> Result<State, hexfloor::Error> {
    State::read(bytes.as_ref(), &Options::default())
}

pub fn on_day(start: State, day: u64) -> State {
    let mut simulation = Simulation::new(start, &Options::default()).unwrap();
    simulation.advance_to(day).unwrap();
    simulation.into_state().unwrap()
}

pub fn by_reference(start: &State, days: u64) -> Floor {
    let tiles: HashSet<Hex> = start.floor.tiles().collect();
    Floor::from_tiles((0..days).fold(tiles, |tiles, _| hexfloor::internal::next_day(&tiles, start.rule))).unwrap()
}

pub fn moved(floor: &Floor, q: i64, r: i64) -> impl Iterator<Item = Hex> {
    floor.tiles().map(move |tile| Hex::new(tile.q + q, tile.r + r))
}

/// A random rule and day, and a lopsided floor of two clumps within `reach` of the reference tile.
pub fn random_state(seed: u64, reach: i64) -> State {
    let mut random = fastrand::Rng::with_seed(seed);
    let [birth, survival] = [1, 0].map(|least| (least..=6).filter(|_| random.u8(..3) == 0).collect::<Vec<u8>>());
    let mut tiles = Vec::new();
    for (width, height) in [(140, 3), (9, 20)] {
        let (q, r, percent) = (random.i64(-reach..=reach), random.i64(-reach..=reach), random.u8(10..=100));
        tiles.extend(
            (0..width * height).filter(|_| random.u8(..100) < percent).map(|at| (q + at % width, r + at / width)),
        );
    }
    State::new(Floor::from_tiles(tiles).unwrap(), Rule::new(&birth, &survival).unwrap(), random.u64(..1000))
}

/// A list of walks of 10 to 22 steps, as in the puzzle, and the floor that it gives.
pub fn random_list(seed: u64, lines: usize) -> (String, Floor) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text = String::new();
    let ends = (0..lines).map(|_| {
        let steps = (0..random.usize(10..=22)).map(|_| Direction::ALL[random.usize(..6)]);
        let end = steps.inspect(|step| text += step.name()).fold(Hex::ORIGIN, Hex::step);
        text.push('\n');
        end
    });
    let floor = Floor::from_tiles(ends).unwrap();
    (text, floor)
}

/// A file of tests/data/inputs.
pub fn input(name: &str) -> String {
    format!("{}/tests/data/inputs/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// `side` by `side` copies of `shape`, `gap` tiles apart.
pub fn spread(side: i64, gap: i64, shape: &[(i64, i64)], rule: &str) -> State {
    let tiles =
        (0..side * side).flat_map(|at| shape.iter().map(move |(q, r)| (at % side * gap + q, at / side * gap + r)));
    State::new(Floor::from_tiles(tiles).unwrap(), rule.parse().unwrap(), 0)
}

/// One patch that repeats every third day, with 12 black tiles a copy on days 1, 4, 7 and so on.
pub fn oscillators(side: i64) -> State {
    spread(side, 100, &[(1, 0), (-1, 1), (2, 1), (-2, 3), (1, 3), (-1, 4)], "B2/S12H")
}

pub fn soup(width: u64, height: u64, seed: u64, rule: &str) -> State {
    let soup = hexfloor::generate::Soup::new(width, height, 0.3, seed, rule.parse().unwrap()).unwrap();
    soup.to_state(&Options::default()).unwrap()
}

/// Open MPI's options for a job that stays on this machine.
pub const MPIRUN: &str = "--allow-run-as-root --oversubscribe --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo";

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A name such as `a -> b` makes a symbolic link, and `a = b` a hard one.
pub fn tar_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for &(name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        let symbolic = name.split_once(" -> ").map(|names| (tar::EntryType::Symlink, names));
        let hard = name.split_once(" = ").map(|names| (tar::EntryType::Link, names));
        match symbolic.or(hard) {
            Some((kind, (link, target))) => {
                header.set_entry_type(kind);
                tar.append_link(&mut header, link, target).unwrap();
            }
            None => tar.append_data(&mut header, name, content).unwrap(),
        }
    }
    tar.into_inner().unwrap()
}

/// Every second member is compressed.
pub fn zip_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    use rawzip::CompressionMethod as Method;
    let mut zip = rawzip::ZipArchiveWriter::new(Vec::new());
    for (&(name, content), method) in members.iter().zip([Method::STORE, Method::DEFLATE].into_iter().cycle()) {
        let file = zip.new_file(name).compression_method(method);
        let (mut entry, config) =
            file.unix_permissions(if name.contains(" -> ") { 0o120_777 } else { 0o100_644 }).start().unwrap();
        let mut counted = config.wrap(std::io::sink());
        std::io::Write::write_all(&mut counted, content).unwrap();
        match method {
            Method::STORE => std::io::copy(&mut { content }, &mut entry),
            _ => std::io::copy(&mut flate2::read::DeflateEncoder::new(content, Default::default()), &mut entry),
        }
        .unwrap();
        entry.finish(counted.finish().unwrap().1).unwrap();
    }
    zip.finish().unwrap()
}

/// `side` by `side` blinkers, and one ship that leaves them.
pub fn blinker_field(side: i64) -> State {
    let blinkers = spread(side, 12, &[(3, 0), (1, 1)], "B2456/S245H");
    let ship = [(30, -30), (31, -30), (31, -29), (32, -29), (30, -28), (32, -28)].map(Hex::from);
    State::new(Floor::from_tiles(blinkers.floor.tiles().chain(ship)).unwrap(), blinkers.rule, 0)
}

/// It has period 14 under B2/S3H, and goes north.
const SLOW_SHIP: [(i64, i64); 12] =
    [(3, 0), (4, 0), (5, 0), (0, 1), (4, 1), (1, 2), (2, 2), (-3, 4), (-2, 4), (0, 4), (-5, 5), (-4, 6)];

/// `side` by `side` ships, far apart. Each has 12 tiles on day 0.
pub fn fleet(side: i64) -> State {
    spread(side, 1000, &SLOW_SHIP, "B2/S3H")
}

/// Ships that each hit a blinker in their own lane, on their own day. Two tiles are left of each.
pub fn meetings(ships: i64) -> State {
    let tiles = (0..ships).flat_map(|index| {
        let distance = 50_000 * (1 + index * 7919 % 10007);
        let blinker = [(-7, 0), (-9, 1), (-8, 2)].map(|(q, r)| (q, r - distance));
        SLOW_SHIP.into_iter().chain(blinker).map(move |(q, r)| (5000 * index + q, r))
    });
    State::new(Floor::from_tiles(tiles).unwrap(), "B2/S3H".parse().unwrap(), 0)
}

/// What a checkpoint holds, but for its times and machines.
pub fn checkpoint_at(path: impl AsRef<std::path::Path>) -> (State, u128, Vec<hexfloor::Count>) {
    let hexfloor::Contents { state, history, .. } = hexfloor::Contents::from_path(path, &Options::default()).unwrap();
    let history = history.unwrap();
    (state, history.start_digest(), history.entries().map(|entry| entry.count).collect())
}
