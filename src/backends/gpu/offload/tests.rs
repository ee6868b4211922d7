//! The GPU against the CPU, tile for tile, with everything shrunk so that small floors cross every seam.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use itertools::{Itertools, iproduct};

use crate::backends::Device;
use crate::backends::gpu::{FaultKind, Gpu, GpuTuning, InjectedFault};
use crate::geometry::{Hex, Span, Window};
use crate::rule::reference::next_day;
use crate::rule::{CLASSES, Rule};
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, State};
use crate::stencil::sweep::testing::soup;
use crate::stencil::sweep::{Schedule, Sweep};
use crate::stencil::tuning::Tuning;
use crate::support::memory::Budget;
use crate::support::options::Options;
use crate::{Checkpoint, Count, Days, ErrorKind, Kernel, Simulation};

/// Many blocks, loads and waves for a floor of a few hundred tiles across.
pub fn shrunk() -> GpuTuning {
    GpuTuning {
        band_rows: 16,
        block_bytes: 8 << 10,
        staging_bytes: 1 << 10,
        min_words: 0,
        wave_tiles_per_square_day: 0,
        ..GpuTuning::default()
    }
}

/// A GPU, and the engine that goes with it.
struct Rig {
    gpu: Gpu,
    engine: Engine,
}

impl Rig {
    fn sweep(&self, start: State) -> Sweep {
        Sweep::new(start).with_accelerator(Some(self.gpu.accelerator()))
    }

    fn simulation(&self, start: State) -> Simulation {
        Simulation::on_device(start, self.engine.clone(), Some(Arc::new(self.gpu.clone())))
    }
}

/// It fails if the machine has no adapter.
fn on_gpu(tuning: GpuTuning) -> Rig {
    let mut gpu = Gpu { tuning, ..Gpu::choose(None, 0).unwrap() };
    if let Some(InjectedFault { kind: FaultKind::Lost | FaultKind::OutOfMemory | FaultKind::Hang, .. }) = tuning.fault {
        gpu = gpu.apart();
    }
    let engine = Engine::new(&Options { kernel: Kernel::Gpu, ..Options::default() }).unwrap();
    Rig { gpu, engine: Engine { tuning: Tuning { slab_rows: 5, slab_words: 1, ..Tuning::default() }, ..engine } }
}

fn state(tiles: HashSet<Hex>, rule: &str) -> State {
    let state = State::new(Floor::from_tiles(tiles).unwrap(), rule.parse().unwrap(), 0);
    state.into_wrapped(&Budget::unlimited()).unwrap()
}

/// The last floor, and the counts of all days from 1 on.
fn on_cpu(start: &State, days: usize) -> (Floor, Vec<u64>) {
    let mut simulation = Simulation::with_engine(start.clone(), Engine::single());
    let counts = simulation.counts(&Days::new(1..=days as u64).unwrap()).unwrap();
    (simulation.into_state().unwrap().floor, counts.iter().map(|count| count.black).collect())
}

fn floor_of(sweep: &Sweep) -> Floor {
    Floor::copy_of(sweep.patches(), &Engine::single()).unwrap()
}

/// Counts every day of each step. The GPU must have done the work, and not the CPU in its place.
#[track_caller]
fn assert_agree(start: &State, steps: &[usize], rig: &Rig) {
    let mut sweep = rig.sweep(start.clone());
    let checks_before = rig.gpu.work().checks;
    let mut black = Vec::new();
    for &days in steps {
        black.extend(sweep.advance(&Schedule::new(days, 1..=days), &rig.engine).unwrap());
        sweep.check().unwrap();
    }
    let (floor, counts) = on_cpu(start, steps.iter().sum());
    assert!(floor_of(&sweep) == floor, "the tiles differ: {}, {steps:?}, {:?}", start.rule, rig.gpu.tuning);
    assert_eq!(black, counts);
    let stored = crate::stencil::floor::Patch::count_all(sweep.patches(), &rig.engine);
    assert_eq!(stored, floor.count(), "the padding is not white");
    assert!(rig.gpu.work().checks > checks_before);
}

