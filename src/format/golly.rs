//! Where Golly keeps the tiles of a torus: in the same rows as we do, each cut at another column.

use itertools::Itertools;

use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Span, Torus};
use crate::rule::Rule;
use crate::stencil::floor::{Builder, Floor, Sink, State, Word, joined};
use crate::support::memory::Budget;

/// The columns in which Golly keeps row `r`.
fn columns_of(torus: Torus, r: i64) -> Span {
    torus.window().q.moved(-r)
}

/// Whether Golly keeps all these `columns` of row `r`.
pub(super) fn fits(torus: Torus, r: i64, columns: Span) -> bool {
    torus.window().r.range().contains(&r) && columns_of(torus, r).contains(columns)
}

/// The words of `floor`, which lies on `torus`, with the tiles where Golly keeps them.
pub(super) fn words_of(floor: &Floor, torus: Torus) -> impl Iterator<Item = Word> {
    // The two sides of Golly's cut each keep their order, so no row has to wait in memory.
    let side = move |is_west_of_cut: bool| {
        floor.words().flat_map(move |word| {
            let ours = torus.window().q;
            let gollys = columns_of(torus, word.r);
            let west = gollys.moved(-gollys.lap_for(ours.low)).bits_in(word.slot);
            Word { bits: word.bits & if is_west_of_cut { west } else { !west }, ..word }.wrapped_into(gollys)
        })
    };
    joined(side(true).merge_by(side(false), |a, b| a.place() <= b.place()))
}

/// Takes tiles as they lie in Golly, and passes them on as we keep them on `torus`.
pub(super) struct OntoTorus<'a> {
    pub sink: &'a mut dyn Sink,
    pub torus: Torus,
}

impl OntoTorus<'_> {
    /// Refuses `columns` of row `r` where Golly would drop a tile of them.
    fn check_fits(&self, r: i64, columns: Span) -> Result<()> {
        if fits(self.torus, r, columns) {
            return Ok(());
        }
        let window = self.torus.window();
        let gollys = columns_of(self.torus, r);
        let x = r + if columns.high > gollys.high { columns.low.max(gollys.high + 1) } else { columns.low };
        let cause = format!(
            "the tile at x = {x}, y = {r} lies outside the torus {}, which has x = {:?} and y = {:?}",
            self.torus,
            window.q.range(),
            window.r.range()
        );
        Err(Error::new(ErrorKind::OutOfRange, cause))
    }
}

impl Sink for OntoTorus<'_> {
    fn flip(&mut self, word: Word) -> Result<()> {
        self.check_fits(word.r, word.columns())?;
        word.wrapped_into(self.torus.window().q).try_for_each(|word| self.sink.flip(word))
    }

    fn add(&mut self, word: Word) -> Result<()> {
        self.check_fits(word.r, word.columns())?;
        word.wrapped_into(self.torus.window().q).try_for_each(|word| self.sink.add(word))
    }

    fn add_run(&mut self, r: i64, columns: Span) -> Result<()> {
        self.check_fits(r, columns)?;
        let ours = self.torus.window().q;
        let run = columns.moved(ours.lap_for(columns.low));
        let beyond_cut = run.moved(-(ours.len() as i64));
        [run, beyond_cut].iter().filter_map(|run| run.intersection(ours)).try_for_each(|run| self.sink.add_run(r, run))
    }
}

/// Takes tiles as we keep them on `torus`, and passes them on as they lie in Golly.
pub(super) struct OffTorus<'a> {
    pub sink: &'a mut dyn Sink,
    pub torus: Torus,
}

impl Sink for OffTorus<'_> {
    fn flip(&mut self, word: Word) -> Result<()> {
        word.wrapped_into(columns_of(self.torus, word.r)).try_for_each(|word| self.sink.flip(word))
    }

    fn add(&mut self, word: Word) -> Result<()> {
        word.wrapped_into(columns_of(self.torus, word.r)).try_for_each(|word| self.sink.add(word))
    }
}

/// Lets `work` add tiles as they lie in Golly, on `torus` if there is one.
pub(super) fn as_in_golly<T>(sink: &mut dyn Sink, torus: Option<Torus>, work: impl FnOnce(&mut dyn Sink) -> T) -> T {
    match torus {
        Some(torus) => work(&mut OntoTorus { sink, torus }),
        None => work(sink),
    }
}

impl State {
    /// The same tiles under `rule`. They leave a torus as they lie in Golly, and wrap round a new one.
    pub(crate) fn under(mut self, rule: Rule, budget: &Budget) -> Result<State> {
        if let Some(left) = self.rule.torus().filter(|&torus| Some(torus) != rule.torus()) {
            self = self.into_wrapped(budget)?;
            self.floor = Builder::floor_of(words_of(&self.floor, left), budget)?;
        }
        State { rule, ..self }.into_wrapped(budget)
    }
}
