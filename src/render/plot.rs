//! Black tiles or rates by day, as SVG charts.

use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;
use plotters::prelude::*;

use super::axis::{Axis, Pixels};
use super::style::{Colour, Style};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Output, output};
use crate::support::days::Count;
use crate::support::system::paths;
use crate::text::printable;

const SIZE: (u32, u32) = (800, 500);
const ACROSS: Pixels = Pixels::Across(700);
const UP: Pixels = Pixels::Up(400);
const LEGEND_WIDTH: u32 = 170;

/// The first lines' colours, after Okabe and Ito: colour-blind readers can tell them apart too.
const INKS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(230, 159, 0),
    RGBColor(0, 0, 0),
];

/// Up to this many days get a dot each.
const MAX_DOTS: usize = 60;

/// Fails now if a chart could not be written to `path`.
pub fn check_plot(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    if paths::extension(path) != "svg" {
        return Err(Error::new(ErrorKind::Argument, "unknown extension; a plot is written as .svg").in_file(path));
    }
    output::check(path, Output::Other)
}

/// A chart of counts by day, which may come a few at a time. It keeps only as many as it can show.
#[derive(Clone, Debug)]
pub struct Chart {
    days_per_pixel: usize,
    added: usize,
    days: Option<(u64, u64)>,
    /// The lowest and the highest count of each pixel's worth of days.
    extremes: Vec<[Count; 2]>,
    is_logarithmic: bool,
}

impl Chart {
    /// A chart that will be given this many counts in all.
    pub fn new(counts: usize) -> Chart {
        let days_per_pixel = (counts / SIZE.0 as usize).max(1);
        Chart { days_per_pixel, added: 0, days: None, extremes: Vec::new(), is_logarithmic: false }
    }

    /// Gives the chart logarithmic axes, on which day 0 and counts of 0 are left out.
    #[must_use]
    pub fn logarithmic(self) -> Chart {
        Chart { is_logarithmic: true, ..self }
    }

    /// Adds the next counts, which ascend by day.
    pub fn add(&mut self, counts: impl IntoIterator<Item = Count>) {
        for count in counts {
            match self.extremes.last_mut().filter(|_| !self.added.is_multiple_of(self.days_per_pixel)) {
                Some([low, _]) if count.black < low.black => *low = count,
                Some([_, high]) if count.black >= high.black => *high = count,
                Some(_) => {}
                None => self.extremes.push([count; 2]),
            }
            let (first, last) = self.days.unwrap_or((count.day, count.day));
            self.days = Some((first.min(count.day), last.max(count.day)));
            self.added += 1;
        }
    }

    /// Replaces the `.svg` file at `path`.
    pub fn save(&self, title: &str, path: impl AsRef<Path>) -> Result<()> {
        check_plot(&path)?;
        let in_order = |&[low, high]: &[Count; 2]| if low.day <= high.day { [low, high] } else { [high, low] };
        let counts = self.extremes.iter().flat_map(in_order).dedup().collect_vec();
        if self.is_logarithmic {
            let points =
                counts.iter().map(|count| (count.day, count.black)).filter(|&(day, black)| day > 0 && black > 0);
            return save_logarithmic(&[("", points.collect())], "Black tiles", title, path.as_ref());
        }
        let (first, last) = self.days.unwrap_or_default();
        let most = counts.iter().map(|count| count.black).max().unwrap_or(0);
        let axes = [Axis::linear(first, last, ACROSS), Axis::linear(0, most.saturating_add(most / 20), UP)];
        let points = counts.iter().map(|count| (count.day, count.black)).collect();
        save(&[("", points)], axes, "Black tiles", title, path.as_ref())
    }
}

/// Replaces the `.svg` file at `path` with a chart of cell updates a second by day, on logarithmic
/// axes. Each line has a name and its points, which ascend by day. Days and rates of 0 are left out.
pub fn plot_rates(lines: &[(String, Vec<(u64, f64)>)], title: &str, path: impl AsRef<Path>) -> Result<()> {
    check_plot(&path)?;
    let whole = |&(day, rate): &(u64, f64)| (day > 0 && rate >= 1.0).then_some((day, rate as u64));
    let lines =
        lines.iter().map(|(name, points)| (name.as_str(), points.iter().filter_map(whole).collect_vec())).collect_vec();
    save_logarithmic(&lines, "Cell updates a second", title, path.as_ref())
}

/// Saves a chart with logarithmic axes. No day or value may be 0.
fn save_logarithmic(lines: &[Curve<'_>], measure: &str, title: &str, path: &Path) -> Result<()> {
    let points = || lines.iter().flat_map(|line| &line.1);
    let (first, last) = points().map(|point| point.0).minmax().into_option().unwrap_or((1, 1));
    let (least, most) = points().map(|point| point.1).minmax().into_option().unwrap_or((1, 1));
    let axes = [
        Axis::logarithmic(first, last, ACROSS),
        Axis::logarithmic(least - least / 4, most.saturating_add(most / 4), UP),
    ];
    save(lines, axes, measure, title, path)
}

/// A name for the legend, unless it is empty, and points.
type Curve<'a> = (&'a str, Vec<(u64, u64)>);

fn save(lines: &[Curve<'_>], axes: [Axis; 2], measure: &str, title: &str, path: &Path) -> Result<()> {
    let mut svg = String::new();
    draw(lines, axes, measure, title, &mut svg).map_err(|error| io::Error::other(error.to_string()))?;
    output::replace(path, |out| Ok(out.write_all(svg.as_bytes())?))
}

fn draw(
    lines: &[Curve<'_>],
    [days, values]: [Axis; 2],
    measure: &str,
    title: &str,
    svg: &mut String,
) -> std::result::Result<(), Box<dyn std::error::Error>> {
    let has_legend = lines.iter().any(|line| !line.0.is_empty());
    let area =
        SVGBackend::with_string(svg, (SIZE.0 + if has_legend { LEGEND_WIDTH } else { 0 }, SIZE.1)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(printable(title), ("sans-serif", 22))
        .margin(16)
        .margin_right(40.max(days.label_pixels() / 2) + if has_legend { LEGEND_WIDTH } else { 0 })
        .x_label_area_size(48)
        .y_label_area_size((40 + values.label_pixels()).max(days.label_pixels() / 2))
        .build_cartesian_2d(days, values)?;
    chart
        .configure_mesh()
        .x_desc("Day")
        .y_desc(measure)
        .label_style(("sans-serif", 15))
        .axis_desc_style(("sans-serif", 18))
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;
    let Colour([red, green, blue]) = Style::default().black;
    for (index, (name, points)) in lines.iter().enumerate() {
        let ink = if has_legend { Palette99::pick(index).to_rgba() } else { RGBColor(red, green, blue).to_rgba() };
        let ink = INKS.get(index).filter(|_| has_legend).map_or(ink, Color::to_rgba);
        if has_legend {
            let x = SIZE.0 as i32;
            let y = 60 + 22 * index as i32;
            area.draw(&PathElement::new([(x - 16, y), (x + 8, y)], ink.stroke_width(3)))?;
            area.draw(&Text::new(printable(name), (x + 16, y - 6), ("sans-serif", 15)))?;
        }
        chart.draw_series(LineSeries::new(points.iter().copied(), ink.stroke_width(2)))?;
        if points.len() <= MAX_DOTS {
            chart.draw_series(points.iter().map(|&point| Circle::new(point, 3, ink.filled())))?;
        }
    }
    Ok(area.present()?)
}