fn around(edge: i64) -> [i64; 3] {
    [edge - 1, edge, edge + 1]
}

#[test]
fn floors_that_end_at_a_word_a_strip_a_band_or_a_workgroup_agree() {
    let rig = on_gpu(GpuTuning { workgroup: 4, ..shrunk() });
    let whole = on_gpu(GpuTuning { block_bytes: 1 << 20, ..rig.gpu.tuning });
    for (edge, height) in iproduct!([32, 64, 112, 224, 4 * 112], [16, 32]) {
        for (width, height) in around(edge).into_iter().zip(around(height)) {
            // With B1 the floor grows by a tile a day, so it fills all that the plan allows for.
            let start = state(soup(width as u64, (8, 0), (width - 16, height), 40), "B13/S25H");
            assert_agree(&start, &[8, 3], &rig);
            assert_agree(&start, &[8], &whole);
        }
    }
}

#[test]
fn steps_that_end_at_a_pass_or_at_the_cpus_longest_agree() {
    let start = state(soup(1, (-70, -20), (150, 60), 30), "B2/S12H");
    for pass_days in [4, 8, 12] {
        let rig = on_gpu(GpuTuning { pass_days, block_bytes: 32 << 10, ..shrunk() });
        for edge in [2, pass_days as i64, 64] {
            assert_agree(&start, &around(edge).map(|days| days as usize), &rig);
        }
    }
}

#[test]
fn blocks_loads_and_waves_of_any_size_agree() {
    let mut random = fastrand::Rng::with_seed(2);
    for seed in 0..30 {
        let tuning = GpuTuning {
            band_rows: random.usize(1..40),
            block_bytes: 16 * random.u64(100..1500),
            staging_bytes: 8 * random.u64(1..300),
            wave_tiles_per_square_day: random.u64(..300),
            ..shrunk()
        };
        let slant = (0..random.i64(1..90)).flat_map(|r| soup(r as u64, (-3 * r, r), (9, 1), 70));
        let tiles =
            &soup(seed, (random.i64(-99..99), 7), (random.i64(1..500), random.i64(1..70)), 35) | &slant.collect();
        let start = state(tiles, ["B2/S12H", "B13/S25H"][seed as usize % 2]);
        assert_agree(&start, &[random.usize(1..20), random.usize(1..20)], &on_gpu(tuning));
    }
}

#[test]
fn tori_agree() {
    let rig = on_gpu(shrunk());
    for (width, height) in [(5, 3), (63, 17), (64, 16), (225, 33), (400, 70)] {
        let start = state(soup(3, (0, 0), (width, height), 35), &format!("B245/S3H:T{width},{height}"));
        assert_agree(&start, &[9, 70, 1], &rig);
    }
}

#[test]
fn all_128_neighbourhoods_of_seeded_rules_get_the_references_colour() {
    let centre = |index: i64| Hex::new(5 * (index % 32), 5 * (index / 32));
    let tiles = iproduct!(0..128, 0..7).filter(|(index, bit)| index >> bit & 1 == 1).map(|(index, bit)| {
        crate::Direction::ALL.get(bit as usize).map_or(centre(index), |&direction| centre(index).step(direction))
    });
    let tiles: HashSet<Hex> = tiles.collect();
    let rig = on_gpu(GpuTuning { min_words: 0, ..GpuTuning::default() });
    let mut random = fastrand::Rng::with_seed(4);
    for index in 0..40 {
        let mut rings = || CLASSES.iter().filter(|_| random.bool()).map(|class| u128::from(class.rings)).sum::<u128>();
        let lettered = Rule::from_table(rings() << 64 | rings() & !1).unwrap();
        let totalistic = Rule::from_bits([random.u8(..64) << 1, random.u8(..128)]).unwrap();
        let rule = if index % 2 == 0 { lettered } else { totalistic };
        let mut sweep = rig.sweep(State::new(Floor::from_tiles(tiles.iter().copied()).unwrap(), rule, 0));
        sweep.advance(&Schedule::new(1, []), &rig.engine).unwrap();
        sweep.check().unwrap();
        assert!(floor_of(&sweep).tiles().collect::<HashSet<_>>() == next_day(&tiles, rule), "{rule}");
    }
    assert_eq!(rig.gpu.work().checks, 40);
    assert_agree(&state(soup(5, (0, 0), (200, 50), 30), "B2-p/S12H"), &[17], &on_gpu(shrunk()));
}

