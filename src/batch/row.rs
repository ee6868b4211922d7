//! What a batch says of each floor and day, as rows and columns. Every form of its table comes from here.

use std::path::Path;

use super::Summary;
use crate::days::Count;
use crate::error::Error;

/// One day of a floor, or the floor's error.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    file: &'a Path,
    outcome: Result<&'a Summary, &'a Error>,
    /// Which of the summary's days it is.
    index: usize,
}

impl<'a> Row<'a> {
    /// The rows of what [`Batch::run`](super::Batch::run) reports: one for each day, or one for the error.
    pub fn all(file: &'a Path, outcome: Result<&'a Summary, &'a Error>) -> impl Iterator<Item = Row<'a>> {
        (0..outcome.map_or(1, |summary| summary.counts.len())).map(move |index| Row { file, outcome, index })
    }

    /// Its day's count, or else the error.
    pub fn count(&self) -> Result<Count, &'a Error> {
        self.outcome.map(|summary| summary.counts[self.index])
    }

    /// What its floor's rows share, unless that has failed.
    pub fn summary(&self) -> Option<&'a Summary> {
        self.outcome.ok()
    }

    /// That of its day's floor, if the batch wants them.
    pub fn digest(&self) -> Option<u128> {
        self.summary()?.digests.get(self.index).copied()
    }
}

/// What a row has in one column. Each front end spells names and errors in its own way.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// A floor's name.
    File(&'a Path),
    /// Why it has no counts.
    Error(&'a Error),
    /// A day, a count or a period.
    Natural(u64),
    /// An axial coordinate, or a difference of two.
    Coordinate(i64),
    /// A time.
    Seconds(f64),
    /// A floor's [digest](crate::State::digest).
    Digest(u128),
}

/// A column of a batch's table.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Its name in a flat table.
    pub name: &'static str,
    /// In a format that can nest, the object that it belongs to and its key there.
    pub nested: Option<(&'static str, &'static str)>,
    /// `None` for an empty cell.
    pub value: for<'a> fn(&Row<'a>) -> Option<Value<'a>>,
}

const BASE: [Column; 4] = [
    Column::new("file", |row| Some(Value::File(row.file))),
    Column::new("day", |row| Some(Value::Natural(row.count().ok()?.day))),
    Column::new("black", |row| Some(Value::Natural(row.count().ok()?.black))),
    Column::new("error", |row| row.count().err().map(Value::Error)),
];

const STATS: [Column; 8] = [
    Column::new("period", |row| Some(Value::Natural(row.summary()?.repeat?.period))),
    Column::new("shift_q", |row| Some(Value::Coordinate(row.summary()?.repeat?.shift.q))).within("shift", "q"),
    Column::new("shift_r", |row| Some(Value::Coordinate(row.summary()?.repeat?.shift.r))).within("shift", "r"),
    Column::new("q_min", |row| Some(Value::Coordinate(row.summary()?.extent?.q.low))).within("extent", "q_min"),
    Column::new("q_max", |row| Some(Value::Coordinate(row.summary()?.extent?.q.high))).within("extent", "q_max"),
    Column::new("r_min", |row| Some(Value::Coordinate(row.summary()?.extent?.r.low))).within("extent", "r_min"),
    Column::new("r_max", |row| Some(Value::Coordinate(row.summary()?.extent?.r.high))).within("extent", "r_max"),
    Column::new("seconds", |row| Some(Value::Seconds(row.summary()?.time.as_secs_f64()))),
];

const DIGEST: Column = Column::new("digest", |row| row.digest().map(Value::Digest));

impl Column {
    /// Those of a batch with or without [statistics](super::Batch::stats) and [digests](super::Batch::digests).
    pub fn all(has_stats: bool, has_digests: bool) -> Vec<Column> {
        let stats = STATS.into_iter().filter(|_| has_stats);
        BASE.into_iter().chain(stats).chain(has_digests.then_some(DIGEST)).collect()
    }

    const fn new(name: &'static str, value: for<'a> fn(&Row<'a>) -> Option<Value<'a>>) -> Column {
        Column { name, nested: None, value }
    }

    const fn within(self, object: &'static str, key: &'static str) -> Column {
        Column { nested: Some((object, key)), ..self }
    }
}
