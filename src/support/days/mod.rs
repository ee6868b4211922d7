//! The days that a run is asked about.

mod number;
mod series;

use std::fmt;
use std::iter::successors;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use crate::error::{Error, ErrorKind, Result};
use crate::text::quoted;
use number::has_leading_zero;
pub use number::parse_number;
use series::Series;

/// The black tiles of one day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Count {
    /// The day, counted from the tile list's day 0.
    pub day: u64,
    /// How many tiles are black.
    pub black: u64,
}

/// One or more days, ascending and without repeats.
///
/// As text it is a comma list of `N`, `A..B` (inclusive), `A..B:STEP`, and `A..B:xFACTOR` for a
/// geometric series. A series ends at or before `B`. Numbers may be spelt `100_000` or `1e5`.
/// The list may end in `max`, which makes it [open](Days::is_open).
///
/// ```
/// let days: hexfloor::Days = "1e3,0..20:10".parse()?;
/// assert_eq!(days.as_slice(), [0, 10, 20, 1000]);
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Days {
    /// The days as ascending series that do not overlap, so that ten million days in a row take no memory.
    series: Arc<Vec<Series>>,
    spelt_out: OnceLock<Vec<u64>>,
    is_open: bool,
}

impl Days {
    /// The last day that can be asked for.
    pub const LIMIT: u64 = 1_000_000_000_000_000_000;

    /// How many days one list can name.
    pub const MAX_COUNT: usize = 10_000_000;

    /// These days, given in any order. Fails for none, too many, or one past [`Days::LIMIT`].
    pub fn new(days: impl IntoIterator<Item = u64>) -> Result<Days> {
        let mut series = series::gather(days.into_iter().take(Days::MAX_COUNT + 1))?;
        check_number_of_days(series.iter().map(Series::len).sum())?;
        if !series.is_sorted_by(|a, b| a.last < b.first) {
            series = series::merge(&series)?;
        }
        check_day(series.last().ok_or_else(|| invalid("no day is named"))?.last)?;
        Ok(Days::of(series))
    }

    fn of(series: Vec<Series>) -> Days {
        Days { series: Arc::new(series), spelt_out: OnceLock::new(), is_open: false }
    }

    /// The day to count for a caller who names none: the puzzle's day 100, or the floor's `own_day` if that is later.
    pub fn usual(own_day: u64) -> Days {
        let day = own_day.clamp(100, Days::LIMIT);
        Days::of(vec![Series { first: day, last: day, step: 1 }])
    }

    /// These days, and then `max`.
    pub fn and_max(days: impl IntoIterator<Item = u64>) -> Result<Days> {
        Ok(Days { is_open: true, ..Days::new(days.into_iter().chain([Days::LIMIT]))? })
    }

    /// Whether it ends in `max`. The last day is then [`Days::LIMIT`], and a run that meets its time or memory limit
    /// before that ends well, with the count of the day that it has reached. One that is cancelled gives that count too.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Fails if it is open, for work that needs to know its last day.
    pub fn check_closed(&self) -> Result<()> {
        if self.is_open { Err(invalid("`max` is only for running one floor; name a last day")) } else { Ok(()) }
    }

    /// The days from `day` on, if there are any.
    pub fn from_day(&self, day: u64) -> Option<Days> {
        Some(Days { is_open: self.is_open, ..Days::new(self.starting_at(day)).ok()? })
    }

    /// The days, ascending.
    pub fn iter(&self) -> impl Iterator<Item = u64> + Clone {
        self.starting_at(0)
    }

    /// The days from `day` on.
    pub(crate) fn starting_at(&self, day: u64) -> impl Iterator<Item = u64> + Clone {
        let later = &self.series[self.series.partition_point(|series| series.last < day)..];
        later.iter().flat_map(move |series| series.starting_at(day))
    }

    /// The days, ascending. Unlike [`Days::iter`], this takes eight bytes for each.
    pub fn as_slice(&self) -> &[u64] {
        self.spelt_out.get_or_init(|| self.iter().collect())
    }

    /// How many days there are.
    pub fn count(&self) -> usize {
        self.series.iter().map(Series::len).sum::<u64>() as usize
    }