/// A large patch, one that it will meet, two small ones that meet each other, and one that dies.
fn large_and_small() -> State {
    let small = [(330, 0), (2000, 0), (2150, 20)].into_iter().flat_map(|corner| soup(7, corner, (12, 12), 40));
    state(soup(6, (0, 0), (170, 90), 30).into_iter().chain(small).chain([Hex::new(-900, 0)]).collect(), "B2/S12H")
}

#[test]
fn small_patches_stay_on_the_cpu_through_a_long_step() {
    let rig = on_gpu(GpuTuning { min_words: 200, block_bytes: 1 << 20, band_rows: 64, ..shrunk() });
    assert_agree(&large_and_small(), &[200], &rig);
    // A patch that reached to the small ones would be four times as wide.
    let swept = rig.gpu.work().swept_cells;
    assert!(swept < 200.0 * 1500.0 * 750.0, "{swept}");
}

#[test]
fn a_long_step_that_is_refused_any_of_its_reservations_leaves_no_trace() {
    let mut rig = on_gpu(GpuTuning { min_words: 200, block_bytes: 1 << 20, band_rows: 128, ..shrunk() });
    rig.engine.tuning.slab_rows = 128;
    let start = large_and_small();
    let step =
        |sweep: &mut Sweep, budget: Budget| sweep.advance(&Schedule::new(90, []), &rig.engine.with_budget(budget));
    let refused = (0..).map_while(|grants| {
        let mut sweep = rig.sweep(start.clone());
        step(&mut sweep, Budget::refusing_after(grants)).is_err().then_some(sweep)
    });
    let mut last = refused.inspect(|sweep| assert!(floor_of(sweep) == start.floor)).last().unwrap();
    step(&mut last, Budget::unlimited()).unwrap();
    assert!(floor_of(&last) == on_cpu(&start, 90).0);
}

#[test]
fn a_stripe_counts_and_keeps_only_its_own_rows() {
    let start = state(soup(8, (0, 0), (150, 200), 30), "B2/S12H");
    let rows = Span::new(75, 121);
    let owned_on =
        |day: usize| on_cpu(&start, day).0.tiles().filter(|tile| rows.range().contains(&tile.r)).collect_vec();
    for fault in [None, Some(InjectedFault { kind: FaultKind::WrongTiles, after_waves: 0 })] {
        let rig = on_gpu(GpuTuning { fault, ..shrunk() });
        let mut sweep = rig.sweep(start.clone());
        let schedule = Schedule::new(70, [1, 64, 65]);
        let black = sweep
            .prepare_step(&schedule, Window { r: rows, ..Window::ENDLESS }, Vec::new(), &rig.engine)
            .unwrap()
            .run(&rig.engine);
        assert_eq!(sweep.check().is_err(), fault.is_some());
        assert_eq!(black, [1, 64, 65].map(|day| owned_on(day).len() as u64));
        assert!(floor_of(&sweep).tiles().eq(owned_on(70)));
    }
}

