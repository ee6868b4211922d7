//! Takes many small floors of one rule through their days together. `kernel/pack` explains the layout.

mod arena;
mod compare;
mod placing;
mod size;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use crate::error::Error;
use crate::geometry::{Extent, Hex, Torus};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Sink, SmallFloor, SmallSink, Word};
use crate::stencil::kernel::Logic;
use crate::stencil::kernel::pack::{COUNTED_ROWS, PackStep, Rows, SPARE_COLUMNS, transpose_words};
use crate::support::memory::filled;
use arena::Arena;
use placing::Placing;
use size::Size;

/// The floors have outgrown the largest pack, or the memory limit.
#[derive(Debug)]
pub(crate) struct NoRoom;

impl From<Error> for NoRoom {
    /// Allocating is all that can fail in a pack.
    fn from(_: Error) -> NoRoom {
        NoRoom
    }
}

type Result<T> = std::result::Result<T, NoRoom>;

/// An arena grows to the expected size at once only if that is at most this many times as wide as it must be. Floors
/// may well leave their pack before they get further.
const MAX_LEAP: usize = 3;

/// Floors side by side. It keeps its memory from one set of them to the next.
pub(crate) struct Pack {
    engine: Engine,
    arena: Option<Arena>,
    logic: Logic,
    torus: Option<Torus>,
    /// The number of the arena's columns that are in use, from its column 0 on.
    columns: usize,
    rows: Rows,
    /// On an endless floor, row 0 of column 0 is the tile `corner + centres[floor]`.
    corner: Hex,
    centres: Vec<Hex>,
    counts: Vec<u32>,
    /// The size that the floors are expected to reach, once that is known.
    expected: Size,
}

impl Pack {
    pub fn new(engine: &Engine) -> Pack {
        Pack {
            engine: engine.clone(),
            arena: None,
            logic: Logic::Default,
            torus: None,
            columns: 0,
            rows: Rows::NONE,
            corner: Hex::ORIGIN,
            centres: Vec::new(),
            counts: vec![0; Pack::max_floors(engine)],
            expected: Size::default(),
        }
    }

    pub fn max_floors(engine: &Engine) -> usize {
        64 * engine.simd.vector_words
    }

    /// Whether a pack may have so many tiles.
    pub fn can_hold(width: u64, height: u64, engine: &Engine) -> bool {
        width.saturating_mul(height).saturating_mul(8 * engine.simd.vector_words as u64) <= engine.tuning.pack_bytes
    }

    fn new_arena(&self, Size { width, height }: Size) -> Result<Arena> {
        if !Pack::can_hold(width as u64, height as u64, &self.engine) {
            return Err(NoRoom);
        }
        Ok(Arena::new(width, height, self.engine.simd.vector_words, &self.engine.budget)?)
    }

    /// Replaces its floors. Each comes with its extent.
    pub fn fill(&mut self, floors: &[(&SmallFloor, Option<Extent>)], rule: Rule) -> Result<()> {
        let was_on_torus = std::mem::replace(&mut self.torus, rule.torus()).is_some();
        self.logic = Logic::of(rule);
        let centre =
            |extent: Extent| Hex::new(extent.q.low.midpoint(extent.q.high), extent.r.low.midpoint(extent.r.high));
        self.centres = floors.iter().map(|(_, extent)| extent.map_or(Hex::ORIGIN, centre)).collect();
        // An arena is not used again after a torus, which leaves its halo behind, nor for one.
        self.arena.take_if(|_| was_on_torus || self.torus.is_some());
        let mut arena = match self.torus {
            Some(torus) => self.torus_arena(torus)?,
            None => self.endless_arena(floors.iter().map(|(_, extent)| *extent))?,
        };
        // A square has a word of each of 64 floors, and then one of each of 64 columns.
        let slots = self.columns.div_ceil(64);
        let mut squares = filled([0; 64], (slots * (self.rows.last + 1 - self.rows.first) as usize) as u64)?;
        for (word, floors) in floors.chunks(64).enumerate() {
            for (floor, (tiles, _)) in floors.iter().enumerate() {
                self.placing(64 * word + floor).in_pack(tiles, |Word { r, slot, bits }| {
                    // Only a white word can lie outside.
                    let slot = (slot as usize).min(slots - 1);
                    squares[(r as usize - self.rows.first as usize) * slots + slot][floor] |= bits;
                });
            }
            for (square, (row, first)) in squares.iter_mut().zip(self.squares()) {
                transpose_words(square);
                arena.set_row(row, first..self.columns.min(first + 64), word, &std::mem::replace(square, [0; 64]));
            }
        }
        self.arena = Some(arena);
        self.expected = Size::default();
        Ok(())
    }

