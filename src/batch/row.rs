//! What a batch says of each floor and day, as rows and columns. Every form of its table comes from here.

use std::borrow::Cow;
use std::path::Path;

use super::outcome::{DayStats, Name, Outcome};
use crate::error::Error;
use crate::format::KEY_SEPARATOR;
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
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name in a flat table. That of a key comes from the caller, and may hold any character.
    pub name: Cow<'static, str>,
    /// The kind of its values.
    pub kind: ValueKind,
    /// In a format that can nest, the object that it belongs to and its key there.
    pub nested: Option<(&'static str, &'static str)>,
    /// Which of several keys it has.
    pub key: Option<usize>,
    read: for<'a> fn(&Row<'a>) -> Option<Value<'a>>,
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
    /// The columns of a batch with or without statistics and digests, which is grouped by these `keys`.
    pub fn all(has_stats: bool, has_digests: bool, keys: &[String]) -> Vec<Column> {
        let stats = STATS.into_iter().filter(|_| has_stats);
        let mut all: Vec<Column> = BASE.into_iter().chain(stats).chain(has_digests.then_some(DIGEST)).collect();
        if keys.len() == 1 {
            all.push(ID);
            return all;
        }
        for (index, key) in keys.iter().enumerate() {
            // A key such as `day` must not hide the batch's own column of that name.
            let has_name =
                |column: &Column, name: &str| column.name == name || column.nested.is_some_and(|it| it.0 == name);
            let mut name = key.clone();
            while all.iter().any(|column| has_name(column, &name)) {
                name.insert_str(0, "id_");
            }
            all.push(Column { name: name.into(), key: Some(index), ..ID });
        }
        all
    }

    /// A row's value in this column, or `None` for an empty cell.
    pub fn value<'a>(&self, row: &Row<'a>) -> Option<Value<'a>> {
        match ((self.read)(row)?, self.key) {
            (Value::Id(id), Some(key)) => id.split(|&byte| byte == KEY_SEPARATOR).nth(key).map(Value::Id),
            (value, _) => Some(value),
        }
    }

    const fn new(name: &'static str, kind: ValueKind, read: for<'a> fn(&Row<'a>) -> Option<Value<'a>>) -> Column {
        Column { name: Cow::Borrowed(name), kind, nested: None, key: None, read }
    }

    const fn whole(name: &'static str, value: for<'a> fn(&Row<'a>) -> Option<Value<'a>>) -> Column {
        Column::new(name, ValueKind::Whole, value)
    }

    const fn within(mut self, object: &'static str, key: &'static str) -> Column {
        self.nested = Some((object, key));
        self
    }
}
