//! Pictures, animations and plots.
//!
//! ```
//! use hexfloor::render::{self, Style};
//! use hexfloor::{Options, State};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("floor.png");
//! let options = Options::default();
//! let start = State::load("data/tiles.txt", &options)?;
//! render::draw(start, &"10".parse()?, &Style::default(), &path, &options, |_progress| {})?;
//! assert!(std::fs::read(&path)?.starts_with(b"\x89PNG"));
//! # Ok::<(), hexfloor::Error>(())
//! ```

mod density;
mod gif;
mod plot;
mod png;
mod raster;
mod style;
mod svg;
mod view;

use std::path::Path;

use crate::days::Days;
use crate::engine::Options;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Floor, State};
use crate::format::output;
use crate::geometry::Hex;
use crate::simulation::Simulation;
pub use plot::{check_plot, plot};
pub use style::{Colour, Size, Style};
use view::{Bounds, View};

const MOST_FRAMES: usize = 10_000;

/// Viewers slow down a GIF that is faster than this.
const MOST_FRAMES_PER_SECOND: u32 = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Png,
    Svg,
    Gif,
}

/// Simulates from `start` and replaces `path` with a picture of one day (`.png`, `.svg`) or an
/// animation of all `days` (`.gif`). Everything that can be refused is refused before the run.
/// `progress` hears the share that is done, from 0 to 1.
pub fn draw(
    start: impl Into<State>,
    days: &Days,
    style: &Style,
    path: impl AsRef<Path>,
    options: &Options,
    mut progress: impl FnMut(f64),
) -> Result<()> {
    let path = path.as_ref();
    let kind = check(days, style, path).map_err(|error| error.in_file(path))?;
    let mut simulation = Simulation::new(start, options)?;
    if kind == Kind::Gif {
        return animate(simulation, days, style, path, progress);
    }
    let mut run = simulation.run(days)?;
    while run.step()?.is_some() {
        progress(run.progress());
    }
    let (floor, workers) = (simulation.floor(), simulation.workers());
    let view = View::fitting(start_bounds(style).union(Bounds::of_floor(floor)), style.size);
    output::replace(path, |out| match kind {
        Kind::Svg => svg::write(floor, &view, style, workers, out),
        _ => Ok(png::write(&raster::paint(floor, &view, style, workers)?, &view, style, out)?),
    })
}

fn check(days: &Days, style: &Style, path: &Path) -> Result<Kind> {
    let refuse = |cause: &str| Err(Error::new(ErrorKind::Argument, cause));
    let kind = match output::extension(path).as_str() {
        "png" => Kind::Png,
        "svg" => Kind::Svg,
        "gif" => Kind::Gif,
        _ => return refuse("unknown extension; use .png or .svg for one day, or .gif for an animation"),
    };
    if kind != Kind::Gif && days.as_slice().len() > 1 {
        return refuse("a still picture shows one day; name a single day, or write a .gif");
    }
    if days.as_slice().len() > MOST_FRAMES {
        return refuse(&format!("an animation has at most {MOST_FRAMES} frames; thin the days out with A..B:STEP"));
    }
    if !(1..=MOST_FRAMES_PER_SECOND).contains(&style.frames_per_second) {
        return refuse(&format!("choose 1 to {MOST_FRAMES_PER_SECOND} frames a second"));
    }
    style.size.check()?;
    output::check(path)?;
    Ok(kind)
}

fn start_bounds(style: &Style) -> Bounds {
    style.mark.map_or_else(Bounds::default, |_| Bounds::of_tile(Hex::ORIGIN))
}

/// Simulates twice: first to find the view that fits all frames, so that none has to be kept.
fn animate(
    mut simulation: Simulation,
    days: &Days,
    style: &Style,
    path: &Path,
    mut progress: impl FnMut(f64),
) -> Result<()> {
    /// Roughly the first pass's share of the time.
    const SURVEY: f64 = 0.2;
    let mut bounds = start_bounds(style);
    each_day(&mut simulation.try_clone()?, days, |floor, done| {
        bounds = bounds.union(Bounds::of_floor(floor));
        progress(SURVEY * done);
        Ok(())
    })?;
    let view = View::fitting(bounds, style.size);
    let workers = simulation.workers().clone();
    output::replace(path, |out| {
        let mut animation = gif::Animation::new(view, style, out)?;
        each_day(&mut simulation, days, |floor, done| {
            animation.add(floor, &workers)?;
            progress(SURVEY + (1.0 - SURVEY) * done);
            Ok(())
        })?;
        Ok(animation.finish()?)
    })
}

/// Shows the floor of each day, with the share of the days that are done.
fn each_day(simulation: &mut Simulation, days: &Days, mut show: impl FnMut(&Floor, f64) -> Result<()>) -> Result<()> {
    for (done, &day) in (1..).zip(days.as_slice()) {
        simulation.advance_on_the_way(day, days.last())?;
        show(simulation.floor(), f64::from(done) / days.as_slice().len() as f64)?;
    }
    Ok(())
}
