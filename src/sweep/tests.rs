//! The sweep's seams: its second buffers, its halos, and a visit that is cut short.

use std::collections::HashSet;

use itertools::iproduct;

use super::testing::{by_blocks, by_stacks, soup};
use super::*;
use crate::engine::Tuning;
use crate::geometry::Span;
use crate::rule::reference::next_day;
use crate::{Cancel, ErrorKind, Rule};

fn engine(tuning: Tuning) -> Engine {
    Engine { tuning, ..Engine::single() }
}

fn sweep_of(tiles: &HashSet<Hex>, rule: Rule) -> Sweep {
    Sweep::new(State::new(Floor::from_tiles(tiles.iter().copied()).unwrap(), rule, 0))
}

fn counting(days: usize) -> Schedule {
    Schedule { days_after: u64::MAX, ..Schedule::new(days, 1..=days) }
}

/// For a sweep that has its halo already.
fn visit_rows(sweep: &mut Sweep, rows: Span, schedule: Schedule, engine: &Engine) -> Tally {
    let owned = Window { r: rows, ..Window::ENDLESS };
    sweep.prepare(schedule, owned, Vec::new(), engine).unwrap().sweep(engine).unwrap()
}

fn after(days: usize, tiles: &HashSet<Hex>, rule: Rule) -> HashSet<Hex> {
    (0..days).fold(tiles.clone(), |tiles, _| next_day(&tiles, rule))
}

/// Also looks where a patch does not, since a stray tile in its padding may show only much later.
#[track_caller]
fn assert_holds(sweep: &Sweep, tiles: &HashSet<Hex>) {
    let floor = Floor::copy_of(sweep.patches(), &Engine::single()).unwrap();
    assert!(floor.tiles().collect::<HashSet<_>>() == *tiles, "the tiles differ");
    let words = sweep.patches().iter().flat_map(|swept| swept.patch.grid().words());
    assert_eq!(words.map(|word| word.count_ones() as usize).sum::<usize>(), tiles.len(), "the padding is not white");
}

#[test]
fn a_spare_leaves_no_trace_whichever_sweep_comes_next() {
    // Two solid blocks melt, and the smaller one goes first, so the outline changes its shape.
    let melting = &soup(0, (-150, 0), (300, 50), 100) | &soup(0, (200, -30), (40, 18), 100);
    for ((start, rule), seed) in iproduct!([(melting, "B/S6H"), (soup(1, (50, 0), (30, 30), 30), "B2/S12H")], 0..6) {
        let rule = rule.parse().unwrap();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut sweep = sweep_of(&start, rule);
        let mut tiles = start;
        for _ in 0..8 {
            let days = [1, 1, 2, 9][random.usize(..4)];
            let tuning = if random.u8(..3) == 0 { by_stacks() } else { by_blocks(days, random.usize(1..9)) };
            sweep.visit(counting(days), &engine(tuning)).unwrap();
            tiles = after(days, &tiles, rule);
            assert_holds(&sweep, &tiles);
        }
    }
}

#[test]
fn a_spare_is_wiped_where_the_floor_has_left_a_hollow() {
    // The corners stay for ever, so the extent stays too, while the lone tiles between them die.
    let corners = [(0, 0), (500, 0), (0, 100), (500, 100)].into_iter().flat_map(|(q, r)| [(q, r), (q + 1, r)]);
    let lone = iproduct!((10..490).step_by(3), (10..90).step_by(3));
    let start = corners.chain(lone).map(Hex::from).collect();
    let rule = "B/S1H".parse().unwrap();
    let mut sweep = sweep_of(&start, rule);
    for visits in 1..=4 {
        sweep.visit(counting(2), &engine(by_blocks(2, 4))).unwrap();
        assert_holds(&sweep, &after(2 * visits, &start, rule));
    }
}

#[test]
fn a_visit_that_is_cancelled_between_two_blocks_leaves_no_trace() {
    let start = soup(5, (0, 0), (300, 150), 5);
    let rule = "B1/S1H".parse().unwrap();
    let engine = engine(by_blocks(8, 2));
    let expected = after(2, &start, rule);
    for blocks_done in 0..6 {
        let mut sweep = sweep_of(&start, rule);
        sweep.visit(counting(1), &engine).unwrap();
        let cancelling = Engine { cancel: Cancel::after_checks(blocks_done), ..engine.clone() };
        assert_eq!(sweep.visit(counting(8), &cancelling).unwrap_err().kind(), ErrorKind::Cancelled);
        // A shorter visit does not cover all that the cancelled one wrote.
        sweep.visit(counting(1), &engine).unwrap();
        assert_holds(&sweep, &expected);
        assert_eq!(sweep.day(), 2);
    }
}

#[test]
fn stripes_that_are_given_their_halos_make_up_the_whole_floor() {
    let rule = "B13/S25H".parse().unwrap();
    let days = 5;
    let stripes = [Span::new(-1000, -3), Span::new(-2, 0), Span::new(1, 17), Span::new(18, 1000)];
    for tuning in [by_stacks(), by_blocks(days, 7)] {
        let mut tiles = &soup(6, (-40, 0), (90, 30), 20) | &soup(7, (900, 6), (3, 3), 90);
        for _ in 0..3 {
            let within = |tiles: &HashSet<Hex>, rows: Span| {
                tiles.iter().copied().filter(|tile| rows.range().contains(&tile.r)).collect()
            };
            for owned_rows in stripes {
                let mut sweep = sweep_of(&within(&tiles, owned_rows.grown(days as i64)), rule);
                let tally = visit_rows(&mut sweep, owned_rows, counting(days), &engine(tuning));
                let owned_after = |days: usize| within(&after(days, &tiles, rule), owned_rows);
                assert_holds(&sweep, &owned_after(days));
                assert!(tally.counts().eq((1..=days).map(|day| (day, owned_after(day).len() as u64))));
            }
            tiles = after(days, &tiles, rule);
        }
    }
}

#[test]
fn a_cancelled_visit_takes_the_halo_of_a_torus_away_again() {
    let start = soup(5, (-35, -20), (70, 41), 30);
    let rule = "B2/S12H:T70,41".parse().unwrap();
    let mut sweep = Sweep::new(State::new(Floor::from_tiles(start.iter().copied()).unwrap(), rule, 0));
    let engine = engine(by_blocks(8, 2));
    sweep.visit(counting(8), &Engine { cancel: Cancel::after_checks(1), ..engine.clone() }).unwrap_err();
    assert_holds(&sweep, &start);
    sweep.visit(counting(3), &engine).unwrap();
    assert_holds(&sweep, &after(3, &start, rule));
}

#[test]
fn the_halo_below_a_short_last_band_stays_out_of_the_band_beside_it() {
    // The halo reaches much further west and east than the rows above it.
    let rule = "B13/S25H".parse().unwrap();
    let days = 8;
    for (last_row, is_counted, west) in iproduct!([30, 33, 50], [true, false], (0..64).step_by(9)) {
        let slant = (0..=last_row + 8).flat_map(|r| soup(r as u64, (west - r, r), (46 + r, 1), 50));
        let tiles: HashSet<Hex> = slant.collect();
        let mut sweep = sweep_of(&tiles, rule);
        let owned = Span::new(0, last_row);
        visit_rows(&mut sweep, owned, Schedule::new(days, is_counted.then_some(days)), &engine(by_blocks(days, 30)));
        assert_holds(
            &sweep,
            &after(days, &tiles, rule).into_iter().filter(|tile| owned.range().contains(&tile.r)).collect(),
        );
    }
}
