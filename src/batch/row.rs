//! What a batch says of each floor and day, as rows and columns. Every form of its table comes from here.

use std::path::Path;

use super::outcome::{DayStats, Name, Outcome};
use crate::error::Error;
use crate::geometry::Extent;
use crate::simulation::Repeat;
use crate::support::days::Count;

/// One day of a floor, or the floor's error.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    name: Name<'a>,
    outcome: &'a Outcome,
    /// Which of the counts it has. The error comes after them.
    index: usize,
}

impl<'a> Row<'a> {
    /// The rows of one floor: one for each day that it has reached, and then one for any error.
    pub fn all(name: Name<'a>, outcome: &'a Outcome) -> impl Iterator<Item = Row<'a>> {
        let rows = outcome.summary.counts.len() + usize::from(outcome.error.is_some());
        (0..rows).map(move |index| Row { name, outcome, index })
    }

    /// The count of the row's day. The error's row has none.
    pub fn count(&self) -> Option<Count> {
        self.outcome.summary.counts.get(self.index).copied()
    }

    /// The floor's error, if this is the row for that.
    pub fn error(&self) -> Option<&'a Error> {
        self.outcome.error.as_ref().filter(|_| self.count().is_none())
    }

    /// The statistics of the row's day, if the batch wants them.
    pub fn stats(&self) -> Option<DayStats> {
        self.outcome.summary.stats.get(self.index).copied()
    }

    /// The digest of the row's day, if the batch wants digests.
    pub fn digest(&self) -> Option<u128> {
        self.outcome.summary.digests.get(self.index).copied()
    }

    fn repeat(&self) -> Option<Repeat> {
        self.outcome.summary.repeat
    }

    fn extent(&self) -> Option<Extent> {
        self.stats()?.extent
    }
}

/// What a row has in one column. Each front end spells names and errors in its own way.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// A floor's name.
    File(&'a Path),
    /// The value that a table's group has in the column that it is grouped by.
    Id(&'a [u8]),
    /// Why the floor has no more counts.
    Error(&'a Error),
    /// A day, a count, a period, or an axial coordinate or a difference of two.
    Whole(i64),
    /// A time.
    Seconds(f64),
    /// A floor's [digest](crate::State::digest).
    Digest(u128),
}

/// What the values of a column are, for a format that has types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// Names, errors and digests.
    Text,
    /// [`Value::Id`].
    Id,
    /// [`Value::Whole`].
    Whole,
    /// [`Value::Seconds`].
    Seconds,
}

/// A column of a batch's table.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Its name in a flat table.
    pub name: &'static str,
    /// The kind of its values.
    pub kind: ValueKind,
    /// In a format that can nest, the object that it belongs to and its key there.
    pub nested: Option<(&'static str, &'static str)>,
    /// Gives a row's value in this column, or `None` for an empty cell.
    pub value: for<'a> fn(&Row<'a>) -> Option<Value<'a>>,
}

/// Days end at 1e18, and no floor in memory has as many tiles.
fn whole(number: u64) -> Value<'static> {
    Value::Whole(number.cast_signed())
}

const BASE: [Column; 4] = [
    Column::new("file", ValueKind::Text, |row| Some(Value::File(row.name.path))),
    Column::whole("day", |row| Some(whole(row.count()?.day))),
    Column::whole("black", |row| Some(whole(row.count()?.black))),
    Column::new("error", ValueKind::Text, |row| row.error().map(Value::Error)),
];

const STATS: [Column; 8] = [
    Column::whole("period", |row| Some(whole(row.repeat()?.period))),
    Column::whole("shift_q", |row| Some(Value::Whole(row.repeat()?.shift.q))).within("shift", "q"),
    Column::whole("shift_r", |row| Some(Value::Whole(row.repeat()?.shift.r))).within("shift", "r"),
    Column::whole("q_min", |row| Some(Value::Whole(row.extent()?.q.low))).within("extent", "q_min"),
    Column::whole("q_max", |row| Some(Value::Whole(row.extent()?.q.high))).within("extent", "q_max"),
    Column::whole("r_min", |row| Some(Value::Whole(row.extent()?.r.low))).within("extent", "r_min"),
    Column::whole("r_max", |row| Some(Value::Whole(row.extent()?.r.high))).within("extent", "r_max"),
    Column::new("seconds", ValueKind::Seconds, |row| Some(Value::Seconds(row.stats()?.time.as_secs_f64()))),
];

const DIGEST: Column = Column::new("digest", ValueKind::Text, |row| row.digest().map(Value::Digest));

const ID: Column = Column::new("id", ValueKind::Id, |row| row.name.id.map(Value::Id));

impl Column {
    /// The columns of a batch with or without statistics, digests and groups.
    pub fn all(has_stats: bool, has_digests: bool, has_groups: bool) -> Vec<Column> {
        let stats = STATS.into_iter().filter(|_| has_stats);
        BASE.into_iter().chain(stats).chain(has_digests.then_some(DIGEST)).chain(has_groups.then_some(ID)).collect()
    }

    const fn new(name: &'static str, kind: ValueKind, value: for<'a> fn(&Row<'a>) -> Option<Value<'a>>) -> Column {
        Column { name, kind, nested: None, value }
    }

    const fn whole(name: &'static str, value: for<'a> fn(&Row<'a>) -> Option<Value<'a>>) -> Column {
        Column::new(name, ValueKind::Whole, value)
    }

    const fn within(self, object: &'static str, key: &'static str) -> Column {
        Column { nested: Some((object, key)), ..self }
    }
}
