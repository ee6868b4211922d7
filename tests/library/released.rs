//! Every public item of every release, with its type spelt out. This file only ever grows.

use std::error::Error as StdError;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hexfloor::ndarray::{Array2, ArrayView2};
use hexfloor::{
    Cancel, Checkpoint, Count, Days, Direction, Error, ErrorKind, Extent, Floor, FloorArray, Format, Hex, Kernel,
    Options, Repeat, Rule, Run, SaveNote, Simulation, State, batch, black_tiles, escape, parse_number,
};

use crate::support::EXAMPLE;

type Result<T> = std::result::Result<T, Error>;

/// Compiles only if each type has the traits, and can be shared between threads.
macro_rules! have {
    ($($type:ty),+: $($bound:tt)+) => {{
        fn has<T: Debug + Send + Sync + Unpin + $($bound)+>() {}
        $(has::<$type>();)+
    }};
}

const _: fn() = || {
    have!(Hex, Direction, Extent, Count, Rule, Kernel, Format, ErrorKind: Copy + Eq + Hash);
    have!(Repeat, SaveNote: Copy + Eq);
    have!(Floor, FloorArray, State, Days: Clone + Eq);
    have!(Hex, Floor, State, Rule, Kernel, Options, Cancel: Clone + Default);
    have!(Floor, FloorArray, State, Days, Options, Cancel, Checkpoint: UnwindSafe + RefUnwindSafe);
    have!(Direction, Rule, Kernel, SaveNote: Display);
    have!(Days, Floor, Rule, Kernel: FromStr<Err = Error>);
    have!(Simulation, Run<'_>: Sized);
    have!(Error: StdError + From<io::Error>);
    have!(Hex: Ord + From<(i64, i64)>);
    have!(State: From<Floor>);
    have!(Cancel: From<Arc<AtomicBool>>);
};

#[test]
fn tiles_rules_and_days() -> Result<()> {
    const EAST: Hex = Hex::ORIGIN.step(Direction::East);
    const NAMES: (Hex, &str, &str) = (Hex::new(1, 0), Direction::West.name(), Kernel::Auto.name());
    assert_eq!(((EAST, "w", "auto"), EAST), (NAMES, Hex { q: 1i64, r: 0i64 }));
    assert_eq!((Hex::LIMIT, Days::LIMIT, Days::MOST), (2 * 10i64.pow(18), 10u64.pow(18), 10usize.pow(7)));
    let clockwise = Direction::ALL.map(|direction| match direction {
        Direction::East | Direction::SouthEast | Direction::SouthWest => direction as u8,
        Direction::West | Direction::NorthWest | Direction::NorthEast => direction as u8,
    });
    assert_eq!(clockwise, [0, 1, 2, 3, 4, 5]);

    let rule: Rule = Rule::new(&[2u8], &[1u8, 2])?;
    assert!(rule == Rule::default() && Rule::is_black_next(rule, true, 1u8));
    let days: Days = Days::new([7u64, 3])?;
    assert_eq!((Days::as_slice(&days), Days::last(&days), parse_number("1e3")?), (&[3u64, 7][..], 7u64, 1000u64));
    assert_eq!(escape(b"\n\t", |c: char| c == '\t'), String::from("\\x0a\t"));
    let kernels = [Kernel::Avx512, Kernel::Avx2, Kernel::Neon, Kernel::Portable];
    assert!(Kernel::available().all(|kernel: Kernel| kernels.contains(&kernel)));
    Ok(())
}

#[test]
fn floors() -> Result<()> {
    let mut floor: Floor = Floor::new();
    assert!(Floor::is_empty(&floor));
    Floor::flip(&mut floor, Hex::new(1, 0))?;
    assert!(Floor::is_black(&floor, Hex::new(1, 0)) && Floor::count(&floor) == 1u64);
    let extent: Option<Extent> = floor.extent();
    let sides: Option<(RangeInclusive<i64>, RangeInclusive<i64>, u128)> =
        extent.map(|extent| (extent.q(), extent.r(), extent.area()));
    assert_eq!(sides, Some((1..=1, 0..=0, 1)));

    let FloorArray { origin, black } = floor.to_array()?;
    let black: Array2<bool> = black;
    let view: ArrayView2<'_, bool> = black.view();
    let copies: [Floor; 5] = [
        Floor::from_array(view, origin)?,
        Floor::from_tiles(floor.tiles())?,
        Floor::from_tiles::<(i64, i64)>([(1, 0)])?,
        Floor::from_reader(&b"e"[..])?,
        floor.try_clone()?,
    ];
    assert!(copies.iter().all(|copy| *copy == floor));
    Ok(())
}

#[test]
fn simulations_and_files() -> Result<()> {
    let (folder, mut options) = (tempfile::tempdir()?, Options::default());
    (options.rule, options.kernel, options.threads) = (None::<Rule>, Kernel::Portable, NonZeroUsize::new(1));
    (options.memory_limit, options.ignore_forecast, options.cancel) = (Some(1u64 << 30), true, Cancel::new());
    let (days, path): (Days, PathBuf) = ("10,20".parse()?, folder.path().join("run.hexf"));

    let start: State = State::load(EXAMPLE, &options)?;
    let (mut checkpoint, state): (Checkpoint, State) = Checkpoint::open(&path, start.clone(), &days, &options)?;
    let mut simulation: Simulation = Simulation::new(state, &options)?;
    simulation.advance(1u64)?;
    simulation.advance_to(2u64)?;
    let counts: Vec<Count> = simulation.counts(&days)?;
    assert_eq!(counts, [Count { day: 10u64, black: 37u64 }, Count { day: 20, black: 132 }]);
    checkpoint.record(&counts);
    Checkpoint::save(&checkpoint, simulation.state())?;
    let split: (Vec<Count>, Option<Days>) = checkpoint.split(&days);
    assert_eq!((split, checkpoint.is_resumed()), ((counts, None), false));
    // The first checkpoint is still open.
    assert!(Checkpoint::open(&path, start, &days, &options)?.0.is_resumed());

    let later = Days::new([20])?;
    let mut run: Run<'_> = simulation.run(&later)?;
    let stepped: Option<&[Count]> = run.step()?;
    assert_eq!(stepped.map(<[Count]>::len), Some(1));
    assert_eq!((run.progress(), Run::simulation(&run).day()), (1f64, 20u64));
    let repeat: Option<(u64, Hex)> = simulation.repeat().map(|Repeat { period, shift, .. }| (period, shift));
    assert_eq!(
        (simulation.count(), simulation.kernel(), simulation.threads(), repeat),
        (132u64, Kernel::Portable, 1usize, None)
    );
    assert!(simulation.cell_updates() > 0u64 && Floor::count(simulation.floor()) == 132);

    let state: State = simulation.into_state();
    let State { floor, rule, day, .. } = &state;
    assert_eq!((Floor::count(floor), *rule, *day), (132, Rule::default(), 20u64));
    let list = folder.path().join("floor.txt");
    state.check_save(&list)?;
    let note: Option<SaveNote> = state.save(&list)?;
    assert!(note == Some(SaveNote::DayLost(20u64)) && note != Some(SaveNote::BeyondGolly));
    assert_eq!(black_tiles(&list, 80u64)?, 2208u64);
    for format in [Format::TileList, Format::Rle, Format::Snapshot] {
        let mut bytes = Vec::new();
        let _: Option<SaveNote> = state.write(format, &mut bytes)?;
        assert_eq!(State::read(&bytes[..], &options)?.floor, state.floor);
    }

    let (files, mut reports): (Vec<PathBuf>, _) = (batch::find::<&str>([EXAMPLE]), 0);
    batch::run::<PathBuf, _>(&files, &days, &options, |_: &Path, counts: Result<Vec<Count>>| -> io::Result<()> {
        reports += counts.unwrap().len();
        Ok(())
    })?;
    Cancel::cancel(&options.cancel);
    assert!(reports == 2 && options.cancel.is_cancelled());
    Ok(())
}

#[test]
fn errors() {
    use ErrorKind::*;
    let error: Error = Error::from(io::Error::other("why")).in_file("where");
    let parts: (ErrorKind, &str, Option<&Path>) = (error.kind(), error.message(), error.path());
    let more: (Option<(u64, u64)>, Option<&io::Error>) = (error.line_and_column(), error.io_error());
    assert_eq!((parts, more.0, more.1.is_some()), ((Io, "why", Some(Path::new("where"))), None, true));
    let kinds = [Io, Input, Rule, Argument, DayPassed, OutOfRange, Memory, Forecast, Kernel, Checkpoint, Cancelled];
    assert!(kinds.map(|kind| kind as u8).into_iter().eq(0..11));
}

#[cfg(feature = "render")]
#[test]
fn pictures() -> Result<()> {
    use hexfloor::render::{self, Colour, Size, Style};
    have!(Colour, Size: Copy + Eq + Display + FromStr<Err = Error>);
    have!(Style: Clone + Default);

    let (folder, mut style) = (tempfile::tempdir()?, Style::default());
    assert_eq!(style.size, Size::Longest(800u32));
    (style.black, style.white, style.grout, style.mark) =
        (Colour([0u8; 3]), Colour([9; 3]), Colour([5; 3]), None::<Colour>);
    (style.size, style.frames_per_second, style.title) = (Size::Exact(20u32, 30u32), 5u32, String::new());
    let (picture, chart) = (folder.path().join("floor.png"), folder.path().join("chart.svg"));
    render::draw(Floor::new(), &Days::new([1])?, &style, &picture, &Options::default(), |_: f64| {})?;
    render::check_plot(&chart)?;
    render::plot(&[Count { day: 0, black: 1 }], "title", &chart)?;
    assert!(picture.exists() && chart.exists());
    Ok(())
}

/// What the second release added. The compiler checks these signatures; other tests check what they do.
#[expect(clippy::type_complexity, reason = "the types are spelt out on purpose")]
mod second_release {
    use std::ops::{Add, ControlFlow, Sub};
    use std::time::Duration;

    use hexfloor::batch::{Inputs, Shard, Summary};
    use hexfloor::cluster::{Cluster, RankStats};
    use hexfloor::generate::{self, Soup};
    use hexfloor::{Cost, Estimate, Listener, LoadNote, Loaded, Outlook, Parts, Pool, Torus, escape_path, logic_limit};

    use super::*;

    const _: fn() = || {
        have!(Torus, Outlook: Copy + Eq + Hash);
        have!(LoadNote, Parts, Shard: Copy + Eq);
        have!(Cost, RankStats: Copy + PartialEq);
        have!(Soup: Copy);
        have!(Loaded, Estimate, Pool, Inputs, Summary: Clone);
        have!(Parts, Shard: Default);
        have!(Hex, Torus, LoadNote: Display);
        have!(Shard: FromStr<Err = Error>);
        have!(Hex: Add<Output = Hex> + Sub<Output = Hex>);
        have!(Vec<Count>: Listener);
        have!(Loaded, Estimate, Pool, Inputs: UnwindSafe + RefUnwindSafe);
    };

    const _TILES_RULES_AND_DAYS: fn(Days) = |days| {
        let _: fn(&str) -> Result<Hex> = Hex::from_walk;
        let _: (u64, fn(u64, u64) -> Result<Torus>) = (Torus::LIMIT, Torus::new);
        let _: [fn(Torus) -> u64; 2] = [Torus::width, Torus::height];
        let _: fn(Torus, Hex) -> Hex = Torus::wrap;
        let _: fn(Rule, bool, [bool; 6]) -> bool = Rule::is_black_next_among;
        let _: fn(Rule) -> bool = Rule::is_totalistic;
        let _: fn(Rule) -> Option<Torus> = Rule::torus;
        let _: fn(Rule, Option<Torus>) -> Rule = Rule::with_torus;
        let _: (usize, u64, Vec<u64>) = (days.count(), days.first(), days.iter().clone().collect());
        let _: fn(&Error) -> String = Error::summary;
        let _: String = escape_path(Path::new("a"), |_: char| false);
        let _: fn() -> Option<f64> = logic_limit;
    };

    const _OPTIONS: fn(Options) = |options| {
        let _: &Option<Pool> = &options.pool;
        let _: fn(Option<NonZeroUsize>) -> Pool = Pool::new;
        let _: fn(&Options) -> Result<Kernel> = Options::check;
        let _: fn(fn() -> bool) -> Cancel = Cancel::polling;
        let _: fn(&Cancel) = Cancel::reset;
    };

    const _FLOORS_AND_FILES: fn(Floor, State, &Options) -> Result<()> = |floor, state, options| {
        let _: Floor = Floor::from_tiles_with::<(i64, i64)>([(0, 0)], options)?;
        let _: fn(ArrayView2<'_, bool>, Hex, &Options) -> Result<Floor> = Floor::from_array_with::<bool>;
        let _: fn(ArrayView2<'_, u8>, Hex, &Options) -> Result<Floor> = Floor::from_array_with::<u8>;
        let _: fn(&Floor, &Options) -> Result<FloorArray> = Floor::to_array_with;
        let _: FloorArray = floor.window(0i64..=1, 0i64..=1, options)?;
        let _: fn(&mut Floor, Hex, &Options) -> Result<()> = Floor::flip_with;
        let _: fn(&Floor, &Options) -> Result<Floor> = Floor::try_clone_with;
        let _: fn(Floor, Rule, u64) -> State = State::new;
        let _: fn(&State) -> u128 = State::digest;
        let _: Option<SaveNote> = state.save_with("a.hexf", options)?;
        let _: (SaveNote, Format) = (SaveNote::RuleLost(Rule::default()), Format::Table);
        let _: [LoadNote; 2] = [LoadNote::NoBlackTiles, LoadNote::LateCxrle(1u64)];
        let _: Loaded = Loaded::from_path("a.hexf", options)?;
        let Loaded { state, notes, .. } = Loaded::from_reader(&b"e"[..], options)?;
        let _: (State, Vec<LoadNote>) = (state, notes);

        generate::tile_list(1u64, 1u64..=2, 0u64, io::sink())?;
        let soup: Soup = Soup::new(1u64, 1u64, 0.5f64, 0u64, Rule::default())?;
        soup.write_rle(io::sink())?;
        let _: fn(&Soup, &Options) -> Result<State> = Soup::to_state;
        Ok(())
    };

    /// Has only what a listener must have.
    #[expect(dead_code, reason = "only the compiler looks at it")]
    struct Deaf;

    impl Listener for Deaf {
        fn counts(&mut self, _: &[Count]) -> io::Result<()> {
            Ok(())
        }
    }

    const _SIMULATIONS: fn(Simulation, &Days, &mut Checkpoint) -> Result<()> = |mut simulation, days, checkpoint| {
        let _: fn(&mut Deaf, u64, f64) = Deaf::progress;
        let _: fn(&mut Deaf) -> bool = Deaf::wants_checkpoint;
        let _: fn(&mut Deaf, u64) = Deaf::checkpoint_saved;
        let _: fn(&mut Checkpoint, Duration) = Checkpoint::set_interval;
        simulation.report(days, Some(checkpoint), &mut Deaf)?;
        let _: fn(&Simulation) -> &State = Simulation::state;
        let _: fn(&Simulation) -> &Floor = Simulation::floor;
        let _: fn(&Simulation) -> Duration = Simulation::run_time;
        let _: fn(&mut Simulation, Hex) -> Result<()> = Simulation::flip;
        let _: fn(&Simulation) -> Result<Simulation> = Simulation::try_clone;
        let Parts { standing, moving, .. } = Simulation::parts(&simulation);
        let _: [u64; 2] = [standing, moving];

        let estimate: Estimate = simulation.estimate(1u64, Duration::ZERO)?;
        let _: (Outlook, u64) = (estimate.outlook(), estimate.memory_limit());
        let _ = [Outlook::Reached, Outlook::Repeats, Outlook::Grows, Outlook::Bounded, Outlook::Unsteady];
        let cost: Option<Cost> = estimate.cost(1u64);
        let _: Option<(f64, u64, u64, bool)> =
            cost.map(|cost| (cost.seconds, cost.memory_bytes, cost.snapshot_bytes, cost.fits));
        Ok(())
    };

    const _BATCHES: fn(&Days, &Options) -> Result<()> = |days, options| {
        let shard: Shard = Shard::new(0usize, 1usize)?;
        let _: Vec<u8> = shard.take([1u8]).collect();
        let inputs: Inputs = Inputs::new(Vec::<PathBuf>::new(), shard);
        let _: Option<usize> = inputs.count();
        let _: ControlFlow<u8> = inputs.for_each_name(|_: &Path| ControlFlow::Break(1u8));
        let report = |_: &Path, summary: Result<Summary>| -> io::Result<()> {
            let Summary { counts, notes, repeat, extent, time, .. } = summary.map_err(io::Error::other)?;
            let _: (Vec<Count>, Vec<LoadNote>, Option<Repeat>) = (counts, notes, repeat);
            let _: (Option<Extent>, Duration) = (extent, time);
            Ok(())
        };
        batch::summarise(&inputs, |_: usize| true, days, options, report, |_: f64| {})
    };

    const _CLUSTERS: fn(&mut Cluster, &Days, RankStats) -> Result<()> = |cluster, days, rank| {
        let _: fn(&[u8], &Options) -> Result<Option<Cluster>> = Cluster::join;
        let _: Vec<LoadNote> = cluster.load("a.hexf")?;
        let _: Vec<LoadNote> = cluster.read(&b"e"[..])?;
        let mut checkpoint: Checkpoint = cluster.open_checkpoint("run.hexf", days)?;
        cluster.report(days, Some(&mut checkpoint), &mut Deaf)?;

        let cluster: &Cluster = cluster;
        cluster.check_save("a.hexf")?;
        let _: Option<SaveNote> = cluster.save("a.hexf")?;
        let _: (usize, u64, Rule) = (cluster.unused_cpus(), cluster.day(), cluster.rule());
        let _: (Option<Extent>, Option<&Simulation>) = (cluster.extent(), cluster.alone());
        let _: (u64, Duration, Vec<RankStats>) = (cluster.cell_updates(), cluster.run_time(), cluster.ranks());
        let _: &dyn Debug = cluster;
        let _: (Kernel, usize, Duration) = (rank.kernel, rank.threads, rank.wait_time);
        let _: (u64, u64, Option<u64>) = (rank.swept_cells, rank.sent_bytes, rank.peak_memory_bytes);
        Ok(())
    };

    #[cfg(feature = "render")]
    const _PICTURES: fn(&Floor, &Options) -> Result<()> = |floor, options| {
        use hexfloor::render::{self, Chart, PictureFormat, Style};
        have!(PictureFormat: Copy + Eq + Hash);
        have!(Chart: Clone);

        let style = Style::default();
        let _: (Option<u64>, Hex, Duration) = (style.width, style.centre, style.pause);
        let _: [bool; 2] = [style.follow, style.caption];
        for format in [PictureFormat::Png, PictureFormat::Svg, PictureFormat::Gif] {
            let _: Vec<u8> = render::picture(floor, format, &style, options)?;
        }
        let mut chart: Chart = Chart::new(1usize);
        chart.add(&[Count { day: 0, black: 1 }]);
        chart.save("title", "chart.svg")?;
        render::plot_rates(&[(String::new(), vec![(1u64, 1f64)])], "title", "rates.svg")
    };
}
