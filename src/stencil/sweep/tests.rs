//! The sweep's seams: its back buffers, its halos, and a step that is cut short.

use std::collections::HashSet;

use itertools::iproduct;

use super::testing::{by_blocks, by_stacks, soup};
use super::*;
use crate::geometry::Span;
use crate::geometry::{Hex, Window};
use crate::rule::reference::next_day;
use crate::stencil::tuning::Tuning;
use crate::support::memory::Budget;
use crate::support::threads::Pool;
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
fn step_rows(sweep: &mut Sweep, rows: Span, schedule: Schedule, engine: &Engine) -> Vec<u64> {
    let owned = Window { r: rows, ..Window::ENDLESS };
    sweep.prepare_step(&schedule, owned, Vec::new(), engine).unwrap().run(engine)
}

fn after(days: usize, tiles: &HashSet<Hex>, rule: Rule) -> HashSet<Hex> {
    (0..days).fold(tiles.clone(), |tiles, _| next_day(&tiles, rule))
}

/// Also looks where a patch does not, since a stray tile in its padding may show only much later.
#[track_caller]
fn assert_holds(sweep: &Sweep, tiles: &HashSet<Hex>) {
    let floor = Floor::copy_of(sweep.patches(), &Engine::single()).unwrap();
    assert!(floor.tiles().collect::<HashSet<_>>() == *tiles, "the tiles differ");
    let words = sweep.patches().iter().flat_map(|swept| swept.patch.grid().slabs()).flat_map(|slab| slab.words());
    assert_eq!(words.map(|word| word.count_ones() as usize).sum::<usize>(), tiles.len(), "the padding is not white");
}

#[test]
fn a_back_buffer_leaves_no_trace_whichever_sweep_comes_next() {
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
            sweep.advance(&counting(days), &engine(tuning)).unwrap();
            tiles = after(days, &tiles, rule);
            assert_holds(&sweep, &tiles);
        }
    }
}

#[test]
fn a_back_buffer_is_wiped_where_the_floor_has_left_a_hollow() {
    // The corners stay for ever, so the extent stays too, while the lone tiles between them die.
    let corners = [(0, 0), (500, 0), (0, 100), (500, 100)].into_iter().flat_map(|(q, r)| [(q, r), (q + 1, r)]);
    let lone = iproduct!((10..490).step_by(3), (10..90).step_by(3));
    let start = corners.chain(lone).map(Hex::from).collect();
    let rule = "B/S1H".parse().unwrap();
    let mut sweep = sweep_of(&start, rule);
    for steps in 1..=4 {
        sweep.advance(&counting(2), &engine(by_blocks(2, 4))).unwrap();
        assert_holds(&sweep, &after(2 * steps, &start, rule));
    }
}

/// Floors that shrink, drift, hollow out and lean, and one with far groups that meet, each with its rule.
fn changing_floors() -> Vec<(HashSet<Hex>, &'static str)> {
    let ship = [(0, 0), (1, 0), (1, 1), (2, 1), (0, 2), (2, 2)];
    let ring = &soup(1, (0, 0), (300, 60), 100) - &soup(1, (9, 9), (282, 42), 100);
    vec![
        (soup(0, (-70, -9), (200, 40), 100), "B/S6H"),
        (iproduct!(0..4, ship).map(|(index, (q, r))| Hex::new(q + 40 * index, r + 9 * index)).collect(), "B2456/S245H"),
        (ring, "B/S3456H"),
        ((0..150).flat_map(|r| soup(r as u64, (-5 * r, r), (9, 1), 70)).collect(), "B2/S12H"),
        (&soup(2, (0, 0), (9, 9), 50) | &soup(3, (60, -4), (9, 30), 50), "B13/S25H"),
    ]
}

/// Each of `changing_floors`, also wrapped round a torus.
fn changing_states() -> impl Iterator<Item = State> {
    iproduct!(changing_floors(), ["", ":T150,37"]).map(|((tiles, rule), torus)| {
        let state = State::new(Floor::from_tiles(tiles).unwrap(), format!("{rule}{torus}").parse().unwrap(), 0);
        state.into_wrapped(&Budget::unlimited()).unwrap()
    })
}

#[test]
fn slabs_follow_a_floor_that_changes_its_shape() {
    for (start, band_rows) in iproduct!(changing_states().collect::<Vec<_>>(), [1, 5, 23]) {
        let rule = start.rule;
        let mut tiles = start.floor.tiles().collect();
        let mut sweep = Sweep::new(start);
        for days in [3, 1, 7, 2, 6] {
            sweep.advance(&counting(days), &engine(by_blocks(days, band_rows))).unwrap();
            tiles = after(days, &tiles, rule);
            assert_holds(&sweep, &tiles);
        }
    }
}

#[test]
fn a_step_that_is_refused_any_of_its_reservations_leaves_no_trace() {
    for start in changing_states() {
        let rule = start.rule;
        let before = after(2, &start.floor.tiles().collect(), rule);
        let expected = after(9, &before, rule);
        let roomy = engine(by_blocks(9, 20));
        let mut refusals = 0;
        loop {
            let mut sweep = Sweep::new(start.clone());
            sweep.advance(&counting(2), &roomy).unwrap();
            if sweep.advance(&counting(9), &roomy.with_budget(Budget::refusing_after(refusals))).is_ok() {
                break;
            }
            assert_holds(&sweep, &before);
            sweep.advance(&counting(9), &roomy).unwrap();
            assert_holds(&sweep, &expected);
            refusals += 1;
        }
        assert!(refusals > 0, "{rule}");
    }
}

