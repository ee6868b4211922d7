//! An axis of whole numbers, whose ticks are exact however large they are.

use std::ops::Range;

use itertools::{Itertools, iproduct};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

/// The width of a digit in a label, in pixels.
const DIGIT_PIXELS: usize = 9;

pub(super) struct Axis {
    first: u64,
    last: u64,
    is_logarithmic: bool,
    ticks: Vec<u64>,
}

/// Which way an axis runs, and for about how many pixels.
#[derive(Clone, Copy)]
pub(super) enum Pixels {
    Across(usize),
    Up(usize),
}

impl Pixels {
    fn holds(self, ticks: &[u64]) -> bool {
        match self {
            Pixels::Across(pixels) => ticks.len() * (label_pixels(ticks) + 30) <= pixels,
            Pixels::Up(pixels) => ticks.len() * 36 <= pixels,
        }
    }
}

impl Axis {
    pub fn linear(first: u64, last: u64, room: Pixels) -> Axis {
        const MAX_TICKS: u64 = 12;
        let last = last.max(first.saturating_add(1));
        let steps = round_numbers(&[1, 2, 5], 1).filter(|step| (last - first) / step < MAX_TICKS);
        let mut ticks = steps.map(|step| (first.div_ceil(step)..=last / step).map(|tick| tick * step).collect_vec());
        Axis { first, last, is_logarithmic: false, ticks: ticks.find(|ticks| room.holds(ticks)).unwrap_or_default() }
    }

    /// A logarithmic axis, whose `first` number is at least 1.
    pub fn logarithmic(first: u64, last: u64, room: Pixels) -> Axis {
        let linear = Axis::linear(first, last, room);
        let choices = [(&[1, 2, 5][..], 1), (&[1], 1), (&[1], 2), (&[1], 3)].map(|(digits, decades)| {
            round_numbers(digits, decades).filter(|tick| (first..=last).contains(tick)).collect_vec()
        });
        // Within less than a decade, even steps are the rounder numbers.
        let ticks = choices.into_iter().find(|ticks| last / first >= 10 && room.holds(ticks));
        Axis { is_logarithmic: true, ticks: ticks.unwrap_or(linear.ticks), ..linear }
    }

    pub fn label_pixels(&self) -> u32 {
        label_pixels(&self.ticks) as u32
    }

    /// How far `number` lies from the axis's first. Subtracting first keeps apart large numbers that floating point
    /// would merge.
    fn distance(&self, number: u64) -> f64 {
        let beyond = number.saturating_sub(self.first) as f64;
        if self.is_logarithmic { (beyond / self.first as f64).ln_1p() } else { beyond }
    }
}

/// Ascending: each of `digits` times every power of ten whose exponent is a multiple of `decades`.
fn round_numbers(digits: &[u64], decades: usize) -> impl Iterator<Item = u64> {
    iproduct!((0..19).step_by(decades), digits).map(|(exponent, digit)| digit * 10u64.pow(exponent))
}

fn label_pixels(ticks: &[u64]) -> usize {
    DIGIT_PIXELS * ticks.iter().map(|tick| Axis::format(tick).len()).max().unwrap_or(0)
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = u64;

    fn map(&self, number: &u64, (from, to): (i32, i32)) -> i32 {
        from + (f64::from(to - from) * self.distance(*number) / self.distance(self.last)).round() as i32
    }

    fn key_points<H: KeyPointHint>(&self, hint: H) -> Vec<u64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<u64> {
        self.first..self.last
    }
}

impl ValueFormatter<u64> for Axis {
    /// Formats a tick's label, with an exponent where that is as exact and shorter.
    fn format(number: &u64) -> String {
        let plain = number.to_string();
        let short = format!("{number:e}");
        if *number >= 1_000_000 && short.len() < plain.len() { short } else { plain }
    }
}