    fn placing(&self, floor: usize) -> Placing {
        self.torus.map_or_else(|| Placing::From(self.corner + self.centres[floor]), Placing::Mirrored)
    }

    /// The row and the first column of every 64 tiles.
    fn squares(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        itertools::iproduct!((self.rows.first..=self.rows.last).map(|row| row as usize), (0..self.columns).step_by(64))
    }

    /// A white arena, whose rows are those of the hexagon around all floors.
    fn endless_arena(&mut self, extents: impl Iterator<Item = Option<Extent>>) -> Result<Arena> {
        let centred =
            extents.zip(&self.centres).filter_map(|(extent, &centre)| Some(extent?.moved(Hex::ORIGIN - centre)));
        let hull = centred.reduce(Extent::union).unwrap_or(Extent::of_tile(Hex::ORIGIN));
        let (width, height) = (hull.q.len() as usize, hull.r.len() as usize);
        let needed = Size { width, height }.with_room_for(2 * self.engine.tuning.pack_days);
        let kept = self.arena.take().filter(|arena| Size { width: arena.width(), height: arena.height }.holds(needed));
        let mut arena = kept.map_or_else(|| self.new_arena(needed), Ok)?;
        arena.whiten();
        self.corner = Hex::new(hull.q.low, hull.r.low - (arena.height - height) as i64 / 2);
        let rows =
            |low: i64, high: i64| Rows { first: (low - self.corner.r) as i32, last: (high - self.corner.r) as i32 };
        for (column, q) in hull.q.range().enumerate() {
            arena.open(column, rows(hull.r.low.max(hull.s.low - q), hull.r.high.min(hull.s.high - q)));
        }
        self.rows = rows(hull.r.low, hull.r.high);
        self.columns = width;
        Ok(arena)
    }

    fn torus_arena(&mut self, torus: Torus) -> Result<Arena> {
        let (width, height) = (torus.width() as usize + SPARE_COLUMNS, torus.height() as usize + 1 + COUNTED_ROWS);
        let mut arena = self.new_arena(Size { width, height })?;
        self.columns = torus.width() as usize;
        self.rows = Rows { first: 1, last: torus.height() as i32 };
        arena.rows.fill(self.rows);
        Ok(arena)
    }

    /// Leaves out the white columns at both ends, and finds the rows of the others.
    fn survey(&mut self) {
        let Some(arena) = &mut self.arena else { return };
        let is_used = |&column: &usize| !arena.rows_of(column).is_empty();
        let first = (0..self.columns).find(is_used).unwrap_or(self.columns);
        let end = (first..self.columns).rfind(is_used).map_or(first, |last| last + 1);
        self.rows = arena.rows_across(first..end);
        self.columns = end - first;
        self.corner.q += first as i64;
        arena.turn(first as isize);
    }

    pub fn size(&self) -> Size {
        let height = if self.rows.is_empty() { 0 } else { (self.rows.last + 1 - self.rows.first) as usize };
        Size { width: self.columns, height }
    }

    /// Prepares for the floors to grow `times` as much as they have since they had the `earlier` size.
    pub fn expect_growth(&mut self, earlier: Size, times: f64) {
        self.expected = self.size().extrapolated(earlier, times);
    }

    /// The tiles that a day sweeps halfway through a step. Around a few ships, that is many times what their rows hold.
    pub fn cells(&self) -> u64 {
        let Some(arena) = &self.arena else { return 0 };
        let reach = if self.torus.is_some() { 0 } else { self.engine.tuning.pack_days / 2 };
        let swept_in = |column: usize| {
            let rows = arena.rows_across(column.saturating_sub(2 * reach)..self.columns.min(column + 1));
            if rows.is_empty() { 0 } else { (rows.last - rows.first) as usize + 1 + 2 * reach }
        };
        (0..self.columns + 2 * reach).map(swept_in).sum::<usize>() as u64
    }

