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

mod axis;
mod bounds;
mod camera;
mod caption;
mod density;
mod follow;
mod gif;
pub(crate) mod plot;
mod png;
mod raster;
mod style;
mod svg;
mod view;

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};
use crate::format::{Output, output};
use crate::geometry::Hex;
use crate::simulation::{Run, Simulation};
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, State};
use crate::support::days::Days;
use crate::support::options::Options;
use crate::support::system::paths;
use caption::Caption;
pub use style::{Colour, Size, Style};

const MAX_FRAMES: usize = 10_000;

/// Viewers slow down a GIF that is faster than this.
const MAX_FRAMES_PER_SECOND: u32 = 50;

/// A GIF counts hundredths of a second in 16 bits.
const MAX_PAUSE: Duration = Duration::from_mins(10);

/// A kind of picture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PictureFormat {
    /// A bitmap.
    Png,
    /// Shapes, or a bitmap where there would be too many.
    Svg,
    /// A bitmap that can be animated.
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
    let format = check(days, style, path).map_err(|error| error.in_file(path))?;
    let mut simulation = Simulation::new(start, options)?;
    let engine = simulation.engine().clone();
    if format == PictureFormat::Gif {
        return animate(simulation, days, style, path, progress);
    }
    let mut run = simulation.run(days)?;
    while run.step()?.is_some() {
        progress(run.progress());
    }
    let day = simulation.day();
    simulation
        .floor()
        .look(|floor, _| output::replace(path, |out| write_still(floor, Some(day), format, style, &engine, out)))
}

/// A picture of `floor` as it is, as the bytes of a file. A GIF has a single frame, and a caption no day.
///
/// ```
/// use hexfloor::render::{self, PictureFormat, Style};
///
/// let svg = render::picture(&"esew".parse()?, PictureFormat::Svg, &Style::default(), &Default::default())?;
/// assert!(svg.starts_with(b"<svg"));
/// # Ok::<(), hexfloor::Error>(())
/// ```
pub fn picture(floor: &Floor, format: PictureFormat, style: &Style, options: &Options) -> Result<Vec<u8>> {
    check_style(style)?;
    let mut bytes = Vec::new();
    write_still(floor, None, format, style, &Engine::new(options)?, &mut bytes)?;
    Ok(bytes)
}

fn write_still(
    floor: &Floor,
    day: Option<u64>,
    format: PictureFormat,
    style: &Style,
    engine: &Engine,
    out: &mut impl Write,
) -> Result<()> {
    let (views, caption_rows) = camera::views(&[camera::bounds(floor, style)], style);
    let view = views[0];
    let caption = Caption::new(floor, day, caption_rows);
    match format {
        PictureFormat::Png => {
            Ok(png::write(&raster::paint(floor, &view, caption.as_ref(), style, engine)?, &view, style, out)?)
        }
        PictureFormat::Svg => svg::write(floor, &view, caption.as_ref(), style, engine, out),
        PictureFormat::Gif => {
            let mut animation = gif::Animation::new(view, caption_rows, style, out)?;
            animation.add(floor, view, caption.as_ref(), true, engine)?;
            Ok(animation.finish()?)
        }
    }
}

fn check(days: &Days, style: &Style, path: &Path) -> Result<PictureFormat> {
    let refuse = |cause: &str| Err(Error::new(ErrorKind::Argument, cause));
    let format = match paths::extension(path).as_str() {
        "png" => PictureFormat::Png,
        "svg" => PictureFormat::Svg,
        "gif" => PictureFormat::Gif,
        _ => return refuse("unknown extension; use .png or .svg for one day, or .gif for an animation"),
    };
    if format != PictureFormat::Gif && days.count() > 1 {
        return refuse("a still picture shows one day; name a single day, or write a .gif");
    }
    if days.count() > MAX_FRAMES {
        return refuse(&format!("an animation has at most {MAX_FRAMES} frames; thin the days out with A..B:STEP"));
    }
    days.check_closed()?;
    check_style(style)?;
    output::check(path, Output::Other)?;
    Ok(format)
}

fn check_style(style: &Style) -> Result<()> {
    if !(1..=MAX_FRAMES_PER_SECOND).contains(&style.frames_per_second) {
        return Err(Error::new(ErrorKind::Argument, format!("choose 1 to {MAX_FRAMES_PER_SECOND} frames a second")));
    }
    if style.pause > MAX_PAUSE {
        return Err(Error::new(ErrorKind::Argument, "a pause lasts at most ten minutes"));
    }
    if style.width.is_some_and(|width| !(1..=2 * Hex::LIMIT as u64).contains(&width)) {
        return Err(Error::new(ErrorKind::Argument, "a window is from 1 to 4e18 tiles wide"));
    }
    Hex::checked(style.centre.q, style.centre.r)?;
    style.size.check().map(drop)
}

/// Simulates twice: first to find the views, so that no frame has to be kept.
fn animate(
    mut simulation: Simulation,
    days: &Days,
    style: &Style,
    path: &Path,
    mut progress: impl FnMut(f64),
) -> Result<()> {
    /// Roughly the first pass's share of the time.
    const SURVEY: f64 = 0.2;
    let mut frames = vec![None; days.count()];
    let share = |frame: usize| (frame + 1) as f64 / days.count() as f64;
    let survey = if camera::needs_bounds(style) { SURVEY } else { 0.0 };
    if survey > 0.0 {
        let start = simulation.floor().to_state()?;
        let mut copy = simulation.sibling(start);
        each_day(&mut copy, days, |frame, _, floor| {
            frames[frame] = camera::bounds(floor, style);
            progress(survey * share(frame));
            Ok(())
        })?;
    }
    let (views, caption_rows) = camera::views(&frames, style);
    let engine = simulation.engine().clone();
    output::replace(path, |out| {
        let mut animation = gif::Animation::new(views[0], caption_rows, style, out)?;
        each_day(&mut simulation, days, |frame, day, floor| {
            let caption = Caption::new(floor, Some(day), caption_rows);
            animation.add(floor, views[frame], caption.as_ref(), day == days.last(), &engine)?;
            progress(survey + (1.0 - survey) * share(frame));
            Ok(())
        })?;
        Ok(animation.finish()?)
    })
}

/// Shows the floor of each day, with the number of its frame.
fn each_day(
    simulation: &mut Simulation,
    days: &Days,
    mut show: impl FnMut(usize, u64, &Floor) -> Result<()>,
) -> Result<()> {
    for (frame, day) in days.iter().enumerate() {
        Run::to(simulation, day, days.last())?.finish()?;
        simulation.floor().look(|floor, _| show(frame, day, floor))?;
    }
    Ok(())
}
