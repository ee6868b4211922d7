//! `soup`, `estimate` and `draw`: the command's smaller jobs.

use std::path::PathBuf;
use std::sync::Arc;

use hexfloor::generate::Soup;
use hexfloor::render::{self, Colour, Size, Style};
use hexfloor::{Days, Rule};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::arguments::{self, options_help};
use crate::errors::raised;
use crate::interrupt::detached;
use crate::state::{Start, State};

/// A rectangle of random tiles around the reference tile, as `hexfloor generate --soup` makes it.
///
/// Each is black with a chance of `density`. The same arguments give the same tiles in every release.
#[pyfunction]
#[pyo3(signature = (width, height, *, density = 0.5, seed = 0, rule = "B2/S12H"))]
pub fn soup(py: Python<'_>, width: u64, height: u64, density: f64, seed: u64, rule: &str) -> PyResult<State> {
    let options = arguments::options(None)?;
    let rule: Rule = rule.parse().map_err(raised)?;
    detached(py, || Ok(State(Arc::new(Soup::new(width, height, density, seed, rule)?.to_state(&options)?))))
}

/// Simulates a State or a Floor for about `seconds`, and returns a dict for each of `days` with what it would cost.
///
/// The keys are day, seconds, memory_bytes, snapshot_bytes, fits and outlook. The four in the middle are None for
/// a day that cannot be foreseen. The outlook is "reached", "repeats", "grows", "bounded" or "unsteady".
///
#[doc = options_help!()]
#[pyfunction]
#[pyo3(
    signature = (start, days, *, seconds = 3.0, **options),
    text_signature = "(start, days, *, seconds=3.0, rule=None, ignore_columns=None, threads=None, memory_limit=None, kernel=None, gpu=None, ignore_forecast=False)"
)]
pub fn estimate<'py>(
    start: &Bound<'py, PyAny>,
    days: &Bound<'py, PyAny>,
    seconds: f64,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyList>> {
    let py = start.py();
    let start = Start::of(start)?;
    let options = arguments::options(options)?;
    let time = arguments::seconds(seconds, "seconds")?;
    let given = arguments::days(days)?;
    let estimate = detached(py, || {
        let days = Days::new(given.iter().copied())?;
        let mut simulation = hexfloor::Simulation::new(start.copy(&options)?, &options)?;
        // Starting a run refuses a day that has passed.
        simulation.run(&days)?;
        simulation.estimate(days.last(), time)
    })?;
    let rows = PyList::empty(py);
    for day in given {
        let cost = estimate.cost(day);
        let row = PyDict::new(py);
        row.set_item("day", day)?;
        row.set_item("seconds", cost.map(|cost| cost.seconds))?;
        row.set_item("memory_bytes", cost.map(|cost| cost.memory_bytes))?;
        row.set_item("snapshot_bytes", cost.map(|cost| cost.snapshot_bytes))?;
        row.set_item("fits", cost.map(|cost| cost.fits))?;
        row.set_item("outlook", format!("{:?}", estimate.outlook()).to_lowercase())?;
        rows.append(row)?;
    }
    Ok(rows)
}

/// Saves a picture of a State or a Floor as .png or .svg, or an animation of many `days` as .gif.
///
/// Without `days`, it shows the floor as it is.
///
/// size
///     The longer side in pixels, or (width, height).
/// black, white, grout, mark
///     CSS colours: of the tiles, of the lines between them, and of a dot on the reference tile.
/// width, centre
///     Shows only so many tiles from west to east, around this axial (q, r).
/// caption
///     Puts the day and the count below the floor.
/// fps
///     An animation's frames a second.
#[doc = options_help!()]
#[pyfunction]
#[pyo3(
    signature = (
        start, path, days = None, *, size = None, black = None, white = None, grout = None, mark = None, width = None,
        centre = None, caption = false, fps = 10, **options
    ),
    text_signature = "(start, path, days=None, *, size=None, black=None, white=None, grout=None, mark=None, width=None, centre=None, caption=False, fps=10, rule=None, ignore_columns=None, threads=None, memory_limit=None, kernel=None, gpu=None, ignore_forecast=False)"
)]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn draw(
    start: &Bound<'_, PyAny>,
    path: PathBuf,
    days: Option<&Bound<'_, PyAny>>,
    size: Option<&Bound<'_, PyAny>>,
    black: Option<&str>,
    white: Option<&str>,
    grout: Option<&str>,
    mark: Option<&str>,
    width: Option<u64>,
    centre: Option<&Bound<'_, PyAny>>,
    caption: bool,
    fps: u32,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<()> {
    let py = start.py();
    let start = Start::of(start)?;
    let options = arguments::options(options)?;
    let days = Days::new(days.map_or(Ok(vec![start.day]), arguments::days)?).map_err(raised)?;
    let colour = |text: Option<&str>| text.map(str::parse::<Colour>).transpose().map_err(raised);
    let mut style = Style::default();
    if let Some(size) = size {
        style.size = size
            .extract()
            .map(|(width, height)| Size::Exact(width, height))
            .or_else(|_: PyErr| size.extract().map(Size::Longest))?;
    }
    style.black = colour(black)?.unwrap_or(style.black);
    style.white = colour(white)?.unwrap_or(style.white);
    style.grout = colour(grout)?.unwrap_or(style.grout);
    style.mark = colour(mark)?;
    style.width = width;
    style.centre = centre.map_or(Ok(style.centre), arguments::tile)?;
    style.caption = caption;
    style.frames_per_second = fps;
    detached(py, || render::draw(start.copy(&options)?, &days, &style, &path, &options, |_| {}))
}
