use std::collections::HashSet;

use itertools::{Itertools, iproduct};

use super::*;
use crate::rule::reference::next_day;
use crate::stencil::kernel::test_kernels;
use crate::stencil::sweep::testing::soup;
use crate::stencil::tuning::Tuning;

fn small(tiles: &HashSet<Hex>) -> SmallFloor {
    let mut sink = SmallSink::new(usize::MAX);
    tiles.iter().for_each(|&tile| sink.flip_tile(tile).unwrap());
    sink.take_floor().unwrap()
}

fn words(floor: &SmallFloor) -> Vec<Word> {
    let mut words = Vec::new();
    floor.for_each_word(|word| words.push(word));
    words
}

/// Floors for a pack. Some are empty, all lie in different places, and one is far larger than the rest.
fn starts(rule: Rule) -> Vec<HashSet<Hex>> {
    let start = |seed: u64| {
        let place = (seed as i64 % 7 * 1_000_003 - 64, -(seed as i64) * 37);
        let tiles = soup(seed, place, if seed == 3 { (70, 9) } else { (seed as i64 % 6, 4) }, 45);
        tiles.into_iter().map(|tile| rule.torus().map_or(tile, |torus| torus.wrap(tile))).collect()
    };
    (0..23).map(start).collect()
}

#[test]
fn every_back_end_gives_each_floor_the_references_tiles_and_counts() {
    const LAST_DAY: usize = 14;
    let rules =
        ["B2/S12H", "B1/S0H", "B/SH", "B2o/S2m34H", "B2/S12H:T7,5", "B24/S35H:T70,3", "B2-p/S12H:T1,2", "B13/S1H:T2,1"];
    let rules = rules.map(|rule| rule.parse::<Rule>().unwrap()).map(|rule| {
        let days = |start| std::iter::successors(Some(start), |tiles| Some(next_day(tiles, rule))).take(LAST_DAY + 1);
        (rule, starts(rule).into_iter().map(|start| days(start).map(|tiles| small(&tiles)).collect_vec()).collect_vec())
    });
    for (simd, pack_days) in iproduct!(test_kernels(), [1, 3, 8]) {
        let engine = Engine { simd, tuning: Tuning { pack_days, ..Tuning::default() }, ..Engine::single() };
        // One pack serves all, as in a batch.
        let mut pack = Pack::new(&engine);
        let most = Pack::max_floors(&engine);
        for ((rule, floors), number) in rules.iter().zip([most, 1, 65, most - 1].into_iter().cycle().skip(pack_days)) {
            let floors = floors.iter().cycle().skip(1).take(number).collect_vec();
            pack.fill(&floors.iter().map(|days| (&days[0], days[0].extent())).collect_vec(), *rule).unwrap();
            let mut day = 0;
            for wanted in [0, 1, LAST_DAY] {
                while day < wanted {
                    day += pack.step((wanted - day) as u64).unwrap() as usize;
                }
                let count =
                    |days: &&Vec<SmallFloor>| words(&days[day]).iter().map(|word| word.bits.count_ones()).sum::<u32>();
                assert_eq!(pack.counts(), floors.iter().map(count).collect_vec(), "{rule} on day {day}");
                let mut shown = 0;
                pack.for_each_floor(
                    |_| true,
                    |floor, tiles| shown += usize::from(words(&tiles) == words(&floors[floor][day])),
                )
                .unwrap();
                assert_eq!(shown, number, "{rule} on day {day}");
            }
        }
    }
}