    /// Takes a step of at most `days`, and returns how many it has. After an error, the floors are as they were.
    pub fn step(&mut self, days: u64) -> Result<u64> {
        if self.columns == 0 {
            return Ok(days);
        }
        let days = days.min(self.engine.tuning.pack_days as u64) as usize;
        let margin = if self.torus.is_some() { 0 } else { days };
        if self.torus.is_none() {
            self.make_room(days)?;
        }
        let Some(arena) = &mut self.arena else { return Ok(days as u64) };
        arena.turn(-(margin as isize));
        self.corner.q -= margin as i64;
        self.columns += 2 * margin;
        let torus_rows = self.torus.map(|torus| torus.height() as usize);
        let step = PackStep { west: arena.west, columns: self.columns, days, torus_rows };
        self.engine.simd.sweep_pack(self.logic, arena.ring(), step);
        arena.turn(-(days as isize));
        if self.torus.is_none() {
            self.survey();
        }
        Ok(days as u64)
    }

    /// Enlarges the arena if the floors' growth and drift in so many `days` need that.
    fn make_room(&mut self, days: usize) -> Result<()> {
        let Some(old) = &self.arena else { return Ok(()) };
        let Rows { first, last } = self.rows;
        let margin = days + COUNTED_ROWS;
        let needed = self.size().with_room_for(days);
        if needed.width <= old.width() && first as usize >= margin && last as usize + margin < old.height {
            return Ok(());
        }
        let rows = self.size().height;
        // Fresh memory costs as much as sweeping it for a hundred days, so this arena should be the last.
        let expected = self.expected.with_room_for(self.engine.tuning.pack_days);
        let is_in_reach = expected.holds(needed) && expected.width <= MAX_LEAP * needed.width;
        let leaps = [expected.plus_sixteenths(1), expected].into_iter().filter(|_| is_in_reach);
        let mut new = leaps
            .chain([8, 4, 2].map(|sixteenths| needed.plus_sixteenths(sixteenths)))
            .find_map(|size| self.new_arena(size).ok())
            .map_or_else(|| self.new_arena(needed), Ok)?;
        let down = ((new.height - rows) / 2) as i32 - first;
        for column in 0..self.columns {
            let rows = old.rows_of(column);
            new.open(column, Rows { first: rows.first + down, last: rows.last + down })
                .copy_from_slice(old.words(column, rows));
        }
        self.rows = Rows { first: first + down, last: last + down };
        self.corner.r -= i64::from(down);
        self.arena = Some(new);
        Ok(())
    }

    /// The black tiles of each floor.
    pub fn counts(&mut self) -> &[u32] {
        if let Some(arena) = &mut self.arena {
            let west = arena.west;
            self.engine.simd.count_pack(arena.ring(), west, self.columns, &mut self.counts);
        }
        &self.counts[..self.centres.len()]
    }

    /// Shows `take` each floor that `is_wanted`, with its number. It turns 64 of them back at a time.
    pub fn for_each_floor(
        &self,
        is_wanted: impl Fn(usize) -> bool,
        mut take: impl FnMut(usize, SmallFloor),
    ) -> Result<()> {
        let Some(arena) = &self.arena else { return Ok(()) };
        let mut sinks: Vec<_> = (0..64).map(|_| SmallSink::new(usize::MAX)).collect();
        for word in 0..self.centres.len().div_ceil(64) {
            let floors = (64 * word..self.centres.len().min(64 * word + 64)).filter(|&it| is_wanted(it)).collect_vec();
            if floors.is_empty() {
                continue;
            }
            for (row, first) in self.squares() {
                let mut square = arena.row(row, first..self.columns.min(first + 64), word);
                if square == [0; 64] {
                    continue;
                }
                transpose_words(&mut square);
                for (sink, &floor) in sinks.iter_mut().zip(&floors) {
                    let in_pack = Word { r: row as i64, slot: first as i64 / 64, bits: square[floor % 64] };
                    self.placing(floor).on_floor(in_pack, |word| sink.add(word))?;
                }
            }
            for (sink, floor) in sinks.iter_mut().zip(floors) {
                take(floor, sink.take_floor().expect("these sinks have no limit"));
            }
        }
        Ok(())
    }
}
