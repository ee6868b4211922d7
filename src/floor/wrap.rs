//! Brings tiles onto a torus, and between our rows of it and Golly's.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Builder, Flipper, Floor, State, Word};
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Hex, Span, Torus};
use crate::rule::Rule;
use crate::runtime::Budget;

impl Word {
    /// Its tiles, each moved by whole laps of `columns` to lie in them.
    fn wrapped_into(self, columns: Span) -> impl Iterator<Item = Word> {
        let mut left = self.bits;
        let laps = std::iter::from_fn(move || {
            let first = self.slot * 64 + i64::from((left != 0).then_some(left)?.trailing_zeros());
            let shift = (first - columns.low).rem_euclid(columns.len() as i64) + columns.low - first;
            let bits = left & columns.moved(-shift).bits_in(self.slot);
            left ^= bits;
            Some(Word { bits, ..self }.moved(Hex::new(shift, 0)))
        });
        laps.flatten()
    }

    /// Its tiles where a floor on `torus` keeps them. On a narrow one, several can fall together.
    pub fn on_torus(self, torus: Torus) -> impl Iterator<Item = Word> {
        let down = torus.wrap(Hex::new(0, self.r)).r - self.r;
        self.moved(Hex::new(-down, down)).flat_map(move |word| word.wrapped_into(torus.window().q))
    }
}

/// Takes the words of one row of a torus, and gives them back with the row cut at another column.
#[derive(Default)]
pub(crate) struct Recut(Vec<Word>);

impl Recut {
    pub fn add(&mut self, word: Word, columns: Span) {
        for word in word.wrapped_into(columns) {
            match self.0.last_mut().filter(|last| last.slot == word.slot) {
                Some(last) => last.bits |= word.bits,
                None => self.0.push(word),
            }
        }
    }

    /// Ascending, and leaves it empty for the next row.
    pub fn drain(&mut self) -> impl Iterator<Item = Word> {
        self.0.sort_by_key(|word| word.slot);
        super::words::joined(self.0.drain(..))
    }
}

/// The words of a floor on `torus`, with the tiles where Golly keeps them.
pub(crate) fn as_in_golly(words: impl Iterator<Item = Word>, torus: Torus) -> impl Iterator<Item = Word> {
    let mut words = words.peekable();
    let rows = std::iter::from_fn(move || {
        let (r, mut row) = (words.peek()?.r, Recut::default());
        words.peeking_take_while(|word| word.r == r).for_each(|word| row.add(word, torus.gollys_columns(r)));
        Some(row.drain().collect_vec())
    });
    rows.flatten()
}

/// Refuses `columns` of row `r` where Golly would drop a tile of them.
pub(crate) fn check_fits(torus: Torus, r: i64, columns: Span) -> Result<()> {
    let (window, own) = (torus.window(), torus.gollys_columns(r));
    if window.r.range().contains(&r) && own.contains(columns) {
        return Ok(());
    }
    let x = r + if columns.high > own.high { columns.low.max(own.high + 1) } else { columns.low };
    let cause = format!(
        "the tile at x = {x}, y = {r} lies outside the torus {torus}, which has x = {:?} and y = {:?}",
        window.q.range(),
        window.r.range()
    );
    Err(Error::new(ErrorKind::OutOfRange, cause))
}

impl Floor {
    /// The floor with each tile flipped where a walk to it ends on `torus`, unless all are there.
    pub(crate) fn wrapped(&self, torus: Torus, budget: &Budget) -> Result<Option<Floor>> {
        if self.extent().is_none_or(|extent| torus.window().contains(extent.window())) {
            return Ok(None);
        }
        let budget = budget.less(self.bytes());
        let mut flipper = Flipper::new(&budget);
        self.words().flat_map(|word| word.on_torus(torus)).try_for_each(|word| flipper.flip_word(word))?;
        flipper.finish().map(Some)
    }
}

impl State {
    /// With its tiles wrapped onto the rule's torus, if there is one.
    pub(crate) fn wrapped(&self, budget: &Budget) -> Result<Cow<'_, State>> {
        let floor = self.rule.torus().map(|torus| self.floor.wrapped(torus, budget)).transpose()?.flatten();
        Ok(floor.map_or(Cow::Borrowed(self), |floor| Cow::Owned(State { floor, ..*self })))
    }

    /// As [`State::under`], but refuses tiles that would have to wrap round a new torus.
    pub(crate) fn fitted_under(mut self, rule: Rule, budget: &Budget) -> Result<State> {
        if let Some(torus) = rule.torus().filter(|&torus| Some(torus) != self.rule.torus()) {
            self = self.under(rule.with_torus(None), budget)?;
            self.floor.words().try_for_each(|word| check_fits(torus, word.r, word.columns()))?;
        }
        self.under(rule, budget)
    }

    /// The same tiles under `rule`. They leave a torus as they lie in Golly, and wrap round a new one.
    pub(crate) fn under(mut self, rule: Rule, budget: &Budget) -> Result<State> {
        if let Some(left) = self.rule.torus().filter(|&torus| Some(torus) != rule.torus()) {
            let wrapped = self.wrapped(budget)?;
            self.floor = Builder::floor_of(as_in_golly(wrapped.floor.words(), left), &budget.less(self.floor.bytes()))?;
        }
        self.rule = rule;
        if let Cow::Owned(wrapped) = self.wrapped(budget)? {
            return Ok(wrapped);
        }
        Ok(self)
    }
}
