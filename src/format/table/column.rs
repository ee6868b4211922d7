//! The rule for a column that is no part of the tile.
//!
//! A column changes the count if it tells floors apart, or gives a colour or a number of flips. Such a column has
//! several values, and repeats some. So a column is harmless if, within each floor, it has one value or never repeats one.

use super::cell::Cell;
use super::seen::SeenValues;
use super::stretches::Stretch;
use super::value::{CellValue, MAX_TEXT_BYTES, Orders};
use crate::error::{Error, ErrorKind, Result};
use crate::support::memory::{Budget, BudgetVec, Reservation};

/// Why a column could change the count.
pub(super) struct Objection {
    /// The line that has shown it, or the row of a data frame.
    pub line: u64,
    /// What the column has, as the end of a sentence.
    pub evidence: String,
    /// [`ErrorKind::Memory`] if the column could not be checked.
    pub kind: ErrorKind,
}

/// What a column has held so far, in each floor.
pub(super) struct ColumnHistory {
    floors: BudgetVec<Values>,
    /// For the texts in `floors`.
    texts: Reservation,
    seen: SeenValues,
    /// What messages call a line: a data frame has rows.
    unit: &'static str,
}

/// The values of one column in one floor.
struct Values {
    trend: Trend,
    last: CellValue<'static>,
    last_line: u64,
    has_had_text: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trend {
    NoRow,
    OneRow,
    Constant,
    Rising(Orders),
    /// They have not risen, and none has come twice.
    Scattered,
}

impl ColumnHistory {
    pub fn new(unit: &'static str, budget: &Budget) -> ColumnHistory {
        ColumnHistory {
            floors: BudgetVec::new(budget),
            texts: Reservation::empty(budget),
            seen: SeenValues::new(budget),
            unit,
        }
    }

    /// Takes a whole `stretch` of a floor's cells if it plainly goes on as the column has, and returns whether it has.
    /// It is a shortcut for [`ColumnHistory::add`].
    #[inline]
    pub fn add_stretch(&mut self, floor: usize, stretch: &Stretch<'_>, last_line: u64) -> bool {
        let Some(values) = self.floors.get_mut(floor) else { return false };
        let rows = stretch.rows.len() as i64;
        let is_taken = match (values.trend, &mut values.last, stretch.first) {
            (Trend::Constant, CellValue::Whole(last), Cell::Whole(first)) => first == *last && !stretch.counts_up,
            (Trend::Constant, CellValue::Text(last), Cell::Text(text)) => **last == *text,
            (Trend::Rising(_), CellValue::Whole(last), Cell::Whole(first)) => {
                let rises = first > *last && (stretch.counts_up || rows == 1);
                let is_logged = rises && self.seen.log_run(floor, first..first + rows);
                if is_logged {
                    *last = first + rows - 1;
                }
                is_logged
            }
            _ => false,
        };
        if is_taken {
            values.last_line = last_line;
        }
        is_taken
    }

    /// Takes the next `value` of `floor`. An error means that there is no memory for one more floor.
    pub fn add(&mut self, floor: usize, value: &CellValue<'_>, line: u64) -> Result<Option<Objection>> {
        while self.floors.len() <= floor {
            self.floors.push(Values {
                trend: Trend::NoRow,
                last: CellValue::EMPTY,
                last_line: 0,
                has_had_text: false,
            })?;
        }
        let ColumnHistory { floors, texts, seen, unit } = self;
        let Values { trend, last, last_line, has_had_text } = &mut floors[floor];
        let object = |kind: ErrorKind, evidence: String| Ok(Some(Objection { line, evidence, kind }));
        let repeating = |repeated: &CellValue<'_>| {
            let [last, value, repeated] = [last.shown(), value.shown(), repeated.shown()];
            let evidence =
                format!("has {last} on {unit} {last_line} and {value} on {unit} {line}, and repeats {repeated}");
            object(ErrorKind::Input, evidence)
        };
        *trend = match (*trend, &*last as &CellValue<'_> == value) {
            (Trend::NoRow, _) => Trend::OneRow,
            (Trend::OneRow | Trend::Constant, true) => Trend::Constant,
            (Trend::Constant, false) => return repeating(last),
            (_, true) => {
                let evidence = format!("has {} on {unit}s {last_line} and {line}, and other values too", value.shown());
                return object(ErrorKind::Input, evidence);
            }
            (trend, false) => match trend.after(last, value, floor, seen) {
                Ok(Some(trend)) => trend,
                Ok(None) => return repeating(value),
                Err(error) => return object(ErrorKind::Memory, unchecked(&error, unit, line)),
            },
        };
        if matches!(value, CellValue::Text(_)) && !std::mem::replace(has_had_text, true) {
            texts.grow(2 * MAX_TEXT_BYTES as u64)?;
        }
        last.set(value);
        *last_line = line;
        Ok(None)
    }
}

impl Trend {
    /// For a `value` that differs from the `last`. `None` if `floor` has had it before.
    fn after(
        self,
        last: &CellValue<'_>,
        value: &CellValue<'_>,
        floor: usize,
        seen: &mut SeenValues,
    ) -> Result<Option<Trend>> {
        let orders = match self {
            Trend::OneRow => seen.add_rising(floor, last).map(|()| Some(Orders::BOTH))?,
            Trend::Rising(orders) => Some(orders),
            _ => None,
        };
        match orders.and_then(|orders| orders.after(last, value)) {
            Some(orders) => seen.add_rising(floor, value).map(|()| Some(Trend::Rising(orders))),
            None => Ok(seen.insert(floor, value)?.then_some(Trend::Scattered)),
        }
    }
}

fn unchecked(error: &Error, unit: &str, line: u64) -> String {
    format!("does not rise throughout, and cannot be checked for repeats from {unit} {line} on: {}", error.message())
}
