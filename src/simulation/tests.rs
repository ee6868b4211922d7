//! Every kernel against the reference, tile for tile, with sizes shrunk so that small floors cross every seam.

use std::collections::HashSet;

use itertools::iproduct;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::rule::reference::next_day;
use crate::stencil::floor::Floor;
use crate::stencil::kernel::{SimdKernel, test_kernels};
use crate::stencil::sweep::testing::{by_blocks, by_stacks, soup};
use crate::stencil::tuning::Tuning;
use crate::support::threads::Pool;

fn simulation(
    tiles: &HashSet<Hex>,
    rule: Rule,
    simd: &'static SimdKernel,
    tuning: Tuning,
    threads: usize,
) -> Simulation {
    let floor = Floor::from_tiles(tiles.iter().copied()).unwrap();
    Simulation::with_engine(
        State { floor, rule, day: 0 },
        Engine { simd, tuning, pool: Pool::exactly(threads), ..Engine::single() },
    )
}

/// Checks the count of every day and the tiles of the last, on every kernel.
fn check(start: &HashSet<Hex>, rule: Rule, days: u64, tunings: &[Tuning], threads: usize) {
    let mut tiles = start.clone();
    let mut counts = vec![Count { day: 0, black: tiles.len() as u64 }];
    for day in 1..=days {
        tiles = next_day(&tiles, rule);
        counts.push(Count { day, black: tiles.len() as u64 });
    }
    let extent = Floor::from_tiles(tiles.iter().copied()).unwrap().extent();
    for (simd, &tuning) in iproduct!(test_kernels(), tunings) {
        let case = format!("{rule}, {} words, {tuning:?}", simd.block_words);
        let mut simulation = simulation(start, rule, simd, tuning, threads);
        assert_eq!(simulation.counts(&Days::new(0..=days).unwrap()).unwrap(), counts, "{case}");
        assert!(
            simulation.floor().to_state().unwrap().floor.tiles().collect::<HashSet<_>>() == tiles,
            "tiles differ: {case}"
        );
        assert_eq!(simulation.floor().extent().unwrap(), extent, "{case}");
        if rule.torus().is_some() {
            // Bands are packed more tightly where no day is counted.
            let mut uncounted = self::simulation(start, rule, simd, tuning, threads);
            uncounted.advance(days).unwrap();
            assert_eq!(
                uncounted.floor().to_state().unwrap().floor,
                simulation.floor().to_state().unwrap().floor,
                "{case}"
            );
        }
    }
}

/// The rule with a bit of `chosen` for each class of birth, and then of survival.
fn of_classes(chosen: u32) -> Rule {
    let classes = iproduct!([0, 64], &crate::rule::CLASSES).map(|(half, class)| u128::from(class.rings) << half);
    Rule::from_table(
        classes.enumerate().skip(1).filter(|(bit, _)| chosen >> bit & 1 == 1).map(|(_, cases)| cases).sum(),
    )
    .unwrap()
}

fn rule(text: &str) -> Rule {
    text.parse().unwrap()
}

#[test]
fn all_128_neighbourhoods_under_every_single_class_and_seeded_rules() {
    let mut tiles = HashSet::new();
    for case in 0..128 {
        // An odd spacing puts the centres at every bit of a word.
        let centre = Hex::new(7 * case - 400, case % 3);
        let seven = crate::Direction::ALL.map(|direction| centre.step(direction)).into_iter().chain([centre]);
        tiles.extend(seven.enumerate().filter(|(bit, _)| case >> bit & 1 == 1).map(|(_, tile)| tile));
    }
    // The kernels and the reference read the same table of a rule, so this half counts neighbours without it.
    for (number, is_birth) in iproduct!(0..=6, [true, false]).skip(1) {
        let rule = if is_birth { Rule::new(&[number], &[]) } else { Rule::new(&[], &[number]) }.unwrap();
        let mut simulation =
            Simulation::new(State::new(Floor::from_tiles(tiles.iter().copied()).unwrap(), rule, 0), &Options::single())
                .unwrap();
        simulation.advance(1).unwrap();
        let next = simulation.into_state().unwrap().floor;
        for case in 0..128i64 {
            let expected = (case < 64) == is_birth && (case % 64).count_ones() == u32::from(number);
            assert_eq!(next.is_black(Hex::new(7 * case - 400, case % 3)), expected, "{rule}, case {case:07b}");
        }
    }
    let births = (1..=6).map(|number| Rule::new(&[number], &[]).unwrap());
    let survivals = (0..=6).map(|number| Rule::new(&[], &[number]).unwrap());
    let classes = (1..26).map(|class| of_classes(1 << class));
    let seeded = (0..12).map(|seed| of_classes(fastrand::Rng::with_seed(seed).u32(..)));
    for rule in births.chain(survivals).chain(classes).chain(seeded).chain([Rule::default(), rule("B123456/S0123456H")])
    {
        check(&tiles, rule, 1, &[by_stacks(), by_blocks(1, 2)], 1);
    }
}