#[test]
fn a_step_that_is_cancelled_in_any_block_is_finished() {
    let start = soup(5, (0, 0), (300, 150), 5);
    let rule = "B1/S1H".parse().unwrap();
    // The first check is before the step, and any further one would come after a block.
    for checks in 1..6 {
        let engine = Engine { cancel: Cancel::after_checks(checks), ..engine(by_blocks(2, 2)) };
        let mut sweep = sweep_of(&start, rule);
        while sweep
            .advance(&counting(2), &engine)
            .inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Cancelled))
            .is_ok()
        {}
        assert_eq!(sweep.day(), 2 * checks as u64);
        assert_holds(&sweep, &after(sweep.day() as usize, &start, rule));
    }
}

#[test]
fn the_second_buffer_is_a_small_share_of_a_large_floor() {
    let start = iproduct!((0..6000).step_by(100), (0..12_000).step_by(8)).map(Hex::from).collect();
    let mut sweep = sweep_of(&start, "B/S0H".parse().unwrap());
    let at_first = sweep.bytes();
    let engine = engine(Tuning { wave_words: 1, ..Tuning::default() });
    for days in [1, 3, 1, 2] {
        sweep.advance(&counting(days), &engine).unwrap();
        assert!(sweep.bytes() < at_first * 3 / 2, "{} after {at_first}", sweep.bytes());
    }
    assert_holds(&sweep, &start);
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
                let counts = step_rows(&mut sweep, owned_rows, counting(days), &engine(tuning));
                let owned_after = |days: usize| within(&after(days, &tiles, rule), owned_rows);
                assert_holds(&sweep, &owned_after(days));
                assert!(counts.into_iter().eq((1..=days).map(|day| owned_after(day).len() as u64)));
            }
            tiles = after(days, &tiles, rule);
        }
    }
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
        step_rows(&mut sweep, owned, Schedule::new(days, is_counted.then_some(days)), &engine(by_blocks(days, 30)));
        assert_holds(
            &sweep,
            &after(days, &tiles, rule).into_iter().filter(|tile| owned.range().contains(&tile.r)).collect(),
        );
    }
}

#[test]
fn large_middling_and_small_patches_share_one_queue() {
    let rule = Rule::default();
    let sides = [(700, 90), (300, 8), (5, 5), (6, 4), (400, 70), (1, 1), (260, 3), (4, 7)];
    let start: HashSet<Hex> =
        (0..).zip(sides).flat_map(|(at, sides)| soup(at, (0, 900 * at as i64), sides, 30)).collect();
    let expected = after(6, &start, rule);
    for threads in [1, 2, 5] {
        let tuning = Tuning { stacks: true, words_per_thread: 50, ..by_blocks(3, 9) };
        let engine = Engine { pool: Pool::exactly(threads), ..engine(tuning) };
        let mut sweep = sweep_of(&start, rule);
        let counts = [(); 2].map(|()| sweep.advance(&counting(3), &engine).unwrap());
        assert_eq!(counts[1][2], expected.len() as u64);
        assert_holds(&sweep, &expected);
        assert_eq!(engine.pool.threads_used(), threads);
    }
}

#[test]
fn middling_patches_keep_all_threads_at_work() {
    let start = (0..40).flat_map(|at| soup(at, (0, 900 * at as i64), (300, 2), 50)).collect();
    let engine = Engine { pool: Pool::exactly(3), ..engine(Tuning { words_per_thread: 50, ..Tuning::default() }) };
    let mut sweep = sweep_of(&start, Rule::default());
    assert!(sweep.patches().iter().all(|active| engine.threads_for(active.patch.words()) == 1));
    sweep.advance(&counting(4), &engine).unwrap();
    assert_holds(&sweep, &after(4, &start, Rule::default()));
    assert_eq!(engine.pool.threads_used(), 3);
}

#[test]
fn patches_are_searched_for_neighbours_only_once_they_could_have_come_near() {
    let rule = "B1/SH".parse().unwrap();
    let start = HashSet::from([Hex::ORIGIN, Hex::new(141, 0)]);
    let mut sweep = sweep_of(&start, rule);
    let engine = engine(by_stacks());
    for step in 1..=8 {
        sweep.advance(&counting(10), &engine).unwrap();
        let expected = if step < 8 { (2, 141 - 20 * step) } else { (1, 1) };
        assert_eq!((sweep.patches().len(), sweep.spacing), expected);
    }
    assert_holds(&sweep, &after(80, &start, rule));
}

#[test]
fn waves_in_short_memory_have_a_block_for_each_thread() {
    let start = iproduct!((0..3000).step_by(100), (0..20_000).step_by(8)).map(Hex::from).collect();
    let rule = "B/S0H".parse().unwrap();
    // The blocks in the first wave of a step, if that step fits in `limit`.
    let blocks_in_wave = |limit: u64, threads: usize| {
        let budget = Budget::new(Some(limit));
        let mut floor = Floor::from_tiles(HashSet::iter(&start).copied()).unwrap();
        floor.charge_to(&budget);
        let mut sweep = Sweep::new(State::new(floor, rule, 0));
        let engine = Engine { pool: Pool::exactly(threads), budget, ..engine(Tuning::default()) };
        sweep.advance(&counting(8), &engine).ok()?;
        assert_holds(&sweep, &start);
        assert!(engine.budget.reserved() <= limit);
        let waves = sweep.patches()[0].back_buffer.as_ref()?.waves.as_ref()?;
        Some(bands::by_block(&waves.blocks.cuts[waves.cuts[0].clone()]).count())
    };
    let least = (70..).map(|tenths| tenths * 100_000).find(|&limit| blocks_in_wave(limit, 1).is_some()).unwrap();
    assert!(blocks_in_wave(least, 1) < Some(4));
    assert!(blocks_in_wave(least, 16).is_some() && blocks_in_wave(least - 100_000, 16).is_none());
    assert!(blocks_in_wave(least + least / 20, 16) >= Some(16));
}