/// A group has two or four columns and takes two rows a turn, and a step's days go down and up in turns.
#[test]
fn floors_and_tori_of_every_width_around_a_groups_come_out_right() {
    for (width, height, is_torus) in iproduct!(1..=9, [2, 3], [false, true]) {
        let torus = is_torus.then(|| Torus::new(width, height).unwrap());
        let rule = Rule::default().with_torus(torus);
        let start = soup(width, (0, 0), (width as i64, height as i64), 60);
        let start = start.into_iter().map(|tile| torus.map_or(tile, |torus| torus.wrap(tile))).collect();
        let days = std::iter::successors(Some(start), |tiles| Some(next_day(tiles, rule)));
        let days = days.take(8).map(|tiles| small(&tiles)).collect_vec();
        for (simd, day) in iproduct!(test_kernels(), [1, 2, 7]) {
            let mut pack = Pack::new(&Engine { simd, ..Engine::single() });
            pack.fill(&[(&days[0], days[0].extent())], rule).unwrap();
            assert_eq!(pack.step(day as u64).unwrap(), day as u64);
            let mut found = Vec::new();
            pack.for_each_floor(|_| true, |_, tiles| found = words(&tiles)).unwrap();
            assert_eq!(found, words(&days[day]), "{width} by {height} under {rule} on day {day}");
        }
    }
}

#[test]
fn a_floor_is_as_in_a_copy_only_if_the_reference_has_the_same_tiles_again() {
    // A ship of period 14, which comes back in shape but not in place.
    let ship = [(3, 0), (4, 0), (5, 0), (0, 1), (4, 1), (1, 2), (2, 2), (-3, 4), (-2, 4), (0, 4), (-5, 5), (-4, 6)];
    for (rule, days) in iproduct!(["B2/S3H", "B2/S3H:T20,13", "B3/S23H", "B2/S12H:T3,2"], [1, 2, 14]) {
        let rule: Rule = rule.parse().unwrap();
        let after = |tiles: HashSet<Hex>, days: u64| (0..days).fold(tiles, |tiles, _| next_day(&tiles, rule));
        let ship = ship.map(|tile| rule.torus().map_or(tile.into(), |torus| torus.wrap(tile.into())));
        let starts = starts(rule).into_iter().chain([ship.into()]).collect_vec();
        let earlier = starts.iter().map(|start| after(start.clone(), 3));
        let expected = earlier.map(|earlier| after(earlier.clone(), days) == earlier).collect_vec();
        assert!(expected.contains(&true) && (expected.contains(&false) || days > 1), "{rule}");
        let starts = starts.iter().map(small).collect_vec();
        for simd in test_kernels() {
            let engine = Engine { simd, ..Engine::single() };
            let floors = Pack::max_floors(&engine) - 1;
            let mut pack = Pack::new(&engine);
            pack.fill(&starts.iter().map(|it| (it, it.extent())).cycle().take(floors).collect_vec(), rule).unwrap();
            assert_eq!(pack.step(3).unwrap(), 3);
            let copy = pack.copy().unwrap();
            let mut left = days;
            while left > 0 {
                left -= pack.step(left).unwrap();
            }
            let expected = expected.iter().copied().cycle().take(floors).collect_vec();
            assert_eq!(pack.is_each_as_in(&copy), expected, "{rule} after {days} days");
        }
    }
}

#[test]
fn an_arena_grows_to_the_expected_size_at_once() {
    let start = soup(1, (0, 0), (20, 20), 40);
    let mut pack = Pack::new(&Engine::single());
    pack.fill(&[(&small(&start), small(&start).extent())], Rule::default()).unwrap();
    let first_size = pack.size();
    let mut widths = Vec::new();
    for step in 1..=16 {
        assert_eq!(pack.step(8).unwrap(), 8);
        if step == 2 {
            pack.expect_growth(first_size, 7.0);
        }
        widths.push(pack.arena.as_ref().unwrap().width());
    }
    assert_eq!(widths.iter().dedup().count(), 2, "{widths:?}");
    let last = (0..128).fold(start, |tiles, _| next_day(&tiles, Rule::default()));
    let mut found = Vec::new();
    pack.for_each_floor(|_| true, |_, tiles| found = words(&tiles)).unwrap();
    assert_eq!(found, words(&small(&last)));
}