#[test]
fn every_truth_table_of_birth_and_of_survival() {
    let tiles = soup(8, (0, 0), (40, 40), 50);
    for table in 0..128 {
        // Survival that differs from birth by every table in turn.
        let rule = Rule::from_bits([table % 64 * 2, (table % 64) ^ table.reverse_bits() >> 1]).unwrap();
        check(&tiles, rule, 1, &[by_stacks(), by_blocks(1, 50)], 1);
    }
}

#[test]
fn stacks_of_every_height_around_the_least_and_the_most() {
    for height in (1..=20).chain(311..=316) {
        check(&soup(height as u64, (-height, 7), (5, height), 60), Rule::default(), 3, &[by_stacks()], 1);
    }
}

#[test]
fn widths_around_every_word_vector_and_block_edge() {
    for (words, extra) in iproduct!([1, 2, 3, 4, 8, 14, 16, 28, 30, 32, 62, 64], -2..=1) {
        // With three days of padding, the swept width is `64 * words + extra`.
        let tiles = soup(words as u64, (3, -1), (64 * words + extra - 6, 2), 70);
        check(&tiles, Rule::default(), 3, &[by_stacks(), by_blocks(3, 5)], 2);
    }
}

#[test]
fn tall_blocks_cross_chunks() {
    let tiles = soup(1, (-3, -200), (6, 420), 40);
    check(&tiles, Rule::default(), 21, &[by_blocks(7, 1000), by_blocks(20, 151), by_blocks(1, 77)], 3);
}

#[test]
fn the_longest_step_uses_the_whole_halo() {
    // Under B1 a wrong tile would spread at full speed.
    let tiles: HashSet<Hex> =
        (0..9).flat_map(|clump| soup(clump, (250 * clump as i64 - 1000, 0), (3, 3), 50)).collect();
    check(&tiles, rule("B135/S0246H"), 66, &[by_blocks(64, 50)], 2);
}

#[test]
fn floors_grow_on_every_side_through_several_moves() {
    check(&soup(2, (60, -70), (4, 4), 50), rule("B13/S2H"), 130, &[by_stacks()], 2);
}

#[test]
fn distant_groups_meet_exactly() {
    for (direction, distance) in iproduct!([(1, 0), (0, 1), (1, -1)], [129, 130, 160, 161]) {
        let tiles = HashSet::from([Hex::ORIGIN, Hex::new(direction.0 * distance, direction.1 * distance)]);
        check(&tiles, rule("B1/SH"), 84, &[by_stacks(), by_blocks(64, 64)], 2);
    }
}

#[test]
fn empty_and_dying_floors() {
    check(&HashSet::new(), Rule::default(), 70, &[by_stacks(), by_blocks(5, 3)], 2);
    check(&soup(3, (-40, -40), (90, 90), 100), rule("B/S456H"), 90, &[by_stacks(), by_blocks(6, 9)], 2);
    let mut one_dies = soup(4, (0, 0), (6, 6), 50);
    one_dies.insert(Hex::new(5000, 5000));
    check(&one_dies, Rule::default(), 40, &[by_stacks(), by_blocks(5, 3)], 2);
}

#[test]
fn the_default_rule_goes_through_the_longest_steps() {
    // Wider than a block, with the cuts between blocks running through black tiles.
    let tiles: HashSet<Hex> =
        (0..36).flat_map(|clump| soup(clump, (120 * clump as i64 - 1984, 0), (5, 4), 50)).collect();
    check(&tiles, Rule::default(), 65, &[by_blocks(64, 70)], 2);
}

