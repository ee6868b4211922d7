//! Brings tiles onto a torus.

use std::borrow::Cow;

use super::{Collector, Floor, Sink, State, Word, Wrapping};
use crate::error::Result;
use crate::geometry::{Hex, Span, Torus};
use crate::support::memory::Budget;

impl Word {
    /// Its tiles, each moved by whole laps of `columns` to lie in them.
    pub fn wrapped_into(self, columns: Span) -> impl Iterator<Item = Word> {
        let mut left = self.bits;
        let laps = std::iter::from_fn(move || {
            let first = self.slot * 64 + i64::from((left != 0).then_some(left)?.trailing_zeros());
            let shift = columns.lap_for(first);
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

impl Floor {
    /// The floor with each tile flipped where a walk to it ends on `torus`, unless all are there.
    pub(crate) fn wrapped(&self, torus: Torus, budget: &Budget) -> Result<Option<Floor>> {
        if self.extent().is_none_or(|extent| torus.window().contains(extent.window())) {
            return Ok(None);
        }
        let mut collector = Collector::new(budget);
        let mut wrapping = Wrapping { sink: &mut collector, torus };
        self.words().try_for_each(|word| wrapping.flip(word))?;
        collector.finish().map(Some)
    }
}

impl State {
    /// The same state with its tiles wrapped onto the rule's torus, if there is one.
    pub(crate) fn wrapped(&self, budget: &Budget) -> Result<Cow<'_, State>> {
        let floor = self.rule.torus().map(|torus| self.floor.wrapped(torus, budget)).transpose()?.flatten();
        Ok(floor.map_or(Cow::Borrowed(self), |floor| Cow::Owned(State { floor, ..*self })))
    }

    pub(crate) fn into_wrapped(self, budget: &Budget) -> Result<State> {
        if let Cow::Owned(wrapped) = self.wrapped(budget)? {
            return Ok(wrapped);
        }
        Ok(self)
    }
}
