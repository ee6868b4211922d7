//! Every public item of the first release, with its type spelt out. This file only ever grows.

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