#[test]
fn a_gpu_that_fails_or_is_wrong_in_any_wave_leaves_the_right_floor_and_a_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let days: Days = "1..150".parse().unwrap();
    let faults = [
        (FaultKind::WrongTiles, "it and the CPU differ on tile"),
        (FaultKind::WrongCounts, "it counted 0 black tiles"),
        (FaultKind::Lost, "was lost"),
        (FaultKind::OutOfMemory, "is out of memory"),
        (FaultKind::Hang, "was lost: it finished no work in"),
    ];
    for ((kind, cause), (after_waves, rule)) in
        iproduct!(faults, [(0, "B2/S12H"), (2, "B2/S12H"), (1, "B2/S12H:T333,410")])
    {
        let start = state(soup(9, (0, 0), (400, 400), 30), rule);
        let fault = Some(InjectedFault { kind, after_waves });
        let rig = on_gpu(GpuTuning {
            fault,
            timeout: if kind == FaultKind::Hang { Duration::from_millis(50) } else { shrunk().timeout },
            step_days: Some(72),
            block_bytes: 20 << 10,
            staging_bytes: 1 << 15,
            ..shrunk()
        });
        let name = rig.gpu.adapter.name().to_owned();
        let path = folder.path().join(format!("{kind:?}-{after_waves}.hexf"));
        let run = |simulation_of: &dyn Fn(State) -> Simulation| {
            let (mut checkpoint, state) = Checkpoint::open(&path, start.clone(), &days, &Options::default()).unwrap();
            let mut simulation = simulation_of(state);
            let mut counts: Vec<Count> = Vec::new();
            let outcome = simulation.report(&days, Some(&mut checkpoint), &mut counts);
            (outcome, (simulation.into_state().unwrap().floor, counts.iter().map(|count| count.black).collect_vec()))
        };

        let (outcome, reached) = run(&|state| rig.simulation(state));
        let error = outcome.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Gpu);
        assert!(error.message().contains(&name) && error.message().contains(cause), "{error}");
        assert!(reached == on_cpu(&start, 72), "{kind:?} after {after_waves}");
        assert_eq!(State::load(&path, &Options::default()).unwrap().day, 72);
        let (outcome, reached) = run(&|state| Simulation::with_engine(state, Engine::single()));
        assert!(outcome.is_ok() && reached == on_cpu(&start, 150));
    }
}

/// Two steps of several waves, blocks and loads. It returns the first error, once it has compared tiles and counts.
fn error_of_small_run(kind: Option<FaultKind>, counts: bool) -> (Option<crate::Error>, Gpu) {
    let start = state(soup(3, (0, 0), (200, 130), 50), "B2/S12H");
    let fault = kind.map(|kind| InjectedFault { kind, after_waves: 0 });
    let rig = on_gpu(GpuTuning { fault, block_bytes: 3 << 10, staging_bytes: 2 << 10, ..shrunk() });
    let mut sweep = rig.sweep(start.clone());
    let mut black = Vec::new();
    let mut error = None;
    for days in [9, 2] {
        black.extend(sweep.advance(&Schedule::new(days, (1..=days).filter(|_| counts)), &rig.engine).unwrap());
        error = error.or(sweep.check().err());
    }
    let (floor, all_counts) = on_cpu(&start, 11);
    assert!(floor_of(&sweep) == floor, "the tiles differ: {kind:?}");
    assert!(!counts || black == all_counts, "the counts differ: {kind:?}");
    (error, rig.gpu)
}

#[test]
fn whichever_dispatch_or_copy_is_dropped_the_floor_is_right_and_the_error_names_the_adapter() {
    for counts in [false, true] {
        let (error, gpu) = error_of_small_run(None, counts);
        assert!(error.is_none() && gpu.work().checks > 2);
        for number in 0..gpu.commands.next_number() {
            let error = error_of_small_run(Some(FaultKind::Dropped(number)), counts).0;
            let error = error.unwrap_or_else(|| panic!("command {number} was not missed"));
            assert!(error.message().contains(gpu.adapter.name()) && error.message().ends_with("is missing"), "{error}");
        }
    }
}

#[test]
fn a_copy_that_is_cut_short_does_no_harm() {
    let commands = error_of_small_run(None, true).1.commands.next_number();
    // Where the missing word is what the buffer had anyway, there is nothing to find.
    let errors = (0..commands).filter_map(|number| error_of_small_run(Some(FaultKind::CutShort(number)), true).0);
    assert!(errors.inspect(|error| assert!(error.message().ends_with("is missing"), "{error}")).count() > 5);
}