#[test]
fn a_floor_that_shrinks_gives_its_memory_back() {
    let solid = Floor::from_tiles(iproduct!(0..700, 0..700)).unwrap();
    let state = State { floor: solid, rule: rule("B/S6H"), day: 0 };
    let mut simulation = Simulation::new(state, &Options::default()).unwrap();
    simulation.advance(1).unwrap();
    let at_first = simulation.sweep.bytes();
    simulation.advance_to(340).unwrap();
    assert_eq!(simulation.count(), 20 * 20);
    assert!(simulation.sweep.bytes() < at_first / 4, "{} of {at_first}", simulation.sweep.bytes());
}

fn any_rule() -> impl Strategy<Value = Rule> {
    let other = (0..64u8, 0..128u8).prop_map(|(birth, survival)| Rule::from_bits([birth << 1, survival]).unwrap());
    prop_oneof![Just(Rule::default()), other, any::<u32>().prop_map(of_classes)]
}

fn any_floor() -> impl Strategy<Value = HashSet<Hex>> {
    let size = prop_oneof![(1..30i64, 1..30i64), (1..300i64, 1..4i64), (1..4i64, 1..150i64)];
    let clump = (any::<u64>(), (-260..260i64, -130..130i64), size, 1..100u8)
        .prop_map(|(seed, corner, size, percent)| soup(seed, corner, size, percent));
    prop::collection::vec(clump, 1..4).prop_map(|clumps| clumps.into_iter().flatten().collect())
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(24), failure_persistence: None, max_shrink_iters: 50, ..Config::default() })]

    #[test]
    fn random_floors_rules_and_sizes(
        tiles in any_floor(), rule in any_rule(), days in 1..26u64, step_days in 1..12usize, band_rows in 1..60usize, threads in 1..=7usize,
    ) {
        let mixed = Tuning { stacks: true, band_rows: None, ..by_blocks(step_days, band_rows) };
        check(&tiles, rule, days, &[by_stacks(), by_blocks(step_days, band_rows), mixed], threads);
    }
}

fn on_torus(seed: u64, rule: &str, (width, height): (i64, i64), percent: u8) -> (HashSet<Hex>, Rule) {
    (
        soup(seed, (-(width / 2), -(height / 2)), (width, height), percent),
        self::rule(&format!("{rule}:T{width},{height}")),
    )
}

#[test]
fn tori_that_are_smaller_than_a_step() {
    for (seed, sides) in (0..).zip(iproduct!([1, 2, 3, 5, 8], [1, 2, 3, 7])) {
        let (tiles, rule) = on_torus(seed, ["B2/S12H", "B135/S0246H", "B2o3m4/S12-o3pH"][seed as usize % 3], sides, 45);
        check(&tiles, rule, 12, &[by_stacks(), by_blocks(5, 2)], 1);
    }
}

#[test]
fn tori_around_every_word_and_block_edge() {
    for (seed, width) in (0..).zip([63, 64, 65, 126, 128, 132, 136, 891, 1920]) {
        let (tiles, rule) = on_torus(seed, "B2/S12H", (width, 3 + seed as i64), 30);
        check(&tiles, rule, 7, &[by_stacks(), by_blocks(3, 2)], 2);
    }
    let (tiles, rule) = on_torus(1, "B135/S0246H", (67, 70), 30);
    check(&tiles, rule, 66, &[by_blocks(64, 30)], 2);
}

#[test]
fn groups_meet_across_every_edge_of_a_wide_torus() {
    for (width, height) in [(700, 500), (2_000_000_000, 1_999_999_999)] {
        let rule = rule(&format!("B1/S1H:T{width},{height}"));
        let places = [(width / 2, 0), (width / 2 + 20, 9), (100, height / 2 - 9), (width / 2, height / 2)];
        let tiles = places.into_iter().flat_map(|corner| soup(1, corner, (3, 3), 60));
        check(
            &tiles.map(|tile| rule.torus().unwrap().wrap(tile)).collect(),
            rule,
            25,
            &[by_stacks(), by_blocks(4, 9)],
            2,
        );
    }
}