    /// The earliest day.
    pub fn first(&self) -> u64 {
        self.series[0].first
    }

    /// The latest day.
    pub fn last(&self) -> u64 {
        self.series[self.series.len() - 1].last
    }
}

impl PartialEq for Days {
    fn eq(&self, other: &Days) -> bool {
        self.is_open == other.is_open && self.iter().eq(other.iter())
    }
}

impl Eq for Days {}

/// Writes the days in the form in which they are parsed.
impl fmt::Display for Days {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut items = Vec::new();
        for &Series { first, mut last, step } in self.series.iter() {
            if self.is_open && last == Days::LIMIT {
                if first == last {
                    break;
                }
                last -= step;
            }
            items.push(match ((last - first) / step, step) {
                (0, _) => first.to_string(),
                (1, _) => format!("{first},{last}"),
                (_, 1) => format!("{first}..{last}"),
                _ => format!("{first}..{last}:{step}"),
            });
        }
        items.extend(self.is_open.then(|| "max".to_owned()));
        f.write_str(&items.join(","))
    }
}

pub(crate) fn check_day(day: u64) -> Result<u64> {
    if day > Days::LIMIT {
        return Err(Error::new(ErrorKind::OutOfRange, format!("day {day} is past the limit of 1e18")));
    }
    Ok(day)
}

pub(crate) fn check_not_passed(today: u64, day: u64) -> Result<()> {
    if day < today {
        let cause = format!("day {day} has passed: the floor is already at day {today}, and days count from day 0");
        return Err(Error::new(ErrorKind::DayPassed, cause));
    }
    Ok(())
}

/// The last day before `too_late` that `is_good`, where all days up to `good` are, and none after the first that is not.
pub(crate) fn last_good_day(mut good: u64, mut too_late: u64, is_good: impl Fn(u64) -> bool) -> u64 {
    while too_late - good > 1 {
        let middle = good.midpoint(too_late);
        if is_good(middle) {
            good = middle;
        } else {
            too_late = middle;
        }
    }
    good
}

fn check_number_of_days(number: u64) -> Result<()> {
    if number > Days::MAX_COUNT as u64 {
        return Err(invalid("more than 10_000_000 days are named; thin them out with A..B:STEP"));
    }
    Ok(())
}

fn invalid(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Argument, cause)
}

impl FromStr for Days {
    type Err = Error;

    fn from_str(text: &str) -> Result<Days> {
        let mut days = Vec::new();
        let mut number = 0;
        let mut is_open = false;
        for item in text.split(',').map(str::trim) {
            if is_open {
                return Err(invalid("`max` must end the list"));
            }
            is_open = item.eq_ignore_ascii_case("max");
            if has_leading_zero(item) && !days.is_empty() {
                let joined = text.replace(',', "_");
                let example = if parse_number(&joined).is_ok() { &joined } else { "1_000" };
                let item = quoted(item);
                return Err(invalid(format!(
                    "{item} has a leading zero; commas separate days, so write large ones as {example}"
                )));
            }
            let series = parse_item(if is_open { "1e18" } else { item })?;
            number += series.iter().map(Series::len).sum::<u64>();
            check_number_of_days(number)?;
            days.extend(series);
        }
        Ok(Days { is_open, ..Days::of(series::merge(&days)?) })
    }
}

fn parse_item(item: &str) -> Result<Vec<Series>> {
    let (first, after) = item.split_once("..").unwrap_or((item, item));
    let first = check_day(parse_number(first)?)?;
    let (last, step) = after.split_once(':').unwrap_or((after, "1"));
    if last.trim().eq_ignore_ascii_case("max") {
        let cause = "a series needs a last day, and `max` stands by itself at the end, as in 1000..1e6:1000,max";
        return Err(invalid(cause));
    }
    let last = check_day(parse_number(last)?)?;
    if last < first {
        return Err(invalid(format!("{} runs backwards; put the earlier day first", quoted(item))));
    }
    if let Some(factor) = step.trim_start().strip_prefix(['x', 'X']) {
        return geometric(item, first, last, factor.trim());
    }
    let step = parse_number(step)?;
    if step == 0 {
        return Err(invalid(format!("{} has a step of 0", quoted(item))));
    }
    Ok(vec![Series { first, last: last - (last - first) % step, step }])
}