#[test]
fn simulations_share_one_device() {
    let [first, second] = [shrunk(), GpuTuning::default()].map(|tuning| on_gpu(tuning).gpu);
    assert!(first.shares_card_with(&second) && !first.shares_card_with(&second.apart()));
}

#[test]
fn a_failure_in_the_last_step_is_an_error_too() {
    let fault = Some(InjectedFault { kind: FaultKind::WrongTiles, after_waves: 0 });
    let rig = on_gpu(GpuTuning { fault, ..shrunk() });
    let simulation = || rig.simulation(state(soup(1, (0, 0), (90, 40), 30), "B2/S12H"));
    assert_eq!(simulation().advance(9).unwrap_err().kind(), ErrorKind::Gpu);
    assert_eq!(simulation().counts(&Days::new([9]).unwrap()).unwrap_err().kind(), ErrorKind::Gpu);
}

#[test]
fn the_checked_window_lies_on_the_seams_of_blocks_among_the_tiles() {
    let block = |r: i64, slot: i64| crate::stencil::grid::Frame {
        rows: Span::new(r, r + 999),
        slots: Span::new(slot, slot + 19),
    };
    let blocks = iproduct!([0, 1000, 2000], [0, 20, 40]).map(|(r, slot)| block(r, slot)).collect_vec();
    let tiles = super::extent_of(Window { q: Span::new(1000, 3000), r: Span::new(1500, 2900) });
    let rule = Rule::default();
    let logic = crate::stencil::kernel::Logic::of(rule);
    let step = crate::stencil::sweep::Step {
        days: 99,
        days_after: 0,
        days_swept_before: 0,
        rule,
        logic,
        owned: Window::ENDLESS,
        counted: Vec::new(),
    };
    let mut random = fastrand::Rng::with_seed(1);
    let windows = (0..20).map(|_| super::check::window(&blocks, &[tiles].into_iter().collect(), &step, &mut random));
    let middles: HashSet<_> = windows.map(|window| (window.rows.low + 32, window.slots.low + 1)).collect();
    assert_eq!(middles, HashSet::from([(2000, 20), (2000, 40)]));
}

#[test]
fn a_long_step_stops_before_it_reaches_a_part_that_rests() {
    let oscillator = [(1, 0), (-1, 1), (2, 1), (-2, 3), (1, 3), (-1, 4)].map(|(q, r)| Hex::new(600 + q, r));
    let start = state(soup(1, (0, 0), (90, 60), 30).into_iter().chain(oscillator).collect(), "B2/S12H");
    let tuning = GpuTuning { min_words: 80, step_days: Some(1300), ..GpuTuning::default() };
    let mut simulation = on_gpu(tuning).simulation(start.clone());
    for _ in 0..12 {
        simulation.advance(16).unwrap();
    }
    assert_eq!(simulation.parts().standing, 1);
    simulation.advance_to(1500).unwrap();
    assert_eq!(simulation.parts().standing, 0);
    assert!(simulation.floor().to_state().unwrap().floor == on_cpu(&start, 1500).0);
}

#[test]
fn where_memory_is_short_steps_shorten_and_stay_within_the_limit() {
    let start = state(soup(1, (0, 0), (1200, 1200), 30), "B2/S12H");
    let limit = 2 << 20;
    let tuning = GpuTuning { step_days: Some(400), ..GpuTuning::default() };
    let mut rig = on_gpu(tuning);
    rig.engine = Engine { tuning: Tuning::default(), budget: Budget::new(Some(limit)), ..rig.engine };
    let mut simulation = rig.simulation(start.clone());
    let days = Days::new([400]).unwrap();
    let mut run = simulation.run(&days).unwrap();
    run.step().unwrap();
    assert!((65..400).contains(&run.simulation().day()), "{}", run.simulation().day());
    while run.step().unwrap().is_some() {
        assert!(rig.engine.budget.reserved() <= limit);
    }
    assert!(rig.gpu.work().cell_updates > 0.0 && simulation.into_state().unwrap().floor == on_cpu(&start, 400).0);
}
