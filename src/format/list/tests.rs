//! The chunked, vectorised, parallel reader against the grammar alone and against the walks that a
//! list was written from.

use itertools::{Itertools, iproduct};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::grammar::Grammar;
use crate::format::stream::ByteStream;
use crate::stencil::engine::Engine;
use crate::stencil::kernel::{Flips, SimdKernel, test_kernels};
use crate::stencil::tuning::Tuning;
use crate::{Direction, Error, Floor, Hex};

/// The floor, or the place of the first error.
type FloorOrPlace = Result<Floor, Option<(u64, u64)>>;

fn plain(text: &[u8]) -> FloorOrPlace {
    let mut grammar = Grammar::new(false);
    let mut flips = Flips::new();
    let mut at = 0;
    while at < text.len() {
        at += grammar.read(text, at, &mut flips).map_err(|error| error.line_and_column())?;
    }
    grammar.finish(text, &mut flips).map_err(|error| error.line_and_column())?;
    let near = flips
        .near()
        .filter(|word| word.2 != 0)
        .flat_map(|(r, slot, bits)| crate::stencil::floor::Word { r, slot, bits }.tiles());
    Ok(Floor::from_tiles(near.chain(flips.far.iter().copied())).unwrap())
}

fn fast(text: &[u8], engine: &Engine, simd: &'static SimdKernel, chunk_bytes: usize) -> FloorOrPlace {
    let engine = Engine { simd, tuning: Tuning { chunk_bytes, ..Tuning::default() }, ..engine.clone() };
    let mut collector = crate::stencil::floor::Collector::new(&engine.budget);
    super::read(ByteStream::new(text, &engine.budget).unwrap(), &mut collector, &engine)
        .and_then(|()| collector.finish())
        .map_err(|error: Error| error.line_and_column())
}

fn engine(threads: usize) -> Engine {
    Engine { pool: crate::Pool::exactly(threads), ..Engine::single() }
}

/// A list in which about one line in `untidy` has another style, and the tiles that it flips.
fn list(seed: u64, lines: usize, untidy: u32) -> (Vec<u8>, Floor) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text = String::new();
    let mut tiles = Vec::new();
    for _ in 0..lines {
        let longest = [2, 8, 25, 400][random.usize(..4)];
        // A walk with few directions ends far away.
        let directions = &Direction::ALL[random.usize(..6)..];
        let walk: Vec<Direction> =
            (0..random.usize(1..=longest)).map(|_| directions[random.usize(..directions.len())]).collect();
        tiles.push(walk.iter().fold(Hex::ORIGIN, |tile, &step| tile.step(step)));
        let joined = walk.iter().join("");
        text += &match random.u32(..10 * untidy) {
            0 => joined.to_uppercase(),
            1 => format!("\t\u{a0}{joined} "),
            2 => format!("\u{201c}{joined}\u{201d},"),
            3 => walk.iter().join(", "),
            4 => format!("# n\u{f6}te\n\n{joined}"),
            5 => format!("{joined} # news"),
            6..10 => {
                let quote = ["", "", "\"", "'"][random.usize(..4)];
                let [before, between, after] = [(); 3].map(|()| ["", "", " ", ",", ";\t", "   "][random.usize(..6)]);
                let steps = walk
                    .iter()
                    .join(between)
                    .chars()
                    .map(|c| if random.bool() { c.to_ascii_uppercase() } else { c })
                    .join("");
                format!("{before}{quote}{after}{steps}{before}{quote}{after}")
            }
            _ => joined,
        };
        text += ["\n", "\n", "\r\n", "\r", "\n\n"][random.usize(..5)];
    }
    let end = if random.bool() { text.trim_end().len() } else { text.len() };
    (text.as_bytes()[..end].to_vec(), Floor::from_tiles(tiles).unwrap())
}

#[test]
fn every_chunk_size_gives_the_same_floor() {
    let (text, floor) = list(1, 40, 8);
    let expected = Ok(floor);
    let engine = engine(3);
    for (simd, chunk_bytes) in iproduct!(test_kernels(), 4..=330) {
        assert_eq!(fast(&text, &engine, simd, chunk_bytes), expected, "chunks of {chunk_bytes}");
    }
}

#[test]
fn every_byte_is_validated_at_every_place_in_a_vector() {
    let forms =
        ["esewnwnesw\nsenw\r\n".repeat(9), "'e' \r\"SEw\",\r\n\t\n nw, e;W\n".repeat(7)].map(String::into_bytes);
    let engine = engine(1);
    for (simd, clean, byte) in iproduct!(test_kernels(), &forms, 0..=u8::MAX) {
        // The bytes that the grammar knows go everywhere, the others to a few places.
        let stride = if b"ewnS\r\n ,#x'\"".contains(&byte) { 1 } else { 31 };
        for at in (1..clean.len()).step_by(stride) {
            let mut text = clean.clone();
            text[at] = byte;
            assert_eq!(fast(&text, &engine, simd, 4096), plain(&text), "byte {byte:#x} at {at}");
        }
    }
}

#[test]
fn every_short_line_is_read_as_the_grammar_reads_it_and_without_its_help() {
    let simd = test_kernels()[0];
    let padding = " \n".repeat(30);
    for line in (0..=6).flat_map(|length| std::iter::repeat_n("en \"'".chars(), length).multi_cartesian_product()) {
        // The line lies across two vectors.
        let text = format!("{padding}{}\n{padding}{padding}", line.iter().join("")).into_bytes();
        let scanned = simd.scan(&text, crate::stencil::kernel::ScanStart::Line, &mut Flips::new());
        assert_eq!(scanned.bytes > 100, plain(&text).is_ok(), "{line:?}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(24), failure_persistence: None, ..Config::default() })]

    #[test]
    fn lists_give_their_walks_and_damaged_ones_their_first_error(
        seed: u64, lines in 1..80usize, untidy in 1..40u32, chunk_bytes in 4..900usize, threads in 1..=4usize,
        damage in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"nsex ,'\"\n\r\0\xe2"[..])), 1..4),
    ) {
        let (mut text, floor) = list(seed, lines, untidy);
        let expected = Ok(floor);
        let engine = engine(threads);
        prop_assert_eq!(&plain(&text), &expected);
        for simd in test_kernels() {
            prop_assert_eq!(&fast(&text, &engine, simd, chunk_bytes), &expected);
        }
        for (place, byte) in damage {
            *place.get_mut(&mut text) = byte;
        }
        for simd in test_kernels() {
            prop_assert_eq!(fast(&text, &engine, simd, chunk_bytes), plain(&text));
        }
    }
}