fn geometric(item: &str, first: u64, last: u64, factor: &str) -> Result<Vec<Series>> {
    let refuse = |cause: &str| Err(invalid(format!("{} {cause}", quoted(item))));
    if first == 0 {
        return refuse("starts at 0, which no factor moves; start at 1 or later, and add 0 after a comma");
    }
    match (parse_number(factor), factor.parse::<f64>()) {
        // Floating point would round the later days.
        (Ok(factor @ 2..), _) => {
            series::gather(successors(Some(first), |day| day.checked_mul(factor)).take_while(|&day| day <= last))
        }
        (_, Ok(factor @ 1.001..1e18)) => {
            let later = successors(Some(first as f64), |day| Some(day * factor)).skip(1).map(|day| day.round() as u64);
            series::gather([first].into_iter().chain(later).take_while(|&day| day <= last))
        }
        _ => refuse("needs a factor of at least 1.001, such as x2 or x1.5"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_lists_and_ranges() {
        for (text, days) in [
            ("100, 0..2,1", &[0, 1, 2, 100][..]),
            ("0..10:4", &[0, 4, 8]),
            ("100..1e3:x2", &[100, 200, 400, 800]),
            ("0,1..8:x1.5", &[0, 1, 2, 3, 5, 8]),
            (
                "100000000000000001..1e18:x3",
                &[100_000_000_000_000_001, 300_000_000_000_000_003, 900_000_000_000_000_009],
            ),
            ("100_000,1e5,2.5E3", &[2500, 100_000]),
            ("0..1e18:5e17", &[0, 500_000_000_000_000_000, Days::LIMIT]),
        ] {
            assert_eq!(text.parse::<Days>().unwrap().as_slice(), days);
        }
    }

    #[test]
    fn any_days_come_out_sorted_from_any_start() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let ranges: Vec<_> =
                (0..random.usize(1..5)).map(|_| (random.u64(..60), random.u64(..40), random.usize(1..6))).collect();
            let text: Vec<_> =
                ranges.iter().map(|(first, more, step)| format!("{first}..{}:{step}", first + more)).collect();
            let all = ranges.iter().flat_map(|&(first, more, step)| (first..=first + more).step_by(step));
            let days = Days::new(all.clone()).unwrap();
            let sorted = all.collect::<std::collections::BTreeSet<_>>();
            assert_eq!((&days, days.count()), (&text.join(",").parse().unwrap(), sorted.len()));
            for days in [days.clone(), Days::and_max(days.iter()).unwrap()] {
                assert_eq!(days.to_string().parse::<Days>().unwrap(), days);
            }
            let start = random.u64(..100);
            assert!(days.starting_at(start).eq(sorted.range(start..).copied()));
        }
        assert_eq!(Days::new([0, u64::MAX]).unwrap_err().kind(), ErrorKind::OutOfRange);
    }

    #[test]
    fn refuses_what_could_be_misread() {
        for (text, cause) in [
            ("1,000", "1_000"),
            ("20,000,000", "20_000_000"),
            ("007", "leading zero"),
            ("1.000", "not a whole number"),
            ("1.25e1", "not a whole number"),
            ("-1", "not a whole number"),
            ("+1", "not a whole number"),
            ("5:2", "not a whole number"),
            ("1,", "not a whole number"),
            ("1...5", "not a whole number"),
            ("5..2", "backwards"),
            ("0..5:0", "step of 0"),
            ("0..5:x2", "starts at 0"),
            ("1..5:x1", "factor"),
            ("1..5:xnan", "factor"),
            ("2e18", "limit"),
            ("max,5", "must end"),
            ("1000..max:1000", "needs a last day"),
            ("1e30", "too large"),
            ("0..1e18", "more than"),
        ] {
            let error = text.parse::<Days>().unwrap_err();
            assert!(error.message().contains(cause), "{text}: {error}");
        }
    }
}
