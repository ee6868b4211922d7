//! Black tiles by day, as an SVG chart.

use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;
use plotters::prelude::*;

use super::style::{Colour, Style};
use crate::days::Count;
use crate::error::{Error, ErrorKind, Result};
use crate::format::output;
use crate::text::printable;

const SIZE: (u32, u32) = (800, 500);

/// Up to this many days get a dot each.
const MOST_DOTS: usize = 60;

/// Fails now if [`plot`] could not write to `path`.
pub fn check_plot(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    if output::extension(path) != "svg" {
        return Err(Error::new(ErrorKind::Argument, "unknown extension; a plot is written as .svg").in_file(path));
    }
    output::check(path)
}

/// Replaces the `.svg` file at `path` with a chart of `counts`, which ascend by day.
pub fn plot(counts: &[Count], title: &str, path: impl AsRef<Path>) -> Result<()> {
    let mut chart = Chart::new(counts.len());
    chart.add(counts);
    chart.save(title, path)
}

/// What [`plot`] draws, for counts that come in parts. It keeps only as many as it can show.
#[derive(Clone, Debug)]
pub struct Chart {
    days_per_pixel: usize,
    added: usize,
    days: Option<(u64, u64)>,
    /// The lowest and the highest count of each pixel's worth of days.
    extremes: Vec<[Count; 2]>,
}

impl Chart {
    /// For this many counts in all.
    pub fn new(counts: usize) -> Chart {
        Chart { days_per_pixel: (counts / SIZE.0 as usize).max(1), added: 0, days: None, extremes: Vec::new() }
    }

    /// Adds the next counts, which ascend by day.
    pub fn add(&mut self, counts: &[Count]) {
        for &count in counts {
            match self.extremes.last_mut().filter(|_| !self.added.is_multiple_of(self.days_per_pixel)) {
                Some([low, _]) if count.black < low.black => *low = count,
                Some([_, high]) if count.black >= high.black => *high = count,
                Some(_) => {}
                None => self.extremes.push([count; 2]),
            }
            let (first, last) = self.days.unwrap_or((count.day, count.day));
            (self.days, self.added) = (Some((first.min(count.day), last.max(count.day))), self.added + 1);
        }
    }

    /// Replaces the `.svg` file at `path`.
    pub fn save(&self, title: &str, path: impl AsRef<Path>) -> Result<()> {
        check_plot(&path)?;
        let in_order = |&[low, high]: &[Count; 2]| if low.day <= high.day { [low, high] } else { [high, low] };
        let counts = self.extremes.iter().flat_map(in_order).dedup().collect_vec();
        let mut svg = String::new();
        draw(&counts, self.days.unwrap_or_default(), title, &mut svg)
            .map_err(|error| io::Error::other(error.to_string()))?;
        output::replace(path.as_ref(), |out| Ok(out.write_all(svg.as_bytes())?))
    }
}

fn draw(
    counts: &[Count],
    (first_day, last_day): (u64, u64),
    title: &str,
    svg: &mut String,
) -> std::result::Result<(), Box<dyn std::error::Error>> {
    let most_black = counts.iter().map(|count| count.black).max().unwrap_or(0);
    let Style { black: Colour([red, green, blue]), .. } = Style::default();
    let ink = RGBColor(red, green, blue);
    // The axis counts from the first day where floating point could not tell the days apart.
    let base = if last_day > 1 << 40 && last_day - first_day < 1 << 30 { first_day } else { 0 };
    let point = |count: &Count| ((count.day - base) as f64, count.black as f64);
    let days = (first_day - base) as f64..(last_day.max(first_day + 1) - base) as f64;

    let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .caption(printable(title), ("sans-serif", 22))
        .margin(16)
        .margin_right(40)
        .x_label_area_size(48)
        .y_label_area_size(46 + 7 * label(&(most_black as f64)).len() as u32)
        .build_cartesian_2d(days, 0.0..most_black.max(1) as f64 * 1.05)?;
    chart
        .configure_mesh()
        .x_desc(if base == 0 { "Day".to_owned() } else { format!("Days after day {base}") })
        .y_desc("Black tiles")
        .x_label_formatter(&label)
        .y_label_formatter(&label)
        .label_style(("sans-serif", 15))
        .axis_desc_style(("sans-serif", 18))
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;
    chart.draw_series(LineSeries::new(counts.iter().map(point), ink.stroke_width(2)))?;
    if counts.len() <= MOST_DOTS {
        chart.draw_series(counts.iter().map(|count| Circle::new(point(count), 3, ink.filled())))?;
    }
    Ok(area.present()?)
}

/// Days and tiles are whole, so ticks between them get no label.
fn label(value: &f64) -> String {
    match value {
        1e10.. => format!("{:e}", *value as f32),
        _ if (value - value.round()).abs() < 1e-6 => format!("{value:.0}"),
        _ => String::new(),
    }
}
